# How libraries keep quantized weights in safetensors files. docs/checkpoint-layouts.md explains the
# keys. These entries drive both reading and writing, and a user's schema can add more.

checkpoint_methods:
  compressed-tensors:
    known:
      format: &formats [mixed-precision, float-quantized, int-quantized, naive-quantized,
                        pack-quantized, nvfp4-pack-quantized, mxfp4-pack-quantized,
                        mxfp6-pack-quantized, mxfp8-quantized]
      config_groups/*/format: *formats
      config_groups/*/weights/type: [float, int]
      sparsity_config/format: [dense]
      # Such weights are only right together with the transforms.
      transform_config/*: []
    group_size: config_groups/*/weights/group_size
    tile_size: config_groups/*/weights/block_structure
    bits: config_groups/*/weights/num_bits
    run_time: &activations [input_scale, input_global_scale, input_zero_point, input_scale_ub,
                            output_scale, output_zero_point, q_scale, k_scale, v_scale, kv_scale,
                            prob_scale, q_zero_point, k_zero_point, v_zero_point, activation_scale,
                            qscale_act, "*proj_input_scale", "*proj_activation_scale"]
    all_zeros: weight_zero_point  # older versions store them for symmetric weights too
    refused: {weight_g_idx: compressed-tensors with reordered groups}
    config:
      quant_method: compressed-tensors
      quantization_status: compressed
      format: $format
      config_groups: $groups
      ignore: $ignore
      kv_cache_scheme: null
    mixed: {format: mixed-precision}

  modelopt:
    aliases: modelopt*
    marks: [quant_algo, quantization/quant_algo, quantization/kv_cache_quant_algo]
    files: hf_quant_config.json
    known:
      quant_algo: &algorithms [nvfp4, w4a16_nvfp4, fp8, fp8_per_channel_per_token, mxfp8, mixed_precision]
      quantization/quant_algo: *algorithms
    run_time: *activations
    refused: {pre_quant_scale: Model Optimizer AWQ}

  # DeepSeek, transformers' own FP8, and Mistral's.
  fp8:
    aliases: [mxfp8, mxfp4]
    marks: qformat_weight
    # GPTQModel's FP8 has DeepSeek's names, but its scales divide.
    known: {weight_scale_semantics: []}
    tile_size: weight_block_size
    run_time: *activations

  fbgemm_fp8: {tile_size: weight_block_size, run_time: *activations}

  comfyui:
    run_time: [scale_input, scaled_fp8]
    refused: {comfy_quant: ComfyUI's comfy_quant}

  gptq:
    files: quantize_config.json
    marks: [desc_act, damp_percent, true_sequential]
    known:
      checkpoint_format: &versions [gptq, gptq_v2]
      format: *versions
      pack_dtype: [int32, torch.int32]
      is_marlin_format: ["false"]
      rotation: []
    group_size: group_size
    transposes: &conv1d
      gpt2: &conv1d_modules [c_attn, q_attn, c_proj, c_fc]
      openai-gpt: *conv1d_modules
      imagegpt: *conv1d_modules
      decision_transformer: *conv1d_modules
    refused:
      qweight: GPTQ or AWQ, without the config that says which
      qzeros: GPTQ or AWQ with some of its tensors missing

  awq:
    files: quant_config.json
    marks: w_bit
    known: {version: &gemm [gemm], format: *gemm, checkpoint_format: *gemm}
    group_size: [group_size, q_group_size]
    transposes: *conv1d
    # They divide the input of the next layer, and a plain model has no place for them.
    refused: {act.scales: &scaled AWQ with scaled activation functions, gelu_impl.scales: *scaled}

  bitsandbytes:
    marks: [load_in_4bit, load_in_8bit]
    transposes: *conv1d
    all_zeros: weight_format  # 0 is row-major
    refused:
      quant_map: &state bitsandbytes with some of its tensors missing
      bitsandbytes__nf4: *state
      bitsandbytes__fp4: *state
      SCB: *state

  mlx:
    marks: group_size
    known: {mode: [affine, mxfp4, mxfp8, nvfp4]}
    group_size: ["{module}/group_size", group_size]
    bits: ["{module}/bits", bits]

  others:
    refused: {W_q: HQQ, q_weight: EXL2, trellis: EXL3, _weight_qdata: torchao}

# A tensor belongs to the first that fits.
checkpoint_layouts:
  fbgemm_experts:
    doc: The scales of stacked experts belong to the columns, whatever their shape.
    when: {method: fbgemm_fp8}
    element: float8_e4m3fn
    rank: 3
    read_block: [0, 1]
    tensors: &unpacked {data: "{weight}", scales: "{weight}_scale"}

  # The presets of compressed-tensors that need no calibration data.
  fp8_dynamic: &fp8
    aliases: fp8
    method: compressed-tensors
    element: float8_e4m3fn
    block: [1, 0]
    recipe: compressed_tensors
    tensors: *unpacked
    config:
      targets: $targets
      format: float-quantized
      weights: &per_row {num_bits: 8, type: float, symmetric: true, dynamic: false, strategy: channel, group_size: null}
      input_activations: &per_token {<<: *per_row, dynamic: true, strategy: token}
      output_activations: null
  fp8_block:
    <<: *fp8
    aliases: []
    block: [128, 128]
    config:
      targets: $targets
      format: float-quantized
      weights: {<<: *per_row, strategy: block, block_structure: [128, 128]}
      input_activations: {<<: *per_token, strategy: group, group_size: 128}
      output_activations: null

  nvfp4a16:
    aliases: nvfp4
    method: compressed-tensors
    format: nvfp4
    recipe: compressed_tensors
    model_dtype: bfloat16
    tensors:
      data: &packed {name: "{weight}_packed", dtype: uint8}
      scales: "{weight}_scale"
      tensor_scale: "{weight}_global_scale"
    config:
      targets: $targets
      format: nvfp4-pack-quantized
      weights: {<<: *per_row, num_bits: 4, strategy: tensor_group, group_size: 16, scale_dtype: torch.float8_e4m3fn}
      input_activations: null
      output_activations: null

  mxfp4a16: &mxfp4
    method: compressed-tensors
    format: mxfp4
    recipe: compressed_tensors
    model_dtype: bfloat16
    tensors: {data: *packed, scales: &exponents {name: "{weight}_scale", dtype: uint8}}
    config: &mxfp4_config
      targets: $targets
      format: mxfp4-pack-quantized
      weights: &mx4 {<<: *per_row, num_bits: 4, strategy: group, group_size: 32, scale_dtype: torch.uint8}
      input_activations: null
      output_activations: null
  mxfp4:
    <<: *mxfp4
    config: {<<: *mxfp4_config, input_activations: {<<: *mx4, dynamic: true}}
  mxfp6a16:
    <<: *mxfp4
    aliases: [mxfp6, mxfp6_e2m3]
    format: mxfp6_e2m3
    config: {<<: *mxfp4_config, format: mxfp6-pack-quantized, weights: {<<: *mx4, num_bits: 6}}
  mxfp8a16: &mxfp8
    method: compressed-tensors
    format: mxfp8
    recipe: compressed_tensors
    model_dtype: bfloat16
    tensors: {data: "{weight}", scales: *exponents}
    config: &mxfp8_config {<<: *mxfp4_config, format: mxfp8-quantized, weights: &mx8 {<<: *mx4, num_bits: 8}}
  mxfp8:
    <<: *mxfp8
    config: {<<: *mxfp8_config, input_activations: {<<: *mx8, dynamic: true}}

  # With zero points first: the same tensors without them would fit the other entry.
  int_with_zero_points:
    # Under the same names, ChatGLM and others have two 4-bit codes in each int8.
    when: &compressed {method: compressed-tensors}
    element: int8
    tensors: {<<: *unpacked, zero_points: {name: "{weight}_zero_point", dtype: int8}}
  w8a8:
    <<: *fp8
    aliases: int8
    when: *compressed
    element: int8
    config:
      targets: $targets
      format: int-quantized
      weights: {<<: *per_row, type: int}
      input_activations: {<<: *per_token, type: int}
      output_activations: null

  w4a16_asym:
    method: compressed-tensors
    format: [ct_int4_zp, ct_int1_zp, ct_int2_zp, ct_int3_zp, ct_int5_zp, ct_int6_zp, ct_int7_zp, ct_int8_zp]
    tensors: &shape {shape: "{weight}_shape"}
    config: &packed_config
      targets: $targets
      format: pack-quantized
      weights: &int4 {<<: *per_row, num_bits: 4, type: int, symmetric: false, strategy: group, group_size: 128}
      input_activations: null
      output_activations: null
  w4a16:
    aliases: int4
    method: compressed-tensors
    format: [ct_int4, ct_int1, ct_int2, ct_int3, ct_int5, ct_int6, ct_int7, ct_int8]
    tensors: *shape
    config: {<<: *packed_config, weights: {<<: *int4, symmetric: true}}
  w8a16:
    method: compressed-tensors
    format: ct_int8
    scale_rule: symmetric  # at 8 bits a search gains next to nothing
    tensors: *shape
    config: {<<: *packed_config, weights: {<<: *int4, num_bits: 8, symmetric: true}}

  # The rest are only read.
  scaled_fp8: &scaled_fp8
    element: [float8_e4m3fn, float8_e5m2, float8_e4m3fnuz, float8_e5m2fnuz]
    scale: float8_e8m0fnu
    tensors: {data: "{weight}", scales: *exponents}
  deepseek_fp8:
    <<: *scaled_fp8
    doc: Despite its name, the scale multiplies. MiniMax stores it as bytes.
    tensors: {data: "{weight}", scales: {name: "{weight}_scale_inv", dtype: uint8}}
  deepseek_v4_fp8: {<<: *scaled_fp8, tensors: {data: "{weight}", scales: {name: "{module}.scale", dtype: uint8}}}
  deepseek_v4_fp4:
    format: mxfp4
    tensors: {data: {name: "{weight}", dtype: int8}, scales: {name: "{module}.scale", dtype: uint8}}
  comfyui_fp8: {<<: *scaled_fp8, tensors: {data: "{weight}", scales: "{module}.scale_weight"}}
  mistral_fp8: {<<: *scaled_fp8, tensors: {data: "{weight}", scales: "{module}.qscale_weight"}}
  modelopt_expert_columns:
    doc: The outputs of stacked experts are their columns. In a square, the scales fit the rows too.
    element: float8_e4m3fn
    rank: 3
    read_block: [0, 1]
    tensors: &modelopt_stack {data: "{weight}", scales: "{weight}_weight_scale"}
  modelopt_experts: {<<: *scaled_fp8, tensors: *modelopt_stack}
  modelopt_nvfp4:
    format: nvfp4
    recipe: model_optimizer
    # Only the step that may also swizzle the scales puts the config into the header.
    refused_metadata:
      quantization_config: Model Optimizer's NVFP4 for single-file runtimes, whose scales may be swizzled
    tensors: {data: {name: "{weight}", dtype: uint8}, scales: "{weight}_scale", tensor_scale: "{weight}_scale_2"}

  gpt_oss:
    doc: transformers swaps the axes of each expert.
    format: mxfp4
    block_axis: true
    transposed: true
    tensors: {data: {name: "{weight}_blocks", dtype: uint8}, scales: {name: "{weight}_scales", dtype: uint8}}
  gpt_oss_original:
    format: mxfp4
    block_axis: true
    tensors: {data: {name: "{weight}.blocks", dtype: uint8}, scales: {name: "{weight}.scales", dtype: uint8}}

  gptq_v2:
    when: {method: gptq, checkpoint_format: gptq_v2}
    format: &gptq_v2 [gptq4_v2, gptq2_v2, gptq3_v2, gptq8_v2]
  gptq_v2_newer_config: {when: {method: gptq, format: gptq_v2}, format: *gptq_v2}
  gptq: {when: {method: gptq}, format: [gptq4, gptq2, gptq3, gptq8]}
  awq: {when: {method: awq}, format: awq}

  bnb_nf4: &bnb
    format: [nf4_dq, nf4]
    tensors: &bnb_tensors
      weight: {name: "{weight}", dtype: [uint8, bfloat16, float16, float32]}
      absmax: "{weight}.absmax"
      nested_absmax: "{weight}.nested_absmax"
      element_codebook: "{weight}.quant_map"
      scale_codebook: "{weight}.nested_quant_map"
      state: "{weight}.quant_state.bitsandbytes__nf4"
    state: {shape: shape, group_size: blocksize, nested_offset: nested_offset}
  bnb_fp4:
    <<: *bnb
    format: [bnb_fp4_dq, bnb_fp4]
    tensors: {<<: *bnb_tensors, state: "{weight}.quant_state.bitsandbytes__fp4"}
  bnb_int8:
    element: int8
    read_block: [1, 0]
    factor: 7.874015718698502e-3  # 1 / 127
    tensors: {data: "{weight}", scales: "{module}.SCB"}

  mlx_affine: {when: {method: mlx}, format: [mlx4, mlx2, mlx3, mlx5, mlx6, mlx8]}
  # Each module may have its own mode, which the number of its scales tells.
  mlx_nvfp4:
    when: {method: mlx}
    element: float4_e2m1fn
    scale: float8_e4m3fn
    read_block: [1, 16]
    tensors: &mlx_floats {data: {name: "{weight}", dtype: uint32}, scales: {name: "{module}.scales", dtype: uint8}}
  mlx_mx: {when: {method: mlx}, format: [mxfp4, mxfp8], tensors: *mlx_floats}
