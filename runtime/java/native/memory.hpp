// Reaches the memory behind Java's objects.
#ifndef DTYPEKIT_JAVA_NATIVE_MEMORY_HPP_
#define DTYPEKIT_JAVA_NATIVE_MEMORY_HPP_

#include <jni.h>

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "dtypekit/block_layout.hpp"
#include "dtypekit/registry.hpp"

namespace dtypekit::java {

// A region's flags, as in Native.java.
inline constexpr jint kDirect = 1;
inline constexpr jint kBigEndian = 2;
inline constexpr jint kPadded = 4;
inline constexpr int kUnitShift = 3;

// An array's bytes, which end in a null that is not counted.
class Text {
 public:
  Text(JNIEnv* env, jbyteArray bytes)
      : env_(env), bytes_(bytes), data_(env->GetByteArrayElements(bytes, nullptr)) {}
  Text(const Text&) = delete;
  Text& operator=(const Text&) = delete;
  ~Text() {
    if (data_ != nullptr) env_->ReleaseByteArrayElements(bytes_, data_, JNI_ABORT);
  }

  std::string_view View() const {
    if (data_ == nullptr) return "";
    return {reinterpret_cast<const char*>(data_),
            static_cast<std::size_t>(env_->GetArrayLength(bytes_)) - 1};
  }

 private:
  JNIEnv* env_;
  jbyteArray bytes_;
  jbyte* data_;
};

// Some bytes of a primitive array or a direct buffer, as org.dtypekit.Region has them.
struct Region {
  jobject base;  // or null, for none
  jlong offset_bytes;
  jint flags;
  jlong written_bytes;
};

// The buffers of two tensors, and the importance.
inline constexpr std::size_t kMaxRegions = (2 * kMaxStoredTensors) + 1;

// Holds arrays where the collector leaves them alone. No other JNI call may be made meanwhile.
class Held {
 public:
  Held(JNIEnv* env, std::span<const Region> regions);
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;

  // Null for a region without a base.
  std::uint8_t* Address(std::size_t index) const {
    auto* const base = static_cast<std::uint8_t*>(bases_[index].address);
    return base != nullptr ? base + regions_[index].offset_bytes : nullptr;
  }
  // Must be called. Returns `status`, unless the results could not be kept.
  Status Release(Status status);

 private:
  struct Base {
    void* address;
    std::size_t holder;  // the index of the region that holds the array
    bool is_copy;
  };

  void HoldArrays();
  void ReleaseArrays();
  Status ReleaseCopies();

  JNIEnv* env_;
  std::span<const Region> regions_;
  bool has_copies_;
  std::array<Base, kMaxRegions> bases_;  // set only for `regions_`, since clearing is slow
};

inline Registry* FromHandle(jlong handle) {
  return reinterpret_cast<Registry*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace dtypekit::java

#endif  // DTYPEKIT_JAVA_NATIVE_MEMORY_HPP_
