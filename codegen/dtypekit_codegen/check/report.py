"""Prints what a check or a scan found, for people or for other programs."""

import json
import os
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path
from urllib.parse import quote

from .compare import Comparison
from .findings import KINDS, Finding, exit_status

FORMATS = ("text", "json", "sarif", "github")


@dataclass(frozen=True)
class Checked:
    """One line of the summary."""

    file: str
    what: str
    count: int
    ok: bool

    @classmethod
    def of(cls, file: Path, comparison: Comparison, ok: bool) -> "Checked":
        what = f"members of {comparison.enum.name} against {comparison.ecosystem.name}"
        return cls(str(file), what, comparison.num_matched, ok)


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    checked: list[Checked] = field(default_factory=list)
    diffs: list[str] = field(default_factory=list)
    totals: dict[str, int] = field(default_factory=dict)
    """What a scan looked at."""

    def show(self, format_name: str, is_brief: bool = False) -> int:
        """Returns the exit status. `is_brief` leaves notes and passes out of lines of text."""
        if format_name in ("json", "sarif"):
            print(json.dumps(self._json() if format_name == "json" else self._sarif(), indent=2))
            if format_name == "sarif":
                print("".join(self.diffs), end="", file=sys.stderr)
            return exit_status(self.findings)
        # A runner obeys commands anywhere in its log, so only escaped text goes there.
        shown = _escaped if format_name == "github" else str
        for line in "".join(self.diffs).split("\n")[:-1]:
            print(f"| {_escaped(line)}" if format_name == "github" else line)
        for finding in self.findings:
            if finding.kind == "note" and is_brief:
                continue
            if format_name == "github":
                print(_annotation(finding))
            else:
                print(finding, file=sys.stderr if finding.kind == "error" else sys.stdout)
        for item in [] if is_brief else self.checked:
            print(shown(f"{'ok' if item.ok else 'FAILED'}: {item.file}: {item.count} {item.what}"))
        if self.totals:
            totals = self.totals | {"findings": sum(f.kind != "note" for f in self.findings)}
            counts = ", ".join(f"{name} {count}" for name, count in totals.items())
            print(f"{'FAILED' if exit_status(self.findings) else 'ok'}: {counts}")
        return exit_status(self.findings)

    def _json(self) -> dict[str, object]:
        report: dict[str, object] = {
            "ok": exit_status(self.findings) == 0,
            "findings": [asdict(finding) for finding in self.findings if finding.kind != "note"],
            "notes": [asdict(finding) for finding in self.findings if finding.kind == "note"],
            "checked": [asdict(item) for item in self.checked],
        }
        extras = {"totals": self.totals, "diff": "".join(self.diffs)}
        return report | {name: value for name, value in extras.items() if value}

    def _sarif(self) -> dict[str, object]:
        """SARIF 2.1.0. Notes are left out, as each result becomes an alert."""
        results = [
            {
                "ruleId": finding.kind,
                "level": "error",
                "message": {"text": _plain(finding.message)},
                "locations": [_location(finding)] if finding.file else [],
            }
            for finding in self.findings
            if finding.kind != "note"
        ]
        rules = [{"id": kind, "shortDescription": {"text": text}} for kind, text in KINDS.items()]
        run = {
            "tool": {"driver": {"name": "dtypekit", "rules": rules}},
            "invocations": [{"executionSuccessful": exit_status(self.findings) != 2}],
            "results": results,
        }
        return {"version": "2.1.0", "runs": [run]}


def _plain(message: str) -> str:
    """SARIF takes `{0}` for a placeholder, and `[text](target)` for a link."""
    return message.replace("{", "{{").replace("}", "}}").replace("](", "] (")


def _location(finding: Finding) -> dict[str, object]:
    artifact = {"uri": quote(os.fsencode(os.path.relpath(finding.file)))}
    region = {"startLine": max(finding.line, 1)}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _annotation(finding: Finding) -> str:
    """A workflow command of GitHub Actions."""
    properties = f"title=dtypekit {finding.kind}"
    if finding.file:
        file = _escaped(os.path.relpath(finding.file)).replace(":", "%3A").replace(",", "%2C")
        properties = f"file={file},line={max(finding.line, 1)},{properties}"
    level = "notice" if finding.kind == "note" else "error"
    return f"::{level} {properties}::{_escaped(finding.message)}"


def _escaped(text: str) -> str:
    text = text.replace("##[", "## [")  # the older form of a command
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
