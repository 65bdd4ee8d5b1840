# A format that no library has: two planes, a codebook and nested scales.
extends: builtin
block_formats:
  pair3:
    id: 1000
    doc: A codebook of 8, with a 6-bit scale for each 16.
    block_size: 128
    record: {d: bfloat16, scales: 6, low: 32, high: 16}
    element:
      planes: [{in: low, bits: 2, run: 16}, {in: high, bits: 1}]
      codebook: [-9, -5.5, -3, -1, 1, 3, 5.5, 9]
    scale: {per: 16, in: scales, bits: 6, scale: {in: d}}
