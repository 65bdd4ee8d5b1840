// The values to quantize, and the checks on a call's buffers.
#ifndef DTYPEKIT_QUANTIZE_SOURCE_HPP_
#define DTYPEKIT_QUANTIZE_SOURCE_HPP_

#include <array>
#include <span>

#include "quantize/decoder.hpp"
#include "quantize/gpu.hpp"

namespace dtypekit::internal {

// A run of float32 or bfloat16 values, at any alignment.
struct Values {
  const std::uint8_t* data;
  bool is_bfloat16;

  const std::uint8_t* At(std::size_t index) const { return data + (index * (is_bfloat16 ? 2 : 4)); }
  Measure Magnitude() const { return is_bfloat16 ? kBfloat16Magnitude : kMagnitude; }
};

// Plain values of a real dtype, or a quantized tensor.
class Source {
 public:
  Source(const void* data, DType dtype, Casts& casts)
      : data_(static_cast<const std::uint8_t*>(data)),
        dtype_(dtype),
        decode_(casts.Get(dtype, DType::kFloat32)) {}
  explicit Source(const Decoder& decoder) : decoder_(&decoder) {}

  DType dtype() const { return dtype_; }
  const Program* decode() const { return decode_; }

  GpuValues ForGpu() const {
    if (decoder_ == nullptr) return {data_, decode_->request.from.part};
    return {nullptr, {}, {decoder_->tensor(), decoder_->scheme()}};
  }

  // Straight from the caller's buffer where it can.
  Values Read(std::size_t begin, std::size_t count, Workspace& workspace) const {
    if (dtype_ == DType::kBfloat16) return {data_ + (2 * begin), true};
    return {ReadFloat32(begin, count, workspace), false};
  }
  // May use all of the workspace.
  const std::uint8_t* ReadFloat32(std::size_t begin, std::size_t count, Workspace& workspace) const;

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
