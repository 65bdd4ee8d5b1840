// The values to quantize.
#ifndef DTYPEKIT_QUANTIZE_SOURCE_HPP_
#define DTYPEKIT_QUANTIZE_SOURCE_HPP_

#include <array>
#include <span>

#include "quantize/buffers.hpp"
#include "quantize/decoder.hpp"
#include "quantize/gpu.hpp"

namespace dtypekit::internal {

// Plain values of a real dtype, or a quantized tensor.
class Source {
 public:
  Source(const void* data, DType dtype, std::size_t size, Casts& casts)
      : data_(static_cast<const std::uint8_t*>(data)),
        dtype_(dtype),
        size_(size),
        decode_(casts.Get(dtype, DType::kFloat32)) {}
  explicit Source(const Decoder& decoder)
      : size_(decoder.grid().NumElements()), decoder_(&decoder) {}

  DType dtype() const { return dtype_; }
  bool IsBfloat16() const { return dtype_ == DType::kBfloat16; }
  const Program* decode() const { return decode_; }

  // Null unless the values are aligned float32 already.
  const float* AsFloats() const {
    const bool is_aligned = reinterpret_cast<std::uintptr_t>(data_) % alignof(float) == 0;
    return dtype_ == DType::kFloat32 && is_aligned ? reinterpret_cast<const float*>(data_)
                                                   : nullptr;
  }

  GpuValues ForGpu() const {
    if (decoder_ == nullptr) return {data_, decode_->request.from.part};
    return {nullptr, {}, {decoder_->tensor(), decoder_->scheme()}};
  }

  // Straight from the caller's buffer where it can. May use all of the workspace but `staged`.
  Values Read(std::size_t begin, std::size_t count, Workspace& workspace) const;

  // Any stretch, as float32. May use all of the workspace but `staged` and `restored`.
  void Copy(std::size_t begin, std::size_t count, float* dst, Workspace& workspace) const;

  // The largest finite one.
  float MaxMagnitude(const Kernels& kernels, const CastOptions& options) const;

 private:
  const std::uint8_t* data_ = nullptr;
  DType dtype_ = DType::kFloat32;
  std::size_t size_;
  const Program* decode_ = nullptr;
  const Decoder* decoder_ = nullptr;
};

// A tensor's elements, scales, zero points, and tensor scale if that lies on a GPU.
std::array<Buffer, 4> BuffersOf(const QuantizedTensor& tensor, const Scheme& scheme);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_SOURCE_HPP_
