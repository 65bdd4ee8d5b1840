// Keeps finite values finite. Readers of a weight format do not saturate, so a value that is
// rounded up near the end of a float's range, or a product on the way to it, would be infinite.
#ifndef DTYPEKIT_QUANTIZE_LAYOUT_OVERFLOW_GUARD_HPP_
#define DTYPEKIT_QUANTIZE_LAYOUT_OVERFLOW_GUARD_HPP_

#include <algorithm>
#include <optional>

#include "quantize/layout/geometry.hpp"
#include "quantize/search/batch.hpp"

namespace dtypekit::internal {

class OverflowGuard {
 public:
  // Values must stay finite in `source` too, if that is a float of 16 bits.
  OverflowGuard(const Geometry& geometry, DType source);

  // For a bound from SearchKernels::choose. The margin covers the rounding of a bfloat16.
  bool IsSafe(float bound) const { return bound < 0.98F * std::min(max_product_, max_value_); }

  // Shrinks the scale and the offset of each block that would overflow, which clips its largest
  // values. Changes the batch's fits. Returns a block for which that is of no use.
  std::optional<std::size_t> Shrink(const SearchKernels& kernels, const Sheet& sheet,
                                    const Storable& storable, const Batch& batch,
                                    std::size_t num_blocks, const Choices& choices) const;

 private:
  // Whether an element overflows in a block, by the decoders' own arithmetic.
  bool Overflows(float level, const Storable& storable, const Choices& choices,
                 std::size_t block) const;

  const Format* precision_ = nullptr;  // what products and sums are rounded to, if not float32
  bool scales_zero_apart_;
  float max_product_ = FLT_MAX;
  float max_value_ = FLT_MAX;
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_LAYOUT_OVERFLOW_GUARD_HPP_
