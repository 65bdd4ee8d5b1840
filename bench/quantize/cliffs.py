"""Ordinary shapes, scale rules and data beside the nearest plain case."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import torch
from library import DEQUANTIZE, QUANTIZE, WITH_REPORT, Job, Row, race, work

Make = Callable[[int], Job]
"""From about that many values."""


def _weights(count: int, *inner: int) -> Any:
    """In bfloat16."""
    return (torch.randn(max(count // math.prod(inner), 1), *inner) * 0.02).bfloat16()


def _plain(format: str, *inner: int, **options: Any) -> Make:
    return lambda count: Job(_weights(count, *(inner or (1024,))), format, **options)


def _given(format: str, *inner: int, axis: int | None = None, **options: Any) -> Make:
    """From float32, with zero points for uint8."""

    def make(count: int) -> Job:
        x = _weights(count, *inner).float()
        scales = 0.0007 + torch.rand(() if axis is None else x.shape[axis]) / 1e4
        zero_points = (
            torch.full(scales.shape, 128, dtype=torch.uint8) if format == "uint8" else None
        )
        return Job(x, format, axis=axis, scales=scales, zero_points=zero_points, **options)

    return make


def _masked(make: Make, fill: float, is_causal: bool = True) -> Make:
    def masked(count: int) -> Job:
        job = make(count)
        index = torch.arange(job.values.numel())
        hidden = index % 256 > index // 256 % 256 if is_causal else torch.rand(index.shape) < 0.5
        job.values.view(-1)[hidden] = fill
        job.expected = job.in_python().data.view(torch.uint8)
        return job

    return masked


def _cases() -> Iterator[tuple[str, Make, Make]]:
    """A label, the case, and the plain case."""
    for format in ("int8", "uint8", "float8_e4m3fn"):
        plain = _given(format, 1024, overflow="saturate")
        for channels in (3, 16, 64, 3000):
            yield (
                f"{format}, {channels} given channels last",
                _given(format, channels, axis=1),
                plain,
            )
        yield f"{format}, 64 given channels of 7 x 7", _given(format, 64, 49, axis=1), plain
        yield f"{format}, given, half the values NaN", _masked(plain, math.nan, False), plain
        yield f"{format}, given, a causal mask of -inf", _masked(plain, -math.inf), plain
    for format in ("int8", "float8_e4m3fn"):
        plain = _plain(format)
        for channels in (3, 64, 1024):
            yield f"{format}, {channels} channels last", _plain(format, channels, axis=1), plain
        for row in (9, 27, 100, 768):
            yield f"{format}, rows of {row}", _plain(format, row, axis=0), plain
        yield f"{format}, groups of 32", _plain(format, block=32), plain
        yield f"{format}, groups of 32 down a column", _plain(format, block=32, axis=0), plain
        yield f"{format}, tiles of 128 x 128", _plain(format, 512, block=(128, 128)), plain
        yield f"{format}, rceil", _plain(format, block=32, scale_rule="rceil"), plain
        as_library = _plain(format, axis=0, recipe="compressed_tensors", scale_dtype="bfloat16")
        yield f"{format}, rows, compressed_tensors", as_library, plain
    for format, block in (("uint4", 32), ("uint4", 128), ("uint8", 1024), ("uint16", 1024)):
        options = {"block": block, "scale_dtype": "float16"}
        min_max = _plain(format, scale_rule="min_max", **options)
        yield f"{format}, groups of {block}, min_max", min_max, _plain(format[1:], **options)
    for format in ("mxfp8", "mxfp4", "nvfp4"):
        plain = _plain(format)
        for row in (48, 80, 100, 1000):
            yield f"{format}, rows of {row}", _plain(format, row), plain
        for fill in (-math.inf, -3.3e38, 0):
            yield f"{format}, a causal mask of {fill:g}", _masked(plain, fill), plain
        yield f"{format}, half the values -3.3e38", _masked(plain, -3.3e38, False), plain
        yield f"{format}, down a column", _plain(format, axis=0), plain
        yield f"{format}, compressed_tensors", _plain(format, recipe="compressed_tensors"), plain
        for rule in ("floor", "even", "ceil") if format != "nvfp4" else ():
            yield f"{format}, {rule}", _plain(format, scale_rule=rule), plain


def _rates(make: Make, count: int, works: dict[str, int]) -> dict[str, float]:
    job = make(count)
    job.check()
    return race({name: work(which) for name, which in works.items()}, job.values.numel())


def cliff_rows(count: int) -> Iterator[Row]:
    """The target: a third of the plain rate, or half with a report."""
    both = {"quantize": QUANTIZE, "dequantize": DEQUANTIZE}
    for label, case, plain in _cases():
        ours, base = (_rates(make, count, both) for make in (case, plain))
        for way in both:
            yield f"{way} {label}", {"ours": ours[way], "plain": base[way]}, base[way] / 3
    for label, make in (
        *((format, _plain(format)) for format in ("mxfp8", "mxfp4", "nvfp4")),
        *((f"{format}, rows", _plain(format, axis=0)) for format in ("int8", "float8_e4m3fn")),
    ):
        rates = _rates(make, count, {"ours": WITH_REPORT, "plain": QUANTIZE})
        yield f"quantize {label}, with a report", rates, rates["plain"] / 2
