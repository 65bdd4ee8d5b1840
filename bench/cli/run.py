"""Times `dtypekit cast` on whole files, beside cp and beside NumPy's load, astype and save."""

import argparse
import filecmp
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import ml_dtypes
import numpy as np

Command = list[str | Path]

CLI = Path(os.environ["DTYPEKIT_BUILD"], "bin", "dtypekit")
NUMPY = """import sys, ml_dtypes, numpy as np
source, target, first, second = sys.argv[1:]
array = np.load(source)
array = (array.view(first) if array.dtype.kind == "V" else array).astype(second)
np.save(target, array) if target.endswith(".npy") else np.ascontiguousarray(array).tofile(target)
"""
# The input's dtype and form, then the output's dtype and extension.
CASES = [
    ("float32", "plain", "bfloat16", ".npy"),
    ("float32", "plain", "float16", ".npy"),
    ("float32", "plain", "float8_e4m3fn", ".npy"),
    ("bfloat16", "plain", "float32", ".npy"),
    ("float32", "big-endian", "bfloat16", ".npy"),
    ("float32", "Fortran", "bfloat16", ".bin"),
]


def best_seconds(command: Command, output: Path) -> float:
    times = []
    for _ in range(5):
        output.unlink(missing_ok=True)
        start = time.perf_counter()
        subprocess.run(command, check=True)
        with output.open("rb") as file:  # cast waits for the disk, so the others must too
            os.fsync(file.fileno())
        times.append(time.perf_counter() - start)
    return min(times)


def save_input(path: Path, side: int, dtype: str, form: str) -> None:
    values = np.random.default_rng(0).standard_normal((side, side), np.float32)
    array = values.astype(getattr(ml_dtypes, dtype, dtype), order="F" if form == "Fortran" else "C")
    np.save(path, array.astype(array.dtype.newbyteorder()) if form == "big-endian" else array)


def measure(folder: Path, side: int, case: tuple[str, str, str, str]) -> str:
    first, form, second, extension = case
    source, copy = folder / "in.npy", folder / "copy"
    ours, theirs = folder / f"ours{extension}", folder / f"theirs{extension}"
    save_input(source, side, first, form)
    cast = best_seconds([CLI, "cast", "--from", first, "--to", second, source, ours], ours)
    numpy = best_seconds([sys.executable, "-c", NUMPY, source, theirs, first, second], theirs)
    if not filecmp.cmp(ours, theirs, shallow=False):
        sys.exit(f"{case}: the output differs from NumPy's")
    larger = max(source, ours, key=lambda path: path.stat().st_size)
    cp = best_seconds(["cp", "--reflink=never", larger, copy], copy)
    return (
        f"{f'{first} ({form}) to {second} {extension}':42}{side * side:>10}"
        f"{cast * 1e3:9.1f}{cp * 1e3:9.1f}{numpy * 1e3:9.1f}{cast / cp:9.2f}{cast / numpy:9.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench cli", description=__doc__)
    parser.add_argument("--sides", type=int, nargs="+", default=[100, 10_000], help="of the matrix")
    parser.add_argument("--folder", type=Path, help="where the files go")
    args = parser.parse_args()
    print(
        "Milliseconds a run, best of 5, from the page cache to disk. cp copies the larger side.\n"
    )
    print(f"{'':42}{'values':>10}{'cast':>9}{'cp':>9}{'NumPy':>9}{'/ cp':>9}{'/ NumPy':>9}")
    with tempfile.TemporaryDirectory(dir=args.folder) as folder:
        for side in args.sides:
            for case in CASES:
                print(measure(Path(folder), side, case), flush=True)


if __name__ == "__main__":
    main()
