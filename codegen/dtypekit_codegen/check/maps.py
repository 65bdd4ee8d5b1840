"""Checks the tables that lead from a dtype to its name in another enum, its size or its code.

A table is held to what most of its arms do. Real code departs from that on purpose, as when it
stores bool as uint8, so the more plausible a departure is, the more evidence it takes to report it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations, product

from ..model import DType, Model
from ..readers import Enum, Member
from ..readers.tables import Arm, Table, Term
from .findings import Finding
from .naming import Names, Vocabulary, key
from .widths import in_unit, is_right, likely_unit

IGNORE_MARK = "dtypekit: ignore"

# Built-in types of Python and C. Their width depends on who reads them, so only their kind counts.
_BUILT_IN = {"float": "float", "cfloat": "complex", "complex": "complex"}
_BUILT_IN |= dict.fromkeys(("int", "long", "longlong", "short", "byte", "char"), "int")
# Nearly every system has these.
_USUAL = {"bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"}
_INTEGERS = {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
# What serves the dtypes on the right serves the one on the left. That is not so of int16 or uint64.
_IMPLIED = {
    **{f"{kind}32": {f"{kind}16", f"{kind}64"} for kind in ("float", "int", "uint")},
    **{name: _INTEGERS - {name} for name in ("int8", "int64", "uint8", "uint16")},
    "complex64": {"complex128", "float32"},
}
_NUMPY = re.compile("[iuf][1248]")
_BARE_FLOAT = re.compile("(?:fp|float)([468])|fp(8)e[45]m([23])")
_ONE_BIT = frozenset(("bool", "int1", "uint1"))
_MIN_FOR_GAPS = 4
_MAX_CHANGED = 16  # arms that are tried for having been swapped

Meaning = frozenset[str]


@dataclass(frozen=True)
class _Side:
    """The keys of a table, or its values."""

    meanings: dict[str, Meaning]
    vague: set[str]
    members: dict[str, Meaning] | None
    """All the members of the enum that they come from, if that is known."""

    def describe(self, term: Term) -> str:
        meaning = self.meanings[term.name]
        is_plain = len(meaning) > 1 or key(min(meaning)) in key(term.name)
        return term.name if is_plain else f"{term.name} ({min(meaning)})"

    def offers(self, meaning: Meaning) -> str | None:
        return next((n for n, own in (self.members or {}).items() if own & meaning), None)


class Maps:
    """`enums` are the repository's. They tell which members a table could have named."""

    def __init__(
        self, vocabulary: Vocabulary, enums: Sequence[Enum], tables: Sequence[Table] = ()
    ) -> None:
        self._tables = defaultdict(list)
        for table in tables:
            self._tables[table.file].append(table)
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
        found = found or list(self._holes(table, keys, values))
        excused = {arm.line for arm in table.arms if IGNORE_MARK in arm.comment}
        return [finding for finding in found if finding.line not in excused]

    def is_checked(self, table: Table) -> bool:
        """Whether it is a table of dtypes or of their sizes, and so one that can drift."""
        keys = self._side([arm.key for arm in table.arms])
        return bool(self._unit(table, keys) or self._kept(table))

    def right_arms(self, table: Table) -> list[Arm]:
        """Those that keep their dtype, or that pair it with a number."""
        keys = self._side([arm.key for arm in table.arms])
        values = self._side([arm.value for arm in table.arms])
        return _kept(table, keys, values) or [
            arm
            for arm in table.arms
            if (arm.key.name in keys.meanings and arm.value.number is not None)
            or (arm.value.name in values.meanings and arm.key.number is not None)
        ]

    def _side(self, terms: list[Term]) -> _Side:
        names = [term.name for term in terms]
        members = self._members([term for term in terms if not term.is_string])
        # In its enum a name is read beside the rest, which shows the prefix more surely.
        meanings = self._vocabulary.meanings(set(names)) | {
            name: members[name] for name in names if members and name in members
        }
        own = Names(names)
        kinds = {name: _BUILT_IN.get(name.rstrip("_").removeprefix("c_")) for name in names}
        if not {"byte", "char"} <= {
            *map(own.stem, names),
            *map(key, members or ()),
        }:  # PyTorch
            kinds |= {name: "int" for name in names if own.stem(name) in ("byte", "char")}
        if not members and not {"int", "long"} <= set(map(own.stem, names)):
            kinds |= {name: "int" for name in names if own.stem(name) in ("int", "long")}
        if any(term.is_string and term.name in ("f2", "f4", "f8") for term in terms):
            # NumPy's codes count bytes, so `i8` has 64 bits.
            codes = {
                name: name[0] + str(8 * int(name[1])) for name in names if _NUMPY.fullmatch(name)
            }
            known = self._vocabulary.meanings(set(codes.values()))
            meanings |= {name: known.get(code, frozenset()) for name, code in codes.items()}
        one_bit = _ONE_BIT & {dtype.name for dtype in self._model.dtypes}
        for name, meaning in meanings.items():  # compilers use these for one another
            meanings[name] = meaning | one_bit if meaning & one_bit - {"bool"} else meaning
        for name in names:  # a width without a format, or a format without its variant
            if bare := _BARE_FLOAT.fullmatch(own.stem(name)) or _BARE_FLOAT.fullmatch(key(name)):
                meanings[name] = frozenset(
                    d.name
                    for d in self._model.dtypes
                    if (d.kind, d.width_bits) == ("float", int(bare[1] or bare[2]))
                    and bare[3] in (None, str(d.format.mantissa_bits))
                )
        vague = {name: kind for name, kind in kinds.items() if kind}
        for name, kind in vague.items():
            meanings[name] = frozenset(d.name for d in self._model.dtypes if d.kind == kind)
        if {term.qualifier for term in terms} & {"np", "numpy"}:
            numpy = [e for e in self._model.ecosystems if e.name == "numpy"]
            members = {
                x.name: frozenset(x.dtypes) for e in numpy for x in e.entries if x.dtypes
            } or None
        return _Side({n: m for n, m in meanings.items() if m}, set(vague), members)

    def _members(self, terms: list[Term]) -> dict[str, Meaning] | None:
        """What all the enums that could be meant have in common."""
        names = set(self._vocabulary.meanings({term.name for term in terms}))
        qualifiers = {term.qualifier for term in terms if term.name in names} - {"", ".", "Self"}
        if len(names) < 2:
            return None
        fitting = [item for item in self._enums if names.issubset(item[1])]
        named = [item for item in fitting if item[0].rpartition(".")[2] in qualifiers]
        # Many enums have a FLOAT32, so a bare name tells little unless it has a prefix.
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
        sizes = self._sizes(table, keys)
        by_value = {(arm.value_line, n): (dtype.width_bits, n) for arm, dtype, n in sizes}
        unit, _ = likely_unit(list(by_value.values()))
        right = {n for _, dtype, n in sizes if n and is_right(dtype.width_bits, n, unit)}
        wrong = {(arm.value_line, n) for arm, dtype, n in sizes if not _may_measure(dtype, n, unit)}
        is_plausible = all(n & (n - 1) == 0 for _, _, n in sizes)
        is_sizes = len(right) >= 3 - is_plausible and len(wrong) <= min(2, len(by_value) // 2)
        is_policy = len({n for _, n in wrong}) < len(wrong)  # such as an alignment
        return unit if is_sizes and not is_policy and len(sizes) > 3 else None

    def _wrong_sizes(self, table: Table, keys: _Side) -> Iterator[Finding]:
        if not (unit := self._unit(table, keys)):
            return
        for arm, dtype, stated in self._sizes(table, keys):
            if not _may_measure(dtype, stated, unit):
                name, expected = arm.key.name, in_unit(dtype.width_bits, unit)
                message = f"{name} has {stated} {unit} here, but {dtype.name} has {expected}"
                yield Finding("width", str(table.file), arm.line, message, name, stated, expected)

    def _wrong_arms(self, table: Table, keys: _Side, values: _Side) -> Iterator[Finding]:
        kept = _kept(table, keys, values)
        changed = [
            arm
            for arm in table.arms
            if arm.key.name in keys.meanings
            and arm.value.name in values.meanings
            and keys.meanings[arm.key.name].isdisjoint(values.meanings[arm.value.name])
        ]
        swapped = [
            arm
            for arm, other in permutations(changed[:_MAX_CHANGED], 2)
            if keys.meanings[other.key.name] & values.meanings[arm.value.name]
            and values.meanings[other.value.name] & keys.meanings[arm.key.name]
        ]
        # Arms that share a value are one decision.
        odd = [a for a in changed if a not in swapped and not self._is_habit(a, keys, values)]
        decisions = {(arm.value_line, arm.value) for arm in odd}
        sure = [
            a for a in kept if a.key.name not in keys.vague and a.value.name not in values.vague
        ]
        is_faithful = len(decisions) <= min(len(kept) // 2, max(len(sure) - 1, 0))
        if not is_faithful or len(changed) - len(swapped) > len(kept):
            return
        for arm in changed:
            if arm in swapped or (
                arm in odd and self._is_slip(arm, kept, keys, values, len(decisions) == 1)
            ):
                right = (
                    None
                    if arm.key.name in keys.vague
                    else values.offers(keys.meanings[arm.key.name])
                )
                message = f"{keys.describe(arm.key)} maps to {values.describe(arm.value)}"
                message += f", not to {right}" if right else ""
                place = str(table.file), arm.line
                yield Finding("map", *place, message, arm.key.name, arm.value.name, right)
        yield from self._gaps(table, kept, keys, values)

    def _readings(self, arm: Arm, keys: _Side, values: _Side) -> list[tuple[DType, DType]]:
        meanings = keys.meanings[arm.key.name], values.meanings[arm.value.name]
        return [(self._model.dtype(a), self._model.dtype(b)) for a, b in product(*meanings)]

    def _is_habit(self, arm: Arm, keys: _Side, values: _Side) -> bool:
        return arm.key.name not in keys.vague and any(
            _is_carrier(a, b) or (_is_raw(b, a) and not a.format.is_signed)
            for a, b in self._readings(arm, keys, values)
        )

    def _is_slip(
        self, arm: Arm, kept: list[Arm], keys: _Side, values: _Side, is_alone: bool
    ) -> bool:
        meaning, readings = keys.meanings[arm.key.name], self._readings(arm, keys, values)
        is_forced = values.members is not None and not values.offers(meaning)  # for want of better
        is_joined = arm.is_shared and any(other.value_line == arm.value_line for other in kept)
        is_excused = is_joined or is_forced or bool(arm.comment)
        if arm.key.name in keys.vague:
            return not is_excused
        source = self._model.dtype(min(meaning))
        if not any(_is_near(self._model, *reading) for reading in readings):
            return not (is_joined or (is_forced and arm.comment))
        if is_excused or arm.is_shared or not is_alone:  # several are a policy
            return False
        if values.members is not None:
            return True
        # An enum that is not at hand may well lack a narrow, an unsigned or an unusual type.
        others = [self._model.dtype(min(values.meanings[other.value.name])) for other in kept]
        has_unsigned = any(d.kind == "int" and not d.format.is_signed for d in others)
        is_unsigned = source.kind == "int" and not source.format.is_signed
        is_widened = all(a.kind == b.kind and a.width_bits < b.width_bits for a, b in readings)
        is_usual = has_unsigned and source.width_bits >= 8 if is_unsigned else source.name in _USUAL
        has_narrow = any(d.kind != "bool" and d.width_bits <= source.width_bits for d in others)
        return is_usual and (has_narrow or not is_widened)

    def _gaps(self, table: Table, kept: list[Arm], keys: _Side, values: _Side) -> Iterator[Finding]:
        """A table may serve a few dtypes only. One that lacks a single one has likely slipped."""
        covered = {dtype for arm in table.arms for dtype in keys.meanings.get(arm.key.name, ())}
        shared = {
            meaning: (name, right)
            for name, meaning in (keys.members or {}).items()
            if (right := values.offers(meaning))
            and covered.isdisjoint(meaning)
            and self._model.dtype(min(meaning)).width_bits >= 8  # packed types go their own way
        }
        usual = {meaning: pair for meaning, pair in shared.items() if meaning & _USUAL}
        candidates = [shared] if table.is_whole and len(kept) >= _MIN_FOR_GAPS else []
        candidates += [usual] if table.is_whole and len(kept) >= len(_USUAL) - 2 else []
        for inverse in self._inverses(table):
            known = self._side([arm.value for arm in inverse.arms]).meanings
            back = {known[a.value.name]: a for a in self._kept(inverse)}
            candidates.append(
                {m: (a.value.name, a.key.name) for m, a in back.items() if covered.isdisjoint(m)}
            )
        for [(name, right)] in (lacking.values() for lacking in candidates if len(lacking) == 1):
            if table.mentioned.isdisjoint((name, right)):
                message = f"this map lacks {name}, which would map to {right}"
                yield Finding("map", str(table.file), table.line, message, name, None, right)
                return

    def _holes(self, table: Table, keys: _Side, values: _Side) -> Iterator[Finding]:
        """A dtype that is absent from among its kin, where no enum need be at hand."""
        sides = keys, values
        meanings = [
            keys.meanings.get(arm.key.name) or values.meanings[arm.value.name]
            for arm in self.right_arms(table)
        ]
        served = {min(meaning) for meaning in meanings if len(meaning) == 1}
        is_about_dtypes = 2 * len(meanings) > len(table.arms)
        if table.has_spread or not is_about_dtypes:
            return
        for dtype, kin in _IMPLIED.items():
            if dtype in served or not kin <= served:
                continue
            named = [self._vocabulary.meanings(table.mentioned), *(s.meanings for s in sides)]
            is_named = any(dtype in meaning for known in named for meaning in known.values())
            if not is_named and all(not s.members or s.offers(frozenset([dtype])) for s in sides):
                message = (
                    f"this map lacks {dtype}, but has {', '.join(sorted(kin))}; "
                    f"if that is meant, name {dtype} in a comment in it"
                )
                yield Finding("map", str(table.file), table.line, message, dtype)

    def _inverses(self, table: Table) -> Iterator[Table]:
        """The tables of the same file that undo every arm of this one, and have one more."""
        pairs = {(arm.value.name, arm.key.name) for arm in table.arms}
        if len(pairs) < _MIN_FOR_GAPS or all(a == b for a, b in pairs):  # no telling which way
            return
        for other in self._tables[table.file]:
            others = {(arm.key.name, arm.value.name) for arm in other.arms}
            if pairs < others and len(others) == len(pairs) + 1:
                yield other

    def _kept(self, table: Table) -> list[Arm]:
        keys = self._side([arm.key for arm in table.arms])
        return _kept(table, keys, self._side([arm.value for arm in table.arms]))


def _kept(table: Table, keys: _Side, values: _Side) -> list[Arm]:
    """The arms that keep their dtype: none, unless the table leads from one enum to another."""
    kept = [
        arm
        for arm in table.arms
        if keys.meanings.get(arm.key.name, frozenset()) & values.meanings.get(arm.value.name, set())
    ]
    # A table within one enum is a rule of promotion.
    is_within = any(arm.key == arm.value and arm.key.qualifier != "." for arm in kept)
    return [] if is_within else kept


def _may_measure(dtype: DType, stated: int, unit: str) -> bool:
    """Some dtypes are often stored wider, or counted by their parts."""
    if dtype.kind == "bool" or dtype.width_bits < 8:
        return dtype.kind == "bool" or stated <= in_unit(8, unit)
    own = dtype.format
    used = 1 + own.exponent_bits + own.mantissa_bits if own.exponent_bits else own.width_bits
    is_used = unit == "bits" and stated == used  # 19 of tfloat32's 32
    return is_used or any(is_right(b, stated, unit) for b in (dtype.width_bits, own.width_bits))


def _is_near(model: Model, source: DType, target: DType) -> bool:
    """Whether the one might stand in for the other: wider, or with the other sign."""
    is_other_sign = source.kind == target.kind == "int" and source.width_bits == target.width_bits
    is_other_half = (source.name, target.name) == ("bfloat16", "float16")
    return is_other_sign or is_other_half or model.is_lossless(source, target)


def _is_raw(source: DType, target: DType) -> bool:
    """Whether `target` is how the bits of a narrow float are commonly stored."""
    is_storage = target.kind == "int" and target.width_bits == max(source.width_bits, 8)
    return source.kind == "float" and source.width_bits <= 16 and is_storage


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
            if target.kind == "quantized":
                return source.width_bits == target.width_bits or _is_carrier(target, source)
            return (is_storage and source.width_bits < 8) or (
                is_halved and source.format.is_signed != is_unsigned
            )
        case "float":
            is_single = target.kind == "float" and (
                target.format.mantissa_bits == 23 or source.width_bits == target.width_bits == 32
            )
            return is_single or _is_raw(source, target)
    is_part = target.kind == "float" and target.format == source.format
    return is_part or (target.kind == "complex" and target.width_bits == 64)


def as_enum(vocabulary: Vocabulary, table: Table) -> Enum | None:
    """A table from dtypes to codes, or from codes to dtypes, as the enum that it amounts to."""
    for pairs in (
        [(a.key, a.value, a) for a in table.arms],
        [(a.value, a.key, a) for a in table.arms],
    ):
        numbered = [
            Member(name.name, code.number, table.file, arm.line)
            for name, code, arm in pairs
            if code.number is not None and not arm.is_shared and IGNORE_MARK not in arm.comment
        ]
        names = [member.name for member in numbered]
        if vocabulary.names_dtypes(names) and len(set(names)) == len(names):
            return Enum("this map", table.file, table.line, tuple(numbered))
    return None
