"""Brings an output folder up to date, or says how it differs.

A banner does not prove that a file is the generator's, as users copy and quote it. So a record in
the folder holds a digest of each file as it was written, and only such files are ever deleted.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import UsageError
from .render import BANNER_END, BANNER_START, Output

RECORD = ".generated-by-dtypekit.json"

# A whole line, but for the marks of a comment on either side.
_BANNER = re.compile(rf"\s*\S*\s*{re.escape(BANNER_START)}.*{re.escape(BANNER_END)}\s*\S*".encode())
_HEAD_BYTES = 2000


@dataclass(frozen=True)
class Leftover:
    """A file that is no longer an output, and was one or begins like one."""

    path: Path
    is_pristine: bool
    """Whether the generator wrote just this, just there. If not, it may hold a user's work."""


def _banner_line(content: bytes) -> int | None:
    lines = content[:_HEAD_BYTES].splitlines()
    return next((n for n, line in enumerate(lines) if _BANNER.fullmatch(line)), None)


def _read(path: Path) -> bytes | None:
    """Git on Windows checks files out with CRLF, which is no reason to call them stale."""
    return path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_record(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads(_read(folder / RECORD) or "{}"))
    except (ValueError, TypeError) as error:
        raise UsageError(f"{folder / RECORD}: damaged ({error}); restore or delete it") from error


def replace_file(path: Path, content: bytes, mode: int | None = None) -> None:
    """The content is on the disk before it takes the name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".dtypekit-{os.getpid()}")
    try:
        with partial.open("wb") as file:
            if mode is not None:
                partial.chmod(mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise UsageError(f"{path}: cannot write: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)


def differing(outputs: Sequence[Output], folder: Path) -> list[Output]:
    """The outputs whose files are missing, stale or edited."""
    return [o for o in outputs if _read(folder / o.path) != o.text.encode()]


def leftovers(outputs: Sequence[Output], folder: Path) -> Iterator[Leftover]:
    current, record = {output.path for output in outputs}, _read_record(folder)
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if name in current or path.is_symlink() or not path.is_file():
            continue
        if name in record and record[name] == _digest(_read(path) or b""):
            yield Leftover(path, is_pristine=True)
            continue
        with path.open("rb") as file:
            if _banner_line(file.read(_HEAD_BYTES)) == 0:
                yield Leftover(path, is_pristine=False)


def _may_replace(path: Path, new: bytes, recorded: str | None) -> bool:
    """An edit is fair game only under a banner, which says not to make one."""
    old = _read(path)
    if not old:
        return not path.is_dir()
    line = _banner_line(old)
    return recorded == _digest(old) or (line is not None and line in (0, _banner_line(new)))


def write(outputs: Sequence[Output], folder: Path) -> list[Output]:
    """Writes and returns the outputs that differ. Never replaces a hand-written file."""
    changed, record = differing(outputs, folder), _read_record(folder)
    for output in changed:
        if not _may_replace(folder / output.path, output.text.encode(), record.get(output.path)):
            raise UsageError(
                f"{folder / output.path}: this file was not generated, or was edited, so nothing "
                "was written; move it away, or choose another --out"
            )
    for output in changed:
        replace_file(folder / output.path, output.text.encode())
    return changed


def update_record(outputs: Sequence[Output], folder: Path) -> None:
    """Adds the outputs, and forgets the files that are gone."""
    old = _read_record(folder)
    new = {name: digest for name, digest in old.items() if (folder / name).is_file()}
    new |= {output.path: _digest(output.text.encode()) for output in outputs}
    if new != old:
        replace_file(folder / RECORD, f"{json.dumps(new, indent=2, sort_keys=True)}\n".encode())
