"""examples/runtime, built as a reader would: from a copy, with no dtypekit in reach."""

import os
import re
import shutil

import pytest

from standalone.layers import build
from support.manual import blocks
from support.schemas import generate, run, write

PAGE = "standalone.md"


@pytest.fixture(scope="module")
def example(source_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "my runtime"
    shutil.copytree(source_dir / "examples/runtime", folder)
    absent = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("dtypekit", "Python3")]
    build(folder, folder / "build", "--no-warn-unused-cli", *absent, targets=["runtime", "rt_jni"])
    return folder


def library_path(example):
    """The one folder of Highway, for programs that CMake does not link."""
    cache = (example / "build/CMakeCache.txt").read_text()
    return re.search("hwy_DIR:PATH=(.*)/cmake/hwy", cache)[1]


def test_the_committed_layer_is_fresh(cli, source_dir):
    """If not, run ./dev generate."""
    cli("check", "--schema", source_dir / "examples/runtime/rt.yaml")


def test_it_prints_what_the_page_says(example):
    assert run(example / "build/runtime", env={}) == blocks(PAGE, "text")[0]
    assert "dtypekit" not in run("readelf", "--dynamic", example / "build/runtime")


def test_the_layer_is_small_and_needs_no_heap_exceptions_or_rtti(example):
    archive = example / "build/generated/librt_dtypes.a"
    needed = run("nm", "--undefined-only", "--demangle", archive)
    assert not re.search("operator new|alloc|__cxa_throw|personality|typeinfo|_Unwind", needed)
    total = run("size", "--totals", archive).splitlines()[-1].split()[3]
    assert int(total) < 100_000


def java(example, tmp_path, source):
    sources = ["-sourcepath", example / "generated/java", source]
    run("javac", "--release", "8", "-Xlint:all,-options", "-Werror", "-d", tmp_path, *sources)
    native = f"-Djava.library.path={example / 'build/generated'}"
    return run("java", "-Xcheck:jni", "-ea", native, "-cp", tmp_path, source.stem)


def test_the_java_caller(example, tmp_path):
    assert java(example, tmp_path, example / "Main.java") == blocks(PAGE, "text")[1]


def test_java_takes_buffers_and_refuses_bad_calls(example, source_dir, tmp_path):
    assert java(example, tmp_path, source_dir / "tests/standalone/Calls.java") == "ok\n"


@pytest.mark.parametrize(("compiler", "source"), [("cc", "calls.c"), ("c++", "calls.cc")])
def test_calls_in_c_and_cpp(example, source_dir, tmp_path, compiler, source):
    includes = [f"-I{example / 'generated' / name}" for name in ("c", "cpp", "include")]
    standard = "-std=c99" if compiler == "cc" else "-std=c++17"
    folder = library_path(example)
    libraries = [example / "build/generated/librt_dtypes.a", f"-L{folder}", "-lhwy", "-lstdc++"]
    flags = [
        standard,
        "-Wall",
        "-Wextra",
        "-Werror",
        "-pedantic",
        *includes,
        f"-Wl,-rpath,{folder}",
    ]
    run(
        compiler, *flags, source_dir / "tests/standalone" / source, *libraries, "-o", tmp_path / "a"
    )
    assert run(tmp_path / "a") == "ok\n"


def test_the_example_of_the_page_on_vectors(example, tmp_path):
    source = write(tmp_path / "halve.cc", blocks("vectors.md", "cpp")[0])
    highway = f"-isystem{library_path(example)}/../include"
    includes = [f"-I{example / 'generated/include'}", highway]
    run("c++", "-std=c++17", "-DNDEBUG", *includes, source, "-o", tmp_path / "a")
    assert run(tmp_path / "a") == blocks("vectors.md", "text")[0]


def test_the_python_mirror(example):
    code = "from rt.dtype import DType as D; from rt.foreign_codes import Ecosystem as E;"
    code += "print(D(0).name, D.Q15.kind.name, E.ONNX.from_code(1).name, E.ONNX.to_code(D.F32))"
    environment = os.environ | {"PYTHONPATH": str(example / "generated/python")}
    assert run("python", "-B", "-c", code, env=environment) == "F32 FIXED F32 1\n"


@pytest.mark.parametrize("edited", ["rt.yaml", "generated/include/dtypekit/layout.hpp"])
def test_check_finds_it_stale(cli, source_dir, tmp_path, edited):
    folder = shutil.copytree(source_dir / "examples/runtime", tmp_path / "runtime")
    text = (folder / edited).read_text()
    write(folder / edited, text.replace("to: [f16, ", "to: [").replace("kOpaque", "kOther"))
    assert "run dtypekit generate" in cli("check", "--schema", folder / "rt.yaml", status=1).stdout


def test_a_layer_stays_one_without_the_option(cli, source_dir, tmp_path):
    folder = shutil.copytree(source_dir / "examples/runtime", tmp_path / "runtime")
    schema = folder / "rt.yaml"
    write(schema, schema.read_text() + "    - {from: [f32], to: [f32], overflow: [saturate]}\n")
    assert generate("--schema", schema, "--prune", "--out", folder / "generated") == 0
    assert "saturate" in (folder / "generated/README.md").read_text()
    cli("check", "--schema", schema)


def test_kernels_are_written_or_refused(source_dir, tmp_path, capsys):
    options = ["--lang", "kernels", "--out", tmp_path / "out"]
    assert generate("--schema", source_dir / "examples/runtime/rt.yaml", *options) == 0
    assert "MakeRequest" in (tmp_path / "out/kernels/rt_cast.cc").read_text()
    assert generate("--schema", write(tmp_path / "none.yaml", "extends: builtin"), *options) == 2
    assert "lists no kernels of its own" in capsys.readouterr().err


def test_a_name_that_the_calls_need_is_refused(tmp_path, capsys):
    text = "dtypes: {b: {id: 0, like: bool}}\nenums: {rounding: {members: {a: {value: 0}}}}"
    schema = write(tmp_path / "rt.yaml", text)
    assert generate("--schema", schema, "--standalone", "--out", tmp_path / "out") == 2
    assert "rt.yaml:2: the cast calls need the name 'rounding'" in capsys.readouterr().err
