"""Quantized arrays, and how the arguments that describe one are read."""

import functools
import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, SupportsIndex, TypedDict, TypeVar, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from . import _native, _text
from ._formats import CustomBlockFormat
from ._libraries import library_of
from ._native import DTypeInfo, QuantizeReport
from ._packed import BYTE, PackedArray, size_bytes
from ._registry import BUILTIN, Registry, info
from ._typing import Array, ArrayT, Modes, Seed
from ._view import View, common_gpu
from .enums import BlockFormat, Recipe, RecipeName, ScaleRule

Shape = tuple[int, ...]
_Out = TypeVar("_Out", bound=Array | PackedArray[Any])
_Scalar = TypeVar("_Scalar", bound=np.generic)

FLOAT32 = BUILTIN["float32"]
# The arrays in the first slots. The others are extras, and go by their names.
ROLES = "data", "scales", "zero_points"
_CUDA_DEVICES = 2, 13  # DLPack's kDLCUDA and kDLCUDAManaged


class Description(TypedDict, total=False):
    block: int | Iterable[int | None] | None
    axis: int | None
    scale_dtype: object
    recipe: Recipe | RecipeName | None
    registry: Registry | None


class DequantizeKeywords(Modes, total=False):
    seed: Seed
    first_index: int
    registry: Registry | None


class Part(NamedTuple):
    """One array of a format with a layout."""

    name: str  # as the format's own library calls it
    slot: int
    dtype: DTypeInfo
    shape: Shape
    is_optional: bool


@dataclass(frozen=True)
class Spec:
    """All about a quantized array but its buffers."""

    name: str
    dtype: DTypeInfo
    scale_dtype: DTypeInfo
    shape: Shape
    block: Shape
    fraction_bits: int
    has_tensor_scale: bool
    recipe: int
    # Set for a format with a layout or with scales in tiles, which the extension looks up.
    registry: Registry | None = None
    # Then `dtype` is uint8, and so is `scale_dtype` unless the format leaves a choice.
    has_layout: bool = False

    def __post_init__(self) -> None:
        self.text: str  # what a graph knows it by
        object.__setattr__(self, "text", _text.of_fields(self))

    @functools.cached_property
    def zero_point_dtype(self) -> DTypeInfo:
        sign = "" if self.dtype.is_signed else "u"
        return BUILTIN[f"{sign}int{max(8, 1 << (self.dtype.width_bits - 1).bit_length())}"]

    @functools.cached_property
    def layout(self) -> _native.Layout:
        return _native.Layout(
            None if self.has_layout else self.dtype,
            None if self.has_layout and self.scale_dtype == BYTE else self.scale_dtype,
            self.zero_point_dtype,
            self.shape,
            self.block,
            self.fraction_bits,
            self.has_tensor_scale,
            self.recipe,
            None if self.registry is None else self.registry._schema,
            self.name,
        )

    @functools.cached_property
    def stored(self) -> dict[str, Part]:
        """The arrays of a format with a layout, by role and in the order of their slots."""
        return {
            ROLES[slot] if slot < len(ROLES) else name: Part(name, slot, BUILTIN[id], shape, lax)
            for name, slot, id, shape, lax in self.layout.parts
        }

    @functools.cached_property
    def roles(self) -> tuple[str, ...]:
        """Of each slot."""
        return *ROLES, *(role for role in self.stored if role not in ROLES)

    @functools.cached_property
    def scale_shape(self) -> Shape:
        return self.layout.scale_shape

    def resolve_rule(
        self, rule: int, has_scales: bool, has_zero_points: bool, has_tensor_scale: bool
    ) -> tuple[int, bool]:
        """The rule for a call that is given these, and whether its result has zero points."""
        if self.has_layout:
            if has_scales or has_zero_points or has_tensor_scale:
                raise ValueError(f"{self.name} computes its own scales; pass none")
            return rule, "zero_points" in self.stored
        if has_tensor_scale and not self.has_tensor_scale:
            raise ValueError(f"{self.name} has no tensor_scale; pass scales")
        if not has_scales:
            if has_zero_points or rule == ScaleRule.GIVEN:
                raise ValueError("zero_points and the scale rule given need scales")
            return rule, rule == ScaleRule.MIN_MAX or not self.dtype.is_signed
        if rule not in (ScaleRule.DEFAULT, ScaleRule.GIVEN):
            raise ValueError("pass scales, or a scale_rule to compute them, not both")
        if self.has_tensor_scale and not has_tensor_scale:
            raise ValueError(f"given scales of {self.name} need their tensor_scale")
        return ScaleRule.GIVEN, has_zero_points

    def parts(self, has_zero_points: bool) -> dict[str, tuple[DTypeInfo, Shape]]:
        """The dtype and shape of each array, but for the tensor scale."""
        if self.has_layout:
            return {role: (part.dtype, part.shape) for role, part in self.stored.items()}
        parts = {"data": (self.dtype, self.shape), "scales": (self.scale_dtype, self.scale_shape)}
        if has_zero_points:
            parts["zero_points"] = self.zero_point_dtype, self.scale_shape
        return parts

    def __reduce__(self) -> tuple[Any, ...]:
        return Spec, tuple(getattr(self, name) for name in self.__dataclass_fields__)


