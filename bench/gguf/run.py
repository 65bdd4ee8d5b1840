"""Quantizes SmolLM2 beside llama-quantize, and compares the time and the perplexity."""

import argparse
import math
import os
import re
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import smollm2
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

Command = list[str | Path]

CLI = Path(os.environ["DTYPEKIT_BUILD"], "bin", "dtypekit")
LLAMA = Path(os.environ["DTYPEKIT_GGML"]).parents[1] / "bin"
TEXT = [Path("/usr/share/common-licenses", name) for name in ("GPL-3", "Apache-2.0", "MPL-2.0")]
CONTEXT = 512
TYPES = ["q4_k_m", "q5_k_m", "q3_k_m", "q6_k", "q4_k", "iq4_xs", "q8_0", "q4_0"]


def output_of(command: Command) -> str:
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        raise SystemExit(f"{command} failed:\n{result.stderr[-2000:]}")
    return result.stdout + result.stderr


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(command: Command, out: Path) -> tuple[float, float]:
    """On the clock until the output is on the disk, since dtypekit waits for that; and of CPU."""
    out.unlink(missing_ok=True)
    start, cpu_start = time.perf_counter(), cpu_seconds_of_children()
    output_of(command)
    with out.open("rb") as file:
        os.fsync(file.fileno())
    return time.perf_counter() - start, cpu_seconds_of_children() - cpu_start


def llama_perplexity(model: Path, text: Path, chunks: int, threads: str) -> float:
    options = ["-c", str(CONTEXT), "--chunks", str(chunks), "-t", threads]
    printed = output_of([LLAMA / "llama-perplexity", "-m", model, "-f", text, *options])
    return float(re.findall(r"Final estimate: PPL = (\S+)", printed)[0])


def compare_types(folder: Path, text: Path, arguments: argparse.Namespace) -> None:
    source = smollm2.write_gguf(folder, text.with_name("bfloat16.gguf"))
    theirs, ours, copy = (text.with_name(f"{name}.gguf") for name in ("theirs", "ours", "copy"))
    threads = str(arguments.threads)

    def perplexity(model: Path) -> str:
        chunks = arguments.chunks
        return f"{llama_perplexity(model, text, chunks, threads):.3f}" if chunks else ""

    print("| Type | cp | llama-quantize | dtypekit | Speedup | Of CPU | Its perplexity | Ours |")
    print("| --- " * 8 + f"|\n| bfloat16 | | | | | | {perplexity(source)} | |", flush=True)
    for name in arguments.types:
        # llama-quantize takes every name for a mix, and its --pure knows no fallbacks.
        is_mix = re.search("_(s|m|l|moe)$", name)
        types = [] if is_mix else ["--tensor-type", f"weight={name}"]
        mix = name if is_mix else "q8_0"
        commands: dict[Path, Command] = {
            copy: ["cp", "--reflink=never", source, copy],
            theirs: [LLAMA / "llama-quantize", *types, source, theirs, mix, threads],
            ours: [CLI, "convert", source, ours, "--to", name, "--threads", threads],
        }
        turns = [[seconds(commands[out], out) for out in commands] for _ in range(arguments.turns)]
        best = np.min(turns, axis=0)
        cells = [name, *(f"{each:.2f} s" for each in best[:, 0])]
        cells += [f"{ratio:.1f}" for ratio in best[1] / best[2]]
        print(f"| {' | '.join([*cells, perplexity(theirs), perplexity(ours)])} |", flush=True)


def transformers_perplexity(folder: Path, text: Path, chunks: int) -> float:
    """As llama-perplexity does it, this scores the second half of each chunk."""
    model = AutoModelForCausalLM.from_pretrained(folder, dtype="auto")
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokens = tokenizer(text.read_text(), return_tensors="pt", verbose=False).input_ids
    losses = []
    with torch.no_grad():
        for chunk in tokens[0, : chunks * CONTEXT].view(chunks, CONTEXT):
            logits = model(chunk[None], logits_to_keep=CONTEXT // 2).logits[0, :-1].float()
            losses.append(torch.nn.functional.cross_entropy(logits, chunk[CONTEXT // 2 + 1 :]))
    return math.exp(sum(losses) / chunks)


def compare_scale_rules(folder: Path, text: Path, chunks: int) -> None:
    print("\n| In transformers | Perplexity |\n| --- | --- |")
    print(f"| bfloat16 | {transformers_perplexity(folder, text, chunks):.3f} |", flush=True)
    for options in (["--to", "nvfp4"], ["--to", "nvfp4", "--scale-rule", "min_error"]):
        out = text.with_name(options[-1])
        output_of([CLI, "convert", folder, out, *options])
        perplexity = transformers_perplexity(out, text, chunks)
        print(f"| `{' '.join(options)}` | {perplexity:.3f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("types", nargs="*", default=TYPES, help="as --to takes them")
    parser.add_argument("--nvfp4", action="store_true", help="instead, NVFP4's two scale rules")
    parser.add_argument("--text", type=Path, nargs="+", default=TEXT, help="to predict")
    parser.add_argument("--chunks", type=int, default=8, help=f"of {CONTEXT} tokens; 0 only times")
    parser.add_argument("--turns", type=int, default=5, help="of which the fastest counts")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--folder", type=Path, default=CLI.parents[1], help="on the disk to time")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    with tempfile.TemporaryDirectory(dir=arguments.folder) as root:
        text = Path(root, "text.txt")
        text.write_text("".join(path.read_text() for path in arguments.text))
        if arguments.nvfp4:
            compare_scale_rules(smollm2.download(), text, arguments.chunks)
        else:
            compare_types(smollm2.download(), text, arguments)


if __name__ == "__main__":
    main()
