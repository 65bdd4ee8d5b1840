"""Each layout of schema/checkpoints.yaml, by `convert` and by `open_checkpoint`."""

import json

import ml_dtypes
import numpy as np
import pytest
import yaml

from checkpoint.files import (
    BF16,
    E4M3,
    E8M0,
    assert_same,
    config_of,
    from_bytes,
    load,
    normal,
    save,
    save_folder,
)
from checkpoint.recipes import f32, powers_of_two, spread, unpack
from checkpoint.test_dequantize import compressed, positive, random_bytes
from frontends.test_weight_formats import SCHEMA
from quantize import weight_reference as reference
from support.manual import blocks


def words(*shape, dtype=np.int32):
    return random_bytes(*shape[:-1], 4 * shape[-1]).view(dtype)


@pytest.fixture
def reads(convert, dk, tmp_path):
    """Checks the values of the weight "a.weight", whose tensors lie in two shards."""

    def run(tensors, quantization, expected, name="a.weight"):
        first, *rest = ((f"a.{leaf}", array) for leaf, array in tensors.items())
        config = {"quantization_config": quantization} if quantization else {}
        source = save_folder(tmp_path / "in", dict([first]), dict(rest), config=config)
        out = convert(source, "float32")
        assert_same(load(out), {name: f32(expected)})
        assert "quantization_config" not in config_of(out)
        with dk.open_checkpoint(source) as checkpoint:
            assert list(checkpoint) == [name]
            weight = checkpoint[name]
        values = weight.dequantize() if isinstance(weight, dk.QuantizedArray) else weight
        assert_same({name: values}, {name: f32(expected)})
        return weight

    return run


FP8 = normal(130, 256, dtype=E4M3)
STACK = normal(3, 64, 64, dtype=E4M3)


def test_deepseek_v4_fp8(reads):
    scales = positive(2, 2, dtype=E8M0)
    config = {"quant_method": "fp8", "weight_block_size": [128, 128]}
    reads(
        {"weight": FP8, "scale": scales}, config, f32(FP8) * spread(scales, (128, 128), FP8.shape)
    )


def test_deepseek_v4_experts(reads):
    pairs, scales = random_bytes(20, 64), positive(20, 4, dtype=E8M0)
    config = {"quant_method": "fp8", "weight_block_size": [128, 128]}
    expected = unpack(pairs) * spread(scales, (1, 32), (20, 128))
    assert (
        reads({"weight": pairs.view(np.int8), "scale": scales}, config, expected).format == "mxfp4"
    )


@pytest.mark.parametrize("more", [{}, {"weight_block_size": [1, 32]}])
def test_minimax(reads, more):
    scales = random_bytes(130, 8, low=110, high=130)
    expected = f32(FP8) * spread(powers_of_two(scales), (1, 32), FP8.shape)
    reads({"weight": FP8, "weight_scale_inv": scales}, {"quant_method": "mxfp8"} | more, expected)


def test_comfyui(reads):
    tensors = {"weight": FP8, "scale_weight": f32(0.3), "scale_input": f32(2)}
    reads(tensors | {"scaled_fp8": np.zeros(0, E4M3)}, None, f32(FP8) * f32(0.3))


def test_mistral(convert, tmp_path):
    (source := tmp_path / "in").mkdir()
    tensors = {"wq.weight": FP8, "wq.qscale_weight": f32([0.3]), "wq.qscale_act": f32([2])}
    save(source / "consolidated.safetensors", tensors)
    params = {"dim": 256, "quantization": {"qformat_weight": "fp8_e4m3"}}
    (source / "params.json").write_text(json.dumps(params))
    out = convert(source, "float32")
    assert_same(load(out), {"wq.weight": f32(FP8) * f32(0.3)})
    assert json.loads((out / "params.json").read_text()) == {"dim": 256}


