#include "quantize/source.hpp"

#include <bit>
#include <vector>

#include "engine/gpu.hpp"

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

float Source::MaxMagnitude(std::size_t count, const Kernels& kernels,
                           const CastOptions& options) const {
  const Tasks tasks(0, count, kRun);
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

Status CheckBuffers(std::span<const Buffer> read, std::span<const Buffer> written,
                    const Stream& stream) {
  const auto address = [](const Buffer& buffer) {
    return reinterpret_cast<std::uintptr_t>(buffer.data);
  };
  for (const std::span<const Buffer> side : {read, written}) {
    for (const Buffer& a : side) {
      if (a.size_bytes == 0) continue;
      if (a.data == nullptr) return Fail(Status::kInvalidArgument, "{} is null", a.name);
      if (a.is_gpu_float && (!stream.IsGpu() || address(a) % sizeof(float) != 0)) {
        return Fail(Status::kInvalidArgument, "{} needs a GPU's stream, and a float's alignment",
                    a.name);
      }
      if (const Status status = CheckSide(stream, a.name, a.data); status != Status::kSuccess)
        return status;
      for (const Buffer& b : written) {
        if (&a != &b && b.size_bytes != 0 && address(a) < address(b) + b.size_bytes &&
            address(b) < address(a) + a.size_bytes) {
          return Fail(Status::kOverlap, "{} and {} overlap", a.name, b.name);
        }
      }
    }
  }
  return Status::kSuccess;
}

}  // namespace dtypekit::internal
