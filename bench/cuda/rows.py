"""The work that is timed, and how PyTorch and torchao do the same."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

import dtypekit

# All rows are this long, as a layer's activations might be.
ROW_LENGTH = 4096
TENSOR_SCALE = 2.0**-9

COMPILED_PAIRS = (
    "float32 bfloat16, float32 float8_e4m3fn, bfloat16 float8_e4m3fn, bfloat16 float32, "
    "bfloat16 float16, float8_e4m3fn bfloat16, float8_e4m3fn float8_e5m2"
)
OTHER_PAIRS = (
    "float32 float16, float16 float32, float32 float8_e5m2, float16 float8_e4m3fn, "
    "float8_e4m3fn float32, float8_e5m2 float16, float32 float4_e2m1fn, bfloat16 float4_e2m1fn, "
    "float4_e2m1fn bfloat16, bfloat16 float6_e2m3fn, float32 int8, uint8 float32, int32 int8, "
    "int4 float32, float64 float32, float64 bfloat16, int64 float32"
)


@dataclass(frozen=True)
class Row:
    name: str
    # Makes the input from normal float32 values.
    prepare: Callable[[Any], Any]
    ours: Callable[[Any], Any]
    # Gives the values or elements first, and then any scales.
    peer: Callable[[Any], tuple[Any, ...]] | None = None
    compiles: bool = False
    # "copy" or "compiled", if there is a target.
    measure: str = ""
    # A scale for the whole tensor must be known before the first element is written.
    reads_twice: bool = False


def values(dtype: str, normal: Any) -> Any:
    info = dtypekit.info(dtype)
    spread = normal if info.exponent_bits else (normal * 16).abs()
    return dtypekit.cast(spread, dtype, packed=info.width_bits < 8)


def cast_row(
    pair: str, compiles: bool = False, rounding: dtypekit.RoundingName | None = None
) -> Row:
    source, target = pair.split()
    is_packed = dtypekit.info(target).width_bits < 8
    has_peer = not rounding and not is_packed and dtypekit.info(source).width_bits >= 8
    own = getattr(torch, target, None)
    return Row(
        f"{source} to {target}" + (f", {rounding}" if rounding else ""),
        functools.partial(values, source),
        lambda x: dtypekit.cast(x, target, rounding=rounding, seed=0, packed=is_packed),
        (lambda x: (x.to(own),)) if has_peer else None,
        compiles,
        "copy",
    )


def torchao_mx(element: Any, x: Any) -> tuple[Any, ...]:
    from torchao.prototype.mx_formats.config import ScaleCalculationMode
    from torchao.prototype.mx_formats.mx_tensor import to_mx

    scales, data = to_mx(x, element, 32, ScaleCalculationMode.FLOOR)
    return data, scales


def torchao_nvfp4(is_given: bool, x: Any) -> tuple[Any, ...]:
    from torchao.prototype.mx_formats.nvfp4_tensor import nvfp4_quantize, per_tensor_amax_to_scale

    if is_given:
        tensor_scale = torch.full((), TENSOR_SCALE, device=x.device)
    else:
        tensor_scale = per_tensor_amax_to_scale(x.abs().max())
    scales, data = nvfp4_quantize(x, 16, tensor_scale)
    return data, scales


def quantize_row(
    name: str, format: str, peer: Any = None, measure: str = "", **options: Any
) -> Row:
    quantize = functools.partial(dtypekit.quantize, format=format, **options)
    prepare = functools.partial(values, "bfloat16")
    reads_twice = name in ("nvfp4", "float8_e4m3fn per tensor")
    label = f"bfloat16 to {name}" + (" (two passes)" if reads_twice else "")
    return Row(label, prepare, quantize, peer, peer is not None, measure, reads_twice)


def all_rows() -> Iterator[Row]:
    """Those whose peers are compiled come first, in case time runs short."""
    for name, element, measure in (
        ("mxfp4", torch.float4_e2m1fn_x2, "compiled"),
        ("mxfp8", torch.float8_e4m3fn, ""),
    ):
        peer = functools.partial(torchao_mx, element)
        yield quantize_row(name, name, peer, measure, scale_rule="floor")
    for name, scale in (("nvfp4, tensor scale given", TENSOR_SCALE), ("nvfp4", None)):
        peer = functools.partial(torchao_nvfp4, scale is not None)
        yield quantize_row(name, "nvfp4", peer, "compiled", recipe="torchao", tensor_scale=scale)
    yield from (cast_row(pair, compiles=True) for pair in COMPILED_PAIRS.split(","))
    yield from map(cast_row, OTHER_PAIRS.split(","))
    yield cast_row("float32 bfloat16", rounding="stochastic")
    yield cast_row("bfloat16 float8_e4m3fn", rounding="stochastic")

    yield quantize_row("nvfp4, default recipe, scale given", "nvfp4", tensor_scale=TENSOR_SCALE)
    yield quantize_row("float8_e4m3fn per tensor", "float8_e4m3fn")
    yield quantize_row("float8_e4m3fn per row", "float8_e4m3fn", axis=0)
    yield quantize_row("float8_e4m3fn per tile", "float8_e4m3fn", block=(128, 128))
    yield quantize_row("uint4 per 128, min_max", "uint4", block=128, scale_rule="min_max")
    for name in ("mxfp8", "mxfp4", "nvfp4"):
        prepare = functools.partial(dtypekit.quantize, format=name)
        yield Row(f"{name} to bfloat16", prepare, lambda q: dtypekit.dequantize(q, "bfloat16"))
