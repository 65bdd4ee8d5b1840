// The public cast between tensor views.
#include "cast/gpu.hpp"
#include "cast/parallel.hpp"
#include "cast/run.hpp"
#include "cast/seed.hpp"
#include "cast/tensor/nest.hpp"
#include "cast/tensor/tile.hpp"
#include "cast/tensor/walk.hpp"

namespace dtypekit {
namespace internal {
namespace {

constexpr std::uint64_t kNoIndex = CastReport::kNoIndex;

// Moves past the elements that lie in whole bytes of two plain arrays, and returns how many.
std::int64_t TakeFlatPart(Nest& nest) {
  Nest flat = nest;
  flat.Merge();
  if (flat.rank != 1 || flat.loops[0].step.src != nest.src_bits ||
      flat.loops[0].step.dst != nest.dst_bits || (nest.start.src | nest.start.dst) % 8 != 0) {
    return 0;
  }
  const std::int64_t count =
      (nest.src_bits | nest.dst_bits) % 8 != 0 ? nest.num_elements / 8 * 8 : nest.num_elements;
  flat.start = flat.start.Plus(flat.loops[0].step, count);
  flat.num_elements = flat.loops[0].size -= count;
  nest = flat;
  return count;
}

void ClearPadding(const Nest& nest, std::int64_t run) {
  std::optional<Nest> runs = PaddedRuns(nest, run);
  if (!runs) return;
  const Loop inner = runs->rank > 0 ? runs->loops[--runs->rank] : Loop();
  for (std::int64_t outer = 0; outer < nest.num_elements / run / inner.size; ++outer) {
    const std::int64_t end = runs->Locate(runs->rank, outer).dst + (run * nest.dst_bits);
    for (std::int64_t i = 0; i < inner.size; ++i)
      ClearSpareBits(nest.dst, end + (i * inner.step.dst));
  }
}

Status FailAt(const Resolved& cast, const Program& padded, const Nest& nest,
              const CastOptions& options, std::uint64_t index) {
  alignas(16) std::uint8_t element[16];
  const Position at = nest.Locate(nest.rank, static_cast<std::int64_t>(index));
  TileMover(nest.src_bits, padded.request.catalog)
      .Gather(nest.src, {1, 1, at.src, 0, 0}, element, nullptr);
  return FailOutOfRange(
      cast,
      OffendingValue(padded, {element, nullptr, 1, options.seed, options.first_index + index}, 0),
      nest.Coordinates(at.index));
}

Status CastTensor(const TensorView& src, const TensorView& dst, CastOptions options,
                  CastReport* report) {
  options.src_storage = src.storage;
  options.dst_storage = dst.storage;
  Resolved cast;
  if (const Status status = Resolve(src.dtype, dst.dtype, options, &cast);
      status != Status::kSuccess)
    return status;
  Nest nest;
  if (const Status status = MakeNest(cast, src, dst, &nest); status != Status::kSuccess)
    return status;
  const auto first = [&](const std::uint8_t* data, std::int64_t bit) {
    return nest.num_elements == 0 ? nullptr : data + (bit >> 3);
  };
  if (const Status status = CheckSides(cast, options.stream, first(nest.src, nest.start.src),
                                       first(nest.dst, nest.start.dst), report);
      status != Status::kSuccess) {
    return status;
  }
  options.seed = SeedOf(options);
  if (options.stream.IsGpu())
    return CastOnGpu(cast, nullptr, nest, dst.values_before_padding, true, options, report);

  Request request = cast.program->request;
  if (nest.src_bits % 8 != 0) request.src_storage = Storage::kPadded;
  if (nest.dst_bits % 8 != 0) request.dst_storage = Storage::kPadded;
  const Program& padded = CachedProgram(request);

  CastReport result;
  Nest rest = nest;
  if (const std::int64_t count = TakeFlatPart(rest); count != 0) {
    const Span span{nest.src + (nest.start.src / 8), nest.dst + (nest.start.dst / 8),
                    static_cast<std::size_t>(count), options.seed, options.first_index};
    result = RunThreaded(*cast.program, span, options, report != nullptr);
  }
  if (rest.num_elements != 0 && result.error_index == kNoIndex) {
    const bool in_order = request.rounding == Rounding::kStochastic;
    CastReport tiled = CastInTiles(rest, padded, options, in_order, report != nullptr);
    // Only a walk in order meets the first failure first.
    if (tiled.error_index != kNoIndex && !in_order)
      tiled = CastInTiles(rest, padded, options, true, false);
    Accumulate(tiled, result);
  }
  if (!Publish(result, report)) return FailAt(cast, padded, nest, options, result.error_index);
  if (nest.num_elements != 0) ClearPadding(nest, dst.values_before_padding);
  return Status::kSuccess;
}

}  // namespace
}  // namespace internal

Status Cast(const TensorView& src, const TensorView& dst, const CastOptions& options,
            CastReport* report) noexcept {
  return internal::Guarded([&] { return internal::CastTensor(src, dst, options, report); });
}

}  // namespace dtypekit
