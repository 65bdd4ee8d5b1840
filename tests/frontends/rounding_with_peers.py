"""round_through beside gfloat and torchao. test_manuals.py runs these in the peers' Python."""

import gfloat
import numpy as np
import pytest
import torch
from gfloat import formats
from torchao.prototype.mx_formats import kernels
from torchao.prototype.mx_formats.config import ScaleCalculationMode
from torchao.prototype.mx_formats.mx_tensor import MXTensor
from torchao.prototype.mx_formats.nvfp4_tensor import NVFP4Tensor, per_tensor_amax_to_scale

import dtypekit as dk

RANDOM = np.random.default_rng(5)
# Every finite float16, which has the ties of the narrower formats, and values between them.
HALVES = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
VALUES = HALVES[np.isfinite(HALVES)].astype(float)
VALUES = np.concatenate([VALUES, VALUES * RANDOM.uniform(0.5, 2, len(VALUES))])
WEIGHTS = RANDOM.normal(size=(600, 256)) * 2.0 ** RANDOM.integers(-8, 8, (600, 1))
MODES = {
    "nearest_even": gfloat.RoundMode.TiesToEven,
    "nearest_away": gfloat.RoundMode.TiesToAway,
    "toward_zero": gfloat.RoundMode.TowardZero,
    "up": gfloat.RoundMode.TowardPositive,
    "down": gfloat.RoundMode.TowardNegative,
}


def like_ieee(exponent_bits, mantissa_bits):
    return dk.float_format(exponent_bits, mantissa_bits), gfloat.FormatInfo(
        "like IEEE",
        1 + exponent_bits + mantissa_bits,
        mantissa_bits + 1,
        bias=2 ** (exponent_bits - 1) - 1,
        is_signed=True,
        domain=gfloat.Domain.Extended,
        has_nz=True,
        num_high_nans=2**mantissa_bits - 1,
        has_subnormals=True,
        is_twos_complement=False,
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rounding", MODES)
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("bfloat16", formats.format_info_bfloat16),
        ("e4m3fn", formats.format_info_ocp_e4m3),
        ("e5m2", formats.format_info_ocp_e5m2),
        ("e3m2", formats.format_info_ocp_e3m2),
        ("e2m3", formats.format_info_ocp_e2m3),
        ("e2m1", formats.format_info_ocp_e2m1),
        like_ieee(3, 3),
        like_ieee(5, 6),
        like_ieee(6, 13),
    ],
    ids=str,
)
def test_gfloat(ours, theirs, rounding, dtype):
    x = VALUES.astype(dtype)
    for saturates in (True, False) if dk.info(ours).has_nan else (True,):
        overflow = "saturate" if saturates else "nonfinite"
        expected = gfloat.round_ndarray(theirs, x.astype(float), MODES[rounding], saturates)
        actual = dk.round_through(x, ours, rounding=rounding, overflow=overflow)
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("mxfp8", formats.format_info_mxfp8_e4m3),
        ("mxfp6_e3m2", formats.format_info_mxfp6_e3m2),
        ("mxfp4", formats.format_info_mxfp4_e2m1),
        ("mxint8", formats.format_info_mxint8),
    ],
)
def test_gfloat_blocks(ours, theirs):
    x = WEIGHTS[:100, :32].astype(np.float32)
    expected = [
        gfloat.quantize_block(theirs, row, gfloat.compute_scale_amax) for row in x.astype(float)
    ]
    np.testing.assert_array_equal(dk.round_through(x, ours, scale_rule="floor"), expected)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("rule", ["floor", "ceil", "even", "rceil"])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("mxfp8", torch.float8_e4m3fn),
        ("mxfp8_e5m2", torch.float8_e5m2),
        ("mxfp4", torch.float4_e2m1fn_x2),
    ],
)
def test_torchao_mx(ours, theirs, rule, dtype):
    x = torch.tensor(WEIGHTS).to(dtype)
    expected = MXTensor.to_mx(x, theirs, 32, ScaleCalculationMode[rule.upper()]).dequantize(dtype)
    assert torch.equal(dk.round_through(x.requires_grad_(), ours, scale_rule=rule), expected)


def test_torchao_fp4_and_nvfp4():
    x = torch.tensor(VALUES, dtype=torch.float32)
    expected = kernels.f4_unpacked_to_f32(kernels.f32_to_f4_unpacked(x))
    assert torch.equal(dk.round_through(x, "e2m1"), expected)
    x = torch.tensor(WEIGHTS, dtype=torch.float32)
    scale = per_tensor_amax_to_scale(x.abs().max())
    expected = NVFP4Tensor.to_nvfp4(x, per_tensor_scale=scale).dequantize(torch.float32)
    assert torch.equal(dk.round_through(x, "nvfp4", recipe="torchao"), expected)
