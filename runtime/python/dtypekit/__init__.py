"""Dtypes, and fast, exact casts between them, for NumPy, PyTorch and any other array."""

from . import _frameworks
from ._checkpoint import Checkpoint, open_checkpoint
from ._convert import ConvertReport, compare, convert, survey
from ._formats import CustomBlockFormat, block_format, codebook_format, fixed_format, float_format
from ._native import CastReport, DTypeInfo, QuantizeReport, available_targets, cast, gpu_count
from ._native import version as __version__
from ._packed import PackedArray
from ._quantize import dequantize, quantize
from ._quantized import QuantizedArray
from ._registry import Registry, info
from ._round import round_through
from .dtype import DType
from .enums import (
    BlockFormat,
    Kind,
    Overflow,
    OverflowName,
    Recipe,
    Rounding,
    RoundingName,
    ScaleRule,
)
from .foreign_codes import Ecosystem

__all__ = [
    "BlockFormat",
    "CastReport",
    "Checkpoint",
    "ConvertReport",
    "CustomBlockFormat",
    "DType",
    "DTypeInfo",
    "Ecosystem",
    "Kind",
    "Overflow",
    "OverflowName",
    "PackedArray",
    "QuantizeReport",
    "QuantizedArray",
    "Recipe",
    "Registry",
    "Rounding",
    "RoundingName",
    "ScaleRule",
    "__version__",
    "available_targets",
    "block_format",
    "cast",
    "codebook_format",
    "compare",
    "convert",
    "dequantize",
    "fixed_format",
    "float_format",
    "gpu_count",
    "info",
    "open_checkpoint",
    "quantize",
    "round_through",
    "survey",
]

_frameworks.follow_imports()
