#include "quantize/buffers.hpp"

#include "common/fail.hpp"
#include "engine/gpu.hpp"

namespace dtypekit::internal {

Status CheckBuffers(std::span<const Buffer> read, std::span<const Buffer> written,
                    const Stream& stream) {
  for (const std::span<const Buffer> side : {read, written}) {
    for (const Buffer& a : side) {
      if (a.size_bytes == 0) continue;
      if (a.data == nullptr) return Fail(Status::kInvalidArgument, "{} is null", a.name);
      if (a.is_gpu_float &&
          (!stream.IsGpu() || reinterpret_cast<std::uintptr_t>(a.data) % sizeof(float) != 0)) {
        return Fail(Status::kInvalidArgument, "{} needs a GPU's stream, and a float's alignment",
                    a.name);
      }
      if (const Status status = CheckSide(stream, a.name, a.data); status != Status::kSuccess)
        return status;
      for (const Buffer& b : written) {
        if (&a != &b && Overlap(a, b)) {
          return Fail(Status::kOverlap, "{} and {} overlap", a.name, b.name);
        }
      }
    }
  }
  return Status::kSuccess;
}

}  // namespace dtypekit::internal
