"""Times `dtypekit compare` beside NumPy, and `dtypekit survey` beside `dtypekit convert`.

The checkpoint is random, and stays in the page cache. Each side must give the same SNR.
"""

import argparse
import json
import math
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import ml_dtypes
import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

CLI = Path(os.environ["DTYPEKIT_BUILD"], "bin", "dtypekit")
# One layer of Llama 3.2 1B.
HIDDEN, INNER, KEYS = 2048, 8192, 512
LAYER = {
    "self_attn.q_proj": (HIDDEN, HIDDEN),
    "self_attn.k_proj": (KEYS, HIDDEN),
    "self_attn.v_proj": (KEYS, HIDDEN),
    "self_attn.o_proj": (HIDDEN, HIDDEN),
    "mlp.gate_proj": (INNER, HIDDEN),
    "mlp.up_proj": (INNER, HIDDEN),
    "mlp.down_proj": (HIDDEN, INNER),
}
FILE = "model.safetensors"
# NumPy is fastest on pieces that stay in the cache.
PIECE = 1 << 16


def create(folder: Path, layers: int) -> None:
    rng = np.random.default_rng(0)
    tensors = {
        f"model.layers.{i}.{name}.weight": (rng.standard_normal(shape, np.float32) / 50).astype(
            ml_dtypes.bfloat16
        )
        for i in range(layers)
        for name, shape in LAYER.items()
    }
    folder.mkdir()
    save_file(tensors, folder / FILE, {"format": "pt"})
    config = {"model_type": "llama", "dtype": "bfloat16", "num_hidden_layers": layers}
    (folder / "config.json").write_text(json.dumps(config))


def dtypekit(*words: str | Path) -> list[float]:
    """Runs the command, and returns the SNR of each of its formats."""
    printed = subprocess.run([CLI, *words, "--json"], stdout=subprocess.PIPE, check=True).stdout
    total = json.loads(printed)["total"]
    return [each["snr_db"] for each in (total.values() if words[0] == "survey" else [total])]


def compare_in_numpy(a: Path, b: Path) -> list[float]:
    """Finds what `compare` prints, and returns the SNR."""
    signal = noise = largest = 0.0
    num_different = 0
    with safe_open(a / FILE, "numpy") as file_a, safe_open(b / FILE, "numpy") as file_b:
        names = file_a.keys()
        for name in names:
            values_a, values_b = file_a.get_tensor(name).ravel(), file_b.get_tensor(name).ravel()
            for first in range(0, values_a.size, PIECE):
                values = values_a[first : first + PIECE].astype(np.float32)
                errors = values - values_b[first : first + PIECE].astype(np.float32)
                signal += float(values @ values)
                noise += float(errors @ errors)
                largest = max(largest, float(np.abs(errors).max()))
                num_different += int(np.count_nonzero(errors != 0))
    return [10 * math.log10(signal / noise)]


def convert_to_each(source: Path, formats: str) -> list[float]:
    ratios = []
    for to in formats.split(","):
        ratios += dtypekit("convert", source, source.with_name("out"), "--to", to)
        shutil.rmtree(source.with_name("out"))
    return ratios


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measure(work: Callable[[], list[float]], repeats: int) -> tuple[float, float, list[float]]:
    """The least time on the clock, the least CPU time, and the result."""
    clock = cpu = math.inf
    for _ in range(repeats):
        start, cpu_start = time.perf_counter(), cpu_seconds()
        result = work()
        clock, cpu = min(clock, time.perf_counter() - start), min(cpu, cpu_seconds() - cpu_start)
    return clock, cpu, result


def run(root: Path, layers: int, repeats: int) -> None:
    source, coded, rounded = root / "bfloat16", root / "nvfp4", root / "rounded"
    create(source, layers)
    dtypekit("convert", source, coded, "--to", "nvfp4")
    dtypekit("convert", coded, rounded, "--to", "bfloat16")
    print(f"{(source / FILE).stat().st_size / 1e6:.0f} MB of bfloat16, best of {repeats}\n")
    print("| Command | Time | CPU time | Beside | Its time | Its CPU time | CPU ratio |")
    print("| --- " * 7 + "|")

    def row(
        name: str, words: list[str | Path], peer_name: str, peer: Callable[[], list[float]]
    ) -> None:
        clock, cpu, ours = measure(lambda: dtypekit(*words), repeats)
        peer_clock, peer_cpu, theirs = measure(peer, repeats)
        # The peer of an NVFP4 side reads values that were rounded once more.
        if not np.allclose(ours, theirs, rtol=0, atol=0.01):
            sys.exit(f"{name}: the SNR is {ours} dB, but {theirs} dB by {peer_name}")
        cells = [name, f"{clock:.2f} s", f"{cpu:.2f} s", peer_name]
        cells += [f"{peer_clock:.2f} s", f"{peer_cpu:.2f} s", f"{peer_cpu / cpu:.1f}"]
        print("| " + " | ".join(cells) + " |", flush=True)

    def numpy() -> list[float]:
        return compare_in_numpy(source, rounded)

    row("`compare` with bfloat16", ["compare", source, rounded], "NumPy", numpy)
    row("`compare` with NVFP4", ["compare", source, coded], "NumPy, already dequantized", numpy)
    for formats in ("fp8,nvfp4", "fp8,nvfp4,mxfp4,int4"):
        row(
            f"`survey --to {formats}`",
            ["survey", source, "--to", formats],
            "`convert` to each",
            partial(convert_to_each, source, formats),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", type=int, default=4, help="of 122 MB each")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=CLI.parents[1]) as root:
        run(Path(root), arguments.layers, arguments.repeats)


if __name__ == "__main__":
    main()
