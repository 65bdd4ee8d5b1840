"""What loaders need of a converted model. The long tests ask transformers itself."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml

from checkpoint.files import BF16, E4M3, assert_same, config_of, load, normal, save, save_folder

ROOT = Path(__file__).parents[2]
DATA = yaml.safe_load((ROOT / "schema/architectures.yaml").read_text())
ATTENTION = [f"self_attn.{x}_proj" for x in "qkvo"]
EXPERT = ("gate_proj", "up_proj", "down_proj")
HIDDEN, INNER, EXPERTS = 128, 256, 3


def matrices(*modules, dtype=BF16):
    return {f"{m}.weight": normal(8, 128, dtype=dtype, seed=i) for i, m in enumerate(modules)}


def layers(stack, *modules):
    return [f"{stack}.{layer}.{module}" for layer in (0, 1, 10) for module in modules]


@pytest.fixture
def folder(tmp_path):
    def make(model_type, tensors, name="in", **config):
        return save_folder(tmp_path / name, tensors, config={"model_type": model_type, **config})

    return make


def matches(patterns, module):
    return any(re.match(p[3:], module) if p[:3] == "re:" else p == module for p in patterns)


def group_of(out, module):
    """How compressed-tensors would build a Linear of that name: None if unquantized."""
    quantization = config_of(out)["quantization_config"]
    groups = [
        group
        for group in quantization["config_groups"].values()
        if group["targets"] == ["Linear"] or matches(group["targets"], module)
    ]
    assert len(groups) <= 1
    return groups[0] if groups and not matches(quantization["ignore"], module) else None


def quantized(out):
    return {name.removesuffix(".weight_scale") for name in load(out) if name.endswith("t_scale")}


def test_every_entry_can_be_read(cli, tmp_path):
    schema = tmp_path / "all.yaml"
    names = list(DATA["architectures"])
    assert len(names) >= 250
    source = save(tmp_path / "in.safetensors", matrices("fc"))
    for first in range(0, len(names), 250):
        entries = {f"like_{name}": {"like": name} for name in names[first : first + 250]}
        schema.write_text(json.dumps({"extends": "builtin", "architectures": entries}))
        options = ["--to", "float16", "--dry-run", "--schema", schema]
        cli("convert", source, tmp_path / "out.safetensors", *options)


def test_the_page_and_the_share_of_fp8_follow_from_the_data():
    short = DATA["architectures"]
    entries = [short.get(entry.get("like"), {}) | entry for entry in short.values()]
    page = (ROOT / "docs/architectures.md").read_text()
    for preset in DATA["presets"]:
        count = sum(
            bool(e.get("linear"))
            and all(preset not in runs for runs in e.get("fails", {}).values())
            for e in entries
        )
        assert f"| `{preset}` | {count} (" in page
        assert preset != "fp8_dynamic" or count >= 0.9 * len(entries)
    assert [name for name in short if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    ("model_type", "stored", "loaded"),
    [
        ("bert", "bert.encoder.layer.{}.output.dense", "encoder.layer.{}.output.dense"),
        ("bert", "encoder.layer.{}.output.dense", "bert.encoder.layer.{}.output.dense"),
        ("vit", "vit.encoder.layer.{}.intermediate.dense", "vit.layers.{}.mlp.fc1"),
        ("vit", "vit.layers.{}.mlp.fc1", "layers.{}.mlp.fc1"),
        (
            "qwen2_5_vl",
            "model.layers.{}.mlp.down_proj",
            "model.language_model.layers.{}.mlp.down_proj",
        ),
        *(
            (
                name,
                "language_model.model.layers.{}.mlp.down_proj",
                "language_model.layers.{}.mlp.down_proj",
            )
            for name in ("gemma3", "llava")
        ),
    ],
)
def test_an_excluded_layer_is_ignored_under_the_loaders_name(
    convert, folder, model_type, stored, loaded
):
    source = folder(model_type, matrices(*(stored.format(n) for n in (1, 10, 11))))
    out = convert(source, "fp8", "--exclude", "layer*.1")
    assert quantized(out) == {stored.format(10), stored.format(11)}
    for name in (stored, loaded):
        assert [bool(group_of(out, name.format(n))) for n in (1, 10, 11)] == [False, True, True]


@pytest.mark.parametrize(
    ("model_type", "linear", "head"),
    [
        ("modernbert", "model.layers.0.attn.Wo", "decoder"),
        ("biogpt", "biogpt.layers.0.fc1", "output_projection"),
        ("t5gemma", "model.decoder.layers.0.mlp.down_proj", "lm_head.out_proj"),
        ("bert", "bert.encoder.layer.0.output.dense", "classifier"),
    ],
)
def test_a_head_without_a_tensor_is_ignored(convert, folder, model_type, linear, head):
    out = convert(folder(model_type, matrices(linear)), "fp8")
    assert group_of(out, linear)["targets"] == ["Linear"]
    assert not group_of(out, head)


@pytest.mark.parametrize(
    ("model_type", "linear", "stored", "loaded"),
    [
        (
            "phimoe",
            "model.layers.0.self_attn.o_proj",
            "model.layers.0.block_sparse_moe.gate",
            "model.layers.0.mlp.router",
        ),
        (
            "cosmos3_omni",
            "layers.0.mlp.down_proj",
            "blocks.0.attn.qkv",
            "model.visual.blocks.0.attn.qkv",
        ),
        (
            "llava",
            "language_model.model.layers.0.self_attn.v_proj",
            "vision_tower.vision_model.encoder.layers.0.self_attn.v_proj",
            "model.vision_tower.encoder.layers.0.self_attn.v_proj",
        ),
    ],
)
def test_routers_and_encoders_stay_plain_under_both_names(
    convert, folder, model_type, linear, stored, loaded
):
    out = convert(folder(model_type, matrices(linear, stored)), "fp8")
    assert quantized(out) == {linear}
    assert [bool(group_of(out, name)) for name in (linear, stored, loaded)] == [True, False, False]


def test_an_unlisted_matrix_stays_plain_whatever_the_loader_calls_it(cli, folder, tmp_path):
    known = layers("model.layers", *ATTENTION)
    source = folder(
        "llama", matrices(*known, "model.layers.0.a+b", "tower.layers.0.self_attn.q_proj")
    )
    out = tmp_path / "out"
    report = cli("convert", source, out, "--to", "fp8")
    assert "2 matrices, such as" in report.stdout + report.stderr
    assert quantized(out) == set(known)
    assert all(group_of(out, name) and group_of(out, name[len("model.") :]) for name in known)
    for name in ("model.layers.0.a+b", "model.layers.0.renamed", "x.layers.0.self_attn.q_proj"):
        assert not group_of(out, name)


def test_modules_that_end_in_numbers_are_told_apart(convert, folder):
    mlp = "encoder.layers.0.blocks.0.attention.self.continuous_position_bias_mlp"
    out = convert(folder("swinv2", matrices(f"{mlp}.0", f"{mlp}.2")), "fp8", "--exclude", "*mlp.0")
    assert [bool(group_of(out, f"{mlp}.{n}")) for n in (0, 2)] == [False, True]


def test_a_mix_names_its_groups_and_puts_the_experts_first(convert, folder):
    experts = [f"mlp.experts.{e}.{matrix}" for e in range(2) for matrix in EXPERT]
    shared = "mlp.shared_experts.down_proj"
    source = folder(
        "deepseek_v3", matrices(*layers("model.layers", shared, "self_attn.o_proj", *experts))
    )
    out = convert(source, "experts=w4a16,fp8")
    first, second = config_of(out)["quantization_config"]["config_groups"].values()
    assert (first["weights"]["num_bits"], second["weights"]["num_bits"]) == (4, 8)
    assert all(group_of(out, name) == first for name in layers("model.layers", *experts))
    assert all(
        group_of(out, name) == second for name in layers("layers", shared, "self_attn.o_proj")
    )


def stacked_model(module, is_transposed):
    """Its tensors, and the matrices that its experts hold."""
    shapes = {
        "gate_proj": (INNER, HIDDEN),
        "up_proj": (INNER, HIDDEN),
        "down_proj": (HIDDEN, INNER),
    }
    parts = {
        name: normal(EXPERTS, *shape, dtype=BF16, seed=i)
        for i, (name, shape) in enumerate(shapes.items())
    }
    stacks = {
        "gate_up_proj": np.concatenate([parts["gate_proj"], parts["up_proj"]], 1),
        "down_proj": parts["down_proj"],
    }
    attention = matrices(re.sub(r"(?<=\.0\.).*", "self_attn.o_proj", module))
    return (
        attention
        | {f"{module}.{n}": a.swapaxes(1, 2) if is_transposed else a for n, a in stacks.items()},
        attention
        | {f"{module}.{e}.{n}.weight": a[e] for n, a in parts.items() for e in range(EXPERTS)},
    )


LLAMA4 = "language_model.model.layers.0.feed_forward.experts"
QWEN = "model.language_model.layers.0.mlp.experts"
GEMMA4 = "model.language_model.layers.0.experts"


@pytest.mark.parametrize(
    ("model_type", "module", "is_transposed", "options"),
    [
        ("llama4", LLAMA4, True, []),
        ("qwen3_5_moe", QWEN, False, []),
        ("gemma4", GEMMA4, False, ["--allow-unverified"]),
        ("qwen3_vl_moe", QWEN, True, ["--allow-unverified"]),
        ("qwen3_vl_moe", QWEN, False, ["--allow-unverified"]),
    ],
)
def test_stacked_experts_are_split(convert, folder, model_type, module, is_transposed, options):
    stacked, split = stacked_model(module, is_transposed)
    out = convert(folder(model_type, stacked), "mxfp4a16", *options)
    expected = convert(folder(model_type, split, "split"), "mxfp4a16", *options, name="expected")
    assert len(quantized(out)) == 1 + 3 * EXPERTS
    assert_same(load(out), load(expected))
    assert config_of(out) == config_of(expected)


@pytest.mark.parametrize(
    ("model_type", "module", "is_transposed"), [("llama4", LLAMA4, True), ("gemma4", GEMMA4, False)]
)
def test_dequantized_experts_are_stacked_again(convert, folder, model_type, module, is_transposed):
    stacked, split = stacked_model(module, is_transposed)
    codes = {name: array.astype(E4M3) for name, array in split.items()}
    scales = {f"{name}_scale": np.full((len(a), 1), 2, BF16) for name, a in split.items()}
    out = convert(folder(model_type, codes | scales), "bfloat16")
    assert_same(load(out), {n: a.astype(E4M3).astype(BF16) * BF16(2) for n, a in stacked.items()})


def test_experts_that_cannot_be_stacked_are_refused(refusal, folder):
    name = f"{GEMMA4}.0.gate_proj.weight"
    tensors = {name: normal(8, 32, dtype=E4M3), f"{name}_scale": np.ones((8, 1), BF16)}
    assert "cannot be stacked" in refusal(folder("gemma4", tensors))


@pytest.mark.parametrize(
    ("model_type", "module"),
    [("gemma4", GEMMA4), ("qwen3_vl_moe", QWEN), ("gpt_oss", "model.layers.0.mlp.experts")],
)
def test_experts_that_only_load_stacked_stay_so_and_are_ignored(
    cli, folder, tmp_path, model_type, module
):
    stacked, _ = stacked_model(module, False)
    out = tmp_path / "out"
    report = cli("convert", folder(model_type, stacked), out, "--to", "fp8")
    assert "2 stacks of experts" in report.stdout + report.stderr
    assert len(quantized(out)) == 1
    name = f"{module}.gate_up_proj"
    assert_same({name: load(out)[name]}, {name: stacked[name]})
    assert not group_of(out, module)
    assert not group_of(out, f"{module}.0.gate_proj")


def test_excluded_experts_are_not_split(convert, folder):
    stacked, _ = stacked_model(QWEN, False)
    out = convert(folder("qwen3_5_moe", stacked), "w4a16", "--exclude", "experts")
    assert f"{QWEN}.gate_up_proj" in load(out)
    assert not group_of(out, f"{QWEN}.0.up_proj")


def mixture(model_type):
    module, names = "mlp", EXPERT
    if model_type == "mixtral":
        module, names = "block_sparse_moe", ("w1", "w3", "w2")
    experts = [f"{module}.experts.{e}.{name}" for e in range(2) for name in names]
    return matrices(*layers("model.layers", "self_attn.o_proj", *experts))


@pytest.mark.parametrize("preset", ["nvfp4", "mxfp8", "fp8_block"])
@pytest.mark.parametrize("model_type", ["qwen3_moe", "mixtral", "deepseek_v3", "glm4_moe"])
def test_experts_that_would_lose_their_scales_are_refused(
    convert, refusal, folder, model_type, preset
):
    source = folder(model_type, mixture(model_type))
    message = refusal(source, preset)
    assert "scales" in message
    assert re.search("formats that load are fp8_dynamic, .*w4a16.*--allow-unverified", message)
    assert len(quantized(convert(source, preset, "--allow-unverified"))) == 21


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["w4a16", "--exclude", "layers.1"], "drops such experts"),
        (["fp8", "--exclude", "experts.1"], "by one scheme"),
        (["layers.0=w4a16,fp8"], "by one scheme"),
    ],
)
def test_merged_experts_share_one_scheme(refusal, folder, arguments, cause):
    assert cause in refusal(folder("mixtral", mixture("mixtral")), *arguments)


def test_a_layers_experts_are_not_quantized_in_part(refusal, folder):
    source = folder("llama4", stacked_model(LLAMA4, True)[0])
    assert "by one scheme" in refusal(source, "fp8", "--exclude", "experts.1")


def test_a_layer_of_experts_may_stay_plain_in_fp8(convert, folder):
    out = convert(folder("mixtral", mixture("mixtral")), "fp8", "--exclude", "layers.1")
    names = layers("model.layers", "block_sparse_moe.experts.0.gate_proj")  # as vLLM asks
    assert [bool(group_of(out, name)) for name in names] == [True, False, True]


@pytest.mark.parametrize(
    ("model_type", "linear"),
    [
        ("t5", "encoder.block.0.layer.0.SelfAttention.o"),
        ("mamba", "backbone.layers.0.mixer.in_proj"),
        ("falcon", "transformer.h.0.mlp.dense_4h_to_h"),
        ("gpt_bigcode", "transformer.h.0.mlp.c_proj"),
    ],
)
def test_models_that_read_their_weights_refuse_packed_formats(
    convert, refusal, folder, model_type, linear
):
    source = folder(model_type, matrices(linear))
    assert "reads .weight" in refusal(source, "nvfp4")
    assert quantized(convert(source, "fp8")) == {linear}


def test_a_model_that_no_format_loads_is_refused(refusal, folder):
    source = folder("dinov2", matrices("encoder.layer.0.mlp.fc1"))
    assert "No quantized format loads" in refusal(source, "fp8")


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"model_type": "mine"}, 'the model type "mine"'),
        ({"model_type": "llama: {"}, "the model type"),
        ({"architecture": "resnet18"}, "has no model_type"),  # timm's
        ({"model_type": "llava", "text_config": {"model_type": "mine"}}, 'the model type "mine"'),
    ],
)
def test_an_unverified_model_is_only_cast(convert, refusal, tmp_path, config, cause):
    source = save_folder(tmp_path / "in", matrices("blocks.0.fc"), config=config)
    if "text_config" in config:
        save(source / "model.safetensors", matrices("language_model.model.layers.0.mlp.up_proj"))
    message = refusal(source, "fp8")
    assert cause in message
    assert "--allow-unverified" in message
    assert len(quantized(convert(source, "fp8", "--allow-unverified"))) == 1
    convert(source, "float16", name="cast")


def test_another_backbone_brings_its_own_failures(convert, refusal, folder):
    tensors = {f"language_model.{name}": a for name, a in mixture("qwen3_moe").items()}
    source = folder("llava", tensors, text_config={"model_type": "qwen3_moe"})
    assert "scales" in refusal(source, "nvfp4")
    assert "drops such experts" in refusal(source, "w4a16")
    assert len(quantized(convert(source, "fp8"))) == 3


@pytest.mark.parametrize(
    ("backbone", "cause"),
    [("llama4_text", "splits its experts"), ("minicpm5_moe", "q_proj.weight.* another name")],
)
def test_a_backbone_that_the_loader_rearranges_is_refused(
    convert, refusal, folder, backbone, cause
):
    tensors = matrices(*layers("language_model.model.layers", *ATTENTION))
    source = folder("llava", tensors, text_config={"model_type": backbone})
    assert re.search(f"(?s){backbone}.*{cause}.*--allow-unverified", refusal(source, "fp8"))
    convert(source, "float16")


def test_a_decoder_may_keep_a_name_that_the_encoder_changes(convert, folder):
    name = "encoder.encoder.layer.0.attention.output.dense"
    parts = {"encoder": {"model_type": "vit"}, "decoder": {"model_type": "bert"}}
    out = convert(folder("vision-encoder-decoder", matrices(name), **parts), "fp8")
    assert quantized(out) == {name}


def test_a_refusal_names_the_part_that_fails(refusal, folder):
    tensors = matrices("language_model.model.layers.0.mlp.down_proj")
    source = folder("llava", tensors, vision_config={"model_type": "siglip_vision_model"})
    assert "in its siglip_vision_model, the model reads .weight" in refusal(source, "nvfp4")


def test_a_model_of_unlisted_matrices_is_refused_as_such(convert, refusal, folder):
    name = "language_model.layers.0.attention.dense"
    source = folder("llava", matrices(name), text_config={"model_type": "gpt_neox"})
    assert re.search(f"(?s)not known in llava.*{name}.*--schema", refusal(source, "fp8"))
    assert quantized(convert(source, "fp8", "--allow-unverified")) == {name}


def test_merged_experts_need_scales_to_be_float8_in_a_quantized_model(convert, refusal, folder):
    source = folder("mixtral", mixture("mixtral"))
    assert "without scales" in refusal(source, "experts=float8_e4m3fn,fp8")
    convert(source, "float8_e4m3fn")


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_a_cast_to_float8_gives_a_config_without_a_dtype_the_old_one(convert, folder, dtype):
    tensors = matrices("model.layers.0.mlp.down_proj", dtype=dtype)
    assert config_of(convert(folder("llama", tensors), "float8_e4m3fn"))["dtype"] == dtype
    source = folder("llama", tensors, "named", torch_dtype="bfloat16")
    assert config_of(convert(source, "float8_e4m3fn", name="kept")) == config_of(source)


@pytest.mark.parametrize("to", ["float4_e2m1fn", "float6_e3m2fn"])
def test_a_model_is_not_cast_to_under_8_bits(convert, refusal, folder, to):
    source = folder("llama", matrices("model.layers.0.mlp.down_proj"))
    assert re.search(f"(?s)cannot load {to}.*nvfp4a16.*--allow-unverified", refusal(source, to))
    convert(source, to, "--allow-unverified")


@pytest.mark.parametrize("name", ["re:.*", "Linear"])
def test_a_plain_modules_name_is_no_pattern_or_class(convert, folder, name):
    linear = "model.layers.0.mlp.down_proj"
    out = convert(folder("llama", matrices(linear, name)), "fp8")
    assert group_of(out, linear)
    assert not group_of(out, name)
    assert "Linear" not in config_of(out)["quantization_config"]["ignore"]


def test_mistrals_own_files_are_not_quantized(refusal, tmp_path):
    source = tmp_path / "in"
    source.mkdir()
    save(source / "consolidated.safetensors", matrices("layers.0.attention.wo"))
    (source / "params.json").write_text("{}")
    assert "params.json" in refusal(source, "fp8")


def test_fused_projections_share_a_tensor_scale(convert, tmp_path):
    tensors = matrices("layers.0.attention.wq_a", "layers.0.attention.wkv_a_with_mqa")
    tensors["layers.0.attention.wq_a.weight"] *= BF16(4)
    out = load(convert(save(tmp_path / "in.safetensors", tensors), "nvfp4"))
    first, second = (out[f"{name}_global_scale"] for name in tensors)
    assert first == second


@pytest.mark.parametrize("arguments", [["fp8", "--exclude", "k_proj"], ["k_proj=w4a16,fp8"]])
def test_fused_projections_share_a_format(convert, refusal, folder, arguments):
    source = folder("llama", matrices(*layers("model.layers", *ATTENTION)))
    assert "joins them" in refusal(source, *arguments)
    convert(source, *arguments, "--allow-unverified")


@pytest.mark.parametrize("model_type", ["deepseek_v32", "unknown"])
def test_what_vllm_builds_unquantized_stays_so(convert, folder, model_type):
    linear = "model.layers.61.self_attn.o_proj"
    plain = [
        *(f"model.layers.61.{n}" for n in ("eh_proj", "shared_head.head", "mlp.gate.wg")),
        "model.layers.0.self_attn.indexer.weights_proj",
        "mtp.layers.0.self_attn.o_proj",
        "mlp1.1",
        "thinker.audio_tower.layers.0.fc1",
        "vpm.encoder.layers.0.mlp.fc1",
    ]
    out = convert(folder(model_type, matrices(linear, *plain)), "fp8", "--allow-unverified")
    assert quantized(out) == {linear}
    assert group_of(out, linear)["targets"] == ["Linear"]
    assert not any(group_of(out, name) for name in plain)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("preset", ["nvfp4", "mxfp4", "mxfp8"])
def test_block_formats_make_the_model_bfloat16(convert, folder, preset, dtype):
    source = folder("llama", matrices("model.layers.0.mlp.down_proj", dtype=dtype), dtype=dtype)
    assert config_of(convert(source, preset))["dtype"] == "bfloat16"
    assert config_of(convert(source, "fp8", name="fp8"))["dtype"] == dtype


@pytest.mark.parametrize(
    ("model_type", "name", "wide_in"),
    [
        ("t5", "encoder.block.3.layer.1.DenseReluDense.wo.weight", {"float16"}),
        ("deepseek_v3", "model.layers.3.mlp.gate.e_score_correction_bias", {"float16", "bfloat16"}),
    ],
)
def test_float32_tensors_stay_wide(convert, folder, model_type, name, wide_in):
    source = folder(model_type, {name: normal(4, 4)} | matrices("lm_head", dtype="float32"))
    for to in ("float16", "bfloat16"):
        out = load(convert(source, to, name=to))
        assert out[name].dtype.name == ("float32" if to in wide_in else to)
        assert out["lm_head.weight"].dtype.name == to


def test_packed_rows_must_fill_bytes(refusal, tmp_path):
    source = save(tmp_path / "in.safetensors", {"w": normal(2, 3)})
    assert "PyTorch" in refusal(source, "float4_e2m1fn", out=tmp_path / "out.safetensors")


def test_a_schema_adds_an_architecture(convert, refusal, folder, tmp_path):
    schema = tmp_path / "mine.yaml"
    schema.write_text(
        """extends: builtin
