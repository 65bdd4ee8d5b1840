// Reads a quantized tensor, a run at a time.
#ifndef DTYPEKIT_QUANTIZE_DECODER_HPP_
#define DTYPEKIT_QUANTIZE_DECODER_HPP_

#include "quantize/cells.hpp"

namespace dtypekit::internal {

// Runs start at a multiple of 8 elements, and so at a byte.
class Decoder {
 public:
  // Keeps both references. Usable if casts.status() is still good afterwards.
  Decoder(const QuantizedTensor& tensor, const Scheme& scheme, Casts& casts);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  // Where the tensor has the element `begin`.
  std::uint8_t* CodesAt(std::size_t begin) const {
    return AsBytes(tensor_.data) + BytesFor(begin, elements_->src_bits);
  }

  // Writes the float32 values of `codes`, which stand for the elements from `begin` on. Of the
  // workspace it uses `values` and `wide`.
  void Decode(const std::uint8_t* codes, std::size_t begin, std::size_t count, std::uint8_t* dst,
              Workspace& workspace, CellBuffers& buffers) const;

  const QuantizedTensor& tensor() const { return tensor_; }
  const Scheme& scheme() const { return scheme_; }
  const Grid& grid() const { return grid_; }
  const CellReader& steps() const { return steps_; }
  const Kernels& kernels() const { return steps_.kernels(); }

 private:
  const QuantizedTensor& tensor_;
  const Scheme& scheme_;
  Grid grid_;
  CellReader steps_;
  const Program* elements_ = nullptr;
  const Program* wide_elements_ = nullptr;  // where float32 cannot hold their differences
};

// A zero point of Cells, for elements of 32 bits.
inline std::int64_t WideZeroPoint(const Format& element, const Cells& cells, std::size_t index) {
  const std::int32_t bits = cells.zero_points[index >> cells.shift];
  return element.is_signed ? std::int64_t{bits} : static_cast<std::uint32_t>(bits);
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_DECODER_HPP_
