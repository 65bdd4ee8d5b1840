"""Times the casts beside copy and the peers, and scores them against the speed targets."""

import argparse
import importlib
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"

import peers
import rows
import shapes
from library import TARGET, Case
from rows import Result

ROWS = rows.ROWS | shapes.ROWS

COLUMNS = ("ours", "base", "copy", *peers.NAMES)
AVX2_CAPS = {
    "DTYPEKIT_TARGET": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def describe(case: Case) -> str:
    modes = [
        x for x in (case.rounding, case.overflow, case.storage) if x not in ("default", "packed")
    ]
    return ", ".join([f"{case.source} to {case.target}", *modes])


def print_table(results: list[Result], kernels: bool) -> None:
    columns = [name for name in COLUMNS if any(name in r.rates for r in results)]
    header = ["cast", *columns, "of target", *(["kernels"] if kernels else [])]
    lines: list[Iterable[str]] = [header, ["---"] * len(header)]
    for r in results:
        lines.append(
            [
                ", ".join(filter(None, (describe(r.case), r.label))),
                *(f"{r.rates[name]:.3g}" if name in r.rates else "" for name in columns),
                f"{r.score:.0%}" + (" MISS" if r.score < 1 else "") if r.goal else "",
                *([str(r.case.kernel)] if kernels else []),
            ]
        )
    print("\n".join(f"| {' | '.join(line)} |" for line in lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", choices=ROWS, help="default: all")
    parser.add_argument("--only", default="", help="a regular expression for 'FROM to TO'")
    parser.add_argument("--common", action="store_true", help="only between the common dtypes")
    parser.add_argument("--worst", type=int, default=40, help="lines of the longer tables")
    parser.add_argument("--kernels", action="store_true", help="name the kernels")
    parser.add_argument("--charts", type=Path, metavar="DIR", help="draw the docs' pictures")
    args = parser.parse_args()

    def wanted(case: Case) -> bool:
        is_common = case.source in rows.COMMON and case.target in rows.COMMON
        return bool(re.search(args.only, describe(case))) and (is_common or not args.common)

    print(f"{TARGET}; {peers.versions()}. Billions of values a second.")
    for name in args.rows or ROWS:
        if name == "avx2" and TARGET.startswith("AVX3"):
            command = [sys.executable, __file__, name, "--only", args.only]
            subprocess.run(command, env=os.environ | AVX2_CAPS, check=True)
            continue
        if name == "avx2" and (TARGET != "AVX2" or not args.rows):
            continue  # On an AVX2 machine, `small` and `large` ask more of the same casts.
        results = list(ROWS[name](wanted))
        scored = [r for r in results if r.goal]
        print(f"\n## {name}\n\n{ROWS[name].__doc__}")
        print(f"Met in {sum(r.score >= 1 for r in scored)} of {len(scored)} cases.\n")
        is_long = len(results) > args.worst
        print_table(
            sorted(results, key=lambda r: r.score)[: args.worst] if is_long else results,
            args.kernels,
        )
        if name == "pairs":
            print("\nThe slowest:\n")
            print_table(sorted(results, key=lambda r: r.rates["ours"])[:10], args.kernels)
        if args.charts and name in ("small", "pairs"):
            charts = importlib.import_module("charts")
            draw = charts.against_peers if name == "small" else charts.heat_map
            draw(results, f"64 Ki values, one thread, {TARGET}", args.charts / f"cast-{name}.png")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
