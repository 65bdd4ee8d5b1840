"""What several back ends need."""

import hashlib
import json

from ..load import load_model
from ..model import DType, Enum, Model
from ..own_enums import own_enums
from ..render import Renderer

# The built-in enums that a cast call takes or returns.
CAST_ENUMS = ("rounding", "overflow", "storage", "status")


def self_contained_enums(renderer: Renderer) -> list[Enum]:
    """The enums of a mirror that imports nothing, and so needs its own `kind`."""
    model = renderer.model
    if renderer.project.is_library:
        return list(model.enums)
    builtin = load_model()
    names = ["kind", *(CAST_ENUMS if renderer.project.is_standalone else [])]
    return [*map(builtin.enum, names), *own_enums(model)]


def _keys(dtype: DType) -> dict[str, object]:
    f = dtype.format
    keys: dict[str, object] = {"id": dtype.id, "kind": dtype.kind}
    if dtype.part:
        return keys | {"part": dtype.part}
    if dtype.kind == "fixed":
        keys |= {"kind": "int", "signed": f.is_signed, "fraction_bits": f.fraction_bits}
    if dtype.kind == "codebook":
        keys["values"] = f.values
    if dtype.kind != "bool":
        keys["bits"] = f.width_bits
    if f.encoding in ("int", "float"):
        keys["signed"] = f.is_signed
    if f.encoding == "float":
        keys |= {"exponent_bits": f.exponent_bits, "mantissa_bits": f.mantissa_bits}
        keys |= {"bias": f.bias, "nan": f.nan, "infinity": f.has_infinity, "zero": f.has_zero}
    return keys


def schema_lines(model: Model) -> list[str]:
    """A schema of the user's own dtypes in one file, from which a program makes a registry."""
    lines = ["extends: builtin"] if model.extends_builtin else []
    lines.append("dtypes:")
    for dtype in model.dtypes:
        if not dtype.is_builtin:
            keys = _keys(dtype) | {"cpp_type": dtype.cpp_type, "aliases": dtype.aliases}
            fields = ", ".join(f"{key}: {json.dumps(value)}" for key, value in keys.items())
            lines.append(f"  {dtype.name}: {{{fields}}}")
    if own := [format for format in model.block_formats if not format.is_builtin]:
        lines += ["block_formats:", *(f"  {format.name}: {format.text}" for format in own)]
    return lines


def schema_hash(model: Model) -> str:
    """Changes with any name, number or layout, and not with docs or formatting."""
    facts = [
        [(d.name, d.aliases, _keys(d)) for d in model.dtypes],
        [(e.name, [(m.name, m.value, m.allows) for m in e.members]) for e in model.enums],
        [(s.name, [(e.name, e.code, e.dtypes) for e in s.entries]) for s in model.ecosystems],
    ]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]
