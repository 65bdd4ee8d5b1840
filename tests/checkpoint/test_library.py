"""`convert` and `open_checkpoint` as calls, in Python, C++ and C."""

import concurrent.futures
import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from checkpoint.files import BF16, DTYPES, assert_same, load, normal, save, save_folder, snapshot
from support.manual import blocks

PAGE = "checkpoint-library.md"


@pytest.fixture
def source(tmp_path):
    tensors = {"layers.0.mlp.fc.weight": normal(1200, 512, dtype=BF16) / BF16(50)}
    tensors |= {"layers.0.attn.o.weight": normal(8, 64, dtype=BF16), "steps": np.int64([1, 2**60])}
    return save(tmp_path / "in.safetensors", tensors)


def test_python_gives_the_commands_files_and_report(cli, dk, source, tmp_path):
    options = "--to=mlp=nvfp4", "--to=fp8", "--rounding=stochastic", "--seed=7", "--json"
    expected = json.loads(cli("convert", source, tmp_path / "a", *options).stdout)
    to = {"*": "fp8", "mlp": "nvfp4"}
    report = dk.convert(source, tmp_path / "b", to, rounding="stochastic", seed=7)
    assert report | {"seconds": 0} == expected | {"seconds": 0}
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_compare_and_survey_give_the_commands_reports(cli, dk, source, tmp_path):
    dk.convert(source, out := tmp_path / "out", "fp8")
    page = tmp_path / "page.html"
    for report, command, status in [
        (dk.compare(source, out, min_snr=90), ["compare", source, out, "--min-snr=90"], 1),
        (dk.survey(source, ["fp8", "q4_k"], html=page), ["survey", source, "--to=fp8,q4_k"], 0),
    ]:
        expected = json.loads(cli(*command, "--json", status=status).stdout)
        assert report | {"seconds": 0} == expected | {"seconds": 0}
    assert "layers.0.mlp.fc.weight" in page.read_text()
    with pytest.raises(TypeError, match="'threads'"):
        dk.compare(source, out, threads=1)


def test_a_dtype_may_be_an_object(dk, source, tmp_path):
    def format_of(to):
        return dk.convert(source, tmp_path / "out", to, num_threads=2**40, dry_run=True)["format"]

    assert format_of(np.float16) == format_of(dk.DType.FLOAT16) == "float16"
    assert format_of({"mlp": "fp8", "*": BF16}) == "mlp=fp8_dynamic,bfloat16"


def test_progress_rises_to_the_total(dk, source, tmp_path):
    calls = []
    dk.convert(source, tmp_path / "out", "fp8", progress=lambda *sizes: calls.append(sizes))
    assert calls == sorted(calls)
    assert calls[0][0] < calls[-1][0] == calls[-1][1] == source.stat().st_size


@pytest.mark.parametrize("is_folder", [False, True])
@pytest.mark.parametrize("at_the_end", [False, True])
def test_an_exception_cancels(dk, source, tmp_path, is_folder, at_the_end):
    def stop(done, total):
        if done == total or not at_the_end:
            raise LookupError("enough")

    source = save_folder(tmp_path / "in", load(source)) if is_folder else source
    before = snapshot(tmp_path)
    with pytest.raises(LookupError, match="enough"):
        dk.convert(source, tmp_path / "out", "float16", progress=stop)
    assert snapshot(tmp_path) == before


def test_ctrl_c_cancels_and_stays_pythons(dk, source, tmp_path):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            interrupt = lambda *_: os.kill(os.getpid(), signal.SIGINT)  # noqa: E731
            dk.convert(source, tmp_path / "out", "fp8", num_threads=1, progress=interrupt)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert list(tmp_path.iterdir()) == [source]


def test_calls_may_run_at_once(dk, source, tmp_path):
    outputs = [tmp_path / str(i) for i in range(6)]
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda out: dk.convert(source, out, "mxfp4"), outputs))
    assert len({out.read_bytes() for out in outputs}) == 1


def test_failures_are_exceptions(dk, source, tmp_path):
    out = tmp_path / "out"
    with pytest.raises(OSError, match="cannot open"):
        dk.convert(tmp_path / "absent", out, "fp8")
    with pytest.raises(ValueError, match="bfloat16"):
        dk.convert(source, out, "bfloat61")
    with pytest.raises(ValueError, match="null byte"):
        dk.convert(source, f"{out}\0x", "fp8")
    with pytest.raises(TypeError, match="exclude"):
        dk.convert(source, out, "fp8", exclude=[1])
    with pytest.raises(OverflowError, match=r"the value at \[1\] is 100000"):
        dk.convert(save(tmp_path / "big", {"w": np.float32([1, 1e5])}), out, "float16")
    assert not out.exists()


