// Runs a program on one contiguous span, on the calling thread, without allocating.
#ifndef DTYPEKIT_CAST_RUN_HPP_
#define DTYPEKIT_CAST_RUN_HPP_

#include <cstddef>
#include <cstdint>

#include "cast/program.hpp"
#include "dtypekit/cast.hpp"
#include "dtypekit/kernels/bit_access.hpp"

namespace dtypekit::internal {

// As in pipeline.hpp, which is compiled once for the whole library.
bool IsUntouched(void* buffer, std::size_t size_bytes);
bool ShouldStream(const Program& program, const Span& whole);
std::uint64_t Run(const Program& program, const Span& span, CastReport* report,
                  bool stream = false);

// How many of the source's values are out of range, which it finds sooner than a report would. They
// have whole bytes and one part, and may be read up to a multiple of kMaxStep.
std::uint64_t CountClipped(const Program& program, const Span& span);

// Copies past the caches, as far as whole cache lines reach. hwy::FlushStream must follow.
void StreamBytes(KernelFn stream, const std::uint8_t* src, std::uint8_t* dst,
                 std::size_t size_bytes);

// The first part of element `index` that the program cannot convert.
Exact OffendingValue(const Program& program, const Span& span, std::size_t index);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_RUN_HPP_
