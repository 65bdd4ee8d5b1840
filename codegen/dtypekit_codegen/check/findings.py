"""What a check reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "wrong", "missing", "unknown", "clash", "width", "map", "unevaluated", "stale", "note", "error"
]

KINDS: dict[Kind, str] = {
    "wrong": "A member's code differs from its original's",
    "missing": "An enum lacks an entry",
    "unknown": "A member matches no entry",
    "clash": "Two different members share a code",
    "width": "A stated size is not the dtype's",
    "map": "A map between enums lacks a dtype, or leads to another",
    "unevaluated": "A member's value cannot be known from the files at hand",
    "stale": "A generated file is missing, edited, out of date or left over",
    "error": "An input cannot be used",
}


@dataclass(frozen=True)
class Finding:
    kind: Kind
    """A note fails nothing. An error is input that could not be checked at all."""
    file: str
    line: int
    message: str
    name: str | None = None
    actual: int | str | None = None
    expected: int | str | None = None

    def __str__(self) -> str:
        if self.kind == "error":  # its message names the place
            return self.message
        return f"{self.file}:{self.line}: {self.kind}: {self.message}"


def exit_status(findings: Sequence[Finding]) -> int:
    kinds = {finding.kind for finding in findings} - {"note"}
    return 2 if "error" in kinds else 1 if kinds else 0
