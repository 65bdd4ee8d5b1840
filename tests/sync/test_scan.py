"""`dtypekit scan` on small repositories."""

import os
import random
import shlex
from pathlib import Path

import pytest
import yaml

from sync.planting import trial
from sync.programs import run

OWN = ["F32", "I8", "BF16", "BOOL", "I64", "F16", "U8", "F64", "I32", "POSIT"]
FRAMES = {
    "core/types.h": ("enum class DType {\n%s};", "  k{} = {},"),
    "java/DType.java": ("enum DType {\n%s; DType(int code) {} }", "  {}({}),"),
    "py/types.py": ("class DType(IntEnum):\n%s", "    {} = {}"),
    "go/types.go": ("package p\nconst (\n%s)", "\tDType{} DType = {}"),
    "net/Types.cs": ("enum DType {\n%s}", "  {} = {},"),
    "c/types.h": ("%s", "#define RT_TYPE_{} {}"),
    "rs/lib.rs": ("enum DType {\n%s}", "  {} = {},"),
    "fb/types.fbs": ("enum DType : byte {\n%s}", "  {} = {},"),
}


def write(file, codes):
    frame, member = FRAMES[file]
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text(frame % "".join(member.format(*item) + "\n" for item in codes.items()))


@pytest.fixture
def codes(dtypekit):
    """A repository with one enum of its own, in many languages."""
    numbering = {name: code for code, name in enumerate(OWN)}
    for file in FRAMES:
        write(file, numbering)
    return numbering


def test_mirrors_in_every_language_are_found(dtypekit, codes):
    report = dtypekit("scan", ".", "--json").json
    assert (report["totals"]["enums"], report["totals"]["mirrors"]) == (
        len(FRAMES),
        len(FRAMES) - 1,
    )


@pytest.mark.parametrize("file", FRAMES)
def test_the_odd_one_out_is_blamed(dtypekit, codes, file):
    write(file, codes | {"F16": 12})
    [finding] = dtypekit("scan", ".", "--json", status=1).json["findings"]
    assert (finding["kind"], finding["file"], finding["expected"]) == ("wrong", file, 5)
    assert "F16" in Path(file).read_text().splitlines()[finding["line"] - 1]


def test_a_member_that_a_mirror_lacks(dtypekit, codes):
    write("core/types.h", codes | {"I16": 10})
    findings = dtypekit("scan", "core", "java", "--json", status=1).json["findings"]
    assert [(f["kind"], f["file"], f["name"]) for f in findings] == [
        ("missing", "java/DType.java", "kI16")
    ]


def test_a_member_that_is_commented_out(dtypekit, codes):
    write("py/types.py", {name.replace("U8", "# kU8"): code for name, code in codes.items()})
    dtypekit("scan", "core", "py")


def test_a_misspelt_member(dtypekit, codes):
    write("py/types.py", {name.replace("U8", "U9"): code for name, code in codes.items()})
    assert dtypekit("scan", ".", "--json", status=1).findings() == [("unknown", "U9")]
    write("py/types.py", {name.replace("U8", "OCTET"): code for name, code in codes.items()})
    dtypekit("scan", ".")


def test_a_small_enum_that_starts_like_an_ecosystem(dtypekit):
    codes = {"F32": 0, "F16": 1, "I8": 2, "I32": 3, "BOOL": 4}  # as TensorRT's
    write("core/types.h", codes)
    assert dtypekit("scan", ".", "--json").json["checked"] == []
    write("java/DType.java", codes | {"I32": 5})
    assert len(dtypekit("scan", ".", "--json", status=1).findings()) == 1


def test_planted_drift(dtypekit, codes):
    dtypekit("scan", ".", "--write-schema", "dtypes.yaml")
    planted, caught, missed = trial(".", 60, Path("dtypes.yaml"))
    assert caught["files"].total() >= 0.95 * planted.total()
    assert caught["history"] == caught["check"] == planted, missed


