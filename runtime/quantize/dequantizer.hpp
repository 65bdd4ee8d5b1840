// Dequantizes a tensor in a plain format to any dtype, a run at a time.
#ifndef DTYPEKIT_QUANTIZE_DEQUANTIZER_HPP_
#define DTYPEKIT_QUANTIZE_DEQUANTIZER_HPP_

#include <numeric>
#include <span>

#include "quantize/decoder.hpp"

namespace dtypekit::internal {

// Checks the description, and gives the cast from float32 to `to`.
Status PrepareToDequantize(const QuantizedTensor& src, DType to, const QuantizeOptions& options,
                           Casts& casts, Scheme* scheme, const Program** encode);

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

  // Unless `scales_may_change`, it may prepare for only the scales that the tensor has now.
  void ChooseShortcut(bool scales_may_change, Casts& casts) {
    const Format& element = scheme_.ElementFormat();
    if (decoder_.kernels().shortcuts == nullptr) return;
    const bool has_table = element.width_bits == 4 && tensor_.storage == Storage::kPacked &&
                           scheme_.ScaleFormat().width_bits == 8 && scheme_.zero_point == nullptr &&
                           (encode_.dst_bits == 16 || encode_.dst_bits == 32) &&
                           encode_.noise == nullptr;
    block_shift_ = decoder_.steps().BlockShift().value_or(0);
    if (has_table && block_shift_ >= 4 && scheme_.sizes.num_elements >= kRun)
      return FillTable(scales_may_change, casts);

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

  // Convert may start at any multiple of this.
  std::size_t Alignment() const { return std::max(kMaxStep, std::size_t{1} << block_shift_); }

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
  static constexpr Format kBfloat16 = kFormatOf<DType::kBfloat16>;

  // Dequantizes every element under each scale that occurs, in the ordinary way.
  void FillTable(bool for_all_scales, Casts& casts) {
    std::uint8_t lowest = 0;
    std::uint8_t highest = 255;
    if (!for_all_scales && scheme_.sizes.num_scales <= 16 * kRun) {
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

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_DEQUANTIZER_HPP_
