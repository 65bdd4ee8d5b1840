// Walks a nest in tiles: gathers each into a dense buffer, casts it there and scatters it, and
// skips the copy on a side whose rows can be cast where they lie.
#include "cast/tensor/walk.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>

#include "cast/parallel.hpp"
#include "cast/tensor/pattern.hpp"
#include "cast/tensor/tile.hpp"
#include "common/divide_up.hpp"
#include "dtypekit/kernels/float_state.hpp"

namespace dtypekit::internal {
namespace {

constexpr std::uint64_t kNoIndex = CastReport::kNoIndex;
constexpr std::int64_t kTileBytes = 16384;
static_assert(kTileBytes >= Pattern::kMaxElements * kMaxValueBytes);
// An innermost loop of fewer elements may be part of a pattern.
constexpr std::int64_t kShortLoop = 32;
// No pattern is worth making against a GatherCost below this.
constexpr std::int64_t kCheapTile = 20;
// Rows this long are cast where they lie. One that is a single call of a kernel may be shorter.
constexpr std::int64_t kLongDirectRow = 64;
constexpr std::int64_t kLongRow = 512;
// A transposed tile takes this much of each of the source's rows: whole cache lines.
constexpr std::int64_t kTransposedRunBytes = 128;

// One task's, on the heap since a host's stack may be small.
struct TileBuffers {
  alignas(64) std::uint8_t gathered[kTileBytes + kMaxStep];
  alignas(64) std::uint8_t converted[kTileBytes];
  alignas(64) std::uint8_t scratch[kTileBytes];
};

class Walk {
 public:
  Walk(const Nest& nest, const Program& program, const CastOptions& options, bool in_order,
       bool counts)
      : nest_(nest),
        program_(program),
        options_(options),
        counts_(counts),
        from_(nest.src_bits, program.request.catalog),
        to_(nest.dst_bits, program.request.catalog) {
    if (!in_order) nest_.Reorder();
    nest_.Merge();
    if (nest_.rank > 0) columns_ = nest_.loops[--nest_.rank];
    TakePattern(in_order);
    const bool transposed = !in_order && !pattern_ && BringInSourceOrder();
    if (nest_.rank > 0) rows_ = nest_.loops[--nest_.rank];
    ChooseTile(transposed);
  }

  CastReport All() const {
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
          const DefaultFloatState float_state(program_.uses_float_state);
          const auto buffers = std::make_unique_for_overwrite<TileBuffers>();
          const std::int64_t first = static_cast<std::int64_t>(task) * per_task;
          for (std::int64_t i = first; i < std::min(first + per_task, num_tiles); ++i) {
            const std::int64_t row = i % per_plane / across * tile_rows_;
            const std::int64_t column = i % across * tile_columns_;
            const Position at = nest_.Locate(nest_.rank, i / per_plane)
                                    .Plus(rows_.step, row)
                                    .Plus(columns_.step, column);
            const std::uint64_t failed = CastTile(at, std::min(tile_rows_, rows_.size - row),
                                                  std::min(tile_columns_, columns_.size - column),
                                                  *buffers, counts_ ? &report : nullptr);
            if (failed != kNoIndex) return failed;
          }
          return kNoIndex;
        });
  }

 private:
  // If the columns are short, joins to them the short loops around them that follow on in the
  // destination, and leaves one loop for the rows. Does nothing if plain tiles cost less.
  void TakePattern(bool in_order) {
    if (nest_.src_bits % 8 != 0 || columns_.size >= kShortLoop || nest_.rank == 0) return;
    const Loop& rows =
        nest_.loops[(in_order ? std::nullopt : SourceLoop()).value_or(nest_.rank - 1)];
    const std::int64_t tile_cost =
        from_.GatherCost({rows.size, columns_.size, 0, rows.step.src, columns_.step.src});
    if (tile_cost < kCheapTile) return;
    int rank = nest_.rank;
    std::int64_t size = columns_.size;
    for (; rank > 1; --rank) {
      const Loop& next = nest_.loops[rank - 1];
      if (next.step.dst != size * columns_.step.dst || next.size * size > Pattern::kMaxElements)
        break;
      size *= next.size;
    }
    Pattern pattern(std::span(nest_.loops + rank, nest_.loops + nest_.rank + 1),
                    nest_.loops[rank - 1], nest_.num_elements, nest_.src_bits,
                    *program_.request.catalog, tile_cost);
    if (pattern.GatherCost() > tile_cost) return;
    pattern_ = std::move(pattern);
    nest_.rank = rank;
    columns_.size = size;
  }

  // The outer loop along which the source runs, if any does so more closely than the columns.
  std::optional<int> SourceLoop() const {
    const std::span loops(nest_.loops, nest_.rank);
    const auto pace = [](const Loop& loop) {
      return loop.step.src == 0 ? INT64_MAX : std::abs(loop.step.src);
    };
    const auto fastest = std::ranges::min_element(loops, {}, pace);
    if (fastest == loops.end() || pace(*fastest) >= std::abs(columns_.step.src))
      return std::nullopt;
    return fastest - loops.begin();
  }

