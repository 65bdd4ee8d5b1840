"""Damaged GGUF files, kinds that cannot be read, and the limits."""

import struct

import numpy as np
import pytest

from checkpoint.files import normal
from checkpoint.gguf_files import entry, header, info, load, padded, save, save_split, text

ROW = bytes(128)
GOOD = info("a.weight", (1, 32), 0, 0)


def of_tensors(*infos, data=ROW):
    return padded(header([], infos)) + data


def of_key(type, value, key="k"):
    return header([text(key) + struct.pack("<I", type) + value])


def aligned(value):
    return header([entry("general.alignment", value)])


CASES = {
    "version 1": (header(version=1), "convert_hf_to_gguf.py"),
    "version 4": (header(version=4), "unknown GGUF version 4"),
    "version 0": (header(version=0), "unknown GGUF version 0"),
    "big-endian": (header(version=3 << 24), "gguf-convert-endian"),
    "other magic": (b"ggjt" + bytes(99), "not a GGUF file"),
    "empty": (b"", "not a GGUF file"),
    "LFS pointer": (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "LFS"),
    "many tensors": (b"GGUF" + struct.pack("<IQQ", 3, 2**63, 2**63), "the limit is 1000000"),
    "many keys": (b"GGUF" + struct.pack("<IQQ", 3, 1, 10**6), "the limit is 1000000"),
    "long key": (header([struct.pack("<Q", 2**64 - 1)]), "key number 1: the header reaches past"),
    "long string": (of_key(8, struct.pack("<Q", 2**40)), 'key "k": the header reaches past'),
    "long array": (of_key(9, struct.pack("<IQ", 10, 2**61)), "the header reaches past"),
    "many strings": (of_key(9, struct.pack("<IQ", 8, 2**60)) + ROW, "the header reaches past"),
    "nested array": (of_key(9, struct.pack("<IQ", 9, 1)), "nested arrays"),
    "type of value": (of_key(13, ROW), "unknown type of value 13"),
    "empty key": (of_key(0, b"1", ""), "must not be empty"),
    "key twice": (header([entry("k", "v")] * 2), 'key "k": duplicate name'),
    "alignment 0": (aligned(np.uint32(0)), "power of two"),
    "alignment 24": (aligned(np.uint32(24)), "power of two"),
    "alignment 2^31": (aligned(np.uint32(2**31)), "up to 16777216"),
    "alignment as a byte": (aligned(np.uint8(32)), "must be a uint32"),
    "tensor twice": (of_tensors(GOOD, GOOD), 'tensor "a.weight": duplicate name'),
    "long name": (of_tensors(info("a" * 256, (32,), 0, 0)), "the limit is 255 bytes"),
    "name in Latin-1": (of_tensors(info(b"\xe9", (32,), 0, 0)), "not valid UTF-8"),
    "five axes": (of_tensors(info("a", (1,) * 5, 0, 0)), "5 dimensions"),
    "overflowing shape": (of_tensors(info("a", (2**32, 2**32), 0, 0)), "is too large"),
    "large and empty": (of_tensors(info("a", (2**40, 0, 2**40), 0, 0)), "is too large"),
    "retired type": (of_tensors(info("a", (32,), 31, 0)), "unknown type 31"),
    "count of types": (of_tensors(info("a", (32,), 44, 0)), "unknown type 44"),
    "grid type": (of_tensors(info("a", (256,), 17, 0)), "IQ2_XS.*llama-quantize --allow-req"),
    "type of activations": (of_tensors(info("a", (32,), 9, 0)), "cannot read GGML_TYPE_Q8_1"),
    "ragged rows": (of_tensors(info("a", (2, 16), 2, 0)), "not whole q4_0 blocks of 32"),
    "scalar in blocks": (of_tensors(info("a", (), 2, 0)), "not whole q4_0 blocks"),
    "overlap": (of_tensors(GOOD, info("b", (8,), 0, 96)), "offset is 96, but must be 128"),
    "gap": (of_tensors(info("a", (8,), 0, 32)), "offset is 32, but must be 0"),
    "cut data": (of_tensors(GOOD, data=ROW[1:]), 'tensor "a.weight" reaches past'),
}


@pytest.mark.parametrize("case", CASES)
def test_refuses(refusal, tmp_path, case):
    content, expected = CASES[case]
    (tmp_path / "in.gguf").write_bytes(content)
    message = refusal(tmp_path / "in.gguf", out=tmp_path / "out.gguf")
    assert "in.gguf" in message
    assert all(part in message for part in expected.split(".*")), message


def test_refuses_a_file_cut_anywhere(refusal, tmp_path):
    path = save(tmp_path / "in.gguf", {"a.weight": normal(2, 8)}, {"k": ["x", "y"]})
    content = path.read_bytes()
    for size in range(4, len(content), 9):
        path.write_bytes(content[:size])
        assert "cut short" in refusal(path, out=tmp_path / "out.gguf")


def test_refuses_a_large_header_without_reading_it(cli, tmp_path):
    path = tmp_path / "in.gguf"
    path.write_bytes(of_key(9, struct.pack("<IQ", 0, 10**9)))
    with path.open("r+b") as file:
        file.truncate(2 * 10**9)
    assert "the limit is 100000000 bytes" in cli("info", path, status=2).stderr


def test_the_last_tensor_needs_no_padding(convert, tmp_path):
    path = save(tmp_path / "in.gguf", {"a": normal(3)})
    expected = load(path)[0]
    path.write_bytes(path.read_bytes()[:-20])
    assert load(convert(path, "q8_0"))[0] == expected


@pytest.fixture
def parts(tmp_path):
    tensors = [{f"{name}.weight": normal(2, 32)} for name in "abc"]
    return save_split(tmp_path / "in", tensors, {"general.architecture": "llama"})


def rewrite(path, tensors=None, **changes):
    own, metadata = load(path)
    changes = {key.replace("_", "."): value for key, value in changes.items()}
    save(path, own if tensors is None else tensors, metadata | changes)


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda parts: parts[2].unlink(), "model-00003-of-00003.gguf is missing"),
        (lambda parts: rewrite(parts[1], split_no=np.uint16(2)), "says that it is part 3 of 3"),
        (lambda parts: rewrite(parts[1], split_count=np.uint16(4)), "says that it is part 2 of 4"),
        (lambda parts: rewrite(parts[1], {}), "3 tensors, but its parts have 2"),
        (lambda parts: rewrite(parts[1], {"a.weight": normal(1)}), "duplicate name"),
        (lambda parts: save(parts[1], {"b.weight": normal(1)}), "is a whole model"),
        (lambda parts: rewrite(parts[0], split_count=np.uint32(2**31)), "the limit is"),
    ],
)
def test_refuses_parts_that_do_not_belong_together(refusal, parts, tmp_path, damage, expected):
    damage(parts)
    assert expected in refusal(parts[0], out=tmp_path / "out.gguf")


def test_refuses_a_renamed_part(refusal, parts, tmp_path):
    renamed = parts[0].rename(tmp_path / "model.gguf")
    assert "-00001-of-00003.gguf" in refusal(renamed, out=tmp_path / "out.gguf")
