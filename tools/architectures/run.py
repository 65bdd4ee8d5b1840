"""Derives schema/architectures.yaml from transformers, and verifies it by converting and loading.

Run it with the peers' Python. docs/architectures.md has the details.
"""

import argparse
import functools
import gc
import multiprocessing
import os
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path

# The libraries read these when they are imported.
os.environ.update(
    HF_HUB_OFFLINE="1",
    HF_DEACTIVATE_ASYNC_LOAD="1",
    OMP_NUM_THREADS="1",
    TQDM_DISABLE="1",
    TRANSFORMERS_VERBOSITY="critical",
    COMPRESSED_TENSORS_LOG_DISABLED="true",
)

import data
import page
import tiny
from sweep import Outcome, sweep


def _update(outcome: Outcome, entries: dict[str, data.Entry]) -> list[str]:
    entries.pop(outcome.model_type, None)
    if outcome.problem:
        return [f"not covered: {outcome.problem}"]
    failures = outcome.failures()
    entries[outcome.model_type] = outcome.entry | ({"fails": failures} if failures else {})
    return [f"{' '.join(runs)}: {cause}" for cause, runs in failures.items()]


def _mistakes(outcome: Outcome, entries: dict[str, data.Entry]) -> list[str]:
    """Where the committed data and the built command do not keep the promise."""
    entry = dict(entries.get(outcome.model_type, {}))
    known = {run for runs in entry.pop("fails", {}).values() for run in runs}
    mistakes = [f"{run} exits with 0, but {text}" for run, text in outcome.wrong.items()]
    mistakes += [f"{run}: {text}" for run, text in outcome.refused.items() if run not in known]
    if outcome.problem or entry != outcome.entry:
        mistakes.append(outcome.problem or f"the entry should be {outcome.entry}")
    return mistakes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dtypekit", type=Path, help="the built command")
    parser.add_argument("model_types", nargs="*", help="by default, all")
    parser.add_argument("--check", action="store_true", help="verify the built-in data instead")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_intermixed_args()

    sections, entries = data.read()
    model_types = options.model_types or (list(entries) if options.check else tiny.model_types())
    versions = " and ".join(f"{p} {version(p)}" for p in ("transformers", "compressed-tensors"))
    work = functools.partial(
        sweep, dtypekit=options.dtypekit, presets=sections["presets"], as_built=options.check
    )
    warnings.simplefilter("ignore")
    status = 0
    try:
        # Frozen, the libraries' objects do not slow every collection of garbage.
        with ProcessPoolExecutor(
            options.jobs, multiprocessing.get_context("fork"), gc.freeze
        ) as pool:
            for outcome in pool.map(work, model_types):
                lines = (_mistakes if options.check else _update)(outcome, entries)
                status |= options.check and bool(lines)
                for line in lines or ["ok"]:
                    print(f"{outcome.model_type}: {line}", flush=True)
    finally:  # an interrupted sweep keeps what it has found
        if not options.check:
            data.write(entries, versions)
            page.write(sections, entries, versions)
    return status


if __name__ == "__main__":
    sys.exit(main())
