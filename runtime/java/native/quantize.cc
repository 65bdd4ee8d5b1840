// The native methods of org.dtypekit.Quantization, which has checked every bound.
#include "dtypekit/quantize.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "dtypekit/registry.hpp"
#include "java/native/memory.hpp"

namespace dtypekit::java {
namespace {

constexpr jsize kNumFields = 6;
constexpr jsize kMaxDescription = kNumFields + (2 * kMaxRank);
constexpr jsize kNumOptions = 9;
constexpr jsize kPlaceFields = 4;

// A rank that is too large is left for the library to refuse.
QuantizedTensor Describe(const jlong* fields, jsize length, float tensor_scale) {
  if (length == 0) return {};
  QuantizedTensor tensor{.dtype = static_cast<DType>(fields[0]),
                         .scale_dtype = static_cast<DType>(fields[1]),
                         .rank = (length - kNumFields) / 2,
                         .fraction_bits = static_cast<int>(fields[2]),
                         .has_tensor_scale = fields[3] != 0,
                         .tensor_scale = tensor_scale,
                         .recipe = static_cast<Recipe>(fields[4]),
                         .format = std::bit_cast<const BlockFormatInfo*>(fields[5])};
  if (tensor.rank <= kMaxRank) {
    std::copy_n(fields + kNumFields, tensor.rank, tensor.sizes);
    std::copy_n(fields + kNumFields + tensor.rank, tensor.rank, tensor.block);
  }
  return tensor;
}

QuantizedTensor Describe(JNIEnv* env, jlongArray description) {
  std::array<jlong, kMaxDescription> fields{};
  const jsize length = env->GetArrayLength(description);
  env->GetLongArrayRegion(description, 0, std::min(length, kMaxDescription), fields.data());
  return Describe(fields.data(), length, 1);
}

QuantizeOptions OptionsOf(const jlong* fields, const Registry* registry) {
  return {.scale_rule = static_cast<ScaleRule>(fields[0]),
          .tensor_scale = std::bit_cast<float>(static_cast<jint>(fields[1])),
          .multiply_by_reciprocal = fields[2] != 0,
          .precision = static_cast<DType>(fields[3]),
          .rounding = static_cast<Rounding>(fields[4]),
          .overflow = static_cast<Overflow>(fields[5]),
          .seed = static_cast<std::uint64_t>(fields[6]),
          .first_index = static_cast<std::uint64_t>(fields[7]),
          .num_threads = static_cast<int>(fields[8]),
          .registry = registry};
}

// The plain values, the importance, then the buffers of the source and of the destination by slot.
std::array<Region, kMaxRegions> RegionsOf(JNIEnv* env, jobjectArray bases, jsize count,
                                          const jlong* places) {
  std::array<Region, kMaxRegions> regions;
  for (jsize i = 0; i < count; ++i, places += kPlaceFields) {
    const auto [offset_bytes, flags, written_bytes, first_alike] =
        std::array{places[0], places[1], places[2], places[3]};
    regions[i].first_alike = i;
    if (first_alike < 0) continue;  // there is no such region
    regions[i] = {env->GetObjectArrayElement(bases, i), offset_bytes, static_cast<jint>(flags),
                  written_bytes, static_cast<std::size_t>(first_alike)};
  }
  return regions;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): JNI fixes the names.
extern "C" {

JNIEXPORT jint JNICALL Java_org_dtypekit_Quantization_blockFormat(JNIEnv* env, jclass /*unused*/,
                                                                  jlong handle, jbyteArray name,
                                                                  jlongArray description) {
  const Registry& registry = handle == 0 ? Registry::Builtin() : *FromHandle(handle);
  const BlockFormatInfo* format = nullptr;
  const std::int64_t no_values = 0;
  QuantizedTensor tensor;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): Text ends in a null.
  Status status = LookUpBlockFormat(registry, Text(env, name).View().data(), &format);
  if (status == Status::kSuccess) status = MakeQuantizedTensor(*format, 1, &no_values, &tensor);
  const jlong fields[] = {static_cast<jlong>(tensor.dtype),
                          static_cast<jlong>(tensor.scale_dtype),
                          tensor.fraction_bits,
                          tensor.has_tensor_scale ? 1 : 0,
                          0,
                          std::bit_cast<jlong>(tensor.format),
                          no_values,
                          tensor.block[0]};
  env->SetLongArrayRegion(description, 0, std::size(fields), fields);
  return static_cast<jint>(status);
}

JNIEXPORT jstring JNICALL Java_org_dtypekit_Quantization_part(JNIEnv* env, jclass /*unused*/,
                                                              jlongArray description, jint index,
                                                              jlongArray facts) {
  QuantizedParts parts;
  if (PartsOf(Describe(env, description), &parts) != Status::kSuccess || index >= parts.count)
    return nullptr;
  const QuantizedPart& part = parts.parts[index];
  const jlong values[] = {part.slot, static_cast<jlong>(part.size_bytes), part.is_optional ? 1 : 0};
  env->SetLongArrayRegion(facts, 0, std::size(values), values);
  return env->NewStringUTF(part.name);
}

JNIEXPORT jint JNICALL Java_org_dtypekit_Quantization_sizes(JNIEnv* env, jclass /*unused*/,
                                                            jlong registry, jlongArray description,
                                                            jlongArray results) {
  QuantizedSizes sizes;
  const Status status = SizesOf(Describe(env, description), &sizes, FromHandle(registry));
  const auto values = std::bit_cast<std::array<jlong, 4>>(
      std::array{sizes.num_elements, sizes.data_bytes, sizes.scale_bytes, sizes.zero_point_bytes});
  env->SetLongArrayRegion(results, 0, values.size(), values.data());
  return static_cast<jint>(status);
}

// Each call into the JVM is slow, so `numbers` has the options, the source, the destination and the
// places in a row.
JNIEXPORT jint JNICALL Java_org_dtypekit_Quantization_run(
    JNIEnv* env, jclass /*unused*/, jlong registry, jobjectArray bases, jint num_regions,
    jlongArray numbers, jint dtype_id, jlong num_importances, jint num_src_slots, jint src_length,
    jfloat src_tensor_scale, jint dst_length, jfloat dst_tensor_scale, jboolean reports,
    jdoubleArray results) {
  std::array<jlong, kNumOptions + (2 * kMaxDescription) + (kPlaceFields * kMaxRegions)> fields{};
  const jsize places = kNumOptions + src_length + dst_length;
  env->GetLongArrayRegion(numbers, 0, places + (kPlaceFields * num_regions), fields.data());
  QuantizeOptions options = OptionsOf(fields.data(), FromHandle(registry));
  QuantizedTensor from = Describe(&fields[kNumOptions], src_length, src_tensor_scale);
  QuantizedTensor to = Describe(&fields[kNumOptions + src_length], dst_length, dst_tensor_scale);
  const auto dtype = static_cast<DType>(dtype_id);
  QuantizeReport report;
  const std::array regions = RegionsOf(env, bases, num_regions, &fields[places]);
  Held held(env, std::span(regions).first(num_regions));
  const Status status = held.Release([&] {
    const Addresses& at = held.addresses();
    options.importance = reinterpret_cast<const float*>(at[1]);
    options.num_importances = num_importances;
    for (int i = 0; i + 2 < num_regions; ++i)
      (i < num_src_slots ? from.Buffer(i) : to.Buffer(i - num_src_slots)) = at[i + 2];
    if (dst_length == 0) return Dequantize(from, at[0], dtype, options);
    if (src_length != 0) return Requantize(from, &to, options);
    return Quantize(at[0], dtype, &to, options, reports != 0 ? &report : nullptr);
  }());
  if (dst_length == 0) return static_cast<jint>(status);
  const jdouble values[] = {to.tensor_scale,
                            static_cast<jdouble>(report.num_clipped),
                            static_cast<jdouble>(report.num_zeroed),
                            static_cast<jdouble>(report.num_nonfinite),
                            report.max_error,
                            report.RmsError(),
                            report.SnrDb()};
  env->SetDoubleArrayRegion(results, 0, std::size(values), values);
  return static_cast<jint>(status);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace dtypekit::java
