# The dtypes of a small inference runtime. The ids are the codes in its model files.
dtypes:
  f32:  {id: 0, like: float32}
  f16:  {id: 1, like: float16}
  bf16: {id: 2, like: bfloat16}
  i32:  {id: 3, like: int32}
  i8:   {id: 4, like: int8}
  u8:   {id: 5, like: uint8}
  i4:   {id: 6, like: int4}
  bool: {id: 7, like: bool}
  fp8:  {id: 8, like: float8_e4m3fn, doc: Weights.}
  fp12: {id: 9, kind: float, exponent_bits: 5, mantissa_bits: 6, bias: 15, nan: ieee,
         infinity: true, doc: Cached activations.}
  q15:  {id: 10, kind: int, bits: 16, fraction_bits: 15, doc: Audio samples.}
  tern: {id: 11, kind: codebook, bits: 2, values: [-1, 0, 1], doc: Ternary weights.}

# These six casts get SIMD kernels. All others run scalar code.
kernels:
  fused:
    - {from: [f32], to: [f16, fp8, fp12]}
    - {from: [f16, fp8, fp12], to: [f32]}