def test_other_numberings_are_no_drift(dtypekit):
    rng = random.Random(3)
    for _ in range(20):
        for file in ("core/types.h", "py/types.py"):
            write(file, {name: code for code, name in enumerate(rng.sample(OWN, len(OWN)))})
        dtypekit("scan", ".")
    write("core/types.h", {name: code for code, name in enumerate(OWN)})
    write("py/types.py", {name: code + 1 for code, name in enumerate(OWN)})
    dtypekit("scan", ".")


def test_no_ecosystem_is_taken_for_another(dtypekit, model):
    ecosystems = [e for e in model.ecosystems if e.keyed_by == "code" and len(e.entries) > 6]
    for number, ecosystem in enumerate(ecosystems):
        members = "".join(f"    {entry.name} = {entry.code}\n" for entry in ecosystem.entries)
        Path(f"e{number}.py").write_text(f"class T(IntEnum):\n{members}")
    assert dtypekit("scan", ".", "--json").json["totals"]["mirrors"] == len(ecosystems)


def test_a_known_ecosystem_needs_no_second_enum(dtypekit, model):
    names = [entry.name for entry in model.ecosystem("onnx").entries[:17] if entry.name != "STRING"]
    Path("a.h").write_text(f"enum Element {{ {', '.join('EL_' + name for name in names)} }};")
    out = dtypekit("scan", ".", status=1).out
    assert "a.h:1: missing: Element lacks STRING = 8" in out
    assert "a.h:1: wrong: EL_BOOL is 8, but onnx has BOOL = 9" in out


def test_the_written_schema_keeps_it_so(dtypekit, codes):
    write("rs/lib.rs", dict(list(codes.items())[:7]) | {"ODD": 30})
    table = "M = {t.f32: u.FLOAT, t.i8: u.INT8, t.f64: u.DOUBLE, t.i32: u.%s}"
    Path("py/convert.py").write_text(table % "INT32")
    Path("cfg").mkdir()
    dtypekit("scan", ".", "--write-schema", "cfg/dtypes.yaml")
    check = ("check", "--schema", "cfg/dtypes.yaml")
    assert len(dtypekit(*check, "--json").json["checked"]) == len(FRAMES) + 1
    assert (
        "exists already" in dtypekit("scan", ".", "--write-schema", "cfg/dtypes.yaml", status=2).err
    )

    Path("py/convert.py").write_text(table % "HALF")
    assert dtypekit(*check, "--json", status=1).findings() == [("map", "i32")]
    Path("py/convert.py").write_text(table % "INT32")
    good = Path("net/Types.cs").read_text()
    write("net/Types.cs", {name: code for name, code in codes.items() if name != "U8"} | {"I8": 20})
    dtypekit(*check, status=1)
    dtypekit(*check, "--fix")
    assert Path("net/Types.cs").read_text() == good


def test_the_written_schema_loads_whatever_the_original_holds(dtypekit, codes):
    odd = codes | {"TEXT": 10, "MAX_TEXT_KIND": 10, "FLOAT": 0, "ALL": 2**32 - 1}
    for file in ("py/types.py", "rs/lib.rs"):
        write(file, odd)
    dtypekit("scan", "py", "rs", "--write-schema", "dtypes.yaml")
    dtypekit("check", "--schema", "dtypes.yaml")


def test_drift_that_the_scan_found_fails_the_written_schema(dtypekit, codes):
    write("py/types.py", codes | {"F16": 12})
    dtypekit("scan", ".", "--write-schema", "dtypes.yaml", status=1)
    result = dtypekit("check", "--schema", "dtypes.yaml", "--json", status=1)
    assert result.findings() == [("wrong", "F16")]


def test_what_is_skipped(dtypekit, codes):
    write("py/types.py", codes | {"F16": 12})
    dtypekit("scan", ".", "--exclude", "py")
    run("git", "init", "--quiet")
    dtypekit("scan", ".", status=1)
    Path(".gitignore").write_text("py/\n")
    dtypekit("scan", ".")


