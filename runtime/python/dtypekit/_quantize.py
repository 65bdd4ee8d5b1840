"""The calls of `quantize` and `dequantize` that native/plans.cc has no plan for.

They allocate the arrays, and leave every value to the extension.
"""

import math
import operator
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from . import _frameworks, _native
from ._indirect import _view, overflow_value, rounding_value, run
from ._libraries import library_of
from ._native import DTypeInfo, cast
from ._native import dequantize as dequantize
from ._native import quantize as quantize
from ._packed import BYTE, PackedArray, size_bytes
from ._plans import remember
from ._quantized import (
    FLOAT32,
    Description,
    QuantizedArray,
    Shape,
    Spec,
    choice,
    is_contiguous,
    is_on_gpu,
    same_axes,
    stored_bits,
    with_dtype_of,
)
from ._registry import Registry, info
from ._typing import Seed
from ._view import Library, View, common_gpu
from .enums import Overflow, OverflowName, Rounding, RoundingName, ScaleRule, ScaleRuleName

if TYPE_CHECKING:
    from ._native import _Quantized


def _is_tensor_scale(value: float) -> bool:
    return 2.0**-149 <= value < math.inf


def _modes(
    rounding: object, overflow: object, noise: tuple[int, int], num_threads: int | None
) -> tuple[int, int, int, int, int]:
    threads = 0 if num_threads is None else operator.index(num_threads)
    if not 0 <= threads < 2**31:
        raise ValueError("num_threads is negative or too large")
    return (
        0 if rounding is None else rounding_value(rounding),
        0 if overflow is None else overflow_value(overflow),
        *noise,
        threads,
    )


def _operand(spec: Spec, views: dict[str, View], tensor_scale: Any) -> "_Quantized":
    # An empty array may have no address, which would mean that there are no zero points.
    addresses = [(views[role].address or 1) if role in views else 0 for role in spec.roles]
    on_gpu = views["tensor_scale"].address if "tensor_scale" in views else 0
    scale = 1.0 if tensor_scale is None or on_gpu else tensor_scale
    return spec.layout, addresses, scale, on_gpu, tensor_scale is not None


def _row_major(x: Any) -> View:
    """The values themselves if they lie in order and packed, or else such a copy."""
    view = _view(x, writing=False)
    if is_contiguous(view) and stored_bits(view) == view.dtype.width_bits:
        return view
    return _view(cast(x, view.dtype, packed=True), writing=False)


def allocate(library: Library, like: Any, dtype: DTypeInfo, shape: Shape) -> View:
    """A row-major array of `dtype`, or of its bytes if it is packed or the library lacks it."""
    # Given an array of the same shape, a library would copy its order of axes.
    if len(shape) > 1 and getattr(like, "shape", None) == shape:
        like = library.empty(like, (0,), BYTE)
    array: Any = library.empty(like, shape, dtype) if dtype.width_bits >= 8 else None
    held = dtype if array is not None else BYTE
    if array is None:
        rows = shape[:-1] if shape and shape[-1] * dtype.width_bits % 8 == 0 else ()
        array = library.empty(like, (*rows, size_bytes(dtype, shape[len(rows) :])), BYTE)
    return View(array, library.address(array), held, False, shape, None)


def _as_array(given: Any) -> Any:
    return np.asarray(given) if isinstance(given, int | float | list | tuple) else given


def _fill(role: str, given: Any, dtype: DTypeInfo, shape: Shape, dst: View) -> None:
    view = _view(given, writing=False)
    if not same_axes(view.shape, shape):
        raise ValueError(
            f"{role} has the shape {view.shape}, but block and axis call for {shape}; "
            "without either, there is one for the whole array"
        )
    if role == "zero_points" and view.dtype.exponent_bits:
        raise TypeError(f"zero_points must be integers, not {view.dtype}")
    # Bytes stand for the codes of an 8-bit float, as in checkpoints.
    are_codes = role == "scales" and view.dtype == BYTE and dtype.width_bits == 8
    data = cast(given, BYTE if are_codes else dtype, overflow="error", packed=True).data
    src = _view(data, writing=False)
    if src.gpu is None and dst.gpu is not None:
        _native.upload(src.address, dst.address, src.shape[0], dst.gpu)
    else:
        run(src, dst._replace(dtype=BYTE, shape=src.shape), _native.Options())


