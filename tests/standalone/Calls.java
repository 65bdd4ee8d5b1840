import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.ReadOnlyBufferException;
import java.util.Arrays;
import rt.CastOptions;
import rt.Casts;
import rt.DType;
import rt.Overflow;
import rt.Rounding;

/** The Java calls of the example's layer. */
public class Calls {
  static void refused(Class<?> type, String words, Runnable call) {
    try {
      call.run();
    } catch (RuntimeException e) {
      assert type.isInstance(e) && String.valueOf(e.getMessage()).contains(words) : e;
      return;
    }
    throw new AssertionError("not refused: " + words);
  }

  static byte[] dithered(Long seed) {
    float[] values = new float[256];
    Arrays.fill(values, 0.5f);
    byte[] bytes = new byte[values.length];
    CastOptions options = new CastOptions();
    options.rounding = Rounding.STOCHASTIC;
    options.seed = seed;
    Casts.cast(values, DType.F32, bytes, DType.I8, values.length, options);
    return bytes;
  }

  public static void main(String[] args) {
    float[] values = {1f, -2f, 1000f};
    for (ByteBuffer buffer : Arrays.asList(ByteBuffer.allocate(8), ByteBuffer.allocateDirect(8))) {
      buffer.order(ByteOrder.LITTLE_ENDIAN).put((byte) 7).put((byte) 7);
      Casts.cast(values, DType.F32, buffer, DType.F16, 3);
      assert buffer.get(1) == 7 && buffer.getShort(2) == 0x3C00 && buffer.position() == 2;
      int[] back = new int[3];
      Casts.cast(buffer.asReadOnlyBuffer().order(ByteOrder.LITTLE_ENDIAN), DType.F16, back, DType.I32, 3);
      assert Arrays.equals(back, new int[] {1, -2, 1000});
      refused(ReadOnlyBufferException.class, "", () -> Casts.cast(values, DType.F32, buffer.asReadOnlyBuffer(), DType.I8, 3));
    }
    Casts.cast(new float[0], DType.F32, ByteBuffer.allocateDirect(0), DType.I8, 0);
    assert Arrays.equals(dithered(0L), dithered(0L)) && !Arrays.equals(dithered(null), dithered(null));

    Class<?> illegal = IllegalArgumentException.class;
    byte[] bytes = new byte[4];
    refused(illegal, "dst has 4 bytes", () -> Casts.cast(values, DType.F32, bytes, DType.FP12, 3));
    refused(illegal, "negative", () -> Casts.cast(values, DType.F32, bytes, DType.I8, -1));
    refused(illegal, "cannot hold i32", () -> Casts.cast(values, DType.I32, bytes, DType.I8, 3));
    refused(illegal, "big-endian", () -> Casts.cast(values, DType.F32, ByteBuffer.allocate(6), DType.F16, 3));
    refused(illegal, "overlap", () -> Casts.cast(bytes, DType.I4, bytes, DType.I8, 4));
    refused(NullPointerException.class, "src", () -> Casts.cast(null, DType.F32, bytes, DType.I8, 3));
    CastOptions strict = new CastOptions();
    strict.overflow = Overflow.ERROR;
    refused(ArithmeticException.class, "index 2", () -> Casts.cast(values, DType.F32, bytes, DType.FP8, 3, strict));
    System.out.println("ok");
  }
}
