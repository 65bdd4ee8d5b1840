"""The component as users meet it: optional, installed, in their kernels and in the manual."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.manual import blocks

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
INCLUDES = [f"-I{ROOT / 'runtime/include'}", f"-I{ROOT / 'generated/cpp'}"]

# nvcc silently turns device code into a trap if it reaches a host variable through a constexpr
# function. A trap that is meant is inline assembly.
DROPPED_CODE = r"(?<!inline asm\n\t)\btrap;|\.extern"

ASK_FOR_A_GPU = """
import ctypes, sys
library = ctypes.CDLL(sys.argv[1])
library.dtk_last_error.restype = ctypes.c_char_p
assert "cuda" not in open("/proc/self/maps").read().replace(sys.argv[1], "")
status = library.dtk_engine_create(2, ctypes.c_size_t(0), ctypes.byref(ctypes.c_void_p()))
print(status, library.dtk_last_error().decode())
"""

CAST_DLPACK_ON_THE_CPU = """
import ctypes, sys
from simulated_cupy import cupy, pointer_of
library = ctypes.CDLL(sys.argv[1])
library.dtk_last_error.restype = ctypes.c_char_p
capsule = cupy.empty(4, "float32").__dlpack__(max_version=(1, 0))
dl_tensor = ctypes.c_void_p(pointer_of(capsule, b"dltensor_versioned") + 32)
tensor = ctypes.create_string_buffer(1024)
assert library.dtk_tensor_from_dlpack(dl_tensor, 0, tensor) == 0
assert library.dtk_cast_tensor(tensor, tensor, None, None) != 0
print(library.dtk_last_error().decode())
"""


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def ask_for_a_gpu(library):
    env = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    return run(sys.executable, "-S", "-c", ASK_FOR_A_GPU, library.resolve(), env=env)


def test_the_cpu_library_needs_no_cuda(prefix, tmp_path):
    ignored = shutil.ignore_patterns("*_cuda.*", "*.a")
    library = shutil.copytree(prefix / "lib", tmp_path / "lib", ignore=ignored) / "libdtypekit.so"
    symbols = run("readelf", "--dynamic", "--dyn-syms", "--wide", library)
    assert not re.search(r"(NEEDED.*\[lib|UND _*)cu", symbols)
    assert "there is no GPU engine: dtypekit's CUDA component is missing" in ask_for_a_gpu(library)


def test_without_a_device_the_error_says_why(prefix, nvcc):
    message = ask_for_a_gpu(prefix / "lib/libdtypekit.so")
    assert re.search(r"there is no GPU engine: CUDA cannot find a GPU: .* \(cudaError", message)


def test_python_finds_the_component(python, nvcc, has_gpu):
    program = "import dtypekit; print(dtypekit.gpu_count(), open('/proc/self/maps').read())"
    count, mappings = python("-c", program).split(" ", 1)
    assert "libdtypekit_cuda" in mappings
    assert (int(count) > 0) == has_gpu


def test_a_gpus_dlpack_tensor_is_refused_by_the_cpu_before_any_engine(
    python, simulator, build_dir, monkeypatch
):
    monkeypatch.setenv("DTYPEKIT_TEST_SIMULATOR", str(simulator))
    message = python("-c", CAST_DLPACK_ON_THE_CPU, build_dir / "lib/libdtypekit.so", cwd=HERE)
    assert "the source is in the memory of GPU 0, but the call runs on the CPU" in message


def test_cupy_arrays_on_the_simulator(python, simulator, monkeypatch):
    monkeypatch.setenv("DTYPEKIT_TEST_SIMULATOR", str(simulator))
    options = ["-q", "-p", "simulated_cupy", "-k", "CuPy", "test_arrays.py"]
    assert re.search(r"\d+ passed, \d+ deselected", python("-m", "pytest", *options, cwd=HERE))


@pytest.mark.long
def test_pytorch_tensors_on_the_simulator(python, peers_python, simulator, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", f"{simulator.parent / 'pytorch/libcuda.so'} {simulator}")
    options = ["-q", "-k", "PyTorch", HERE / "test_arrays.py"]
    assert re.search(
        r"\d+ passed, \d+ deselected", python("-m", "pytest", *options, program=peers_python)
    )


@pytest.fixture(scope="module")
def scalars_program(nvcc, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scalars")
    options = ["-std=c++17", "--expt-relaxed-constexpr", "-Werror=all-warnings", "--keep"]
    run(nvcc, *options, *INCLUDES, HERE / "scalars.cu", "-o", "scalars", cwd=folder)
    return folder / "scalars"


def test_the_scalar_classes_agree_with_cudas_types(scalars_program):
    assert run(scalars_program) == ""
    ptx = scalars_program.with_suffix(".ptx").read_text()
    assert "st.global.u8" in ptx
    assert not re.search(DROPPED_CODE, ptx)


@pytest.mark.parametrize(
    "name", ["cast", "dequantize_vector", "quantize_scalar", "quantize_vector"]
)
def test_the_kernels_are_whole_and_keep_to_registers(nvcc, name, tmp_path):
    options = ["-std=c++20", "--expt-relaxed-constexpr", "-arch=sm_90", f"-I{ROOT / 'runtime'}"]
    source = ROOT / f"runtime/cuda/kernels/{name}.cu"
    run(nvcc, *options, *INCLUDES, "-ptx", source, cwd=tmp_path)
    ptx = (tmp_path / f"{name}.ptx").read_text()
    assert not re.search(DROPPED_CODE, ptx)
    assert ".local" not in ptx
    kernels = ptx.split(".entry")[1:]
    assert kernels
    for kernel in kernels if name != "quantize_scalar" else []:
        assert re.search(r"ScalarCast|(ld|st)\.global\.v4\.u32", kernel), kernel[:200]


def test_the_scalar_classes_on_a_gpu(scalars_program, gpu):
    assert run(scalars_program, "gpu") == ""


EXAMPLES = [("c", "cc", "-std=c99"), ("cpp", "c++", "-std=c++17")]


@pytest.mark.parametrize(("language", "compiler", "standard"), EXAMPLES, ids=["c", "cpp"])
@pytest.mark.parametrize("where", ["simulator", "gpu"])
def test_the_manuals_examples(
    request, build_dir, nvcc, tmp_path, where, language, compiler, standard
):
    toolkit = Path(nvcc).resolve().parents[1]
    runtime = request.getfixturevalue(where) or toolkit / "lib64/libcudart.so"
    source = tmp_path / f"main.{language}"
    source.write_text(blocks("cuda.md", language)[0])
    libraries = [runtime, build_dir / "lib/libdtypekit.so"]
    options = [f"-I{ROOT / 'generated/c'}", f"-I{toolkit / 'include'}", *INCLUDES, standard]
    paths = [f"-Wl,-rpath,{library.parent}" for library in libraries]
    run(compiler, *options, source, *libraries, *paths, "-o", tmp_path / "main")
    assert run(tmp_path / "main") == blocks("cuda.md", "text")[0]
