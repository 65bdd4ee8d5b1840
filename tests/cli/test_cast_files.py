"""`dtypekit cast` loses nothing: failures, links, permissions, pipes and signals."""

import bz2
import collections
import gzip
import io
import lzma
import os
import pickle
import resource
import signal
import stat
import subprocess
import tarfile
import time
import zipfile

import numpy as np
import pytest

from checkpoint.files import framed

VALUES = np.arange(300_001, dtype=np.float32) % 100
RAW = ["cast", "--from", "float32", "--to", "int8"]
RESULT = VALUES.astype(np.int8).tobytes()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    VALUES.tofile("in.bin")
    old_mask = os.umask(0o022)
    yield tmp_path
    os.umask(old_mask)
    assert not list(tmp_path.rglob(".dtypekit*"))


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_late_bad_value_leaves_the_old_output(cli, folder):
    np.append(VALUES, np.float32(128)).tofile("in.bin")
    (folder / "out.bin").write_text("old")
    assert "[300001] is 128" in cli(*RAW, "in.bin", "out.bin", status=1).stderr
    assert (folder / "out.bin").read_text() == "old"


def test_a_failed_write_leaves_the_old_output(cli, folder):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    (folder / "out.bin").write_text("old")
    result = cli(*RAW, "in.bin", "out.bin", status=2, preexec_fn=limit)
    assert "out.bin: cannot write" in result.stderr
    assert (folder / "out.bin").read_text() == "old"


def test_a_signal_leaves_the_old_output(cli, folder):
    (folder / "out.bin").write_text("old")
    with subprocess.Popen([cli.path, *RAW, "-", "out.bin"], stdin=subprocess.PIPE) as process:
        process.stdin.write(VALUES.tobytes())
        process.stdin.flush()
        while process.poll() is None and not list(folder.glob(".dtypekit*")):
            time.sleep(0.01)
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert (folder / "out.bin").read_text() == "old"


def test_the_input_can_be_replaced(cli, folder):
    assert "lose" in cli(*RAW, "--count", 5, "in.bin", "./in.bin", status=2).stderr
    cli("cast", "--from", "float32", "--to", "float64", "in.bin", "./in.bin")
    assert (folder / "in.bin").read_bytes() == VALUES.astype(np.float64).tobytes()


def zipped():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("model/data/0", RESULT)
    return file.getvalue()


# What torch.save wrote first, before it took to zip archives.
TORCH_MAGIC = 0x1950A86A20F9469CFC6C
OTHER_FORMATS = {
    "zip": zipped(),
    **{f"torch {n}": pickle.dumps(TORCH_MAGIC, n) + RESULT for n in (2, 4)},
    **{f"pickled dict {n}": pickle.dumps({"w": [1.0]}, n) for n in (2, 3, 4, 5)},
    **{f"pickled list {n}": pickle.dumps([1.0], n) for n in (2, 3)},
    **{f"pickled object {n}": pickle.dumps(collections.OrderedDict(w=1), n) for n in (2, 3)},
    **{f"pickled array {n}": pickle.dumps(VALUES, n) for n in (2, 5)},
    "safetensors": framed({"w": {"dtype": "U8", "shape": [1], "data_offsets": [0, 1]}}, b"1"),
    "gguf": b"GGUF\3\0\0\0" + bytes(16),
    "tar": tarfile.TarInfo("model").tobuf(),
    "gzip": gzip.compress(RESULT),
    "bzip2": bz2.compress(RESULT),
    "xz": lzma.compress(RESULT),
}


@pytest.mark.parametrize("kind", OTHER_FORMATS)
def test_another_format_is_known_by_its_content(cli, folder, kind):
    content = OTHER_FORMATS[kind] + bytes(len(OTHER_FORMATS[kind]) % 2)
    (folder / "model.bin").write_bytes(content)
    widen = ["cast", "--from", "bfloat16", "--to", "float32"]
    assert "--in-format raw" in cli(*widen, "model.bin", "model.bin", status=2).stderr
    assert (folder / "model.bin").read_bytes() == content
    cli(*widen, "-", "-", input=content, text=False, status=2)
    forced = cli(*widen, "--in-format", "raw", "model.bin", "-", text=False).stdout
    assert len(forced) == 2 * len(content)


def test_a_count_leaves_the_rest_of_standard_input(cli, folder):
    with (folder / "in.bin").open("rb") as shared:
        parts = [cli(*RAW, "--count", 5, "-", "-", stdin=shared, text=False).stdout for _ in "ab"]
    assert b"".join(parts) == RESULT[:10]


