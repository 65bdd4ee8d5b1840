"""Finds the dtype enums and the maps in a folder. Only a file that looks promising is parsed."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from ..readers import (
    Enum,
    Listing,
    MissingParserError,
    ReadError,
    Request,
    language_of,
    parse,
    read_enum,
    read_text,
)
from ..readers.tables import Table, read_tables
from .findings import Finding
from .git import without_ignored
from .naming import MIN_DTYPES, Vocabulary, prefixes, words

_BATCH = 200  # files for one task of a worker

# Searching bytes for these is some ten times as fast as any one pattern for them all.
_MARKS = [
    (mark, re.compile(mark + rb"(?!_t\b|[a-su-z<])"))
    for mark in b"int8 int16 int32 int64 float16 float32 float64 f16 f32 f64 p16 p32 i8 i32 i64 "
    b"s8 s32 u8 _32f _16f _8u half double float long byte".split()
]
_NUM_PLAIN_MARKS = 4  # the last ones are also words of most languages
_WORD = re.compile(r"[A-Za-z_]\w*")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_C_ENUM = re.compile(
    r"(?:enum\b|_ENUM\()(?P<head>[^{};]{0,300})\{(?P<body>[^{}]*)\}(?P<tail>[^;]{0,200};)?"
)
_MACRO_CALL = re.compile(r"#\s*(?:include|define)|^[ \t]*[A-Z_]{4,}\(", re.MULTILINE)
_DEFINE = re.compile(r"define[ \t]+(\w+)[ \t]+\(?\s*\d")
_ASSIGNED = re.compile(r"\n[ \t]*+(\w++)[ \t]*+(?::[^=\n]*+)?=[ \t]*+(?:[\d(-]|(?:enum\.)?auto)")
_TEST = re.compile(r"^test[-_]|[-_.]tests?$|^Test|Tests?$")
_PROPERTIES = {"min", "max", "size", "sizeof", "bitsof", "align", "have", "has"}  # not codes
_C_FAMILY = ("c", "cpp", "objc")


@dataclass(frozen=True)
class Found:
    enum: Enum
    file: Path
    """The file to read it from, which for an X-macro is not where its members are."""
    context: str
    """Its lines and a few around them, whose comments may say what it mirrors."""
    is_table: bool = False
    """Whether it is made of a table's arms, whose numbers do not move when one is added."""


@dataclass
class Survey:
    enums: list[Found] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    skipped: list[Finding] = field(default_factory=list)


def source_files(root: Path, exclude: Sequence[str]) -> list[Path]:
    """The files under `root`, but for hidden ones, installed packages and what git ignores."""
    if not root.is_dir():
        root.stat()  # raises, if there is nothing
        return [root]
    found = []
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
        if "pyvenv.cfg" in names and Path(folder) != root:
            folders.clear()
        found += [path for name in names if language_of(path := Path(folder, name))]
    patterns = [*exclude, *(f"{pattern.rstrip('/')}/*" for pattern in exclude)]
    return sorted(
        path
        for path in without_ignored(root, found)
        if not any(fnmatchcase(os.path.relpath(path, root), pattern) for pattern in patterns)
        and path.is_file()
        and not path.is_symlink()
    )


def survey(
    vocabulary: Vocabulary, files: Sequence[Path], texts: Mapping[Path, str] | None = None
) -> Survey:
    """`texts` are read in place of what the files hold."""
    result = Survey()
    sources = [(file, texts[file] if texts else None) for file in files]
    batches = [sources[start : start + _BATCH] for start in range(0, len(files), _BATCH)]
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        run = pool.map if len(batches) > 1 else map
        for part in run(partial(_survey_batch, vocabulary), batches):
            result.enums += part.enums
            result.tables += part.tables
            result.skipped += part.skipped
    return result


def _survey_batch(vocabulary: Vocabulary, sources: Sequence[tuple[Path, str | None]]) -> Survey:
    result = Survey()
    for file, text in sources:
        try:
            _survey_file(vocabulary, file, read_text(file) if text is None else text, result)
        except MissingParserError as error:
            result.skipped.append(Finding("error", str(file), 1, str(error)))
        except ReadError as error:
            result.skipped.append(_skip(file, error))
    return result


def _skip(file: Path, error: ReadError) -> Finding:
    return Finding("note", str(file), 1, f"not checked: {' '.join(str(error).split())}")


