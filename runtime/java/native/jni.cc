// The native methods of org.dtypekit.Native. Java has checked every bound and looked up every
// dtype. Text crosses as bytes, because JNI's own strings are not quite UTF-8.
#include <fmt/format.h>
#include <jni.h>

#include <new>
#include <string>
#include <string_view>

#include "dtypekit/cast.hpp"
#include "dtypekit/dtype.h"
#include "dtypekit/registry.hpp"
#include "dtypekit/value_limits.hpp"
#include "java/native/byte_order.hpp"
#include "java/native/memory.hpp"

namespace dtypekit::java {
namespace {

jbyteArray ToBytes(JNIEnv* env, std::string_view text) {
  const auto size = static_cast<jsize>(text.size());
  jbyteArray bytes = env->NewByteArray(size);
  if (bytes != nullptr)
    env->SetByteArrayRegion(bytes, 0, size, reinterpret_cast<const jbyte*>(text.data()));
  return bytes;
}

Storage StorageOf(jint flags) {
  return (flags & kPadded) != 0 ? Storage::kPadded : Storage::kPacked;
}

// Java reads the tables as lines of fields, split by these ASCII separators.
constexpr char kField = '\x1f';
constexpr char kLine = '\x1e';

std::string DescribeDTypes(const Registry& registry) {
  std::string text;
  for (const DTypeInfo& info : registry.dtypes()) {
    const Format& f = info.layout.part;
    const ValueLimits limits = LimitsOf(f);
    const auto add = [&](const auto&... values) {
      ((text += fmt::format("{}{}", values, kField)), ...);
    };
    add(static_cast<int>(info.dtype), info.name, static_cast<int>(info.kind),
        info.layout.WidthBits(), info.layout.num_parts, f.is_signed, f.exponent_bits,
        f.mantissa_bits, f.bias, f.HasNan(), f.has_infinity, f.has_zero, limits.lowest, limits.max,
        limits.min_normal, limits.min_positive, limits.epsilon);
    for (const char* alias : info.aliases) add(alias);
    text += kLine;
  }
  return text;
}

jbyteArray DescribeEntry(JNIEnv* env, const EcosystemInfo& ecosystem, const ForeignEntry* entry) {
  if (entry == nullptr || !entry->HasDType()) return ToBytes(env, "");
  const std::string code = ecosystem.keyed_by == KeyedBy::kName ? "" : std::to_string(entry->code);
  return ToBytes(env, fmt::format("{1}{0}{2}{0}{3}", kField, static_cast<int>(entry->dtype),
                                  entry->name, code));
}

// An exception must not unwind into the JVM.
template <class Body>
jbyteArray OrOutOfMemory(JNIEnv* env, const Body& body) noexcept {
  try {
    return body();
  } catch (const std::exception& error) {
    env->ThrowNew(env->FindClass("java/lang/OutOfMemoryError"), error.what());
    return nullptr;
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): JNI fixes the names.
#define DTYPEKIT_JNI(Result, name, ...)                                \
  extern "C" JNIEXPORT Result JNICALL Java_org_dtypekit_Native_##name( \
      [[maybe_unused]] JNIEnv* env, jclass __VA_OPT__(, ) __VA_ARGS__)

DTYPEKIT_JNI(jbyteArray, schemaHash) { return ToBytes(env, DTK_SCHEMA_HASH); }

DTYPEKIT_JNI(jbyteArray, lastError) { return ToBytes(env, LastError()); }

DTYPEKIT_JNI(jbyteArray, target, jint index) {
  const Names names = AvailableTargets();
  return static_cast<std::size_t>(index) < names.size ? ToBytes(env, names.data[index]) : nullptr;
}

DTYPEKIT_JNI(jlong, freshSeed) { return static_cast<jlong>(kFreshSeed); }

DTYPEKIT_JNI(jlong, newRegistry) { return reinterpret_cast<jlong>(new (std::nothrow) Registry); }

DTYPEKIT_JNI(void, deleteRegistry, jlong registry) { delete FromHandle(registry); }

DTYPEKIT_JNI(jint, read, jlong registry, jbyteArray bytes, jboolean is_path) {
  const Text text(env, bytes);
  const std::string_view view = text.View();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): Text ends in a null.
  return static_cast<jint>(is_path != 0 ? Registry::Load(view.data(), FromHandle(registry))
                                        : Registry::Parse(view, FromHandle(registry)));
}

DTYPEKIT_JNI(jint, lookup, jlong registry, jbyteArray name) {
  DType dtype{};
  const Status status = FromHandle(registry)->Lookup(Text(env, name).View(), &dtype);
  return status == Status::kSuccess ? static_cast<jint>(dtype) : -1;
}

DTYPEKIT_JNI(jbyteArray, dtypes, jlong registry) {
  return OrOutOfMemory(env, [&] { return ToBytes(env, DescribeDTypes(*FromHandle(registry))); });
}

DTYPEKIT_JNI(jbyteArray, foreign, jlong registry, jbyteArray ecosystem, jint dtype, jbyteArray name,
             jlong code, jint bits) {
  const EcosystemInfo* found = FromHandle(registry)->FindEcosystem(Text(env, ecosystem).View());
  if (found == nullptr) return nullptr;
  const ForeignEntry* entry = nullptr;
  if (dtype >= 0) {
    entry = found->Find(static_cast<DType>(dtype));
  } else {
    entry = name != nullptr ? found->FindName(Text(env, name).View(), bits)
                            : found->FindCode(code, bits);
  }
  return OrOutOfMemory(env, [&] { return DescribeEntry(env, *found, entry); });
}

DTYPEKIT_JNI(jint, cast, jobject src, jlong src_offset, jint src_flags, jint from, jobject dst,
             jlong dst_offset, jlong dst_bytes, jint dst_flags, jint to, jlong count, jint rounding,
             jint overflow, jboolean discard_imaginary, jint num_threads, jlong seed,
             jlong first_index, jlong registry, jlongArray counts) {
  CastOptions options;
  options.rounding = static_cast<Rounding>(rounding);
  options.overflow = static_cast<Overflow>(overflow);
  options.src_storage = StorageOf(src_flags);
  options.dst_storage = StorageOf(dst_flags);
  options.discard_imaginary = discard_imaginary != 0;
  options.seed = static_cast<std::uint64_t>(seed);
  options.first_index = static_cast<std::uint64_t>(first_index);
  options.num_threads = num_threads;
  options.registry = FromHandle(registry);

  const Region regions[] = {{src, src_offset, src_flags, 0},
                            {dst, dst_offset, dst_flags, dst_bytes}};
  Held held(env, regions);
  const Side input{held.Address(0), static_cast<DType>(from), (src_flags & kBigEndian) != 0};
  const Side output{held.Address(1), static_cast<DType>(to), (dst_flags & kBigEndian) != 0};
  const auto num_elements = static_cast<std::uint64_t>(count);
  const bool swaps =
      (input.big_endian || output.big_endian) && input.data != nullptr && output.data != nullptr;
  CastReport report;
  CastReport* const wanted = counts != nullptr ? &report : nullptr;
  const Status status =
      held.Release(swaps ? CastInByteOrder(input, output, num_elements, options, wanted)
                         : Cast(input.data, input.dtype, output.data, output.dtype, num_elements,
                                options, wanted));
  if (counts != nullptr && status == Status::kSuccess) {
    const jlong numbers[] = {static_cast<jlong>(report.num_clipped),
                             static_cast<jlong>(report.num_zeroed),
                             static_cast<jlong>(report.num_unrepresentable)};
    env->SetLongArrayRegion(counts, 0, std::size(numbers), numbers);
  }
  return static_cast<jint>(status);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace dtypekit::java
