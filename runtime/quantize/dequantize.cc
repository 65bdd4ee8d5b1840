#include <hwy/cache_control.h>

#include "cast/seed.hpp"
#include "dtypekit/quantize.hpp"
#include "engine/gpu.hpp"
#include "quantize/dequantizer.hpp"
#include "quantize/layout/calls.hpp"
#include "quantize/ragged.hpp"
#include "quantize/scale_tiles.hpp"
#include "quantize/source.hpp"

namespace dtypekit {
namespace internal {
namespace {

Status DequantizeTo(const QuantizedTensor& src, std::uint8_t* dst, DType to,
                    const QuantizeOptions& unseeded) {
  const QuantizeOptions options = Seeded(unseeded);
  Scheme scheme;
  Casts casts(options);
  const Program* encode = nullptr;
  if (const Status status = PrepareToDequantize(src, to, options, casts, &scheme, &encode);
      status != Status::kSuccess)
    return status;
  const std::size_t count = scheme.sizes.num_elements;
  const Buffer written[] = {{"dst", dst, BytesFor(count, encode->dst_bits)}};
  const Status status = CheckBuffers(BuffersOf(src, scheme), written, options.stream);
  if (status != Status::kSuccess || count == 0) return status;
  if (options.stream.IsGpu()) {
    Gpu().Dequantize(options.stream,
                     {{src, scheme}, dst, &encode->request, options.seed, options.first_index});
    return status;
  }

  // Both of the next two pass the result through the workspace.
  const std::size_t bits = encode->dst_bits;
  const bool can_stage = bits >= 8 && bits <= 32;
  const std::optional<RaggedRows> rows =
      can_stage && encode->noise == nullptr ? RaggedRows::Of(src, scheme, casts) : std::nullopt;
  const NamedKernel* stream =
      can_stage && written[0].size_bytes + scheme.sizes.data_bytes >= kStreamFromBytes &&
              !IsUntouched(dst, written[0].size_bytes)
          ? encode->request.catalog->Find({Op::kStream, 8, 8})
          : nullptr;
  Dequantizer dequantizer(rows ? rows->padded() : src, scheme, *encode, options, casts);
  if (casts.status() == Status::kSuccess) dequantizer.ChooseShortcut(false, casts);
  if (casts.status() != Status::kSuccess) return casts.status();

  const Decoder& decoder = dequantizer.decoder();
  const std::size_t length = rows ? rows->RunLength() : kRun;
  Tasks(0, decoder.grid().NumElements(), length)
      .Run(casts.options(), [&](std::size_t /*task*/, std::size_t first, std::size_t end,
                                Workspace& workspace) {
        std::uint8_t* const staged = AsBytes(workspace.staged);
        const auto convert = [&](std::size_t begin, std::size_t n) {
          if (rows) {
            rows->LoadCodes(begin, n, workspace);
            dequantizer.Convert(AsBytes(workspace.padded_codes), begin, n, staged, workspace);
            return rows->Unpad(staged, bits / 8, n, dst + BytesFor(rows->Unpadded(begin), bits));
          }
          std::uint8_t* const own = dst + BytesFor(begin, bits);
          dequantizer.Convert(decoder.CodesAt(begin), begin, n, stream != nullptr ? staged : own,
                              workspace);
          if (stream != nullptr) StreamBytes(stream->kernel.fn, staged, own, BytesFor(n, bits));
        };
        ForEachRun(first, end, convert, length);
        if (stream != nullptr) hwy::FlushStream();
        return CastReport::kNoIndex;
      });
  return Status::kSuccess;
}

Status DequantizeAny(const QuantizedTensor& src, std::uint8_t* dst, DType to,
                     const QuantizeOptions& options) {
  if (HasLayout(src)) return DequantizeLayout(src, dst, to, options);
  if (!HasScaleTiles(src)) return DequantizeTo(src, dst, to, options);
  TiledScales tiled;
  QuantizedTensor plain;
  Status status = CheckOnCpu(src, options);
  if (status == Status::kSuccess) status = tiled.Measure(src, options.registry);
  if (status == Status::kSuccess) status = tiled.MakePlain({}, &plain);
  if (status != Status::kSuccess) return status;
  tiled.Load();
  return DequantizeTo(plain, dst, to, options);
}

}  // namespace

Status PrepareToDequantize(const QuantizedTensor& src, DType to, const QuantizeOptions& options,
                           Casts& casts, Scheme* scheme, const Program** encode) {
  const QuantizeOptions given{
      .scale_rule = ScaleRule::kGiven, .overflow = options.overflow, .registry = options.registry};
  if (const Status status = MakeScheme(src, to, given, scheme); status != Status::kSuccess)
    return status;
  *encode = casts.Get(DType::kFloat32, to, Storage::kPacked, options.rounding, options.overflow);
  if (*encode != nullptr) LimitValuesFor((*encode)->request.to.part, options.overflow, *scheme);
  return casts.status();
}

}  // namespace internal

Status Dequantize(const QuantizedTensor& src, void* dst, DType to,
                  const QuantizeOptions& options) noexcept {
  return internal::InDefaultFloatState([&] {
    return internal::Guarded(
        [&] { return internal::DequantizeAny(src, internal::AsBytes(dst), to, options); });
  });
}

}  // namespace dtypekit
