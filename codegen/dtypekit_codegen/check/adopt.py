"""Writes the schema whose checks keep a scanned repository in sync."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from ..model import Ecosystem, Entry
from ..readers.constants import signed
from .compare import Allowances, Comparison
from .draft import yaml_scalar
from .findings import Finding
from .naming import Vocabulary, key, words
from .scan import Scan

_ENTRY_NAME = re.compile(r"[A-Za-z_]\w{0,63}", re.ASCII)


def as_schema(vocabulary: Vocabulary, result: Scan, base: str, folder: Path) -> str:
    """A schema for `folder` whose checks pass on all that the scan did not take for drift."""
    taken = {key(e.name.replace("-", "")) for e in vocabulary.model.ecosystems} | {"dtypekit"}
    drift = [finding for finding in result.findings if finding.kind != "note"]
    ecosystems: list[str] = []
    checks: list[str] = []
    unlisted = {table.file for table in result.maps}
    for family in result.families:
        ecosystem = family.ecosystem
        if original := family.original:
            name = _fresh_name(original.enum.name, taken)
            source = f"{original.enum.name} in {os.path.relpath(original.file, folder)}"
            ecosystem = replace(ecosystem, name=name, source=source, entries=_loadable(ecosystem))
            ecosystems += _ecosystem_lines(ecosystem)
        for found in family.enums:
            unlisted.discard(found.file)
            checks += [_file_line(found.file, folder), f"    enum: {yaml_scalar(found.enum.name)}"]
            checks += [f"    ecosystem: {yaml_scalar(ecosystem.name)}"]
            comparison = Comparison(vocabulary, ecosystem, found.enum, Allowances())
            checks += _allowances(comparison, drift, may_grow=not original)
    checks += [_file_line(file, folder) for file in sorted(unlisted)]
    lines = ["# Drafted by `dtypekit scan`, for `dtypekit check --schema`."]
    lines += [f"extends: {yaml_scalar(base)}"]
    lines += ["ecosystems:", *ecosystems] if ecosystems else []
    return "\n".join([*lines, "checks:", *checks, ""])


def _file_line(file: Path, folder: Path) -> str:
    return f"  - file: {yaml_scalar(os.path.relpath(file, folder))}"


def _fresh_name(enum: str, taken: set[str]) -> str:
    stem = "_".join(words(re.sub(r"\W", "_", enum, flags=re.ASCII)))[:48].rstrip("_")
    stem = stem if stem[:1].isalpha() else f"own_{stem}".rstrip("_")
    names = (f"{stem}{number}" if number > 1 else stem for number in count(1))
    name = next(name for name in names if key(name) not in taken)
    taken.add(key(name))
    return name


def _loadable(ecosystem: Ecosystem) -> tuple[Entry, ...]:
    """The entries that a schema can hold: there a code has one meaning, and fits 32 bits."""
    entries, meanings, primaries = [], dict[int | None, tuple[str, ...]](), set[str]()
    for entry in ecosystem.entries:
        if (entry.code or 0) not in signed(32) or not _ENTRY_NAME.fullmatch(entry.name):
            continue
        if (
            entry.role != "sentinel"
            and meanings.setdefault(entry.code, entry.dtypes) != entry.dtypes
        ):
            continue
        if entry.dtype:
            entry = replace(entry, role="secondary" if entry.dtype in primaries else "primary")
            primaries.update(entry.dtypes)
        entries.append(entry)
    return tuple(entries)


def _ecosystem_lines(ecosystem: Ecosystem) -> Iterator[str]:
    yield f"  {yaml_scalar(ecosystem.name)}:"
    yield f"    source: {yaml_scalar(ecosystem.source)}"
    yield "    entries:"
    for entry in ecosystem.entries:
        fields = [f"code: {entry.code}", *(f"dtype: {dtype}" for dtype in entry.dtypes)]
        fields += [f"role: {entry.role}"] * (entry.role in ("secondary", "sentinel"))
        yield f"      {yaml_scalar(entry.name)}: {{{', '.join(fields)}}}"


def _allowances(comparison: Comparison, drift: list[Finding], may_grow: bool) -> Iterator[str]:
    """`may_grow` is whether a later dtypekit may add entries, through no fault of the enum."""
    reported = {(finding.file, finding.line, finding.name) for finding in drift}
    found = [finding for finding in comparison.findings() if finding.kind != "note"]
    passed = [f for f in found if (f.file, f.line, f.name) not in reported]
    missing = [finding for finding in found if finding.kind == "missing"]
    if may_grow and missing and set(missing) <= set(passed):
        yield "    subset: true"
        passed = [finding for finding in passed if finding.kind != "missing"]
    if ignored := list(dict.fromkeys(finding.name for finding in passed)):
        yield f"    ignore: {json.dumps(ignored, ensure_ascii=False)}"
