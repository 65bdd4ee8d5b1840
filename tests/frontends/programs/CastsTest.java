import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.dtypekit.DType.*;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import org.dtypekit.*;

/** The JVM's own conversions and buffers are the reference. */
public class CastsTest {
  static final CastOptions DEFAULT = CastOptions.DEFAULT;

  interface Call {
    void run() throws Exception;
  }

  static void equal(Object actual, Object expected) {
    if (!Objects.deepEquals(actual, expected)) {
      throw new AssertionError(Arrays.deepToString(new Object[] {actual, expected}));
    }
  }

  static void refused(Class<?> type, String words, Call call) {
    try {
      call.run();
    } catch (Exception error) {
      if (type.isInstance(error) && error.getMessage().contains(words)) return;
      throw new AssertionError("expected " + type + " with " + words, error);
    }
    throw new AssertionError("not refused: " + words);
  }

  /** Slices at an odd address, with 3 bytes before the position and 5 after the limit. */
  static List<ByteBuffer> buffers(int size) {
    List<ByteBuffer> all = new ArrayList<>();
    for (ByteOrder order : List.of(BIG_ENDIAN, LITTLE_ENDIAN)) {
      for (ByteBuffer whole :
          List.of(ByteBuffer.allocate(size + 10), ByteBuffer.allocateDirect(size + 10))) {
        all.add(whole.slice(2, size + 8).order(order).position(3).limit(size + 3));
      }
    }
    return all;
  }

  static void everyKindOfBuffer(int count, CastOptions options) {
    double[] values = new Random(count).doubles(count).toArray();
    for (ByteBuffer src : buffers(8 * count)) {
      src.asDoubleBuffer().put(values);
      for (ByteBuffer view : List.of(src, src.asReadOnlyBuffer().order(src.order()))) {
        for (ByteBuffer dst : buffers(4 * count)) {
          Casts.cast(view, FLOAT64, dst, FLOAT32, options);
          equal(List.of(view.position(), dst.position(), dst.limit()), List.of(3, 3, 3 + 4 * count));
          for (int i = 0; i < count; i++) equal(dst.getFloat(3 + 4 * i), (float) values[i]);
          dst.clear();
          equal(List.of(dst.get(2), dst.get(3 + 4 * count)), List.of((byte) 0, (byte) 0));
        }
      }
    }
  }

  static void arrays() {
    short[] halves = new short[3];
    Casts.cast(new float[] {1, -2, 9}, FLOAT32, halves, BFLOAT16, 2);
    equal(halves, new short[] {0x3f80, (short) 0xc000, 0});
    long[] longs = new long[2];
    Casts.cast(new char[] {1, 65535}, UINT16, longs, INT64);
    equal(longs, new long[] {1, 65535});
    boolean[] flags = new boolean[2];
    Casts.cast(new int[] {0, 256}, INT32, flags, BOOL);
    equal(flags, new boolean[] {false, true});
    byte[] bytes = {-1, -1};
    Casts.cast(FloatBuffer.wrap(new float[] {9, 0.5f, 1, -6}, 1, 3), FLOAT32, bytes, FLOAT4_E2M1FN);
    equal(bytes, new byte[] {0x21, 0x0f});
    Casts.cast(new double[] {0.5, 1}, FLOAT64, bytes, FLOAT4_E2M1FN, DEFAULT.withDstStorage(Storage.PADDED));
    equal(bytes, new byte[] {1, 2});
    int[] inPlace = {Float.floatToIntBits(7.5f)};
    Casts.cast(inPlace, FLOAT32, inPlace, INT32);
    equal(inPlace, new int[] {7});

    ByteBuffer complex = ByteBuffer.allocateDirect(16).putDouble(1).putDouble(2).flip();
    float[] parts = new float[2];
    Casts.cast(complex, COMPLEX128, parts, COMPLEX64);
    equal(parts, new float[] {1, 2});
    Casts.cast(complex.asDoubleBuffer().position(1), FLOAT64, parts, FLOAT32);
    equal(parts, new float[] {2, 2});
  }

  static void stochasticRoundingIgnoresByteOrderAndThreads() {
    float[] values = new float[1 << 20];
    Arrays.fill(values, 1.001f);
    CastOptions options = DEFAULT.withRounding(Rounding.STOCHASTIC).withSeed(5).withFirstIndex(9);
    short[] whole = new short[values.length];
    Casts.cast(values, FLOAT32, whole, BFLOAT16, options.withNumThreads(0));
    ByteBuffer src = ByteBuffer.allocate(4 * values.length);
    ByteBuffer dst = ByteBuffer.allocate(2 * values.length);
    src.asFloatBuffer().put(values);
    Casts.cast(src, FLOAT32, dst, BFLOAT16, options);
    equal(dst.asShortBuffer().equals(java.nio.ShortBuffer.wrap(whole)), true);
    Casts.cast(src, FLOAT32, dst, BFLOAT16, options.withSeed(6));
    equal(dst.asShortBuffer().equals(java.nio.ShortBuffer.wrap(whole)), false);
  }