def _survey_file(vocabulary: Vocabulary, file: Path, text: str, result: Survey) -> None:
    lang = language_of(file)
    if lang is None:
        raise MissingParserError(f"{file}: the suffix names no language")
    if not _mentions_dtypes(text):
        return
    if not _TEST.search(file.stem):  # a test pairs dtypes in any way that it likes
        result.tables += read_tables(file, lang, text, vocabulary.names_dtypes)
    if end := _end_of_enums(vocabulary, lang, text):
        quick = Request(file, "", is_quick=True)
        declarations = parse(quick, text[:end])
        listings = declarations.listings()
        for name in (n for listing in listings for n in _enum_names(vocabulary, listing, listings)):
            try:
                enum = declarations.enum(replace(quick, name=name))
            except ReadError:
                enum = None
            try:
                if not enum or (lang in _C_FAMILY and _lacks_codes(vocabulary, enum)):
                    enum = read_enum(Request(file, name), text[:end])
            except ReadError as error:
                result.skipped.append(_skip(file, error))
                continue
            last = max(member.line for member in enum.members) if enum.members else enum.line
            rows = text.split("\n", last + 3)[max(enum.line - 9, 0) : last + 3]
            result.enums.append(Found(enum, file, "\n".join(rows)))


def _lacks_codes(vocabulary: Vocabulary, enum: Enum) -> bool:
    known = vocabulary.meanings([member.name for member in enum.members])
    return any(member.value is None and member.name in known for member in enum.members)


def _mentions_dtypes(text: str) -> bool:
    lowered = text.encode().lower()
    found = [mark in lowered and bool(pattern.search(lowered)) for mark, pattern in _MARKS]
    return sum(found) >= MIN_DTYPES and (
        any(found[:-_NUM_PLAIN_MARKS]) or any(word in text for word in ("Double", "DOUBLE"))
    )


def _end_of_enums(vocabulary: Vocabulary, lang: str, text: str) -> int:
    """How much of the text must be parsed for its dtype enums: nothing, if it can have none."""
    if lang in ("python", *_C_FAMILY):  # the others are few, or quick to parse
        names = (_ASSIGNED if lang == "python" else _DEFINE).findall(text)
        if any(_groups(vocabulary, names)) or (lang == "python" and "Enum(" in text):
            return len(text)
        if lang == "python":
            return len(text) * vocabulary.names_dtypes(names)
        # Clang is slow, and nothing that follows an enum can change it.
        code = (
            _COMMENT.sub(lambda comment: " " * len(comment[0]), text)
            if "enum" in text.lower()
            else ""
        )
        ends = [found.end() for found in _C_ENUM.finditer(code) if _is_promising(vocabulary, found)]
        return max(ends, default=0)
    return len(text)


def _is_promising(vocabulary: Vocabulary, enum: re.Match[str]) -> bool:
    if _MACRO_CALL.search(enum["body"]) and "type" in f"{enum['head']}{enum['tail']}".lower():
        return True
    names = [word[0] for item in enum["body"].split(",") if (word := _WORD.search(item))]
    return vocabulary.names_dtypes(names) or any(_groups(vocabulary, names))


def _enum_names(vocabulary: Vocabulary, listing: Listing, others: list[Listing]) -> Iterator[str]:
    """What `--enum` would be for each dtype enum in the listing."""
    scope = listing.scope
    if scope and _is_dtype_enum(vocabulary, listing.names):
        rivals = [other.scope for other in others if other.scope != scope]
        tails = (scope[start:] for start in reversed(range(len(scope))))
        unique = (tail for tail in tails if all(r[-len(tail) :] != tail for r in rivals))
        yield ".".join(next(unique, scope))
    elif not listing.is_enum:
        groups = list(_groups(vocabulary, listing.names))
        if not groups and _is_dtype_enum(vocabulary, listing.names):
            groups = [""]
        yield from (".".join((*scope, f"{prefix}*")) for prefix in groups)


def _is_dtype_enum(vocabulary: Vocabulary, names: list[str]) -> bool:
    known = vocabulary.meanings(names)
    return vocabulary.names_dtypes(names) and 3 * len(known) >= len(names)


def _groups(vocabulary: Vocabulary, names: list[str]) -> Iterator[str]:
    """The prefixes under which loose constants make a dtype enum."""
    groups = defaultdict(list)
    for name in names:
        for prefix in prefixes(name):
            groups[prefix].append(name)
    taken: list[str] = []
    for prefix in sorted(groups, key=len, reverse=True):
        members = groups[prefix]
        if len(members) >= MIN_DTYPES and not any(other.startswith(prefix) for other in taken):
            stems = [name.removeprefix(prefix) for name in members]
            if _is_dtype_enum(vocabulary, stems) and _PROPERTIES.isdisjoint(words(prefix)):
                taken.append(prefix)
                yield prefix
