"""Converts a tiny checkpoint, loads the output, and compares it with what it should compute."""

import re
import shutil
import subprocess
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tiny
import torch
from compressed_tensors.quantization import disable_quantization

# The relative errors of four bits, and of two ways to round to bfloat16.
FORMAT_ERROR = 0.2
ROUNDING_ERROR = 0.01


class Refused(Exception):
    """`dtypekit convert` did not exit with 0."""


class Wrong(Exception):
    """It did, and the output does not load or computes something else."""


def _distance(actual: torch.Tensor, expected: torch.Tensor) -> float:
    if actual.shape != expected.shape:
        return float("inf")
    if actual.dtype == expected.dtype and torch.equal(actual, expected):
        return 0.0
    finite = expected.isfinite()  # a mask may put infinities into the outputs
    actual, expected = actual.float()[finite], expected.float()[finite]
    distance = (actual - expected).norm() / expected.norm().clamp_min(1e-30)
    return float(distance.nan_to_num(float("inf")))


def _modules(problems: set[str]) -> set[str]:
    return {re.sub(r"\.weight\w*$", "", problem) for problem in problems}


def _describe(error: Exception) -> str:
    """The loader only logs which tensors it failed on, but its last frame still has them."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    info = frame.f_locals.get("loading_info")
    if names := getattr(info, "conversion_errors", None):
        return f"the loader cannot convert {min(names)}"
    if shapes := getattr(info, "mismatched_keys", None):
        return f"the loader reports mismatched {min(shapes)[0]}"
    return f"{type(error).__name__} in {frame.f_code.co_name}: {error}"


@dataclass
class Source:
    """A saved tiny model, and the command that converts it."""

    folder: Path
    command: list[str]
    options: list[str]
    choice: int  # of the candidate inputs
    _loaded: dict[Any, tuple[dict[str, torch.Tensor], set[str]]] = field(default_factory=dict)

    def convert(self, source: Path, name: str, arguments: list[str]) -> Path:
        output = self.folder.with_name(name)
        shutil.rmtree(output, ignore_errors=True)
        line = [*self.command, str(source), str(output), *arguments, *self.options]
        result = subprocess.run(line, capture_output=True, text=True)
        if result.returncode != 0:
            if result.returncode < 0:
                raise Wrong(f"the command died of signal {-result.returncode}")
            raise Refused(result.stderr.replace(str(source), "IN").strip())
        return output

    def check(self, arguments: list[str], classes: list[Any]) -> None:
        """Raises Refused or Wrong."""
        quantized = self.convert(self.folder, "quantized", arguments)
        for model_class in classes:
            try:
                self._compare(quantized, model_class, runs=model_class is classes[0])
            except Wrong:
                raise
            except Exception as error:
                raise Wrong(_describe(error)) from error

    def _load_source(self, model_class: Any) -> None:
        if model_class not in self._loaded:
            original, problems = tiny.load(model_class, self.folder)
            self._loaded[model_class] = original.state_dict(), _modules(problems)

    def _load(self, model_class: Any, folder: Path) -> tiny.Model:
        """A class without the head finds that unexpected in the source too."""
        model, problems = tiny.load(model_class, folder)
        if new := _modules(problems) - self._loaded[model_class][1]:
            raise Wrong(f"the loader reports {min(new)}")
        return model

    def _compare(self, quantized: Path, model_class: Any, runs: bool) -> None:
        self._load_source(model_class)
        original, problems = self._loaded[model_class]
        if not runs and any(re.match(r"missing .*\.\d+\.", problem) for problem in problems):
            return  # this class does not find the source's layers either
        model = self._load(model_class, quantized)
        if not runs:
            model.hf_quantizer.compressor.decompress_model(model)
        elif tiny.run(model, self.choice).isnan().any():  # the first pass decompresses
            raise Wrong("the outputs hold NaN")

        dtype = str(model.config.dtype).removeprefix("torch.")
        reference = self._load(model_class, self.convert(quantized, "plain", ["--to", dtype]))
        actual = model.state_dict()
        for name, expected in reference.state_dict().items():
            if _modules({f"missing {name}"}) <= problems:
                continue
            if _distance(expected, original[name]) > FORMAT_ERROR:
                raise Wrong(f"{name} is wrong after dequantizing")
            if name not in actual:  # experts that the loader has split; the outputs cover them
                continue
            if _distance(actual[name], expected) > ROUNDING_ERROR:
                raise Wrong(f"{name} is wrong after loading")
            expected.copy_(actual[name])  # or a last bit could send a token to another expert

        if runs:
            model.apply(disable_quantization)  # of the activations
            outputs = (tiny.run(each, self.choice) for each in (model, reference))
            if _distance(*outputs) > 3 * ROUNDING_ERROR:
                raise Wrong("the outputs differ from those of the dequantized model")
