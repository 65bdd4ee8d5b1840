# yaml-language-server: $schema=dtypes.schema.json
#
# Every dtype that dtypekit knows, and what other systems call it. The enums, scalar classes,
# kernel tables and docs under generated/ all follow from this file. docs/schema.md explains
# each key.
#
# Ids and enum values end up in users' files: never change one, and never reuse one.

builtin: true  # This file owns the ids below 1000.

dtypes:
  bool:
    id: 1
    kind: bool
    cpp_type: bool
    doc: One byte. Any byte but zero reads as true.

  # Integers are two's complement, so int1 holds -1 and 0. There are no aliases such as i8 or u4,
  # whose digit means bits in some systems and bytes in NumPy.
  int1:   {id: 2,  kind: int, bits: 1}
  int2:   {id: 3,  kind: int, bits: 2}
  int4:   {id: 4,  kind: int, bits: 4}
  int8:   {id: 5,  kind: int, bits: 8,  cpp_type: std::int8_t}
  int16:  {id: 6,  kind: int, bits: 16, cpp_type: std::int16_t, aliases: [i16, short]}
  int32:  {id: 7,  kind: int, bits: 32, cpp_type: std::int32_t, aliases: [i32]}
  int64:  {id: 8,  kind: int, bits: 64, cpp_type: std::int64_t, aliases: [i64, long]}

  uint1:  {id: 9,  kind: int, bits: 1,  signed: false}
  uint2:  {id: 10, kind: int, bits: 2,  signed: false}
  uint4:  {id: 11, kind: int, bits: 4,  signed: false}
  uint8:  {id: 12, kind: int, bits: 8,  signed: false, cpp_type: std::uint8_t}
  uint16: {id: 13, kind: int, bits: 16, signed: false, cpp_type: std::uint16_t, aliases: [u16]}
  uint32: {id: 14, kind: int, bits: 32, signed: false, cpp_type: std::uint32_t, aliases: [u32]}
  uint64: {id: 15, kind: int, bits: 64, signed: false, cpp_type: std::uint64_t, aliases: [u64]}

  # Floats. `nan` says which codes are NaN:
  #   ieee           the top exponent, except infinity
  #   all_ones       the top magnitude code
  #   negative_zero  the code that would be -0
  #   none           no code
  float64:
    id: 16
    kind: float
    exponent_bits: 11
    mantissa_bits: 52
    bias: 1023
    nan: ieee
    infinity: true
    cpp_type: double
    aliases: [double, f64, fp64]
    doc: IEEE 754 binary64.

  float32:
    id: 17
    kind: float
    exponent_bits: 8
    mantissa_bits: 23
    bias: 127
    nan: ieee
    infinity: true
    cpp_type: float
    aliases: [float, f32, fp32]
    doc: IEEE 754 binary32.

  tfloat32:
    id: 18
    kind: float
    exponent_bits: 8
    mantissa_bits: 10
    bias: 127
    nan: ieee
    infinity: true
    bits: 32
    aliases: [tf32]
    doc: The top 19 bits of a float32. The low 13 are written as 0 and ignored when read.

  float16:
    id: 19
    kind: float
    exponent_bits: 5
    mantissa_bits: 10
    bias: 15
    nan: ieee
    infinity: true
    aliases: [half, f16, fp16]
    doc: IEEE 754 binary16.

  bfloat16:
    id: 20
    kind: float
    exponent_bits: 8
    mantissa_bits: 7
    bias: 127
    nan: ieee
    infinity: true
    aliases: [bf16]
    doc: The top half of a float32.

  float8_e5m2:
    id: 21
    kind: float
    exponent_bits: 5
    mantissa_bits: 2
    bias: 15
    nan: ieee
    infinity: true
    aliases: [fp8_e5m2, e5m2]
    doc: OCP FP8 E5M2, the top half of a float16.

  float8_e4m3:
    id: 22
    kind: float
    exponent_bits: 4
    mantissa_bits: 3
    bias: 7
    nan: ieee
    infinity: true
    doc: IEEE-style E4M3. What most systems call E4M3 is float8_e4m3fn.

  float8_e3m4:
    id: 23
    kind: float
    exponent_bits: 3
    mantissa_bits: 4
    bias: 3
    nan: ieee
    infinity: true
    aliases: [fp8_e3m4, e3m4]
    doc: IEEE-style E3M4.

  float8_e4m3fn:
    id: 24
    kind: float
    exponent_bits: 4
    mantissa_bits: 3
    bias: 7
    nan: all_ones
    infinity: false
    aliases: [fp8_e4m3, fp8_e4m3fn, e4m3fn]
    doc: OCP FP8 E4M3, which trades infinity for one more binade.

  float8_e4m3fnuz:
    id: 25
    kind: float
    exponent_bits: 4
    mantissa_bits: 3
    bias: 8
    nan: negative_zero
    infinity: false
    aliases: [fp8_e4m3fnuz, e4m3fnuz]
    doc: E4M3 with one zero and one NaN.

  float8_e4m3b11fnuz:
    id: 26
    kind: float
    exponent_bits: 4
    mantissa_bits: 3
    bias: 11
    nan: negative_zero
    infinity: false
    aliases: [fp8_e4m3b11fnuz, e4m3b11fnuz]
    doc: E4M3 with one zero, one NaN and a range moved towards zero.

  float8_e5m2fnuz:
    id: 27
    kind: float
    exponent_bits: 5
    mantissa_bits: 2
    bias: 16
    nan: negative_zero
    infinity: false
    aliases: [fp8_e5m2fnuz, e5m2fnuz]
    doc: E5M2 with one zero and one NaN.

  float8_e8m0fnu:
    id: 28
    kind: float
    exponent_bits: 8
    mantissa_bits: 0
    bias: 127
    nan: all_ones
    infinity: false
    signed: false
    zero: false
    aliases: [fp8_e8m0, e8m0, e8m0fnu]
    doc: A power of two, the scale of the OCP MX formats.

  float6_e2m3fn:
    id: 29
    kind: float
    exponent_bits: 2
    mantissa_bits: 3
    bias: 1
    nan: none
    infinity: false
    aliases: [fp6_e2m3, e2m3, e2m3fn]
    doc: OCP MX FP6 E2M3.

  float6_e3m2fn:
    id: 30
    kind: float
    exponent_bits: 3
    mantissa_bits: 2
    bias: 3
    nan: none
    infinity: false
    aliases: [fp6_e3m2, e3m2, e3m2fn]
    doc: OCP MX FP6 E3M2.

  float4_e2m1fn:
    id: 31
    kind: float
    exponent_bits: 2
    mantissa_bits: 1
    bias: 1
    nan: none
    infinity: false
    aliases: [fp4_e2m1, e2m1, e2m1fn]
    doc: OCP MX FP4 E2M1.

  float8_e5m3fnu:
    id: 48
    kind: float
    exponent_bits: 5
    mantissa_bits: 3
    bias: 15
    nan: all_ones
    infinity: false
    signed: false
    doc: Unsigned E5M3, a block scale with more range than E4M3.

  # Complex numbers store the real part first.
  complex32:  {id: 32, kind: complex, part: float16, aliases: [chalf]}
  bcomplex32: {id: 33, kind: complex, part: bfloat16}
  complex64:  {id: 34, kind: complex, part: float32, aliases: [cfloat], cpp_type: std::complex<float>}
  complex128: {id: 35, kind: complex, part: float64, aliases: [cdouble], cpp_type: std::complex<double>}

  # A cast sees only the storage integer of a quantized dtype, without scale or zero point.
  qint8:    {id: 36, kind: quantized, bits: 8}
  quint8:   {id: 37, kind: quantized, bits: 8,  signed: false}
  qint16:   {id: 38, kind: quantized, bits: 16}
  quint16:  {id: 39, kind: quantized, bits: 16, signed: false}
  qint32:   {id: 40, kind: quantized, bits: 32}
  quint4x2: {id: 41, kind: quantized, bits: 4,  signed: false}
  quint2x4: {id: 42, kind: quantized, bits: 2,  signed: false}

  # Opaque bits have no value. They copy to themselves and cast to nothing else.
  bits1x8: {id: 43, kind: opaque, bits: 8, doc: Eight uninterpreted bits in a byte.}
  bits2x4: {id: 44, kind: opaque, bits: 8, doc: Four uninterpreted 2-bit fields in a byte.}
  bits4x2: {id: 45, kind: opaque, bits: 8, doc: Two uninterpreted 4-bit fields in a byte.}
  bits8:   {id: 46, kind: opaque, bits: 8}
  bits16:  {id: 47, kind: opaque, bits: 16}

