// Hands a checked cast to a GPU.
#ifndef DTYPEKIT_CAST_GPU_HPP_
#define DTYPEKIT_CAST_GPU_HPP_

#include "cast/tensor/nest.hpp"

namespace dtypekit::internal {

struct CastJob {
  // Merged, and in the order of the destination's memory.
  Nest nest;
  const Request* request = nullptr;
  const Request* back = nullptr;  // the second cast of RoundThrough
  std::uint64_t seed = 0;
  std::uint64_t first_index = 0;
  // If not 0, the rest of the byte is cleared after each run of this many values.
  std::int64_t padded_run = 0;
  // A report is made in the GPU's memory, or waited for, or not made at all.
  CastReport* gpu_report = nullptr;
  bool waits = false;
};

// `nest` is as MakeNest leaves it, and `back` as in CastJob. A failure names the element by
// coordinates if `is_tensor`.
Status CastOnGpu(const Resolved& cast, const Program* back, const Nest& nest,
                 std::int64_t values_before_padding, bool is_tensor, const CastOptions& options,
                 CastReport* report);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_GPU_HPP_
