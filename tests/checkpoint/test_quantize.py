import json
import re

import numpy as np
import pytest

from checkpoint import recipes
from checkpoint.files import (
    BF16,
    assert_same,
    config_of,
    header_of,
    load,
    normal,
    save,
    save_folder,
)
from checkpoint.recipes import f32

CONFIG = {"model_type": "llama", "vocab_size": 96, "torch_dtype": "bfloat16"}
LAYER = "model.layers.0."
ATTENTION = [f"{LAYER}self_attn.{x}_proj" for x in "qkv"]
MLP = [f"{LAYER}mlp.{x}_proj" for x in ("gate", "up")]
LINEAR = {
    **dict(zip(ATTENTION, [(256, 256), (64, 256), (72, 256)], strict=True)),
    **dict(zip(MLP, [(1100, 256), (1101, 256)], strict=True)),
    f"{LAYER}self_attn.o_proj": (257, 256),
    f"{LAYER}mlp.down_proj": (300, 1152),
}
RAGGED = "model.layers.1.mlp.down_proj"
KEPT = {
    "model.embed_tokens.weight": (96, 256),
    "lm_head.weight": (96, 256),
    f"{LAYER}input_layernorm.weight": (256,),
    f"{LAYER}self_attn.q_proj.bias": (256,),
    f"{LAYER}mlp.gate.weight": (8, 256),
    f"{RAGGED}.weight": (16, 40),
}


def model(dtype):
    shapes = {f"{module}.weight": shape for module, shape in LINEAR.items()} | KEPT
    return {name: (normal(*shape) / 50).astype(dtype) for name, shape in shapes.items()}


def reference(tensors, module, preset):
    weight = tensors[f"{module}.weight"]
    if preset.startswith("mx"):
        return recipes.mx(weight, int(preset[4]))
    if preset.startswith("fp8"):
        return recipes.fp8(weight, (128, 128) if preset == "fp8_block" else (1, weight.shape[1]))
    fused = next(group for group in (ATTENTION, MLP, [module]) if module in group)
    return recipes.nvfp4(weight, max(np.abs(f32(tensors[f"{m}.weight"])).max() for m in fused))


def in_two_shards(folder, tensors):
    items = list(tensors.items())
    return save_folder(folder, dict(items[::2]), dict(items[1::2]), config=CONFIG)


@pytest.mark.parametrize("dtype", [BF16, np.float32])
@pytest.mark.parametrize(
    ("preset", "format", "weights", "activations"),
    [
        ("fp8_dynamic", "float-quantized", {"strategy": "channel"}, {"strategy": "token"}),
        ("fp8_block", "float-quantized", {"block_structure": [128, 128]}, {"group_size": 128}),
        ("nvfp4a16", "nvfp4-pack-quantized", {"strategy": "tensor_group", "group_size": 16}, None),
        ("mxfp4a16", "mxfp4-pack-quantized", {"num_bits": 4, "scale_dtype": "torch.uint8"}, None),
        ("mxfp4", "mxfp4-pack-quantized", {"group_size": 32}, {"num_bits": 4, "group_size": 32}),
        ("mxfp8a16", "mxfp8-quantized", {"num_bits": 8, "strategy": "group"}, None),
        ("mxfp8", "mxfp8-quantized", {"group_size": 32}, {"num_bits": 8, "group_size": 32}),
    ],
)
def test_presets(convert, tmp_path, preset, format, weights, activations, dtype):
    tensors = model(dtype)
    out = convert(in_two_shards(tmp_path / "in", tensors), preset)

    modules = [*LINEAR, *([RAGGED] if preset == "fp8_dynamic" else [])]
    expected = {n: a for n, a in tensors.items() if n.removesuffix(".weight") not in modules}
    for module in modules:
        expected |= {f"{module}.{n}": a for n, a in reference(tensors, module, preset).items()}
    assert_same(load(out), expected)

    config = config_of(out)
    quantization = config.pop("quantization_config")
    assert config == CONFIG
    assert (quantization["quant_method"], quantization["format"]) == ("compressed-tensors", format)
    assert quantization["quantization_status"] == "compressed"
    ignored = {"lm_head", f"{LAYER}mlp.gate", RAGGED} - set(modules)
    assert {name for name in quantization["ignore"] if not name.startswith("re:")} == ignored
    (group,) = quantization["config_groups"].values()
    assert group["weights"].items() >= (weights | {"type": "float", "dynamic": False}).items()
    if activations:
        assert group["input_activations"].items() >= (activations | {"dynamic": True}).items()
    else:
        assert group["input_activations"] is None


