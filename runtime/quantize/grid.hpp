// Which scale each element of a tensor has.
#ifndef DTYPEKIT_QUANTIZE_GRID_HPP_
#define DTYPEKIT_QUANTIZE_GRID_HPP_

#include <algorithm>
#include <cstddef>

#include "common/divide_up.hpp"
#include "dtypekit/quantize.hpp"

namespace dtypekit::internal {

// Consecutive elements of one row, whose blocks have consecutive scales. Or several whole rows that
// have the same scales.
struct Piece {
  std::size_t offset;  // from the first element asked for
  std::size_t length;  // in each row
  std::size_t first_scale;
  std::size_t phase;  // elements of the first block that come before it
  std::size_t num_rows = 1;
};

// A tensor's axes, merged wherever that leaves the blocks as they are. Whole blocks along the
// last axis become one long row.
class Grid {
 public:
  Grid() = default;
  // SizesOf must have accepted `tensor`, and it must not be empty.
  explicit Grid(const QuantizedTensor& tensor);

  bool IsOneRow() const { return rank_ == 1; }
  std::size_t NumElements() const { return num_elements_; }
  std::size_t NumScales() const { return num_scales_; }
  // The innermost axis comes first.
  int Rank() const { return rank_; }
  std::size_t Size(int axis) const { return sizes_[axis]; }
  std::size_t Extent(int axis) const { return block_[axis]; }
  std::size_t ScaleStride(int axis) const { return scale_strides_[axis]; }
  // A block's extent within a row.
  std::size_t BlockLength() const { return block_[0]; }
  // A *band* is the shortest stretch of elements that shares no block with the rest.
  std::size_t BandLength() const { return band_length_; }
  std::size_t ScalesPerBand() const { return scales_per_band_; }

  // From `begin` on, the scale changes only at multiples of this.
  std::size_t Granularity(std::size_t begin) const {
    const std::size_t edges = begin | block_[0] | (IsOneRow() ? 0 : sizes_[0]);
    return edges & (0 - edges);
  }

  // The first piece of a stretch.
  Piece PieceAt(std::size_t begin, std::size_t count) const {
    const std::size_t row = IsOneRow() ? 0 : begin / sizes_[0];
    const std::size_t column = begin - (row * sizes_[0]);
    const bool has_rows = column == 0 && count >= 2 * sizes_[0];
    return {0, std::min(count, sizes_[0] - column), FirstScaleOf(row) + (column / block_[0]),
            column % block_[0], has_rows ? std::min(count / sizes_[0], RowsLike(row)) : 1};
  }

  template <class Visit>
  void ForEachPiece(std::size_t begin, std::size_t count, const Visit& visit) const {
    for (std::size_t done = 0; done < count;) {
      Piece piece = PieceAt(begin + done, count - done);
      piece.offset = done;
      visit(piece);
      done += piece.length * piece.num_rows;
    }
  }

  // Whether all the rows that a stretch touches have the same scales. There must be several rows.
  bool RowsShareScales(std::size_t begin, std::size_t count) const {
    const std::size_t row = begin / sizes_[0];
    return begin + count <= (row + RowsLike(row)) * sizes_[0];
  }

 private:
  // How many rows, from this one on, have its scales.
  std::size_t RowsLike(std::size_t row) const {
    const std::size_t index = row % sizes_[1];
    return std::min(block_[1] - (index % block_[1]), sizes_[1] - index);
  }

  std::size_t FirstScaleOf(std::size_t row) const {
    std::size_t index = 0;
    for (int axis = 1; axis < rank_; row /= sizes_[axis++]) {
      index += row % sizes_[axis] / block_[axis] * scale_strides_[axis];
    }
    return index;
  }

  int rank_ = 1;
  std::size_t sizes_[kMaxRank + 1] = {1};
  std::size_t block_[kMaxRank + 1] = {1};
  std::size_t scale_strides_[kMaxRank + 1] = {};
  std::size_t num_elements_ = 1;
  std::size_t num_scales_ = 1;
  std::size_t band_length_ = 1;
  std::size_t scales_per_band_ = 1;
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_GRID_HPP_
