"""CuPy arrays. Imported only once one has been seen."""

import functools
from typing import Any

import cupy
import numpy as np

from . import _dlpack, _numpy
from ._native import DTypeInfo
from ._view import View

_NO_ORDERING = -1  # DLPack's stream for a consumer that works on the producer's own


def view(x: Any, *, writing: bool) -> View:
    described, _ = _dlpack.describe(x.__dlpack__(stream=_NO_ORDERING, max_version=(1, 3)))
    gpu = x.device.id, cupy.cuda.get_current_stream(x.device.id).ptr
    # DLPack counts strides in elements, which those of a record's field are not.
    return described._replace(strides_bits=tuple(8 * step for step in x.strides), gpu=gpu)


@functools.cache
def _find_dtype(dtype: DTypeInfo) -> np.dtype[Any] | None:
    own = _numpy.find_dtype(dtype)
    try:
        is_kept = own is not None and view(cupy.empty(1, own), writing=True).dtype == dtype
    except (BufferError, TypeError, ValueError):
        return None
    return own if is_kept else None


def empty(like: Any, shape: tuple[int, ...], dtype: DTypeInfo) -> Any | None:
    with like.device:
        own = _find_dtype(dtype)
        if own is None:
            return None
        return cupy.empty_like(like, own) if like.shape == shape else cupy.empty(shape, own)


def address(new: Any) -> int:
    return int(new.data.ptr)


def adopt(like: Any, filled: Any) -> Any:
    return filled
