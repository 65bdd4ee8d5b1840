package org.dtypekit;

import java.util.Objects;

/** How to quantize. Immutable: each {@code with} method gives a changed copy. */
public final class QuantizeOptions {
  /** Computed scales, rounding to nearest even, saturation and one thread. */
  public static final QuantizeOptions DEFAULT =
      new QuantizeOptions(new long[9], null).withNumThreads(1).withSeed(Native.freshSeed());

  // In the order of QuantizeOptions in C++, as quantize.cc reads them.
  final long[] fields;
  final float[] importance; // or null

  private QuantizeOptions(long[] fields, float[] importance) {
    this.fields = fields;
    this.importance = importance;
  }

  private QuantizeOptions with(int index, long value) {
    long[] changed = fields.clone();
    changed[index] = value;
    return new QuantizeOptions(changed, importance);
  }

  /**
   * What each value's squared error counts for under {@link ScaleRule#MIN_ERROR}, which this makes
   * the default: one for each value of a row, or of the tensor. The array is copied.
   */
  public QuantizeOptions withImportance(float[] importance) {
    return new QuantizeOptions(fields, Objects.requireNonNull(importance, "importance is null").clone());
  }

  /** {@link ScaleRule#GIVEN} reads the tensor's scales and zero points instead of writing them. */
  public QuantizeOptions withScaleRule(ScaleRule rule) {
    return with(0, Objects.requireNonNull(rule, "rule is null").value());
  }

  /** The tensor scale to use, in the recipe's convention. 0 derives it from the data. */
  public QuantizeOptions withTensorScale(float tensorScale) {
    return with(1, Float.floatToRawIntBits(tensorScale));
  }

  /** Multiplies by 1 / scale, as PyTorch does. ONNX divides. */
  public QuantizeOptions withMultiplyByReciprocal(boolean multiply) {
    return with(2, multiply ? 1 : 0);
  }

  /** The dtype that x / scale is rounded to first: float32, float16 or bfloat16. */
  public QuantizeOptions withPrecision(DType precision) {
    return with(3, Objects.requireNonNull(precision, "precision is null").id());
  }

  public QuantizeOptions withRounding(Rounding rounding) {
    return with(4, Objects.requireNonNull(rounding, "rounding is null").value());
  }

  public QuantizeOptions withOverflow(Overflow overflow) {
    return with(5, Objects.requireNonNull(overflow, "overflow is null").value());
  }

  /** Without one, each call draws a fresh seed. */
  public QuantizeOptions withSeed(long seed) {
    return with(6, seed);
  }

  public QuantizeOptions withFirstIndex(long firstIndex) {
    return with(7, firstIndex);
  }

  /** At most this many threads; 0 means one per available core. */
  public QuantizeOptions withNumThreads(int numThreads) {
    return with(8, numThreads);
  }
}
