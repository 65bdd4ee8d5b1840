"""Writes and reads GGUF with NumPy alone, following the format's description."""

import math
import struct
from typing import NamedTuple

import numpy as np

from checkpoint.files import BF16, E4M3
from quantize.weight_reference import RECORDS, record

CODES = {
    "float32": 0, "float16": 1, "q4_0": 2, "q4_1": 3, "q5_0": 6, "q5_1": 7, "q8_0": 8, "q2_k": 10,
    "q3_k": 11, "q4_k": 12, "q5_k": 13, "q6_k": 14, "iq4_nl": 20, "iq4_xs": 23, "int8": 24,
    "int16": 25, "int32": 26, "int64": 27, "float64": 28, "bfloat16": 30, "tq1_0": 34, "tq2_0": 35,
    "ggml_mxfp4": 39, "ggml_nvfp4": 40, "q1_0": 41, "q2_0": 42, "float8_e4m3fn": 43,
}  # fmt: skip
NAMES = {code: name for name, code in CODES.items()}
# A value of metadata is a str, a NumPy scalar or array, or a list of str.
VALUE_TYPES = {
    np.dtype(name): code
    for code, name in enumerate(
        ["u1", "i1", "u2", "i2", "u4", "i4", "f4", "?", "-", "-", "u8", "i8", "f8"]
    )
    if name != "-"
}
STRING, ARRAY = 8, 9


class Stored(NamedTuple):
    type: str
    shape: tuple  # in values, the slowest axis first
    data: bytes

    def values(self):
        if self.type in RECORDS:
            blocks = np.frombuffer(self.data, np.uint8).reshape(-1, RECORDS[self.type][1])
            return record(self.type, blocks).reshape(self.shape)
        dtype = {"bfloat16": BF16, "float8_e4m3fn": E4M3}.get(self.type, self.type)
        return np.frombuffer(self.data, dtype).reshape(self.shape)


def stored(tensor):
    if isinstance(tensor, Stored):
        return tensor
    return Stored(tensor.dtype.name, tensor.shape, tensor.tobytes())


def size_bytes(type, shape):
    if type in RECORDS:
        return math.prod(shape) // RECORDS[type][0] * RECORDS[type][1]
    return math.prod(shape) * Stored(type, (0,), b"").values().itemsize


def text(string):
    data = string if isinstance(string, bytes) else string.encode()
    return struct.pack("<Q", len(data)) + data


def entry(key, value):
    if isinstance(value, str):
        return text(key) + struct.pack("<I", STRING) + text(value)
    if isinstance(value, list):
        head = struct.pack("<IIQ", ARRAY, STRING, len(value))
        return text(key) + head + b"".join(map(text, value))
    code = VALUE_TYPES[value.dtype]
    head = struct.pack("<IIQ", ARRAY, code, len(value)) if value.ndim else struct.pack("<I", code)
    return text(key) + head + value.tobytes()


def info(name, shape, code, offset):
    return text(name) + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape[::-1], code, offset)


def padded(data, alignment=32):
    return data + bytes(-len(data) % alignment)


def header(entries=(), infos=(), version=3):
    counts = struct.pack("<IQQ", version, len(infos), len(entries))
    return b"GGUF" + counts + b"".join(entries) + b"".join(infos)


def save(path, tensors, metadata=None, version=3):
    metadata = {"general.architecture": "llama"} if metadata is None else metadata
    alignment = int(metadata.get("general.alignment", 32))
    infos, data = [], bytearray()
    for name, tensor in tensors.items():
        type, shape, content = stored(tensor)
        infos.append(info(name, shape, CODES[type], len(data)))
        data += padded(content, alignment)
    entries = [entry(key, value) for key, value in metadata.items()]
    path.write_bytes(padded(header(entries, infos, version), alignment) + data)
    return path


def save_split(folder, parts, metadata, stem="model"):
    """As llama-gguf-split does. Returns the paths."""
    folder.mkdir(exist_ok=True)
    return [
        save(
            folder / f"{stem}-{number + 1:05}-of-{len(parts):05}.gguf",
            tensors,
            {
                **(metadata if number == 0 else {}),
                "split.no": np.uint16(number),
                "split.count": np.uint16(len(parts)),
                "split.tensors.count": np.int32(sum(map(len, parts))),
            },
        )
        for number, tensors in enumerate(parts)
    ]


