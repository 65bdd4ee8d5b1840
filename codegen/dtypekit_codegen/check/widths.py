"""Checks the sizes that members and tables state for dtypes."""

from collections.abc import Iterator, Mapping, Sequence

from ..model import Model
from ..readers import Member
from ..readers.constants import names_a_width
from .findings import Finding

_UNITS = {"bytes": 8, "bits": 1}


def is_right(width_bits: int, stated: int, unit: str) -> bool:
    """Zero and less say that the size is not known, and a type under a byte may be padded."""
    return stated <= 0 or stated * _UNITS[unit] in (width_bits, max(width_bits, 8))


def in_unit(width_bits: int, unit: str) -> int:
    return -(-width_bits // _UNITS[unit])


def likely_unit(sizes: Sequence[tuple[int, int]]) -> tuple[str, int]:
    """The unit that fits the most pairs of (width in bits, stated size), and how many it fits."""
    counts = {
        unit: sum(stated > 0 and is_right(bits, stated, unit) for bits, stated in sizes)
        for unit in _UNITS
    }
    return max(counts.items(), key=lambda item: item[1])


def width_fields(model: Model, dtypes: Mapping[Member, str]) -> dict[str, str]:
    """The constructor's parameters that hold a width, each with its unit."""
    sizes: dict[str, list[tuple[int, int]]] = {}
    for member, dtype in dtypes.items():
        for name, stated in member.arguments:
            sizes.setdefault(name, []).append((model.dtype(dtype).width_bits, stated))
    units = {}
    for name, pairs in sizes.items():
        unit, count = likely_unit(pairs)
        # The right sizes in the wrong places prove it as well as right ones do.
        is_shuffled = {
            u: {in_unit(b, u) for b, _ in pairs} == {s for _, s in pairs} for u in _UNITS
        }
        unit = unit if count else max(_UNITS, key=is_shuffled.__getitem__)
        is_other = name.lower().startswith(("block", "align", "exp", "mant"))
        may_be_width = name.isdigit() or (names_a_width(name) and not is_other)
        if may_be_width and (2 * count >= len(pairs) or is_shuffled[unit]):
            units[name] = unit
    return units


def member_widths(model: Model, dtypes: Mapping[Member, str]) -> Iterator[Finding]:
    units = width_fields(model, dtypes)
    for member, dtype in dtypes.items():
        bits = model.dtype(dtype).width_bits
        for name, stated in member.arguments:
            is_one_bit = dtype == "bool" and stated == 1
            if name in units and not (is_one_bit or is_right(bits, stated, units[name])):
                expected = in_unit(bits, units[name])
                message = f"{member.name} states {stated} {units[name]}, but {dtype} has {expected}"
                place = str(member.file), member.line
                yield Finding("width", *place, message, member.name, stated, expected)
