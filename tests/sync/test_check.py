"""`dtypekit check` on enums with known mistakes."""

from pathlib import Path

import pytest

SCHEMA = """\
extends: builtin
ecosystems:
  acme:
    entries:
      ACME_INVALID: {code: 0, role: sentinel}
      ACME_FLOAT:   {code: 1, dtype: float32}
      ACME_REAL:    {code: 1, dtype: float32, role: secondary}
      ACME_INT_8:   {code: 2, dtype: int8}
      ACME_UINT_8:  {code: 3, dtype: uint8}
      ACME_TEXT:    {code: 4}
      ACME_BRAIN:   {code: 5, dtype: bfloat16}
      ACME_COUNT:   {code: 6, role: sentinel}
"""
GOOD = "kInvalid, kFloat, kInt8, kUInt8, kText, kBrain"


@pytest.fixture
def check(dtypekit):
    Path("acme.yaml").write_text(SCHEMA)

    def run(members, *options, status=0):
        Path("t.hpp").write_text("enum class T {\n" + members.replace(", ", ",\n") + "\n};\n")
        target = ("--schema", "acme.yaml", "--ecosystem", "acme", "--enum", "T", "t.hpp")
        return dtypekit("check", *target, *options, status=status)

    return run


@pytest.mark.parametrize(
    "members",
    [
        GOOD,
        "MY_TYPE_FLOAT = 1, MY_TYPE_INT8, MY_TYPE_UINT8, MY_TYPE_TEXT, MY_TYPE_BRAIN",
        "MLFloat = 1, MLInt8, MLUInt8, MLText, MLBrain",
        "real = 1, int8, uint8, text, brain",
        "F32 = 1, INT8, UINT8, TEXT, BF16",  # the dtypes' own aliases
        f"{GOOD}, kReal = 1, kCount = 6",
    ],
)
def test_names_match_across_prefix_case_and_underscores(check, members):
    report = check(members, "--json").json
    assert (report["findings"], report["notes"]) == ([], [])
    assert report["checked"][0]["count"] == members.count(",") + 1


def test_wrong_code_has_place_and_both_values(check):
    swapped = "kInvalid, kFloat, kUInt8, kInt8, kText, kBrain"
    assert check(swapped, status=1).out.splitlines()[:2] == [
        "t.hpp:4: wrong: kUInt8 is 2, but acme has ACME_UINT_8 = 3 (2 is ACME_INT_8 there)",
        "t.hpp:5: wrong: kInt8 is 3, but acme has ACME_INT_8 = 2 (3 is ACME_UINT_8 there)",
    ]
    first = check(swapped, "--json", status=1).json["findings"][0]
    assert (first["file"], first["line"], first["actual"], first["expected"]) == ("t.hpp", 4, 2, 3)


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ("kFloat = 1, kInt8, kUInt8, kText", [("missing", "ACME_BRAIN")]),
        ("kFloat = 1, kInt8, kUInt8, kBrain = 5", [("missing", "ACME_TEXT")]),
        (f"{GOOD}, kPosit", [("unknown", "kPosit")]),
        (f"{GOOD}, kPosit = 5", [("unknown", "kPosit"), ("clash", "kPosit")]),
        (f"{GOOD} = 2", [("wrong", "kBrain"), ("clash", "kBrain")]),
        (f"{GOOD} = ABSENT", [("unevaluated", "kBrain")]),
        (f"{GOOD}, kUnknown = 1", [("clash", "kUnknown")]),
        (f"{GOOD}, kCount = 9", [("wrong", "kCount")]),
        (f"{GOOD}, kBf16 = kFloat", [("wrong", "kBf16"), ("clash", "kBf16")]),
    ],
)
def test_findings(check, members, expected):
    assert check(members, "--json", status=1).findings() == expected


@pytest.mark.parametrize("members", ["U_INT_8 = 2", "COMPLEX_FLOAT = 1", "kQInt8 = 2", "kOdd = 1"])
def test_a_right_code_or_a_similar_name_is_no_match(check, members):
    assert check(members, "--subset", "--json", status=1).findings()[0][0] in ("wrong", "unknown")


@pytest.mark.parametrize(
    ("members", "noted"),
    [
        (f"{GOOD}, kDefault = kFloat", "kDefault"),
        (f"{GOOD}, kLast = kBrain", "kLast"),
        (f"{GOOD}, kForce32Bit = 0x7fffffff", "kForce32Bit"),
        (f"{GOOD}, kBrainOld = 5", "kBrainOld"),
    ],
)
def test_notes_fail_nothing(check, members, noted):
    assert check(members, "--json").findings("notes") == [("note", noted)]


def test_subset(check):
    assert check("kFloat = 1, kInt8, kCount", "--subset", "--json").findings("notes") == [
        ("note", "kCount")
    ]
    check("kFloat = 1, kInt8 = 3", "--subset", status=1)
    assert "no member matches" in check("kMax", "--subset", status=1).out


