// The checks on a call's buffers.
#ifndef DTYPEKIT_QUANTIZE_BUFFERS_HPP_
#define DTYPEKIT_QUANTIZE_BUFFERS_HPP_

#include <cstdint>
#include <span>

#include "dtypekit/quantize.hpp"

namespace dtypekit::internal {

struct Buffer {
  const char* name;
  const void* data;
  std::uint64_t size_bytes;
  bool is_gpu_float = false;
};

inline bool Overlap(const Buffer& a, const Buffer& b) {
  const auto first = reinterpret_cast<std::uintptr_t>(a.data);
  const auto second = reinterpret_cast<std::uintptr_t>(b.data);
  return a.size_bytes != 0 && b.size_bytes != 0 && first < second + b.size_bytes &&
         second < first + a.size_bytes;
}

// None may be null unless it is empty, and none that is written may overlap another. All must
// be within the stream's reach.
Status CheckBuffers(std::span<const Buffer> read, std::span<const Buffer> written,
                    const Stream& stream);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_BUFFERS_HPP_
