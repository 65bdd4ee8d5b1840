// Division by a number that the host knows, since a GPU has no instruction for it.
#ifndef DTYPEKIT_CUDA_DIVISOR_HPP_
#define DTYPEKIT_CUDA_DIVISOR_HPP_

#include <cstdint>

#include "dtypekit/exact.hpp"

namespace dtypekit::gpu {

// n / value is (2n * multiplier) >> (64 + shift) for n below 2^63: Granlund and Montgomery,
// "Division by Invariant Integers using Multiplication", theorem 4.2.
struct Divisor {
  constexpr Divisor() : Divisor(1) {}
  constexpr explicit Divisor(std::uint64_t divisor)
      : value(divisor),
        shift(BitWidth(divisor - 1)),
        multiplier(static_cast<std::uint64_t>((__uint128_t{1} << (63 + shift)) / divisor) + 1) {}

  friend bool operator==(const Divisor&, const Divisor&) = default;

  std::uint64_t value;
  int shift;
  std::uint64_t multiplier;
};

}  // namespace dtypekit::gpu

#endif  // DTYPEKIT_CUDA_DIVISOR_HPP_
