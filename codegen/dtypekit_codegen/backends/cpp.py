"""The C++ enums and tables."""

from collections.abc import Iterator

from ..errors import UsageError
from ..model import Model
from ..own_enums import block_format_enum
from ..render import Output, Renderer


def _has_recipe_facts(model: Model) -> bool:
    """The built-in schemas of earlier releases have none. A table with gaps would be wrong."""
    for enum in model.enums:
        if not any(member.arithmetic for member in enum.members):
            continue
        for member in enum.members:
            if not member.arithmetic:
                raise UsageError(
                    f"{enum.location}: the recipe {member.name} has no arithmetic; add it"
                )
        return True
    return False


def generate(renderer: Renderer) -> Iterator[Output]:
    model, project = renderer.model, renderer.project
    names = sorted((n, d.name) for d in model.dtypes for n in (d.name, *d.aliases))
    first_id = model.undefined_id + 1
    num_dense = sum(dtype.id == index for index, dtype in enumerate(model.dtypes, first_id))
    files = ["enums.hpp", "dtype.hpp", "foreign_codes.hpp"]
    if model.block_formats:
        files += ["block_formats.hpp", "block_layouts.hpp"]
    if project.is_library and _has_recipe_facts(model):
        files.append("recipes.hpp")
    if not (project.is_library or project.is_standalone):
        files.append("registry.hpp")
    for file in files:
        yield renderer.render(
            f"cpp/{file}.jinja",
            f"cpp/{project.folder}/{file}",
            lib="" if project.is_library else "::dtypekit::",
            dtype_table="kBuiltinDTypes" if project.is_library else "kDTypes",
            ecosystem_table="kBuiltinEcosystems" if project.is_library else "kEcosystems",
            block_format_table="kBuiltinBlockFormats" if project.is_library else "kBlockFormats",
            has_own_formats=block_format_enum(model) is not None,
            sorted_names=names,
            first_id=first_id,
            num_dense=num_dense,
        )
