"""Our casts, their inputs and the copy that they are compared with."""

import ctypes
import functools
import mmap
import os
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("DTYPEKIT_BUILD", ROOT / "build"))
SMALL = 64 << 10
LARGE = 32 << 20
GAP = 2048  # keeps loads and stores from aliasing within a page

SCHEMA = Path(__file__).with_name("formats.yaml")

sys.path.insert(0, str(ROOT / "codegen"))
os.environ["DTYPEKIT_SCHEMA_TOOL"] = str(BUILD / "bin/dtypekit-schema")
from dtypekit_codegen.load import load_model  # noqa: E402
from dtypekit_codegen.model import DType  # noqa: E402

MODEL = load_model(SCHEMA)
MODES = {enum.name: {m.name: m.value for m in enum.members} for enum in MODEL.enums}

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Repeat = Callable[[int], object]
"""Does some work that many times."""

timers = ctypes.CDLL(str(BUILD / "lib/libcast_bench.so"))
for _name in ("LoadSchema", "RepeatCast", "CastStrided"):
    getattr(timers, _name).restype = ctypes.c_bool
timers.KernelName.restype = timers.TargetName.restype = ctypes.c_char_p
if not timers.LoadSchema(SCHEMA.read_bytes()):
    raise RuntimeError(f"{SCHEMA} is invalid")
TARGETS: list[str] = [
    name.decode() for i in range(64) if (name := timers.TargetName(ctypes.c_size_t(i)))
]
TARGET = TARGETS[0]


class Job(ctypes.Structure):
    _fields_ = (
        ("src", ctypes.c_void_p),
        ("dst", ctypes.c_void_p),
        ("count", ctypes.c_uint64),
        *((name, ctypes.c_int32) for name in ("from", "to", "rounding", "overflow", "storage")),
        ("num_threads", ctypes.c_int),
        ("target", ctypes.c_char_p),
        ("reports", ctypes.c_bool),
    )


def pointer(array: Bytes) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


@functools.cache
def _arena(role: str) -> Bytes:
    """Huge pages, where the system has them, keep cache conflicts from varying between runs."""
    memory = mmap.mmap(-1, (8 * LARGE) + (4 << 20), mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    memory.madvise(mmap.MADV_HUGEPAGE)
    whole = np.frombuffer(memory, np.uint8)
    return whole[-whole.ctypes.data % (2 << 20) :]


def _after(memory: Bytes, size: int) -> Bytes:
    return memory[-(-size // 4096) * 4096 + GAP :]


@functools.cache
def _normal(count: int) -> Floats:
    return np.random.default_rng(0).standard_normal(count)


@dataclass(frozen=True)
class Case:
    source: str
    target: str
    count: int = SMALL
    rounding: str = "default"
    overflow: str = "default"
    storage: str = "packed"
    num_threads: int = 1
    simd_target: str | None = None
    reports: bool = False

    @property
    def dtypes(self) -> tuple[DType, DType]:
        return MODEL.dtype(self.source), MODEL.dtype(self.target)

    def size_bytes(self, dtype: DType) -> int:
        bits = max(dtype.width_bits, 8) if self.storage == "padded" else dtype.width_bits
        return (self.count * bits + 7) // 8

    @property
    def buffers(self) -> tuple[Bytes, Bytes]:
        """Every contender uses this memory."""
        src_size, dst_size = map(self.size_bytes, self.dtypes)
        src = _arena("src")
        dst = _after(src, src_size) if self.count < LARGE else _arena("dst")[GAP:]
        return src[:src_size], dst[:dst_size]

    def job(self, src: Bytes | None = None, dst: Bytes | None = None) -> Job:
        source, target = self.dtypes
        return Job(
            pointer(self.buffers[0] if src is None else src),
            pointer(self.buffers[1] if dst is None else dst),
            self.count,
            source.id,
            target.id,
            MODES["rounding"][self.rounding],
            MODES["overflow"][self.overflow],
            MODES["storage"][self.storage],
            self.num_threads,
            self.simd_target.encode() if self.simd_target else None,
            self.reports,
        )

    @property
    def kernel(self) -> str | None:
        """None if the cast is refused."""
        name: bytes | None = timers.KernelName(ctypes.byref(self.job()))
        return name.decode() if name else None

    def fill(self, change: Callable[[Floats], Floats] | None = None) -> None:
        """Normal data, scaled to the range that both dtypes have if either is an integer."""
        limits = [dtype.limits for dtype in self.dtypes if dtype.limits]
        lowest, highest = max(x.lowest for x in limits), min(x.max for x in limits)
        if lowest > 0 and self.dtypes[0].format.encoding != "float":
            lowest = 1  # The target has no zero.
        source = self.dtypes[0]
        parts = _normal(self.count * source.num_parts)
        if any(dtype.format.encoding != "float" for dtype in self.dtypes):
            parts = parts * min(max(highest / 4, 1), 1000)
        # Rounding to the source must not carry a value out of the target's range.
        highest = max(highest, lowest)
        parts = np.clip(np.abs(parts) if lowest >= 0 else parts, lowest, highest)
        if change:
            parts = change(parts)
        wide = "complex128" if source.num_parts == 2 else "float64"
        making = Case(wide, self.source, self.count, "toward_zero", storage=self.storage)
        if source.format.encoding == "bool":
            parts = np.round(parts)
        making.cast(parts.view(np.uint8), self.buffers[0])(1)

    def cast(self, src: Bytes | None = None, dst: Bytes | None = None) -> Repeat:
        job = ctypes.byref(self.job(src, dst))

        def repeat(times: int) -> None:
            if not timers.RepeatCast(job, times):
                raise RuntimeError(f"{self} failed")

        return repeat

    def succeeds(self) -> bool:
        return bool(timers.RepeatCast(ctypes.byref(self.job()), 1))

    def copy(self) -> Repeat:
        """memcpy that reads and writes as many bytes in all."""
        size = sum(map(self.size_bytes, self.dtypes)) // 2
        src = _arena("copy")
        dst = _after(src, size) if self.count < LARGE else _arena("dst")[GAP:]
        src[:size] = 1
        arguments = (pointer(dst), pointer(src), ctypes.c_size_t(size), self.num_threads)
        return lambda times: timers.RepeatCopy(*arguments, times)


def _seconds(work: Repeat, times: int) -> float:
    start = time.perf_counter()
    work(times)
    return (time.perf_counter() - start) / times


def race(contenders: Mapping[str, Repeat], rounds: int = 15) -> dict[str, float]:
    """The best seconds a repeat of each. They take turns, so noise falls on all alike."""
    best = {}
    for name, work in contenders.items():
        work(1)
        best[name] = _seconds(work, 1)
    fastest = min(best.values(), default=0)
    for _ in range(rounds):
        for name, work in contenders.items():
            if best[name] > 30 * fastest and best[name] > 0.01:
                continue  # It is no measure of anything, and would take most of the run.
            if best[name] < 1e-3:
                work(1)  # Brings its buffers back into the cache.
            best[name] = min(best[name], _seconds(work, max(1, int(3e-4 / best[name]))))
    return best
