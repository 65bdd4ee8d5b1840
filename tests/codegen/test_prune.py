"""`generate` deletes and replaces only what it wrote. These run the built command."""

import shutil
from pathlib import Path

import pytest

from support.schemas import FLOAT7, write

HEADER = Path("out/c/own/dtype.h")
RECORD = Path("out/.generated-by-dtypekit.json")


@pytest.fixture
def generate(cli, tmp_path, monkeypatch):
    """The C headers are there at the start. A run writes the docs, and returns what it prints."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DTYPEKIT_SCHEMA_TOOL")
    write(Path("own.yaml"), f"dtypes: {{f7: {{id: 1000, {FLOAT7}}}}}")

    def run(*options, lang="docs", out="out", **settings):
        arguments = ["--schema", "own.yaml", "--out", out, "--lang", lang, *options]
        result = cli("generate", *arguments, **settings)
        return result.stdout + result.stderr

    run(lang="c")
    return run


def files():
    return {path: path.read_bytes() for path in Path("out").rglob("*.*") if path != RECORD}


def test_each_deleted_file_is_named(generate):
    headers = list(files())
    HEADER.write_bytes(HEADER.read_bytes().replace(b"\n", b"\r\n"))  # as Git may check it out
    generate()
    report = generate("--prune")
    assert len(headers) == 3
    for path in headers:
        assert f"removed {path}\n" in report
        assert not path.exists()


def test_copies_edits_and_quotes_stay(generate):
    text = HEADER.read_text()
    banner = text.splitlines()[0]
    generate(lang="c", out="out/nested")
    write(Path("out/copy.h"), text)
    write(Path("out/edited_copy.h"), text + "#define MINE\n")
    write(Path("out/README.md"), f"Files that start with\n\n    {banner}\n\nare generated.\n")
    write(HEADER, text + "#define MINE\n")
    before = files()
    report = generate("--prune")
    gone = {path for path, content in before.items() if files().get(path) != content}
    assert gone == {HEADER.with_name("enums.h"), HEADER.with_name("foreign_codes.h")}
    assert f"kept {HEADER}:" in report
    assert "README" not in report


def test_check_says_what_to_do_with_each_leftover(generate, cli):
    shutil.copy(HEADER, "out/copy.h")
    write(Path("out/README.md"), f"They start with {HEADER.read_text().splitlines()[0]} or so.")
    write(Path("templates/extra.txt.jinja"), "no banner")
    generate("--templates", "templates")
    cli("generate", "--schema", "own.yaml", "--out", "out")
    copy, extra, _ = cli(
        "check", "--schema", "own.yaml", "--out", "out", status=1
    ).stdout.splitlines()
    assert copy.startswith("out/copy.h:1: stale") and "delete it" in copy
    assert extra.startswith("out/extra.txt:1: stale") and "--prune" in extra


def test_a_folder_without_a_record_gets_one(generate, cli):
    cli("generate", "--schema", "own.yaml", "--out", "out")
    RECORD.unlink()
    cli("check", "--schema", "own.yaml", "--out", "out")
    write(Path("own.yaml"), Path("own.yaml").read_text().replace("1000", "1001"))
    assert "kept out/java/own/DType.java:" in generate("--prune", lang="c")
    assert "= 1001" in HEADER.read_text()
    assert f"removed {HEADER}" in generate("--prune")


def test_a_damaged_record_stops_the_run(generate):
    RECORD.write_text("<<<<<<< HEAD")
    before = files()
    assert f"{RECORD}: damaged" in generate("--prune", status=2)
    assert files() == before


def test_a_file_that_quotes_the_banner_is_not_replaced(generate):
    write(HEADER, f"/* Mine. The original began:\n{HEADER.read_text().splitlines()[0]}\n")
    before = files()
    assert f"{HEADER}: this file was not generated" in generate(lang="c", status=2)
    assert files() == before


def test_a_template_without_a_banner_replaces_only_its_own_output(generate):
    template, output = Path("templates/ids.json.jinja"), Path("out/ids.json")
    write(template, "[1]")
    write(output, "mine")
    assert "was not generated" in generate("--templates", "templates", status=2)
    assert output.read_text() == "mine"
    output.unlink()
    for text in ("[1]", "[2]"):
        write(template, text)
        generate("--templates", "templates")
        assert output.read_text() == text


def test_a_file_reaches_the_disk_before_it_takes_its_name(generate, spy):
    generate(env=spy.env())
    calls = [line.split("\t") for line in spy.log.read_text().splitlines()]
    renames = [n for n, call in enumerate(calls) if call[0] == "rename" and "out/" in call[2]]
    assert len(renames) >= 2
    for n in renames:
        assert calls[n - 1] == ["fsync", str(Path(calls[n][1]).absolute()), ""]
