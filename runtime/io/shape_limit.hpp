// The limit on a shape that a file's header gives.
#ifndef DTYPEKIT_IO_SHAPE_LIMIT_HPP_
#define DTYPEKIT_IO_SHAPE_LIMIT_HPP_

#include <algorithm>
#include <cstdint>
#include <span>

namespace dtypekit::io {

// Whether the size in bits, of any dtype, could pass 63 bits. Zeros are left out, so that no part
// of the shape can overflow either.
inline bool IsTooLarge(std::span<const std::uint64_t> shape) {
  constexpr std::uint64_t kMaxElements = std::uint64_t{1} << 56;
  std::uint64_t product = 1;
  for (const std::uint64_t size : shape) {
    if (size > kMaxElements / product) return true;
    product *= std::max<std::uint64_t>(size, 1);
  }
  return false;
}

}  // namespace dtypekit::io

#endif  // DTYPEKIT_IO_SHAPE_LIMIT_HPP_
