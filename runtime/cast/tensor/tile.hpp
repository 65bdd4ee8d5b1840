// Moves a two-dimensional tile between a strided tensor and a dense buffer.
#ifndef DTYPEKIT_CAST_TENSOR_TILE_HPP_
#define DTYPEKIT_CAST_TENSOR_TILE_HPP_

#include <cstddef>
#include <cstdint>

#include "cast/program.hpp"

namespace dtypekit::internal {

// Where a tile lies in a tensor, in bits.
struct Tile {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t start;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

// Calls `visit` with an element's size in bytes as a template argument.
template <class Visit>
void WithElementSize(std::ptrdiff_t size, const Visit& visit) {
  switch (size) {
    case 1: return visit.template operator()<1>();
    case 2: return visit.template operator()<2>();
    case 4: return visit.template operator()<4>();
    case 8: return visit.template operator()<8>();
    default: return visit.template operator()<16>();
  }
}

// For elements of one width. The dense buffer has them padded.
class TileMover {
 public:
  TileMover(int bits, const Catalog* catalog);

  std::int64_t ElementBytes() const { return size_; }
  // Whether each row is as a dense buffer would have it, and whether the whole tile is.
  bool HasDenseRows(const Tile& tile) const {
    return bits_ % 8 == 0 && tile.column_stride == bits_;
  }
  bool IsDense(const Tile& tile) const {
    return HasDenseRows(tile) && (tile.rows == 1 || tile.row_stride == tile.columns * bits_);
  }

  // Roughly, in cycles for 100 elements of whole bytes, if the tile is all of a plane.
  std::int64_t GatherCost(const Tile& tile) const;

  // `scratch` is as large as `dense`, unless the tile has one row.
  void Gather(const std::uint8_t* tensor, const Tile& tile, std::uint8_t* dense,
              std::uint8_t* scratch) const;
  void Scatter(const std::uint8_t* dense, const Tile& tile, std::uint8_t* tensor) const;

 private:
  // A side of a copy, in bytes.
  template <class Byte>
  struct Matrix {
    Byte* data;
    std::ptrdiff_t row_stride;
    std::ptrdiff_t column_stride;

    Matrix At(std::int64_t row, std::int64_t column) const {
      return {data + (row * row_stride) + (column * column_stride), row_stride, column_stride};
    }
    Matrix Transposed() const { return {data, column_stride, row_stride}; }
  };
  using Source = Matrix<const std::uint8_t>;
  using Target = Matrix<std::uint8_t>;

  void Copy(Source src, Target dst, std::int64_t rows, std::int64_t columns) const;
  bool TryTranspose(Source src, Target dst, std::int64_t rows, std::int64_t columns) const;
  void CopyElements(Source src, Target dst, std::int64_t rows, std::int64_t columns) const;
  // Calls many(bit, index, count) for the stretches of a packed tile that fill whole bytes, and
  // one(bit, index) for each other value.
  template <class Many, class One>
  void ForEachPacked(Tile tile, const Many& many, const One& one) const;

  int bits_;
  std::ptrdiff_t size_;
  const NamedKernel* transpose_;
  const NamedKernel* strided_;
  const Program* unpack_ = nullptr;
  const Program* pack_ = nullptr;
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_TENSOR_TILE_HPP_
