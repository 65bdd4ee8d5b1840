package org.dtypekit;

import java.util.Objects;
import org.dtypekit.QuantizeOptions.Fields;
import org.dtypekit.QuantizedTensor.Prepared;

/**
 * Quantizes and dequantizes. Plain values are primitive arrays or buffers, as for {@link Casts},
 * and must be exactly as many as the tensor's elements.
 */
public final class Quantization {
  static {
    Native.load();
    findFields();
  }

  private Quantization() {}

  /** With the default options. */
  public static void quantize(Object src, DType from, QuantizedTensor dst) {
    quantize(src, from, dst, QuantizeOptions.DEFAULT);
  }

  /** Fills the data and, unless they are given, the scales, zero points and tensor scale. */
  public static void quantize(Object src, DType from, QuantizedTensor dst, QuantizeOptions options) {
    quantize(src, from, dst, options, false);
  }

  /** The same, and measures the error. */
  public static QuantizeReport quantizeWithReport(
      Object src, DType from, QuantizedTensor dst, QuantizeOptions options) {
    return quantize(src, from, dst, options, true);
  }

  /** As dequantizing to float32 and then quantizing. */
  public static void requantize(QuantizedTensor src, QuantizedTensor dst, QuantizeOptions options) {
    Objects.requireNonNull(src, "src is null");
    Objects.requireNonNull(dst, "dst is null");
    Registry registry = src.registry == Registry.builtin() ? dst.registry : src.registry;
    if (dst.registry != registry && dst.registry != Registry.builtin()) {
      throw new IllegalArgumentException("the two tensors come from different registries");
    }
    Prepared from = src.prepared(false);
    Prepared to = dst.prepared(true);
    nativeRequantize(
        registry.castHandle(), src, from.opaque(), from.bases(), dst, to.opaque(), to.bases(),
        fieldsOf(options));
  }

  /** With the default options. */
  public static void dequantize(QuantizedTensor src, Object dst, DType to) {
    dequantize(src, dst, to, QuantizeOptions.DEFAULT);
  }

  /** Computes each value in float32, and casts it to {@code to}. */
  public static void dequantize(QuantizedTensor src, Object dst, DType to, QuantizeOptions options) {
    Region values = plain("dst", dst, to, src, true);
    if ((values.flags() & Native.BIG_ENDIAN) == 0) {
      Prepared from = src.prepared(false);
      nativeDequantize(
          src.registry.castHandle(), src, from.opaque(), from.bases(), values, to.id(), fieldsOf(options));
    } else {
      byte[] copy = new byte[Math.toIntExact(values.sizeBytes())];
      dequantize(src, copy, to, options);
      Casts.cast(copy, to, dst, to);
    }
  }

  private static QuantizeReport quantize(
      Object src, DType from, QuantizedTensor dst, QuantizeOptions options, boolean reports) {
    Region values = source(src, from, dst);
    Prepared to = dst.prepared(true);
    return nativeQuantize(
        dst.registry.castHandle(), values, from.id(), dst, to.opaque(), to.bases(),
        fieldsOf(options), reports);
  }

  private static Fields fieldsOf(QuantizeOptions options) {
    return Objects.requireNonNull(options, "options is null").fields;
  }

  private static Region source(Object src, DType from, QuantizedTensor dst) {
    Region values = plain("src", src, from, dst, false);
    if ((values.flags() & Native.BIG_ENDIAN) == 0) {
      return values;
    }
    byte[] copy = new byte[Math.toIntExact(values.sizeBytes())];
    Casts.cast(src, from, copy, from);
    return plain("src", copy, from, dst, false);
  }

  private static Region plain(
      String role, Object memory, DType dtype, QuantizedTensor tensor, boolean writing) {
    DTypeInfo info = Registry.builtin().info(Objects.requireNonNull(dtype, "the dtype is null").id());
    Region region = Region.of(role, memory, info, Storage.PACKED, writing);
    long count = Objects.requireNonNull(tensor, "the tensor is null").numElements();
    region.require(role, count, info, Storage.PACKED);
    if (info.sizeBytes(count, Storage.PACKED) != region.sizeBytes()) {
      throw new IllegalArgumentException(
          "%s has more than the tensor's %d values".formatted(role, count));
    }
    return region;
  }

  // These trust every bound, and throw as Native.check does.

  private static native void findFields();

  /** Of a tensor whose one axis is empty. */
  static native Description describe(long registry, byte[] format);

  static native Description.Sizes sizes(long registry, Description description);

  /** Null past the last. */
  static native Description.Part part(Description description, int index);

  /** The regions are by slot, with null for an empty one. */
  static native byte[] prepare(Description description, Region[] regions);

  // In the rest, each tensor comes with the parts of its Prepared, and keeps its registry alive.

  /** Null unless it reports. */
  private static native QuantizeReport nativeQuantize(
      long registry, Region src, int from, QuantizedTensor dst, byte[] opaque, Object[] bases,
      Fields options, boolean reports);

  private static native void nativeDequantize(
      long registry, QuantizedTensor src, byte[] opaque, Object[] bases, Region dst, int to,
      Fields options);

  private static native void nativeRequantize(
      long registry, QuantizedTensor src, byte[] srcOpaque, Object[] srcBases, QuantizedTensor dst,
      byte[] dstOpaque, Object[] dstBases, Fields options);
}
