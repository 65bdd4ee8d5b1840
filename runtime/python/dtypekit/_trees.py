"""Our arrays as trees of a library's own, so that they pass through its transformations."""

from typing import Any

from . import _graph, _text
from ._packed import PackedArray
from ._quantized import QuantizedArray
from ._registry import info

# Each has its leaves by name, and a context that is text.


def flatten_packed(array: PackedArray[Any]) -> tuple[dict[str, Any], str]:
    shape = ",".join(map(str, array.shape))
    return {"data": array.data}, f"{shape};{_text.of_format(array.dtype)}"


def unflatten_packed(context: str, leaves: Any) -> PackedArray[Any]:
    shape, _, dtype = context.partition(";")
    sizes = tuple(int(size) for size in shape.split(",") if size)
    return PackedArray._of(*leaves, info(_text.to_format(dtype)), sizes)  # type: ignore[call-arg]


def flatten_quantized(q: QuantizedArray[Any]) -> tuple[dict[str, Any], str]:
    leaves = dict(sorted(_graph.parts_of(q).items(), key=lambda item: item[0]))
    return leaves, f"{','.join(leaves)};{q._spec.text}"


def unflatten_quantized(context: str, leaves: Any) -> QuantizedArray[Any]:
    roles, _, spec = context.partition(";")
    parts = dict(zip(roles.split(","), leaves, strict=True))
    return _graph.assemble(_graph.to_spec(spec), parts)


NODES: list[tuple[type, Any, Any]] = [
    (PackedArray, flatten_packed, unflatten_packed),
    (QuantizedArray, flatten_quantized, unflatten_quantized),
]
