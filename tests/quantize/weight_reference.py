"""Each weight format decoded by hand, as its own library describes it. This reads no schema."""

import re

import ml_dtypes
import numpy as np

F32 = np.float32
IQ4 = F32([-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113])
FP4 = F32([0, 0.5, 1, 1.5, 2, 3, 4, 6, 0, -0.5, -1, -1.5, -2, -3, -4, -6])
# Values and bytes.
RECORDS = {
    "q4_0": (32, 18), "q4_1": (32, 20), "q5_0": (32, 22), "q5_1": (32, 24), "q8_0": (32, 34),
    "q2_k": (256, 84), "q3_k": (256, 110), "q4_k": (256, 144), "q5_k": (256, 176),
    "q6_k": (256, 210), "iq4_nl": (32, 18), "iq4_xs": (256, 136), "tq1_0": (256, 54),
    "tq2_0": (256, 66), "ggml_mxfp4": (32, 17), "ggml_nvfp4": (64, 36), "q1_0": (128, 18),
    "q2_0": (64, 18),
}  # fmt: skip


def runs(data, bits, run):
    """Value j of a run is in byte j % run, at bit bits * (j // run)."""
    shifts = np.arange(0, 8, bits).reshape(-1, 1)
    return (data.reshape(len(data), -1, 1, run) >> shifts & 2**bits - 1).reshape(len(data), -1)


def each(numbers, count):
    return np.repeat(F32(numbers), count, axis=-1)


def k_scales(b):
    b = b.astype(int)
    scales = np.hstack([b[:, :4] & 63, b[:, 8:] & 15 | b[:, :4] >> 6 << 4])
    return scales, np.hstack([b[:, 4:8] & 63, b[:, 8:] >> 4 | b[:, 4:8] >> 6 << 4])


def record(name, data):
    r = data.reshape(-1, RECORDS[name][1])

    def half(at):
        return F32(r[:, at : at + 2].copy().view("<f2"))

    match name:
        case "q4_0":
            return F32(runs(r[:, 2:], 4, 16) - 8) * half(0)
        case "q4_1":
            return F32(runs(r[:, 4:], 4, 16)) * half(0) + half(2)
        case "q5_0":
            return F32(runs(r[:, 6:], 4, 16) + 16 * runs(r[:, 2:6], 1, 1) - 16) * half(0)
        case "q5_1":
            return F32(runs(r[:, 8:], 4, 16) + 16 * runs(r[:, 4:8], 1, 1)) * half(0) + half(2)
        case "q8_0":
            return F32(r[:, 2:].view(np.int8)) * half(0)
        case "q2_k":
            scale, low = half(80) * each(r[:, :16] & 15, 16), half(82) * each(r[:, :16] >> 4, 16)
            return scale * F32(runs(r[:, 16:80], 2, 32)) - low
        case "q3_k":
            scales = runs(r[:, 96:104], 4, 8) + 16 * runs(r[:, 104:108], 2, 4) - 32
            q = runs(r[:, 32:96], 2, 32) + 4 * runs(r[:, :32], 1, 32) - 4
            return half(108) * each(scales, 16) * F32(q)
        case "q4_k" | "q5_k":
            scales, lows = k_scales(r[:, 4:16])
            q = runs(r[:, -128:], 4, 32) + (16 * runs(r[:, 16:48], 1, 32) if name == "q5_k" else 0)
            return half(0) * each(scales, 32) * F32(q) - half(2) * each(lows, 32)
        case "q6_k":
            q = runs(r[:, :128], 4, 64) + 16 * runs(r[:, 128:192], 2, 32) - 32
            return half(208) * each(r[:, 192:208].view(np.int8), 16) * F32(q)
        case "iq4_nl":
            return half(0) * IQ4[runs(r[:, 2:], 4, 16)]
        case "iq4_xs":
            scales = runs(r[:, 4:8], 4, 1) + 16 * runs(r[:, 2:4], 2, 1) - 32
            return half(0) * each(scales, 32) * IQ4[runs(r[:, 8:], 4, 16)]
        case "tq1_0":
            parts = (r[:, :32], 5), (r[:, 32:48], 5), (r[:, 48:52], 4)
            q = [b.astype(int) * 3**t % 256 * 3 >> 8 for b, count in parts for t in range(count)]
            return F32(np.hstack(q) - 1) * half(52)
        case "tq2_0":
            return F32(runs(r[:, :64], 2, 32) - 1) * half(64)
        case "ggml_mxfp4":
            return F32(FP4[runs(r[:, 1:], 4, 16)] * 2.0 ** (r[:, :1].astype(int) - 127))
        case "ggml_nvfp4":
            exponent, mantissa = r[:, :4].astype(int) >> 3 & 15, r[:, :4] & 7
            scales = (mantissa + 8 * (exponent > 0)) * 2.0 ** (np.maximum(exponent, 1) - 10)
            return FP4[runs(r[:, 4:], 4, 8)] * each(np.where(r[:, :4] == 127, 0, scales), 16)
        case "q1_0":
            return F32(2 * runs(r[:, 2:], 1, 1) - 1) * half(0)
        case "q2_0":
            return F32(runs(r[:, 2:], 2, 1) - 1) * half(0)


