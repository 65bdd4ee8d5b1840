"""How the memory of any array is described to the extension."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

from ._native import DTypeInfo

# A GPU's number and its library's current stream, or None for the CPU.
Gpu = tuple[int, int] | None


class View(NamedTuple):
    """The extension reads the fields by position."""

    owner: object  # keeps the memory alive
    address: int
    dtype: DTypeInfo
    padded: bool  # each value takes whole bytes, whatever its width
    shape: tuple[int, ...]
    strides_bits: tuple[int, ...] | None  # None if row-major
    gpu: Gpu = None


def common_gpu(views: Iterable[View]) -> Gpu:
    """Where a call on these arrays runs."""
    places = dict.fromkeys(view.gpu for view in views)
    if len(places) == 1:
        return next(iter(places))
    devices = dict.fromkeys("the CPU" if gpu is None else f"GPU {gpu[0]}" for gpu in places)
    if len(devices) > 1:
        raise ValueError(f"the arrays are on {' and '.join(devices)}; move them to one device")
    raise ValueError(
        "the arrays' libraries have different current streams; make one current in both"
    )


class Library(Protocol):
    """An array library. Each is a module of this package."""

    def view(self, x: Any, *, writing: bool) -> View:
        """Raises if `x` is more than its memory, or cannot be written when `writing`."""

    def empty(self, like: Any, shape: tuple[int, ...], dtype: DTypeInfo) -> Any | None:
        """Memory for a result, or None if the library lacks `dtype`."""

    def address(self, new: Any) -> int:
        """Of what `empty` gave, which needs none of a view's checks."""

    def adopt(self, like: Any, filled: Any) -> Any:
        """Turns what `empty` gave into an array of `like`'s kind."""
