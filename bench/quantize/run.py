"""Times quantizing and dequantizing beside our plain casts, copy and the peers, on one thread."""

import argparse
import ctypes
import functools
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = "1"
warnings.simplefilter("ignore")  # of the peers' deprecations

import torch  # noqa: E402
from cliffs import cliff_rows  # noqa: E402
from library import (  # noqa: E402
    CAST_DOWN,
    CAST_UP,
    COPY,
    DEQUANTIZE,
    QUANTIZE,
    Contenders,
    Job,
    Row,
    pointer,
    race,
    repeated,
    timers,
    work,
)
from torchao.prototype.mx_formats.config import ScaleCalculationMode  # noqa: E402
from torchao.prototype.mx_formats.mx_tensor import MXTensor  # noqa: E402
from torchao.prototype.mx_formats.nvfp4_tensor import (  # noqa: E402
    NVFP4Tensor,
    per_tensor_amax_to_scale,
)

import dtypekit  # noqa: E402

PEERS = ("torchao", "compiled", "ggml", "PyTorch", "oneDNN")
COLUMNS = ("ours", "Python", "plain", "plain cast", "copy", "peer", "default", "by hand", *PEERS)
ggml = ctypes.CDLL(os.environ["DTYPEKIT_GGML"]) if "DTYPEKIT_GGML" in os.environ else None


def ours(which: int, plain: int) -> Contenders:
    return {"plain cast": work(plain), "copy": work(COPY), "ours": work(which)}


def torchao_quantize(name: str, x: Any) -> Any:
    if name == "nvfp4":
        return NVFP4Tensor.to_nvfp4(x, per_tensor_scale=per_tensor_amax_to_scale(x.abs().max()))
    element = torch.float8_e4m3fn if name == "mxfp8" else torch.float4_e2m1fn_x2
    return MXTensor.to_mx(x, element, 32, ScaleCalculationMode.RCEIL)


def block_rows(count: int, compiles: bool) -> Iterator[Row]:
    """The target: half of our plain cast, and 3 times the fastest peer or 80% of copy."""
    floats = torch.randn(count // 1024, 1024) * 0.02
    values, other = floats.bfloat16(), torch.zeros(count)
    size = ctypes.c_int64(count)
    for name, options in (
        ("mxfp8", {}),
        ("mxfp4", {}),
        ("nvfp4", {}),
        ("nvfp4", {"tensor_scale": 4e-5}),
    ):
        job = Job(values, name, **options)
        job.check()
        back = functools.partial(dtypekit.dequantize, job.quantized, "bfloat16", num_threads=1)
        theirs = functools.partial(torchao_quantize, name)
        restore = functools.partial(theirs(values).dequantize, values.dtype)
        down = ours(QUANTIZE, CAST_DOWN) | {"Python": repeated(job.in_python)}
        up = ours(DEQUANTIZE, CAST_UP) | {"Python": repeated(back)}
        down["torchao"], up["torchao"] = repeated(theirs, values), repeated(restore)
        if compiles:
            torch.compiler.reset()
            down["compiled"] = repeated(torch.compile(theirs), values)
            up["compiled"] = repeated(torch.compile(restore))
        if ggml and name != "mxfp8":  # It has float32 only.
            blocks = torch.zeros(count, dtype=torch.uint8)
            encode, decode = ggml[f"quantize_row_{name}_ref"], ggml[f"dequantize_row_{name}"]
            down["ggml"] = repeated(encode, pointer(floats), pointer(blocks), size)
            up["ggml"] = repeated(decode, pointer(blocks), pointer(other), size)
        given = ", tensor scale given" if options else ""
        rows = {f"bfloat16 to {name}{given}": down} | ({} if given else {f"{name} to bfloat16": up})
        for label, contenders in rows.items():
            rates = race(contenders, count)
            peer = max(rates.get(name, 0) for name in PEERS)
            yield label, rates, max(rates["plain cast"] / 2, min(3 * peer, 0.8 * rates["copy"]))


def int8_rows(count: int) -> Iterator[Row]:
    """The target: the fastest peer. Both multiply by the reciprocal."""
    values, scale = torch.randn(count // 1024, 1024) * 0.02, 0.0007
    theirs = functools.partial(torch.quantize_per_tensor, values, scale, 0, torch.qint8)
    for label, which, multiplies in (
        ("float32 to int8, dividing", QUANTIZE, False),
        ("float32 to int8, multiplying", QUANTIZE, True),
        ("int8 to float32", DEQUANTIZE, False),
    ):
        job = Job(values, "int8", scales=scale, multiply_by_reciprocal=multiplies)
        job.check()
        quantizes = which == QUANTIZE
        contenders = ours(which, CAST_DOWN if quantizes else CAST_UP)
        contenders["PyTorch"] = repeated(theirs if quantizes else theirs().dequantize)
        if hasattr(timers, "PrepareReorder"):
            q = job.quantized
            buffers = map(pointer, (values if quantizes else job.restored, q.data, q.scales))
            timers.PrepareReorder(ctypes.c_bool(quantizes), *buffers, ctypes.c_int64(count))
            contenders["oneDNN"] = timers.RepeatReorder
        rates = race(contenders, count)
        yield label, rates, max(rates.get(name, 0) for name in PEERS)


def print_table(count: int, rows: list[Row]) -> None:
    columns = [name for name in COLUMNS if any(name in rates for _, rates, _ in rows)]
    are_met = [rates["ours"] >= target for _, rates, target in rows if target]
    print(f"\nMet in {sum(are_met)} of {len(are_met)} cases.\n")
    print(f"| {count} values | {' | '.join(columns)} | of target |")
    print("| --- " * (len(columns) + 2) + "|")
    for label, rates, target in rows:
        cells = [f"{rates[name]:.3g}" if name in rates else "" for name in columns]
        score = f"{rates['ours'] / target:.0%}" if target else ""
        score += " MISS" * (rates["ours"] < target)
        print(f"| {' | '.join([label, *cells, score])} |", flush=True)


def time_weights(counts: list[int], names: list[str], charts: Path | None) -> None:
    import weights  # whose peers take long to load

    for count in counts:
        print_table(count, list(weights.decode_rows(count, names or weights.TIMED)))
        print_table(count, list(weights.encode_rows(count, names or weights.TIMED)))
        if not names:
            print_table(count, list(weights.search_rows(count)))
    if not names:
        print_table(4096**2, list(weights.product_rows()))
        weights.errors(charts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int)
    parser.add_argument("--compile", action="store_true", help="also torchao under torch.compile")
    parser.add_argument("--cliffs", action="store_true", help="odd shapes, rules and data instead")
    parser.add_argument("--weights", nargs="*", metavar="FORMAT", help="the weight formats instead")
    parser.add_argument(
        "--charts", type=Path, metavar="DIR", help="with --weights, draw the errors"
    )
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print(f"{dtypekit.available_targets()[0]}. Billions of values a second.")
    if args.weights is not None:
        time_weights(args.counts or [64 << 10, 1 << 20], args.weights, args.charts)
        return
    for count in args.counts or [64 << 10, 32 << 20]:
        if args.cliffs:
            print_table(count, list(cliff_rows(count)))
        else:
            print_table(count, list(block_rows(count, args.compile)))
            print_table(count, list(int8_rows(count)))


if __name__ == "__main__":
    main()
