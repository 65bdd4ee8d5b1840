"""Plain casts of files and folders."""

import json

import ml_dtypes
import numpy as np
import pytest

from checkpoint.files import (
    BF16,
    DTYPES,
    E4M3,
    INDEX,
    assert_same,
    config_of,
    framed,
    header_of,
    load,
    normal,
    save,
    save_folder,
)  # fmt: skip


@pytest.mark.parametrize("dtype", [d for c, d in DTYPES.items() if "F" in c or c == "C64"], ids=str)
def test_floats_go_to_every_float_and_the_rest_stays(convert, tmp_path, dtype):
    # In range for all, and not subnormal in any.
    values = np.random.default_rng(0).uniform(1, 5.5, (37, 8)).astype(np.float32)
    kept = {
        "mask": np.array([True, False, True]),
        "ids": np.array([2**62 + 1, -1]),
        "bytes": np.arange(5, dtype=np.uint8),
        "phases": np.array([1 + 2j], np.complex64),
    }
    floats = {"w": values, "half": values.astype(np.float16), "none": np.zeros((0, 4), np.float32)}
    metadata = {"format": "pt", "note": 'a "quoted" \u00e9\n'}
    out = convert(save(tmp_path / "in.safetensors", kept | floats, metadata), dtype.name)
    assert_same(
        load(out), kept | {n: a.astype(np.float32).astype(dtype) for n, a in floats.items()}
    )
    assert header_of(out)["__metadata__"] == metadata


@pytest.mark.parametrize("threads", [1, 3])
def test_scalars_and_tensors_of_many_pieces(convert, tmp_path, threads):
    tensors = {"odd": np.ones(1, np.uint8), "scalar": normal(), "large": normal(1031, 769)}
    out = convert(save(tmp_path / "in.safetensors", tensors), "bf16", "--threads", threads)
    assert_same(load(out), tensors | {n: tensors[n].astype(BF16) for n in ("scalar", "large")})


def test_packed_floats_are_read(convert, tmp_path):
    values = normal(600, 500)
    tensors = {code: values.astype(DTYPES[code]) for code in ("F4", "F6_E3M2", "F8_E4M3")}
    out = convert(save(tmp_path / "in.safetensors", tensors), "float32")
    assert_same(load(out), {name: array.astype(np.float32) for name, array in tensors.items()})


def test_the_output_is_laid_out_as_the_library_would(convert, tmp_path):
    tensors = {
        "b": np.float32([1]),
        "m": np.array([True]),
        "a": np.float32([2]),
        "z": np.int64([3]),
    }
    out = convert(save(tmp_path / "in.safetensors", tensors, {"format": "pt"}), "bfloat16")
    header = (
        b'{"__metadata__":{"format":"pt"},"z":{"dtype":"I64","shape":[1],"data_offsets":[0,8]},'
        b'"a":{"dtype":"BF16","shape":[1],"data_offsets":[8,10]},'
        b'"b":{"dtype":"BF16","shape":[1],"data_offsets":[10,12]},'
        b'"m":{"dtype":"BOOL","shape":[1],"data_offsets":[12,13]}}'
    )
    data = bytes.fromhex("0300000000000000 0040 803f 01")
    assert out.read_bytes() == framed(header + b" " * (-len(header) % 8), data)


def test_a_file_without_tensors(convert, tmp_path):
    assert load(convert(save(tmp_path / "in.safetensors", {}), "float16")) == {}


NAMES = ["layers.1.mlp.weight", "layers.10.mlp.weight", "layers.1.in_norm.weight", "lm_head.weight"]


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        (["--include", "layers.1"], [0, 2]),
        (["--include", "mlp", "--include", "lm_head.weight"], [0, 1, 3]),
        (["--exclude", "*norm*", "--exclude", "lm_head"], [0, 1]),
        (["--include", "layers.*", "--exclude", "[1-3]"], [1]),
        (["--exclude", "absent"], [0, 1, 2, 3]),
    ],
)
def test_patterns_select_tensors(convert, tmp_path, options, chosen):
    source = save(tmp_path / "in.safetensors", dict.fromkeys(NAMES, normal(4)))
    result = load(convert(source, "bfloat16", *options))
    assert [i for i, name in enumerate(NAMES) if result[name].dtype == BF16] == chosen


def test_unusable_requests(refusal, tmp_path):
    source = save(tmp_path / "in.safetensors", {"w": normal(3)})
    assert "matches no tensor" in refusal(source, "bfloat16", "--include", "typo")
    assert "bfloat16" in refusal(source, "bfloat61")
    assert "safetensors cannot store uint4" in refusal(source, "uint4")
    assert "3 values do not fill whole bytes" in refusal(source, "float4_e2m1fn")
    assert "wrap" in refusal(source, "bfloat16", "--overflow", "wrap")


