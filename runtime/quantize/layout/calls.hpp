// The library's calls, for a format with a layout. They need the default floating-point state.
#ifndef DTYPEKIT_QUANTIZE_LAYOUT_CALLS_HPP_
#define DTYPEKIT_QUANTIZE_LAYOUT_CALLS_HPP_

#include "quantize/layout/reader.hpp"
#include "quantize/source.hpp"

namespace dtypekit::internal {

// `read` are the source's buffers.
Status QuantizeLayout(const Source& source, std::span<const Buffer> read,
                      const QuantizedTensor& dst, const QuantizeOptions& options, Casts& casts,
                      QuantizeReport* report);

// Dequantizes stretches of one tensor to one dtype.
class LayoutDequantizer {
 public:
  // Checks all but the destination, which may be null. The context's `decode_blocks` then works.
  Status Check(const QuantizedTensor& src, const void* dst, DType to,
               const QuantizeOptions& options);
  // After Check, for readers.
  Status Prepare(const QuantizeOptions& options);

  const LayoutContext& context() const { return context_; }
  const Program& encode() const { return *encode_; }
  // If so, the values need no cast.
  bool IsToFloat32() const;

  // `dst` is where the value `begin` goes. Uses `values` and `staged` of the workspace.
  void Convert(LayoutReader& reader, std::size_t begin, std::size_t count, std::uint8_t* dst,
               Workspace& workspace, KernelFn stream = nullptr) const;

 private:
  LayoutContext context_;
  const Program* encode_ = nullptr;
  std::uint64_t seed_ = 0;
  std::uint64_t first_index_ = 0;
};

Status DequantizeLayout(const QuantizedTensor& src, std::uint8_t* dst, DType to,
                        const QuantizeOptions& options);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_LAYOUT_CALLS_HPP_
