"""Finds out from transformers how a model's modules are stored, renamed, tied and stacked.

docs/architectures.md says what the keys of an entry mean.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import torch
from tiny import Model
from transformers import core_model_loading as loading
from transformers.conversion_mapping import get_model_conversion_mapping
from transformers.quantizers.base import MODULES_TO_PATCH_FOR_QUANTIZATION

Rename = tuple[str, str]  # a module as it is stored, and as it is loaded

# These are small or sensitive, so that llm-compressor's recipes leave them alone too.
_ROUTER = re.compile(r"router|(^|\.)(gate|shared_expert_gate|gate\.\w+)$")
_MEDIA_PART = re.compile(
    r"vision|visual|image|video|audio|speech|acoustic|semantic|codec|vq|tokenizer|multi_?modal"
    r"|projector|connector|perceiver|resampler|qformer|adapter|adaptor|token2wav|code2wav"
)
# What llm-compressor and vLLM call the matrices within stacked experts.
_EXPERT_PARTS = {"gate_up_proj": ["gate_proj", "up_proj"], "down_proj": ["down_proj"]}


@dataclass
class Facts:
    """Names have # for a layer's number, and lack the prefix."""

    prefix: str = ""
    parts: set[str] = field(default_factory=set)
    linear: set[Rename] = field(default_factory=set)
    plain: set[Rename] = field(default_factory=set)
    tied: set[Rename] = field(default_factory=set)
    float32: set[Rename] = field(default_factory=set)
    not_float16: set[Rename] = field(default_factory=set)
    expert_modules: set[Rename] = field(default_factory=set)
    experts: dict[str, Any] = field(default_factory=dict)
    reshaped: set[str] = field(default_factory=set)  # linear modules that are split or joined

    def add(self, names: set[Rename], stored: str, loaded: str) -> None:
        prefix = f"{self.prefix}."
        names.add(_with_placeholders(stored.removeprefix(prefix), loaded.removeprefix(prefix)))


def _with_placeholders(stored: str, loaded: str) -> Rename:
    """A number that only one of the names has, as in `ffn.0` for `fc1`, is part of that name."""
    number = r"(?<![^.])\d+(?![^.])"
    count = min(len(re.findall(number, name)) for name in (stored, loaded))
    if count == 0:
        return stored, loaded
    return re.sub(number, "#", stored, count=count), re.sub(number, "#", loaded, count=count)


def _is_in_layer(module: str) -> bool:
    return re.search(r"(^|\.)\d+\.", module) is not None


def _stored_tensors(model: Model) -> dict[str, torch.Tensor]:
    """As save_pretrained names them, and with the prefixes that older versions had."""
    stored = dict(loading.revert_weight_conversion(model, model.state_dict()))
    conversions = get_model_conversion_mapping(model, add_legacy=False)
    if any(isinstance(conversion, loading.PrefixChange) for conversion in conversions):
        model._weight_conversions = conversions
        stored |= loading.revert_weight_conversion(model, model.state_dict())
        del model._weight_conversions
    return stored


class _Loader:
    """Follows a stored name to its parameters, as from_pretrained does."""

    def __init__(self, model: Model) -> None:
        conversions = get_model_conversion_mapping(model)
        self.renamings = [c for c in conversions if isinstance(c, loading.WeightRenaming)]
        self.converters = [c for c in conversions if isinstance(c, loading.WeightConverter)]
        self.prefix = model.base_model_prefix
        self.state = model.state_dict()

    def follow(self, stored: str) -> tuple[list[str], Any]:
        """Also gives the converter that joins, splits or reorders the tensor, if one does."""
        name, source = loading.rename_source_key(
            stored, self.renamings, self.converters, self.prefix, self.state
        )
        if name not in self.state:
            return [stored] if stored in self.state else [], None
        if source is None:
            return [name], None
        converter = next(c for c in self.converters if source in c.source_patterns)
        targets = converter.target_patterns
        return [name.replace(targets[0], target) for target in targets], converter


def _stacks_experts(converter: Any) -> bool:
    operations = [type(operation) for operation in converter.operations]
    merge, join = loading.MergeModulelist, loading.Concatenate
    return operations in ([merge], [merge, join]) and len(converter.target_patterns) == 1


def _add_merged_expert(facts: Facts, stored: str, loaded: str, converter: Any) -> None:
    module, _, stack = loaded.rpartition(".")
    facts.add(facts.expert_modules, stored.rsplit(".", 3)[0], module)
    parts = [source.replace("\\", "").split(".")[-2] for source in converter.source_patterns]
    facts.experts["loaded"] = "merged"
    facts.experts.setdefault("stacks", {})[stack] = parts


