"""Maps between enums, in the forms that each language gives them."""

from pathlib import Path

import pytest

PAIRS = {
    "F32": "FLOAT",
    "F16": "HALF",
    "I8": "INT8",
    "U8": "UINT8",
    "I32": "INT32",
    "BF16": "BFLOAT16",
}
ENUMS = """enum class A { F32, F16, I8, U8, I32, BF16 };
enum class B { BFLOAT16, FLOAT, HALF, INT32, INT8, UINT8 };"""

# A file's name, its text around the arms, and one arm.
FORMS = [
    ("m.cc", "B f(A a) { switch (a) {\n%s default: abort(); } }", "case A::{}: return B::{};"),
    ("m.c", "void f() { switch (a) {\n%s } }", "case {}: {{ *out = {}; break; }}"),
    ("m.hpp", "std::map<A, B> m = {\n%s};", "{{A::{}, B::{}}},"),
    ("M.java", "class M { B f(A a) { return switch (a) {\n%s }; } }", "case {} -> B.{};"),
    ("m.kt", "fun f(a: A) = when (a) {\n%s}", "A.{} -> B.{}"),
    ("m.kts", "val m = mapOf(\n%s)", "A.{} to B.{},"),
    ("m.rs", "fn f(a: A) -> Option<B> { match a {\n%s _ => None } }", "A::{} => Some(B::{}),"),
    ("m.swift", "func f(a: A) -> B { switch a {\n%s} }", "case .{}: return .{}"),
    ("m.cs", "class M { B F(A a) => a switch {\n%s}; }", "A.{} => B.{},"),
    ("m.go", "package p\nvar m = map[A]B{\n%s}", "{}: {},"),
    ("m.ts", "const m = {\n%s};", "A.{}: B.{},"),
    ("m.py", "M = {\n%s}", "    A.{}: B.{},"),
    ("m.pyi", "def f(a):\n  match a:\n%s", "    case A.{}: return B.{}"),
]


@pytest.fixture
def scan(dtypekit):
    Path("enums.h").write_text(ENUMS)

    def run(pairs, form=FORMS[0], status=1):
        file, frame, arm = form
        Path(file).write_text(frame % "".join(arm.format(*pair) + "\n" for pair in pairs.items()))
        return dtypekit("scan", ".", "--json", status=status)

    return run


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form[0])
def test_each_form(scan, form):
    assert scan(PAIRS, form, status=0).json["totals"]["maps"] == 1
    [finding] = scan(PAIRS | {"F16": "BFLOAT16"}, form).json["findings"]
    assert (finding["name"], finding["actual"], finding["expected"]) == ("F16", "BFLOAT16", "HALF")
    assert "BFLOAT16" in Path(form[0]).read_text().splitlines()[finding["line"] - 1]
    assert scan({k: v for k, v in PAIRS.items() if k != "I8"}, form).findings() == [("map", "I8")]


def test_swapped_arms(scan):
    found = scan(PAIRS | {"I8": "UINT8", "U8": "INT8"}).findings()
    assert found == [("map", "I8"), ("map", "U8")]


@pytest.mark.parametrize(
    "arms",
    [
        "case A::BF16: return B::HALF;  // the nearest that the device has",
        "case A::BF16: return B::INT8;  // dtypekit: ignore",
        "case A::BF16: abort();",
        "// BF16 is handled by the caller.",
    ],
)
def test_a_deliberate_arm(scan, arms):
    file, frame, arm = FORMS[0]
    pairs = {key: value for key, value in PAIRS.items() if key != "BF16"}
    scan(pairs, (file, frame.replace("default", f"{arms}\ndefault"), arm), status=0)


