// A report's arithmetic. Like all else, it leaves the caller's floating-point state alone.
#include <algorithm>
#include <cmath>
#include <limits>

#include "dtypekit/kernels/float_state.hpp"
#include "dtypekit/quantize.hpp"

namespace dtypekit {

using internal::InDefaultFloatState;

double QuantizeReport::RmsError() const noexcept {
  return InDefaultFloatState([&] {
    const std::uint64_t count = num_values - num_nonfinite;
    return count == 0 ? 0 : std::sqrt(sum_squared_errors / static_cast<double>(count));
  });
}

double QuantizeReport::SnrDb() const noexcept {
  return InDefaultFloatState([&] {
    if (sum_squared_errors == 0) return std::numeric_limits<double>::infinity();
    return 10 * std::log10(sum_squares / sum_squared_errors);
  });
}

QuantizeReport& QuantizeReport::operator+=(const QuantizeReport& other) noexcept {
  num_values += other.num_values;
  num_clipped += other.num_clipped;
  num_zeroed += other.num_zeroed;
  num_nonfinite += other.num_nonfinite;
  InDefaultFloatState([&] {
    sum_squares += other.sum_squares;
    sum_squared_errors += other.sum_squared_errors;
    max_error = std::max(max_error, other.max_error);
  });
  return *this;
}

}  // namespace dtypekit
