import json

import numpy as np
import pytest

from checkpoint.files import (
    BF16,
    E4M3,
    E5M2,
    E8M0,
    assert_same,
    config_of,
    load,
    normal,
    save,
    save_folder,
)  # fmt: skip
from checkpoint.recipes import f32, powers_of_two, spread, unpack

DEEPSEEK = {"quant_method": "fp8", "fmt": "e4m3", "weight_block_size": [128, 128]}


def compressed(format="float-quantized", **weights):
    groups = {"group_0": {"targets": ["Linear"], "weights": {"type": "float", **weights}}}
    return {"quant_method": "compressed-tensors", "format": format, "config_groups": groups}


def positive(*shape, dtype=np.float32):
    return np.asarray(np.abs(normal(*shape, seed=1)) + 0.1).astype(dtype)


def random_bytes(*shape, low=0, high=256):
    return np.random.default_rng(shape).integers(low, high, shape, np.uint8)


@pytest.fixture
def dequantize(convert, tmp_path):
    """Puts the first tensor in one shard and the rest in another. Compares for two dtypes."""

    def run(tensors, quantization, expected):
        first, *rest = tensors.items()
        config = {"dtype": "float16", "quantization_config": quantization}
        source = save_folder(tmp_path / "in", dict([first]), dict(rest), config=config)
        for dtype in map(np.dtype, (BF16, np.float32)):
            out = convert(source, dtype.name, name=dtype.name)
            assert_same(load(out), {name: array.astype(dtype) for name, array in expected.items()})
            assert config_of(out) == {"dtype": dtype.name}

    return run


