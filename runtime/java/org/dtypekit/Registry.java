package org.dtypekit;

import java.io.IOException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** The dtypes and ecosystems of a schema. Immutable, and freed when it is no longer reachable. */
public final class Registry {
  private static final String FIELD = "\u001f";
  private static final String LINE = "\u001e";
  private static final Cleaner CLEANER = Cleaner.create();
  private static final Registry BUILTIN = new Registry(allocate());

  private final long handle;
  private final DTypeInfo[] dtypes;
  private final int[] ids;

  private Registry(long handle) {
    this.handle = handle;
    String table = Native.text(Native.dtypes(handle));
    String[] lines = table.isEmpty() ? new String[0] : table.split(LINE);
    dtypes = new DTypeInfo[lines.length];
    ids = new int[lines.length];
    for (int i = 0; i < lines.length; i++) {
      dtypes[i] = DTypeInfo.fromFields(lines[i].split(FIELD));
      ids[i] = dtypes[i].id();
    }
    CLEANER.register(this, () -> Native.deleteRegistry(handle));
  }

  private static long allocate() {
    long handle = Native.newRegistry();
    if (handle == 0) {
      throw new OutOfMemoryError("no memory for a registry");
    }
    return handle;
  }

  private static Registry read(String pathOrText, boolean isPath) throws IOException {
    byte[] bytes = Native.terminated(pathOrText);
    long handle = allocate();
    int status = Native.read(handle, bytes, isPath);
    if (status != Status.SUCCESS.value()) {
      Native.deleteRegistry(handle);
    }
    if (status == Status.IO_ERROR.value()) {
      throw new IOException(Native.text(Native.lastError()));
    }
    Native.check(status);
    return new Registry(handle);
  }

  /** The built-in schema. */
  public static Registry builtin() {
    return BUILTIN;
  }

  /**
   * Reads a schema file and those that it extends.
   *
   * @throws IOException if one cannot be read
   * @throws IllegalArgumentException with a line for each mistake
   */
  public static Registry load(Path path) throws IOException {
    return read(path.toFile().getPath(), true);
  }

  /**
   * Reads a schema that extends at most {@code builtin}, such as a generated {@code Schema.TEXT}.
   *
   * @throws IllegalArgumentException with a line for each mistake
   */
  public static Registry parse(String text) {
    try {
      return read(text, false);
    } catch (IOException error) {
      throw new IllegalArgumentException(error.getMessage(), error);
    }
  }

  /** Every dtype, by rising id. */
  public List<DTypeInfo> dtypes() {
    return List.of(dtypes);
  }

  /** Throws IllegalArgumentException if no dtype has this id. */
  public DTypeInfo info(int id) {
    // The built-in ids are dense from 1, and so lie at their own index.
    boolean dense = id >= 1 && id <= ids.length && ids[id - 1] == id;
    int index = dense ? id - 1 : Arrays.binarySearch(ids, id);
    if (index < 0) {
      throw new IllegalArgumentException("no dtype has the id " + id + " in this registry");
    }
    return dtypes[index];
  }

  /** Takes a name or an alias, and throws IllegalArgumentException for anything else. */
  public DTypeInfo info(String name) {
    int id = Native.lookup(handle, Native.terminated(name));
    if (id < 0) {
      throw new IllegalArgumentException(Native.text(Native.lastError()));
    }
    DTypeInfo found = info(id);
    Reference.reachabilityFence(this);
    return found;
  }

  /** As {@link Ecosystem#toCode}, for an ecosystem of this schema. */
  public OptionalInt toCode(String ecosystem, int id) {
    return foreign(ecosystem, info(id).id(), null, 0, 0).stream()
        .filter(entry -> entry.length > 2)
        .mapToInt(entry -> Integer.parseInt(entry[2]))
        .findAny();
  }

  /** As {@link Ecosystem#toName}. */
  public Optional<String> toName(String ecosystem, int id) {
    return foreign(ecosystem, info(id).id(), null, 0, 0).map(entry -> entry[1]);
  }

  /** As {@link Ecosystem#fromCode(long, int)}. */
  public Optional<DTypeInfo> fromCode(String ecosystem, long code, int bits) {
    return foreign(ecosystem, -1, null, code, bits).map(entry -> info(Integer.parseInt(entry[0])));
  }

  /** As {@link Ecosystem#fromName(String, int)}. */
  public Optional<DTypeInfo> fromName(String ecosystem, String name, int bits) {
    return foreign(ecosystem, -1, Native.terminated(name), 0, bits)
        .map(entry -> info(Integer.parseInt(entry[0])));
  }

  private Optional<String[]> foreign(String ecosystem, int id, byte[] name, long code, int bits) {
    byte[] entry = Native.foreign(handle, Native.terminated(ecosystem), id, name, code, bits);
    Reference.reachabilityFence(this);
    if (entry == null) {
      throw new IllegalArgumentException("unknown ecosystem '" + ecosystem + "'");
    }
    return entry.length == 0 ? Optional.empty() : Optional.of(Native.text(entry).split(FIELD));
  }

  /** Throws if this schema has ids of its own, and means another dtype by that of {@code dtype}. */
  int idOf(DType dtype) {
    if (this != BUILTIN && !info(dtype.id()).name().equals(dtype.schemaName())) {
      throw new IllegalArgumentException(
          "in this registry the id of %s means %s; pass the registry's own ids"
              .formatted(dtype.schemaName(), info(dtype.id()).name()));
    }
    return dtype.id();
  }

  /** 0 for the built-in one, which casts need not look into. */
  long castHandle() {
    return this == BUILTIN ? 0 : handle;
  }
}
