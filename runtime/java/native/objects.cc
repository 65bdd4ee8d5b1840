#include "java/native/objects.hpp"

#include <algorithm>
#include <bit>

namespace dtypekit::java {
namespace {

// Looks up the fields of one class, until there is an exception.
class Class {
 public:
  Class(JNIEnv* env, const char* name)
      : env_(env), class_(env->ExceptionCheck() != JNI_FALSE ? nullptr : env->FindClass(name)) {}

  jfieldID Field(const char* name, const char* type) const {
    return env_->ExceptionCheck() != JNI_FALSE ? nullptr : env_->GetFieldID(class_, name, type);
  }

  template <class... Values>
  jobject New(const char* signature, Values... values) const {
    if (class_ == nullptr) return nullptr;
    jmethodID constructor = env_->GetMethodID(class_, "<init>", signature);
    return constructor != nullptr ? env_->NewObject(class_, constructor, values...) : nullptr;
  }

 private:
  JNIEnv* env_;
  jclass class_;
};

constexpr const char* kDescription = "org/dtypekit/Description";

// Set again for each class loader, since the library stays mapped when one is collected.
struct {
  jfieldID dtype, scale_dtype, fraction_bits, has_tensor_scale, recipe, format, shape, block;
} of_description;
struct {
  jfieldID tensor_scale;
} of_tensor;
struct {
  jfieldID scale_rule, tensor_scale, multiply_by_reciprocal, precision, rounding, overflow, seed,
      first_index, num_threads, importance;
} of_options;
struct {
  jfieldID base, offset_bytes, size_bytes, flags;
} of_region;

// Returns the rank. One that is too large is left for the library to refuse.
int ReadAxes(JNIEnv* env, jobject description, jfieldID field, std::int64_t* axes) {
  auto* const array = static_cast<jlongArray>(env->GetObjectField(description, field));
  const jsize rank = env->GetArrayLength(array);
  jlong values[kMaxRank] = {};
  env->GetLongArrayRegion(array, 0, std::min(rank, kMaxRank), values);
  std::ranges::copy(values, axes);
  return rank;
}

jlongArray NewAxes(JNIEnv* env, int rank, const std::int64_t* axes) {
  jlong values[kMaxRank];
  std::copy_n(axes, rank, values);
  jlongArray array = env->NewLongArray(rank);
  if (array != nullptr) env->SetLongArrayRegion(array, 0, rank, values);
  return array;
}

}  // namespace

void FindFields(JNIEnv* env) {
  const Class description(env, kDescription);
  of_description = {.dtype = description.Field("dtype", "I"),
                    .scale_dtype = description.Field("scaleDType", "I"),
                    .fraction_bits = description.Field("fractionBits", "I"),
                    .has_tensor_scale = description.Field("hasTensorScale", "Z"),
                    .recipe = description.Field("recipe", "I"),
                    .format = description.Field("format", "J"),
                    .shape = description.Field("shape", "[J"),
                    .block = description.Field("block", "[J")};
  const Class tensor(env, "org/dtypekit/QuantizedTensor");
  of_tensor = {.tensor_scale = tensor.Field("tensorScale", "F")};
  const Class options(env, "org/dtypekit/QuantizeOptions$Fields");
  of_options = {.scale_rule = options.Field("scaleRule", "I"),
                .tensor_scale = options.Field("tensorScale", "F"),
                .multiply_by_reciprocal = options.Field("multiplyByReciprocal", "Z"),
                .precision = options.Field("precision", "I"),
                .rounding = options.Field("rounding", "I"),
                .overflow = options.Field("overflow", "I"),
                .seed = options.Field("seed", "J"),
                .first_index = options.Field("firstIndex", "J"),
                .num_threads = options.Field("numThreads", "I"),
                .importance = options.Field("importance", "Lorg/dtypekit/Region;")};
  const Class region(env, "org/dtypekit/Region");
  of_region = {.base = region.Field("base", "Ljava/lang/Object;"),
               .offset_bytes = region.Field("offsetBytes", "J"),
               .size_bytes = region.Field("sizeBytes", "J"),
               .flags = region.Field("flags", "I")};
}

QuantizedTensor ReadDescription(JNIEnv* env, jobject description) {
  const auto& field = of_description;
  const auto number = [&](jfieldID id) { return env->GetIntField(description, id); };
  QuantizedTensor tensor{
      .dtype = static_cast<DType>(number(field.dtype)),
      .scale_dtype = static_cast<DType>(number(field.scale_dtype)),
      .fraction_bits = number(field.fraction_bits),
      .has_tensor_scale = env->GetBooleanField(description, field.has_tensor_scale) != JNI_FALSE,
      .recipe = static_cast<Recipe>(number(field.recipe)),
      .format =
          std::bit_cast<const BlockFormatInfo*>(env->GetLongField(description, field.format))};
  tensor.rank = ReadAxes(env, description, field.shape, tensor.sizes);
  ReadAxes(env, description, field.block, tensor.block);
  return tensor;
}

jbyteArray NewOpaque(JNIEnv* env, const Prepared& prepared) {
  jbyteArray opaque = env->NewByteArray(sizeof prepared);
  if (opaque != nullptr)
    env->SetByteArrayRegion(opaque, 0, sizeof prepared, reinterpret_cast<const jbyte*>(&prepared));
  return opaque;
}

Prepared ReadPrepared(JNIEnv* env, jobject tensor, jbyteArray opaque, jobjectArray bases) {
  std::array<jbyte, sizeof(Prepared)> bytes;
  env->GetByteArrayRegion(opaque, 0, bytes.size(), bytes.data());
  auto read = std::bit_cast<Prepared>(bytes);
  read.tensor.tensor_scale = env->GetFloatField(tensor, of_tensor.tensor_scale);
  for (int i = 0; i < read.num_buffers; ++i)
    read.buffers[i].region.base = env->GetObjectArrayElement(bases, read.buffers[i].slot);
  return read;
}

void WriteTensorScale(JNIEnv* env, jobject tensor, float scale) {
  env->SetFloatField(tensor, of_tensor.tensor_scale, scale);
}

QuantizeOptions ReadOptions(JNIEnv* env, jobject fields) {
  const auto& field = of_options;
  const auto number = [&](jfieldID id) { return env->GetIntField(fields, id); };
  return {.scale_rule = static_cast<ScaleRule>(number(field.scale_rule)),
          .tensor_scale = env->GetFloatField(fields, field.tensor_scale),
          .multiply_by_reciprocal =
              env->GetBooleanField(fields, field.multiply_by_reciprocal) != JNI_FALSE,
          .precision = static_cast<DType>(number(field.precision)),
          .rounding = static_cast<Rounding>(number(field.rounding)),
          .overflow = static_cast<Overflow>(number(field.overflow)),
          .seed = static_cast<std::uint64_t>(env->GetLongField(fields, field.seed)),
          .first_index = static_cast<std::uint64_t>(env->GetLongField(fields, field.first_index)),
          .num_threads = number(field.num_threads)};
}

jobject ImportanceOf(JNIEnv* env, jobject fields) {
  return env->GetObjectField(fields, of_options.importance);
}

Region ReadRegion(JNIEnv* env, jobject region) {
  return {env->GetObjectField(region, of_region.base),
          env->GetLongField(region, of_region.offset_bytes),
          env->GetIntField(region, of_region.flags),
          env->GetLongField(region, of_region.size_bytes)};
}

jobject NewDescription(JNIEnv* env, const QuantizedTensor& tensor) {
  jlongArray shape = NewAxes(env, tensor.rank, tensor.sizes);
  jlongArray block = shape != nullptr ? NewAxes(env, tensor.rank, tensor.block) : nullptr;
  return Class(env, kDescription)
      .New("(IIIZIJ[J[J)V", static_cast<jint>(tensor.dtype), static_cast<jint>(tensor.scale_dtype),
           tensor.fraction_bits, tensor.has_tensor_scale, static_cast<jint>(tensor.recipe),
           std::bit_cast<jlong>(tensor.format), shape, block);
}

jobject NewSizes(JNIEnv* env, const QuantizedSizes& sizes) {
  return Class(env, "org/dtypekit/Description$Sizes")
      .New("(JJJJ)V", sizes.num_elements, sizes.data_bytes, sizes.scale_bytes,
           sizes.zero_point_bytes);
}

jobject NewPart(JNIEnv* env, const QuantizedPart& part) {
  jstring name = env->NewStringUTF(part.name);
  return Class(env, "org/dtypekit/Description$Part")
      .New("(Ljava/lang/String;IJZ)V", name, part.slot, part.size_bytes, part.is_optional);
}

jobject NewReport(JNIEnv* env, const QuantizeReport& report) {
  return Class(env, "org/dtypekit/QuantizeReport")
      .New("(JJJDDD)V", report.num_clipped, report.num_zeroed, report.num_nonfinite,
           report.max_error, report.RmsError(), report.SnrDb());
}

bool Check(JNIEnv* env, Status status) {
  if (status == Status::kSuccess) return true;
  jclass native = env->FindClass("org/dtypekit/Native");
  jmethodID check = native != nullptr ? env->GetStaticMethodID(native, "check", "(I)V") : nullptr;
  if (check != nullptr) env->CallStaticVoidMethod(native, check, static_cast<jint>(status));
  return false;
}

}  // namespace dtypekit::java
