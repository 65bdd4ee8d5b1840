"""The Highway kernels of the pairs that a schema lists. The C++ compiler plans their routes."""

from collections.abc import Iterator

from ..errors import UsageError
from ..model import Model
from ..render import Output, Renderer
from ..spelling import camel
from .common import CAST_ENUMS

# A fixed number, so that CMake can list the library's files before they exist.
NUM_SHARDS = 4

# What the cast calls add to a project's C++ namespace and Java package, and to its C names.
_TYPE_NAMES = {*map(camel, CAST_ENUMS), "CastOptions", "CastReport", "CastTarget", "Casts"}
_TYPE_NAMES |= {"SizeBytes", "kFreshSeed", "kernels"}
_C_NAMES = {"cast", "cast_options", "size_bytes"}


def wanted(renderer: Renderer) -> bool:
    project = renderer.project
    own = any(not kernel.is_builtin for kernel in renderer.model.kernels)
    return project.is_library or project.is_standalone or own


def _clashes(model: Model) -> list[str]:
    enums = [enum for enum in model.enums if not enum.is_builtin]
    taken = [(d.location, d.cpp_type) for d in model.dtypes if d.cpp_type in _TYPE_NAMES]
    taken += [
        (e.location, e.name) for e in enums if camel(e.name) in _TYPE_NAMES or e.name in _C_NAMES
    ]
    return [
        f"{place}: the cast calls need the name '{name}'; choose another" for place, name in taken
    ]


def generate(renderer: Renderer) -> Iterator[Output]:
    model, project = renderer.model, renderer.project
    if project.is_library:
        for shard in range(NUM_SHARDS):
            # By id, so that a new pair moves no other.
            own = [k for k in model.kernels if k.source.id % NUM_SHARDS == shard]
            path = f"kernels/fused_{shard}.cc"
            yield renderer.render("kernels/fused.cc.jinja", path, shard=shard, kernels=own)
    elif wanted(renderer):
        if clashes := _clashes(model):
            raise UsageError("\n".join(clashes))
        own = [kernel for kernel in model.kernels if not kernel.is_builtin]
        for template, path in [
            ("cast.hpp", f"cpp/{project.folder}/cast.hpp"),
            ("cast.h", f"c/{project.folder}/cast.h"),
            ("cast.cc", f"kernels/{project.prefix}_cast.cc"),
        ]:
            yield renderer.render(f"kernels/{template}.jinja", path, kernels=own)
