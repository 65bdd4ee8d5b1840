"""Finds the places where code pairs one name with another: a switch, a dictionary or the like.

No parser is asked. Such code seldom compiles away from its project, and its arms look much the
same in every language, so patterns find them.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path


@dataclass(frozen=True)
class Term:
    """`at::kHalf` has the qualifier `at` and the name `kHalf`."""

    qualifier: str
    name: str
    is_string: bool = False

    @property
    def number(self) -> int | None:
        return int(self.name) if self.name.isdigit() and not self.is_string else None


@dataclass(frozen=True)
class Arm:
    key: Term
    value: Term
    line: int
    value_line: int
    is_shared: bool  # whether other keys lead to the same expression
    comment: str  # on its own lines or just above them


@dataclass(frozen=True)
class Table:
    file: Path
    line: int
    arms: tuple[Arm, ...]
    mentioned: frozenset[str]  # every word between its brackets or in its fallback, comments too
    other_keys: frozenset[str]  # of arms whose result is more than a name, such as a call
    is_whole: bool  # whether it is one statement or literal, to which no other place can add
    has_spread: bool = False  # whether it takes in another's arms, as by `**other`


_STRING = r""""(?:[^"\\\n]|\\.)*\""""
_C_COMMENT = re.compile(rf"""//[^\n]*|/\*.*?(?:\*/|\Z)|({_STRING}|'(?:[^'\\\n]|\\.)')""", re.DOTALL)
_PYTHON_COMMENT = re.compile(
    rf"""#[^\n]*|\"\"\".*?\"\"\"|'''.*?'''|({_STRING}|'(?:[^'\\\n]|\\.)*')""", re.DOTALL
)
_TERM = r"""(?:(?:::|\.)?\w++(?:(?:::|\.)\w++)*+|"[\w.:]++"|'[\w.:]++')"""
_KEYS = rf"(?P<keys>{_TERM}(?:\s*+(?:[,|]|or\s)\s*+{_TERM}){{0,63}}+)"
_KEY = rf"(?P<keys>{_TERM})"
_VALUE = rf"(?:(?:Ok|Some|np\.dtype)\(|\(\w++\)\s*+)?(?P<value>{_TERM})(?:\(\))?"
_END = r"(?=\)?[ \t]*+(?:[;,}\n]|\Z))"
_RESULT = rf"\s*+\{{?\s*+(?:return\s++|[\w.*>-]++\s*+=\s*+)?{_VALUE}{_END}"
_LABELS = rf"(?P<keys>{_TERM}(?:(?:\s*+:\s*+case\s++|\s*+[,|]\s*+){_TERM}){{0,63}}+)"
_START = r"(?<![\w.:])"

_CASE = re.compile(rf"case\s++{_LABELS}\s*+(?::|->){_RESULT}")
_IF = re.compile(rf"==\s*+{_KEY}\s*+(?::|\)|(?=\{{)){_RESULT}")
_PAIR = re.compile(rf"[{{(\[](?<!\bin .)\s*+{_KEY}\s*+,\s*+{_VALUE}\s*+[}})\]]")
_INDEX = re.compile(rf"\[{_KEY}\]\s*+[=:]\s*+{_VALUE}{_END}")
_COLON = re.compile(rf"(?<=[{{,\[])\s*+{_KEY}\s*+:\s*+{_VALUE}(?=\)?\s*+[,}}\]])")
_ARROW = re.compile(rf"{_START}{_KEYS}\s*+[=-]>{_RESULT}")
_TO = re.compile(rf"{_START}{_KEY}\s++to\s++{_VALUE}")
_OWN_PATTERNS = {
    **dict.fromkeys(("python", "cython", "typescript", "go", "swift"), (_COLON,)),
    **dict.fromkeys(("rust", "csharp"), (_ARROW,)),
    "kotlin": (_ARROW, _TO),
}
_ANY_KEYS = re.compile(
    rf"(?:\bcase\s|==|\bin\s*+[({{\[]|[{{(\[](?=\s*+{_TERM}\s*+[,\]]))\s*+{_KEYS}"
    rf"|{_START}{_TERM}(?=\s*+(?::(?!:)|[=-]>|\|(?!\|)|to\s))"
)
_JUNCTION = re.compile(r"\b(?:or|and)\b|\|\||&&")
_BRACKET = re.compile(r"[{}()\[\]]")
_NEXT_TABLE = re.compile(r"\b(?:switch|match|def|func|fun|fn)\b")
_SPREAD = re.compile(r"[{,]\s*+(?:\*\*|\.\.\.)\w")
_ASSIGNMENT = re.compile(r"\b(\w++)\s*+(?::[^=\n]*+)?=\s*+\Z")
_LOOKUP = re.compile(r"\.get\((.*)")
_MAX_GAP = 1000  # characters between two arms of one table


def read_tables(
    file: Path,
    lang: str,
    source: str,
    wants: Callable[[list[str]], bool],
    min_arms: int = 3,
) -> list[Table]:
    """The tables of whose keys `wants` approves, or whose values if the keys are numbers."""
    if lang in ("protobuf", "flatbuffers"):
        return []
    comments = _PYTHON_COMMENT if lang in ("python", "cython") else _C_COMMENT
    # Blanks keep every offset, and so lead back to the comments.
    code = comments.sub(lambda found: found[1] or " " * len(found[0]), source)
    code = code.replace("\\\n", " \n")  # a macro's lines
    runs = [
        run
        for pattern in (_CASE, _IF, _PAIR, _INDEX, *_OWN_PATTERNS.get(lang, ()))
        for run in _runs(code, pattern)
        if len(run) >= min_arms
        and (
            wants([_term(key[0]).name for arm in run for key in _keys(arm)])
            or (run[0]["keys"].isdigit() and wants([_term(arm["value"]).name for arm in run]))
        )
    ]
    breaks = [found.start() for found in re.finditer("\n", source)] if runs else []
    return [_table(file, source, code, breaks, run) for run in runs]


