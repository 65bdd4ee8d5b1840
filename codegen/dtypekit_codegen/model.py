"""The resolved schema, frozen. It describes meaning; `spelling` turns names into identifiers."""

import struct
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from .block_formats import BlockFormat

Kind = Literal["bool", "int", "float", "complex", "quantized", "opaque", "fixed", "codebook"]
Role = Literal["primary", "secondary", "reserved", "sentinel"]

OWN_ECOSYSTEM = "dtypekit"
"""The name under which the schema's own names and ids count as an ecosystem."""


@dataclass(frozen=True)
class Location:
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Format:
    """One real number, field for field as `dtypekit::Format`."""

    encoding: Literal["opaque", "bool", "int", "float", "fixed", "codebook"]
    width_bits: int
    is_signed: bool
    exponent_bits: int
    mantissa_bits: int
    bias: int
    nan: Literal["none", "ieee", "all_ones", "negative_zero"]
    has_infinity: bool
    has_zero: bool
    fraction_bits: int = 0
    value_bits: tuple[int, ...] = ()
    """A codebook's values by code, each as the bits of a float32."""

    @property
    def values(self) -> tuple[float, ...]:
        count = len(self.value_bits)
        return struct.unpack(f"{count}f", struct.pack(f"{count}I", *self.value_bits))


@dataclass(frozen=True)
class Limits:
    """Finite limits of one part, as `dtypekit::ValueLimits`. Exact: integers come as `int`."""

    lowest: float
    max: float
    min_normal: float
    min_positive: float
    epsilon: float


@dataclass(frozen=True)
class DType:
    name: str
    id: int
    kind: Kind
    format: Format
    num_parts: int
    part: str | None
    """The dtype of a complex dtype's parts."""
    limits: Limits | None
    """None for opaque dtypes."""
    cpp_type: str
    """A native type such as `std::int8_t`, or else the name of the generated class."""
    is_native: bool
    is_builtin: bool
    """Whether the library itself defines it."""
    has_own_id: bool
    """Whether its schema stands alone and gives it an id that a built-in dtype may have too."""
    like: str | None
    """The built-in dtype that it takes after."""
    aliases: tuple[str, ...]
    doc: str
    """The schema's text, or else a description of the layout."""
    location: Location

    @property
    def width_bits(self) -> int:
        return self.format.width_bits * self.num_parts


@dataclass(frozen=True)
class Member:
    name: str
    value: int
    doc: str
    allows: tuple[str, ...]
    """For a math mode: the dtypes that float32 may be computed in, the preferred one first."""
    arithmetic: tuple[tuple[str, str], ...] = ()
    """For a recipe: each field of `dtypekit::RecipeInfo`, with its value in the schema's words."""
    with_tensor_scale: tuple[tuple[str, str], ...] = ()
    """The fields that differ beside a tensor scale."""


@dataclass(frozen=True)
class Enum:
    name: str
    doc: str
    bare: bool
    """Whether its C constants leave out the enum's name."""
    is_builtin: bool
    members: tuple[Member, ...]
    location: Location


@dataclass(frozen=True)
class Entry:
    """One constant of a foreign enum."""

    name: str
    code: int | None
    """None in an ecosystem that is keyed by name."""
    dtypes: tuple[str, ...]
    """Empty if reserved or a sentinel. Several only in an ecosystem keyed by code and bits."""
    role: Role
    note: str
    location: Location
    is_unreleased: bool = False
    """Whether it is newer than the ecosystem's last release."""

    @property
    def dtype(self) -> str | None:
        """The dtype, if the entry stands for exactly one."""
        return self.dtypes[0] if len(self.dtypes) == 1 else None


@dataclass(frozen=True)
class Row:
    """An entry with at most one dtype, as `dtypekit::ForeignEntry`."""

    entry: Entry
    dtype: DType | None
    bits: int
    """The dtype's width where that is part of the key, and otherwise 0."""


@dataclass(frozen=True)
class Ecosystem:
    name: str
    doc: str
    source: str
    keyed_by: Literal["code", "name", "code_and_bits"]
    entries: tuple[Entry, ...]
    location: Location

    def primary(self, dtype: str) -> Entry | None:
        """The entry that `dtype` converts to."""
        return self._primaries.get(dtype)

    @cached_property
    def _primaries(self) -> dict[str, Entry]:
        return {d: e for e in self.entries if e.role == "primary" for d in e.dtypes}


