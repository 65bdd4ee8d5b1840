"""Tells which library an array belongs to."""

import functools
import sys
from typing import Any

import numpy as np

from . import _dlpack, _numpy
from ._view import Library

# What the extension can read by itself. _torch.py adds its own.
DIRECT_TYPES: set[type] = {np.ndarray}


@functools.cache
def torch_library() -> Any:
    """An import statement would take a microsecond each time."""
    from . import _torch

    return _torch


def library_of(x: Any) -> Library:
    if isinstance(x, (np.ndarray, np.generic)):
        return _numpy
    if isinstance(x, getattr(sys.modules.get("torch"), "Tensor", ())):
        library: Library = torch_library()
        return library
    if isinstance(x, getattr(sys.modules.get("cupy"), "ndarray", ())):
        from . import _cupy

        return _cupy
    if hasattr(x, "__dlpack__"):
        return _dlpack
    try:
        memoryview(x).release()
    except TypeError:
        raise TypeError(
            f"a {type(x).__name__} is not an array: it has neither DLPack nor the buffer protocol"
        ) from None
    return _numpy
