"""round_through: allocates the result, and leaves every value to the extension."""

import functools
import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from . import _numpy, _text
from ._frameworks import is_stochastic, noise_now, operators_for
from ._indirect import run
from ._libraries import DIRECT_TYPES, library_of
from ._native import Operation, Options
from ._packed import BYTE
from ._quantize import dequantize, quantize
from ._quantized import Shape, choice, describe, is_contiguous
from ._registry import BUILTIN, Registry, info
from ._typing import Array, RoundOptions, Seed
from .enums import ScaleRule

_Array = TypeVar("_Array", bound=Array | np.generic)
_BOOL = BUILTIN["bool"]
_DESCRIPTION = "block", "axis", "scale_dtype", "recipe"
_SCALING = *_DESCRIPTION, "scale_rule"


def has_scales(format: object, registry: Registry | None, options: dict[str, Any]) -> bool:
    return _text.is_block_format(format, registry) or any(
        options.get(name) is not None for name in _SCALING
    )


def check_names(options: Iterable[str]) -> None:
    for name in options:
        if name not in RoundOptions.__optional_keys__:
            raise TypeError(f"round_through() got an unexpected argument {name!r}")


@functools.lru_cache(maxsize=1024, typed=True)
def operation_for(
    dtype: object, shape: Shape, format: object, registry: Registry | None, /, **options: Any
) -> Operation:
    check_names(options)
    values = info(dtype)
    if values.width_bits < 8:
        raise TypeError(f"round_through needs values of 8 bits or more, not {values}")
    if not has_scales(format, registry, options):
        # Unlike a cast, this rounds to the nearest integer too.
        modes = Options(**options | {"rounding": options.get("rounding") or "nearest_even"})
        return Operation.round(values, info(format, registry), math.prod(shape), modes)
    description = {name: options[name] for name in _DESCRIPTION if name in options}
    spec = describe(format, tuple(shape), registry=registry, **description)
    rule = choice(ScaleRule, options.get("scale_rule"))
    return Operation.round_blocks(spec.layout, values, Options(**options), rule, False, 0)


def apply(
    x: Any,
    format: object,
    registry: Registry | None,
    options: dict[str, Any],
    noise: tuple[int, int],
    marks: bool = False,
) -> tuple[Any, Any]:
    """The rounded values and, with `marks`, which of them were clipped.

    The results have x's order in memory if the operation is elementwise, and else are row-major.
    """
    if isinstance(options.get("block"), Iterable):
        options = options | {"block": tuple(options["block"])}
    if type(x) in DIRECT_TYPES and not marks and not getattr(x, "is_nested", False):
        operation = operation_for(x.dtype, x.shape, format, registry, **options)
        if (result := operation.round_directly(x, *noise)) is not None:
            return result, None

    library = library_of(x)
    src = library.view(x, writing=False)
    operation = operation_for(src.dtype, src.shape, format, registry, **options)
    if src.gpu is not None and marks:
        raise NotImplementedError("zero_clipped_grad works on the CPU only")
    if src.gpu is not None and has_scales(format, registry, options):
        seed, first_index = noise
        q = quantize(x, format, seed=seed, first_index=first_index, registry=registry, **options)
        return dequantize(q, src.dtype), None

    # Given an array of the same shape, a library copies its order of axes.
    like = x if operation.is_elementwise else library.empty(x, (0,), BYTE)
    result = library.empty(like, src.shape, src.dtype)
    clipped = library.empty(like, src.shape, _BOOL) if marks else None
    dst = library_of(result).view(result, writing=True)
    if src.strides_bits != dst.strides_bits and not (is_contiguous(src) and is_contiguous(dst)):
        # The overflow mode error, which is not elementwise, refuses to work in place.
        staged = dst
        if not operation.is_elementwise:
            copy = library.empty(like, src.shape, src.dtype)
            staged = library_of(copy).view(copy, writing=True)
        run(src, staged, Options(num_threads=options.get("num_threads")))
        src = staged
    marks_at = library.address(clipped) if marks else 0
    operation.round_at(src.address, dst.address, marks_at, *noise, src.gpu)
    return library.adopt(x, result), clipped


class _Keywords(RoundOptions, total=False):
    seed: Seed
    first_index: int
    zero_clipped_grad: bool
    grad_format: object
    grad_options: RoundOptions | None
    registry: Registry | None


@overload
def round_through(x: _Array, format: object, **keywords: Unpack[_Keywords]) -> _Array: ...
@overload
def round_through(x: float, format: object, **keywords: Unpack[_Keywords]) -> np.float64: ...
@overload
def round_through(
    x: Sequence[Any], format: object, **keywords: Unpack[_Keywords]
) -> NDArray[Any]: ...
def round_through(
    x: Any,
    format: object,
    *,
    seed: Any = None,
    first_index: int = 0,
    zero_clipped_grad: bool = False,
    grad_format: object = None,
    grad_options: RoundOptions | None = None,
    registry: Registry | None = None,
    **options: Any,
) -> Any:
    """Rounds `x` to the values of a dtype or block format, and keeps its dtype.

    A dtype has no scale unless `block`, `axis`, `scale_dtype`, `scale_rule` or `recipe` asks for
    one; these are as in `quantize`. `rounding`, `overflow`, `seed`, `first_index` and `num_threads`
    are as in `cast`, but integers too round to nearest by default.

    In PyTorch and JAX the gradient passes straight through. It is first rounded to `grad_format`,
    with `grad_options`, if that is given. With `zero_clipped_grad` it is then 0 wherever a value
    was out of range.
    """
    is_usual = seed is None and type(first_index) is int and first_index == 0 and not grad_options
    if is_usual and type(x) in DIRECT_TYPES and not is_stochastic(options.get("rounding")):
        try:
            operation = operation_for(x.dtype, x.shape, format, registry, **options)
        except (TypeError, RuntimeError):  # a list as `block`, or a mistake that shows below
            pass
        else:
            if (result := operation.round_directly(x, 0, 0)) is not None:
                return result
            if getattr(x, "requires_grad", False) and grad_format is None and not zero_clipped_grad:
                tensors: Any = library_of(x)
                if (result := tensors.round_with_gradient(operation, x)) is not None:
                    return result

    x = _numpy.of_numbers(x, as_floats=True)  # or [1, 2] could not become [0.5, 1.5]
    if grad_options and grad_format is None:
        raise ValueError("grad_options needs a grad_format")
    # One seed serves both directions.
    for_grad = (grad_options or {}).get("rounding")
    rounding = for_grad if is_stochastic(for_grad) else options.get("rounding")
    noise = None if operators_for(x) else noise_now(x, rounding, seed, first_index)
    if noise is None:
        operators: Any = operators_for(x, is_needed=True)
        return operators.round_through(
            x, format, seed=seed, first_index=first_index, zero_clipped_grad=zero_clipped_grad,
            grad_format=grad_format, grad_options=grad_options, registry=registry, **options,
        )  # fmt: skip
    return apply(x, format, registry, options, noise)[0]
