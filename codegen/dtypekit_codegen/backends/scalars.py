"""The C++ scalar classes and immediates, over the templates in dtypekit/scalars/."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .. import macros
from ..errors import UsageError
from ..model import DType, Model
from ..own_enums import own_enums
from ..render import Output, Renderer
from ..spelling import camel, plural

# Each member of a TypeList takes a level of templates, and GCC stops at 900.
_MAX_DTYPES = 890
_CLASS_TEMPLATES = {"complex": "Complex", "opaque": "Opaque"}
_TAG_PREFIXES = {"int": "I", "uint": "U", "float": "F", "bfloat": "BF", "tfloat": "TF"}
_TYPE_LISTS = {
    "IntegerTypes": "int",
    "FloatTypes": "float",
    "ComplexTypes": "complex",
    "QuantizedTypes": "quantized",
    "OpaqueTypes": "opaque",
}


@dataclass(frozen=True)
class _Scalar:
    dtype: DType
    index: int
    """Its place in the generated table of dtypes."""
    is_own: bool
    """Whether this project defines it, and not the library beneath it."""
    part_type: str | None

    @property
    def spec(self) -> str:
        return f"{camel(self.dtype.name)}Spec"

    @property
    def template(self) -> str:
        return _CLASS_TEMPLATES.get(self.dtype.kind, "Real")

    @property
    def is_renumbered(self) -> bool:
        """Whether it is a native type under another id than the library gives that type."""
        return self.dtype.is_native and not self.dtype.is_builtin

    @property
    def has_spec(self) -> bool:
        return self.is_renumbered or (self.is_own and not self.dtype.is_native)

    @property
    def list_member(self) -> str:
        if self.is_renumbered:
            return f"::dtypekit::TypeTag<{self.dtype.cpp_type}, detail::spec::{self.spec}>"
        return self.dtype.cpp_type


def _dump_tag(dtype: DType) -> str:
    """int8 gives I8, float8_e4m3fn F8E4M3FN, and complex64 Complex64."""
    match = re.fullmatch(r"([a-z]+)(\d.*)", dtype.name)
    if match and match[1] in _TAG_PREFIXES:
        return _TAG_PREFIXES[match[1]] + match[2].replace("_", "").upper()
    return camel(dtype.name)


def _check_class_names(model: Model) -> None:
    """Here and not in the schema's parser, since such a schema is good for all but C++."""
    generated: set[str] = set()
    if model.block_formats:
        generated |= {"BlockFormatOf", "kBlockFormats", "block_layouts"}
    for enum in own_enums(model):
        generated |= {"Allows"} if any(member.allows for member in enum.members) else set()
        generated |= {f"{camel(enum.name)}FromName", f"kAll{plural(camel(enum.name))}"}
    classes = [(d.location, d.cpp_type, "give it another cpp_type") for d in model.dtypes]
    classes += [(e.location, camel(e.name), "choose another name") for e in model.enums]
    mistakes = [
        f"{location}: '{name}' already has a meaning in the generated C++; {remedy}"
        for location, name, remedy in classes
        if name in generated or re.fullmatch(f"{macros.OF_COMPILERS}|{macros.OF_HEADERS}", name)
    ]
    if mistakes:
        raise UsageError("\n".join(mistakes))


def generate(renderer: Renderer) -> Iterator[Output]:
    model, project = renderer.model, renderer.project
    _check_class_names(model)
    if len(model.dtypes) > _MAX_DTYPES:
        extra = model.dtypes[_MAX_DTYPES]
        raise UsageError(
            f"{extra.location}: {extra.name}: C++ takes {_MAX_DTYPES} dtypes; "
            "remove some, or name the other languages with --lang"
        )
    scalars = [
        _Scalar(
            dtype,
            index,
            is_own=project.is_library or not dtype.is_builtin,
            part_type=model.dtype(dtype.part).cpp_type if dtype.part else None,
        )
        for index, dtype in enumerate(model.dtypes)
    ]
    type_lists = {"AllTypes": scalars} | {
        name: [s for s in scalars if s.dtype.kind == kind] for name, kind in _TYPE_LISTS.items()
    }
    files = ["scalars.hpp", "immediates.hpp"]
    for file in [*files, "down_conversions.hpp"] if project.is_library else files:
        yield renderer.render(
            f"scalars/{file}.jinja",
            f"cpp/{project.folder}/{file}",
            lib="" if project.is_library else "::dtypekit::",
            dtype_table="kBuiltinDTypes" if project.is_library else "kDTypes",
            scalars=scalars,
            type_lists=type_lists,
            dump_tags=[_dump_tag(dtype) for dtype in model.dtypes],
        )
