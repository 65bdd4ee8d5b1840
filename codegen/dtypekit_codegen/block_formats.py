"""The model of a block format. runtime/include/dtypekit/block_layout.hpp explains each field."""

import math
import struct
from dataclasses import dataclass
from typing import Any, NamedTuple


class Number(NamedTuple):
    """A C++ `Format`, with its enums as integers."""

    encoding: int
    width_bits: int
    is_signed: bool
    exponent_bits: int
    mantissa_bits: int
    bias: int
    nan: int
    has_infinity: bool
    has_zero: bool


class Plane(NamedTuple):
    bits: int
    first_bit: int
    steps: tuple[tuple[int, int], ...]


class Field(NamedTuple):
    name: str
    first_byte: int
    size_bytes: int


class Tensor(NamedTuple):
    name: str
    word: Number
    along: int
    is_transposed: bool
    pads_to_blocks: bool
    is_any_float: bool


def _float_literal(bits: int) -> str:
    (value,) = struct.unpack("<f", struct.pack("<I", bits))
    if math.isnan(value):
        return '__builtin_nanf("")'
    if math.isinf(value):
        return f"{'-' * (value < 0)}__builtin_inff()"
    # Nine digits tell any two float32 values apart.
    return f"{float(f'{value:.9g}')!r}F"


@dataclass(frozen=True)
class Operand:
    per: int
    tensor: int
    number: Number
    planes: tuple[Plane, ...]
    trit_runs: tuple[tuple[int, int, int], ...]
    table_bits: tuple[int, ...]
    """Each code's number, as the bits of a float32. Empty without a table."""
    num_written_codes: int
    constant_zero: float
    zero: int
    scale: int
    bias: int
    subtracts_bias: bool

    @property
    def table_literals(self) -> list[str]:
        return [_float_literal(bits) for bits in self.table_bits]


@dataclass(frozen=True)
class Layout:
    fingerprint: int
    record_bytes: int
    """0 for a format of tensors."""
    fields: tuple[Field, ...]
    tensors: tuple[Tensor, ...]
    operands: tuple[Operand, ...]
    group_tensor: int
    rounds_to_scale: bool
    scales_zero_apart: bool
    allows_negative_scales: bool

    def c_member(self, field: Field) -> str:
        """A wide float is one word wherever the struct then needs no padding."""
        size = field.size_bytes
        is_float = any(
            o.number.width_bits == 8 * size > 8 and o.planes[0].first_bit == 8 * field.first_byte
            for o in self.operands
        )
        if is_float and field.first_byte % size == 0 and self.record_bytes % size == 0:
            return f"{'float' if size == 4 else 'uint16_t'} {field.name}"
        return f"uint8_t {field.name}" + (f"[{size}]" if size > 1 else "")


@dataclass(frozen=True)
class BlockFormat:
    name: str
    id: int
    element: str
    """A dtype's name, as `scale` is. Both are empty for a format with a layout."""
    scale: str
    block_size: int
    fraction_bits: int
    has_tensor_scale: bool
    scale_tiles: tuple[int, int, int]
    layout: Layout | None
    encoder: str
    foreign: tuple[tuple[str, str], ...]
    """Ecosystems, each with the name of its entry for this format."""
    text: str
    """A user's entry as one line of YAML, without its doc and codes."""
    doc: str

    @property
    def is_builtin(self) -> bool:
        return self.id < 1000


def _operand(data: dict[str, Any]) -> Operand:
    converted = {
        "number": Number(*data["number"]),
        "planes": tuple(
            Plane(bits, first, tuple(map(tuple, steps))) for bits, first, steps in data["planes"]
        ),
        "trit_runs": tuple(map(tuple, data["trit_runs"])),
        "table_bits": tuple(data["table_bits"]),
    }
    return Operand(**(data | converted))


def _layout(data: dict[str, Any]) -> Layout:
    converted = {
        "fields": tuple(Field(*field) for field in data["fields"]),
        "tensors": tuple(
            Tensor(name, Number(*word), *rest) for name, word, *rest in data["tensors"]
        ),
        "operands": tuple(map(_operand, data["operands"])),
    }
    return Layout(**(data | converted))


def block_format(data: dict[str, Any]) -> BlockFormat:
    """From the JSON of `dtypekit-schema`."""
    converted = {
        "scale_tiles": tuple(data["scale_tiles"]),
        "layout": data["layout"] and _layout(data["layout"]),
        "foreign": tuple(map(tuple, data["foreign"])),
    }
    return BlockFormat(**(data | converted))
