// Gathers a tensor whose innermost loops are too short to work along, such as a stack of small
// transposed matrices or an image's channels. Those loops make a *pattern* of offsets, which
// repeats at a stride.
#ifndef DTYPEKIT_CAST_TENSOR_PATTERN_HPP_
#define DTYPEKIT_CAST_TENSOR_PATTERN_HPP_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cast/catalog.hpp"
#include "cast/tensor/nest.hpp"
#include "common/scratch.hpp"

namespace dtypekit::internal {

class Pattern {
 public:
  static constexpr std::int64_t kMaxElements = 1024;

  // For elements of whole bytes, which `loops` visit and `repeats` steps over. The tensor has
  // `num_elements` in all. Plans no windows that would cost more than `budget`.
  Pattern(std::span<const Loop> loops, const Loop& repeats, std::int64_t num_elements, int bits,
          const Catalog& catalog, std::int64_t budget);

  // As TileMover::GatherCost.
  std::int64_t GatherCost() const { return cost_; }

  // Gather is fastest for a multiple of this many repeats.
  std::int64_t RepeatsAtOnce() const { return repeats_at_once_; }

  // May write up to kMaxStep bytes past the values.
  void Gather(const std::uint8_t* first, std::int64_t num_repeats, std::uint8_t* dense) const;

 private:
  bool PlanWindows(std::ptrdiff_t window_bytes, std::size_t max_per_vector);

  std::ptrdiff_t size_;    // of an element, in bytes as all that follows
  std::ptrdiff_t stride_;  // of the repeats
  std::vector<std::ptrdiff_t> offsets_;
  std::int64_t cost_;

  // For Op::kWindows, if that pays.
  KernelFn kernel_ = nullptr;
  std::int64_t repeats_at_once_ = 1;
  std::size_t windows_per_vector_ = 0;
  std::vector<std::ptrdiff_t> window_starts_;
  Scratch<std::uint8_t> window_indices_;
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_TENSOR_PATTERN_HPP_
