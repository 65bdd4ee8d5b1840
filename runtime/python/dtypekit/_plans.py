"""Remembers what the arguments of `quantize` and `dequantize` came to. See native/plans.cc."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._formats import CustomBlockFormat
from ._native import DTypeInfo
from ._quantized import Spec
from ._registry import Registry, info

if TYPE_CHECKING:
    from ._native import _Options

_TENSORS = {"torch.Tensor", "torch.nn.parameter.Parameter"}


def remember(
    arguments: tuple[object, ...],
    spec: Spec,
    options: "_Options",
    inputs: Iterable[Any],
    outputs: Iterable[Any],
) -> None:
    """After a call that succeeded on these arrays. One that a plan cannot repeat is left out."""
    is_on_gpu = options[-1] is not None
    if is_on_gpu:
        return
    sides = [list(inputs), list(outputs)]
    arrays = [x for side in sides for x in side if x is not None]
    libraries = {f"{type(x).__module__}.{type(x).__name__}" for x in arrays}
    if libraries != {"numpy.ndarray"} and not libraries <= _TENSORS:
        return
    if 0 in spec.shape or not all(map(_is_key, arguments)):
        return
    described = [
        [None if x is None else (info(x.dtype), tuple(x.shape)) for x in side] for side in sides
    ]
    is_padded = any(info(x.dtype).width_bits < 8 for x in arrays)
    if is_padded or not (spec.dtype.is_builtin and spec.scale_dtype.is_builtin):
        return
    _native.add_plan(arguments, spec, type(sides[0][0]), options, described[0], described[1])


def _is_key(argument: object) -> bool:
    """Whether it cannot change."""
    if isinstance(argument, tuple):
        return all(map(_is_key, argument))
    kind = type(argument)
    plain = type(None), str, int, float, type, np.dtype, DTypeInfo, Registry, CustomBlockFormat
    return issubclass(kind, plain) or (kind.__module__, kind.__name__) == ("torch", "dtype")
