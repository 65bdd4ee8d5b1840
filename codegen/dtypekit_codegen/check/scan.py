"""`dtypekit scan`: the drift in a repository that has no schema, and the schema that it could have."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..readers import Enum
from ..readers.tables import Table
from .compare import Allowances, Comparison
from .discover import Found, Survey
from .draft import draft_entries, entry_lines, yaml_scalar
from .families import Family, drift, sort_into_families
from .findings import Finding
from .maps import Maps, as_enum
from .naming import Vocabulary, words
from .widths import member_widths


@dataclass(frozen=True)
class Scan:
    findings: list[Finding]
    families: list[Family]
    maps: list[Table]
    """The tables that were checked."""


def scan(vocabulary: Vocabulary, survey: Survey) -> Scan:
    families = sort_into_families(vocabulary, survey)
    findings = [*survey.skipped, *(finding for family in families for finding in drift(family))]
    enums = [found.enum for found in survey.enums]
    for enum in enums:
        meanings = vocabulary.meanings([member.name for member in enum.members])
        dtypes = {m: min(meanings[m.name]) for m in enum.members if meanings.get(m.name)}
        findings += member_widths(vocabulary.model, dtypes)
    in_maps, maps = check_tables(vocabulary, enums, survey.tables)
    findings = sorted(dict.fromkeys(findings + in_maps), key=lambda f: (f.file, f.line))
    return Scan(findings, families, maps)


def check_tables(
    vocabulary: Vocabulary, enums: Sequence[Enum], tables: Sequence[Table]
) -> tuple[list[Finding], list[Table]]:
    """The findings, and the tables that could be checked."""
    maps = Maps(vocabulary, enums)
    checked = list(filter(maps.is_checked, tables))
    findings = [finding for table in checked for finding in maps.findings(table)]
    for table in tables:
        if table not in checked and (enum := as_enum(vocabulary, table)):
            alone = Survey(enums=[Found(enum, table.file, "")])
            for family in sort_into_families(vocabulary, alone):
                checked.append(table)
                findings += [f for f in drift(family) if f.kind == "wrong"]
    return findings, checked


def as_schema(vocabulary: Vocabulary, result: Scan, base: str, folder: Path) -> str:
    """A schema for `folder` whose checks pass on all that is not drift."""
    taken = {ecosystem.name.replace("-", "_") for ecosystem in vocabulary.model.ecosystems}
    ecosystems, checks, listed = [], [], set()
    failing = {(f.file, f.line, f.name) for f in result.findings if f.kind != "note"}
    for family in result.families:
        name, mirrors = family.ecosystem.name, family.mirrors
        if original := family.original:
            name = _fresh_name(original.enum.name, taken)
            drafts = draft_entries(vocabulary.model, name, original.enum)
            source = f"{original.enum.name} in {_relative(original.file, folder)}"
            ecosystems += [f"  {name}:", f"    source: {yaml_scalar(source)}", "    entries:"]
            ecosystems += entry_lines(drafts)
            mirrors = [(original, Comparison(vocabulary, family.ecosystem, original.enum, Allowances())), *mirrors]
        for found, comparison in mirrors:
            listed.add(found.file)
            checks += [f"  - file: {yaml_scalar(_relative(found.file, folder))}"]
            checks += [f"    enum: {yaml_scalar(found.enum.name)}", f"    ecosystem: {name}"]
            checks += _allowances(family, comparison, failing)
    files = sorted({table.file for table in result.maps} - listed)
    checks += [f"  - file: {yaml_scalar(_relative(file, folder))}" for file in files]
    lines = ["# Drafted by dtypekit scan. `dtypekit check --schema` verifies it."]
    lines += [f"extends: {yaml_scalar(base)}"]
    lines += ["ecosystems:", *ecosystems] if ecosystems else []
    return "\n".join([*lines, "checks:", *checks, ""])


def _allowances(
    family: Family, comparison: Comparison, failing: set[tuple[str, int, str | None]]
) -> Iterator[str]:
    """Permits what the scan did not take for drift."""
    passed = [
        finding
        for finding in comparison.findings()
        if finding.kind != "note" and (finding.file, finding.line, finding.name) not in failing
    ]
    if any(finding.kind == "missing" for finding in passed):
        yield "    subset: true"
    if ignored := dict.fromkeys(f.name for f in passed if f.kind != "missing"):
        yield f"    ignore: {json.dumps(list(ignored), ensure_ascii=False)}"
    if family.original:  # the drafted entries may have other dtypes, and so match other names
        renamed = {m.name: e.name for m, e in comparison.pairs() if words(m.name)[-1:] != words(e.name)[-1:]}
        if renamed:
            yield f"    names: {json.dumps(renamed, ensure_ascii=False)}"


def _fresh_name(enum: str, taken: set[str]) -> str:
    stem = "_".join(words(re.sub(r"\W", "_", enum, flags=re.ASCII)))[:48].rstrip("_")
    stem = stem if stem[:1].isalpha() else f"own_{stem}".rstrip("_")
    name = next(n for n in (stem, *(f"{stem}{i}" for i in range(2, len(taken) + 3))) if n not in taken)
    taken.add(name)
    return name


def _relative(file: Path, folder: Path) -> str:
    return os.path.relpath(file, folder)