  static void stochasticRoundingWithoutASeedDrawsOne() {
    float[] halves = new float[200];
    Arrays.fill(halves, 0.5f);
    byte[][] results = new byte[2][200];
    for (byte[] result : results) {
      Casts.cast(halves, FLOAT32, result, INT8, DEFAULT.withRounding(Rounding.STOCHASTIC));
    }
    equal(Arrays.equals(results[0], results[1]), false);
  }

  /** Under -Xcheck:jni each call gets a copy of the array, and must hand back only its slice. */
  static void threadsFillSlicesOfOneArray() {
    int slice = 1 << 16;
    float[] values = new float[slice];
    Arrays.fill(values, 3);
    QuantizedTensor quantized = QuantizedTensor.of(BlockFormat.MXFP8, slice);
    Quantization.quantize(values, FLOAT32, quantized);
    byte[] threes = new byte[8 * slice];
    Arrays.fill(threes, (byte) 3);
    for (int round = 0; round < 50; round++) {
      byte[] shared = new byte[threes.length];
      IntStream.range(0, 8)
          .parallel()
          .forEach(
              i -> {
                ByteBuffer own = ByteBuffer.wrap(shared, i * slice, slice);
                if (i % 2 == 0) {
                  Casts.cast(values, FLOAT32, own, INT8);
                } else {
                  Quantization.dequantize(quantized, own, INT8);
                }
              });
      equal(Arrays.equals(shared, threes), true);
    }
  }

  static void refusals() {
    Class<?> illegal = IllegalArgumentException.class;
    float[] four = new float[4];
    byte[] bytes = new byte[4];
    refused(NullPointerException.class, "src", () -> Casts.cast(null, FLOAT32, bytes, INT8));
    refused(NullPointerException.class, "dst", () -> Casts.cast(four, FLOAT32, null, INT8));
    refused(NullPointerException.class, "to", () -> Casts.cast(four, FLOAT32, bytes, null));
    refused(NullPointerException.class, "options", () -> Casts.cast(four, FLOAT32, bytes, INT8, null));
    ByteBuffer readOnly = ByteBuffer.allocateDirect(4).asReadOnlyBuffer();
    refused(ReadOnlyBufferException.class, "dst", () -> Casts.cast(four, FLOAT32, readOnly, INT8));
    refused(illegal, "dst has 4 bytes", () -> Casts.cast(four, FLOAT32, bytes, INT16));
    refused(illegal, "dst has 3 bytes", () -> Casts.cast(four, FLOAT32, buffers(3).get(1), INT8));
    for (long count : new long[] {5, 1L << 59, Long.MAX_VALUE}) {
      refused(illegal, "src has 16 bytes", () -> Casts.cast(four, FLOAT32, bytes, INT1, count));
    }
    refused(illegal, "negative", () -> Casts.cast(four, FLOAT32, bytes, INT8, -1));
    refused(illegal, "whole number", () -> Casts.cast(new byte[5], FLOAT32, bytes, INT8));
    refused(illegal, "cannot hold int32", () -> Casts.cast(four, INT32, bytes, INT8));
    refused(illegal, "cannot hold int8", () -> Casts.cast(bytes, INT8, new boolean[4], INT8));
    refused(illegal, "Float[]", () -> Casts.cast(new Float[1], FLOAT32, bytes, INT8));
    refused(illegal, "hides", () -> Casts.cast(FloatBuffer.wrap(four).asReadOnlyBuffer(), FLOAT32, bytes, INT8));
    refused(illegal, "overlap", () -> Casts.cast(bytes, INT8, ByteBuffer.wrap(bytes, 1, 3), UINT8, 3));
    refused(illegal, "imaginary", () -> Casts.cast(four, COMPLEX64, bytes, INT8));
    refused(illegal, "id 1000", () -> Casts.cast(four, FLOAT32.id(), bytes, 1000, DEFAULT));
    refused(illegal, "threads", () -> Casts.cast(four, FLOAT32, bytes, INT8, DEFAULT.withNumThreads(-1)));
    ByteBuffer big = ByteBuffer.allocate(40000).putFloat(4 * 9000, 300);
    CastOptions strict = DEFAULT.withOverflow(Overflow.ERROR);
    refused(ArithmeticException.class, "300 at index 9000", () -> Casts.cast(big, FLOAT32, new byte[10000], INT8, strict));
  }

