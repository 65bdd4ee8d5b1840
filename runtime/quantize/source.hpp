// The values to quantize, and the checks on a call's buffers.
#ifndef DTYPEKIT_QUANTIZE_SOURCE_HPP_
#define DTYPEKIT_QUANTIZE_SOURCE_HPP_

#include <array>
#include <span>

#include "quantize/decoder.hpp"
#include "quantize/gpu.hpp"

namespace dtypekit::internal {

// Plain values of a real dtype, or a quantized tensor.
class Source {
 public:
  Source(const void* data, DType dtype, Casts& casts)
      : data_(static_cast<const std::uint8_t*>(data)),
        dtype_(dtype),
        decode_(casts.Get(dtype, DType::kFloat32)) {}
  explicit Source(const Decoder& decoder) : decoder_(&decoder) {}

  bool IsBfloat16() const { return dtype_ == DType::kBfloat16; }
  const Program* decode() const { return decode_; }

  GpuValues ForGpu() const {
    if (decoder_ == nullptr) return {data_, decode_->request.from.part};
    return {nullptr, {}, {decoder_->tensor(), decoder_->scheme()}};
  }

  // Straight from the caller's buffer where it can. May use all of the workspace but `staged`.
  Values Read(std::size_t begin, std::size_t count, Workspace& workspace) const;

  // The largest finite magnitude among the first `count` values.
  float MaxMagnitude(std::size_t count, const Kernels& kernels, const CastOptions& options) const;

 private:
  const std::uint8_t* data_ = nullptr;
  DType dtype_ = DType::kFloat32;
  const Program* decode_ = nullptr;
  const Decoder* decoder_ = nullptr;
};

struct Buffer {
  const char* name;
  const void* data;
  std::uint64_t size_bytes;
  bool is_gpu_float = false;
};

// A tensor's elements, scales, zero points, and tensor scale if that lies on a GPU.
std::array<Buffer, 4> BuffersOf(const QuantizedTensor& tensor, const Scheme& scheme);

// None may be null unless it is empty, and none that is written may overlap another. All must
// be within the stream's reach.
Status CheckBuffers(std::span<const Buffer> read, std::span<const Buffer> written,
                    const Stream& stream);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_SOURCE_HPP_
