// Division by a number that is most often a power of two. A piece of a tensor decodes so fast that
// a few true divisions for each would show.
#ifndef DTYPEKIT_QUANTIZE_LAYOUT_DIVISOR_HPP_
#define DTYPEKIT_QUANTIZE_LAYOUT_DIVISOR_HPP_

#include <bit>
#include <cstddef>

namespace dtypekit::internal {

struct QuickDivisor {
  std::size_t value = 1;

  friend std::size_t operator/(std::size_t n, QuickDivisor d) {
    return (d.value & (d.value - 1)) == 0 ? n >> std::countr_zero(d.value) : n / d.value;
  }
  friend std::size_t operator%(std::size_t n, QuickDivisor d) { return n - (n / d * d.value); }
  std::size_t DivideUp(std::size_t n) const { return (n + value - 1) / *this; }
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_LAYOUT_DIVISOR_HPP_
