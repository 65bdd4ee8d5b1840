"""Dtypes, and fast, exact casts between them, for NumPy, PyTorch and any other array."""

from ._native import DTypeInfo, QuantizeReport, available_targets, cast, gpu_count
from ._native import version as __version__
from ._packed import PackedArray
from ._quantize import dequantize, quantize
from ._quantized import QuantizedArray
from ._registry import Registry, info
from .dtype import DType
from .enums import BlockFormat, Kind, Overflow, Recipe, Rounding, ScaleRule
from .foreign_codes import Ecosystem

__all__ = [
    "BlockFormat",
    "DType",
    "DTypeInfo",
    "Ecosystem",
    "Kind",
    "Overflow",
    "PackedArray",
    "QuantizeReport",
    "QuantizedArray",
    "Recipe",
    "Registry",
    "Rounding",
    "ScaleRule",
    "__version__",
    "available_targets",
    "cast",
    "dequantize",
    "gpu_count",
    "info",
    "quantize",
]
