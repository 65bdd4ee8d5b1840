"""The weight formats beside the libraries that define them: speed on one thread, and error."""

import ctypes
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import torch
import weight_peers as peers
from library import BUILD, Contenders, Row, pointer, race, repeated

import dtypekit

DECODE, ENCODE, SEARCH, COPY = range(4)
INVENTED = Path(__file__).resolve().parents[2] / "tests/quantize/invented.yaml"
TIMED = [
    *peers.GGUF,
    *("nf4", "nf4_dq", "bnb_fp4", "gptq4", "gptq3", "awq", "ct_int4", "ct_int4_zp"),
    *("mlx4", "mlx3", "nbits4", "pair3"),
]
timers = ctypes.CDLL(str(BUILD / "lib/libweights_bench.so"))
for function in (timers.PrepareWeights, timers.RepeatWeights, timers.MultiplyWeights):
    function.restype = ctypes.c_bool


def _ours(work: int, times: int) -> None:
    if not timers.RepeatWeights(work, times):
        raise RuntimeError("a call failed")


class Job:
    """A matrix in one format, which the timers then work on. pair3 is loaded at run time."""

    def __init__(self, name: str, count: int) -> None:
        self.values = torch.randn(count // 1024, 1024) * 0.02
        self.restored = torch.zeros_like(self.values)
        registry = dtypekit.Registry.load(INVENTED) if name == "pair3" else None
        block = 128 if name == "int4" else None
        self.quantize = functools.partial(
            dtypekit.quantize, self.values, name, registry=registry, block=block, num_threads=1
        )
        q = self.quantized = self.quantize()
        arrays = [q.data, q.scales, q.zero_points, *q.extras.values()]
        if not timers.PrepareWeights(
            bytes(INVENTED) if registry else None,
            name.encode(),
            (ctypes.c_int64 * 2)(*q.shape),
            (ctypes.c_void_p * len(arrays))(*(None if x is None else pointer(x) for x in arrays)),
            len(arrays),
            pointer(self.values),
            pointer(self.restored),
            ctypes.c_size_t((self.values.nbytes + q.nbytes) // 2),
        ):
            raise RuntimeError(f"cannot describe {name}")


def decode_rows(count: int, names: Sequence[str]) -> Iterator[Row]:
    """To float32. The target: 3 times the peer, or 80% of copy where that is lower.

    For pair3 it is 80% of q3_k, the nearest format that is compiled in.
    """
    compiled = 0.0
    for name in names:
        job = Job(name, count)
        q = job.quantized
        contenders: Contenders = {
            "copy": functools.partial(_ours, COPY),
            "ours": functools.partial(_ours, DECODE),
            "Python": repeated(functools.partial(q.dequantize, out=job.restored, num_threads=1)),
        }
        if name in peers.FORMATS and name not in peers.NBITS:
            theirs = peers.decoder(name, q.tensors, q.shape, q.block[-1])
            expected = peers.as_tensor(theirs())
            if not torch.equal(q.dequantize(expected.dtype), expected):
                raise RuntimeError(f"the peer disagrees on {name}")
            contenders["peer"] = repeated(theirs)
        rates = race(contenders, count)
        compiled = rates["ours"] if name == "q3_k" else compiled
        target = min(3 * rates.get("peer", 0), 0.8 * rates["copy"])
        yield f"from {name}", rates, 0.8 * compiled if name == "pair3" else target


def encode_rows(count: int, names: Sequence[str]) -> Iterator[Row]:
    """From float32. The target: 8 times the peer for K, IQ4 and NF4 types, and else 3 times."""
    for name in names:
        job = Job(name, count)
        contenders: Contenders = {
            "ours": functools.partial(_ours, ENCODE),
            "Python": repeated(job.quantize),
        }
        if theirs := peers.encoder(name, job.values, job.quantized.block[-1]):
            contenders["peer"] = repeated(theirs)
        rates = race(contenders, count)
        factor = 8 if name.endswith("_k") or name.startswith(("iq4", "nf4")) else 3
        has_target = factor == 8 or name in list(peers.GGUF)[:5]
        yield f"to {name}", rates, factor * rates["peer"] * has_target if "peer" in rates else 0


def search_rows(count: int) -> Iterator[Row]:
    """min_error from float32. The target: a tenth of the default rule's rate."""
    for name in ("nvfp4", "int4", "mxfp4", "mxfp8", "q4_0", "q4_1", "q5_0", "q8_0", "nf4", "tq2_0"):
        job = Job(name, count)
        works = {"ours": SEARCH, "default": ENCODE}
        rates = race({key: functools.partial(_ours, work) for key, work in works.items()}, count)
        yield f"min_error to {job.quantized.format}", rates, rates["default"] / 10


def product_rows(side: int = 4096) -> Iterator[Row]:
    """A matrix-vector product in registers. The target: 90% of Highway written by hand."""
    matrix, x, y = torch.randn(side, side), torch.randn(side), torch.zeros(side)
    size = ctypes.c_size_t(side)
    for index, name in enumerate(("q4_0", "q8_0", "ggml_mxfp4", "q4_k", "gptq4_v2", "awq")):
        q = dtypekit.quantize(matrix, name)
        tensors = (ctypes.c_void_p * 4)(*map(pointer, q.tensors.values()))
        for caps in (False, True):
            contenders = {}
            for key, which in (("ours", 2 * index), ("by hand", 2 * index + 1)):
                arguments = which, caps, tensors, pointer(x), size, size, pointer(y)
                if not timers.MultiplyWeights(*arguments):
                    return
                torch.testing.assert_close(y, q.dequantize() @ x, atol=1e-2, rtol=0)
                contenders[key] = repeated(timers.MultiplyWeights, *arguments)
            rates = race(contenders, side * side)
            yield f"{name} times a vector{', AVX2' * caps}", rates, 0.9 * rates["by hand"]


def _snr(x: Any, q: Any) -> float:
    return float(10 * (x.square().sum() / (x - q.dequantize()).square().sum()).log10())


def errors(chart: Path | None) -> None:
    """Prints each format's error on SmolLM2's weights, and draws it against the size."""
    x = peers.model_weights()
    print("\n| Format | Bits | Default, dB | `min_error` | Its library |\n" + "| --- " * 5 + "|")
    figure, panels = plt.subplots(1, 3, figsize=(16, 10), layout="constrained")
    labels: dict[tuple[int, int, int], tuple[float, float, list[str]]] = {}
    for name in (member.schema_name for member in dtypekit.BlockFormat):
        q = dtypekit.quantize(x, name)
        bits, default = 8 * q.nbytes / x.numel(), _snr(x, q)
        best = _snr(x, dtypekit.quantize(x, name, scale_rule="min_error"))
        encode = peers.encoder(name, x, q.block[-1])
        theirs = _snr(x, q.from_tensors(encode(), name, x.shape)) if encode else None
        cells = [f"{number:.2f}" if number else "" for number in (bits, default, best, theirs)]
        print(f"| {' | '.join([name, *cells])} |", flush=True)
        if name.endswith(("_v2", "_cublas")):
            continue
        panel = (bits > 4.05) + (bits > 4.7)
        axes = panels[panel]
        axes.vlines(bits, min(default, theirs or default), best, "silver", zorder=0)
        axes.scatter(bits, best, 30, "tab:blue", "^", label="dtypekit, min_error")
        axes.scatter(bits, default, 14, "tab:orange", label="dtypekit, default")
        axes.scatter(bits, theirs, 30, "black", "x", lw=0.8, label="its own library")
        # Formats that lie together share a label.
        width, height = (0.1, 0.1) if panel == 1 else (0.3, 0.5)
        place = panel, round(bits / width), round(best / height)
        labels.setdefault(place, (bits, best, []))[2].append(name)
    for (panel, *_), (bits, snr, names) in labels.items():
        text = "\n".join(names)
        panels[panel].annotate(
            text, (bits, snr), (6, 0), textcoords="offset points", fontsize=7, va="center"
        )
    for axes in panels:
        axes.set(xlabel="bits for each weight", ylabel="signal to noise, dB")
        axes.margins(x=0.15)
    handles, texts = panels[0].get_legend_handles_labels()
    panels[0].legend(handles[:3], texts[:3])
    if chart:
        figure.savefig(chart / "weight-formats.png", dpi=90)