  // Makes that loop the innermost one left.
  bool BringInSourceOrder() {
    const std::optional<int> index = SourceLoop();
    if (index)
      std::rotate(nest_.loops + *index, nest_.loops + *index + 1, nest_.loops + nest_.rank);
    return index.has_value();
  }

  void ChooseTile(bool transposed) {
    const std::int64_t capacity = kTileBytes / std::max(from_.ElementBytes(), to_.ElementBytes());
    const std::int64_t min_rows =
        transposed ? std::min(rows_.size, kTransposedRunBytes / from_.ElementBytes()) : 1;
    tile_columns_ = std::min(columns_.size, capacity / min_rows / 8 * 8);
    const bool writes_dense_rows = to_.HasDenseRows({1, 1, 0, 0, columns_.step.dst});
    if (writes_dense_rows && !pattern_ && from_.HasDenseRows({1, 1, 0, 0, columns_.step.src})) {
      tile_columns_ = std::min<std::int64_t>(columns_.size, kTaskBytes / 8);  // no buffer needed
    }
    tile_rows_ = std::max<std::int64_t>(capacity / tile_columns_, 1);
    if (!transposed && tile_columns_ < columns_.size) tile_rows_ = 1;
    // Eight rows of packed values are whole bytes.
    const std::int64_t unit =
        transposed ? min_rows : std::max<std::int64_t>(pattern_ ? pattern_->RepeatsAtOnce() : 1, 8);
    if (tile_rows_ > unit) tile_rows_ -= tile_rows_ % unit;
  }

  bool TilesShareNoByte() const {
    if (nest_.in_place && nest_.src_bits != nest_.dst_bits) return false;
    if (nest_.dst_bits % 8 == 0) return true;
    const bool spans_rows = tile_columns_ == columns_.size;
    std::int64_t all_bits = nest_.start.dst | (rows_.step.dst * (spans_rows ? tile_rows_ : 1));
    for (const Loop& loop : std::span(nest_.loops, nest_.rank)) all_bits |= loop.step.dst;

    return all_bits % 8 == 0 && columns_.step.dst == nest_.dst_bits &&
           (rows_.step.dst % 8 == 0 || rows_.step.dst == columns_.size * nest_.dst_bits);
  }

  std::uint64_t CastTile(const Position& at, std::int64_t rows, std::int64_t columns,
                         TileBuffers& buffers, CastReport* report) const {
    const Tile src{rows, columns, at.src, rows_.step.src, columns_.step.src};
    const Tile dst{rows, columns, at.dst, rows_.step.dst, columns_.step.dst};
    const bool is_direct = report == nullptr && program_.IsDirect(columns);
    // A kernel with a fallback has more to set up.
    const bool has_fallback = is_direct && program_.stages.front().fallback.fn != nullptr;
    const bool is_long =
        columns >= (is_direct ? kLongDirectRow * (has_fallback ? 2 : 1) : kLongRow);
    const bool reads_rows =
        !pattern_ && (from_.IsDense(src) || (from_.HasDenseRows(src) && is_long));
    const bool writes_rows = to_.IsDense(dst) || (to_.HasDenseRows(dst) && is_long);
    if (pattern_) {
      pattern_->Gather(nest_.src + (at.src / 8), rows, buffers.gathered);
    } else if (!reads_rows) {
      from_.Gather(nest_.src, src, buffers.gathered, buffers.scratch);
    }

    const bool at_once = (!reads_rows || from_.IsDense(src)) && (!writes_rows || to_.IsDense(dst));
    for (std::int64_t row = 0; row < (at_once ? 1 : rows); ++row) {
      const Position here = at.Plus(rows_.step, row);
      const Span span{reads_rows ? nest_.src + (here.src / 8)
                                 : buffers.gathered + (row * columns * from_.ElementBytes()),
                      writes_rows ? nest_.dst + (here.dst / 8)
                                  : buffers.converted + (row * columns * to_.ElementBytes()),
                      static_cast<std::size_t>(at_once ? rows * columns : columns), options_.seed,
                      options_.first_index + here.index};
      if (is_direct && !at_once && columns < kAlignFrom) {
        RunDirect(program_, span.src, span.dst, span.num_elements);
      } else if (const std::uint64_t failed = Run(program_, span, report); failed != kNoIndex) {
        return here.index + failed;
      }
    }
    if (!writes_rows) to_.Scatter(buffers.converted, dst, nest_.dst);
    return kNoIndex;
  }

  Nest nest_;  // the loops around the tiles
  const Program& program_;
  const CastOptions& options_;
  bool counts_;
  TileMover from_;
  TileMover to_;
  Loop rows_;
  Loop columns_;
  std::optional<Pattern> pattern_;  // if set, it tells where the source's columns lie
  std::int64_t tile_rows_ = 1;
  std::int64_t tile_columns_ = 1;
};

}  // namespace

CastReport CastInTiles(const Nest& nest, const Program& program, const CastOptions& options,
                       bool in_order, bool counts) {
  return Walk(nest, program, options, in_order, counts).All();
}

}  // namespace dtypekit::internal
