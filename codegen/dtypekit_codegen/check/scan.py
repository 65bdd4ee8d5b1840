"""`dtypekit scan`: the drift in a repository that has no schema."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..readers import Enum
from ..readers.tables import Table
from .discover import Found, Survey
from .families import Family, drift, sort_into_families
from .findings import Finding
from .maps import Maps, as_enum
from .naming import Vocabulary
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
    maps = Maps(vocabulary, enums, tables)
    findings, checked = [], []
    for table in tables:
        if maps.is_checked(table):
            checked.append(table)
            findings += maps.findings(table)
        elif enum := as_enum(vocabulary, table):
            alone = Survey(enums=[Found(enum, table.file, "", is_table=True)])
            for family in sort_into_families(vocabulary, alone):
                checked.append(table)
                findings += [f for f in drift(family) if f.kind == "wrong"]
    return findings, checked