def test_explicit_names_and_ignored_members(check):
    members = "kFloat = 1, kChar, kOctet, kText, kBrain, kFloatRef = 101"
    check(members, status=1)
    options = ("--name", "kChar=ACME_INT_8", "--name", "kOctet=uint8", "--ignore", "*Ref")
    check(members, *options)
    assert "did you mean ACME_INT_8" in check(members, "--name", "kChar=ACME_INT8", status=2).err


def test_an_ecosystem_of_strings(dtypekit):
    Path("a.py").write_text("class T(Enum):\n  F32 = 'F32'\n  BF16 = 'bf16'")
    Path("a.rs").write_text("enum T { F32, BF16 }")
    options = ("--ecosystem", "safetensors", "--enum", "T", "--subset", "--json")
    assert dtypekit("check", *options, "a.py", status=1).findings() == [("wrong", "BF16")]
    dtypekit("check", *options, "a.rs")


def test_listed_checks_all_run_from_any_folder(dtypekit):
    Path("project/include").mkdir(parents=True)
    Path("project/include/base.h").write_text("#define BASE 1\n")
    Path("project/a.h").write_text("#include <base.h>\nenum A { A_SINGLE = BASE, A_PRIVATE };")
    Path("project/B.java").write_text("enum B {\n FLOAT(2, 4);\n B(int code, int size) {} }")
    Path("project/acme.yaml").write_text(
        SCHEMA + "checks:\n"
        "  - {ecosystem: acme, file: a.h, enum: A, subset: true, include_dirs: [include],\n"
        "     names: {A_SINGLE: ACME_FLOAT}, ignore: [A_PRIVATE]}\n"
        "  - {ecosystem: acme, file: B.java, enum: B, subset: true, field: code}\n"
    )
    report = dtypekit("check", "--schema", "project/acme.yaml", "--json", status=1)
    assert report.findings() == [("wrong", "FLOAT")]
    assert [item["ok"] for item in report.json["checked"]] == [True, False]
    Path("project/a.h").unlink()
    result = dtypekit("check", "--schema", "project/acme.yaml", status=2)
    assert "a.h: No such file" in result.err
    assert "B.java:2: wrong" in result.out


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((), "nothing to check"),
        (("a.h",), "needs --ecosystem and --enum"),
        (("--ecosystem", "onnx", "--enum", "T"), "name the FILE"),
        (("--ecosystem", "onxx", "--enum", "T", "a.h"), "did you mean onnx"),
    ],
)
def test_usage(dtypekit, args, message):
    assert message in dtypekit("check", *args, status=2).err
    assert message in dtypekit("check", *args, "--json", status=2).json["findings"][0]["message"]


def against(dtypekit, ecosystem, file, source, *options, status=0):
    Path(file).write_text(source)
    target = ("--ecosystem", ecosystem, "--enum", "T", file)
    return dtypekit("check", *target, *options, "--json", status=status)


def test_tensorflow_has_all_its_twins_or_none(dtypekit, model):
    entries = model.ecosystem("tensorflow").entries

    def run(entries, extra="", status=0):
        members = "".join(f"TF{e.name[2:]} = {e.code},\n" for e in entries)
        source = f"enum T {{ {members} {extra} }};"
        return against(dtypekit, "tensorflow", "t.h", source, status=status)

    run(entries)
    plain = [entry for entry in entries if entry.code < 100]
    assert run(plain, "TF_COMPLEX = 8").findings("notes") == [("note", "TF_COMPLEX")]
    assert ("clash", "TF_COMPLEX") in run(plain, "TF_COMPLEX = 9", status=1).findings()
    lacking = [entry for entry in entries if entry.name != "DT_HALF_REF"]
    assert run(lacking, status=1).findings() == [("missing", "DT_HALF_REF")]


def test_an_enum_may_end_before_the_unreleased_entries(dtypekit):
    Path("s.yaml").write_text(
        SCHEMA.replace("{code: 4", "{unreleased: true, code: 4").replace(
            "{code: 5", "{unreleased: true, code: 5"
        )
    )

    def run(members, *options, status=0):
        source = f"enum T {{ FLOAT(1), INT8(2){members}; T(int code) {{}} }}"
        result = against(
            dtypekit, "acme", "T.java", source, "--schema=s.yaml", *options, status=status
        )
        assert Path("T.java").read_text() == source
        return result

    assert run(", UINT8(3)", "--fix").findings("notes") == [
        ("note", "ACME_TEXT"),
        ("note", "ACME_BRAIN"),
    ]
    run(", UINT8(3), TEXT(4)")
    assert run("", status=1).findings() == [("missing", "ACME_UINT_8")]
    assert run(", UINT8(3), BRAIN(5)", status=1).findings() == [("missing", "ACME_TEXT")]
    assert run(", UINT8(3), TEXT(7)", status=1).findings() == [("wrong", "TEXT")]


