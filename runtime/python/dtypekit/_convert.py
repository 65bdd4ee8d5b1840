"""Work on whole checkpoints. The options and the reports are those of the commands."""

import json
import operator
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NotRequired, TypeAlias, TypedDict, Unpack

from . import _native
from ._registry import Registry, info, or_builtin, path_bytes
from .enums import Overflow, OverflowName, Rounding, RoundingName, ScaleRule, ScaleRuleName

Path: TypeAlias = str | bytes | os.PathLike[str]
Patterns: TypeAlias = str | Iterable[str]
Progress: TypeAlias = Callable[[int, int], object]


class JobOptions(TypedDict, total=False):
    include: Patterns
    exclude: Patterns
    registry: Registry | None
    num_threads: int | None
    progress: Progress | None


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


def _texts(what: str, given: Patterns) -> list[str]:
    texts = [given] if isinstance(given, str) else list(given)
    if not all(isinstance(text, str) for text in texts):
        raise TypeError(f"{what} must be a name or several, not {given!r}")
    "".join(texts).encode()  # a lone surrogate fails here, with a clear message
    return texts


def _format_name(format: Any) -> str:
    return format if isinstance(format, str) else info(format).name


def _formats(to: Any) -> str:
    """As `--to` spells them."""
    if isinstance(to, Mapping):
        names = {key: _format_name(format) for key, format in to.items()}
        items = [name if key == "*" else f"{key}={name}" for key, name in names.items()]
    else:
        is_one = isinstance(to, str) or not isinstance(to, Iterable)
        items = [_format_name(format) for format in ([to] if is_one else to)]
    return ",".join(_texts("to", items))


def _job(**given: Unpack[JobOptions]) -> dict[str, Any]:
    if unknown := given.keys() - JobOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return {
        "include": _texts("include", given.get("include", ())),
        "exclude": _texts("exclude", given.get("exclude", ())),
        "registry": or_builtin(given.get("registry"))._schema,
        "num_threads": min(operator.index(given.get("num_threads") or 0), 2**31 - 1),
        "progress": given.get("progress"),
    }


def _mode(members: type[Overflow | Rounding | ScaleRule], value: Any) -> int:
    return int(members.from_name(value) if isinstance(value, str) else members(value or 0))


def convert(
    source: Path,
    destination: Path,
    to: Any,
    *,
    scale_rule: ScaleRule | ScaleRuleName | None = None,
    rounding: Rounding | RoundingName | None = None,
    overflow: Overflow | OverflowName | None = None,
    seed: int = 0,
    allow_unverified: bool = False,
    dry_run: bool = False,
    **job: Unpack[JobOptions],
) -> ConvertReport:
    """Casts, dequantizes or quantizes a checkpoint, as `dtypekit convert` does.

    `to` is a format or a dtype, or maps patterns to those. `progress(done_bytes, total_bytes)` may
    be called on any thread. An exception from it, or Ctrl-C, cancels and leaves nothing behind.
    """
    if not 0 <= operator.index(seed) < 2**64:
        raise ValueError(f"the seed {seed} is not from 0 to 2**64 - 1")
    options = _job(**job) | {
        "to": _formats(to),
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


def compare(
    a: Path, b: Path, *, min_snr: float | None = None, **job: Unpack[JobOptions]
) -> dict[str, Any]:
    """How far two checkpoints are apart, as `dtypekit compare --json` reports it."""
    options = _job(**job) | {"min_snr": None if min_snr is None else float(min_snr)}
    return dict(json.loads(_native.compare(path_bytes(a), path_bytes(b), options)))


def survey(
    source: Path,
    to: Any,
    *,
    scale_rule: ScaleRule | ScaleRuleName | None = None,
    html: Path | None = None,
    **job: Unpack[JobOptions],
) -> dict[str, Any]:
    """The size and the error in each format, as `dtypekit survey --json` reports them."""
    options = _job(**job) | {
        "to": _formats(to),
        "scale_rule": _mode(ScaleRule, scale_rule),
        "html": path_bytes(html or ""),
    }
    return dict(json.loads(_native.survey(path_bytes(source), options)))
