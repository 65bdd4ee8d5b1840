#include "cast/run.hpp"

#include "dtypekit/kernels/pipeline.hpp"

namespace dtypekit::internal {

using pipeline::ConvertOne;
using pipeline::CountIn;
using pipeline::MayFail;
using pipeline::ReadPart;
using pipeline::ScanOneByOne;
using pipeline::Values;

bool IsUntouched(void* buffer, std::size_t size_bytes) {
  return pipeline::IsUntouched(buffer, size_bytes);
}

bool ShouldStream(const Program& program, const Span& whole) {
  return pipeline::ShouldStream(program, whole);
}

std::uint64_t Run(const Program& program, const Span& span, CastReport* report, bool stream) {
  return pipeline::Run(program, span, report, stream);
}

std::uint64_t CountClipped(const Program& program, const Span& span) {
  const Values values(program, span);
  if (program.count != nullptr) {
    if (!MayFail(program, values)) return 0;
    const std::size_t num_suspects =
        CountIn(program, program.ranges.suspect, values.src, values.count);
    if (num_suspects == 0) return 0;
    if (program.request.rounding != Rounding::kStochastic)
      return CountIn(program, program.ranges.clipped, values.src, values.count);
  }
  CastReport report;
  ScanOneByOne(program, values, &report);
  return report.num_clipped;
}

void StreamBytes(KernelFn stream, const std::uint8_t* src, std::uint8_t* dst,
                 std::size_t size_bytes) {
  const std::size_t head =
      std::min((0 - reinterpret_cast<std::uintptr_t>(dst)) % kCacheLine, size_bytes);
  const std::size_t lines = (size_bytes - head) / kCacheLine * kCacheLine;
  std::memcpy(dst, src, head);
  stream({nullptr, src + head, dst + head, lines, nullptr});
  std::memcpy(dst + head + lines, src + head + lines, size_bytes - head - lines);
}

Exact OffendingValue(const Program& program, const Span& span, std::size_t index) {
  const Values values(program, span);
  const std::size_t first = index * program.values_per_element;
  const bool is_first = IsError(ConvertOne(program, values, first).event);
  return ReadPart(program, values, is_first ? first : first + program.values_per_element - 1);
}

}  // namespace dtypekit::internal
