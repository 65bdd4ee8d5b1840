import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;
import org.dtypekit.*;

public class QuantizeTest {
  static void check(boolean holds, String what) {
    if (!holds) throw new AssertionError(what);
  }

  static void refuses(String words, Runnable work) {
    try {
      work.run();
    } catch (RuntimeException error) {
      check(error.getMessage().contains(words), error.getMessage());
      return;
    }
    throw new AssertionError("accepted: " + words);
  }

  static float[] values(QuantizedTensor tensor) {
    float[] values = new float[(int) tensor.numElements()];
    Quantization.dequantize(tensor, values, DType.FLOAT32);
    return values;
  }

  public static void main(String[] args) throws java.io.IOException {
    float[] x = {0.5f, 1, -7, 3};
    QuantizeOptions floor = QuantizeOptions.DEFAULT.withScaleRule(ScaleRule.FLOOR);
    QuantizedTensor mx = QuantizedTensor.of(BlockFormat.MXFP4, 4);
    QuantizeReport report = Quantization.quantizeWithReport(x, DType.FLOAT32, mx, floor);
    check(mx.data().getShort() == 0x5F21 && mx.scales().get() == 127, "the bytes");
    check(report.numClipped() == 1 && report.rmsError() == 0.5, "the report");

    // Big-endian values, and two slices of one array.
    FloatBuffer big = ByteBuffer.allocateDirect(16).asFloatBuffer().put(x).flip();
    byte[] both = new byte[3];
    mx.useBuffers(ByteBuffer.wrap(both, 1, 2), ByteBuffer.wrap(both, 0, 1), null);
    Quantization.quantize(big, DType.FLOAT32, mx, floor);
    check(Arrays.equals(both, new byte[] {127, 0x21, 0x5F}), "shared memory");
    Quantization.dequantize(mx, big, DType.FLOAT32);
    check(big.get(2) == -6, "byte order");

    QuantizedTensor affine =
        QuantizedTensor.affine(DType.UINT8, DType.FLOAT32, new long[] {2, 2}, new long[] {1, 0});
    affine.useZeroPoints().scales().putFloat(0.5f).putFloat(2);
    affine.zeroPoints().put((byte) 10).put((byte) 20);
    Quantization.requantize(mx, affine, QuantizeOptions.DEFAULT.withScaleRule(ScaleRule.GIVEN));
    check(Arrays.equals(affine.data().array(), new byte[] {11, 12, 17, 22}), "given scales");

    QuantizedTensor nv = QuantizedTensor.of(BlockFormat.NVFP4, 2).useRecipe(Recipe.COMPRESSED_TENSORS);
    Quantization.quantize(new float[] {2, 1}, DType.FLOAT32, nv);
    check(nv.tensorScale() == 1344 && Arrays.equals(values(nv), new float[] {2, 1}), "nvfp4");

    Registry registry =
        Registry.parse("extends: builtin\nblock_formats: {q: {id: 1000, element: int4, scale: half, block_size: 4}}");
    QuantizedTensor own = QuantizedTensor.of(registry, "q", 4);
    Quantization.quantize(x, DType.FLOAT32, own);
    check(Arrays.equals(values(own), new float[] {0, 1, -7, 3}), "a user's format");

    float[] ramp = new float[256];
    for (int i = 0; i < ramp.length; i++) ramp[i] = i;
    QuantizedTensor noisy = QuantizedTensor.of(BlockFormat.MXFP4, ramp.length);
    QuantizeOptions stochastic = QuantizeOptions.DEFAULT.withRounding(Rounding.STOCHASTIC);
    Quantization.quantize(ramp, DType.FLOAT32, noisy, stochastic);
    float[] first = values(noisy);
    Quantization.quantize(ramp, DType.FLOAT32, noisy, stochastic);
    check(!Arrays.equals(first, values(noisy)), "a fresh seed");

    for (BlockFormat format : BlockFormat.values()) {
      float[] signs = new float[512];
      for (int i = 0; i < signs.length; i++) signs[i] = i % 3 == 0 ? -1 : 1;
      QuantizedTensor any = QuantizedTensor.of(format, 2, 256);
      QuantizeOptions weighted = QuantizeOptions.DEFAULT.withImportance(ramp);
      double snr = Quantization.quantizeWithReport(signs, DType.FLOAT32, any, weighted).snrDb();
      check(snr > (format.schemaName().startsWith("ct_int1") ? 1 : 20), format + ": " + snr);
      QuantizedTensor wrapped = QuantizedTensor.of(format, 2, 256);
      for (String name : any.parts()) wrapped.usePart(name, any.part(name));
      if (!any.parts().isEmpty()) check(Arrays.equals(values(wrapped), values(any)), format + " by parts");
    }
    Registry invented = Registry.load(java.nio.file.Path.of(args[0]));
    QuantizedTensor pair = QuantizedTensor.of(invented, "pair3", 256);
    check(Quantization.quantizeWithReport(ramp, DType.FLOAT32, pair, QuantizeOptions.DEFAULT).snrDb() > 15, "pair3");
    check(pair.data().remaining() == 112, "the records of pair3");
    QuantizedTensor gptq = QuantizedTensor.of(BlockFormat.GPTQ4, 8, 32).useBlockSize(16);
    check(gptq.parts().toString().equals("[qweight, scales, qzeros, g_idx]"), "the parts");
    check(gptq.part("g_idx") == null, "an optional part");
    check(gptq.useScaleDType(DType.FLOAT32).part("scales").remaining() == 64, "wide scales");
    QuantizedTensor records = QuantizedTensor.of(BlockFormat.Q8_0, 256);
    Quantization.requantize(noisy, records, QuantizeOptions.DEFAULT);
    check(records.scales() == null && records.data().remaining() == 272, "records");
    check(Math.abs(values(records)[100] - values(noisy)[100]) < 1, "requantized");
    refuses("must have 272", () -> records.useBuffers(ByteBuffer.allocate(271), null, null));
    refuses("whole blocks", () -> QuantizedTensor.of(BlockFormat.Q4_K, 100));
    refuses("no part", () -> gptq.part("biases"));

    // Each change after a call must reach the next one.
    QuantizedTensor reused = QuantizedTensor.affine(DType.INT8, DType.FLOAT32, new long[] {1}, new long[] {0});
    reused.scales().putFloat(2);
    reused.data().put((byte) 3);
    check(values(reused)[0] == 6, "before any change");
    reused.useZeroPoints().zeroPoints().put((byte) 1);
    check(values(reused)[0] == 4, "new zero points");
    byte[] hidden = {5};
    reused.useBuffers(ByteBuffer.wrap(hidden).asReadOnlyBuffer(), reused.scales(), null);
    check(values(reused)[0] == 10, "new buffers");
    hidden[0] = 6;
    check(values(reused)[0] == 12, "new bytes behind a read-only buffer");
    refuses("read-only", () -> Quantization.quantize(new float[1], DType.FLOAT32, reused));
    check(values(nv.useTensorScale(672))[0] == 4, "a new tensor scale");
    check(values(nv.useRecipe(Recipe.DEFAULT).useTensorScale(1))[0] == 2688, "a new recipe");
    Quantization.quantize(ramp, DType.FLOAT32, gptq);
    Quantization.quantize(ramp, DType.FLOAT32, gptq.useBlockSize(32));
    check(Math.abs(values(gptq)[255] - 255) < 10, "a new block size");
    check(values(gptq.usePart("scales", ByteBuffer.allocate(32)))[255] == 0, "a new part");
    QuantizedTensor copy = QuantizedTensor.of(BlockFormat.GPTQ4, 8, 32).useBlockSize(32);
    Quantization.requantize(gptq, copy, QuantizeOptions.DEFAULT);
    check(values(copy)[255] == 0, "many buffers at once");
    byte[] shared = new byte[16];
    QuantizedTensor inside = QuantizedTensor.of(BlockFormat.MXFP4, 4);
    inside.useBuffers(ByteBuffer.wrap(shared, 0, 2), ByteBuffer.allocate(1), null);
    refuses("overlap", () -> Quantization.dequantize(inside, shared, DType.FLOAT32));

    refuses("too few", () -> Quantization.quantize(new float[3], DType.FLOAT32, mx));
    refuses("more than", () -> Quantization.dequantize(mx, new float[5], DType.FLOAT32));
    refuses("must have 2", () -> mx.useBuffers(ByteBuffer.allocate(1), mx.scales(), null));
    refuses("negative", () -> QuantizedTensor.of(BlockFormat.MXFP4, -1));
    refuses("rank", () -> QuantizedTensor.of(BlockFormat.MXFP4, new long[13]));
    refuses("unknown block format", () -> QuantizedTensor.of(registry, "r", 4));
    System.out.println("passed");
  }
}