def load(path):
    """The tensors and the metadata. It demands what ggml does, and zeros as padding."""
    content, position = path.read_bytes(), 0

    def take(size):
        nonlocal position
        position += size
        assert position <= len(content)
        return content[position - size : position]

    def number(size):
        return int.from_bytes(take(size), "little")

    def string():
        return take(number(8)).decode()

    def value(code, count=None):
        if code == ARRAY:
            return value(number(4), number(8))
        if code == STRING:
            return string() if count is None else [string() for _ in range(count)]
        (dtype,) = (dtype for dtype, own in VALUE_TYPES.items() if own == code)
        array = np.frombuffer(take(dtype.itemsize * (1 if count is None else count)), dtype)
        return array[0] if count is None else array

    assert take(4) == b"GGUF" and number(4) == 3
    num_tensors, num_keys = number(8), number(8)
    metadata = {string(): value(number(4)) for _ in range(num_keys)}
    infos = [
        (string(), [number(8) for _ in range(number(4))], NAMES[number(4)], number(8))
        for _ in range(num_tensors)
    ]
    alignment = int(metadata.get("general.alignment", 32))
    if infos or position < len(content):
        assert not any(take(-position % alignment))
    start, tensors = position, {}
    for name, sizes, type, offset in infos:
        assert offset == position - start
        assert type not in RECORDS or sizes[0] % RECORDS[type][0] == 0
        tensors[name] = Stored(type, tuple(sizes[::-1]), take(size_bytes(type, sizes)))
        assert not any(take(-position % alignment))
    assert (position, len(metadata), len(tensors)) == (len(content), num_keys, num_tensors)
    return tensors, metadata


def types_of(path):
    return {name: tensor.type for name, tensor in load(path)[0].items()}


def random_blocks(type, *shape):
    """Random records whose values are finite and of modest size."""
    block, size = RECORDS[type]
    count = math.prod(shape) // block
    candidates = np.random.default_rng(count).integers(0, 256, (64 + 16 * count, size), np.uint8)
    with np.errstate(all="ignore"):
        is_modest = np.abs(record(type, candidates)).max(1) < 100
    return Stored(type, shape, candidates[is_modest][:count].tobytes())


def language_model(layers, architecture="llama", experts=0, tied=False, width=256, kv_heads=4):
    """The tensors and metadata of a random model. As "llama", llama.cpp can run it."""
    rng = np.random.default_rng(0)
    pool = (rng.standard_normal(max(experts, 1) * width * width + 999) / 16).astype(BF16)

    def matrix(*shape):
        return pool[rng.integers(999) :][: math.prod(shape)].reshape(shape)

    norm, heads, kv_size = np.ones(width, np.float32), 8, width // 8 * kv_heads
    tensors = {"token_embd.weight": matrix(64, width), "output_norm.weight": norm}
    if not tied:
        tensors["output.weight"] = matrix(64, width)
    for layer in range(layers):
        own = {"attn_norm": norm, "ffn_norm": norm, "attn_output": matrix(width, width)}
        own |= {"attn_q": matrix(width, width)}
        own |= {name: matrix(kv_size, width) for name in ("attn_k", "attn_v")}
        for name in ("ffn_gate", "ffn_up", "ffn_down"):
            if experts:
                own[f"{name}_exps"] = matrix(experts, width, width)
                own["ffn_gate_inp"] = np.float32(matrix(experts, width))
            else:
                own[name] = matrix(width, width)
        tensors |= {f"blk.{layer}.{name}.weight": array for name, array in own.items()}
    counts = {
        "block_count": layers, "context_length": 64, "vocab_size": 64, "embedding_length": width,
        "feed_forward_length": width, "attention.head_count": heads,
        "attention.head_count_kv": kv_heads, "expert_count": experts,
        "expert_used_count": min(experts, 2),
    }  # fmt: skip
    metadata = {"general.architecture": architecture, "tokenizer.ggml.model": "none"}
    metadata |= {f"{architecture}.{key}": np.uint32(count) for key, count in counts.items()}
    for key in ("layer_norm_rms_epsilon", "layer_norm_epsilon"):
        metadata[f"{architecture}.attention.{key}"] = np.float32(1e-5)
    return tensors, metadata
