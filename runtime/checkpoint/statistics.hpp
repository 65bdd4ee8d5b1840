// What values are like, and how far a cast has moved them.
#ifndef DTYPEKIT_CHECKPOINT_STATISTICS_HPP_
#define DTYPEKIT_CHECKPOINT_STATISTICS_HPP_

#include <cstddef>
#include <cstdint>
#include <limits>

#include "dtypekit/quantize.hpp"

namespace dtypekit {
struct Difference;
}

namespace dtypekit::checkpoint {

// The parts of a complex value count separately.
struct Range {
  // Of the finite values; min > max if there are none. Exact for 64-bit integers too, wherever
  // long double is wider than double.
  long double min = std::numeric_limits<long double>::infinity();
  long double max = -std::numeric_limits<long double>::infinity();
  std::uint64_t num_nans = 0;
  std::uint64_t num_infinities = 0;

  bool IsEmpty() const { return min > max; }
  Range& operator+=(const Range& other);
};

Range RangeOf(const std::byte* values, DType dtype, std::size_t num_elements);

// Compares real floats with the results of their cast. It leaves num_clipped at 0.
QuantizeReport MeasureError(const std::byte* source, DType from, const std::byte* result, DType to,
                            std::size_t num_elements);

// Compares values of any two dtypes.
Difference MeasureDifference(const std::byte* a, DType dtype_a, const std::byte* b, DType dtype_b,
                             std::size_t num_elements);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_STATISTICS_HPP_
