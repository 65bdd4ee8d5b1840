"""The enums that a user's namespace gets. The library's own are not repeated there."""

from .model import Enum, Location, Member, Model
from .spelling import camel


def block_format_enum(model: Model) -> Enum | None:
    """All formats of a schema that adds some, unless it has another use for the enum's name."""
    own = [format for format in model.block_formats if not format.is_builtin]
    taken = {camel(enum.name) for enum in model.enums if not enum.is_builtin}
    taken |= {dtype.cpp_type for dtype in model.dtypes}
    taken |= {camel(f"block_{format.name}") for format in own}  # as the C structs are named
    if not own or "BlockFormat" in taken:
        return None
    # C++ spells q4_0 and q40 alike. The user's format then counts, or else the first.
    formats = {camel(f.name): f for f in reversed([*own, *model.block_formats])}.values()
    members = tuple(Member(f.name, f.id, f.doc, ()) for f in sorted(formats, key=lambda f: f.id))
    return Enum("block_format", "A block format.", False, False, members, Location(model.name, 1))


def own_enums(model: Model) -> list[Enum]:
    listed = [enum for enum in model.enums if not enum.is_builtin]
    return [*listed, *filter(None, [block_format_enum(model)])]
