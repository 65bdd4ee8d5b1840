package org.dtypekit;

import java.util.Objects;
import java.util.function.Consumer;

/** How to quantize. Immutable: each {@code with} method gives a changed copy. */
public final class QuantizeOptions {
  /** Computed scales, rounding to nearest even, saturation and one thread. */
  public static final QuantizeOptions DEFAULT = new QuantizeOptions(new Fields());

  /** The native library reads these by name. They never change once options hold them. */
  static final class Fields implements Cloneable {
    int scaleRule;
    float tensorScale;
    boolean multiplyByReciprocal;
    int precision;
    int rounding;
    int overflow;
    long seed = Native.freshSeed();
    long firstIndex;
    int numThreads = 1;
    Region importance; // or null

    Fields copy() {
      try {
        return (Fields) clone();
      } catch (CloneNotSupportedException impossible) {
        throw new AssertionError(impossible);
      }
    }
  }

  final Fields fields;

  private QuantizeOptions(Fields fields) {
    this.fields = fields;
  }

  private QuantizeOptions with(Consumer<Fields> change) {
    Fields changed = fields.copy();
    change.accept(changed);
    return new QuantizeOptions(changed);
  }

  /**
   * What each value's squared error counts for under {@link ScaleRule#MIN_ERROR}, which this makes
   * the default: one for each value of a row, or of the tensor. The array is copied.
   */
  public QuantizeOptions withImportance(float[] importance) {
    float[] copy = Objects.requireNonNull(importance, "importance is null").clone();
    DTypeInfo dtype = Registry.builtin().info(DType.FLOAT32.id());
    return with(f -> f.importance = Region.of("importance", copy, dtype, Storage.PACKED, false));
  }

  /** {@link ScaleRule#GIVEN} reads the tensor's scales and zero points instead of writing them. */
  public QuantizeOptions withScaleRule(ScaleRule rule) {
    return with(f -> f.scaleRule = Objects.requireNonNull(rule, "rule is null").value());
  }

  /** The tensor scale to use, in the recipe's convention. 0 derives it from the data. */
  public QuantizeOptions withTensorScale(float tensorScale) {
    return with(f -> f.tensorScale = tensorScale);
  }

  /** Multiplies by 1 / scale, as PyTorch does. ONNX divides. */
  public QuantizeOptions withMultiplyByReciprocal(boolean multiply) {
    return with(f -> f.multiplyByReciprocal = multiply);
  }

  /** The dtype that x / scale is rounded to first: float32, float16 or bfloat16. */
  public QuantizeOptions withPrecision(DType precision) {
    return with(f -> f.precision = Objects.requireNonNull(precision, "precision is null").id());
  }

  public QuantizeOptions withRounding(Rounding rounding) {
    return with(f -> f.rounding = Objects.requireNonNull(rounding, "rounding is null").value());
  }

  public QuantizeOptions withOverflow(Overflow overflow) {
    return with(f -> f.overflow = Objects.requireNonNull(overflow, "overflow is null").value());
  }

  /** Without one, each call draws a fresh seed. */
  public QuantizeOptions withSeed(long seed) {
    return with(f -> f.seed = seed);
  }

  public QuantizeOptions withFirstIndex(long firstIndex) {
    return with(f -> f.firstIndex = firstIndex);
  }

  /** At most this many threads; 0 means one per available core. */
  public QuantizeOptions withNumThreads(int numThreads) {
    return with(f -> f.numThreads = numThreads);
  }
}