@pytest.mark.parametrize(
    ("suffix", "shape", "more", "quantization"),
    [
        ("_weight_scale", (3, 1, 1), "_input_scale", None),
        ("_weight_scale", (), "_input_scale", {"quant_method": "modelopt", "quant_algo": "FP8"}),
        ("_scale_inv", (3, 1, 1), "_activation_scale", {"quant_method": "fp8"}),
    ],
)
def test_stacked_experts(reads, suffix, shape, more, quantization):
    scales = positive(*shape)
    tensors = {"down_proj": STACK, f"down_proj{suffix}": scales, f"down_proj{more}": positive(3)}
    reads(tensors, quantization, f32(STACK) * scales, "a.down_proj")


@pytest.mark.parametrize("shape", [(3, 64, 1), (3, 1, 64)])
def test_fbgemm_scales_belong_to_the_columns(reads, shape):
    scales = positive(*shape)
    expected = f32(STACK) * scales.reshape(3, 1, 64)
    tensors = {"down_proj": STACK, "down_proj_scale": scales}
    reads(tensors, {"quant_method": "fbgemm_fp8"}, expected, "a.down_proj")


@pytest.mark.parametrize("columns", [64, 48])
def test_model_optimizers_expert_scales_belong_to_the_columns(reads, columns):
    codes, scales = STACK[..., :columns], positive(3, columns)
    config = {"quant_method": "modelopt", "quant_algo": "FP8_PER_CHANNEL_PER_TOKEN"}
    tensors = {"down_proj": codes, "down_proj_weight_scale": scales}
    reads(tensors, config, f32(codes) * scales[:, None], "a.down_proj")


@pytest.mark.parametrize("has_zero_points", [False, True])
def test_int_quantized(reads, has_zero_points):
    codes, scales = random_bytes(700, 512).view(np.int8), positive(700, 4, dtype=BF16)
    zeros = random_bytes(700, 4).view(np.int8) * np.int8(has_zero_points)
    tensors = {"weight": codes, "weight_scale": scales}
    tensors |= {"weight_zero_point": zeros} if has_zero_points else {}
    expected = (f32(codes) - spread(zeros, (1, 128), codes.shape)) * spread(
        scales, (1, 128), codes.shape
    )
    reads(tensors, compressed("int-quantized", type="int", group_size=128), expected)


