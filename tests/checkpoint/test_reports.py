"""What a person sees: sizes, errors, progress and `info FILE`."""

import json
import os
import pty
import re
import subprocess

import numpy as np
import pytest

from checkpoint import gguf_files
from checkpoint.files import BF16, DTYPES, E4M3, load, normal, save, save_folder, snapshot
from quantize.weight_reference import record


def test_a_dry_run_gives_the_sizes_of_the_real_one(cli, tmp_path):
    shards = {"layers.0.fc.weight": normal(64, 64)}, {"norm.weight": normal(64)}
    source = save_folder(tmp_path / "in", *shards, config={})
    (source / "README.md").write_text("hello")
    arguments = ["convert", source, tmp_path / "out", "--to", "nvfp4"]
    before = snapshot(tmp_path)
    planned = json.loads(cli(*arguments, "--dry-run", "--json").stdout)
    assert re.search(r"float32 +nvfp4a16 +1 +16.4 kB +2.31 kB", cli(*arguments, "--dry-run").stdout)
    assert snapshot(tmp_path) == before
    cli(*arguments)
    for key, folder in ("input_bytes", source), ("output_bytes", tmp_path / "out"):
        assert planned[key] == sum(file.stat().st_size for file in folder.iterdir())


@pytest.mark.parametrize("to", ["float16", "float8_e4m3fn", "fp8", "nvfp4"])
def test_the_errors_are_those_of_the_values_written(cli, convert, tmp_path, to):
    tensors = {
        "a.weight": normal(1001, 528),
        "small.weight": normal(64, 64) * np.float32(1e-6),
        "tiny.bias": normal(4096) * np.float32(1e-30),
        "double.bias": normal(100, dtype=np.float64),
        "exact.bias": np.ones(7, np.float32),
    }
    source, out = save(tmp_path / "in.safetensors", tensors), tmp_path / "out.safetensors"
    arguments = ["convert", source, out, "--to", to, "--overflow", "saturate"]
    report = json.loads(cli(*arguments, "--json").stdout)
    written = load(convert(out, "float64", name="back"))
    ratios = {}
    for reported in report["tensors"]:
        name = reported["name"]
        values = tensors[name].astype(float)
        errors = written[name] - values
        assert reported["max_error"] == pytest.approx(np.abs(errors).max(), rel=1e-4, abs=0)
        assert reported["rms_error"] == pytest.approx(np.mean(errors**2) ** 0.5, rel=1e-4, abs=0)
        assert reported["num_zeroed"] == np.sum(written[name] == 0)
        if errors.any():
            ratios[name] = 10 * np.log10(np.sum(values**2) / np.sum(errors**2))
            assert reported["snr_db"] == pytest.approx(ratios[name], abs=1e-3)
    worst = [ratios[tensor["name"]] for tensor in report["worst"]]
    assert worst == pytest.approx(sorted(ratios.values()))
    assert report["worst"][0]["name"] in cli(*arguments).stdout


def test_values_clipped_before_an_encoding_count(cli, tmp_path):
    source = save(tmp_path / "in.safetensors", {"fc.weight": np.full((8, 32), 1e50)})
    words = ["--to", "fp8", "--json"]
    converted = cli("convert", source, tmp_path / "out", *words, "--overflow", "saturate").stdout
    surveyed = json.loads(cli("survey", source, *words).stdout)["total"]["fp8_dynamic"]
    for total in (json.loads(converted)["total"], surveyed):
        assert (total["num_clipped"], total["max_error"]) == (256, pytest.approx(1e50))
        assert total["snr_db"] == pytest.approx(0, abs=1e-6)


def test_clipped_and_refused_values_as_json(cli, tmp_path):
    source = save(tmp_path / "in.safetensors", {"w": np.float32([1, 500, -600, np.nan])})
    arguments = ["convert", source, tmp_path / "out", "--to", "float8_e4m3fn", "--json"]
    refused = json.loads(cli(*arguments, status=1).stdout)["refused"]
    assert (refused["tensor"], refused["index"], refused["value"]) == ("w", [1], "500")
    total = json.loads(cli(*arguments, "--overflow", "saturate").stdout)["total"]
    assert (total["num_clipped"], total["num_nonfinite"], total["max_error"]) == (2, 1, 152)


