"""Runs the checks that a schema lists or that the command line describes."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..lookup import find_ecosystem
from ..model import Check, Ecosystem
from ..readers import Enum, Request, language_of, read_enum, read_text
from ..readers.tables import Table, read_tables
from .compare import Allowances, Comparison
from .discover import survey
from .findings import Finding, exit_status
from .fix import fix_file
from .maps import Maps, as_enum
from .naming import Vocabulary
from .report import Checked, Report
from .scan import check_tables


def request_for(source: Check | Namespace, lang: str | None) -> Request:
    folders, defines = tuple(source.include_dirs), tuple(source.defines)
    return Request(source.file, source.enum, lang, folders, defines, source.field)


class Checker:
    def __init__(self, vocabulary: Vocabulary, report: Report, *, fixes: bool) -> None:
        self.enums: list[Enum] = []  # those read so far, which maps may lead from or to
        self._vocabulary, self._report, self._fixes = vocabulary, report, fixes

    def check_enum(self, check: Check, ecosystem: Ecosystem | None = None) -> None:
        ecosystem = ecosystem or find_ecosystem(self._vocabulary.model, check.ecosystem)
        request = request_for(check, check.lang)
        allowances = Allowances(check.subset, dict(check.names), check.ignore)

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
        self.enums.append(comparison.enum)
        self._report.findings += findings
        self._report.checked.append(Checked.of(check.file, comparison, exit_status(findings) == 0))

    def learn_enums(self, check: Check) -> None:
        """For a check that names only a file."""
        read_text(check.file)  # raises if it cannot be read, which a survey would only note
        self.enums += [found.enum for found in survey(self._vocabulary, [check.file]).enums]

    def check_maps(self, checks: Sequence[Check]) -> None:
        """All the maps of each file, once."""
        reported = {(finding.file, finding.line, finding.name) for finding in self._report.findings}
        for file, check in {check.file: check for check in checks}.items():
            findings, checked = check_tables(self._vocabulary, self.enums, self._tables(check))
            findings = [f for f in findings if (f.file, f.line, f.name) not in reported]
            self._report.findings += findings
            if checked or not check.enum:
                what = "map" if len(checked) == 1 else "maps"
                self._report.checked.append(Checked(str(file), what, len(checked), not findings))

    def _tables(self, check: Check) -> list[Table]:
        lang = language_of(check.file, check.lang) or ""
        return read_tables(check.file, lang, read_text(check.file), self._vocabulary.names_dtypes)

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
