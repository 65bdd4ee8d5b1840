// Apart from nest.hpp, so that device code can use it.
#ifndef DTYPEKIT_CAST_TENSOR_POSITION_HPP_
#define DTYPEKIT_CAST_TENSOR_POSITION_HPP_

#include <cstdint>

namespace dtypekit::internal {

// A place in, or a step through, the source, the destination and the row-major index.
struct Position {
  std::int64_t src = 0;
  std::int64_t dst = 0;
  std::int64_t index = 0;

  friend bool operator==(const Position&, const Position&) = default;

  constexpr Position Plus(const Position& step, std::int64_t times) const {
    return {src + (step.src * times), dst + (step.dst * times), index + (step.index * times)};
  }
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_TENSOR_POSITION_HPP_
