// Reads the stored scales and zero points of a run, and lays them out as Cells.
#ifndef DTYPEKIT_QUANTIZE_CELLS_HPP_
#define DTYPEKIT_QUANTIZE_CELLS_HPP_

#include <optional>

#include "quantize/scheme.hpp"
#include "quantize/work.hpp"

namespace dtypekit::internal {

class CellReader {
 public:
  // `params` make factors of the scales. Keeps the first two references. Usable if casts.status()
  // is still good afterwards.
  CellReader(const QuantizedTensor& tensor, const Grid& grid, const Scheme& scheme,
             const block_scale::Params& params, bool wants_reciprocals, Casts& casts);

  // The result lies in `buffers`, which must serve no other reader.
  Cells Read(std::size_t begin, std::size_t count, CellBuffers& buffers) const;

  // If all blocks follow each other and have 2^shift elements, that shift.
  std::optional<int> BlockShift() const;
  // For scales that are bare exponents, of blocks that the kernels for those take.
  std::optional<Exponents> AsExponents() const;

  const block_scale::Params& params() const { return params_; }
  const Kernels& kernels() const { return kernels_; }

  // So that Read never allocates.
  void Reserve(CellBuffers& buffers) const;

 private:
  void Resize(std::size_t size, CellArrays& arrays) const;
  void Decode(std::size_t first_scale, std::size_t count, CellBuffers& buffers) const;
  void Spread(const Piece& piece, int shift, std::size_t end_scale, CellBuffers& buffers) const;
  Cells CellsOf(const CellArrays& arrays, int shift, const FactorRange& range) const;

  const QuantizedTensor& tensor_;
  const Grid& grid_;
  Format element_;
  Format scale_;
  block_scale::Params params_;
  bool has_reciprocals_ = false;
  Kernels kernels_;
  const Program* scales_ = nullptr;
  const Program* zero_points_ = nullptr;
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_CELLS_HPP_