def _importance(given: Any, shape: Shape) -> View:
    weights = np.asarray(given) if isinstance(given, list | tuple) else given
    view = _row_major(cast(weights, FLOAT32))
    if view.gpu is not None:
        raise ValueError("importance must be on the CPU")
    if view.shape not in (shape, shape[-1:]):
        raise ValueError(
            f"importance has the shape {view.shape}; it must be {shape[-1:]} or {shape}"
        )
    return view


def quantize_unplanned(
    x: Any,
    format: object,
    *,
    scale_rule: ScaleRule | ScaleRuleName | None = None,
    scales: Any = None,
    zero_points: Any = None,
    tensor_scale: Any = None,
    importance: Any = None,
    multiply_by_reciprocal: bool = False,
    precision: object = None,
    rounding: Rounding | RoundingName | None = None,
    overflow: Overflow | OverflowName | None = None,
    seed: Seed = None,
    first_index: int = 0,
    num_threads: int | None = None,
    report: bool = False,
    **description: Unpack[Description],
) -> QuantizedArray[Any]:
    noise = _frameworks.noise_now(x, rounding, seed, first_index)
    like = x.data if isinstance(x, QuantizedArray | PackedArray) else x
    others = scales, zero_points, tensor_scale, getattr(x, "_source", None)
    if operators := _frameworks.operators_for(like, *others, is_needed=noise is None):
        if importance is not None:
            raise ValueError("importance cannot be traced or differentiated; pass plain arrays")
        return operators.quantize(  # type: ignore[no-any-return]
            x, format, scale_rule=scale_rule, scales=scales, zero_points=zero_points,
            tensor_scale=tensor_scale, multiply_by_reciprocal=multiply_by_reciprocal,
            precision=precision, rounding=rounding, overflow=overflow, first_index=first_index,
            seed=_frameworks.drawn(noise, seed), num_threads=num_threads, report=report,
            **description,
        )  # fmt: skip
    assert noise is not None
    library = library_of(like)
    held = x._views() if isinstance(x, QuantizedArray) else {"data": _row_major(x)}
    shape = x.shape if isinstance(x, QuantizedArray) else held["data"].shape
    gpu = held["data"].gpu
    has_given_scale = tensor_scale is not None
    spec = with_dtype_of(scales, format, shape, description)

    are_given = (part is not None for part in (scales, zero_points, tensor_scale))
    rule, has_zero_points = spec.resolve_rule(choice(ScaleRule, scale_rule), *are_given)
    # Fetching it as a float would mean waiting.
    stays_on_gpu = gpu is not None and (tensor_scale is None or is_on_gpu(tensor_scale))
    if tensor_scale is not None and not stays_on_gpu:
        tensor_scale = float(tensor_scale)
        if not _is_tensor_scale(tensor_scale):
            raise ValueError(f"tensor_scale is {tensor_scale}; it must be positive and finite")

    parts = spec.parts(has_zero_points)
    if spec.has_tensor_scale and stays_on_gpu:
        parts["tensor_scale"] = FLOAT32, ()
    views = {role: allocate(library, like, *part) for role, part in parts.items()}
    if zero_points is not None:
        # The elements' range may be narrower than that of the zero points' dtype.
        cast(_as_array(zero_points), spec.dtype, overflow="error", packed=True)
    for role, given in (
        ("scales", scales),
        ("zero_points", zero_points),
        ("tensor_scale", tensor_scale),
    ):
        if given is not None and role in parts:
            _fill(role, _as_array(given), *parts[role], views[role]._replace(gpu=gpu))

    options = (
        int(rule),
        0.0 if tensor_scale is None or scales is not None or stays_on_gpu else tensor_scale,
        bool(multiply_by_reciprocal),
        0 if precision is None else info(precision).id,
        *_modes(rounding, overflow, noise, num_threads),
        gpu,
    )
    weights = None if importance is None else _importance(importance, shape)
    tensor_scale, errors = _native.quantize_into(
        _operand(x._spec, held, x.tensor_scale)
        if isinstance(x, QuantizedArray)
        else (held["data"].dtype, held["data"].address),
        _operand(spec, views, tensor_scale),
        options,
        0 if weights is None else weights.address,
        0 if weights is None else math.prod(weights.shape),
        bool(report),
    )
    arrays = {role: library.adopt(like, view.owner) for role, view in views.items()}
    buffers = [arrays.get(role) for role in spec.roles]
    if scales is None and zero_points is None and importance is None:
        key = (
            format, scale_rule, has_given_scale or None, bool(multiply_by_reciprocal) or None,
            precision, rounding, overflow, num_threads,
            *map(description.get, ("block", "axis", "scale_dtype", "recipe", "registry")),
        )  # fmt: skip
        remember(key, spec, options, [x], buffers)
    kept = arrays.get("tensor_scale", tensor_scale) if spec.has_tensor_scale else None
    return QuantizedArray._of_slots(spec, buffers, kept, errors)


