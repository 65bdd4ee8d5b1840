# What llama.cpp needs of the tensors in a GGUF file, and what its tools call their mixes of types.
# docs/gguf.md explains the result. Type codes are in dtypes.yaml, under the ecosystem `ggml`.
# Source: ggml-org/llama.cpp f5e6915c2: src/llama-quant.cpp, src/llama-arch.cpp, include/llama.h.
#
# A pattern is a shell wildcard for a tensor's whole name.

quantization_version: 2

# The types that llama.cpp computes with.
#   file_type  general.file_type of a file that is mostly of this type
#   fallback   serves for rows that are not whole blocks, and may in turn fall back
#   searches   as a fallback it takes the rule min_error, which here gains much for little time
#   aliases    other names that --to takes for a GGUF file
#   needs      what a note says of the llama.cpp that runs it
types:
  float32:       {file_type: 0, aliases: f32}
  float16:       {file_type: 1, aliases: f16}
  bfloat16:      {file_type: 32, aliases: bf16}
  float8_e4m3fn: {file_type: 42, aliases: f8_e4m3, needs: a build later than 9222}
  q4_0:          {file_type: 2, fallback: float16, searches: true}
  q4_1:          {file_type: 3, fallback: float16}
  q5_0:          {file_type: 8, fallback: float16, searches: true}
  q5_1:          {file_type: 9, fallback: float16}
  q8_0:          {file_type: 7, fallback: float16}
  iq4_nl:        {file_type: 25, fallback: float16}
  ggml_mxfp4:    {file_type: 38, fallback: float16, aliases: mxfp4}
  q2_k:          {file_type: 10, fallback: q4_0}
  q3_k:          {file_type: 12, fallback: q4_0}
  q4_k:          {file_type: 15, fallback: q5_0}
  q5_k:          {file_type: 17, fallback: q5_1}
  q6_k:          {file_type: 18, fallback: q8_0}
  iq4_xs:        {file_type: 30, fallback: iq4_nl}
  tq1_0:         {file_type: 36, fallback: q4_0}
  tq2_0:         {file_type: 37, fallback: q4_0}
  q2_0:          {file_type: 41, fallback: q4_0, needs: a build later than 9222}
  # llama-quantize has no fallback for these two.
  q1_0:          {file_type: 40, fallback: q4_0}
  ggml_nvfp4:    {file_type: 39, fallback: q4_0, aliases: nvfp4}

# Kinds of models that rules can name. A model is of a kind if it fits one of the entries: that is,
# it has one of the architectures, and each number under `keys` after its architecture's name.
models:
  eight_experts: [{keys: {expert_count: 8}}]
  70b:
    - {architectures: llama, keys: {block_count: 80, attention.head_count_kv: 8}}
    - {architectures: [qwen2, deci, olmo], keys: {block_count: 80}}
    - {architectures: jais2, keys: {block_count: 68}}
  falcon: [{architectures: falcon}]
  glm5_next: [{architectures: glm5-next}]
  inkling2: [{architectures: [inkling2, inkling2_loop]}]
  kimi_k31: [{architectures: kimi-k31}]
  limite: [{architectures: limite}]
  metis16: [{architectures: metis16}]
  muse_spark: [{architectures: muse-spark}]
  vllm_decision2: [{architectures: vllm-decision2}]
  xing4_0: [{architectures: xing4_0}]
  zaya1: [{architectures: zaya1}]

# Only matrices with such a name are converted. The second is for the factors of a LoRA adapter.
weights: ['*weight', '*.weight.lora_[ab]']

# The kernel of a convolution has three or more axes, and rows of fewer values than this. ggml's
# convolutions do not take every float type, so kernels stay as they are.
kernel_rows_under: 32

# These stay too. Most serve in operations that take only float32; the rest are small and steer much.
stay:
  - tensors:
      # Norms. llama-quantize keeps only *_norm, but the others are multiplied elementwise as well.
      - '*norm*'
      # Routers and gates
      - '*ffn_gate_inp.weight'
      - '*ffn_gate_tid2eid.weight'
      - '*engram_gate.weight'
      - '*indexer.[kq]_proj.weight'
      # Positions, and other tables that are added
      - position_embd.weight
      - token_types.weight
      - '*attn_rel_b.weight'
      - '*.position_embd*'
      - '*.rel_pos*'
      - 'lilicorr.*_embedding.weight'
      # Convolutions
      - '*conv1d*'
      - '*shortconv.conv.weight'
      - '*conv2d_spatial.weight'
      - '*conv_dw*'
      # Gemma 3n
      - '*altup*'
      - '*laurel*'
      - '*per_layer_model_proj*'
      # RWKV
      - '*time_mix_first.weight'
      - '*time_mix_[wva][012].weight'
      - '*time_mix_g[12].weight'
      - '*time_mix_decay_w[12].weight'
      - '*time_mix_lerp_fused.weight'
      # Image and audio encoders
      - '*sam.pos_embd*'
      - '*sam.*.attn.pos_[hw].*'
      - '*sam.neck.*'
      - '*sam.net_*'
      - '*.patch_embd*'
      - '*.patch_merger*'
      - 'a.gen.wav.quant.*'
      - '*a.rvq.codebook*'
      - '*mm.a.code_embd*'
      # Gemma 3's projector, which llama.cpp transposes. In blocks, that crashes.
      - mm.input_projection.weight
  - model: glm5_next
    tensors: ['*hc_*', '*indexer.attn_q_b*', '*indexer.attn_k*', '*indexer.proj*',
              '*indexer_compressor_gate*', '*indexer_compressor_ape*', '*ssm_[fg]_[ab].weight',
              '*ssm_beta.weight', '*attn_kv_a_mqa.weight', '*attn_[kv]_b.weight']
  - model: inkling2
    tensors: ['*_conv.weight', '*_clip.weight', '*_res_query.weight', '*attn_rel_bias.weight',
              '*.loop_*']
  - model: kimi_k31
    tensors: ['*indexer.attn_q_b*', '*indexer.attn_k*', '*indexer.proj*']
  - model: limite
    tensors: ['*attn_gate.weight', '*attn_ve_gate.weight', '*mudd_*']
  - model: metis16
    tensors: ['depth_mem_*', 'cont_*', '*stream_embd*', '*attn_pass_lora*', '*ffn_exp_embd*', '*hc_*']
  - {model: vllm_decision2, tensors: 'decision.*'}
  - {model: xing4_0, tensors: '*hc_*'}
  - {model: zaya1, tensors: ['*ffn_router_*', '*cca_conv_grp*']}