@dataclass(frozen=True)
class Mirror:
    """An ecosystem's enum to generate."""

    ecosystem: str
    lang: str
    output: str
    """Relative to the output folder, and inside it."""
    enum: str | None
    subset: tuple[str, ...] | None
    """Names of the ecosystem's entries, or None for all."""
    names: tuple[tuple[str, str], ...]
    """Pairs of an entry's name and the mirror's own spelling."""
    options: tuple[tuple[str, str], ...]
    location: Location


@dataclass(frozen=True)
class Check:
    """A hand-written enum that must agree with an ecosystem."""

    ecosystem: str
    file: Path
    """Already joined to the folder of the schema that lists it, as are `include_dirs`."""
    enum: str
    lang: str | None
    field: str | None
    subset: bool
    include_dirs: tuple[Path, ...]
    defines: tuple[str, ...]
    ignore: tuple[str, ...]
    names: tuple[tuple[str, str], ...]
    """Pairs of a name in the file and the name of the ecosystem's entry."""
    location: Location


@dataclass(frozen=True)
class Kernel:
    """A pair with a kernel of its own. The modes are members of the built-in enums."""

    source: DType
    target: DType
    rounding: str
    overflow: str
    storage: str
    is_builtin: bool


@dataclass(frozen=True)
class Model:
    files: tuple[Path, ...]
    """The schema and the files that it extends. The built-in schema is no file."""
    name: str
    """The schema's file name without its folder."""
    is_builtin: bool
    """Whether this is the library's own schema."""
    extends_builtin: bool
    dtypes: tuple[DType, ...]
    """By rising id."""
    enums: tuple[Enum, ...]
    block_formats: tuple[BlockFormat, ...]
    ecosystems: tuple[Ecosystem, ...]
    kernels: tuple[Kernel, ...]
    mirrors: tuple[Mirror, ...]
    checks: tuple[Check, ...]
    lossless: tuple[str, ...]
    """A row per source and a 0 or 1 per target, in the order of `dtypes`."""

    @property
    def fused_pairs(self) -> tuple[tuple[DType, DType], ...]:
        """The pairs of `kernels`, in any modes."""
        return tuple(dict.fromkeys((kernel.source, kernel.target) for kernel in self.kernels))

    @property
    def undefined_id(self) -> int:
        """What stands for no dtype."""
        return -1 if self.dtypes[0].id == 0 else 0

    def dtype(self, name: str) -> DType:
        """Looks up a name or alias. Raises KeyError."""
        return self.dtypes[self._index[name]]

    def enum(self, name: str) -> Enum:
        """Raises KeyError."""
        return {enum.name: enum for enum in self.enums}[name]

    def ecosystem(self, name: str) -> Ecosystem:
        """Knows OWN_ECOSYSTEM too. Raises KeyError."""
        if name != OWN_ECOSYSTEM:
            return {ecosystem.name: ecosystem for ecosystem in self.ecosystems}[name]
        start = Location(self.name, 1)
        entries = [Entry("UNDEFINED", self.undefined_id, (), "sentinel", "", start)]
        entries += [
            Entry(d.name.upper(), d.id, (d.name,), "primary", "", d.location) for d in self.dtypes
        ]
        return Ecosystem(name, "The schema's own ids.", self.name, "code", tuple(entries), start)

    def rows(self, ecosystem: Ecosystem) -> list[Row]:
        """The ecosystem's entries, with one row for each of their dtypes."""
        rows: list[Row] = []
        for entry in ecosystem.entries:
            for dtype in [self.dtype(name) for name in entry.dtypes]:
                bits = dtype.width_bits if ecosystem.keyed_by == "code_and_bits" else 0
                rows.append(Row(entry, dtype, bits))
            if not entry.dtypes:
                rows.append(Row(entry, None, 0))
        return rows

    def is_lossless(self, source: DType, target: DType) -> bool:
        """Whether `target` holds every value of `source`."""
        return self.lossless[self._index[source.name]][self._index[target.name]] == "1"

    @cached_property
    def _index(self) -> dict[str, int]:
        return {n: i for i, d in enumerate(self.dtypes) for n in (d.name, *d.aliases)}
