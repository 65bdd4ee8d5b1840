"""Uses the installed prefix as others do: outside the checkout, from the docs' own examples.

The prefix has been moved since it was installed, and programs run with an empty environment.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support.manual import blocks

C_EXAMPLES = list(zip(blocks("c.md", "c"), blocks("c.md", "text"), strict=True))
(CPP_EXAMPLE,), (CPP_OUTPUT,) = blocks("building.md", "cpp"), blocks("building.md", "text")
FIND_PACKAGE, FETCH_CONTENT = blocks("building.md", "cmake")
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def libdir(prefix):
    return next(prefix.glob("lib*/**/libdtypekit.so")).parent


def pkg_config(prefix, *flags):
    env = {"PATH": os.environ["PATH"], "PKG_CONFIG_PATH": str(libdir(prefix) / "pkgconfig")}
    return shlex.split(run("pkg-config", *flags, "dtypekit", env=env))


def build_and_run(folder, lists, *definitions):
    (folder / "CMakeLists.txt").write_text(lists)
    run("cmake", "-S", folder, "-B", folder / "build", "-G", "Ninja", *definitions)
    run("cmake", "--build", folder / "build")
    return run(folder / "build/app", env={})


@pytest.mark.parametrize(("source", "output"), C_EXAMPLES, ids=range(len(C_EXAMPLES)))
def test_c_with_pkg_config(prefix, tmp_path, source, output):
    (tmp_path / "main.c").write_text(source)
    flags = pkg_config(prefix, "--cflags", "--libs")
    run("cc", "-std=c99", *STRICT, "main.c", *flags, "-o", "app", cwd=tmp_path)
    assert run(tmp_path / "app", env={}) == output


def test_c_with_the_static_library_and_pkg_config(prefix, tmp_path):
    source, output = C_EXAMPLES[0]
    (tmp_path / "main.c").write_text(source)
    flags = pkg_config(prefix, "--static", "--cflags", "--libs")
    flags[flags.index("-ldtypekit")] = "-l:libdtypekit.a"
    run("cc", "main.c", *flags, "-o", "app", cwd=tmp_path)
    assert run(tmp_path / "app", env={}) == output
    assert "libdtypekit" not in run("readelf", "--dynamic", tmp_path / "app")


@pytest.mark.parametrize("static", [False, True])
def test_cpp_with_find_package(prefix, tmp_path, static):
    (tmp_path / "main.cc").write_text(CPP_EXAMPLE)
    definitions = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DDTYPEKIT_STATIC={static}"]
    definitions += ["-DCMAKE_CXX_STANDARD=17", f"-DCMAKE_CXX_FLAGS={' '.join(STRICT)}"]
    assert build_and_run(tmp_path, FIND_PACKAGE, *definitions) == CPP_OUTPUT
    assert ("libdtypekit.so.0" in run("readelf", "--dynamic", tmp_path / "build/app")) != static


def test_the_prefix_has_the_notices(prefix, source_dir):
    for notice in (source_dir / "notices").iterdir():
        assert (prefix / "share/dtypekit/notices" / notice.name).read_bytes() == notice.read_bytes()


def test_the_example_of_casts(prefix, tmp_path):
    (source,), (output,) = blocks("casts.md", "cpp"), blocks("casts.md", "text")
    (tmp_path / "main.cc").write_text(source)
    flags = pkg_config(prefix, "--cflags", "--libs")
    run("c++", "-std=c++17", *STRICT, "main.cc", *flags, "-o", "app", cwd=tmp_path)
    assert run(tmp_path / "app", env={}) == output


def test_a_project_in_c_alone_with_the_static_library(prefix, tmp_path):
    source, output = C_EXAMPLES[0]
    (tmp_path / "main.c").write_text(source)
    lists = FIND_PACKAGE.replace("CXX", "C").replace("main.cc", "main.c")
    definitions = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DDTYPEKIT_STATIC=ON"]
    assert build_and_run(tmp_path, lists, *definitions) == output


@pytest.mark.long
def test_cpp_with_fetch_content(source_dir, tmp_path):
    (tmp_path / "main.cc").write_text(CPP_EXAMPLE)
    commit = run("git", "rev-parse", "HEAD", cwd=source_dir).strip()
    definitions = [f"-DDTYPEKIT_URL={source_dir.as_uri()}", f"-DDTYPEKIT_COMMIT={commit}"]
    definitions += [
        "-DCMAKE_DISABLE_FIND_PACKAGE_Python3=ON",
        "-DCMAKE_DISABLE_FIND_PACKAGE_Python=ON",
    ]
    assert build_and_run(tmp_path, FETCH_CONTENT, *definitions) == CPP_OUTPUT
    assert not list((tmp_path / "build").rglob("*_test"))


def test_nothing_is_loaded_from_the_build_environment(prefix):
    for binary in [libdir(prefix) / "libdtypekit.so", *(prefix / "bin").iterdir()]:
        listing = run("/usr/bin/ldd", binary, env={})
        assert "not found" not in listing
        for library in re.findall(r"=> (\S+)", listing):
            assert library.startswith((str(prefix), "/lib", "/usr/")), (binary, library)
    assert "bfloat16" in run(prefix / "bin/dtypekit", "info", env={})


def test_the_packages_name_no_path_of_the_build(prefix, source_dir, build_dir):
    packages = [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]
    assert packages
    for package in packages:
        assert not any(str(path) in package.read_text() for path in [source_dir, build_dir])


def test_only_the_public_interface_is_exported(prefix):
    library = libdir(prefix) / "libdtypekit.so"
    assert "[libdtypekit.so.0]" in run("readelf", "--dynamic", library)
    listing = run("nm", "--dynamic", "--defined-only", "--demangle", library)
    symbols = set(re.findall(r"^\S+ [^A] ([^@(\n]+)", listing, re.M))
    header = "".join(path.read_text() for path in (prefix / "include").rglob("*.h"))
    declared = set(re.findall(r"^DTK_API [^(]*?(\w+)\(", header, re.M))
    assert {name for name in symbols if name.startswith("dtk_")} == declared
    public = "".join(path.read_text() for path in (prefix / "include").rglob("*.hpp"))
    for name in symbols - declared:
        assert name.startswith("dtypekit::"), name
        assert re.sub(r"\[.*", "", name).split("::")[-1] in public, name


def test_the_generator_runs_from_the_prefix(prefix, tmp_path):
    env = {"DTYPEKIT_PYTHON": sys.executable, "PYTHONDONTWRITEBYTECODE": "1"}
    (tmp_path / "linked").symlink_to(prefix / "bin/dtypekit")
    run(tmp_path / "linked", "generate", "--lang", "c", "--out", tmp_path / "out", env=env)
    header = next((tmp_path / "out").rglob("dtype.h"))
    assert header.read_text() == Path(prefix, "include/dtypekit/dtype.h").read_text()
