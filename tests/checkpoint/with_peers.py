"""Checks `dtypekit convert` against the libraries that own the formats. Runs in the peers' Python.

usage: with_peers.py DTYPEKIT FOLDER CHECK [ARGUMENT...]
"""

import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import torch
from compressed_tensors import quantization as ct
from compressed_tensors.compressors import ModelCompressor
from compressed_tensors.quantization.utils import calculate_qparams, generate_gparam
from huggingface_hub import snapshot_download
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM, AutoTokenizer, GptOssConfig, GptOssForCausalLM
from transformers.integrations.mxfp4 import convert_moe_packed_tensors

CLI, FOLDER = sys.argv[1], Path(sys.argv[2])
TEXT = "The capital of France is Paris, and the largest planet in the solar system is"


def download(name):
    return Path(snapshot_download(name, allow_patterns=["*.json", "*.safetensors", "*.txt"]))


def convert(source, name, to):
    subprocess.run([CLI, "convert", source, FOLDER / name, "--to", to], check=True)
    return FOLDER / name


def tensors_of(folder):
    return {k: v for file in folder.glob("*.safetensors") for k, v in load_file(file).items()}


def shapes_of(folder):
    return {name: (tensor.dtype, tensor.shape) for name, tensor in tensors_of(folder).items()}


def assert_same(actual, expected):
    assert actual.keys() == expected.keys(), actual.keys() ^ expected.keys()
    for name, tensor in expected.items():
        assert (actual[name].dtype, actual[name].shape) == (tensor.dtype, tensor.shape), name
        ours, theirs = (t.flatten().view(torch.uint8) for t in (actual[name], tensor))
        assert torch.equal(ours, theirs), f"{name}: {(ours != theirs).sum()} differ"


def distilgpt2():
    source = download("distilbert/distilgpt2")
    with safe_open(source / "model.safetensors", "pt") as file:
        metadata = file.metadata()
    for dtype in ("bfloat16", "float16"):
        tensors = {k: v.to(getattr(torch, dtype)) for k, v in tensors_of(source).items()}
        save_file(tensors, FOLDER / "expected", metadata)
        out = convert(source, dtype, dtype)
        assert (out / "model.safetensors").read_bytes() == (FOLDER / "expected").read_bytes()
        assert AutoModelForCausalLM.from_pretrained(out, dtype="auto").dtype == getattr(
            torch, dtype
        )


def min_and_max(weight, arguments):
    if arguments.strategy == "tensor":
        return weight.amin(), weight.amax()
    rows, columns = arguments.block_structure or (1, arguments.group_size or weight.shape[1])
    padded = torch.nn.functional.pad(weight, (0, 0, 0, -len(weight) % rows))
    blocks = padded.unflatten(1, (-1, columns)).unflatten(0, (-1, rows))
    return blocks.amin((1, 3)), blocks.amax((1, 3))


def quantize_with_the_library(source, preset):
    """The library leaves it to its caller to find each block's extremes and the fused layers."""
    model = AutoModelForCausalLM.from_pretrained(source, dtype="auto")
    linear = {n: m for n, m in model.named_modules() if isinstance(m, torch.nn.Linear)}
    scheme = ct.preset_name_to_scheme(preset, ["Linear"])
    group = 128 if preset == "FP8_BLOCK" else scheme.weights.group_size or 1
    ragged = [n for n, m in linear.items() if m.in_features % group]
    if preset == "FP8":
        scheme.input_activations.dynamic = True
    config = ct.QuantizationConfig(config_groups={"group_0": scheme}, ignore=["lm_head", *ragged])
    ct.apply_quantization_config(model, config)

    fused = defaultdict(list)
    for name, module in linear.items():
        if name not in config.ignore:
            key = name.replace("k_proj", "q_proj").replace("v_proj", "q_proj")
            fused[key.replace("up_proj", "gate_proj")].append(module)
    for modules in fused.values():
        joined = torch.cat([module.weight for module in modules])
        shared = generate_gparam(joined.amin(), joined.amax()) if "NVFP4" in preset else None
        for module in modules:
            extremes = min_and_max(module.weight, scheme.weights)
            scale, zero_point = calculate_qparams(*extremes, scheme.weights, shared)
            module.weight_scale.copy_(scale)
            if not scheme.weights.symmetric:
                module.weight_zero_point.copy_(zero_point)
            if shared is not None:
                module.weight_global_scale.copy_(shared)
    compressor = ModelCompressor.from_pretrained_model(model)
    compressor.compress_model(model)
    model.save_pretrained(FOLDER / "theirs", max_shard_size="50MB")
    compressor.update_config(FOLDER / "theirs")
    return FOLDER / "theirs"


