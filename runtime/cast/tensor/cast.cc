// Walks a nest in tiles: gathers each into a dense buffer, casts it there and scatters it, and
// skips the copy on a side that is dense already.
#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>

#include "cast/gpu.hpp"
#include "cast/parallel.hpp"
#include "cast/run.hpp"
#include "cast/tensor/nest.hpp"
#include "cast/tensor/tile.hpp"
#include "common/divide_up.hpp"

namespace dtypekit {
namespace internal {
namespace {

constexpr std::uint64_t kNoIndex = CastReport::kNoIndex;
constexpr std::int64_t kTileBytes = 16384;
// Rows this long are cast where they lie.
constexpr std::int64_t kLongRow = 128;
// A transposed tile takes this much of each of the source's rows: whole cache lines.
constexpr std::int64_t kTransposedRunBytes = 128;

class Walk {
 public:
  // `program` has whole bytes on both sides. With `in_order`, tiles follow the row-major index.
  Walk(const Nest& nest, const Program& program, const CastOptions& options, bool in_order)
      : nest_(nest),
        program_(program),
        options_(options),
        from_(nest.src_bits, program.request.catalog),
        to_(nest.dst_bits, program.request.catalog) {
    if (!in_order) nest_.Reorder();
    nest_.Merge();
    if (nest_.rank > 0) columns_ = nest_.loops[--nest_.rank];
    const bool transposed = !in_order && BringInSourceOrder();
    if (nest_.rank > 0) rows_ = nest_.loops[--nest_.rank];

    const std::int64_t capacity = kTileBytes / std::max(from_.ElementBytes(), to_.ElementBytes());
    const std::int64_t min_rows =
        transposed ? std::min(rows_.size, kTransposedRunBytes / from_.ElementBytes()) : 1;
    tile_columns_ = std::min(columns_.size, capacity / min_rows / 8 * 8);
    if (columns_.step.src == nest.src_bits && columns_.step.dst == nest.dst_bits &&
        std::min(nest.src_bits, nest.dst_bits) >= 8) {
      tile_columns_ = std::min<std::int64_t>(columns_.size, kTaskBytes / 8);  // no buffer needed
    }
    tile_rows_ = std::max<std::int64_t>(capacity / tile_columns_, 1);
    if (!transposed && tile_columns_ < columns_.size) tile_rows_ = 1;
    if (transposed && tile_rows_ > min_rows) tile_rows_ -= tile_rows_ % min_rows;
  }

  CastReport All(bool counts) const {
    const std::int64_t across = DivideUp(columns_.size, tile_columns_);
    const std::int64_t per_plane = across * DivideUp(rows_.size, tile_rows_);
    const std::int64_t num_tiles = nest_.num_elements / (rows_.size * columns_.size) * per_plane;
    const std::int64_t tile_bytes =
        nest_.num_elements / num_tiles * (from_.ElementBytes() + to_.ElementBytes());
    const bool splits = AllowsThreads(options_) && TilesShareNoByte();
    const std::int64_t per_task =
        splits ? DivideUp<std::int64_t>(kTaskBytes, tile_bytes) : num_tiles;
    return RunTasks(
        options_, DivideUp(num_tiles, per_task), [&](std::uint64_t task, CastReport& report) {
          const std::int64_t first = static_cast<std::int64_t>(task) * per_task;
          for (std::int64_t i = first; i < std::min(first + per_task, num_tiles); ++i) {
            const std::int64_t row = i % per_plane / across * tile_rows_;
            const std::int64_t column = i % across * tile_columns_;
            const Position at = nest_.Locate(nest_.rank, i / per_plane)
                                    .Plus(rows_.step, row)
                                    .Plus(columns_.step, column);
            const std::uint64_t failed = CastTile(at, std::min(tile_rows_, rows_.size - row),
                                                  std::min(tile_columns_, columns_.size - column),
                                                  counts ? &report : nullptr);
            if (failed != kNoIndex) return failed;
          }
          return kNoIndex;
        });
  }

 private:
  // If the source runs along an outer loop, makes that the innermost one left.
  bool BringInSourceOrder() {
    const std::span loops(nest_.loops, nest_.rank);
    const auto pace = [](const Loop& loop) {
      return loop.step.src == 0 ? INT64_MAX : std::abs(loop.step.src);
    };
    const auto fastest = std::ranges::min_element(loops, {}, pace);
    if (fastest == loops.end() || pace(*fastest) >= std::abs(columns_.step.src)) return false;
    std::rotate(fastest, fastest + 1, loops.end());
    return true;
  }

