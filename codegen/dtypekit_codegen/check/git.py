"""Asks git about a folder: what it ignores, and what its files held at an earlier commit."""

import hashlib
import io
import os
import subprocess
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import UsageError
from ..readers import MAX_FILE_BYTES


class GitError(UsageError):
    """Git is absent, or cannot answer."""


def _git(folder: Path, *arguments: str, request: str = "") -> bytes:
    # A hook inherits these, and they would make git take any folder for the top of the tree.
    env = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        # A repository's own settings could name a program to run, as a monitor or to fetch with.
        return subprocess.run(
            ["git", "-c", "core.fsmonitor=false", *arguments],
            cwd=folder,
            env=env | {"GIT_ALLOW_PROTOCOL": ""},
            input=request.encode(),
            capture_output=True,
            check=True,
        ).stdout
    except OSError as error:
        raise GitError(f"cannot run git: {error.strerror}") from None
    except subprocess.CalledProcessError as error:
        # Only merge-base fails without a word.
        cause = os.fsdecode(error.stderr).partition("\n")[0].removeprefix("fatal: ")
        raise GitError(cause or "no commit in common with HEAD; is the clone shallow?") from None


def _rows(folder: Path, *arguments: str) -> list[str]:
    return os.fsdecode(_git(folder, *arguments)).split("\0")[:-1]


def without_ignored(root: Path, files: Sequence[Path]) -> Sequence[Path]:
    """If git ignores them all, they stay: `root` is then a build folder or the like."""
    options = "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    try:
        ignored = set(_rows(root, "ls-files", *options))
    except GitError:
        return files
    folders = tuple(name for name in ignored if name.endswith("/"))
    names = ((file, os.path.relpath(file, root)) for file in files)
    return [f for f, name in names if name not in ignored and not name.startswith(folders)] or files


def former_texts(folder: Path, files: Sequence[Path], revision: str) -> dict[Path, str]:
    """The text that each changed file had where HEAD parted from `revision`; "" for a new one.

    Files are hashed here, since `git diff` would run the filters that the repository names.
    """
    base = _git(folder, "merge-base", "--end-of-options", revision, "HEAD").decode().strip()
    parts = [row.partition("\t") for row in _rows(folder, "ls-tree", "-rz", base)]
    submodules = tuple(f"{folder / name}/" for head, _, name in parts if head.startswith("160"))
    blobs = {folder / name: head.split()[2] for head, _, name in parts if head.startswith("100")}
    # A new file has moved here, if just one of its name is gone.
    new = {file.name: file for file in files if file not in blobs}
    gone = [path for path in blobs if path.name in new and not path.exists()]
    counts = Counter(path.name for path in gone)
    blobs |= {new[path.name]: blobs[path] for path in gone if counts[path.name] == 1}
    changed = [file for file in files if file in blobs and _differs(file, blobs[file])]
    request = "".join(f"{blobs[file]}\n" for file in changed)
    reply = io.BytesIO()
    with suppress(GitError):  # some versions fail on an absent text, and others say "missing"
        reply = io.BytesIO(_git(folder, "cat-file", "--batch", request=request))
    texts = {f: "" for f in files if f not in blobs and not str(f).startswith(submodules)}
    for file in changed:
        size = reply.readline().rpartition(b" ")[2].strip()
        if not size.isdigit():
            raise GitError("git lacks the earlier text of the files; is this a partial clone?")
        data = reply.read(int(size) + 1)[:-1]
        if len(data) <= MAX_FILE_BYTES:
            texts[file] = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read()
    return texts


def _differs(file: Path, blob: str) -> bool:
    """A file that cannot be read does not, since the survey has reported it."""
    digest = hashlib.new("sha1" if len(blob) == 40 else "sha256", usedforsecurity=False)
    try:
        with file.open("rb") as stream:
            digest.update(b"blob %d\0" % os.fstat(stream.fileno()).st_size)
            return hashlib.file_digest(stream, lambda: digest).hexdigest() != blob
    except OSError:
        return False
