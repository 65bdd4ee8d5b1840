"""What `generate` writes, and what it leaves alone."""

import os
import re
import shutil
import sys

import pytest

from dtypekit_codegen.generate import render_all
from dtypekit_codegen.load import load_model
from dtypekit_codegen.render import Renderer
from dtypekit_codegen.write import RECORD, differing, leftovers
from support.schemas import FLOAT7, generate, run, write

OWN = f"dtypes: {{f7: {{id: 1000, {FLOAT7}}}}}"


def out_of_date(schema, folder):
    outputs = render_all(Renderer(load_model(schema)))
    stale = [output.path for output in differing(outputs, folder)]
    return stale + [old.path.relative_to(folder).as_posix() for old in leftovers(outputs, folder)]


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def test_the_committed_files_are_fresh(source_dir):
    stale = out_of_date(source_dir / "schema/dtypes.yaml", source_dir / "generated")
    assert stale == [], "run ./dev generate"


def test_an_edited_missing_or_left_over_file_is_found(source_dir, tmp_path):
    folder = shutil.copytree(source_dir / "generated", tmp_path / "generated")
    header = folder / "c/dtypekit/dtype.h"
    write(folder / "c/dtypekit/old.h", header.read_text())
    write(header, header.read_text().replace("BOOL = 1,", "BOOL = 2,"))
    (folder / "java/org/dtypekit/Status.java").unlink()
    assert sorted(out_of_date(None, folder)) == [
        "c/dtypekit/dtype.h",
        "c/dtypekit/old.h",
        "java/org/dtypekit/Status.java",
    ]


def test_a_changed_schema_makes_files_stale(source_dir, tmp_path):
    text = (source_dir / "schema/dtypes.yaml").read_text().replace("[bf16]", "[bf16, brain]")
    stale = out_of_date(write(tmp_path / "dtypes.yaml", text), source_dir / "generated")
    assert {path.split("/")[0] for path in stale} >= {"c", "cpp", "docs", "java", "python"}


def test_recipes_without_their_facts_get_no_table(source_dir, tmp_path, capsys):
    text = (source_dir / "schema/dtypes.yaml").read_text()
    options = ["--lang", "cpp", "--out", tmp_path / "out", "--schema", tmp_path / "dtypes.yaml"]
    write(options[-1], text.replace("      torchao:\n", "      new: {value: 9}\n      torchao:\n"))
    assert generate(*options) == 2
    assert "the recipe new has no arithmetic" in capsys.readouterr().err

    # As in an earlier release. The library's own table then serves.
    earlier = "      default: {value: 0}\n\n"
    write(options[-1], re.sub(r"(?s)      default:\n        value: 0\n.*?\n\n", earlier, text))
    assert generate(*options) == 0
    headers = {path.name for path in (tmp_path / "out/cpp/dtypekit").iterdir()}
    assert "enums.hpp" in headers and "recipes.hpp" not in headers


def test_output_depends_on_no_folder_or_hash_seed(source_dir, tmp_path):
    environment = os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": str(source_dir / "codegen")}
    command = [sys.executable, "-m", "dtypekit_codegen", "generate", "--out", "out"]
    run(*command, cwd=tmp_path, env=environment)
    assert out_of_date(source_dir / "schema/dtypes.yaml", tmp_path / "out") == []


def test_only_what_changes_is_rewritten(tmp_path):
    schema, out = write(tmp_path / "own.yaml", OWN), tmp_path / "out"
    options = ["--schema", schema, "--out", out, "--stamp", out / "stamp"]
    assert generate(*options) == 0
    for path in snapshot(out):
        os.utime(path, ns=(0, 0))
    before = snapshot(out)
    write(schema, f"# A comment moves every line.\n{OWN}")
    assert generate(*options) == 0
    assert snapshot(out) == before

    write(schema, OWN.replace("id: 1000", "id: 1001"))
    assert generate(*options) == 0
    touched = {path.name for path, state in snapshot(out).items() if state != before[path]}
    assert {"dtype.hpp", "DType.java", "stamp"} <= touched
    assert "enums.hpp" not in touched


def test_hand_written_files_are_safe(tmp_path, capsys):
    schema, out = write(tmp_path / "own.yaml", OWN), tmp_path / "out"
    mine = write(out / "java/own/DType.java", "enum DType {}")
    before = snapshot(out)
    assert generate("--schema", schema, "--out", out) == 2
    assert f"{mine}: this file was not generated" in capsys.readouterr().err
    assert snapshot(out) == before

    assert generate("--schema", schema, "--out", out, "--lang", "c") == 0
    assert generate("--schema", schema, "--out", out, "--lang", "docs", "--prune") == 0
    assert {path.name for path in snapshot(out)} == {
        "DType.java",
        "dtypes.md",
        "foreign-codes.md",
        RECORD,
    }


def test_templates_can_be_added_extended_and_replaced(tmp_path):
    templates, out = tmp_path / "templates", tmp_path / "out"
    write(templates / "_macros.jinja", "{% macro id(d) %}{{ d.id }}{% endmacro %}")
    write(
        templates / "go/ids.go.jinja",
        '\ufeff{% from "_macros.jinja" import id %}\r\n'
        "{% for d in model.dtypes %}const {{ d.name | camel }} = {{ id(d) }}{% endfor %}",
    )
    write(templates / "c/enums.h.jinja", "/* {{ project.prefix }} */")
    write(
        templates / "c/dtype.h.jinja",
        '{% extends "builtin/c/dtype.h.jinja" %}'
        "{% block extra %}#define {{ P }}_MINE\n{% endblock %}",
    )
    schema = write(tmp_path / "own.yaml", OWN)
    assert generate("--schema", schema, "--out", out, "--lang", "c", "--templates", templates) == 0
    assert (out / "go/ids.go").read_text() == "const F7 = 1000"
    assert (out / "c/own/enums.h").read_text() == "/* own */"
    assert "OWN_DTYPE_F7 = 1000" in (out / "c/own/dtype.h").read_text()
    assert "\n#define OWN_MINE\n" in (out / "c/own/dtype.h").read_text()
    assert not (out / "_macros").exists()


@pytest.mark.parametrize(
    ("text", "cause"), [("{{ modle }}", "'modle' is undefined"), ("{% for %}", "Expected")]
)
def test_a_mistake_in_a_template_has_a_line(tmp_path, capsys, text, cause):
    template = write(tmp_path / "templates/a.txt.jinja", f"\n\n{text}")
    assert generate("--out", tmp_path / "out", "--lang", "c", "--templates", template.parent) == 2
    assert capsys.readouterr().err.startswith(f"{template}:3: {cause}")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--namespace", "../up"], "not an identifier"),
        (["--namespace", "acme::new"], "'new' is a keyword"),
        (["--namespace", "dtypekit"], "is the library's"),
        (["--prefix", "dtk"], "is the library's"),
        (["--prefix", "a b"], "not an identifier"),
        (["--java-package", "com.native"], "'native' is a keyword"),
        (["--lang", "cobol"], "unknown --lang"),
        (["--templates", "nowhere"], "no such folder"),
        (["--schema", "nowhere.yaml"], "nowhere.yaml: cannot read"),
    ],
)
def test_unusable_options(tmp_path, capsys, options, cause):
    schema = write(tmp_path / "own.yaml", OWN)
    assert generate("--schema", schema, "--out", tmp_path / "out", *options) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
