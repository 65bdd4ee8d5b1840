"""The public functions on tensors, in terms of the operators of _torch_ops.py.

torch.compile traces these in their place. It cannot look into dtypes, registries or the extension,
so all that work lies in the functions of CONSTANT, which it calls once while it traces.
"""

from typing import Any

import torch
from torch import Tensor
from torch.fx.experimental.symbolic_shapes import guard_scalar

from . import _graph, _indirect, _quantize, _round, _text, _torch
from ._formats import CustomBlockFormat
from ._frameworks import is_stochastic, stored
from ._native import DTypeInfo
from ._packed import PackedArray
from ._quantized import QuantizedArray, Spec
from ._registry import Registry, info
from ._torch_ops import OPS, call

_EXACT_SCALES = torch.float64  # for Python's numbers, which `quantize` then rounds once


def _constant_texts(format: object, registry: Registry | None, **options: Any) -> tuple[str, str]:
    return _text.of_format(format, registry), _text.of_options(options, registry)


def _draws(rounding: object) -> bool:
    return is_stochastic(rounding)


def _result_type(text: str) -> tuple[Any, Any, int]:
    to = info(_text.to_format(text))
    return to, _torch.find_dtype(to), to.width_bits


def _check_names(*names: str) -> None:
    _round.check_names(names)


def _with_grad_texts(options: str, grad_format: str, grad_options: str) -> str:
    added = {"grad_format": grad_format, "grad_options": grad_options}
    return _text.of_options(_text.to_options(options) | added)


def _plan(*arguments: Any) -> tuple[Spec, tuple[str, ...]]:
    plan = _graph.plan_quantize(*arguments)
    return plan.spec, tuple(role for role in _graph.roles_of(plan.spec) if role in plan.parts)


def _roles(spec: str) -> tuple[str, ...]:
    return _graph.roles_of(_graph.to_spec(spec))


CONSTANT = _constant_texts, _draws, _result_type, _check_names, _with_grad_texts, _plan, _roles


def _specialize(value: Any) -> Any:
    """Ties the graph to a number that the compiler would have left open, as it may have changed."""
    if type(value) in (list, tuple):
        return tuple([_specialize(item) for item in value])
    return guard_scalar(value) if type(value) in (int, float) else value


def as_constant(value: object) -> object:
    """An object that a constant function made cannot be passed to another, but its text can."""
    return value._text if isinstance(value, (DTypeInfo, CustomBlockFormat)) else _specialize(value)


def _texts(format: object, registry: Registry | None, **options: Any) -> tuple[str, str]:
    constants = {name: as_constant(value) for name, value in options.items()}
    return _constant_texts(as_constant(format), registry, **constants)


def _signed(number: Any) -> Any:
    if not 0 <= number <= 2**64 - 1:
        raise ValueError("seed or first_index is negative or too large")
    return number if number <= 2**63 - 1 else number - 2**64


def _noise(draws: bool, seed: Any, first_index: int) -> tuple[Tensor | None, int]:
    """The seed is drawn by an operator of the graph, so each call of that has its own."""
    if not draws:
        return None, 0
    if seed is None:
        is_eager_on_gpu = not torch.compiler.is_compiling() and torch.cuda.is_initialized()
        if is_eager_on_gpu and torch.cuda.is_current_stream_capturing():
            raise ValueError(
                "a captured CUDA graph would repeat its noise; give a seed to allow it"
            )
        seed = _torch.random_seed()
    elif not isinstance(seed, Tensor):
        seed = torch.full((), _signed(seed), dtype=torch.int64, device="cpu")
    elif seed.is_floating_point() or seed.numel() != 1:
        raise TypeError("a tensor that serves as seed must hold one integer")
    return seed.to(torch.int64), _signed(first_index)


def _into(out: Any, result: Any) -> Any:
    if not isinstance(stored(out), Tensor):
        raise TypeError("out must be a tensor, since the source is traced or requires grad")
    if isinstance(out, PackedArray) != isinstance(result, PackedArray) or out.dtype != result.dtype:
        raise TypeError(f"out holds {out.dtype}, not {result.dtype}")
    if out.shape != result.shape:
        raise ValueError(f"out has the shape {tuple(out.shape)}, not {tuple(result.shape)}")
    if isinstance(out, PackedArray):
        out.data.copy_(result.data)
    else:
        out.copy_(result)
    return out


def cast(
    x: Any,
    dtype: object,
    *,
    out: Any = None,
    packed: bool = False,
    report: bool = False,
    seed: Any = None,
    first_index: int = 0,
    registry: Registry | None = None,
    rounding: object = None,
    overflow: object = None,
    num_threads: int | None = None,
    discard_imaginary: bool = False,
) -> Any:
    to, own, _ = _result_type(_texts(dtype, registry)[0])
    packed = packed or isinstance(out, PackedArray)
    if isinstance(x, PackedArray):
        data, source, shape = x.data, x.dtype, x.shape
    else:
        if isinstance(out, Tensor) and not (_torch.holds_pairs(x.dtype) or _torch.holds_pairs(own)):
            x = x.expand(out.shape)
        data, source, shape = x, None, _torch.shape_of(x)
    modes = {
        "rounding": rounding,
        "overflow": overflow,
        "num_threads": num_threads,
        "discard_imaginary": discard_imaginary,
        "packed": packed,
    }
    noise = _noise(_draws(rounding), seed, first_index)
    counts = _report(_indirect.cast, x, to, noise, modes)[1] if report else None
    texts = _texts(dtype, registry, source=source, **modes)
    result = call("cast", data, *texts, *noise, None if source is None else list(shape))
    if result.dtype != own or packed:
        result = PackedArray._of(result, to, shape)
    if out is not None:
        result = _into(out, result)
    return (result, counts) if report else result


