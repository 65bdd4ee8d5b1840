#ifndef DTYPEKIT_CAST_REPORT_HPP_
#define DTYPEKIT_CAST_REPORT_HPP_

#include <cstdint>

namespace dtypekit {

// What a cast did beyond rounding. The parts of a complex value count separately.
struct CastReport {
  static constexpr std::uint64_t kNoIndex = ~std::uint64_t{0};

  std::uint64_t num_clipped = 0;          // out of range: saturated, wrapped or made non-finite
  std::uint64_t num_zeroed = 0;           // not zero, and rounded to zero
  std::uint64_t num_unrepresentable = 0;  // NaN, to a dtype without one
  // The element on which Overflow::kError failed, without first_index. The counts are then 0.
  std::uint64_t error_index = kNoIndex;
};

}  // namespace dtypekit

#endif  // DTYPEKIT_CAST_REPORT_HPP_
