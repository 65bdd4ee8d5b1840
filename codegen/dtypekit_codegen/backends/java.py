"""The Java enums. They need Java 8 and no native library."""

from collections.abc import Iterator

from ..errors import UsageError
from ..mirrors.languages import JAVA_MAX_STRING_CASES
from ..model import Model
from ..render import Output, Renderer
from ..spelling import camel
from .common import schema_hash, schema_lines, self_contained_enums

# A method has at most 64 KiB of code, and each row of an ecosystem takes up to 23 bytes.
_MAX_ROWS = 2800
# A class has at most 65,535 constants. This leaves enough for the most dtypes and ecosystems.
_MAX_CONSTANTS = 58_000


def _too_large(model: Model) -> Iterator[str]:
    """What the schema allows, since other languages can hold it, and a Java class cannot."""
    for enum in model.enums:
        if len(enum.members) > JAVA_MAX_STRING_CASES:
            yield f"{enum.location}: {enum.name}: Java takes {JAVA_MAX_STRING_CASES} members"
    names: set[str] = set()
    wide_codes: set[int] = set()  # the others fit into an instruction
    for ecosystem in model.ecosystems:
        entries = [row.entry for row in model.rows(ecosystem) if row.dtype]
        place = f"{ecosystem.location}: {ecosystem.name}"
        if len(entries) > _MAX_ROWS:
            yield f"{place}: Java takes {_MAX_ROWS} pairs of an entry and a dtype"
        names |= {entry.name for entry in entries}
        wide_codes |= {e.code for e in entries if e.code and abs(e.code) >= 1 << 15}
        if 2 * len(names) + len(wide_codes) > _MAX_CONSTANTS:
            yield f"{place}: with it, the ecosystems have more entries than Java takes"
            return


def generate(renderer: Renderer) -> Iterator[Output]:
    remedy = "remove some, or name the other languages with --lang"
    if mistakes := [f"{problem}; {remedy}" for problem in _too_large(renderer.model)]:
        raise UsageError("\n".join(mistakes))
    folder = "java/" + renderer.project.java_package.replace(".", "/")
    digest = schema_hash(renderer.model)
    # The field gives way to a dtype's constant. No name in a schema ends in an underscore.
    is_taken = any(dtype.name == "schema_hash" for dtype in renderer.model.dtypes)
    hash_field = "SCHEMA_HASH_" if is_taken else "SCHEMA_HASH"
    for name in ("DType", "Ecosystem"):
        path = f"{folder}/{name}.java"
        yield renderer.render(
            f"java/{name}.java.jinja", path, schema_hash=digest, hash_field=hash_field
        )
    for enum in self_contained_enums(renderer):
        path = f"{folder}/{camel(enum.name)}.java"
        yield renderer.render("java/enum.java.jinja", path, enum=enum)
    if renderer.project.is_standalone:
        for name in ("Casts", "CastOptions"):
            path = f"{folder}/{name}.java"
            yield renderer.render(f"standalone/{name}.java.jinja", path, hash_field=hash_field)
    if not renderer.project.is_library:
        lines = schema_lines(renderer.model)
        yield renderer.render("java/Schema.java.jinja", f"{folder}/Schema.java", schema_lines=lines)
