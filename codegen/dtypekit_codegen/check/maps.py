"""Checks the tables that lead from a dtype to its name in another enum, its size or its code.

A table is held to what most of its arms do. Real code departs from that on purpose, as when it
stores bool as uint8, so the more plausible a departure is, the more evidence it takes to report it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..model import DType
from ..readers import Enum, Member
from ..readers.tables import Arm, Table, Term
from .findings import Finding
from .naming import Names, Vocabulary, key
from .widths import in_unit, is_right, likely_unit

IGNORE_MARK = "dtypekit: ignore"

# Built-in types of Python and C, whose width depends on who reads them.
_BUILT_IN = {"int", "long", "float", "short", "cfloat", "byte", "char"}
_MIN_FOR_GAPS = 4

Meaning = frozenset[str]


@dataclass(frozen=True)
class _Side:
    """The keys of a table, or its values."""

    meanings: dict[str, Meaning]
    vague: set[str]
    members: dict[str, Meaning] | None
    """All the members of the enum that they come from, if that is known."""

    def offers(self, meaning: Meaning) -> str | None:
        return next((n for n, own in (self.members or {}).items() if own & meaning), None)


class Maps:
    """`enums` are the repository's. They tell which members a table could have named."""

    def __init__(self, vocabulary: Vocabulary, enums: Sequence[Enum]) -> None:
        self._vocabulary, self._model = vocabulary, vocabulary.model
        self._enums = [(enum.name, [member.name for member in enum.members]) for enum in enums]
        self._ecosystems = [
            (e.name, [entry.name for entry in e.entries])
            for e in self._model.ecosystems
            if e.keyed_by == "code"
        ]

    def findings(self, table: Table) -> list[Finding]:
        keys = self._side([arm.key for arm in table.arms])
        values = self._side([arm.value for arm in table.arms])
        found = [*self._wrong_sizes(table, keys), *self._wrong_arms(table, keys, values)]
        excused = {arm.line for arm in table.arms if IGNORE_MARK in arm.comment}
        return [finding for finding in found if finding.line not in excused]

    def is_checked(self, table: Table) -> bool:
        """Whether it is a table of dtypes or of their sizes, and so one that can drift."""
        keys = self._side([arm.key for arm in table.arms])
        values = self._side([arm.value for arm in table.arms])
        return bool(self._unit(table, keys) or _kept(table, keys, values))

    def _side(self, terms: list[Term]) -> _Side:
        names = [term.name for term in terms]
        members = self._members([term for term in terms if not term.is_string])
        # In its enum a name is read beside the rest, which shows the prefix more surely.
        meanings = self._vocabulary.meanings(set(names)) | {
            name: members[name] for name in names if members and name in members
        }
        own = Names(names)
        vague = {name for name in names if name.rstrip("_").removeprefix("c_") in _BUILT_IN}
        if not {"byte", "char"} <= {*map(own.stem, names), *map(key, members or ())}:  # as in PyTorch
            vague |= {name for name in names if own.stem(name) in ("byte", "char")}
        if {term.qualifier for term in terms} & {"np", "numpy"}:
            numpy = [e for e in self._model.ecosystems if e.name == "numpy"]
            members = {x.name: frozenset(x.dtypes) for e in numpy for x in e.entries} or None
        return _Side({n: m for n, m in meanings.items() if m}, vague, members)

    def _members(self, terms: list[Term]) -> dict[str, Meaning] | None:
        """What all the enums that could be meant have in common."""
        names = set(self._vocabulary.meanings({term.name for term in terms}))
        qualifiers = {term.qualifier for term in terms if term.name in names} - {"", ".", "Self"}
        if len(names) < 2:
            return None
        fitting = [item for item in self._enums if names.issubset(item[1])]
        named = [item for item in fitting if item[0].rpartition(".")[2] in qualifiers]
        # Many enums have a FLOAT32, so a name without its enum's tells little unless it is prefixed.
        is_telling = all(Names(names).prefix(name).strip("k_") for name in names)
        if is_telling:
            named = named or fitting or [e for e in self._ecosystems if names.issubset(e[1])]
        elif not qualifiers:
            named = fitting
        if not named:
            return None
        first, *rest = (members for _, members in named)
        meanings = self._vocabulary.meanings(first)
        return {n: m for n, m in meanings.items() if m and all(n in other for other in rest)}

    def _sizes(self, table: Table, keys: _Side) -> list[tuple[Arm, DType, int]]:
        return [
            (arm, self._model.dtype(min(meaning)), arm.value.number)
            for arm in table.arms
            if (meaning := keys.meanings.get(arm.key.name))
            and arm.key.name not in keys.vague
            and arm.value.number is not None
        ]

    def _unit(self, table: Table, keys: _Side) -> str | None:
        sizes = [(dtype.width_bits, stated) for _, dtype, stated in self._sizes(table, keys)]
        unit, count = likely_unit(sizes)
        right = {stated for bits, stated in sizes if stated and is_right(bits, stated, unit)}
        return unit if len(right) >= 3 and 4 * count >= 3 * len(sizes) else None

    def _wrong_sizes(self, table: Table, keys: _Side) -> Iterator[Finding]:
        unit = self._unit(table, keys)
        for arm, dtype, stated in self._sizes(table, keys) if unit else ():
            # These are often stored wider, or counted by their parts.
            is_loose = dtype.kind in ("bool", "complex") or dtype.width_bits < 8
            if unit and not is_loose and not is_right(dtype.width_bits, stated, unit):
                expected = in_unit(dtype.width_bits, unit)
                message = f"{arm.key.name} has {stated} {unit} here, but {dtype.name} has {expected}"
                yield Finding("width", str(table.file), arm.line, message, arm.key.name, stated, expected)

    def _wrong_arms(self, table: Table, keys: _Side, values: _Side) -> Iterator[Finding]:
        kept = _kept(table, keys, values)
        changed = [
            arm
            for arm in table.arms
            if arm not in kept
            and arm.key.name in keys.meanings.keys() - keys.vague
            and arm.value.name in values.meanings.keys() - values.vague
        ]
        if not kept or len(changed) > max(len(kept) // 2, 2 if len(kept) > 2 else 1):
            return
        for arm in changed:
            meaning, result = keys.meanings[arm.key.name], values.meanings[arm.value.name]
            is_swapped = any(
                keys.meanings[other.key.name] & result and values.meanings[other.value.name] & meaning
                for other in changed
            )
            right = values.offers(meaning)
            if is_swapped or self._is_slip(arm, kept, keys, values, len(changed) == 1):
                message = f"{arm.key.name} ({min(meaning)}) maps to {arm.value.name} ({min(result)})"
                message += f", not to {right}" if right else ""
                place = str(table.file), arm.line
                yield Finding("map", *place, message, arm.key.name, arm.value.name, right)
        yield from self._gaps(table, kept, keys, values)

    def _is_slip(self, arm: Arm, kept: list[Arm], keys: _Side, values: _Side, is_alone: bool) -> bool:
        meaning, result = keys.meanings[arm.key.name], values.meanings[arm.value.name]
        source, target = self._model.dtype(min(meaning)), self._model.dtype(min(result))
        if values.members is not None and not values.offers(meaning):
            return False  # there is nothing better to map it to
        is_joined = arm.is_shared and any(k.is_shared and k.value == arm.value for k in kept)
        is_excused = is_joined or bool(arm.comment)
        if _is_carrier(source, target):
            # Few kernels take bool or 64 bits, even where the enum has a name for them.
            is_habit = source.kind == "bool" or source.width_bits >= 64
            return is_alone and values.members is not None and not (is_habit or is_excused)
        is_reinterpreted = source.kind == target.kind and source.width_bits == target.width_bits
        if not is_reinterpreted and not self._model.is_lossless(source, target):
            return True
        if is_excused or len(kept) < 3:
            return False
        # An enum that is not at hand may well lack an unsigned or an unusual type.
        others = [self._model.dtype(min(values.meanings[k.value.name])) for k in kept]
        has_unsigned = any(d.kind == "int" and not d.format.is_signed for d in others)
        is_usual = source.name in ("float16", "float32", "float64") or (
            source.kind == "int" and source.width_bits >= 8 and (source.format.is_signed or has_unsigned)
        )
        return values.members is not None or is_usual

    def _gaps(self, table: Table, kept: list[Arm], keys: _Side, values: _Side) -> Iterator[Finding]:
        """A table may serve a few dtypes only. One that lacks a single one has most likely slipped."""
        if len(kept) < _MIN_FOR_GAPS or not table.is_whole:
            return
        covered = [keys.meanings.get(arm.key.name, frozenset()) for arm in table.arms]
        lacking = {
            meaning: (name, right)
            for name, meaning in (keys.members or {}).items()
            if (right := values.offers(meaning)) and not any(meaning & other for other in covered)
        }
        if len(lacking) != 1:
            return
        [(meaning, (name, right))] = lacking.items()
        if table.mentioned.isdisjoint((name, right)):
            message = f"this map lacks {name} ({min(meaning)}), which would map to {right}"
            yield Finding("map", str(table.file), table.line, message, name, None, right)


def _kept(table: Table, keys: _Side, values: _Side) -> list[Arm]:
    """The arms that keep their dtype: none, unless the table leads from one enum to another."""
    kept = [
        arm
        for arm in table.arms
        if keys.meanings.get(arm.key.name, frozenset()) & values.meanings.get(arm.value.name, set())
    ]
    # A table within one enum is a rule of promotion.
    is_within = any(arm.key == arm.value and arm.key.qualifier != "." for arm in kept)
    return [] if is_within or len(kept) < 2 else kept


def _is_carrier(source: DType, target: DType) -> bool:
    """Whether programs commonly put the one in the other, for want of support."""
    is_storage = target.kind == "int" and target.width_bits == max(source.width_bits, 8)
    is_unsigned = not target.format.is_signed
    match source.kind:
        case "bool":
            return target.kind == "int" and target.width_bits in (8, 32)
        case "quantized" | "opaque":
            return is_storage
        case "int":
            is_halved = (source.width_bits, target.kind, target.width_bits) == (64, "int", 32)
            return (is_storage and source.width_bits < 8) or (
                is_halved and source.format.is_signed != is_unsigned
            )
        case "float":
            return target.name == "float32" or (is_storage and source.width_bits <= 16)
    return target.name == "complex64"


def as_enum(vocabulary: Vocabulary, table: Table) -> Enum | None:
    """A table from dtypes to codes, or from codes to dtypes, as the enum that it amounts to."""
    for pairs in ([(a.key, a.value, a) for a in table.arms], [(a.value, a.key, a) for a in table.arms]):
        numbered = [
            Member(name.name, code.number, table.file, arm.line)
            for name, code, arm in pairs
            if code.number is not None and not arm.is_shared and IGNORE_MARK not in arm.comment
        ]
        names = [member.name for member in numbered]
        if vocabulary.names_dtypes(names) and len(set(names)) == len(names):
            return Enum("this map", table.file, table.line, tuple(numbered))
    return None
