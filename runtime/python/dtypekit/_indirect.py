"""The casts that the extension does not do by itself, and the look-ups that it caches."""

from typing import Any

import numpy as np

from . import _frameworks, _native, _numpy
from ._frameworks import stored
from ._libraries import library_of
from ._native import CastReport, DTypeInfo, Options
from ._packed import BYTE, PackedArray, size_bytes
from ._registry import Registry, info
from ._view import View, common_gpu
from .enums import Overflow, Rounding

numpy_dtype = _numpy.find_dtype


def _is_swapped(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and not dtype.isnative


def direct_info(dtype: object) -> DTypeInfo | None:
    return None if _is_swapped(dtype) else info(dtype)


def look_up(dtype: object, registry: Registry) -> object:
    return dtype if _is_swapped(dtype) else info(dtype, registry)


def _mode(modes: type[Rounding] | type[Overflow], value: object) -> int:
    if isinstance(value, str):
        return int(modes.from_name(value))
    # By name, so that the enums generated from a user's schema work too.
    if isinstance(value, int) and type(value).__name__ == modes.__name__:
        return int(modes(value))
    raise TypeError(f"{value!r} is neither a {modes.__name__} nor the name of one")


def rounding_value(value: object) -> int:
    return _mode(Rounding, value)


def overflow_value(value: object) -> int:
    return _mode(Overflow, value)


def _view(x: Any, *, writing: bool) -> View:
    if isinstance(x, PackedArray):
        return x._view(writing=writing)
    return library_of(x).view(x, writing=writing)


def run(src: View, dst: View, options: Options, report: bool = False) -> CastReport | None:
    return _native.run(src, dst, options, common_gpu([src, dst]), report)


def _cast_into(
    src: View, to: DTypeInfo, out: Any, options: Options, report: bool
) -> CastReport | None:
    dst = _view(out, writing=True)
    if dst.dtype != to:
        raise TypeError(
            f"out holds {dst.dtype}, not {to}; to write plain bytes, wrap them in a PackedArray"
        )
    counts = run(src, dst, options, report)
    if not isinstance(out, PackedArray) and library_of(out) is _numpy:
        array = _numpy.as_array(out)
        if _is_swapped(array.dtype):  # then `dst` is a copy
            array[...] = _numpy.swapped(np.asarray(dst.owner))
    return counts


def _cast(
    x: Any, dtype: object, out: Any, packed: bool, options: Options, report: bool
) -> tuple[Any, CastReport | None]:
    to = info(dtype)
    src = _view(x, writing=False)
    if out is not None:
        return out, _cast_into(src, to, out, options, report)

    like = stored(x)
    library = library_of(like)
    if _is_swapped(dtype) and (packed or library is not _numpy):
        raise TypeError(f"only a NumPy array can have the byte order of {dtype!r}")
    result = None if packed else library.empty(like, src.shape, to)
    if result is not None:
        counts = run(src, _view(result, writing=True), options, report)
        return library.adopt(like, _numpy.swapped(result) if _is_swapped(dtype) else result), counts

    data = library.empty(like, (size_bytes(to, src.shape),), BYTE)
    raw = _view(data, writing=True)
    dst = View(raw.owner, raw.address, to, False, src.shape, None, raw.gpu)
    counts = run(src, dst, options, report)
    return PackedArray(library.adopt(like, data), to, src.shape), counts


def cast(
    x: Any,
    dtype: object,
    *,
    out: Any = None,
    packed: bool = False,
    report: bool = False,
    **modes: Any,
) -> Any:
    """Gets only the arguments that are not None."""
    x = _numpy.of_numbers(x)
    if packed and out is not None and not isinstance(out, PackedArray):
        raise TypeError("with packed=True, out must be a PackedArray")
    noise = _frameworks.noise_now(
        x, modes.get("rounding"), modes.get("seed"), modes.get("first_index", 0)
    )
    if operators := _frameworks.operators_for(stored(x), stored(out), is_needed=noise is None):
        modes["seed"] = _frameworks.drawn(noise, modes.get("seed"))
        return operators.cast(x, dtype, out=out, packed=packed, report=report, **modes)
    assert noise is not None
    modes["seed"], modes["first_index"] = noise
    result, counts = _cast(x, dtype, out, packed, Options(**modes), bool(report))
    return (result, counts) if report else result
