"""What the commands print cannot steer a terminal, and changes nothing if nobody reads it."""

import json
import os
import signal
import subprocess
import unicodedata

import numpy as np
import pytest

from checkpoint.files import BF16, assert_same, load, normal, save, save_folder

# Sets the title, clears the screen in the 7-bit and the 8-bit way, and reverses the line.
EVIL = "\x1b]0;x\x07\x1b[2J\x9b2J\r\x7f\u202e\u00e9\u4e16"
COMMANDS = [
    ("convert model out --to bfloat16 --exclude absent", 0),
    ("convert model out --to float8_e4m3fn --json", 1),
    ("cast --to float16 --json w.npy out", 0),
    ("cast --to int8 w.npy out", 1),
    ("info --json", 0),
    ("info model", 0),
    ("diff a.yaml a.yaml", 0),
    ("generate --lang c --out out", 0),
    ("check --ecosystem onnx --enum E --subset e.py", 0),
    ("import --ecosystem acme --enum E e.py", 0),
    ("check --ecosystem onnx --enum E absent.py", 2),
    ("--help", 0),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_folder(tmp_path / "model", {"w": normal(4, 4) * 1000}, config={})
    np.save("w.npy", np.float32([1000]))
    (tmp_path / "a.yaml").write_text("extends: builtin")
    (tmp_path / "e.py").write_text("import enum\nclass E(enum.IntEnum):\n  FLOAT = 1\n")
    return tmp_path


def close_both():
    os.close(1)
    os.close(2)


@pytest.mark.parametrize("how", ["closed", "broken pipe"])
@pytest.mark.parametrize(("command", "status"), COMMANDS)
def test_the_status_does_not_depend_on_a_reader(cli, folder, how, command, status):
    reader, writer = os.pipe()
    os.close(reader)
    options = {"preexec_fn": close_both} if how == "closed" else {}
    result = subprocess.run([cli.path, *command.split()], stdout=writer, stderr=writer, **options)
    os.close(writer)
    assert result.returncode == status
    assert (folder / "out").exists() == (status == 0 and "out" in command.split())
    if command.startswith("convert") and status == 0:
        assert_same(load(folder / "out"), {"w": (normal(4, 4) * 1000).astype(BF16)})


@pytest.mark.parametrize(
    ("descriptor", "source", "target"),
    [(1, "w.npy", "-"), (1, "w.npy", "/dev/stdout"), (0, "-", "out"), (0, "/dev/stdin", "out")],
)
def test_values_need_their_descriptor(cli, folder, descriptor, source, target):
    before = (folder / "w.npy").read_bytes()
    arguments = ["cast", "--from", "float32", "--to", "float16", source, target]
    assert "cannot" in cli(*arguments, status=2, preexec_fn=lambda: os.close(descriptor)).stderr
    assert (folder / "w.npy").read_bytes() == before
    assert not (folder / "out").exists()


def test_values_without_a_reader_end_the_run_as_in_any_filter(cli):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([cli.path, "cast", "--to", "float16", "w.npy", "-"], stdout=writer)
    os.close(writer)
    assert result.returncode == -signal.SIGPIPE


@pytest.mark.parametrize("command", ["info", "import --ecosystem acme --enum E e.py"])
def test_a_report_that_does_not_fit_is_a_failure(cli, command):
    line = ["sh", "-c", f'"$0" {command} > /dev/full', cli.path]
    result = subprocess.run(line, capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr == "standard output: cannot write: No space left on device\n"


def harmless(result):
    text = (result.stdout + result.stderr).decode()
    controls = {c for c in text if unicodedata.category(c) in ("Cc", "Cf")}
    assert controls <= {"\n"}, text
    return text


def test_a_doc_is_escaped_and_json_keeps_it(cli, folder):
    dtypes = {"i3": {"id": 1000, "kind": "int", "bits": 3, "doc": EVIL}}
    (folder / "a.yaml").write_text(json.dumps({"dtypes": dtypes}))
    arguments = ["info", "--schema", "a.yaml", "i3"]
    assert "\u00e9\u4e16" in harmless(cli(*arguments, text=False))
    assert json.loads(harmless(cli(*arguments, "--json", text=False)))["doc"] == EVIL


def test_tensor_names_and_configs_are_escaped(cli, folder):
    save(folder / "t.safetensors", {EVIL: normal(4)})
    for command in [
        "info t.safetensors",
        "convert t.safetensors out --to float16",
        "compare t.safetensors t.safetensors --all",
        "survey t.safetensors --to float16",
    ]:
        harmless(cli(*command.split(), text=False))
        report = json.loads(harmless(cli(*command.split(), "--json", text=False)))
        assert report["tensors"][0]["name"] == EVIL
    config = {"quantization_config": {"quant_method": "fp8", "weight_block_size": EVIL}}
    (folder / "model/config.json").write_text(json.dumps(config))
    refusal = cli("convert", "model", "new", "--to", "float16", status=2, text=False)
    assert "block size" in harmless(refusal)


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("info NAME/x", 2),
        ("info --schema NAME.py", 2),
        ("cast --to float16 NAME/x out", 2),
        ("convert NAME/x out --to float16", 2),
        ("diff a.yaml NAME.yaml", 0),
        ("info int8 NAME", 2),
        ("generate --lang c --out NAME", 0),
        ("generate --out out NAME", 2),
        ("generate --schema NAME.py --out out", 2),
        ("check --ecosystem onnx --enum E --subset NAME.py", 0),
    ],
)
def test_file_names_are_escaped(cli, folder, command, status):
    # The last bytes are no UTF-8: a lone 8-bit control, and an overlong escape.
    name = os.fsdecode(EVIL.encode() + b"\x9b\xc0\x9b")
    (folder / f"{name}.py").write_text((folder / "e.py").read_text())
    schema = "extends: builtin\ndtypes: {i3: {id: 1000, kind: int, bits: 3}}"
    (folder / f"{name}.yaml").write_text(schema)
    arguments = [word.replace("NAME", name) for word in command.split()]
    assert "\\u001b[2J" in harmless(cli(*arguments, status=status, text=False))


def test_the_schema_tool_escapes_too(build_dir):
    result = subprocess.run([build_dir / "bin/dtypekit-schema", EVIL], capture_output=True)
    assert "cannot read the schema" in harmless(result)
