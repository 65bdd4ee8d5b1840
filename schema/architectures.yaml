# What `dtypekit convert` knows of each model type. docs/architectures.md explains the keys.
# The converter cuts out the entries that it needs: each one starts at a line indented by two spaces.

# The presets that were tried on every entry.
presets: [fp8_dynamic, fp8_block, nvfp4a16, mxfp4a16, mxfp4, mxfp8a16, mxfp8, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]

# Read from the source of vLLM 0.33, which was not run.
vllm:
  # Modules with these parts in their names stay plain: it builds them so, or they are draft layers.
  plain:
    [eh_proj, shared_head.head, embed_tokens, mtp, indexer.weights_proj, mlp1, audio_tower, vpm, gate.wg]
  # It joins the matrices of each group, which must share a format and a tensor scale.
  fused:
    - [q_proj, k_proj, v_proj]
    - [gate_proj, up_proj]
    - [q_a_proj, kv_a_proj_with_mqa]
    - [wq_a, wkv_a_with_mqa]
    - [wq, wk, wv]
    - [w1, w3]
    - [query, key, value]
    - [to_q, to_k, to_v]
    - [in_proj_qkv, in_proj_z]
    - [in_proj_b, in_proj_a]

causes:
  reads_weight: the model reads .weight of a module that has none in this format
  expert_scales: it stacks the experts as it loads them, and drops or misreads these scales
  cannot_split: it has a rule to split a stored matrix, and cannot set that up for this model
  initializes: the model initializes a quantized weight again, which PyTorch cannot do in float8

