"""With default settings, a conversion spares what it would damage, or refuses."""

import numpy as np
import pytest

from checkpoint.files import (
    BF16,
    DTYPES,
    E4M3,
    assert_same,
    config_of,
    load,
    normal,
    save,
    save_folder,
)
from checkpoint.recipes import f32

MATRIX = "layers.0.mlp.fc.weight"
WIDE = {
    # bfloat16 has only 9 values in this range.
    "layers.0.mlp.gate.e_score_correction_bias": np.linspace(6.82, 7.06, 256, dtype=np.float32),
    "layers.0.mixer.A_log": normal(4, 16),
    "layers.0.mixer.wo.weight": normal(8, 32),
    "rotary.inv_freq": normal(8, dtype=np.float64),
}
NORMS_AND_BIASES = {
    "layers.0.input_layernorm.weight": normal(32),
    "layers.0.attn.q_norm.weight": normal(4, 8),
    "layers.0.attn.relative_attention_bias.weight": normal(4, 8),
    "layers.0.mlp.fc.bias": normal(64),
    "layers.0.mlp.experts.down_proj_bias": normal(2, 32),
    "layers.0.attn.sinks": normal(4),
    "ln_f.weight": normal(32),
    "logit_scale": normal(),
}


def changed(before, after):
    return {name for name in before if name not in after or after[name].dtype != before[name].dtype}


def test_float32_stays_when_a_model_is_dequantized(cli, tmp_path):
    codes = normal(128, 128, dtype=E4M3)
    coded = {MATRIX: codes, f"{MATRIX}_scale_inv": f32([[0.5]])}
    config = {"quantization_config": {"quant_method": "fp8", "weight_block_size": [128, 128]}}
    # It is the model that counts, and not the shard.
    source, out = save_folder(tmp_path / "in", coded, WIDE, config=config), tmp_path / "out"
    assert "4 tensors that are wider" in cli("convert", source, out, "--to", "bfloat16").stderr
    assert_same(load(out), WIDE | {MATRIX: (f32(codes) / 2).astype(BF16)})
    assert config_of(out)["dtype"] == "bfloat16"


@pytest.mark.parametrize("to", ["float16", "float8_e5m2", "fp8", "nvfp4"])
def test_float32_stays_in_a_16_bit_model(convert, tmp_path, to):
    tensors = WIDE | {MATRIX: normal(64, 32, dtype=BF16)}
    out = convert(save_folder(tmp_path / "in", tensors, config={}), to)
    written = load(out)
    assert changed(tensors, written) == {MATRIX}
    assert_same({name: written[name] for name in WIDE}, WIDE)
    if to in ("fp8", "nvfp4"):
        assert "layers.0.mixer.wo" in config_of(out)["quantization_config"]["ignore"]


@pytest.mark.parametrize(("dtype", "to"), [(np.float32, BF16), (BF16, np.float32)])
def test_all_is_cast_from_and_to_float32(convert, tmp_path, dtype, to):
    tensors = WIDE | {MATRIX: normal(64, 32, dtype=dtype)}
    out = convert(save(tmp_path / "in.safetensors", tensors), np.dtype(to).name)
    assert_same(load(out), {name: array.astype(to) for name, array in tensors.items()})


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        (["*"], [MATRIX, *WIDE]),
        (["A_log", "wo"], ["layers.0.mixer.A_log", "layers.0.mixer.wo.weight"]),
        (["mlp", "gate.e_*"], [MATRIX, "layers.0.mlp.gate.e_score_correction_bias"]),
        (["mlp"], [MATRIX]),
        (["layers.0"], [MATRIX]),
        (["*mlp*"], [MATRIX]),
        (["layers.*"], [MATRIX]),
        (["mlp", "*bias*"], [MATRIX, *(name for name in WIDE if "bias" in name)]),
    ],
)
def test_include_converts_what_it_names(convert, tmp_path, patterns, expected):
    tensors = WIDE | {MATRIX: normal(64, 32, dtype=BF16)}
    options = [f"--include={pattern}" for pattern in patterns]
    out = convert(save(tmp_path / "in.safetensors", tensors), "float16", *options)
    assert changed(tensors, load(out)) == set(expected)


