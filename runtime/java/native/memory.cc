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

bool IsArray(const Region& region) {
  return region.base != nullptr && (region.flags & kDirect) == 0;
}

}  // namespace

Held::Held(JNIEnv* env, std::span<const Region> regions) : env_(env), regions_(regions) {
  static const bool hides_copies = HidesCopies(env);
  has_copies_ = hides_copies;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const bool is_direct = (regions[i].flags & kDirect) != 0;
    bases_[i] = {is_direct ? env->GetDirectBufferAddress(regions[i].base) : nullptr, i,
                 hides_copies && !is_direct};
  }
  if (!has_copies_) {
    HoldArrays();
    if (!has_copies_) return;
    ReleaseArrays();
  }
  // Held twice, one array would be two copies, and an overlap would go unseen.
  for (std::size_t i = 0; i < regions.size(); ++i) {
    for (std::size_t j = i; IsArray(regions[i]) && j-- > 0;) {
      if (env->IsSameObject(regions[i].base, regions[j].base) != JNI_FALSE) bases_[i].holder = j;
    }
  }
  HoldArrays();
}

void Held::HoldArrays() {
  for (std::size_t i = 0; i < regions_.size(); ++i) {
    if (!IsArray(regions_[i])) continue;
    Base& base = bases_[i];
    if (base.holder != i) {
      base = bases_[base.holder];
      continue;
    }
    jboolean is_copy = JNI_FALSE;
    base.address = env_->GetPrimitiveArrayCritical(static_cast<jarray>(regions_[i].base), &is_copy);
    if (is_copy != JNI_FALSE) base.is_copy = has_copies_ = true;
  }
}

void Held::ReleaseArrays() {
  for (std::size_t i = regions_.size(); i-- > 0;) {
    if (IsArray(regions_[i]) && bases_[i].holder == i && bases_[i].address != nullptr) {
      env_->ReleasePrimitiveArrayCritical(static_cast<jarray>(regions_[i].base), bases_[i].address,
                                          JNI_ABORT);
    }
  }
}

Status Held::Release(Status status) {
  if (has_copies_ && status == Status::kSuccess) return ReleaseCopies();
  ReleaseArrays();
  return status;
}

Status Held::ReleaseCopies() {
  std::array<std::unique_ptr<jlong[]>, kMaxRegions> results;
  for (std::size_t i = 0; i < regions_.size(); ++i) {
    const Region& region = regions_[i];
    if (!bases_[i].is_copy || region.written_bytes == 0) continue;
    results[i].reset(new (std::nothrow) jlong[(region.written_bytes / sizeof(jlong)) + 1]);
    if (results[i] == nullptr)
      return Release(internal::Fail(Status::kOutOfMemory, "out of memory"));
    std::memcpy(results[i].get(), Address(i), region.written_bytes);
  }
  ReleaseArrays();
  for (std::size_t i = 0; i < regions_.size(); ++i) {
    if (results[i] != nullptr) WriteBack(env_, regions_[i], results[i].get());
  }
  return Status::kSuccess;
}

}  // namespace dtypekit::java
