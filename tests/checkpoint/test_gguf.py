"""GGUF to GGUF: values, the choice of types, metadata and split files."""

import json

import numpy as np
import pytest

from checkpoint import files
from checkpoint.files import BF16, normal
from checkpoint.gguf_files import (
    VALUE_TYPES,
    entry,
    language_model,
    load,
    random_blocks,
    save,
    save_split,
    stored,
    types_of,
)
from quantize.weight_reference import RECORDS
from support.manual import check_console_examples

# The most that the RMS error may be on standard normal values, and general.file_type.
TYPES = {
    "q4_0": (0.09, 2), "q4_1": (0.08, 3), "q5_0": (0.045, 8), "q5_1": (0.04, 9), "q8_0": (0.006, 7),
    "q2_k": (0.3, 10), "q3_k": (0.155, 12), "q4_k": (0.073, 15), "q5_k": (0.037, 17),
    "q6_k": (0.018, 18), "iq4_nl": (0.078, 25), "iq4_xs": (0.078, 30), "tq1_0": (0.85, 36),
    "tq2_0": (0.85, 37), "ggml_mxfp4": (0.12, 38), "ggml_nvfp4": (0.1, 39), "q1_0": (0.62, 40),
    "q2_0": (0.8, 41), "float32": (0, 0), "float16": (0.001, 1), "bfloat16": (0.002, 32),
    "float8_e4m3fn": (0.03, 42),
}  # fmt: skip


@pytest.fixture
def source(tmp_path):
    return lambda *contents, **options: save(tmp_path / "in.gguf", *contents, **options)


def as_bytes(metadata):
    return [entry(key, value) for key, value in metadata.items()]


def test_every_type_dequantizes(convert, source):
    tensors = {f"{name}.weight": random_blocks(name, 2, 3, 512) for name in RECORDS}
    actual = load(convert(source(tensors), "float32"))[0]
    assert list(actual) == list(tensors)
    for name, tensor in tensors.items():
        assert actual[name].type == "float32"
        np.testing.assert_array_equal(actual[name].values(), tensor.values(), name)


@pytest.mark.parametrize("type", TYPES)
def test_writes_every_type(convert, source, type):
    weights = {"a.weight": normal(12, 512), "experts.weight": normal(3, 5, 256, dtype=BF16)}
    tensors, metadata = load(convert(source(weights), type))
    error, file_type = TYPES[type]
    for name, weight in weights.items():
        assert (tensors[name].type, tensors[name].shape) == (type, weight.shape)
        assert np.mean((np.float32(tensors[name].values()) - weight) ** 2) ** 0.5 <= error
    assert entry("", metadata["general.file_type"]) == entry("", np.uint32(file_type))
    assert metadata.get("general.quantization_version") == (2 if type in RECORDS else None)


def test_requantizes_and_copies_what_has_the_type(convert, source):
    weights = {"a.weight": random_blocks("q4_k", 4, 256), "b.weight": random_blocks("q8_0", 4, 256)}
    tensors = load(convert(source(weights), "q8_0"))[0]
    assert tensors["b.weight"] == weights["b.weight"]
    expected = weights["a.weight"].values()
    steps = np.abs(expected).reshape(-1, 32).max(1).repeat(32).reshape(4, 256) / 127
    assert (np.abs(tensors["a.weight"].values() - expected) <= steps + 1e-5).all()


def test_large_tensors_do_not_depend_on_the_threads(convert, source):
    weight = normal(3, 700, 1024, dtype=BF16)
    path = source({"a.weight": weight})
    one, four = (convert(path, "q8_0", "--threads", n, name=n) for n in "14")
    assert one.read_bytes() == four.read_bytes()
    back = load(convert(one, "float32"))[0]["a.weight"].values()
    np.testing.assert_array_equal(back, load(one)[0]["a.weight"].values())
    assert np.abs(back - weight).max() < 0.04


