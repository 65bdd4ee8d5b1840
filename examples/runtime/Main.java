import java.util.Arrays;
import rt.Casts;
import rt.DType;

/** Rounds values to the dtype that a model file names by its code. */
public class Main {
  public static void main(String[] args) {
    DType stored = DType.fromId(8);
    float[] values = {0.1f, -3.14159f, 17f, 1000f};
    byte[] bytes = new byte[(int) Casts.sizeBytes(stored, values.length)];
    Casts.cast(values, DType.F32, bytes, stored, values.length);
    Casts.cast(bytes, stored, values, DType.F32, values.length);
    System.out.println(stored + ": " + Arrays.toString(values));
  }
}