def choice(members: type[Recipe] | type[ScaleRule], value: object) -> int:
    if value is None:
        return 0
    if isinstance(value, members):
        return int(value)
    if isinstance(value, str):
        return int(members.from_name(value))
    raise TypeError(f"{value!r} is neither a {members.__name__} nor the name of one")


def _block(shape: Shape, block: int | Shape | None, axis: int | None) -> Shape:
    rank = len(shape)
    if isinstance(block, tuple):
        if axis is not None:
            raise ValueError("axis goes with a single block length, not with one for each axis")
        return (1,) * (rank - len(block)) + block
    if block is None and axis is None:
        return (0,) * rank
    axis = -1 if axis is None else operator.index(axis)
    if not -rank <= axis < rank:
        raise ValueError(f"an array of {rank} dimensions has no axis {axis}")
    along, across = (1, 0) if block is None else (block, 1)
    return tuple(along if i == axis % rank else across for i in range(rank))


@functools.lru_cache(maxsize=64)
def _block_formats(registry: Registry) -> dict[str, tuple[int, int, int, int, bool, bool, bool]]:
    return _native.block_formats(registry._schema)


@functools.lru_cache(maxsize=1024, typed=True)
def _describe(
    format: object,
    shape: Shape,
    block: int | Shape | None,
    axis: int | None,
    scale_dtype: object,
    recipe: int,
    registry: Registry,
) -> Spec:
    formats = _block_formats(registry)
    name = format
    if _text.is_format_member(format):
        name = format.name.lower()
        # By its name alone, a user's own nf4 would pass for the built-in one.
        if registry is BUILTIN and format.value not in set(BlockFormat):
            raise ValueError(f"{name} is a format of your schema; pass that as `registry`")
    if isinstance(name, str) and name in formats:
        element, scale, length, fraction_bits, has_tensor_scale, *kinds = formats[name]
        is_looked_up, has_layout = kinds
        if has_layout:
            if scale_dtype is not None and not scale:
                raise ValueError(f"{name} has its own scale dtype")
            chosen = (
                BUILTIN[scale or "uint8"] if scale_dtype is None else info(scale_dtype, registry)
            )
            extents = _block(shape, length if block is None else block, axis)
            return Spec(name, BYTE, chosen, shape, extents, 0, False, recipe, registry, True)
        if block is not None or scale_dtype is not None:
            raise ValueError(f"{name} has its own block and scale dtype; only axis may be chosen")
        dtypes = registry[element], registry[scale]
        extents = _block(shape, length, axis)
        home = registry if is_looked_up else None
        return Spec(name, *dtypes, shape, extents, fraction_bits, has_tensor_scale, recipe, home)
    try:
        dtype = info(format, registry)
    except ValueError as error:
        _native.refuse_if_unsupported(registry._schema, str(format))
        raise ValueError(f"{error} (the block formats are {', '.join(formats)})") from None
    scale_info = FLOAT32 if scale_dtype is None else info(scale_dtype, registry)
    return Spec(dtype.name, dtype, scale_info, shape, _block(shape, block, axis), 0, False, recipe)


