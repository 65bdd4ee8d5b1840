package org.dtypekit;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.dtypekit.Description.Part;

/**
 * A row-major tensor whose values are (element - zero point) * scale, with one scale per block.
 * It allocates its buffers when they are first needed, unless it was given some. Their bytes are
 * little-endian. It is not safe to use while another thread writes to it.
 *
 * <p>A format with a layout, such as Q4_K or GPTQ4, has named parts instead: see {@link #parts}.
 */
public final class QuantizedTensor {
  private static final DTypeInfo BYTE = Registry.builtin().info(DType.UINT8.id());

  /**
   * The tensor as native calls take it. Reading it from Java's objects each time would be slow.
   *
   * @param opaque the description and the places of the buffers, as the native library keeps them
   * @param bases the array or direct buffer of each slot
   */
  record Prepared(byte[] opaque, Object[] bases) {}

  final Registry registry;
  private final Map<String, Part> parts = new LinkedHashMap<>(); // empty without a layout
  private long numElements;
  private long[] sizes; // the bytes of each slot
  private ByteBuffer[] buffers;
  private boolean hasZeroPoints;
  private Description description;
  private float tensorScale = 1; // which the native library reads and sets
  private Prepared toRead; // or null
  private Prepared toWrite;

  private QuantizedTensor(Registry registry, Description description) {
    this.registry = registry;
    measure(description);
  }

  /** Takes over the description if it is valid, and drops the buffers. */
  private void measure(Description wanted) {
    Description.Sizes found = Quantization.sizes(registry.castHandle(), wanted);
    description = wanted;
    numElements = found.numElements();
    sizes = new long[] {found.dataBytes(), found.scaleBytes(), found.zeroPointBytes()};
    Part part;
    for (int i = 0; (part = Quantization.part(description, i)) != null; i++) {
      parts.put(part.name(), part);
      sizes = Arrays.copyOf(sizes, Math.max(sizes.length, part.slot() + 1));
      sizes[part.slot()] = part.sizeBytes();
    }
    Reference.reachabilityFence(registry);
    buffers = new ByteBuffer[sizes.length];
    changed();
  }

  /** In a block format, with blocks along the last axis. */
  public static QuantizedTensor of(BlockFormat format, long... shape) {
    return of(Registry.builtin(), format.schemaName(), shape);
  }

  /** In a block format of a schema. */
  public static QuantizedTensor of(Registry registry, String format, long... shape) {
    Description empty = Quantization.describe(registry.castHandle(), Native.terminated(format));
    Reference.reachabilityFence(registry);
    if (shape.length == 0) {
      throw new IllegalArgumentException(format + " needs at least one axis");
    }
    long[] block = new long[shape.length];
    Arrays.fill(block, 1);
    block[shape.length - 1] = empty.block()[0];
    return new QuantizedTensor(registry, empty.withAxes(shape, block));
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
    return new QuantizedTensor(registry, Description.affine(elementId, scaleId, shape, block));
  }

  /** For a format of several tensors: the group size, where 0 is a whole row. Drops the buffers. */
  public QuantizedTensor useBlockSize(long size) {
    requireLayout();
    long[] block = description.block().clone();
    block[block.length - 1] = size;
    measure(description.withAxes(description.shape(), block));
    return this;
  }

  /** For a format whose scales may be any of float16, bfloat16 and float32. Drops the buffers. */
  public QuantizedTensor useScaleDType(DType dtype) {
    requireLayout();
    measure(description.withScaleDType(Objects.requireNonNull(dtype, "dtype is null").id()));
    return this;
  }

  private void requireLayout() {
    if (parts.isEmpty()) {
      throw new IllegalArgumentException("this format has its own block and scale dtype");
    }
  }

  /** The names of its buffers, as the format's own library has them. Empty without a layout. */
  public List<String> parts() {
    return List.copyOf(parts.keySet());
  }

  /** Null for an optional one, such as g_idx, that was neither given nor written. */
  public ByteBuffer part(String name) {
    return bufferIfAny(find(name).slot(), false);
  }

  /** Uses the remaining bytes of the buffer without copying them. */
  public QuantizedTensor usePart(String name, ByteBuffer buffer) {
    Part part = find(name);
    buffers[part.slot()] = slice(name, buffer, part.sizeBytes());
    return changed();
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
    return changed();
  }

  /** Follows a library's order of operations, so that the bytes equal that library's. */
  public QuantizedTensor useRecipe(Recipe recipe) {
    description = description.withRecipe(recipe.value());
    return changed();
  }

  /** Sets the tensor scale of a format that has one, for data and scales from elsewhere. */
  public QuantizedTensor useTensorScale(float tensorScale) {
    if (!description.hasTensorScale()) {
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
    return changed();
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

  Prepared prepared(boolean writing) {
    Prepared kept = writing ? toWrite : toRead;
    return kept != null ? kept : prepare(writing);
  }

  private synchronized Prepared prepare(boolean writing) {
    Region[] regions = new Region[sizes.length];
    Object[] bases = new Object[sizes.length];
    boolean hasCopies = false; // as of a read-only buffer, which hides its array
    for (int slot = 0; slot < sizes.length; slot++) {
      if (has(slot, writing)) {
        ByteBuffer buffer = allocated(slot);
        regions[slot] = Region.of("the tensor", buffer, BYTE, Storage.PACKED, writing);
        bases[slot] = regions[slot].base();
        hasCopies |= !buffer.isDirect() && !buffer.hasArray();
      }
    }
    Prepared prepared = new Prepared(Quantization.prepare(description, regions), bases);
    if (writing) {
      toWrite = prepared;
    } else if (!hasCopies) {
      toRead = prepared;
    }
    return prepared;
  }

  /** Follows each change of the description or of the set of buffers. */
  private QuantizedTensor changed() {
    toRead = toWrite = null;
    return this;
  }

  private boolean has(int slot, boolean writing) {
    for (Part part : parts.values()) {
      if (part.slot() == slot) {
        return !part.isOptional() || writing || buffers[slot] != null;
      }
    }
    return parts.isEmpty() && (slot < 2 || hasZeroPoints);
  }

  private ByteBuffer bufferIfAny(int slot, boolean writing) {
    return has(slot, writing) ? buffer(slot) : null;
  }

  /** A view of its own for each caller, so that none can move the limits of another. */
  private synchronized ByteBuffer buffer(int slot) {
    return allocated(slot).duplicate().order(ByteOrder.LITTLE_ENDIAN);
  }

  private ByteBuffer allocated(int slot) {
    if (buffers[slot] == null) {
      if (sizes[slot] > Integer.MAX_VALUE) {
        throw new IllegalArgumentException("a buffer holds at most 2 GiB; split the tensor");
      }
      buffers[slot] = ByteBuffer.allocate((int) sizes[slot]);
      changed();
    }
    return buffers[slot];
  }
}