def test_ggmls_last_release_passes_but_not_without_a_reserved_entry(dtypekit, model):
    def run(last, status):
        entries = [entry for entry in model.ecosystem("ggml").entries if entry.code <= last]
        members = ", ".join(f"{entry.name}({entry.code})" for entry in entries)
        source = f"enum T {{ {members}; T(int code) {{}} }}"
        return against(dtypekit, "ggml", "T.java", source, status=status).findings()

    run(41, status=0)
    assert run(40, status=1) == [("missing", "GGML_TYPE_Q1_0")]


def test_a_reserved_name_may_have_one_more_word(dtypekit):
    source = "enum T: Int { case none = 0, float32, tfString = 5, tfResource = 14, tfVariant }"
    against(dtypekit, "tflite", "t.swift", source, "--subset")
    wrong = against(dtypekit, "tflite", "t.swift", source.replace("5", "6"), "--subset", status=1)
    assert wrong.findings() == [("wrong", "tfString")]


CODELESS = """enum T { Float32, Uint8, Int8, Int32, String, Float16 }
fn code(t: T) -> sys::Code { match t {
    T::Float32 => %s, T::Uint8 => %s, T::Int8 => %s,
    T::Int32 => %s, T::String => %s,
    T::Float16 => %s,
} }"""


@pytest.mark.parametrize(
    ("results", "kind"),
    [
        ("ORT_FLOAT ORT_UINT8 ORT_INT8 ORT_INT32 ORT_STRING ORT_FLOAT16 ORT_BFLOAT16", "map"),
        ("1 2 3 6 8 10 16", "wrong"),
    ],
)
def test_an_enum_without_codes_is_checked_by_its_names_and_its_map(dtypekit, results, kind):
    *right, last, other = results.split()
    good = CODELESS % (*right, last)
    against(dtypekit, "onnx", "t.rs", good, "--subset")
    bad = against(dtypekit, "onnx", "t.rs", CODELESS % (*right, other), "--subset", status=1)
    assert bad.findings() == [(kind, "Float16")]
    renamed = against(dtypekit, "onnx", "t.rs", good.replace("String", "Odd"), "--subset", status=1)
    assert ("unknown", "Odd") in renamed.findings()
    against(dtypekit, "onnx", "t.rs", good, "--subset", "--field", "ordinal", status=1)


def test_an_enum_that_a_map_converts_may_pick_its_types(dtypekit, model):
    def run(names, status):
        arms = "".join(f"T::{name} => ORT_{name},\n" for name in names)
        source = f"enum T {{ {', '.join(names)} }} fn f(t: T) -> C {{ match t {{ {arms} }} }}"
        return against(dtypekit, "onnx", "t.rs", source, status=status).findings()

    names = [entry.name for entry in model.ecosystem("onnx").entries[1:14]]
    run([*names, "BFLOAT16"], status=0)
    assert run([name for name in names if name != "INT8"], status=1) == [("missing", "INT8")]


def test_positions_are_codes_where_most_are_right(dtypekit):
    source = "enum T { UNDEFINED, FLOAT, UINT8, INT8, UINT16, INT32 }"
    found = against(dtypekit, "onnx", "T.java", source, "--subset", status=1).findings()
    assert found == [("wrong", "INT32")]


@pytest.mark.parametrize(
    ("members", "parameters", "wrong"),
    [
        ("F32(0, 4), F16(1, 2)", "int code, int size", []),
        ("F32(0, 2), F16(1, 4)", "int code, int size", ["F32", "F16"]),
        ("F32(32, 0), F16(16, 1), I8(16, 24)", "int bitWidth, int raw", ["I8"]),
        ("F32(4), F16(4), F64(8)", "int bytes", ["F16"]),
        ("F32(0, 1), F16(1, 1), Q4_0(2, 32)", "int id, int blockSize", []),
    ],
)
def test_widths(dtypekit, members, parameters, wrong):
    source = f"enum T {{ {members}; T({parameters}) {{}} }}"
    found = against(dtypekit, "ggml", "T.java", source, "--subset", status=int(bool(wrong)))
    assert [name for kind, name in found.findings() if kind == "width"] == wrong


def test_against_another_enum(dtypekit):
    Path("a.hpp").write_text("namespace n {\nenum class A { kF32 = 3, kI8, kPosit, kCount }; }")
    target = ("--enum", "B", "--against", "a.hpp:n::A", "b.py", "--json")
    Path("b.py").write_text("class B(IntEnum):\n FLOAT32 = 3\n INT8 = 4\n POSIT = 5")
    dtypekit("check", *target)
    Path("b.py").write_text("class B(IntEnum):\n FLOAT32 = 3\n INT8 = 6")
    result = dtypekit("check", *target, status=1)
    assert result.findings() == [("wrong", "INT8"), ("missing", "kPosit")]
    assert "a.hpp:2) has kI8 = 4" in result.json["findings"][0]["message"]
    dtypekit("check", *target, "--ecosystem", "onnx", status=2)
