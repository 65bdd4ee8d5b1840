// A JVM may hand out a copy of a whole array. Committing that would undo what other threads have
// written elsewhere in it, so of a copy only the results are written back.
#include "java/native/memory.hpp"

#include <cstring>
#include <memory>
#include <new>

#include "common/fail.hpp"

namespace dtypekit::java {
namespace {

// HotSpot under -Xcheck:jni hands out copies and says that they are none. Two holds then differ.
bool HidesCopies(JNIEnv* env) {
  jbyteArray array = env->NewByteArray(1);
  if (array == nullptr) {
    env->ExceptionClear();
    return true;
  }
  void* const first = env->GetPrimitiveArrayCritical(array, nullptr);
  void* const second = env->GetPrimitiveArrayCritical(array, nullptr);
  for (void* held : {second, first}) {
    if (held != nullptr) env->ReleasePrimitiveArrayCritical(array, held, JNI_ABORT);
  }
  return first != second;
}

template <class Array, class T>
void Set(JNIEnv* env, void (JNIEnv::*set)(Array, jsize, jsize, const T*), const Region& region,
         const void* bytes) {
  (env->*set)(static_cast<Array>(region.base), static_cast<jsize>(region.offset_bytes / sizeof(T)),
              static_cast<jsize>(region.written_bytes / sizeof(T)), static_cast<const T*>(bytes));
}

void WriteBack(JNIEnv* env, const Region& region, const void* bytes) {
  // In the order of Region.Unit.
  switch (region.flags >> kUnitShift) {
    case 0: return Set(env, &JNIEnv::SetBooleanArrayRegion, region, bytes);
    case 1: return Set(env, &JNIEnv::SetByteArrayRegion, region, bytes);
    case 2: return Set(env, &JNIEnv::SetCharArrayRegion, region, bytes);
    case 3: return Set(env, &JNIEnv::SetShortArrayRegion, region, bytes);
    case 4: return Set(env, &JNIEnv::SetIntArrayRegion, region, bytes);
    case 5: return Set(env, &JNIEnv::SetLongArrayRegion, region, bytes);
    case 6: return Set(env, &JNIEnv::SetFloatArrayRegion, region, bytes);
    default: return Set(env, &JNIEnv::SetDoubleArrayRegion, region, bytes);
  }
}

}  // namespace

Held::Held(JNIEnv* env, std::span<const Region> regions) : env_(env), regions_(regions) {
  static const bool hides_copies = HidesCopies(env);
  std::array<void*, kMaxRegions> bases{};
  for (std::size_t i = 0; i < regions.size(); ++i) {
    if ((regions[i].flags & kDirect) != 0) bases[i] = env->GetDirectBufferAddress(regions[i].base);
  }
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const Region& region = regions[i];
    // Held twice, one array might be two copies, and an overlap would go unseen.
    if (region.base != nullptr && (region.flags & kDirect) == 0 && region.first_alike == i) {
      jboolean is_copy = JNI_FALSE;
      bases[i] = arrays_[i] =
          env->GetPrimitiveArrayCritical(static_cast<jarray>(region.base), &is_copy);
      are_copies_[i] = is_copy != JNI_FALSE || hides_copies;
    }
    if (void* base = bases[region.first_alike])
      addresses_[i] = static_cast<std::uint8_t*>(base) + region.offset_bytes;
  }
}

Status Held::Release(Status status) {
  std::array<std::unique_ptr<jlong[]>, kMaxRegions> results;
  for (std::size_t i = 0; i < regions_.size() && status == Status::kSuccess; ++i) {
    const Region& region = regions_[i];
    if (!are_copies_[region.first_alike] || region.written_bytes == 0) continue;
    results[i].reset(new (std::nothrow) jlong[(region.written_bytes / sizeof(jlong)) + 1]);
    if (results[i] == nullptr)
      return Release(internal::Fail(Status::kOutOfMemory, "out of memory"));
    std::memcpy(results[i].get(), addresses_[i], region.written_bytes);
  }
  for (std::size_t i = regions_.size(); i-- > 0;) {
    if (arrays_[i] != nullptr)
      env_->ReleasePrimitiveArrayCritical(static_cast<jarray>(regions_[i].base), arrays_[i],
                                          JNI_ABORT);
  }
  for (std::size_t i = 0; i < regions_.size(); ++i) {
    if (results[i] != nullptr) WriteBack(env_, regions_[i], results[i].get());
  }
  return status;
}

}  // namespace dtypekit::java