architectures:
  mine:
    prefix: net
    linear: ["{blocks>layers}.#.{a,b.0>fc}"]
    fails: {my kernels have no int4: [w4a16]}
"""
    )
    source = folder("mine", matrices(*layers("net.blocks", "a", "b.0")))
    out = convert(source, "fp8", "--schema", schema, "--exclude", "blocks.1.b")
    assert len(quantized(out)) == 5
    assert [bool(group_of(out, name)) for name in layers("layers", "fc")] == [True, False, True]
    refused = tmp_path / "refused"
    assert "my kernels have no int4" in refusal(source, "w4a16", "--schema", schema, out=refused)


@pytest.mark.parametrize(
    ("run", "message"), [("nvfp4", "mine in nvfp4a16 would not"), ("nvfp5", 'fails names "nvfp5"')]
)
def test_fails_takes_a_presets_short_name_and_no_unknown_one(
    refusal, folder, tmp_path, run, message
):
    schema = tmp_path / "mine.yaml"
    entry = {"like": "llama", "fails": {"it has no kernel": [run]}}
    schema.write_text(json.dumps({"extends": "builtin", "architectures": {"mine": entry}}))
    source = folder("mine", matrices("model.layers.0.mlp.down_proj"))
    assert message in refusal(source, "nvfp4", "--schema", schema)


@pytest.mark.parametrize(
    ("entry", "mistake"),
    [
        ({"linear": ["a.{b"]}, "is not a name"),
        ({"linear": ["a>b"]}, "is not a name"),
        ({"linear": ["{a.#>b}"]}, "adds or drops a #"),
        ({"linear": ["{a,b}" * 40]}, "past the limit"),
        ({"like": "lama"}, "there is no architecture 'lama'"),
        ({"linears": []}, "linear"),
        (
            {"experts": {"modules": ["a"], "loaded": "merged", "stacks": {"s": []}}},
            "needs a matrix",
        ),
    ],
)
def test_mistakes_in_an_entry_are_reported(refusal, folder, tmp_path, entry, mistake):
    schema = tmp_path / "mine.yaml"
    schema.write_text(json.dumps({"extends": "builtin", "architectures": {"mine": entry}}))
    message = refusal(folder("mine", matrices("a.0.b")), "fp8", "--schema", schema)
    assert "mine.yaml:1: mine" in message
    assert mistake in message


@pytest.mark.long
def test_a_sample_converts_and_loads_as_the_data_says(cli, peers_python):
    sample = "llama bert modernbert vit t5 whisper gemma3 llava cosmos3_omni phimoe mixtral"
    sample += " qwen3_5_moe llama4 gemma4 gpt_oss dinov2"
    tool = ROOT / "tools/architectures/run.py"
    subprocess.run([peers_python, tool, cli.path, "--check", *sample.split()], check=True)


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "presets"),
    [
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "fp8 self_attn=fp8,nvfp4"),
        ("google-bert/bert-base-uncased", "fp8 nvfp4"),
        ("google-t5/t5-small", "fp8 w8a8"),
        ("google/vit-base-patch16-224", "fp8 w4a16"),
        ("openai/whisper-tiny", "fp8 mxfp6a16"),
    ],
)
def test_published_models_convert_and_load(cli, peers_python, name, presets):
    tool = ROOT / "tools/architectures/published.py"
    subprocess.run([peers_python, tool, cli.path, name, *presets.split()], check=True)
