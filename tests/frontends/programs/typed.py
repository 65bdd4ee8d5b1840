"""test_python.py gives this to strict mypy, which fails on an `ignore` that is not needed."""

from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray

import dtypekit as dk


class Tensor:
    def __dlpack__(self, *, stream: int | None = None) -> object: ...


def use(
    x: NDArray[np.float32], wide: NDArray[np.float64], tensor: Tensor, own: dk.DTypeInfo
) -> None:
    assert_type(dk.cast(x, "bfloat16"), NDArray[Any])
    assert_type(dk.cast([0.3], np.int8, rounding="up"), NDArray[np.int8])
    assert_type(dk.cast(0.3, np.float16, overflow=dk.Overflow.SATURATE), np.float16)
    assert_type(dk.cast(tensor, "int8", report=True), tuple[Tensor, dk.CastReport])
    packed = dk.cast(tensor, "int4", packed=True)
    assert_type(packed, dk.PackedArray[Tensor])
    assert_type(dk.cast(packed, "int8"), Tensor)
    assert_type(dk.cast(tensor, dk.float_format(5, 6)), Tensor | dk.PackedArray[Tensor])
    assert_type(dk.cast(tensor, "float32", out=x), NDArray[np.float32])
    assert_type(dk.round_through(x, "mxfp4", scale_rule="floor"), NDArray[np.float32])
    assert_type(dk.round_through(tensor, "e4m3fn", grad_options={"rounding": "odd"}), Tensor)
    assert_type(dk.dequantize(dk.quantize(tensor, "mxfp4")), Tensor)
    q = dk.quantize(wide, "mxfp4")
    assert_type(q.data, NDArray[Any])
    assert_type(dk.dequantize(q), NDArray[np.float32])
    assert_type(dk.dequantize(q, np.float16, num_threads=1), NDArray[np.float16])
    assert_type(dk.dequantize(q, "bfloat16"), NDArray[Any])
    assert_type(dk.dequantize(q, out=tensor), Tensor)
    assert_type(q.dequantize(), NDArray[np.float32])
    assert_type(q.dequantize(np.float16), NDArray[np.float16])
    assert_type(q.dequantize(out=x), NDArray[np.float32])
    assert_type(dk.quantize(tensor, "q4_k").dequantize(own), Tensor | dk.PackedArray[Tensor])

    dk.quantize(x, "int8", rounding="nearst")  # type: ignore[call-overload]
    dk.cast(x, "int8", rounding="nearst")  # type: ignore[call-overload]
    dk.cast(x, "int8", overflow="clamp")  # type: ignore[call-overload]
    dk.round_through(x, "int8", rounding="nearst")  # type: ignore[call-overload]
