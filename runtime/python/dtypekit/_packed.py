"""The array for dtypes that a library lacks."""

import math
import operator
from collections.abc import Iterable
from typing import Any, Generic, SupportsIndex

from ._libraries import library_of
from ._native import DTypeInfo
from ._registry import BUILTIN, info
from ._typing import ArrayT
from ._view import View
from .dtype import DType

BYTE = BUILTIN[DType.UINT8]


def size_bytes(dtype: DTypeInfo, shape: tuple[int, ...]) -> int:
    return (math.prod(shape) * dtype.width_bits + 7) // 8


class PackedArray(Generic[ArrayT]):
    """Values of any dtype as one row-major, little-endian bit stream.

    `data` is a contiguous, one-dimensional uint8 array of any library, or a buffer of bytes. It is
    not copied, and a cast of the PackedArray gives an array of that library.
    """

    __slots__ = ("_data", "_dtype", "_shape")  # which the extension reads and sets

    def __init__(
        self, data: ArrayT, dtype: object, shape: Iterable[SupportsIndex] | SupportsIndex
    ) -> None:
        sizes = tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
        if not all(0 <= size < 2**55 for size in sizes):
            raise ValueError(f"the shape {sizes} has a negative or impossible size")
        self._data, self._dtype, self._shape = data, info(dtype), sizes
        self._view(writing=False)

    @staticmethod
    def _of(data: Any, dtype: DTypeInfo, shape: tuple[int, ...]) -> "PackedArray[Any]":
        """Of data that needs no checks, or has no memory yet."""
        self: PackedArray[Any] = object.__new__(PackedArray)
        self._data, self._dtype, self._shape = data, dtype, shape
        return self

    @property
    def data(self) -> ArrayT:
        return self._data

    @property
    def dtype(self) -> DTypeInfo:
        return self._dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return size_bytes(self.dtype, self.shape)

    def __repr__(self) -> str:
        return f"PackedArray(dtype={self.dtype}, shape={self.shape})"

    def __reduce__(self) -> tuple[Any, ...]:
        return PackedArray, (self.data, self.dtype, self.shape)

    def __array__(self, *_args: object, **_keywords: object) -> Any:
        raise TypeError("a PackedArray is no NumPy array; cast it to another dtype, or use .data")

    def _view(self, *, writing: bool) -> View:
        """Checked each time, since `data` may have been resized."""
        raw = library_of(self.data).view(self.data, writing=writing)
        needed = self.nbytes
        if raw.dtype != BYTE or raw.shape != (needed,):
            raise ValueError(
                f"{self.dtype} of shape {self.shape} needs data of uint8 with shape "
                f"({needed},), not {raw.dtype} with shape {raw.shape}"
            )
        if needed > 1 and raw.strides_bits != (8,):
            raise ValueError("the data of a PackedArray must be contiguous")
        return View(raw.owner, raw.address, self.dtype, False, self.shape, None, raw.gpu)
