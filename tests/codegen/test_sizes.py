"""The largest schemas generate code that compiles, and what a language cannot hold is refused."""

import hashlib
import json
import re

import pytest

from codegen.compilers import compile_all, javac
from dtypekit_codegen.load import load_model
from support.schemas import generate, write

WIDTHS = [1, 2, 3, 4, 5, 6, 7, 8]
DTYPES = {f"i{bits}": {"id": 1000 + bits, "kind": "int", "bits": bits} for bits in WIDTHS}


def word(*key):
    """Names with distinct hash codes and sparse numbers make the largest Java."""
    return "m" + hashlib.sha256(repr(key).encode()).hexdigest()[:10]


def enum(size):
    return {"enums": {"big": {"members": {word(i): {"value": i * 99_991} for i in range(size)}}}}


def entries(size, dtype, start=0):
    return {
        word(i): {
            "code": 2**15 + i,
            "dtype": dtype,
            "role": "secondary" if i > start else "primary",
        }
        for i in range(start, start + size)
    }


def pairs(size):
    listed = entries(size // len(WIDTHS), list(DTYPES))
    return {"ecosystems": {"big": {"keyed_by": "code_and_bits", "entries": listed}}}


def ecosystems(count):
    return {
        "ecosystems": {f"e{n}": {"entries": entries(1933, "i1", n * 2000)} for n in range(count)}
    }


def string_mirror(size):
    listed = {word(i): {} for i in range(size)}
    return {
        "mirrors": [{"ecosystem": "big", "lang": "java", "output": "Big.java"}],
        "ecosystems": {"big": {"keyed_by": "name", "entries": listed}},
    }


# What makes it, the largest size that Java holds, and one that it does not.
CASES = [(enum, 1935, 5000), (pairs, 2800, 4000), (ecosystems, 10, 12), (string_mirror, 1935, 2048)]


def schema_of(folder, sections):
    return write(
        folder / "own.yaml",
        f"dtypes: {json.dumps(DTYPES)}\n"
        + "\n".join(
            f"{key}: {json.dumps(value, separators=(',', ': '))}" for key, value in sections.items()
        ),
    )


@pytest.mark.parametrize(("make", "size"), [(make, size) for make, _, size in CASES])
def test_too_much_for_java_is_refused_but_loads(tmp_path, capsys, make, size):
    schema, out = schema_of(tmp_path, make(size)), tmp_path / "out"
    assert generate("--schema", schema, "--out", out, "--lang", "java") == 2
    error = capsys.readouterr().err
    assert error.startswith(f"{schema}:2: ")
    assert "Java takes" in error
    assert not out.exists()
    load_model(schema)


@pytest.mark.long
@pytest.mark.parametrize(("make", "size"), [(make, size) for make, size, _ in CASES])
def test_the_most_that_java_takes_compiles(tmp_path, make, size):
    schema, out = schema_of(tmp_path, make(size)), tmp_path / "out"
    assert generate("--schema", schema, "--out", out, "--lang", "java") == 0
    javac(out)


def largest_schema(folder, num_dtypes):
    dtypes = {
        word(i): {
            "id": 2**31 - 1 - 3 * i,
            "kind": "int",
            "bits": 3,
            "aliases": [word(i, j) for j in range(32)],
        }
        for i in range(num_dtypes)
    }
    small = {word(n): {"entries": entries(2 if n else 2048, word(n))} for n in range(256)}
    return write(
        folder / "own.yaml", json.dumps({"dtypes": dtypes, "ecosystems": small} | enum(1935))
    )


@pytest.mark.long
def test_the_most_that_all_languages_take_compiles(source_dir, tmp_path):
    out = tmp_path / "out"
    assert generate("--schema", largest_schema(tmp_path, 890), "--out", out) == 0
    use = (
        "static_assert(own::kDTypeOf<own::TypeOf<own::DType{INT32_MAX}>> == own::DType{INT32_MAX});"
    )
    write(out / "cpp/own/use.hpp", use)
    compile_all(source_dir, out)


@pytest.mark.long
def test_the_most_dtypes_are_refused_for_cpp_alone(source_dir, tmp_path, capsys):
    schema, out = largest_schema(tmp_path, 1024), tmp_path / "out"
    assert generate("--schema", schema, "--out", out) == 2
    assert re.match(r".*own.yaml:1: \w+: C\+\+ takes 890 dtypes", capsys.readouterr().err)
    assert (
        generate("--schema", schema, "--out", out, "--lang=c", "--lang=java", "--lang=python") == 0
    )
    compile_all(source_dir, out)