# The tensors that mixes treat apart.
#   otherwise  has the role in a model without any of `tensors`
#   depth      what `first`, `first_part` and `spread` count: `tensors` (the default) for those of the
#              role, or `layers` for the model's layers
roles:
  output: {tensors: output.weight, otherwise: [token_embd.weight, per_layer_token_embd.weight]}
  attn_v:
    tensors: ['*attn_v.weight', '*attn_qkv.weight', '*attn_qkv_gate.weight', '*attn_kv_b.weight']
  attn_k: {tensors: '*attn_k.weight'}
  attn_output: {tensors: '*attn_output.weight'}
  ffn_down: {tensors: '*ffn_down*', depth: layers}
  experts: {tensors: ['*_exps.*', '*_chexps.*']}
  latent_query: {tensors: ['*attn_q_a*', '*attn_q_b*', '*nextn.eh_proj*']}
  small_gate: {tensors: ['*ffn_latent*', '*attn_gate.weight']}

# The first rule that fits a tensor gives its type. A rule may ask for a kind of `model`, and for
#   first: N       one of the first N
#   first_part: N  one in the first Nth
#   spread: true   one in the first or the last eighth, or every third between them
# These come before the rules of each mix.
every_mix:
  - {role: latent_query, model: glm5_next, type: q8_0}
  - {role: small_gate, model: muse_spark, type: q8_0}
  - {role: output, model: falcon, type: q8_0}
  - {role: attn_v, model: eight_experts, type: q8_0}
  - {role: attn_k, model: eight_experts, type: q8_0}

# `type` is that of the tensors which no rule fits.
mixes:
  q3_k_s:
    file_type: 11
    type: q3_k
    rules:
      - &output {role: output, type: q6_k}
      - &attn_v_70b {role: attn_v, model: 70b, type: q5_k}
      - &attn_output_8 {role: attn_output, model: eight_experts, type: q5_k}
  q3_k_m:
    file_type: 12
    type: q3_k
    rules:
      - *output
      - *attn_v_70b
      - {role: attn_v, first: 2, type: q5_k}
      - {role: attn_v, type: q4_k}
      - {role: ffn_down, first_part: 16, type: q5_k}
      - {role: ffn_down, spread: true, type: q4_k}
      - {role: ffn_down, model: falcon, type: q3_k}
      - {role: ffn_down, type: q4_k}
      - {role: attn_output, model: falcon, type: q3_k}
      - *attn_output_8
      - {role: attn_output, type: q4_k}
  q3_k_l:
    file_type: 13
    type: q3_k
    rules:
      - *output
      - {role: attn_v, type: q5_k}
      - {role: ffn_down, model: falcon, type: q4_k}
      - {role: ffn_down, type: q5_k}
      - {role: attn_output, model: falcon, type: q4_k}
      - {role: attn_output, model: eight_experts, type: q3_k}
      - {role: attn_output, type: q5_k}
  q4_k_s:
    file_type: 14
    type: q4_k
    rules:
      - *output
      - *attn_v_70b
      - {role: attn_v, first: 4, type: q5_k}
      - {role: ffn_down, model: falcon, type: q4_k}
      - {role: ffn_down, first_part: 8, type: q5_k}
      - *attn_output_8
  q4_k_m:
    file_type: 15
    type: q4_k
    rules:
      - *output
      - {role: attn_v, spread: true, type: q6_k}
      - *attn_v_70b
      - {role: ffn_down, model: falcon, first_part: 16, type: q6_k}
      - {role: ffn_down, model: falcon, spread: true, type: q5_k}
      - {role: ffn_down, spread: true, type: q6_k}
      - *attn_output_8
  q5_k_s:
    file_type: 16
    type: q5_k
    rules: [*output]
  q5_k_m:
    file_type: 17
    type: q5_k
    rules:
      - *output
      - {role: attn_v, spread: true, type: q6_k}
      - {role: ffn_down, spread: true, type: q6_k}
  mxfp4_moe:
    file_type: 38
    type: q8_0
    rules: [{role: experts, type: ggml_mxfp4}]

# llama-quantize's other names, each with the nearest that --to takes. They need a grid type or an
# importance matrix.
not_offered:
  iq1_s: q2_k
  iq1_m: q2_k
  iq2_xxs: q2_k
  iq2_xs: q2_k
  iq2_s: q2_k
  iq2_m: q2_k
  q2_k_s: q2_k
  iq3_xxs: q3_k_s
  iq3_xs: q3_k_s
  iq3_s: q3_k_s
  iq3_m: q3_k_m
