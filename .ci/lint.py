"""Runs every linter on all hand-written code. `./dev lint` provides the tools and the build."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("DTYPEKIT_BUILD", ROOT / "build"))
JOBS = int(os.environ.get("DTYPEKIT_JOBS", os.cpu_count() or 1))

# Every Highway target compiles the same source, so clang-tidy reads it for one.
TIDY = ["clang-tidy", "--quiet", "-p", str(BUILD)] + [
    f"--extra-arg={flag}"
    for flag in ("-DHWY_COMPILE_ONLY_STATIC", "-Wno-unknown-warning-option", "-Wno-error")
]


def hand_written(paths: Sequence[str]) -> list[str]:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]
    names = subprocess.check_output([*listing, *paths], cwd=ROOT, text=True).split("\0")
    return [
        name for name in names if (ROOT / name).is_file() and "generated" not in Path(name).parts
    ]


def compiled_files() -> set[Path]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    # clang-tidy cannot read nvcc's commands. It meets the kernels in the simulator's sources.
    return {Path(entry["file"]).resolve() for entry in entries if entry["file"][-3:] != ".cu"}


def mypy_runs(files: list[str]) -> list[list[str]]:
    """A benchmark's or tool's scripts import their siblings, so each such folder is a program."""
    programs: dict[str, list[str]] = {}
    for name in files:
        top, *rest = Path(name).parts
        if top != "tests":
            programs.setdefault(f"{top}/{rest[0]}" if top in ("bench", "tools") else "", []).append(
                name
            )
    return [
        ["mypy", f"--cache-dir=.mypy_cache/{folder or 'packages'}", *names]
        + (["--no-explicit-package-bases"] if folder else [])
        for folder, names in programs.items()
    ]


def commands(files: list[str], fix: bool) -> list[list[str]]:
    native = [
        name for name in files if name.endswith((".c", ".h", ".cc", ".cpp", ".hpp", ".cu", ".cuh"))
    ]
    python = [name for name in files if name.endswith(".py")]
    runs = []
    if native:
        runs.append(["clang-format", *(["-i"] if fix else ["--dry-run", "--Werror"]), *native])
    if python:
        runs.append(["ruff", "check", "--quiet", *(["--fix-only"] if fix else []), *python])
        runs.append(["ruff", "format", "--quiet", *([] if fix else ["--diff"]), *python])
    if fix:
        return runs
    # Headers are checked through the sources that include them.
    compiled = compiled_files()
    sources = [name for name in native if (ROOT / name).resolve() in compiled]
    return runs + mypy_runs(python) + [[*TIDY, source] for source in sources]


def passes(command: list[str]) -> bool:
    start = time.monotonic()
    result = subprocess.run(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    subject = command[-1] if command[0] == "clang-tidy" else ""
    verdict = "FAILED" if result.returncode else "ok"
    line = f"{verdict:6} {time.monotonic() - start:5.1f} s  {command[0]} {subject}"
    print(f"{line}\n{result.stdout}" if result.returncode else line, flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("--fix", action="store_true", help="only reformat, and apply ruff's fixes")
    parser.add_argument("paths", nargs="*", default=["."], help="default: the whole tree")
    args = parser.parse_args()
    with ThreadPoolExecutor(1 if args.fix else JOBS) as pool:
        results = list(pool.map(passes, commands(hand_written(args.paths), args.fix)))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
