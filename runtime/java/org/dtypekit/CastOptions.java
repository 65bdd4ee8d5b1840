package org.dtypekit;

import java.util.Objects;

/** The modes of a cast. Immutable: start from {@link #DEFAULT} and call the methods. */
public final class CastOptions {
  /** Default rounding and overflow, packed storage, one thread and the built-in dtypes. */
  public static final CastOptions DEFAULT =
      new CastOptions(
          Rounding.DEFAULT,
          Overflow.DEFAULT,
          Storage.PACKED,
          Storage.PACKED,
          false,
          Native.freshSeed(),
          0,
          1,
          Registry.builtin());

  final Rounding rounding;
  final Overflow overflow;
  final Storage srcStorage;
  final Storage dstStorage;
  final boolean discardImaginary;
  final long seed;
  final long firstIndex;
  final int numThreads;
  final Registry registry;

  private CastOptions(
      Rounding rounding,
      Overflow overflow,
      Storage srcStorage,
      Storage dstStorage,
      boolean discardImaginary,
      long seed,
      long firstIndex,
      int numThreads,
      Registry registry) {
    this.rounding = Objects.requireNonNull(rounding, "rounding is null");
    this.overflow = Objects.requireNonNull(overflow, "overflow is null");
    this.srcStorage = Objects.requireNonNull(srcStorage, "srcStorage is null");
    this.dstStorage = Objects.requireNonNull(dstStorage, "dstStorage is null");
    this.discardImaginary = discardImaginary;
    this.seed = seed;
    this.firstIndex = firstIndex;
    this.numThreads = numThreads;
    this.registry = Objects.requireNonNull(registry, "registry is null");
  }

  /** The default is to nearest even for a float, and toward zero for an integer. */
  public CastOptions withRounding(Rounding rounding) {
    return new CastOptions(
        rounding, overflow, srcStorage, dstStorage, discardImaginary, seed, firstIndex, numThreads,
        registry);
  }

  /** The default is NONFINITE where the target has an infinity, and otherwise SATURATE. */
  public CastOptions withOverflow(Overflow overflow) {
    return new CastOptions(
        rounding, overflow, srcStorage, dstStorage, discardImaginary, seed, firstIndex, numThreads,
        registry);
  }

  /** How the source's values lie, if they do not fill whole bytes. */
  public CastOptions withSrcStorage(Storage srcStorage) {
    return new CastOptions(
        rounding, overflow, srcStorage, dstStorage, discardImaginary, seed, firstIndex, numThreads,
        registry);
  }

  /** The same for the destination. */
  public CastOptions withDstStorage(Storage dstStorage) {
    return new CastOptions(
        rounding, overflow, srcStorage, dstStorage, discardImaginary, seed, firstIndex, numThreads,
        registry);
  }

  /** Allows complex to real, which keeps the real part. */
  public CastOptions withDiscardImaginary(boolean discardImaginary) {
    return new CastOptions(
        rounding, overflow, srcStorage, dstStorage, discardImaginary, seed, firstIndex, numThreads,
        registry);
  }

  /**
   * Stochastic rounding of element i depends only on this and {@code firstIndex + i}. Without one,
   * each call draws a fresh seed.
   */
  public CastOptions withSeed(long seed) {
    return new CastOptions(
        rounding, overflow, srcStorage, dstStorage, discardImaginary, seed, firstIndex, numThreads,
        registry);
  }

  /** The index of the first element in a larger array. */
  public CastOptions withFirstIndex(long firstIndex) {
    return new CastOptions(
        rounding, overflow, srcStorage, dstStorage, discardImaginary, seed, firstIndex, numThreads,
        registry);
  }

  /** At most this many threads; 0 means one per core, and the default is 1. */
  public CastOptions withNumThreads(int numThreads) {
    return new CastOptions(
        rounding, overflow, srcStorage, dstStorage, discardImaginary, seed, firstIndex, numThreads,
        registry);
  }

  /** Where dtype ids are looked up. */
  public CastOptions withRegistry(Registry registry) {
    return new CastOptions(
        rounding, overflow, srcStorage, dstStorage, discardImaginary, seed, firstIndex, numThreads,
        registry);
  }
}
