"""`dtypekit check --fix` changes what is wrong, and nothing else."""

from pathlib import Path

import pytest

SCHEMA = """\
extends: builtin
ecosystems:
  acme:
    entries:
      FLOAT32: {code: 1, dtype: float32}
      FLOAT16: {code: 2, dtype: float16}
      INT8:    {code: 3, dtype: int8}
      INT64:   {code: 10, dtype: int64}
"""

# In each, `[old|new]` is what the fix changes.
CASES = {
    "a.h": "enum T {\n  kFloat32 = 1,  // 1\n[|  kFloat16 = 2,\n]  kInt8 = 3,\n"
    "  kInt64 = [9|10]\n};",
    "b.h": "enum T {\n  T_FLOAT32 = 1,\n[|  T_FLOAT16,\n]  T_INT8,\n  T_INT64[| = 10],\n"
    "  T_COUNT\n};",
    "c.h": "enum T { Float32 = 0x01, Float16 = 0x02, Int8 = 0x03[|, Int64 = 0x0a] };",
    "d.h": "enum T {\n[|  F_FLOAT32 = 1,\n]  F_FLOAT16 = 2,\n  F_INT8 = 3[|,] // last[|\n"
    "  F_INT64 = 10]\n};",
    "e.h": "#define T_FLOAT32 1\n#define T_FLOAT16 ([3|2])\n#define T_INT8 3\n"
    "[|#define T_INT64 10\n]",
    "T.java": "enum T {\n  FLOAT32(1, [2|4]),\n  FLOAT16([4|2], 2),\n  INT8(3, 1)[|,\n"
    "  INT64(10, 8)];\n"
    "  T(int code, int size) {}\n}",
    "U.java": "class T {\n  static final int FLOAT32 = 1;\n[|  static final int FLOAT16 = 2;\n]"
    "  static final int INT8 = 3;\n  static final int INT64 = [11|10];\n}",
    "a.kt": "enum class T(val code: Int) {\n  FLOAT32(1),\n  FLOAT16(2),\n[|  INT8(3),\n"
    "]  INT64(10),\n}",
    "a.py": "class T(IntEnum):\n    FLOAT32 = [2|1]  # a\n    FLOAT16 = [1|2]\n    INT8 = 3\n"
    "[|    INT64 = 10\n]",
    "a.rs": "enum T {\n    Float32 = 1,\n    Float16 = 2,\n[|    Int8 = 3,\n]    Int64 = 10,\n}",
    "a.swift": "enum T: Int {\n  case float32 = 1\n[|  case float16 = 2\n]  case int8 = 3\n"
    "  case int64 = [4|10]\n}",
    "a.ts": "enum T {\n  float32 = 1,\n  float16 = 2,\n  int8 = 3,\n[|  int64 = 10,\n]}",
    "a.cs": "enum T {\n  Float32 = 1,\n  Float16,\n[|  Int8,\n]  Int64 = [12|10]\n}",
    "a.go": "package p\nconst (\n\tFloat32 T = 1\n\tFloat16 T = [5|2]\n[|\tInt8 T = 3\n"
    "]\tInt64 T = 10\n)",
    "a.pyx": "cpdef enum T:\n    FLOAT32 = 1\n    FLOAT16 = 2\n[|    INT8 = 3\n]    INT64 = 10\n",
    "a.proto": 'syntax = "proto2";\nenum T {\n  FLOAT32 = 1;\n  FLOAT16 = 2;\n[|  INT8 = 3;\n'
    "]  INT64 = [9|10];\n}",
    "a.fbs": "enum T : byte {\n  FLOAT32 = 1,\n  FLOAT16 = 2,\n  INT8 = 3[|,\n  INT64 = 10]\n}",
}


def versions(case):
    head, *changes = case.split("[")
    parts = [(*change.split("]")[0].split("|"), change.split("]")[1]) for change in changes]
    return [head + "".join(part[side] + part[2] for part in parts) for side in (0, 1)]


@pytest.fixture
def fix(dtypekit):
    Path("acme.yaml").write_text(SCHEMA)

    def run(file, status=0):
        enum = "T_*" if file == "e.h" else "T"
        target = ("--schema", "acme.yaml", "--ecosystem", "acme", "--enum", enum, file)
        return dtypekit("check", "--fix", *target, status=status).out

    return run