def _add_stacked_experts(facts: Facts, stored: str, loaded: str, module: Any) -> None:
    facts.add(facts.expert_modules, stored.rpartition(".")[0], loaded.rpartition(".")[0])
    patch = MODULES_TO_PATCH_FOR_QUANTIZATION.get(type(module).__name__, {})
    is_split = "compressed-tensors" in patch.get("quantization_methods", [])
    facts.experts.setdefault("loaded", "split" if is_split else "stacked")
    # Experts with biases, such as gpt-oss's, also interleave their gates and ups.
    names = {name for name, _ in module.named_parameters()}
    if names == _EXPERT_PARTS.keys() and stored.endswith(tuple(names)):
        facts.experts.setdefault("stacks", _EXPERT_PARTS)
        if module.gate_up_proj.shape[1] == module.down_proj.shape[2] and (
            module.gate_up_proj.shape[2] == 2 * module.down_proj.shape[1]
        ):
            facts.experts["transposed"] = True


def _add_wide(facts: Facts, model: Model, stored: str, loaded: str) -> bool:
    for dtype, names in ((torch.bfloat16, facts.float32), (torch.float16, facts.not_float16)):
        plan = model._get_dtype_plan(dtype)
        if plan and loading.build_glob_alternation(list(plan))[0].search(loaded):
            facts.add(names, stored.removesuffix(".weight"), loaded.removesuffix(".weight"))
            return True
    return False


def _part_types(config: Any) -> set[str]:
    parts = [part for key in config.sub_configs if (part := getattr(config, key, None))]
    return {t for part in parts for t in (part.model_type, *_part_types(part)) if t}


def add_facts(facts: Facts, model: Model) -> None:
    """Adds what one class, in one variant of its config, shows."""
    facts.prefix = facts.prefix or model.base_model_prefix
    facts.parts |= _part_types(model.config)
    modules = dict(model.named_modules(remove_duplicate=False))
    linear = {name for name, module in modules.items() if isinstance(module, torch.nn.Linear)}
    uses = Counter(id(p) for _, p in model.named_parameters(remove_duplicate=False))
    tied = {name for name in linear if uses[id(modules[name].weight)] > 1}
    stacks = {re.split(r"\.\d+\.", name)[0] for name in modules if _is_in_layer(name)}
    towers = {stack for stack in stacks if facts.parts and _MEDIA_PART.search(stack)}
    if all(re.split(r"\.\d+\.", name)[0] in towers for name in linear if _is_in_layer(name)):
        towers = set()  # the model is nothing else

    loader = _Loader(model)
    stored_as: dict[str, list[str]] = defaultdict(list)
    for name, tensor in _stored_tensors(model).items():
        targets, converter = loader.follow(name)
        for target in targets:
            stored, loaded = name.removesuffix(".weight"), target.removesuffix(".weight")
            is_wide = _add_wide(facts, model, name, target)
            is_media = re.split(r"\.\d+\.", loaded)[0] in towers
            owner = modules.get(target.rpartition(".")[0])
            is_matrix = tensor.ndim == 2 and name.endswith(".weight")
            if is_matrix and converter and _stacks_experts(converter) and not is_media:
                _add_merged_expert(facts, name, target, converter)
            elif tensor.ndim == 3 and type(owner).__name__.endswith("Experts") and not is_media:
                _add_stacked_experts(facts, name, target, owner)
            elif is_matrix and (_is_in_layer(stored) or _is_in_layer(loaded)):
                stored_as[loaded].append(stored)
                is_plain = (
                    loaded not in linear - tied
                    or not (_is_in_layer(stored) and _is_in_layer(loaded))
                    or is_wide
                    or is_media
                    or _ROUTER.search(loaded)
                )
                facts.add(facts.plain if is_plain else facts.linear, stored, loaded)
                if converter and not is_plain:
                    facts.reshaped.add(stored.rpartition(".")[2])
    for name in tied | {name for name in linear - stored_as.keys() if _is_in_layer(name)}:
        facts.add(facts.tied, name, name)
    unquantized = {name for names in (facts.plain, facts.tied) for pair in names for name in pair}
    facts.plain |= {pair for pair in facts.linear if unquantized & set(pair)}
    facts.linear -= facts.plain
