"""Runs the checks that a schema lists or that the command line describes."""

from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import UsageError
from ..lookup import find_ecosystem
from ..model import Check, Ecosystem
from ..readers import Enum, ReadError, Request, language_of, read_enum, read_text
from ..readers.tables import Table, read_tables
from .compare import Allowances, Comparison
from .discover import survey
from .findings import Finding, exit_status
from .fix import fix_file
from .maps import Maps, as_enum
from .naming import Vocabulary
from .pins import Pins, changed_arms, changed_members
from .report import Checked, Report
from .revisions import all_tables
from .scan import check_tables


def request_for(source: Check | Namespace, lang: str | None) -> Request:
    folders, defines = tuple(source.include_dirs), tuple(source.defines)
    return Request(source.file, source.enum, lang, folders, defines, source.field)


class Checker:
    def __init__(
        self, vocabulary: Vocabulary, report: Report, pins: Mapping[Path, Pins], *, fixes: bool
    ) -> None:
        self.enums: list[Enum] = []  # those read so far, which maps may lead from or to
        self.mirrors: list[tuple[Path, Enum]] = []
        self.maps: list[Table] = []  # those that were checked
        self._vocabulary, self._report, self._pins, self._fixes = vocabulary, report, pins, fixes

    def run(self, checks: Sequence[Check]) -> None:
        usable = []
        for check in checks:
            try:
                self.check_enum(check) if check.enum else self._learn_enums(check)
                usable.append(check)
            except UsageError as error:  # the other checks still run
                place = check.location
                message = str(error) if isinstance(error, ReadError) else f"{place}: {error}"
                self._report.findings.append(Finding("error", place.file, place.line, message))
        self.check_maps(usable)

    def check_enum(self, check: Check, ecosystem: Ecosystem | None = None) -> None:
        ecosystem = ecosystem or find_ecosystem(self._vocabulary.model, check.ecosystem)
        request = request_for(check, check.lang)
        allowances = Allowances(check.subset, dict(check.names), check.ignore, follows_release=True)

        def compare(text: str | None = None) -> Comparison:
            enum = read_enum(request, text)
            return Comparison(self._vocabulary, ecosystem, enum, allowances, self._tables(check))

        comparison = compare()
        if self._fixes and (
            diff := fix_file(self._vocabulary.model, check.file, comparison, compare)
        ):
            self._report.diffs.append(diff)
            comparison = compare()
        findings = comparison.findings()
        if not comparison.has_codes:
            findings += self._codes_in_tables(check, comparison, allowances)
        if pins := self._pins.get(check.file.resolve()):
            findings += list(changed_members(pins, comparison, findings))
        self.enums.append(comparison.enum)
        self.mirrors.append((check.file, comparison.enum))
        self._report.findings += findings
        self._report.checked.append(Checked.of(check.file, comparison, exit_status(findings) == 0))

    def _learn_enums(self, check: Check) -> None:
        """For a check that names only a file."""
        read_text(check.file)  # raises if it cannot be read, which a survey would only note
        self.enums += [found.enum for found in survey(self._vocabulary, [check.file]).enums]

    def check_maps(self, checks: Sequence[Check]) -> None:
        """All the maps of each file, once."""
        reported = {(finding.file, finding.line, finding.name) for finding in self._report.findings}
        for file, check in {check.file: check for check in checks}.items():
            findings, checked = check_tables(self._vocabulary, self.enums, self._tables(check))
            if pins := self._pins.get(file.resolve()):
                known = {(finding.line, finding.name) for finding in findings}
                tables = self._tables(check, takes_all=True)
                changed = changed_arms(self._vocabulary, pins, file, tables)
                findings += [f for f in changed if (f.line, f.name) not in known]
            findings = [f for f in findings if (f.file, f.line, f.name) not in reported]
            self._report.findings += findings
            self.maps += checked
            if checked or not check.enum:
                what = "map" if len(checked) == 1 else "maps"
                ok = exit_status(findings) == 0
                self._report.checked.append(Checked(str(file), what, len(checked), ok))

    def _tables(self, check: Check, takes_all: bool = False) -> list[Table]:
        lang, text = language_of(check.file, check.lang) or "", read_text(check.file)
        if takes_all:
            return all_tables(check.file, lang, text)
        return read_tables(check.file, lang, text, self._vocabulary.names_dtypes)

    def _codes_in_tables(
        self, check: Check, comparison: Comparison, allowances: Allowances
    ) -> Iterator[Finding]:
        """An enum without codes may get them from a function."""
        names = {member.name for member in comparison.enum.members}
        maps = Maps(self._vocabulary, [comparison.enum])
        for table in self._tables(check):
            enum = None if maps.is_checked(table) else as_enum(self._vocabulary, table)
            if enum and names.issuperset(member.name for member in enum.members):
                lenient = replace(allowances, subset=True)
                coded = Comparison(self._vocabulary, comparison.ecosystem, enum, lenient)
                right = [member.value == entry.code for member, entry in coded.pairs()]
                if 2 * sum(right) >= len(right):  # or else the numbers are something else
                    yield from (f for f in coded.findings() if f.kind == "wrong")
