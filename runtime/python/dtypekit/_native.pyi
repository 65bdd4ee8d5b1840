# The overloads of `cast` go from the narrowest case to the widest.
# mypy: disable-error-code="overload-overlap"

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias, TypeVar, Unpack, final, overload

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Buffer

from ._packed import PackedArray
from ._quantized import DequantizeKeywords, Description, QuantizedArray
from ._registry import Registry
from ._typing import Array, Modes, Seed
from ._view import Gpu, View
from .enums import Kind, ScaleRule, ScaleRuleName

_Array = TypeVar("_Array", bound=Array)
_Held = TypeVar("_Held")
# In its place, NDArray would steer what mypy infers for a nested call of `quantize`.
_InNumPy = TypeVar("_InNumPy", bound=NDArray[Any])
_Out = TypeVar("_Out", bound=Array | PackedArray[Any] | Buffer)
_Scalar = TypeVar("_Scalar", bound=np.generic)

version: str
FRESH_SEED: int
MAX_EXTRAS: int

@final
class DTypeInfo:
    @property
    def id(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def aliases(self) -> tuple[str, ...]: ...
    @property
    def doc(self) -> str: ...
    @property
    def is_builtin(self) -> bool: ...
    @property
    def kind(self) -> Kind: ...
    @property
    def width_bits(self) -> int: ...
    @property
    def num_parts(self) -> int: ...
    @property
    def is_signed(self) -> bool: ...
    @property
    def exponent_bits(self) -> int: ...
    @property
    def mantissa_bits(self) -> int: ...
    @property
    def bias(self) -> int: ...
    @property
    def fraction_bits(self) -> int: ...
    @property
    def values(self) -> tuple[float, ...]: ...
    @property
    def has_nan(self) -> bool: ...
    @property
    def has_infinity(self) -> bool: ...
    @property
    def has_zero(self) -> bool: ...
    @property
    def lowest(self) -> float: ...
    @property
    def max(self) -> float: ...
    @property
    def min_normal(self) -> float: ...
    @property
    def min_positive(self) -> float: ...
    @property
    def epsilon(self) -> float: ...
    @property
    def _text(self) -> str: ...
    def _has_layout_of(self, other: DTypeInfo, /) -> bool: ...
    def __getstate__(self) -> tuple[Any, ...]: ...
    def __setstate__(self, state: Any, /) -> None: ...

@final
class CastReport:
    @property
    def num_clipped(self) -> int: ...
    @property
    def num_zeroed(self) -> int: ...
    @property
    def num_unrepresentable(self) -> int: ...

class _Keywords(Modes, total=False):
    seed: Seed
    first_index: int
    discard_imaginary: bool
    registry: Registry | None

# A name gives the library's own array, but for the few dtypes that it lacks. A DTypeInfo is most
# often one of those, so there the type allows for a PackedArray.
_Bytes: TypeAlias = NDArray[np.uint8]
_Number: TypeAlias = complex | np.generic
_ForNumPy: TypeAlias = NDArray[Any] | Sequence[Any]
_NumPyDType: TypeAlias = type[_Scalar] | np.dtype[_Scalar]

@overload
def cast(
    x: object,
    dtype: object,
    *,
    out: _Out,
    packed: bool = False,
    report: Literal[False] = False,
    **keywords: Unpack[_Keywords],
) -> _Out: ...
@overload
def cast(
    x: object,
    dtype: object,
    *,
    out: _Out,
    packed: bool = False,
    report: Literal[True],
    **keywords: Unpack[_Keywords],
) -> tuple[_Out, CastReport]: ...
@overload
def cast(
    x: _ForNumPy | _Number | PackedArray[NDArray[Any]],
    dtype: object,
    *,
    out: None = None,
    packed: Literal[True],
    report: Literal[False] = False,
    **keywords: Unpack[_Keywords],
) -> PackedArray[_Bytes]: ...
@overload
def cast(
    x: _ForNumPy | _Number | PackedArray[NDArray[Any]],
    dtype: object,
    *,
    out: None = None,
    packed: Literal[True],
    report: Literal[True],
    **keywords: Unpack[_Keywords],
) -> tuple[PackedArray[_Bytes], CastReport]: ...
@overload
def cast(
    x: _Array | PackedArray[_Array],
    dtype: object,
    *,
    out: None = None,
    packed: Literal[True],
    report: Literal[False] = False,
    **keywords: Unpack[_Keywords],
) -> PackedArray[_Array]: ...
@overload
def cast(
    x: _Array | PackedArray[_Array],
    dtype: object,
    *,
    out: None = None,
    packed: Literal[True],
    report: Literal[True],
    **keywords: Unpack[_Keywords],
) -> tuple[PackedArray[_Array], CastReport]: ...
@overload
def cast(
    x: _Number,
    dtype: _NumPyDType[_Scalar],
    *,
    out: None = None,
    packed: Literal[False] = False,
    report: Literal[False] = False,
    **keywords: Unpack[_Keywords],
) -> _Scalar: ...
@overload
def cast(
    x: _Number,
    dtype: _NumPyDType[_Scalar],
    *,
    out: None = None,
    packed: Literal[False] = False,
    report: Literal[True],
    **keywords: Unpack[_Keywords],
) -> tuple[_Scalar, CastReport]: ...
@overload
def cast(
    x: _Number,
    dtype: DTypeInfo,
    *,
    out: None = None,
    packed: Literal[False] = False,
    report: Literal[False] = False,
    **keywords: Unpack[_Keywords],
) -> np.generic | PackedArray[_Bytes]: ...
@overload
def cast(
    x: _Number,
    dtype: DTypeInfo,
    *,
    out: None = None,
    packed: Literal[False] = False,
    report: Literal[True],
    **keywords: Unpack[_Keywords],
) -> tuple[np.generic | PackedArray[_Bytes], CastReport]: ...
@overload
def cast(
    x: _Number,
    dtype: object,
    *,
    out: None = None,
    packed: Literal[False] = False,
    report: Literal[False] = False,
    **keywords: Unpack[_Keywords],
) -> np.number[Any]: ...
@overload
def cast(
    x: _Number,
    dtype: object,
    *,
    out: None = None,
    packed: Literal[False] = False,
    report: Literal[True],
    **keywords: Unpack[_Keywords],
) -> tuple[np.number[Any], CastReport]: ...
@overload
def cast(
    x: _ForNumPy | PackedArray[NDArray[Any]],
    dtype: _NumPyDType[_Scalar],
    *,
    out: None = None,
    packed: Literal[False] = False,
    report: Literal[False] = False,
    **keywords: Unpack[_Keywords],
) -> NDArray[_Scalar]: ...
@overload
def cast(
    x: _ForNumPy | PackedArray[NDArray[Any]],
    dtype: _NumPyDType[_Scalar],
    *,
    out: None = None,
    packed: Literal[False] = False,
    report: Literal[True],
    **keywords: Unpack[_Keywords],
) -> tuple[NDArray[_Scalar], CastReport]: ...
@overload
def cast(
    x: _ForNumPy | PackedArray[NDArray[Any]],
    dtype: DTypeInfo,
    *,
    out: None = None,
    packed: Literal[False] = False,
    report: Literal[False] = False,
    **keywords: Unpack[_Keywords],
) -> NDArray[Any] | PackedArray[_Bytes]: ...
@overload
def cast(
    x: _ForNumPy | PackedArray[NDArray[Any]],
    dtype: DTypeInfo,
    *,
    out: None = None,
    packed: Literal[False] = False,
    report: Literal[True],
    **keywords: Unpack[_Keywords],
) -> tuple[NDArray[Any] | PackedArray[_Bytes], CastReport]: ...
@overload
def cast(
    x: _ForNumPy | PackedArray[NDArray[Any]],
    dtype: object,
    *,
    out: None = None,
    packed: Literal[False] = False,
    report: Literal[False] = False,
    **keywords: Unpack[_Keywords],
) -> NDArray[Any]: ...
@overload
def cast(
    x: _ForNumPy | PackedArray[NDArray[Any]],
    dtype: object,
    *,
    out: None = None,
    packed: Literal[False] = False,
    report: Literal[True],
    **keywords: Unpack[_Keywords],
) -> tuple[NDArray[Any], CastReport]: ...
@overload
def cast(
    x: _Array | PackedArray[_Array],
    dtype: DTypeInfo,
    *,
    out: None = None,
    packed: Literal[False] = False,
    report: Literal[False] = False,
    **keywords: Unpack[_Keywords],
) -> _Array | PackedArray[_Array]: ...
@overload
def cast(
    x: _Array | PackedArray[_Array],
    dtype: DTypeInfo,
    *,
    out: None = None,
    packed: Literal[False] = False,
    report: Literal[True],
    **keywords: Unpack[_Keywords],
) -> tuple[_Array | PackedArray[_Array], CastReport]: ...
@overload
def cast(
    x: _Array | PackedArray[_Array],
    dtype: object,
    *,
    out: None = None,
    packed: Literal[False] = False,
    report: Literal[False] = False,
    **keywords: Unpack[_Keywords],
) -> _Array: ...
@overload
def cast(
    x: _Array | PackedArray[_Array],
    dtype: object,
    *,
    out: None = None,
    packed: Literal[False] = False,
    report: Literal[True],
    **keywords: Unpack[_Keywords],
) -> tuple[_Array, CastReport]: ...
@overload
def cast(
    x: object,
    dtype: object,
    *,
    out: None = None,
    packed: bool = False,
    report: bool = False,
    **keywords: Unpack[_Keywords],
) -> Any: ...

class _QuantizeKeywords(Description, Modes, total=False):
    scale_rule: ScaleRule | ScaleRuleName | None
    scales: Any
    zero_points: Any
    tensor_scale: Any
    importance: Any
    multiply_by_reciprocal: bool
    precision: object
    seed: Seed
    first_index: int
    report: bool

@overload
def quantize(
    x: QuantizedArray[_Held], format: object, **keywords: Unpack[_QuantizeKeywords]
) -> QuantizedArray[_Held]: ...
@overload
def quantize(
    x: NDArray[Any], format: object, **keywords: Unpack[_QuantizeKeywords]
) -> QuantizedArray[NDArray[Any]]: ...
@overload
def quantize(
    x: _Array, format: object, **keywords: Unpack[_QuantizeKeywords]
) -> QuantizedArray[_Array]: ...
@overload
def quantize(
    x: object, format: object, **keywords: Unpack[_QuantizeKeywords]
) -> QuantizedArray[Any]: ...
@overload
def dequantize(
    q: QuantizedArray[Any],
    dtype: object = ...,
    *,
    out: _Out,
    **keywords: Unpack[DequantizeKeywords],
) -> _Out: ...
@overload
def dequantize(
    q: QuantizedArray[_InNumPy], *, out: None = None, **keywords: Unpack[DequantizeKeywords]
) -> NDArray[np.float32]: ...
@overload
def dequantize(
    q: QuantizedArray[_InNumPy],
    dtype: _NumPyDType[_Scalar],
    *,
    out: None = None,
    **keywords: Unpack[DequantizeKeywords],
) -> NDArray[_Scalar]: ...
@overload
def dequantize(
    q: QuantizedArray[_Held],
    dtype: DTypeInfo,
    *,
    out: None = None,
    **keywords: Unpack[DequantizeKeywords],
) -> _Held | PackedArray[_Held]: ...
@overload
def dequantize(
    q: QuantizedArray[_Held],
    dtype: object = ...,
    *,
    out: None = None,
    **keywords: Unpack[DequantizeKeywords],
) -> _Held: ...
def available_targets() -> list[str]: ...
def gpu_count() -> int: ...

class Schema:
    def load(self, path: bytes, /) -> None: ...
    def parse(self, text: str, /) -> None: ...
    def dtypes(self) -> list[DTypeInfo]: ...
    def lookup(self, name: str, /) -> int: ...
    def to_foreign(self, ecosystem: str, id: int, /) -> tuple[str, int | None] | None: ...
    def from_code(self, ecosystem: str, code: int, bits: int, /) -> int: ...
    def from_name(self, ecosystem: str, name: str, bits: int, /) -> int: ...

class Options:
    def __init__(self, **keywords_of_cast: Any) -> None: ...

def run(src: View, dst: View, options: Options, gpu: Gpu, report: bool, /) -> CastReport | None: ...

@final
class Operation:
    @staticmethod
    def cast(source: DTypeInfo, to: DTypeInfo, count: int, options: Options, /) -> Operation: ...
    @staticmethod
    def round(dtype: DTypeInfo, grid: DTypeInfo, count: int, options: Options, /) -> Operation: ...
    @staticmethod
    def round_blocks(
        layout: Layout,
        values: DTypeInfo,
        options: Options,
        rule: int,
        reciprocal: bool,
        precision: int,
        /,
    ) -> Operation: ...
    quantize = dequantize = round_blocks
    @property
    def is_elementwise(self) -> bool: ...
    def round_directly(self, x: object, seed: int, first_index: int, /) -> Any | None: ...
    def round_at(
        self, src: int, dst: int, clipped: int, seed: int, first_index: int, gpu: Gpu, /
    ) -> None: ...

# These two exist if the extension was built with jaxlib's header.
xla_handler: object

def register_for_xla(description: str, operation: Operation, buffers: list[str], /) -> None: ...
def describe_dlpack(
    capsule: object, /
) -> tuple[int, int, tuple[int, ...], tuple[int, ...], bool, bool, int | None]: ...
def use_torch(
    module: object,
    find_dtype: Callable[..., object],
    empty: Callable[..., object],
    draw_seed: Callable[[Any], int | None],
    is_jit_tracing: Callable[[], bool],
    /,
) -> None: ...
def advise_huge_pages(address: int, size_bytes: int, /) -> None: ...

@final
class QuantizeReport:
    @property
    def num_values(self) -> int: ...
    @property
    def num_clipped(self) -> int: ...
    @property
    def num_zeroed(self) -> int: ...
    @property
    def num_nonfinite(self) -> int: ...
    @property
    def max_error(self) -> float: ...
    @property
    def rms_error(self) -> float: ...
    @property
    def snr_db(self) -> float: ...

@final
class Layout:
    def __init__(
        self,
        element: DTypeInfo | None,
        scale: DTypeInfo | None,
        zero_point: DTypeInfo | None,
        shape: tuple[int, ...],
        block: tuple[int, ...],
        fraction_bits: int,
        has_tensor_scale: bool,
        recipe: int,
        schema: Schema | None,
        format: str,
        /,
    ) -> None: ...
    @property
    def scale_shape(self) -> tuple[int, ...]: ...
    # The name, slot, dtype id and shape of each, and whether it is optional.
    @property
    def parts(self) -> list[tuple[str, int, int, tuple[int, ...], bool]]: ...

# A layout, the addresses of its buffers by slot, and its tensor scale, as a value
# and as an address on the GPU, and whether that holds it already.
_Quantized: TypeAlias = tuple[Layout, list[int], float, int, bool]
# A dtype and an address.
_Plain: TypeAlias = tuple[DTypeInfo, int]
# The rule, tensor scale, reciprocal, precision, rounding, overflow, seed, first index, threads
# and GPU.
_Options: TypeAlias = tuple[int, float, bool, int, int, int, int, int, int, Gpu]

def add_plan(
    arguments: tuple[object, ...],
    spec: object,
    library: type,
    options: _Options,
    inputs: list[tuple[DTypeInfo, tuple[int, ...]] | None],
    outputs: list[tuple[DTypeInfo, tuple[int, ...]] | None],
    /,
) -> None: ...
def block_formats(schema: Schema, /) -> dict[str, tuple[int, int, int, int, bool, bool, bool]]: ...
def refuse_if_unsupported(schema: Schema, name: str, /) -> None: ...
def upload(src: int, dst: int, size_bytes: int, gpu: Gpu, /) -> None: ...
def quantize_into(
    src: _Plain | _Quantized,
    dst: _Quantized,
    options: _Options,
    importance: int,
    num_importances: int,
    report: bool,
    /,
) -> tuple[float, QuantizeReport | None]: ...
def dequantize_into(src: _Quantized, dst: _Plain, options: _Options, /) -> None: ...
def convert(source: bytes, destination: bytes, options: dict[str, Any], /) -> str: ...
def compare(a: bytes, b: bytes, options: dict[str, Any], /) -> str: ...
def survey(source: bytes, options: dict[str, Any], /) -> str: ...

class Checkpoint:
    def __init__(self, path: bytes, schema: Schema, /) -> None: ...
    def names(self) -> list[str]: ...
    def describe(
        self, name: str, /
    ) -> tuple[
        list[int], int, str, tuple[bool, int, int, list[int], int, float | None, list[int]] | None
    ]: ...
    def read(self, name: str, addresses: list[int], /) -> None: ...