enums:
  kind:
    doc: The family of a dtype.
    members:
      bool:      {value: 0, doc: False or true.}
      int:       {value: 1, doc: A signed or unsigned integer.}
      float:     {value: 2, doc: A binary floating-point number.}
      complex:   {value: 3, doc: Two floats with the real part first.}
      quantized: {value: 4, doc: An integer whose scale and zero point are kept elsewhere.}
      opaque:    {value: 5, doc: Bits without a value.}
      fixed:     {value: 6, doc: An integer that counts units of a power of two.}
      codebook:  {value: 7, doc: A code of a listed value.}

  status:
    doc: The outcome of a call.
    bare: true  # DTK_SUCCESS in C, not DTK_STATUS_SUCCESS.
    members:
      success:          {value: 0,  doc: The call did what was asked.}
      invalid_argument: {value: 1,  doc: An argument is null or not valid for this call.}
      unknown_dtype:    {value: 2,  doc: No dtype has this id or name.}
      unsupported_cast: {value: 3,  doc: There is no cast between these dtypes.}
      overlap:          {value: 4,  doc: The buffers overlap in a way that is not allowed.}
      out_of_range:     {value: 5,  doc: A value does not fit the target dtype.}
      out_of_memory:    {value: 6,  doc: An allocation failed.}
      invalid_schema:   {value: 7,  doc: A schema has mistakes.}
      io_error:         {value: 8,  doc: A file could not be read or written.}
      unimplemented:    {value: 9,  doc: This build lacks the feature.}
      runtime_error:    {value: 10, doc: The system or a device failed.}
      cancelled:        {value: 11, doc: The caller asked for the work to stop.}

  rounding:
    doc: Which neighbour an inexact value becomes.
    members:
      default:      {value: 0, doc: toward_zero to an integer and else nearest_even.}
      nearest_even: {value: 1, doc: The nearer one. A tie goes to the even significand.}
      nearest_away: {value: 2, doc: The nearer one. A tie goes away from zero.}
      toward_zero:  {value: 3, doc: The one of smaller magnitude.}
      up:           {value: 4, doc: The greater one.}
      down:         {value: 5, doc: The lesser one.}
      odd:          {value: 6, doc: The one with an odd significand.}
      stochastic:   {value: 7, doc: Either one with a probability in proportion to its closeness.}

  overflow:
    doc: What a value that is out of range after rounding becomes.
    members:
      default:           {value: 0, doc: nonfinite where the target has an infinity and else saturate.}
      saturate:          {value: 1, doc: The nearest end of the range.}
      nonfinite:         {value: 2, doc: Infinity or else NaN.}
      saturate_keep_inf: {value: 3, doc: As saturate for finite values and as nonfinite for infinity.}
      wrap:              {value: 4, doc: The low bits of the rounded integer.}
      error:             {value: 5, doc: The call fails and reports the first index.}

  storage:
    doc: How values that do not fill whole bytes lie in memory.
    members:
      packed: {value: 0, doc: A bit stream with the first value in the lowest bits.}
      padded: {value: 1, doc: Each value in the low bits of one or two bytes.}

  # `allows` lists what float32 may be computed in, the preferred dtype first. As in oneDNN, a mode
  # also allows a dtype with at least the exponent and mantissa bits of the one that it names.
  math_mode:
    doc: Which implicit down-conversions of float32 are allowed.
    members:
      strict: {value: 0, allows: [],                            doc: None.}
      bf16:   {value: 1, allows: [bfloat16, tfloat32],          doc: To bfloat16 or better.}
      f16:    {value: 2, allows: [float16, tfloat32],           doc: To float16 or better.}
      tf32:   {value: 3, allows: [tfloat32],                    doc: To tfloat32.}
      any:    {value: 4, allows: [bfloat16, float16, tfloat32], doc: To any of these.}

  engine_kind:
    doc: The kind of device that runs a computation.
    members:
      any: {value: 0, doc: No particular kind.}
      cpu: {value: 1, doc: The host's processors.}
      gpu: {value: 2, doc: A graphics processor.}

  scale_rule:
    doc: How quantizing chooses a block's scale from amax, its largest magnitude.
    members:
      default:   {value: 0, doc: rceil for scales without a mantissa and else symmetric.}
      given:     {value: 1, doc: The caller has filled in the scales and zero points.}
      symmetric: {value: 2, doc: amax over the largest element.}
      min_max:   {value: 3, doc: The block's range and zero fill the integers. Needs zero points.}
      floor:     {value: 4, doc: The power of two of OCP MX. It may clip.}
      rceil:     {value: 5, doc: The lowest power of two that does not clip.}
      even:      {value: 6, doc: As floor with amax first rounded to the element's precision.}
      ceil:      {value: 7, doc: As floor with amax first rounded up to a power of two.}
      min_error: {value: 8, doc: Searches for the scales with the least squared error.}
      extreme:   {value: 9, doc: The value of largest magnitude becomes the element of largest magnitude. The scale may be negative.}

  # runtime/include/dtypekit/recipe_info.hpp explains the keys of `arithmetic`.
  recipe:
    doc: Whose order of operations quantizing follows.
    members:
      default:
        value: 0
        doc: ONNX's; with a tensor scale model_optimizer.
        arithmetic: &onnx_arithmetic
          tensor_scale: in_range
          small_scale: subnormal
          multiplies_by_reciprocal: false
          keeps_negative_zero: true
          rounds_to_source: false
          halves_integer_span: false
          power_of_two_rule: rceil
          even_mantissa_bits: 0
          even_mantissa_bits_fp6: 0
        with_tensor_scale: &model_optimizer {keeps_negative_zero: false}
      model_optimizer:
        value: 1
        doc: NVIDIA Model Optimizer's.
        arithmetic: {<<: [*model_optimizer, *onnx_arithmetic]}
      compressed_tensors:
        value: 2
        doc: That of compressed-tensors. Its tensor scale divides.
        arithmetic:
          <<: *onnx_arithmetic
          tensor_scale: inverse
          small_scale: epsilon
          keeps_negative_zero: false
          rounds_to_source: true
          halves_integer_span: true
          power_of_two_rule: even
          even_mantissa_bits: 1  # FP4's, for FP8 too
          even_mantissa_bits_fp6: 3
      torchao:
        value: 3
        doc: torchao's.
        arithmetic: *onnx_arithmetic
        with_tensor_scale: {tensor_scale: after_ratio, small_scale: normal, multiplies_by_reciprocal: true}

# One scale for each `block_size` elements along the last axis.
block_formats:
  mxfp8:      {id: 1, element: float8_e4m3fn, scale: float8_e8m0fnu, block_size: 32}
  mxfp8_e5m2: {id: 2, element: float8_e5m2,   scale: float8_e8m0fnu, block_size: 32}
  mxfp6_e2m3: {id: 3, element: float6_e2m3fn, scale: float8_e8m0fnu, block_size: 32}
  mxfp6_e3m2: {id: 4, element: float6_e3m2fn, scale: float8_e8m0fnu, block_size: 32}
  mxfp4:      {id: 5, element: float4_e2m1fn, scale: float8_e8m0fnu, block_size: 32}
  mxint8:     {id: 6, element: int8,          scale: float8_e8m0fnu, block_size: 32, fraction_bits: 6}
  nvfp4:      {id: 7, element: float4_e2m1fn, scale: float8_e4m3fn,  block_size: 16, tensor_scale: true}

  # With the scales in the order that cuBLAS reads.
  mxfp8_cublas: {id: 8,  element: float8_e4m3fn, scale: float8_e8m0fnu, block_size: 32,
                 scale_tiles: &cublas {rows: 128, columns: 4, interleave: 32}}
  mxfp4_cublas: {id: 9,  element: float4_e2m1fn, scale: float8_e8m0fnu, block_size: 32, scale_tiles: *cublas}
  nvfp4_cublas: {id: 10, element: float4_e2m1fn, scale: float8_e4m3fn,  block_size: 16, scale_tiles: *cublas,
                 tensor_scale: true}

  # GGUF's records. docs/weight-formats.md explains the keys from here on.
  q4_0:
    id: 20
    doc: 4-bit integers with a scale.
    codes: {ggml: GGML_TYPE_Q4_0}
    block_size: 32
    record: {d: float16, qs: 16}
    element: {in: qs, bits: 4, run: 16}
    zero: 8
    scale: {in: d}
    encoder: extreme
    negative_scales: true
  q4_1:
    id: 21
    doc: 4-bit integers with a scale and a bias.
    codes: {ggml: GGML_TYPE_Q4_1}
    block_size: 32
    record: {d: float16, m: float16, qs: 16}
    element: {in: qs, bits: 4, run: 16}
    scale: {in: d}
    bias: {in: m}
    encoder: min_max
  q5_0:
    id: 22
    doc: 5-bit integers with a scale.
    codes: {ggml: GGML_TYPE_Q5_0}
    block_size: 32
    record: {d: float16, qh: 4, qs: 16}
    element: {planes: [{in: qs, bits: 4, run: 16}, {in: qh, bits: 1}]}
    zero: 16
    scale: {in: d}
    encoder: extreme
    negative_scales: true
  q5_1:
    id: 23
    doc: 5-bit integers with a scale and a bias.
    codes: {ggml: GGML_TYPE_Q5_1}
    block_size: 32
    record: {d: float16, m: float16, qh: 4, qs: 16}
    element: {planes: [{in: qs, bits: 4, run: 16}, {in: qh, bits: 1}]}
    scale: {in: d}
    bias: {in: m}
    encoder: min_max
  q8_0:
    id: 24
    doc: 8-bit integers with a scale.
    codes: {ggml: GGML_TYPE_Q8_0}
    block_size: 32
    record: {d: float16, qs: 32}
    element: {in: qs, dtype: int8}
    scale: {in: d}
    encoder: symmetric
  q2_k:
    id: 25
    doc: 2-bit integers, with a 4-bit scale and minimum for each 16.
    codes: {ggml: GGML_TYPE_Q2_K}
    block_size: 256
    record: {scales: 16, qs: 64, d: float16, dmin: float16}
    element: {in: qs, bits: 2, run: 32}
    scale: {per: 16, in: scales, bits: 4, steps: &bytewise [{count: 16, stride_bits: 8}], scale: {in: d}}
    min: {per: 16, in: scales, bits: 4, first_bit: 4, steps: *bytewise, scale: {in: dmin}}
  q3_k:
    id: 26
    doc: 3-bit integers, with a 6-bit scale for each 16.
    codes: {ggml: GGML_TYPE_Q3_K}
    block_size: 256
    record: {hmask: 32, qs: 64, scales_low: 8, scales_high: 4, d: float16}
    element: {planes: [{in: qs, bits: 2, run: 32}, {in: hmask, bits: 1, run: 32}]}
    zero: 4
    scale:
      per: 16
      planes: [{in: scales_low, bits: 4, run: 8}, {in: scales_high, bits: 2, run: 4}]
      zero: 32
      scale: {in: d}
    negative_scales: true
  q4_k:
    id: 27
    doc: 4-bit integers, with a 6-bit scale and minimum for each 32.
    codes: {ggml: GGML_TYPE_Q4_K}
    block_size: 256
    record: {d: float16, dmin: float16, scales: 4, mins: 4, lows: 4, qs: 128}
    element: {in: qs, bits: 4, run: 32}
    # The first four lie whole in the low 6 bits of a byte. The other four have their high bits
    # above those, and their low bits in a nibble of `lows`.
    scale: &k_scale
      per: 32
      planes:
        - {in: scales, bits: 4, steps: [&four_bytes {count: 4, stride_bits: 8}, {count: 2, stride_bits: 64}]}
        - {in: scales, bits: 2, first_bit: 4, steps: &k_high [*four_bytes, {count: 2, stride_bits: 2}]}
      scale: {in: d}
    min: &k_min
      per: 32
      planes:
        - {in: mins, bits: 4, steps: [*four_bytes, {count: 2, stride_bits: 36}]}
        - {in: mins, bits: 2, first_bit: 4, steps: *k_high}
      scale: {in: dmin}
  q5_k:
    id: 28
    doc: 5-bit integers, with a 6-bit scale and minimum for each 32.
    codes: {ggml: GGML_TYPE_Q5_K}
    block_size: 256
    record: {d: float16, dmin: float16, scales: 4, mins: 4, lows: 4, qh: 32, qs: 128}
    element: {planes: [{in: qs, bits: 4, run: 32}, {in: qh, bits: 1, run: 32}]}
    scale: *k_scale
    min: *k_min
  q6_k:
    id: 29
    doc: 6-bit integers, with an 8-bit scale for each 16.
    codes: {ggml: GGML_TYPE_Q6_K}
    block_size: 256
    record: {ql: 128, qh: 64, scales: 16, d: float16}
    element: {planes: [{in: ql, bits: 4, run: 64}, {in: qh, bits: 2, run: 32}]}
    zero: 32
    scale: {per: 16, in: scales, dtype: int8, scale: {in: d}}
    negative_scales: true
  iq4_nl:
    id: 30
    doc: A codebook of 16 with a scale.
    codes: {ggml: GGML_TYPE_IQ4_NL}
    block_size: 32
    record: {d: float16, qs: 16}
    element: &iq4
      in: qs
      bits: 4
      run: 16
      codebook: [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113]
    scale: {in: d}
    negative_scales: true
  iq4_xs:
    id: 31
    doc: A codebook of 16, with a 6-bit scale for each 32.
    codes: {ggml: GGML_TYPE_IQ4_XS}
    block_size: 256
    record: {d: float16, scales_high: 2, scales_low: 4, qs: 128}
    element: *iq4
    scale:
      per: 32
      planes: [{in: scales_low, bits: 4}, {in: scales_high, bits: 2}]
      zero: 32
      scale: {in: d}
    negative_scales: true
  tq1_0:
    id: 32
    doc: Ternary, five values to a byte.
    codes: {ggml: GGML_TYPE_TQ1_0}
    block_size: 256
    record: {qs: 32, qs_rest: 16, qh: 4, d: float16}
    element: {trits: [{in: qs, per_byte: 5}, {in: qs_rest, per_byte: 5}, {in: qh, per_byte: 4}]}
    zero: 1
    scale: {in: d}
    encoder: symmetric
  tq2_0:
    id: 33
    doc: Ternary, four values to a byte.
    codes: {ggml: GGML_TYPE_TQ2_0}
    block_size: 256
    record: {qs: 64, d: float16}
    # Its kernels count on the fourth code never being written.
    element: {in: qs, bits: 2, run: 32, except: [{code: 3, value: 3}]}
    zero: 1
    scale: {in: d}
    encoder: symmetric
  ggml_mxfp4:
    id: 34
    doc: MXFP4 as ggml stores it. Its scale is never NaN.
    codes: {ggml: GGML_TYPE_MXFP4}
    block_size: 32
    record: {e: 1, qs: 16}
    # Doubled elements and halved scales keep the highest scale within float32.
    element: {in: qs, bits: 4, run: 16, codebook: &doubled_fp4 [0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12]}
    scale: {in: e, dtype: float8_e8m0fnu, fraction_bits: 1, except: [{code: 255, value: 1.7014118e+38}]}
    encoder: floor
  ggml_nvfp4:
    id: 35
    doc: NVFP4 as ggml stores it, without a tensor scale.
    codes: {ggml: GGML_TYPE_NVFP4}
    block_size: 64
    record: {d: 4, qs: 32}
    element: {in: qs, bits: 4, run: 8, codebook: *doubled_fp4}
    scale: {per: 16, in: d, dtype: float8_e4m3fn, ignore_sign: true, fraction_bits: 1,
            except: [{code: 127, value: 0}, {code: 255, value: 240}]}
  q1_0:
    id: 36
    doc: Signs with a scale.
    codes: {ggml: GGML_TYPE_Q1_0}
    block_size: 128
    record: {d: float16, qs: 16}
    element: {in: qs, bits: 1, codebook: [-1, 1]}
    scale: {in: d}
  q2_0:
    id: 37
    doc: 2-bit integers from -1 to 2, with a scale.
    codes: {ggml: GGML_TYPE_Q2_0}
    block_size: 64
    record: {d: float16, qs: 16}
    element: {in: qs, bits: 2}
    zero: 1
    scale: {in: d}
    encoder: symmetric
    negative_scales: true

  # bitsandbytes. Blocks run across rows, and the high nibble comes first.
  nf4: &nf4
    id: 50
    doc: bitsandbytes' NormalFloat4.
    block_size: 64
    tensors:
      weight: &flat_bytes {dtype: uint8, along: all}
      absmax: &flat_floats {dtype: float32, along: all}
    element: &nf4_element
      in: weight
      bits: 4
      first_bit: 4
      steps: [{count: 2, stride_bits: -4}]
      codebook: [-1.0, -0.6961928, -0.52507305, -0.3949175, -0.28444138, -0.18477343, -0.091050036,
                 0.0, 0.0795803, 0.1609302, 0.2461123, 0.33791524, 0.44070983, 0.562617,
                 0.72295684, 1.0]
    scale: {in: absmax}
    encoder: symmetric
  nf4_dq: &nf4_dq
    <<: *nf4
    id: 51
    doc: bitsandbytes' NormalFloat4 with double quantization.
    tensors: {weight: *flat_bytes, absmax: *flat_bytes, nested_absmax: *flat_floats, nested_offset: *flat_floats}
    scale:
      in: absmax
      bits: 8
      scale: {in: nested_absmax, per: 256}
      bias: {in: nested_offset, per: tensor}
      codebook: [
        -0.99296874, -0.9789063, -0.96484375, -0.9507812, -0.93671876, -0.92265624, -0.9085938,
        -0.89453125, -0.8804687, -0.86640626, -0.85234374, -0.8382813, -0.82421875, -0.8101562,
        -0.79609376, -0.78203124, -0.7679688, -0.75390625, -0.7398437, -0.72578126, -0.7117188,
        -0.6976563, -0.68359375, -0.6695312, -0.65546876, -0.6414063, -0.6273438, -0.61328125,
        -0.5992187, -0.58515626, -0.5710938, -0.5570313, -0.54296875, -0.5289062, -0.5148437,
        -0.50078124, -0.4867187, -0.47265625, -0.45859373, -0.44453126, -0.43046874, -0.41640624,
        -0.40234375, -0.38828123, -0.37421876, -0.36015624, -0.34609374, -0.33203125, -0.31796873,
        -0.30390626, -0.28984374, -0.27578127, -0.26171875, -0.24765624, -0.23359375, -0.21953125,
        -0.20546874, -0.19140625, -0.17734376, -0.16328125, -0.14921875, -0.13515624, -0.12109375,
        -0.107031256, -0.09859375, -0.09578126, -0.092968754, -0.09015625, -0.08734375,
        -0.08453125, -0.08171876, -0.07890625, -0.07609375, -0.07328125, -0.070468746,
        -0.067656256, -0.06484375, -0.06203125, -0.059218753, -0.05640625, -0.05359375,
        -0.05078125, -0.04796875, -0.04515625, -0.042343747, -0.03953125, -0.036718752,
        -0.03390625, -0.03109375, -0.028281251, -0.02546875, -0.02265625, -0.019843752,
        -0.01703125, -0.01421875, -0.01140625, -0.00971875, -0.009156249, -0.00859375, -0.00803125,
        -0.00746875, -0.00690625, -0.00634375, -0.00578125, -0.0052187503, -0.0046562497,
        -0.00409375, -0.0035312497, -0.00296875, -0.00240625, -0.00184375, -0.0012812499,
        -0.0009437501, -0.00083125, -0.00071875006, -0.0006062501, -0.00049375003, -0.00038125002,
        -0.00026875004, -0.00015625001, -8.875e-5, -6.625e-5, -4.375e-5, -2.1249998e-5, -7.75e-6,
        -3.2500002e-6, -5.5000004e-7, 0.0, 5.5000004e-7, 3.2500002e-6, 7.75e-6, 2.1249998e-5,
        4.375e-5, 6.625e-5, 8.875e-5, 0.00015625001, 0.00026875004, 0.00038125002, 0.00049375003,
        0.0006062501, 0.00071875006, 0.00083125, 0.0009437501, 0.0012812499, 0.00184375,
        0.00240625, 0.00296875, 0.0035312497, 0.00409375, 0.0046562497, 0.0052187503, 0.00578125,
        0.00634375, 0.00690625, 0.00746875, 0.00803125, 0.00859375, 0.009156249, 0.00971875,
        0.01140625, 0.01421875, 0.01703125, 0.019843752, 0.02265625, 0.02546875, 0.028281251,
        0.03109375, 0.03390625, 0.036718752, 0.03953125, 0.042343747, 0.04515625, 0.04796875,
        0.05078125, 0.05359375, 0.05640625, 0.059218753, 0.06203125, 0.06484375, 0.067656256,
        0.070468746, 0.07328125, 0.07609375, 0.07890625, 0.08171876, 0.08453125, 0.08734375,
        0.09015625, 0.092968754, 0.09578126, 0.09859375, 0.107031256, 0.12109375, 0.13515624,
        0.14921875, 0.16328125, 0.17734376, 0.19140625, 0.20546874, 0.21953125, 0.23359375,
        0.24765624, 0.26171875, 0.27578127, 0.28984374, 0.30390626, 0.31796873, 0.33203125,
        0.34609374, 0.36015624, 0.37421876, 0.38828123, 0.40234375, 0.41640624, 0.43046874,
        0.44453126, 0.45859373, 0.47265625, 0.4867187, 0.50078124, 0.5148437, 0.5289062,
        0.54296875, 0.5570313, 0.5710938, 0.58515626, 0.5992187, 0.61328125, 0.6273438, 0.6414063,
        0.65546876, 0.6695312, 0.68359375, 0.6976563, 0.7117188, 0.72578126, 0.7398437, 0.75390625,
        0.7679688, 0.78203124, 0.79609376, 0.8101562, 0.82421875, 0.8382813, 0.85234374,
        0.86640626, 0.8804687, 0.89453125, 0.9085938, 0.92265624, 0.93671876, 0.9507812,
        0.96484375, 0.9789063, 0.99296874, 1.0]
  bnb_fp4:
    <<: *nf4
    id: 52
    doc: bitsandbytes' FP4, which is not E2M1.
    element: &bnb_fp4_element
      <<: *nf4_element
      codebook: [0.0, 0.0052083335, 0.6666667, 1.0, 0.33333334, 0.5, 0.16666667, 0.25, 0.0,
                 -0.0052083335, -0.6666667, -1.0, -0.33333334, -0.5, -0.16666667, -0.25]
  bnb_fp4_dq: {<<: *nf4_dq, id: 53, doc: bitsandbytes' FP4 with double quantization., element: *bnb_fp4_element}

  # GPTQ. Version 1 stores each zero point less one.
  gptq4_v2: &gptq_v2
    id: 60
    doc: GPTQ, version 2.
    bits: 4
    block_size: 128
    tensors:
      qweight: {dtype: int32, transposed: true}
      scales: &column_scales {dtype: float16, any_float: true, along: column}
      qzeros: &column_words {dtype: int32, along: column}
      g_idx: {dtype: int32}
    element: {in: qweight}
    zero: {in: qzeros}
    scale: {in: scales}
    groups: g_idx
  gptq2_v2: {<<: *gptq_v2, id: 61, bits: 2}
  gptq3_v2: {<<: *gptq_v2, id: 62, bits: 3}
  gptq8_v2: {<<: *gptq_v2, id: 63, bits: 8}
  gptq4: &gptq {<<: *gptq_v2, id: 64, doc: "GPTQ, version 1.", zero: {in: qzeros, stored_minus: 1}}
  gptq2: {<<: *gptq, id: 65, bits: 2}
  gptq3: {<<: *gptq, id: 66, bits: 3}
  gptq8: {<<: *gptq, id: 67, bits: 8}

  awq:
    id: 70
    doc: AWQ's GEMM layout.
    bits: 4
    block_size: 128
    tensors: {qweight: *column_words, scales: *column_scales, qzeros: *column_words}
    # From the lowest, a word's nibbles are the rows 0 2 4 6 1 3 5 7.
    element: {in: qweight, steps: &awq_order [{count: 2, stride_bits: 16}, {count: 4, stride_bits: 4}]}
    zero: {in: qzeros, steps: *awq_order}
    scale: {in: scales}

  ct_int4: &ct
    id: 83
    doc: compressed-tensors' packed integers.
    bits: 4
    block_size: 128
    tensors: &ct_tensors
      weight_packed: {dtype: int32}
      weight_scale: &row_scales {dtype: float16, any_float: true}
    element: {in: weight_packed}
    zero: middle
    scale: {in: weight_scale}
  ct_int1: {<<: *ct, id: 80, bits: 1}
  ct_int2: {<<: *ct, id: 81, bits: 2}
  ct_int3: {<<: *ct, id: 82, bits: 3}
  ct_int5: {<<: *ct, id: 84, bits: 5}
  ct_int6: {<<: *ct, id: 85, bits: 6}
  ct_int7: {<<: *ct, id: 86, bits: 7}
  ct_int8: {<<: *ct, id: 87, bits: 8}
  ct_int4_zp: &ct_zp
    <<: *ct
    id: 93
    doc: compressed-tensors' packed integers, with zero points.
    tensors: {<<: *ct_tensors, weight_zero_point: {dtype: int32, along: column, transposed: true}}
    zero: {in: weight_zero_point}
  ct_int1_zp: {<<: *ct_zp, id: 90, bits: 1}
  ct_int2_zp: {<<: *ct_zp, id: 91, bits: 2}
  ct_int3_zp: {<<: *ct_zp, id: 92, bits: 3}
  ct_int5_zp: {<<: *ct_zp, id: 94, bits: 5}
  ct_int6_zp: {<<: *ct_zp, id: 95, bits: 6}
  ct_int7_zp: {<<: *ct_zp, id: 96, bits: 7}
  ct_int8_zp: {<<: *ct_zp, id: 97, bits: 8}

  mlx4: &mlx
    id: 103
    doc: MLX's affine mode.
    bits: 4
    block_size: 64
    tensors: {weight: {dtype: uint32}, scales: *row_scales, biases: *row_scales}
    element: {in: weight}
    scale: {in: scales}
    bias: {in: biases}
    round_to_scale: true
  mlx2: {<<: *mlx, id: 101, bits: 2}
  mlx3: {<<: *mlx, id: 102, bits: 3}
  mlx5: {<<: *mlx, id: 104, bits: 5}
  mlx6: {<<: *mlx, id: 105, bits: 6}
  mlx8: {<<: *mlx, id: 107, bits: 8}

  nbits4: &nbits
    id: 110
    doc: ONNX Runtime's MatMulNBits.
    bits: 4
    block_size: 32
    tensors: &nbits_tensors
      B: {dtype: uint8, pad_to_blocks: true}
      scales: &nbits_floats {dtype: float32, any_float: true}
    element: {in: B}
    zero: middle
    scale: {in: scales}
    negative_scales: true
  nbits2: {<<: *nbits, id: 111, bits: 2}
  nbits8: {<<: *nbits, id: 112, bits: 8}
  nbits4_zp: &nbits_zp
    <<: *nbits
    id: 113
    doc: ONNX Runtime's MatMulNBits, with packed zero points.
    tensors: {<<: *nbits_tensors, zero_points: {dtype: uint8}}
    zero: {in: zero_points}
  nbits2_zp: {<<: *nbits_zp, id: 114, bits: 2}
  nbits8_zp: {<<: *nbits_zp, id: 115, bits: 8}
  nbits4_fzp: &nbits_fzp
    <<: *nbits_zp
    id: 116
    doc: ONNX Runtime's MatMulNBits, with float zero points.
    tensors: {<<: *nbits_tensors, zero_points: *nbits_floats}
    scale_zero_apart: true
  nbits2_fzp: {<<: *nbits_fzp, id: 117, bits: 2}

# Every pair casts on the vector path. These hot pairs get a loop of their own as well.
kernels:
  fused:
    - from: &hot [int8, uint8, int16, uint16, int32, uint32, int64, uint64,
                  float16, bfloat16, float32, float64]
      to: *hot
    - from: [bool]
      to: *hot
    - from: &wide [float32, bfloat16, float16]
      to: &narrow [float8_e4m3fn, float8_e5m2, float4_e2m1fn]
    - from: *narrow
      to: *wide

# Other systems' enums, each in its own order and spelling. An entry without a dtype is reserved:
# its code is recognised, and converts to nothing. A secondary entry converts to its dtype, but
# the dtype converts to the primary one. A sentinel marks a place in the enum and is not a type.
# An unreleased entry is newer than the system's last package, so a checked enum may end before it.
ecosystems:
  pytorch:
    doc: PyTorch's c10::ScalarType.
    source: pytorch/pytorch 2.16, torch/headeronly/core/ScalarType.h
    entries:
      Byte:             {code: 0, dtype: uint8}
      Char:             {code: 1, dtype: int8}
      Short:            {code: 2, dtype: int16}
      Int:              {code: 3, dtype: int32}
      Long:             {code: 4, dtype: int64}
      Half:             {code: 5, dtype: float16}
      Float:            {code: 6, dtype: float32}
      Double:           {code: 7, dtype: float64}
      ComplexHalf:      {code: 8, dtype: complex32}
      ComplexFloat:     {code: 9, dtype: complex64}
      ComplexDouble:    {code: 10, dtype: complex128}
      Bool:             {code: 11, dtype: bool}
      QInt8:            {code: 12, dtype: qint8}
      QUInt8:           {code: 13, dtype: quint8}
      QInt32:           {code: 14, dtype: qint32}
      BFloat16:         {code: 15, dtype: bfloat16}
      QUInt4x2:         {code: 16, dtype: quint4x2}
      QUInt2x4:         {code: 17, dtype: quint2x4}
      Bits1x8:          {code: 18, dtype: bits1x8}
      Bits2x4:          {code: 19, dtype: bits2x4}
      Bits4x2:          {code: 20, dtype: bits4x2}
      Bits8:            {code: 21, dtype: bits8}
      Bits16:           {code: 22, dtype: bits16}
      Float8_e5m2:      {code: 23, dtype: float8_e5m2}
      Float8_e4m3fn:    {code: 24, dtype: float8_e4m3fn}
      Float8_e5m2fnuz:  {code: 25, dtype: float8_e5m2fnuz}
      Float8_e4m3fnuz:  {code: 26, dtype: float8_e4m3fnuz}
      UInt16:           {code: 27, dtype: uint16}
      UInt32:           {code: 28, dtype: uint32}
      UInt64:           {code: 29, dtype: uint64}
      UInt1:            {code: 30, dtype: uint1, note: one value per byte}
      UInt2:            {code: 31, dtype: uint2, note: one value per byte}
      UInt3:            {code: 32, note: one value per byte}
      UInt4:            {code: 33, dtype: uint4, note: one value per byte}
      UInt5:            {code: 34, note: one value per byte}
      UInt6:            {code: 35, note: one value per byte}
      UInt7:            {code: 36, note: one value per byte}
      Int1:             {code: 37, dtype: int1, note: one value per byte}
      Int2:             {code: 38, dtype: int2, note: one value per byte}
      Int3:             {code: 39, note: one value per byte}
      Int4:             {code: 40, dtype: int4, note: one value per byte}
      Int5:             {code: 41, note: one value per byte}
      Int6:             {code: 42, note: one value per byte}
      Int7:             {code: 43, note: one value per byte}
      Float8_e8m0fnu:   {code: 44, dtype: float8_e8m0fnu}
      Float4_e2m1fn_x2: {code: 45, dtype: float4_e2m1fn, note: shapes count bytes of two values}
      BComplex32:       {code: 46, dtype: bcomplex32}
      Float8_e5m3fnu:   {code: 47, dtype: float8_e5m3fnu}
      Undefined:        {code: 48, role: sentinel}
      NumOptions:       {code: 49, role: sentinel}

  executorch:
    doc: ExecuTorch's ScalarType in C++.
    source: pytorch/executorch cff6f4dd32e6, runtime/core/portable_type/scalar_type.h
    entries:
      Byte:            {code: 0, dtype: uint8}
      Char:            {code: 1, dtype: int8}
      Short:           {code: 2, dtype: int16}
      Int:             {code: 3, dtype: int32}
      Long:            {code: 4, dtype: int64}
      Half:            {code: 5, dtype: float16}
      Float:           {code: 6, dtype: float32}
      Double:          {code: 7, dtype: float64}
      ComplexHalf:     {code: 8, dtype: complex32}
      ComplexFloat:    {code: 9, dtype: complex64}
      ComplexDouble:   {code: 10, dtype: complex128}
      Bool:            {code: 11, dtype: bool}
      QInt8:           {code: 12, dtype: qint8}
      QUInt8:          {code: 13, dtype: quint8}
      QInt32:          {code: 14, dtype: qint32}
      BFloat16:        {code: 15, dtype: bfloat16}
      QUInt4x2:        {code: 16, dtype: quint4x2}
      QUInt2x4:        {code: 17, dtype: quint2x4}
      Bits1x8:         {code: 18, dtype: bits1x8}
      Bits2x4:         {code: 19, dtype: bits2x4}
      Bits4x2:         {code: 20, dtype: bits4x2}
      Bits8:           {code: 21, dtype: bits8}
      Bits16:          {code: 22, dtype: bits16}
      Float8_e5m2:     {code: 23, dtype: float8_e5m2}
      Float8_e4m3fn:   {code: 24, dtype: float8_e4m3fn}
      Float8_e5m2fnuz: {code: 25, dtype: float8_e5m2fnuz}
      Float8_e4m3fnuz: {code: 26, dtype: float8_e4m3fnuz}
      UInt16:          {code: 27, dtype: uint16}
      UInt32:          {code: 28, dtype: uint32}
      UInt64:          {code: 29, dtype: uint64}
      Undefined:       {code: 30, role: sentinel}
      NumOptions:      {code: 31, role: sentinel}

  executorch-kotlin:
    doc: ExecuTorch's DType on Android, in Kotlin and before that in Java.
    source: pytorch/executorch cff6f4dd32e6, DType.kt under extension/android
    entries:
      UINT8:          {code: 0, dtype: uint8}
      INT8:           {code: 1, dtype: int8}
      INT16:          {code: 2, dtype: int16}
      INT32:          {code: 3, dtype: int32}
      INT64:          {code: 4, dtype: int64}
      HALF:           {code: 5, dtype: float16}
      FLOAT:          {code: 6, dtype: float32}
      DOUBLE:         {code: 7, dtype: float64}
      COMPLEX_HALF:   {code: 8, dtype: complex32}
      COMPLEX_FLOAT:  {code: 9, dtype: complex64}
      COMPLEX_DOUBLE: {code: 10, dtype: complex128}
      BOOL:           {code: 11, dtype: bool}
      QINT8:          {code: 12, dtype: qint8}
      QUINT8:         {code: 13, dtype: quint8}
      QINT32:         {code: 14, dtype: qint32}
      BFLOAT16:       {code: 15, dtype: bfloat16}
      QINT4X2:        {code: 16, dtype: quint4x2, note: unsigned despite its name}
      QINT2X4:        {code: 17, dtype: quint2x4, note: unsigned despite its name}
      BITS1X8:        {code: 18, dtype: bits1x8}
      BITS2X4:        {code: 19, dtype: bits2x4}
      BITS4X2:        {code: 20, dtype: bits4x2}
      BITS8:          {code: 21, dtype: bits8}
      BITS16:         {code: 22, dtype: bits16}

  executorch-objc:
    doc: ExecuTorch's ExecuTorchDataType in Objective-C.
    source: pytorch/executorch cff6f4dd32e6, extension/apple/ExecuTorch/Exported/ExecuTorchTensor.h
    entries:
      ExecuTorchDataTypeByte:            {code: 0, dtype: uint8}
      ExecuTorchDataTypeChar:            {code: 1, dtype: int8}
      ExecuTorchDataTypeShort:           {code: 2, dtype: int16}
      ExecuTorchDataTypeInt:             {code: 3, dtype: int32}
      ExecuTorchDataTypeLong:            {code: 4, dtype: int64}
      ExecuTorchDataTypeHalf:            {code: 5, dtype: float16}
      ExecuTorchDataTypeFloat:           {code: 6, dtype: float32}
      ExecuTorchDataTypeDouble:          {code: 7, dtype: float64}
      ExecuTorchDataTypeComplexHalf:     {code: 8, dtype: complex32}
      ExecuTorchDataTypeComplexFloat:    {code: 9, dtype: complex64}
      ExecuTorchDataTypeComplexDouble:   {code: 10, dtype: complex128}
      ExecuTorchDataTypeBool:            {code: 11, dtype: bool}
      ExecuTorchDataTypeQInt8:           {code: 12, dtype: qint8}
      ExecuTorchDataTypeQUInt8:          {code: 13, dtype: quint8}
      ExecuTorchDataTypeQInt32:          {code: 14, dtype: qint32}
      ExecuTorchDataTypeBFloat16:        {code: 15, dtype: bfloat16}
      ExecuTorchDataTypeQUInt4x2:        {code: 16, dtype: quint4x2}
      ExecuTorchDataTypeQUInt2x4:        {code: 17, dtype: quint2x4}
      ExecuTorchDataTypeBits1x8:         {code: 18, dtype: bits1x8}
      ExecuTorchDataTypeBits2x4:         {code: 19, dtype: bits2x4}
      ExecuTorchDataTypeBits4x2:         {code: 20, dtype: bits4x2}
      ExecuTorchDataTypeBits8:           {code: 21, dtype: bits8}
      ExecuTorchDataTypeBits16:          {code: 22, dtype: bits16}
      ExecuTorchDataTypeFloat8_e5m2:     {code: 23, dtype: float8_e5m2}
      ExecuTorchDataTypeFloat8_e4m3fn:   {code: 24, dtype: float8_e4m3fn}
      ExecuTorchDataTypeFloat8_e5m2fnuz: {code: 25, dtype: float8_e5m2fnuz}
      ExecuTorchDataTypeFloat8_e4m3fnuz: {code: 26, dtype: float8_e4m3fnuz}
      ExecuTorchDataTypeUInt16:          {code: 27, dtype: uint16}
      ExecuTorchDataTypeUInt32:          {code: 28, dtype: uint32}
      ExecuTorchDataTypeUInt64:          {code: 29, dtype: uint64}
      ExecuTorchDataTypeUndefined:       {code: 30, role: sentinel}
      ExecuTorchDataTypeNumOptions:      {code: 31, role: sentinel}

  executorch-fbs:
    doc: ExecuTorch's ScalarType in program files.
    source: pytorch/executorch cff6f4dd32e6, schema/scalar_type.fbs
    entries:
      BYTE:           {code: 0, dtype: uint8}
      CHAR:           {code: 1, dtype: int8}
      SHORT:          {code: 2, dtype: int16}
      INT:            {code: 3, dtype: int32}
      LONG:           {code: 4, dtype: int64}
      HALF:           {code: 5, dtype: float16}
      FLOAT:          {code: 6, dtype: float32}
      DOUBLE:         {code: 7, dtype: float64}
      BOOL:           {code: 11, dtype: bool}
      QINT8:          {code: 12, dtype: qint8}
      QUINT8:         {code: 13, dtype: quint8}
      QINT32:         {code: 14, dtype: qint32}
      BFLOAT16:       {code: 15, dtype: bfloat16}
      QUINT4X2:       {code: 16, dtype: quint4x2}
      QUINT2X4:       {code: 17, dtype: quint2x4}
      BITS16:         {code: 22, dtype: bits16}
      FLOAT8E5M2:     {code: 23, dtype: float8_e5m2}
      FLOAT8E4M3FN:   {code: 24, dtype: float8_e4m3fn}
      FLOAT8E5M2FNUZ: {code: 25, dtype: float8_e5m2fnuz}
      FLOAT8E4M3FNUZ: {code: 26, dtype: float8_e4m3fnuz}
      UINT16:         {code: 27, dtype: uint16}
      UINT32:         {code: 28, dtype: uint32}
      UINT64:         {code: 29, dtype: uint64}

  executorch-python:
    doc: ExecuTorch's ScalarType in Python.
    source: pytorch/executorch cff6f4dd32e6, exir/scalar_type.py
    entries:
      BYTE:           {code: 0, dtype: uint8}
      CHAR:           {code: 1, dtype: int8}
      SHORT:          {code: 2, dtype: int16}
      INT:            {code: 3, dtype: int32}
      LONG:           {code: 4, dtype: int64}
      HALF:           {code: 5, dtype: float16}
      FLOAT:          {code: 6, dtype: float32}
      DOUBLE:         {code: 7, dtype: float64}
      COMPLEX32:      {code: 8, dtype: complex32}
      COMPLEX64:      {code: 9, dtype: complex64}
      COMPLEX128:     {code: 10, dtype: complex128}
      BOOL:           {code: 11, dtype: bool}
      QINT8:          {code: 12, dtype: qint8}
      QUINT8:         {code: 13, dtype: quint8}
      QINT32:         {code: 14, dtype: qint32}
      BFLOAT16:       {code: 15, dtype: bfloat16}
      QUINT4x2:       {code: 16, dtype: quint4x2}
      QUINT2x4:       {code: 17, dtype: quint2x4}
      BITS16:         {code: 22, dtype: bits16}
      FLOAT8E5M2:     {code: 23, dtype: float8_e5m2}
      FLOAT8E4M3FN:   {code: 24, dtype: float8_e4m3fn}
      FLOAT8E5M2FNUZ: {code: 25, dtype: float8_e5m2fnuz}
      FLOAT8E4M3FNUZ: {code: 26, dtype: float8_e4m3fnuz}
      UINT16:         {code: 27, dtype: uint16}
      UINT32:         {code: 28, dtype: uint32}
      UINT64:         {code: 29, dtype: uint64}

  onednn:
    doc: oneDNN's dnnl_data_type_t.
    source: uxlfoundation/oneDNN 3f27bec21fdc, include/oneapi/dnnl/dnnl_common_types.h
    entries:
      dnnl_data_type_undef: {code: 0, role: sentinel}
      dnnl_f16:             {code: 1, dtype: float16}
      dnnl_bf16:            {code: 2, dtype: bfloat16}
      dnnl_f32:             {code: 3, dtype: float32}
      dnnl_s32:             {code: 4, dtype: int32}
      dnnl_s8:              {code: 5, dtype: int8}
      dnnl_u8:              {code: 6, dtype: uint8}
      dnnl_f64:             {code: 7, dtype: float64}
      dnnl_boolean:         {code: 8, dtype: bool}
      dnnl_f8_e5m2:         {code: 9, dtype: float8_e5m2}
      dnnl_f8_e4m3:         {code: 10, dtype: float8_e4m3fn}
      dnnl_s4:              {code: 11, dtype: int4}
      dnnl_u4:              {code: 12, dtype: uint4}
      dnnl_e8m0:            {code: 13, dtype: float8_e8m0fnu}
      dnnl_f4_e2m1:         {code: 14, dtype: float4_e2m1fn}
      dnnl_f4_e3m0:         {code: 15, note: a deprecated 4-bit float}
      dnnl_s64:             {code: 16, dtype: int64}
      dnnl_data_type_max:   {code: 32767, role: sentinel}

  acl:
    doc: Arm Compute Library's DataType. It is numbered implicitly, and has been renumbered.
    source: ARM-software/ComputeLibrary 42cbf4ee147c, arm_compute/core/CoreTypes.h
    entries:
      UNKNOWN:            {code: 0, role: sentinel}
      U8:                 {code: 1, dtype: uint8}
      S8:                 {code: 2, dtype: int8}
      QSYMM8:             {code: 3, dtype: qint8, role: secondary, note: no zero point}
      QASYMM8:            {code: 4, dtype: quint8}
      QASYMM8_SIGNED:     {code: 5, dtype: qint8}
      QSYMM8_PER_CHANNEL: {code: 6, dtype: qint8, role: secondary, note: a scale per channel}
      U16:                {code: 7, dtype: uint16}
      S16:                {code: 8, dtype: int16}
      QSYMM16:            {code: 9, dtype: qint16, note: no zero point}
      QASYMM16:           {code: 10, dtype: quint16}
      U32:                {code: 11, dtype: uint32}
      S32:                {code: 12, dtype: int32}
      U64:                {code: 13, dtype: uint64}
      S64:                {code: 14, dtype: int64}
      BFLOAT16:           {code: 15, dtype: bfloat16}
      F16:                {code: 16, dtype: float16}
      F32:                {code: 17, dtype: float32}
      F64:                {code: 18, dtype: float64}
      SIZET:              {code: 19, note: width depends on the platform}

  acl-convert-policy:
    doc: Arm Compute Library's ConvertPolicy, which holds overflow modes and no dtypes.
    source: ARM-software/ComputeLibrary 0063380ca6e4, arm_compute/core/Types.h
    entries:
      WRAP:     {code: 0, note: as overflow mode wrap}
      SATURATE: {code: 1, note: as overflow mode saturate}

  mindspore:
    doc: The number types of MindSpore's TypeId. Codes above 44 have been renumbered.
    source: mindspore-ai/mindspore 267fe0b8c6d3, mindspore/core/include/mindapi/base/type_id.h
    entries:
      kTypeUnknown:             {code: 0, role: sentinel}
      kObjectTypeString:        {code: 12, note: a string}
      kNumberTypeBegin:         {code: 29, role: sentinel}
      kNumberTypeBool:          {code: 30, dtype: bool}
      kNumberTypeInt:           {code: 31, note: category without a width}
      kNumberTypeInt8:          {code: 32, dtype: int8}
      kNumberTypeInt16:         {code: 33, dtype: int16}
      kNumberTypeInt32:         {code: 34, dtype: int32}
      kNumberTypeInt64:         {code: 35, dtype: int64}
      kNumberTypeUInt:          {code: 36, note: category without a width}
      kNumberTypeUInt8:         {code: 37, dtype: uint8}
      kNumberTypeUInt16:        {code: 38, dtype: uint16}
      kNumberTypeUInt32:        {code: 39, dtype: uint32}
      kNumberTypeUInt64:        {code: 40, dtype: uint64}
      kNumberTypeFloat:         {code: 41, note: category without a width}
      kNumberTypeFloat16:       {code: 42, dtype: float16}
      kNumberTypeFloat32:       {code: 43, dtype: float32}
      kNumberTypeFloat64:       {code: 44, dtype: float64}
      kNumberTypeBFloat16:      {code: 45, dtype: bfloat16}
      kNumberTypeFloat8E4M3FN:  {code: 46, dtype: float8_e4m3fn}
      kNumberTypeFloat8E5M2:    {code: 47, dtype: float8_e5m2}
      kNumberTypeHiFloat8:      {code: 48, note: another 8-bit float}
      kNumberTypeDouble:        {code: 49, note: float64 is kNumberTypeFloat64}
      kNumberTypeComplex:       {code: 50, note: category without a width}
      kNumberTypeComplex64:     {code: 51, dtype: complex64}
      kNumberTypeComplex128:    {code: 52, dtype: complex128}
      kNumberTypeInt4:          {code: 53, dtype: int4}
      kNumberTypeGLUInt:        {code: 54}
      kNumberTypeEnd:           {code: 55, role: sentinel}
      kNumberTypeCompatBegin:   {code: 65, role: sentinel}
      kNumberTypeFloat8E8M0FNU: {code: 66, dtype: float8_e8m0fnu}
      kNumberTypeCompatEnd:     {code: 67, role: sentinel}

  tensor-array:
    doc: Tensor-Array's DataType. An unsigned code is the signed one plus 128.
    source: Tensor-Array/Tensor-Array 96d14c7c3357, src/tensor-array/core/data_type_wrapper.hh
    entries:
      BOOL_DTYPE:   {code: 0, dtype: bool}
      S_INT_8:      {code: 1, dtype: int8}
      S_INT_16:     {code: 2, dtype: int16}
      BF16_DTYPE:   {code: 3, dtype: bfloat16}
      S_INT_32:     {code: 4, dtype: int32}
      FLOAT_DTYPE:  {code: 5, dtype: float32}
      DOUBLE_DTYPE: {code: 6, dtype: float64}
      HALF_DTYPE:   {code: 7, dtype: float16}
      S_INT_64:     {code: 8, dtype: int64}
      U_INT_8:      {code: 129, dtype: uint8}
      U_INT_16:     {code: 130, dtype: uint16}
      U_INT_32:     {code: 132, dtype: uint32}
      U_INT_64:     {code: 136, dtype: uint64}

  onnx:
    doc: ONNX's TensorProto.DataType. Types under 8 bits are packed from the lowest bit.
    source: onnx/onnx 1.24.0, onnx/onnx.proto
    entries:
      UNDEFINED:      {code: 0, role: sentinel}
      FLOAT:          {code: 1, dtype: float32}
      UINT8:          {code: 2, dtype: uint8}
      INT8:           {code: 3, dtype: int8}
      UINT16:         {code: 4, dtype: uint16}
      INT16:          {code: 5, dtype: int16}
      INT32:          {code: 6, dtype: int32}
      INT64:          {code: 7, dtype: int64}
      STRING:         {code: 8, note: a string}
      BOOL:           {code: 9, dtype: bool}
      FLOAT16:        {code: 10, dtype: float16}
      DOUBLE:         {code: 11, dtype: float64}
      UINT32:         {code: 12, dtype: uint32}
      UINT64:         {code: 13, dtype: uint64}
      COMPLEX64:      {code: 14, dtype: complex64}
      COMPLEX128:     {code: 15, dtype: complex128}
      BFLOAT16:       {code: 16, dtype: bfloat16}
      FLOAT8E4M3FN:   {code: 17, dtype: float8_e4m3fn}
      FLOAT8E4M3FNUZ: {code: 18, dtype: float8_e4m3fnuz}
      FLOAT8E5M2:     {code: 19, dtype: float8_e5m2}
      FLOAT8E5M2FNUZ: {code: 20, dtype: float8_e5m2fnuz}
      UINT4:          {code: 21, dtype: uint4}
      INT4:           {code: 22, dtype: int4}
      FLOAT4E2M1:     {code: 23, dtype: float4_e2m1fn}
      FLOAT8E8M0:     {code: 24, dtype: float8_e8m0fnu}
      UINT2:          {code: 25, dtype: uint2, note: 24 in ONNX Runtime 1.24}
      INT2:           {code: 26, dtype: int2, note: 25 in ONNX Runtime 1.24}
      FLOAT6E2M3:     {code: 27, dtype: float6_e2m3fn}
      FLOAT6E3M2:     {code: 28, dtype: float6_e3m2fn}

  dlpack:
    doc: DLPack's DLDataTypeCode. The tensor's bits tell the dtypes of one code apart.
    source: dmlc/dlpack 1.3, include/dlpack/dlpack.h
    keyed_by: code_and_bits
    entries:
      kDLInt:                {code: 0, dtype: [int1, int2, int4, int8, int16, int32, int64]}
      kDLUInt:               {code: 1, dtype: [uint1, uint2, uint4, uint8, uint16, uint32, uint64]}
      kDLFloat:              {code: 2, dtype: [float16, float32, float64]}
      kDLOpaqueHandle:       {code: 3, note: a handle of any width}
      kDLBfloat:             {code: 4, dtype: bfloat16}
      kDLComplex:            {code: 5, dtype: [complex32, complex64, complex128]}
      kDLBool:               {code: 6, dtype: bool}
      kDLFloat8_e3m4:        {code: 7, dtype: float8_e3m4}
      kDLFloat8_e4m3:        {code: 8, dtype: float8_e4m3}
      kDLFloat8_e4m3b11fnuz: {code: 9, dtype: float8_e4m3b11fnuz}
      kDLFloat8_e4m3fn:      {code: 10, dtype: float8_e4m3fn}
      kDLFloat8_e4m3fnuz:    {code: 11, dtype: float8_e4m3fnuz}
      kDLFloat8_e5m2:        {code: 12, dtype: float8_e5m2}
      kDLFloat8_e5m2fnuz:    {code: 13, dtype: float8_e5m2fnuz}
      kDLFloat8_e8m0fnu:     {code: 14, dtype: float8_e8m0fnu}
      kDLFloat6_e2m3fn:      {code: 15, dtype: float6_e2m3fn}
      kDLFloat6_e3m2fn:      {code: 16, dtype: float6_e3m2fn}
      kDLFloat4_e2m1fn:      {code: 17, dtype: float4_e2m1fn}

  safetensors:
    doc: The dtype strings of a safetensors header.
    source: huggingface/safetensors 24b0b2857fef, safetensors/src/tensor.rs
    keyed_by: name
    entries:
      BOOL:        {dtype: bool}
      F4:          {dtype: float4_e2m1fn, note: shapes count values}
      F6_E2M3:     {dtype: float6_e2m3fn}
      F6_E3M2:     {dtype: float6_e3m2fn}
      U8:          {dtype: uint8}
      I8:          {dtype: int8}
      F8_E5M2:     {dtype: float8_e5m2}
      F8_E4M3:     {dtype: float8_e4m3fn}
      F8_E8M0:     {dtype: float8_e8m0fnu}
      F8_E4M3FNUZ: {dtype: float8_e4m3fnuz}
      F8_E5M2FNUZ: {dtype: float8_e5m2fnuz}
      I16:         {dtype: int16}
      U16:         {dtype: uint16}
      F16:         {dtype: float16}
      BF16:        {dtype: bfloat16}
      I32:         {dtype: int32}
      U32:         {dtype: uint32}
      F32:         {dtype: float32}
      C64:         {dtype: complex64}
      F64:         {dtype: float64}
      I64:         {dtype: int64}
      U64:         {dtype: uint64}

  cuda:
    doc: CUDA's cudaDataType. A complex name gives the width of one part.
    source: CUDA Toolkit 13.5, library_types.h
    entries:
      CUDA_R_32F:      {code: 0, dtype: float32}
      CUDA_R_64F:      {code: 1, dtype: float64}
      CUDA_R_16F:      {code: 2, dtype: float16}
      CUDA_R_8I:       {code: 3, dtype: int8}
      CUDA_C_32F:      {code: 4, dtype: complex64}
      CUDA_C_64F:      {code: 5, dtype: complex128}
      CUDA_C_16F:      {code: 6, dtype: complex32}
      CUDA_C_8I:       {code: 7, note: complex of two int8}
      CUDA_R_8U:       {code: 8, dtype: uint8}
      CUDA_C_8U:       {code: 9, note: complex of two uint8}
      CUDA_R_32I:      {code: 10, dtype: int32}
      CUDA_C_32I:      {code: 11, note: complex of two int32}
      CUDA_R_32U:      {code: 12, dtype: uint32}
      CUDA_C_32U:      {code: 13, note: complex of two uint32}
      CUDA_R_16BF:     {code: 14, dtype: bfloat16}
      CUDA_C_16BF:     {code: 15, dtype: bcomplex32}
      CUDA_R_4I:       {code: 16, dtype: int4}
      CUDA_C_4I:       {code: 17, note: complex of two int4}
      CUDA_R_4U:       {code: 18, dtype: uint4}
      CUDA_C_4U:       {code: 19, note: complex of two uint4}
      CUDA_R_16I:      {code: 20, dtype: int16}
      CUDA_C_16I:      {code: 21, note: complex of two int16}
      CUDA_R_16U:      {code: 22, dtype: uint16}
      CUDA_C_16U:      {code: 23, note: complex of two uint16}
      CUDA_R_64I:      {code: 24, dtype: int64}
      CUDA_C_64I:      {code: 25, note: complex of two int64}
      CUDA_R_64U:      {code: 26, dtype: uint64}
      CUDA_C_64U:      {code: 27, note: complex of two uint64}
      CUDA_R_8F_E4M3:  {code: 28, dtype: float8_e4m3fn}
      CUDA_R_8F_UE4M3: {code: 28, dtype: float8_e4m3fn, role: secondary, note: for unsigned use}
      CUDA_R_8F_E5M2:  {code: 29, dtype: float8_e5m2}
      CUDA_R_8F_UE8M0: {code: 30, dtype: float8_e8m0fnu}
      CUDA_R_6F_E2M3:  {code: 31, dtype: float6_e2m3fn}
      CUDA_R_6F_E3M2:  {code: 32, dtype: float6_e3m2fn}
      CUDA_R_4F_E2M1:  {code: 33, dtype: float4_e2m1fn}
      CUDA_R_8F_UE5M3: {code: 34, dtype: float8_e5m3fnu}

  xla:
    doc: XLA's PrimitiveType. Types under 8 bits take a byte unless the layout packs them.
    source: openxla/xla 3eaf5bb47ac1, xla/xla_data.proto; from code 35 on, that file as compiled into jaxlib
    entries:
      PRIMITIVE_TYPE_INVALID: {code: 0, role: sentinel}
      PRED:                   {code: 1, dtype: bool}
      S8:                     {code: 2, dtype: int8}
      S16:                    {code: 3, dtype: int16}
      S32:                    {code: 4, dtype: int32}
      S64:                    {code: 5, dtype: int64}
      U8:                     {code: 6, dtype: uint8}
      U16:                    {code: 7, dtype: uint16}
      U32:                    {code: 8, dtype: uint32}
      U64:                    {code: 9, dtype: uint64}
      F16:                    {code: 10, dtype: float16}
      F32:                    {code: 11, dtype: float32}
      F64:                    {code: 12, dtype: float64}
      TUPLE:                  {code: 13, note: not an array element type}
      OPAQUE_TYPE:            {code: 14, note: not an array element type}
      C64:                    {code: 15, dtype: complex64}
      BF16:                   {code: 16, dtype: bfloat16}
      TOKEN:                  {code: 17, note: not an array element type}
      C128:                   {code: 18, dtype: complex128}
      F8E5M2:                 {code: 19, dtype: float8_e5m2}
      F8E4M3FN:               {code: 20, dtype: float8_e4m3fn}
      S4:                     {code: 21, dtype: int4}
      U4:                     {code: 22, dtype: uint4}
      F8E4M3B11FNUZ:          {code: 23, dtype: float8_e4m3b11fnuz}
      F8E5M2FNUZ:             {code: 24, dtype: float8_e5m2fnuz}
      F8E4M3FNUZ:             {code: 25, dtype: float8_e4m3fnuz}
      S2:                     {code: 26, dtype: int2}
      U2:                     {code: 27, dtype: uint2}
      F8E4M3:                 {code: 28, dtype: float8_e4m3}
      F8E3M4:                 {code: 29, dtype: float8_e3m4}
      S1:                     {code: 30, dtype: int1}
      U1:                     {code: 31, dtype: uint1}
      F4E2M1FN:               {code: 32, dtype: float4_e2m1fn}
      F8E8M0FNU:              {code: 33, dtype: float8_e8m0fnu}
      BUFFER:                 {code: 34, note: not an array element type}
      F6E3M2FN:               {code: 35, dtype: float6_e3m2fn}
      F6E2M3FN:               {code: 36, dtype: float6_e2m3fn}
      F8E5M3FNU:              {code: 37, dtype: float8_e5m3fnu}

  tensorflow:
    doc: TensorFlow's DataType. Each type has a legacy _REF twin at its code + 100.
    source: tensorflow/tensorboard 70b76c922822, tensorboard/compat/proto/types.proto
    entries:
      DT_INVALID:            {code: 0, role: sentinel}
      DT_FLOAT:              {code: 1, dtype: float32}
      DT_DOUBLE:             {code: 2, dtype: float64}
      DT_INT32:              {code: 3, dtype: int32}
      DT_UINT8:              {code: 4, dtype: uint8}
      DT_INT16:              {code: 5, dtype: int16}
      DT_INT8:               {code: 6, dtype: int8}
      DT_STRING:             {code: 7, note: a string}
      DT_COMPLEX64:          {code: 8, dtype: complex64}
      DT_INT64:              {code: 9, dtype: int64}
      DT_BOOL:               {code: 10, dtype: bool}
      DT_QINT8:              {code: 11, dtype: qint8}
      DT_QUINT8:             {code: 12, dtype: quint8}
      DT_QINT32:             {code: 13, dtype: qint32}
      DT_BFLOAT16:           {code: 14, dtype: bfloat16}
      DT_QINT16:             {code: 15, dtype: qint16}
      DT_QUINT16:            {code: 16, dtype: quint16}
      DT_UINT16:             {code: 17, dtype: uint16}
      DT_COMPLEX128:         {code: 18, dtype: complex128}
      DT_HALF:               {code: 19, dtype: float16}
      DT_RESOURCE:           {code: 20, note: resource handle}
      DT_VARIANT:            {code: 21, note: variant object}
      DT_UINT32:             {code: 22, dtype: uint32}
      DT_UINT64:             {code: 23, dtype: uint64}
      DT_FLOAT8_E5M2:        {code: 24, dtype: float8_e5m2}
      DT_FLOAT8_E4M3FN:      {code: 25, dtype: float8_e4m3fn}
      DT_FLOAT8_E4M3FNUZ:    {code: 26, dtype: float8_e4m3fnuz}
      DT_FLOAT8_E4M3B11FNUZ: {code: 27, dtype: float8_e4m3b11fnuz}
      DT_FLOAT8_E5M2FNUZ:    {code: 28, dtype: float8_e5m2fnuz}
      DT_INT4:               {code: 29, dtype: int4}
      DT_UINT4:              {code: 30, dtype: uint4}
      DT_INT2:               {code: 31, dtype: int2}
      DT_UINT2:              {code: 32, dtype: uint2}
      DT_FLOAT4_E2M1FN:      {code: 33, dtype: float4_e2m1fn}
      DT_FLOAT_REF:              {code: 101, note: a legacy reference}
      DT_DOUBLE_REF:             {code: 102, note: a legacy reference}
      DT_INT32_REF:              {code: 103, note: a legacy reference}
      DT_UINT8_REF:              {code: 104, note: a legacy reference}
      DT_INT16_REF:              {code: 105, note: a legacy reference}
      DT_INT8_REF:               {code: 106, note: a legacy reference}
      DT_STRING_REF:             {code: 107, note: a legacy reference}
      DT_COMPLEX64_REF:          {code: 108, note: a legacy reference}
      DT_INT64_REF:              {code: 109, note: a legacy reference}
      DT_BOOL_REF:               {code: 110, note: a legacy reference}
      DT_QINT8_REF:              {code: 111, note: a legacy reference}
      DT_QUINT8_REF:             {code: 112, note: a legacy reference}
      DT_QINT32_REF:             {code: 113, note: a legacy reference}
      DT_BFLOAT16_REF:           {code: 114, note: a legacy reference}
      DT_QINT16_REF:             {code: 115, note: a legacy reference}
      DT_QUINT16_REF:            {code: 116, note: a legacy reference}
      DT_UINT16_REF:             {code: 117, note: a legacy reference}
      DT_COMPLEX128_REF:         {code: 118, note: a legacy reference}
      DT_HALF_REF:               {code: 119, note: a legacy reference}
      DT_RESOURCE_REF:           {code: 120, note: a legacy reference}
      DT_VARIANT_REF:            {code: 121, note: a legacy reference}
      DT_UINT32_REF:             {code: 122, note: a legacy reference}
      DT_UINT64_REF:             {code: 123, note: a legacy reference}
      DT_FLOAT8_E5M2_REF:        {code: 124, note: a legacy reference}
      DT_FLOAT8_E4M3FN_REF:      {code: 125, note: a legacy reference}
      DT_FLOAT8_E4M3FNUZ_REF:    {code: 126, note: a legacy reference}
      DT_FLOAT8_E4M3B11FNUZ_REF: {code: 127, note: a legacy reference}
      DT_FLOAT8_E5M2FNUZ_REF:    {code: 128, note: a legacy reference}
      DT_INT4_REF:               {code: 129, note: a legacy reference}
      DT_UINT4_REF:              {code: 130, note: a legacy reference}
      DT_INT2_REF:               {code: 131, note: a legacy reference}
      DT_UINT2_REF:              {code: 132, note: a legacy reference}
      DT_FLOAT4_E2M1FN_REF:      {code: 133, note: a legacy reference}

  tflite:
    doc: LiteRT's TfLiteType. Types under 8 bits are packed from the lowest bit.
    source: google-ai-edge/LiteRT f67457790c9c, tflite/converter/core/c/tflite_types.h
    entries:
      kTfLiteNoType:       {code: 0, role: sentinel}
      kTfLiteFloat32:      {code: 1, dtype: float32}
      kTfLiteInt32:        {code: 2, dtype: int32}
      kTfLiteUInt8:        {code: 3, dtype: uint8}
      kTfLiteInt64:        {code: 4, dtype: int64}
      kTfLiteString:       {code: 5, note: a string}
      kTfLiteBool:         {code: 6, dtype: bool}
      kTfLiteInt16:        {code: 7, dtype: int16}
      kTfLiteComplex64:    {code: 8, dtype: complex64}
      kTfLiteInt8:         {code: 9, dtype: int8}
      kTfLiteFloat16:      {code: 10, dtype: float16}
      kTfLiteFloat64:      {code: 11, dtype: float64}
      kTfLiteComplex128:   {code: 12, dtype: complex128}
      kTfLiteUInt64:       {code: 13, dtype: uint64}
      kTfLiteResource:     {code: 14, note: resource handle}
      kTfLiteVariant:      {code: 15, note: variant object}
      kTfLiteUInt32:       {code: 16, dtype: uint32}
      kTfLiteUInt16:       {code: 17, dtype: uint16}
      kTfLiteInt4:         {code: 18, dtype: int4}
      kTfLiteBFloat16:     {code: 19, dtype: bfloat16}
      kTfLiteInt2:         {code: 20, dtype: int2}
      kTfLiteUInt4:        {code: 21, dtype: uint4}
      kTfLiteFloat8E4M3FN: {code: 22, dtype: float8_e4m3fn}
      kTfLiteFloat8E5M2:   {code: 23, dtype: float8_e5m2}

  tflite-fbs:
    doc: LiteRT's TensorType in model files, numbered differently from TfLiteType.
    source: google-ai-edge/LiteRT f67457790c9c, tflite/converter/schema/schema.fbs
    entries:
      FLOAT32:       {code: 0, dtype: float32}
      FLOAT16:       {code: 1, dtype: float16}
      INT32:         {code: 2, dtype: int32}
      UINT8:         {code: 3, dtype: uint8}
      INT64:         {code: 4, dtype: int64}
      STRING:        {code: 5, note: a string}
      BOOL:          {code: 6, dtype: bool}
      INT16:         {code: 7, dtype: int16}
      COMPLEX64:     {code: 8, dtype: complex64}
      INT8:          {code: 9, dtype: int8}
      FLOAT64:       {code: 10, dtype: float64}
      COMPLEX128:    {code: 11, dtype: complex128}
      UINT64:        {code: 12, dtype: uint64}
      RESOURCE:      {code: 13, note: resource handle}
      VARIANT:       {code: 14, note: variant object}
      UINT32:        {code: 15, dtype: uint32}
      UINT16:        {code: 16, dtype: uint16}
      INT4:          {code: 17, dtype: int4}
      BFLOAT16:      {code: 18, dtype: bfloat16}
      INT2:          {code: 19, dtype: int2}
      UINT4:         {code: 20, dtype: uint4}
      FLOAT8_E4M3FN: {code: 21, dtype: float8_e4m3fn}
      FLOAT8_E5M2:   {code: 22, dtype: float8_e5m2}

  ggml:
    doc: ggml's ggml_type, which GGUF files store. The gaps are types that were removed.
    source: ggml-org/llama.cpp f5e6915c2, ggml/include/ggml.h
    entries:
      GGML_TYPE_F32:     {code: 0, dtype: float32}
      GGML_TYPE_F16:     {code: 1, dtype: float16}
      GGML_TYPE_Q4_0:    {code: 2, note: a block format}
      GGML_TYPE_Q4_1:    {code: 3, note: a block format}
      GGML_TYPE_Q5_0:    {code: 6, note: a block format}
      GGML_TYPE_Q5_1:    {code: 7, note: a block format}
      GGML_TYPE_Q8_0:    {code: 8, note: a block format}
      GGML_TYPE_Q8_1:    {code: 9, note: a block format for activations that files do not hold}
      GGML_TYPE_Q2_K:    {code: 10, note: a block format}
      GGML_TYPE_Q3_K:    {code: 11, note: a block format}
      GGML_TYPE_Q4_K:    {code: 12, note: a block format}
      GGML_TYPE_Q5_K:    {code: 13, note: a block format}
      GGML_TYPE_Q6_K:    {code: 14, note: a block format}
      GGML_TYPE_Q8_K:    {code: 15, note: a block format for activations that files do not hold}
      GGML_TYPE_IQ2_XXS: {code: 16, note: a block format whose codes each pick several values from a grid}
      GGML_TYPE_IQ2_XS:  {code: 17, note: a block format whose codes each pick several values from a grid}
      GGML_TYPE_IQ3_XXS: {code: 18, note: a block format whose codes each pick several values from a grid}
      GGML_TYPE_IQ1_S:   {code: 19, note: a block format whose codes each pick several values from a grid}
      GGML_TYPE_IQ4_NL:  {code: 20, note: a block format}
      GGML_TYPE_IQ3_S:   {code: 21, note: a block format whose codes each pick several values from a grid}
      GGML_TYPE_IQ2_S:   {code: 22, note: a block format whose codes each pick several values from a grid}
      GGML_TYPE_IQ4_XS:  {code: 23, note: a block format}
      GGML_TYPE_I8:      {code: 24, dtype: int8}
      GGML_TYPE_I16:     {code: 25, dtype: int16}
      GGML_TYPE_I32:     {code: 26, dtype: int32}
      GGML_TYPE_I64:     {code: 27, dtype: int64}
      GGML_TYPE_F64:     {code: 28, dtype: float64}
      GGML_TYPE_IQ1_M:   {code: 29, note: a block format whose codes each pick several values from a grid}
      GGML_TYPE_BF16:    {code: 30, dtype: bfloat16}
      GGML_TYPE_TQ1_0:   {code: 34, note: a block format}
      GGML_TYPE_TQ2_0:   {code: 35, note: a block format}
      GGML_TYPE_MXFP4:   {code: 39, note: a block format}
      GGML_TYPE_NVFP4:   {code: 40, note: a block format}
      GGML_TYPE_Q1_0:    {code: 41, note: a block format}
      GGML_TYPE_Q2_0:    {code: 42, note: a block format, unreleased: true}
      GGML_TYPE_F8_E4M3: {code: 43, dtype: float8_e4m3fn, unreleased: true}
      GGML_TYPE_COUNT:   {code: 44, role: sentinel}

  tensorrt:
    doc: TensorRT's nvinfer1::DataType.
    source: NVIDIA/TensorRT 10.13, include/NvInferRuntimeBase.h
    entries:
      kFLOAT: {code: 0, dtype: float32}
      kHALF:  {code: 1, dtype: float16}
      kINT8:  {code: 2, dtype: int8}
      kINT32: {code: 3, dtype: int32}
      kBOOL:  {code: 4, dtype: bool}
      kUINT8: {code: 5, dtype: uint8}
      kFP8:   {code: 6, dtype: float8_e4m3fn}
      kBF16:  {code: 7, dtype: bfloat16}
      kINT64: {code: 8, dtype: int64}
      kINT4:  {code: 9, dtype: int4}
      kFP4:   {code: 10, dtype: float4_e2m1fn}
      kE8M0:  {code: 11, dtype: float8_e8m0fnu}

  openvino:
    doc: OpenVINO's ov::element::Type_t. It is numbered implicitly, and has been renumbered.
    source: openvinotoolkit/openvino 2026.5.1, openvino/core/type/element_type.hpp
    entries:
      dynamic: {code: 0, role: sentinel}
      boolean: {code: 1, dtype: bool}
      bf16:    {code: 2, dtype: bfloat16}
      f16:     {code: 3, dtype: float16}
      f32:     {code: 4, dtype: float32}
      f64:     {code: 5, dtype: float64}
      i4:      {code: 6, dtype: int4}
      i8:      {code: 7, dtype: int8}
      i16:     {code: 8, dtype: int16}
      i32:     {code: 9, dtype: int32}
      i64:     {code: 10, dtype: int64}
      u1:      {code: 11, dtype: uint1}
      u2:      {code: 12, dtype: uint2}
      u3:      {code: 13, note: a 3-bit integer}
      u4:      {code: 14, dtype: uint4}
      u6:      {code: 15, note: a 6-bit integer}
      u8:      {code: 16, dtype: uint8}
      u16:     {code: 17, dtype: uint16}
      u32:     {code: 18, dtype: uint32}
      u64:     {code: 19, dtype: uint64}
      nf4:     {code: 20, note: an index into the NF4 table}
      f8e4m3:  {code: 21, dtype: float8_e4m3fn}
      f8e5m2:  {code: 22, dtype: float8_e5m2}
      string:  {code: 23, note: a string}
      f4e2m1:  {code: 24, dtype: float4_e2m1fn}
      f8e8m0:  {code: 25, dtype: float8_e8m0fnu}

  pjrt:
    doc: PJRT's PJRT_Buffer_Type, numbered differently from XLA's PrimitiveType.
    source: TensorFlow 2.22.1, xla/pjrt/c/pjrt_c_api.h
    entries:
      PJRT_Buffer_Type_INVALID:       {code: 0, role: sentinel}
      PJRT_Buffer_Type_PRED:          {code: 1, dtype: bool}
      PJRT_Buffer_Type_S8:            {code: 2, dtype: int8}
      PJRT_Buffer_Type_S16:           {code: 3, dtype: int16}
      PJRT_Buffer_Type_S32:           {code: 4, dtype: int32}
      PJRT_Buffer_Type_S64:           {code: 5, dtype: int64}
      PJRT_Buffer_Type_U8:            {code: 6, dtype: uint8}
      PJRT_Buffer_Type_U16:           {code: 7, dtype: uint16}
      PJRT_Buffer_Type_U32:           {code: 8, dtype: uint32}
      PJRT_Buffer_Type_U64:           {code: 9, dtype: uint64}
      PJRT_Buffer_Type_F16:           {code: 10, dtype: float16}
      PJRT_Buffer_Type_F32:           {code: 11, dtype: float32}
      PJRT_Buffer_Type_F64:           {code: 12, dtype: float64}
      PJRT_Buffer_Type_BF16:          {code: 13, dtype: bfloat16}
      PJRT_Buffer_Type_C64:           {code: 14, dtype: complex64}
      PJRT_Buffer_Type_C128:          {code: 15, dtype: complex128}
      PJRT_Buffer_Type_F8E5M2:        {code: 16, dtype: float8_e5m2}
      PJRT_Buffer_Type_F8E4M3FN:      {code: 17, dtype: float8_e4m3fn}
      PJRT_Buffer_Type_F8E4M3B11FNUZ: {code: 18, dtype: float8_e4m3b11fnuz}
      PJRT_Buffer_Type_F8E5M2FNUZ:    {code: 19, dtype: float8_e5m2fnuz}
      PJRT_Buffer_Type_F8E4M3FNUZ:    {code: 20, dtype: float8_e4m3fnuz}
      PJRT_Buffer_Type_S4:            {code: 21, dtype: int4}
      PJRT_Buffer_Type_U4:            {code: 22, dtype: uint4}
      PJRT_Buffer_Type_TOKEN:         {code: 23, note: not an array element type}
      PJRT_Buffer_Type_S2:            {code: 24, dtype: int2}
      PJRT_Buffer_Type_U2:            {code: 25, dtype: uint2}
      PJRT_Buffer_Type_F8E4M3:        {code: 26, dtype: float8_e4m3}
      PJRT_Buffer_Type_F8E3M4:        {code: 27, dtype: float8_e3m4}
      PJRT_Buffer_Type_F8E8M0FNU:     {code: 28, dtype: float8_e8m0fnu}
      PJRT_Buffer_Type_F4E2M1FN:      {code: 29, dtype: float4_e2m1fn}
      PJRT_Buffer_Type_S1:            {code: 30, dtype: int1}
      PJRT_Buffer_Type_U1:            {code: 31, dtype: uint1}
      PJRT_Buffer_Type_F6E2M3FN:      {code: 32, dtype: float6_e2m3fn}
      PJRT_Buffer_Type_F6E3M2FN:      {code: 33, dtype: float6_e3m2fn}

  cudf:
    doc: cuDF's cudf::type_id.
    source: rapidsai/cudf 26.10, cpp/include/cudf/types.hpp
    entries:
      EMPTY:                  {code: 0, role: sentinel}
      INT8:                   {code: 1, dtype: int8}
      INT16:                  {code: 2, dtype: int16}
      INT32:                  {code: 3, dtype: int32}
      INT64:                  {code: 4, dtype: int64}
      UINT8:                  {code: 5, dtype: uint8}
      UINT16:                 {code: 6, dtype: uint16}
      UINT32:                 {code: 7, dtype: uint32}
      UINT64:                 {code: 8, dtype: uint64}
      FLOAT32:                {code: 9, dtype: float32}
      FLOAT64:                {code: 10, dtype: float64}
      BOOL8:                  {code: 11, dtype: bool}
      TIMESTAMP_DAYS:         {code: 12, note: a point in time}
      TIMESTAMP_SECONDS:      {code: 13, note: a point in time}
      TIMESTAMP_MILLISECONDS: {code: 14, note: a point in time}
      TIMESTAMP_MICROSECONDS: {code: 15, note: a point in time}
      TIMESTAMP_NANOSECONDS:  {code: 16, note: a point in time}
      DURATION_DAYS:          {code: 17, note: a span of time}
      DURATION_SECONDS:       {code: 18, note: a span of time}
      DURATION_MILLISECONDS:  {code: 19, note: a span of time}
      DURATION_MICROSECONDS:  {code: 20, note: a span of time}
      DURATION_NANOSECONDS:   {code: 21, note: a span of time}
      DICTIONARY32:           {code: 22, note: indices into a column of keys}
      STRING:                 {code: 23, note: a string}
      LIST:                   {code: 24, note: a nested type}
      DECIMAL32:              {code: 25, note: decimal fixed point}
      DECIMAL64:              {code: 26, note: decimal fixed point}
      DECIMAL128:             {code: 27, note: decimal fixed point}
      STRUCT:                 {code: 28, note: a nested type}
      NUM_TYPE_IDS:           {code: 29, role: sentinel}

  coreml:
    doc: Core ML's DataType in ML programs.
    source: apple/coremltools 9.0, MIL.proto
    entries:
      UNUSED_TYPE:  {code: 0, role: sentinel}
      BOOL:         {code: 1, dtype: bool}
      STRING:       {code: 2, note: a string}
      FLOAT16:      {code: 10, dtype: float16}
      FLOAT32:      {code: 11, dtype: float32}
      FLOAT64:      {code: 12, dtype: float64}
      BFLOAT16:     {code: 13, dtype: bfloat16}
      INT8:         {code: 21, dtype: int8}
      INT16:        {code: 22, dtype: int16}
      INT32:        {code: 23, dtype: int32}
      INT64:        {code: 24, dtype: int64}
      INT4:         {code: 25, dtype: int4}
      UINT8:        {code: 31, dtype: uint8}
      UINT16:       {code: 32, dtype: uint16}
      UINT32:       {code: 33, dtype: uint32}
      UINT64:       {code: 34, dtype: uint64}
      UINT4:        {code: 35, dtype: uint4}
      UINT2:        {code: 36, dtype: uint2}
      UINT1:        {code: 37, dtype: uint1}
      UINT6:        {code: 38, note: a 6-bit integer}
      UINT3:        {code: 39, note: a 3-bit integer}
      FLOAT8E4M3FN: {code: 40, dtype: float8_e4m3fn}
      FLOAT8E5M2:   {code: 41, dtype: float8_e5m2}

  coreml-array:
    doc: Core ML's ArrayDataType, for a model's inputs and outputs.
    source: apple/coremltools 9.0, FeatureTypes.proto
    entries:
      INVALID_ARRAY_DATA_TYPE: {code: 0, role: sentinel}
      FLOAT16:                 {code: 65552, dtype: float16}
      FLOAT32:                 {code: 65568, dtype: float32}
      DOUBLE:                  {code: 65600, dtype: float64}
      INT8:                    {code: 131080, dtype: int8}
      INT32:                   {code: 131104, dtype: int32}

  mlx:
    doc: MLX's Dtype::Val. It is numbered implicitly.
    source: ml-explore/mlx 0.32.5, mlx/dtype.h
    entries:
      bool_:     {code: 0, dtype: bool}
      uint8:     {code: 1, dtype: uint8}
      uint16:    {code: 2, dtype: uint16}
      uint32:    {code: 3, dtype: uint32}
      uint64:    {code: 4, dtype: uint64}
      int8:      {code: 5, dtype: int8}
      int16:     {code: 6, dtype: int16}
      int32:     {code: 7, dtype: int32}
      int64:     {code: 8, dtype: int64}
      float16:   {code: 9, dtype: float16}
      float32:   {code: 10, dtype: float32}
      float64:   {code: 11, dtype: float64}
      bfloat16:  {code: 12, dtype: bfloat16}
      complex64: {code: 13, dtype: complex64}

  nccl:
    doc: NCCL's ncclDataType_t.
    source: NVIDIA/nccl 2.32.3, nccl.h
    entries:
      ncclInt8:       {code: 0, dtype: int8}
      ncclChar:       {code: 0, dtype: int8, role: secondary}
      ncclUint8:      {code: 1, dtype: uint8}
      ncclInt32:      {code: 2, dtype: int32}
      ncclInt:        {code: 2, dtype: int32, role: secondary}
      ncclUint32:     {code: 3, dtype: uint32}
      ncclInt64:      {code: 4, dtype: int64}
      ncclUint64:     {code: 5, dtype: uint64}
      ncclFloat16:    {code: 6, dtype: float16}
      ncclHalf:       {code: 6, dtype: float16, role: secondary}
      ncclFloat32:    {code: 7, dtype: float32}
      ncclFloat:      {code: 7, dtype: float32, role: secondary}
      ncclFloat64:    {code: 8, dtype: float64}
      ncclDouble:     {code: 8, dtype: float64, role: secondary}
      ncclBfloat16:   {code: 9, dtype: bfloat16}
      ncclFloat8e4m3: {code: 10, dtype: float8_e4m3fn}
      ncclFloat8e5m2: {code: 11, dtype: float8_e5m2}
      ncclNumTypes:   {code: 12, role: sentinel}

  onnxruntime-java:
    doc: ONNX Runtime's OnnxTensorType in Java, numbered differently from ONNX.
    source: microsoft/onnxruntime 0bd42bd53f3c, java/src/main/java/ai/onnxruntime/TensorInfo.java
    entries:
      ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED:      {code: 0, role: sentinel}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8:          {code: 1, dtype: uint8}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8:           {code: 2, dtype: int8}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16:         {code: 3, dtype: uint16}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16:          {code: 4, dtype: int16}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32:         {code: 5, dtype: uint32}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32:          {code: 6, dtype: int32}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64:         {code: 7, dtype: uint64}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64:          {code: 8, dtype: int64}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16:        {code: 9, dtype: float16}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT:          {code: 10, dtype: float32}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE:         {code: 11, dtype: float64}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING:         {code: 12, note: a string}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL:           {code: 13, dtype: bool}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_COMPLEX64:      {code: 14, dtype: complex64}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_COMPLEX128:     {code: 15, dtype: complex128}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16:       {code: 16, dtype: bfloat16}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E4M3FN:   {code: 17, dtype: float8_e4m3fn}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E4M3FNUZ: {code: 18, dtype: float8_e4m3fnuz}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E5M2:     {code: 19, dtype: float8_e5m2}
      ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E5M2FNUZ: {code: 20, dtype: float8_e5m2fnuz}

  numpy:
    doc: NumPy's dtype names.
    source: numpy/numpy 2.5.5
    keyed_by: name
    entries:
      bool:        {dtype: bool}
      int8:        {dtype: int8}
      int16:       {dtype: int16}
      int32:       {dtype: int32}
      int64:       {dtype: int64}
      uint8:       {dtype: uint8}
      uint16:      {dtype: uint16}
      uint32:      {dtype: uint32}
      uint64:      {dtype: uint64}
      float16:     {dtype: float16}
      float32:     {dtype: float32}
      float64:     {dtype: float64}
      complex64:   {dtype: complex64}
      complex128:  {dtype: complex128}
      longdouble:  {note: width depends on the platform}
      clongdouble: {note: width depends on the platform}

  ml_dtypes:
    doc: The dtype names of ml_dtypes. Types under 8 bits take the low bits of a byte.
    source: jax-ml/ml_dtypes 0.7.0
    keyed_by: name
    entries:
      bfloat16:           {dtype: bfloat16}
      bcomplex32:         {dtype: bcomplex32}
      complex32:          {dtype: complex32}
      float4_e2m1fn:      {dtype: float4_e2m1fn}
      float6_e2m3fn:      {dtype: float6_e2m3fn}
      float6_e3m2fn:      {dtype: float6_e3m2fn}
      float8_e3m4:        {dtype: float8_e3m4}
      float8_e4m3:        {dtype: float8_e4m3}
      float8_e4m3b11fnuz: {dtype: float8_e4m3b11fnuz}
      float8_e4m3fn:      {dtype: float8_e4m3fn}
      float8_e4m3fnuz:    {dtype: float8_e4m3fnuz}
      float8_e5m2:        {dtype: float8_e5m2}
      float8_e5m2fnuz:    {dtype: float8_e5m2fnuz}
      float8_e5m3fnu:     {dtype: float8_e5m3fnu}
      float8_e8m0fnu:     {dtype: float8_e8m0fnu}
      int1:               {dtype: int1}
      int2:               {dtype: int2}
      int4:               {dtype: int4}
      uint1:              {dtype: uint1}
      uint2:              {dtype: uint2}
      uint4:              {dtype: uint4}