def dequantize_unplanned(
    q: QuantizedArray[Any],
    dtype: object = "float32",
    *,
    out: Any = None,
    rounding: Rounding | RoundingName | None = None,
    overflow: Overflow | OverflowName | None = None,
    seed: Seed = None,
    first_index: int = 0,
    num_threads: int | None = None,
    registry: Registry | None = None,
) -> Any:
    if not isinstance(q, QuantizedArray):
        raise TypeError(f"a {type(q).__name__} has no scales; wrap it in a QuantizedArray")
    noise = _frameworks.noise_now(q, rounding, seed, first_index)
    buffers = q._slots()
    others = *buffers[1:], q.tensor_scale, q._source, out
    if operators := _frameworks.operators_for(q.data, *others, is_needed=noise is None):
        return operators.dequantize(
            q, dtype, out=out, rounding=rounding, overflow=overflow, first_index=first_index,
            seed=_frameworks.drawn(noise, seed), num_threads=num_threads, registry=registry,
        )  # fmt: skip
    assert noise is not None
    to = info(dtype, registry)
    held = q._views()
    options = 0, 0.0, False, 0, *_modes(rounding, overflow, noise, num_threads), held["data"].gpu
    library = library_of(q.data)
    if out is not None:
        view = _view(out, writing=True)
        common_gpu([held["data"], view])
        if (view.dtype, view.shape) != (to, q.shape):
            raise ValueError(
                f"out must be {to} of shape {q.shape}, not {view.dtype} of {view.shape}"
            )
        is_native = getattr(getattr(out, "dtype", None), "isnative", True)
        if not (is_native and is_contiguous(view) and stored_bits(view) == to.width_bits):
            raise ValueError("out must be contiguous, packed and in the machine's byte order")
    else:
        view = allocate(library, q.data, to, q.shape)
    src = _operand(q._spec, held, q.tensor_scale)
    _native.dequantize_into(src, (to, view.address), options)
    if view.dtype == to:
        written = view.owner if out is None else out
        key = dtype, rounding, overflow, num_threads, registry
        remember(key, q._spec, options, buffers, [written])
    if out is not None:
        return out
    made: Any = view.owner
    if view.dtype == to:
        return library.adopt(q.data, made)
    return PackedArray(library.adopt(q.data, made.reshape(-1)), to, q.shape)


# For the message about a wrong argument.
quantize_unplanned.__qualname__ = "quantize"
dequantize_unplanned.__qualname__ = "dequantize"
