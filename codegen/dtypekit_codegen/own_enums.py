"""The enums that a user's namespace gets. The library's own are not repeated there."""

from .model import Enum, Location, Member, Model
from .spelling import camel, shout


def _c_names(enum: Enum) -> set[str]:
    """What c/enums.h.jinja declares for it, less the prefix."""
    stem = "" if enum.bare else f"{enum.name}_"
    constants = {shout(stem + member.name) for member in enum.members}
    return constants | {enum.name + suffix for suffix in ("", "_name", "_from_name")}


def block_format_enum(model: Model) -> Enum | None:
    """All formats of a schema that adds some, unless it has another use for one of their names."""
    own = [format for format in model.block_formats if not format.is_builtin]
    if not own:
        return None
    # C++ spells q4_0 and q40 alike. The user's format then counts, or else the first.
    formats = {camel(f.name): f for f in reversed([*own, *model.block_formats])}.values()
    members = tuple(Member(f.name, f.id, f.doc, ()) for f in sorted(formats, key=lambda f: f.id))
    enum = Enum("block_format", "A block format.", False, False, members, Location(model.name, 1))

    listed = [other for other in model.enums if not other.is_builtin]
    classes = {camel(other.name) for other in listed} | {dtype.cpp_type for dtype in model.dtypes}
    structs = {f"block_{format.name}" for format in own}
    is_taken = "BlockFormat" in classes or _c_names(enum) & structs.union(*map(_c_names, listed))
    return None if is_taken else enum


def own_enums(model: Model) -> list[Enum]:
    listed = [enum for enum in model.enums if not enum.is_builtin]
    return [*listed, *filter(None, [block_format_enum(model)])]