def _report(function: Any, x: Any, format: object, noise: Any, modes: dict[str, Any]) -> Any:
    """A report is no tensor, so it takes a call of its own, outside of autograd."""
    values = x.detach() if isinstance(x, Tensor) else x
    if torch.compiler.is_compiling() or _torch.needs_operators([stored(values)]):
        raise RuntimeError("report=True cannot be traced or transformed; call it on plain tensors")
    seed = None if noise[0] is None else int(noise[0]) % 2**64
    with torch.no_grad():
        return function(
            values, format, report=True, seed=seed, first_index=noise[1] % 2**64, **modes
        )


def round_through(
    x: Tensor,
    format: object,
    *,
    seed: Any = None,
    first_index: int = 0,
    zero_clipped_grad: bool = False,
    grad_format: object = None,
    grad_options: dict[str, Any] | None = None,
    registry: Registry | None = None,
    **options: Any,
) -> Any:
    _check_names(*options, *(grad_options or {}))
    format_text, text = _texts(format, registry, zero_clipped_grad=zero_clipped_grad, **options)
    draws = _draws(options.get("rounding"))
    if grad_format is not None:
        for_grad = grad_options or {}
        text = _with_grad_texts(text, *_texts(grad_format, registry, **for_grad))
        draws = draws or _draws(for_grad.get("rounding"))
    return call("round_through", x, format_text, text, *_noise(draws, seed, first_index))[0]


def _as_tensor(given: Any, dtype: Any) -> Any:
    if given is None:
        return None
    if not isinstance(given, Tensor):
        is_plain = isinstance(given, int | float | list | tuple)
        return torch.as_tensor(given, dtype=dtype if is_plain else None, device="cpu")
    if given.requires_grad and torch.is_grad_enabled():
        raise ValueError("scales get no gradient here; pass .detach()")
    return given


def quantize(
    x: Any,
    format: object,
    *,
    scales: Any = None,
    zero_points: Any = None,
    tensor_scale: Any = None,
    seed: Any = None,
    first_index: int = 0,
    report: bool = False,
    registry: Registry | None = None,
    **options: Any,
) -> QuantizedArray[Any]:
    if isinstance(x, QuantizedArray):
        x = dequantize(x)
    given = (
        _as_tensor(scales, _EXACT_SCALES),
        _as_tensor(zero_points, None),
        _as_tensor(tensor_scale, torch.float32),
    )
    noise = _noise(_draws(options.get("rounding")), seed, first_index)
    errors = None
    if report:
        chosen = dict(zip(_graph.PARTS[1:], given, strict=True), registry=registry)
        errors = _report(_quantize.quantize, x, format, noise, options | chosen).report
    if isinstance(x, PackedArray):
        x, options = x.data, options | {"source": x.dtype, "shape": x.shape}
    texts = _texts(format, registry, **options)
    # A quantized array's description holds its shape, so a graph serves one shape.
    shape = tuple([size.__index__() for size in _torch.shape_of(x)])
    spec, roles = _plan(shape, *texts, *_graph.sketch(*given))
    made = dict(zip(roles, OPS.quantize.default(x.detach(), *texts, *noise, *given), strict=True))
    q = _graph.assemble(spec, made, _gradient_source(x))
    q.report = errors
    return q


def _gradient_source(x: Tensor) -> Tensor | None:
    """What dequantize is to pass its gradient to."""
    is_transformed = (
        torch._C._are_functorch_transforms_active() or torch.autograd.forward_ad._current_level >= 0
    )
    wants_gradient = is_transformed or (x.requires_grad and torch.is_grad_enabled())
    return x if wants_gradient and x.is_floating_point() else None


def dequantize(
    q: QuantizedArray[Any],
    dtype: object = "float32",
    *,
    out: Any = None,
    seed: Any = None,
    first_index: int = 0,
    registry: Registry | None = None,
    **modes: Any,
) -> Any:
    texts = _texts(dtype, registry, **modes)
    to, own, width_bits = _result_type(texts[0])
    held = _graph.parts_of(q)
    parts = [_as_tensor(held.get(role), torch.float32) for role in _roles(q._spec.text)]
    noise = _noise(_draws(modes.get("rounding")), seed, first_index)
    result = call("dequantize", q._source, *texts, *noise, q._spec.text, *parts)
    if own is None or width_bits < 8:
        result = PackedArray._of(result, to, q.shape)
    return result if out is None else _into(out, result)
