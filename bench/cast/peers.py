"""The other libraries' casts, on the same buffers as ours."""

import ctypes
import dataclasses
import warnings
from collections.abc import Callable, Container
from typing import Any

import ml_dtypes
import numkong
import numpy as np
import torch
from library import MODEL, TARGET, Bytes, Case, Repeat, pointer, race, timers

NAMES = ("NumPy", "PyTorch", "oneDNN", "NumKong")
HAS_ONEDNN = hasattr(timers, "PrepareReorder")

warnings.simplefilter("ignore")  # of discarded imaginary parts and experimental dtypes
torch.set_num_threads(1)
if TARGET == "AVX2":
    for _capability in ("skylake", "icelake", "genoa", "sapphire", "turin", "diamond"):
        if numkong.get_capabilities().get(_capability):
            numkong.disable_capability(_capability)

# The bit numbers of nk_dtype_t, in numkong/types.h.
_NUMKONG_BITS = {
    **{f"int{8 << i}": 2 + i for i in range(4)},
    **{f"uint{8 << i}": 6 + i for i in range(4)},
    **{name: 10 + i for i, name in enumerate(("float64", "float32", "float16", "bfloat16"))},
    **{name: 14 + i for i, name in enumerate(("float8_e4m3fn", "float8_e5m2", "int4", "uint4"))},
    **{name: 18 + i for i, name in enumerate(("float6_e2m3fn", "float6_e3m2fn"))},
    **{
        name: 20 + i
        for i, name in enumerate(("complex128", "complex64", "complex32", "bcomplex32"))
    },
}
_nk_cast = ctypes.CDLL(numkong._numkong.__file__).nk_cast
_ONEDNN = next(ecosystem for ecosystem in MODEL.ecosystems if ecosystem.name == "onednn")


def versions() -> str:
    found = [f"{m.__name__} {m.__version__}" for m in (np, ml_dtypes, torch, numkong)]
    if HAS_ONEDNN:
        timers.OnednnVersion.restype = ctypes.POINTER(ctypes.c_int * 3)
        found.append("oneDNN " + ".".join(map(str, timers.OnednnVersion().contents)))
    return ", ".join(found)


def repeat(call: Callable[..., object], *arguments: object) -> Repeat:
    def work(times: int) -> None:
        for _ in range(times):
            call(*arguments)

    return work


def numpy_dtype(name: str) -> Any:
    return getattr(ml_dtypes, name, None) or getattr(np, name, None)


def _numpy(case: Case, src: Bytes, dst: Bytes) -> Repeat | None:
    types = [numpy_dtype(dtype.name) for dtype in case.dtypes]
    if None in types or (case.storage == "packed" and any(d.width_bits < 8 for d in case.dtypes)):
        return None
    return repeat(np.copyto, dst.view(types[1]), src.view(types[0]), "unsafe")


def as_tensor(buffer: Bytes, name: str) -> Any:
    return torch.from_numpy(buffer).view(getattr(torch, name))


def _torch(case: Case, src: Bytes, dst: Bytes) -> Repeat | None:
    if any(
        d.width_bits < 8 or d.kind == "quantized" or not hasattr(torch, d.name) for d in case.dtypes
    ):
        return None
    return repeat(as_tensor(dst, case.target).copy_, as_tensor(src, case.source))


def _onednn(case: Case, src: Bytes, dst: Bytes) -> Repeat | None:
    source, target = _ONEDNN.primary(case.source), _ONEDNN.primary(case.target)
    if not (HAS_ONEDNN and source and target) or case.storage == "padded":
        return None
    count = ctypes.c_int64(case.count)
    ready = (
        timers.PrepareReorder(pointer(src), source.code, pointer(dst), target.code, count) & 0xFF
    )
    return timers.RepeatReorder if ready else None


def _numkong(case: Case, src: Bytes, dst: Bytes) -> Repeat | None:
    for dtype in case.dtypes:
        # It packs 4-bit values, and pads 6-bit ones.
        stored = {4: "packed", 6: "padded"}.get(dtype.width_bits, case.storage)
        if dtype.name not in _NUMKONG_BITS or stored != case.storage:
            return None
    source, target = (1 << _NUMKONG_BITS[dtype.name] for dtype in case.dtypes)
    arguments = (_nk_cast, pointer(src), source, ctypes.c_size_t(case.count), pointer(dst), target)
    return lambda times: timers.RepeatPeer(*arguments, times)


def contenders(case: Case) -> dict[str, Repeat]:
    """The peers whose output is right. `case` must be filled.

    A peer may round to the nearest integer where we truncate, and may round twice, which changes
    at most a few values in a hundred.
    """
    src, dst = case.buffers
    accepted = []
    for rounding in ("default", "nearest_even"):
        dataclasses.replace(case, rounding=rounding).cast()(1)
        accepted.append(dst.copy())
    found = {}
    for name, make in zip(NAMES, (_numpy, _torch, _onednn, _numkong), strict=True):
        dst[:] = 0xA5
        try:
            if work := make(case, src, dst):
                work(1)
                if min(np.count_nonzero(dst != x) for x in accepted) <= dst.size // 50:
                    found[name] = work
        except (TypeError, RuntimeError):
            continue  # It lacks the pair.
    return found


def python_overhead(case: Case, names: Container[str]) -> dict[str, float]:
    """What a call from Python costs these peers, which ours and the others are spared."""
    case = dataclasses.replace(case, count=2)
    calls = {
        name: make(case, *case.buffers)
        for name, make in (("NumPy", _numpy), ("PyTorch", _torch))
        if name in names
    }
    return race({name: work for name, work in calls.items() if work}, 3)
