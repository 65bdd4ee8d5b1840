"""Times `dtypekit convert` on a sharded checkpoint, beside cp and a safetensors and PyTorch script.

It needs three times the checkpoint's size on the disk, and removes its files afterwards.
"""

import argparse
import filecmp
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

Command = list[str | Path]

CLI = Path(os.environ["DTYPEKIT_BUILD"], "bin", "dtypekit")
PEER = Path(__file__).with_name("peer.py")
# The source's format, the target, and whether the script can do it too.
CASES = [
    ("bfloat16", "fp8_block", True),
    ("fp8_block", "bfloat16", True),
    ("bfloat16", "nvfp4", False),
    ("nvfp4", "bfloat16", False),
    ("bfloat16", "mxfp4", False),
    ("mxfp4", "bfloat16", False),
    ("bfloat16", "int8", False),
    ("int8", "bfloat16", False),
    ("bfloat16", "int4", False),
    ("int4", "bfloat16", False),
    ("bfloat16", "float16", True),
]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float


def forget(folder: Path) -> None:
    """Drops its files from the page cache, so that they must come from the disk."""
    for path in folder.iterdir():
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(command: Command, source: Path, out: Path, cached: bool) -> Cost:
    """Until the output is on the disk, since dtypekit waits for that."""
    shutil.rmtree(out, ignore_errors=True)
    os.sync()
    if cached:
        subprocess.run(["cat", *source.iterdir()], stdout=subprocess.DEVNULL, check=True)
    else:
        forget(source)
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command} failed")
    os.sync()
    return Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def size_gb(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.iterdir()) / 1e9


def run(root: Path, gigabytes: float, cached: bool) -> None:
    original, out = root / "bfloat16", root / "out"
    subprocess.run([sys.executable, PEER, "create", original, str(gigabytes)], check=True)
    shards = sorted(path.name for path in original.glob("*.safetensors"))
    layers = json.loads((original / "config.json").read_text())["num_hidden_layers"]
    print(f"{size_gb(original):.1f} GB of bfloat16: {layers} layers in {len(shards)} shards\n")
    print("| From | To | cp | dtypekit | To cp | CPU time | Peak | PyTorch | Its peak |")
    print("| --- " * 9 + "|")
    for first, second, has_peer in CASES:
        # The larger side always has the original's size. A disk's speed drifts, so cp runs anew.
        copy = measure(["cp", "-r", "--reflink=never", original, out], original, out, cached)
        shutil.rmtree(out)
        source, result = root / first, root / second if first == "bfloat16" else root / "back"
        ours = measure([CLI, "convert", source, result, "--to", second], source, result, cached)
        cells = [first, second, f"{copy.seconds:.1f} s", f"{ours.seconds:.1f} s"]
        cells += [f"{ours.seconds / copy.seconds:.2f}", f"{ours.cpu_seconds:.1f} s"]
        cells += [f"{ours.peak_mib:.0f} MiB"]
        if has_peer:
            theirs = measure([sys.executable, PEER, second, source, out], source, out, cached)
            if not all(filecmp.cmp(out / name, result / name, shallow=False) for name in shards):
                sys.exit(f"{first} to {second}: the outputs differ")
            shutil.rmtree(out)
            cells += [f"{theirs.seconds:.1f} s", f"{theirs.peak_mib:.0f} MiB"]
        print("| " + " | ".join(cells + [""] * (9 - len(cells))) + " |", flush=True)
        if second in ("float16", "bfloat16"):
            shutil.rmtree(result)
        if source != original:
            shutil.rmtree(source)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=10)
    parser.add_argument("--folder", type=Path, default=CLI.parents[1], help="on the disk to time")
    parser.add_argument("--cached", action="store_true", help="read from the page cache")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as root:
        run(Path(root), arguments.gigabytes, arguments.cached)


if __name__ == "__main__":
    main()