def describe(
    format: object,
    shape: Shape,
    block: int | Iterable[int | None] | None = None,
    axis: int | None = None,
    scale_dtype: object = None,
    recipe: Recipe | RecipeName | None = None,
    registry: Registry | None = None,
) -> Spec:
    if isinstance(format, CustomBlockFormat):
        registry, format = format.registry, format.name
    extents: int | Shape | None = None
    if isinstance(block, Iterable):
        extents = tuple(0 if length is None else operator.index(length) for length in block)
    elif block is not None:
        extents = operator.index(block)
    if registry is not None and not isinstance(registry, Registry):
        raise TypeError(f"registry must be a Registry, not {registry!r}")
    number = choice(Recipe, recipe)
    return _describe(format, shape, extents, axis, scale_dtype, number, registry or BUILTIN)


def stored_bits(view: View) -> int:
    return max(view.dtype.width_bits, 8) if view.padded else view.dtype.width_bits


def is_contiguous(view: View) -> bool:
    if view.strides_bits is None or 0 in view.shape:
        return True
    dense = stored_bits(view)
    for size, stride in zip(view.shape[::-1], view.strides_bits[::-1], strict=True):
        if size != 1 and stride != dense:
            return False
        dense *= size
    return True


def same_axes(given: Shape, needed: Shape) -> bool:
    """Whether an array of the first shape can only mean one of the second."""
    if given == needed:
        return True
    axes = [size for size in given if size != 1]
    return axes == [size for size in needed if size != 1] or axes == [math.prod(needed)]


def _buffer(role: str, array: Any, dtype: DTypeInfo, shape: Shape) -> View:
    view = library_of(array).view(array, writing=False)
    if view.dtype == dtype and stored_bits(view) == dtype.width_bits:
        fits = same_axes(view.shape, shape)
    else:
        fits = view.dtype == BYTE and math.prod(view.shape) == size_bytes(dtype, shape)
    if not fits:
        raise ValueError(
            f"{role} must be packed {dtype} of shape {shape}, or its {size_bytes(dtype, shape)} "
            f"bytes as uint8, not {view.dtype} of shape {view.shape}"
        )
    if not is_contiguous(view):
        raise ValueError(f"{role} must be contiguous")
    return view


def _stored_buffer(format: str, part: Part, array: Any) -> View:
    view = library_of(array).view(array, writing=False)
    # Libraries differ in whether their words are signed.
    are_words = not (view.dtype.exponent_bits or part.dtype.exponent_bits)
    is_alike = view.dtype == part.dtype or (
        are_words and stored_bits(view) == part.dtype.width_bits
    )
    size = size_bytes(part.dtype, part.shape)
    if not (
        (is_alike and same_axes(view.shape, part.shape))
        or (view.dtype == BYTE and math.prod(view.shape) == size)
    ):
        raise ValueError(
            f"{part.name} of {format} must be {part.dtype} of shape {part.shape}, or its {size} "
            f"bytes as uint8, not {view.dtype} of shape {view.shape}"
        )
    if not is_contiguous(view):
        raise ValueError(f"{part.name} must be contiguous")
    return view


def is_on_gpu(value: Any) -> bool:
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] in _CUDA_DEVICES


