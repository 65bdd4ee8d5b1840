"""Layouts drawn at random and loaded at run time, against a decoder that reads the same entry."""

import json

import ml_dtypes
import numpy as np
import pytest

WIDE = {"float16": np.float16, "bfloat16": ml_dtypes.bfloat16, "float32": np.float32}
ORDERS = [{}, {"transposed": True}, {"along": "column"}, {"along": "column", "transposed": True}]


class Drawing:
    """An entry with a record or tensors, any widths, codebooks, nested scales and any offset."""

    def __init__(self, random):
        self.random = random
        self.is_record = random.random() < 0.5
        self.is_flat = random.random() < 0.2
        size = self.pick([8, 24, 32, 40, 96, 256, 1024] if self.is_record else [1, 3, 16, 20, 128])
        self.places = {}
        per = self.divisor(size) if self.is_record else size
        self.entry = {"id": 1000, "block_size": size, "element": self.narrow("q", size)}
        for key in ["scale", *self.pick([[], ["zero"], ["bias"], ["min"]])]:
            self.entry[key] = self.operand(key, size // per)
            if self.is_record:
                self.entry[key]["per"] = per
        if not self.is_record and not self.is_flat and random.random() < 0.3:
            self.places["groups"] = {"dtype": "int32"}
            self.entry["groups"] = "groups"
        self.entry["record" if self.is_record else "tensors"] = self.places
        columns = size * self.pick([1, 5]) if self.is_record else self.pick([1, 7, 64, 700])
        self.shape = self.pick([1, 3, 70]), columns

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def divisor(self, n):
        return self.pick([d for d in range(1, n + 1) if n % d == 0 and n // d <= 64])

    def place(self, name, size_bytes, dtype):
        order = {"along": "all"} if self.is_flat else self.pick(ORDERS)
        self.places[name] = size_bytes if self.is_record else {"dtype": dtype} | order

    def narrow(self, name, count):
        bits = self.pick([b for b in range(1, 9) if count * b % 8 == 0 or not self.is_record])
        self.place(name, count * bits // 8, self.pick(["uint8", "uint16", "int32"]))
        operand = {"in": name, "bits": bits}
        if self.is_record and 8 % bits == 0:
            operand["run"] = self.places[name] // self.divisor(self.places[name])
        if self.random.random() < 0.3:
            operand["codebook"] = self.random.standard_normal(1 << bits).round(3).tolist()
        return operand

    def wide(self, name, count):
        dtype = self.pick(list(WIDE))
        self.place(name, count * np.dtype(WIDE[dtype]).itemsize, dtype)
        return {"in": name, "dtype": dtype}

    def operand(self, name, count):
        if self.random.random() < 0.5:
            return self.wide(name, count)
        operand = self.narrow(name, count)
        if name != "zero":
            per = self.divisor(count) if self.is_record else self.pick([1, 3, 256])
            operand["scale"] = self.wide(f"{name}_scale", count // per) | {"per": per}
        return operand


def numbers(lines, operand, count):
    """The first `count` of each line of words."""
    lines = np.ascontiguousarray(lines).view(np.uint8)
    if "dtype" in operand:
        return np.float32(lines.view(WIDE[operand["dtype"]])[:, :count])
    bits, run = operand["bits"], operand.get("run")
    j = np.arange(count)
    first = j * bits
    if run:
        repeat, j = np.divmod(j, run * 8 // bits)
        first = 8 * (repeat * run + j % run) + bits * (j // run)
    stream = np.unpackbits(lines, axis=1, bitorder="little").astype(int)
    codes = sum(stream[:, first + bit] << bit for bit in range(bits))
    return np.float32(operand.get("codebook", range(1 << bits)))[codes]


def decode(drawing, tensors):
    entry, places = drawing.entry, drawing.places
    rows, columns = drawing.shape
    if drawing.is_record:
        ends = np.cumsum(list(places.values()))
        fields = np.split(tensors["data"].reshape(-1, ends[-1]), ends[:-1], axis=1)
        tensors, columns = dict(zip(places, fields, strict=True)), entry["block_size"]
    elif drawing.is_flat:
        columns *= rows

    def stored(operand, count):
        lines = np.atleast_2d(tensors[operand["in"]])
        order = {} if drawing.is_record else places[operand["in"]]
        lines = lines.T if order.get("transposed") else lines
        if order.get("along") == "column":
            return numbers(lines, operand, rows).T
        return numbers(lines, operand, count)

    def spread(operand, count, groups=None):
        per = operand.get("per", entry["block_size"])
        own = -(-count // per)
        values = stored(operand, own)
        if "scale" in operand:
            values = values * spread(operand["scale"], own)
        return values[:, np.arange(count) // per if groups is None else groups]

    values = stored(entry["element"], columns)
    steps = {"zero": np.subtract, "scale": np.multiply, "bias": np.add, "min": np.subtract}
    for key, step in steps.items():
        if key in entry:
            values = step(values, spread(entry[key], columns, tensors.get("groups")))
    return values.reshape(drawing.shape)


@pytest.mark.parametrize("seed", range(4))
def test_random_layouts_decode_as_their_entries_say(dk, seed):
    random = np.random.default_rng(seed)
    for _ in range(25):
        drawing = Drawing(random)
        schema = json.dumps({"extends": "builtin", "block_formats": {"drawn": drawing.entry}})
        x = np.float32(random.standard_normal(drawing.shape))
        q = dk.quantize(x, "drawn", registry=dk.Registry.parse(schema))
        assert np.isfinite(q.dequantize()).all(), schema
        for name, array in q.tensors.items():
            if name == "groups":
                random.shuffle(array)
            else:
                data = array.view(np.uint8)
                data[...] = random.integers(0, 256, data.shape)
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(q.dequantize(), decode(drawing, q.tensors), schema)
