#include "cast/tensor/tile.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cast/run.hpp"

namespace dtypekit::internal {
namespace {

// Shorter runs are not worth a call.
constexpr std::int64_t kShortRun = 16;

}  // namespace

TileMover::TileMover(int bits, const Catalog* catalog)
    : bits_(bits),
      size_(PaddedBits(bits) / 8),
      transpose_(catalog->Find({Op::kTranspose, PaddedBits(bits), PaddedBits(bits)})),
      strided_(catalog->Find({Op::kStrided, bits, bits})) {
  if (bits % 8 == 0) return;
  unpack_ = &RepackingProgram(bits, Storage::kPacked, Storage::kPadded, catalog);
  pack_ = &RepackingProgram(bits, Storage::kPadded, Storage::kPacked, catalog);
}

void TileMover::CopyElements(Source src, Target dst, std::int64_t rows,
                             std::int64_t columns) const {
  if (columns < kShortRun && columns < rows) {
    src = src.Transposed();
    dst = dst.Transposed();
    std::swap(rows, columns);
  }
  WithElementSize(size_, [=]<std::size_t kSize>() {
    for (std::int64_t row = 0; row < rows; ++row) {
      const Source from = src.At(row, 0);
      const Target to = dst.At(row, 0);
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < columns; ++i)
        std::memcpy(to.At(0, i).data, from.At(0, i).data, kSize);
    }
  });
}

bool TileMover::TryTranspose(Source src, Target dst, std::int64_t rows,
                             std::int64_t columns) const {
  if (transpose_ == nullptr || src.column_stride != size_ || dst.row_stride != size_) return false;
  const auto step = static_cast<std::int64_t>(transpose_->kernel.step);
  if (rows < step || columns < step) return false;
  const std::int64_t whole_rows = rows / step * step;
  const std::int64_t whole_columns = columns / step * step;
  const TransposeParams params{static_cast<std::size_t>(whole_columns), src.row_stride,
                               dst.column_stride};
  transpose_->kernel.fn(
      {&params, src.data, dst.data, static_cast<std::size_t>(whole_rows), nullptr});
  if (columns > whole_columns) {
    CopyElements(src.At(0, whole_columns), dst.At(0, whole_columns), whole_rows,
                 columns - whole_columns);
  }
  if (rows > whole_rows)
    CopyElements(src.At(whole_rows, 0), dst.At(whole_rows, 0), rows - whole_rows, columns);
  return true;
}

void TileMover::Copy(Source src, Target dst, std::int64_t rows, std::int64_t columns) const {
  if (src.column_stride == size_ && dst.column_stride == size_ && columns * size_ >= kShortRun) {
    for (std::int64_t row = 0; row < rows; ++row)
      std::memcpy(dst.At(row, 0).data, src.At(row, 0).data, columns * size_);
    return;
  }
  if (rows > 1 && (TryTranspose(src, dst, rows, columns) ||
                   TryTranspose(src.Transposed(), dst.Transposed(), columns, rows))) {
    return;
  }
  std::int64_t done = 0;
  if (strided_ != nullptr && dst.column_stride == size_ && src.column_stride % size_ == 0 &&
      columns >= kShortRun) {
    const StridedParams params{src.column_stride / size_};
    for (std::int64_t row = 0; row < rows; ++row) {
      done = static_cast<std::int64_t>(
          strided_->kernel.fn({&params, src.At(row, 0).data, dst.At(row, 0).data,
                               static_cast<std::size_t>(columns), nullptr}));
    }
  }
  if (done < columns) CopyElements(src.At(0, done), dst.At(0, done), rows, columns - done);
}

// Follows Copy.
std::int64_t TileMover::GatherCost(const Tile& tile) const {
  constexpr std::int64_t kPerPlane = 15000;
  constexpr std::int64_t kPerRow = 800;
  constexpr std::int64_t kTransposed = 35;
  constexpr std::int64_t kOneByOne = 100;
  const std::int64_t start = kPerPlane / (tile.rows * tile.columns);
  if (IsDense(tile)) return start;
  if (HasDenseRows(tile) && tile.columns * size_ >= kShortRun)
    return start + (kPerRow / tile.columns);
  if (transpose_ == nullptr || tile.row_stride != bits_) return start + kOneByOne;
  const auto step = static_cast<std::int64_t>(transpose_->kernel.step);
  const std::int64_t rest = tile.rows < step ? tile.columns : tile.columns % step;
  return start + kTransposed + ((kOneByOne - kTransposed) * rest / tile.columns);
}

template <class Many, class One>
void TileMover::ForEachPacked(Tile tile, const Many& many, const One& one) const {
  if (tile.row_stride == tile.columns * tile.column_stride) {
    tile.columns *= std::exchange(tile.rows, 1);
  }
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    std::int64_t bit = tile.start + (row * tile.row_stride);
    for (std::int64_t i = row * tile.columns, end = i + tile.columns; i < end;) {
      const bool is_stream = tile.column_stride == bits_ && bit % 8 == 0 && end - i >= kShortRun;
      const std::int64_t count = is_stream ? (end - i) / 8 * 8 : 1;
      is_stream ? many(bit, i, static_cast<std::size_t>(count)) : one(bit, i);
      bit += count * tile.column_stride;
      i += count;
    }
  }
}

void TileMover::Gather(const std::uint8_t* tensor, const Tile& tile, std::uint8_t* dense,
                       std::uint8_t* scratch) const {
  const Target target{dense, tile.columns * size_, size_};
  if (bits_ % 8 == 0) {
    return Copy({tensor + (tile.start / 8), tile.row_stride / 8, tile.column_stride / 8}, target,
                tile.rows, tile.columns);
  }
  if (tile.row_stride == bits_ && tile.column_stride != bits_ && tile.rows >= kShortRun) {
    // Unpacks along the stream, and then transposes the padded values.
    Gather(tensor, {tile.columns, tile.rows, tile.start, tile.column_stride, bits_}, scratch,
           nullptr);
    return Copy({scratch, size_, tile.rows * size_}, target, tile.rows, tile.columns);
  }
  ForEachPacked(
      tile,
      [&](std::int64_t bit, std::int64_t i, std::size_t count) {
        Run(*unpack_, {tensor + (bit / 8), dense + (i * size_), count, 0, 0}, nullptr);
      },
      [=, bits = bits_](std::int64_t bit, std::int64_t i) {
        const std::uint64_t code = ReadBits(tensor, bit, bits);
        if (bits < 8) {
          dense[i] = static_cast<std::uint8_t>(code);
        } else {
          WriteBits(dense, 16 * i, 16, code);
        }
      });
}

void TileMover::Scatter(const std::uint8_t* dense, const Tile& tile, std::uint8_t* tensor) const {
  if (bits_ % 8 == 0) {
    return Copy({dense, tile.columns * size_, size_},
                {tensor + (tile.start / 8), tile.row_stride / 8, tile.column_stride / 8}, tile.rows,
                tile.columns);
  }
  ForEachPacked(
      tile,
      [&](std::int64_t bit, std::int64_t i, std::size_t count) {
        Run(*pack_, {dense + (i * size_), tensor + (bit / 8), count, 0, 0}, nullptr);
      },
      [=, bits = bits_](std::int64_t bit, std::int64_t i) {
        WriteBits(tensor, bit, bits, bits < 8 ? dense[i] : ReadBits(dense, 16 * i, 16));
      });
}

}  // namespace dtypekit::internal
