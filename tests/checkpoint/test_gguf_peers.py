"""Beside llama.cpp's own tools, on random models and on SmolLM2."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from checkpoint.gguf_files import language_model, load, save, types_of
from quantize.weight_reference import RECORDS

pytestmark = pytest.mark.long

MIXES = ["q3_k_s", "q3_k_m", "q3_k_l", "q4_k_s", "q4_k_m", "q5_k_s", "q5_k_m", "mxfp4_moe"]
# The build of llama.cpp that conda-forge has predates q2_0.
RUN = sorted(RECORDS.keys() - {"q2_0"})
WRITTEN = [name for name in RUN if not name.startswith("ggml_")]
MODELS = {
    "dense": {"layers": 18},
    "tied": {"layers": 5, "tied": True},
    "ragged": {"layers": 9, "width": 320},
    "four_experts": {"layers": 9, "experts": 4},
    "eight_experts": {"layers": 9, "experts": 8},
    "falcon": {"layers": 18, "architecture": "falcon"},
    "70b": {"layers": 80, "architecture": "qwen2"},
}


@pytest.fixture(scope="module")
def llama():
    """llama(tool, *arguments) runs llama-TOOL and returns what it prints."""
    if "DTYPEKIT_GGML" not in os.environ:
        pytest.fail("DTYPEKIT_GGML is not set; run ./dev test --long", pytrace=False)
    folder = Path(os.environ["DTYPEKIT_GGML"]).parents[1] / "bin"

    def run(tool, *arguments):
        command = [folder / f"llama-{tool}", *arguments]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        assert result.returncode == 0, result.stderr[-3000:]
        return result.stdout

    return run


@pytest.fixture
def source(tmp_path):
    return save(tmp_path / "in.gguf", *language_model(2, experts=2))


def assert_runs(llama, model):
    assert "tg2" in llama("bench", "-m", model, "-p", "8", "-n", "2", "-r", "1", "-t", "1")


def assert_dequantized_alike(llama, convert, model):
    """llama-quantize also checks that each block is valid."""
    theirs = model.with_name("their-floats.gguf")
    llama("quantize", "--allow-requantize", model, theirs, "F32", "1")
    assert load(convert(model, "float32", name="our-floats"))[0] == load(theirs)[0]


@pytest.mark.parametrize("name", [*WRITTEN, "mxfp4_moe"])
def test_its_files_dequantize_to_its_values(llama, convert, source, name):
    theirs = source.with_name("theirs.gguf")
    llama("quantize", *(["--pure"] if name in WRITTEN else []), source, theirs, name, "1")
    assert (name if name in WRITTEN else "ggml_mxfp4") in types_of(theirs).values()
    assert_dequantized_alike(llama, convert, theirs)


@pytest.mark.parametrize("name", [*RUN, "float16", "float32"])
def test_it_runs_our_files(llama, convert, source, name):
    ours = convert(source, name)
    assert name in types_of(ours).values()
    assert_runs(llama, ours)
    assert_dequantized_alike(llama, convert, ours)


@pytest.mark.parametrize("model", MODELS)
def test_mixes_have_its_types(llama, convert, tmp_path, model):
    source = save(tmp_path / "in.gguf", *language_model(**MODELS[model]))
    for mix in MIXES:
        llama("quantize", source, tmp_path / "theirs.gguf", mix, "1")
        ours, theirs = convert(source, mix), tmp_path / "theirs.gguf"
        assert (types_of(ours), load(ours)[1]) == (types_of(theirs), load(theirs)[1]), mix


@pytest.mark.parametrize("name", sorted(set(WRITTEN) - {"q1_0"}))
def test_rows_fall_back_as_in_it(llama, convert, tmp_path, name):
    source = save(tmp_path / "in.gguf", *language_model(1, width=320))
    # Its --pure knows no fallbacks.
    llama("quantize", "--tensor-type", f"weight={name}", source, tmp_path / "theirs.gguf", "q8_0")
    ours = convert(source, name)
    assert types_of(ours) == types_of(tmp_path / "theirs.gguf")
    assert_runs(llama, ours)


@pytest.mark.parametrize("options", [[], ["--no-tensor-first-split"]])
def test_its_split_files(llama, cli, convert, source, tmp_path, options):
    llama("gguf-split", "--split-max-tensors", "9", *options, source, tmp_path / "part")
    first = min(tmp_path.glob("part-*"))
    whole, merged = convert(source, "q4_k_m"), convert(first, "q4_k_m", name="merged")
    assert merged.read_bytes() == whole.read_bytes()
    cli("convert", first, tmp_path / "parts", "--to", "q4_k_m")
    assert_runs(llama, tmp_path / "parts" / first.name)
    llama("gguf-split", "--merge", tmp_path / "parts" / first.name, tmp_path / "joined.gguf")
    assert load(tmp_path / "joined.gguf")[0] == load(whole)[0]


def test_smollm2_predicts_no_worse(peers_python, source_dir, build_dir, tmp_path):
    command = [peers_python, source_dir / "bench/gguf/run.py", "q4_k_m", "--turns", "1"]
    environment = {**os.environ, "DTYPEKIT_BUILD": str(build_dir)}
    table = subprocess.check_output([*command, "--folder", tmp_path], env=environment, text=True)
    ((theirs, ours),) = re.findall(r"^\| q4_k_m .* (\S+) \| (\S+) \|$", table, re.MULTILINE)
    assert float(ours) <= float(theirs) < 20
