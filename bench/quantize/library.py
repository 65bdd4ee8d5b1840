"""Our quantizing through the C interface, and the race that times it."""

import ctypes
import functools
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

BUILD = Path(os.environ.get("DTYPEKIT_BUILD", Path(__file__).resolve().parents[2] / "build"))
sys.path.insert(0, str(BUILD / "python"))
import dtypekit  # noqa: E402

type Repeat = Callable[[int], object]
type Contenders = dict[str, Repeat]
type Row = tuple[str, dict[str, float], float]
"""A label, the rates, and the rate that the target asks of "ours"."""

QUANTIZE, DEQUANTIZE, CAST_DOWN, CAST_UP, COPY, WITH_REPORT = range(6)
timers = ctypes.CDLL(str(BUILD / "lib/libquantize_bench.so"))
timers.Prepare.restype = ctypes.c_bool


class Setup(ctypes.Structure):
    _fields_ = (
        ("format", ctypes.c_char_p),
        *(
            (name, ctypes.c_void_p)
            for name in ("values", "restored", "data", "scales", "zero_points")
        ),
        *((name, ctypes.c_int64 * 3) for name in ("sizes", "block")),
        *(
            (name, ctypes.c_int32)
            for name in ("wide", "scale_dtype", "scale_rule", "recipe", "rounding", "overflow")
        ),
        ("tensor_scale", ctypes.c_float),
        ("multiplies", ctypes.c_bool),
    )


def pointer(tensor: Any) -> ctypes.c_void_p:
    return ctypes.c_void_p(tensor.data_ptr())


def repeated(function: Callable[..., object], *arguments: object) -> Repeat:
    def repeat(times: int) -> None:
        for _ in range(times):
            function(*arguments)

    return repeat


def race(contenders: Contenders, count: int) -> dict[str, float]:
    """The best rate of each, in billions of values a second. They take turns."""
    best = dict.fromkeys(contenders, 1e-3)
    measured: dict[str, float] = {}
    for turn in range(25):
        for name, repeat in contenders.items():
            if turn > 2 and best[name] > 0.05:
                continue  # It would take most of the run.
            times = max(1, int(2e-4 / best[name]))
            if best[name] < 1e-3:
                repeat(1)  # Brings its buffers back into the cache.
            start = time.perf_counter()
            repeat(times)
            seconds = (time.perf_counter() - start) / times
            best[name] = measured[name] = min(measured.get(name, seconds), seconds)
    return {name: count / seconds / 1e9 for name, seconds in best.items()}


class Job:
    """What `dtypekit.quantize(values, format, **options)` does, on buffers that are made once."""

    def __init__(self, values: Any, format: str, **options: Any) -> None:
        self.values = values
        self.restored = torch.zeros_like(values)
        self.in_python = functools.partial(
            dtypekit.quantize, values, format, num_threads=1, **options
        )
        q = self.quantized = self.in_python()
        self.expected = q.data.view(torch.uint8).clone()
        rule = "given" if "scales" in options else options.get("scale_rule", "default")
        self.setup = Setup(
            format.encode(),
            *(
                None if x is None else pointer(x)
                for x in (values, self.restored, q.data, q.scales, q.zero_points)
            ),
            *((ctypes.c_int64 * 3)(*(1, 1, *x)[-3:]) for x in (q.shape, q.block)),
            dtypekit.info(values.dtype).id,
            q.scale_dtype.id,
            dtypekit.ScaleRule.from_name(rule),
            q.recipe,
            dtypekit.Rounding.from_name(options.get("rounding", "default")),
            dtypekit.Overflow.from_name(options.get("overflow", "default")),
            options.get("tensor_scale", 0),
            options.get("multiply_by_reciprocal", False),
        )
        self.prepare()

    def prepare(self) -> None:
        """Makes this the job that `work` repeats, and fills its elements."""
        if not timers.Prepare(ctypes.byref(self.setup)):
            raise RuntimeError(f"cannot quantize to {self.quantized}")

    def check(self) -> None:
        self.prepare()
        if not torch.equal(self.quantized.data.view(torch.uint8), self.expected):
            raise RuntimeError(f"C and Python disagree on {self.quantized}")


def work(which: int) -> Repeat:
    return functools.partial(timers.Repeat, which)
