// Casts between buffers of either byte order.
#ifndef DTYPEKIT_JAVA_NATIVE_BYTE_ORDER_HPP_
#define DTYPEKIT_JAVA_NATIVE_BYTE_ORDER_HPP_

#include <cstdint>

#include "dtypekit/cast.hpp"

namespace dtypekit::java {

struct Side {
  std::uint8_t* data;
  DType dtype;
  bool big_endian;
};

// As Cast, but adds to the report. The dtypes must exist, and `options` must name a registry unless
// they are built in.
Status CastInByteOrder(const Side& src, const Side& dst, std::uint64_t num_elements,
                       const CastOptions& options, CastReport* report = nullptr) noexcept;

}  // namespace dtypekit::java

#endif  // DTYPEKIT_JAVA_NATIVE_BYTE_ORDER_HPP_
