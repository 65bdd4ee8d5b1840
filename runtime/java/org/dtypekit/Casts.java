package org.dtypekit;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Casts between dtypes, each value rounded once. Thread-safe.
 *
 * <p>As in {@link System#arraycopy}, a source or destination is an {@code Object}:
 *
 * <ul>
 *   <li>A {@code byte[]} holds any dtype, little-endian. Another primitive array holds a dtype of
 *       its own width, such as bfloat16 in a {@code short[]}.
 *   <li>A buffer holds the same between its position and its limit, in its own byte order. Neither
 *       position nor limit changes.
 * </ul>
 *
 * <p>The two sides must not overlap, unless they start at one place and the target is no wider.
 */
public final class Casts {
  private Casts() {}

  /** Converts all of {@code src} in the default modes. */
  public static void cast(Object src, DType from, Object dst, DType to) {
    cast(src, from, dst, to, CastOptions.DEFAULT);
  }

  /** Converts all of {@code src}. */
  public static void cast(Object src, DType from, Object dst, DType to, CastOptions options) {
    cast(src, id(from, "from", options), dst, id(to, "to", options), options);
  }

  /** Converts the first {@code count} values in the default modes. */
  public static void cast(Object src, DType from, Object dst, DType to, long count) {
    cast(src, from, dst, to, count, CastOptions.DEFAULT);
  }

  /**
   * Converts the first {@code count} values.
   *
   * @throws NullPointerException if an argument is null
   * @throws java.nio.ReadOnlyBufferException if {@code dst} is read-only
   * @throws IllegalArgumentException if a side is too short or of the wrong type, the sides
   *     overlap, or there is no such cast; nothing has been written then
   * @throws ArithmeticException if a value fails {@link Overflow#ERROR}; the contents of {@code
   *     dst} are then unspecified
   */
  public static void cast(
      Object src, DType from, Object dst, DType to, long count, CastOptions options) {
    cast(src, id(from, "from", options), dst, id(to, "to", options), count, options);
  }

  /** Converts all of {@code src} between dtypes of the options' registry, given by id. */
  public static void cast(Object src, int fromId, Object dst, int toId, CastOptions options) {
    runAll(src, fromId, dst, toId, options, null);
  }

  /** Converts the first {@code count} values between dtypes of the options' registry. */
  public static void cast(
      Object src, int fromId, Object dst, int toId, long count, CastOptions options) {
    runFirst(src, fromId, dst, toId, count, options, null);
  }

  /** As {@code cast}, and counts the values that were lost, which costs a scan of the source. */
  public static CastReport castWithReport(Object src, DType from, Object dst, DType to) {
    return castWithReport(src, from, dst, to, CastOptions.DEFAULT);
  }

  /** The same with options. */
  public static CastReport castWithReport(
      Object src, DType from, Object dst, DType to, CastOptions options) {
    return castWithReport(src, id(from, "from", options), dst, id(to, "to", options), options);
  }

  /** The same for the first {@code count} values. */
  public static CastReport castWithReport(
      Object src, DType from, Object dst, DType to, long count, CastOptions options) {
    int fromId = id(from, "from", options);
    return castWithReport(src, fromId, dst, id(to, "to", options), count, options);
  }

  /** The same for all of {@code src}, between dtypes of the options' registry. */
  public static CastReport castWithReport(
      Object src, int fromId, Object dst, int toId, CastOptions options) {
    long[] counts = new long[3];
    runAll(src, fromId, dst, toId, options, counts);
    return new CastReport(counts[0], counts[1], counts[2]);
  }

  /** The same for the first {@code count} values, between dtypes of the options' registry. */
  public static CastReport castWithReport(
      Object src, int fromId, Object dst, int toId, long count, CastOptions options) {
    long[] counts = new long[3];
    runFirst(src, fromId, dst, toId, count, options, counts);
    return new CastReport(counts[0], counts[1], counts[2]);
  }

  /** The bytes that {@code count} packed values occupy. */
  public static long sizeBytes(DType dtype, long count) {
    return Registry.builtin().info(id(dtype, "dtype", CastOptions.DEFAULT)).sizeBytes(count, Storage.PACKED);
  }

  /** The SIMD targets that this build, this CPU and DTYPEKIT_TARGET allow, best first. */
  public static List<String> availableTargets() {
    List<String> names = new ArrayList<>();
    for (byte[] name; (name = Native.target(names.size())) != null; ) {
      names.add(Native.text(name));
    }
    return names;
  }

  private static int id(DType dtype, String role, CastOptions options) {
    if (dtype == null) {
      throw new NullPointerException(role + " is null");
    }
    return Objects.requireNonNull(options, "options is null").registry.idOf(dtype);
  }

  private static void runAll(
      Object src, int fromId, Object dst, int toId, CastOptions options, long[] counts) {
    DTypeInfo from = Objects.requireNonNull(options, "options is null").registry.info(fromId);
    Region source = Region.of("src", src, from, options.srcStorage, false);
    run(source, from, dst, toId, source.count("src", from, options.srcStorage), options, counts);
  }

  private static void runFirst(
      Object src, int fromId, Object dst, int toId, long count, CastOptions options, long[] counts) {
    DTypeInfo from = Objects.requireNonNull(options, "options is null").registry.info(fromId);
    Region source = Region.of("src", src, from, options.srcStorage, false);
    source.require("src", count, from, options.srcStorage);
    run(source, from, dst, toId, count, options, counts);
  }

  private static void run(
      Region source,
      DTypeInfo from,
      Object dst,
      int toId,
      long count,
      CastOptions options,
      long[] counts) {
    DTypeInfo to = options.registry.info(toId);
    Region destination = Region.of("dst", dst, to, options.dstStorage, true);
    destination.require("dst", count, to, options.dstStorage);
    int status =
        Native.cast(
            source.base(),
            source.offsetBytes(),
            source.flags(),
            from.id(),
            destination.base(),
            destination.offsetBytes(),
            to.sizeBytes(count, options.dstStorage),
            destination.flags(),
            toId,
            count,
            options.rounding.value(),
            options.overflow.value(),
            options.discardImaginary,
            options.numThreads,
            options.seed,
            options.firstIndex,
            options.registry.castHandle(),
            counts);
    Reference.reachabilityFence(options.registry);
    Native.check(status);
  }
}
