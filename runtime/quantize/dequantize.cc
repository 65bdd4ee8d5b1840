#include <hwy/cache_control.h>

#include <numeric>

#include "cast/seed.hpp"
#include "dtypekit/quantize.hpp"
#include "engine/gpu.hpp"
#include "quantize/ragged.hpp"
#include "quantize/source.hpp"

namespace dtypekit {
namespace internal {
namespace {

constexpr Format kBfloat16 = kFormatOf<DType::kBfloat16>;

class Dequantizer {
 public:
  // Keeps all references but that to `casts`.
  Dequantizer(const QuantizedTensor& tensor, const Scheme& scheme, const Program& encode,
              const QuantizeOptions& options, Casts& casts)
      : tensor_(tensor),
        scheme_(scheme),
        encode_(encode),
        options_(options),
        decoder_(tensor, scheme, casts) {}

  const Decoder& decoder() const { return decoder_; }

  void ChooseShortcut(Casts& casts) {
    const Format& element = scheme_.ElementFormat();
    if (decoder_.kernels().shortcuts == nullptr) return;
    const bool has_table = element.width_bits == 4 && tensor_.storage == Storage::kPacked &&
                           scheme_.ScaleFormat().width_bits == 8 && scheme_.zero_point == nullptr &&
                           (encode_.dst_bits == 16 || encode_.dst_bits == 32) &&
                           encode_.noise == nullptr;
    block_shift_ = decoder_.steps().BlockShift().value_or(0);
    if (has_table && block_shift_ >= 4 && scheme_.sizes.num_elements >= kRun)
      return FillTable(casts);

    if (encode_.request.to.part != kBfloat16 || encode_.dst_bits != 16 ||
        encode_.request.overflow != Overflow::kNonfinite || !IsLossless(element, kBfloat16)) {
      return;
    }
    exponents_ = decoder_.steps().AsExponents();
    if (!exponents_) return;
    exponents_->lowest_code =
        exponents_->unit_code + kBfloat16.MinExponent() - SmallestExponent(element);
    exponents_->highest_code =
        std::min(exponents_->highest_code,
                 exponents_->unit_code + kBfloat16.MaxExponent() - element.MaxExponent());
    to_bfloat16_ = casts.Get(tensor_.dtype, DType::kBfloat16, tensor_.storage);
    constexpr KernelId kSignedBytes{Op::kDecodeLanes, 8, 16,
                                    static_cast<int>(LaneDecoding::kSigned)};
    if (to_bfloat16_ != nullptr && to_bfloat16_->stages.size() == 1 &&
        to_bfloat16_->stages.front().id == kSignedBytes)
      lanes_ = static_cast<const TableParams*>(to_bfloat16_->stages.front().kernel.params);
  }

  // `codes` and `dst` are those of the element `begin`.
  void Convert(const std::uint8_t* codes, std::size_t begin, std::size_t count, std::uint8_t* dst,
               Workspace& workspace) const {
    const std::size_t whole = count / kMaxStep * kMaxStep;
    if (TryShortcut(codes, begin, whole, dst, workspace)) {
      codes += BytesFor(whole, StorageBits(scheme_.element->layout, tensor_.storage));
      dst += BytesFor(whole, encode_.DstElementBits());
      begin += whole;
      count -= whole;
    }
    if (count == 0) return;
    if (encode_.request.to == Layout{kFloat32} &&
        encode_.request.overflow == Overflow::kNonfinite) {
      return decoder_.Decode(codes, begin, count, dst, workspace, workspace.steps);
    }
    decoder_.Decode(codes, begin, count, AsBytes(workspace.restored), workspace, workspace.steps);
    CastRun(encode_, workspace.restored, 0, dst, 0, count, options_.seed,
            options_.first_index + begin);
  }