  static void reports() {
    // Long enough that a big-endian buffer is converted in pieces.
    float[] pattern = {1, 300, -1e9f, 0.25f, Float.NaN};
    for (ByteBuffer src : buffers(4 * 5000)) {
      FloatBuffer floats = src.asFloatBuffer();
      while (floats.hasRemaining()) floats.put(pattern);
      byte[] dst = new byte[5000];
      equal(Casts.castWithReport(src, FLOAT32, dst, INT8), new CastReport(2000, 1000, 1000));
      equal(Arrays.copyOfRange(dst, 4995, 5000), new byte[] {1, 127, -128, 0, 0});
      equal(Casts.castWithReport(src, FLOAT32, dst, INT8, 2, DEFAULT), new CastReport(1, 0, 0));
    }
  }

  static void registries() {
    for (DType dtype : DType.values()) {
      DTypeInfo info = Registry.builtin().info(dtype.schemaName());
      equal(
          List.of(info.id(), info.kind(), info.widthBits(), info.aliases()),
          List.of(dtype.id(), dtype.kind(), dtype.widthBits(), dtype.aliases()));
      equal(Registry.builtin().toCode("onnx", dtype.id()), Ecosystem.ONNX.toCode(dtype));
      equal(Registry.builtin().toCode("numpy", dtype.id()), Ecosystem.NUMPY.toCode(dtype));
      equal(Registry.builtin().toName("numpy", dtype.id()), Ecosystem.NUMPY.toName(dtype));
    }
    DTypeInfo wide = Registry.builtin().info("double");
    equal(List.of(wide.max(), wide.minPositive()), List.of(Double.MAX_VALUE, Double.MIN_VALUE));
    equal(Registry.builtin().fromCode("dlpack", 2, 64).get(), wide);
    equal(Registry.builtin().fromName("safetensors", "F64", 0).get(), wide);
    Class<?> illegal = IllegalArgumentException.class;
    refused(illegal, "float32", () -> Registry.builtin().info("flaot32"));
    refused(illegal, "ecosystem", () -> Registry.builtin().toName("onx", 1));
    refused(illegal, "dtypez", () -> Registry.parse("dtypez: {}"));
    refused(IOException.class, "absent.yaml", () -> Registry.load(Path.of("absent.yaml")));
  }

  static void ownIdsAndOddWidths() {
    Registry rt = Registry.parse("""
        dtypes:
          f32: {id: 0, like: float32}
          fp12: {id: 1, kind: float, exponent_bits: 5, mantissa_bits: 6, bias: 15, nan: ieee, infinity: true}
          q15: {id: 2, kind: int, bits: 16, fraction_bits: 15}
          tern: {id: 3, kind: codebook, bits: 2, values: [-1, 0, 1]}
        ecosystems:
          acme: {entries: {F: {code: 7, dtype: f32}, TEXT: {code: 8}}}
        """);
    equal(List.of(rt.info("f32").id(), rt.toCode("acme", 0).getAsInt()), List.of(0, 7));
    equal(rt.fromCode("acme", 7, 0).get().name(), "f32");
    equal(rt.fromName("acme", "TEXT", 0).isPresent(), false);
    float[] values = new float[9001];
    for (int i = 0; i < values.length; i++) values[i] = -(i % 7 % 2) + 0f;
    for (Storage storage : Storage.values()) {
      CastOptions options = DEFAULT.withRegistry(rt).withSrcStorage(storage).withDstStorage(storage);
      for (DTypeInfo dtype : rt.dtypes()) {
        for (ByteBuffer codes : buffers((int) dtype.sizeBytes(values.length, storage))) {
          float[] back = new float[values.length];
          Casts.cast(values, 0, codes, dtype.id(), options);
          Casts.cast(codes, dtype.id(), back, 0, values.length, options);
          equal(back, values);
        }
      }
    }
    CastOptions own = DEFAULT.withRegistry(rt);
    ByteBuffer big = ByteBuffer.allocate(3);
    Casts.cast(new float[] {1, -2}, 0, big, 1, own);
    equal(big.array(), new byte[] {(byte) 0xC0, 0x03, (byte) 0xC0});
    short[] padded = new short[1];
    Casts.cast(new float[] {1}, 0, padded, 1, own.withDstStorage(Storage.PADDED));
    Casts.cast(new float[] {1}, 0, big, 1, own.withDstStorage(Storage.PADDED));
    equal(new short[] {padded[0], big.getShort(0)}, new short[] {0x3C0, 0x3C0});
    refused(IllegalArgumentException.class, "own ids", () -> Casts.cast(big, BOOL, big, INT1, own));
  }

  public static void main(String[] args) {
    for (int count : new int[] {0, 1, 7, 2500}) {
      everyKindOfBuffer(count, DEFAULT);
      everyKindOfBuffer(count, DEFAULT.withNumThreads(2));
    }
    arrays();
    stochasticRoundingIgnoresByteOrderAndThreads();
    stochasticRoundingWithoutASeedDrawsOne();
    threadsFillSlicesOfOneArray();
    refusals();
    reports();
    registries();
    ownIdsAndOddWidths();
    System.out.println("passed");
  }
}
