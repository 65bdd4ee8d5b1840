package org.dtypekit;

import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.ShortBuffer;

/**
 * The bytes of one side of a cast. A buffer's position and limit are read once, so the bytes stay
 * inside it whatever other threads do. To quantize, the native library reads the fields by name.
 *
 * @param base a primitive array or a direct buffer
 */
record Region(Object base, long offsetBytes, long sizeBytes, int flags) {
  /** Java's primitive types, in the order that memory.cc expects. */
  private enum Unit {
    BOOLEAN(8),
    BYTE(8),
    CHAR(16),
    SHORT(16),
    INT(32),
    LONG(64),
    FLOAT(32),
    DOUBLE(64);

    final int bits;

    Unit(int bits) {
      this.bits = bits;
    }

    /** Integers hold the bits of any dtype of their width, and bytes those of any at all. */
    boolean holds(DTypeInfo dtype, Storage storage) {
      return switch (this) {
        case BYTE -> true;
        case BOOLEAN -> dtype.kind() == Kind.BOOL;
        case FLOAT, DOUBLE -> dtype.partBits(storage) == bits && dtype.exponentBits() != 0;
        default -> dtype.partBits(storage) == bits;
      };
    }
  }

  private static final class ReadOnlyDestination extends ReadOnlyBufferException {
    private static final long serialVersionUID = 1;

    @Override
    public String getMessage() {
      return "dst is read-only";
    }
  }

  static Region of(String role, Object memory, DTypeInfo dtype, Storage storage, boolean writing) {
    if (memory == null) {
      throw new NullPointerException(role + " is null");
    }
    Unit unit = unitOf(memory);
    if (unit == null || !unit.holds(dtype, storage)) {
      throw wrongType(role, memory, unit, dtype);
    }
    int flags = unit.ordinal() << Native.UNIT_SHIFT | (storage == Storage.PADDED ? Native.PADDED : 0);
    long unitBytes = unit.bits / 8;
    if (!(memory instanceof Buffer buffer)) {
      return new Region(memory, 0, Array.getLength(memory) * unitBytes, flags);
    }

    if (writing && buffer.isReadOnly()) {
      throw new ReadOnlyDestination();
    }
    // A bit stream has no byte order to choose.
    int partBits = dtype.partBits(storage);
    if (partBits > 8 && partBits % 8 == 0 && orderOf(buffer) == ByteOrder.BIG_ENDIAN) {
      flags |= Native.BIG_ENDIAN;
    }
    int position = buffer.position();
    int length = Math.max(buffer.limit() - position, 0);
    Object base = buffer;
    long start = position;
    if (buffer.isDirect()) {
      flags |= Native.DIRECT;
    } else if (buffer.hasArray()) {
      base = buffer.array();
      start += buffer.arrayOffset();
    } else if (buffer instanceof ByteBuffer bytes) { // read-only, so it hides its array
      byte[] copy = new byte[length];
      bytes.get(position, copy);
      base = copy;
      start = 0;
    } else {
      throw new IllegalArgumentException(
          role + " is a typed buffer that hides its array; pass the array or ByteBuffer behind it");
    }
    return new Region(base, start * unitBytes, length * unitBytes, flags);
  }

  private static IllegalArgumentException wrongType(
      String role, Object memory, Unit unit, DTypeInfo dtype) {
    String type = memory.getClass().getSimpleName();
    return new IllegalArgumentException(
        unit == null
            ? "%s is a %s, not a primitive array or a buffer".formatted(role, type)
            : "%s is a %s, which cannot hold %s; use bytes, or integers of its width"
                .formatted(role, type, dtype.name()));
  }

  private static Unit unitOf(Object memory) {
    if (memory instanceof byte[] || memory instanceof ByteBuffer) return Unit.BYTE;
    if (memory instanceof float[] || memory instanceof FloatBuffer) return Unit.FLOAT;
    if (memory instanceof short[] || memory instanceof ShortBuffer) return Unit.SHORT;
    if (memory instanceof int[] || memory instanceof IntBuffer) return Unit.INT;
    if (memory instanceof long[] || memory instanceof LongBuffer) return Unit.LONG;
    if (memory instanceof double[] || memory instanceof DoubleBuffer) return Unit.DOUBLE;
    if (memory instanceof char[] || memory instanceof CharBuffer) return Unit.CHAR;
    return memory instanceof boolean[] ? Unit.BOOLEAN : null;
  }

  private static ByteOrder orderOf(Buffer buffer) {
    if (buffer instanceof ByteBuffer bytes) return bytes.order();
    if (buffer instanceof FloatBuffer floats) return floats.order();
    if (buffer instanceof ShortBuffer shorts) return shorts.order();
    if (buffer instanceof IntBuffer ints) return ints.order();
    if (buffer instanceof LongBuffer longs) return longs.order();
    if (buffer instanceof DoubleBuffer doubles) return doubles.order();
    return ((CharBuffer) buffer).order();
  }

  void require(String role, long count, DTypeInfo dtype, Storage storage) {
    // No buffer has 2^40 values, and below that the product cannot overflow.
    if (count > 1L << 40 || dtype.sizeBytes(count, storage) > sizeBytes) {
      throw new IllegalArgumentException(
          "%s has %d bytes left, too few for %d values of %s"
              .formatted(role, sizeBytes, count, dtype.name()));
    }
  }

  /** All the values that it holds. Only the spare bits of a last byte may be left over. */
  long count(String role, DTypeInfo dtype, Storage storage) {
    long count = sizeBytes * 8 / dtype.storedBits(storage);
    if (dtype.sizeBytes(count, storage) != sizeBytes) {
      throw new IllegalArgumentException(
          "%s has %d bytes left, which is not a whole number of %s values"
              .formatted(role, sizeBytes, dtype.name()));
    }
    return count;
  }
}
