"""A bad schema is refused with a file, a line, the cause and a remedy."""

import pytest

from support.schemas import FLOAT7, mistakes, write


def float7(**changes):
    keys = dict(pair.split(": ") for pair in f"id: 1000, {FLOAT7}".split(", ")) | changes
    body = ", ".join(f"{key}: {value}" for key, value in keys.items() if value is not None)
    return f"dtypes: {{f7: {{{body}}}}}"


def named(name, more=""):
    return f"dtypes: {{{name}: {{id: 1000, kind: int, bits: 3{more}}}}}"


def entries(text, ecosystem="acme"):
    return f"ecosystems: {{{ecosystem}: {{entries: {{{text}}}}}}}"


def mirror(more):
    return f"mirrors: [{{ecosystem: onnx, lang: java, {more}}}]"


CASES = [
    # Keys and values.
    ("dtype: {}", "unknown key 'dtype'; did you mean 'dtypes'?"),
    (float7(mantissa_bits=None, mantisa_bits=3), "did you mean 'mantissa_bits'?"),
    (float7(colour="red"), "unknown key 'colour'; use id, kind,"),
    (named("i3", ", bias: 1"), "unknown key 'bias'"),
    (named("i3", ", bits: 4"), "duplicate key 'bits', first at line 3"),
    (float7(bias=None), "f7: 'bias' is missing"),
    (float7(kind="flaot"), "did you mean 'float'?"),
    (float7(nan="maybe"), "write none, ieee, all_ones or negative_zero"),
    (float7(infinity="2"), "write true or false"),
    (float7(bias="3.5"), "write a whole number"),
    (float7(bias="010"), "drop the leading zero"),
    (float7(bias="[3]"), "bias is a list"),
    (float7(id=2**31), "from 0 to 2147483647"),
    (float7(id=2**64 + 1000), "from 0 to 2147483647"),
    ("dtypes: [f7]", "dtypes is a list"),
    ("dtypes: {f7: }", "f7 is empty"),
    # Ids.
    (float7(id=999), "below 1000"),
    (float7()[:-1] + ", i3: {id: 0x3E8, kind: bool}}", "id 1000 is taken by f7 (bad.yaml:3)"),
    # Layouts.
    (float7(bits=6), "sign 1 + exponent 3 + mantissa 3 is 7 bits, but bits is 6"),
    (float7(bits=8), "is 7 bits, but bits is 8"),
    (float7(mantissa_bits=14), "is 18 bits, but a float has 2 to 16, or 32"),
    (float7(exponent_bits=10, mantissa_bits=52, bias=511, bits=64), "but bits is 64"),
    (float7(nan="ieee", infinity="true", mantissa_bits=0), "needs a mantissa bit"),
    (float7(nan="negative_zero", signed="false"), "needs a sign and a zero"),
    (float7(nan="negative_zero", zero="false"), "needs a sign and a zero"),
    (float7(exponent_bits=1, mantissa_bits=0), "no code is left for a positive finite value"),
    (float7(exponent_bits=0, nan="ieee"), "no code is left"),
    (float7(bias=-1017), "to 2^1024, which float64 cannot hold"),
    (float7(bias=1073), "from 2^-1075"),
    ("dtypes: {i17: {id: 1000, kind: int, bits: 17}}", "use 1 to 16, 32 or 64"),
    ("dtypes: {q: {id: 1000, kind: int, bits: 64, fraction_bits: 1}}", "use 2 to 16, or 32"),
    ("dtypes: {q: {id: 1000, kind: quantized, bits: 8, fraction_bits: 1}}", "unknown key"),
    ("dtypes: {h: {id: 1000, like: flaot16}}", "did you mean 'float16'"),
    ("dtypes: {h: {id: 1000, like: float16, bias: 3}}", "unknown key 'bias'"),
    ("dtypes: {t: {id: 1000, kind: codebook, bits: 1, values: [1, 2, 3]}}", "are 3 values"),
    ("dtypes: {t: {id: 1000, kind: codebook, bits: 1, values: [1, 1.0]}}", "two different"),
    ("dtypes: {t: {id: 1000, kind: codebook, bits: 1, values: [1, .inf]}}", "or nan"),
    ("dtypes: {t: {id: 1000, kind: codebook, bits: 1, values: [1, 1e-60]}}", "float32 can hold"),
    ("dtypes: {t: {id: 1000, kind: codebook, bits: 1, values: [1, 2e18]}}", "below 2^60"),
    ("kernels: {fused: [{from: int8, to: half, overflow: wrap}]}", "does not suit float16"),
    ("kernels: {fused: [{from: int8, to: half, rounding: nearest}]}", "rounding is 'nearest'"),
    ("dtypes: {raw: {id: 1000, kind: opaque, bits: 4}}", "use 8 or 16"),
    ("dtypes: {c: {id: 1000, kind: complex, part: int32}}", "use a float of 16, 32 or 64 bits"),
    ("dtypes: {c: {id: 1000, kind: complex, part: e5m2}}", "use a float of 16, 32 or 64 bits"),
    ("dtypes: {c: {id: 1000, kind: complex, part: c}}", "c cannot be a part"),
    ("dtypes: {c: {id: 1000, kind: complex, part: bfloat61}}", "did you mean 'bfloat16'?"),
    # Names.
    (named("float32"), "the name 'float32' is taken by float32 (<builtin>:"),
    (named("half"), "the name 'half' is taken by float16"),
    (named("float_32"), "the constant DType::kFloat32 is taken"),
    (named("undefined"), "taken by the generated code"),
    (named("i3", ", aliases: bf16"), "taken by bfloat16"),
    (named("class"), "'class' is a keyword in C++"),
    (named("synchronized"), "keyword in Java"),
    (named("lambda"), "keyword in Python"),
    (named("impl"), "keyword in Rust"),
    (named("linux"), "already has a meaning"),
    (named("Int3"), "not a valid name"),
    (named("a__b"), "not a valid name"),
    (named('"a = 1}; int x; enum {b"'), "not a valid name"),
    (named('"i3\\n"'), "'i3\\x0a' is not a valid name"),
    (named("i3", ", cpp_type: 'a; int b'"), "not an identifier"),
    (named("i3", ", cpp_type: 'std::int8_t'"), "not a native type with this layout"),
    (named("i3", ", cpp_type: uint8_t"), "not a native type with this layout"),
    (named("i3", ", cpp_type: ''"), "not an identifier"),
    (named("i3", ", cpp_type: bfloat16"), "the C++ type bfloat16 is taken"),
    # Enums.
    ("enums: {rounding: {members: {a: {value: 0}}}}", "the C++ type Rounding is taken"),
    ("enums: {none: {members: {a: {value: 0}}}}", "'None' is a keyword in Python"),
    ("enums: {side: {members: {a: {value: 0}, b: {value: 0}}}}", "value 0 is taken by a"),
    ("enums: {side: {members: {}}}", "no members"),
    ("enums: {dtype_x: {bare: true, members: {dtype_int8: {value: 0}}}}", "DTYPE_INT8 is taken"),
    ("enums: {side: {members: {a: {value: 0, allows: int8}}}}", "int8 is not a float"),
    ("kernels: {fused: [{from: bits8, to: int8}]}", "bits8 is opaque"),
    # Ecosystems.
    (named("i3", ", codes: {onnx: {name: I3, code: 1}}"), "I3 has code 1, which FLOAT"),
    (named("i3", ", codes: {onnx: {name: I3, code: 8}}"), "I3 has code 8, which STRING"),
    (named("i3", ", codes: {onnx: {name: FLOAT, code: 99}}"), "already has an entry FLOAT"),
    (named("i3", ", codes: {onxn: {name: I3, code: 99}}"), "did you mean 'onnx'?"),
    (named("i3", ", codes: {onnx: {name: I3}}"), "'code' is missing"),
    (named("i3", ", codes: {numpy: {name: i3, code: 1}}"), "keyed by name"),
    (entries("A: {code: 1, dtype: half}, B: {code: 2, dtype: f16}"), "'role: secondary'"),
    (entries("A: {code: 1, dtype: half, role: secondary}"), "has no primary entry"),
    (entries("A: {code: 1, dtype: half, role: sentinel}"), "has role sentinel and a dtype"),
    (entries("A: {code: 1, dtype: [int8, int16]}"), "several dtypes"),
    (entries("kDLInt: {code: 0, dtype: qint8}", "dlpack"), "code 0 and 8 bits"),
    (entries("'A\"': {code: 1}"), "not an identifier"),
    (entries("", "tensor_array"), "the ecosystem kTensorArray is taken"),
    # Mirrors and checks.
    (mirror("output: ../A.java"), "not a file inside the output folder"),
    (mirror("output: a/../../A.java"), "not a file inside the output folder"),
    (mirror("output: /A.java"), "not a file inside the output folder"),
    (mirror("output: A.java, enum: final"), "keyword in Java"),
    (mirror("output: A.java, names: {FLOAT: float}"), "keyword in Java"),
    (mirror("output: A.java, names: {FLOAT: A, half: A}"), "the spelling A is taken"),
    (mirror("output: A.java, subset: [FLAOT]"), "did you mean 'FLOAT'?"),
    (mirror("output: A.java, subset: [tfloat32]"), "onnx has no entry for 'tfloat32'"),
    ("checks: [{ecosystem: pytroch, file: a.h, enum: A}]", "did you mean 'pytorch'?"),
    # YAML.
    ("dtypes: {f7: {id: 1000]}", "not valid YAML"),
    ("dtypes: *nowhere", "not valid YAML"),
    ('x-note: "never closed', "not valid YAML"),
    ("x-a: &a [*a]", "an alias refers to the value that holds it"),
    ("x-a: {<<: 3}", "merges only maps"),
    ("x-a: \x04", "control character 0x04"),
    ("--- {dtypes: {}}", "a second YAML document"),
]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_one_mistake_gives_one_message(tmp_path, text, expected):
    [message] = mistakes(write(tmp_path / "bad.yaml", f"extends: builtin\n\n{text}\n"))
    assert message.startswith("bad.yaml:3: ")
    assert expected in message
    assert "; " in message, "there is no remedy"


