"""Formats in a line. Each function writes a small schema, which the one reader then checks."""

import functools
import json
import operator
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from ._native import DTypeInfo
from ._registry import BUILTIN, Registry, info

_FIRST_ID = 1000  # of those that are not built in
_MAX_UNPADDED_BITS = 16  # a wider float lies in the high bits of 32
_entries: dict[DTypeInfo, dict[str, object]] = {}


@dataclass(frozen=True)
class CustomBlockFormat:
    """What `block_format` gives. It serves wherever the name of a block format does."""

    name: str
    registry: Registry = field(repr=False)
    _text: str = field(init=False, repr=False, compare=False)  # see _text.py

    def __post_init__(self) -> None:
        fields = {"block_format": self.name, "schema": self.registry._origin}
        object.__setattr__(self, "_text", json.dumps(fields))


@functools.lru_cache(maxsize=1024)
def _parse(text: str) -> Registry:
    try:
        return Registry.parse(text)
    except ValueError as error:
        # The caller never saw the text.
        raise ValueError(re.sub(r"^<text>:\d+: ", "", str(error), flags=re.MULTILINE)) from None


def _dtype(name: str, entry: dict[str, object]) -> DTypeInfo:
    made = _parse(json.dumps({"dtypes": {name: {"id": _FIRST_ID, **entry}}}))[name]
    # Libraries have arrays of the built-in dtypes.
    twin = next((own for own in BUILTIN if own._has_layout_of(made)), None)
    if twin is None:
        _entries[made] = entry
    return twin or made


def float_format(
    exponent_bits: int,
    mantissa_bits: int,
    *,
    bias: int | None = None,
    nan: Literal["ieee", "all_ones", "negative_zero", "none"] = "ieee",
    infinity: bool | None = None,
    signed: bool = True,
    zero: bool = True,
) -> DTypeInfo:
    """A float that follows IEEE 754 unless told otherwise. The arguments are a schema's keys.

    `bias` is 2^(exponent_bits - 1) - 1, and there are infinities if `nan` is "ieee".
    """
    exponent_bits, mantissa_bits = operator.index(exponent_bits), operator.index(mantissa_bits)
    if not (0 <= exponent_bits <= 64 and 0 <= mantissa_bits <= 64):
        raise ValueError(f"no float has {exponent_bits} exponent and {mantissa_bits} mantissa bits")
    usual_bias = (1 << max(exponent_bits - 1, 0)) - 1
    bias = usual_bias if bias is None else operator.index(bias)
    infinity = nan == "ieee" if infinity is None else bool(infinity)
    bits = bool(signed) + exponent_bits + mantissa_bits
    words = {
        f"{'' if signed else 'u'}float{bits}_e{exponent_bits}m{mantissa_bits}": True,
        f"b{bias}".replace("-", "n"): bias != usual_bias,
        f"nan_{nan}": nan != "ieee",
        "inf" if infinity else "finite": infinity != (nan == "ieee"),
        "nonzero": not zero,
    }
    entry: dict[str, object] = {
        "kind": "float",
        "exponent_bits": exponent_bits,
        "mantissa_bits": mantissa_bits,
        "bias": bias,
        "nan": nan,
        "infinity": infinity,
        "signed": bool(signed),
        "zero": bool(zero),
    }
    if _MAX_UNPADDED_BITS < bits < 32:
        entry["bits"] = 32
    return _dtype("_".join(word for word, applies in words.items() if applies), entry)


def fixed_format(bits: int, fraction_bits: int = 0, *, signed: bool = True) -> DTypeInfo:
    """An integer of `bits` in two's complement, which counts in units of 2^-fraction_bits."""
    bits, fraction_bits = operator.index(bits), operator.index(fraction_bits)
    entry: dict[str, object] = {"kind": "int", "bits": bits, "signed": bool(signed)}
    name = f"int{bits}"
    if fraction_bits:
        entry["fraction_bits"] = fraction_bits
        name = f"fixed{bits}_f{fraction_bits}"
    return _dtype(("" if signed else "u") + name.replace("-", "n"), entry)


def codebook_format(values: Iterable[float], *, bits: int | None = None) -> DTypeInfo:
    """A dtype whose code i stands for `values[i]`. By default it has the fewest bits that fit."""
    numbers = [float(value) for value in values]
    bits = max((len(numbers) - 1).bit_length(), 1) if bits is None else operator.index(bits)
    name = f"codebook{abs(bits)}_x{zlib.crc32(repr(numbers).encode()):08x}"
    return _dtype(name, {"kind": "codebook", "bits": bits, "values": numbers})


def block_format(
    element: object,
    block_size: int = 32,
    *,
    scale: object = "float8_e8m0fnu",
    tensor_scale: bool = False,
) -> CustomBlockFormat:
    """Elements with one scale for each `block_size` of them, by default as in MX.

    With `tensor_scale`, a float32 also scales the whole tensor, as in NVFP4.
    """
    element, scale, block_size = info(element), info(scale), operator.index(block_size)
    fraction_bits = element.fraction_bits
    if fraction_bits:  # a block format counts these itself
        element = fixed_format(element.width_bits, signed=element.is_signed)
    dtypes: dict[str, object] = {}
    for dtype in (element, scale):
        if dtype in _entries:
            dtypes[dtype.name] = {"id": _FIRST_ID + len(dtypes), **_entries[dtype]}
        elif not dtype.is_builtin:
            raise ValueError(f"{dtype} comes from a schema; define the block format there too")
    entry = {
        "id": _FIRST_ID,
        "element": element.name,
        "scale": scale.name,
        "block_size": block_size,
        "fraction_bits": fraction_bits,
        "tensor_scale": bool(tensor_scale),
    }
    name = f"block{abs(block_size)}_{element.name}"[:54].rstrip("_")
    name += f"_x{zlib.crc32(repr(entry).encode()):08x}"
    schema = {"extends": "builtin", "dtypes": dtypes, "block_formats": {name: entry}}
    return CustomBlockFormat(name, _parse(json.dumps(schema)))
