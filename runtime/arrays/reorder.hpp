// Brings a file's values into the order that a cast needs.
#ifndef DTYPEKIT_ARRAYS_REORDER_HPP_
#define DTYPEKIT_ARRAYS_REORDER_HPP_

#include <cstddef>
#include <cstdint>
#include <span>

#include "dtypekit/tensor.hpp"

namespace dtypekit::arrays {

// Reverses the bytes of each word in place. Words are 1, 2, 4 or 8 bytes long.
void SwapBytes(std::byte* data, std::size_t size_bytes, int word_bytes);

// Reads a column-major array in row-major order.
class ColumnMajorArray {
 public:
  ColumnMajorArray(const std::byte* data, std::span<const std::uint64_t> shape,
                   std::size_t item_bytes);

  // Copies the elements whose row-major indices are [first, first + count). Thread-safe.
  void Gather(std::uint64_t first, std::uint64_t count, std::byte* out) const;

 private:
  // Items are moved as unsigned words. An item of several words adds a last axis.
  TensorView words_;
  std::size_t word_bytes_;
  std::size_t words_per_item_;
};

}  // namespace dtypekit::arrays

#endif  // DTYPEKIT_ARRAYS_REORDER_HPP_
