"""Work on whole checkpoints. The options and the reports are those of the commands."""

import json
import operator
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NotRequired, TypeAlias, TypedDict

from . import _native
from ._registry import BUILTIN, Registry
from .enums import Overflow, OverflowName, Rounding, RoundingName, ScaleRule, ScaleRuleName

Path: TypeAlias = str | bytes | os.PathLike[str]
Patterns: TypeAlias = str | Iterable[str]
Progress: TypeAlias = Callable[[int, int], object]


class Errors(TypedDict, total=False):
    """Absent in a dry run."""

    snr_db: float | None  # None if there is no error
    rms_error: float
    max_error: float
    num_clipped: int
    num_zeroed: int
    num_nonfinite: int


_Change = TypedDict("_Change", {"from": str, "to": str})


class ConvertedTensor(_Change, Errors):
    name: str
    shape: list[int]
    input_bytes: int
    output_bytes: int


class ConvertReport(TypedDict):
    format: str
    dry_run: bool
    input_bytes: int
    output_bytes: int
    notes: list[str]
    seconds: NotRequired[float]
    total: NotRequired[Errors]
    worst: NotRequired[list[ConvertedTensor]]
    tensors: list[ConvertedTensor]


def path_bytes(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError("the path has a null byte")
    return encoded


def schema_of(registry: Registry | None) -> _native.Schema:
    if registry is not None and not isinstance(registry, Registry):
        raise TypeError(f"registry must be a Registry, not {registry!r}")
    return (BUILTIN if registry is None else registry)._schema


def _job(registry: Registry | None, num_threads: int | None, progress: Progress | None) -> Any:
    threads = operator.index(num_threads or 0)
    return {"registry": schema_of(registry), "num_threads": threads, "progress": progress}


def _texts(what: str, given: Patterns) -> list[str]:
    texts = [given] if isinstance(given, str) else list(given)
    if not all(isinstance(text, str) for text in texts):
        raise TypeError(f"{what} must be a name or several, not {given!r}")
    return texts


def _mode(members: type[Overflow | Rounding | ScaleRule], value: Any) -> int:
    return int(members.from_name(value) if isinstance(value, str) else members(value or 0))


def convert(
    source: Path,
    destination: Path,
    to: Patterns | Mapping[str, str],
    *,
    include: Patterns = (),
    exclude: Patterns = (),
    scale_rule: ScaleRule | ScaleRuleName | None = None,
    rounding: Rounding | RoundingName | None = None,
    overflow: Overflow | OverflowName | None = None,
    seed: int = 0,
    allow_unverified: bool = False,
    dry_run: bool = False,
    registry: Registry | None = None,
    num_threads: int | None = None,
    progress: Progress | None = None,
) -> ConvertReport:
    """Casts, dequantizes or quantizes a checkpoint, as `dtypekit convert` does.

    `to` is a format, or maps patterns to formats. `progress(done_bytes, total_bytes)` may be called
    on any thread. An exception from it, or Ctrl-C, cancels the work and leaves nothing behind.
    """
    if isinstance(to, Mapping):
        to = [f"{key}={name}" if key != "*" else name for key, name in to.items()]
    if not 0 <= operator.index(seed) < 2**64:
        raise ValueError(f"the seed {seed} is not from 0 to 2**64 - 1")
    options = _job(registry, num_threads, progress) | {
        "to": ",".join(_texts("to", to)),
        "include": _texts("include", include),
        "exclude": _texts("exclude", exclude),
        "scale_rule": _mode(ScaleRule, scale_rule),
        "rounding": _mode(Rounding, rounding),
        "overflow": _mode(Overflow, "error" if overflow is None else overflow),
        "seed": operator.index(seed),
        "allow_unverified": bool(allow_unverified),
        "dry_run": bool(dry_run),
    }
    text = _native.convert(path_bytes(source), path_bytes(destination), options)
    report: ConvertReport = json.loads(text)
    return report
