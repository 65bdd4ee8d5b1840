package org.dtypekit;

/** All about a quantized tensor but its buffers. The native library reads the fields by name. */
record Description(
    int dtype,
    int scaleDType,
    int fractionBits,
    boolean hasTensorScale,
    int recipe,
    long format,
    long[] shape,
    long[] block) {
  /** The bytes of its first three buffers. */
  record Sizes(long numElements, long dataBytes, long scaleBytes, long zeroPointBytes) {}

  /** A buffer's slot is its index: the data, the scales, the zero points and then any others. */
  record Part(String name, int slot, long sizeBytes, boolean isOptional) {}

  Description {
    shape = shape.clone();
    block = block.clone();
    if (block.length != shape.length) {
      throw new IllegalArgumentException(
          "block has %d entries, but shape has %d".formatted(block.length, shape.length));
    }
  }

  static Description affine(int dtype, int scaleDType, long[] shape, long[] block) {
    return new Description(dtype, scaleDType, 0, false, 0, 0, shape, block);
  }

  Description withAxes(long[] sizes, long[] extents) {
    return new Description(dtype, scaleDType, fractionBits, hasTensorScale, recipe, format, sizes, extents);
  }

  Description withScaleDType(int id) {
    return new Description(dtype, id, fractionBits, hasTensorScale, recipe, format, shape, block);
  }

  Description withRecipe(int value) {
    return new Description(dtype, scaleDType, fractionBits, hasTensorScale, value, format, shape, block);
  }
}
