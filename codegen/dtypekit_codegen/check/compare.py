"""Compares a hand-written enum with an ecosystem."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from ..lookup import find_entry
from ..model import Ecosystem, Entry
from ..readers import Enum, Member
from ..readers.tables import Table
from .findings import Finding, Kind
from .naming import Names, Vocabulary, key, sentinel_kind
from .widths import member_widths


@dataclass(frozen=True)
class Allowances:
    """How an enum may differ from its ecosystem."""

    subset: bool = False
    names: Mapping[str, str] = field(default_factory=dict)
    """From the file's names to entries or dtypes."""
    ignore: Sequence[str] = ()
    """Shell patterns, for members that are not checked and entries that may be missing."""
    follows_release: bool = False
    """Whether it may end before the unreleased entries."""


class Comparison:
    """`tables` are those of the enum's file, where one may give it its codes."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        ecosystem: Ecosystem,
        enum: Enum,
        allowances: Allowances,
        tables: Sequence[Table] = (),
    ) -> None:
        self.ecosystem = ecosystem
        self.enum = enum
        self._vocabulary = vocabulary
        self._subset, self._ignore = allowances.subset, allowances.ignore
        self._follows_release = allowances.follows_release
        names = [member.name for member in enum.members]
        self._names = Names(names)
        self._meanings = vocabulary.meanings(names)
        self.entries = vocabulary.match(ecosystem, names)
        for name, target in allowances.names.items():
            entry = find_entry(vocabulary.model, ecosystem, target)
            self.entries |= {name: entry} if name in names else {}
        self._members = [member for member in enum.members if not self._is_ignored(member.name)]
        # Where a code has two entries, the one that comes first speaks for it.
        types = [entry for entry in ecosystem.entries if entry.role != "sentinel"]
        self._owners = {_code(entry): entry for entry in reversed(types)}
        self._is_converted = _is_converted(enum, tables)
        self.has_codes = enum.numbering == "codes" or (
            enum.numbering == "positions" and self._positions_are_codes()
        )

    @property
    def num_matched(self) -> int:
        return sum(member.name in self.entries for member in self._members)

    def pairs(self) -> list[tuple[Member, Entry]]:
        """The members that are types and have an entry."""
        matched = [(m, self.entries[m.name]) for m in self._members if m.name in self.entries]
        return [(member, entry) for member, entry in matched if entry.role != "sentinel"]

    def findings(self) -> list[Finding]:
        found = [finding for member in self._members if (finding := self._judge(member))]
        if self.has_codes:
            found += self._clashes()
        dtypes = {member: entry.dtype for member, entry in self.pairs() if entry.dtype}
        found += member_widths(self._vocabulary.model, dtypes)
        found.sort(key=lambda finding: (finding.file, finding.line))
        missing = list(self._missing())
        found += self._as_wrapper(missing) if self._is_converted and not self.has_codes else missing
        if not self.num_matched and all(finding.kind == "note" for finding in found):
            found.append(self._at_enum("unknown", f"no member matches {self.ecosystem.name}"))
        elif not self.has_codes and self.ecosystem.keyed_by != "name":
            remedy = "; if positions are codes, set field to ordinal"
            message = f"{self.enum.name} carries no codes, so only its names are compared"
            found.append(self._at_enum("note", message + remedy * (self.enum.numbering != "none")))
        return found

    def _is_ignored(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self._ignore)

    def _positions_are_codes(self) -> bool:
        """They are if most of them are right, and no function gives the members other numbers."""
        right = [member.value == entry.code for member, entry in self.pairs()]
        return not self._is_converted and 2 * sum(right) >= len(right)

    def _judge(self, member: Member) -> Finding | None:
        entry = self.entries.get(member.name)
        if not self.has_codes:
            return None if entry or member.alias_of else self._unmatched_name(member)
        if member.value is None:
            return _at(member, "unevaluated", f"{member.name}: {member.problem}", entry)
        if entry is None:
            return self._unmatched(member)
        if member.value == _code(entry) or (entry.code is None and isinstance(member.value, int)):
            return None
        message = (
            f"{member.name} is {member.value!r}, but {self.ecosystem.name} has "
            f"{entry.name} = {_code(entry)!r}{self._owner_text(member)}"
        )
        if self._has_moved(member, entry):
            return _at(member, "note", f"{message}; it moves when a type is added", entry)
        if isinstance(member.value, str) and entry.code is not None:
            message += "; if the code is elsewhere, set field to its parameter or to ordinal"
        return _at(member, "wrong", message, entry)

    def _has_moved(self, member: Member, entry: Entry) -> bool:
        """Whether it is a sentinel that directly follows the last type, here and in the schema."""
        if entry.role != "sentinel":
            return False
        theirs = [(e.code, e.role == "sentinel") for e in self.ecosystem.entries]
        ours = [(m.value, self._is_sentinel(m)) for m in self.enum.members]
        owner = self._owners.get(member.value or 0)
        is_taken = bool(owner and owner.dtypes) and sentinel_kind(member.name) != "bound"
        return entry.code in _trailing(theirs) and member.value in _trailing(ours) and not is_taken

    def _is_sentinel(self, member: Member) -> bool:
        entry = self.entries.get(member.name)
        return entry.role == "sentinel" if entry else sentinel_kind(member.name) is not None

    def _unmatched(self, member: Member) -> Finding:
        shown = f"{member.name} = {member.value!r}"
        if original := self._original(member):
            return _at(member, "note", f"{shown} is another name for {original}")
        marker, owner_text = sentinel_kind(member.name), self._owner_text(member)
        if marker == "no type" and owner_text and self.ecosystem.keyed_by != "name":
            return _at(member, "clash", f"{shown} stands for no type{owner_text}")
        if marker:
            return _at(member, "note", f"{shown} is taken as a sentinel")
        message = f"{shown} matches no name in {self.ecosystem.name}{owner_text}"
        return _at(member, "unknown", f"{message}; map it, ignore it or add it to the schema")

    def _unmatched_name(self, member: Member) -> Finding:
        if sentinel_kind(member.name):
            return _at(member, "note", f"{member.name} is taken as a sentinel")
        message = f"{member.name} matches no name in {self.ecosystem.name}"
        return _at(member, "unknown", f"{message}; map it, ignore it or add it to the schema")

    def _original(self, member: Member) -> str | None:
        """The matched member for which an unmatched one is a deliberate second name."""
        if member.alias_of in self.entries:
            return member.alias_of
        if self._meanings.get(member.name):  # it names a dtype, and the entry is not that one
            return None
        stem = self._names.stem(member.name)
        for other, _ in self.pairs():
            # `COMPLEX` may be short for `COMPLEX64`, but `POSIT` is no name for `BFLOAT16`.
            shorter, longer = sorted((stem, self._names.stem(other.name)), key=len)
            if other.value == member.value and shorter in longer:
                return other.name
        return None

    def _owner_text(self, member: Member) -> str:
        owner = None if member.value is None else self._owners.get(member.value)
        return f" ({member.value!r} is {owner.name} there)" if owner else ""

    def _clashes(self) -> Iterator[Finding]:
        first: dict[int | str, Member] = {}
        for member in self._members:
            entry = self.entries.get(member.name)
            is_excused = entry is None and (
                member.alias_of or sentinel_kind(member.name) or self._original(member)
            )
            if member.value is None or is_excused:
                continue
            other = first.setdefault(member.value, member)
            other_entry = self.entries.get(other.name)
            if other is not member and not (
                entry and other_entry and _code(entry) == _code(other_entry)
            ):
                message = f"{member.name} and {other.name} (line {other.line}) are both"
                yield _at(member, "clash", f"{message} {member.value!r}", entry)

    def _missing(self) -> Iterator[Finding]:
        present = {_code(entry) for entry in self.entries.values()}
        twins = _twins(self.ecosystem)
        if present.isdisjoint(twins):  # a mirror has all of them or none
            present |= twins
        for code, entry in reversed(self._owners.items()):
            if code not in present and not (self._subset or self._is_ignored(entry.name)):
                meaning = ", ".join(entry.dtypes) or "reserved"
                message = f"{self.enum.name} lacks {entry.name} = {code!r} ({meaning})"
                if self._follows_release and entry.is_unreleased and self._ends_before(entry):
                    yield self._at_enum("note", f"{message}, which is marked unreleased", entry)
                else:
                    yield self._at_enum("missing", message, entry)

    def _ends_before(self, entry: Entry) -> bool:
        return all((held.code or 0) <= (entry.code or 0) for _, held in self.pairs())

    def _as_wrapper(self, missing: list[Finding]) -> list[Finding]:
        """An enum that a map converts has picked its types. A lone gap among them is a slip."""
        last = max((entry.code or 0 for _, entry in self.pairs()), default=0)
        gaps = [f for f in missing if isinstance(f.expected, int) and f.expected < last]
        slips = gaps if len(gaps) == 1 else []
        return [f if f in slips else replace(f, kind="note") for f in missing]

    def _at_enum(self, kind: Kind, message: str, entry: Entry | None = None) -> Finding:
        name, expected = (entry.name, _code(entry)) if entry else (None, None)
        return Finding(kind, str(self.enum.file), self.enum.line, message, name, None, expected)


def _is_converted(enum: Enum, tables: Sequence[Table]) -> bool:
    """Whether a table gives the members their numbers, or the members of another enum."""
    names = {member.name for member in enum.members}
    for table in tables:
        keys = [arm.key.name for arm in table.arms]
        values = {arm.value.name for arm in table.arms if not arm.value.is_string}
        if len(values) >= 0.9 * len(keys) and names.issuperset(keys) and 2 * len(keys) > len(names):
            return True
    return False


def _code(entry: Entry) -> int | str:
    return entry.name if entry.code is None else entry.code


def _twins(ecosystem: Ecosystem) -> set[int | str]:
    """The codes of reserved entries that repeat the rest with one more word, as `DT_HALF_REF`."""
    names = {key(entry.name) for entry in ecosystem.entries}
    parts = {e: e.name.rpartition("_") for e in ecosystem.entries if e.role == "reserved"}
    endings = {entry: ending for entry, (base, _, ending) in parts.items() if key(base) in names}
    counts = Counter(endings.values())
    return {_code(entry) for entry, ending in endings.items() if 3 * counts[ending] > len(names)}


def _at(member: Member, kind: Kind, message: str, entry: Entry | None = None) -> Finding:
    expected = _code(entry) if entry else None
    return Finding(
        kind, str(member.file), member.line, message, member.name, member.value, expected
    )


def _trailing(values: Sequence[tuple[int | str | None, bool]]) -> range:
    """The unbroken run of sentinels after the highest type, given each (code, is a sentinel)."""
    start = 1 + max((c for c, marker in values if isinstance(c, int) and not marker), default=-1)
    sentinels = {code for code, marker in values if marker}
    stop = start
    while stop in sentinels:
        stop += 1
    return range(start, stop)
