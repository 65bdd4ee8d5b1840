"""Tells torch.compile what to trace for each public function. Imported when its front end is."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch._dynamo.eval_frame import set_code_exec_strategy
from torch._dynamo.types import FrameAction, FrameExecStrategy

from . import (
    _formats,
    _frameworks,
    _indirect,
    _native,
    _quantize,
    _registry,
    _round,
    _text,
    _torch,
    _torch_calls,
    _torch_ops,
)
from ._packed import PackedArray
from ._quantized import QuantizedArray
from ._torch_calls import as_constant

_CALLED_BY_THE_EXTENSION = (
    "cast",
    "direct_info",
    "look_up",
    "numpy_dtype",
    "rounding_value",
    "overflow_value",
)


def _substitute(public: Callable[..., Any], on_tensors: Callable[..., Any], first: str) -> None:
    def traced(*args: Any, **keywords: Any) -> Any:
        x = args[0] if args else keywords[first]
        stored = x.data if isinstance(x, PackedArray | QuantizedArray) else x
        if isinstance(stored, torch.Tensor) and not keywords.get("report"):
            return on_tensors(*args, **keywords)
        torch._dynamo.graph_break(msg="dtypekit can trace only calls on tensors, without a report")
        return None

    torch.compiler.substitute_in_graph(public, skip_signature_check=True)(traced)


def _substitute_format(public: Callable[..., Any]) -> None:
    def constant(*args: Any, **keywords: Any) -> Any:
        # Among the arguments, a dtype is its text.
        return public(*map(_of_text, args), **{k: _of_text(v) for k, v in keywords.items()})

    def traced(*args: Any, **keywords: Any) -> Any:
        fixed = {name: as_constant(value) for name, value in keywords.items()}
        return constant(*[as_constant(value) for value in args], **fixed)

    torch.compiler.assume_constant_result(constant)
    torch.compiler.substitute_in_graph(public, skip_signature_check=True)(traced)


def _of_text(value: object) -> object:
    return _text.to_format(value) if isinstance(value, str) else value


_substitute(_native.cast, _torch_calls.cast, "x")
_substitute(_round.round_through, _torch_calls.round_through, "x")
_substitute(_native.quantize, _torch_calls.quantize, "x")
_substitute(_native.dequantize, _torch_calls.dequantize, "q")
torch.compiler.allow_in_graph(_torch_ops.call_transformed)
for _function in (*_torch_calls.CONSTANT, _registry.info):
    torch.compiler.assume_constant_result(_function)
for _maker in ("float_format", "fixed_format", "codebook_format", "block_format"):
    _substitute_format(getattr(_formats, _maker))

# After a graph break the public function itself runs. It and all that it calls must not be traced.
for _function in (
    _round.round_through,
    _frameworks.noise_now,
    _quantize.quantize_unplanned,
    _quantize.dequantize_unplanned,
    *(getattr(_indirect, name) for name in _CALLED_BY_THE_EXTENSION),
    *(_torch.empty, _torch.draw_seed, _torch.find_dtype),
):
    set_code_exec_strategy(
        inspect.unwrap(_function).__code__, FrameExecStrategy(FrameAction.SKIP, FrameAction.SKIP)
    )
