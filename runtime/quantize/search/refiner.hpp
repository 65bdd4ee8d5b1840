// ScaleRule::kMinError for a plain format: starts from the scales of the ordinary rule, and keeps
// whichever neighbour gives a block less error. Blocks may have any shape.
#ifndef DTYPEKIT_QUANTIZE_SEARCH_REFINER_HPP_
#define DTYPEKIT_QUANTIZE_SEARCH_REFINER_HPP_

#include <vector>

#include "quantize/search/batch.hpp"
#include "quantize/source.hpp"

namespace dtypekit::internal {

class Refiner {
 public:
  // `decoder` is that of the tensor to write. Keeps all references but that to `casts`.
  Refiner(const Source& source, const Decoder& decoder, const Importance& importance, Casts& casts);

  // What one thread works in.
  std::unique_ptr<Batch> MakeBatch() const;
  // For the blocks of whole bands, whose scales and zero points are stored.
  void Refine(std::size_t begin, std::size_t end, Batch& batch, Workspace& workspace) const;

 private:
  // Writes the values and weights of a block from index `at` of the batch on, padded with zeros to
  // `size` of them.
  void Gather(std::size_t block, std::size_t at, std::size_t size, Batch& batch,
              Workspace& workspace) const;
  // From the stored scales, to `count` lanes.
  void Start(std::size_t first, std::size_t count, Batch& batch, Workspace& workspace) const;
  void Choose(std::span<const Candidate> candidates, const Batch& batch) const;
  void Store(std::size_t first, std::size_t count, const Batch& batch, Workspace& workspace) const;
  void RefineLong(std::size_t block, Batch& batch, Workspace& workspace) const;

  const Source& source_;
  const QuantizedTensor& tensor_;
  const Scheme& scheme_;
  const Grid& grid_;
  const Importance& importance_;
  const SearchKernels* kernels_ = nullptr;
  std::size_t block_values_ = 1;
  Levels elements_;
  Levels scales_;
  std::vector<Candidate> candidates_;
  const Program* read_scales_;
  const Program* write_scales_;
  const Program* read_zero_points_ = nullptr;
  const Program* write_zero_points_ = nullptr;
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_SEARCH_REFINER_HPP_