@pytest.mark.parametrize(
    ("command", "sizes"),
    [
        ("convert IN OUT --to bfloat16", "1.05 MB of 4 MB"),
        ("survey IN --to bfloat16", "1.05 MB of 4 MB"),
        ("compare IN IN", "2.1 MB of 8 MB"),
        ("info IN", "1.05 MB of 4 MB"),
    ],
)
def test_progress_is_shown_only_on_a_terminal(cli, tmp_path, command, sizes):
    source = save(tmp_path / "in.safetensors", {"w": normal(1000, 1000)})
    arguments = [{"IN": source, "OUT": tmp_path / "out"}.get(w, w) for w in command.split()]
    assert cli(*arguments).stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run([cli.path, *arguments], stderr=terminal, stdout=subprocess.DEVNULL, check=True)
    shown = os.read(screen, 65536).decode()
    os.close(screen)
    os.close(terminal)
    assert re.match(rf"\r\[#+ +\] +26%  {sizes}  [\d.]+ .?B/s  \d+:\d\d left", shown)
    assert shown.endswith("\r\x1b[K")


def test_info_lists_ranges_and_nans(cli, tmp_path):
    holes = normal(600, 500)
    holes[[0, 300, 599], [0, 1, 499]] = np.nan, -np.inf, np.nan
    tensors = {
        "holes": holes,
        "bf16": normal(5000, dtype=BF16),
        "fp4": normal(4098, dtype=DTYPES["F4"]),
        "double": np.float64([1e-300, 1e300]),
        "signed": np.int64([-(2**63), 2**62 + 1]),
        "unsigned": np.uint64([3, 2**64 - 1]),
        "mask": np.array([False, True]),
        "scalar": np.array(2, np.int8),
        "all \x1b nan": np.full(3, np.nan, E4M3),
        "empty": normal(0, 2),
    }
    items = list(tensors.items())
    source = save_folder(tmp_path / "in", dict(items[:3]), dict(items[3:]))
    listed = json.loads(cli("info", source, "--json").stdout)["tensors"]
    assert sorted(tensor["name"] for tensor in listed) == sorted(tensors)
    for tensor in listed:
        array = tensors[tensor["name"]]
        assert (tensor["dtype"], tuple(tensor["shape"])) == (array.dtype.name, array.shape)
        finite = array[np.isfinite(array)].tolist()
        assert [tensor["min"], tensor["max"]] == [f(finite, default=None) for f in (min, max)]
        assert tensor["num_nans"] == np.isnan(array).sum()
        assert tensor["num_infinities"] == np.isinf(array).sum()
    text = cli("info", source).stdout
    assert re.search(r"unsigned +uint64 +\[2\] +3 +18446744073709551615 +0 +0\n", text)
    assert "\x1b" not in text


@pytest.mark.parametrize("dtype", ["<f4", ">f8", ">i2", "<c16"])
def test_info_reads_npy(cli, tmp_path, dtype):
    np.save(tmp_path / "w.npy", np.array([[-3, 1], [2, 7]], dtype))
    (tensor,) = json.loads(cli("info", tmp_path / "w.npy", "--json").stdout)["tensors"]
    assert (tensor["shape"], tensor["min"], tensor["max"]) == ([2, 2], -3, 7)


def test_info_knows_npy_by_its_content(cli, tmp_path):
    with (tmp_path / "w.bin").open("wb") as file:
        np.save(file, np.int16([4, -2]))
    assert re.search(r"w +int16 +\[2\] +-2 +4", cli("info", tmp_path / "w.bin").stdout)


def test_info_sends_npy_of_an_unnamed_dtype_to_cast(cli, tmp_path):
    np.save(tmp_path / "w.npy", normal(4, dtype=BF16))
    assert "dtypekit cast --from" in cli("info", tmp_path / "w.npy", status=2).stderr


def test_info_names_a_users_method(cli, tmp_path):
    source = save_folder(tmp_path / "in", {"w": normal(4)}, config={})
    (source / "acme.json").write_text('{"acme_bits": 4}')
    schema = tmp_path / "own.yaml"
    schema.write_text(
        "extends: builtin\ncheckpoint_methods: {acme: {files: acme.json, marks: acme_bits}}"
    )
    assert "quantized by acme" in cli("info", source, "--schema", schema).stdout


def test_info_gives_the_values_of_gguf_records(cli, tmp_path):
    blocks = gguf_files.random_blocks("q4_0", 8, 64)
    values = record("q4_0", np.frombuffer(blocks[2], np.uint8).reshape(-1, 18))
    source = gguf_files.save(tmp_path / "m.gguf", {"w": blocks, "n": np.int32([-4, 9])})
    listed = json.loads(cli("info", source, "--json").stdout)["tensors"]
    assert [[t[key] for key in ("dtype", "shape", "size_bytes", "min", "max")] for t in listed] == [
        ["q4_0", [8, 64], 288, values.min(), values.max()],
        ["int32", [2], 8, -4, 9],
    ]


@pytest.mark.parametrize("name", ["absent.safetensors", "absent.gguf"])
def test_info_of_a_missing_file(cli, name):
    assert "cannot open" in cli("info", name, status=2).stderr
