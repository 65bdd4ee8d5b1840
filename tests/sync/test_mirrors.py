"""Mirrors are compiled and run, and read back by the sync check."""

import runpy
from pathlib import Path

import pytest

from dtypekit_codegen.mirrors import LANGUAGES, requested_mirrors
from dtypekit_codegen.readers import Request, read_enum
from dtypekit_codegen.render import Renderer
from sync.programs import run

# No zero, codes out of order and below zero, an alias, and text that tries to leave its comment.
SCHEMA = r"""
extends: builtin
ecosystems:
  acme:
    doc: "a */ b \"\"\" c \\u000a <d> /* \\"
    entries:
      Wide:  {code: 300, dtype: float64, note: "x */ y\nz $a \\"}
      Real:  {code: 7, dtype: float32}
      Float: {code: 7, dtype: float32, role: secondary}
      Odd:   {code: -2}
mirrors:
"""
CODES = {"Wide": 300, "Real": 7, "Float": 7, "Odd": -2}
PRINTED = "300 7 7 -2"


@pytest.fixture
def mirror(dtypekit):
    def generate(lang, keys="", status=0):
        output = f"T.{LANGUAGES[lang].suffix}"
        entry = f"  - {{ecosystem: acme, lang: {lang}, enum: T, output: {output}, {keys}}}\n"
        Path("acme.yaml").write_text(SCHEMA + entry)
        options = ("--schema", "acme.yaml", "--ecosystem", "acme", "--out", ".")
        result = dtypekit("generate", *options, status=status)
        return result.err if status else Path(output)

    return generate


@pytest.mark.parametrize("lang", LANGUAGES)
def test_reads_back(mirror, dtypekit, lang):
    """For protobuf and FlatBuffers this is also their compilers' verdict."""
    file = mirror(lang)
    expected = {
        name: code for name, code in CODES.items() if (lang, name) != ("flatbuffers", "Float")
    }
    assert {m.name: m.value for m in read_enum(Request(file, "T")).members} == expected
    dtypekit("check", "--schema", "acme.yaml", "--ecosystem", "acme", "--enum", "T", file)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_every_built_in_ecosystem(model, lang):
    for ecosystem in model.ecosystems:
        if ecosystem.keyed_by == "name" and not LANGUAGES[lang].has_strings:
            continue
        [output] = requested_mirrors(Renderer(model), ecosystem.name, [lang])
        Path(output.path).write_text(output.text)
        members = read_enum(Request(Path(output.path), "*")).members
        expected = {e.name: e.name if e.code is None else e.code for e in ecosystem.entries}
        if lang == "java" and ecosystem.name == "openvino":
            expected["boolean_"] = expected.pop("boolean")
        assert {m.name: m.value for m in members}.items() <= expected.items()
        assert {m.value for m in members} == set(expected.values())


def test_c_and_cpp(mirror):
    mirror("c")
    mirror("cpp", "options: {namespace: 'a::b', type: int16}")
    Path("main.c").write_text("""#include <stdio.h>
        #include "T.h"
        int main(void) { T t = Wide; return !printf("%d %d %d %d", t, Real, Float, Odd); }""")
    run("gcc", "-std=c89", "-pedantic", "-Wall", "-Werror", "main.c", "-o", "main")
    assert run("./main") == PRINTED
    asserts = "".join(f"static_assert(int(a::b::T::{n}) == {c});" for n, c in CODES.items())
    Path("main.cpp").write_text(f'#include "T.hpp"\n{asserts} static_assert(sizeof(a::b::T) == 2);')
    run("g++", "-std=c++17", "-pedantic", "-Wall", "-Werror", "-fsyntax-only", "main.cpp")


def test_java(mirror):
    Path("Main.java").write_text("""class Main { public static void main(String[] args) {
        System.out.printf("%d %d %d %d", T.Wide.code, T.Real.code, T.Float.code,
            T.fromCode(-2).code);
    } }""")
    run("javac", "-Xlint:all", "-Werror", mirror("java"), "Main.java")
    assert run("java", "-cp", ".", "Main") == PRINTED


