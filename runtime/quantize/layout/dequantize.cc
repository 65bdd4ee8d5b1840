#include <hwy/cache_control.h>

#include "cast/seed.hpp"
#include "quantize/layout/calls.hpp"

namespace dtypekit::internal {

Status LayoutDequantizer::Check(const QuantizedTensor& src, const void* dst, DType to,
                                const QuantizeOptions& options) {
  Geometry& geometry = context_.geometry;
  Status status = CheckOnCpu(src, options);
  if (status == Status::kSuccess) status = CheckOptions(options);
  if (status == Status::kSuccess) status = Measure(src, &geometry);
  if (status != Status::kSuccess) return status;
  Casts casts(options);
  encode_ = casts.Get(DType::kFloat32, to, Storage::kPacked, options.rounding, options.overflow);
  if (encode_ == nullptr) return casts.status();
  context_.FindCompiledDecoder(*encode_->request.catalog);
  const Buffer written[] = {
      {"dst", dst, dst == nullptr ? 0 : BytesFor(geometry.num_values, encode_->DstElementBits())}};
  status = CheckBuffers(geometry.Buffers(src), written, options.stream);
  return status == Status::kSuccess ? ReadGroups(geometry, &context_.groups) : status;
}

Status LayoutDequantizer::Prepare(const QuantizeOptions& options) {
  seed_ = SeedOf(options);
  first_index_ = options.first_index;
  Casts casts(options);
  return context_.Prepare(casts);
}

bool LayoutDequantizer::IsToFloat32() const {
  return encode_->request.to == Layout{kFormatOf<DType::kFloat32>} &&
         encode_->request.overflow == Overflow::kNonfinite;
}

void LayoutDequantizer::Convert(LayoutReader& reader, std::size_t begin, std::size_t count,
                                std::uint8_t* dst, Workspace& workspace, KernelFn stream) const {
  const bool is_float32 = IsToFloat32();
  if (is_float32 && stream == nullptr) return reader.Read(begin, count, dst);
  const std::size_t bits = encode_->DstElementBits();
  ForEachRun(0, count, [&](std::size_t first, std::size_t length) {
    std::uint8_t* const own = dst + BytesFor(first, bits);
    std::uint8_t* const result = stream != nullptr ? AsBytes(workspace.staged) : own;
    reader.Read(begin + first, length, is_float32 ? result : AsBytes(workspace.values));
    if (!is_float32)
      CastRun(*encode_, workspace.values, 0, result, 0, length, seed_,
              first_index_ + begin + first);
    if (stream != nullptr) StreamBytes(stream, result, own, BytesFor(length, bits));
  });
}

Status DequantizeLayout(const QuantizedTensor& src, std::uint8_t* dst, DType to,
                        const QuantizeOptions& options) {
  LayoutDequantizer dequantizer;
  if (const Status status = dequantizer.Check(src, dst, to, options); status != Status::kSuccess)
    return status;
  const Geometry& geometry = dequantizer.context().geometry;
  if (geometry.num_values == 0) return Status::kSuccess;
  if (dst == nullptr) return Refuse("dst is null");
  // A small tensor would notice the making of a reader.
  const LayoutContext& context = dequantizer.context();
  const QuickDivisor block{static_cast<std::size_t>(geometry.layout->block_size)};
  if (context.decode_blocks != nullptr && dequantizer.IsToFloat32() &&
      geometry.num_values <= Tasks::kMinLength && geometry.num_values % block == 0) {
    context.decode_blocks(context.tensors.data(), 0, geometry.num_values / block, dst);
    return Status::kSuccess;
  }
  if (const Status status = dequantizer.Prepare(options); status != Status::kSuccess) return status;
  const std::size_t bits = dequantizer.encode().DstElementBits();
  const std::size_t size_bytes = BytesFor(geometry.num_values, bits);
  const NamedKernel* stream =
      bits >= 8 && bits <= 32 && size_bytes >= kStreamFromBytes && !IsUntouched(dst, size_bytes)
          ? dequantizer.encode().request.catalog->Find({Op::kStream, 8, 8})
          : nullptr;
  const std::size_t unit = geometry.HasPanels() ? kPanelRows * geometry.columns : kRun;
  Tasks(0, geometry.num_values, unit)
      .Run(Casts(options).options(),
           [&](std::size_t /*task*/, std::size_t begin, std::size_t end, Workspace& workspace) {
             LayoutReader reader(context, workspace);
             dequantizer.Convert(reader, begin, end - begin, dst + BytesFor(begin, bits), workspace,
                                 stream != nullptr ? stream->kernel.fn : nullptr);
             if (stream != nullptr) hwy::FlushStream();
             return CastReport::kNoIndex;
           });
  return Status::kSuccess;
}

}  // namespace dtypekit::internal
