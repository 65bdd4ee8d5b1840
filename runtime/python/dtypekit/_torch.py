"""PyTorch tensors. Imported only once one has been seen."""

import functools
import sys
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.autograd import forward_ad
from torch.utils import _pytree as pytree

from . import _native, _trees
from ._libraries import DIRECT_TYPES
from ._native import FRESH_SEED, DTypeInfo
from ._registry import info
from ._view import View
from .enums import Kind


@functools.lru_cache(maxsize=256)
def find_dtype(dtype: DTypeInfo) -> Any | None:
    # PyTorch's quantized tensors carry a scale, which a cast does not have.
    if not dtype.is_builtin or dtype.kind == Kind.QUANTIZED:
        return None
    return getattr(torch, dtype.name, None) or getattr(torch, f"{dtype.name}_x2", None)


def holds_pairs(torch_dtype: Any) -> bool:
    return str(torch_dtype).endswith("_x2")


def dtype_for(dtype: DTypeInfo, shape: Sequence[int]) -> Any | None:
    """PyTorch's own dtype, if it can hold values of this shape."""
    own = find_dtype(dtype)
    return None if holds_pairs(own) and (not shape or shape[-1] % 2) else own


def shape_of(x: Any) -> tuple[int, ...]:
    """In values."""
    shape = tuple(x.shape)
    if not holds_pairs(x.dtype):
        return shape
    return (*shape[:-1], 2 * shape[-1]) if shape else (2,)


# PyTorch is removing TorchScript. Without it, nothing traces that way.
_is_jit_tracing = getattr(torch._C, "_is_tracing", lambda: False)
_is_wrapped = torch._C._functorch.is_functorch_wrapped_tensor
_FakeTensor = torch._subclasses.FakeTensor
_SEED_LIMIT = 2**63 - 1


def _is_traced() -> bool:
    if not (torch._C._len_torch_dispatch_stack() or torch._C._is_torch_function_mode_enabled()):
        return bool(_is_jit_tracing())
    # Nothing can be tracing with it unless someone has imported it.
    proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
    return _is_jit_tracing() or (proxies is not None and proxies.get_proxy_mode() is not None)


def _has_gradient(x: Any) -> bool:
    if x.requires_grad and torch.is_grad_enabled():
        return True
    return forward_ad._current_level >= 0 and forward_ad.unpack_dual(x).tangent is not None


def needs_operators(tensors: Sequence[Any]) -> bool:
    """Whether PyTorch must see a call on these, because it is more than work on their memory."""
    if torch._C._len_torch_dispatch_stack() or _is_traced():
        return True
    for x in tensors:
        if x.is_meta or _is_wrapped(x) or _has_gradient(x) or type(x) is _FakeTensor:
            return True
    return False


def random_seed() -> Any:
    """From the CPU's generator, so that no call waits for a GPU."""
    return torch.randint(_SEED_LIMIT, (), device="cpu")


class _SeedBuffer(threading.local):
    """Drawing in place gives what random_seed would, in a third of the time."""

    def __init__(self) -> None:
        self.array = np.zeros((), np.int64)
        with torch.inference_mode(False):
            self.tensor = torch.from_numpy(self.array)


_seed_buffer = functools.cache(_SeedBuffer)  # made by the first draw, which no tracer sees


def draw_seed(x: Any) -> int | None:
    """None where only an operator can draw it."""
    watchers = torch._C._len_torch_dispatch_stack() or torch._C._are_functorch_transforms_active()
    if watchers or _is_traced():
        return None
    # The library then refuses the call, since each launch of the graph would repeat the noise.
    if x.is_cuda and torch.cuda.is_current_stream_capturing():
        return FRESH_SEED
    buffer = _seed_buffer()
    buffer.tensor.random_(_SEED_LIMIT)
    return buffer.array.item()


