"""Hands a call to PyTorch's or JAX's operators when it is traced or differentiated."""

import importlib
import importlib.util
import operator
import sys
import warnings
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

from ._libraries import torch_library
from ._native import FRESH_SEED
from ._packed import PackedArray
from ._quantized import QuantizedArray
from .enums import Rounding

# The gradient's noise comes from the call's seed with these bits flipped.
GRAD_SEED_BITS = 0x3C6E_F372_5BE0_CD19


def is_stochastic(rounding: object) -> bool:
    return rounding in ("stochastic", Rounding.STOCHASTIC)


def _is_tensor(x: object) -> bool:
    return isinstance(x, getattr(sys.modules.get("torch"), "Tensor", ()))


def _is_jax_array(x: object) -> bool:
    return isinstance(x, getattr(sys.modules.get("jax"), "Array", ()))


def noise_now(x: Any, rounding: object, seed: Any, first_index: Any) -> tuple[int, int] | None:
    """The seed and first index of a call on `x`, or None if only an operator can get at them.

    A tensor's seed comes from PyTorch's generator. For the rest, the extension draws one.
    """
    if type(first_index) is not int or (seed is not None and type(seed) is not int):
        if operators_for(stored(x), seed, first_index) or (
            _is_jax_array(stored(x)) and (_is_jax_array(seed) or _is_jax_array(first_index))
        ):
            return None
        first_index = operator.index(first_index)
        if _is_tensor(seed):  # its bits count, as in the operators
            seed = operator.index(seed) % 2**64
    if seed is None:
        seed = FRESH_SEED
        if is_stochastic(rounding) and _is_tensor(stored(x)):
            seed = torch_library().draw_seed(stored(x))
        elif is_stochastic(rounding) and _is_jax_array(stored(x)):
            from . import _jax

            # Noise that is drawn now would be a constant of the compiled function.
            seed = None if _jax.is_staging() else seed
        if seed is None:
            return None
    elif not (type(seed) is int or hasattr(seed, "__index__")):
        raise TypeError(f"seed must be an integer from 0 to 2**64 - 1, not {seed!r}")
    seed = operator.index(seed)
    if not (0 <= seed < 2**64 and 0 <= first_index < 2**64):
        raise ValueError("seed or first_index is negative or too large")
    return seed, first_index


def drawn(noise: tuple[int, int] | None, seed: Any) -> Any:
    """The seed for an operator, which must not draw a second one."""
    return seed if noise is None or noise[0] == FRESH_SEED else noise[0]


def stored(x: Any) -> Any:
    """The library's own array: `x`, or the data of a PackedArray or QuantizedArray."""
    return x.data if isinstance(x, (PackedArray, QuantizedArray)) else x


def operators_for(x: object, *others: object, is_needed: bool = False) -> Any | None:
    """The module with the operators of x's library, if a call on `x` and `others` needs them."""
    if isinstance(x, np.ndarray):
        return None
    if _is_tensor(x):
        if is_needed or torch_library().needs_operators(
            [x, *(y for y in others if y is not None and _is_tensor(y))]
        ):
            from . import _torch_calls

            return _torch_calls
    elif _is_jax_array(x):
        from . import _jax

        if is_needed or _jax.is_traced(x, *others):
            return _jax
    return None


class _AfterImport:
    """Imports a module of this package as soon as someone has imported `trigger`.

    A compiler must know our functions and classes before it first meets them, and importing it
    ourselves would cost every user seconds.
    """

    def __init__(self, trigger: str, ours: str) -> None:
        self._trigger, self._ours = trigger, ours
        self._is_asking = False

    def install(self) -> None:
        if self._trigger in sys.modules:
            self._follow()
        else:
            sys.meta_path.insert(0, self)

    def _follow(self) -> None:
        try:
            importlib.import_module(self._ours, __package__)
        except Exception as error:  # which must not fail someone else's import
            warnings.warn(f"dtypekit cannot work with this {self._trigger}: {error}", stacklevel=1)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != self._trigger or self._is_asking:
            return None
        self._is_asking = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_asking = False
        if spec is not None and spec.loader is not None:
            spec.loader = _FollowedLoader(spec.loader, self)  # type: ignore[assignment]
        return spec


class _FollowedLoader:
    def __init__(self, loader: Any, finder: _AfterImport) -> None:
        self._loader, self._finder = loader, finder

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._loader
        if module.__spec__ is not None:
            module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._finder._follow()


def follow_imports() -> None:
    _AfterImport("torch._dynamo", "._dynamo").install()
    _AfterImport("jax", "._jax").install()
