"""A generated layer takes the place of ExecuTorch's own half types."""

import sys
import zipfile

import pytest

from dtypekit_codegen.load import load_model
from standalone.layers import make_layer
from support.schemas import run, write

pytestmark = pytest.mark.long

SHIM = """
#pragma once
#include <rt/foreign_codes.hpp>
#include <rt/scalars.hpp>
namespace executorch::runtime::etensor {{ using {name} = rt::{ours}; }}
namespace torch::executor {{ using executorch::runtime::etensor::{name}; }}
"""


def test_executorch_gives_the_same_results(source_dir, tmp_path):
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    run(*pip, "--dest", tmp_path, "executorch==1.6.0")
    with zipfile.ZipFile(next(tmp_path.glob("executorch*.whl"))) as wheel:
        wheel.extractall(tmp_path, [n for n in wheel.namelist() if "/include/" in n])
    theirs = tmp_path / "executorch/include"
    types = "executorch/runtime/core/portable_type"

    entries = [e for e in load_model().ecosystem("executorch").entries if e.role == "primary"]
    dtypes = {e.dtype: {"id": e.code, "like": e.dtype} for e in entries}
    layer = make_layer(tmp_path, str({"dtypes": dtypes}))
    write(tmp_path / "shims" / types / "half.h", SHIM.format(name="Half", ours="float16"))
    write(tmp_path / "shims" / types / "bfloat16.h", SHIM.format(name="BFloat16", ours="bfloat16"))

    def output(*flags):
        includes = [
            f"-I{theirs}",
            f"-I{theirs / types / 'c10'}",
            "-DC10_USING_CUSTOM_GENERATED_MACROS",
        ]
        source = source_dir / "tests/standalone/executorch_user.cc"
        # The library that would log and abort is not linked, and never called.
        linker = "-Wl,--unresolved-symbols=ignore-all"
        options = ["-std=c++17", "-O1", "-no-pie", linker, *flags, *includes]
        run("c++", *options, source, "-o", tmp_path / "user")
        return run(tmp_path / "user")

    ours = [f"-I{folder}" for folder in (tmp_path / "shims", layer / "cpp", layer / "include")]
    expected = output()
    assert expected.count("\n") == 7
    assert output("-DGENERATED", *ours) == expected
