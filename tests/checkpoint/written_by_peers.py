"""Has a library quantize and save a small model, and compares our values with its own.

usage: written_by_peers.py DTYPEKIT FOLDER LIBRARY [ARGUMENT...], in the peers' Python
"""

import os
import shutil
import sys

import torch
import transformers
from with_peers import FOLDER, assert_same, convert, download, run_model, tensors_of

TOKENS = torch.arange(1, 33).reshape(1, -1)


def small_model(dtype):
    """SmolLM2's tokenizer, with two random layers whose rows divide by 128."""
    sizes = {"hidden_size": 128, "intermediate_size": 384, "num_attention_heads": 4}
    config = transformers.LlamaConfig(num_hidden_layers=2, vocab_size=49152, **sizes)
    transformers.LlamaForCausalLM(config).to(dtype).save_pretrained(FOLDER / "in")
    for file in download("HuggingFaceTB/SmolLM2-135M-Instruct").glob("tokenizer*.json"):
        shutil.copy(file, FOLDER / "in")
    return FOLDER / "in"


def check(expected, dtype):
    """`expected` has the quantized weights. The whole must load as a plain model."""
    assert len(expected) >= 14
    plain = convert(FOLDER / "theirs", "plain", str(dtype).removeprefix("torch."))
    ours = tensors_of(plain)
    assert_same({name: ours[name] for name in expected}, expected)
    assert run_model(plain, TOKENS)[0].isfinite().all()


def bitsandbytes(kind, nested=""):
    import bitsandbytes as bnb

    options = {"load_in_8bit": True}
    if kind != "int8":
        options = {"bnb_4bit_quant_type": kind, "bnb_4bit_use_double_quant": bool(nested)}
        options["load_in_4bit"] = True
    model = transformers.AutoModelForCausalLM.from_pretrained(
        small_model(torch.bfloat16),
        quantization_config=transformers.BitsAndBytesConfig(**options),
        device_map="cpu",
    )
    model.save_pretrained(FOLDER / "theirs")
    expected = {}
    for name, weight in model.named_parameters():
        if isinstance(weight, bnb.nn.Params4bit):
            expected[name] = bnb.functional.dequantize_4bit(weight.data, weight.quant_state)
        elif isinstance(weight, bnb.nn.Int8Params):
            expected[name] = bnb.functional.int8_vectorwise_dequant(weight.data, weight.SCB)
    check(expected, torch.float32 if kind == "int8" else torch.bfloat16)


def gptqmodel(method, format, bits):
    os.environ["GPTQMODEL_CPU_WORKERS"] = "2"  # it fails with its default for two cores
    from gptqmodel import BACKEND, GPTQModel, QuantizeConfig

    options = {"desc_act": True} if method == "gptq" else {}
    config = QuantizeConfig(
        bits=int(bits), group_size=64, sym=False, quant_method=method, format=format, **options
    )
    model = GPTQModel.load(str(small_model(torch.float16)), config, device="cpu")
    samples = torch.randint(1, 2000, (4, 1, 64))
    model.quantize([{"input_ids": x, "attention_mask": torch.ones_like(x)} for x in samples])
    model.save(str(FOLDER / "theirs"))
    backend = BACKEND.TORCH if method == "gptq" else BACKEND.TORCH_AWQ
    loaded = GPTQModel.load(
        str(FOLDER / "theirs"), device="cpu", backend=backend, dtype=torch.float16
    ).model
    expected = {
        # The product with the identity is each weight itself.
        f"{name}.weight": module(torch.eye(module.in_features).half()).T.contiguous()
        for name, module in loaded.named_modules()
        if hasattr(module, "qweight")
    }
    check(expected, torch.float16)


def mlx(mode, bits, group_size):
    import mlx.core as mx
    import mlx_lm

    def choose(path, _module):
        is_wider = mode == "affine" and "down_proj" in path
        return {"bits": 8, "group_size": 32, "mode": mode} if is_wider else True

    options = {"q_mode": mode, "q_bits": int(bits), "q_group_size": int(group_size)}
    source, theirs = str(small_model(torch.bfloat16)), str(FOLDER / "theirs")
    mlx_lm.convert(source, theirs, quantize=True, quant_predicate=choose, **options)
    expected = {}
    for name, m in mlx_lm.load(theirs)[0].named_modules():
        if "scales" in m:
            settings = {"group_size": m.group_size, "bits": m.bits, "mode": m.mode}
            values = mx.dequantize(m.weight, m.scales, m.get("biases"), **settings)
            expected[f"{name}.weight"] = torch.tensor(values.astype(mx.float32).tolist()).bfloat16()
    check(expected, torch.bfloat16)


if __name__ == "__main__":
    torch.manual_seed(0)
    with torch.no_grad():
        globals()[sys.argv[3]](*sys.argv[4:])
