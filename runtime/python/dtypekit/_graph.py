"""A quantized array as a graph sees it: some arrays, and a description that is constant."""

import functools
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from . import _text
from ._native import DTypeInfo
from ._packed import size_bytes
from ._quantized import FLOAT32, QuantizedArray, Shape, Spec, choice, with_dtype_of
from .enums import ScaleRule

PARTS = "data", "scales", "zero_points", "tensor_scale"
_DESCRIPTION = "block", "axis", "scale_dtype", "recipe"


def roles_of(spec: Spec) -> tuple[str, ...]:
    """PARTS, and then the extras that such an array may have."""
    return *PARTS, *(role for role in spec.roles if role not in PARTS)


def parts_of(q: QuantizedArray[Any]) -> dict[str, Any]:
    """Those that it has, by role."""
    parts = dict(zip(PARTS, (q.data, q.scales, q.zero_points, q.tensor_scale), strict=True))
    return {role: part for role, part in {**parts, **q.extras}.items() if part is not None}


def assemble(spec: Spec, parts: dict[str, Any], source: Any = None) -> QuantizedArray[Any]:
    data, scales, zero_points, tensor_scale = (parts.get(role) for role in PARTS)
    q = QuantizedArray._of(spec, data, scales, zero_points, tensor_scale, None)
    q.extras = {role: part for role, part in parts.items() if role not in PARTS}
    q._source = source
    return q


@functools.lru_cache(maxsize=1024)
def to_spec(text: str) -> Spec:
    return Spec(**_text.to_fields(text))


def shape_as_bytes(dtype: DTypeInfo, shape: Shape) -> Shape:
    """Rows stay rows if they end on a byte."""
    rows = shape[:-1] if shape and shape[-1] * dtype.width_bits % 8 == 0 else ()
    return *rows, size_bytes(dtype, shape[len(rows) :])


class QuantizePlan(NamedTuple):
    spec: Spec
    rule: int
    parts: dict[str, tuple[DTypeInfo, Shape]]  # those that the result has, by role


def sketch(scales: Any, zero_points: Any, tensor_scale: Any) -> tuple[Any, bool, bool]:
    """What plan_quantize needs to know of the arrays that were given."""
    return (
        None if scales is None else scales.dtype,
        zero_points is not None,
        tensor_scale is not None,
    )


def plan_quantize(
    shape: Sequence[int],
    format: str,
    options: str,
    scales_dtype: Any,
    has_zero_points: bool,
    has_tensor_scale: bool,
) -> QuantizePlan:
    """What `quantize` will make of such arguments."""
    modes = _text.to_options(options)
    description: Any = {name: modes[name] for name in _DESCRIPTION if name in modes}
    scales = None if scales_dtype is None else SimpleNamespace(dtype=scales_dtype)
    sizes = modes.get("shape") or tuple(map(int, shape))
    spec = with_dtype_of(scales, _text.to_format(format), sizes, description)
    rule, has_zero_points = spec.resolve_rule(
        choice(ScaleRule, modes.get("scale_rule")),
        scales is not None,
        has_zero_points,
        has_tensor_scale,
    )
    parts = spec.parts(has_zero_points)
    if spec.has_tensor_scale:
        parts["tensor_scale"] = FLOAT32, ()
    return QuantizePlan(spec, rule, parts)
