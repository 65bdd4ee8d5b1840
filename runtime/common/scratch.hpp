// Memory for vector loops, which starts at a cache line and is not cleared.
#ifndef DTYPEKIT_COMMON_SCRATCH_HPP_
#define DTYPEKIT_COMMON_SCRATCH_HPP_

#include <cstddef>
#include <memory>

#include "common/divide_up.hpp"

namespace dtypekit::internal {

// An array that grows as needed, and loses its values when it does.
template <class T>
class Scratch {
 public:
  // Kernels may then touch a cache line more.
  void Reserve(std::size_t size) {
    if (size <= size_ && lines_ != nullptr) return;
    lines_ = std::make_unique_for_overwrite<Line[]>(DivideUp(size * sizeof(T), sizeof(Line)) + 1);
    size_ = size;
  }
  T* data() const { return reinterpret_cast<T*>(lines_.get()); }

 private:
  static constexpr std::size_t kLineBytes = 64;
  struct alignas(kLineBytes) Line {
    T values[kLineBytes / sizeof(T)];
  };

  std::unique_ptr<Line[]> lines_;
  std::size_t size_ = 0;
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_COMMON_SCRATCH_HPP_