@pytest.mark.parametrize(("alignment", "version"), [(1, 3), (8, 3), (32, 2), (4096, 3)])
def test_keeps_the_metadata(convert, source, alignment, version):
    metadata = {"general.file_type": np.uint32(0), "text": "nul \0 é", "none": "", "no texts": []}
    for dtype in VALUE_TYPES:
        metadata |= {dtype.name: dtype.type(1), f"{dtype.name}s": np.arange(3).astype(dtype)}
    metadata |= {"nan": np.uint32(0x7F800001).view("f4"), "tokens": ["a", "", "Ġb"] * 3000}
    metadata |= {"general.alignment": np.uint32(alignment)}
    path = source({"a.weight": normal(3, 32), "b": normal(3)}, metadata, version=version)
    changes = {"general.file_type": np.uint32(2), "general.quantization_version": np.uint32(2)}
    # llama.cpp aborts on a mapped tensor that is aligned to less.
    changes |= {"general.alignment": np.uint32(max(alignment, 32))}
    assert as_bytes(load(convert(path, "q4_0"))[1]) == as_bytes(metadata | changes)


def test_a_vocabulary_alone_is_copied(convert, source):
    tensors, metadata = load(convert(source({}, {"tokens": ["a"]}), "q4_0"))
    assert (tensors, metadata) == ({}, {"tokens": ["a"]})


@pytest.mark.parametrize("type", ["q4_0", "bfloat16", "float32"])
def test_what_llama_cpp_needs_as_it_is_stays(convert, source, type):
    names = ["attn_q_norm", "ffn_gate_inp", "ssm_conv1d", "time_mix_w1", "altup_router"]
    matrix = normal(4, 64, dtype=np.float16)
    staying = {f"blk.0.{name}.weight": matrix for name in names} | {
        "position_embd.weight": matrix,
        "blk.0.ffn_up_exps.bias": matrix,
        "blk.0.ssm_a": matrix,
        "mm.input_projection.weight": matrix,
        "v.sam.blk.0.attn.pos_h.weight": matrix,
        "blk.0.attn_q.weight.in_sum2": matrix,
        "vector.weight": matrix[0],
        "one_row.weight": matrix[None, :1],
        "kernel.weight": normal(8, 8, 3, dtype=np.float16),
        "integers.weight": np.int32(matrix),
        "empty.weight": matrix[:0],
        "scalar.weight": np.float32(1),
    }
    tensors = load(convert(source(staying | {"blk.0.hc_fn.weight": matrix}), type))[0]
    assert tensors.pop("blk.0.hc_fn.weight").type == type
    assert tensors == {name: stored(array) for name, array in staying.items()}


def test_an_adapter_converts(convert, source):
    a, b = (f"blk.0.attn_q.weight.lora_{factor}" for factor in "ab")
    path = source({a: normal(8, 64), b: normal(64, 8)}, {"general.type": "adapter"})
    assert types_of(convert(path, "q8_0")) == {a: "q8_0", b: "float16"}


def test_an_architecture_keeps_more(convert, source):
    path = source({"blk.0.hc_fn.weight": normal(4, 64)}, {"general.architecture": "xing4_0"})
    assert types_of(convert(path, "q4_0")) == {"blk.0.hc_fn.weight": "float32"}


@pytest.mark.parametrize(
    ("type", "fallback"),
    [("q2_k", "q4_0"), ("q4_k", "q5_0"), ("q5_k", "q5_1"), ("q6_k", "q8_0"), ("iq4_xs", "iq4_nl")],
)
def test_rows_that_are_not_whole_blocks_fall_back(cli, source, tmp_path, type, fallback):
    path = source({f"{size}.weight": normal(2, size) for size in (256, 96, 48)})
    result = cli("convert", path, tmp_path / "out.gguf", "--to", type)
    assert list(types_of(tmp_path / "out.gguf").values()) == [type, fallback, "float16"]
    assert "not whole blocks" in result.stdout + result.stderr


def layers_with(types, role, type):
    return [i for i in range(99) if types.get(f"blk.{i}.{role}.weight") == type]


def test_q4_k_m_is_the_mix_of_llama_quantize(convert, source):
    tensors, metadata = language_model(16, tied=True)
    tensors["blk.0.ffn_down.bias"] = normal(256)
    out = convert(source(dict(sorted(tensors.items())), metadata), "Q4_K_M")
    types = types_of(out)
    for role in ("attn_v", "ffn_down"):
        assert layers_with(types, role, "q6_k") == [0, 1, 4, 7, 10, 13, 14, 15]
    assert layers_with(types, "attn_k", "q4_k") == list(range(16))
    assert (types["token_embd.weight"], load(out)[1]["general.file_type"]) == ("q6_k", 15)


