"""Finds dtypes by any of their spellings, in the built-in schema or in a user's."""

import functools
import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np

from . import _native
from ._native import DTypeInfo
from .foreign_codes import Ecosystem

_by_origin: "WeakValueDictionary[str, Registry]" = WeakValueDictionary()


def path_bytes(path: str | bytes | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError("the path has a null byte")
    return encoded


class Registry:
    """The dtypes and ecosystems of a schema. `Registry()` is the built-in one."""

    def __init__(
        self, _schema: _native.Schema | None = None, _origin: dict[str, Any] | None = None
    ) -> None:
        self._schema = _schema or _native.Schema()
        self._origin = _origin  # from which another process can load it
        if _origin is not None:
            _by_origin[json.dumps(_origin)] = self
        # One object per built-in dtype, which lets the extension compare them by address.
        self._by_id = {
            found.id: _BUILTIN_DTYPES[found.id] if found.is_builtin else found
            for found in self._schema.dtypes()
        }

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a schema file. Raises OSError, or ValueError with a line for each mistake."""
        schema = _native.Schema()
        schema.load(path_bytes(path))
        # The time tells apart two loads of a file that has changed.
        origin = {"path": str(Path(os.fsdecode(path)).absolute()), "loaded": time.time_ns()}
        return cls(schema, origin)

    @classmethod
    def parse(cls, text: str) -> Self:
        """The same for text, which can extend only `builtin`."""
        schema = _native.Schema()
        schema.parse(text)
        return cls(schema, {"text": text})

    @staticmethod
    def _of_origin(origin: dict[str, Any] | None) -> "Registry":
        if origin is None:
            return BUILTIN
        if (known := _by_origin.get(json.dumps(origin))) is not None:
            return known
        return Registry.parse(origin["text"]) if "text" in origin else Registry.load(origin["path"])

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of_origin, (self._origin,)

    def __getitem__(self, key: str | int) -> DTypeInfo:
        """By name, alias or id. Raises ValueError if there is none."""
        number = self._schema.lookup(key) if isinstance(key, str) else key
        if number not in self._by_id:
            raise ValueError(f"no dtype has the id {number!r}")
        return self._by_id[number]

    def __contains__(self, key: object) -> bool:
        return any(key in (found, found.id, found.name, *found.aliases) for found in self)

    def __iter__(self) -> Iterator[DTypeInfo]:
        return iter(self._by_id.values())

    def __len__(self) -> int:
        return len(self._by_id)

    def to_code(self, ecosystem: str, dtype: object) -> int | None:
        """As Ecosystem.to_code, and likewise the next three, for this schema's ecosystems."""
        entry = self._schema.to_foreign(ecosystem, info(dtype, self).id)
        return entry[1] if entry else None

    def to_name(self, ecosystem: str, dtype: object) -> str | None:
        entry = self._schema.to_foreign(ecosystem, info(dtype, self).id)
        return entry[0] if entry else None

    def from_code(self, ecosystem: str, code: int, bits: int = 0) -> DTypeInfo | None:
        return self._by_id.get(self._schema.from_code(ecosystem, code, bits))

    def from_name(self, ecosystem: str, name: str, bits: int = 0) -> DTypeInfo | None:
        return self._by_id.get(self._schema.from_name(ecosystem, name, bits))


_BUILTIN_DTYPES = {found.id: found for found in _native.Schema().dtypes()}
BUILTIN: Registry = Registry()


@functools.cache
def _of_numpy(dtype: np.dtype[Any]) -> DTypeInfo:
    name = dtype.name
    found = Ecosystem.NUMPY.from_name(name) or Ecosystem.ML_DTYPES.from_name(name)
    if found is None:
        raise TypeError(f"dtypekit has no dtype for NumPy's {dtype}")
    return BUILTIN[found]


@functools.cache
def _of_torch(dtype: object) -> DTypeInfo:
    name = str(dtype).removeprefix("torch.").removesuffix("_x2")
    if name not in BUILTIN:
        raise TypeError(f"dtypekit has no dtype for {dtype}")
    return BUILTIN[name]


def or_builtin(registry: Registry | None) -> Registry:
    if registry is not None and not isinstance(registry, Registry):
        raise TypeError(f"registry must be a Registry, not {registry!r}")
    return BUILTIN if registry is None else registry


def info(dtype: Any, registry: Registry | None = None) -> DTypeInfo:
    """Describes a dtype given by name, as a DType, or as NumPy's, ml_dtypes' or PyTorch's own."""
    registry = or_builtin(registry)
    if isinstance(dtype, DTypeInfo):
        return BUILTIN[dtype.id] if dtype.is_builtin else dtype
    if isinstance(dtype, str):
        return registry[dtype]
    if isinstance(dtype, int) and hasattr(dtype, "width_bits"):  # a generated DType, or ours
        return registry[dtype.schema_name]  # type: ignore[attr-defined]
    if isinstance(dtype, np.dtype | type):
        return _of_numpy(np.dtype(dtype))
    if isinstance(dtype, getattr(sys.modules.get("torch"), "dtype", ())):
        return _of_torch(dtype)
    raise TypeError(
        f"{dtype!r} is not a dtype; use a name, a DType, or a dtype of NumPy or PyTorch"
    )