class _StraightThrough(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(_ctx: Any, _x: Any, boxed_result: list[Any]) -> Any:
        return boxed_result.pop()  # in a list, or it would count as an input and become a view

    @staticmethod
    def backward(_ctx: Any, grad: Any) -> tuple[Any, None]:
        return grad, None


def round_with_gradient(operation: _native.Operation, x: Any) -> Any | None:
    """The usual eager call, at a third of the operator's cost. None if it needs the operator."""
    if torch._C._len_torch_dispatch_stack() or torch._C._are_functorch_transforms_active():
        return None
    result = operation.round_directly(x.detach(), 0, 0)
    return None if result is None else _StraightThrough.apply(x, [result])


def _check(x: Any) -> None:
    if _is_traced():
        raise RuntimeError(
            "this use of a tensor's memory cannot be traced, since the trace would not record it; "
            "move it out of the traced function"
        )
    if _has_gradient(x):
        raise ValueError("the tensor requires grad, which would be lost here; pass .detach()")
    if not (x.is_cpu or x.is_cuda):
        raise ValueError(f"the tensor is on {x.device}, not on the CPU or a CUDA GPU")
    if x.is_quantized:
        raise TypeError("a cast would lose the tensor's scale; pass .dequantize() or .int_repr()")
    if x.layout != torch.strided or x.is_nested:
        raise TypeError("the tensor is sparse or nested; only dense ones can be cast")
    if type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(f"a {type(x).__name__} is more than its memory; pass a plain tensor")
    last = x.storage_offset() + sum(
        (n - 1) * step for n, step in zip(x.shape, x.stride(), strict=True)
    )
    if x.numel() and (last + 1) * x.element_size() > x.untyped_storage().nbytes():
        raise ValueError("the tensor reaches past its storage, which has been resized or freed")
    if x.numel() and x.data_ptr() == x.storage_offset() * x.element_size():
        raise ValueError("the tensor has no memory, as under functionalize or as a zero gradient")


def view(x: Any, *, writing: bool) -> View:
    _check(x)
    if x.is_conj() or x.is_neg():
        if writing:
            raise ValueError("out is a conjugated or negated view of another tensor")
        x = x.resolve_conj().resolve_neg()
    if writing:
        torch.autograd.graph.increment_version(x)
    dtype, shape = info(x.dtype), tuple(x.shape)
    strides = tuple(8 * x.element_size() * stride for stride in x.stride())
    gpu = (x.get_device(), torch.cuda.current_stream(x.device).cuda_stream) if x.is_cuda else None
    if not holds_pairs(x.dtype):
        return View(x, x.data_ptr(), dtype, True, shape, strides, gpu)

    if shape and shape[-1] > 1 and strides[-1] != 8:
        if writing:
            raise ValueError(f"an out of {x.dtype} must be contiguous in its last dimension")
        return view(x.view(torch.uint8).contiguous().view(x.dtype), writing=False)
    return View(x, x.data_ptr(), dtype, False, shape_of(x), (*strides[:-1], dtype.width_bits), gpu)


def empty(like: Any, shape: tuple[int, ...], dtype: DTypeInfo) -> Any | None:
    own = dtype_for(dtype, shape)
    if own is None:
        return None
    if holds_pairs(own):
        result = torch.empty((*shape[:-1], shape[-1] // 2), dtype=own, device=like.device)
    elif like.shape == shape:
        result = torch.empty_like(like, dtype=own)
    else:
        result = torch.empty(shape, dtype=own, device=like.device)
    if result.is_cpu:
        _native.advise_huge_pages(result.data_ptr(), result.nbytes)
    return result


def address(new: Any) -> int:
    return int(new.data_ptr())


def adopt(like: Any, filled: Any) -> Any:
    return filled


_native.use_torch(torch, find_dtype, empty, draw_seed, _is_jit_tracing)
DIRECT_TYPES.update((torch.Tensor, torch.nn.Parameter))


def _register_node(kind: type, flatten: Any, unflatten: Any) -> None:
    def with_keys(node: object) -> tuple[list[Any], str]:
        leaves, context = flatten(node)
        return [(pytree.GetAttrKey(name), leaf) for name, leaf in leaves.items()], context

    def without_keys(node: object) -> tuple[list[Any], str]:
        leaves, context = flatten(node)
        return list(leaves.values()), context

    pytree.register_pytree_node(
        kind,
        without_keys,
        lambda leaves, context: unflatten(context, leaves),
        serialized_type_name=f"dtypekit.{kind.__name__}",
        flatten_with_keys_fn=with_keys,
    )


for _node in _trees.NODES:
    _register_node(*_node)