@pytest.mark.long
def test_kotlin(mirror, conda_package):
    kotlin = conda_package("kotlin") / "libexec/kotlin/bin"
    Path("main.kt").write_text("""fun main() =
        print("${T.Wide.code} ${T.Real.code} ${T.Float.code} ${T.fromCode(-2).code}")""")
    run(
        kotlin / "kotlinc",
        "-Werror",
        mirror("kotlin"),
        "main.kt",
        "-include-runtime",
        "-d",
        "a.jar",
    )
    assert run("java", "-jar", "a.jar") == PRINTED


def test_python(mirror):
    enum = runpy.run_path(mirror("python"))["T"]
    assert dict(enum.__members__) == CODES


def test_rust(mirror):
    mirror("rust", "options: {type: int16}")
    Path("main.rs").write_text("""#[path = "T.rs"] mod m; use m::T;
        fn main() { let odd = T::from_code(-2).unwrap() as i16;
            print!("{} {} {} {}", T::Wide as i16, T::Real as i16, T::Float as i16, odd); }""")
    run("rustc", "--edition=2021", "-Dwarnings", "main.rs")
    assert run("./main") == PRINTED


@pytest.mark.parametrize(
    ("lang", "name"), [("java", "record"), ("java", "IllegalArgumentException"), ("rust", "Option")]
)
def test_an_enum_name_that_the_mirror_needs(dtypekit, lang, name):
    output = f"{name}.{LANGUAGES[lang].suffix}"
    entry = f"  - {{ecosystem: acme, lang: {lang}, enum: {name}, output: {output}}}"
    Path("acme.yaml").write_text(SCHEMA + entry)
    error = dtypekit("generate", "--schema", "acme.yaml", "--out", "out", status=2).err
    assert f"acme.yaml:12: {name} has another meaning" in error


def test_subset_and_spellings(mirror):
    keys = "subset: [Wide, Real], names: {Real: kSingle}, options: {prefix: X_, case: upper}"
    members = read_enum(Request(mirror("cpp", keys), "T")).members
    assert {m.name: m.value for m in members} == {"X_WIDE": 300, "kSingle": 7}


@pytest.mark.parametrize(
    ("lang", "keys", "message"),
    [
        ("c", "options: {case: lower}", "float is a reserved word in c"),
        ("java", "names: {Wide: Real}", "Real"),
        ("cpp", "options: {type: uint8}", "Wide = 300 does not fit uint8"),
        ("cpp", "options: {namespce: a}", "did you mean namespace"),
        ("java", "options: {package: 'a; class B'}", "is not a name that java can use"),
        ("python", "options: {member_doc: $nam}", "member_doc may use"),
        ("rust", "subset: [Reel]", "Real"),
        ("c", "names: {Wide: _Float16}", "'_Float16' is not a name that c can use"),
        ("cpp", "names: {Wide: INT8_MAX}", "'INT8_MAX' is not a name that cpp can use"),
        ("cpp", "names: {Wide: int8_t}, options: {scoped: false}", "int8_t is a type of"),
        ("cpp", "options: {namespace: 'a::std'}", "std would hide"),
        ("kotlin", "names: {Wide: data}", "data has another meaning in kotlin"),
        ("rust", "names: {Float: from_code}", "from_code has another meaning in rust"),
        ("protobuf", "names: {Wide: T_REAL}", "protoc takes T_REAL and Real for one name"),
    ],
)
def test_mistakes_name_their_line(mirror, lang, keys, message):
    error = mirror(lang, keys, status=2)
    assert "acme.yaml:12: " in error
    assert message in error
    assert not list(Path().glob("T.*"))


def test_flatc_reads_a_mirror_as_our_reader_does(mirror):
    file = mirror("flatbuffers")
    run("flatc", "--python", file)
    ours, theirs = (read_enum(Request(Path(name), "T")).members for name in (file, "T.py"))
    assert [(m.name, m.value) for m in ours] == [(m.name, m.value) for m in theirs]
