"""Builds the model from the JSON of `dtypekit-schema`, the only parser of schemas."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from .block_formats import block_format
from .errors import UsageError
from .model import (
    Check,
    DType,
    Ecosystem,
    Entry,
    Enum,
    Format,
    Kernel,
    Limits,
    Location,
    Member,
    Mirror,
    Model,
)


def load_model(schema: Path | None = None) -> Model:
    """Reads `schema`, or the built-in one. Raises UsageError with every mistake in it."""
    tool = os.environ.get("DTYPEKIT_SCHEMA_TOOL", "dtypekit-schema")
    try:
        result = subprocess.run(
            [tool, *([str(schema)] if schema else [])], capture_output=True, check=False
        )
    except OSError as error:
        raise UsageError(
            f"cannot run {tool}: {error.strerror}; "
            "put dtypekit-schema on PATH, or its path in DTYPEKIT_SCHEMA_TOOL"
        ) from error
    if result.returncode != 0:
        raise UsageError(result.stderr.decode(errors="replace").rstrip())
    return _model(json.loads(result.stdout))


def _frozen(value: Any) -> Any:
    return tuple(_frozen(item) for item in value) if isinstance(value, list) else value


def _fields(data: dict[str, Any], **converted: Any) -> dict[str, Any]:
    """The JSON's keys are the dataclasses' fields, so a mismatch fails on construction."""
    fields = {key: _frozen(value) for key, value in data.items()} | converted
    if "location" in data:
        fields["location"] = Location(**data["location"])
    return fields


def _dtype(data: dict[str, Any]) -> DType:
    limits = data["limits"] and Limits(**data["limits"])
    return DType(**_fields(data, format=Format(**_fields(data["format"])), limits=limits))


def _enum(data: dict[str, Any]) -> Enum:
    return Enum(**_fields(data, members=tuple(Member(**_fields(m)) for m in data["members"])))


def _ecosystem(data: dict[str, Any]) -> Ecosystem:
    return Ecosystem(**_fields(data, entries=tuple(Entry(**_fields(e)) for e in data["entries"])))


def _check(data: dict[str, Any]) -> Check:
    include_dirs = tuple(map(Path, data["include_dirs"]))
    return Check(**_fields(data, file=Path(data["file"]), include_dirs=include_dirs))


def _model(data: dict[str, Any]) -> Model:
    dtypes = {d["name"]: _dtype(d) for d in data["dtypes"]}
    return Model(
        **_fields(
            data,
            files=tuple(map(Path, data["files"])),
            dtypes=tuple(dtypes.values()),
            enums=tuple(map(_enum, data["enums"])),
            block_formats=tuple(map(block_format, data["block_formats"])),
            ecosystems=tuple(map(_ecosystem, data["ecosystems"])),
            kernels=tuple(
                Kernel(**_fields(k, source=dtypes[k["source"]], target=dtypes[k["target"]]))
                for k in data["kernels"]
            ),
            mirrors=tuple(Mirror(**_fields(m)) for m in data["mirrors"]),
            checks=tuple(map(_check, data["checks"])),
        )
    )
