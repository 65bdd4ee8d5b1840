"""Records the members of mirrors and the arms of maps, so that a later loss or change shows.

Nothing in a subset, or in a map for a few dtypes, says what it ought to hold. Its past does.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ..errors import UsageError
from ..readers import Enum, read_text
from ..readers.tables import Table
from ..write import replace_file
from .compare import Comparison
from .findings import Finding
from .naming import Vocabulary, sentinel_kind
from .revisions import Pair, arm_changes, successors

_ARROW = " -> "
_REMEDY = "; if that is meant, run check --pin"


@dataclass
class Pins:
    """Those of one source file."""

    enums: dict[str, dict[str, int | str | None]] = field(default_factory=dict)
    maps: list[list[str]] = field(default_factory=list)
    """Each arm is `KEY -> VALUE`. Lines are left out, since a map may move."""


def pins_file(schema: Path) -> Path:
    return schema.with_suffix(".pins.json")


def write_pins(
    schema: Path,
    enums: Iterable[tuple[Path, Enum]],
    maps: Iterable[Table],
    findings: Iterable[Finding],
) -> None:
    """What has a finding is not pinned, so that mending it is no change."""
    faulty = {(f.file, f.line, f.name) for f in findings if f.kind != "note"}
    pins = defaultdict[Path, Pins](Pins)
    for file, enum in enums:
        pins[file].enums[enum.name] = {
            m.name: m.value if enum.numbering == "codes" else None
            for m in enum.members
            if not (m.alias_of or sentinel_kind(m.name) or (str(m.file), m.line, m.name) in faulty)
        }
    for table in maps:
        arms = [a for a in table.arms if (str(table.file), a.line, a.key.name) not in faulty]
        pins[table.file].maps.append([a.key.name + _ARROW + a.value.name for a in arms])
    named = {os.path.relpath(file, schema.parent): asdict(own) for file, own in pins.items()}
    replace_file(pins_file(schema), f"{json.dumps(named, indent=2, sort_keys=True)}\n".encode())


def read_pins(schema: Path) -> dict[Path, Pins]:
    """By resolved path. A schema need not have any."""
    file = pins_file(schema)
    if not file.exists():
        return {}
    try:
        return {
            (schema.parent / name).resolve(): Pins(
                {enum: dict(members) for enum, members in own["enums"].items()},
                [[_ARROW.join(_pair(arm)) for arm in arms] for arms in own["maps"]],
            )
            for name, own in json.loads(read_text(file)).items()
        }
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise UsageError(f"{file}: damaged ({error}); restore it, or run check --pin") from error


def _pair(arm: str) -> Pair:
    key, value = arm.split(_ARROW)
    return key, value


def changed_members(pins: Pins, comparison: Comparison, known: list[Finding]) -> Iterator[Finding]:
    """`known` are the comparison's findings, which need no repeating."""
    enum = comparison.enum
    pinned = pins.enums.get(enum.name, {})
    members = {member.name: member for member in enum.members}
    new_codes = {member.value for member in enum.members if member.name not in pinned}
    lacking = {finding.expected for finding in known if finding.kind == "missing"}
    for name, code in pinned.items():
        member = members.get(name)
        if member is None and code not in new_codes | lacking:  # or else it was renamed
            message = f"{enum.name} has lost {name}{_REMEDY}"
            yield Finding("missing", str(enum.file), enum.line, message, name, None, code)
        elif member and name not in comparison.entries and code not in (None, member.value):
            message = f"{name} is {member.value!r}, but was {code!r}{_REMEDY}"
            yield Finding("wrong", str(member.file), member.line, message, name, member.value, code)


def changed_arms(
    vocabulary: Vocabulary, pins: Pins, file: Path, tables: Sequence[Table]
) -> Iterator[Finding]:
    """`tables` are all that the file has, however small."""
    pinned = [frozenset(map(_pair, arms)) for arms in pins.maps]
    later = successors(pinned, tables)
    for index, pairs in enumerate(pinned):
        if index in later:
            for change in arm_changes(vocabulary, pairs, later[index]):
                yield replace(change, message=change.message + _REMEDY)
        elif pairs:
            message = f"the pinned map with {_ARROW.join(min(pairs))} is no longer here"
            yield Finding("note", str(file), 1, message)
