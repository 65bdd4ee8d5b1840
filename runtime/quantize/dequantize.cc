#include <numeric>

#include "dtypekit/quantize.hpp"
#include "engine/gpu.hpp"
#include "quantize/source.hpp"

namespace dtypekit {
namespace internal {
namespace {

constexpr Format kBfloat16 = kFormatOf<DType::kBfloat16>;
constexpr Format kFloat32 = kFormatOf<DType::kFloat32>;

template <std::size_t kBytes>
void SplitIntoBytes(const std::uint8_t* __restrict values, std::size_t num_rows,
                    std::uint8_t* __restrict rows) {
  for (std::size_t row = 0; row < num_rows * kBytes * 16; row += kBytes * 16) {
#pragma GCC unroll 1
    for (std::size_t i = 0; i < 16; ++i) {
      for (std::size_t byte = 0; byte < kBytes; ++byte) {
        rows[row + (16 * byte) + i] = values[row + (kBytes * i) + byte];
      }
    }
  }
}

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

  void ChooseShortcut(Casts& casts) {
    const Format& element = scheme_.ElementFormat();
    if (decoder_.kernels().shortcuts == nullptr) return;
    const bool has_table = element.width_bits == 4 && tensor_.storage == Storage::kPacked &&
                           scheme_.ScaleFormat().width_bits == 8 && scheme_.zero_point == nullptr &&
                           (encode_.dst_bits == 16 || encode_.dst_bits == 32) &&
                           encode_.noise == nullptr;
    block_shift_ = decoder_.BlockShift().value_or(0);
    if (has_table && block_shift_ >= 4 && scheme_.sizes.num_elements >= kRun)
      return FillTable(casts);

    if (encode_.request.to.part != kBfloat16 || encode_.dst_bits != 16 ||
        encode_.request.overflow != Overflow::kNonfinite || !IsLossless(element, kBfloat16)) {
      return;
    }
    exponents_ = decoder_.AsExponents();
    if (!exponents_) return;
    const int smallest = element.MinExponent() - element.mantissa_bits;
    exponents_->lowest_code = exponents_->unit_code + kBfloat16.MinExponent() - smallest;
    exponents_->highest_code =
        std::min(exponents_->highest_code,
                 exponents_->unit_code + kBfloat16.MaxExponent() - element.MaxExponent());
    to_bfloat16_ = casts.Get(tensor_.dtype, DType::kBfloat16, tensor_.storage);
  }

  // `dst` is the whole destination.
  void Convert(std::size_t begin, std::size_t count, std::uint8_t* dst,
               Workspace& workspace) const {
    const std::size_t whole = count / kMaxStep * kMaxStep;
    if (TryShortcut(begin, whole, dst + BytesFor(begin, encode_.dst_bits), workspace)) {
      begin += whole;
      count -= whole;
    }
    if (count == 0) return;
    if (encode_.request.to == Layout{kFloat32} &&
        encode_.request.overflow == Overflow::kNonfinite) {
      return decoder_.Decode(begin, count, dst + (begin * sizeof(float)), workspace);
    }
    decoder_.Decode(begin, count, AsBytes(workspace.restored), workspace);
    CastRun(encode_, workspace.restored, 0, dst, begin, count, options_.seed,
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
    const std::unique_ptr<Workspace> workspace = Workspace::Make();
    std::uint8_t* const values = AsBytes(workspace->source);
    Dequantizer(all, scheme_, encode_, options_, casts)
        .Convert(0, 16 * num_rows, values, *workspace);

    table_ = std::make_unique_for_overwrite<NibbleTable>();
    std::uint8_t* const rows = table_->bytes + (2 * encode_.dst_bits * lowest);
    encode_.dst_bits == 16 ? SplitIntoBytes<2>(values, num_rows, rows)
                           : SplitIntoBytes<4>(values, num_rows, rows);
  }

  bool TryShortcut(std::size_t begin, std::size_t count, std::uint8_t* dst,
                   Workspace& workspace) const {
    const Shortcuts* shortcuts = decoder_.kernels().shortcuts;
    if (table_ != nullptr) {
      shortcuts->look_up[encode_.dst_bits / 32](*table_, AsBytes(tensor_.data) + (begin / 2),
                                                AsBytes(tensor_.scales) + (begin >> block_shift_),
                                                block_shift_, count, dst);
      return true;
    }
    if (!exponents_) return false;
    Exponents exponents = *exponents_;
    exponents.codes += begin >> exponents.shift;
    CastRun(*to_bfloat16_, tensor_.data, begin, workspace.narrow, 0, count);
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
};

Status DequantizeTo(const QuantizedTensor& src, std::uint8_t* dst, DType to,
                    const QuantizeOptions& options) {
  Scheme scheme;
  const QuantizeOptions given{
      .scale_rule = ScaleRule::kGiven, .overflow = options.overflow, .registry = options.registry};
  if (const Status status = MakeScheme(src, to, given, &scheme); status != Status::kSuccess)
    return status;
  Casts casts(options);
  const Program* encode =
      casts.Get(DType::kFloat32, to, Storage::kPacked, options.rounding, options.overflow);
  if (encode == nullptr) return casts.status();
  const std::size_t count = scheme.sizes.num_elements;
  const Buffer written[] = {{"dst", dst, BytesFor(count, encode->dst_bits)}};
  const Status status = CheckBuffers(BuffersOf(src, scheme), written, options.stream);
  if (status != Status::kSuccess || count == 0) return status;
  if (options.stream.IsGpu()) {
    Gpu().Dequantize(options.stream,
                     {{src, scheme}, dst, &encode->request, options.seed, options.first_index});
    return status;
  }

  Dequantizer dequantizer(src, scheme, *encode, options, casts);
  if (casts.status() == Status::kSuccess) dequantizer.ChooseShortcut(casts);
  if (casts.status() != Status::kSuccess) return casts.status();
  Tasks(0, count, kRun)
      .Run(casts.options(),
           [&](std::size_t /*task*/, std::size_t first, std::size_t end, Workspace& workspace) {
             return ForEachRun(first, end, [&](std::size_t begin, std::size_t n) {
               dequantizer.Convert(begin, n, dst, workspace);
             });
           });
  return Status::kSuccess;
}

}  // namespace
}  // namespace internal

Status Dequantize(const QuantizedTensor& src, void* dst, DType to,
                  const QuantizeOptions& options) noexcept {
  const internal::DefaultFloatState float_state(true);
  return internal::Guarded(
      [&] { return internal::DequantizeTo(src, internal::AsBytes(dst), to, options); });
}

}  // namespace dtypekit
