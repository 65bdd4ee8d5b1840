"""Pins catch what a subset or a partial map loses, and let harmless edits pass."""

from pathlib import Path

import pytest

ARMS = """\
    case A::F32: return B::FLOAT;
    case A::I8: return B::INT8;
    case A::I64: return B::INT64;
"""
MAP = f"B f(A a) {{\n  switch (a) {{\n{ARMS}    default: abort();\n  }}\n}}\n"
ENUM = """class OnnxType(IntEnum):
    FLOAT = 1
    INT8 = 3
    INT32 = 6
    BOOL = 9
    DOUBLE = 11
    BFLOAT16 = 16
    POSIT = 90
"""
CHECK = ("check", "--schema", "dtypes.yaml", "--json")


@pytest.fixture
def edit(dtypekit):
    Path("m.cc").write_text(MAP)
    Path("t.py").write_text(ENUM)
    dtypekit("scan", ".", "--write-schema", "dtypes.yaml")

    def run(old, new, status):
        [file] = [path for path in (Path("m.cc"), Path("t.py")) if old in path.read_text()]
        file.write_text(file.read_text().replace(old, new))
        return dtypekit(*CHECK, status=status).findings()

    return run


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("case A::I8: return B::INT8;", "", ("map", "I8")),
        ("case A::I8", "// case A::I8", ("map", "I8")),
        ("B::INT64", "B::INT32", ("map", "I64")),
        ("    INT32 = 6\n", "", ("missing", "INT32")),
        ("POSIT = 90", "POSIT = 91", ("wrong", "POSIT")),
    ],
)
def test_a_change_fails_until_it_is_pinned(dtypekit, edit, old, new, expected):
    assert edit(old, new, status=1) == [expected]
    dtypekit(*CHECK, "--pin")
    dtypekit(*CHECK)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (ARMS, "".join(reversed(ARMS.splitlines(keepends=True)))),
        ("default", "case A::U8: return B::UINT8;\ndefault"),
        ("return B::INT8", "return pick(a, 8)"),
        ("B::FLOAT", "B::FLOAT32"),
        ("A::I8", "A::S8"),
        ("B::INT64;", "B::INT32;  // dtypekit: ignore"),
        ("B f(", "\n\n" + MAP.replace("I8", "U8").replace("INT8", "UINT8") + "B g("),
        (MAP, ""),
        ("DOUBLE", "FLOAT64"),
        ("    BOOL", "    INT64 = 7\n    BOOL"),
    ],
)
def test_harmless_edits(edit, old, new):
    edit(old, new, status=0)


def test_one_of_two_equal_maps(dtypekit, edit):
    edit(MAP, MAP + MAP.replace("B::INT8;", "B::INT8; "), status=0)
    dtypekit(*CHECK, "--pin")
    assert edit("case A::I8: return B::INT8; ", "", status=1) == [("map", "I8")]


def test_mending_a_finding_is_no_change(dtypekit):
    source = "S = {t.i8: 1, t.f16: %d, t.i32: 4, t.f32: 4, t.i64: 8}"
    Path("m.py").write_text(source % 4)
    dtypekit("scan", ".", "--write-schema", "dtypes.yaml", status=1)
    Path("m.py").write_text(source % 2)
    dtypekit(*CHECK)


def test_the_file_of_pins(dtypekit, edit):
    pins = Path("dtypes.pins.json")
    written = pins.read_text()
    dtypekit(*CHECK, "--pin")
    assert pins.read_text() == written
    pins.write_text(written, encoding="utf-8-sig", newline="\r\n")
    assert edit("B::INT64", "B::INT32", status=1) == [("map", "I64")]

    pins.write_text('{"m.cc": {"enums": {}, "maps": [["I8"]]}}')
    assert "dtypes.pins.json: damaged" in dtypekit(*CHECK, status=2).out
    Path("m.cc").unlink()
    dtypekit(*CHECK, "--pin", status=2)
    dtypekit(*CHECK, "--pin", "--ecosystem", "onnx", status=2)
    Path("dtypes.yaml").unlink()
    dtypekit("scan", ".", "--write-schema", "dtypes.yaml", status=2)
    assert '"I8"' in pins.read_text()