class QuantizedArray(Generic[ArrayT]):
    """Values that are `(data - zero_points) * scales`, with one scale for each block.

    `quantize` makes one. To wrap arrays from elsewhere, give the `format` and the description that
    `quantize` would take, and the `shape` of the values. Nothing is copied.
    `tensor_scale` is a float, or on a GPU it may be a float32 array of one value.

    A format with a layout has the arrays that its own library stores: see `tensors`. For one of
    records, such as "q4_k", `data` is their bytes and `scales` is None. `extras` has the arrays
    that are neither elements, scales nor zero points, by name.
    """

    # `_source` is the array that was quantized, if a gradient is to reach it.
    # native/plans.cc reads and sets the slots too.
    __slots__ = (
        "_source",
        "_spec",
        "data",
        "extras",
        "report",
        "scales",
        "tensor_scale",
        "zero_points",
    )

    data: ArrayT
    # With Any, so that those who know that their format has them need not test for None.
    scales: ArrayT | Any
    zero_points: ArrayT | Any
    extras: dict[str, ArrayT]

    def __init__(
        self,
        data: ArrayT,
        scales: ArrayT | None,
        format: object,
        shape: Iterable[SupportsIndex],
        *,
        zero_points: ArrayT | None = None,
        tensor_scale: float | ArrayT | None = None,
        extras: Mapping[str, ArrayT] | None = None,
        **description: Unpack[Description],
    ) -> None:
        sizes = tuple(map(operator.index, shape))
        self._spec = with_dtype_of(scales, format, sizes, description)
        self.data = data
        self.scales = scales
        self.zero_points = zero_points
        self.extras = dict(extras or {})
        scale: Any = tensor_scale
        stays = scale is None or (is_on_gpu(scale) and is_on_gpu(data))
        self.tensor_scale: Any = scale if stays else float(scale)
        self.report: QuantizeReport | None = None
        self._source: Any = None
        self._views()

    @classmethod
    def from_tensors(
        cls,
        tensors: Mapping[str, ArrayT],
        format: object,
        shape: Iterable[SupportsIndex],
        **description: Unpack[Description],
    ) -> "QuantizedArray[ArrayT]":
        """Wraps the arrays of a format with a layout, by the names that its own library uses."""
        sizes = tuple(map(operator.index, shape))
        spec = describe(format, sizes, **description)
        if not spec.has_layout:
            raise ValueError(f"{spec.name} has no named tensors; pass its data and scales")
        roles = {part.name: role for role, part in spec.stored.items()}
        arrays: dict[str, Any] = {roles.get(name, name): x for name, x in tensors.items()}
        data, scales, zero_points = (arrays.pop(role, None) for role in ROLES)
        return cls(
            data, scales, format, sizes, zero_points=zero_points, extras=arrays, **description
        )

    @classmethod
    def _of_slots(
        cls, spec: Spec, arrays: Sequence[Any], tensor_scale: Any, report: QuantizeReport | None
    ) -> "QuantizedArray[Any]":
        self = cls._of(spec, arrays[0], arrays[1], arrays[2], tensor_scale, report)
        if len(arrays) > len(ROLES):
            self.extras = dict(zip(spec.roles[len(ROLES) :], arrays[len(ROLES) :], strict=True))
        return self

    @classmethod
    def _of(
        cls,
        spec: Spec,
        data: Any,
        scales: Any,
        zero_points: Any,
        tensor_scale: Any,
        report: QuantizeReport | None,
    ) -> "QuantizedArray[Any]":
        """Of arrays that need no checks."""
        self = cls.__new__(cls)
        self._spec = spec
        self.data = data
        self.scales = scales
        self.zero_points = zero_points
        self.tensor_scale = tensor_scale
        self.extras = {}
        self.report = report
        self._source = None
        return self

    @property
    def format(self) -> str:
        """The name of the block format, or else that of the dtype."""
        return self._spec.name

    @property
    def shape(self) -> Shape:
        return self._spec.shape

    @property
    def dtype(self) -> DTypeInfo:
        """Of the elements. In a format with a layout, that of `data`."""
        spec = self._spec
        return spec.stored["data"].dtype if spec.has_layout else spec.dtype

    @property
    def scale_dtype(self) -> DTypeInfo:
        part = self._spec.stored.get("scales")
        return self._spec.scale_dtype if part is None else part.dtype

    @property
    def block(self) -> Shape:
        """A block's extent along each axis, where 0 is the whole axis."""
        return self._spec.block

    @property
    def recipe(self) -> Recipe:
        return Recipe(self._spec.recipe)

    @property
    def tensors(self) -> dict[str, ArrayT]:
        """The arrays by name. In a format with a layout, those are its own library's names."""
        spec = self._spec
        return {
            spec.stored[role].name if role in spec.stored else role: array
            for role, array in zip(spec.roles, self._slots(), strict=True)
            if array is not None
        }

    @property
    def nbytes(self) -> int:
        """The size of all its arrays, and of the tensor scale."""
        parts = self._spec.parts(self.zero_points is not None)
        held = zip(self._spec.roles, self._slots(), strict=True)
        sizes = (size_bytes(*parts[role]) for role, array in held if array is not None)
        return sum(sizes) + 4 * self._spec.has_tensor_scale

    @overload
    def dequantize(
        self, dtype: object = ..., *, out: _Out, **keywords: Unpack[DequantizeKeywords]
    ) -> _Out: ...
    @overload
    def dequantize(
        self: "QuantizedArray[NDArray[Any]]",
        *,
        out: None = None,
        **keywords: Unpack[DequantizeKeywords],
    ) -> NDArray[np.float32]: ...
    @overload
    def dequantize(
        self: "QuantizedArray[NDArray[Any]]",
        dtype: type[_Scalar] | np.dtype[_Scalar],
        *,
        out: None = None,
        **keywords: Unpack[DequantizeKeywords],
    ) -> NDArray[_Scalar]: ...
    @overload
    def dequantize(
        self, dtype: DTypeInfo, *, out: None = None, **keywords: Unpack[DequantizeKeywords]
    ) -> ArrayT | PackedArray[ArrayT]: ...
    @overload
    def dequantize(
        self, dtype: object = ..., *, out: None = None, **keywords: Unpack[DequantizeKeywords]
    ) -> ArrayT: ...
    def dequantize(
        self, dtype: object = "float32", *, out: Any = None, **keywords: Unpack[DequantizeKeywords]
    ) -> Any:
        """As the function `dequantize`."""
        return _native.dequantize(self, dtype, out=out, **keywords)

    def __repr__(self) -> str:
        return f"QuantizedArray({self.format}, shape={self.shape}, block={self.block})"

    def __getstate__(self) -> tuple[Any, ...]:
        arrays = self.data, self.scales, self.zero_points
        return self._spec, *arrays, self.tensor_scale, *self.extras.items()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._spec, self.data, self.scales, self.zero_points, self.tensor_scale, *extras = state
        self.extras = dict(extras)
        self.report = self._source = None

    def __array__(self, *_args: object, **_keywords: object) -> Any:
        raise TypeError("a QuantizedArray is no NumPy array; dequantize it, or use .data")

    def _slots(self) -> tuple[Any, ...]:
        """The array of each of the spec's roles, or None."""
        extras = map(self.extras.get, self._spec.roles[len(ROLES) :])
        return self.data, self.scales, self.zero_points, *extras

    def _stored_views(self) -> dict[str, View]:
        spec = self._spec
        arrays = dict(zip(ROLES, self._slots(), strict=False)) | self.extras
        names = ", ".join(part.name for part in spec.stored.values())
        views = {}
        for role, array in arrays.items():
            if array is not None and role not in spec.stored:
                raise ValueError(f"{spec.name} has no {role}; its arrays are {names}")
        for role, part in spec.stored.items():
            if arrays.get(role) is not None:
                views[role] = _stored_buffer(spec.name, part, arrays[role])
            elif not part.is_optional:
                raise ValueError(f"{spec.name} needs {part.name}; its arrays are {names}")
        common_gpu(views.values())
        return views

    def _views(self) -> dict[str, View]:
        """Checked each time, since the arrays may have been resized or replaced."""
        spec = self._spec
        if spec.has_tensor_scale == (self.tensor_scale is None):
            verb = "needs a" if spec.has_tensor_scale else "has no"
            raise ValueError(f"{spec.name} {verb} tensor_scale")
        if spec.has_layout:
            return self._stored_views()
        if self.scales is None or self.extras:
            raise ValueError(f"{spec.name} needs scales, and has no extras")
        views = {
            "data": _buffer("data", self.data, spec.dtype, spec.shape),
            "scales": _buffer("scales", self.scales, spec.scale_dtype, spec.scale_shape),
        }
        if self.zero_points is not None:
            dtype = spec.zero_point_dtype
            views["zero_points"] = _buffer("zero_points", self.zero_points, dtype, spec.scale_shape)
        if spec.has_tensor_scale and is_on_gpu(self.tensor_scale):
            views["tensor_scale"] = _buffer("tensor_scale", self.tensor_scale, FLOAT32, ())
        common_gpu(views.values())
        return views


@functools.lru_cache(maxsize=1024)
def _with_scale_dtype(spec: Spec, dtype: DTypeInfo) -> Spec:
    return replace(spec, scale_dtype=dtype)


def with_dtype_of(scales: Any, format: object, shape: Shape, description: Description) -> Spec:
    """Scales of a narrow float dtype keep it, unless the description names another."""
    spec = describe(format, shape, **description)
    if spec.has_layout and spec.scale_dtype != BYTE and description.get("scale_dtype") is None:
        given = info(scales.dtype) if hasattr(scales, "dtype") else BYTE
        return _with_scale_dtype(spec, given) if given.exponent_bits else spec
    if spec.name != spec.dtype.name or description.get("scale_dtype") is not None:
        return spec
    own = info(scales.dtype) if hasattr(scales, "dtype") else spec.scale_dtype
    if own.exponent_bits and own.width_bits < spec.scale_dtype.width_bits:
        return describe(format, shape, **(description | {"scale_dtype": own}))
    return spec
