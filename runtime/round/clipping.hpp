// Tells for each value whether a format clips it.
#ifndef DTYPEKIT_ROUND_CLIPPING_HPP_
#define DTYPEKIT_ROUND_CLIPPING_HPP_

#include <cstddef>

#include "dtypekit/enums.hpp"
#include "dtypekit/layout.hpp"

namespace dtypekit::internal {

// The values of `Real`, float or double, that round into a format's range. Rounding is monotonic,
// so they are one interval.
template <class Real>
class UnclippedRange {
 public:
  UnclippedRange(const Format& format, Rounding rounding);

  // A NaN is not clipped. Needs the default floating-point state.
  void Mark(const Real* values, std::size_t count, bool* clipped) const;

 private:
  Real lowest_;
  Real highest_;
};

// values[i] = values[i] / steps[i] * element
void DivideBySteps(float* values, const float* steps, float element, std::size_t count);
// Adds each value's zero point, where `shifted` is (1 - zero point) * step.
void AddZeroPoints(float* values, const float* steps, const float* shifted, std::size_t count);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_ROUND_CLIPPING_HPP_
