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


def of_numbers(x: Any, *, as_floats: bool = False) -> Any:
    """A Python number as a NumPy scalar, and a list of them as an array. Anything else stays."""
    if not isinstance(x, (int, float, complex, list, tuple, range)) or isinstance(x, np.generic):
        return x
    array = np.asarray(x)
    if as_floats and array.dtype.kind in "biu":
        array = array.astype(np.float64)
    # NumPy keeps integers over 64 bits as objects, and rounds long ones that stand among floats.
    if array.dtype == object or (array.dtype.kind in "fc" and (np.abs(array) >= 2.0**53).any()):
        given = np.asarray(x, object)
        if array.dtype == object and all(isinstance(item, int | float) for item in given.flat):
            array = given.astype(np.float64)
        for item, held in zip(given.flat, array.astype(object).flat, strict=True):
            if isinstance(item, int | np.integer) and int(item) != held:
                raise ValueError(f"float64 would round {item} before the cast; write it as a float")
    return array[()]


def as_array(x: Any) -> NDArray[Any]:
    if "numpy.ma" in sys.modules and isinstance(x, np.ma.MaskedArray):
        raise TypeError("a cast would lose the mask of a masked array; pass .filled() or .data")
    return np.asarray(x if isinstance(x, (np.ndarray, np.generic)) else memoryview(x))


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
