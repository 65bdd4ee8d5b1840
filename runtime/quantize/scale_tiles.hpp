// Scales that are stored in tiles. All other code sees them row-major, in a buffer of their own.
#ifndef DTYPEKIT_QUANTIZE_SCALE_TILES_HPP_
#define DTYPEKIT_QUANTIZE_SCALE_TILES_HPP_

#include <vector>

#include "dtypekit/quantize.hpp"
#include "quantize/buffers.hpp"

namespace dtypekit::internal {

inline bool HasScaleTiles(const QuantizedTensor& tensor) {
  return tensor.format != nullptr && tensor.format->scale_tiles.rows != 0;
}

class TiledScales {
 public:
  // Checks the description. The matrix of scales has the last axis as its columns.
  Status Measure(const QuantizedTensor& tensor, const Registry* registry);
  // As SizesOf gives them: the scales are a padded matrix.
  const QuantizedSizes& sizes() const { return sizes_; }

  // Checks that the stored scales overlap none of `others`, and gives the same tensor with
  // row-major scales that this holds.
  Status MakePlain(std::span<const Buffer> others, QuantizedTensor* plain);
  // Between the two buffers of scales.
  void Load(std::size_t first_row, std::size_t num_rows);
  void Load() { Load(0, rows_); }
  void Store() const;

 private:
  template <class Copy>
  void ForEachPiece(std::size_t first_row, std::size_t num_rows, const Copy& copy) const;

  QuantizedTensor tensor_;
  QuantizedSizes sizes_;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::vector<std::uint8_t> plain_;
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_SCALE_TILES_HPP_