@pytest.mark.parametrize("target", ["out.bin", "in.bin"])
def test_an_input_that_changes_meanwhile_stops_the_run(cli, spy, folder, target):
    env = spy.env("dd if=/dev/zero of=in.bin bs=1200004 count=1 conv=notrunc")
    result = cli(*RAW, "--threads", 1, "in.bin", target, env=env, status=2)
    assert "in.bin: the file changed while it was being read" in result.stderr
    assert list(folder.iterdir()) == [folder / "in.bin"]
    assert (folder / "in.bin").read_bytes() == bytes(VALUES.nbytes)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_mapped_input_that_shrinks_stops_the_run(cli, spy, folder, threads):
    np.save("in.npy", np.ones((2500, 2000), np.float32, order="F"))
    arguments = ["cast", "--to", "int8", "--threads", threads, "in.npy", "out"]
    result = cli(*arguments, env=spy.env("truncate -s 4096 in.npy"), status=2)
    assert result.stderr.startswith("in.npy: the file was cut short")
    assert not (folder / "out").exists()


@pytest.mark.parametrize("target", ["new", "old", "in.bin"])
def test_the_output_reaches_the_disk_before_it_takes_its_name(cli, spy, folder, target):
    (folder / "old").write_text("old")
    cli(*RAW, "in.bin", target, env=spy.env())
    spy.assert_durable(folder / target)


@pytest.mark.parametrize("exists", [True, False])
def test_a_symbolic_link_is_written_through(cli, folder, exists):
    (folder / "links").mkdir()
    (folder / "links/out").symlink_to("../target")
    if exists:
        (folder / "target").write_text("old")
    cli(*RAW, "in.bin", "links/out")
    assert (folder / "links/out").is_symlink()
    assert (folder / "target").read_bytes() == RESULT


def test_permissions(cli, folder):
    cli(*RAW, "in.bin", "public")
    (folder / "in.bin").chmod(0o400)
    cli(*RAW, "in.bin", "private")
    (folder / "kept").touch()
    (folder / "kept").chmod(0o660)
    cli(*RAW, "in.bin", "kept")
    assert [mode(folder / name) for name in ["public", "private", "kept"]] == [0o644, 0o600, 0o660]


def test_anothers_or_a_read_only_output(cli, folder):
    out = folder / "out"
    out.touch(0o444)
    if os.geteuid() == 0:
        os.chown(out, 12345, 23456)
        cli(*RAW, "in.bin", out)
        assert (out.stat().st_uid, out.stat().st_gid, out.read_bytes()) == (12345, 23456, RESULT)
    else:
        assert "Permission denied" in cli(*RAW, "in.bin", out, status=2).stderr


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("absent", "out", "absent: cannot open: No such file"),
        (".", "out", ".: cannot read: Is a directory"),
        ("in.bin", ".", ".: cannot write: Is a directory"),
        ("in.bin", "absent/out", "absent/out: cannot create a file in"),
        ("in.bin", "out.npz", "--out-format raw"),
    ],
)
def test_bad_paths(cli, source, target, message):
    assert message in cli(*RAW, source, target, status=2).stderr


def test_raw_pipes(cli):
    def run(*args, **options):
        return cli(*RAW, *args, **{"input": VALUES.tobytes(), "text": False, **options})

    assert run("-", "-").stdout == RESULT
    assert run("--json", "/dev/stdin", "/dev/stdout").stdout == RESULT
    run("-", "out.npy")
    assert np.load("out.npy").tobytes() == RESULT
    assert b"--count" in run("--out-format", "npy", "-", "-", status=2).stderr
    assert b"cut short" in run("--count", 400_000, "-", "out", status=2).stderr
    assert b"whole number" in run("-", "out", input=bytes(7), status=2).stderr


def test_npy_pipes(cli):
    def run(array, *args, edit=bytes, status=0):
        file = io.BytesIO()
        np.save(file, array)
        content = edit(file.getvalue())
        return cli("cast", "--to", "int8", "-", *args, input=content, text=False, status=status)

    assert np.load(io.BytesIO(run(VALUES, "-").stdout)).tobytes() == RESULT
    assert b"cut short" in run(VALUES, "out", edit=lambda b: b[:-4], status=2).stderr
    assert b"several arrays" in run(VALUES, "out", edit=lambda b: b * 2, status=2).stderr
    assert b"not a pipe" in run(np.ones((2, 3), order="F"), "out", status=2).stderr


@pytest.mark.parametrize("target", ["-", "/dev/stdout"])
def test_output_that_the_shell_appends_is_not_replaced(cli, folder, target):
    (folder / "log").write_bytes(b"old")
    with (folder / "log").open("ab") as log:
        subprocess.run([cli.path, *RAW, "in.bin", target], stdout=log, check=True)
    assert (folder / "log").read_bytes() == b"old" + RESULT


def test_a_named_pipe_is_not_replaced(cli, folder):
    os.mkfifo("pipe")
    with subprocess.Popen([cli.path, *RAW, "in.bin", "pipe"]):
        assert (folder / "pipe").read_bytes() == RESULT
    assert (folder / "pipe").is_fifo()


def test_memory_does_not_grow_with_the_file(cli, folder):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (64 << 20, 64 << 20))

    os.truncate("in.bin", 256 << 20)
    cli(*RAW, "--threads", 2, "in.bin", "out", preexec_fn=limit)
    assert (folder / "out").stat().st_size == 64 << 20