def test_a_mix_follows_the_model(convert, source):
    path = source(*language_model(1, experts=8))
    assert types_of(convert(path, "q4_k_s")) == {
        "token_embd.weight": "q4_k", "output_norm.weight": "float32", "output.weight": "q6_k",
        "blk.0.attn_norm.weight": "float32", "blk.0.ffn_norm.weight": "float32",
        "blk.0.attn_output.weight": "q5_k", "blk.0.attn_q.weight": "q4_k",
        "blk.0.attn_k.weight": "q8_0", "blk.0.attn_v.weight": "q8_0",
        "blk.0.ffn_gate_inp.weight": "float32", "blk.0.ffn_gate_exps.weight": "q4_k",
        "blk.0.ffn_up_exps.weight": "q4_k", "blk.0.ffn_down_exps.weight": "q4_k",
    }  # fmt: skip


def test_patterns_choose_types(convert, source):
    path = source(*language_model(2))
    out = convert(path, "attn_v=q6_k,output=f16,q4_0", "--exclude", "blk.1.attn_v")
    types = types_of(out)
    assert [types[f"blk.{i}.attn_v.weight"] for i in (0, 1)] == ["q6_k", "bfloat16"]
    assert (types["output.weight"], types["blk.0.attn_output.weight"]) == ("float16", "q4_0")
    assert load(out)[1]["general.file_type"] == 2


def test_the_label_stays_while_most_values_do(convert, source):
    tensors, metadata = language_model(1)
    path = source(tensors, metadata | {"general.file_type": np.uint32(32)})
    out = convert(path, "q8_0", "--include", "token_embd")
    assert [name for name, type in types_of(out).items() if type == "q8_0"] == ["token_embd.weight"]
    metadata = load(out)[1]
    assert (metadata["general.file_type"], metadata["general.quantization_version"]) == (32, 2)


@pytest.mark.parametrize(
    ("to", "expected"),
    [
        ("iq2_xs", "nearest here is q2_k"),
        ("IQ3_M", "nearest here is q3_k_m"),
        *((name, "q4_k_m") for name in ("fp8_block", "nf4", "int8", "float64", "q4")),
    ],
)
def test_refuses_other_formats(refusal, source, tmp_path, to, expected):
    assert expected in refusal(source({"a.weight": normal(2, 32)}), to, out=tmp_path / "out.gguf")


def test_refuses_to_cross_between_gguf_and_safetensors(refusal, source, tmp_path):
    weights = {"a.weight": normal(2, 256)}
    folder = files.save_folder(tmp_path / "model", weights, config={})
    for to, out in [("q4_k", "out.gguf"), ("float16", "out.gguf"), ("q4_k", "o"), ("q4_k_m", "o")]:
        assert "convert_hf_to_gguf.py" in refusal(folder, to, out=tmp_path / out)
    assert "gguf_file=" in refusal(source(weights), out=tmp_path / "out.safetensors")


def test_a_value_that_is_not_finite_stops_the_run(refusal, source, tmp_path):
    weight = normal(2, 64)
    weight[1, 5] = np.nan
    message = refusal(source({"a.weight": weight}), "q4_0", out=tmp_path / "out.gguf", status=1)
    assert '"a.weight"' in message and "[1, 5]" in message


def test_a_dry_run_gives_the_exact_size(cli, convert, source, tmp_path):
    path = source(*language_model(1, width=96))
    options = ["--to", "q4_k_m", "--dry-run", "--json"]
    report = json.loads(cli("convert", path, tmp_path / "out.gguf", *options).stdout)
    assert not (tmp_path / "out.gguf").exists()
    assert report["output_bytes"] == convert(path, "q4_k_m").stat().st_size


@pytest.fixture
def split(tmp_path):
    """A model in one file, and in parts of which the first has no tensors."""
    tensors, metadata = language_model(2)
    items = list(tensors.items())
    parts = save_split(tmp_path / "in", [{}, dict(items[:9]), dict(items[9:])], metadata)
    return save(tmp_path / "whole.gguf", tensors, metadata), parts


