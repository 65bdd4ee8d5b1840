"""The types of arguments, for type checkers."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypedDict

from .enums import (
    Overflow,
    OverflowName,
    Recipe,
    RecipeName,
    Rounding,
    RoundingName,
    ScaleRule,
    ScaleRuleName,
)


class Array(Protocol):
    """An array of any library."""

    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any: ...


if TYPE_CHECKING:
    from typing_extensions import TypeVar

    ArrayT = TypeVar("ArrayT", default=Any)
else:
    from typing import TypeVar

    ArrayT = TypeVar("ArrayT")

# An array is an integer of PyTorch or JAX, or a JAX key.
Seed: TypeAlias = int | Array | None


class Modes(TypedDict, total=False):
    rounding: Rounding | RoundingName | None
    overflow: Overflow | OverflowName | None
    num_threads: int | None


class RoundOptions(Modes, total=False):
    block: int | Iterable[int | None] | None
    axis: int | None
    scale_dtype: object
    scale_rule: ScaleRule | ScaleRuleName | None
    recipe: Recipe | RecipeName | None
