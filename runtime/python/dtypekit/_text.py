"""Formats and options as text, which is all that a compiled or exported graph can hold.

A built-in format is its name. Any other, and the options, are JSON that stands on its own, so that
a graph also runs in another process.
"""

import enum
import functools
import json
import operator
from collections.abc import Iterable, Mapping
from typing import Any, TypeGuard

from . import _native
from ._formats import CustomBlockFormat
from ._native import DTypeInfo
from ._registry import BUILTIN, Registry, info
from .enums import BlockFormat

_DTYPE_OPTIONS = "scale_dtype", "precision", "source"


@functools.lru_cache(maxsize=64)
def _block_format_names(registry: Registry) -> frozenset[str]:
    return frozenset(_native.block_formats(registry._schema))


def is_format_member(format: object) -> TypeGuard[enum.Enum]:
    """Of our BlockFormat, or of one generated from a user's schema."""
    return isinstance(format, enum.Enum) and type(format).__name__ == BlockFormat.__name__


def is_block_format(format: object, registry: Registry | None) -> bool:
    if isinstance(format, str):
        return format in _block_format_names(registry or BUILTIN)
    return is_format_member(format) or isinstance(format, CustomBlockFormat)


def of_dtype(dtype: DTypeInfo) -> str:
    return json.dumps({"dtype": dtype.__getstate__()})


def of_format(format: Any, registry: Registry | None = None) -> str:
    """`format` may be such text already."""
    if isinstance(format, str) and format.startswith("{"):
        format = to_format(format)
    if isinstance(format, CustomBlockFormat):
        return format._text
    if not is_block_format(format, registry):
        dtype = info(format, registry)
        return dtype.name if dtype.is_builtin else dtype._text
    name: str = getattr(format, "schema_name", format)
    return name if registry is None else CustomBlockFormat(name, registry)._text


@functools.lru_cache(maxsize=1024)
def to_format(text: str) -> object:
    if not text.startswith("{"):
        return text
    fields = json.loads(text)
    if "dtype" in fields:
        dtype = DTypeInfo.__new__(DTypeInfo)
        dtype.__setstate__(fields["dtype"])
        return dtype
    return CustomBlockFormat(fields["block_format"], Registry._of_origin(fields["schema"]))


def _plain(value: Any) -> object:
    if isinstance(value, enum.Enum):
        return value.name.lower()
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, Iterable):
        return [_plain(item) for item in value]
    return operator.index(value)


def of_options(options: Mapping[str, Any], registry: Registry | None = None) -> str:
    plain = {
        name: of_format(value, registry) if name in _DTYPE_OPTIONS else _plain(value)
        for name, value in options.items()
        if value is not None and value is not False
    }
    return json.dumps(plain, sort_keys=True)


@functools.lru_cache(maxsize=1024)
def _parse_options(text: str) -> dict[str, Any]:
    options: dict[str, Any] = json.loads(text)
    for name, value in options.items():
        if name in _DTYPE_OPTIONS:
            options[name] = to_format(value)
        elif isinstance(value, list):
            options[name] = tuple(value)
    return options


def to_options(text: str) -> dict[str, Any]:
    return dict(_parse_options(text))


def _of_field(value: Any) -> object:
    if isinstance(value, DTypeInfo):
        return {"dtype": of_format(value)}
    return {"schema": value._origin} if isinstance(value, Registry) else value


def _to_field(value: Any) -> object:
    if not isinstance(value, dict):
        return tuple(value) if isinstance(value, list) else value
    return (
        info(to_format(value["dtype"]))
        if "dtype" in value
        else Registry._of_origin(value["schema"])
    )


def of_fields(record: Any) -> str:
    """Of a dataclass."""
    return json.dumps(
        {name: _of_field(getattr(record, name)) for name in record.__dataclass_fields__}
    )


def to_fields(text: str) -> dict[str, Any]:
    return {name: _to_field(value) for name, value in json.loads(text).items()}
