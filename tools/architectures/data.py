"""Reads schema/architectures.yaml, and rewrites the part of it that is derived."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

Entry = dict[str, Any]

PATH = Path(__file__).resolve().parents[2] / "schema" / "architectures.yaml"
_MARK = "# tools/architectures writes all that follows"
_KEYS = ("like", "prefix", "parts", "linear", "plain", "tied", "float32", "not_float16", "experts")
# Families are named after these, where they fit.
_WELL_KNOWN = ("llama", "bert", "bart", "t5", "vit", "clip", "llava", "qwen3_moe", "wav2vec2")


def read() -> tuple[Entry, dict[str, Entry]]:
    """The hand-written sections, and the entries with every `like` filled in."""
    sections = yaml.load(PATH.read_text(), yaml.CSafeLoader)
    short = sections.pop("architectures") or {}
    entries = {name: short.get(entry.get("like"), {}) | entry for name, entry in short.items()}
    return sections, {
        name: {key: value for key, value in entry.items() if value and key != "like"}
        for name, entry in entries.items()
    }


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(k)}: {_inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    is_bare = isinstance(value, str) and re.fullmatch(r"\w[\w.#-]*", value)
    return value if is_bare else json.dumps(value)


def _lines(key: str, value: Any) -> list[str]:
    if isinstance(value, dict) and len(value) > 1:
        return [f"{key}:", *(f"  {_inline(k)}: {_inline(v)}" for k, v in value.items())]
    if isinstance(value, list) and any("{" in item for item in value):
        return [f"{key}:", *(f"  - {_inline(v) if v[0] == '{' else v}" for v in value)]
    return [f"{key}: {_inline(value)}"]


def _text(name: str, entry: Entry) -> str:
    lines = [line for key in (*_KEYS, "fails") if key in entry for line in _lines(key, entry[key])]
    if len(lines) <= 1 and "linear" not in entry:
        return f"  {name}: {_inline(entry)}\n"
    return f"  {name}:\n" + "".join(f"    {line}\n" for line in lines)


def _like(name: str, base: Entry, entry: Entry) -> Entry:
    dropped = {key: type(value)() for key, value in base.items() if key not in entry}
    return {"like": name} | dropped | {k: v for k, v in entry.items() if base.get(k) != v}


def write(entries: dict[str, Entry], versions: str) -> None:
    bases: dict[str, Entry] = {}
    texts: dict[str, str] = {}
    for name in sorted(entries, key=lambda name: (name not in _WELL_KNOWN, len(name), name)):
        entry = entries[name]
        kin = [other for other in bases if bases[other].get("linear", 0) == entry.get("linear")]
        forms = [entry, *(_like(other, bases[other], entry) for other in kin)]
        shortest = min(forms, key=lambda form: len(_text(name, form)))
        texts[name] = _text(name, shortest)
        if shortest is entry:
            bases[name] = entry
    head = PATH.read_text().split(_MARK)[0]
    body = "".join(texts[name] for name in sorted(texts))
    PATH.write_text(f"{head}{_MARK}, from {versions}.\narchitectures:\n{body}")
