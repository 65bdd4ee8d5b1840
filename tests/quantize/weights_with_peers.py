"""Run with the peers: each weight format beside the library that defines it."""

import sys
from pathlib import Path

import pytest
import torch
from torchao.prototype.mx_formats.utils import to_blocked

import dtypekit as dk

sys.path.insert(0, str(Path(__file__).parents[2] / "bench/quantize"))
import weight_peers as peers

torch.set_num_threads(1)
torch._dynamo.config.disable = True


def assert_same(q, expected):
    actual = q.dequantize(expected.dtype)
    assert torch.equal(actual.isnan(), expected.isnan())
    assert torch.equal(actual.nan_to_num(), expected.nan_to_num())
    # A matrix product loses the sign of a zero.
    if q.format not in peers.NBITS:
        assert torch.equal(actual.nan_to_num().signbit(), expected.nan_to_num().signbit())


def theirs(q):
    return peers.as_tensor(peers.decoder(q.format, q.tensors, q.shape, q.block[-1])())


def squared_error(x, q, importance=1):
    return (importance * (x.double() - q.dequantize()) ** 2).sum().item()


def descriptions(name):
    if name in peers.GGUF:
        return [{}]
    has_choice = name not in peers.BITSANDBYTES + peers.NBITS
    dtypes = ["bfloat16", "float32"] if has_choice else []
    return [{}, {"block": 64 if name in peers.NBITS else 32}] + [{"scale_dtype": d} for d in dtypes]


@pytest.mark.parametrize("name", peers.FORMATS)
def test_random_blocks(name):
    torch.manual_seed(0)
    for description in descriptions(name):
        q = dk.quantize(torch.randn(256, 1024), name, **description)
        for key, tensor in q.tensors.items():
            if key == "g_idx":
                tensor.copy_(tensor[torch.randperm(len(tensor))])
            elif tensor.is_floating_point():
                tensor.normal_()
            # Readers disagree on the highest stored zero point of version 1, which ours avoid.
            elif key != "qzeros" or name == "awq" or name.endswith("_v2"):
                tensor.view(torch.uint8).random_()
        assert_same(q, theirs(q))


@pytest.mark.parametrize("name", peers.FORMATS)
def test_the_library_reads_what_we_encode(name):
    for description in descriptions(name):
        q = dk.quantize(peers.model_weights(16), name, **description)
        assert_same(q, theirs(q))


@pytest.mark.parametrize("name", peers.FORMATS)
def test_we_read_what_the_library_encodes_and_have_no_more_error(name):
    torch.manual_seed(0)
    for x in (peers.model_weights(16), torch.randn(256, 1024), torch.rand(256, 1024) - 0.3):
        ours = dk.quantize(x, name)
        if encode := peers.encoder(name, x, ours.block[-1]):
            q = dk.QuantizedArray.from_tensors(encode(), name, x.shape)
            assert_same(q, theirs(q))
            assert squared_error(x, ours) <= squared_error(x, q) * (1 + 1e-9)


@pytest.mark.parametrize("name", list(peers.GGUF)[:12])
def test_importance_beside_ggml(name):
    torch.manual_seed(0)
    x = peers.model_weights(16)
    importance = torch.randn(x.shape[1]).exp()
    q = dk.QuantizedArray.from_tensors(peers.encoder(name, x, 0, importance)(), name, x.shape)
    ours = dk.quantize(x, name, importance=importance)
    assert squared_error(x, ours, importance) <= squared_error(x, q, importance)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_default_nvfp4_recipe_is_model_optimizers(dtype, monkeypatch):
    # Model Optimizer 0.49 decorates some functions with this, which PyTorch 2.16 has removed.
    monkeypatch.setattr(torch.jit, "script", lambda function: function, raising=False)
    from modelopt.torch.quantization.qtensor.nvfp4_tensor import NVFP4QTensor

    x = peers.model_weights().to(dtype)
    x[0], x[1, :16], x[2] = 0, -0.0, x[2] * 1e-6
    packed, scales, tensor_scale = NVFP4QTensor.quantize(x, 16)
    q = dk.quantize(x, "nvfp4")
    assert q.tensor_scale == tensor_scale.item()
    assert torch.equal(q.scales.view(torch.uint8), scales.view(torch.uint8))
    assert torch.equal(q.data, packed._quantized_data)
    back = packed.dequantize(scale=scales, double_scale=tensor_scale, block_sizes={-1: 16})
    assert torch.equal(q.dequantize(dtype), back)


@pytest.mark.parametrize("name", ["mxfp8", "mxfp4", "nvfp4"])
def test_cublas_order_is_torchaos(name):
    x = peers.model_weights(16)[:300, :1120]
    expected = to_blocked(dk.quantize(x, name).scales.view(torch.uint8))
    actual = dk.quantize(x, f"{name}_cublas").scales.view(torch.uint8)
    assert torch.equal(actual.ravel(), expected.ravel())


@pytest.mark.parametrize(("format", "description"), [("nvfp4", {}), ("int4", {"block": 128})])
def test_min_error_gains_a_decibel(format, description):
    x = peers.model_weights()
    before, after = (
        dk.quantize(x, format, scale_rule=rule, report=True, **description).report.snr_db
        for rule in (None, "min_error")
    )
    assert after > before + 1