# tools/architectures writes all that follows, from transformers 5.27.1 and compressed-tensors 0.21.0.
architectures:
  bert:
    prefix: bert
    linear:
      - encoder.layer.#.attention.output.dense
      - encoder.layer.#.attention.self.{key,query,value}
      - encoder.layer.#.{intermediate,output}.dense
    tied: [cls.predictions.decoder]
  cosmos3_omni:
    prefix: model
    parts: [qwen3_vl_text, qwen3_vl_vision]
    linear:
      - language_model.layers.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.layers.#.self_attn.{to_k>k_proj,to_out>o_proj,to_q>q_proj,to_v>v_proj}
      - "{layers>language_model.layers}.#.mlp.{down_proj,gate_proj,up_proj}"
      - "{layers>language_model.layers}.#.self_attn.{to_k>k_proj,to_out>o_proj,to_q>q_proj,to_v>v_proj}"
    plain:
      - visual.blocks.#.attn.{proj,qkv}
      - visual.blocks.#.mlp.{linear_fc1,linear_fc2}
      - visual.deepstack_merger_list.#.{linear_fc1,linear_fc2}
      - "{blocks>visual.blocks}.#.attn.{proj,qkv}"
      - "{blocks>visual.blocks}.#.mlp.{linear_fc1,linear_fc2}"
      - "{deepstack_merger_list>visual.deepstack_merger_list}.#.{linear_fc1,linear_fc2}"
  gemma4:
    prefix: model
    parts: [gemma4_audio, gemma4_text, gemma4_vision]
    linear:
      - language_model.layers.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - language_model.layers.#.{per_layer_input_gate,per_layer_projection}
    plain:
      - audio_tower.layers.#.lconv1d.{linear_end,linear_start}.linear
      - audio_tower.layers.#.self_attn.relative_k_proj
      - audio_tower.layers.#.self_attn.{k_proj,post,q_proj,v_proj}.linear
      - audio_tower.layers.#.{feed_forward1,feed_forward2}.{ffw_layer_1,ffw_layer_2}.linear
      - language_model.layers.#.router.proj
      - vision_tower.encoder.layers.#.mlp.{down_proj,gate_proj,up_proj}.linear
      - vision_tower.encoder.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}.linear
    tied: [lm_head]
    experts:
      modules: [language_model.layers.#.experts]
      loaded: stacked
      stacks: {gate_up_proj: [gate_proj, up_proj], down_proj: [down_proj]}
  gpt2:
    prefix: transformer
    plain:
      - h.#.attn.{c_attn,c_proj}
      - h.#.mlp.{c_fc,c_proj}
    tied: [lm_head]
  granitemoe:
    like: mixtral
    plain:
      - layers.#.block_sparse_moe.{router.layer>router}
    experts:
      modules: ["layers.#.block_sparse_moe.{input_linear>experts,output_linear>experts}"]
      loaded: stacked
    fails: {}
  llama:
    prefix: model
    linear:
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
  llama4:
    prefix: model
    parts: [llama4_text, llama4_vision_model]
    linear:
      - language_model.model.layers.#.feed_forward.shared_expert.{down_proj,gate_proj,up_proj}
      - language_model.model.layers.#.feed_forward.{down_proj,gate_proj,up_proj}
      - language_model.model.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - language_model.model.layers.#.feed_forward.router
      - vision_model.model.layers.#.mlp.{fc1,fc2}
      - vision_model.model.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    experts:
      modules: [language_model.model.layers.#.feed_forward.experts]
      loaded: split
      stacks: {gate_up_proj: [gate_proj, up_proj], down_proj: [down_proj]}
      transposed: true
  llava:
    prefix: model
    parts: [clip_vision_model, llama]
    linear:
      - language_model.{model.layers>layers}.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.{model.layers>layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - vision_tower.{encoder,vision_model.encoder>encoder}.layers.#.mlp.{fc1,fc2}
      - vision_tower.{encoder,vision_model.encoder>encoder}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
  mixtral:
    prefix: model
    linear:
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - layers.#.{block_sparse_moe>mlp}.gate
    experts:
      modules: ["layers.#.{block_sparse_moe>mlp}.experts"]
      loaded: merged
      stacks: {down_proj: [w2], gate_up_proj: [w1, w3]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  qwen3_vl_moe:
    prefix: model
    parts: [qwen3_vl_moe_text, qwen3_vl_moe_vision]
    linear:
      - language_model.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - language_model.layers.#.mlp.gate
      - visual.blocks.#.attn.{proj,qkv}
      - visual.blocks.#.mlp.{linear_fc1,linear_fc2}
      - visual.deepstack_merger_list.#.{linear_fc1,linear_fc2}
    experts:
      modules: [language_model.layers.#.mlp.experts]
      loaded: stacked
      stacks: {gate_up_proj: [gate_proj, up_proj], down_proj: [down_proj]}
  t5:
    prefix: transformer
    linear:
      - decoder.block.#.layer.#.{EncDecAttention,SelfAttention}.{k,o,q,v}
      - encoder.block.#.layer.#.SelfAttention.{k,o,q,v}
      - "{decoder,encoder}.block.#.layer.#.DenseReluDense.{wi,wi_0,wi_1}"
    plain:
      - "{decoder,encoder}.block.#.layer.#.DenseReluDense.wo"
      - "{decoder,encoder}.block.#.layer.#.SelfAttention.relative_attention_bias"
    tied: [lm_head]
    not_float16:
      - "{decoder,encoder}.block.#.layer.#.DenseReluDense.wo"
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  vit:
    prefix: vit
    linear:
      - "{encoder.layer>layers}.#.attention.{attention.key>k_proj,attention.query>q_proj,attention.value>v_proj,output.dense>o_proj}"
      - "{encoder.layer>layers}.#.{intermediate>mlp}.{dense>fc1}"
      - "{encoder.layer>layers}.#.{output>mlp}.{dense>fc2}"
  whisper:
    prefix: model
    linear:
      - decoder.layers.#.{encoder_attn,self_attn}.{k_proj,out_proj,q_proj,v_proj}
      - encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - "{decoder,encoder}.layers.#.{fc1,fc2}"
    tied: [proj_out]
