"""The weights of a checkpoint, read one by one."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self, TypeAlias, cast

from numpy.typing import NDArray

from . import _native, _numpy
from ._convert import Path
from ._native import DTypeInfo
from ._packed import PackedArray
from ._quantize import allocate
from ._quantized import QuantizedArray, Shape, describe
from ._registry import BUILTIN, Registry, info, or_builtin, path_bytes
from .enums import Recipe

Weight: TypeAlias = NDArray[Any] | PackedArray[NDArray[Any]] | QuantizedArray[NDArray[Any]]


class WeightInfo(NamedTuple):
    shape: Shape
    format: str  # the dtype or the block format, or else such as "int8 per row"


def _empty(dtype: DTypeInfo, shape: Shape) -> NDArray[Any]:
    return cast(NDArray[Any], allocate(_numpy, None, dtype, shape).owner)


class Checkpoint(Mapping[str, Weight]):
    """Maps each weight's name to its values, which are read anew on each look-up.

    The files stay open until `close`, or the end of a `with` block.
    """

    def __init__(self, path: Path, registry: Registry | None = None) -> None:
        self._path = os.fsdecode(path)
        self._registry = or_builtin(registry)
        self._files: _native.Checkpoint | None = _native.Checkpoint(
            path_bytes(path), self._registry._schema
        )
        self._names = dict.fromkeys(self._files.names())

    def close(self) -> None:
        self._files = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __repr__(self) -> str:
        return f"Checkpoint({self._path!r}, {len(self)} weights)"

    def _holder(self, name: str) -> _native.Checkpoint:
        if name not in self._names:
            raise KeyError(name)
        if self._files is None:
            raise ValueError(f"{self._path}: the checkpoint is closed")
        return self._files

    def info(self, name: str) -> WeightInfo:
        """Without reading the weight."""
        shape, _, format, _ = self._holder(name).describe(name)
        return WeightInfo(tuple(shape), format)

    def __getitem__(self, name: str) -> Weight:
        files = self._holder(name)
        sizes, number, format, quantized = files.describe(name)
        shape = tuple(sizes)
        if quantized is None:
            dtype = BUILTIN[number]
            values = _empty(dtype, shape)
            files.read(name, [values.ctypes.data])
            is_packed = info(values.dtype) != dtype
            return PackedArray(values.reshape(-1), dtype, shape) if is_packed else values

        is_named, element, scale, block, recipe, tensor_scale, buffer_bytes = quantized
        registry = self._registry
        is_fixed = is_named and element != 0  # a plain block format
        spec = describe(
            format if is_named else registry[element],
            shape,
            block=None if is_fixed else block,
            scale_dtype=None if is_fixed or scale == 0 else registry[scale],
            recipe=Recipe(recipe),
            registry=registry,
        )
        parts = spec.parts(has_zero_points=buffer_bytes[2] != 0)
        is_held = [slot < 2 or size != 0 for slot, size in enumerate(buffer_bytes)]
        arrays = [
            _empty(*parts[role]) if role in parts and held else None
            for role, held in zip(spec.roles, is_held, strict=False)
        ]
        for array, size in zip(arrays, buffer_bytes, strict=False):
            if size != (0 if array is None else array.nbytes):
                raise ValueError(f"{name}: the registry has another {format} than the file")
        files.read(name, [0 if array is None else array.ctypes.data for array in arrays])
        return QuantizedArray._of_slots(spec, arrays, tensor_scale, None)


def open_checkpoint(path: Path, *, registry: Registry | None = None) -> Checkpoint:
    """Opens a .safetensors file, a model folder or a GGUF file. No weight is read yet.

    A quantized weight comes as a QuantizedArray with its own scales and recipe.
    """
    return Checkpoint(path, registry)