def test_all_mistakes_come_in_one_run(tmp_path):
    write(tmp_path / "base.yaml", "dtypes:\n  a: {id: -7, kind: bool}\n")
    text = """\
extends: base.yaml
ecosystems:
  acme:
    entries:
      B: {code: 1, dtype: b}
      C: {code: 2, dtype: nothing}
dtypes:
  b:
    id: 1000
    kind: float
    exponent_bits: 4
    mantissa_bits: 4
    bits: 8
    bias: seven
    nan: ieee
    infinity: true
    infinity: false
    zerro: true
"""
    places = [line.split(": ")[0] for line in mistakes(write(tmp_path / "top.yaml", text))]
    assert places == ["base.yaml:2", *(f"top.yaml:{n}" for n in (6, 13, 14, 17, 18))]


def test_a_cycle_of_extends_is_named(tmp_path):
    write(tmp_path / "sub/b.yaml", "\nextends: ../a.yaml\n")
    [message] = mistakes(write(tmp_path / "a.yaml", "extends: sub/b.yaml\n"))
    assert message.startswith("sub/b.yaml:2: 'extends' goes round in a cycle, a.yaml -> sub/b.yaml")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "1: the schema is empty"),
        ("# nothing\n", "1: the schema is empty"),
        ("dtypes:\n", "1: the schema has no dtypes"),
        ("- a\n", "1: the schema is a list"),
        ("extends: biultin\n", "did you mean 'builtin'?"),
        ("extends: .\n", "1: cannot read '.'"),
        ("dtypes:\n\ta: 1\n", "indent with spaces"),
        ("```yaml\nextends: builtin\n```\n", "remove the Markdown fence"),
        ("extends:\xa0builtin\ndtypes:\n", "replace the no-break spaces"),
        (b"extends: builtin\nx-doc: caf\xe9\n", "2: 'caf\\xe9' is not UTF-8"),
        ("dtypes: {c: {id: 1000, kind: complex, part: float32}}", "add 'extends: builtin'"),
        (",", "schema is empty|not valid YAML"),
    ],
)
def test_unusable_files(tmp_path, content, expected):
    [message] = mistakes(write(tmp_path / "bad.yaml", content))
    assert any(text in message for text in expected.split("|")), message


