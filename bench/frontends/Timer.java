import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Random;
import java.util.Scanner;
import org.dtypekit.*;

/**
 * For each line "KIND FROM TO COUNT REPEATS", prints the seconds that those casts took. The kinds
 * "quantize" and "dequantize" have a block format as TO.
 */
public class Timer {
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

  static double timeQuantization(boolean back, BlockFormat format, int count, int repeats) {
    float[] values = normalValues(count);
    float[] restored = new float[back ? count : 0];
    QuantizedTensor q = QuantizedTensor.of(format, count);
    Quantization.quantize(values, DType.FLOAT32, q);
    long start = System.nanoTime();
    for (int i = 0; i < repeats; i++) {
      if (back) {
        Quantization.dequantize(q, restored, DType.FLOAT32);
      } else {
        Quantization.quantize(values, DType.FLOAT32, q);
      }
    }
    return (System.nanoTime() - start) * 1e-9;
  }

  public static void main(String[] args) {
    for (String kind : new String[] {"direct", "big-endian", "array"}) { // for the compiler
      Object src = allocate(kind, DType.FLOAT32, 16);
      Object dst = allocate(kind, DType.FLOAT16, 16);
      for (int i = 0; i < 1_000_000; i++) Casts.cast(src, DType.FLOAT32, dst, DType.FLOAT16, 16);
    }
    for (boolean back : new boolean[] {false, true}) timeQuantization(back, BlockFormat.MXFP4, 32, 100_000);
    String last = "";
    Object src = null;
    Object dst = null;
    for (Scanner in = new Scanner(System.in); in.hasNext(); ) {
      String kind = in.next();
      DType from = DType.fromName(in.next());
      String target = in.next();
      int count = in.nextInt();
      int repeats = in.nextInt();
      if (kind.endsWith("quantize")) {
        boolean back = kind.equals("dequantize");
        System.out.println(timeQuantization(back, BlockFormat.fromName(target), count, repeats));
        continue;
      }
      DType to = DType.fromName(target);
      String key = kind + from + to + count;
      if (!key.equals(last)) {
        last = key;
        src = allocate(kind, from, count);
        dst = allocate(kind, to, count);
        Casts.cast(normalValues(count), DType.FLOAT32, src, from);
      }
      long start = System.nanoTime();
      for (int i = 0; i < repeats; i++) Casts.cast(src, from, dst, to, count);
      System.out.println((System.nanoTime() - start) * 1e-9);
    }
  }
}
