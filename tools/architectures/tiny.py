"""Builds, loads and runs a tiny random model of a model type."""

import copy
import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import transformers
import yaml
from shrink import Settings, override, shrink
from transformers.models.auto import modeling_auto

Model = Any  # a transformers.PreTrainedModel

MAX_PARAMETERS = 12_000_000
TOKENS = 8
_CHANGES = yaml.safe_load(Path(__file__).with_name("configs.yaml").read_text())

# A model type is stored with the head of the first of these tasks that it has.
_TASKS = (
    "IMAGE_TEXT_TO_TEXT",
    "MULTIMODAL_LM",
    "SEQ_TO_SEQ_CAUSAL_LM",
    "SPEECH_SEQ_2_SEQ",
    "MASKED_LM",
    "CAUSAL_LM",
    "CTC",
    "ZERO_SHOT_IMAGE_CLASSIFICATION",
    "IMAGE_CLASSIFICATION",
    "VIDEO_CLASSIFICATION",
    "AUDIO_CLASSIFICATION",
    "OBJECT_DETECTION",
    "DEPTH_ESTIMATION",
    "SEMANTIC_SEGMENTATION",
    "SEQUENCE_CLASSIFICATION",
)


def _tables() -> list[dict[str, Any]]:
    names = [f"MODEL_FOR_{task}_MAPPING_NAMES" for task in _TASKS] + ["MODEL_MAPPING_NAMES"]
    return [getattr(modeling_auto, name) for name in names]


def model_types() -> list[str]:
    return sorted({model_type for table in _tables() for model_type in table})


def _class_in(table: dict[str, Any], model_type: str) -> Any:
    names = table[model_type]
    return getattr(transformers, names if isinstance(names, str) else names[0])


def classes_of(model_type: str) -> list[Any]:
    """The class with a task's head, and then the one that AutoModel gives, if that differs."""
    found = [_class_in(table, model_type) for table in _tables() if model_type in table]
    has_base = model_type in modeling_auto.MODEL_MAPPING_NAMES and found[-1] is not found[0]
    return [found[0], found[-1]] if has_base else found[:1]


def _fit_rope_sections(model: Model) -> None:
    """Multimodal rotary embeddings share a head's frequencies among three axes."""
    for module in model.modules():
        rope = getattr(getattr(module, "config", None), "rope_parameters", None)
        if rope and hasattr(module, "mrope_section") and hasattr(module, "inv_freq"):
            count = len(module.inv_freq)
            rope["mrope_section"] = [count * 3 // 8, count * 3 // 8, count - count * 3 // 8 * 2]


def variants_of(model_type: str) -> list[Settings]:
    changes = _CHANGES.get(model_type, {})
    return changes if isinstance(changes, list) else [changes]


def build(model_type: str, changes: Settings) -> Model:
    """In bfloat16, with weights large enough that every layer shows in the outputs."""
    config_class = transformers.CONFIG_MAPPING[model_type]
    if config_class.model_type != model_type:
        raise ValueError(f"it is another name for {config_class.model_type}")
    defaults = config_class(**copy.deepcopy(changes.get("defaults", {}))).to_dict()
    settings = override(shrink(defaults), {k: v for k, v in changes.items() if k != "defaults"})
    config = config_class.from_dict(copy.deepcopy(settings))
    model_class = classes_of(model_type)[0]
    with torch.device("meta"):
        outline = model_class(config)
    if (count := outline.num_parameters()) > MAX_PARAMETERS:
        name, largest = max(outline.named_parameters(), key=lambda item: item[1].numel())
        raise ValueError(f"{count} parameters remain, as in {name} {list(largest.shape)}")
    _fit_rope_sections(outline)
    torch.manual_seed(0)
    model = model_class._from_config(outline.config, dtype=torch.bfloat16)
    for parameter in model.parameters():
        if parameter.ndim >= 2 and parameter.is_floating_point():
            parameter.data.normal_(std=0.05 if parameter.ndim <= 3 else 0.02)
    return model.eval()


def load(model_class: Any, folder: Path) -> tuple[Model, set[str]]:
    """As users do. Also gives what the loader found missing, unexpected or of another shape."""
    torch.manual_seed(0)  # for a head that the files lack
    model, info = model_class.from_pretrained(folder, output_loading_info=True)
    kinds = ("missing", "unexpected", "mismatched")
    return model, {f"{kind} {key}" for kind in kinds for key in info[f"{kind}_keys"]}


def _setting(config: Any, names: tuple[str, ...], default: int) -> int:
    parts = ("vision_config", "audio_config", "encoder_config", "encoder", "backbone_config")
    for owner in (config, *(getattr(config, part, None) for part in parts)):
        for name in names:
            if value := getattr(owner, name, None):
                return int(value[0] if isinstance(value, list | tuple) else value)
    return default


def candidate_inputs(model: Model) -> Iterator[dict[str, torch.Tensor]]:
    """Guesses at what the model takes, simplest first."""
    config = model.config
    random = torch.Generator().manual_seed(0)
    accepted = inspect.signature(model.forward).parameters

    def noise(*shape: int) -> torch.Tensor:
        return torch.randn(shape, generator=random)

    ids = torch.randint(5, 25, (1, TOKENS), generator=random)
    text = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    size = _setting(config, ("image_size",), 64)
    channels = _setting(config, ("num_channels",), 3)
    frames = _setting(config, ("num_frames", "frames_per_clip"), 2)
    bins = _setting(config, ("num_mel_bins", "feature_projection_input_dim", "feature_size"), 80)
    steps = 2 * _setting(config, ("max_source_positions",), 32)
    media = [
        {"pixel_values": noise(1, channels, size, size)},
        {"pixel_values": noise(1, frames, channels, size, size)},
        {"pixel_values_videos": noise(1, frames, channels, size, size)},
        {"input_values": noise(1, 4000)},
        {"input_values": noise(1, 1, 4000)},
        {"input_features": noise(1, bins, steps)},
        {"input_features": noise(1, 64, bins)},
    ]
    for inputs in (text, *media, *(text | medium for medium in media)):
        if all(name in accepted for name in inputs if name != "attention_mask"):
            extra = {"decoder_input_ids": ids} if "decoder_input_ids" in accepted else {}
            extra |= {"use_cache": False} if "use_cache" in accepted else {}
            yield {name: value for name, value in inputs.items() if name in accepted} | extra


def _tensors(output: Any) -> Iterator[torch.Tensor]:
    if isinstance(output, torch.Tensor) and output.is_floating_point():
        yield output
    elif isinstance(output, dict | list | tuple):
        for item in output.values() if isinstance(output, dict) else output:
            yield from _tensors(item)


def run(model: Model, choice: int, dtype: torch.dtype | None = None) -> torch.Tensor:
    """All the outputs for one of the candidate inputs, whose floats have the model's dtype."""
    inputs = list(candidate_inputs(model))[choice]
    dtype = dtype or model.config.dtype
    inputs = {
        name: value.to(dtype) if torch.is_tensor(value) and value.is_floating_point() else value
        for name, value in inputs.items()
    }
    torch.manual_seed(0)  # some models mask at random
    with torch.no_grad():
        return torch.cat([tensor.flatten().float() for tensor in _tensors(model(**inputs))])


def find_input(model: Model) -> int:
    """The first candidate that the model runs on."""
    errors = []
    for choice, _ in enumerate(candidate_inputs(model)):
        try:
            if not run(model, choice).isnan().any():
                return choice
            errors.append("the outputs hold NaN")
        except Exception as error:
            errors.append(f"{type(error).__name__}: {error}")
    raise ValueError(errors[0] if errors else "it takes no tokens, images or sound")
