import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Random;
import java.util.Scanner;
import java.util.function.IntConsumer;
import org.dtypekit.*;

/**
 * For each line "SIDE KIND FROM TO COUNT REPEATS", prints the seconds that those casts took. SIDE is
 * "java", or "c" for the C call on the same memory. The kinds "quantize" and "dequantize" have a
 * block format as TO. The one argument is the path of the library with the C loops.
 */
public class Timer {
  static native void castInC(Object src, int from, Object dst, int to, int count, int repeats);

  static native void quantizeInC(
      float[] values, byte[] data, byte[] scales, String format, boolean back, int repeats);

  /** One piece of work, which each side repeats. */
  record Work(IntConsumer inJava, IntConsumer inC) {}

  static Object allocate(String kind, DType dtype, int count) {
    int size = (int) Casts.sizeBytes(dtype, count);
    return switch (kind) {
      case "direct" -> ByteBuffer.allocateDirect(size).order(ByteOrder.LITTLE_ENDIAN);
      case "big-endian" -> ByteBuffer.allocateDirect(size);
      default -> dtype == DType.FLOAT32 ? new float[count] : new byte[size];
    };
  }

  static float[] floats = {};

  static float[] normalValues(int count) {
    if (floats.length != count) {
      Random random = new Random(1);
      floats = new float[count];
      for (int i = 0; i < count; i++) floats[i] = 10 * (float) random.nextGaussian();
    }
    return floats;
  }

  static Work cast(String kind, DType from, DType to, int count) {
    Object src = allocate(kind, from, count);
    Object dst = allocate(kind, to, count);
    Casts.cast(normalValues(count), DType.FLOAT32, src, from);
    // The C call has no other byte order, so it gets little-endian values.
    Object plain = kind.equals("big-endian") ? allocate("direct", from, count) : src;
    Casts.cast(normalValues(count), DType.FLOAT32, plain, from);
    return new Work(
        repeats -> {
          for (int i = 0; i < repeats; i++) Casts.cast(src, from, dst, to, count);
        },
        repeats -> castInC(plain, from.id(), dst, to.id(), count, repeats));
  }

  static Work quantization(boolean back, BlockFormat format, int count) {
    float[] values = normalValues(count).clone();
    QuantizedTensor q = QuantizedTensor.of(format, count);
    Quantization.quantize(values, DType.FLOAT32, q);
    byte[] data = q.data().array();
    byte[] scales = q.scales() == null ? null : q.scales().array();
    return new Work(
        repeats -> {
          for (int i = 0; i < repeats; i++) {
            if (back) {
              Quantization.dequantize(q, values, DType.FLOAT32);
            } else {
              Quantization.quantize(values, DType.FLOAT32, q);
            }
          }
        },
        repeats -> quantizeInC(values, data, scales, format.schemaName(), back, repeats));
  }

  static Work prepare(String request) {
    String[] words = request.split(" ");
    int count = Integer.parseInt(words[3]);
    return words[0].endsWith("quantize")
        ? quantization(words[0].equals("dequantize"), BlockFormat.fromName(words[2]), count)
        : cast(words[0], DType.fromName(words[1]), DType.fromName(words[2]), count);
  }

  public static void main(String[] args) {
    System.load(args[0]);
    for (String kind : new String[] {"direct", "big-endian", "array"}) { // for the compiler
      prepare(kind + " f32 f16 16").inJava.accept(1_000_000);
    }
    for (String call : new String[] {"quantize", "dequantize"}) {
      for (String format : new String[] {"mxfp4", "q8_0"}) {
        prepare(call + " f32 " + format + " 32").inJava.accept(100_000);
      }
    }
    String last = "";
    Work work = null;
    for (Scanner in = new Scanner(System.in); in.hasNext(); ) {
      boolean isC = in.next().equals("c");
      String request = String.join(" ", in.next(), in.next(), in.next(), in.next());
      int repeats = in.nextInt();
      if (!request.equals(last)) {
        last = request;
        work = prepare(request);
      }
      long start = System.nanoTime();
      (isC ? work.inC : work.inJava).accept(repeats);
      System.out.println((System.nanoTime() - start) * 1e-9);
    }
  }
}