@pytest.mark.parametrize("file", CASES)
def test_each_language(fix, file):
    before, after = versions(CASES[file])
    Path(file).write_text(before)
    assert fix(file).startswith(f"--- {file}\n+++ {file}\n@@ ")
    assert Path(file).read_text() == after
    assert "@@" not in fix(file)


@pytest.mark.parametrize(
    ("file", "before", "after"),
    [
        ("a.rs", "enum T {\n%s  /// Half.\n  #[default]\n  FLOAT16 = 2,\n  INT8,\n  INT64 = 10,\n}",
         "  FLOAT32 = 1,\n"),
        ("a.py", 'class T(IntEnum):\n  FLOAT32 = 1\n  """Doc."""\n%s  INT8 = 3\n  INT64 = 10',
         "  FLOAT16 = 2\n"),
        ("a.py", "class T(IntEnum):\r\n  FLOAT32 = 1\r\n  FLOAT16 = 2\r\n  INT8 = 3%s",
         "\r\n  INT64 = 10"),
        ("a.cs", "enum T {\n  [Obsolete] FLOAT32 = 0b01,\n%s  INT8 = 3,\n  INT64 = 10\n}",
         "  FLOAT16 = 0b10,\n"),
        ("a.proto", "enum T {\n  FLOAT32 = 1 [deprecated = true];\n%s  INT8 = 3;\n  INT64 = 10;\n}",
         "  FLOAT16 = 2;\n"),
        ("a.h", "enum T {\n FLOAT32 = 1,\n#ifndef X\n FLOAT16 = 2,\n#endif\n%s INT64 = 10\n};",
         " INT8 = 3,\n"),
        ("a.h", "enum T {\n FLOAT32 = 1, /* a\n b */\n%s INT8 = 3,\n INT64 = 10\n};",
         " FLOAT16 = 2,\n"),
        ("e.h", "#ifndef H\n#define T_FLOAT32 1\n#define T_FLOAT16 2\n#define T_INT8 3\n%s#endif\n",
         "#define T_INT64 10\n"),
        ("a.swift", "enum T: Int {\n  case float32 = 1, float16%s\n  case int64 = 10\n}", ", int8"),
    ],
)  # fmt: skip
def test_a_new_member_takes_nothing_from_its_neighbour(fix, file, before, after):
    Path(file).write_text(before % "")
    fix(file)
    assert Path(file).read_bytes().decode() == before % after


def test_bytes_mode_and_link_stay(fix):
    def saved(text):
        return b"\xef\xbb\xbf// caf\xe9\r\n" + text.replace("\n", "\r\n").encode()

    before, after = versions(CASES["a.h"])
    Path("real").write_bytes(saved(before))
    Path("real").chmod(0o751)
    Path("a.h").symlink_to("real")
    assert "\n+  kFloat16 = 2,\n" in fix("a.h")
    assert Path("real").read_bytes() == saved(after)
    assert Path("a.h").is_symlink()
    assert Path("real").stat().st_mode & 0o777 == 0o751


@pytest.mark.parametrize(
    ("file", "source"),
    [
        # The new member would move one that the schema does not know.
        ("a.h", "enum T { FLOAT32 = 1, POSIT, INT8 = 3, INT64 = 10 };"),
        ("a.h", "enum T { FLOAT32 = 1, FLOAT17 = 2, INT8 = 3, INT64 = 10 };"),
        # The new member would take the other's body, its condition, or a wrong code.
        ("T.java", "enum T {\n FLOAT32(1) { },\n INT8(3),\n INT64(10);\n T(int code) {} }"),
        ("a.h", "enum T {\n#ifndef X\n FLOAT32 = 1,\n INT8 = 3,\n#endif\n INT64 = 10 };"),
        ("a.go", "package p\nconst (\n\tFloat32 T = iota + 1\n\tFloat16\n\tInt8\n)"),
        # The label cannot be made up.
        (
            "T.java",
            'enum T { FLOAT32(1, "a"), FLOAT16(2, "b"), INT8(3, "c"); T(int code, String s) {} }',
        ),
        ("a.h", "#define BASE 9\nenum T { FLOAT32 = 1, FLOAT16, INT8, INT64 = BASE };"),
    ],
)
def test_what_cannot_be_fixed_is_left_and_reported(fix, file, source):
    Path(file).write_text(source)
    assert "FAILED" in fix(file, status=1)
    assert Path(file).read_text() == source
