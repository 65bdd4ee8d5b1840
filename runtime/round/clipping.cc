#include "round/clipping.hpp"

#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <type_traits>

#include "dtypekit/dtype.hpp"
#include "dtypekit/reference.hpp"
#include "dtypekit/value_limits.hpp"
#include "quantize/rules.hpp"

namespace dtypekit::internal {

template <class Real>
UnclippedRange<Real>::UnclippedRange(const Format& format, Rounding rounding) {
  constexpr bool kIsFloat = std::is_same_v<Real, float>;
  constexpr Format kReal = kIsFloat ? kFormatOf<DType::kFloat32> : kFormatOf<DType::kFloat64>;
  using Code = std::conditional_t<kIsFloat, std::uint32_t, std::uint64_t>;
  // A rank counts a value's steps from zero, so ranks are ordered as the values are.
  const auto code_of = [&](std::int64_t rank) {
    return static_cast<Code>(rank < 0 ? kReal.SignMask() | -rank : rank);
  };
  const reference::Modes modes{
      rounding == Rounding::kStochastic ? Rounding::kNearestEven : rounding, Overflow::kSaturate};
  const auto last_before = [&](std::int64_t inside, std::int64_t outside) {
    // std::midpoint rounds toward its first argument.
    for (std::int64_t middle = 0; (middle = std::midpoint(inside, outside)) != inside;) {
      const reference::Event event =
          reference::Convert(code_of(middle), kReal, format, modes).event;
      (event == reference::Event::kClipped ? outside : inside) = middle;
    }
    return std::bit_cast<Real>(code_of(inside));
  };
  // The largest value of the format, rounded toward zero, is not clipped.
  const std::uint64_t max =
      reference::Convert(std::bit_cast<std::uint64_t>(LimitsOf(format).max * (1 - 0x1p-53)),
                         kFormatOf<DType::kFloat64>, kReal, {Rounding::kTowardZero})
          .bits;
  const auto magnitude = static_cast<std::int64_t>(max & kReal.MagnitudeMask());
  const std::int64_t start = (max & kReal.SignMask()) != 0 ? -magnitude : magnitude;
  const auto infinity = static_cast<std::int64_t>(kReal.InfinityCode());
  lowest_ = last_before(start, -infinity);
  highest_ = last_before(start, infinity);
}

template <class Real>
void UnclippedRange<Real>::Mark(const Real* values, std::size_t count, bool* clipped) const {
  const Real lowest = lowest_;
  const Real highest = highest_;
  for (std::size_t i = 0; i < count; ++i) {
    // Without a short circuit, which would keep the loop from vectorizing.
    clipped[i] =
        (static_cast<int>(values[i] < lowest) | static_cast<int>(values[i] > highest)) != 0;
  }
}

template class UnclippedRange<float>;
template class UnclippedRange<double>;

void DivideBySteps(float* values, const float* steps, float element, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) values[i] = values[i] / steps[i] * element;
}

void AddZeroPoints(float* values, const float* steps, const float* shifted, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) values[i] += 1 - std::rint(shifted[i] / steps[i]);
}

}  // namespace dtypekit::internal
