// Runs a program on one contiguous span, on the calling thread, without allocating.
#ifndef DTYPEKIT_CAST_RUN_HPP_
#define DTYPEKIT_CAST_RUN_HPP_

#include <cstddef>
#include <cstdint>

#include "cast/bit_access.hpp"
#include "cast/program.hpp"
#include "dtypekit/cast.hpp"

namespace dtypekit::internal {

// Both sides start at a byte.
struct Span {
  const std::uint8_t* src;
  std::uint8_t* dst;
  std::size_t num_elements;
  std::uint64_t seed;
  std::uint64_t first_index;

  // `begin` must fall on a byte on both sides.
  Span Slice(const Program& program, std::size_t begin, std::size_t end) const {
    return {src + BytesFor(begin, program.SrcElementBits()),
            dst + BytesFor(begin, program.DstElementBits()), end - begin, seed,
            first_index + begin};
  }
};

inline constexpr std::size_t kMaxValueBytes = 16;
// Below this many values, aligning costs more than it gains.
inline constexpr std::int64_t kAlignFrom = 8192;

// Goes on from where the stage's kernel stopped, in turns with its fallback.
void FinishStage(const Stage& stage, const Args& whole, std::size_t done);

inline void RunStage(const Stage& stage, const std::uint8_t* src, std::uint8_t* dst,
                     std::size_t count, const std::uint16_t* noise = nullptr) {
  const Args args{stage.kernel.params.get(), src, dst, count, noise};
  const std::size_t done = stage.kernel.fn(args);
  if (done < count) [[unlikely]]
    FinishStage(stage, args, done);
}

// For a count that is direct, in the default floating-point state if the program needs it.
inline void RunDirect(const Program& program, const std::uint8_t* src, std::uint8_t* dst,
                      std::size_t num_elements) {
  RunStage(program.stages.front(), src, dst, num_elements);
}

// A call that moves this much leaves the caches anyway.
inline constexpr std::size_t kStreamFromBytes = std::size_t{24} << 20;

// Whether a large buffer still lacks its pages. The system will clear each through the cache, and
// then it is faster to store there too.
bool IsUntouched(void* buffer, std::size_t size_bytes);

// Whether a cast of this size leaves the caches anyway, so that its stores should bypass them.
bool ShouldStream(const Program& program, const Span& whole);

// Returns the index of the first element that fails Overflow::kError, or CastReport::kNoIndex.
// Adds to the counts of `report`, if there is one.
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
