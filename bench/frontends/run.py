"""Times Python and Java beside the C call, and the allocating call beside NumPy and PyTorch.

Every figure is a speed ratio from alternating samples, of which each side's best counts. Above 1,
dtypekit's front end is faster. All use one thread. The C call gets the front end's own buffers,
since their alignment changes a kernel's speed.
"""

import argparse
import ctypes
import importlib
import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch

BUILD = Path(os.environ["DTYPEKIT_BUILD"])
sys.path.insert(0, str(BUILD / "python"))
dtypekit = importlib.import_module("dtypekit")
LOOPS_PATH = str(BUILD / "lib/libfrontends_bench.so")
LOOPS = ctypes.CDLL(LOOPS_PATH)
C_LOOP, C_QUANTIZE = LOOPS.cast_repeatedly, LOOPS.quantize_repeatedly
C_LOOP.argtypes = (*(ctypes.c_void_p, ctypes.c_int32) * 2, ctypes.c_uint64, ctypes.c_int)
C_QUANTIZE.argtypes = (*[ctypes.c_void_p] * 3, ctypes.c_char_p, ctypes.c_int64, *[ctypes.c_int] * 2)

PAIRS = [
    pair.split(">")
    for pair in (  # noqa: SIM905
        "f32>bf16 f32>f16 bf16>f32 f16>f32 bf16>f16 f32>e4m3fn f32>e5m2 bf16>e4m3fn f16>e4m3fn "
        "e4m3fn>f32 e4m3fn>bf16 e5m2>f16 e4m3fn>e5m2 f32>e2m1fn bf16>e2m1fn e2m1fn>bf16 f32>int8 "
        "uint8>f32 int32>int8 int4>f32 f64>f32 f64>bf16 int64>f32"
    ).split()
]
JAVA_KINDS = ("array", "direct", "big-endian")
FORMATS = ("mxfp8", "mxfp4", "nvfp4", "q8_0", "q4_0", "q4_k", "nf4")

# Runs the work so many times, and returns the seconds that took.
type Timed = Callable[[int], float]


def ratio(ours: Timed, theirs: Timed) -> float:
    sides = [ours, theirs]
    repeats = [max(1, int(5e-4 / min(side(1), side(1)))) for side in sides]
    best = [float("inf")] * 2
    end, samples = time.monotonic() + 0.15, 0
    while samples < 5 or time.monotonic() < end:
        samples += 1
        best = [min(b, side(n) / n) for b, side, n in zip(best, sides, repeats, strict=True)]
    return best[1] / best[0]


def in_python(statement: str, **names: object) -> Timed:
    return timeit.Timer(statement, globals={"dtypekit": dtypekit, **names}).timeit


def address(x: Any) -> int | None:
    return None if x is None else x.data_ptr() if torch.is_tensor(x) else x.ctypes.data


def in_c(src: Any, source: str, dst: Any, target: str, count: int) -> Timed:
    """`src` and `dst` are NumPy arrays or tensors."""

    def run(repeats: int) -> float:
        start = time.perf_counter()
        status = C_LOOP(*arguments, count, repeats)
        seconds = time.perf_counter() - start
        assert status == 0
        return seconds

    arguments = address(src), dtypekit.info(source).id, address(dst), dtypekit.info(target).id
    return run


@contextmanager
def java_timer() -> Iterator[Callable[[str], float]]:
    """Yields a function that gives the ratio for a request of Timer.java."""
    timer = Path(__file__).with_name("Timer.java")
    command = ["java", "-cp", str(BUILD / "share/java/dtypekit.jar"), str(timer), LOOPS_PATH]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as java:

        def ask(request: str, repeats: int) -> float:
            assert java.stdin and java.stdout
            print(request, repeats, file=java.stdin, flush=True)
            return float(java.stdout.readline())

        yield lambda request: ratio(partial(ask, f"java {request}"), partial(ask, f"c {request}"))


