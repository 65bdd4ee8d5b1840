package org.dtypekit;

import java.util.List;

/**
 * What is known about a dtype, built in or not. A {@link Registry} gives it. For a complex dtype,
 * all after {@code numParts} describes one part.
 *
 * @param id the value in C and C++, which is safe to store
 * @param name the schema's spelling
 * @param aliases its other names
 * @param kind its family
 * @param widthBits the bits of one element
 * @param numParts 2 for a complex dtype, and otherwise 1
 * @param isSigned whether it has negative values
 * @param exponentBits 0 unless it is a float
 * @param mantissaBits 0 unless it is a float
 * @param bias 0 unless it is a float
 * @param hasNan whether a code means NaN
 * @param hasInfinity whether a code means infinity
 * @param hasZero whether a code means zero
 * @param lowest the least finite value
 * @param max the greatest finite value, rounded for a 64-bit integer
 * @param minNormal the least positive normal value
 * @param minPositive the least positive value
 * @param epsilon the spacing of values in a binade, relative to its start
 */
public record DTypeInfo(
    int id,
    String name,
    List<String> aliases,
    Kind kind,
    int widthBits,
    int numParts,
    boolean isSigned,
    int exponentBits,
    int mantissaBits,
    int bias,
    boolean hasNan,
    boolean hasInfinity,
    boolean hasZero,
    double lowest,
    double max,
    double minNormal,
    double minPositive,
    double epsilon) {

  /** The bytes that {@code count} values occupy. */
  public long sizeBytes(long count, Storage storage) {
    if (count < 0) {
      throw new IllegalArgumentException("the count is negative: " + count);
    }
    return Math.addExact(Math.multiplyExact(count, storedBits(storage)), 7) / 8;
  }

  int storedBits(Storage storage) {
    return storage == Storage.PADDED ? (widthBits + 7) / 8 * 8 : widthBits;
  }

  int partBits(Storage storage) {
    return numParts == 1 ? storedBits(storage) : widthBits / 2;
  }

  /** Reads the fields that DescribeDTypes in jni.cc writes. */
  static DTypeInfo fromFields(String[] fields) {
    return new DTypeInfo(
        Integer.parseInt(fields[0]),
        fields[1],
        List.of(fields).subList(17, fields.length),
        Kind.fromValue(Integer.parseInt(fields[2])),
        Integer.parseInt(fields[3]),
        Integer.parseInt(fields[4]),
        Boolean.parseBoolean(fields[5]),
        Integer.parseInt(fields[6]),
        Integer.parseInt(fields[7]),
        Integer.parseInt(fields[8]),
        Boolean.parseBoolean(fields[9]),
        Boolean.parseBoolean(fields[10]),
        Boolean.parseBoolean(fields[11]),
        Double.parseDouble(fields[12]),
        Double.parseDouble(fields[13]),
        Double.parseDouble(fields[14]),
        Double.parseDouble(fields[15]),
        Double.parseDouble(fields[16]));
  }
}
