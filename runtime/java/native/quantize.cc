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

template <std::size_t kSize>
std::array<jlong, kSize> Read(JNIEnv* env, jlongArray array) {
  std::array<jlong, kSize> values{};
  env->GetLongArrayRegion(array, 0, std::min<jsize>(kSize, env->GetArrayLength(array)),
                          values.data());
  return values;
}

// A rank that is too large is left for the library to refuse.
QuantizedTensor Describe(JNIEnv* env, jlongArray description, float tensor_scale) {
  if (description == nullptr) return {};
  const auto fields = Read<kNumFields + (2 * kMaxRank)>(env, description);
  QuantizedTensor tensor{.dtype = static_cast<DType>(fields[0]),
                         .scale_dtype = static_cast<DType>(fields[1]),
                         .rank = (env->GetArrayLength(description) - kNumFields) / 2,
                         .fraction_bits = static_cast<int>(fields[2]),
                         .has_tensor_scale = fields[3] != 0,
                         .tensor_scale = tensor_scale,
                         .recipe = static_cast<Recipe>(fields[4]),
                         .format = std::bit_cast<const BlockFormatInfo*>(fields[5])};
  if (tensor.rank <= kMaxRank) {
    std::copy_n(fields.data() + kNumFields, tensor.rank, tensor.sizes);
    std::copy_n(fields.data() + kNumFields + tensor.rank, tensor.rank, tensor.block);
  }
  return tensor;
}

QuantizeOptions OptionsOf(JNIEnv* env, jlongArray options, const Registry* registry) {
  const auto fields = Read<9>(env, options);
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
std::array<Region, kMaxRegions> RegionsOf(JNIEnv* env, jobjectArray bases, jlongArray place_array) {
  struct Place {
    jlong offset_bytes;
    jlong flags;
    jlong written_bytes;
    jlong first_alike;  // -1 if there is no region
  };
  const auto places =
      std::bit_cast<std::array<Place, kMaxRegions>>(Read<4 * kMaxRegions>(env, place_array));
  const std::size_t count = env->GetArrayLength(bases);
  std::array<Region, kMaxRegions> regions;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const Place& place = places[i];
    regions[i].first_alike = i;
    if (i >= count || place.first_alike < 0) continue;
    regions[i] = {env->GetObjectArrayElement(bases, static_cast<jsize>(i)), place.offset_bytes,
                  static_cast<jint>(place.flags), place.written_bytes,
                  static_cast<std::size_t>(place.first_alike)};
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
  if (PartsOf(Describe(env, description, 1), &parts) != Status::kSuccess || index >= parts.count)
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
  const Status status = SizesOf(Describe(env, description, 1), &sizes, FromHandle(registry));
  const auto values = std::bit_cast<std::array<jlong, 4>>(
      std::array{sizes.num_elements, sizes.data_bytes, sizes.scale_bytes, sizes.zero_point_bytes});
  env->SetLongArrayRegion(results, 0, values.size(), values.data());
  return static_cast<jint>(status);
}

JNIEXPORT jint JNICALL Java_org_dtypekit_Quantization_run(
    JNIEnv* env, jclass /*unused*/, jlong registry, jobjectArray bases, jlongArray places,
    jint dtype_id, jlong num_importances, jint num_src_slots, jlongArray src,
    jfloat src_tensor_scale, jlongArray dst, jfloat dst_tensor_scale, jlongArray option_fields,
    jboolean reports, jdoubleArray results) {
  QuantizedTensor from = Describe(env, src, src_tensor_scale);
  QuantizedTensor to = Describe(env, dst, dst_tensor_scale);
  QuantizeOptions options = OptionsOf(env, option_fields, FromHandle(registry));
  const auto dtype = static_cast<DType>(dtype_id);
  QuantizeReport report;
  const std::array regions = RegionsOf(env, bases, places);
  const jsize num_regions = env->GetArrayLength(bases);
  Held held(env, std::span(regions).first(num_regions));
  const Status status = held.Release([&] {
    const Addresses& at = held.addresses();
    options.importance = reinterpret_cast<const float*>(at[1]);
    options.num_importances = num_importances;
    for (int i = 0; i + 2 < num_regions; ++i)
      (i < num_src_slots ? from.Buffer(i) : to.Buffer(i - num_src_slots)) = at[i + 2];
    if (dst == nullptr) return Dequantize(from, at[0], dtype, options);
    if (src != nullptr) return Requantize(from, &to, options);
    return Quantize(at[0], dtype, &to, options, reports != 0 ? &report : nullptr);
  }());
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
