package org.dtypekit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;

/** Loads the JNI library and declares its methods, which trust their arguments. */
final class Native {
  // The flags of one side of a cast, as in memory.hpp.
  static final int DIRECT = 1;
  static final int BIG_ENDIAN = 2;
  static final int PADDED = 4;
  static final int UNIT_SHIFT = 3;

  static {
    String path = System.getProperty("dtypekit.library");
    if (path != null) {
      System.load(Path.of(path).toAbsolutePath().toString());
    } else {
      loadFromJar();
    }
    String hash = text(schemaHash());
    if (!hash.equals(DType.SCHEMA_HASH)) {
      throw new UnsatisfiedLinkError(
          "dtypekit's jar is from schema %s, but its native library is from schema %s; use both from one build"
              .formatted(DType.SCHEMA_HASH, hash));
    }
  }

  private Native() {}

  /** For a class with native methods of its own. The first use of this class loads the library. */
  static void load() {}

  /** The folder is private to this user, and is gone again once the library is mapped. */
  private static void loadFromJar() {
    Properties index = new Properties();
    try (InputStream stream = resource("index.properties")) {
      index.load(stream);
      String[] names = index.getProperty("libraries").split(" ");
      Path folder = Files.createTempDirectory("dtypekit").toAbsolutePath();
      try {
        for (String name : names) {
          try (InputStream library = resource(name)) {
            Files.copy(library, folder.resolve(name));
          }
        }
        System.load(folder.resolve(names[0]).toString());
      } finally {
        for (String name : names) {
          Files.deleteIfExists(folder.resolve(name));
        }
        Files.delete(folder);
      }
    } catch (IOException | UnsatisfiedLinkError cause) {
      Error error =
          new UnsatisfiedLinkError(
              ("cannot load dtypekit's native library, built for %s: %s. It is unpacked into"
                      + " java.io.tmpdir, unless dtypekit.library names a copy")
                  .formatted(index.getProperty("platform"), cause));
      error.initCause(cause);
      throw error;
    }
  }

  private static InputStream resource(String name) throws IOException {
    InputStream stream = Native.class.getResourceAsStream("native/" + name);
    if (stream == null) {
      throw new IOException("the jar lacks " + name);
    }
    return stream;
  }

  static String text(byte[] bytes) {
    return new String(bytes, UTF_8);
  }

  static byte[] terminated(String text) {
    return text.concat("\0").getBytes(UTF_8);
  }

  static void check(int status) {
    if (status == Status.SUCCESS.value()) {
      return;
    }
    String message = text(lastError());
    switch (Status.fromValue(status)) {
      case OUT_OF_RANGE -> throw new ArithmeticException(message);
      case OUT_OF_MEMORY -> throw new OutOfMemoryError(message);
      case UNIMPLEMENTED, RUNTIME_ERROR -> throw new IllegalStateException(message);
      default -> throw new IllegalArgumentException(message);
    }
  }

  static native byte[] schemaHash();

  static native byte[] lastError();

  /** Null past the last. */
  static native byte[] target(int index);

  /** In the place of a seed: each call draws a fresh one. */
  static native long freshSeed();

  static native long newRegistry();

  static native void deleteRegistry(long registry);

  static native int read(long registry, byte[] pathOrText, boolean isPath);

  /** The id, or -1 and a last error. */
  static native int lookup(long registry, byte[] name);

  static native byte[] dtypes(long registry);

  /**
   * Finds an entry by dtype unless that is -1, else by name, else by code. Gives its dtype, name and
   * code; nothing if there is none; or null if there is no such ecosystem.
   */
  static native byte[] foreign(
      long registry, byte[] ecosystem, int dtype, byte[] name, long code, int bits);

  /** {@code counts}, unless null, receives the fields of a CastReport. */
  static native int cast(
      Object src,
      long srcOffset,
      int srcFlags,
      int from,
      Object dst,
      long dstOffset,
      long dstBytes,
      int dstFlags,
      int to,
      long count,
      int rounding,
      int overflow,
      boolean discardImaginary,
      int numThreads,
      long seed,
      long firstIndex,
      long registry,
      long[] counts);
}
