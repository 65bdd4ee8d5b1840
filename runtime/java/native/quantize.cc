// The native methods of org.dtypekit.Quantization, which has checked every bound.
#include "dtypekit/quantize.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <tuple>

#include "dtypekit/registry.hpp"
#include "java/native/memory.hpp"

namespace dtypekit::java {
namespace {

constexpr jsize kNumFields = 5;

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
                         .recipe = static_cast<Recipe>(fields[4])};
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

// The plain values, then the data, scales and zero points of the source and the destination.
std::array<Region, kMaxRegions> RegionsOf(JNIEnv* env, jobjectArray bases, jlongArray place_array) {
  struct Place {
    jlong offset_bytes;
    jlong flags;
    jlong written_bytes;
    jlong first_alike;  // -1 if there is no region
  };
  const auto places =
      std::bit_cast<std::array<Place, kMaxRegions>>(Read<4 * kMaxRegions>(env, place_array));
  std::array<Region, kMaxRegions> regions;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const Place& place = places[i];
    regions[i].first_alike = i;
    if (place.first_alike < 0) continue;
    regions[i] = {env->GetObjectArrayElement(bases, static_cast<jsize>(i)), place.offset_bytes,
                  static_cast<jint>(place.flags), place.written_bytes,
                  static_cast<std::size_t>(place.first_alike)};
  }
  return regions;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): JNI fixes the names.
extern "C" {

JNIEXPORT jintArray JNICALL Java_org_dtypekit_Quantization_blockFormat(JNIEnv* env,
                                                                       jclass /*unused*/,
                                                                       jlong handle,
                                                                       jbyteArray name) {
  const Registry& registry = handle == 0 ? Registry::Builtin() : *FromHandle(handle);
  const BlockFormatInfo* format = registry.FindBlockFormat(Text(env, name).View());
  if (format == nullptr) return nullptr;
  const jint facts[] = {static_cast<jint>(format->element), static_cast<jint>(format->scale),
                        format->fraction_bits, format->has_tensor_scale ? 1 : 0,
                        format->block_size};
  jintArray result = env->NewIntArray(std::size(facts));
  if (result != nullptr) env->SetIntArrayRegion(result, 0, std::size(facts), facts);
  return result;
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
    jint dtype_id, jlongArray src, jfloat src_tensor_scale, jlongArray dst, jfloat dst_tensor_scale,
    jlongArray option_fields, jboolean reports, jdoubleArray results) {
  QuantizedTensor from = Describe(env, src, src_tensor_scale);
  QuantizedTensor to = Describe(env, dst, dst_tensor_scale);
  const QuantizeOptions options = OptionsOf(env, option_fields, FromHandle(registry));
  const auto dtype = static_cast<DType>(dtype_id);
  QuantizeReport report;
  const std::array regions = RegionsOf(env, bases, places);
  Held held(env, regions);
  const Status status = held.Release([&] {
    const Addresses& at = held.addresses();
    std::tie(from.data, from.scales, from.zero_points) = std::tuple(at[1], at[2], at[3]);
    std::tie(to.data, to.scales, to.zero_points) = std::tuple(at[4], at[5], at[6]);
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