def test_excluded_modules_are_named_in_the_config(convert, tmp_path):
    tensors = model(BF16)
    out = convert(in_two_shards(tmp_path / "in", tensors), "NVFP4", "--exclude", "down_proj")
    assert f"{LAYER}mlp.down_proj" in config_of(out)["quantization_config"]["ignore"]
    assert load(out)[f"{LAYER}mlp.down_proj.weight"].dtype == BF16


def test_an_image_encoder_and_a_tied_head_are_ignored_under_any_prefix(convert, tmp_path):
    tensors = {f"{tower}.layers.0.fc.weight": normal(8, 32) for tower in ("vision_tower", "text")}
    out = convert(save_folder(tmp_path / "in", tensors, config={"vision_config": {}}), "mxfp4")
    assert load(out).keys() >= {"vision_tower.layers.0.fc.weight", "text.layers.0.fc.weight_packed"}
    ignore = config_of(out)["quantization_config"]["ignore"]
    pattern = "|".join(entry[3:] for entry in ignore if entry.startswith("re:"))
    assert re.match(pattern, "model.vision_tower.layers.0.fc")
    assert re.match(pattern, "text.lm_head")
    assert not re.match(pattern, "text.layers.0.fc")


@pytest.mark.parametrize("first", ["fp8_block", "mxfp4"])
def test_requantizing_equals_going_through_the_model_dtype(convert, tmp_path, first):
    quantized = convert(in_two_shards(tmp_path / "in", model(BF16)), first, name="first")
    direct = convert(quantized, "nvfp4", name="direct")
    indirect = convert(convert(quantized, "bfloat16", name="plain"), "nvfp4", name="indirect")
    assert_same(load(direct), load(indirect))
    assert config_of(direct) == config_of(indirect)


def test_requantizing_one_scale_to_a_tensor(convert, tmp_path):
    tensors = {
        "a.weight": recipes.fp8(normal(600, 512), (600, 512))["weight"],
        "a.weight_scale": f32(3),
    }
    out = convert(save(tmp_path / "in.safetensors", tensors), "mxfp4")
    expected = recipes.mx((f32(tensors["a.weight"]) * 3).astype(BF16), 4)
    assert_same(load(out), {f"a.{name}": array for name, array in expected.items()})


def test_a_lone_file_describes_itself(convert, tmp_path):
    source = save(tmp_path / "in.safetensors", {"fc.weight": normal(8, 64)}, {"format": "pt"})
    out = convert(source, "mxfp4")
    described = json.loads(header_of(out)["__metadata__"]["quantization_config"])
    assert described["format"] == "mxfp4-pack-quantized"
    assert header_of(convert(out, "float32", name="back"))["__metadata__"] == {"format": "pt"}


@pytest.mark.parametrize("preset", ["fp8", "fp8_block", "nvfp4", "mxfp4", "mxfp8"])
@pytest.mark.parametrize("dtype", [BF16, np.float16])
def test_zeros_and_small_weights_come_back(convert, tmp_path, preset, dtype):
    small = (normal(4, 128) / 300).astype(dtype)
    tensors = {"a.weight": np.zeros((4, 128), dtype), "b.weight": small}
    out = convert(save(tmp_path / "in.safetensors", tensors), preset)
    back = load(convert(out, "float32", name="back"))
    assert not back["a.weight"].any()
    assert np.linalg.norm(back["b.weight"] - f32(small)) < 0.15 * np.linalg.norm(f32(small))


@pytest.mark.parametrize("preset", ["fp8", "nvfp4", "mxfp4"])
@pytest.mark.parametrize("value", [np.inf, np.nan])
def test_a_value_that_is_not_finite_stops_the_run(convert, refusal, tmp_path, preset, value):
    weight = normal(8, 64)
    weight[5, 33] = value
    source = save(tmp_path / "in.safetensors", {"fc.weight": weight})
    assert f'"fc.weight": the value at [5, 33] is {value}' in refusal(source, preset, status=1)
    back = load(convert(convert(source, preset, "--overflow", "nonfinite"), "float32", name="back"))
    assert np.isnan(back["fc.weight"][5, 33])
    assert np.isfinite(back["fc.weight"][:5]).all()


def test_a_model_without_linear_layers(refusal, tmp_path):
    tensors = {"h.0.attn.c_attn.weight": normal(32, 96), "wte.weight": normal(50, 32)}
    source = save_folder(tmp_path / "in", tensors, config={"model_type": "gpt2"})
    assert "nothing to quantize" in refusal(source, "fp8")