def measure(
    source: str, target: str, count: int, in_java: Callable[[str], float]
) -> dict[str, float]:
    values = 10 * np.random.default_rng(1).standard_normal(count, np.float32)
    whole_bytes = min(dtypekit.info(name).width_bits for name in (source, target)) >= 8
    row = {}
    for library, method, given in (
        ("NumPy", "astype", values),
        ("PyTorch", "to", torch.from_numpy(values)),
    ):
        if library == "PyTorch" and not whole_bytes:  # it converts none of these
            continue
        x = dtypekit.cast(given, source)
        out = dtypekit.cast(x, target)
        names = {"x": x, "out": out, "to": out.dtype}
        ours = in_python("dtypekit.cast(x, to, num_threads=1)", **names)
        row[f".{method}"] = ratio(ours, in_python(f"x.{method}(to)", **names))
        if count >= 1 << 16 and whole_bytes:  # ml_dtypes pads the others, and C packs them
            ours = in_python("dtypekit.cast(x, to, out=out, num_threads=1)", **names)
            row[f"{library}/C"] = ratio(ours, in_c(x, source, out, target, count))
    if count >= 1 << 16:
        if not whole_bytes:
            src = dtypekit.cast(values, source, packed=True)
            dst = dtypekit.cast(src, target, packed=True)
            ours = in_python(
                "dtypekit.cast(x, to, out=out, num_threads=1)", x=src, to=target, out=dst
            )
            row["NumPy/C"] = ratio(ours, in_c(src.data, source, dst.data, target, count))
        for kind in JAVA_KINDS:
            row[f"{kind}/C"] = in_java(f"{kind} {source} {target} {count}")
    return row


def measure_quantization(call: str, format: str, x: Any) -> float:
    """Python beside the C call. Python's quantize also allocates."""
    q = dtypekit.quantize(x, format)
    back = call == "dequantize"
    values = x + 0 if back else x

    def in_c(repeats: int) -> float:
        start = time.perf_counter()
        status = C_QUANTIZE(*addresses, format.encode(), len(x), back, repeats)
        seconds = time.perf_counter() - start
        assert status == 0
        return seconds

    addresses = [address(array) for array in (values, q.data, q.scales)]
    arguments = "q, out=values" if back else "values, format"
    statement = f"dtypekit.{call}({arguments}, num_threads=1)"
    return ratio(in_python(statement, values=values, q=q, format=format), in_c)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[16, 1 << 16, 1 << 20, 1 << 25])
    counts = parser.parse_args().counts
    torch.set_num_threads(1)
    print(__doc__)
    print(
        ".astype, .to: dtypekit.cast(x, dtype) beside that method. Target: 1, or 0.5 on 16 values."
    )
    print("NumPy/C, PyTorch/C: with out=. The rest is Java. Target: 0.9, except for big-endian.")
    columns = [".astype", ".to", "NumPy/C", "PyTorch/C", *(f"{kind}/C" for kind in JAVA_KINDS)]
    with java_timer() as in_java:
        for count in counts:
            print(f"\n{f'{count} values':18}" + "".join(f"{name:>13}" for name in columns))
            rows = []
            for source, target in PAIRS:
                rows.append(measure(source, target, count, in_java))
                cells = (f"{rows[-1][name]:.2f}" if name in rows[-1] else "" for name in columns)
                print(
                    f"{f'{source} to {target}':18}" + "".join(f"{c:>13}" for c in cells), flush=True
                )
            for label, summary in (("lowest", np.min), ("median", np.median)):
                found = ([row[name] for row in rows if name in row] for name in columns)
                cells = (f"{summary(figures):.2f}" if figures else "" for figures in found)
                print(f"{label:18}" + "".join(f"{c:>13}" for c in cells))
            if count >= 1 << 16:
                print(" " * 18 + "".join(f"{name:>13}" for name in columns[2:5]))
                values = 10 * np.random.default_rng(1).standard_normal(count, np.float32)
                for call, format in product(("quantize", "dequantize"), FORMATS):
                    ratios = [
                        measure_quantization(call, format, values),
                        measure_quantization(call, format, torch.from_numpy(values)),
                        in_java(f"{call} f32 {format} {count}"),
                    ]
                    print(f"{f'{call} {format}':18}" + "".join(f"{x:13.2f}" for x in ratios))


if __name__ == "__main__":
    main()