def test_an_unreadable_file_fails_nothing(dtypekit, codes):
    Path("py/types.py").write_text(Path("py/types.py").read_text() + "print 1")
    assert "unreadable 1" in dtypekit("scan", ".").out
    assert "not checked: py/types.py:12: " in dtypekit("scan", ".", "--verbose").out
    assert "absent: No such file" in dtypekit("scan", "absent", status=2).err


def test_a_named_file_must_be_readable(dtypekit):
    Path("a.py").write_text("x = 1", encoding="utf-16")
    assert "save it as UTF-8" in dtypekit("scan", "a.py", status=2).err


def test_a_name_that_no_schema_can_hold(dtypekit, codes):
    Path("py/types.py").rename(os.fsdecode(b"caf\xe9.py"))
    assert "not UTF-8: caf" in dtypekit("scan", ".", "--write-schema", "s.yaml", status=2).err
    assert not list(Path().glob("s.*"))


def test_two_like_codes_make_no_mirror(dtypekit):
    Path("a.h").write_text(
        "enum GridType { Unknown, Float, Double, Int16, Int32, Int64, Mask, Half, UInt32 };\n"
        "enum HashGridId { HASH_GRID_FLOAT16, HASH_GRID_FLOAT32, HASH_GRID_FLOAT64 };"
    )
    dtypekit("scan", ".")


def test_what_follows_the_end_marker_is_no_type(dtypekit, codes):
    write("core/types.h", codes | {"End": 10, "StrLen": 22})
    write("py/types.py", codes | {"END": 10})
    dtypekit("scan", "core", "py")


def test_names_stay_text(dtypekit, codes):
    name = "##[error]{0}[a](b).h"
    Path("core/types.h").rename(name)
    write("py/types.py", codes | {"F16": 12})
    Path("py/types.py").write_text(Path("py/types.py").read_text().replace("12", "12  # ##[x]"))
    target = ("check", "py/types.py", "--enum", "DType", "--against", f"{name}:DType", "--format")
    [result] = dtypekit(*target, "sarif", status=1).json["runs"][0]["results"]
    assert "{{0}}[a] (b).h" in result["message"]["text"]
    out = dtypekit(*target, "github", "--fix").out
    assert "##[" not in out
    assert all(line.startswith(("| ", "ok: ")) for line in out.splitlines())


def test_many_files(dtypekit, codes):
    write("py/types.py", codes | {"F16": 12})
    for number in range(450):
        Path(f"go/f{number}.go").touch()
    assert dtypekit("scan", ".", "--json", status=1).findings() == [("wrong", "F16")]


def test_sarif_and_github(dtypekit, codes):
    write("py/types.py", codes | {"F16": 12})
    Path("py/types.py").rename("py/a b,c%.py")
    [found] = dtypekit("scan", ".", "--format", "sarif", status=1).json["runs"]
    [result] = found["results"]
    assert result["ruleId"] in [rule["id"] for rule in found["tool"]["driver"]["rules"]]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "py/a%20b%2Cc%25.py"},
        "region": {"startLine": 7},
    }
    out = dtypekit("scan", ".", "--format", "github", status=1).out
    assert out.startswith("::error file=py/a b%2Cc%25.py,line=7,title=dtypekit wrong::F16 is 12")


def test_the_hooks_commands(dtypekit, codes, source_dir):
    hooks = yaml.safe_load((source_dir / ".pre-commit-hooks.yaml").read_text())
    dtypekit("scan", ".", "--write-schema", "dtypes.yaml")
    for status in (0, 1):
        for hook in hooks:
            dtypekit(*shlex.split(hook["entry"])[1:], *hook.get("args", []), status=status)
        write("py/types.py", codes | {"F16": 12})
