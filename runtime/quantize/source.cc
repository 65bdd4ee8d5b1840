#include "quantize/source.hpp"

#include <bit>
#include <cstring>
#include <vector>

namespace dtypekit::internal {

Values Source::Read(std::size_t begin, std::size_t count, Workspace& workspace) const {
  if (decoder_ == nullptr && (dtype_ == DType::kFloat32 || IsBfloat16()))
    return Values{data_, IsBfloat16()}.From(begin);
  if (workspace.source_begin != begin) {
    workspace.source_begin = begin;
    if (decoder_ != nullptr) {
      decoder_->Decode(decoder_->CodesAt(begin), begin, count, AsBytes(workspace.source), workspace,
                       workspace.source_steps);
    } else {
      CastRun(*decode_, data_, begin, workspace.source, 0, count);
    }
  }
  return {AsBytes(workspace.source), false};
}

void Source::Copy(std::size_t begin, std::size_t count, float* dst, Workspace& workspace) const {
  if (decoder_ == nullptr && decode_->SrcElementBits() % 8 == 0)
    return CastRun(*decode_, data_, begin, dst, 0, count);
  // These can only be read from the start of a byte. Short stretches read little more than that.
  while (count > 0) {
    const std::size_t first = begin / kMaxStep * kMaxStep;
    const std::size_t length = std::min(count, first + kRun - begin);
    const std::size_t read = std::min(DivideUp(begin + length, kMaxStep) * kMaxStep, size_) - first;
    workspace.ForgetSource();
    std::memcpy(dst, Read(first, read, workspace).From(begin - first).data, length * sizeof(float));
    begin += length;
    count -= length;
    dst += length;
  }
  workspace.ForgetSource();
}

float Source::MaxMagnitude(const Kernels& kernels, const CastOptions& options) const {
  const Tasks tasks(0, size_, kRun);
  std::vector<std::int32_t> maxima(tasks.size() + 1);
  const auto measure = kernels.loops->max_finite_magnitude[IsBfloat16() ? 1 : 0];
  tasks.Run(options,
            [&](std::size_t task, std::size_t first, std::size_t end, Workspace& workspace) {
              return ForEachRun(first, end, [&](std::size_t begin, std::size_t n) {
                maxima[task] = std::max(maxima[task], measure(Read(begin, n, workspace).data, n));
              });
            });
  return std::bit_cast<float>(std::ranges::max(maxima));
}

std::array<Buffer, 4> BuffersOf(const QuantizedTensor& tensor, const Scheme& scheme) {
  const QuantizedSizes& sizes = scheme.sizes;
  return {{{"data", tensor.data, sizes.data_bytes},
           {"scales", tensor.scales, sizes.scale_bytes},
           {"zero_points", tensor.zero_points,
            scheme.zero_point == nullptr ? 0 : sizes.zero_point_bytes},
           {"gpu_tensor_scale", tensor.gpu_tensor_scale,
            tensor.gpu_tensor_scale == nullptr ? 0 : sizeof(float), true}}};
}

}  // namespace dtypekit::internal
