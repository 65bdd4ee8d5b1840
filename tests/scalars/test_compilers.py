"""The headers as users compile them: other compilers and options, own schemas, the manual."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
INCLUDES = [f"-I{ROOT / 'runtime/include'}", f"-I{ROOT / 'generated/cpp'}"]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
CXX = os.environ.get("CXX", "c++")


def run(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build_and_run(folder, source, *flags):
    (folder / "main.cc").write_text(source)
    run(CXX, "-std=c++17", *STRICT, *INCLUDES, *flags, folder / "main.cc", "-o", folder / "main")
    return run(folder / "main")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("standard", ["c++17", "c++20"])
@pytest.mark.parametrize("flags", [[], ["-fno-exceptions", "-fno-rtti"]], ids=["usual", "bare"])
def test_headers_compile_without_warnings(compiler, standard, flags):
    extra = [] if flags else ["-include", "dtypekit/type_info.hpp"]
    options = [f"-std={standard}", *STRICT, *flags, *INCLUDES, *extra]
    run(compiler, *options, "-fsyntax-only", HERE / "static_checks.cc")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("flags", ["-O3 -march=native", "-O3 -ffast-math"])
def test_vectorized_loops_equal_the_reference(compiler, flags, tmp_path):
    program = tmp_path / "loops"
    run(
        compiler, "-std=c++17", *STRICT, *flags.split(), *INCLUDES, HERE / "loops.cc", "-o", program
    )
    assert run(program) == "0 wrong\n"


def include_folder(header):
    """Of a library that CMake would find."""
    prefixes = [*os.environ.get("CMAKE_PREFIX_PATH", "").split(os.pathsep), "/usr"]
    return next(
        str(f)
        for p in prefixes
        for f in (Path(p, "include"), Path(p, "include/eigen3"))
        if (f / header).exists()
    )


@pytest.mark.parametrize(
    "command",
    [
        "g++ -std=c++17",
        "g++ -std=c++17 -DWITH_EIGEN",
        pytest.param("clang++-14 -std=c++17 -DWITH_EIGEN", marks=pytest.mark.long),
        pytest.param("clang++-19 -std=c++20 -stdlib=libc++ -DWITH_EIGEN", marks=pytest.mark.long),
    ],
)
def test_in_other_peoples_code(command, tmp_path):
    libraries = [f"-isystem{include_folder(header)}" for header in ("hwy/base.h", "Eigen/Core")]
    flags = ["-Wall", "-Wextra", "-Werror", *INCLUDES, *libraries]
    run(*command.split(), *flags, HERE / "interop.cc", "-o", tmp_path / "interop")
    assert run(tmp_path / "interop") == "0 wrong\n"


def test_device_code_needs_no_flag(tmp_path):
    flags = ["-Werror", "all-warnings", *INCLUDES, "-ptx"]
    run("nvcc", *flags, ROOT / "tests/cuda/plain.cu", "-o", tmp_path / "plain.ptx")
    assert "st.global" in (tmp_path / "plain.ptx").read_text()


def test_the_manuals_examples_print_what_it_says(tmp_path):
    text = "".join((ROOT / "docs" / page).read_text() for page in ("scalars.md", "types.md"))
    examples = re.findall(r"```cpp\n(.*?)```\n\n```text\n(.*?)```", text, re.DOTALL)
    assert len(examples) == text.count("```cpp")
    headers = ["algorithm", "iostream", "dtypekit/dtypekit.hpp", "dtypekit/type_info.hpp"]
    source = "".join(f"#include <{header}>\n" for header in headers)
    source += "using namespace dtypekit;\nint main() {\n"
    source += "".join(f"{{\n{code}}}\n" for code, _ in examples) + "}\n"
    assert build_and_run(tmp_path, source) == "".join(output for _, output in examples)


OWN_DTYPES = """
dtypes:
  float7_e3m3: {id: 1000, kind: float, exponent_bits: 3, mantissa_bits: 3, bias: 3,
                nan: all_ones, infinity: false, aliases: [f7]}
  int3: {id: 1001, kind: int, bits: 3, cpp_type: Trit}
  pair: {id: 1002, kind: complex, part: brain}
  brain: {id: 1003, kind: float, exponent_bits: 8, mantissa_bits: 7, bias: 127, nan: ieee,
          infinity: true}
  word: {id: 2000, kind: int, bits: 32, cpp_type: WORD}
  blob: {id: 2001, kind: opaque, bits: 16}
"""

OWN_PROGRAM = """
#include <iostream>
#include <acme/immediates.hpp>
#include <dtypekit/dtypekit.hpp>

static_assert(std::is_same_v<acme::TypeOf<acme::DType::kInt3>, acme::Trit>);
static_assert(acme::kDTypeOf<acme::pair> == acme::DType::kPair);
static_assert(std::numeric_limits<acme::float7_e3m3>::max() == 28);

int main() {
  const acme::float7_e3m3 x(3.3);
  const dtypekit::float16 wider = x + x;
  std::cout << x << ' ' << wider << ' ' << acme::Trit(9) << ' ' << acme::pair(x, 1) << ' '
            << acme::WordImm(5) << ' ' << acme::BlobImm() << ' '
            << *dtypekit::Scalar::Parse("f7(1.1)", acme::kDTypes) << ' '
            << *acme::Dispatch(acme::DType::kWord, [](auto tag) { return tag.kInfo.name; });
}
"""


@pytest.mark.parametrize(("start", "word"), [("extends: builtin", "word"), ("", "std::int32_t")])
def test_a_users_schema_gets_classes_in_its_namespace(start, word, build_dir, tmp_path):
    (tmp_path / "acme.yaml").write_text(start + OWN_DTYPES.replace("WORD", word))
    environment = os.environ | {
        "PYTHONPATH": str(ROOT / "codegen"),
        "DTYPEKIT_SCHEMA_TOOL": str(build_dir / "bin" / "dtypekit-schema"),
    }
    options = ["--schema", tmp_path / "acme.yaml", "--lang", "cpp", "--out", tmp_path]
    run(sys.executable, "-m", "dtypekit_codegen", "generate", *options, env=environment)
    assert build_and_run(tmp_path, OWN_PROGRAM, f"-I{tmp_path / 'cpp'}") == (
        "3.2 6.5 3 (3.25,1) word(5) blob(0x0) float7_e3m3(1.1) word"
    )