@pytest.mark.parametrize(
    ("name", "shape", "group"),
    [("ct_int4", (700, 512), 32), ("ct_int3_zp", (4300, 1024), 128), ("ct_int8", (5, 30), 30)],
)
def test_pack_quantized(reads, name, shape, group):
    (rows, columns), bits = shape, int(name[6])
    tensors = {
        "weight_packed": words(rows, -(-columns * bits // 32)),
        "weight_scale": positive(rows, columns // group, dtype=BF16),
        "weight_shape": np.int64(shape),
    }
    if name.endswith("_zp"):
        tensors["weight_zero_point"] = words(-(-rows * bits // 32), columns // group)
    config = compressed("pack-quantized", type="int", num_bits=bits, group_size=group)
    assert reads(tensors, config, reference.decode(name, tensors, shape, group)).format == name


@pytest.mark.parametrize(
    ("name", "shape", "config"),
    [
        ("gptq4", (4160, 1024), {"bits": 4}),  # several pieces
        ("gptq3_v2", (96, 256), {"bits": 3, "checkpoint_format": "gptq_v2"}),
        ("gptq8_v2", (32, 256), {"bits": 8, "format": "gptq_v2"}),
        ("gptq2", (32, 256), {"bits": 4, "group_size": 32}),  # as GPTQModel's `dynamic` overrides
    ],
)
def test_gptq(reads, name, shape, config):
    (rows, columns), bits = shape, int(name[4])
    tensors = {
        "qweight": words(columns * bits // 32, rows),
        "qzeros": words(columns // 128, rows * bits // 32),
        "scales": positive(columns // 128, rows, dtype=np.float16),
        "g_idx": np.int32(np.random.default_rng(0).permutation(columns) // 128),
    }
    config = {"quant_method": "gptq", "group_size": 128, "desc_act": True} | config
    assert reads(tensors, config, reference.decode(name, tensors, shape, 128)).format == name


def test_gptq_with_the_first_kind_of_config(convert, tmp_path):
    tensors = {"qweight": words(16, 32), "qzeros": words(1, 4), "scales": positive(1, 32)}
    source = save_folder(tmp_path / "in", {f"a.{k}": v for k, v in tensors.items()}, config={})
    config = {"bits": 4, "group_size": -1, "damp_percent": 0.01}
    (source / "quantize_config.json").write_text(json.dumps(config))
    expected = reference.decode("gptq4", tensors, (32, 128), 128)
    assert_same(load(convert(source, "float32")), {"a.weight": expected})


def test_awq(reads):
    tensors = {
        "qweight": words(1024, 520),
        "qzeros": words(16, 520),
        "scales": positive(16, 4160, dtype=np.float16),
    }
    config = {"quant_method": "awq", "version": "GEMM", "group_size": 64}
    reads(tensors, config, reference.decode("awq", tensors, (4160, 1024), 64))


def bitsandbytes(name, shape):
    count = shape[0] * shape[1]
    state = {"quant_type": name.removeprefix("bnb_")[:3], "blocksize": 64, "shape": shape}
    tensors = {
        "weight": random_bytes(count // 2, 1),
        "absmax": positive(-(-count // 64)),
        "quant_map": f32(SCHEMA[name]["element"]["codebook"]),
    }
    if name.endswith("_dq"):
        state["nested_offset"] = 0.125
        tensors["absmax"] = random_bytes(len(tensors["absmax"]))
        tensors["nested_absmax"] = positive(-(-count // 64 // 256))
        tensors["nested_quant_map"] = f32(SCHEMA[name]["scale"]["codebook"])
    flat = tensors | {"weight": tensors["weight"].ravel(), "nested_offset": f32(0.125)}
    text = np.frombuffer(json.dumps(state).encode(), np.uint8)
    tensors[f"quant_state.bitsandbytes__{state['quant_type']}"] = text
    stored = {"weight" if k == "weight" else f"weight.{k}": v for k, v in tensors.items()}
    return stored, reference.decode(name, flat, shape, 64)


@pytest.mark.parametrize(
    ("name", "shape"), [("nf4", (2100, 250)), ("nf4_dq", (1000, 576)), ("bnb_fp4_dq", (6, 50))]
)
def test_bitsandbytes(reads, name, shape):
    tensors, expected = bitsandbytes(name, shape)
    assert reads(tensors, {"quant_method": "bitsandbytes"}, expected).format == name


def test_bitsandbytes_stored_as_floats(reads):
    tensors, expected = bitsandbytes("nf4", (8, 64))
    tensors["weight"] = tensors["weight"].ravel().view(BF16).reshape(-1, 1)
    reads(tensors, {"load_in_4bit": True}, expected)


@pytest.mark.parametrize("model_type", ["gpt2", "gpt_bigcode"])
def test_gpt2s_layers_are_transposed_back(convert, dk, tmp_path, model_type):
    stored, values = bitsandbytes("nf4", (192, 64))
    tensors = {f"{m}.{k}": v for m in ("h.0.c_attn", "score") for k, v in stored.items()}
    config = {"model_type": model_type, "quantization_config": {"quant_method": "bitsandbytes"}}
    source = save_folder(tmp_path / "in", tensors, config=config)
    layer = values.T if model_type == "gpt2" else values
    expected = {"h.0.c_attn.weight": layer, "score.weight": values}
    assert_same(load(convert(source, "float32")), expected)
    assert dk.open_checkpoint(source).info("h.0.c_attn.weight").shape == layer.shape


def test_another_codebook_is_refused(refusal, tmp_path):
    tensors, _ = bitsandbytes("nf4", (8, 64))
    tensors["weight.quant_map"] = np.linspace(-1, 1, 16, dtype=np.float32)
    assert "a codebook that is not" in refusal(save(tmp_path / "in.safetensors", tensors))


def test_bitsandbytes_int8(reads):
    codes, scales = random_bytes(40, 64).view(np.int8), positive(40)
    tensors = {"weight": codes, "SCB": scales, "weight_format": np.zeros((), np.uint8)}
    reads(tensors, {"load_in_8bit": True}, f32(codes) * scales[:, None] * f32(1 / 127))


# The first two have tensors of the same shapes.
@pytest.mark.parametrize(("bits", "group"), [(4, 64), (8, 32), (3, 64), (6, 128)])
@pytest.mark.parametrize("is_override", [False, True])
def test_mlx(reads, bits, group, is_override):
    columns = 1024 // bits if bits % 3 else 128
    tensors = {
        "weight": words(24, columns * bits // 32, dtype=np.uint32),
        "scales": positive(24, columns // group, dtype=BF16),
        "biases": normal(24, columns // group, dtype=BF16),
    }
    expected = reference.decode(f"mlx{bits}", tensors, (24, columns), group)
    own = {"group_size": group, "bits": bits}
    config = {"group_size": 128, "bits": 2, "a": own} if is_override else own
    stacked = {name: array.reshape(2, 12, -1) for name, array in tensors.items()}
    reads(stacked, config, expected.reshape(2, 12, -1))


def test_an_mlx_module_may_have_its_own_mode(reads):
    packed, scales = random_bytes(8, 32), positive(8, 4, dtype=E4M3)
    config = {"group_size": 64, "bits": 8, "a": {"group_size": 16, "bits": 4, "mode": "nvfp4"}}
    tensors = {"weight": packed.view(np.uint32), "scales": scales.view(np.uint8)}
    reads(tensors, config, unpack(packed) * spread(scales, (1, 16), (8, 64)))


def test_an_mlx_model_is_not_quantized_for_other_loaders(convert, refusal, tmp_path):
    tensors = {"model.layers.0.mlp.down_proj.weight": normal(8, 64)}
    source = save_folder(tmp_path / "in", tensors, config={"model_type": "llama"})
    save(source / "model.safetensors", tensors, {"format": "mlx"})
    assert "MLX renames" in refusal(source, "fp8")
    assert len(load(convert(source, "fp8", "--allow-unverified"))) == 2
    assert len(load(convert(source, "float16", name="cast"))) == 1


def dequantized(tensors, module, preset):
    """What a loader makes of a module that we wrote."""
    own = {k.removeprefix(f"{module}."): v for k, v in tensors.items() if k.startswith(module)}
    scales = own["weight_scale"]
    if preset == "w8a8":
        assert own["weight"].dtype == np.int8
        return f32(own["weight"]) * f32(scales)
    if preset == "mxfp6a16":
        packed = own["weight_packed"]
        codes = from_bytes(packed.tobytes(), "F6_E2M3", (len(packed), packed.shape[1] * 4 // 3))
        return f32(codes) * spread(powers_of_two(scales), (1, 32), codes.shape)
    assert (own["weight_packed"].dtype, own["weight_shape"].dtype) == (np.int32, np.int64)
    assert ("weight_zero_point" in own) == preset.endswith("asym")
    return reference.decode(f"ct_int{preset[1]}", own, own["weight_shape"], 128)


def snr(x, y):
    return 10 * np.log10(np.sum(np.float64(x) ** 2) / np.sum((np.float64(x) - y) ** 2))


@pytest.mark.parametrize(
    ("alias", "preset", "least_db"),
    [
        ("int8", "w8a8", 39),
        ("w8a16", "w8a16", 41),
        ("int4", "w4a16", 19),
        ("w4a16_asym", "w4a16_asym", 20),
        ("mxfp6", "mxfp6a16", 30),
    ],
)
def test_integers_and_mxfp6_are_written(cli, convert, tmp_path, alias, preset, least_db):
    weight = normal(4200, 1024, dtype=BF16)
    source, out = save(tmp_path / "in.safetensors", {"fc.weight": weight}), tmp_path / "out"
    report = json.loads(cli("convert", source, out, "--to", alias, "--json").stdout)
    values = dequantized(load(out), "fc", preset)
    assert report["format"] == preset
    assert report["total"]["snr_db"] == pytest.approx(snr(weight, values), abs=0.01)
    assert snr(weight, values) > least_db
    assert_same(load(convert(out, "float32", name="back")), {"fc.weight": values})


def test_a_scale_rule(cli, convert, refusal, tmp_path):
    weight = normal(64, 256, dtype=BF16)
    source = save(tmp_path / "in.safetensors", {"fc.weight": weight})

    def ratio(to, *options):
        out = convert(source, to, *options)
        return snr(weight, load(convert(out, "float32", name="back"))["fc.weight"])

    assert ratio("nvfp4", "--scale-rule", "min_error") > ratio("nvfp4") + 1
    assert ratio("int4", "--scale-rule", "symmetric") < ratio("int4") - 1
    assert ratio("mxfp4", "--scale-rule", "ceil") < ratio("mxfp4", "--scale-rule", "floor")
    for to, rule in (
        ("bfloat16", "floor"),
        ("fp8", "given"),
        ("fp8", "min_max"),
        ("mxfp4", "extreme"),
    ):
        assert refusal(source, to, "--scale-rule", rule, "--dry-run")


def test_several_formats_in_one_run(cli, convert, refusal, tmp_path):
    names = ["layers.0.mlp.fc.weight", "layers.0.attn.o.weight", "layers.0.norm.weight"]
    tensors = dict(zip(names, [normal(8, 64), normal(9, 64), normal(64)], strict=True))
    source = save(tmp_path / "in.safetensors", tensors)
    out = convert(source, "mlp=nvfp4, attn=FP8", "--to", "float16")
    alone = {to: load(convert(source, to, name=to)) for to in ("nvfp4", "fp8", "float16")}
    parts = {"nvfp4": "mlp", "fp8": "attn", "float16": "norm"}
    assert_same(load(out), {k: v for to in parts for k, v in alone[to].items() if parts[to] in k})
    assert '--to "typo" matches no tensor' in refusal(source, "typo=fp8")
    assert "are for all tensors" in refusal(source, "fp8,nvfp4")
    assert "neither FORMAT nor" in refusal(source, "fp8,")
    assert "convert_hf_to_gguf.py" in refusal(source, "q4_k")
    assert "add a layout with --schema" in refusal(source, "nf4")


def test_a_rewritten_config_keeps_its_order_and_numbers(convert, tmp_path):
    lines = [
        '"z": 1.0E-06',
        '"dtype": "float32"',
        '"a": 100000000000000000000001',
        '"m": -Infinity',
    ]
    text = "{\n  " + ",\n  ".join([*lines, '"b": 0.10000000000000000555']) + "\n}\n"
    source = save_folder(tmp_path / "in", {"w": normal(4)})
    (source / "config.json").write_text(text)
    written = (convert(source, "bfloat16") / "config.json").read_text()
    assert written == text.replace("float32", "bfloat16")


def test_fp4_rows_that_end_within_a_byte(convert, refusal, tmp_path):
    source = save(tmp_path / "in.safetensors", {"w": normal(4, 3)})
    assert "PyTorch would not load it" in refusal(source, "float4_e2m1fn")
    out = convert(source, "float4_e2m1fn", "--allow-unverified")
    assert_same(load(out), {"w": normal(4, 3).astype(ml_dtypes.float4_e2m1fn)})


def write_schema(path, layouts):
    path.write_text(yaml.safe_dump({"extends": "builtin", "checkpoint_layouts": layouts}))
    return path


def test_every_format_is_written_and_read_through_a_users_layout(dk, tmp_path):
    layouts = {
        f"own_{name}": {
            "method": f"own_{name}",
            "when": {"method": f"own_{name}"},
            "format": name,
            "tensors": {"shape": "{weight}_shape"},
            "config": {"skipped": "$ignore"},
        }
        for name in SCHEMA
    }
    registry = dk.Registry.load(write_schema(tmp_path / "own.yaml", layouts))
    weight = normal(1100, 256, dtype=np.float16)  # two pieces
    source, out = save(tmp_path / "in.safetensors", {"fc.weight": weight}), tmp_path / "out"
    for name in SCHEMA:
        dk.convert(source, out, f"own_{name}", registry=registry)
        scale = {"scale_dtype": "float16"} if name.startswith("nbits") else {}
        expected = dk.quantize(weight, name, **scale)
        read = dk.open_checkpoint(out, registry=registry)["fc.weight"]
        assert read.format == name
        assert_same(read.tensors, expected.tensors)
        dk.convert(out, tmp_path / "back", "float32", registry=registry)
        assert_same(load(tmp_path / "back"), {"fc.weight": expected.dequantize()})


AS_BYTES = {"name": "{weight}_s", "dtype": "uint8"}


@pytest.mark.parametrize(
    "entry",
    [
        {"element": "int4", "block": [1, 48]},  # blocks of 64 would have as many scales
        {"element": "uint8", "block": [3, 48], "tensors": {"zero_points": "{module}.z"}},
        {"element": "int8", "scale": "float16", "tensors": {"scales": AS_BYTES}},
        {"element": "int8", "scale": "float8_e4m3fn", "tensors": {"tensor_scale": "{module}.t"}},
        {"format": "mxfp4", "block": [1, 96]},
    ],
)
def test_a_users_layout_is_read_as_it_was_written(dk, tmp_path, entry):
    layout = {"method": "own", "block": [1, 32], "config": {"version": 1}} | entry
    registry = dk.Registry.load(write_schema(tmp_path / "own.yaml", {"own": layout}))
    weight = normal(7, 96) * f32(np.arange(96))
    source, out = save(tmp_path / "in.safetensors", {"fc.weight": weight}), tmp_path / "out"
    report = dk.convert(source, out, "own", registry=registry)
    read = dk.open_checkpoint(out, registry=registry)["fc.weight"]
    values = read.dequantize() if isinstance(read, dk.QuantizedArray) else read
    assert snr(weight, values) == pytest.approx(report["total"]["snr_db"], abs=0.01)


def test_the_manuals_layout(convert, refusal, tmp_path):
    (schema := tmp_path / "own.yaml").write_text(blocks("checkpoint-layouts.md", "yaml")[0])
    weight = normal(8, 128)
    source = save_folder(tmp_path / "in", {"layers.0.fc.weight": weight}, config={})
    out = convert(source, "acme4", "--schema", schema, "--allow-unverified")
    config = config_of(out)["quantization_config"]
    assert (config["quant_method"], config["group"]) == ("acme", 64)
    tensors = load(out)
    codes = np.stack([tensors["layers.0.fc.codes"] >> shift & 15 for shift in (0, 4)], -1)
    values = f32((codes.reshape(8, 128).astype(int) ^ 8) - 8) * spread(
        tensors["layers.0.fc.steps"], (1, 64), (8, 128)
    )
    assert snr(weight, values) > 18
    back = convert(out, "float32", "--schema", schema, name="back")
    assert_same(load(back), {"layers.0.fc.weight": values})
    assert 'the method "acme"' in refusal(out, out=tmp_path / "other")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"format": "mxfp44"}, "mxfp4"),
        ({"element": "int9"}, "unknown dtype"),
        ({}, "either 'format' or 'element'"),
        ({"format": "awq", "tensors": {"codes": "{weight}"}}, "use qweight, scales or qzeros"),
        ({"format": "awq", "tensors": {"qweight": "w"}}, "start it with {weight}"),
        ({"element": "int8", "method": "m", "config": {}}, "'block' is missing"),
        ({"format": "mxfp4", "recipe": "mine"}, "unknown recipe"),
    ],
)
def test_mistakes_in_a_layout(refusal, tmp_path, entry, message):
    schema = write_schema(tmp_path / "own.yaml", {"own": entry})
    source = save(tmp_path / "in.safetensors", {"w": normal(4)})
    printed = refusal(source, "float16", "--schema", schema)
    assert message in printed
    assert printed.startswith(f"{schema}:")
