"""The public functions on JAX's tracers, as calls of native/xla.cc on XLA's own buffers.

Only values cross that interface. Each gradient is attached afterwards, in JAX's own terms.
"""

import functools
import json
import math
import operator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from . import _graph, _native, _numpy, _round, _text, _trees
from ._frameworks import GRAD_SEED_BITS, is_stochastic
from ._native import DTypeInfo, Operation, Options
from ._packed import BYTE, PackedArray, size_bytes
from ._quantized import QuantizedArray, Shape, same_axes
from ._registry import Registry, info

_TARGET = "dtypekit"


def is_traced(*arrays: object) -> bool:
    return any(isinstance(x, jax.core.Tracer) for x in arrays)


def is_staging() -> bool:
    """Whether work on plain arrays is being recorded, as under `jit` and `scan`."""
    return is_traced(jax.lax.iota(np.int32, 1))


@functools.cache
def _register_target() -> None:
    if not hasattr(_native, "xla_handler"):
        raise RuntimeError("this dtypekit was built without jaxlib, so JAX cannot trace it")
    jax.ffi.register_ffi_target(_TARGET, _native.xla_handler, platform="cpu")


def _run(
    operation: Operation,
    description: object,
    noise: Any,
    operands: dict[str, Any],
    results: dict[str, Any],
    slots: tuple[str, ...] = (),
) -> dict[str, Any]:
    """`description` must tell the operation from every other. `slots` has a spec's roles."""
    _register_target()
    buffers = [str(slots.index(name)) if name in slots else name for name in (*operands, *results)]
    text = json.dumps([_native.version, description, buffers])
    _native.register_for_xla(text, operation, buffers)
    call = jax.ffi.ffi_call(_TARGET, list(results.values()), vmap_method="broadcast_all")
    made = call(noise, *map(jax.lax.stop_gradient, operands.values()), description=text)
    return dict(zip(results, made, strict=True))


def _words(number: Any, name: str) -> Any:
    """Two of 32 bits, the low one first."""
    if not isinstance(number, jax.Array):
        if not 0 <= operator.index(number) < 2**64:
            raise ValueError(f"{name} is negative or too large")
        return np.array([number], "<u8").view(np.uint32)
    is_raw_key = number.dtype == np.uint32 and number.shape == (2,)
    if name == "seed" and (is_raw_key or jnp.issubdtype(number.dtype, jax.dtypes.prng_key)):
        return jax.random.bits(number, (2,), np.uint32)
    if number.shape or not jnp.issubdtype(number.dtype, np.integer):
        raise TypeError(f"{name} must be one integer, not {number.dtype} of shape {number.shape}")
    high = number >> 32 if number.dtype.itemsize == 8 else 0 * number
    return jnp.stack([number.astype(np.uint32), high.astype(np.uint32)])


def _noise(rounding: object, seed: Any, first_index: Any) -> Any:
    if not is_stochastic(rounding):
        return np.zeros(4, np.uint32)
    if seed is None:
        raise ValueError("under a JAX transformation, stochastic rounding needs a key as its seed")
    return jnp.concatenate([_words(seed, "seed"), _words(first_index, "first_index")])


def _own_dtype(dtype: DTypeInfo) -> Any | None:
    """None where JAX lacks it, is set up without it, or cannot take it from bytes."""
    own = _numpy.find_dtype(dtype)
    if own is None or (dtype.width_bits % 8 and 8 % dtype.width_bits):
        return None
    try:
        return (
            own
            if jax.dtypes.canonicalize_dtype(own) == own and jax.dtypes.result_type(own) == own
            else None
        )
    except (TypeError, ValueError):
        return None


def _room(dtype: DTypeInfo, shape: Shape, as_bytes: bool = False) -> Any:
    own = _own_dtype(dtype) if dtype.width_bits >= 8 and not as_bytes else None
    if own is None:
        return jax.ShapeDtypeStruct(_graph.shape_as_bytes(dtype, shape), np.uint8)
    return jax.ShapeDtypeStruct(shape, own)


def _stored(x: Any) -> tuple[Any, DTypeInfo]:
    """XLA does not say how it lays out values under 8 bits, so those cross as packed bytes."""
    if isinstance(x, PackedArray):
        if x.data.shape != (x.nbytes,) or x.data.dtype != np.uint8:
            raise ValueError(f"{x!r} needs {x.nbytes} bytes as its data")
        return x.data, x.dtype
    dtype = info(x.dtype)
    if dtype.width_bits >= 8:
        return x, dtype
    per_byte = 8 // dtype.width_bits
    values = jnp.pad(jax.lax.stop_gradient(x).reshape(-1), (0, -x.size % per_byte))
    return jax.lax.bitcast_convert_type(values.reshape(-1, per_byte), np.uint8), dtype