def bomb(opening, item, closing):
    levels = (
        f"x-{i + 1}: &a{i + 1} {opening}{', '.join([item.format(i)] * 9)}{closing}"
        for i in range(30)
    )
    return "x-0: &a0 {a: b}\n" + "\n".join(levels)


def many(count, line):
    return "".join(line.replace("#", str(1000 + i)) for i in range(count))


LIMITS = {
    "size": ("#" * (2 << 20) + "\n", "limit of 2 MiB"),
    "flow nesting": ("x-a: " + "[" * 5000 + "]" * 5000, "limit of 32 levels"),
    "open brackets": ("{a: [" * 400_000, "limit of 32 levels"),
    "block nesting": ("- " * 5000, "limit of 32 levels"),
    "aliases": (bomb("[", "*a{}", "]"), "limit of 4 MiB"),
    "merges": (bomb("{<<: [", "*a{}", "]}"), "limit of 4 MiB"),
    "long text": (f"x-a: &a {'a' * 100_000}\nx-b: [{'*a, ' * 50}]", "limit of 4 MiB"),
    "dtypes": ("dtypes:\n" + many(1025, "  t#: {id: #, kind: bool}\n"), "limit of 1024 dtypes"),
    "ecosystems": ("ecosystems:\n" + many(257, "  e#: {}\n"), "limit of 256 ecosystems"),
    "entries": (entries(many(2049, "E#: {code: #},")), "limit of 2048 entries"),
    "messages": (many(5000, "key#: 1\n"), "and 4800 more mistakes"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_limits(tmp_path, name):
    content, expected = LIMITS[name]
    assert expected in mistakes(write(tmp_path / "big.yaml", content))[-1]


def test_a_long_chain_of_extends_is_refused(tmp_path):
    for i in range(20):
        write(tmp_path / f"{i}.yaml", f"extends: {i + 1}.yaml\n")
    [message] = mistakes(tmp_path / "0.yaml")
    assert "limit of 16 files" in message