@pytest.mark.parametrize("code", ["F8_E4M3", "F8_E5M2FNUZ", "F6_E2M3", "F4"])
def test_norms_and_biases_stay_out_of_narrow_floats(convert, tmp_path, code):
    matrices = {MATRIX: normal(64, 32), "embed.weight": normal(8, 32)}
    source = save(tmp_path / "in.safetensors", NORMS_AND_BIASES | matrices)
    narrow = {name: array.astype(DTYPES[code]) for name, array in matrices.items()}
    assert_same(load(convert(source, DTYPES[code].name)), NORMS_AND_BIASES | narrow)
    out = convert(source, DTYPES[code].name, "--include", "fc", "--include", "ln_f")
    assert changed(load(source), load(out)) == {MATRIX, "ln_f.weight"}


@pytest.mark.parametrize(
    "dtype", [d.name for d in DTYPES.values() if d.kind in "iub" and d != np.int8]
)
def test_integers_without_scales_are_refused(refusal, tmp_path, dtype):
    source = save(tmp_path / "in.safetensors", {MATRIX: normal(8, 32) / 50})
    message = refusal(source, dtype)
    assert f"without scales, a cast to {dtype}" in message
    assert "fp8_dynamic, fp8_block, nvfp4a16" in message


@pytest.mark.parametrize(
    ("code", "deviation"), [("F4", 0.02), ("F6_E3M2", 0.02), ("F8_E4M3", 5e-4)]
)
def test_weights_that_would_mostly_become_zeros_are_refused(
    refusal, convert, tmp_path, code, deviation
):
    weights = normal(600, 512) * deviation
    source = save(tmp_path / "in.safetensors", {MATRIX: weights})
    assert "into 0.\nThe formats with scales are fp8_dynamic" in refusal(source, DTYPES[code].name)
    out = convert(source, DTYPES[code].name, "--overflow", "saturate")
    assert_same(load(out), {MATRIX: weights.astype(DTYPES[code])})


@pytest.mark.parametrize("to", ["fp8", "nvfp4", "float8_e4m3fn"])
@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("model", "base_model.model.layers.0.q_proj.lora_A.weight"),
        ("model", "layers.0.q_proj.lora_B.default.weight"),
        ("model", "lora_unet_blocks_0_to_q.lora_down.weight"),
        ("model", "unet.blocks.0.attn.processor.to_q_lora.up.weight"),
        ("adapter_model", "base_model.model.layers.0.fc.weight"),
    ],
)
def test_an_adapter_is_cast_but_not_quantized(convert, refusal, tmp_path, file, name, to):
    (tmp_path / "in").mkdir()
    path = save(tmp_path / f"in/{file}.safetensors", {name: normal(32, 32) / 1000})
    for source in (path, path.parent):
        assert "merge the adapter" in refusal(source, to)
    assert_same(load(convert(path, "bfloat16")), {name: (normal(32, 32) / 1000).astype(BF16)})


@pytest.mark.parametrize(("first", "second"), [("fp8", "bfloat16"), ("bfloat16", "fp8")])
def test_one_file_does_not_replace_a_model_that_its_config_would_mislabel(
    cli, convert, tmp_path, first, second
):
    source = save_folder(tmp_path / "in", {MATRIX: normal(64, 32)}, config={})
    (shard,) = source.glob("*.safetensors")
    out = convert(source, first) / shard.name
    before = out.read_bytes()
    assert (
        "would label these weights" in cli("convert", shard, out, "--to", second, status=2).stderr
    )
    assert out.read_bytes() == before
    cli("convert", shard, out, "--to", first)


def test_lora_layers_of_a_whole_model_can_be_excluded(convert, tmp_path):
    tensors = {MATRIX: normal(64, 32), "layers.0.mlp.fc.lora_A.weight": normal(8, 32)}
    out = convert(save(tmp_path / "in.safetensors", tensors), "fp8", "--exclude", "*lora*")
    assert changed(tensors, load(out)) == {MATRIX}


def test_no_other_copy_of_the_model_gets_the_new_quantization_config(convert, tmp_path):
    source = save_folder(tmp_path / "in", {MATRIX: normal(64, 32)}, config={})
    copies = {
        "pytorch_model-00001-of-00001.bin",
        "pytorch_model.bin.index.json",
        "model.fp16.safetensors",
        "consolidated.safetensors",
        "tf_model.h5",
    }
    rest = {"mm_projector.bin", "model.onnx", "tokenizer.model", "original/consolidated.pth"}
    rest |= {"model-mtp.safetensors", "original/model.safetensors"}
    (source / "original").mkdir()
    for name in copies | rest:
        (source / name).write_text("weights")

    def others(out):
        return {name for name in copies | rest if (out / name).exists()}

    assert others(convert(source, "fp8")) == rest
    assert others(convert(source, "bfloat16", name="cast")) == copies | rest
