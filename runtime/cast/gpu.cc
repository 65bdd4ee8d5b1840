#include "cast/gpu.hpp"

#include <fmt/format.h>

#include "cast/run.hpp"
#include "engine/gpu.hpp"

namespace dtypekit::internal {

Status CastOnGpu(const Resolved& cast, const Program* back, const Nest& nest,
                 std::int64_t values_before_padding, bool is_tensor, const CastOptions& options,
                 CastReport* report) {
  const Request& request = cast.program->request;
  for (const Format& format : {request.from.part, request.to.part}) {
    if (format.IsFixed() || format.IsCodebook() ||
        (format.width_bits > 8 && format.width_bits < 16)) {
      return Fail(Status::kUnimplemented,
                  "cannot cast {} to {} on a GPU: fixed point, codebooks and widths of 9 to 15 "
                  "bits run on the CPU alone",
                  cast.from, cast.to);
    }
  }
  CastJob job{nest, &request, back != nullptr ? &back->request : nullptr, options.seed,
              options.first_index};
  if (report != nullptr && IsOnGpu(report)) job.gpu_report = report;
  const bool may_fail = cast.program->checks_range || (back != nullptr && back->checks_range);
  job.waits = job.gpu_report == nullptr && (report != nullptr || may_fail);
  if (nest.num_elements != 0) {
    if (PaddedRuns(nest, values_before_padding)) job.padded_run = values_before_padding;
    job.nest.Reorder(may_fail || request.rounding == Rounding::kStochastic);
    job.nest.Merge();
  }
  const CastReport result = Gpu().Cast(options.stream, job);
  if (!job.waits || Publish(result, report)) return Status::kSuccess;

  std::uint8_t bytes[kMaxValueBytes] = {};
  const auto index = static_cast<std::int64_t>(result.error_index);
  const std::int64_t bit = nest.Locate(nest.rank, index - nest.start.index).src;
  Gpu().CopyToHost(options.stream, nest.src + (bit >> 3), bytes,
                   ((bit & 7) + nest.src_bits + 7) / 8);
  if (nest.src_bits < 8) bytes[0] = ReadBits(bytes, bit & 7, nest.src_bits);
  const Span element{bytes, nullptr, 1, options.seed, options.first_index + result.error_index};
  return FailOutOfRange(cast, OffendingValue(*cast.program, element, 0),
                        is_tensor ? nest.Coordinates(index) : fmt::format("index {}", index));
}

}  // namespace dtypekit::internal