@jax.custom_jvp  # type: ignore[untyped-decorator]
def _with_gradient_to(source: Any, values: Any) -> Any:
    return values


@_with_gradient_to.defjvp  # type: ignore[untyped-decorator]
def _straight_through(primals: Any, tangents: Any) -> Any:
    (source, values), (tangent, _) = primals, tangents
    tangent = tangent if jnp.iscomplexobj(values) else jnp.real(tangent)
    return _with_gradient_to(source, values), tangent.astype(values.dtype)


def _attach(source: Any, values: Any) -> Any:
    """`values`, with the gradient of `source`."""
    are_floats = all(
        isinstance(y, jax.Array) and jnp.issubdtype(y.dtype, jnp.inexact) for y in (source, values)
    )
    return _with_gradient_to(source, values) if are_floats else values


def _refuse(out: Any, report: bool) -> None:
    if out is not None:
        raise ValueError("out is read-only, as every JAX array is")
    if report:
        raise RuntimeError(
            "report=True cannot be traced; call it on plain arrays, with an int seed"
        )


def cast(
    x: Any,
    dtype: object,
    *,
    out: Any = None,
    packed: bool = False,
    report: bool = False,
    seed: Any = None,
    first_index: Any = 0,
    **modes: Any,
) -> Any:
    _refuse(out, report)
    (data, source), to, size = _stored(x), info(dtype), math.prod(x.shape)
    operation = Operation.cast(source, to, size, Options(**modes))
    texts = _text.of_format(source), _text.of_format(to), _text.of_options(modes)
    noise = _noise(modes.get("rounding"), seed, first_index)
    room = {"dst": _room(to, x.shape, packed)}
    made = _run(operation, ["cast", size, *texts], noise, {"src": data}, room)["dst"]
    own = None if packed else _own_dtype(to)
    if own is None:
        return PackedArray._of(made.reshape(-1), to, x.shape)
    if to.width_bits < 8:
        made = jax.lax.bitcast_convert_type(made, own).reshape(-1)[:size].reshape(x.shape)
    return _attach(x, made)


def _rounded(x: Any, format: str, options: str, noise: Any, marks: bool = False) -> dict[str, Any]:
    modes = _text.to_options(options)
    operation = _round.operation_for(x.dtype, x.shape, _text.to_format(format), None, **modes)
    room = {"dst": jax.ShapeDtypeStruct(x.shape, x.dtype)}
    if marks:
        room["clipped"] = jax.ShapeDtypeStruct(x.shape, bool)
    description = "round_through", x.dtype.name, x.shape, format, options
    return _run(operation, description, noise, {"src": x}, room)


@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _with_rounded_gradient(format: str, options: str, values: Any, noise: Any) -> Any:
    return values


def _round_gradient(format: str, options: str, noise: Any, grad: Any) -> tuple[Any, None]:
    return _attach(grad, _rounded(grad, format, options, noise)["dst"]), None


_with_rounded_gradient.defvjp(lambda _f, _o, values, noise: (values, noise), _round_gradient)


def round_through(
    x: Any,
    format: object,
    *,
    seed: Any,
    first_index: Any,
    zero_clipped_grad: bool,
    grad_format: object,
    grad_options: dict[str, Any] | None,
    registry: Registry | None,
    **options: Any,
) -> Any:
    for_grad = grad_options or {}
    _round.check_names([*options, *for_grad])
    texts = _text.of_format(format, registry), _text.of_options(options, registry)
    noise = _noise(options.get("rounding"), seed, first_index)
    made = _rounded(x, *texts, noise, zero_clipped_grad)
    source = jnp.where(made["clipped"], jax.lax.stop_gradient(x), x) if zero_clipped_grad else x
    result = _attach(source, made["dst"])
    if grad_format is None:
        return result
    texts = _text.of_format(grad_format, registry), _text.of_options(for_grad, registry)
    flips = np.array([GRAD_SEED_BITS, 0], "<u8").view(np.uint32)
    noise = _noise(for_grad.get("rounding"), seed, first_index) ^ flips
    return _with_rounded_gradient(*texts, result, noise)


