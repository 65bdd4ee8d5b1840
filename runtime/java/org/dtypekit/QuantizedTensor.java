package org.dtypekit;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A row-major tensor whose values are (element - zero point) * scale, with one scale per block.
 * It allocates its buffers when they are first needed, unless it was given some. Their bytes are
 * little-endian. It is not safe to use while another thread writes to it.
 *
 * <p>A format with a layout, such as Q4_K or GPTQ4, has named parts instead: see {@link #parts}.
 */
public final class QuantizedTensor {
  // The fields of a description, as in quantize.cc, which has two more. The sizes and the block follow them.
  private static final int DTYPE = 0;
  private static final int SCALE_DTYPE = 1;
  private static final int HAS_TENSOR_SCALE = 3;
  private static final int RECIPE = 4;
  private static final int SIZES = 6;

  // A buffer's slot is its index: the data, the scales, the zero points and then any others.
  private record Part(int slot, long sizeBytes, boolean isOptional) {}

  final Registry registry;
  final long[] description;
  private final Map<String, Part> parts = new LinkedHashMap<>(); // empty without a layout
  private long numElements;
  private long[] sizes; // the bytes of each slot
  private ByteBuffer[] buffers;
  private boolean hasZeroPoints;
  float tensorScale = 1;

  private QuantizedTensor(Registry registry, long[] description) {
    this.registry = registry;
    this.description = description;
    measure(description);
  }

  /** Takes over the description if it is valid, and drops the buffers. */
  private void measure(long[] changed) {
    long[] found = new long[4];
    Native.check(Quantization.sizes(registry.castHandle(), changed, found));
    System.arraycopy(changed, 0, description, 0, changed.length);
    numElements = found[0];
    sizes = Arrays.copyOfRange(found, 1, 4);
    for (int i = 0; ; i++) {
      String name = Quantization.part(description, i, found);
      if (name == null) {
        break;
      }
      Part part = new Part((int) found[0], found[1], found[2] != 0);
      parts.put(name, part);
      sizes = Arrays.copyOf(sizes, Math.max(sizes.length, part.slot + 1));
      sizes[part.slot] = part.sizeBytes;
    }
    Reference.reachabilityFence(registry);
    buffers = new ByteBuffer[sizes.length];
  }

  /** In a block format, with blocks along the last axis. */
  public static QuantizedTensor of(BlockFormat format, long... shape) {
    return of(Registry.builtin(), format.schemaName(), shape);
  }

  /** In a block format of a schema. */
  public static QuantizedTensor of(Registry registry, String format, long... shape) {
    long[] facts = new long[SIZES + 2];
    int status = Quantization.blockFormat(registry.castHandle(), Native.terminated(format), facts);
    Reference.reachabilityFence(registry);
    Native.check(status);
    if (shape.length == 0) {
      throw new IllegalArgumentException(format + " needs at least one axis");
    }
    long[] block = new long[shape.length];
    Arrays.fill(block, 1);
    block[shape.length - 1] = facts[SIZES + 1];
    long[] description = describe(0, 0, shape, block);
    System.arraycopy(facts, 0, description, 0, SIZES);
    return new QuantizedTensor(registry, description);
  }

  /**
   * With one scale per block. {@code block} is a block's extent along each axis, where 0 is the
   * whole axis: for a matrix, {0, 0} is per tensor, {1, 0} per row and {128, 128} per tile.
   */
  public static QuantizedTensor affine(DType element, DType scale, long[] shape, long[] block) {
    return affine(Registry.builtin(), element.id(), scale.id(), shape, block);
  }

  /** The same, with the dtypes of a schema. */
  public static QuantizedTensor affine(
      Registry registry, int elementId, int scaleId, long[] shape, long[] block) {
    return new QuantizedTensor(registry, describe(elementId, scaleId, shape, block));
  }

  private static long[] describe(int element, int scale, long[] shape, long[] block) {
    if (block.length != shape.length) {
      throw new IllegalArgumentException(
          "block has %d entries, but shape has %d".formatted(block.length, shape.length));
    }
    long[] description = new long[SIZES + 2 * shape.length];
    description[DTYPE] = element;
    description[SCALE_DTYPE] = scale;
    System.arraycopy(shape, 0, description, SIZES, shape.length);
    System.arraycopy(block, 0, description, SIZES + shape.length, shape.length);
    return description;
  }

  /** For a format of several tensors: the group size, where 0 is a whole row. Drops the buffers. */
  public QuantizedTensor useBlockSize(long size) {
    return changeLayout(description.length - 1, size);
  }

  /** For a format whose scales may be any of float16, bfloat16 and float32. Drops the buffers. */
  public QuantizedTensor useScaleDType(DType dtype) {
    return changeLayout(SCALE_DTYPE, Objects.requireNonNull(dtype, "dtype is null").id());
  }

  private QuantizedTensor changeLayout(int field, long value) {
    if (parts.isEmpty()) {
      throw new IllegalArgumentException("this format has its own block and scale dtype");
    }
    long[] changed = description.clone();
    changed[field] = value;
    measure(changed);
    return this;
  }

  /** The names of its buffers, as the format's own library has them. Empty without a layout. */
  public List<String> parts() {
    return List.copyOf(parts.keySet());
  }

  /** Null for an optional one, such as g_idx, that was neither given nor written. */
  public ByteBuffer part(String name) {
    return bufferIfAny(find(name).slot, false);
  }

  /** Uses the remaining bytes of the buffer without copying them. */
  public QuantizedTensor usePart(String name, ByteBuffer buffer) {
    Part part = find(name);
    buffers[part.slot] = slice(name, buffer, part.sizeBytes);
    return this;
  }

  private Part find(String name) {
    Part part = parts.get(name);
    if (part == null) {
      throw new IllegalArgumentException("no part '%s' is among %s".formatted(name, parts()));
    }
    return part;
  }

  /** Gives it zero points: elements laid out as the scales, of at least a byte each. */
  public QuantizedTensor useZeroPoints() {
    hasZeroPoints = true;
    return this;
  }

  /** Follows a library's order of operations, so that the bytes equal that library's. */
  public QuantizedTensor useRecipe(Recipe recipe) {
    description[RECIPE] = recipe.value();
    return this;
  }

  /** Sets the tensor scale of a format that has one, for data and scales from elsewhere. */
  public QuantizedTensor useTensorScale(float tensorScale) {
    if (description[HAS_TENSOR_SCALE] == 0) {
      throw new IllegalArgumentException("this format has no tensor scale");
    }
    this.tensorScale = tensorScale;
    return this;
  }

  /**
   * Uses the remaining bytes of these buffers without copying them, and reads them as little-endian
   * whatever their order. Each that the tensor does not have is null.
   */
  public QuantizedTensor useBuffers(ByteBuffer data, ByteBuffer scales, ByteBuffer zeroPoints) {
    ByteBuffer[] slices = {
      slice("data", data, sizes[0]),
      scales == null && !has(1, false) ? null : slice("scales", scales, sizes[1]),
      zeroPoints == null && (parts.isEmpty() || !has(2, false))
          ? null
          : slice("zeroPoints", zeroPoints, sizes[2])
    };
    System.arraycopy(slices, 0, buffers, 0, slices.length);
    hasZeroPoints = zeroPoints != null;
    return this;
  }

  private static ByteBuffer slice(String role, ByteBuffer buffer, long sizeBytes) {
    ByteBuffer slice = Objects.requireNonNull(buffer, role + " is null").slice();
    if (slice.capacity() != sizeBytes) {
      throw new IllegalArgumentException(
          "%s has %d bytes left, but must have %d".formatted(role, slice.capacity(), sizeBytes));
    }
    return slice;
  }

  /** The elements. Those under 8 bits are one bit stream. */
  public ByteBuffer data() {
    return buffer(0);
  }

  /** Row-major, with one entry per block. Null if the scales lie within records. */
  public ByteBuffer scales() {
    return bufferIfAny(1, false);
  }

  /** Null if it has none. */
  public ByteBuffer zeroPoints() {
    return bufferIfAny(2, false);
  }

  /** 1 in a format without one. */
  public float tensorScale() {
    return tensorScale;
  }

  public long numElements() {
    return numElements;
  }

  /** By slot. */
  ByteBuffer[] buffers(boolean writing) {
    ByteBuffer[] all = new ByteBuffer[sizes.length];
    Arrays.setAll(all, slot -> bufferIfAny(slot, writing));
    return all;
  }

  private boolean has(int slot, boolean writing) {
    for (Part part : parts.values()) {
      if (part.slot == slot) {
        return !part.isOptional || writing || buffers[slot] != null;
      }
    }
    return parts.isEmpty() && (slot < 2 || hasZeroPoints);
  }

  private ByteBuffer bufferIfAny(int slot, boolean writing) {
    return has(slot, writing) ? buffer(slot) : null;
  }

  /** A view of its own for each caller, so that none can move the limits of another. */
  private synchronized ByteBuffer buffer(int index) {
    if (buffers[index] == null) {
      if (sizes[index] > Integer.MAX_VALUE) {
        throw new IllegalArgumentException("a buffer holds at most 2 GiB; split the tensor");
      }
      buffers[index] = ByteBuffer.allocate((int) sizes[index]);
    }
    return buffers[index].duplicate().order(ByteOrder.LITTLE_ENDIAN);
  }
}
