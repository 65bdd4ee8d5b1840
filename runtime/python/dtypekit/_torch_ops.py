"""The operators `torch.ops.dtypekit`: kernels, fake kernels, gradients and vmap rules.

Each takes a tensor, a format and options as _text.py writes them, a seed and a first index. It is a
pure function of those, so a compiler may move, merge or repeat it. _torch_calls.py draws the seed.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import _graph, _native, _round, _text, _torch
from ._frameworks import GRAD_SEED_BITS, is_stochastic, stored
from ._packed import BYTE, PackedArray, size_bytes
from ._quantize import dequantize, quantize
from ._quantized import describe
from ._registry import info
from .enums import Overflow

_LIBRARY = torch.library.Library("dtypekit", "DEF")
_COMMON = "str format, str options, Tensor? seed, SymInt first_index"
_GRAD_OPTIONS = "zero_clipped_grad", "grad_format", "grad_options"
OPS = torch.ops.dtypekit


def _noise(seed: Tensor | None, first_index: int) -> dict[str, Any]:
    """PyTorch's integers are signed."""
    return {"seed": None if seed is None else int(seed) % 2**64, "first_index": first_index % 2**64}


def _empty(like: Tensor, shape: Any, dtype: Any, packed: bool = False) -> Tensor:
    """What `cast` stores such a result in."""
    own = None if packed else _torch.dtype_for(dtype, shape)
    if own is None:
        return like.new_empty((size_bytes(dtype, shape),), dtype=torch.uint8)
    if _torch.holds_pairs(own):
        return like.new_empty((*shape[:-1], shape[-1] // 2), dtype=own)
    return like.new_empty(shape, dtype=own)


def _cast(x: Tensor, format: str, options: str, seed: Any, first_index: int, shape: Any) -> Any:
    modes = _text.to_options(options)
    source = (
        x.detach() if shape is None else PackedArray(x.contiguous(), modes.pop("source"), shape)
    )
    to = _text.to_format(format)
    return stored(_native.cast(source, to, **modes, **_noise(seed, first_index)))


def _fake_cast(x: Tensor, format: str, options: str, seed: Any, index: int, shape: Any) -> Tensor:
    to, packed = info(_text.to_format(format)), _text.to_options(options).get("packed", False)
    if shape is None and not _torch.holds_pairs(x.dtype):
        own = None if packed else _torch.dtype_for(to, x.shape)
        if own is not None and not _torch.holds_pairs(own):
            return torch.empty_like(x, dtype=own)
    return _empty(x, _torch.shape_of(x) if shape is None else shape, to, packed)


def _cast_is_elementwise(x: Tensor, format: str, options: str, *_rest: Any) -> bool:
    to, modes = info(_text.to_format(format)), _text.to_options(options)
    is_whole = to.width_bits >= 8 and _torch.find_dtype(to) is not None
    return is_whole and not (modes.keys() & {"packed", "source"} or _torch.holds_pairs(x.dtype))


def _split(options: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options for the values, and those for the gradient."""
    modes = _text.to_options(options)
    return modes, {name: modes.pop(name) for name in _GRAD_OPTIONS if name in modes}


def _round_through(x: Tensor, format: str, options: str, seed: Any, first_index: int) -> Any:
    modes, for_grad = _split(options)
    marks = "zero_clipped_grad" in for_grad
    noise = 0 if seed is None else int(seed) % 2**64, first_index % 2**64
    result, clipped = _round.apply(x.detach(), _text.to_format(format), None, modes, noise, marks)
    return result, clipped if marks else x.new_empty(0, dtype=torch.bool)


def _fake_round_through(x: Tensor, format: str, options: str, seed: Any, first_index: int) -> Any:
    modes, for_grad = _split(options)
    keeps_order = not (
        _round.has_scales(_text.to_format(format), None, modes)
        or is_stochastic(modes.get("rounding"))
        or modes.get("overflow") == Overflow.ERROR.schema_name
    )
    order = torch.preserve_format if keeps_order else torch.contiguous_format
    result = torch.empty_like(x, memory_format=order)
    if "zero_clipped_grad" in for_grad:
        return result, torch.empty_like(x, dtype=torch.bool, memory_format=order)
    return result, x.new_empty(0, dtype=torch.bool)


def _round_is_elementwise(x: Tensor, format: str, options: str, *_rest: Any) -> bool:
    """Whether no scale would reach across the first axis."""
    grid, (modes, for_grad) = _text.to_format(format), _split(options)
    if "grad_format" in for_grad:
        both = for_grad["grad_format"], for_grad["grad_options"]
        if not _round_is_elementwise(x, *both):
            return False
    if not _round.has_scales(grid, None, modes):
        return True
    description = {name: modes.get(name) for name in ("block", "axis", "scale_dtype")}
    shape = tuple(map(int, x.shape))
    item, batch = (describe(grid, sizes, **description) for sizes in (shape[1:], shape))
    return not (item.has_tensor_scale or item.has_layout) and batch.block == (1, *item.block)


def _quantize(x: Tensor, format: str, options: str, seed: Any, index: int, *given: Any) -> Any:
    chosen = dict(zip(_graph.PARTS[1:], given, strict=True))
    modes = _text.to_options(options) | _noise(seed, index)
    source = x.detach()
    if "source" in modes:
        source = PackedArray(source, modes.pop("source"), modes.pop("shape"))
    q = quantize(source, _text.to_format(format), **chosen, **modes)
    if isinstance(q.tensor_scale, float):
        q.tensor_scale = x.new_tensor(q.tensor_scale, dtype=torch.float32)
    parts = _graph.parts_of(q)
    return [parts[role] for role in _graph.roles_of(q._spec) if role in parts]


def _fake_quantize(x: Tensor, format: str, options: str, seed: Any, index: int, *given: Any) -> Any:
    plan = _graph.plan_quantize(_torch.shape_of(x), format, options, *_graph.sketch(*given))
    roles = (role for role in _graph.roles_of(plan.spec) if role in plan.parts)
    return [_empty_part(x, *plan.parts[role]) for role in roles]


def _empty_part(like: Tensor, dtype: Any, shape: tuple[int, ...]) -> Tensor:
    own = _torch.find_dtype(dtype) if dtype.width_bits >= 8 else None
    if own is None:
        return like.new_empty(_graph.shape_as_bytes(dtype, shape), dtype=_torch.find_dtype(BYTE))
    return like.new_empty(shape, dtype=own)


def _dequantize(
    source: Any, format: str, options: str, seed: Any, index: int, spec: str, *parts: Any
) -> Any:
    described = _graph.to_spec(spec)
    held = zip(_graph.roles_of(described), parts, strict=False)
    q = _graph.assemble(described, {k: y.detach().contiguous() for k, y in held if y is not None})
    if getattr(q.tensor_scale, "is_cpu", False):
        q.tensor_scale = float(q.tensor_scale)
    modes = _text.to_options(options) | _noise(seed, index)
    return stored(dequantize(q, _text.to_format(format), **modes))


def _fake_dequantize(
    source: Any, format: str, options: str, seed: Any, index: int, spec: str, *parts: Any
) -> Tensor:
    to = info(_text.to_format(format))
    return _empty(parts[0], _graph.to_spec(spec).shape, to, packed=to.width_bits < 8)


def _has_gradient(tensor: Tensor | None) -> bool:
    if tensor is None or _torch.holds_pairs(tensor.dtype):
        return False
    return bool(tensor.is_floating_point() or tensor.is_complex())


def _setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
    x, _, ctx.options, seed, ctx.first_index, *_ = inputs
    result, clipped = output if isinstance(output, tuple) else (output, None)
    ctx.num_inputs, ctx.dtypes = len(inputs), (getattr(x, "dtype", None), result.dtype)
    ctx.passes = _has_gradient(x) and _has_gradient(result)
    if not ctx.passes:
        ctx.mark_non_differentiable(result)
    ctx.save_for_backward(seed, clipped)
    ctx.save_for_forward(seed, clipped)


def _convert(values: Tensor, dtype: Any) -> Tensor:
    return (values.real if values.is_complex() and not dtype.is_complex else values).to(dtype)


def _backward(ctx: Any, grad: Tensor, *_unused: Any) -> tuple[Any, ...]:
    """Straight through, to the first argument."""
    seed, clipped = ctx.saved_tensors
    _, for_grad = _split(ctx.options)
    if "grad_format" in for_grad:
        rounding = for_grad["grad_format"], for_grad["grad_options"]
        own_seed = None if seed is None else seed ^ GRAD_SEED_BITS
        grad, _ = call("round_through", grad, *rounding, own_seed, ctx.first_index)
    if "zero_clipped_grad" in for_grad:
        grad = grad.masked_fill(clipped, 0)
    return _convert(grad, ctx.dtypes[0]) if ctx.passes else None, *[None] * (ctx.num_inputs - 1)


def _jvp(ctx: Any, tangent: Tensor, *_unused: Any) -> Any:
    _, clipped = ctx.saved_tensors
    if "zero_clipped_grad" in _split(ctx.options)[1]:
        tangent = tangent.masked_fill(clipped, 0)
    # A result that is changed in place changes its tangent too, so that must be its own.
    result = _convert(tangent, ctx.dtypes[1]).clone() if ctx.passes else None
    return result if clipped is None else (result, None)


def _vmap_rule(op: Any, is_elementwise: Callable[..., bool] | None) -> Callable[..., Any]:
    def rule(batch: Any, in_dims: tuple[Any, ...], *args: Any) -> tuple[Any, Any]:
        is_batched = [isinstance(dim, int) for dim in in_dims]
        moved = [
            arg.movedim(dim, 0) if batched else arg
            for arg, dim, batched in zip(args, in_dims, is_batched, strict=True)
        ]
        # With noise, each item counts its indices from the start.
        if is_elementwise and args[3] is None and is_elementwise(*moved):
            results = op(*moved)
            if not isinstance(results, tuple):
                return results, 0
            return results, (0, 0 if "zero_clipped_grad" in _split(args[2])[1] else None)

        def item(i: int) -> Any:
            pairs = zip(moved, is_batched, strict=True)
            return op(*(_item_of(arg, i) if batched else arg for arg, batched in pairs))

        items = [item(i) for i in range(max(batch.batch_size, 1))]
        if isinstance(items[0], Tensor):
            return torch.stack(items)[: batch.batch_size], 0
        stacks = [torch.stack(parts)[: batch.batch_size] for parts in zip(*items, strict=True)]
        return type(items[0])(stacks), type(items[0])([0] * len(stacks))

    return rule


def _item_of(batch: Tensor, i: int) -> Tensor:
    """An empty batch has a stand-in, from which the results get their shapes."""
    if len(batch):
        return batch[i]
    return (batch.new_zeros if _torch.holds_pairs(batch.dtype) else batch.new_ones)(batch.shape[1:])


_transformable: dict[str, Any] = {}


def _define(
    name: str,
    signature: str,
    kernel: Callable[..., Any],
    fake: Callable[..., Any],
    is_elementwise: Callable[..., bool] | None = None,
) -> None:
    _LIBRARY.define(name + signature, tags=[torch.Tag.pt2_compliant_tag])
    op = getattr(OPS, name).default
    _LIBRARY.impl(name, kernel, "CompositeExplicitAutograd")
    torch.library.register_fake(op, fake, lib=_LIBRARY)
    torch.library.register_vmap(op, _vmap_rule(op, is_elementwise), lib=_LIBRARY)
    if name == "quantize":  # whose gradient passes through dequantize
        torch.library.register_autograd(op, _no_backward, setup_context=_no_gradient, lib=_LIBRARY)
        return
    torch.library.register_autograd(op, _backward, setup_context=_setup_context, lib=_LIBRARY)
    rules: dict[str, Callable[..., Any]] = {
        "forward": lambda *args: op(*args),
        "setup_context": _setup_context,
        "backward": _backward,
        "jvp": _jvp,
    }
    members = {key: staticmethod(rule) for key, rule in rules.items()}
    _transformable[name] = type(
        name, (torch.autograd.Function,), members | {"generate_vmap_rule": True}
    )


def _no_gradient(ctx: Any, inputs: tuple[Any, ...], output: list[Tensor]) -> None:
    ctx.mark_non_differentiable(*output)


def _no_backward(ctx: Any, _grads: Any) -> tuple[None, ...]:
    return (None,) * len(ctx.needs_input_grad)


def call_transformed(name: str, *args: Any) -> Any:
    functorch = torch._C._functorch
    kinds = {level.key() for level in functorch.get_interpreter_stack() or ()}
    # PyTorch cannot functionalize a Function.
    if kinds == {functorch.TransformType.Functionalize}:
        return getattr(OPS, name).default(*args)
    return _transformable[name].apply(*args)


def call(name: str, *args: Any) -> Any:
    """An operator's own gradient serves neither torch.func nor forward mode; a Function does."""
    if torch._C._are_functorch_transforms_active() or torch.autograd.forward_ad._current_level >= 0:
        return call_transformed(name, *args)
    return getattr(OPS, name).default(*args)


_EXTRAS = ", ".join(f"Tensor? extra{i}=None" for i in range(_native.MAX_EXTRAS))
_OPTIONAL_PARTS = "Tensor? scales, Tensor? zero_points, Tensor? tensor_scale"
_define(
    "cast",
    f"(Tensor x, {_COMMON}, SymInt[]? shape) -> Tensor",
    _cast,
    _fake_cast,
    _cast_is_elementwise,
)
_define(
    "round_through",
    f"(Tensor x, {_COMMON}) -> (Tensor, Tensor)",
    _round_through,
    _fake_round_through,
    _round_is_elementwise,
)
_define(
    "quantize", f"(Tensor x, {_COMMON}, {_OPTIONAL_PARTS}) -> Tensor[]", _quantize, _fake_quantize
)
# Here `x` is what was quantized. It only receives the gradient.
_define(
    "dequantize",
    f"(Tensor? x, {_COMMON}, str spec, Tensor data, {_OPTIONAL_PARTS}, {_EXTRAS}) -> Tensor",
    _dequantize,
    _fake_dequantize,
)
