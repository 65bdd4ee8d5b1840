"""What every reader returns, whatever the language."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from ..errors import UsageError

Scope = tuple[str, ...]

Numbering = Literal["codes", "positions", "none"]
"""What the values are. A position, such as Java's ordinal, is a code only if it is used as one."""


class ReadError(UsageError):
    """The file cannot be used. The message names the place and the cause."""


class MissingParserError(ReadError):
    """The file may be fine, but the package that reads its language is not installed."""


@dataclass(frozen=True)
class Member:
    name: str
    value: int | str | None  # None if it cannot be evaluated, and then `problem` says why
    file: Path
    line: int
    problem: str = ""
    alias_of: str | None = None  # the member that this one is defined as
    arguments: tuple[tuple[str, int], ...] = ()  # the constructor's other integers, by parameter


@dataclass(frozen=True)
class Enum:
    """An enum, or the constants of one class or module."""

    name: str
    file: Path
    line: int
    members: tuple[Member, ...]
    numbering: Numbering = "codes"


@dataclass(frozen=True)
class Listing:
    """The names that one scope declares."""

    scope: Scope
    names: list[str]
    is_enum: bool  # or else loose constants, of which some may belong together


@dataclass(frozen=True)
class Request:
    """Which enum to read, and how."""

    file: Path
    name: str  # `Name`, `Outer.Name`, or `PREFIX_*` for constants that share a prefix
    lang: str | None = None
    include_dirs: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    field: str | None = None  # the constructor parameter that holds the code
    is_quick: bool = False  # whether to try without the includes of the file's own project

    @property
    def path(self) -> Scope:
        return tuple(self.name.replace("::", ".").strip(".").split("."))

    @property
    def prefix(self) -> str | None:
        return self.path[-1][:-1] if self.name.endswith("*") else None

    def selects(self, member_name: str) -> bool:
        return member_name.startswith(self.prefix or "")

    def choose(self, listings: Iterable[Listing], hint: str = "") -> Scope:
        """Picks the one scope that is meant."""
        declared = {listing.scope: listing.names for listing in listings if listing.names}
        wanted = self.path if self.prefix is None else self.path[:-1]
        found = [
            scope
            for scope, names in declared.items()
            if scope[len(scope) - len(wanted) :] == wanted and any(map(self.selects, names))
        ]
        if len(found) == 1:
            return found[0]
        if wanted and wanted in found:
            return wanted
        if found:
            choices = ", ".join(".".join(scope) or "the top level" for scope in found)
            raise ReadError(f"{self.file}: {self.name} is ambiguous; name one of {choices}")
        names = [".".join(scope) for scope in declared if scope]
        listing = ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
        known = f"; it has {listing}" if names else ""
        raise ReadError(f"{self.file}: found no enum named {self.name}{known}{hint}")


class Declarations(Protocol):
    """A parsed file."""

    def listings(self) -> list[Listing]:
        """What the file itself declares."""

    def enum(self, request: Request) -> Enum:
        """Raises ReadError if the enum is absent or cannot be read."""
