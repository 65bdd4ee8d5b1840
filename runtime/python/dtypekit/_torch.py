"""PyTorch tensors. Imported only once one has been seen."""

import sys
from typing import Any

import torch

from . import _native
from ._native import DTypeInfo
from ._registry import info
from ._view import View
from .enums import Kind


def find_dtype(dtype: DTypeInfo) -> Any | None:
    # PyTorch's quantized tensors carry a scale, which a cast does not have.
    if not dtype.is_builtin or dtype.kind == Kind.QUANTIZED:
        return None
    return getattr(torch, dtype.name, None) or getattr(torch, f"{dtype.name}_x2", None)


def _holds_pairs(torch_dtype: Any) -> bool:
    return str(torch_dtype).endswith("_x2")


# PyTorch is removing TorchScript. Without it, nothing traces that way.
_is_jit_tracing = getattr(torch._C, "_is_tracing", lambda: False)


def _is_traced() -> bool:
    # Nothing can be tracing with it unless someone has imported it.
    proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
    return _is_jit_tracing() or (proxies is not None and proxies.get_proxy_mode() is not None)


def _check(x: Any) -> None:
    if _is_traced():
        raise RuntimeError(
            "dtypekit cannot be traced, since the trace would record the result's allocation and "
            "not its values; call it outside the traced function"
        )
    if x.requires_grad:
        raise ValueError("the tensor requires grad, which a cast cannot keep; pass .detach()")
    if not (x.is_cpu or x.is_cuda):
        raise ValueError(f"the tensor is on {x.device}, not on the CPU or a CUDA GPU")
    if x.is_quantized:
        raise TypeError("a cast would lose the tensor's scale; pass .dequantize() or .int_repr()")
    if x.layout != torch.strided or x.is_nested:
        raise TypeError("the tensor is sparse or nested; only dense ones can be cast")
    if type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(f"a {type(x).__name__} is more than its memory; pass a plain tensor")
    if torch.autograd.forward_ad.unpack_dual(x).tangent is not None:
        raise ValueError("the tensor has a tangent, which a cast cannot keep; pass .detach()")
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
    if not _holds_pairs(x.dtype):
        return View(x, x.data_ptr(), dtype, True, shape, strides, gpu)

    if shape and shape[-1] > 1 and strides[-1] != 8:
        if writing:
            raise ValueError(f"an out of {x.dtype} must be contiguous in its last dimension")
        return view(x.view(torch.uint8).contiguous().view(x.dtype), writing=False)
    shape = (*shape[:-1], 2 * shape[-1]) if shape else (2,)
    return View(x, x.data_ptr(), dtype, False, shape, (*strides[:-1], dtype.width_bits), gpu)


def empty(like: Any, shape: tuple[int, ...], dtype: DTypeInfo) -> Any | None:
    own = find_dtype(dtype)
    if own is None:
        return None
    if _holds_pairs(own):
        if not shape or shape[-1] % 2:
            return None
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


_native.use_torch(torch, find_dtype, empty, _is_jit_tracing)
