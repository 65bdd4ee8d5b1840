"""Derives one model type's entry, and tries every preset and a few other runs on it."""

import contextlib
import copy
import io
import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tiny
import torch
import yaml
from derive import Facts, add_facts
from notation import shorten
from safetensors import safe_open
from verify import Refused, Source, Wrong

Entry = dict[str, Any]

# The keys of `causes` in the data, by what goes wrong. The first that matches counts.
_CAUSES = {
    "reads_weight": r"has no attribute 'weight'",
    "initializes": r"not implemented for 'Float8",
    "cannot_split": r"ValueError in __init__: source keys=",
    "expert_scales": r"experts\S* is wrong after loading|cannot convert \S*experts",
    "misses_experts": r"missing \S*experts",
    "drops_plain": r"cannot convert \S*\.weight$",
    "splits_scales": r"cannot convert \S*\.weight_|mismatched \S*\.weight_|missing \S*_proj$",
    "mixes_dtypes": r"the same dtype|expected scalar type|mixed dtype",
    "untried": r"nothing to quantize",
}


@dataclass
class Outcome:
    """By the name of a preset or of another run."""

    model_type: str
    entry: Entry = field(default_factory=dict)
    wrong: dict[str, str] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    problem: str = ""  # why no tiny model could be built or run

    def failures(self) -> dict[str, list[str]]:
        """The entry's `fails`."""
        runs: dict[str, list[str]] = {}
        for run, text in (self.wrong | self.refused).items():
            keys = (key for key, pattern in _CAUSES.items() if re.search(pattern, text))
            runs.setdefault(next(keys, " ".join(text.split())[:160]), []).append(run)
        return runs


def _entry_of(facts: Facts) -> Entry:
    entry: Entry = {"prefix": facts.prefix, "parts": sorted(facts.parts)}
    for key in ("linear", "plain", "tied", "float32", "not_float16"):
        entry[key] = shorten(getattr(facts, key))
    if facts.experts:
        entry["experts"] = {"modules": shorten(facts.expert_modules)} | facts.experts
    return {key: value for key, value in entry.items() if value}


def _quantized_modules(folder: Path) -> list[str]:
    with safe_open(folder / "model.safetensors", "pt") as file:
        names = file.keys()
    return [name.removesuffix(".weight_scale") for name in names if name.endswith("weight_scale")]


def _partial_runs(modules: list[str], passed: list[str]) -> Iterator[tuple[str, list[str]]]:
    """One layer left out, and one kind of module in a second format."""
    dense = [module for module in modules if ".experts." not in module] or modules
    layer = re.findall(r"(?:[^.]+\.)?\d+(?=\.)", dense[0])[0]
    *_, parent, leaf = dense[-1].split(".")
    kind = leaf if parent.isdigit() else parent
    for pattern in (layer, kind):
        if not all(f".{pattern}." in f".{module}." for module in modules):
            yield "exclude", ["--to", passed[0], "--exclude", pattern]
            break
    second = "w4a16" if "w4a16" in passed else passed[-1]
    if second != passed[0] and not all(f".{kind}." in f".{module}." for module in modules):
        yield "mix", ["--to", f"{kind}={passed[0]},{second}"]


@dataclass
class _Trial:
    """The runs on one variant of a model type."""

    outcome: Outcome
    classes: list[Any]
    folder: Path
    command: list[str]
    options: list[str]

    def save(self, model: tiny.Model, choice: int, name: str, **how: bool) -> Source:
        model.save_pretrained(self.folder / name, **how)
        return Source(self.folder / name, self.command, self.options, choice)

    def passes(self, name: str, source: Source, arguments: list[str], classes: list[Any]) -> bool:
        try:
            source.check(arguments, classes)
        except Refused as refusal:
            self.outcome.refused.setdefault(name, str(refusal))
        except Wrong as wrong:
            self.outcome.wrong.setdefault(name, str(wrong))
        else:
            return True
        return False

    def run(self, model: tiny.Model, choice: int, presets: list[str], reshaped: set[str]) -> None:
        source = self.save(model, choice, "bfloat16")
        head = self.classes[:1]
        passed: list[str] = []
        modules: list[str] = []
        for preset in presets:
            if self.passes(preset, source, ["--to", preset], head if passed else self.classes):
                passed.append(preset)
                modules = modules or _quantized_modules(self.folder / "quantized")
        if not passed:
            return
        for name, arguments in _partial_runs(modules, passed):
            self.passes(name, source, arguments, self.classes if name == "exclude" else head)
        if leaves := reshaped & {module.rpartition(".")[2] for module in modules}:
            excluded = [word for leaf in sorted(leaves) for word in ("--exclude", leaf)]
            self.passes("exclude", source, ["--to", passed[-1], *excluded], head)
        if re.search(r">|experts", json.dumps(self.outcome.entry)):
            source = self.save(model, choice, "renamed", save_original_format=False)
            self.passes("renamed", source, ["--to", passed[0]], head)
        source = self.save(model.float(), choice, "float32")
        four_bits = "nvfp4a16" if "nvfp4a16" in passed else passed[0]
        self.passes("float32", source, ["--to", four_bits], head)


def _choose_input(model: tiny.Model) -> int:
    """On the model as it loads, so that no conversion is blamed for what fails without one."""
    with tempfile.TemporaryDirectory() as name, contextlib.redirect_stderr(io.StringIO()):
        model.save_pretrained(name)
        return tiny.find_input(tiny.load(type(model), Path(name))[0])


def _derive(facts: Facts, model_type: str, models: list[tiny.Model]) -> list[Any]:
    """Gives the classes that load these models' files."""
    for model in models:
        add_facts(facts, model)
    classes = tiny.classes_of(model_type)
    if len(classes) == 1:
        return classes
    with_base = copy.deepcopy(facts)
    for model in models:
        model.config.dtype = model.dtype  # saving has made it a string
        with torch.device("meta"):
            add_facts(with_base, classes[1](model.config))
    # For a few types AutoModel gives another model altogether, with other layers.
    if {loaded for _, loaded in with_base.linear} > {loaded for _, loaded in facts.linear}:
        return classes[:1]
    vars(facts).update(vars(with_base))
    return classes


def sweep(model_type: str, dtypekit: Path, presets: list[str], as_built: bool) -> Outcome:
    """Converts with the newly derived entry, or else with the data that is built in."""
    outcome = Outcome(model_type)
    facts = Facts()
    try:
        models = [tiny.build(model_type, changes) for changes in tiny.variants_of(model_type)]
        choices = [_choose_input(model) for model in models]
        classes = _derive(facts, model_type, models)
    except Exception as error:
        outcome.problem = f"{type(error).__name__}: {' '.join(str(error).split())[:160]}"
        return outcome
    outcome.entry = _entry_of(facts)
    if not facts.linear:
        return outcome

    for model, choice in zip(models, choices, strict=True):
        # compressed-tensors draws progress bars whatever its settings.
        with tempfile.TemporaryDirectory() as name, contextlib.redirect_stderr(io.StringIO()):
            schema = Path(name, "schema.yaml")
            schema.write_text(
                yaml.safe_dump({"extends": "builtin", "architectures": {model_type: outcome.entry}})
            )
            options = ["--threads", "1", *([] if as_built else ["--schema", str(schema)])]
            trial = _Trial(outcome, classes, Path(name), [str(dtypekit), "convert"], options)
            trial.run(model, choice, presets, facts.reshaped)
    return outcome
