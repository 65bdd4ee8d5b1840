"""Nothing is lost, whatever becomes of a run."""

import os
import resource
import signal
import subprocess
import threading
import time

import numpy as np
import pytest

from checkpoint.files import (
    BF16,
    assert_same,
    framed,
    load,
    normal,
    save,
    save_folder,
    snapshot,
)


@pytest.fixture
def folder(tmp_path):
    return save_folder(tmp_path / "in", {"a": normal(4)}, {"b": f32_large()}, config={})


def f32_large():
    return np.full(50_000, 1e6, np.float32)


def sparse_file(path, dtype, count, size_bytes):
    header = framed({"w": {"dtype": dtype, "shape": [count], "data_offsets": [0, size_bytes]}})
    with path.open("wb") as file:
        file.write(header)
        file.truncate(len(header) + size_bytes)
    return len(header)


def test_the_input_is_never_the_output(refusal, folder, tmp_path):
    (tmp_path / "link").symlink_to(folder)
    for out in (folder, tmp_path / "link", folder / "sub", f"{folder}/../in/"):
        assert "would change the input" in refusal(folder, out=out)
    shard = next(folder.glob("*.safetensors"))
    assert "this is the input" in refusal(shard, out=tmp_path / "link" / shard.name)


def test_the_files_that_the_input_links_to_are_safe_too(refusal, folder, tmp_path):
    links = tmp_path / "links"
    links.mkdir()
    for file in folder.iterdir():
        (links / file.name).symlink_to(file)
    assert "not empty" in refusal(links, out=folder)
    (tmp_path / "empty").mkdir()
    (links / "sub").symlink_to(tmp_path / "empty")
    assert "would change the input" in refusal(links, out=tmp_path / "empty")


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "notes.txt", ".hidden"])
def test_a_folder_that_is_not_empty_is_refused(refusal, tmp_path, name):
    for folder in ("adapter", "out"):
        (tmp_path / folder).mkdir()
    save(tmp_path / "adapter/adapter_model.safetensors", {"a": normal(4)})
    (tmp_path / "out" / name).write_text("mine")
    for options in ([], ["--dry-run"]):
        assert f"not empty: it holds {name}" in refusal(tmp_path / "adapter", "bf16", *options)


def test_an_empty_folder_stays_the_same_folder(cli, refusal, folder, tmp_path):
    """It may be a mount point, or where a shell is."""
    out = tmp_path / "out"
    out.mkdir()
    (folder / "sub").mkdir()
    (folder / "sub/notes.txt").write_text("mine")
    inode = out.stat().st_ino
    assert "Nothing was written" in refusal(folder, "float16", status=1)
    cli("convert", folder, ".", "--to", "bfloat16", cwd=out)
    assert_same(load(out), {"a": normal(4).astype(BF16), "b": f32_large().astype(BF16)})
    assert snapshot(out).keys() == snapshot(folder).keys()
    assert out.stat().st_ino == inode


@pytest.mark.parametrize("exists", [False, True])
def test_of_two_runs_into_one_folder_only_one_succeeds(cli, spy, folder, tmp_path, exists):
    save_folder(tmp_path / "other", {"c": normal(1)})
    if exists:
        (tmp_path / "out").mkdir()
    env = spy.env(f"'{cli.path}' convert other out --to bf16 > log 2>&1; echo $? > status")
    arguments = ["convert", folder, "out", "--to", "bf16"]
    first = cli(*arguments, env=env, cwd=tmp_path, status=0 if exists else 2)
    assert (tmp_path / "status").read_text() == ("2\n" if exists else "0\n")
    assert "not empty" in ((tmp_path / "log").read_text() if exists else first.stderr)
    assert (
        snapshot(tmp_path / "out").keys()
        == snapshot(tmp_path / ("in" if exists else "other")).keys()
    )
    assert not list(tmp_path.rglob(".dtypekit*"))


def test_a_file_that_appears_meanwhile_is_kept(cli, spy, folder, tmp_path):
    (tmp_path / "out").mkdir()
    env = spy.env("echo mine > out/config.json")
    cli("convert", folder, "out", "--to", "bf16", env=env, cwd=tmp_path, status=2)
    assert list(snapshot(tmp_path / "out").values()) == [b"mine\n"]


# It keeps the size and the modification time, as `rsync --inplace` may.
REWRITE = (
    "touch -r {0} time && printf 1234 | dd of={0} bs=1 seek={1} conv=notrunc && touch -r time {0}"
)


@pytest.mark.parametrize(
    ("source", "changed"),
    [
        ("in/model-00002-of-00002.safetensors", "in/model-00002-of-00002.safetensors"),
        ("in", "in/model-00001-of-00002.safetensors"),
        ("in", "in/model-00002-of-00002.safetensors"),
        ("in", "in/config.json"),
    ],
)
def test_an_input_that_changes_meanwhile_stops_the_run(cli, spy, folder, tmp_path, source, changed):
    (folder / "config.json").write_text('{"n": 0}     ')
    env = spy.env(REWRITE.format(changed, (tmp_path / changed).stat().st_size - 4))
    result = cli("convert", source, "out", "--to", "bf16", env=env, cwd=tmp_path, status=2)
    assert f"{changed}: the file changed while it was being read" in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "time"]