@pytest.mark.parametrize("scale_dtype", [np.float32, BF16, np.float16])
@pytest.mark.parametrize(
    ("scale_shape", "block", "weights"),
    [
        ((), (700, 1000), {}),
        ((1,), (700, 1000), {}),
        ((700, 1), (1, 1000), {}),
        ((700,), (1, 1000), {}),
        ((6, 8), (128, 128), {"block_structure": [128, 128]}),
        ((8, 21), (96, 48), {"block_structure": [96, 48]}),
        ((700, 16), (1, 64), {"group_size": 64}),
    ],
)
def test_compressed_tensors_fp8(dequantize, scale_shape, block, weights, scale_dtype):
    codes = normal(700, 1000, dtype=E4M3)
    scales = positive(*scale_shape, dtype=scale_dtype)
    grid = scales.reshape(-(-700 // block[0]), -1)
    dequantize(
        {
            "a.weight": codes,
            "a.weight_scale": scales,
            "a.weight_zero_point": np.zeros(scale_shape, E4M3),
            "a.input_scale": positive(1),
            "attn.k_scale": positive(),
            "a.bias": normal(700, dtype=np.float16),
        },
        compressed(**weights),
        {
            "a.weight": f32(codes) * spread(grid, block, codes.shape),
            "a.bias": normal(700, dtype=np.float16),
        },
    )


@pytest.mark.parametrize(
    ("shape", "element", "scale_dtype"),
    [
        ((576, 900), E4M3, np.float32),
        ((3, 130, 257), E4M3, BF16),
        ((200, 3000), E5M2, E8M0),
        ((5, 7), E4M3, np.float32),
    ],
)
@pytest.mark.parametrize("quantization", [DEEPSEEK, None])
def test_deepseek(dequantize, shape, element, scale_dtype, quantization):
    codes = normal(*shape, dtype=element)
    scales = positive(*shape[:-2], *(-(-size // 128) for size in shape[-2:]), dtype=scale_dtype)
    expected = {"a.weight": f32(codes) * spread(scales, (128, 128), shape)}
    if quantization is None:
        quantization = {"quant_method": "fp8"}
    dequantize({"a.weight": codes, "a.weight_scale_inv": scales}, quantization, expected)


def test_mxfp8(dequantize):
    codes, scales = normal(600, 512, dtype=E4M3), random_bytes(600, 16, low=100, high=140)
    expected = f32(codes) * spread(powers_of_two(scales), (1, 32), codes.shape)
    config = compressed("mxfp8-quantized", group_size=32)
    dequantize({"a.weight": codes, "a.weight_scale": scales}, config, {"a.weight": expected})


def test_mxfp4(dequantize):
    packed, scales = random_bytes(600, 256), random_bytes(600, 16, high=250)
    expected = unpack(packed) * spread(powers_of_two(scales), (1, 32), (600, 512))
    config = compressed("mxfp4-pack-quantized", group_size=32)
    dequantize(
        {"a.weight_packed": packed, "a.weight_scale": scales}, config, {"a.weight": expected}
    )


def test_compressed_tensors_nvfp4(dequantize):
    packed, scales = random_bytes(600, 264), positive(600, 33, dtype=E4M3)
    tensors = {
        "a.weight_packed": packed,
        "a.weight_scale": scales,
        "a.weight_global_scale": np.float32([1234.5]),
        "a.input_global_scale": positive(1),
    }
    expected = unpack(packed) * spread(f32(scales) / f32(1234.5), (1, 16), (600, 528))
    dequantize(tensors, compressed("nvfp4-pack-quantized"), {"a.weight": expected})


def test_model_optimizer_nvfp4(convert, tmp_path):
    packed, scales = random_bytes(40, 24), positive(40, 3, dtype=E4M3)
    tensors = {
        "a.weight": packed,
        "a.weight_scale": scales,
        "a.weight_scale_2": f32(0.0123),
        "a.input_scale": positive(),
    }
    source = save_folder(tmp_path / "in", tensors, config={})
    (source / "hf_quant_config.json").write_text(
        json.dumps({"quantization": {"quant_algo": "NVFP4"}})
    )
    out = convert(source, "float32")
    expected = unpack(packed) * spread(f32(scales) * f32(0.0123), (1, 16), (40, 48))
    assert_same(load(out), {"a.weight": expected})
    assert not (out / "hf_quant_config.json").exists()


def test_model_optimizer_scales_that_may_be_swizzled(refusal, tmp_path):
    scales = positive(128, 4, dtype=E4M3)
    tensors = {"weight": random_bytes(128, 32), "weight_scale": scales, "weight_scale_2": f32(1)}
    metadata = {"quantization_config": json.dumps({"quantization": {"quant_algo": "NVFP4"}})}
    assert "may be swizzled" in refusal(save(tmp_path / "in.safetensors", tensors, metadata))


def test_another_programs_quant_config_is_only_copied(convert, tmp_path):
    source = save_folder(tmp_path / "in", {"weight": normal(4)}, config={})
    (source / "quant_config.json").write_text('{"calibration": "none"}')
    assert (convert(source, "float16") / "quant_config.json").exists()


# The last two need several pieces for an expert, with short and with long stored rows.
@pytest.mark.parametrize("shape", [(3, 70, 5), (1, 2900, 91), (1, 40, 7000)])
def test_gpt_oss(dequantize, shape):
    blocks, scales = random_bytes(*shape, 16), random_bytes(*shape, low=110, high=130)
    values = (unpack(blocks) * powers_of_two(scales)[..., None]).reshape(*shape[:2], -1)
    dequantize(
        {"experts.down_proj_blocks": blocks, "experts.down_proj_scales": scales},
        {"quant_method": "mxfp4"},
        {"experts.down_proj": values.swapaxes(1, 2)},
    )


def test_openai_names_keep_their_axes(convert, tmp_path):
    blocks, scales = random_bytes(2, 6, 3, 16), random_bytes(2, 6, 3, low=110, high=130)
    source = save(tmp_path / "in.safetensors", {"w.blocks": blocks, "w.scales": scales})
    values = (unpack(blocks) * powers_of_two(scales)[..., None]).reshape(2, 6, 96)
    assert_same(load(convert(source, "float32")), {"w": values})


def test_a_lone_file_takes_its_block_size_from_the_config_beside_it(convert, tmp_path):
    codes, scales = normal(192, 192, dtype=E4M3), positive(2, 2)
    config = {"quantization_config": DEEPSEEK | {"weight_block_size": [96, 96]}}
    folder = save_folder(
        tmp_path / "in", {"weight": codes, "weight_scale_inv": scales}, config=config
    )
    out = convert(folder / "model.safetensors", "float32")
    assert_same(load(out), {"weight": f32(codes) * spread(scales, (96, 96), codes.shape)})


def test_values_out_of_range_are_placed_in_the_output_tensor(refusal, convert, tmp_path):
    blocks, scales = np.zeros((2, 5, 2, 16), np.uint8), np.full((2, 5, 2), 127, np.uint8)
    blocks[1, 3, 1, 2], scales[1, 3, 1] = 0x70, 127 + 20
    source = save(tmp_path / "in.safetensors", {"e_blocks": blocks, "e_scales": scales})
    assert '"e": the value at [1, 37, 3] is 6291456' in refusal(source, "float16", status=1)
    scales[1, 3, 1] = 254
    save(source, {"e_blocks": blocks, "e_scales": scales})
    assert "[1, 37, 3] is inf" in refusal(source, "bfloat16", status=1)
    assert np.isinf(load(convert(source, "float32", "--overflow", "nonfinite"))["e"][1, 37, 3])


FP8 = normal(4, 32, dtype=E4M3)
BYTES = random_bytes(4, 16)
WORDS = np.ones((4, 4), np.int32)
SCALED = {"weight": FP8, "weight_scale": positive()}


@pytest.mark.parametrize(
    ("tensors", "quantization", "message"),
    [
        ({"qweight": WORDS, "scales": normal(4)}, None, "GPTQ or AWQ"),
        ({"weight": normal(4)}, {"quant_method": "hqq"}, '"hqq"'),
        ({"weight": normal(4)}, {"quant_method": "awq", "version": "gemv"}, '"gemv"'),
        ({"B": WORDS, "s": normal(1, 4)}, {"quant_method": "gptq"}, "int32 codes"),
        ({"weight": BYTES, "weight.quant_state.bitsandbytes__nf4": BYTES}, None, "bitsandbytes"),
        ({"weight": BYTES, "weight.absmax": normal(4)}, None, "absmax"),
        ({"weight": WORDS.view(np.uint32), "scales": normal(4)}, None, "uint32 codes"),
        ({"weight": normal(4)}, {"bits": 4}, "a method without a name"),
        ({"weight_packed": WORDS, "weight_scale": normal(4, 1)}, None, "a.weight_shape"),
        ({"weight": normal(4)}, compressed("marlin-24"), '"marlin-24"'),
        ({"weight": normal(4)}, compressed() | {"transform_config": {"a": 1}}, "transform_config"),
        ({"weight": normal(4)}, {"quant_algo": "W4A8_AWQ"}, "W4A8_AWQ"),
        ({"weight": BYTES.view(np.int8), "scales": normal(4, 1)}, None, "int8 codes"),
        ({"weight": FP8, "scale_w": normal()}, None, "scale_w"),
        ({"weight": FP8, "scale": positive(3, 1)}, None, '"a.scale"'),
        ({"weight": FP8}, DEEPSEEK, "scales are missing"),
        ({"weight_scale_inv": normal(1, 1)}, None, "weight is missing"),
        ({"weight": normal(4, 4), "weight_scale": normal(1)}, compressed(), "float32 codes"),
        ({"weight": FP8, "weight_scale_inv": normal(2, 2)}, DEEPSEEK, "float32 [2, 2]"),
        ({"weight": FP8, "weight_scale": normal(3, 1)}, None, "float32 [3, 1]"),
        (
            {"weight": FP8, "weight_scale": normal(), "weight_zero_point": f32(1)},
            None,
            "zero point",
        ),
        ({"weight_packed": BYTES, "weight_scale": FP8[:, :2]}, None, "weight_global_scale"),
        ({"weight_packed": BYTES, "weight_scale": BYTES[:, :2]}, None, "uint8 [4, 2]"),
        ({"w_blocks": BYTES.reshape(2, 2, 16)}, None, "w_scales"),
        (  # GPTQModel's scales divide
            {"weight": FP8, "weight_scale_inv": positive(4)},
            {"quant_method": "fp8", "weight_scale_semantics": "inverse"},
            "weight_scale_semantics",
        ),
        (  # in tiles for a GPU
            {"weight": BYTES.view(np.int8), "SCB": positive(4), "weight_format": np.uint8([2])},
            {"load_in_8bit": True},
            "a.weight_format",
        ),
        (  # ChatGLM's pairs of 4-bit codes
            {"weight": BYTES.view(np.int8), "weight_scale": positive(4)},
            None,
            "int8 codes",
        ),
        (  # 7-bit codes in 8 bits each
            {
                "weight_packed": np.ones((4, 8), np.int32),
                "weight_scale": positive(4, 1),
                "weight_shape": np.int64([4, 32]),
            },
            compressed("pack-quantized", type="int", num_bits=7),
            "fits no layout",
        ),
        (  # 4 bits in groups of 64, which would pass for 8 in groups of 32
            {"weight": np.ones((4, 16), np.uint32), "scales": normal(4, 2), "biases": normal(4, 2)},
            {"bits": 4, "group_size": 32},
            "fits no layout",
        ),
        ({"mlp.act.scales": positive(1, 1, 8)}, {"quant_method": "awq"}, "scaled activation"),
        ({"qzeros": WORDS[0], "scales": normal(4)}, {"quant_method": "gptq"}, "tensors missing"),
        (SCALED | {"b.w": BYTES, "b.w_weight_scale": positive(4, 1)}, None, "b.w_weight_scale"),
        (SCALED | {"b.weight": normal(4, 4), "b.scale_weight": f32(2)}, None, "b.scale_weight"),
        (
            {"weight": FP8, "weight_scale": FP8[:, :1], "weight_scale_scale": positive()},
            None,
            "scales that have scales",
        ),
    ],
)
def test_codes_are_never_cast_as_values(refusal, tmp_path, tensors, quantization, message):
    tensors = {f"a.{name}": array for name, array in tensors.items()}
    config = {"quantization_config": quantization}
    assert message in refusal(save_folder(tmp_path / "in", tensors, config=config))


@pytest.mark.parametrize(
    ("quantization", "own"),
    [
        (compressed(), {"attn.q_scale": normal(64), "altup.router_input_scale": normal()}),
        ({"quant_method": "bitsandbytes"}, {"attn.output_scale": normal()}),
    ],
)
def test_parameters_are_not_taken_for_run_time_scales(dequantize, quantization, own):
    tensors = {f"a.{name}": array for name, array in SCALED.items()}
    own = {name: array.astype(np.float16) for name, array in own.items()}
    dequantize(tensors | own, quantization, {"a.weight": f32(FP8) * positive()} | own)


def test_model_optimizer_with_only_a_quantized_cache(convert, tmp_path):
    tensors = {"k.weight": normal(4, 4)}
    source = save_folder(tmp_path / "in", tensors | {"k.k_scale": positive()}, config={})
    config = {"quantization": {"quant_algo": None, "kv_cache_quant_algo": "FP8"}}
    (source / "hf_quant_config.json").write_text(json.dumps(config))
    assert_same(load(convert(source, "float32")), tensors)


def test_very_many_groups_in_a_config(convert, refusal, tmp_path):
    def folder(name, sizes):
        groups = {f"g{i}": {"weights": {"block_structure": [2, n]}} for i, n in enumerate(sizes)}
        config = {"quantization_config": compressed() | {"config_groups": groups}}
        return save_folder(tmp_path / name, SCALED, config=config)

    assert "more than 256 different" in refusal(folder("different", range(1, 258)))
    assert list(load(convert(folder("alike", [8] * 1000), "float32"))) == ["weight"]


def test_a_config_that_repeats_its_quantization(convert, tmp_path):
    source = save_folder(tmp_path / "in", SCALED)
    repeated = '"quantization_config": {"quant_method": "fp8"}, ' * 3
    (source / "config.json").write_text(f'{{{repeated}"quantization_config": null}}')
    assert "fp8" not in (convert(source, "float32") / "config.json").read_text()


def test_a_bad_scale_is_placed(refusal, tmp_path):
    tensors = {"a.weight": BYTES, "a.weight_scale": FP8[:, :2], "a.weight_scale_2": f32(np.nan)}
    assert '"a.weight": the tensor scale' in refusal(save(tmp_path / "in.safetensors", tensors))


def test_one_shard_without_its_scales(refusal, tmp_path):
    folder = save_folder(tmp_path / "in", {"a.weight": FP8}, {"a.weight_scale": positive(1)})
    for shard in folder.glob("*.safetensors"):
        assert "convert its folder" in refusal(shard)


def test_a_model_is_dequantized_as_a_whole(refusal, tmp_path):
    source = save(tmp_path / "in.safetensors", {"a.weight": FP8, "a.weight_scale": positive(1)})
    assert "as a whole" in refusal(source, "bfloat16", "--exclude", "a")
