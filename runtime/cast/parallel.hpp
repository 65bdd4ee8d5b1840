// Spreads the pieces of one call over threads.
#ifndef DTYPEKIT_CAST_PARALLEL_HPP_
#define DTYPEKIT_CAST_PARALLEL_HPP_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "cast/run.hpp"
#include "dtypekit/cast.hpp"

namespace dtypekit::internal {

// The bytes that one task should read and write: enough to be worth waking a thread.
inline constexpr std::size_t kTaskBytes = std::size_t{1} << 20;

inline bool AllowsThreads(const CastOptions& options) {
  return options.num_threads != 1 || options.parallel_for.run != nullptr;
}

inline void Accumulate(const CastReport& part, CastReport& total) {
  total.num_clipped += part.num_clipped;
  total.num_zeroed += part.num_zeroed;
  total.num_unrepresentable += part.num_unrepresentable;
  total.error_index = std::min(total.error_index, part.error_index);
}

// Calls task(i) for each i below `num_tasks`, on the threads that `options` allow. A task adds its
// counts to the report that it is given, and returns an index that failed or kNoIndex. The result
// has the sums and the lowest such index. Tasks must be in the order of their indices for that to
// be the first, since those after a failure may be skipped. What a task throws is thrown here, once
// all have ended.
using CastTask = std::function<std::uint64_t(std::uint64_t, CastReport&)>;
CastReport RunTasks(const CastOptions& options, std::uint64_t num_tasks, const CastTask& task);

// Calls convert(begin, end, report) on pieces that share no byte.
template <class Convert>
CastReport InPieces(const Span& span, std::size_t src_bits, std::size_t dst_bits,
                    const CastOptions& options, bool counts, const Convert& convert) {
  const std::size_t piece = std::bit_floor(8 * kTaskBytes / (src_bits + dst_bits));
  // Narrowing in place overwrites what earlier pieces read.
  const bool in_order = span.src == span.dst && dst_bits < src_bits;
  if (in_order || span.num_elements < 2 * piece || !AllowsThreads(options)) {
    CastReport report;
    report.error_index = convert(0, span.num_elements, counts ? &report : nullptr);
    return report;
  }
  // Long tasks keep the prefetchers going; a hundred still balance the load.
  const std::size_t length = std::max(piece, std::bit_floor(span.num_elements / 64));
  return RunTasks(
      options, (span.num_elements + length - 1) / length, [&](std::uint64_t i, CastReport& report) {
        const std::size_t begin = i * length;
        const std::uint64_t failed =
            convert(begin, std::min(begin + length, span.num_elements), counts ? &report : nullptr);
        return failed == CastReport::kNoIndex ? CastReport::kNoIndex : begin + failed;
      });
}

// Run, on the threads that `options` allow.
inline CastReport RunThreaded(const Program& program, const Span& span, const CastOptions& options,
                              bool counts) {
  const bool stream = ShouldStream(program, span);
  return InPieces(span, program.SrcElementBits(), program.DstElementBits(), options, counts,
                  [&](std::size_t begin, std::size_t end, CastReport* report) {
                    return Run(program, span.Slice(program, begin, end), report, stream);
                  });
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_PARALLEL_HPP_
