// What the forms of RoundThrough share: they work on *pieces* that stay in the cache.
#ifndef DTYPEKIT_ROUND_PIECES_HPP_
#define DTYPEKIT_ROUND_PIECES_HPP_

#include <algorithm>
#include <cstdint>

#include "cast/parallel.hpp"
#include "common/divide_up.hpp"
#include "common/guarded.hpp"
#include "dtypekit/kernels/float_state.hpp"
#include "dtypekit/registry.hpp"

namespace dtypekit::internal {

// Long enough that a call's set-up does not show.
inline constexpr std::uint64_t kPieceLength = std::uint64_t{1} << 17;

// Casts between a caller's dtype and a built-in one. A schema that stands alone may lack the
// latter, or give its id to another dtype, so the two get ids of their own.
inline Status CastBetween(const void* src, const DTypeInfo& from, void* dst, const DTypeInfo& to,
                          std::uint64_t num_elements, Storage storage = Storage::kPacked) {
  DTypeInfo pair[] = {from, to};
  pair[0].dtype = static_cast<DType>(1000);
  pair[1].dtype = static_cast<DType>(1001);
  const Registry registry(pair, {});
  return Cast(src, pair[0].dtype, dst, pair[1].dtype, num_elements,
              {.src_storage = storage, .dst_storage = storage, .registry = &registry});
}

// Checks what both forms ask of their values.
inline Status CheckValues(const DTypeInfo& dtype, const void* src, const void* dst,
                          std::uint64_t num_elements, const Stream& stream) {
  const auto refuse = [&](Status status, const char* why) {
    return Fail(status, "cannot round {} in this way: {}", dtype.name, why);
  };
  if (stream.IsGpu()) return refuse(Status::kUnimplemented, "it runs on the CPU only");
  const Layout& layout = dtype.layout;
  if (layout.IsComplex() || layout.part.IsOpaque() || layout.WidthBits() % 8 != 0)
    return refuse(Status::kUnsupportedCast, "the values must be real and have whole bytes");
  if (num_elements == 0) return Status::kSuccess;
  if (src == nullptr || dst == nullptr) return refuse(Status::kInvalidArgument, "a buffer is null");
  const auto [low, high] =
      std::minmax({reinterpret_cast<std::uintptr_t>(src), reinterpret_cast<std::uintptr_t>(dst)});
  if (low != high && (high - low) / (layout.WidthBits() / 8) < num_elements)
    return refuse(Status::kOverlap, "the buffers overlap and do not start at one address");
  return Status::kSuccess;
}

// Calls round(begin, end) for each `length` of `count` values, on the threads that `options` allow,
// and tells whether all succeeded. Each thread gets a `round` of its own from make_round().
template <class Options, class MakeRound>
bool RoundPieces(std::uint64_t count, std::uint64_t length, const Options& options,
                 const MakeRound& make_round) {
  const auto run = [&](std::uint64_t first, std::uint64_t last) {
    const DefaultFloatState float_state(true);
    auto round = make_round();
    for (std::uint64_t begin = first; begin < last; begin += length) {
      if (round(begin, std::min(begin + length, last)) != Status::kSuccess) return begin;
    }
    return CastReport::kNoIndex;
  };
  const CastOptions threads{.num_threads = options.num_threads,
                            .parallel_for = options.parallel_for};
  // Long tasks keep the prefetchers going; 64 still balance the load.
  const std::uint64_t task_length = std::max<std::uint64_t>(count / length / 64, 2) * length;
  if (count <= task_length || !AllowsThreads(threads)) return run(0, count) == CastReport::kNoIndex;
  const auto task = [&](std::uint64_t i, CastReport& /*unused*/) {
    return run(i * task_length, std::min((i + 1) * task_length, count));
  };
  return RunTasks(threads, DivideUp(count, task_length), task).error_index == CastReport::kNoIndex;
}

// The options for the piece that starts at `begin`. Their seed must be drawn already.
template <class Options>
Options ForPiece(Options options, std::uint64_t begin) {
  options.first_index += begin;
  options.num_threads = 1;
  options.parallel_for = {};
  return options;
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_ROUND_PIECES_HPP_
