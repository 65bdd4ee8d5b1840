"""A minute of libFuzzer for each reader, with the address and undefined-behaviour sanitizers."""

import json
import re
import shlex
import shutil
import subprocess
from itertools import cycle

import numpy as np
import pytest

from checkpoint import gguf_files
from checkpoint.files import DTYPES, normal, save

READERS = {
    "safetensors": [
        "runtime/io/safetensors.cc",
        "runtime/io/file_kind.cc",
        "runtime/io/input_file.cc",
    ],
    "gguf": [
        "runtime/io/gguf.cc",
        "runtime/io/file_kind.cc",
        "runtime/io/input_file.cc",
        "-DFUZZ_GGUF",
    ],
    "npy": ["runtime/io/npy.cc", "runtime/io/input_file.cc", "-DFUZZ_NPY"],
}


def include_flags(build_dir):
    entries = json.loads((build_dir / "compile_commands.json").read_text())
    (command,) = (e["command"] for e in entries if e["file"].endswith("io/safetensors.cc"))
    words = shlex.split(command)
    system = [f"-isystem{words[i + 1]}" for i, word in enumerate(words) if word == "-isystem"]
    return [word for word in words if word.startswith("-I")] + system


def write_gguf_seeds(corpus):
    metadata = {"general.alignment": np.uint32(8), "text": "a", "texts": ["b", "c"]}
    for code, (type, dtype) in enumerate(zip(gguf_files.CODES, cycle(gguf_files.VALUE_TYPES))):
        blocks = gguf_files.Stored(type, (1, 256), bytes(gguf_files.size_bytes(type, (1, 256))))
        keys = {**metadata, "one": dtype.type(code % 2), "some": np.ones(2, dtype)}
        gguf_files.save(corpus / type, {"a": normal(3), "b": blocks}, keys)


def write_seeds(reader, corpus):
    corpus.mkdir()
    if reader == "gguf":
        write_gguf_seeds(corpus)
        return
    for code, dtype in DTYPES.items():
        array = np.ones((2, 4), np.float32).astype(dtype)
        if reader == "npy":
            np.save(corpus / code, array.T if code.startswith("I") else array)
        else:
            path = save(corpus / code, {"a": array, "b": normal(), "c": normal(0, 1)}, {"k": "v"})
            (corpus / f"{code}-bare").write_bytes(path.read_bytes()[8:])


@pytest.mark.long
@pytest.mark.parametrize("reader", READERS)
def test_no_input_crashes_a_reader(source_dir, build_dir, tmp_path, reader):
    if not shutil.which("clang++"):
        pytest.skip("libFuzzer comes with clang++")
    flags = "-std=c++20 -O1 -g -DFMT_HEADER_ONLY -fno-sanitize-recover=all"
    flags += " -fsanitize=fuzzer,address,undefined"
    sources = ["tests/checkpoint/fuzz_readers.cc", *READERS[reader]]
    command = ["clang++", *flags.split(), *include_flags(build_dir), *sources]
    subprocess.run([*command, "-o", tmp_path / "fuzz"], cwd=source_dir, check=True)
    write_seeds(reader, tmp_path / "corpus")
    result = subprocess.run(
        ["./fuzz", "corpus", "-max_total_time=60", "-timeout=20", "-rss_limit_mb=1024"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert result.returncode == 0, result.stderr[-5000:]
    print(re.findall(r"Done \d+ runs", result.stderr))