def test_a_store_through_a_mapping_stops_the_run(cli, spy, folder, tmp_path):
    shard = next(folder.glob("*.safetensors"))
    mapped = np.memmap(shard, mode="r+")
    before = shard.stat().st_mtime_ns
    mapped[-1] ^= 1
    mapped.flush()
    time.sleep(0.05)
    mapped[-1] ^= 1  # and the page stays dirty
    if shard.stat().st_mtime_ns < before + 40_000_000:
        pytest.skip("this file system keeps no times for mapped stores")
    os.mkfifo(tmp_path / "turn")

    def store():
        with (tmp_path / "turn").open("w"):
            mapped[-1] ^= 1

    threading.Thread(target=store, daemon=True).start()
    env = spy.env("cat turn")
    result = cli("convert", shard, "out", "--to", "bf16", env=env, cwd=tmp_path, status=2)
    assert "the file changed while it was being read" in result.stderr


@pytest.mark.parametrize("target", ["file", "old file", "folder", "empty folder"])
def test_the_output_reaches_the_disk_before_it_takes_its_name(cli, spy, folder, tmp_path, target):
    out = tmp_path / "out"
    (folder / "sub/empty").mkdir(parents=True)
    (folder / "sub/notes.txt").write_text("mine")
    if target == "old file":
        out.write_text("old")
    elif target == "empty folder":
        out.mkdir()
    source = folder if "folder" in target else next(folder.glob("*.safetensors"))
    cli("convert", source, out, "--to", "bfloat16", env=spy.env())
    spy.assert_durable(out)


@pytest.mark.parametrize("name", ["m.onnx", "m.GGUF", "m.pt", "m.bin", "m.npy", "config.json"])
def test_a_name_that_promises_another_format_is_refused(refusal, folder, tmp_path, name):
    for source in (folder, next(folder.glob("*.safetensors"))):
        assert "choose another name" in refusal(source, out=tmp_path / name)


def test_names_with_dots(cli, refusal, folder, tmp_path):
    assert "a folder of safetensors" in refusal(folder, out=tmp_path / "m.safetensors")
    cli("convert", folder, tmp_path / "Llama-3.1-8B", "--to", "bfloat16")
    cli("convert", next(folder.glob("*.safetensors")), tmp_path / "m.bf16", "--to", "bfloat16")


def test_a_file_and_a_folder_do_not_replace_each_other(refusal, folder, tmp_path):
    file = save(tmp_path / "file.safetensors", {"a": normal(1)})
    assert "this is a file" in refusal(folder, out=file)
    assert "not a regular file" in refusal(file, out=folder)


@pytest.mark.parametrize("as_folder", [False, True])
def test_running_out_of_space_leaves_nothing(refusal, folder, as_folder):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    source = folder if as_folder else folder / "model-00002-of-00002.safetensors"
    message = refusal(source, preexec_fn=limit)
    assert "cannot write" in message
    assert ".dtypekit" not in message


def test_private_weights_stay_private(convert, folder):
    (folder / "config.json").chmod(0o600)
    folder.chmod(0o700)
    out = convert(folder, "bfloat16")
    assert out.stat().st_mode & 0o77 == (out / "config.json").stat().st_mode & 0o77 == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("as_folder", [False, True])
def test_a_kill_leaves_nothing_that_looks_complete(cli, tmp_path, number, as_folder):
    source, outputs = tmp_path / "in", tmp_path / "outputs"
    source.mkdir()
    outputs.mkdir()
    sparse_file(source / "model.safetensors", "F64", 2**30, 2**33)
    path = source if as_folder else source / "model.safetensors"
    with subprocess.Popen(
        [cli.path, "convert", path, outputs / "out", "--to", "fp4_e2m1"],
        # A shell starts background jobs with SIGINT ignored, and the command respects that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not any(p.is_file() and p.stat().st_size for p in outputs.rglob("*")):
            assert process.poll() is None
            time.sleep(0.005)
        process.send_signal(number)
    assert process.returncode == -number
    assert not (outputs / "out").exists()
    left = [p for p in outputs.rglob("*") if p.is_file()]
    if number != signal.SIGKILL:
        assert not any(outputs.iterdir())
    for file in left:
        cli("info", file, status=2)
        file.unlink()


@pytest.mark.long
def test_more_than_2_to_the_32_values_in_little_memory(cli, tmp_path):
    count = 2**32 + 1000
    source, out = tmp_path / "in.safetensors", tmp_path / "out.safetensors"
    start = sparse_file(source, "BF16", count, 2 * count)
    with source.open("r+b") as file:
        file.seek(start + 2 * (count - 2))
        file.write(np.array([1.5, 7], BF16).tobytes())

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))

    arguments = ["convert", source, out, "--to", "float4_e2m1fn"]
    assert f"[{count - 1}] is 7" in cli(*arguments, status=1).stderr
    cli(*arguments, "--overflow", "saturate", preexec_fn=limit)
    with out.open("rb") as file:
        file.seek(-2, 2)
        assert file.read() == b"\x00\x73"
    assert cli("info", out).stdout.splitlines()[1].split()[2:5] == [f"[{count}]", "0", "6"]
    out.unlink()
