# Changes to the tiny configs of shrink.py. A model type with a list has several variants, which
# stand for the ways in which its published checkpoints differ. Each one is verified.
# `defaults` goes to the config's constructor, before shrinking.
chameleon: {vocabulary_map: {<image>: 159}, vq_config: {base_channels: 32,
    channel_multiplier: [1, 1]}}
cosmos3_edge: {text_config: &sections {rope_parameters: {mrope_section: [12, 10, 10]}}}
cosmos3_edge_text: *sections
dbrx: {attn_config: {rope_theta: 10000.0, clip_qkv: 8.0, kv_n_heads: 2},
    ffn_config: {ffn_hidden_size: 256}}
deepseek_v2: [{num_experts_per_tok: 2}, {num_experts_per_tok: 2, q_lora_rank: null}]
deepseek_v3: [{}, {q_lora_rank: null}]
dinov2: [{}, {use_swiglu_ffn: true, mlp_ratio: 3}]
dinov2_with_registers: [{}, {use_swiglu_ffn: true, mlp_ratio: 3}]
dinov3_vit: [{}, {use_gated_mlp: true}]
dots1: {n_routed_experts: 4, n_shared_experts: 1, num_experts_per_tok: 2, first_k_dense_replace: 1}
emu3:
  vocabulary_map: {<image>: 159, <|extra_200|>: 158}
  vq_config: {base_channels: 32, channel_multiplier: [1, 1], codebook_size: 32}
ernie4_5_vl_moe: {text_config: {rope_parameters: {mrope_section: [12, 12, 8]},
    moe_intermediate_size: [256, 128]}}
esm: {vocab_size: 160, pad_token_id: 1, mask_token_id: 2}
gemma3n_text: {intermediate_size: 256}
gemma4:
  - {defaults: {vision_config: {}, audio_config: {}}}
  - text_config: &gemma4_experts
      {enable_moe_block: true, num_experts: 4, top_k_experts: 2, moe_intermediate_size: 256}
gemma4_text: [{}, *gemma4_experts]
granitemoehybrid:
  - &hybrid {layer_types: [linear_attention, full_attention]}
  - {<<: *hybrid, num_local_experts: 0, num_experts_per_tok: 0}
hunyuan_v1_dense: &head {head_dim: 64}
hunyuan_v1_moe: *head
janus: {vq_config: {base_channels: 32, channel_multiplier: [1, 1]}}
layoutlmv3: {coordinate_size: 16, shape_size: 32}
lfm2_moe: {layer_types: [conv, full_attention]}
llama4: {text_config: &llama4 {moe_layers: [1], interleave_moe_layer_step: 2}}
llama4_text: *llama4
longt5: [{}, &gated {feed_forward_proj: gated-gelu, is_gated_act: true, dense_act_fn: gelu_new}]
mamba2: {num_heads: 4}
mimo_v2_flash: {defaults: {num_attention_heads: 4}, num_attention_heads: 4}
ministral: *head
mistral4: {head_dim: 64, rope_parameters: {partial_rotary_factor: 0.5}}
moonshine_streaming: {num_key_value_heads: 2}
nemotron: {num_key_value_heads: 2}
qwen2_5_omni_thinker: &thinker {vision_start_token_id: 150}
qwen2_moe: &some_dense [{}, {mlp_only_layers: [0]}]
qwen3_moe: *some_dense
qwen3_omni_moe_thinker: *thinker
qwen4: {text_config: &indexer {indexer_kv_heads: 1}}
qwen4_moe: {text_config: *indexer}
qwen4_moe_text: *indexer
qwen4_text: *indexer
swin: &stages {depths: [2, 1], num_heads: [2, 2], image_size: 56, out_features: null,
    out_indices: null}
swinv2: *stages
t5: [{}, *gated]
vision-encoder-decoder:
  defaults: {encoder: {model_type: vit}, decoder: {model_type: trocr, is_decoder: true,
    add_cross_attention: true}}
wav2vec2-bert: &vocabulary {vocab_size: 32}
wav2vec2-conformer: *vocabulary
xmod: {default_language: en_XX}
zamba2: {attention_hidden_size: 256, attention_head_dim: 128, hybrid_layer_ids: [1]}
zaya: {num_experts_per_tok: 1}
hunyuan_vl: {text_config: *head}
hunyuan_vl_text: *head
hy_v4_vl: {text_config: &narrow_sections {rope_parameters: {mrope_section: [6, 5, 5]}}}
hy_v4_vl_text: *narrow_sections
step3p7: {text_config: {sliding_window: 16}}
donut-swin: *stages
zamba: {num_hidden_layers: 3, layers_block_type: [linear_attention, hybrid, hybrid],
    attention_hidden_size: 256, attention_head_dim: 128}
florence2: {vision_config: {embed_dim: [32, 32, 32, 128], num_heads: [2, 2, 2, 2],
    num_groups: [2, 2, 2, 2]}}
blip-2: {image_token_index: 159}
swiftformer: {embed_dims: [128, 128, 128, 128]}
