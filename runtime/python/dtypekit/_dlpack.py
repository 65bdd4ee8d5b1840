"""Any other library with DLPack, such as JAX. Results reach it through its array namespace."""

import functools
import math
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native, _numpy
from ._native import DTypeInfo
from ._registry import BUILTIN, info
from ._view import View
from .dtype import DType
from .foreign_codes import Ecosystem

_ALIGNMENT = 64  # JAX copies memory that has less

address = _numpy.address


def describe(capsule: object) -> tuple[View, bool]:
    """A view, on the default stream if it is a GPU's, and whether it may be written."""
    start, number, shape, strides, padded, writable, gpu = _native.describe_dlpack(capsule)
    dtype = BUILTIN[number]
    bits = max(dtype.width_bits, 8) if padded else dtype.width_bits
    steps = tuple(bits * step for step in strides)
    place = None if gpu is None else (gpu, 0)
    return View(capsule, start, dtype, padded, shape, steps, place), writable


@functools.cache
def _crosses_dlpack(own: np.dtype[Any]) -> bool:
    """It lacks some dtypes, and libraries disagree on those under 8 bits, but not on ml_dtypes."""
    dtype = info(own)
    return dtype.width_bits >= 8 and Ecosystem.DLPACK.to_name(DType(dtype.id)) is not None


def view(x: Any, *, writing: bool) -> View:
    own = getattr(x, "dtype", None)
    if isinstance(own, np.dtype) and not _crosses_dlpack(own) and not writing:
        return _numpy.view(np.asarray(x), writing=False)
    try:
        capsule = x.__dlpack__(max_version=(1, 3))
    except TypeError:  # from before DLPack 1
        capsule = x.__dlpack__()
    described, writable = describe(capsule)
    if writing and not writable:
        raise ValueError("out is read-only, or its DLPack is too old to say otherwise")
    if described.gpu is not None:
        raise ValueError(
            f"the {type(x).__name__} is on a GPU, where dtypekit knows the streams of PyTorch and "
            "CuPy only; pass it through the from_dlpack of either"
        )
    return described


def _keeps(like: Any, own: np.dtype[Any]) -> bool:
    """JAX, for one, turns float64 into float32 unless it is set up otherwise."""
    try:
        taken = adopt(like, np.empty(0, own))
    except (TypeError, ValueError, RuntimeError):
        return False
    return str(taken.dtype).rpartition(".")[2] == own.name


def empty(like: Any, shape: tuple[int, ...], dtype: DTypeInfo) -> NDArray[Any] | None:
    own = _numpy.find_dtype(dtype)
    if own is None or not _keeps(like, own):
        return None
    size_bytes = math.prod(shape) * own.itemsize
    memory = np.empty(size_bytes + _ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % _ALIGNMENT
    return memory[start : start + size_bytes].view(own).reshape(shape)


def adopt(like: Any, filled: NDArray[Any]) -> Any:
    namespace = like.__array_namespace__() if hasattr(like, "__array_namespace__") else np
    if namespace.__name__ == "jax.numpy":  # whose asarray always copies
        return sys.modules["jax"].device_put(filled, like.device, may_alias=True)
    return namespace.asarray(filled)
