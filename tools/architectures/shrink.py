"""Shrinks the default config of any model type to a tiny one with the same kinds of modules.

Every preset applies to rows of 128 values, so that is the width. Inner layers are twice as wide,
since some loaders go wrong only on a matrix of more than one block.
"""

import re
from typing import Any

Settings = dict[str, Any]

WIDTH = 128
VOCABULARY = 160
HEADS = 2
EXPERTS = 4
MAX_LAYERS = 5

# The first pattern that matches a setting's whole name gives its value.
_SIZES = {
    r"(.*_)?vocab_size(_per_layer_input)?": VOCABULARY,
    r"(.*_)?(intermediate|ffn|ff|feedforward|inner|mlp)(_hidden)?_(size|dim)(_mlp|_moe)?": 2
    * WIDTH,
    r"d_ff|dff|n_inner|d_inner|dim_feedforward|dim_ff|hidden_dim_ff": 2 * WIDTH,
    r"(.*_)?lora_rank": WIDTH,
    r"qk_(rope|nope)_head_dim": WIDTH // HEADS // 2,
    r"(.*_)?(head_dim|head_size|kv_channels)|d_kv|d_head|dim_head": WIDTH // HEADS,
    r"(.*_)?(hidden|embed|embedding|emb|projection|proj|model|output)_(size|dim)(_global)?": WIDTH,
    r"hidden_size_per_layer_input|d_model|n_embd|dim|lru_width|d_embed": WIDTH,
    r"(.*_)?(heads|n_head|num_head)|num_query_groups": HEADS,
    r"(.*_)?(experts_per_tok(en)?|moe_topk|moe_k|top_k_experts|moe_top_k|selected_experts)": 2,
    r"(.*_)?shared_experts|n_group|topk_group|n_groups|mamba_n_groups": 1,
    r"(.*_)?experts|zero_expert_num": EXPERTS,
    r"first_k_dense_replace|num_dense_layers|moe_layer_start_index|.*_layer_offset": 1,
    r".*_layer_period|full_attention_interval|global_attn_every_n_layers": 2,
    r"(.*_)?(d_state|state_size|chunk_size)": 16,
    r"num_kv_shared_layers": 0,
    r"encoder_hash_byte_group_vocab|upsample_groups": WIDTH,
    r"max_source_positions": 32,
}
_DEPTH = re.compile(r"(.*_)?(layers|n_layer|depth|num_blocks)")
_NOT_DEPTH = re.compile(r".*(every|shared|dense|window|nextn|mtp|feat_extract|conv|downsample).*")


def _is_count(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value > 0


def _is_part(key: str, value: object) -> bool:
    return isinstance(value, dict) and (key.endswith("config") or "model_type" in value)


def _choose_layers(settings: Settings, depth: int) -> list[int]:
    """One layer of each kind that the lists with an item for each layer tell apart."""
    lists = [v for v in settings.values() if isinstance(v, list | tuple) and len(v) == depth]
    first_of_kind: dict[str, int] = {}
    for layer in range(depth):
        first_of_kind.setdefault(repr([items[layer] for items in lists]), layer)
    chosen = list(first_of_kind.values())[:MAX_LAYERS]
    return chosen if len(chosen) > 1 else [0, 1]


def _shrink_depth(settings: Settings) -> None:
    depths = {
        key: value
        for key, value in settings.items()
        if _DEPTH.fullmatch(key) and not _NOT_DEPTH.fullmatch(key) and _is_count(value)
    }
    for depth in sorted({depth for depth in depths.values() if depth > 2}):
        layers = _choose_layers(settings, depth)
        for key, value in settings.items():
            if depths.get(key) == depth:
                settings[key] = len(layers)
            elif isinstance(value, list | tuple) and len(value) == depth and "conv" not in key:
                settings[key] = [value[layer] for layer in layers]


def _shrink_sizes(settings: Settings) -> None:
    for key, value in settings.items():
        if not _is_count(value):
            continue
        if key.endswith(("token_id", "token_index", "pad_index")) and value >= VOCABULARY:
            settings[key] = VOCABULARY - 1 - value % 59
        for pattern, size in _SIZES.items():
            if re.fullmatch(pattern, key):
                settings[key] = size
                break


def _fit_dependents(settings: Settings) -> None:
    """Settings whose values follow from the sizes."""
    for key in ("qk_head_dim", "per_layer_config", "stage_names"):
        settings.pop(key, None)
    if "depths" not in settings and isinstance(settings.get("out_indices"), list | tuple):
        depth = len(settings["out_indices"])
        settings |= {"out_features": None, "out_indices": list(range(1, depth + 1))}
        settings["num_hidden_layers"] = max(depth, 2)
    if "qk_rope_head_dim" in settings and "head_dim" in settings:
        settings["head_dim"] = settings["qk_rope_head_dim"] or settings["head_dim"]
    for key in settings.keys() & {"mamba_d_head", "mamba_headdim"}:
        settings[key] = settings.get("mamba_expand", 2) * WIDTH // HEADS
    if settings.get("mamba_d_ssm"):
        settings["mamba_d_ssm"] = 2 * WIDTH
    if settings.get("rotary_dim"):
        settings["rotary_dim"] = WIDTH // HEADS // 2
    if isinstance(settings.get("conv_dim"), list | tuple):
        settings["conv_dim"] = [32] * len(settings["conv_dim"])
    if isinstance(settings.get("depths"), list | tuple):
        settings["depths"] = [1] * len(settings["depths"])
    for key in ("eos_token_id", "suppress_tokens", "begin_suppress_tokens"):
        if isinstance(settings.get(key), list | tuple):
            settings[key] = [2]
    for key in ("vision_feature_layer", "deepstack_visual_indexes", "fullatt_block_indexes"):
        if isinstance(settings.get(key), list | tuple):
            settings[key] = [1]


def shrink(settings: Settings) -> Settings:
    """A tiny copy of `config.to_dict()`, and of the configs of the model's parts within it."""
    tiny = {
        key: shrink(value) if _is_part(key, value) else value for key, value in settings.items()
    }
    _shrink_depth(tiny)
    _shrink_sizes(tiny)
    _fit_dependents(tiny)
    return tiny


def override(settings: Settings, changes: Settings) -> Settings:
    """Applies changes at any depth."""
    merged = dict(settings)
    for key, value in changes.items():
        inner = merged.get(key)
        is_nested = isinstance(value, dict) and isinstance(inner, dict)
        merged[key] = override(inner, value) if is_nested else value  # type: ignore[arg-type]
    return merged
