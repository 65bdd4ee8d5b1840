"""Times casts and quantization on a GPU beside a device copy, PyTorch and torchao."""

import argparse
import functools
import math
import os
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

BUILD = Path(os.environ.get("DTYPEKIT_BUILD", Path(__file__).resolve().parents[2] / "build"))
sys.path.insert(0, str(BUILD / "python"))
from rows import ROW_LENGTH, Row, all_rows  # noqa: E402

import dtypekit  # noqa: E402

SHARE_OF_COPY = 0.9
TIMES_COMPILED = 3
SMALL = 1 << 16


def seconds(work: Callable[[], object]) -> float:
    """The median of 7 batches, in each of which the calls queue up behind one another."""

    def batch(times: int) -> float:
        start = time.perf_counter()
        for _ in range(times):
            work()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        return (time.perf_counter() - start) / times

    batch(2)
    times = max(1, min(int(0.02 / batch(1)), 500))
    return statistics.median(batch(times) for _ in range(7))


def buffers(x: Any) -> list[Any]:
    """The bytes of a tensor, a PackedArray or a QuantizedArray."""
    if not isinstance(x, torch.Tensor):
        parts = (getattr(x, name, None) for name in ("data", "scales", "zero_points"))
        return [flat for part in parts if part is not None for flat in buffers(part)]
    return [x.reshape(-1).view(torch.uint8)]


def equals_cpu(row: Row, normal: Any, result: Any) -> bool:
    expected = buffers(row.ours(row.prepare(normal.cpu())))
    return all(torch.equal(a.cpu(), b) for a, b in zip(buffers(result), expected, strict=True))


def peer_seconds(row: Row, x: Any, result: Any, compiles: bool) -> float | str:
    """Or why the peer does not count. Float operations in another order may move a few codes."""
    if row.peer is None or (compiles and not row.compiles):
        return ""
    try:
        peer = row.peer
        if compiles:
            torch.compiler.reset()
            peer = torch.compile(peer, dynamic=False)
        for theirs, ours in zip(peer(x), buffers(result), strict=True):
            if (buffers(theirs)[0] != ours).sum() > len(ours) // 100:
                return "differs"
        return seconds(functools.partial(peer, x))
    except Exception as error:  # of any kind, from the peer or its compiler
        print(f"{row.name}: the peer fails: {error!s:.200}", file=sys.stderr)
        return "fails"


def small_microseconds(row: Row, normal: Any) -> str:
    x = row.prepare(normal[: SMALL // ROW_LENGTH])
    ours = f"{1e6 * seconds(functools.partial(row.ours, x)):.1f}"
    theirs = peer_seconds(row, x, row.ours(x), compiles=False)
    return ours if isinstance(theirs, str) else f"{ours} / {1e6 * theirs:.1f}"


def time_row(row: Row, normal: Any, may_compile: bool) -> bool:
    """Prints the row, and returns whether our output is right."""
    x = row.prepare(normal)
    result = row.ours(x)
    is_right = equals_cpu(row, normal, result)
    half = sum(map(len, buffers(x) * (2 if row.reads_twice else 1) + buffers(result))) // 2
    there, back = torch.empty((2, half // 256 * 256), dtype=torch.uint8, device=normal.device)
    there.random_()
    copy = seconds(lambda: back.copy_(there))
    ours = seconds(functools.partial(row.ours, x))
    eager = peer_seconds(row, x, result, compiles=False)
    compiled = peer_seconds(row, x, result, compiles=True) if may_compile else ""

    verdict = ""
    if row.measure == "copy":
        verdict = "met" if copy / ours >= SHARE_OF_COPY else "MISSED"
    elif row.measure == "compiled" and isinstance(compiled, float):
        verdict = "met" if compiled / ours >= TIMES_COMPILED else "MISSED"
        if verdict == "MISSED" and row.reads_twice and copy / ours >= SHARE_OF_COPY:
            verdict = "held back by memory"
        verdict += f", {compiled / ours:.1f}x"
    elif row.measure:
        verdict = "no peer"
    shares = [t if isinstance(t, str) else f"{copy / t:.0%}" for t in (ours, eager, compiled)]
    cells = [row.name, f"{1e3 * ours:.3f}", *shares, verdict if is_right else "WRONG"]
    print("|", " | ".join([*cells, small_microseconds(row, normal)]), "|", flush=True)
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench cuda", description=__doc__)
    parser.add_argument("--count", type=int, default=1 << 28, help="values (default: 256 Mi)")
    parser.add_argument("--only", default="", help="rows whose name has this text")
    parser.add_argument(
        "--compile-for",
        type=float,
        default=math.inf,
        metavar="SECONDS",
        help="start no torch.compile after this long",
    )
    parser.add_argument(
        "--device", choices=["cuda", "cpu"], default="cuda", help="cpu tries the benchmark itself"
    )
    args = parser.parse_args()
    if args.device == "cuda" and not (dtypekit.gpu_count() and torch.cuda.is_available()):
        print("The GPU benchmark is skipped: dtypekit or PyTorch finds no GPU.")
        return 0

    warnings.simplefilter("ignore")  # of the peers' deprecations
    start = time.monotonic()
    normal = torch.randn(args.count // ROW_LENGTH, ROW_LENGTH, device=args.device)
    name = torch.cuda.get_device_name() if args.device == "cuda" else "The CPU"
    print(
        f"{name}, PyTorch {torch.__version__}, {normal.numel()} values. Shares of a device copy.\n"
    )
    print("| Work | ms | Ours | Eager | Compiled | Target | µs at 64 Ki, ours / eager |")
    print("| --- " * 7 + "|")
    results = [
        time_row(row, normal, time.monotonic() - start < args.compile_for)
        for row in all_rows()
        if args.only in row.name
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
