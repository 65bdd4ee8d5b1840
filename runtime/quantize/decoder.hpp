// Reads a quantized tensor, a run at a time.
#ifndef DTYPEKIT_QUANTIZE_DECODER_HPP_
#define DTYPEKIT_QUANTIZE_DECODER_HPP_

#include <optional>

#include "quantize/scheme.hpp"
#include "quantize/work.hpp"

namespace dtypekit::internal {

// Runs start at a multiple of 8 elements, and so at a byte.
class Decoder {
 public:
  // Keeps both references. Usable if casts.status() is still good afterwards.
  Decoder(const QuantizedTensor& tensor, const Scheme& scheme, Casts& casts);

  // Writes float32 values. Leaves the workspace's `source` and `restored` alone.
  void Decode(std::size_t begin, std::size_t count, std::uint8_t* dst, Workspace& workspace) const;

  // Puts a run's factors under `params` in the workspace.
  Cells LoadFactors(const block_scale::Params& params, std::size_t begin, std::size_t count,
                    Workspace& workspace) const;
  // These two hold zero points within the elements' range.
  void LoadZeroPoints(Cells& cells, std::size_t begin, std::size_t count,
                      Workspace& workspace) const;
  const std::int64_t* LoadWideZeroPoints(std::size_t begin, std::size_t count,
                                         Workspace& workspace) const;

  // If all blocks follow each other and have 2^shift elements, that shift.
  std::optional<int> BlockShift() const;
  // For scales that are bare exponents, of blocks that the kernels for those take.
  std::optional<Exponents> AsExponents() const;

  const QuantizedTensor& tensor() const { return tensor_; }
  const Scheme& scheme() const { return scheme_; }
  const Grid& grid() const { return grid_; }
  const Kernels& kernels() const { return kernels_; }

 private:
  const QuantizedTensor& tensor_;
  const Scheme& scheme_;
  Grid grid_;
  Kernels kernels_;
  block_scale::Params steps_;
  const Program* scales_ = nullptr;
  const Program* elements_ = nullptr;
  const Program* zero_points_ = nullptr;
  const Program* wide_zero_points_ = nullptr;
  const Program* wide_elements_ = nullptr;  // where float32 cannot hold their differences
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_DECODER_HPP_