def _given(role: str, given: Any, dtype: DTypeInfo, shape: Shape) -> Any:
    """As the array that a quantized one holds."""
    if not isinstance(given, jax.Array):
        given = np.asarray(given)
    if not same_axes(given.shape, shape):
        raise ValueError(f"{role} has the shape {given.shape}, but block and axis call for {shape}")
    if role == "zero_points" and info(given.dtype).exponent_bits:
        raise TypeError(f"zero_points must be integers, not {given.dtype}")
    # Bytes stand for the codes of an 8-bit float, as in checkpoints.
    if role == "scales" and info(given.dtype) == BYTE and dtype.width_bits == 8:
        dtype, room = BYTE, _room(dtype, shape)
        return jnp.asarray(given).view(room.dtype).reshape(room.shape)
    room = _room(dtype, shape)
    held = _native.cast(given, dtype, overflow="error", packed=True).data
    return jnp.asarray(held).view(room.dtype).reshape(room.shape)


def quantize(
    x: Any,
    format: object,
    *,
    scales: Any,
    zero_points: Any,
    tensor_scale: Any,
    seed: Any,
    first_index: Any,
    report: bool,
    registry: Registry | None = None,
    **options: Any,
) -> QuantizedArray[Any]:
    _refuse(None, report)
    if isinstance(x, QuantizedArray):
        x = dequantize(x)
    data, source = _stored(x)
    if scales is not None and not isinstance(scales, jax.Array):
        scales = np.asarray(scales)
    texts = _text.of_format(format, registry), _text.of_options(options, registry)
    sketch = _graph.sketch(scales, zero_points, tensor_scale)
    spec, rule, parts = _graph.plan_quantize(x.shape, *texts, *sketch)
    chosen = {"scales": scales, "zero_points": zero_points}
    given = {k: _given(k, value, *parts[k]) for k, value in chosen.items() if value is not None}
    operands = {"src": data, **given}
    if tensor_scale is not None:
        operands["given_tensor_scale"] = jnp.asarray(tensor_scale, np.float32).reshape(())
    precision = options.get("precision")
    operation = Operation.quantize(
        spec.layout,
        source,
        Options(**options),
        rule,
        bool(options.get("multiply_by_reciprocal")),
        0 if precision is None else info(precision).id,
    )
    description = "quantize", _text.of_format(source), spec.text, int(rule), texts[1]
    room = {role: _room(*part) for role, part in parts.items() if role not in given}
    noise = _noise(options.get("rounding"), seed, first_index)
    made = given | _run(operation, description, noise, operands, room, spec.roles)
    return _graph.assemble(spec, made, x if is_traced(x) else None)


def dequantize(
    q: QuantizedArray[Any],
    dtype: object = "float32",
    *,
    out: Any = None,
    seed: Any = None,
    first_index: Any = 0,
    registry: Registry | None = None,
    **modes: Any,
) -> Any:
    _refuse(out, False)
    spec, to = q._spec, info(dtype, registry)
    operands = {role: jnp.asarray(part) for role, part in _graph.parts_of(q).items()}
    for role, (kind, shape) in spec.parts(q.zero_points is not None).items():
        if (part := operands.get(role)) is None:
            continue  # the library knows whether it is optional
        is_alike = spec.has_layout or info(part.dtype) in (kind, BYTE)
        if not is_alike or part.nbytes != size_bytes(kind, shape):
            raise ValueError(
                f"{role} must be packed {kind} of shape {shape}, not {part.dtype} of {part.shape}"
            )
    if spec.has_tensor_scale:
        operands["tensor_scale"] = jnp.asarray(q.tensor_scale, np.float32).reshape(())
    operation = Operation.dequantize(spec.layout, to, Options(**modes), 0, False, 0)
    description = "dequantize", spec.text, _text.of_format(to), _text.of_options(modes)
    noise = _noise(modes.get("rounding"), seed, first_index)
    made = _run(
        operation, description, noise, operands, {"dst": _room(to, spec.shape)}, spec.roles
    )["dst"]
    if to.width_bits < 8 or _own_dtype(to) is None:
        return PackedArray._of(made.reshape(-1), to, spec.shape)
    return _attach(q._source, made)


def _register_node(kind: type, flatten: Any, unflatten: Any) -> None:
    def with_keys(node: object) -> tuple[list[Any], str]:
        leaves, context = flatten(node)
        return [(jax.tree_util.GetAttrKey(name), leaf) for name, leaf in leaves.items()], context

    jax.tree_util.register_pytree_with_keys(kind, with_keys, unflatten)


for _node in _trees.NODES:
    _register_node(*_node)