@pytest.mark.parametrize("to", ["nvfp4", "fp8", "fp8_block", "mxfp8", "mxfp6", "w4a16_asym"])
def test_an_opened_weight_has_the_right_recipe(dk, source, tmp_path, to):
    dk.convert(source, tmp_path / "out", to, include="mlp")
    dk.convert(tmp_path / "out", tmp_path / "back", "float32")
    name = "layers.0.mlp.fc.weight"
    values = dk.open_checkpoint(tmp_path / "out")[name].dequantize()
    assert_same({name: values}, {name: load(tmp_path / "back")[name]})
    original = np.float32(load(source)[name])
    assert np.linalg.norm(values - original) < 0.11 * np.linalg.norm(original)


def test_plain_weights_of_every_dtype(dk, tmp_path):
    tensors = {code: np.arange(8.0).reshape(2, 4).astype(dtype) for code, dtype in DTYPES.items()}
    tensors |= {"scalar": normal(), "empty": normal(0, 3)}
    checkpoint = dk.open_checkpoint(save(tmp_path / "in.safetensors", tensors))
    assert checkpoint.info("BF16") == ((2, 4), "bfloat16")
    read = {
        name: dk.cast(x, tensors[name].dtype) if isinstance(x, dk.PackedArray) else x
        for name, x in checkpoint.items()
    }
    assert_same(read, tensors)


def test_an_empty_quantized_weight(dk, tmp_path):
    tensors = {"weight": np.zeros((8, 0), DTYPES["F8_E4M3"]), "weight_scale": normal(8, 1)}
    assert dk.open_checkpoint(save(tmp_path / "in", tensors))["weight"].shape == (8, 0)


def test_a_checkpoint_is_a_lazy_mapping(dk, source):
    with dk.open_checkpoint(source) as checkpoint:
        assert (len(checkpoint), "steps" in checkpoint, checkpoint.get(1)) == (3, True, None)
        with source.open("ab") as file:
            file.write(b"!")
        with pytest.raises(ValueError, match="changed"):
            checkpoint["steps"]
    with pytest.raises(ValueError, match="closed"):
        checkpoint["steps"]


THROWS = """#include <dtypekit/convert.hpp>
int main() {
  dtypekit::ConvertOptions options;
  options.to = "fp8";
  options.progress = [](auto, auto) -> bool { throw 1; };
  return dtypekit::Convert("in.safetensors", "out", options) != dtypekit::Status::kRuntimeError;
}
"""


def compile_program(file, build_dir, source_dir):
    roots = "runtime/include", "generated/cpp", "generated/c"
    compiler = {".c": ["cc", "-std=c99"], ".cpp": ["c++", "-std=c++17"]}[file.suffix]
    flags = [*(f"-I{source_dir / root}" for root in roots), "-Wall", "-Wextra", "-Werror"]
    library = [f"-L{build_dir}/lib", f"-Wl,-rpath,{build_dir}/lib", "-ldtypekit"]
    subprocess.run([*compiler, file, *flags, *library], cwd=file.parent, check=True)
    return file.with_name("a.out")


def test_a_callback_may_throw_anything(build_dir, source_dir, source, tmp_path):
    (file := tmp_path / "throws.cpp").write_text(THROWS)
    subprocess.run([compile_program(file, build_dir, source_dir)], cwd=tmp_path, check=True)
    assert {path.name for path in tmp_path.iterdir()} == {source.name, file.name, "a.out"}


@pytest.mark.parametrize("language", ["python", "cpp", "c"])
def test_the_manuals_programs(build_dir, source_dir, tmp_path, language):
    weight = np.linspace(-1, 1, 8192, dtype=np.float32).reshape(64, 128)
    save(tmp_path / "model.safetensors", {"fc.weight": weight})
    (program,) = blocks(PAGE, language)
    (file := tmp_path / f"example.{language}").write_text(program)
    command = [sys.executable, file]
    if language != "python":
        command = [compile_program(file, build_dir, source_dir)]
    environment = os.environ | {"PYTHONPATH": str(build_dir / "python")}
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert printed == blocks(PAGE, "text")[["python", "cpp", "c"].index(language)]