def stream(words, bits, count):
    """The first `count` codes of each row."""
    data = np.ascontiguousarray(words).view(np.uint8).reshape(len(words), -1)
    digits = np.unpackbits(data, axis=1, bitorder="little")[:, : bits * count]
    return digits.reshape(len(words), count, bits) @ 2 ** np.arange(bits)


def dynamic_map():
    """bitsandbytes' signed dynamic codebook of 8 bits, to within a last place."""
    values = [0, 1]
    for i in range(7):
        edges = np.linspace(0.1, 1, 2**i + 1)
        middles = (edges[:-1] + edges[1:]) / 2 * 10.0 ** (i - 6)
        values += [*middles, *-middles]
    return F32(sorted(values))


def decode(name, tensors, shape, block):
    """The float32 matrix. bitsandbytes' formats also need their codebooks among the tensors."""
    t, (rows, columns) = tensors, shape
    if name in RECORDS:
        return record(name, t["data"]).reshape(shape)
    if "absmax" in t:
        scales = t["absmax"]
        if name.endswith("_dq"):
            outer = each(t["nested_absmax"], 256)[: len(scales)]
            scales = t["nested_quant_map"][scales] * outer + t["nested_offset"]
        codes = np.stack([t["weight"] >> 4, t["weight"] & 15], axis=1).ravel()[: rows * columns]
        return (t["quant_map"][codes] * each(scales, block)[: rows * columns]).reshape(shape)

    bits = 4 if name == "awq" else int(re.search(r"\d", name)[0])
    groups, count = np.arange(columns) // block, -(-columns // block)
    if name.startswith("gptq"):
        zeros = (stream(t["qzeros"], bits, rows) + (not name.endswith("_v2"))) % 2**bits
        groups = t.get("g_idx", groups)
        q = stream(t["qweight"].T, bits, columns)
        return F32(q - zeros[groups].T) * F32(t["scales"][groups].T)
    if name == "awq":
        order = np.arange(rows) // 8 * 8 + np.argsort([0, 2, 4, 6, 1, 3, 5, 7])[np.arange(rows) % 8]
        q, zeros = (stream(t[k], 4, -(-rows // 8) * 8)[:, order] for k in ("qweight", "qzeros"))
        return (F32(q - zeros[groups]) * F32(t["scales"][groups])).T
    if name.startswith("mlx"):
        real = t["scales"].dtype
        assert real in (np.float16, np.float32, ml_dtypes.bfloat16)
        q = stream(t["weight"], bits, columns).astype(real)
        return F32(q * t["scales"][:, groups] + t["biases"][:, groups])
    zeros = np.full((rows, count), 2 ** (bits - 1))
    if "weight_zero_point" in t:
        zeros = stream(t["weight_zero_point"].T, bits, rows).T
    elif "zero_points" in t:
        zeros = t["zero_points"] if name.endswith("_fzp") else stream(t["zero_points"], bits, count)
    q = stream(t["B"] if "B" in t else t["weight_packed"], bits, columns)
    scales = t["scales"] if "B" in t else t["weight_scale"]
    if name.endswith("_fzp"):
        return F32(q) * F32(scales[:, groups]) - F32(zeros[:, groups]) * F32(scales[:, groups])
    return (F32(q) - F32(zeros[:, groups])) * F32(scales[:, groups])
