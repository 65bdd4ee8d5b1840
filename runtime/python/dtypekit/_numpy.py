"""NumPy arrays and scalars, with ml_dtypes, and objects with the buffer protocol."""

import functools
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import DTypeInfo
from ._registry import info
from ._view import View
from .dtype import DType
from .foreign_codes import Ecosystem


@functools.cache
def find_dtype(dtype: DTypeInfo) -> np.dtype[Any] | None:
    if not dtype.is_builtin:
        return None
    if name := Ecosystem.NUMPY.to_name(DType(dtype.id)):
        return np.dtype(name)
    if name := Ecosystem.ML_DTYPES.to_name(DType(dtype.id)):
        import ml_dtypes

        if hasattr(ml_dtypes, name):
            own: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
            return own
    return None


def as_array(x: Any) -> NDArray[Any]:
    if "numpy.ma" in sys.modules and isinstance(x, np.ma.MaskedArray):
        raise TypeError("a cast would lose the mask of a masked array; pass .filled() or .data")
    return np.asarray(x if isinstance(x, np.ndarray | np.generic) else memoryview(x))


def swapped(array: NDArray[Any]) -> NDArray[Any]:
    """A copy with equal values in the other byte order."""
    part = np.dtype(f"u{array.itemsize // info(array.dtype).num_parts}")
    parts = np.ascontiguousarray(array).reshape(-1).view(part).byteswap()
    return parts.view(array.dtype.newbyteorder()).reshape(array.shape)


def view(x: Any, *, writing: bool) -> View:
    array = as_array(x)
    if writing and not (array.flags.writeable and not isinstance(x, np.generic)):
        raise ValueError("out is read-only")
    if not array.dtype.isnative:
        array = swapped(array)
    strides = tuple(8 * stride for stride in array.strides)
    return View(array, array.ctypes.data, info(array.dtype), True, array.shape, strides)


def empty(like: Any, shape: tuple[int, ...], dtype: DTypeInfo) -> NDArray[Any] | None:
    own = find_dtype(dtype)
    if own is None:
        return None
    if isinstance(like, np.ndarray) and like.shape == shape:
        return np.empty_like(like, own)
    return np.empty(shape, own)


def address(new: NDArray[Any]) -> int:
    return new.ctypes.data


def adopt(like: Any, filled: NDArray[Any]) -> Any:
    return filled[()] if isinstance(like, np.generic) else filled