 private:
  // Dequantizes every element under each scale that occurs, in the ordinary way.
  void FillTable(Casts& casts) {
    std::uint8_t lowest = 0;
    std::uint8_t highest = 255;
    if (scheme_.sizes.num_scales <= 16 * kRun) {
      std::swap(lowest, highest);
      for (const std::uint8_t code : std::span(AsBytes(tensor_.scales), scheme_.sizes.num_scales)) {
        lowest = std::min(lowest, code);
        highest = std::max(highest, code);
      }
    }
    const std::size_t num_rows = highest - lowest + 1;
    std::uint64_t elements[256];
    std::uint8_t scales[256];
    std::fill_n(elements, num_rows, 0xFEDCBA9876543210);
    std::iota(scales, scales + num_rows, lowest);
    const QuantizedTensor all{.data = elements,
                              .scales = scales,
                              .dtype = tensor_.dtype,
                              .scale_dtype = tensor_.scale_dtype,
                              .rank = 1,
                              .sizes = {static_cast<std::int64_t>(16 * num_rows)},
                              .block = {16}};
    const auto workspace = Workspace::Make();
    std::uint8_t* const values = AsBytes(workspace->source);
    Dequantizer(all, scheme_, encode_, options_, casts)
        .Convert(AsBytes(elements), 0, 16 * num_rows, values, *workspace);

    table_ = std::make_unique_for_overwrite<NibbleTable>();
    decoder_.kernels().shortcuts->fill_rows[encode_.dst_bits / 32](
        values, num_rows, table_->bytes + (2 * encode_.dst_bits * lowest));
  }

  bool TryShortcut(const std::uint8_t* codes, std::size_t begin, std::size_t count,
                   std::uint8_t* dst, Workspace& workspace) const {
    const Shortcuts* shortcuts = decoder_.kernels().shortcuts;
    if (table_ != nullptr) {
      shortcuts->look_up[encode_.dst_bits / 32](*table_, codes,
                                                AsBytes(tensor_.scales) + (begin >> block_shift_),
                                                block_shift_, count, dst);
      return true;
    }
    if (!exponents_) return false;
    Exponents exponents = *exponents_;
    exponents.codes += begin >> exponents.shift;
    if (lanes_ != nullptr && shortcuts->dequantize_mx(exponents, *lanes_, codes, count, dst))
      return true;
    CastRun(*to_bfloat16_, codes, 0, workspace.narrow, 0, count);
    return shortcuts->multiply_exponents(exponents, AsBytes(workspace.narrow), count, dst);
  }

  const QuantizedTensor& tensor_;
  const Scheme& scheme_;
  const Program& encode_;
  const QuantizeOptions& options_;
  Decoder decoder_;

  int block_shift_ = 0;
  std::unique_ptr<NibbleTable> table_;
  std::optional<Exponents> exponents_;
  const Program* to_bfloat16_ = nullptr;
  const TableParams* lanes_ = nullptr;
};

Status DequantizeTo(const QuantizedTensor& src, std::uint8_t* dst, DType to,
                    const QuantizeOptions& unseeded) {
  const QuantizeOptions options = Seeded(unseeded);
  Scheme scheme;
  const QuantizeOptions given{
      .scale_rule = ScaleRule::kGiven, .overflow = options.overflow, .registry = options.registry};
  if (const Status status = MakeScheme(src, to, given, &scheme); status != Status::kSuccess)
    return status;
  Casts casts(options);
  const Program* encode =
      casts.Get(DType::kFloat32, to, Storage::kPacked, options.rounding, options.overflow);
  if (encode == nullptr) return casts.status();
  LimitValuesFor(encode->request.to.part, options.overflow, scheme);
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
  if (casts.status() == Status::kSuccess) dequantizer.ChooseShortcut(casts);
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

}  // namespace
}  // namespace internal

Status Dequantize(const QuantizedTensor& src, void* dst, DType to,
                  const QuantizeOptions& options) noexcept {
  return internal::InDefaultFloatState([&] {
    return internal::Guarded(
        [&] { return internal::DequantizeTo(src, internal::AsBytes(dst), to, options); });
  });
}

}  // namespace dtypekit
