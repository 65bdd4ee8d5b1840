// Short rows that end in a partial block would each be work of their own. Padded with zeros to
// whole blocks, they are one long row with the same scales, which the fastest kernels take.
#ifndef DTYPEKIT_QUANTIZE_RAGGED_HPP_
#define DTYPEKIT_QUANTIZE_RAGGED_HPP_

#include <optional>

#include "quantize/work.hpp"

namespace dtypekit::internal {

// Indices and counts are those of the padded tensor, and multiples of RunLength() unless they
// reach its end. Its elements take at least a byte each.
class RaggedRows {
 public:
  // Empty unless padding pays.
  static std::optional<RaggedRows> Of(const QuantizedTensor& tensor, const Scheme& scheme,
                                      Casts& casts);

  // Has no data. What would lie there passes through the workspace.
  const QuantizedTensor& padded() const { return padded_; }
  // The longest run of whole rows that fills whole bytes.
  std::size_t RunLength() const { return run_length_; }
  // The same place or count in the tensor itself.
  std::size_t Unpadded(std::size_t index) const { return index / padded_row_ * row_; }

  // For values of `size` bytes.
  void Pad(const void* src, std::size_t size, std::size_t count, void* dst) const;
  void Unpad(const void* src, std::size_t size, std::size_t count, void* dst) const;

  // Between the tensor's data and the workspace's `padded_codes`.
  void LoadCodes(std::size_t begin, std::size_t count, Workspace& workspace) const;
  void StoreCodes(std::size_t begin, std::size_t count, Workspace& workspace) const;

 private:
  QuantizedTensor padded_;
  std::uint8_t* data_ = nullptr;
  std::size_t element_bytes_ = 1;
  std::size_t row_ = 0;
  std::size_t padded_row_ = 0;
  std::size_t run_length_ = 0;
  const Shortcuts* shortcuts_ = nullptr;
  const Program* unpack_ = nullptr;  // both null unless the tensor is packed
  const Program* pack_ = nullptr;
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_RAGGED_HPP_