  bool TilesShareNoByte() const {
    if (nest_.in_place && nest_.src_bits != nest_.dst_bits) return false;
    if (nest_.dst_bits >= 8) return true;
    std::int64_t all_bits = nest_.start.dst | rows_.step.dst;
    for (const Loop& loop : std::span(nest_.loops, nest_.rank)) all_bits |= loop.step.dst;

    return all_bits % 8 == 0 && columns_.step.dst == nest_.dst_bits;
  }

  std::uint64_t CastTile(const Position& at, std::int64_t rows, std::int64_t columns,
                         CastReport* report) const {
    const Tile src{rows, columns, at.src, rows_.step.src, columns_.step.src};
    const Tile dst{rows, columns, at.dst, rows_.step.dst, columns_.step.dst};
    const bool reads_rows = from_.IsDense(src) || (from_.HasDenseRows(src) && columns >= kLongRow);
    const bool writes_rows = to_.IsDense(dst) || (to_.HasDenseRows(dst) && columns >= kLongRow);
    alignas(64) std::uint8_t gathered[kTileBytes];
    alignas(64) std::uint8_t converted[kTileBytes];
    if (!reads_rows) from_.Gather(nest_.src, src, gathered);

    const bool at_once = (!reads_rows || from_.IsDense(src)) && (!writes_rows || to_.IsDense(dst));
    for (std::int64_t row = 0; row < (at_once ? 1 : rows); ++row) {
      const Position here = at.Plus(rows_.step, row);
      const Span span{reads_rows ? nest_.src + (here.src / 8)
                                 : gathered + (row * columns * from_.ElementBytes()),
                      writes_rows ? nest_.dst + (here.dst / 8)
                                  : converted + (row * columns * to_.ElementBytes()),
                      static_cast<std::size_t>(at_once ? rows * columns : columns), options_.seed,
                      options_.first_index + here.index};
      const std::uint64_t failed = Run(program_, span, report);
      if (failed != kNoIndex) return here.index + failed;
    }
    if (!writes_rows) to_.Scatter(converted, dst, nest_.dst);
    return kNoIndex;
  }

  Nest nest_;  // the loops around the tiles
  const Program& program_;
  const CastOptions& options_;
  TileMover from_;
  TileMover to_;
  Loop rows_;
  Loop columns_;
  std::int64_t tile_rows_ = 1;
  std::int64_t tile_columns_ = 1;
};

// Moves past the elements that lie in whole bytes of two plain arrays, and returns how many.
std::int64_t TakeFlatPart(Nest& nest) {
  Nest flat = nest;
  flat.Merge();
  if (flat.rank != 1 || flat.loops[0].step.src != nest.src_bits ||
      flat.loops[0].step.dst != nest.dst_bits || (nest.start.src | nest.start.dst) % 8 != 0) {
    return 0;
  }
  const std::int64_t count =
      std::min(nest.src_bits, nest.dst_bits) < 8 ? nest.num_elements / 8 * 8 : nest.num_elements;
  flat.start = flat.start.Plus(flat.loops[0].step, count);
  flat.num_elements = flat.loops[0].size -= count;
  nest = flat;
  return count;
}

void ClearPadding(const Nest& nest, std::int64_t run) {
  const std::optional<Nest> runs = PaddedRuns(nest, run);
  if (!runs) return;
  for (std::int64_t i = 0; i < nest.num_elements / run; ++i) {
    ClearSpareBits(nest.dst, runs->Locate(runs->rank, i).dst + (run * nest.dst_bits));
  }
}

Status FailAt(const Resolved& cast, const Program& padded, const Nest& nest,
              const CastOptions& options, std::uint64_t index) {
  alignas(16) std::uint8_t element[16];
  const Position at = nest.Locate(nest.rank, static_cast<std::int64_t>(index));
  TileMover(nest.src_bits, padded.request.catalog).Gather(nest.src, {1, 1, at.src, 0, 0}, element);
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
  if (options.stream.IsGpu())
    return CastOnGpu(cast, nullptr, nest, dst.values_before_padding, true, options, report);

  Request request = cast.program->request;
  if (nest.src_bits < 8) request.src_storage = Storage::kPadded;
  if (nest.dst_bits < 8) request.dst_storage = Storage::kPadded;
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
    CastReport tiled = Walk(rest, padded, options, in_order).All(report != nullptr);
    // Only a walk in order meets the first failure first.
    if (tiled.error_index != kNoIndex && !in_order)
      tiled = Walk(rest, padded, options, true).All(false);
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
