"""Tells torch.compile what to trace for each public function. Imported when its front end is."""

from collections.abc import Callable
from typing import Any

import torch

from . import _formats, _native, _quantize, _registry, _round, _torch_calls, _torch_ops
from ._packed import PackedArray
from ._quantized import QuantizedArray


def _substitute(public: Callable[..., Any], on_tensors: Callable[..., Any], first: str) -> None:
    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def outside_the_graph(*args: Any, **keywords: Any) -> Any:
        return public(*args, **keywords)

    def traced(*args: Any, **keywords: Any) -> Any:
        x = args[0] if args else keywords[first]
        stored = x.data if isinstance(x, PackedArray | QuantizedArray) else x
        if isinstance(stored, torch.Tensor) and not keywords.get("report"):
            return on_tensors(*args, **keywords)
        return outside_the_graph(*args, **keywords)

    torch.compiler.substitute_in_graph(public, skip_signature_check=True)(traced)


_substitute(_native.cast, _torch_calls.cast, "x")
_substitute(_round.round_through, _torch_calls.round_through, "x")
_substitute(_quantize.quantize, _torch_calls.quantize, "x")
_substitute(_quantize.dequantize, _torch_calls.dequantize, "q")
torch.compiler.allow_in_graph(_torch_ops.call_transformed)
for _function in (
    *_torch_calls.CONSTANT,
    _formats.float_format,
    _formats.fixed_format,
    _formats.codebook_format,
    _formats.block_format,
    _registry.info,
):
    torch.compiler.assume_constant_result(_function)