def test_a_value_out_of_range_stops_the_run(convert, refusal, tmp_path):
    large = normal(700, 500)
    large[600, 7], large[650, 0] = 1e5, 2e5
    source = save(tmp_path / "in.safetensors", {"a": normal(9), "mlp.weight": large})
    message = refusal(source, "float16", status=1)
    assert '"mlp.weight": the value at [600, 7] is 100000' in message
    assert "--overflow saturate" in message
    out = convert(source, "float16", "--overflow", "saturate")
    assert load(out)["mlp.weight"].tobytes() == large.clip(None, 65504).astype(np.float16).tobytes()


def test_infinity_passes_only_where_it_can_be_held(convert, refusal, tmp_path):
    source = save(tmp_path / "in.safetensors", {"mask": np.float32([0, -np.inf])})
    assert load(convert(source, "float16"))["mask"].tolist() == [0, -np.inf]
    assert "-inf" in refusal(source, "float8_e4m3fn", out=tmp_path / "other", status=1)


def test_stochastic_rounding_is_unbiased_and_repeatable(convert, tmp_path):
    values = np.full(600_000, 1 + 2.0**-9, np.float32)
    source = save(tmp_path / "in.safetensors", {"a": values, "b": values})
    one, two = (
        load(convert(source, "bfloat16", "--rounding", "stochastic", "--threads", n))
        for n in (1, 2)
    )
    assert_same(one, two)
    assert one["a"].astype(float).mean() == pytest.approx(values[0], abs=3e-5)
    assert one["a"].tobytes() != one["b"].tobytes()


@pytest.mark.parametrize("to", ["bfloat16", "fp8_block", "nvfp4", "mxfp4"])
def test_without_a_seed_it_is_0(convert, tmp_path, to):
    source = save(tmp_path / "in.safetensors", {"fc.weight": normal(600, 512)})
    first, again, zero, one = (
        convert(source, to, "--rounding", "stochastic", *seed).read_bytes()
        for seed in ([], [], ["--seed", 0], ["--seed", 1])
    )
    assert first == again == zero != one


def test_a_folder_from_a_download_cache(convert, tmp_path):
    shards = [{"a": normal(5, 3)}, {"b": normal(2), "ids": np.arange(3)}]
    config = {
        "torch_dtype": "float32",
        "text_config": {"dtype": "float32"},
        "limits": [0.0, float("inf"), float("-inf")],
        "words": 'NaN "Infinity" \u4e16',
    }
    blobs = save_folder(tmp_path / "blobs", *shards, config=config)
    (blobs / "config.json").write_bytes(
        json.dumps(config, indent=1).replace("\n", "\r\n").encode("utf-8-sig")
    )
    (blobs / "tokenizer.json").write_bytes(b"\xff" * 700_000)
    source = tmp_path / "snapshot"
    for folder in ("1_Pooling", ".git"):
        (source / folder).mkdir(parents=True)
        (source / folder / "config.json").write_text("{ }")
    for blob in blobs.iterdir():
        (source / blob.name).symlink_to(f"../blobs/{blob.name}")

    out = convert(source, "bfloat16")
    expected = {"a": normal(5, 3).astype(BF16), "b": normal(2).astype(BF16), "ids": np.arange(3)}
    assert_same(load(out), expected)
    assert config_of(out) == config | {
        "torch_dtype": "bfloat16",
        "text_config": {"dtype": "bfloat16"},
    }
    assert (out / "tokenizer.json").read_bytes() == b"\xff" * 700_000
    assert (out / "1_Pooling/config.json").read_text() == "{ }"
    assert {p.name for p in out.iterdir()} == {p.name for p in source.iterdir()} - {".git"}
    assert not any(path.is_symlink() for path in out.rglob("*"))


def test_shards_need_no_index(convert, tmp_path):
    source = save_folder(tmp_path / "in", {"a": normal(2)}, {"b": normal(3)})
    (source / INDEX).unlink()
    assert_same(
        load(convert(source, "bf16")), {"a": normal(2, dtype=BF16), "b": normal(3, dtype=BF16)}
    )


def test_the_config_names_the_dtype_that_loaders_should_use(convert, tmp_path):
    source = save_folder(tmp_path / "in", {"a": normal(8), "b": normal(2)}, config={"n": 1})
    both = {"n": 1, "dtype": "float16", "torch_dtype": "float16"}
    assert config_of(convert(source, "float16", "--exclude", "b")) == both
    assert config_of(convert(source, "float16", "--include", "b", name="part")) == {"n": 1}
    assert config_of(convert(source, "float8_e4m3fn", name="fp8")) == {"n": 1}


def test_plain_fp8_comes_back(convert, tmp_path):
    tensors = {"a.weight": normal(4, 4, dtype=E4M3), "norm.scale": normal(4, dtype=E4M3)}
    out = convert(save_folder(tmp_path / "in", tensors, config={}), "bfloat16")
    assert_same(load(out), {name: a.astype(ml_dtypes.bfloat16) for name, a in tensors.items()})