def run_model(folder, tokens):
    model, info = AutoModelForCausalLM.from_pretrained(
        folder, dtype="auto", output_loading_info=True
    )
    assert not info["missing_keys"] and not info["unexpected_keys"], info
    return model(tokens).logits, model


def smollm2(preset):
    source = download("HuggingFaceTB/SmolLM2-135M-Instruct")
    tokens = AutoTokenizer.from_pretrained(source)(TEXT, return_tensors="pt").input_ids
    theirs = quantize_with_the_library(source, preset)
    expected_logits, model = run_model(theirs, tokens)
    if "A16" in preset and preset.startswith("W"):  # which have encoders of our own
        ours = convert(source, "ours", preset)
        assert shapes_of(ours) == shapes_of(theirs)
        logits = [run_model(folder, tokens)[0].float() for folder in (ours, source)]
        assert (logits[0] - logits[1]).norm() < 1.2 * (expected_logits - logits[1]).norm()
    elif preset != "FP8":  # which can only be read
        ours = convert(source, "ours", preset)
        assert_same(tensors_of(ours), tensors_of(theirs))
        assert torch.equal(run_model(ours, tokens)[0], expected_logits)
    assert not torch.equal(run_model(source, tokens)[0], expected_logits)

    # The first forward pass has made the library decompress its weights.
    plain = convert(theirs, "plain", "bfloat16")
    state = model.state_dict()
    assert_same(tensors_of(plain), {name: state[name] for name in tensors_of(source)})
    run_model(plain, tokens)


def gpt_oss():
    """A small random model whose experts are then replaced, under their real names."""
    sizes = {"hidden_size": 64, "intermediate_size": 96, "head_dim": 16, "vocab_size": 100}
    config = GptOssConfig(num_hidden_layers=2, num_local_experts=4, num_attention_heads=8, **sizes)
    model = GptOssForCausalLM(config).bfloat16()
    expected, stored = model.state_dict(), {}
    for name, tensor in expected.items():
        if not name.endswith(("experts.gate_up_proj", "experts.down_proj")):
            stored[name] = tensor
            continue
        shape = (len(tensor), tensor.shape[2], tensor.shape[1] // 32)
        blocks = stored[f"{name}_blocks"] = torch.randint(256, (*shape, 16), dtype=torch.uint8)
        scales = stored[f"{name}_scales"] = torch.randint(115, 125, shape, dtype=torch.uint8)
        expected[name] = convert_moe_packed_tensors(blocks, scales)
    config.quantization_config = {"quant_method": "mxfp4"}
    config.save_pretrained(FOLDER / "in")
    save_file(stored, FOLDER / "in/model.safetensors", {"format": "pt"})
    plain = convert(FOLDER / "in", "plain", "bfloat16")
    assert_same(run_model(plain, torch.tensor([[1, 2]]))[1].state_dict(), expected)


def every_dtype():
    """The library sorts tensors by dtype, in an order of its own."""
    names = "bool uint8 int8 float8_e5m2 float8_e4m3fn float8_e8m0fnu float8_e4m3fnuz int16 uint16"
    names += " float8_e5m2fnuz float16 bfloat16 int32 uint32 float32 complex64 float64 int64 uint64"
    tensors = {name: torch.ones(3).to(getattr(torch, name)) for name in names.split()}
    tensors["\u00e9\n\x01/"] = torch.ones(4, dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    save_file(tensors, FOLDER / "in")
    subprocess.run(
        [CLI, "convert", FOLDER / "in", FOLDER / "out", "--to=bf16", "--exclude=*"], check=True
    )
    assert (FOLDER / "out").read_bytes() == (FOLDER / "in").read_bytes()


if __name__ == "__main__":
    torch.manual_seed(0)
    with torch.no_grad():
        globals()[sys.argv[3]](*sys.argv[4:])
