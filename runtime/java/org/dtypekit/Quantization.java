package org.dtypekit;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * Quantizes and dequantizes. Plain values are primitive arrays or buffers, as for {@link Casts},
 * and must be exactly as many as the tensor's elements.
 */
public final class Quantization {
  private static final DTypeInfo BYTE = Registry.builtin().info(DType.UINT8.id());
  private static final DTypeInfo FLOAT = Registry.builtin().info(DType.FLOAT32.id());
  private static final int MAX_REGIONS = 14; // as in memory.hpp
  private static final long[] NO_TENSOR = {};

  private Quantization() {}

  /** With the default options. */
  public static void quantize(Object src, DType from, QuantizedTensor dst) {
    quantize(src, from, dst, QuantizeOptions.DEFAULT);
  }

  /** Fills the data and, unless they are given, the scales, zero points and tensor scale. */
  public static void quantize(Object src, DType from, QuantizedTensor dst, QuantizeOptions options) {
    run(source(src, from, dst), from, null, dst, options, false);
  }

  /** The same, and measures the error. */
  public static QuantizeReport quantizeWithReport(
      Object src, DType from, QuantizedTensor dst, QuantizeOptions options) {
    return run(source(src, from, dst), from, null, dst, options, true);
  }

  /** As dequantizing to float32 and then quantizing. */
  public static void requantize(QuantizedTensor src, QuantizedTensor dst, QuantizeOptions options) {
    run(null, null, Objects.requireNonNull(src, "src is null"), dst, options, false);
  }

  /** With the default options. */
  public static void dequantize(QuantizedTensor src, Object dst, DType to) {
    dequantize(src, dst, to, QuantizeOptions.DEFAULT);
  }

  /** Computes each value in float32, and casts it to {@code to}. */
  public static void dequantize(QuantizedTensor src, Object dst, DType to, QuantizeOptions options) {
    Region values = plain("dst", dst, to, src, true);
    if ((values.flags() & Native.BIG_ENDIAN) == 0) {
      run(values, to, src, null, options, false);
    } else {
      byte[] copy = new byte[Math.toIntExact(values.sizeBytes())];
      dequantize(src, copy, to, options);
      Casts.cast(copy, to, dst, to);
    }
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

  private static void addBuffers(List<Region> regions, QuantizedTensor tensor, boolean writing) {
    for (ByteBuffer buffer : tensor == null ? new ByteBuffer[0] : tensor.buffers(writing)) {
      regions.add(buffer == null ? null : Region.of("the tensor", buffer, BYTE, Storage.PACKED, writing));
    }
  }

  /** Two of {@code values}, {@code src} and {@code dst} are set. */
  private static QuantizeReport run(
      Region values,
      DType dtype,
      QuantizedTensor src,
      QuantizedTensor dst,
      QuantizeOptions options,
      boolean reports) {
    Objects.requireNonNull(options, "options is null");
    if (values == null) {
      Objects.requireNonNull(dst, "dst is null");
    }
    Registry registry = src == null || src.registry == Registry.builtin() && dst != null ? dst.registry : src.registry;
    if (dst != null && dst.registry != registry && dst.registry != Registry.builtin()) {
      throw new IllegalArgumentException("the two tensors come from different registries");
    }
    List<Region> regions = new ArrayList<>();
    regions.add(values);
    float[] importance = dst == null ? null : options.importance;
    regions.add(importance == null ? null : Region.of("importance", importance, FLOAT, Storage.PACKED, false));
    addBuffers(regions, src, false);
    int firstOfDst = regions.size();
    addBuffers(regions, dst, true);
    if (regions.size() > MAX_REGIONS) {
      throw new IllegalArgumentException("the two tensors have too many buffers; dequantize first");
    }

    boolean findsScales = options.fields[0] != ScaleRule.GIVEN.value();

    // In the order that quantize.cc reads them.
    Object[] bases = new Object[regions.size()];
    long[] from = src == null ? NO_TENSOR : src.description;
    long[] to = dst == null ? NO_TENSOR : dst.description;
    int at = options.fields.length + from.length + to.length;
    long[] numbers = Arrays.copyOf(options.fields, at + 4 * bases.length);
    System.arraycopy(from, 0, numbers, options.fields.length, from.length);
    System.arraycopy(to, 0, numbers, at - to.length, to.length);
    for (int i = 0; i < bases.length; i++, at += 4) {
      Region region = regions.get(i);
      int firstAlike = -1;
      if (region != null) {
        bases[i] = region.base();
        numbers[at] = region.offsetBytes();
        numbers[at + 1] = region.flags();
        boolean written = dst == null ? i == 0 : i == firstOfDst || i > firstOfDst && findsScales;
        numbers[at + 2] = written ? region.sizeBytes() : 0;
        do {
          firstAlike++;
        } while (bases[firstAlike] != bases[i]);
      }
      numbers[at + 3] = firstAlike;
    }
    double[] results = new double[7];
    int status =
        run(
            registry.castHandle(),
            bases,
            bases.length,
            numbers,
            dtype == null ? 0 : dtype.id(),
            importance == null ? 0 : importance.length,
            firstOfDst - 2,
            from.length,
            src == null ? 1 : src.tensorScale,
            to.length,
            dst == null ? 1 : dst.tensorScale,
            reports,
            results);
    Reference.reachabilityFence(src);
    Reference.reachabilityFence(dst);
    Native.check(status);
    if (dst != null) {
      dst.tensorScale = (float) results[0];
    }
    return new QuantizeReport(
        (long) results[1], (long) results[2], (long) results[3], results[4], results[5], results[6]);
  }

  /** Describes an empty tensor with one axis. */
  static native int blockFormat(long registry, byte[] name, long[] description);

  /** A part's name, or null past the last. The facts are its slot, its size and if it is optional. */
  static native String part(long[] description, int index, long[] facts);

  static native int sizes(long registry, long[] description, long[] sizes);

  private static native int run(
      long registry,
      Object[] bases,
      int numRegions,
      long[] numbers,
      int dtype,
      long numImportances,
      int numSrcSlots,
      int srcLength,
      float srcTensorScale,
      int dstLength,
      float dstTensorScale,
      boolean reports,
      double[] results);
}
