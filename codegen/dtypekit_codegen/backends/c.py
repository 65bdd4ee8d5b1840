"""The C99 headers. They need nothing linked."""

from collections.abc import Iterator

from ..model import Ecosystem, Model, Row
from ..render import Output, Renderer
from .common import schema_hash, schema_lines


def _rows_by_code(model: Model, ecosystem: Ecosystem) -> dict[int | None, list[Row]]:
    """One row for each code and width that has a dtype."""
    groups: dict[int | None, list[Row]] = {}
    for row in model.rows(ecosystem):
        if row.dtype:
            group = groups.setdefault(row.entry.code, [])
            if all(other.bits != row.bits for other in group):
                group.append(row)
    return groups


def generate(renderer: Renderer) -> Iterator[Output]:
    model, project = renderer.model, renderer.project
    files = ["enums.h", "dtype.h", "foreign_codes.h"]
    if model.block_formats:
        files.append("blocks.h")
    for file in files:
        yield renderer.render(
            f"c/{file}.jinja",
            f"c/{project.folder}/{file}",
            p=project.prefix,
            P=project.prefix.upper(),
            schema_hash=schema_hash(model),
            schema_lines=schema_lines(model),
            rows_by_code={e.name: _rows_by_code(model, e) for e in model.ecosystems},
        )
