"""`--fix`: corrects codes and widths, and adds missing members, in the file's own style.

An edit is a guess about text. So the file is read again after each, and the edit is kept only if
it had just the effect that was meant.
"""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..model import Entry, Model
from ..readers import Member, ReadError, language_of
from ..spelling import camel
from ..write import replace_file
from .compare import Comparison
from .findings import Finding
from .naming import Names, sentinel_kind, words
from .widths import in_unit, width_fields

_LINE_END = re.compile(r"\r\n|\r|\n")
_NUMBER = re.compile(r"(?<![\w.\"'])-?(?:0[xX][0-9a-fA-F]+|0[bB][01]+|\d+)(?![\d.])")
# What follows a member's name: its arguments, or a type and a value.
_VALUE = re.compile(r"\s*\([^()]*\)|(?:[^,;{}\r\n/#=]*=)?(?:\([^()]*\)|[^,;{}()\r\n/#])*(?<!\s)")
# What belongs to a member after its terminator: comments to the line's end, and a docstring.
_TAIL = re.compile(
    r"(?:[ \t]*/\*.*?\*/)*+[ \t]*(?:(?://|#)[^\r\n]*)?(?=[\r\n]|\Z)"
    r"(?:\r?\n[ \t]*(?:\"\"\".*?\"\"\"|'''.*?'''|//[/!]<[^\r\n]*))*+(?!\s*\{)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"(?:/\*.*?\*/|@[\w.]+(?:\(.*?\))?|#?\[.*\])\s*")
_OPTIONS = re.compile(r"\s*\[.*\]$")  # protobuf's
_NOTE = re.compile(r"\s*(?://|/\*|\*|@|\[|#(?!define|include|endif|pragma|el))")
_END_IF = re.compile(r"\s*#[ \t]*endif\b[^\r\n]*")
_CONDITION = re.compile(r"\s*#\s*(if(?:n?def)?|endif)\b")
_STYLES: tuple[Callable[[str], str], ...] = (
    str,
    str.upper,
    str.lower,
    lambda name: camel(name).replace("Uint", "UInt").replace("Bfloat", "BFloat"),
    camel,
    lambda name: "_".join(words(name)).upper(),
    lambda name: name[:1].lower() + camel(name)[1:],
)

Compare = Callable[[str], Comparison]


@dataclass(frozen=True)
class _Span:
    """Where a member stands in the text: `lead`, its name, its value, and what ends it."""

    lead: int
    start: int
    value: int
    stop: int
    terminator: str


def fix_file(model: Model, file: Path, comparison: Comparison, compare: Compare) -> str:
    """Returns the diff. `compare` compares the enum as it would be in another text."""
    # Neither line ends nor bytes that are not UTF-8 may change.
    before = file.read_bytes().decode(errors="surrogateescape")
    fixer = _Fixer(model, file, before, comparison, compare)
    fixer.run()
    if fixer.text == before:
        return ""
    content = fixer.text.encode(errors="surrogateescape")
    replace_file(file.resolve(), content, file.stat().st_mode)
    old, new = (
        _LINE_END.split(_readable(text).removesuffix("\n")) for text in (before, fixer.text)
    )
    return "\n".join([*difflib.unified_diff(old, new, str(file), str(file), lineterm=""), ""])


def _readable(text: str) -> str:
    """The text as a reader would get it from the file."""
    return _LINE_END.sub("\n", text.encode(errors="surrogateescape").decode("utf-8-sig", "replace"))


class _Fixer:
    def __init__(
        self, model: Model, file: Path, text: str, comparison: Comparison, compare: Compare
    ) -> None:
        self.text = text
        self._model, self._file, self._now, self._compare = model, file, comparison, compare
        self._foreign = _foreign_codes(comparison)

    def run(self) -> None:
        text, before = self.text, self._now
        self._edit(set())
        # An edit may move members that cannot be put back, or add one that cannot get its code.
        if spoilt := _wrong(self._now) - _wrong(before):
            entries = [self._now.entries[name] for name in spoilt]
            self.text, self._now = text, before
            self._edit({("missing", entry.name, entry.code) for entry in entries})
        if _wrong(self._now) - _wrong(before):
            self.text = text

    def _edit(self, tried: set[tuple[str, str | None, object]]) -> None:
        """Members come first, since adding one may put implicit numbers right."""
        for kind, edits in (("missing", self._add), ("wrong", self._set), ("width", self._set)):
            while finding := next(
                (
                    f
                    for f in self._now.findings()
                    if f.kind == kind and (kind, f.name, f.expected) not in tried
                ),
                None,
            ):
                tried.add((kind, finding.name, finding.expected))
                any(self._keep(text, finding) for text in edits(finding))

    def _keep(self, text: str, finding: Finding) -> bool:
        try:
            after = self._compare(_readable(text))
        except ReadError:
            return False
        left = {(f.kind, f.name) for f in after.findings() if f.expected == finding.expected}
        growth = len(after.enum.members) - len(self._now.enum.members)
        is_meant = (finding.kind, finding.name) not in left and growth == (
            finding.kind == "missing"
        )
        if is_meant and _foreign_codes(after) == self._foreign:
            self.text, self._now = text, after
            return True
        return False

    def _span(self, member: Member) -> _Span | None:
        if member.file != self._file:
            return None
        starts = [0, *(end.end() for end in _LINE_END.finditer(self.text)), len(self.text)]
        lead, stop = starts[member.line - 1 : member.line + 1]
        name = re.compile(rf"(?<![\w.])(?<!=\s)(?<!=){re.escape(member.name)}\b`?")
        if not (found := name.search(self.text, lead, stop)):
            return None
        value = _VALUE.match(self.text, found.end())
        end = value.end() if value else found.end()
        terminator = re.compile(r"[ \t]*[,;]|").match(self.text, end)
        return _Span(lead, found.start(), found.end(), end, terminator[0] if terminator else "")

    def _set(self, finding: Finding) -> Iterator[str]:
        """Texts in which the member may have the expected number."""
        member = next(m for m in self._now.enum.members if m.name == finding.name)
        span = self._span(member)
        if not span or not isinstance(finding.expected, int):
            return
        for number in _NUMBER.finditer(self.text, span.value, span.stop):
            if _integer(number[0]) == finding.actual:
                new = _like(number[0], finding.expected)
                text = self.text[: number.start()] + new + self.text[number.end() :]
                if self._changes_only(text, member, finding):
                    yield text
        if span.value == span.stop and finding.kind == "wrong":  # it is numbered implicitly
            yield f"{self.text[: span.stop]} = {finding.expected}{self.text[span.stop :]}"

    def _changes_only(self, text: str, member: Member, finding: Finding) -> bool:
        """A code and a width may be the same number, and only one of them is meant."""
        try:
            edited = {m.name: m for m in self._compare(_readable(text)).enum.members}[member.name]
        except (ReadError, KeyError):
            return False
        return edited.value == member.value or finding.kind == "wrong"

    def _add(self, finding: Finding) -> Iterator[str]:
        """Texts with the entry added as a copy of a member, beside the one of the nearest code."""
        entry = next(e for e in self._now.ecosystem.entries if e.name == finding.name)
        spans = {m: span for m in self._now.enum.members if (span := self._span(m))}
        placed = [(m, e) for m, e in self._now.pairs() if m in spans and not m.alias_of]
        # A member that has the code under another name is for a person to judge.
        if not placed or (self._now.has_codes and entry.code in self._foreign.values()):
            return
        code = entry.code or 0
        lower = [(m, e) for m, e in placed if (e.code or 0) <= code]
        anchor, _ = max(reversed(lower), key=lambda p: p[1].code or 0) if lower else placed[0]
        span = spans[anchor]
        is_implicit = 2 * sum(other.value == other.stop for other in spans.values()) > len(spans)
        stated = "" if is_implicit else _OPTIONS.sub("", self.text[span.value : span.stop])
        value = self._value_for(entry, anchor, stated)
        if value is None:
            return
        separators = Counter(spans[m].terminator for m in list(spans)[:-1] or spans)
        for name in self._spellings(entry):
            separator = separators.most_common(1)[0][0]
            if text := self._inserted(span, name + value, separator, bool(lower)):
                yield text

    def _value_for(self, entry: Entry, anchor: Member, value: str) -> str | None:
        """The anchor's value or arguments with the entry's numbers, unless one cannot be known."""
        if "iota" in value or not value:
            return ""
        dtypes = {m: e.dtype for m, e in self._now.pairs() if e.dtype}
        units = width_fields(self._model, dtypes)
        numbers = list(_NUMBER.finditer(value))
        arguments = value.strip()[1:-1] if value.lstrip().startswith("(") else ""
        if arguments.count(",") >= max(len(numbers), 1) or not numbers:
            return None
        # The code is the one number that is none of the other arguments, which come in order.
        others, pieces, done = list(anchor.arguments), [], 0
        is_placed = not self._now.has_codes or self._now.enum.numbering != "codes"
        for number in numbers:
            if not is_placed and _integer(number[0]) == anchor.value:
                new, is_placed = entry.code, True
            elif others and (field := others.pop(0)[0]) in units and entry.dtype:
                new = in_unit(self._model.dtype(entry.dtype).width_bits, units[field])
            else:
                return None
            pieces += [value[done : number.start()], _like(number[0], new or 0)]
            done = number.end()
        return "".join(pieces) + value[done:]

    def _inserted(self, span: _Span, item: str, separator: str, is_after: bool) -> str | None:
        """The anchor keeps its comments, attributes and body. None if that cannot be ensured."""
        text = self.text
        lead = text[span.lead : span.start].lstrip("\ufeff")
        tail = _TAIL.match(text, span.stop + len(span.terminator))
        newline = found[0] if (found := _LINE_END.search(text)) else "\n"
        if not tail or set(lead := _ATTRIBUTE.sub("", lead)) & set("{,"):  # the line is shared
            if is_after and (span.terminator or tail or re.match(r"\s*}", text[span.stop :])):
                return f"{text[: span.stop]}{separator or ','} {item}{text[span.stop :]}"
            if is_after or not lead.rstrip().endswith(("{", ",", "case")):
                return None
            return f"{text[: span.start]}{item}{separator or ','} {text[span.start :]}"
        if not is_after:
            start = _start_of_notes(text, span.lead, is_macro="#" in lead)
            return f"{text[:start]}{lead}{item}{separator}{newline}{text[start:]}"
        rest, after = tail[0], text[tail.end() :]
        if depth := self._open_conditions(span):  # the new member must be there in every build
            closing = _END_IF.match(after)
            if not closing or depth > 1 or span.terminator != separator:
                return None
            rest, after = rest + closing[0], after[closing.end() :]
        return f"{text[: span.stop]}{separator}{rest}{newline}{lead}{item}{span.terminator}{after}"

    def _open_conditions(self, span: _Span) -> int:
        """How many `#if`s within the enum the member stands under."""
        if language_of(self._file) in ("python", "cython"):
            return 0
        lines = _LINE_END.split(self.text[: span.lead])[self._now.enum.line :]
        found = [condition[1] for line in lines if (condition := _CONDITION.match(line))]
        return max(len(found) - 2 * found.count("endif"), 0)

    def _spellings(self, entry: Entry) -> list[str]:
        """Names for the entry, by the rules that give the most of the members theirs."""
        ours = Names([member.name for member in self._now.enum.members])
        theirs = Names([other.name for other in self._now.ecosystem.entries])
        pairs = self._now.pairs()
        prefix = Counter(ours.prefix(member.name) for member, _ in pairs).most_common(1)[0][0]
        sources: tuple[Callable[[Entry], str], ...] = (
            lambda e: e.name.removeprefix(theirs.prefix(e.name)),
            lambda e: e.dtype or e.name.removeprefix(theirs.prefix(e.name)),
        )
        rules = [(source, style) for source in sources for style in _STYLES]
        rules.sort(key=lambda rule: -sum(m.name == prefix + rule[1](rule[0](e)) for m, e in pairs))
        return list(dict.fromkeys(prefix + style(source(entry)) for source, style in rules))[:3]


def _start_of_notes(text: str, start: int, is_macro: bool) -> int:
    """Where the comments, attributes and conditions above the line at `start` begin."""
    for line in reversed(text[:start].splitlines(keepends=True)):
        is_guard = is_macro and _CONDITION.match(line)  # of all the macros, not of this one
        if is_guard or not _NOTE.match(line) or line.rstrip().endswith("{"):
            break
        start -= len(line)
    return start


def _wrong(comparison: Comparison) -> set[str]:
    """The members whose codes are not known to be right."""
    pairs = comparison.pairs() if comparison.has_codes else []
    return {m.name for m, e in pairs if e.code is not None and m.value != e.code}


def _foreign_codes(comparison: Comparison) -> dict[str, object]:
    """The codes of the types that the check knows nothing of, and so must leave alone."""
    judged = {member.name for member, _ in comparison.pairs()}
    return {
        member.name: member.value if comparison.has_codes else None
        for member in comparison.enum.members
        if member.name not in judged and not (member.alias_of or sentinel_kind(member.name))
    }


def _integer(literal: str) -> int:
    return int(literal, 10 if literal.lstrip("-").isdigit() else 0)


def _like(literal: str, value: int) -> str:
    """`value`, written as `literal` is."""
    if literal[:2].lower() == "0b" and value >= 0:
        return f"0b{value:0{len(literal) - 2}b}"
    digits = literal.lower().partition("x")[2]
    if not digits or value < 0:
        return str(value)
    return f"0x{value:0{len(digits)}{'X' if re.search('[A-F]', literal) else 'x'}}"
