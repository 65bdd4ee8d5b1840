"""Every word of the generated code, tried as a name: it is refused, or the output compiles."""

import re

import pytest

from codegen.compilers import compile_all, compile_headers, javac
from dtypekit_codegen.errors import UsageError
from dtypekit_codegen.generate import render_all
from dtypekit_codegen.load import load_model
from dtypekit_codegen.render import Project, Renderer
from support.schemas import FLOAT7, generate, write

FLOAT8 = FLOAT7.replace("mantissa_bits: 3", "mantissa_bits: 4")
BASE = (
    f"dtypes: {{f8: {{id: 1001, {FLOAT8}}},"
    f" f7: {{id: 1000, {FLOAT7}, aliases: g7, codes: {{e: {{name: F, code: 1}}}}}}}}\n"
    "enums: {side: {members: {left: {value: 0}}}}\n"
    "block_formats: {b: {id: 1000, element: f7, scale: f8, block_size: 8}}\n"
)
# For each use of a name: the section, and an entry of it.
USES = {
    "dtype": ("dtypes", '  "{0}": {{id: {1}, kind: int, bits: 3}}'),
    "class": ("dtypes", '  d{1}: {{id: {1}, kind: int, bits: 3, cpp_type: "{0}"}}'),
    "enum": ("enums", '  "{0}": {{members: {{m{1}: {{value: 0}}}}}}'),
    "member": ("enums", '  e{1}: {{bare: true, members: {{"{0}": {{value: 0}}}}}}'),
    "ecosystem": ("ecosystems", '  "{0}": {{entries: {{F: {{code: 1, dtype: f7}}}}}}'),
}


def code_in(folder):
    text = " ".join(p.read_text() for p in folder.glob("*/**/*.*") if p.suffix != ".md")
    return re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL)


def words_in(folder):
    """Identifiers, and their parts after the prefix, in the schema's spelling."""
    snake = re.sub("([a-zD])([A-Z][a-z])", r"\1_\2", code_in(folder)).lower()
    words = set(re.findall("[a-z][a-z0-9_]*", snake))
    return sorted({re.sub("^(own|k)_", "", word) for word in words})


def accepted_schema(path, use, words):
    section, entry = USES[use]
    lines = [entry.format(word, 2000 + i) for i, word in enumerate(words)]
    while True:
        write(path, "\n".join(["extends: base.yaml", f"{section}:", *lines]))
        try:
            render_all(Renderer(load_model(path), Project("own", "own", "own")))
            return len(lines)
        except UsageError as error:
            refused = {
                int(n) - 3 for n in re.findall(r"^\S*own.yaml:(\d+)", str(error), re.MULTILINE)
            }
            assert refused, error
            lines = [line for i, line in enumerate(lines) if i not in refused]


@pytest.mark.long
@pytest.mark.parametrize("use", USES)
def test_accepted_names_compile(source_dir, tmp_path, use):
    base, schema, out = write(tmp_path / "base.yaml", BASE), tmp_path / "own.yaml", tmp_path / "out"
    assert generate("--schema", base, "--namespace", "own", "--out", out) == 0
    words = words_in(out)
    if use == "class":
        definitions = compile_headers(source_dir, out, "cpp", "-std=gnu++20", "-dM", "-E")
        macros = re.findall(r"^#define ([A-Za-z]\w*) ", definitions, re.MULTILINE)
        words = sorted({*re.findall(r"[A-Za-z]\w*", code_in(out)), *macros, "_Float16", "__int128"})
    # In several goes, as a schema's dtypes are limited.
    num_accepted = 0
    for start in range(0, len(words), 800):
        num_accepted += accepted_schema(schema, use, words[start : start + 800])
        assert generate("--schema", schema, "--out", out) == 0
        compile_all(source_dir, out)
    assert num_accepted > 100


def test_a_dtype_can_be_named_schema_hash(tmp_path):
    schema = write(tmp_path / "own.yaml", "dtypes: {schema_hash: {id: 1000, kind: int, bits: 3}}")
    assert generate("--schema", schema, "--out", tmp_path, "--lang", "java") == 0
    write(tmp_path / "Use.java", "class Use { int id = own.DType.SCHEMA_HASH.id(); }")
    javac(tmp_path)


@pytest.mark.parametrize("name", ["EINVAL", "_Float16", "SideFromName", "kBlockFormats"])
def test_a_class_name_that_cpp_has_is_refused_for_cpp_alone(tmp_path, capsys, name):
    write(tmp_path / "base.yaml", BASE)
    entry = USES["class"][1].format(name, 2000)
    schema = write(tmp_path / "own.yaml", f"extends: base.yaml\ndtypes:\n{entry}")
    assert generate("--schema", schema, "--out", tmp_path / "out") == 2
    assert capsys.readouterr().err.startswith(f"{schema}:3: '{name}' already has a meaning")
    assert generate("--schema", schema, "--out", tmp_path / "out", "--lang", "c") == 0


@pytest.mark.parametrize(
    ("enum", "has_enum_of_formats"),
    [
        ("block: {members: {format_b: {value: 0}}}", False),
        ("e: {bare: true, members: {block_format_b: {value: 0}}}", False),
        ("block_format_name: {members: {m: {value: 0}}}", False),
        ("block_format_from: {members: {m: {value: 0}}}", False),
        ("block: {members: {format_c: {value: 0}}}", True),
    ],
)
def test_the_enum_of_formats_takes_none_of_a_users_c_names(
    source_dir, tmp_path, enum, has_enum_of_formats
):
    write(tmp_path / "base.yaml", BASE)
    schema = write(tmp_path / "own.yaml", f"extends: base.yaml\nenums: {{{enum}}}")
    assert generate("--schema", schema, "--lang", "c", "--out", tmp_path) == 0
    compile_headers(source_dir, tmp_path, "c", "-fsyntax-only")
    header = (tmp_path / "c/own/enums.h").read_text()
    assert ("typedef int32_t own_block_format;" in header) == has_enum_of_formats
