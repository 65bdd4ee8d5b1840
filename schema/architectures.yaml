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
  misses_experts: it finds no experts under these names
  drops_plain: it rearranges an unquantized tensor as it loads it, and drops that unless the model is in float8
  splits_scales: it splits or joins stored matrices, which this format's other tensors do not survive
  mixes_dtypes: some modules come out in float32 and others in bfloat16
  untried: a preset leaves all of its tiny model unquantized, so nothing is verified
  initializes: the model initializes a quantized weight again, which PyTorch cannot do in float8

# tools/architectures writes all that follows, from transformers 5.27.1 and compressed-tensors 0.21.0.
architectures:
  afmoe:
    prefix: model
    linear:
      - layers.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{gate_proj,k_proj,o_proj,q_proj,v_proj}
    plain: [layers.#.mlp.router.gate]
    float32: [layers.#.mlp.expert_bias]
    not_float16:
      - layers.#.self_attn.{k_norm,q_norm}
      - layers.#.{input_layernorm,post_attention_layernorm,post_mlp_layernorm,pre_mlp_layernorm}
      - norm
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  aimv2:
    prefix: aimv2
    parts: [aimv2_text_model, aimv2_vision_model]
    linear:
      - text_model.encoder.layers.#.attention.{k_proj,out_proj,q_proj,v_proj}
      - text_model.encoder.layers.#.ffn.{down_proj,gate_proj,up_proj}
    plain:
      - vision_model.encoder.layers.#.attention.{k_proj,out_proj,q_proj,v_proj}
      - vision_model.encoder.layers.#.ffn.{down_proj,gate_proj,up_proj}
  aimv2_vision_model:
    prefix: aimv2
    linear:
      - encoder.layers.#.attention.{k_proj,out_proj,q_proj,v_proj}
      - encoder.layers.#.ffn.{down_proj,gate_proj,up_proj}
  albert:
    prefix: albert
    linear:
      - encoder.albert_layer_groups.#.albert_layers.#.attention.{dense,key,query,value}
      - encoder.albert_layer_groups.#.albert_layers.#.{ffn,ffn_output}
    tied: [predictions.decoder]
  altclip:
    prefix: altclip
    parts: [altclip_text_model, altclip_vision_model]
    linear:
      - text_model.roberta.encoder.{layer>layers}.#.attention.output.dense
      - text_model.roberta.encoder.{layer>layers}.#.attention.self.{key,query,value}
      - text_model.roberta.encoder.{layer>layers}.#.{intermediate,output}.dense
    plain:
      - vision_model.encoder.{layer>layers}.#.mlp.{fc1,fc2}
      - vision_model.encoder.{layer>layers}.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - vision_model.{vision_model.encoder.layer>encoder.layers}.#.mlp.{fc1,fc2}
      - vision_model.{vision_model.encoder.layer>encoder.layers}.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
  apertus: {like: arcee}
  apertus1p5_text:
    prefix: model
    linear:
      - "{language_model.layers>layers,layers}.#.mlp.{down_proj,up_proj}"
      - "{language_model.layers>layers,layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
  arcee:
    prefix: model
    linear:
      - layers.#.mlp.{down_proj,up_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
  aria:
    prefix: model
    parts: [aria_text, idefics3_vision]
    linear:
      - language_model.{model.layers>layers}.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}
      - language_model.{model.layers>layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - language_model.{model.layers>layers}.#.mlp.router
      - vision_tower.encoder.layers.#.mlp.{fc1,fc2}
      - vision_tower.encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    experts:
      modules: ["language_model.{model.layers>layers}.#.mlp.{experts.fc1>experts,experts.fc2>experts}"]
      loaded: stacked
  aria_text:
    like: kolibri1
    plain: [layers.#.mlp.router]
    float32: []
    experts:
      modules: ["layers.#.mlp.{experts.fc1>experts,experts.fc2>experts}"]
      loaded: stacked
    fails: {}
  audioflamingo3:
    like: llava
    parts: [audioflamingo3_encoder, qwen2]
    plain:
      - audio_tower.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - audio_tower.layers.#.{fc1,fc2}
  axk1:
    prefix: model
    linear:
      - layers.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{kv_a_proj_with_mqa,kv_b_proj,o_proj,q_a_proj,q_b_proj}
    plain: [layers.#.mlp.gate]
    float32: [layers.#.mlp.gate, layers.#.mlp.gate.e_score_correction_bias]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  axk2:
    prefix: model
    linear:
      - layers.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.indexer.{wk,wq_b}
      - layers.#.self_attn.{kv_a_proj_with_mqa,kv_b_proj,o_proj,q_a_proj,q_b_proj>q_gate_proj}
      - layers.#.{input_layernorm,post_attention_layernorm}.{W_down>mlp.fc1,W_up>mlp.fc2}
    plain: [layers.#.mlp.gate, layers.#.self_attn.indexer.weights_proj]
    float32: [layers.#.mlp.gate, layers.#.mlp.gate.e_score_correction_bias]
    not_float16: [layers.#.self_attn.indexer.weights_proj]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  aya_vision:
    like: llava
    parts: [cohere2, siglip_vision_model]
    tied: [lm_head]
  bamba:
    prefix: model
    linear:
      - layers.#.feed_forward.{down_proj,gate_proj,up_proj}
      - layers.#.mamba.{in_proj,out_proj}
  bart:
    prefix: model
    linear:
      - decoder.layers.#.{encoder_attn,self_attn}.{k_proj,out_proj,q_proj,v_proj}
      - encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - "{decoder,encoder}.layers.#.{fc1,fc2}"
    tied: [lm_head]
  beam:
    prefix: model
    linear:
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{gate_proj,k_proj,o_proj,q_proj,v_proj}
    plain: [layers.#.mlp.gate]
    float32: [layers.#.mlp.gate, layers.#.mlp.gate.e_score_correction_bias]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  beit:
    like: vit
    prefix: beit
  bert:
    prefix: bert
    linear:
      - encoder.layer.#.attention.output.dense
      - encoder.layer.#.attention.self.{key,query,value}
      - encoder.layer.#.{intermediate,output}.dense
    tied: [cls.predictions.decoder]
  bert-generation:
    like: bert
    tied: [lm_head.decoder]
  big_bird: {like: bert}
  bigbird_pegasus:
    prefix: model
    linear:
      - decoder.layers.#.{encoder_attn,self_attn}.{k_proj,out_proj,q_proj,v_proj}
      - encoder.layers.#.self_attn.output
      - encoder.layers.#.self_attn.self.{key,query,value}
      - "{decoder,encoder}.layers.#.{fc1,fc2}"
    tied: [lm_head]
  biogpt:
    like: xglm
    prefix: biogpt
    tied: [output_projection]
  bit: {prefix: bit}
  bitnet: {like: llama}
  blenderbot: {like: bart}
  blenderbot-small: {like: bart}
  blip:
    prefix: blip
    parts: [blip_text_model, blip_vision_model]
    linear:
      - text_decoder.bert.encoder.layer.#.{attention,crossattention}.output.dense
      - text_decoder.bert.encoder.layer.#.{attention,crossattention}.self.{key,query,value}
      - text_decoder.bert.encoder.layer.#.{intermediate,output}.dense
    plain:
      - vision_model.encoder.layers.#.mlp.{fc1,fc2}
      - vision_model.encoder.layers.#.self_attn.{projection,qkv}
    tied: [text_decoder.cls.predictions.decoder]
  blip-2:
    prefix: blip
    parts: [blip_2_qformer, blip_2_vision_model, opt]
    linear:
      - language_model.model.decoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - language_model.model.decoder.layers.#.{fc1,fc2}
    plain:
      - qformer.encoder.layer.#.{attention,crossattention}.attention.{key,query,value}
      - qformer.encoder.layer.#.{attention,crossattention}.output.dense
      - qformer.encoder.layer.#.{intermediate_query,output_query}.dense
      - vision_model.encoder.layers.#.mlp.{fc1,fc2}
      - vision_model.encoder.layers.#.self_attn.{projection,qkv}
    tied: [language_model.lm_head]
    not_float16:
      - qformer.encoder.layer.#.intermediate_query.dense
      - qformer.encoder.layer.#.intermediate_query.dense.bias
      - qformer.encoder.layer.#.output_query.{LayerNorm,dense}
      - qformer.encoder.layer.#.output_query.{LayerNorm,dense}.bias
      - qformer.encoder.layer.#.{attention,crossattention}.attention.{key,query,value}
      - qformer.encoder.layer.#.{attention,crossattention}.attention.{key,query,value}.bias
      - qformer.encoder.layer.#.{attention,crossattention}.output.{LayerNorm,dense}
      - qformer.encoder.layer.#.{attention,crossattention}.output.{LayerNorm,dense}.bias
      - qformer.layernorm
      - qformer.layernorm.bias
      - query_tokens
  bloom:
    prefix: transformer
    linear:
      - h.#.mlp.{dense_4h_to_h,dense_h_to_4h}
      - h.#.self_attention.{dense,query_key_value}
    tied: [lm_head]
  blt:
    prefix: model
    parts: [blt_global_transformer, blt_local_decoder, blt_local_encoder, blt_patcher]
    linear:
      - "{global_transformer,local_decoder,local_encoder,patcher}.layers.#.mlp.{down_proj,gate_proj,up_proj}"
      - "{global_transformer,local_decoder,local_encoder,patcher}.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
      - "{local_decoder,local_encoder}.cross_attn_layers.#.{k_proj,o_proj,q_proj,v_proj}"
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  bridgetower:
    prefix: bridgetower
    parts: [bridgetower_text_model, bridgetower_vision_model]
    linear:
      - cross_modal_text_layers.#.{attention,crossattention}.output.dense
      - cross_modal_text_layers.#.{attention,crossattention}.self.{key,query,value}
      - cross_modal_text_layers.#.{intermediate,output}.dense
      - text_model.encoder.layer.#.attention.output.dense
      - text_model.encoder.layer.#.attention.self.{key,query,value}
      - text_model.encoder.layer.#.{intermediate,output}.dense
    plain:
      - cross_modal_image_layers.#.{attention,crossattention}.output.dense
      - cross_modal_image_layers.#.{attention,crossattention}.self.{key,query,value}
      - cross_modal_image_layers.#.{intermediate,output}.dense
      - vision_model.visual.transformer.resblocks.#.attn.out_proj
      - vision_model.visual.transformer.resblocks.#.mlp.{c_fc,c_proj}
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  camembert:
    like: bert
    prefix: roberta
    tied: [lm_head.decoder]
  canary:
    prefix: model
    parts: [canary_decoder, parakeet_encoder]
    linear:
      - decoder.layers.#.mlp.{fc1,fc2}
      - decoder.layers.#.{encoder_attn,self_attn}.{k_proj,o_proj,q_proj,v_proj}
      - encoder.layers.#.self_attn.{k_proj,o_proj,q_proj,relative_k_proj,v_proj}
      - encoder.layers.#.{feed_forward1,feed_forward2}.{linear1,linear2}
    tied: [proj_out]
  canine:
    prefix: canine
    linear:
      - "{encoder,final_char_encoder,initial_char_encoder}.layer.#.attention.output.dense"
      - "{encoder,final_char_encoder,initial_char_encoder}.layer.#.attention.self.{key,query,value}"
      - "{encoder,final_char_encoder,initial_char_encoder}.layer.#.{intermediate,output}.dense"
  chameleon:
    like: llama
    parts: [chameleon_vqgan]
    plain:
      - layers.#.self_attn.{k_norm,q_norm}
  chinese_clip:
    prefix: chinese_clip
    parts: [chinese_clip_text_model, chinese_clip_vision_model]
    linear:
      - text_model.encoder.layer.#.attention.output.dense
      - text_model.encoder.layer.#.attention.self.{key,query,value}
      - text_model.encoder.layer.#.{intermediate,output}.dense
    plain:
      - vision_model.{encoder,vision_model.encoder>encoder}.layers.#.mlp.{fc1,fc2}
      - vision_model.{encoder,vision_model.encoder>encoder}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
  chinese_clip_vision_model:
    like: clip_vision_model
    prefix: chinese_clip
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  clip:
    prefix: clip
    parts: [clip_text_model, clip_vision_model]
    linear:
      - text_model.{encoder,text_model.encoder>encoder}.layers.#.mlp.{fc1,fc2}
      - text_model.{encoder,text_model.encoder>encoder}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    plain:
      - vision_model.{encoder,vision_model.encoder>encoder}.layers.#.mlp.{fc1,fc2}
      - vision_model.{encoder,vision_model.encoder>encoder}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
  clip_text_model:
    prefix: clip
    linear:
      - "{encoder,text_model.encoder>encoder}.layers.#.mlp.{fc1,fc2}"
      - "{encoder,text_model.encoder>encoder}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}"
  clip_vision_model:
    prefix: clip
    linear:
      - "{encoder,vision_model.encoder>encoder}.layers.#.mlp.{fc1,fc2}"
      - "{encoder,vision_model.encoder>encoder}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}"
  clipseg:
    like: clip
    parts: [clipseg_text_model, clipseg_vision_model]
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  codegen:
    prefix: transformer
    linear:
      - h.#.attn.{out_proj,qkv_proj}
      - h.#.mlp.{fc_in,fc_out}
  cohere:
    like: llama
    tied: [lm_head]
  cohere2:
    like: llama
    tied: [lm_head]
  cohere2_moe:
    like: olmoe
    tied: [lm_head]
  cohere2_vision:
    like: janus
    parts: [cohere2, siglip_vision_model]
    plain:
      - vision_tower.{encoder,vision_model.encoder>encoder}.layers.#.mlp.{fc1,fc2}
      - vision_tower.{encoder,vision_model.encoder>encoder}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
  cohere_asr:
    prefix: model
    parts: [parakeet_encoder]
    linear:
      - encoder.layers.#.self_attn.{linear_k>k_proj,linear_out>o_proj,linear_pos>relative_k_proj,linear_q>q_proj,linear_v>v_proj}
      - encoder.layers.#.{feed_forward1,feed_forward2}.{linear1,linear2}
      - "{transf_decoder._decoder>decoder}.layers.#.{first_sub_layer>self_attn,second_sub_layer>encoder_attn}.{key_net>k_proj,out_projection>o_proj,query_net>q_proj,value_net>v_proj}"
      - "{transf_decoder._decoder>decoder}.layers.#.{third_sub_layer>mlp}.{dense_in>fc1,dense_out>fc2}"
  cohere_asr_v2_encoder:
    prefix: encoder
    linear:
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - layers.#.{feed_forward1,feed_forward2}.{down_proj,gate_proj,up_proj}
  convbert:
    prefix: convbert
    linear:
      - encoder.layer.#.attention.output.dense
      - encoder.layer.#.attention.self.{conv_kernel_layer,conv_out_layer,key,query,value}
      - encoder.layer.#.{intermediate,output}.dense
    tied: [generator_lm_head]
  convnext:
    prefix: convnext
    linear:
      - encoder.stages.#.layers.#.{pwconv1,pwconv2}
  convnextv2:
    like: convnext
    prefix: convnextv2
  cosmos3_edge:
    prefix: model
    parts: [cosmos3_edge_text, cosmos3_edge_vision]
    linear:
      - language_model.layers.#.mlp.{down_proj>fc2,up_proj>fc1}
      - language_model.layers.#.self_attn.{to_k>k_proj,to_out>o_proj,to_q>q_proj,to_v>v_proj}
      - "{layers>language_model.layers}.#.mlp.{down_proj>fc2,up_proj>fc1}"
      - "{layers>language_model.layers}.#.self_attn.{to_k>k_proj,to_out>o_proj,to_q>q_proj,to_v>v_proj}"
    plain:
      - visual.encoder.layers.#.mlp.{down_proj>fc2,up_proj>fc1}
      - visual.encoder.layers.#.self_attn.{out_proj,to_k>k_proj,to_q>q_proj,to_v>v_proj}
  cosmos3_edge_text:
    like: nanochat
    fails: {}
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
  cpmant:
    prefix: cpmant
    linear:
      - encoder.layers.#.ffn.ffn.w_in.{w_0,w_1}
      - encoder.layers.#.ffn.ffn.w_out
      - encoder.layers.#.self_att.self_attention.{attention_out,project_k,project_q,project_v}
  ctrl:
    prefix: transformer
    linear:
      - h.#.ffn.#
      - h.#.multi_head_attention.{Wk,Wq,Wv,dense}
    tied: [lm_head]
    fails: {mixes_dtypes: [fp8_dynamic, fp8_block, nvfp4a16, mxfp4a16, mxfp4, mxfp8a16, mxfp8, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]}
  cwm: {like: llama}
  data2vec-audio:
    like: wav2vec2
    prefix: data2vec_audio
  data2vec-text:
    like: bert
    prefix: data2vec_text
    tied: [lm_head.decoder]
  data2vec-vision:
    like: vilt
    prefix: data2vec_vision
  dbrx:
    prefix: transformer
    linear:
      - blocks.#.norm_attn_norm.attn.{Wqkv,out_proj}
    plain: [blocks.#.ffn.router.layer]
  deberta:
    prefix: deberta
    linear:
      - encoder.layer.#.attention.output.dense
      - encoder.layer.#.attention.self.in_proj
      - encoder.layer.#.{intermediate,output}.dense
    tied: [cls.predictions.decoder]
  deberta-v2:
    prefix: deberta
    linear:
      - encoder.layer.#.attention.output.dense
      - encoder.layer.#.attention.self.{key_proj,query_proj,value_proj}
      - encoder.layer.#.{intermediate,output}.dense
    tied: [cls.predictions.decoder]
  deepseek_v2:
    prefix: model
    linear:
      - layers.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{kv_a_proj_with_mqa,kv_b_proj,o_proj,q_a_proj,q_b_proj,q_proj}
    plain: [layers.#.mlp.gate]
    float32: [layers.#.mlp.gate]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  deepseek_v3:
    prefix: model
    linear:
      - layers.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{kv_a_proj_with_mqa,kv_b_proj,o_proj,q_a_proj,q_b_proj,q_proj}
    plain: [layers.#.mlp.gate]
    float32: [layers.#.mlp.gate, layers.#.mlp.gate.e_score_correction_bias]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  deepseek_v32: {like: glm_moe_dsa}
  deepseek_v4:
    prefix: model
    linear:
      - layers.#.{attn.indexer.wq_b>self_attn.compressor.indexer.q_b_proj}
      - layers.#.{attn>self_attn}.{wkv>kv_proj,wo_a>o_a_proj,wo_b>o_b_proj,wq_a>q_a_proj,wq_b>q_b_proj}
      - layers.#.{ffn>mlp}.shared_experts.{w1>gate_proj,w2>down_proj,w3>up_proj}
    plain:
      - layers.#.{attn.indexer>self_attn.compressor.indexer.scorer}.weights_proj
      - layers.#.{attn>self_attn}.compressor.{wgate>gate_proj,wkv>kv_proj}
      - layers.#.{attn>self_attn}.{indexer>compressor}.{compressor>indexer}.{wgate>gate_proj,wkv>kv_proj}
      - layers.#.{ffn>mlp}.gate
    float32:
      - hc_head.{hc_base,hc_fn,hc_scale}
      - layers.#.{attn>self_attn}.compressor.{ape>position_bias,norm>kv_norm}
      - layers.#.{attn>self_attn}.{attn_sink>sinks,norm>kv_norm,q_norm>q_a_norm}
      - layers.#.{attn>self_attn}.{indexer>compressor}.{compressor>indexer}.{ape>position_bias,norm>kv_norm}
      - layers.#.{attn_norm>input_layernorm,ffn_norm>post_attention_layernorm,hc_attn_base>attn_hc.base,hc_attn_fn>attn_hc.fn,hc_attn_scale>attn_hc.scale,hc_ffn_base>ffn_hc.base,hc_ffn_fn>ffn_hc.fn,hc_ffn_scale>ffn_hc.scale}
      - layers.#.{ffn>mlp}.gate.{bias>e_score_correction_bias}
      - "{hc_head_base>hc_head.hc_base,hc_head_fn>hc_head.hc_fn,hc_head_scale>hc_head.hc_scale,norm}"
    not_float16:
      - layers.#.{attn.indexer>self_attn.compressor.indexer.scorer}.weights_proj
      - layers.#.{attn>self_attn}.compressor.{wgate>gate_proj,wkv>kv_proj}
      - layers.#.{attn>self_attn}.{indexer>compressor}.{compressor>indexer}.{wgate>gate_proj,wkv>kv_proj}
    experts:
      modules: ["layers.#.{ffn>mlp}.experts"]
      loaded: merged
      stacks: {down_proj: [w2], gate_up_proj: [w1, w3]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  deepseek_vl:
    like: janus
    parts: [llama, siglip_vision_model]
    plain:
      - vision_model.{encoder,vision_model.encoder>encoder}.layers.#.mlp.{fc1,fc2}
      - vision_model.{encoder,vision_model.encoder>encoder}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
  deepseek_vl_hybrid:
    like: janus
    parts: [llama, sam_vision_model, siglip_vision_model]
    plain:
      - high_res_vision_model.vision_encoder.layers.#.attn.{proj,qkv}
      - high_res_vision_model.vision_encoder.layers.#.mlp.{lin1,lin2}
      - vision_model.{encoder,vision_model.encoder>encoder}.layers.#.mlp.{fc1,fc2}
      - vision_model.{encoder,vision_model.encoder>encoder}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
  deit:
    like: vit
    prefix: deit
  depth_anything:
    prefix: depth_anything
    parts: [dinov2]
    linear:
      - backbone.encoder.layer.#.attention.{attention.key>k_proj,attention.query>q_proj,attention.value>v_proj,output.dense>o_proj}
      - backbone.encoder.layer.#.mlp.{fc1,fc2}
    fails: {cannot_split: [fp8_dynamic, fp8_block, nvfp4a16, mxfp4a16, mxfp4, mxfp8a16, mxfp8, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]}
  diffllama: {like: llama}
  dinov2:
    prefix: dinov2
    linear:
      - encoder.layer.#.attention.{attention.key>k_proj,attention.query>q_proj,attention.value>v_proj,output.dense>o_proj}
      - encoder.layer.#.mlp.{fc1,fc2,weights_in>gate_proj,weights_in>up_proj,weights_out>down_proj}
    fails: {cannot_split: [fp8_dynamic, fp8_block, nvfp4a16, mxfp4a16, mxfp4, mxfp8a16, mxfp8, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym, exclude]}
  dinov2_with_registers:
    like: dinov2
    prefix: dinov2_with_registers
  dinov3_convnext:
    prefix: model
    linear:
      - stages.#.layers.#.{pointwise_conv1,pointwise_conv2}
  dinov3_vit:
    prefix: model
    linear:
      - layer.#.attention.{k_proj,o_proj,q_proj,v_proj}
      - layer.#.mlp.{down_proj,gate_proj,up_proj}
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  distilbert:
    prefix: distilbert
    linear:
      - transformer.layer.#.attention.{k_lin,out_lin,q_lin,v_lin}
      - transformer.layer.#.ffn.{lin1,lin2}
    tied: [vocab_projector]
  doge:
    prefix: model
    linear:
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{dt_proj,k_proj,o_proj,q_proj,v_proj}
  donut-swin:
    prefix: donut
    linear:
      - encoder.layers.#.blocks.#.attention.output.dense
      - encoder.layers.#.blocks.#.attention.self.{key,query,value}
      - encoder.layers.#.blocks.#.{intermediate,output}.dense
      - encoder.layers.#.downsample.reduction
  dots1:
    prefix: model
    linear:
      - layers.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain: [layers.#.mlp.gate]
    float32: [layers.#.mlp.gate, layers.#.mlp.gate.e_score_correction_bias]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  dpr:
    prefix: question_encoder
    linear:
      - bert_model.encoder.layer.#.attention.output.dense
      - bert_model.encoder.layer.#.attention.self.{key,query,value}
      - bert_model.encoder.layer.#.{intermediate,output}.dense
  electra:
    like: bert
    prefix: electra
    tied: [generator_lm_head]
  embedding_gemma2:
    prefix: model
    parts: [embedding_gemma2_text]
    linear:
      - language_model.layers.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.layers.#.ple_block.{per_layer_input_gate,per_layer_projection}
      - language_model.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
  embedding_gemma2_text:
    prefix: model
    linear:
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.ple_block.{per_layer_input_gate,per_layer_projection}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
  emu3:
    prefix: model
    parts: [emu3_text_model, emu3_vqgan]
    linear:
      - text_model.{model.layers>layers}.#.mlp.{down_proj,gate_proj,up_proj}
      - text_model.{model.layers>layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
  encoder-decoder:
    prefix: encoder_decoder
    parts: [bert]
    linear:
      - decoder.bert.encoder.layer.#.{attention,crossattention}.output.dense
      - decoder.bert.encoder.layer.#.{attention,crossattention}.self.{key,query,value}
      - decoder.bert.encoder.layer.#.{intermediate,output}.dense
      - encoder.encoder.layer.#.attention.output.dense
      - encoder.encoder.layer.#.attention.self.{key,query,value}
      - encoder.encoder.layer.#.{intermediate,output}.dense
    tied: [decoder.cls.predictions.decoder]
  ergo:
    prefix: model
    linear:
      - layers.#.{attention>self_attn}.{wo>o_proj,wqkv>qkv_proj}
      - layers.#.{feed_forward>mlp}.{down>down_proj,up>up_proj}
    tied:
      - layers.#.mlp.gate.linear
      - layers.#.mlp.shared_experts.{down_proj,up_proj}
    float32:
      - layers.#.{attention>self_attn}.{k_norm,q_norm}
      - layers.#.{attention_norm>input_layernorm,feed_forward.gate_kernel>mlp.gate.linear,feed_forward.router_bias>mlp.gate.e_score_correction_bias,ffn_norm>pre_feedforward_layernorm,post_attention_norm>post_attention_layernorm,post_attention_residual.scale>attention_residual_gate,post_ffn_norm>post_feedforward_layernorm,post_ffn_residual.scale>feedforward_residual_gate}
      - layers.#.{feed_forward>mlp}.{expert_output_norm>experts}.{scale>post_expert_norm}
      - layers.#.{feed_forward>mlp}.{shared_expert_output_norm>shared_experts}.{scale>norm}
      - "{embed_tokens,norm,tok_embeddings>embed_tokens}"
    experts:
      modules: ["layers.#.{feed_forward>mlp.experts}"]
      loaded: stacked
    fails: {mixes_dtypes: [mxfp8a16, mxfp8]}
  ernie:
    like: bert
    prefix: ernie
  ernie4_5:
    like: llama
    tied: [lm_head]
  ernie4_5_moe:
    like: dots1
    tied: [lm_head]
    float32:
      - layers.#.mlp.gate
      - layers.#.mlp.{moe_statics>gate.moe_statics}.e_score_correction_bias
  ernie4_5_vl_moe:
    like: unlimited_ocr
    parts: [ernie4_5_vl_moe_text, ernie4_5_vl_moe_vision]
    plain:
      - "{layers>language_model.layers}.#.mlp.{experts>text_moe,experts>vision_moe}.{0>experts,1>experts,2>experts,3>experts,4>experts,5>experts,6>experts,7>experts}.{down_proj,gate_proj>gate_up_proj,up_proj>gate_up_proj}"
      - "{layers>language_model.layers}.#.{mlp>mlp.text_moe}.gate"
      - "{vision_model>vision_tower}.blocks.#.attn.{proj,qkv}"
      - "{vision_model>vision_tower}.blocks.#.mlp.{fc1,fc2}"
    tied: [lm_head]
    float32:
      - "{layers>language_model.layers}.#.mlp.{gate>vision_moe}.{weight_1>gate}"
      - "{layers>language_model.layers}.#.{mlp>mlp.text_moe.gate,mlp>mlp.vision_moe.gate}.moe_statics.e_score_correction_bias"
      - "{layers>language_model.layers}.#.{mlp>mlp.text_moe}.gate"
    experts: {}
    fails: {expert_scales: [fp8_dynamic, fp8_block, nvfp4a16, mxfp4a16, mxfp4, mxfp8a16, mxfp8, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]}
  esm:
    like: bert
    prefix: esm
    tied: [lm_head.decoder]
  esmc:
    like: llama
    prefix: esmc
  eurobert: {like: llama}
  evolla:
    prefix: model
    linear:
      - layers.#.adapter.ff.{fc1,fc2}
      - layers.#.adapter.{key_protein,out_proj,query,value_protein}
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - protein_encoder.model.encoder.layer.#.attention.output.dense
      - protein_encoder.model.encoder.layer.#.attention.self.{key,query,value}
      - protein_encoder.model.encoder.layer.#.{intermediate,output}.dense
      - protein_encoder.sequence_compressor_resampler.layers.#.#.{fc1,fc2,to_kv,to_out,to_q}
  exaone:
    prefix: model
    linear:
      - "{layers,transformer.h>layers}.#.mlp.{c_fc_0>gate_proj,c_fc_1>up_proj,c_proj>down_proj}"
      - "{layers,transformer.h>layers}.#.{attn.attention.out_proj>self_attn.o_proj}"
      - "{layers,transformer.h>layers}.#.{attn.attention>self_attn}.{k_proj,q_proj,v_proj}"
  exaone4: {like: llama}
  exaone4_5:
    like: janus
    parts: [exaone4, exaone4_5_vision]
    plain:
      - visual.blocks.#.attn.{proj,qkv}
      - visual.blocks.#.mlp.{down_proj,gate_proj,up_proj}
    tied: []
  exaone_moe:
    like: dots1
    float32:
      - layers.#.mlp.{e_score_correction_bias>gate.e_score_correction_bias,gate}
  falcon:
    like: bloom
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  falcon_h1:
    prefix: model
    linear:
      - layers.#.feed_forward.{down_proj,gate_proj,up_proj}
      - layers.#.mamba.{in_proj,out_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
  falcon_mamba: {like: mamba}
  flaubert: {like: xlm}
  flava:
    prefix: flava
    parts: [flava_image_codebook, flava_image_model, flava_multimodal_model, flava_text_model]
    linear:
      - text_model.encoder.layer.#.attention.attention.{key,query,value}
      - text_model.encoder.layer.#.attention.output.dense
      - text_model.encoder.layer.#.{intermediate,output}.dense
    plain:
      - "{image_model,multimodal_model}.encoder.layer.#.attention.attention.{key,query,value}"
      - "{image_model,multimodal_model}.encoder.layer.#.attention.output.dense"
      - "{image_model,multimodal_model}.encoder.layer.#.{intermediate,output}.dense"
  flex_olmo: {like: olmoe}
  flint:
    like: llama
    float32:
      - layers.#.self_attn.{softmax_offset>sinks}
  florence2:
    prefix: model
    parts: [bart, florence_vision]
    linear:
      - language_model.decoder.layers.#.{encoder_attn,self_attn}.{k_proj,out_proj,q_proj,v_proj}
      - language_model.encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - language_model.{decoder,encoder}.layers.#.{fc1,fc2}
    plain:
      - vision_tower.blocks.#.#.channel_block.channel_attn.{proj,qkv}
      - vision_tower.blocks.#.#.spatial_block.window_attn.{proj,qkv}
      - vision_tower.blocks.#.#.{channel_block,spatial_block}.ffn.{fc1,fc2}
    tied: [lm_head]
  fsmt:
    like: bart
    tied: []
  funnel:
    prefix: funnel
    linear:
      - decoder.layers.#.attention.{k_head,post_proj,q_head,v_head}
      - decoder.layers.#.ffn.{linear_1,linear_2}
      - encoder.blocks.#.#.attention.{k_head,post_proj,q_head,v_head}
      - encoder.blocks.#.#.ffn.{linear_1,linear_2}
    tied: [lm_head]
  fuyu:
    prefix: model
    parts: [persimmon]
    linear:
      - language_model.{model.layers>layers}.#.mlp.{dense_4h_to_h,dense_h_to_4h}
      - language_model.{model.layers>layers}.#.self_attn.{dense,query_key_value}
  gemma:
    like: llama
    tied: [lm_head]
  gemma2:
    like: llama
    tied: [lm_head]
  gemma3:
    like: llava
    parts: [gemma3_text, siglip_vision_model]
    tied: [lm_head]
  gemma3_text:
    like: llama
    tied: [lm_head]
  gemma3n_text:
    prefix: model
    linear:
      - "{language_model.layers>layers,layers}.#.altup.{correction_coefs,prediction_coefs}"
      - "{language_model.layers>layers,layers}.#.laurel.{linear_left,linear_right}"
      - "{language_model.layers>layers,layers}.#.mlp.{down_proj,gate_proj,up_proj}"
      - "{language_model.layers>layers,layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
      - "{language_model.layers>layers,layers}.#.{per_layer_input_gate,per_layer_projection}"
    plain:
      - "{language_model.layers>layers,layers}.#.altup.modality_router"
    tied: [lm_head]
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
  gemma4_text:
    prefix: model
    linear:
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - layers.#.{per_layer_input_gate,per_layer_projection}
    plain: [layers.#.router.proj]
    tied: [lm_head]
    experts:
      modules: [layers.#.experts]
      loaded: stacked
      stacks: {gate_up_proj: [gate_proj, up_proj], down_proj: [down_proj]}
  gemma4_unified:
    like: janus
    parts: [gemma4_unified_text]
    plain: []
  gemma4_unified_text:
    like: llama
    tied: [lm_head]
  git:
    like: bert
    prefix: git
    parts: [git_vision_model]
    plain:
      - image_encoder.vision_model.encoder.layers.#.mlp.{fc1,fc2}
      - image_encoder.vision_model.encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    tied: []
  glm:
    prefix: model
    linear:
      - layers.#.mlp.{down_proj,gate_up_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
  glm4: {like: glm}
  glm46v: {like: glm4v}
  glm4_moe: {like: dots1}
  glm4_moe_lite: {like: axk1}
  glm4v:
    prefix: model
    parts: [glm4v_text, glm4v_vision]
    linear:
      - language_model.layers.#.mlp.{down_proj,gate_up_proj}
      - language_model.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - visual.blocks.#.attn.{proj,qkv}
      - visual.blocks.#.mlp.{down_proj,gate_proj,up_proj}
  glm4v_moe:
    prefix: model
    parts: [glm4v_moe_text, glm4v_moe_vision]
    linear:
      - language_model.layers.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}
      - language_model.layers.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - language_model.layers.#.mlp.gate
      - visual.blocks.#.attn.{proj,qkv}
      - visual.blocks.#.mlp.{down_proj,gate_proj,up_proj}
    float32: [language_model.layers.#.mlp.gate, language_model.layers.#.mlp.gate.e_score_correction_bias]
    experts:
      modules: [language_model.layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  glm4v_moe_text:
    like: dots1
    experts:
      modules: [layers.#.mlp.experts]
      loaded: stacked
      stacks: {gate_up_proj: [gate_proj, up_proj], down_proj: [down_proj]}
    fails: {}
  glm4v_text: {like: glm}
  glm5_next:
    prefix: model
    parts: [glm5_next_text, glm5_next_vision]
    linear:
      - language_model.layers.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}
      - language_model.layers.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.layers.#.self_attn.indexer.{weights_proj,wk,wq_b}
      - language_model.layers.#.self_attn.{b_proj,f_a_proj>forget_gate.f_a_proj,f_b_proj>forget_gate.f_b_proj,g_a_proj,g_b_proj,k_proj,kv_a_proj_with_mqa,kv_b_proj,o_proj,q_a_proj,q_b_proj,q_proj,v_proj}
    plain:
      - language_model.layers.#.mlp.gate
      - visual.blocks.#.attn.{proj,qkv}
      - visual.blocks.#.mlp.{down_proj,gate_proj,up_proj}
    float32:
      - language_model.layers.#.mlp.gate
      - language_model.layers.#.mlp.gate.e_score_correction_bias
      - language_model.layers.#.self_attn.{A_log>forget_gate.A_log,dt_bias>forget_gate.dt_bias,k_conv1d>conv1d,q_conv1d>conv1d,v_conv1d>conv1d}
      - language_model.layers.#.{hc_attn_base>attn_hc.base,hc_attn_scale>attn_hc.scale,hc_ffn_base>ffn_hc.base,hc_ffn_scale>ffn_hc.scale}
    experts:
      modules: [language_model.layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails:
      expert_scales: [fp8_block, mxfp8a16, mxfp8]
      drops_plain: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]
  glm5_next_text:
    prefix: model
    linear:
      - layers.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.indexer.{weights_proj,wk,wq_b}
      - layers.#.self_attn.{b_proj,f_a_proj>forget_gate.f_a_proj,f_b_proj>forget_gate.f_b_proj,g_a_proj,g_b_proj,k_proj,kv_a_proj_with_mqa,kv_b_proj,o_proj,q_a_proj,q_b_proj,q_proj,v_proj}
    plain: [layers.#.mlp.gate]
    float32:
      - layers.#.mlp.gate
      - layers.#.mlp.gate.e_score_correction_bias
      - layers.#.self_attn.{A_log>forget_gate.A_log,dt_bias>forget_gate.dt_bias,k_conv1d>conv1d,q_conv1d>conv1d,v_conv1d>conv1d}
      - layers.#.{hc_attn_base>attn_hc.base,hc_attn_scale>attn_hc.scale,hc_ffn_base>ffn_hc.base,hc_ffn_scale>ffn_hc.scale}
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails:
      expert_scales: [fp8_block, mxfp8a16, mxfp8]
      drops_plain: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]
  glm_image:
    like: glm4v
    parts: [glm_image_text, glm_image_vision, glm_image_vqmodel]
    plain:
      - visual.blocks.#.attn.{proj,qkv}
      - visual.blocks.#.mlp.{fc1,fc2}
  glm_image_text: {like: glm}
  glm_moe_dsa:
    prefix: model
    linear:
      - layers.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.indexer.{wk,wq_b}
      - layers.#.self_attn.{kv_a_proj_with_mqa,kv_b_proj,o_proj,q_a_proj,q_b_proj}
    plain: [layers.#.mlp.gate, layers.#.self_attn.indexer.weights_proj]
    float32: [layers.#.mlp.gate, layers.#.mlp.gate.e_score_correction_bias]
    not_float16: [layers.#.self_attn.indexer.weights_proj]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  glm_ocr:
    like: glm4v
    parts: [glm_ocr_text, glm_ocr_vision]
  glm_ocr_text: {like: glm}
  glmasr:
    like: llava
    parts: [glmasr_encoder, llama]
    plain:
      - audio_tower.layers.#.mlp.{fc1,fc2}
      - audio_tower.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    tied: [lm_head]
  glmasr_encoder:
    like: nanochat
    fails: {}
  glmga: {like: glm4v}
  glpn:
    like: pvt
    prefix: glpn
    fails: {}
  got_ocr2:
    like: llava
    parts: [got_ocr2_vision, qwen2]
    plain:
      - vision_tower.layers.#.attn.{proj,qkv}
      - vision_tower.layers.#.mlp.{lin1,lin2}
    tied: [lm_head]
  gpt2:
    prefix: transformer
    plain:
      - h.#.attn.{c_attn,c_proj}
      - h.#.mlp.{c_fc,c_proj}
    tied: [lm_head]
  gpt_bigcode:
    prefix: transformer
    linear:
      - h.#.attn.{c_attn,c_proj}
      - h.#.mlp.{c_fc,c_proj}
    tied: [lm_head]
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  gpt_neo:
    prefix: transformer
    linear:
      - h.#.attn.attention.{k_proj,out_proj,q_proj,v_proj}
      - h.#.mlp.{c_fc,c_proj}
    tied: [lm_head]
  gpt_neox:
    prefix: gpt_neox
    linear:
      - layers.#.attention.{dense,query_key_value}
      - layers.#.mlp.{dense_4h_to_h,dense_h_to_4h}
  gpt_neox_japanese:
    like: gpt_neox
    prefix: gpt_neox_japanese
    tied: [embed_out]
  gpt_oss:
    like: olmoe
    plain: [layers.#.mlp.router]
    not_float16:
      - layers.#.{input_layernorm,post_attention_layernorm}
      - norm
    experts:
      modules: [layers.#.mlp.experts]
      loaded: stacked
    fails: {}
  gptj:
    prefix: transformer
    linear:
      - h.#.attn.{k_proj,out_proj,q_proj,v_proj}
      - h.#.mlp.{fc_in,fc_out}
  granite: {like: llama}
  granite_docling:
    like: smolvlm
    parts: [granite_docling_text, granite_docling_vision]
    plain:
      - vision_model.connector.{coarse,fine}.deepstack_mergers.#.{linear_1,linear_2}
      - vision_model.encoder.layers.#.mlp.{fc1,fc2}
      - vision_model.encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    tied: [lm_head]
  granite_docling_text: {like: llama}
  granite_docling_vision:
    prefix: model
    linear:
      - connector.{coarse,fine}.deepstack_mergers.#.{linear_1,linear_2}
      - encoder.layers.#.mlp.{fc1,fc2}
      - encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
  granite_speech:
    prefix: model
    parts: [blip_2_qformer, granite, granite_speech_encoder]
    linear:
      - encoder.layers.#.attn.{to_kv,to_out,to_q}
      - encoder.layers.#.{ff1,ff2}.{down_proj,up_proj}
      - language_model.{model.layers>layers}.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.{model.layers>layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - encoder.layers.#.attn.rel_pos_emb
      - projector.qformer.encoder.layer.#.{attention,crossattention}.attention.{key,query,value}
      - projector.qformer.encoder.layer.#.{attention,crossattention}.output.dense
      - projector.qformer.encoder.layer.#.{intermediate_query,output_query}.dense
    tied: [lm_head]
  granite_speech_plus:
    like: granite_speech
    parts: [blip_2_qformer, granite, granite_speech_plus_encoder]
  granite_swa:
    like: llama
    tied: [lm_head]
  granitemoe:
    like: olmoe
    plain:
      - layers.#.block_sparse_moe.{router.layer>router}
    experts:
      modules: ["layers.#.block_sparse_moe.{input_linear>experts,output_linear>experts}"]
      loaded: stacked
    fails: {}
  granitemoe_swa:
    like: olmoe
    plain: [layers.#.block_sparse_moe.router]
    experts:
      modules: [layers.#.block_sparse_moe.experts]
      loaded: stacked
      stacks: {gate_up_proj: [gate_proj, up_proj], down_proj: [down_proj]}
    fails: {}
  granitemoehybrid:
    prefix: model
    linear:
      - layers.#.mamba.{in_proj,out_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - layers.#.shared_mlp.{input_linear,output_linear}
    plain:
      - layers.#.block_sparse_moe.{router.layer>router}
    experts:
      modules: ["layers.#.block_sparse_moe.{input_linear>experts,output_linear>experts}"]
      loaded: stacked
  granitemoeshared:
    like: olmoe
    plain:
      - layers.#.block_sparse_moe.{router.layer>router}
    experts:
      modules: ["layers.#.block_sparse_moe.{input_linear>experts,output_linear>experts}"]
      loaded: stacked
    fails: {}
  groupvit:
    like: owlv2
    prefix: groupvit
    parts: [groupvit_text_model, groupvit_vision_model]
    plain:
      - vision_model.encoder.stages.#.downsample.assign.{k_proj,proj,q_proj,v_proj}
      - vision_model.encoder.stages.#.downsample.pre_assign_attn.attn.{k_proj,out_proj,q_proj,v_proj}
      - vision_model.encoder.stages.#.downsample.pre_assign_attn.mlp.{fc1,fc2}
      - vision_model.encoder.stages.#.downsample.{mlp_channels,mlp_inter}.{fc1,fc2}
      - vision_model.encoder.stages.#.group_projector.#.{fc1,fc2}
      - vision_model.encoder.stages.#.layers.#.mlp.{fc1,fc2}
      - vision_model.encoder.stages.#.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
  gte:
    prefix: gte
    linear:
      - "{encoder.layer>layers,new.encoder.layer>layers,new.gte.encoder.layer>layers}.#.mlp.{down_proj,up_gate_proj>gate_proj,up_gate_proj>up_proj}"
      - "{encoder.layer>layers,new.encoder.layer>layers,new.gte.encoder.layer>layers}.#.{attention>self_attn}.{o_proj,qkv_proj>k_proj,qkv_proj>q_proj,qkv_proj>v_proj}"
    tied: [lm_head.decoder]
    fails: {splits_scales: [nvfp4a16, w8a16, w4a16, w4a16_asym]}
  helium: {like: llama}
  higgs_audio_v2:
    prefix: model
    linear:
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - layers.#.{audio_mlp,mlp}.{down_proj,gate_proj,up_proj}
  hrm_text:
    prefix: model
    linear:
      - "{H_module,L_module}.layers.#.mlp.{down_proj,gate_up_proj>gate_proj,gate_up_proj>up_proj}"
      - "{H_module,L_module}.layers.#.{attn>self_attn}.{gqkv_proj>gate_proj,gqkv_proj>k_proj,gqkv_proj>q_proj,gqkv_proj>v_proj,o_proj}"
    fails:
      splits_scales: [nvfp4a16, w8a16, w4a16, w4a16_asym]
      cannot_split: [exclude]
  hubert:
    like: wav2vec2
    prefix: hubert
  hunyuan_v1_dense: {like: llama}
  hunyuan_v1_moe:
    prefix: model
    linear:
      - layers.#.mlp.shared_mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain: [layers.#.mlp.gate.wg]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  hunyuan_vl:
    like: qwen2_vl
    parts: [hunyuan_vl_text, hunyuan_vl_vision]
    plain:
      - "{vision_tower,vit>vision_tower}.layers.#.mlp.{dense_4h_to_h>fc2,dense_h_to_4h>fc1}"
      - "{vision_tower,vit>vision_tower}.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
    tied: [lm_head]
  hunyuan_vl_text: {like: llama}
  hy_v3:
    prefix: model
    linear:
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.mlp.{shared_mlp>shared_experts}.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - layers.#.mlp.{router.gate>gate}
    float32:
      - layers.#.mlp.{expert_bias>e_score_correction_bias,router.gate>gate}
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  hy_v4:
    prefix: model
    linear:
      - layers.#.mlp.shared_experts.{down_proj,linear_gate>gate_proj,up_proj}
      - layers.#.mlp.{down_proj,linear_gate>gate_proj,up_proj}
      - layers.#.self_attn.indexer.{wk,wq_b}
      - layers.#.self_attn.{kv_a_proj_with_mqa,kv_b_proj,linear_gate>gate_proj,o_proj,q_a_proj,q_b_proj}
    plain: [layers.#.mlp.gate, layers.#.self_attn.indexer.weights_proj]
    float32:
      - hc_head.{hc_pre.hc_head_base>hc_base,hc_pre.hc_head_fn>hc_fn,hc_pre.hc_head_scale>hc_scale}
      - layers.#.mlp.gate
      - layers.#.mlp.gate.e_score_correction_bias
      - layers.#.self_attn.indexer.k_norm.bias
      - layers.#.self_attn.indexer.{k_norm,weights_proj}
      - layers.#.self_attn.{learnable_sink_param>sinks}
      - layers.#.{hc_pre.hc_attn_layer.hc_base>attn_hc.base,hc_pre.hc_attn_layer.hc_fn>attn_hc.fn,hc_pre.hc_attn_layer.hc_scale>attn_hc.scale,hc_pre.hc_mlp_layer.hc_base>ffn_hc.base,hc_pre.hc_mlp_layer.hc_fn>ffn_hc.fn,hc_pre.hc_mlp_layer.hc_scale>ffn_hc.scale}
      - "{hc_pre.hc_head.hc_head_base>hc_head.hc_base,hc_pre.hc_head.hc_head_fn>hc_head.hc_fn,hc_pre.hc_head.hc_head_scale>hc_head.hc_scale,lm_head}"
    experts:
      modules: [layers.#.mlp.experts]
      loaded: stacked
      stacks: {gate_up_proj: [gate_proj, up_proj], down_proj: [down_proj]}
    fails: {mixes_dtypes: [fp8_dynamic, fp8_block, w8a16, w8a8, w4a16, w4a16_asym]}
  hy_v4_vl:
    prefix: model
    parts: [hy_v4_vl_text, hy_v4_vl_vision]
    linear:
      - language_model.layers.#.mlp.shared_experts.{down_proj,linear_gate>gate_proj,up_proj}
      - language_model.layers.#.mlp.{down_proj,linear_gate>gate_proj,up_proj}
      - language_model.layers.#.self_attn.indexer.{wk,wq_b}
      - language_model.layers.#.self_attn.{kv_a_proj_with_mqa,kv_b_proj,linear_gate>gate_proj,o_proj,q_a_proj,q_b_proj}
      - "{layers>language_model.layers}.#.mlp.shared_experts.{down_proj,linear_gate>gate_proj,up_proj}"
      - "{layers>language_model.layers}.#.mlp.{down_proj,linear_gate>gate_proj,up_proj}"
      - "{layers>language_model.layers}.#.self_attn.indexer.{wk,wq_b}"
      - "{layers>language_model.layers}.#.self_attn.{kv_a_proj_with_mqa,kv_b_proj,linear_gate>gate_proj,o_proj,q_a_proj,q_b_proj}"
    plain:
      - language_model.layers.#.mlp.gate
      - language_model.layers.#.self_attn.indexer.weights_proj
      - "{layers>language_model.layers}.#.mlp.gate"
      - "{layers>language_model.layers}.#.self_attn.indexer.weights_proj"
      - "{vision_tower,vit>vision_tower}.layers.#.mlp.{dense_4h_to_h>fc2,dense_h_to_4h>fc1}"
      - "{vision_tower,vit>vision_tower}.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
    float32:
      - language_model.hc_head.{hc_pre.hc_head_base>hc_base,hc_pre.hc_head_fn>hc_fn,hc_pre.hc_head_scale>hc_scale}
      - language_model.layers.#.mlp.gate
      - language_model.layers.#.mlp.gate.e_score_correction_bias
      - language_model.layers.#.self_attn.indexer.k_norm.bias
      - language_model.layers.#.self_attn.indexer.{k_norm,weights_proj}
      - language_model.layers.#.self_attn.{learnable_sink_param>sinks}
      - language_model.layers.#.{hc_pre.hc_attn_layer.hc_base>attn_hc.base,hc_pre.hc_attn_layer.hc_fn>attn_hc.fn,hc_pre.hc_attn_layer.hc_scale>attn_hc.scale,hc_pre.hc_mlp_layer.hc_base>ffn_hc.base,hc_pre.hc_mlp_layer.hc_fn>ffn_hc.fn,hc_pre.hc_mlp_layer.hc_scale>ffn_hc.scale}
      - lm_head
      - "{hc_head>language_model}.{hc_pre>hc_head}.{hc_head_base>hc_base,hc_head_fn>hc_fn,hc_head_scale>hc_scale}"
      - "{layers>language_model.layers}.#.mlp.gate"
      - "{layers>language_model.layers}.#.mlp.gate.e_score_correction_bias"
      - "{layers>language_model.layers}.#.self_attn.indexer.k_norm.bias"
      - "{layers>language_model.layers}.#.self_attn.indexer.{k_norm,weights_proj}"
      - "{layers>language_model.layers}.#.self_attn.{learnable_sink_param>sinks}"
      - "{layers>language_model}.{#>layers}.{hc_pre>#}.{hc_attn_layer>attn_hc,hc_mlp_layer>ffn_hc}.{hc_base>base,hc_fn>fn,hc_scale>scale}"
    experts:
      modules: [language_model.layers.#.mlp.experts, "{layers>language_model.layers}.#.mlp.experts"]
      loaded: stacked
      stacks: {gate_up_proj: [gate_proj, up_proj], down_proj: [down_proj]}
    fails: {mixes_dtypes: [fp8_dynamic, fp8_block, w8a16, w8a8, w4a16, w4a16_asym]}
  hy_v4_vl_text:
    like: hy_v4
    float32:
      - hc_head.{hc_pre.hc_head_base>hc_base,hc_pre.hc_head_fn>hc_fn,hc_pre.hc_head_scale>hc_scale}
      - layers.#.mlp.gate
      - layers.#.mlp.gate.e_score_correction_bias
      - layers.#.self_attn.indexer.k_norm.bias
      - layers.#.self_attn.indexer.{k_norm,weights_proj}
      - layers.#.self_attn.{learnable_sink_param>sinks}
      - layers.#.{hc_pre.hc_attn_layer.hc_base>attn_hc.base,hc_pre.hc_attn_layer.hc_fn>attn_hc.fn,hc_pre.hc_attn_layer.hc_scale>attn_hc.scale,hc_pre.hc_mlp_layer.hc_base>ffn_hc.base,hc_pre.hc_mlp_layer.hc_fn>ffn_hc.fn,hc_pre.hc_mlp_layer.hc_scale>ffn_hc.scale}
  hyperclovax: {like: llama}
  hyperclovax_vision_v2:
    prefix: model
    parts: [hyperclovax, qwen2_5_vl_vision]
    linear:
      - language_model.{layers,model.layers>layers}.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.{layers,model.layers>layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - vision_model.blocks.#.attn.{proj,qkv}
      - vision_model.blocks.#.mlp.{down_proj,gate_proj,up_proj}
    tied: [lm_head]
  ibert:
    prefix: ibert
    plain:
      - encoder.layer.#.attention.output.dense
      - encoder.layer.#.attention.self.{key,query,value}
      - encoder.layer.#.{intermediate,output}.dense
    tied: [lm_head.decoder]
  idefics2:
    like: smolvlm
    parts: [idefics2_perceiver, idefics2_vision, mistral]
    plain:
      - connector.perceiver_resampler.layers.#.mlp.{down_proj,gate_proj,up_proj}
      - connector.perceiver_resampler.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - vision_model.encoder.layers.#.mlp.{fc1,fc2}
      - vision_model.encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
  idefics3:
    like: smolvlm
    parts: [idefics3_vision, llama]
  idefics3_vision: {like: smolvlm_vision}
  ijepa:
    like: vit
    prefix: ijepa
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  imagegpt:
    prefix: transformer
    plain:
      - h.#.attn.{c_attn,c_proj}
      - h.#.mlp.{c_fc,c_proj}
  inkling2:
    prefix: model
    parts: [inkling2_text, inkling2_vision]
    linear:
      - "{language_model,llm>language_model}.layers.#.{attn.gate_attn>self_attn.o_proj.gate_proj,attn.wk_dv>self_attn.k_proj.linear,attn.wo_ud>self_attn.o_proj.linear,attn.wq_du>self_attn.q_proj.linear,attn.wr_du>self_attn.relative_position_bias.linear,attn.wv_dv>self_attn.v_proj.linear}"
      - "{language_model,llm>language_model}.layers.#.{attn>self_attn}.{attn_sink_proj>sink_proj}"
    plain:
      - vision_tower.{backbone.layers>layers}.#.mlp.{c_fc>fc1,c_proj>fc2}
      - vision_tower.{backbone.layers>layers}.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - "{language_model,llm>language_model}.layers.#.mlp.gate"
      - "{visual.backbone>vision_tower}.layers.#.mlp.{c_fc>fc1,c_proj>fc2}"
      - "{visual.backbone>vision_tower}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}"
    tied:
      - language_model.layers.#.self_attn.{k_proj,v_proj}.sconv.weight_proj
    float32:
      - language_model.{attn_res.attn_queries.#>layers.#.attention_input.query,attn_res.mlp_queries.#>layers.#.mlp_input.query}
      - "{language_model,llm>language_model}.layers.#.mlp.gate"
      - "{language_model,llm>language_model}.layers.#.mlp.gate.{bias>e_score_correction_bias}"
      - "{language_model,llm>language_model}.layers.#.{attn.k_sconv>self_attn.k_proj.sconv.conv1d,attn.v_sconv>self_attn.v_proj.sconv.conv1d,attn_sconv>post_attention_convolution.conv1d,mlp_sconv>post_mlp_convolution.conv1d}"
      - "{language_model,llm>language_model}.{attn_res>final_input}.{output_query>query}"
      - "{llm.attn_res.attn_queries.#>language_model.layers.#.attention_input.query,llm.attn_res.mlp_queries.#>language_model.layers.#.mlp_input.query}"
    experts:
      modules: ["{language_model,llm>language_model}.layers.#.mlp.experts"]
      loaded: stacked
    fails: {drops_plain: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]}
  inkling2_loop:
    like: inkling2
    parts: [inkling2_loop_text, inkling2_vision]
    float32:
      - language_model.{attn_res.attn_queries.#>layers.#.attention_input.query,attn_res.mlp_queries.#>layers.#.mlp_input.query,middle_cycle_cross_pass_kv_queries>message_input.query,middle_cycle_cross_pass_queries>message_input.query}
      - "{language_model,llm>language_model}.layers.#.mlp.gate"
      - "{language_model,llm>language_model}.layers.#.mlp.gate.{bias>e_score_correction_bias}"
      - "{language_model,llm>language_model}.layers.#.{attn.k_sconv>self_attn.k_proj.sconv.conv1d,attn.v_sconv>self_attn.v_proj.sconv.conv1d,attn_sconv>post_attention_convolution.conv1d,mlp_sconv>post_mlp_convolution.conv1d}"
      - "{language_model,llm>language_model}.{attn_res>final_input}.{output_query>query}"
      - "{llm.attn_res.attn_queries.#>language_model.layers.#.attention_input.query,llm.attn_res.mlp_queries.#>language_model.layers.#.mlp_input.query,llm.middle_cycle_cross_pass_kv_queries>language_model.message_input.query,llm.middle_cycle_cross_pass_queries>language_model.message_input.query}"
  inkling2_loop_text:
    like: inkling2_text
    float32:
      - layers.#.{attn.k_sconv>self_attn.k_proj.sconv.conv1d,attn.v_sconv>self_attn.v_proj.sconv.conv1d,attn_sconv>post_attention_convolution.conv1d,mlp_sconv>post_mlp_convolution.conv1d}
      - "{attn_res.attn_queries.#>layers.#.attention_input.query,attn_res.mlp_queries.#>layers.#.mlp_input.query,llm.attn_res.output_query>final_input.query,middle_cycle_cross_pass_kv_queries>message_input.query,middle_cycle_cross_pass_queries>message_input.query}"
      - "{attn_res>final_input}.{output_query>query}"
      - "{layers,llm.layers>layers}.#.mlp.gate"
      - "{layers,llm.layers>layers}.#.mlp.gate.{bias>e_score_correction_bias}"
      - "{llm.layers>layers}.#.{attn.k_sconv>self_attn.k_proj.sconv.conv1d,attn.v_sconv>self_attn.v_proj.sconv.conv1d}"
      - "{llm>layers}.{attn_res>#}.{attn_queries>attention_input,mlp_queries>mlp_input}.{#>query}"
      - "{llm>layers}.{layers>#}.{#>post_attention_convolution}.{attn_sconv>conv1d}"
      - "{llm>layers}.{layers>#}.{#>post_mlp_convolution}.{mlp_sconv>conv1d}"
      - "{llm>message_input}.{middle_cycle_cross_pass_kv_queries>query,middle_cycle_cross_pass_queries>query}"
  inkling2_text:
    prefix: model
    linear:
      - layers.#.{attn.gate_attn>self_attn.o_proj.gate_proj,attn.wk_dv>self_attn.k_proj.linear,attn.wo_ud>self_attn.o_proj.linear,attn.wq_du>self_attn.q_proj.linear,attn.wr_du>self_attn.relative_position_bias.linear,attn.wv_dv>self_attn.v_proj.linear}
      - "{layers,llm.layers>layers}.#.{attn>self_attn}.{attn_sink_proj>sink_proj}"
      - "{llm>layers}.{layers>#}.{#>self_attn}.{attn>k_proj}.{wk_dv>linear}"
      - "{llm>layers}.{layers>#}.{#>self_attn}.{attn>o_proj}.{gate_attn>gate_proj,wo_ud>linear}"
      - "{llm>layers}.{layers>#}.{#>self_attn}.{attn>q_proj}.{wq_du>linear}"
      - "{llm>layers}.{layers>#}.{#>self_attn}.{attn>relative_position_bias}.{wr_du>linear}"
      - "{llm>layers}.{layers>#}.{#>self_attn}.{attn>v_proj}.{wv_dv>linear}"
    plain:
      - "{layers,llm.layers>layers}.#.mlp.gate"
    tied:
      - layers.#.self_attn.{k_proj,v_proj}.sconv.weight_proj
    float32:
      - layers.#.{attn.k_sconv>self_attn.k_proj.sconv.conv1d,attn.v_sconv>self_attn.v_proj.sconv.conv1d,attn_sconv>post_attention_convolution.conv1d,mlp_sconv>post_mlp_convolution.conv1d}
      - "{attn_res.attn_queries.#>layers.#.attention_input.query,attn_res.mlp_queries.#>layers.#.mlp_input.query,llm.attn_res.output_query>final_input.query}"
      - "{attn_res>final_input}.{output_query>query}"
      - "{layers,llm.layers>layers}.#.mlp.gate"
      - "{layers,llm.layers>layers}.#.mlp.gate.{bias>e_score_correction_bias}"
      - "{llm.layers>layers}.#.{attn.k_sconv>self_attn.k_proj.sconv.conv1d,attn.v_sconv>self_attn.v_proj.sconv.conv1d}"
      - "{llm>layers}.{attn_res>#}.{attn_queries>attention_input,mlp_queries>mlp_input}.{#>query}"
      - "{llm>layers}.{layers>#}.{#>post_attention_convolution}.{attn_sconv>conv1d}"
      - "{llm>layers}.{layers>#}.{#>post_mlp_convolution}.{mlp_sconv>conv1d}"
    experts:
      modules: ["{layers,llm.layers>layers}.#.mlp.experts"]
      loaded: stacked
    fails: {drops_plain: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]}
  inkling_text:
    prefix: model
    linear:
      - layers.#.self_attn.{k_proj,o_proj,q_proj,r_proj,v_proj}
    plain: [layers.#.mlp.gate]
    float32:
      - layers.#.mlp.gate.{e_score_correction_bias,global_scale}
      - layers.#.self_attn.{k_sconv,v_sconv}.conv1d
      - layers.#.{attn_sconv,mlp_sconv}.conv1d
    experts:
      modules: ["layers.#.mlp.{experts,shared_experts}"]
      loaded: stacked
      stacks: {gate_up_proj: [gate_proj, up_proj], down_proj: [down_proj]}
  internlm3: {like: llama}
  internvl:
    like: llava
    parts: [internvl_vision, qwen2]
    plain:
      - vision_tower.encoder.layer.#.attention.{k_proj,projection_layer,q_proj,v_proj}
      - vision_tower.encoder.layer.#.mlp.{fc1,fc2}
    tied: [lm_head]
  internvl_vision:
    prefix: internvl_vision
    linear:
      - encoder.layer.#.attention.{k_proj,projection_layer,q_proj,v_proj}
      - encoder.layer.#.mlp.{fc1,fc2}
  iquestcoder: {like: llama}
  jais2: {like: arcee}
  jamba:
    prefix: model
    linear:
      - layers.#.feed_forward.{down_proj,gate_proj,up_proj}
      - layers.#.mamba.{dt_proj,in_proj,out_proj,x_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain: [layers.#.feed_forward.router]
    experts:
      modules: [layers.#.feed_forward.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  janus:
    prefix: model
    parts: [janus_vision_model, janus_vqgan, llama]
    linear:
      - language_model.layers.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - vision_model.encoder.layers.#.mlp.{fc1,fc2}
      - vision_model.encoder.layers.#.self_attn.{k_proj,projection_layer,q_proj,v_proj}
    tied: [lm_head]
  jetmoe:
    prefix: model
    linear: [layers.#.self_attention.kv_proj]
    plain: [layers.#.mlp.router.layer, layers.#.self_attention.experts.router.layer]
    tied: [lm_head]
    experts:
      modules: ["layers.#.mlp.{input_linear,output_linear}", "layers.#.self_attention.experts.{input_linear,output_linear}"]
      loaded: stacked
  jina_embeddings_v3:
    prefix: roberta
    linear:
      - "{encoder.layers>layers}.#.mlp.{fc1,fc2}"
      - "{encoder.layers>layers}.#.{mixer>self_attn}.{Wqkv>k_proj,Wqkv>q_proj,Wqkv>v_proj,out_proj>o_proj}"
    tied: [lm_head.decoder]
    fails: {splits_scales: [nvfp4a16, w8a16, w4a16, w4a16_asym]}
  kimi_k25:
    prefix: model
    parts: [deepseek_v3, kimi_k25_vision]
    linear:
      - language_model.{blocks>layers,model.blocks>layers}.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}
      - language_model.{blocks>layers,model.blocks>layers}.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.{blocks>layers,model.blocks>layers}.#.self_attn.{kv_a_proj_with_mqa,kv_b_proj,o_proj,q_a_proj,q_b_proj}
    plain:
      - language_model.{blocks>layers,model.blocks>layers}.#.mlp.gate
      - vision_tower.{blocks>layers}.#.attn.proj
      - vision_tower.{blocks>layers}.#.mlp.{fc1,fc2}
      - vision_tower.{blocks>layers}.#.{wqkv>attn.k_proj,wqkv>attn.q_proj,wqkv>attn.v_proj}
      - vision_tower.{encoder.blocks>layers}.#.mlp.{fc0>fc1,fc1>fc2}
      - vision_tower.{encoder>layers}.{blocks>#}.{#>attn}.{wo>proj,wqkv>k_proj,wqkv>q_proj,wqkv>v_proj}
    tied: [lm_head]
    float32:
      - language_model.{blocks>layers,model.blocks>layers}.#.mlp.gate
      - language_model.{blocks>layers,model.blocks>layers}.#.mlp.gate.e_score_correction_bias
    experts:
      modules: ["language_model.{blocks>layers,model.blocks>layers}.#.mlp.experts"]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  kimi_linear:
    prefix: model
    linear:
      - layers.#.self_attn.{b_proj,f_a_proj>forget_gate.f_a_proj,f_b_proj>forget_gate.f_b_proj,g_a_proj,g_b_proj,k_proj,kv_a_proj_with_mqa,kv_b_proj,o_proj,q_proj,v_proj}
      - layers.#.{block_sparse_moe>mlp}.shared_experts.{down_proj,gate_proj,up_proj}
      - layers.#.{block_sparse_moe>mlp}.{down_proj,gate_proj,up_proj}
    plain:
      - layers.#.{block_sparse_moe>mlp}.gate
    float32:
      - layers.#.self_attn.{dt_bias>forget_gate.dt_bias}
      - layers.#.{block_sparse_moe>mlp}.gate
      - layers.#.{block_sparse_moe>mlp}.gate.e_score_correction_bias
    experts:
      modules: ["layers.#.{block_sparse_moe>mlp}.experts"]
      loaded: merged
      stacks: {down_proj: [w2], gate_up_proj: [w1, w3]}
    fails:
      expert_scales: [fp8_block, mxfp8a16, mxfp8]
      drops_plain: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]
  kolibri1:
    prefix: model
    linear:
      - layers.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain: [layers.#.mlp.gate]
    float32:
      - layers.#.{moe>mlp}.{router>gate}.{expert_bias>e_score_correction_bias}
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  laguna:
    prefix: model
    linear:
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.mlp.{shared_expert>shared_experts}.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{g_proj,k_proj,o_proj,q_proj,v_proj}
    plain: [layers.#.mlp.gate]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  lara_mini:
    prefix: model
    linear:
      - layers.#.linear_attn.{in_proj>in_proj_a,in_proj>in_proj_b,in_proj>in_proj_qkv,in_proj>in_proj_z,out_proj}
      - layers.#.mlp.shared_expert.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain: [layers.#.mlp.gate]
    tied: [lm_head]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: stacked
      stacks: {gate_up_proj: [gate_proj, up_proj], down_proj: [down_proj]}
    fails: {splits_scales: [fp8_block, nvfp4a16, w8a16, w4a16, w4a16_asym]}
  lasr_ctc:
    prefix: model
    parts: [lasr_encoder]
    linear:
      - encoder.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - encoder.layers.#.{feed_forward1,feed_forward2}.{linear1,linear2}
  lasr_encoder:
    prefix: encoder
    linear:
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - layers.#.{feed_forward1,feed_forward2}.{linear1,linear2}
  layoutlm:
    like: bert
    prefix: layoutlm
  layoutlmv3:
    like: bert
    prefix: layoutlmv3
    tied: []
  led:
    prefix: led
    linear:
      - decoder.layers.#.{encoder_attn,self_attn}.{k_proj,out_proj,q_proj,v_proj}
      - encoder.layers.#.self_attn.longformer_self_attn.{key,key_global,query,query_global,value,value_global}
      - encoder.layers.#.self_attn.output
      - "{decoder,encoder}.layers.#.{fc1,fc2}"
    tied: [lm_head]
  levit:
    prefix: levit
    linear:
      - encoder.stages.#.layers.#.module.{linear_down,linear_up,projection,queries_keys_values}.linear
      - encoder.stages.#.layers.#.{keys_values,projection,queries}.linear
  lfm2:
    prefix: model
    linear:
      - layers.#.feed_forward.{w1,w2,w3}
      - layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    tied: [lm_head]
  lfm2_moe:
    prefix: model
    linear:
      - layers.#.conv.{in_proj,out_proj}
      - layers.#.feed_forward.{w1,w2,w3}
      - layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    plain: [layers.#.feed_forward.gate]
    tied: [lm_head]
    experts:
      modules: [layers.#.feed_forward.experts]
      loaded: merged
      stacks: {down_proj: [w2], gate_up_proj: [w1, w3]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  lfm2_vl:
    prefix: model
    parts: [lfm2, siglip2_vision_model]
    linear:
      - language_model.layers.#.feed_forward.{w1,w2,w3}
      - language_model.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    plain:
      - vision_tower.{encoder,vision_model.encoder>encoder}.layers.#.mlp.{fc1,fc2}
      - vision_tower.{encoder,vision_model.encoder>encoder}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    tied: [lm_head]
  lfm3:
    prefix: model
    linear:
      - layers.#.conv.{in_proj,out_proj}
      - layers.#.feed_forward.{w1,w2,w3}
      - layers.#.self_attn.{gate_proj>g_proj,k_proj,o_proj,q_proj,v_proj}
    tied: [lm_head]
  lfm3_vl:
    prefix: model
    parts: [lfm3, lfm3_vl_vision]
    linear:
      - language_model.layers.#.conv.{in_proj,out_proj}
      - language_model.layers.#.feed_forward.{w1,w2,w3}
      - language_model.layers.#.self_attn.{gate_proj>g_proj,k_proj,o_proj,q_proj,v_proj}
    plain:
      - vision_tower.layers.#.conv.{in_proj,out_proj}
      - vision_tower.layers.#.feed_forward.{w1,w2,w3}
      - vision_tower.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    tied: [lm_head]
  lightglue:
    prefix: lightglue
    parts: [superpoint]
    linear:
      - match_assignment_layers.#.{final_projection,matchability}
      - token_confidence.#.token
      - transformer_layers.#.{cross_attention,self_attention}.{k_proj,o_proj,q_proj,v_proj}
      - transformer_layers.#.{cross_mlp,self_mlp}.{fc1,fc2}
  lighton_ocr:
    like: janus
    parts: [pixtral, qwen3]
    plain:
      - vision_encoder.transformer.layers.#.attention.{k_proj,o_proj,q_proj,v_proj}
      - vision_encoder.transformer.layers.#.feed_forward.{down_proj,gate_proj,up_proj}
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
  llama4_text:
    prefix: language_model
    linear:
      - model.layers.#.feed_forward.shared_expert.{down_proj,gate_proj,up_proj}
      - model.layers.#.feed_forward.{down_proj,gate_proj,up_proj}
      - model.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain: [model.layers.#.feed_forward.router]
    experts:
      modules: [model.layers.#.feed_forward.experts]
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
  llava_next: {like: llava}
  llava_next_video: {like: llava}
  llava_onevision:
    like: llava
    parts: [qwen2, siglip_vision_model]
  llava_onevision1_5:
    prefix: model
    parts: [llava_onevision1_5_vision, qwen3]
    linear:
      - "{layers>language_model.layers}.#.mlp.{down_proj,gate_proj,up_proj}"
      - "{layers>language_model.layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
      - "{model>language_model}.layers.#.mlp.{down_proj,gate_proj,up_proj}"
      - "{model>language_model}.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
    plain:
      - visual.{blocks,visual.blocks>blocks}.#.attn.{proj,qkv}
      - visual.{blocks,visual.blocks>blocks}.#.mlp.{fc1,fc2}
  longcat_flash:
    prefix: model
    linear:
      - layers.#.mlps.#.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.#.{kv_a_proj_with_mqa,kv_b_proj,o_proj,q_a_proj,q_b_proj}
    plain: [layers.#.mlp.router.classifier]
    not_float16: [layers.#.mlp.router.classifier]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  longformer:
    prefix: longformer
    linear:
      - encoder.layer.#.attention.output.dense
      - encoder.layer.#.attention.self.{key,key_global,query,query_global,value,value_global}
      - encoder.layer.#.{intermediate,output}.dense
    tied: [lm_head.decoder]
  longt5:
    prefix: transformer
    linear:
      - decoder.block.#.layer.#.{EncDecAttention,SelfAttention}.{k,o,q,v}
      - encoder.block.#.layer.#.LocalSelfAttention.{k,o,q,v}
      - "{decoder,encoder}.block.#.layer.#.DenseReluDense.{wi,wi_0,wi_1,wo}"
    plain: [decoder.block.#.layer.#.SelfAttention.relative_attention_bias, encoder.block.#.layer.#.LocalSelfAttention.relative_attention_bias]
    tied: [lm_head]
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  luke:
    prefix: luke
    linear:
      - encoder.layer.#.attention.output.dense
      - encoder.layer.#.attention.self.{e2e_query,e2w_query,key,query,value,w2e_query}
      - encoder.layer.#.{intermediate,output}.dense
    tied: [entity_predictions.decoder]
  m2m_100: {like: bart}
  mamba:
    prefix: backbone
    linear:
      - layers.#.mixer.{dt_proj,in_proj,out_proj,x_proj}
    tied: [lm_head]
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  mamba2:
    prefix: backbone
    linear:
      - layers.#.mixer.{in_proj,out_proj}
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  marian: {like: bart}
  markuplm:
    like: bert
    prefix: markuplm
    tied: []
  mbart: {like: bart}
  megatron-bert: {like: bert}
  mellum: {like: olmoe}
  metaclip_2:
    like: clip
    prefix: metaclip_2
    parts: [metaclip_2_text_model, metaclip_2_vision_model]
  mimi_encoder:
    prefix: encoder
    linear:
      - encoder_transformer.layers.#.mlp.{fc1,fc2}
      - encoder_transformer.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
  mimo_v2_flash:
    like: llama
    plain: [layers.#.mlp.gate]
    float32: [layers.#.mlp.gate, layers.#.mlp.gate.e_score_correction_bias]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  minicpm3: {like: youtu}
  minicpm5_moe:
    prefix: model
    linear:
      - layers.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj>q_gate_proj,v_proj}
    plain: [layers.#.mlp.gate]
    float32: [layers.#.mlp.gate, layers.#.mlp.gate.e_score_correction_bias]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  minicpm_ocr:
    prefix: model
    parts: [minicpm_ocr_vision, qwen3_5_text]
    linear:
      - language_model.layers.#.linear_attn.{in_proj_a,in_proj_b,in_proj_qkv,in_proj_z,out_proj}
      - language_model.layers.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - merger.mlp.#.{linear_1,linear_2}
    plain:
      - vision_tower.encoder.layers.#.mlp.{fc1,fc2}
      - vision_tower.encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    tied: [lm_head]
  minicpmv4_6:
    like: minicpm_ocr
    parts: [minicpmv4_6_vision, qwen3_5_text]
    tied: []
  minicpmv4_7:
    like: minicpm_ocr
    parts: [minicpmv4_7_vision, qwen3_5_text]
    tied: []
  minimax:
    prefix: model
    linear:
      - layers.#.self_attn.{k_proj,o_proj,out_proj,output_gate,q_proj,qkv_proj,v_proj}
    plain:
      - layers.#.{block_sparse_moe>mlp}.gate
    experts:
      modules: ["layers.#.{block_sparse_moe>mlp}.experts"]
      loaded: merged
      stacks: {down_proj: [w2], gate_up_proj: [w1, w3]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  minimax_m2:
    like: olmoe
    plain:
      - layers.#.{block_sparse_moe>mlp}.gate
    experts:
      modules: ["layers.#.{block_sparse_moe>mlp}.experts"]
      loaded: merged
      stacks: {down_proj: [w2], gate_up_proj: [w1, w3]}
  minimax_m3_vl:
    prefix: model
    parts: [minimax_m3_vl_text, minimax_m3_vl_vision]
    linear:
      - language_model.{layers,model.layers>layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - language_model.{layers,model.layers>layers}.#.{block_sparse_moe>mlp}.shared_experts.{down_proj,gate_proj>gate_up_proj,up_proj>gate_up_proj}
    plain:
      - language_model.{layers,model.layers>layers}.#.{block_sparse_moe>mlp}.gate
      - vision_tower.{layers,vision_model.encoder.layers>layers}.#.mlp.{fc1,fc2}
      - vision_tower.{layers,vision_model.encoder.layers>layers}.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    experts:
      modules: ["language_model.{layers,model.layers>layers}.#.{block_sparse_moe>mlp}.experts"]
      loaded: merged
      stacks: {down_proj: [w2], gate_up_proj: [w1, w3]}
    fails:
      expert_scales: [fp8_block, mxfp8a16, mxfp8, w8a8, w4a16_asym, exclude]
      splits_scales: [nvfp4a16, w8a16, w4a16]
  minimax_m3_vl_text:
    prefix: model
    linear:
      - layers.#.mlp.shared_experts.{down_proj,gate_up_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain: [layers.#.mlp.gate]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: stacked
      stacks: {gate_up_proj: [gate_proj, up_proj], down_proj: [down_proj]}
  ministral: {like: llama}
  ministral3: {like: llama}
  mistral: {like: llama}
  mistral3:
    like: llava
    parts: [mistral, pixtral]
    plain:
      - vision_tower.transformer.layers.#.attention.{k_proj,o_proj,q_proj,v_proj}
      - vision_tower.transformer.layers.#.feed_forward.{down_proj,gate_proj,up_proj}
    tied: [lm_head]
  mistral4:
    prefix: model
    linear:
      - layers.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{kv_a_proj_with_mqa,kv_b_proj,o_proj,q_a_proj,q_b_proj}
    plain: [layers.#.mlp.gate]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: stacked
      stacks: {gate_up_proj: [gate_proj, up_proj], down_proj: [down_proj]}
  mistral_large4:
    prefix: model
    parts: [mistral_large4_text, pixtral]
    linear:
      - language_model.layers.#.{attention>self_attn}.indexer.{wk,wq_b}
      - language_model.layers.#.{attention>self_attn}.{wkv_a_with_mqa>kv_a_proj_with_mqa,wkv_b>kv_b_proj,wo>o_proj,wq>q_proj}
      - language_model.layers.#.{feed_forward>mlp}.{w1>gate_proj,w2>down_proj,w3>up_proj}
      - language_model.layers.#.{shared_experts.w1>mlp.shared_experts.gate_proj,shared_experts.w2>mlp.shared_experts.down_proj,shared_experts.w3>mlp.shared_experts.up_proj}
      - "{layers>language_model.layers}.#.{attention>self_attn}.indexer.{wk,wq_b}"
      - "{layers>language_model.layers}.#.{attention>self_attn}.{wkv_a_with_mqa>kv_a_proj_with_mqa,wkv_b>kv_b_proj,wo>o_proj,wq>q_proj}"
      - "{layers>language_model.layers}.#.{feed_forward>mlp}.{w1>gate_proj,w2>down_proj,w3>up_proj}"
      - "{layers>language_model.layers}.#.{shared_experts.w1>mlp.shared_experts.gate_proj,shared_experts.w2>mlp.shared_experts.down_proj,shared_experts.w3>mlp.shared_experts.up_proj}"
    plain:
      - language_model.layers.#.{attention>self_attn}.indexer.weights_proj
      - language_model.layers.#.{gate>mlp.gate}
      - "{layers.#>language_model.layers.#.mlp}.gate"
      - "{layers>language_model.layers}.#.{attention>self_attn}.indexer.weights_proj"
      - "{vision_encoder>vision_tower,vision_tower}.transformer.layers.#.attention.{wk>k_proj,wo>o_proj,wq>q_proj,wv>v_proj}"
      - "{vision_encoder>vision_tower,vision_tower}.transformer.layers.#.feed_forward.{w1>gate_proj,w2>down_proj,w3>up_proj}"
    float32:
      - language_model.layers.#.{gate>mlp.gate}
      - language_model.rotary_emb.alpha
      - "{layers.#>language_model.layers.#.mlp}.gate"
      - "{lerope>language_model.rotary_emb}.alpha"
    not_float16:
      - language_model.layers.#.{attention>self_attn}.indexer.weights_proj
      - "{layers>language_model.layers}.#.{attention>self_attn}.indexer.weights_proj"
    experts:
      modules: ["language_model.layers.#.{experts>mlp.experts}", "{layers.#>language_model.layers.#.mlp}.experts"]
      loaded: merged
      stacks: {down_proj: [w2], gate_up_proj: [w1, w3]}
    fails:
      expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]
      misses_experts: [renamed]
  mistral_large4_text:
    prefix: model
    linear:
      - layers.#.{attention>self_attn}.indexer.{wk,wq_b}
      - layers.#.{attention>self_attn}.{o_proj,wkv_a_with_mqa>kv_a_proj_with_mqa,wkv_b>kv_b_proj,wq>q_proj}
      - layers.#.{feed_forward>mlp,shared_experts>mlp.shared_experts}.{down_proj,gate_proj,up_proj}
    plain:
      - layers.#.{attention>self_attn}.indexer.weights_proj
      - layers.#.{gate>mlp.gate}
    float32:
      - layers.#.{gate>mlp.gate}
      - rotary_emb.alpha
    not_float16:
      - layers.#.{attention>self_attn}.indexer.weights_proj
    experts:
      modules: ["layers.#.{experts>mlp.experts}"]
      loaded: merged
      stacks: {down_proj: [w2], gate_up_proj: [w1, w3]}
    fails:
      expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]
      misses_experts: [renamed]
  mixtral:
    like: olmoe
    plain:
      - layers.#.{block_sparse_moe>mlp}.gate
    experts:
      modules: ["layers.#.{block_sparse_moe>mlp}.experts"]
      loaded: merged
      stacks: {down_proj: [w2], gate_up_proj: [w1, w3]}
  mlcd_vision_model:
    like: smolvlm_vision
    prefix: vision_model
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  mllama:
    like: llava
    parts: [mllama_text_model, mllama_vision_model]
    plain:
      - vision_model.{global_transformer,transformer}.layers.#.mlp.{fc1,fc2}
      - vision_model.{global_transformer,transformer}.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
  mobilebert:
    prefix: mobilebert
    linear:
      - encoder.layer.#.attention.output.dense
      - encoder.layer.#.attention.self.{key,query,value}
      - encoder.layer.#.bottleneck.{attention,input}.dense
      - encoder.layer.#.ffn.#.{intermediate,output}.dense
      - encoder.layer.#.output.bottleneck.dense
      - encoder.layer.#.{intermediate,output}.dense
    tied: [cls.predictions.decoder]
  mobilenet_v1: {prefix: mobilenet_v1}
  mobilenet_v2: {prefix: mobilenet_v2}
  mobilevit:
    prefix: mobilevit
    linear:
      - encoder.layer.#.transformer.layer.#.attention.attention.{key,query,value}
      - encoder.layer.#.transformer.layer.#.attention.output.dense
      - encoder.layer.#.transformer.layer.#.{intermediate,output}.dense
  mobilevitv2: {prefix: mobilevitv2}
  modernbert:
    prefix: model
    linear:
      - layers.#.attn.{Wo,Wqkv}
      - layers.#.mlp.{Wi,Wo}
    tied: [decoder]
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  modernbert-decoder:
    prefix: model
    linear:
      - layers.#.attn.{Wo,k_proj,q_proj,v_proj}
      - layers.#.mlp.{Wi,Wo}
    tied: [decoder]
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  modernvbert:
    prefix: model
    parts: [modernbert, siglip_vision_model]
    linear:
      - text_model.layers.#.attn.{Wo,Wqkv}
      - text_model.layers.#.mlp.{Wi,Wo}
    plain:
      - vision_model.{encoder,vision_model.encoder>encoder}.layers.#.mlp.{fc1,fc2}
      - vision_model.{encoder,vision_model.encoder>encoder}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  molmo2:
    prefix: model
    parts: [molmo2_adapter, molmo2_text, molmo2_vision]
    linear:
      - "{transformer>language_model}.{blocks>layers}.#.mlp.{ff_out>down_proj,ff_proj>gate_proj,ff_proj>up_proj}"
      - "{transformer>language_model}.{blocks>layers}.#.self_attn.{att_proj>k_proj,att_proj>q_proj,att_proj>v_proj,attn_out>o_proj}"
    plain:
      - "{vision_backbone.image_vit.transformer.resblocks>vision_tower.layers}.#.{attention>self_attn}.{wk>k_proj,wo>o_proj,wq>q_proj,wv>v_proj}"
      - "{vision_backbone.image_vit.transformer.resblocks>vision_tower.layers}.#.{feed_forward>mlp}.{w1>fc1,w2>fc2}"
    fails:
      splits_scales: [nvfp4a16, w8a16, w4a16, w4a16_asym]
      cannot_split: [exclude]
  molmo2_text:
    prefix: model
    linear:
      - layers.#.mlp.{ff_out>down_proj,ff_proj>gate_proj,ff_proj>up_proj}
      - layers.#.self_attn.{att_proj>k_proj,att_proj>q_proj,att_proj>v_proj,attn_out>o_proj}
    fails:
      splits_scales: [nvfp4a16, w8a16, w4a16, w4a16_asym]
      cannot_split: [exclude]
  molmo3:
    prefix: model
    parts: [molmo3_adapter, molmo3_text, molmo3_vision]
    linear:
      - "{transformer>language_model}.{blocks>layers}.#.{att_proj>self_attn.k_proj,att_proj>self_attn.q_proj,att_proj>self_attn.v_proj,attn_out>self_attn.o_proj,ff_out>mlp.down_proj,ff_proj>mlp.gate_proj,ff_proj>mlp.up_proj}"
    plain:
      - "{vit.transformer.resblocks>vision_tower.layers}.#.{attention>self_attn}.{wk>k_proj,wo>o_proj,wq>q_proj,wv>v_proj}"
      - "{vit.transformer.resblocks>vision_tower.layers}.#.{feed_forward>mlp}.{w1>fc1,w2>fc2}"
    fails:
      splits_scales: [nvfp4a16, w8a16, w4a16, w4a16_asym]
      cannot_split: [exclude]
  molmo3_text:
    prefix: model
    linear:
      - layers.#.{att_proj>self_attn.k_proj,att_proj>self_attn.q_proj,att_proj>self_attn.v_proj,attn_out>self_attn.o_proj,ff_out>mlp.down_proj,ff_proj>mlp.gate_proj,ff_proj>mlp.up_proj}
    fails:
      splits_scales: [nvfp4a16, w8a16, w4a16, w4a16_asym]
      cannot_split: [exclude]
  moonshine:
    prefix: model
    linear:
      - decoder.layers.#.{encoder_attn,self_attn}.{k_proj,o_proj,q_proj,v_proj}
      - encoder.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - "{decoder,encoder}.layers.#.mlp.{fc1,fc2}"
    tied: [proj_out]
  moonshine_streaming:
    like: moonshine
    parts: [moonshine_streaming_encoder]
    tied: []
  moshi:
    prefix: model
    parts: [mimi, moshi_depth]
    linear:
      - layers.#.mlp.{fc1,fc2}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}.linear
  moss_transcribe_diarize:
    like: janus
    parts: [moss_transcribe_diarize_audio, qwen3]
    plain:
      - audio_tower.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - audio_tower.layers.#.{fc1,fc2}
  moss_transcribe_diarize_audio:
    like: xglm
    tied: []
  mpnet:
    prefix: mpnet
    linear:
      - encoder.layer.#.attention.attn.{k,o,q,v}
      - encoder.layer.#.{intermediate,output}.dense
    tied: [lm_head.decoder]
  mpt:
    prefix: transformer
    linear:
      - blocks.#.attn.{Wqkv,out_proj}
      - blocks.#.ffn.{down_proj,up_proj}
    tied: [lm_head]
  mt5:
    prefix: transformer
    linear:
      - decoder.block.#.layer.#.{EncDecAttention,SelfAttention}.{k,o,q,v}
      - encoder.block.#.layer.#.SelfAttention.{k,o,q,v}
      - "{decoder,encoder}.block.#.layer.#.DenseReluDense.{wi_0,wi_1}"
    plain:
      - "{decoder,encoder}.block.#.layer.#.DenseReluDense.wo"
      - "{decoder,encoder}.block.#.layer.#.SelfAttention.relative_attention_bias"
    tied: [lm_head]
    not_float16:
      - "{decoder,encoder}.block.#.layer.#.DenseReluDense.wo"
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  muse_glimmer:
    prefix: model
    parts: [muse_glimmer_text, muse_glimmer_vision]
    linear:
      - language_model.layers.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.layers.#.self_attn.{gate_proj,k_proj,o_proj,q_proj,v_proj}
    plain:
      - vision_tower.layers.#.attn.{k_proj,proj,q_proj,v_proj}
      - vision_tower.layers.#.mlp.{fc1,fc2}
  muse_glimmer_text:
    like: beam
    plain: []
    float32: []
    experts: {}
    fails: {}
  muse_spark_text:
    prefix: model
    linear:
      - layers.#.mlp.{post_expert_proj,pre_expert_proj}
      - layers.#.self_attn.{gate_proj,k_proj,o_proj,q_proj,v_proj}
    plain: [layers.#.mlp.gate]
    float32:
      - layers.#.mlp.gate.e_score_correction_bias
      - layers.#.{mlp,post_attention_residual_gate,post_feedforward_residual_gate}.gate
    experts:
      modules: [layers.#.mlp.experts]
      loaded: stacked
  musicflamingo:
    like: llava
    parts: [audioflamingo3_encoder, qwen2]
    plain:
      - audio_tower.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - audio_tower.layers.#.{fc1,fc2}
  mvp: {like: bart}
  nanochat:
    prefix: model
    linear:
      - layers.#.mlp.{fc1,fc2}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  nemo_speechlm:
    prefix: model
    parts: [nemotron3_5_transcribe_asr_audio, nemotron3_5_transcribe_audio, nemotron3_5_transcribe_word_timestamp, nemotron3_diarization, nemotron3_diarization_audio, nemotron_h]
    linear:
      - "{ctc_timestamp.decoder.transformer>word_timestamp_encoder,word_timestamp_encoder}.layers.#.{attn>self_attn}.{out_proj>o_proj,w_qkv>k_proj,w_qkv>q_proj,w_qkv>v_proj}"
      - "{ctc_timestamp.decoder.transformer>word_timestamp_encoder,word_timestamp_encoder}.layers.#.{ffn.net.0>mlp.fc1,ffn.net.3>mlp.fc2}"
      - "{language_model,llm.model>language_model}.layers.#.mixer.shared_experts.{down_proj,up_proj}"
      - "{language_model,llm.model>language_model}.layers.#.mixer.{in_proj,k_proj,o_proj,out_proj,q_proj,v_proj}"
    plain:
      - audio_tower.diarization_model.model.audio_tower.layers.#.{attn>self_attn}.{out_proj>o_proj,w_qkv>k_proj,w_qkv>q_proj,w_qkv>v_proj}
      - audio_tower.diarization_model.model.audio_tower.layers.#.{ffn.net.0>mlp.fc1,ffn.net.3>mlp.fc2}
      - "{audio_tower,perception.encoder>audio_tower}.asr_encoder.layers.#.{attn>self_attn}.{out_proj>o_proj,w_qkv>k_proj,w_qkv>q_proj,w_qkv>v_proj}"
      - "{audio_tower,perception.encoder>audio_tower}.asr_encoder.layers.#.{ffn.net.0>mlp.fc1,ffn.net.3>mlp.fc2}"
      - "{language_model,llm.model>language_model}.layers.#.mixer.gate"
      - "{perception>audio_tower}.{encoder>diarization_model}.{diarization_model>model}.{encoder>audio_tower}.layers.#.{attn>self_attn}.{out_proj>o_proj,w_qkv>k_proj,w_qkv>q_proj,w_qkv>v_proj}"
      - "{perception>audio_tower}.{encoder>diarization_model}.{diarization_model>model}.{encoder>audio_tower}.layers.#.{ffn.net.0>mlp.fc1,ffn.net.3>mlp.fc2}"
    float32:
      - audio_tower.asr_encoder.{embed_norm>input_layer_norm,final_norm>layer_norm}
      - audio_tower.asr_encoder.{embed_norm>input_layer_norm,final_norm>layer_norm}.bias
      - audio_tower.asr_encoder.{pre_encode>embedder}.{proj>projection}
      - audio_tower.diarization_model.classifier.{dense,out_proj}
      - audio_tower.diarization_model.classifier.{dense,out_proj}.bias
      - audio_tower.diarization_model.model.audio_tower.layers.#.{attn>self_attn}.{out_proj>o_proj,w_qkv>k_proj,w_qkv>q_proj,w_qkv>v_proj}
      - audio_tower.diarization_model.model.audio_tower.layers.#.{attn>self_attn}.{out_proj>o_proj}.bias
      - audio_tower.diarization_model.model.audio_tower.layers.#.{ffn.net.0>mlp.fc1,ffn.net.3>mlp.fc2,norm1>layer_norm1,norm2>layer_norm2}
      - audio_tower.diarization_model.model.audio_tower.layers.#.{ffn.net.0>mlp.fc1,ffn.net.3>mlp.fc2,norm1>layer_norm1,norm2>layer_norm2}.bias
      - audio_tower.diarization_model.model.audio_tower.{embed_norm>input_layer_norm,final_norm>layer_norm}
      - audio_tower.diarization_model.model.audio_tower.{embed_norm>input_layer_norm,final_norm>layer_norm}.bias
      - audio_tower.diarization_model.model.audio_tower.{pre_encode>embedder}.{proj>projection}
      - audio_tower.diarization_model.model.proj
      - audio_tower.diarization_model.model.proj.bias
      - audio_tower.diarization_model.model.upsampler.conv
      - audio_tower.diarization_model.model.upsampler.conv.bias
      - audio_tower.diarization_model.silence_embeds
      - audio_tower.{asr_norm,speaker_norm}
      - audio_tower.{asr_norm,speaker_norm}.bias
      - "{audio_tower,perception.encoder>audio_tower}.asr_encoder.layers.#.{attn>self_attn}.{k_norm,out_proj>o_proj,q_norm,w_qkv>k_proj,w_qkv>q_proj,w_qkv>v_proj}"
      - "{audio_tower,perception.encoder>audio_tower}.asr_encoder.layers.#.{attn>self_attn}.{k_norm,out_proj>o_proj,q_norm}.bias"
      - "{audio_tower,perception.encoder>audio_tower}.asr_encoder.layers.#.{ffn.net.0>mlp.fc1,ffn.net.3>mlp.fc2,norm1>layer_norm1,norm2>layer_norm2}"
      - "{audio_tower,perception.encoder>audio_tower}.asr_encoder.layers.#.{ffn.net.0>mlp.fc1,ffn.net.3>mlp.fc2,norm1>layer_norm1,norm2>layer_norm2}.bias"
      - "{language_model,llm.model>language_model}.layers.#.mixer.gate"
      - "{language_model,llm.model>language_model}.layers.#.mixer.gate.e_score_correction_bias"
      - "{multi_modal_projector,perception.encoder.asr_encoder.embed_norm>audio_tower.asr_encoder.input_layer_norm,perception.encoder.asr_encoder.final_norm>audio_tower.asr_encoder.layer_norm,perception.encoder.asr_encoder.pre_encode.proj>audio_tower.asr_encoder.embedder.projection,perception.encoder.diar_norm>audio_tower.speaker_norm,perception.encoder.diarization_model.sortformer_modules.encoder_proj>audio_tower.diarization_model.model.proj,perception.encoder.diarization_model.sortformer_modules.first_hidden_to_hidden>audio_tower.diarization_model.classifier.dense,perception.encoder.diarization_model.sortformer_modules.learnable_sil_emb>audio_tower.diarization_model.silence_embeds,perception.encoder.diarization_model.sortformer_modules.single_hidden_to_spks>audio_tower.diarization_model.classifier.out_proj,perception.proj>multi_modal_projector}"
      - "{multi_modal_projector,perception.encoder.asr_encoder.embed_norm>audio_tower.asr_encoder.input_layer_norm,perception.encoder.asr_encoder.final_norm>audio_tower.asr_encoder.layer_norm,perception.encoder.diar_norm>audio_tower.speaker_norm,perception.encoder.diarization_model.sortformer_modules.encoder_proj>audio_tower.diarization_model.model.proj,perception.encoder.diarization_model.sortformer_modules.first_hidden_to_hidden>audio_tower.diarization_model.classifier.dense,perception.encoder.diarization_model.sortformer_modules.single_hidden_to_spks>audio_tower.diarization_model.classifier.out_proj,perception.proj>multi_modal_projector}.bias"
      - "{perception.encoder>audio_tower}.asr_norm"
      - "{perception.encoder>audio_tower}.asr_norm.bias"
      - "{perception>audio_tower}.{encoder>diarization_model}.{diarization_model>model}.{encoder>audio_tower}.layers.#.{attn>self_attn}.{out_proj>o_proj,w_qkv>k_proj,w_qkv>q_proj,w_qkv>v_proj}"
      - "{perception>audio_tower}.{encoder>diarization_model}.{diarization_model>model}.{encoder>audio_tower}.layers.#.{attn>self_attn}.{out_proj>o_proj}.bias"
      - "{perception>audio_tower}.{encoder>diarization_model}.{diarization_model>model}.{encoder>audio_tower}.layers.#.{ffn.net.0>mlp.fc1,ffn.net.3>mlp.fc2,norm1>layer_norm1,norm2>layer_norm2}"
      - "{perception>audio_tower}.{encoder>diarization_model}.{diarization_model>model}.{encoder>audio_tower}.layers.#.{ffn.net.0>mlp.fc1,ffn.net.3>mlp.fc2,norm1>layer_norm1,norm2>layer_norm2}.bias"
      - "{perception>audio_tower}.{encoder>diarization_model}.{diarization_model>model}.{encoder>audio_tower}.{embed_norm>input_layer_norm,final_norm>layer_norm}"
      - "{perception>audio_tower}.{encoder>diarization_model}.{diarization_model>model}.{encoder>audio_tower}.{embed_norm>input_layer_norm,final_norm>layer_norm}.bias"
      - "{perception>audio_tower}.{encoder>diarization_model}.{diarization_model>model}.{encoder>audio_tower}.{pre_encode>embedder}.{proj>projection}"
      - "{perception>audio_tower}.{encoder>diarization_model}.{diarization_model>model}.{sortformer_modules>upsampler}.{subpixel_upsample>conv}"
      - "{perception>audio_tower}.{encoder>diarization_model}.{diarization_model>model}.{sortformer_modules>upsampler}.{subpixel_upsample>conv}.bias"
    experts:
      modules: ["{language_model,llm.model>language_model}.layers.#.mixer.experts"]
      loaded: merged
      stacks: {down_proj: [down_proj], up_proj: [up_proj]}
    fails:
      expert_scales: [fp8_block, mxfp8a16, mxfp8, w4a16_asym]
      splits_scales: [nvfp4a16, w8a16, w4a16]
      misses_experts: [w8a8]
      cannot_split: [exclude]
  nemotron: {like: arcee}
  nemotron3_5_asr:
    like: parakeet_ctc
    parts: [nemotron_asr_streaming_encoder]
  nemotron3_5_transcribe_asr_audio:
    like: nanochat
    fails: {}
  nemotron3_diarization:
    prefix: model
    parts: [nemotron3_diarization_audio]
    linear:
      - audio_tower.layers.#.mlp.{fc1,fc2}
      - audio_tower.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    fails: {untried: [fp8_dynamic, fp8_block, nvfp4a16, mxfp4a16, mxfp4, mxfp8a16, mxfp8, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]}
  nemotron3_diarization_audio:
    like: nanochat
    fails: {}
  nemotron_asr_streaming:
    like: parakeet_ctc
    parts: [nemotron_asr_streaming_encoder]
  nemotron_asr_streaming_encoder: {like: parakeet_encoder}
  nemotron_h:
    prefix: model
    linear:
      - "{backbone.layers>layers,layers}.#.mixer.shared_experts.{down_proj,up_proj}"
      - "{backbone.layers>layers,layers}.#.mixer.{down_proj,in_proj,k_proj,o_proj,out_proj,q_proj,up_proj,v_proj}"
    plain:
      - "{backbone.layers>layers,layers}.#.mixer.gate"
    float32:
      - "{backbone.layers>layers,layers}.#.mixer.gate"
      - "{backbone.layers>layers,layers}.#.mixer.gate.e_score_correction_bias"
    experts:
      modules: ["{backbone.layers>layers,layers}.#.mixer.experts"]
      loaded: merged
      stacks: {down_proj: [down_proj], up_proj: [up_proj]}
    fails:
      expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w4a16_asym]
      misses_experts: [w8a8]
  nemotron_h_omni:
    parts: [nemotron_h, radio]
    linear:
      - language_model.{backbone>model}.layers.#.mixer.shared_experts.{down_proj,up_proj}
      - language_model.{backbone>model}.layers.#.mixer.{down_proj,in_proj,k_proj,o_proj,out_proj,q_proj,up_proj,v_proj}
    plain:
      - language_model.{backbone>model}.layers.#.mixer.gate
      - vision_model.{radio_model.model.blocks>encoder.layer}.#.mlp.{fc1,fc2}
      - vision_model.{radio_model.model.blocks>encoder.layer}.#.{attn>attention}.{proj>o_proj,qkv>k_proj,qkv>q_proj,qkv>v_proj}
    float32:
      - language_model.{backbone>model}.layers.#.mixer.gate
      - language_model.{backbone>model}.layers.#.mixer.gate.e_score_correction_bias
    experts:
      modules: ["language_model.{backbone>model}.layers.#.mixer.experts"]
      loaded: merged
      stacks: {down_proj: [down_proj], up_proj: [up_proj]}
    fails:
      expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w4a16_asym]
      misses_experts: [w8a8]
  neomme:
    prefix: model
    linear:
      - layers.#.mlp.{down_proj,up_proj}
      - layers.#.self_attn.output_projection.{gate_proj,o_proj}
      - layers.#.self_attn.{k_proj,q_proj,v_proj}
    tied:
      - embed_tokens.embedding_projection
      - "{lm_head,unembedding_projection}"
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  nllb-moe:
    prefix: model
    linear:
      - decoder.layers.#.{cross_attention,self_attn}.{k_proj,out_proj,q_proj,v_proj}
      - encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - "{decoder,encoder}.layers.#.ffn.{fc1,fc2}"
    tied: [lm_head]
  nomic_bert:
    prefix: nomic_bert
    linear:
      - "{encoder.layers>layers}.#.mlp.{fc11>up_proj,fc12>gate_proj,fc2>down_proj}"
      - "{encoder.layers>layers}.#.{attn>self_attn}.{Wqkv>k_proj,Wqkv>q_proj,Wqkv>v_proj,out_proj>o_proj}"
    tied: [cls.predictions.decoder]
    fails: {splits_scales: [nvfp4a16, w8a16, w4a16, w4a16_asym]}
  nystromformer:
    like: bert
    prefix: nystromformer
  olmo: {like: llama}
  olmo2: {like: llama}
  olmo3: {like: llama}
  olmo_hybrid:
    prefix: model
    linear:
      - layers.#.linear_attn.{a_proj,b_proj,g_proj,k_proj,o_proj,q_proj,v_proj}
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    fails: {drops_plain: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]}
  olmoe:
    prefix: model
    linear:
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain: [layers.#.mlp.gate]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  omniasr:
    like: janus
    parts: [llama, omniasr_audio]
    plain:
      - audio_tower.layers.#.attention.{k_proj,out_proj,q_proj,v_proj}
      - audio_tower.layers.#.feed_forward.{intermediate_dense,output_dense}
    tied: []
  omniasr_audio:
    prefix: model
    linear:
      - layers.#.attention.{k_proj,out_proj,q_proj,v_proj}
      - layers.#.feed_forward.{intermediate_dense,output_dense}
  omniasr_ctc:
    prefix: model
    parts: [omniasr_audio]
    linear:
      - audio_tower.layers.#.attention.{k_proj,out_proj,q_proj,v_proj}
      - audio_tower.layers.#.feed_forward.{intermediate_dense,output_dense}
    fails: {untried: [fp8_dynamic, fp8_block, nvfp4a16, mxfp4a16, mxfp4, mxfp8a16, mxfp8, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]}
  openai-gpt:
    prefix: transformer
    plain:
      - h.#.attn.{c_attn,c_proj}
      - h.#.mlp.{c_fc,c_proj}
    tied: [lm_head]
  openai_privacy_filter:
    like: olmoe
    plain: [layers.#.mlp.router]
    float32: [layers.#.self_attn.sinks]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: stacked
    fails: {}
  opt:
    prefix: model
    linear:
      - decoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - decoder.layers.#.{fc1,fc2}
    tied: [lm_head]
  ovis2:
    like: janus
    parts: [ovis2_vision, qwen2]
    plain:
      - vision_tower.transformer.encoder.layers.#.attention.{k_proj,out_proj,q_proj,v_proj}
      - vision_tower.transformer.encoder.layers.#.ffn.{down_proj,gate_proj,up_proj}
  ovis2_5:
    prefix: model
    parts: [ovis2_5_vision, qwen3]
    linear:
      - "{language_model,llm.model>language_model}.layers.#.mlp.{down_proj,gate_proj,up_proj}"
      - "{language_model,llm.model>language_model}.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
    plain:
      - "{vision_tower,visual_tokenizer.vit.vision_model.encoder>vision_tower}.layers.#.mlp.{fc1,fc2}"
      - "{vision_tower,visual_tokenizer.vit.vision_model.encoder>vision_tower}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}"
    fails: {drops_plain: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]}
  owlv2:
    prefix: owlv2
    parts: [owlv2_text_model, owlv2_vision_model]
    linear:
      - text_model.encoder.layers.#.mlp.{fc1,fc2}
      - text_model.encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    plain:
      - vision_model.encoder.layers.#.mlp.{fc1,fc2}
      - vision_model.encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  owlvit:
    like: owlv2
    prefix: owlvit
    parts: [owlvit_text_model, owlvit_vision_model]
  paddleocr_vl:
    like: qwen2_vl
    parts: [paddleocr_vl_text, paddleocr_vl_vision]
    plain:
      - visual.vision_model.encoder.layers.#.mlp.{fc1,fc2}
      - visual.vision_model.encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    tied: [lm_head]
  paligemma:
    like: llava
    parts: [gemma, siglip_vision_model]
    tied: [lm_head]
  parakeet_ctc:
    prefix: model
    parts: [parakeet_encoder]
    linear:
      - encoder.layers.#.self_attn.{k_proj,o_proj,q_proj,relative_k_proj,v_proj}
      - encoder.layers.#.{feed_forward1,feed_forward2}.{linear1,linear2}
  parakeet_encoder:
    prefix: encoder
    linear:
      - layers.#.self_attn.{k_proj,o_proj,q_proj,relative_k_proj,v_proj}
      - layers.#.{feed_forward1,feed_forward2}.{linear1,linear2}
  parakeet_rnnt: {like: parakeet_ctc}
  parakeet_tdt: {like: parakeet_ctc}
  param2moe:
    prefix: model
    linear:
      - layers.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.{attention>self_attn}.{dense>o_proj,query_key_value>k_proj,query_key_value>q_proj,query_key_value>v_proj}
    plain: [layers.#.mlp.gate]
    tied: [lm_head]
    float32:
      - layers.#.mlp.gate
      - layers.#.mlp.gate.{expert_bias>e_score_correction_bias}
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails:
      expert_scales: [fp8_block, mxfp8a16, mxfp8, w8a8]
      splits_scales: [nvfp4a16, w8a16, w4a16, w4a16_asym]
  pegasus: {like: bart}
  pegasus_x: {like: bart}
  persimmon:
    prefix: model
    linear:
      - layers.#.mlp.{dense_4h_to_h,dense_h_to_4h}
      - layers.#.self_attn.{dense,query_key_value}
  phi:
    prefix: model
    linear:
      - layers.#.mlp.{fc1,fc2}
      - layers.#.self_attn.{dense,k_proj,q_proj,v_proj}
  phi3:
    prefix: model
    linear:
      - layers.#.mlp.{down_proj,gate_up_proj}
      - layers.#.self_attn.{o_proj,qkv_proj}
  phi4_multimodal:
    like: phi3
    parts: [phi4_multimodal_audio, phi4_multimodal_vision]
    plain:
      - embed_tokens_extend.audio_embed.encoder.encoders.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - embed_tokens_extend.audio_embed.encoder.encoders.#.{feed_forward_in,feed_forward_out}.{down_proj,gate_up_proj}
      - embed_tokens_extend.image_embed.img_processor.encoder.layers.#.mlp.{fc1,fc2}
      - embed_tokens_extend.image_embed.img_processor.encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
  phimoe:
    like: olmoe
    plain:
      - layers.#.{block_sparse_moe>mlp}.{gate>router}
    experts:
      modules: ["layers.#.{block_sparse_moe>mlp}.experts"]
      loaded: merged
      stacks: {down_proj: [w2], gate_up_proj: [w1, w3]}
  pixio:
    like: vit
    prefix: pixio
  pixtral:
    prefix: vision_encoder
    linear:
      - transformer.layers.#.attention.{k_proj,o_proj,q_proj,v_proj}
      - transformer.layers.#.feed_forward.{down_proj,gate_proj,up_proj}
  plbart: {like: bart}
  pocket_tts_audio_tokenizer:
    prefix: pocket_tts_audio_tokenizer
    linear:
      - decoder.decoder_transformer.layers.#.mlp.{fc1,fc2}
      - decoder.decoder_transformer.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - encoder.encoder_transformer.layers.#.mlp.{fc1,fc2}
      - encoder.encoder_transformer.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
  pocket_tts_audio_tokenizer_encoder: {like: mimi_encoder}
  poolformer: {prefix: poolformer}
  pop2piano:
    like: mt5
    tied: []
  pp_chart2table:
    like: llava
    parts: [pp_chart2table_vision, qwen2]
    plain:
      - vision_tower.layers.#.attn.{proj,qkv}
      - vision_tower.layers.#.mlp.{lin1,lin2}
    tied: [lm_head]
  pp_formulanet:
    prefix: model
    parts: [pp_formulanet_text, pp_formulanet_vision]
    linear:
      - decoder.layers.#.{encoder_attn,self_attn}.{k_proj,out_proj,q_proj,v_proj}
      - decoder.layers.#.{fc1,fc2}
      - encoder.layers.#.attn.{proj,qkv}
      - encoder.layers.#.mlp.{lin1,lin2}
  pp_lcnet: {prefix: model}
  pp_ocrv5_mobile_det:
    prefix: model
    parts: [pp_lcnet_v3]
  pp_ocrv6_small_rec:
    prefix: model
    parts: [pp_lcnet_v4]
  pp_ocrv6_tiny_rec:
    prefix: model
    parts: [pp_lcnet_v4]
  prompt_depth_anything:
    like: depth_anything
    prefix: prompt_depth_anything
  prophetnet:
    prefix: prophetnet
    linear:
      - decoder.layers.#.cross_attn.{key_proj,out_proj,query_proj,value_proj}
      - decoder.layers.#.self_attn.{key_proj,out_proj,query_proj,relative_pos_embeddings,value_proj}
      - encoder.layers.#.self_attn.{key_proj,out_proj,query_proj,value_proj}
      - "{decoder,encoder}.layers.#.feed_forward.{intermediate,output}"
    tied: [lm_head]
  pvt:
    prefix: pvt
    linear:
      - encoder.block.#.#.attention.output.dense
      - encoder.block.#.#.attention.self.{key,query,value}
      - encoder.block.#.#.mlp.{dense1,dense2}
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  pvt_v2:
    prefix: pvt_v2
    linear:
      - encoder.layers.#.blocks.#.attention.{key,proj,query,value}
      - encoder.layers.#.blocks.#.mlp.{dense1,dense2}
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  qianfan_ocr:
    prefix: model
    parts: [qianfan_ocr_vision, qwen3]
    linear:
      - language_model.{encoder.layers>layers,model.encoder.layers>layers}.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.{encoder.layers>layers,model.encoder.layers>layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - vision_tower.{encoder.layers>layers}.#.mlp.{fc1,fc2}
      - vision_tower.{encoder.layers>layers}.#.{attn>attention}.{proj>projection_layer,qkv>k_proj,qkv>q_proj,qkv>v_proj}
      - "{vision_model.encoder>vision_tower}.layers.#.mlp.{fc1,fc2}"
      - "{vision_model.encoder>vision_tower}.layers.#.{attn>attention}.{proj>projection_layer,qkv>k_proj,qkv>q_proj,qkv>v_proj}"
    fails: {cannot_split: [fp8_dynamic, fp8_block, nvfp4a16, mxfp4a16, mxfp4, mxfp8a16, mxfp8, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]}
  qianfan_ocr_vision:
    prefix: vision_model
    linear:
      - layers.#.attention.{k_proj,projection_layer,q_proj,v_proj}
      - layers.#.mlp.{fc1,fc2}
  qwen2: {like: llama}
  qwen2_5_omni_thinker:
    prefix: model
    parts: [qwen2_5_omni_audio_encoder, qwen2_5_omni_text, qwen2_5_omni_vision_encoder]
    linear:
      - "{language_model,thinker.language_model>language_model}.layers.#.mlp.{down_proj,gate_proj,up_proj}"
      - "{language_model,thinker.language_model>language_model}.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
      - "{layers>language_model.layers}.#.mlp.{down_proj,gate_proj,up_proj}"
      - "{layers>language_model.layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
    plain:
      - "{audio_tower,thinker.audio_tower>audio_tower}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}"
      - "{audio_tower,thinker.audio_tower>audio_tower}.layers.#.{fc1,fc2}"
      - "{thinker.visual>visual,visual}.blocks.#.attn.{k,proj,q,v}"
      - "{thinker.visual>visual,visual}.blocks.#.mlp.{down_proj,gate_proj,up_proj}"
  qwen2_5_vl:
    like: qwen2_vl
    parts: [qwen2_5_vl_text, qwen2_5_vl_vision]
    plain:
      - visual.blocks.#.attn.{proj,qkv}
      - visual.blocks.#.mlp.{down_proj,gate_proj,up_proj}
  qwen2_5_vl_text: {like: llama}
  qwen2_audio:
    like: llava
    parts: [qwen2, qwen2_audio_encoder]
    plain:
      - audio_tower.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - audio_tower.layers.#.{fc1,fc2}
  qwen2_audio_encoder:
    like: xglm
    tied: []
  qwen2_moe:
    prefix: model
    linear:
      - layers.#.mlp.shared_expert.{down_proj,gate_proj,up_proj}
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - layers.#.mlp.{gate,shared_expert_gate}
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  qwen2_vl:
    prefix: model
    parts: [qwen2_vl_text, qwen2_vl_vision]
    linear:
      - language_model.layers.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - "{layers>language_model.layers}.#.mlp.{down_proj,gate_proj,up_proj}"
      - "{layers>language_model.layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
    plain:
      - visual.blocks.#.attn.{proj,qkv}
      - visual.blocks.#.mlp.{fc1,fc2}
  qwen2_vl_text: {like: llama}
  qwen3: {like: llama}
  qwen3_5:
    prefix: model
    parts: [qwen3_5_text, qwen3_5_vision]
    linear:
      - language_model.layers.#.linear_attn.{in_proj_a,in_proj_b,in_proj_qkv,in_proj_z,out_proj}
      - language_model.layers.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - visual.blocks.#.attn.{proj,qkv}
      - visual.blocks.#.mlp.{linear_fc1,linear_fc2}
  qwen3_5_moe:
    prefix: model
    parts: [qwen3_5_moe_text, qwen3_5_moe_vision]
    linear:
      - language_model.layers.#.linear_attn.{in_proj_a,in_proj_b,in_proj_qkv,in_proj_z,out_proj}
      - language_model.layers.#.mlp.shared_expert.{down_proj,gate_proj,up_proj}
      - language_model.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - language_model.layers.#.mlp.{gate,shared_expert_gate}
      - visual.blocks.#.attn.{proj,qkv}
      - visual.blocks.#.mlp.{linear_fc1,linear_fc2}
    experts:
      modules: [language_model.layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  qwen3_5_moe_text:
    prefix: model
    linear:
      - "{language_model.layers>layers,layers}.#.linear_attn.{in_proj_a,in_proj_b,in_proj_qkv,in_proj_z,out_proj}"
      - "{language_model.layers>layers,layers}.#.mlp.shared_expert.{down_proj,gate_proj,up_proj}"
      - "{language_model.layers>layers,layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
    plain:
      - "{language_model.layers>layers,layers}.#.mlp.{gate,shared_expert_gate}"
    experts:
      modules: ["{language_model.layers>layers,layers}.#.mlp.experts"]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  qwen3_5_text:
    prefix: model
    linear:
      - "{language_model.layers>layers,layers}.#.linear_attn.{in_proj_a,in_proj_b,in_proj_qkv,in_proj_z,out_proj}"
      - "{language_model.layers>layers,layers}.#.mlp.{down_proj,gate_proj,up_proj}"
      - "{language_model.layers>layers,layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
  qwen3_asr:
    like: janus
    parts: [qwen3, qwen3_asr_encoder]
    plain:
      - audio_tower.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - audio_tower.layers.#.{fc1,fc2}
  qwen3_moe:
    like: llama
    plain: [layers.#.mlp.gate]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  qwen3_next:
    prefix: model
    linear:
      - layers.#.linear_attn.{in_proj_ba,in_proj_qkvz,out_proj}
      - layers.#.mlp.shared_expert.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - layers.#.mlp.{gate,shared_expert_gate}
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  qwen3_omni_moe_thinker:
    prefix: model
    parts: [qwen3_omni_moe_audio_encoder, qwen3_omni_moe_text, qwen3_omni_moe_vision_encoder]
    linear:
      - "{language_model,thinker.language_model>language_model}.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
      - "{layers>language_model.layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
    plain:
      - "{audio_tower,thinker.audio_tower>audio_tower}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}"
      - "{audio_tower,thinker.audio_tower>audio_tower}.layers.#.{fc1,fc2}"
      - "{language_model,thinker.language_model>language_model}.layers.#.mlp.gate"
      - "{layers>language_model.layers}.#.mlp.gate"
      - "{thinker.visual>visual,visual}.blocks.#.attn.{proj,qkv}"
      - "{thinker.visual>visual,visual}.blocks.#.mlp.{linear_fc1,linear_fc2}"
      - "{thinker.visual>visual,visual}.merger_list.#.mlp.#"
    experts:
      modules: ["{language_model,thinker.language_model>language_model}.layers.#.mlp.experts", "{layers>language_model.layers}.#.mlp.experts"]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  qwen3_vl:
    like: janus
    parts: [qwen3_vl_text, qwen3_vl_vision]
    plain:
      - visual.blocks.#.attn.{proj,qkv}
      - visual.blocks.#.mlp.{linear_fc1,linear_fc2}
      - visual.deepstack_merger_list.#.{linear_fc1,linear_fc2}
    tied: []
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
  qwen3_vl_moe_text:
    like: olmoe
    experts:
      modules: [layers.#.mlp.experts]
      loaded: stacked
      stacks: {gate_up_proj: [gate_proj, up_proj], down_proj: [down_proj]}
    fails: {}
  qwen3_vl_text: {like: llama}
  qwen4:
    prefix: model
    parts: [qwen4_text, qwen4_vision]
    linear:
      - language_model.layers.#.linear_attn.{in_proj_a,in_proj_b,in_proj_qkv,in_proj_z,out_proj}
      - language_model.layers.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.layers.#.self_attn.indexer.index_qk_proj
      - language_model.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - language_model.layers.#.{attn_hyper_connection,mlp_hyper_connection}.{block_inject_weight,input_mix_weight_down,input_mix_weight_up}
    plain:
      - visual.blocks.#.attn.{proj,qkv}
      - visual.blocks.#.mlp.{linear_fc1,linear_fc2}
  qwen4_moe:
    prefix: model
    parts: [qwen4_moe_text, qwen4_moe_vision]
    linear:
      - language_model.layers.#.linear_attn.{in_proj_a,in_proj_b,in_proj_qkv,in_proj_z,out_proj}
      - language_model.layers.#.mlp.shared_expert.{down_proj,gate_proj,up_proj}
      - language_model.layers.#.self_attn.indexer.index_qk_proj
      - language_model.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - language_model.layers.#.{attn_hyper_connection,mlp_hyper_connection}.{block_inject_weight,input_mix_weight_down,input_mix_weight_up}
    plain:
      - language_model.layers.#.mlp.{gate,shared_expert_gate}
      - visual.blocks.#.attn.{proj,qkv}
      - visual.blocks.#.mlp.{linear_fc1,linear_fc2}
    experts:
      modules: [language_model.layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  qwen4_moe_text:
    prefix: model
    linear:
      - "{language_model.layers>layers,layers}.#.linear_attn.{in_proj_a,in_proj_b,in_proj_qkv,in_proj_z,out_proj}"
      - "{language_model.layers>layers,layers}.#.mlp.shared_expert.{down_proj,gate_proj,up_proj}"
      - "{language_model.layers>layers,layers}.#.self_attn.indexer.index_qk_proj"
      - "{language_model.layers>layers,layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
      - "{language_model.layers>layers,layers}.#.{attn_hyper_connection,mlp_hyper_connection}.{block_inject_weight,input_mix_weight_down,input_mix_weight_up}"
    plain:
      - "{language_model.layers>layers,layers}.#.mlp.{gate,shared_expert_gate}"
    experts:
      modules: ["{language_model.layers>layers,layers}.#.mlp.experts"]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  qwen4_text:
    prefix: model
    linear:
      - "{language_model.layers>layers,layers}.#.linear_attn.{in_proj_a,in_proj_b,in_proj_qkv,in_proj_z,out_proj}"
      - "{language_model.layers>layers,layers}.#.mlp.{down_proj,gate_proj,up_proj}"
      - "{language_model.layers>layers,layers}.#.self_attn.indexer.index_qk_proj"
      - "{language_model.layers>layers,layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
      - "{language_model.layers>layers,layers}.#.{attn_hyper_connection,mlp_hyper_connection}.{block_inject_weight,input_mix_weight_down,input_mix_weight_up}"
  radio:
    prefix: model
    linear:
      - "{radio_model.model.blocks>encoder.layer}.#.mlp.{fc1,fc2}"
      - "{radio_model.model.blocks>encoder.layer}.#.{attn>attention}.{proj>o_proj,qkv>k_proj,qkv>q_proj,qkv>v_proj}"
    fails:
      reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16]
      splits_scales: [w8a16, w4a16, w4a16_asym]
  recurrent_gemma:
    prefix: model
    linear:
      - layers.#.mlp_block.{down_proj,gate_proj,up_proj}
      - layers.#.temporal_block.{linear_out,linear_x,linear_y}
    tied: [lm_head]
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  regnet: {prefix: regnet}
  rembert:
    like: bert
    prefix: rembert
    tied: []
  resnet: {prefix: resnet}
  roberta:
    like: bert
    prefix: roberta
    tied: [lm_head.decoder]
  roberta-prelayernorm:
    like: bert
    prefix: roberta_prelayernorm
    tied: [lm_head.decoder]
  roc_bert:
    like: bert
    prefix: roc_bert
  roformer:
    like: bert
    prefix: roformer
  rwkv:
    prefix: rwkv
    linear:
      - blocks.#.attention.{key,output,receptance,value}
      - blocks.#.feed_forward.{key,receptance,value}
    not_float16:
      - blocks.#.attention.{time_decay,time_first}
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  sam3:
    prefix: detector_model
    parts: [clip_text_model, sam3_detr_decoder, sam3_detr_encoder, sam3_geometry_encoder, sam3_mask_decoder, sam3_vision_model, sam3_vit_model]
    linear:
      - detr_decoder.layers.#.{self_attn,text_cross_attn,vision_cross_attn}.{k_proj,o_proj,q_proj,v_proj}
      - text_encoder.text_model.{encoder,text_model.encoder>encoder}.layers.#.mlp.{fc1,fc2}
      - text_encoder.text_model.{encoder,text_model.encoder>encoder}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - "{detr_decoder,detr_encoder,geometry_encoder}.layers.#.mlp.{fc1,fc2}"
      - "{detr_encoder,geometry_encoder}.layers.#.{cross_attn,self_attn}.{k_proj,o_proj,q_proj,v_proj}"
    plain:
      - vision_encoder.backbone.layers.#.attention.{k_proj,o_proj,q_proj,v_proj}
      - vision_encoder.backbone.layers.#.mlp.{fc1,fc2}
  sam3_lite_text:
    prefix: detector_model
    parts: [sam3_lite_text_detr_decoder, sam3_lite_text_detr_encoder, sam3_lite_text_geometry_encoder, sam3_lite_text_mask_decoder, sam3_lite_text_text_model, sam3_vision_model, sam3_vit_model]
    linear:
      - detr_decoder.layers.#.{self_attn,text_cross_attn,vision_cross_attn}.{k_proj,o_proj,q_proj,v_proj}
      - "{detr_decoder,detr_encoder,geometry_encoder}.layers.#.mlp.{fc1,fc2}"
      - "{detr_encoder,geometry_encoder}.layers.#.{cross_attn,self_attn}.{k_proj,o_proj,q_proj,v_proj}"
    plain:
      - vision_encoder.backbone.layers.#.attention.{k_proj,o_proj,q_proj,v_proj}
      - vision_encoder.backbone.layers.#.mlp.{fc1,fc2}
  sam3_lite_text_text_model: {prefix: model}
  sam3_tracker:
    prefix: sam3_tracker
    parts: [sam3_tracker_mask_decoder, sam3_tracker_prompt_encoder, sam3_vision_model, sam3_vit_model]
    linear:
      - "{tracker_model.mask_decoder>mask_decoder}.output_hypernetworks_mlps.#.layers.#"
      - "{tracker_model.mask_decoder>mask_decoder}.output_hypernetworks_mlps.#.{proj_in,proj_out}"
      - "{tracker_model.mask_decoder>mask_decoder}.transformer.layers.#.mlp.{proj_in,proj_out}"
      - "{tracker_model.mask_decoder>mask_decoder}.transformer.layers.#.{cross_attn_image_to_token,cross_attn_token_to_image,self_attn}.{k_proj,o_proj,q_proj,v_proj}"
    plain:
      - "{tracker_model.detector_model.vision_encoder>vision_encoder}.backbone.layers.#.attention.{k_proj,o_proj,q_proj,v_proj}"
      - "{tracker_model.detector_model.vision_encoder>vision_encoder}.backbone.layers.#.mlp.{fc1,fc2}"
  sam3_vision_model:
    prefix: sam3
    parts: [sam3_vit_model]
    linear:
      - backbone.layers.#.attention.{k_proj,o_proj,q_proj,v_proj}
      - backbone.layers.#.mlp.{fc1,fc2}
  sam3_vit_model:
    prefix: sam3
    linear:
      - layers.#.attention.{k_proj,o_proj,q_proj,v_proj}
      - layers.#.mlp.{fc1,fc2}
  sam_hq_vision_model:
    like: sam_vision_model
    prefix: sam_hq
  sam_vision_model:
    prefix: sam
    linear:
      - vision_encoder.layers.#.attn.{proj,qkv}
      - vision_encoder.layers.#.mlp.{lin1,lin2}
  sarvam_mla:
    prefix: model
    linear:
      - layers.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{kv_a_proj_with_mqa,kv_b_proj,o_proj,q_proj}
    plain: [layers.#.mlp.gate]
    float32: [layers.#.mlp.gate, layers.#.mlp.gate.e_score_correction_bias]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails: {expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]}
  sarvam_moe:
    like: param2moe
    tied: []
  seamless_m4t:
    prefix: seamless_m4t
    linear:
      - text_decoder.layers.#.{cross_attention,self_attn}.{k_proj,out_proj,q_proj,v_proj}
      - text_encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - "{text_decoder,text_encoder}.layers.#.ffn.{fc1,fc2}"
    tied: [lm_head]
  seamless_m4t_v2:
    like: seamless_m4t
    prefix: seamless_m4t_v2
  seed_oss: {like: llama}
  segformer:
    prefix: segformer
    linear:
      - "{encoder.block>stages}.#.{#>blocks}.{attention>#}.{output>attention}.{dense>o_proj}"
      - "{encoder.block>stages}.#.{#>blocks}.{attention>#}.{self>attention}.{key>k_proj,query>q_proj,value>v_proj}"
      - "{encoder>stages}.{block>#}.{#>blocks}.#.mlp.{dense1>fc1,dense2>fc2}"
  sew:
    like: wav2vec2
    prefix: sew
  sew-d:
    prefix: sew_d
    linear:
      - encoder.encoder.layer.#.attention.output.dense
      - encoder.encoder.layer.#.attention.self.{key_proj,query_proj,value_proj}
      - encoder.encoder.layer.#.{intermediate,output}.dense
  shieldgemma2:
    prefix: model
    parts: [gemma3_text, siglip_vision_model]
    plain:
      - vision_tower.encoder.layers.#.mlp.{fc1,fc2}
      - vision_tower.encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    tied:
      - language_model.layers.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - lm_head
  siglip:
    like: clip
    prefix: siglip
    parts: [siglip_text_model, siglip_vision_model]
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  siglip_vision_model:
    like: smolvlm_vision
    prefix: vision_model
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  smollm3:
    like: llama
    tied: [lm_head]
  smolvlm:
    prefix: model
    parts: [llama, smolvlm_vision]
    linear:
      - text_model.layers.#.mlp.{down_proj,gate_proj,up_proj}
      - text_model.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - vision_model.encoder.layers.#.mlp.{fc1,fc2}
      - vision_model.encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
  smolvlm_vision:
    prefix: model
    linear:
      - encoder.layers.#.mlp.{fc1,fc2}
      - encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
  solar_open:
    like: kolibri1
    float32: [layers.#.mlp.gate, layers.#.mlp.gate.e_score_correction_bias]
  speech-encoder-decoder:
    prefix: speech_encoder_decoder
    parts: [bert, wav2vec2]
    linear:
      - decoder.bert.encoder.layer.#.{attention,crossattention}.output.dense
      - decoder.bert.encoder.layer.#.{attention,crossattention}.self.{key,query,value}
      - decoder.bert.encoder.layer.#.{intermediate,output}.dense
      - encoder.encoder.layers.#.attention.{k_proj,out_proj,q_proj,v_proj}
      - encoder.encoder.layers.#.feed_forward.{intermediate_dense,output_dense}
    tied: [decoder.cls.predictions.decoder]
  speech_to_text: {like: bart}
  speecht5:
    prefix: speecht5
    linear:
      - decoder.wrapped_decoder.layers.#.feed_forward.{intermediate_dense,output_dense}
      - decoder.wrapped_decoder.layers.#.{encoder_attn,self_attn}.{k_proj,out_proj,q_proj,v_proj}
      - encoder.wrapped_encoder.layers.#.attention.{k_proj,out_proj,q_proj,v_proj}
      - encoder.wrapped_encoder.layers.#.feed_forward.{intermediate_dense,output_dense}
    tied: [text_decoder_postnet.lm_head]
  splinter:
    like: bert
    prefix: splinter
    tied: []
  squeezebert:
    prefix: transformer
    tied: [cls.predictions.decoder]
  stablelm: {like: llama}
  starcoder2:
    prefix: model
    linear:
      - layers.#.mlp.{c_fc,c_proj}
      - layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    tied: [lm_head]
  step3p7:
    prefix: model
    parts: [step3p5, step3p5_vision]
    linear:
      - language_model.layers.#.self_attn.{g_proj,k_proj,o_proj,q_proj,v_proj}
      - language_model.layers.#.{mlp,share_expert>mlp.shared_experts}.{down_proj,gate_proj,up_proj}
      - "{layers>language_model.layers}.#.self_attn.{g_proj,k_proj,o_proj,q_proj,v_proj}"
      - "{layers>language_model.layers}.#.{mlp,share_expert>mlp.shared_experts}.{down_proj,gate_proj,up_proj}"
    plain:
      - language_model.layers.#.{moe>mlp}.gate
      - vision_model.{transformer.resblocks>layers}.#.mlp.{c_fc>fc1,c_proj>fc2}
      - vision_model.{transformer.resblocks>layers}.#.{attn>self_attn}.out_proj
      - "{layers>language_model.layers}.#.{moe>mlp}.gate"
    tied:
      - vision_model.layers.#.self_attn.{k_proj,q_proj,v_proj}
    experts:
      modules: ["language_model.layers.#.{moe>mlp}.{down_proj>experts,gate_proj>experts,up_proj>experts}", "{layers>language_model.layers}.#.{moe>mlp}.{down_proj>experts,gate_proj>experts,up_proj>experts}"]
      loaded: stacked
    fails: {expert_scales: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]}
  swiftformer:
    prefix: swiftformer
    linear:
      - encoder.network.#.blocks.#.attn.{final,proj,to_key,to_query}
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  swin:
    prefix: swin
    linear:
      - encoder.layers.#.blocks.#.attention.{output.dense>o_proj,self.key>k_proj,self.query>q_proj,self.value>v_proj}
      - encoder.layers.#.blocks.#.{intermediate>mlp}.{dense>fc1}
      - encoder.layers.#.blocks.#.{output>mlp}.{dense>fc2}
      - encoder.layers.#.downsample.reduction
  swinv2:
    prefix: swinv2
    linear:
      - encoder.layers.#.blocks.#.attention.output.dense
      - encoder.layers.#.blocks.#.attention.self.continuous_position_bias_mlp.#
      - encoder.layers.#.blocks.#.attention.self.{key,query,value}
      - encoder.layers.#.blocks.#.{intermediate,output}.dense
      - encoder.layers.#.downsample.reduction
  switch_transformers:
    prefix: switch_transformers
    linear:
      - decoder.block.#.layer.#.{EncDecAttention,SelfAttention}.{k,o,q,v}
      - encoder.block.#.layer.#.SelfAttention.{k,o,q,v}
      - "{decoder,encoder}.block.#.layer.#.mlp.experts.{expert_0,expert_1,expert_2,expert_3}.{wi,wo}"
      - "{decoder,encoder}.block.#.layer.#.mlp.{wi,wo}"
    plain:
      - "{decoder,encoder}.block.#.layer.#.SelfAttention.relative_attention_bias"
      - "{decoder,encoder}.block.#.layer.#.mlp.router.classifier"
    tied: [lm_head]
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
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
  t5gemma:
    prefix: model
    parts: [t5_gemma_module]
    linear:
      - decoder.layers.#.{cross_attn,self_attn}.{k_proj,o_proj,q_proj,v_proj}
      - encoder.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - "{decoder,encoder}.layers.#.mlp.{down_proj,gate_proj,up_proj}"
    tied: [lm_head.out_proj]
  t5gemma2:
    prefix: model
    parts: [siglip_vision_model, t5gemma2_decoder, t5gemma2_encoder, t5gemma2_text]
    linear:
      - decoder.layers.#.mlp.{down_proj,gate_proj,up_proj}
      - decoder.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - encoder.{layers>text_model.layers}.#.mlp.{down_proj,gate_proj,up_proj}
      - encoder.{layers>text_model.layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - encoder.vision_tower.{encoder,vision_model.encoder>encoder}.layers.#.mlp.{fc1,fc2}
      - encoder.vision_tower.{encoder,vision_model.encoder>encoder}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    tied: [lm_head.out_proj]
  tapas:
    like: bert
    prefix: tapas
  textnet: {prefix: textnet}
  timesformer:
    prefix: timesformer
    linear:
      - encoder.layer.#.temporal_dense
      - encoder.layer.#.{attention,temporal_attention}.attention.qkv
      - encoder.layer.#.{attention,temporal_attention}.output.dense
      - encoder.layer.#.{intermediate,output}.dense
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  tipsv2:
    prefix: model
    parts: [tipsv2_text_model, tipsv2_vision_model]
    linear:
      - "{text_encoder.text_encoder.transformer.resblocks>text_model.encoder.layers}.#.mlp.{c_fc>fc1,c_proj>fc2}"
      - "{text_encoder.text_encoder.transformer.resblocks>text_model.encoder.layers}.#.{attn>self_attn}.out_proj"
      - "{text_encoder>text_model}.{transformer>encoder}.{resblocks>layers}.#.mlp.{c_fc>fc1,c_proj>fc2}"
      - "{text_encoder>text_model}.{transformer>encoder}.{resblocks>layers}.#.{attn>self_attn}.out_proj"
    plain:
      - "{vision_encoder.blocks>vision_model.encoder.layer}.#.mlp.{c_fc>fc1,c_proj>fc2}"
      - "{vision_encoder.blocks>vision_model.encoder.layer}.#.{attn>attention}.{proj>o_proj,qkv>k_proj,qkv>q_proj,qkv>v_proj}"
      - "{vision_encoder>vision_model}.{vision_encoder>encoder}.{blocks>layer}.#.mlp.{c_fc>fc1,c_proj>fc2}"
      - "{vision_encoder>vision_model}.{vision_encoder>encoder}.{blocks>layer}.#.{attn>attention}.{proj>o_proj,qkv>k_proj,qkv>q_proj,qkv>v_proj}"
    tied:
      - text_model.encoder.layers.#.self_attn.{k_proj,q_proj,v_proj}
    fails: {cannot_split: [fp8_dynamic, fp8_block, nvfp4a16, mxfp4a16, mxfp4, mxfp8a16, mxfp8, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]}
  tipsv2_dpt:
    prefix: backbone
    parts: [tipsv2_vision_model]
    linear:
      - "{vision_encoder.vision_encoder.blocks>encoder.layer}.#.mlp.{c_fc>fc1,c_proj>fc2}"
      - "{vision_encoder.vision_encoder.blocks>encoder.layer}.#.{attn>attention}.{proj>o_proj,qkv>k_proj,qkv>q_proj,qkv>v_proj}"
      - "{vision_encoder>encoder}.{blocks>layer}.#.mlp.{c_fc>fc1,c_proj>fc2}"
      - "{vision_encoder>encoder}.{blocks>layer}.#.{attn>attention}.{proj>o_proj,qkv>k_proj,qkv>q_proj,qkv>v_proj}"
    plain:
      - "{depth_head.reassemble.readout_projects.#>neck.reassemble_stage.readout_projects.#.layers.0,vision_encoder.depth_head.reassemble.readout_projects.#>neck.reassemble_stage.readout_projects.#.layers.0}"
    fails: {cannot_split: [fp8_dynamic, fp8_block, nvfp4a16, mxfp4a16, mxfp4, mxfp8a16, mxfp8, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]}
  tipsv2_text_model:
    prefix: text_model
    linear:
      - "{text_encoder.transformer.resblocks>encoder.layers}.#.mlp.{c_fc>fc1,c_proj>fc2}"
      - "{text_encoder.transformer.resblocks>encoder.layers}.#.{attn>self_attn}.out_proj"
      - "{transformer>encoder}.{resblocks>layers}.#.mlp.{c_fc>fc1,c_proj>fc2}"
      - "{transformer>encoder}.{resblocks>layers}.#.{attn>self_attn}.out_proj"
    tied:
      - encoder.layers.#.self_attn.{k_proj,q_proj,v_proj}
  tipsv2_vision_model:
    prefix: vision_model
    linear:
      - "{blocks>encoder.layer}.#.mlp.{c_fc>fc1,c_proj>fc2}"
      - "{blocks>encoder.layer}.#.{attn>attention}.{proj>o_proj,qkv>k_proj,qkv>q_proj,qkv>v_proj}"
      - "{vision_encoder>encoder}.{blocks>layer}.#.mlp.{c_fc>fc1,c_proj>fc2}"
      - "{vision_encoder>encoder}.{blocks>layer}.#.{attn>attention}.{proj>o_proj,qkv>k_proj,qkv>q_proj,qkv>v_proj}"
    fails: {cannot_split: [fp8_dynamic, fp8_block, nvfp4a16, mxfp4a16, mxfp4, mxfp8a16, mxfp8, mxfp6a16, w8a16, w8a8, w4a16, w4a16_asym]}
  trocr:
    prefix: model
    linear:
      - decoder.layers.#.{encoder_attn,self_attn}.{k_proj,out_proj,q_proj,v_proj}
      - decoder.layers.#.{fc1,fc2}
    tied: [output_projection]
  ultrabert:
    prefix: model
    linear:
      - "{layers,ultrabert.layers>layers,ultrabert.ultrabert.layers>layers}.#.mlp.{down_proj,gate_proj,up_proj}"
      - "{layers,ultrabert.layers>layers,ultrabert.ultrabert.layers>layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
  ultravbert:
    prefix: model
    parts: [siglip_vision_model, ultrabert]
    linear:
      - text_model.{layers,ultrabert.layers>layers}.#.mlp.{down_proj,gate_proj,up_proj}
      - text_model.{layers,ultrabert.layers>layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - vision_model.{encoder,vision_model.encoder>encoder}.layers.#.mlp.{fc1,fc2}
      - vision_model.{encoder,vision_model.encoder>encoder}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
  umt5: {like: mt5}
  unispeech:
    like: wav2vec2
    prefix: unispeech
  unispeech-sat:
    like: wav2vec2
    prefix: unispeech_sat
  univnet: {}
  unlimited_ocr:
    prefix: model
    parts: [unlimited_ocr_sam_vision_model, unlimited_ocr_text, unlimited_ocr_vision, unlimited_ocr_vision_encoder]
    linear:
      - "{layers>language_model.layers}.#.mlp.shared_experts.{down_proj,gate_proj,up_proj}"
      - "{layers>language_model.layers}.#.mlp.{down_proj,gate_proj,up_proj}"
      - "{layers>language_model.layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}"
    plain:
      - "{layers>language_model.layers}.#.mlp.gate"
      - "{sam_model.blocks>vision_tower.sam_encoder.layers}.#.attn.{proj,qkv}"
      - "{sam_model.blocks>vision_tower.sam_encoder.layers}.#.mlp.{lin1,lin2}"
      - "{vision_model.transformer>vision_tower.vision_encoder.encoder}.layers.#.mlp.{fc1,fc2}"
      - "{vision_model.transformer>vision_tower.vision_encoder.encoder}.layers.#.self_attn.{out_proj,qkv_proj>k_proj,qkv_proj>q_proj,qkv_proj>v_proj}"
    float32:
      - "{layers>language_model.layers}.#.mlp.gate"
    experts:
      modules: ["{layers>language_model.layers}.#.mlp.experts"]
      loaded: merged
      stacks: {down_proj: [down_proj], gate_up_proj: [gate_proj, up_proj]}
    fails:
      expert_scales: [fp8_block, nvfp4a16, mxfp8a16, mxfp8, w8a8, w4a16_asym]
      misses_experts: [renamed]
  vaultgemma:
    like: llama
    tied: [lm_head]
  video_llama_3:
    like: janus
    parts: [qwen2, video_llama_3_vision]
    plain:
      - vision_model.encoder.layers.#.mlp.{fc1,fc2}
      - vision_model.encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
    tied: []
  video_llava:
    like: llava
    plain:
      - "{image_tower,video_tower}.{encoder,vision_model.encoder>encoder}.layers.#.mlp.{fc1,fc2}"
      - "{image_tower,video_tower}.{encoder,vision_model.encoder>encoder}.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}"
  videomae:
    like: vilt
    prefix: videomae
  videoprism:
    prefix: model
    parts: [videoprism_text_model, videoprism_vision_model]
    linear:
      - text_model.layers.#.attention.{k_proj,o_proj,q_proj,v_proj}
      - text_model.layers.#.mlp.{fc1,fc2}
    plain:
      - video_model.auxiliary_layers.#.attention.{k_proj,o_proj,q_proj,v_proj}
      - video_model.auxiliary_layers.#.mlp.{fc1,fc2}
      - video_model.vision_model.{spatial_layers,temporal_layers}.#.attention.{k_proj,o_proj,q_proj,v_proj}
      - video_model.vision_model.{spatial_layers,temporal_layers}.#.mlp.{fc1,fc2}
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  videoprism_vision_model:
    prefix: vision_model
    linear:
      - "{spatial_layers,temporal_layers}.#.attention.{k_proj,o_proj,q_proj,v_proj}"
      - "{spatial_layers,temporal_layers}.#.mlp.{fc1,fc2}"
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  vilt:
    prefix: vilt
    linear:
      - encoder.layer.#.attention.attention.{key,query,value}
      - encoder.layer.#.attention.output.dense
      - encoder.layer.#.{intermediate,output}.dense
  vipllava: {like: llava}
  vision-encoder-decoder:
    prefix: vision_encoder_decoder
    parts: [trocr, vit]
    linear:
      - decoder.model.decoder.layers.#.{encoder_attn,self_attn}.{k_proj,out_proj,q_proj,v_proj}
      - decoder.model.decoder.layers.#.{fc1,fc2}
      - encoder.{encoder.layer>layers}.#.attention.{attention.key>k_proj,attention.query>q_proj,attention.value>v_proj,output.dense>o_proj}
      - encoder.{encoder.layer>layers}.#.{intermediate>mlp}.{dense>fc1}
      - encoder.{encoder.layer>layers}.#.{output>mlp}.{dense>fc2}
    tied: [decoder.output_projection]
  vision-text-dual-encoder:
    like: chinese_clip
    prefix: vision_text_dual_encoder
    parts: [bert, vit]
    plain:
      - vision_model.{encoder.layer>layers}.#.attention.{attention.key>k_proj,attention.query>q_proj,attention.value>v_proj,output.dense>o_proj}
      - vision_model.{encoder.layer>layers}.#.{intermediate>mlp}.{dense>fc1}
      - vision_model.{encoder.layer>layers}.#.{output>mlp}.{dense>fc2}
  visual_bert:
    like: bert
    prefix: visual_bert
    tied: []
  vit:
    prefix: vit
    linear:
      - "{encoder.layer>layers}.#.attention.{attention.key>k_proj,attention.query>q_proj,attention.value>v_proj,output.dense>o_proj}"
      - "{encoder.layer>layers}.#.{intermediate>mlp}.{dense>fc1}"
      - "{encoder.layer>layers}.#.{output>mlp}.{dense>fc2}"
  vit_mae: {like: vit}
  vit_msn: {like: vit}
  vitdet:
    prefix: vitdet
    linear:
      - encoder.layer.#.attention.{proj,qkv}
      - encoder.layer.#.mlp.{fc1,fc2}
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  vivit:
    like: vit
    prefix: vivit
  vjepa2:
    prefix: vjepa2
    linear:
      - pooler.self_attention_layers.#.mlp.{fc1,fc2}
      - pooler.self_attention_layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - "{encoder,predictor}.layer.#.attention.{key,proj,query,value}"
      - "{encoder,predictor}.layer.#.mlp.{fc1,fc2}"
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  voxtral:
    like: llava
    parts: [llama, voxtral_encoder]
    plain:
      - audio_tower.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - audio_tower.layers.#.{fc1,fc2}
    float32: [audio_tower.embed_positions]
  voxtral_encoder:
    like: xglm
    tied: []
  voxtral_realtime:
    prefix: model
    parts: [voxtral_realtime_encoder, voxtral_realtime_text]
    linear:
      - language_model.{model.layers>layers}.#.ada_rms_norm.{linear1,linear2}
      - language_model.{model.layers>layers}.#.mlp.{down_proj,gate_proj,up_proj}
      - language_model.{model.layers>layers}.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    plain:
      - audio_tower.layers.#.mlp.{down_proj,gate_proj,up_proj}
      - audio_tower.layers.#.self_attn.{k_proj,o_proj,q_proj,v_proj}
    tied: [lm_head]
  voxtral_realtime_encoder: {like: llama}
  wav2vec2:
    prefix: wav2vec2
    linear:
      - encoder.layers.#.attention.{k_proj,out_proj,q_proj,v_proj}
      - encoder.layers.#.feed_forward.{intermediate_dense,output_dense}
  wav2vec2-bert:
    prefix: wav2vec2_bert
    linear:
      - encoder.layers.#.self_attn.{linear_k,linear_out,linear_q,linear_v}
      - encoder.layers.#.{ffn1,ffn2}.{intermediate_dense,output_dense}
    plain: [encoder.layers.#.self_attn.distance_embedding]
  wav2vec2-conformer:
    prefix: wav2vec2_conformer
    linear:
      - encoder.layers.#.self_attn.{linear_k,linear_out,linear_pos,linear_q,linear_v}
      - encoder.layers.#.{ffn1,ffn2}.{intermediate_dense,output_dense}
  wavlm:
    prefix: wavlm
    linear:
      - encoder.layers.#.attention.{gru_rel_pos_linear,k_proj,out_proj,q_proj,v_proj}
      - encoder.layers.#.feed_forward.{intermediate_dense,output_dense}
    plain: [encoder.layers.#.attention.rel_attn_embed]
  whisper:
    like: bart
    tied: [proj_out]
  xclip:
    prefix: x_clip
    parts: [xclip_text_model, xclip_vision_model]
    linear:
      - prompts_generator.decoder.#.cross_attn.{k_proj,proj,q_proj,v_proj}
      - prompts_generator.decoder.#.mlp.#
      - "{mit,text_model}.encoder.layers.#.mlp.{fc1,fc2}"
      - "{mit,text_model}.encoder.layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}"
    plain:
      - vision_model.encoder.layers.#.message_fc
      - vision_model.encoder.layers.#.mlp.{fc1,fc2}
      - vision_model.encoder.layers.#.{message_attn,self_attn}.{k_proj,out_proj,q_proj,v_proj}
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  xglm:
    prefix: model
    linear:
      - layers.#.self_attn.{k_proj,out_proj,q_proj,v_proj}
      - layers.#.{fc1,fc2}
    tied: [lm_head]
  xlm:
    prefix: transformer
    linear:
      - attentions.#.{k_lin,out_lin,q_lin,v_lin}
      - ffns.#.{lin1,lin2}
    tied: [pred_layer.proj]
  xlm-roberta:
    like: bert
    prefix: roberta
    tied: [lm_head.decoder]
  xlm-roberta-xl:
    like: bert
    prefix: roberta
    tied: [lm_head.decoder]
  xlnet:
    prefix: transformer
    linear:
      - layer.#.ff.{layer_1,layer_2}
    tied: [lm_loss]
    fails: {mixes_dtypes: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, mxfp8a16, mxfp8]}
  xlstm:
    prefix: backbone
    linear:
      - blocks.#.ffn.{proj_down,proj_up,proj_up_gate}
      - blocks.#.mlstm_layer.{fgate_preact,igate_preact,k,ogate_preact,out_proj,q,v}
    fails: {reads_weight: [nvfp4a16, mxfp4a16, mxfp4, mxfp6a16, w8a16, w4a16, w4a16_asym]}
  xmod:
    prefix: roberta
    linear:
      - encoder.layer.#.attention.output.dense
      - encoder.layer.#.attention.self.{key,query,value}
      - encoder.layer.#.output.adapter_modules.en_XX.{dense1,dense2}
      - encoder.layer.#.{intermediate,output}.dense
    tied: [lm_head.decoder]
  yolos:
    like: vilt
    prefix: vit
  yoso:
    like: bert
    prefix: yoso
  youtu:
    prefix: model
    linear:
      - layers.#.mlp.{down_proj,gate_proj,up_proj}
      - layers.#.self_attn.{kv_a_proj_with_mqa,kv_b_proj,o_proj,q_a_proj,q_b_proj}
    tied: [lm_head]
  zamba:
    prefix: model
    linear:
      - layers.#.linear
      - layers.#.mamba.{in_proj,out_proj}
      - layers.#.mamba_decoder.mamba.{in_proj,out_proj}
    plain:
      - layers.#.shared_transf.feed_forward.{down_proj,gate_proj,up_proj}
      - layers.#.shared_transf.self_attn.{k_proj,o_proj,q_proj,v_proj}
    tied:
      - layers.#.shared_transf.feed_forward.{down_proj,gate_proj,up_proj}
      - layers.#.shared_transf.self_attn.{k_proj,o_proj,q_proj,v_proj}
      - lm_head
  zamba2:
    prefix: model
    linear:
      - layers.#.linear
      - layers.#.mamba.{in_proj,out_proj}
      - layers.#.mamba_decoder.mamba.{in_proj,out_proj}
      - layers.#.shared_transformer.feed_forward.gate_up_proj_adapter_list.#.#
      - layers.#.shared_transformer.feed_forward.{down_proj,gate_up_proj}
      - layers.#.shared_transformer.self_attn.{k_proj,o_proj,q_proj,v_proj}
    tied: [lm_head]
  zaya:
    prefix: model
    linear:
      - layers.#.self_attn.o_proj
      - layers.#.self_attn.qkv_proj.{k_proj,q_proj,v_proj_current,v_proj_delayed}
    plain:
      - layers.#.mlp.gate.down_proj
      - layers.#.mlp.gate.router_mlp.{fc1,fc2,out_proj}
    tied: [lm_head]
    experts:
      modules: [layers.#.mlp.experts]
      loaded: stacked
      stacks: {gate_up_proj: [gate_proj, up_proj], down_proj: [down_proj]}
