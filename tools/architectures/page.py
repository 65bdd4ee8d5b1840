"""Rewrites the tables of docs/architectures.md from the data."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from data import Entry

PATH = Path(__file__).resolve().parents[2] / "docs" / "architectures.md"
_MARK = "<!-- tools/architectures writes all that follows. -->\n"


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _paragraph(text: str) -> str:
    return textwrap.fill(text, 100, break_on_hyphens=False, break_long_words=False)


def _failed(entry: Entry) -> set[str]:
    return {run for runs in entry.get("fails", {}).values() for run in runs}


def _counts(presets: list[str], entries: dict[str, Entry]) -> str:
    rows = ["| `--to` | Converts and loads | Refused |", "| --- | --- | --- |"]
    for preset in presets:
        count = sum("linear" in e and preset not in _failed(e) for e in entries.values())
        rows.append(
            f"| `{preset}` | {count} ({count / len(entries):.1%}) | {len(entries) - count} |"
        )
    return "\n".join(rows)


def _refusals(sections: Entry, entries: dict[str, Entry]) -> str:
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name, entry in entries.items():
        for cause, runs in entry.get("fails", {}).items():
            what = "every preset" if set(sections["presets"]) <= set(runs) else _names(runs)
            groups[sections["causes"].get(cause, f"`{cause}`"), what].append(name)
    rows = ["| Model types | Refused | Cause |", "| --- | --- | --- |"]
    rows += [
        f"| {_names(names)} | {what} | {cause[0].upper()}{cause[1:].replace('|', '/')} |"
        for (cause, what), names in sorted(groups.items())
    ]
    return "\n".join(rows)


def text(sections: Entry, entries: dict[str, Entry], versions: str) -> str:
    entries = dict(sorted(entries.items()))
    sound = [name for name, entry in entries.items() if "linear" in entry and not _failed(entry)]
    stacked = [n for n, e in entries.items() if e.get("experts", {}).get("loaded") == "stacked"]
    without = [name for name, entry in entries.items() if "linear" not in entry]
    blocks = [
        _paragraph(f"The sweep covers {len(entries)} model types, with {versions} on a CPU."),
        _counts(sections["presets"], entries),
        "### Every preset loads",
        _paragraph(f"{_names(sound)}."),
        "### Some runs are refused",
        "All presets that no row names for a model type load.",
        _refusals(sections, entries),
        "### Experts stay unquantized",
        _paragraph(f"{_names(stacked)}."),
        "### Nothing to quantize",
        _paragraph(f"These have no linear modules in their layers: {_names(without)}."),
    ]
    return "\n\n".join(blocks) + "\n"


def write(sections: Entry, entries: dict[str, Entry], versions: str) -> None:
    head = PATH.read_text().split(_MARK)[0]
    PATH.write_text(f"{head}{_MARK}\n{text(sections, entries, versions)}")