def _runs(code: str, pattern: re.Pattern[str]) -> Iterator[list[re.Match[str]]]:
    run: list[re.Match[str]] = []
    keys: set[str] = set()
    for arm in pattern.finditer(code):
        if run and (arm["keys"] in keys or _ends_between(code, run[-1], arm)):
            yield run
            run, keys = [], set()
        run.append(arm)
        keys.add(arm["keys"])
    yield run


def _ends_between(code: str, last: re.Match[str], arm: re.Match[str]) -> bool:
    if arm.start() - last.end() > _MAX_GAP or _NEXT_TABLE.search(code, last.end(), arm.start()):
        return True
    depth = int(last.re is _IF and ")" in last[0])  # that arm starts inside its condition
    for bracket in _BRACKET.findall(code, last.start(), arm.start()):
        depth += 1 if bracket in "{([" else -1
        if depth < 0:
            return True
    return False


def _table(
    file: Path, source: str, code: str, breaks: list[int], run: list[re.Match[str]]
) -> Table:
    arms = []
    for found in run:
        start = found.start("keys")
        keys = _keys(found)
        comment = _comment(source, code, start, found.end())
        before = code[max(start - 120, 0) : start].rpartition("if")[2]
        is_shared = len(keys) > 1 or (found.re is _IF and bool(_JUNCTION.search(before)))
        for key in keys:
            line = 1 + bisect_left(breaks, start + key.start())
            value_line = 1 + bisect_left(breaks, found.start("value"))
            arms.append(
                Arm(_term(key[0]), _term(found["value"]), line, value_line, is_shared, comment)
            )
    start, stop = _extent(code, run[0].start(), run[-1].start())
    mentioned = frozenset(re.findall(r"\w+", f"{source[start:stop]} {_lookups(code, start, stop)}"))
    has_spread = run[0].re is _COLON and bool(_SPREAD.search(code, start, stop))
    is_whole = run[0].re not in (_IF, _INDEX) and not has_spread
    others = _other_keys(code, run, start, stop)
    return Table(file, arms[0].line, tuple(arms), mentioned, others, is_whole, has_spread)


def _lookups(code: str, start: int, stop: int) -> str:
    """The arguments of each `get` on the dictionary between `start` and `stop`: its fallbacks."""
    ends = [stop + 1]
    if name := _ASSIGNMENT.search(code, max(start - 120, 0), start):
        ends += [use.end() for use in re.finditer(rf"{name[1]}(?=\.get\()", code)]
    return " ".join(found[1] for end in ends if (found := _LOOKUP.match(code, end)))


def _other_keys(code: str, run: list[re.Match[str]], start: int, stop: int) -> frozenset[str]:
    """What stands as a key between `start` and `stop`, in the table's function but in no arm."""
    before = _NEXT_TABLE.split(code[start : run[0].start()])[-1]
    after = _NEXT_TABLE.split(code[run[-1].end() : stop], maxsplit=1)[0]
    between = (code[first.end() : second.start()] for first, second in pairwise(run))
    found = _ANY_KEYS.finditer(" ; ".join((before, *between, after)))
    return frozenset(word for keys in found for word in re.findall(r"\w+", keys[0]))


def _keys(arm: re.Match[str]) -> list[re.Match[str]]:
    return [key for key in re.finditer(_TERM, arm["keys"]) if key[0] not in ("case", "or")]


def _term(text: str) -> Term:
    *outer, name = re.split(r"::|\.", text.strip("\"'"))
    if name == "value" and len(outer) > 1:  # of a Python enum's member
        name = outer.pop()
    qualifier = (outer[-1] or ".") if outer else ""  # Swift's `.half` leaves its enum unsaid
    return Term(qualifier, name, is_string=text[0] in "\"'")


def _comment(source: str, code: str, start: int, stop: int) -> str:
    """What was blanked from the end of the last line with code on it to the end of the arm's."""
    first = source.rfind("\n", 0, start) + 1
    while first and not code[(above := source.rfind("\n", 0, first - 1) + 1) : first].strip():
        first = above
    first = max(first, start - _MAX_GAP)
    last = min(source.find("\n", stop) % (len(source) + 1), stop + _MAX_GAP)
    pairs = zip(source[first:last], code[first:last], strict=True)
    return " ".join("".join(a if a != b else " " for a, b in pairs).replace("\\", "").split())


def _extent(code: str, first: int, last: int) -> tuple[int, int]:
    """From the bracket that opens before the first arm to the one that closes after the last."""
    reach = 4 * _MAX_GAP
    before = reversed(list(_BRACKET.finditer(code, max(first - reach, 0), first)))
    after = _BRACKET.finditer(code, last, last + reach)
    return _unmatched(before, "{([", max(first - reach, 0)), _unmatched(after, "})]", last + reach)


def _unmatched(brackets: Iterator[re.Match[str]], kinds: str, otherwise: int) -> int:
    depth = 0
    for bracket in brackets:
        depth += 1 if bracket[0] in kinds else -1
        if depth > 0:
            return bracket.start()
    return otherwise