def test_parts_merge_into_one_file(cli, convert, split, tmp_path):
    whole, parts = split
    expected = convert(whole, "q4_k_m", name="expected").read_bytes()
    for path in (parts[0], parts[2], parts[0].parent):
        cli("convert", path, tmp_path / "out.gguf", "--to", "q4_k_m")
        assert (tmp_path / "out.gguf").read_bytes() == expected


def test_parts_stay_apart_in_a_folder(cli, convert, split, tmp_path):
    whole, parts = split
    expected = load(convert(whole, "q4_k_m"))[0]
    cli("convert", parts[0], tmp_path / "parts", "--to", "q4_k_m")
    assert sorted(path.name for path in (tmp_path / "parts").iterdir()) == [p.name for p in parts]
    for part in parts:
        (before, keys), (after, new_keys) = load(part), load(tmp_path / "parts" / part.name)
        assert after == {name: expected[name] for name in before}
        if part == parts[0]:
            keys["general.file_type"] = np.uint32(15)
            keys["general.quantization_version"] = np.uint32(2)
        assert as_bytes(new_keys) == as_bytes(keys)


def test_no_part_can_be_the_output(refusal, split, tmp_path):
    _, parts = split
    (tmp_path / "link.gguf").symlink_to(parts[1])
    assert "input" in refusal(parts[0], out=tmp_path / "link.gguf")
    assert "name a folder" in refusal(parts[0], out=tmp_path / "new-00001-of-00003.gguf")


def test_a_whole_model_does_not_replace_a_part(cli, refusal, split, tmp_path):
    whole, parts = split
    assert "name of a part" in refusal(whole, out=parts[1])
    cli("convert", whole, tmp_path / "only-00001-of-00001.gguf", "--to", "q8_0")


def test_a_folder_of_several_models_is_refused(refusal, split, tmp_path):
    whole, parts = split
    whole.rename(parts[0].with_name("other.gguf"))
    assert "other.gguf" in refusal(parts[0].parent, out=tmp_path / "out.gguf")


def test_the_examples_print_what_the_manual_shows(cli, source, tmp_path):
    source(*language_model(8, width=320)).rename(tmp_path / "tiny.gguf")
    check_console_examples("gguf.md", cli, tmp_path)


def test_info_shows_types_and_the_range_of_the_values(cli, source):
    tensors = {"a.weight": random_blocks("q6_k", 2, 3, 256), "b": stored(np.int32([-4, 7]))}
    shown = json.loads(cli("info", source(tensors), "--json").stdout)["tensors"]
    assert [[each[key] for key in ("name", "dtype", "shape", "min", "max")] for each in shown] == [
        [name, tensor.type, list(tensor.shape), tensor.values().min(), tensor.values().max()]
        for name, tensor in tensors.items()
    ]


def test_separate_scales_stay_beside_their_weights(convert, source):
    codes, scale = normal(4, 64, dtype=files.E4M3), np.float32([0.01])
    tensors = load(convert(source({"a.weight": codes, "a.scale": scale}), "bfloat16"))[0]
    assert tensors == {"a.weight": stored(codes.astype(BF16)), "a.scale": stored(scale)}


def test_scale_rules(convert, refusal, source, tmp_path):
    weight = normal(16, 96)
    path = source({"a.weight": weight})
    plain, searched, fallback = (
        load(convert(path, *options))[0]["a.weight"]
        for options in (["q5_0"], ["q5_0", "--scale-rule", "min_error"], ["q4_k"])
    )
    assert fallback == searched
    assert np.std(searched.values() - weight) < np.std(plain.values() - weight)
    assert "no scales" in refusal(path, "f16", "--scale-rule", "floor", out=tmp_path / "o.gguf")


def test_a_named_router_needs_the_option_that_goes_ahead(cli, convert, source, tmp_path):
    path = source({"blk.0.ffn_gate_inp.weight": normal(4, 64)})
    result = cli("convert", path, tmp_path / "kept.gguf", "--to", "ffn_gate_inp=q8_0")
    assert "--allow-unverified" in result.stderr
    assert list(types_of(tmp_path / "kept.gguf").values()) == ["float32"]
    for to, expected in [("ffn_gate_inp=q8_0", "q8_0"), ("q8_0", "float32")]:
        assert list(types_of(convert(path, to, "--allow-unverified")).values()) == [expected]
