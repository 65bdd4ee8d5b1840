// The native methods of org.dtypekit.Quantization, which has checked every bound.
#include "dtypekit/quantize.hpp"

#include <array>

#include "dtypekit/registry.hpp"
#include "java/native/memory.hpp"
#include "java/native/objects.hpp"

namespace dtypekit::java {
namespace {

// For a native method that needs more than the 16 local references that it starts with.
constexpr jint kMaxReferences = 2 * kMaxRegions;

// Gathers the memory of one call, and then holds it while the library runs.
class Call {
 public:
  Call(JNIEnv* env, jlong registry, jobject fields)
      : env_(env), fields_(fields), options_(ReadOptions(env, fields)) {
    options_.registry = FromHandle(registry);
  }

  // Run stores the region's address in `address`.
  void Add(const Region& region, bool is_written, void** address) {
    regions_[count_] = region;
    if (!is_written) regions_[count_].written_bytes = 0;
    addresses_[count_++] = address;
  }

  void AddSource(Prepared& src) {
    for (const auto& [slot, region] : std::span(src.buffers, src.num_buffers))
      Add(region, false, &src.tensor.Buffer(slot));
  }

  void AddDestination(Prepared& dst) {
    for (const auto& [slot, region] : std::span(dst.buffers, dst.num_buffers))
      Add(region, slot == 0 || options_.scale_rule != ScaleRule::kGiven, &dst.tensor.Buffer(slot));
    if (jobject importance = ImportanceOf(env_, fields_)) {
      const Region region = ReadRegion(env_, importance);
      options_.num_importances = region.written_bytes / sizeof(float);
      Add(region, false, &importance_);
    }
  }

  // `work` gets the options. False if that leaves an exception.
  template <class Work>
  bool Run(const Work& work) {
    Held held(env_, std::span(regions_).first(count_));
    for (std::size_t i = 0; i < count_; ++i) *addresses_[i] = held.Address(i);
    options_.importance = static_cast<const float*>(importance_);
    return Check(env_, held.Release(work(options_)));
  }

 private:
  JNIEnv* env_;
  jobject fields_;
  QuantizeOptions options_;
  void* importance_ = nullptr;
  std::size_t count_ = 0;
  std::array<Region, kMaxRegions> regions_;
  std::array<void**, kMaxRegions> addresses_;
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): JNI fixes the names.
#define QUANTIZATION_JNI(Result, name, ...)                                  \
  extern "C" JNIEXPORT Result JNICALL Java_org_dtypekit_Quantization_##name( \
      JNIEnv* env, jclass __VA_OPT__(, ) __VA_ARGS__)

QUANTIZATION_JNI(void, findFields) { FindFields(env); }

QUANTIZATION_JNI(jobject, describe, jlong handle, jbyteArray name) {
  const Registry& registry = handle == 0 ? Registry::Builtin() : *FromHandle(handle);
  const BlockFormatInfo* format = nullptr;
  const std::int64_t no_values = 0;
  QuantizedTensor tensor;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): Text ends in a null.
  Status status = LookUpBlockFormat(registry, Text(env, name).View().data(), &format);
  if (status == Status::kSuccess) status = MakeQuantizedTensor(*format, 1, &no_values, &tensor);
  return Check(env, status) ? NewDescription(env, tensor) : nullptr;
}

QUANTIZATION_JNI(jobject, sizes, jlong registry, jobject description) {
  QuantizedSizes sizes;
  const Status status = SizesOf(ReadDescription(env, description), &sizes, FromHandle(registry));
  return Check(env, status) ? NewSizes(env, sizes) : nullptr;
}

QUANTIZATION_JNI(jobject, part, jobject description, jint index) {
  QuantizedParts parts;
  const Status status = PartsOf(ReadDescription(env, description), &parts);
  if (status != Status::kSuccess || index >= parts.count) return nullptr;
  return NewPart(env, parts.parts[index]);
}

QUANTIZATION_JNI(jbyteArray, prepare, jobject description, jobjectArray regions) {
  if (env->EnsureLocalCapacity(kMaxReferences) != JNI_OK) return nullptr;
  Prepared prepared{ReadDescription(env, description)};
  for (jsize slot = 0; slot < env->GetArrayLength(regions); ++slot) {
    if (jobject region = env->GetObjectArrayElement(regions, slot))
      prepared.buffers[prepared.num_buffers++] = {slot, ReadRegion(env, region)};
  }
  return NewOpaque(env, prepared);
}

QUANTIZATION_JNI(jobject, nativeQuantize, jlong registry, jobject src, jint from, jobject dst,
                 jbyteArray opaque, jobjectArray bases, jobject options, jboolean reports) {
  Call call(env, registry, options);
  void* values = nullptr;
  Prepared to = ReadPrepared(env, dst, opaque, bases);
  call.Add(ReadRegion(env, src), false, &values);
  call.AddDestination(to);
  QuantizeReport report;
  QuantizeReport* const wanted = reports != JNI_FALSE ? &report : nullptr;
  const auto quantize = [&](const QuantizeOptions& modes) {
    return Quantize(values, static_cast<DType>(from), &to.tensor, modes, wanted);
  };
  if (!call.Run(quantize)) return nullptr;
  if (to.tensor.has_tensor_scale) WriteTensorScale(env, dst, to.tensor.tensor_scale);
  return wanted != nullptr ? NewReport(env, report) : nullptr;
}

QUANTIZATION_JNI(void, nativeDequantize, jlong registry, jobject src, jbyteArray opaque,
                 jobjectArray bases, jobject dst, jint to, jobject options) {
  Call call(env, registry, options);
  Prepared from = ReadPrepared(env, src, opaque, bases);
  void* values = nullptr;
  call.AddSource(from);
  call.Add(ReadRegion(env, dst), true, &values);
  call.Run([&](const QuantizeOptions& modes) {
    return Dequantize(from.tensor, values, static_cast<DType>(to), modes);
  });
}

QUANTIZATION_JNI(void, nativeRequantize, jlong registry, jobject src, jbyteArray src_opaque,
                 jobjectArray src_bases, jobject dst, jbyteArray dst_opaque, jobjectArray dst_bases,
                 jobject options) {
  if (env->EnsureLocalCapacity(kMaxReferences) != JNI_OK) return;
  Call call(env, registry, options);
  Prepared from = ReadPrepared(env, src, src_opaque, src_bases);
  Prepared to = ReadPrepared(env, dst, dst_opaque, dst_bases);
  call.AddSource(from);
  call.AddDestination(to);
  const auto requantize = [&](const QuantizeOptions& modes) {
    return Requantize(from.tensor, &to.tensor, modes);
  };
  if (call.Run(requantize)) WriteTensorScale(env, dst, to.tensor.tensor_scale);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace dtypekit::java
