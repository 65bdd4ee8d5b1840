"""The speed targets for tensors that are not contiguous, and for data that is not normal."""

import ctypes
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import peers
import torch
from library import SMALL, Case, Floats, Repeat, race, timers
from rows import E4M3, E5M2, FP4, Result, Wanted

View = Callable[[Any], Any]
"""From a flat tensor."""


def _shaped(x: Any, *inner: int) -> Any:
    size = int(np.prod(inner))
    return x[: len(x) // size * size].view(-1, *inner)


def _swapped(k: int) -> View:
    return lambda x: _shaped(x, k, k).transpose(1, 2)


_LONG_ROWS: dict[str, View] = {
    "2048 x 2048 transposed": lambda x: x.view(2048, 2048).T,
    "1000 x 3001 transposed": lambda x: x[: 1000 * 3001].view(1000, 3001).T,
    "256 x 256 transposed": lambda x: x[:SMALL].view(256, 256).T,
    "NCHW to NHWC": lambda x: x.view(16, 64, 64, 64).permute(0, 2, 3, 1),
    "HWC to CHW, 3 channels": lambda x: x[: 3 << 20].view(1024, 1024, 3).permute(2, 0, 1),
    "attention heads swapped": lambda x: x.view(4, 512, 32, 64).transpose(1, 2),
    "half of each row": lambda x: x.view(2048, 2048)[:, :1000],
    "every other value": lambda x: x[::2],
    "a row broadcast": lambda x: x[:2048].expand(2048, 2048),
}
_SHORT_ROWS: dict[str, View] = {
    **{f"{k} x {k} matrices transposed": _swapped(k) for k in (2, 3, 4, 8)},
    "CHW to HWC, 3 channels": lambda x: x[: len(x) // 3 * 3].view(3, -1).T,
    "CHW to HWC, 16 channels": lambda x: x.view(16, -1).T,
    "24 of 96 columns": lambda x: _shaped(x, 96)[:, :24],
    "HWC to CHW, 4 channels": lambda x: x.view(-1, 4).T,
    "RGBA to RGB": lambda x: x.view(-1, 4)[:, :3],
    "OIHW to OHWI, 3 x 3 kernels": lambda x: _shaped(x, 64, 9).transpose(1, 2),
    "pixel shuffle": lambda x: _shaped(x, 2, 2, 16, 128).permute(0, 3, 1, 4, 2),
    "a column broadcast to 3": lambda x: x[: len(x) // 3, None].expand(-1, 3),
}
_VIEWED_PAIRS = (
    ("float32", "bfloat16"),
    ("float16", "float32"),
    ("bfloat16", E4M3),
    ("uint8", "float32"),
)


def _on_view(whole: Case, view: View) -> tuple[Case, dict[str, Repeat]]:
    """Ours, once checked, and the peers that have the dtypes."""
    flat = peers.as_tensor(whole.buffers[0], whole.source)
    source = view(flat)
    case = dataclasses.replace(whole, count=source.numel())
    dst = whole.buffers[1][: case.size_bytes(case.dtypes[1])]
    sizes, strides = ((ctypes.c_int64 * source.ndim)(*x) for x in (source.shape, source.stride()))
    arguments = (ctypes.byref(whole.job()), source.ndim, sizes, strides)

    in_order = source.contiguous().view(-1).view(torch.uint8).numpy()
    expected = np.empty_like(dst)
    case.cast(in_order, expected)(1)
    dst[:] = 0
    if not timers.CastStrided(*arguments, 1) or (dst != expected).any():
        raise RuntimeError(f"{case}: our output is not that of a contiguous copy")
    contenders: dict[str, Repeat] = {"ours": lambda times: timers.CastStrided(*arguments, times)}
    if case.dtypes[1].width_bits >= 8:
        target = peers.as_tensor(dst, case.target).view(source.shape)
        contenders["PyTorch"] = peers.repeat(target.copy_, source)
        array = whole.buffers[0].view(peers.numpy_dtype(case.source))
        steps = [stride * array.itemsize for stride in source.stride()]
        contenders["NumPy"] = peers.repeat(
            np.copyto,
            dst.view(peers.numpy_dtype(case.target)).reshape(source.shape),
            np.lib.stride_tricks.as_strided(array, source.shape, steps),
            "unsafe",
        )
    return case, contenders


def _rates(case: Case, contenders: dict[str, Repeat], rounds: int) -> dict[str, float]:
    return {name: case.count / s / 1e9 for name, s in race(contenders, rounds).items()}


def strided(wanted: Wanted) -> Iterator[Result]:
    """Strided tensors, 4 Mi values: 2 times PyTorch or half of copy, and never behind NumPy."""
    for whole in filter(wanted, (Case(*pair, 4 << 20) for pair in _VIEWED_PAIRS)):
        whole.fill()
        for label, view in (_LONG_ROWS | _SHORT_ROWS).items():
            case, contenders = _on_view(whole, view)
            rates = _rates(case, contenders | {"copy": case.copy()}, 9)
            goal = max(min(2 * rates["PyTorch"], rates["copy"] / 2), rates["NumPy"])
            yield Result(case, rates, goal, label)


def _masked(fill: float, is_causal: bool) -> Callable[[Floats], Floats]:
    def mask(x: Floats) -> Floats:
        index = np.arange(x.size)
        scattered = np.random.default_rng(1).random(x.size) < 0.5
        return np.where(index % 256 > index // 256 if is_causal else scattered, fill, x)

    return mask


_DATA: dict[str, Callable[[Floats], Floats]] = {
    "a causal mask of -inf": _masked(-np.inf, True),
    "a causal mask of -3.3e38": _masked(-3.3e38, True),
    "half the values NaN": _masked(np.nan, False),
    "half the values 0": _masked(0, False),
    "weights of 0.02": lambda x: x * 0.02,
    "gradients of 1e-6": lambda x: x * 1e-6,
}


def cliffs(wanted: Wanted) -> Iterator[Result]:
    """Short rows and odd data, 64 Ki values: a third of the plain rate, or half with a report."""
    for whole in filter(wanted, (Case(*pair) for pair in (*_VIEWED_PAIRS, ("float32", "int4")))):
        whole.fill()
        for label, view in _SHORT_ROWS.items():
            case, contenders = _on_view(whole, view)
            plain = case.cast(*whole.buffers)
            rates = _rates(case, {"ours": contenders["ours"], "base": plain}, 30)
            yield Result(case, rates, rates["base"] / 3, label)
    narrower = ("bfloat16", "float16", E4M3, E5M2, FP4, "int8", "int32")
    for case in (Case(wide, name) for wide in ("float32", "bfloat16") for name in narrower):
        if case.source == case.target or not wanted(case):
            continue
        case.fill()
        reported = dataclasses.replace(case, reports=True).cast()
        rates = _rates(case, {"ours": reported, "base": case.cast()}, 30)
        yield Result(case, rates, rates["base"] / 2, "with a report")
        for label, change in _DATA.items():
            case.fill(change)
            ours = _rates(case, {"ours": case.cast()}, 30)["ours"]
            yield Result(case, {"ours": ours, "base": rates["base"]}, rates["base"] / 3, label)


ROWS = {row.__name__: row for row in (strided, cliffs)}
