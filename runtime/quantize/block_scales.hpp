// Finds scales and zero points from the data.
#ifndef DTYPEKIT_QUANTIZE_BLOCK_SCALES_HPP_
#define DTYPEKIT_QUANTIZE_BLOCK_SCALES_HPP_

#include <vector>

#include "quantize/decoder.hpp"

namespace dtypekit::internal {

// How far consecutive blocks reach, as the bits of float32 magnitudes.
struct Extents {
  std::size_t first_scale = 0;
  std::vector<std::int32_t> highs;
  std::vector<std::int32_t> lows;  // only for ScaleRule::kMinMax

  void Merge(const Extents& other);
};

class ScaleFinder {
 public:
  // `decoder` is that of the tensor whose scales to find. Keeps that reference.
  ScaleFinder(const Decoder& decoder, Casts& casts);

  // For the blocks of whole bands.
  void Reset(std::size_t begin, std::size_t end, Extents& extents) const;
  // Takes in one run of those bands.
  void Scan(const Values& values, std::size_t begin, std::size_t count, Extents& extents,
            Workspace& workspace) const;
  // Writes their scales and zero points, and uses up `extents`.
  void Store(Extents& extents, Workspace& workspace) const;

 private:
  // `values` start with the piece's, and `available` of them may be read.
  void Raise(Measure measure, Values values, std::size_t available, const Piece& piece,
             std::int32_t* maxima, Workspace& workspace) const;
  Values FoldRows(Measure measure, const Values& values, const Piece& piece,
                  Workspace& workspace) const;
  void StoreZeroPoints(const std::int32_t* lows, std::size_t first, std::size_t count,
                       Workspace& workspace) const;

  const QuantizedTensor& tensor_;
  const Scheme& scheme_;
  const Grid& grid_;
  Kernels kernels_;
  const Program* narrow_ratios_ = nullptr;  // to their precision and back, if that is lower
  const Program* widen_ratios_ = nullptr;
  const Program* encode_ = nullptr;
  const Program* decode_ = nullptr;
  const Program* encode_zero_points_ = nullptr;
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_BLOCK_SCALES_HPP_