@pytest.mark.parametrize(
    "table",
    [
        "t.f32: np.float32, t.i8: np.int8, t.i32: np.int32, t.bf16: np.uint16, t.f16: np.float16",
        "t.f32: u.F32, t.i8: u.I8, t.f16: u.F16, t.i32: u.I32, t.i64: u.I32, t.bool: u.U8",
        "t.f32: t.f32, t.i32: t.i32, t.f64: t.f64, t.i8: t.i32",  # promotion
        "float: t.f64, int: t.i64, bool: t.bool, np.int8: t.i8",
        "t.f32: 'f32', t.f16: 'f16', t.i8: 'i8', t.float8_e4m3fn: 'fp8', t.float8_e5m2: 'fp8'",
        "t.f32: 30, t.f64: 40, t.i8: 10, t.i32: 20",
        "t.float8_e4m3fn: 'fp8_e4m3', t.float8_e4m3fnuz: 'fp8_e4m3', t.bf16: 'bf16', t.i8: 'i8'",
        "t.complex64: u.F32, t.f32: u.F32, t.i8: u.I8, t.f64: u.F64, t.i32: u.I32",
        "t.int4: u.quint4x2, t.f32: u.F32, t.i8: u.I8, t.f64: u.F64",
        "t.f16: u.F16, t.bf16: u.BF16, t.f32: u.TF32",
        "t.f16: 16, t.f32: 32, t.tf32: 19, t.f64: 64",
        "t.f32: 16,\nt.i32: 4,\nt.u8: 1,\nt.u32: 16",
    ],
)
def test_tables_that_are_no_drift(dtypekit, table):
    Path("m.py").write_text(f"M = {{{table}}}")
    dtypekit("scan", ".")


def test_a_hole_among_kin(dtypekit):
    def scan(names, status=0):
        Path("m.py").write_text(
            "M = {\n" + "".join(f"x.{n}: y.{n},\n" for n in names.split()) + "}"
        )
        return dtypekit("scan", ".", "--json", status=status).findings()

    assert scan("float16 float64 int8", status=1) == [("map", "float32")]
    assert scan("int8 int16 int32 int64 uint16 uint32 uint64", status=1) == [("map", "uint8")]
    scan("int8 int16 int32 int64 uint8 uint16 uint32")
    scan("int8 int32 int64")
    scan("int8 int16 int64 sin cos tan")


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("y = {ARMS}.get(t, y.float32)", 0),
        ("M: dict = {ARMS}\ndef f(t):\n    return M.get(str(t), y.float32)", 0),
        ("M = {ARMS}\ndef f(t):\n    return OTHER.get(t, y.float32)", 1),
        ("M = {ARMS **COMMON}", 0),
        ("M = {ARMS  # float32 is served elsewhere\n}", 0),
    ],
)
def test_a_hole_that_is_filled_elsewhere(dtypekit, source, status):
    arms = "".join(f"\nx.{name}: y.{name}," for name in ("float16", "float64", "int8"))
    Path("m.py").write_text(source.replace("ARMS", arms))
    dtypekit("scan", ".", status=status)


def test_swapped_built_in_types(dtypekit):
    Path("m.py").write_text("M = {int: t.f32, float: t.i64, bool: t.bool}")
    found = dtypekit("scan", ".", "--json", status=1).findings()
    assert found == [("map", "int"), ("map", "float")]


def test_sizes(dtypekit):
    source = """int size(T t) { switch (t) {
        case kInt8: case kUint8: return 1;
        case kFloat16: return %d;
        case kInt32: case kFloat32: return 4;
        case kInt64: return 8; } }"""
    Path("m.c").write_text(source % 2)
    dtypekit("scan", ".")
    Path("m.c").write_text(source % 4)
    assert dtypekit("scan", ".", "--json", status=1).findings() == [("width", "kFloat16")]


def test_codes_of_a_known_ecosystem(dtypekit, model):
    codes = {e.code: e.dtype for e in model.ecosystem("onnx").entries[:17] if e.dtype}
    codes[17] = codes.pop(16)
    Path("m.py").write_text("M = {" + ", ".join(f"{c}: t.{d}" for c, d in codes.items()) + "}")
    assert dtypekit("scan", ".", "--json", status=1).findings() == [("wrong", "bfloat16")]


def test_an_inverse_shows_what_is_missing(dtypekit):
    forth = ", ".join(f"x.{key}: y.{value}" for key, value in PAIRS.items())
    back = ", ".join(f"y.{value}: x.{key}" for key, value in PAIRS.items() if key != "U8")
    Path("m.py").write_text(f"TO = {{{forth}}}\nFROM = {{{back}}}")
    assert dtypekit("scan", ".", "--json", status=1).findings() == [("map", "UINT8")]
