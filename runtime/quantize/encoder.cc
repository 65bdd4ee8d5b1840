#include "quantize/encoder.hpp"

#include <bit>
#include <cmath>

#include "cast/constants.hpp"

namespace dtypekit::internal {
namespace {

constexpr Format kFloat32 = kFormatOf<DType::kFloat32>;
constexpr std::uint64_t kNoIndex = CastReport::kNoIndex;

}  // namespace

Encoder::Encoder(const Source& source, const QuantizedTensor& tensor, const Scheme& scheme,
                 const Decoder& decoder, const QuantizeOptions& options, Casts& casts)
    : source_(source),
      tensor_(tensor),
      scheme_(scheme),
      decoder_(decoder),
      options_(options),
      narrower_(scheme.quotient_precision, casts) {
  const bool has_zero_points = scheme.zero_point != nullptr;
  if (has_zero_points)
    round_ = casts.Get(DType::kFloat32, DType::kInt64, Storage::kPacked, scheme.rounding);
  encode_ = casts.Get(has_zero_points ? DType::kInt64 : DType::kFloat32, tensor.dtype,
                      tensor.storage, scheme.rounding, scheme.overflow);
  if (casts.status() == Status::kSuccess) ChooseShortcuts(casts);
}

void Encoder::ChooseShortcuts(Casts& casts) {
  const Format& element = scheme_.ElementFormat();
  if (decoder_.kernels().shortcuts == nullptr || narrower_ || element.width_bits > 8) return;

  const Rounding rounding = scheme_.rounding;
  const bool drops_tiny_values = rounding == Rounding::kNearestEven ||
                                 rounding == Rounding::kNearestAway ||
                                 rounding == Rounding::kTowardZero;
  if (scheme_.params.is_power_of_two && drops_tiny_values && std::signbit(scheme_.params.addend) &&
      source_.dtype() == DType::kBfloat16) {
    exponents_ = decoder_.AsExponents();
  }
  if (exponents_) {
    // A subnormal over the scale stays below half the smallest element.
    exponents_->lowest_code = exponents_->unit_code + kFloat32.MinExponent() -
                              (element.MinExponent() - element.mantissa_bits - 1);
    encode_bfloat16_ =
        casts.Get(DType::kBfloat16, tensor_.dtype, tensor_.storage, rounding, scheme_.overflow);
  }

  if (rounding != Rounding::kNearestEven) return;
  if (encode_->dst_bits < 8) {
    const NamedKernel* pack = encode_->request.catalog->Find({Op::kPack, 8, element.width_bits});
    if (pack == nullptr) return;
    pack_ = pack->kernel.fn;
  }
  if (element.IsInt()) {
    to_integers_ = ClampParams{-static_cast<int>(element.MinMagnitude()),
                               static_cast<int>(element.MaxInteger()),
                               static_cast<std::uint8_t>(LowBits(element.width_bits))};
  } else if (ChooseRounder(rounding, element) == Rounder::kNearestEven &&
             element.HasNegativeZero()) {
    to_floats_ = MakeEncodeByteParams(kFloat32, element, {rounding, scheme_.overflow});
  }
}

bool Encoder::TryExponents(const Values& values, std::size_t begin, std::size_t count,
                           Workspace& workspace) const {
  if (!exponents_) return false;
  Exponents exponents = *exponents_;
  exponents.codes += begin >> exponents.shift;
  if (!decoder_.kernels().shortcuts->divide_exponents(exponents, values.data, count,
                                                      AsBytes(workspace.narrow))) {
    return false;
  }
  CastRun(*encode_bfloat16_, workspace.narrow, 0, tensor_.data, begin, count);
  return true;
}

bool Encoder::TryOneKernel(const Values& values, std::size_t begin, std::size_t count,
                           Workspace& workspace) const {
  if (!to_floats_ && !to_integers_) return false;
  Cells cells = decoder_.LoadFactors(scheme_.params, begin, count, workspace);
  decoder_.LoadZeroPoints(cells, begin, count, workspace);

  const Shortcuts& shortcuts = *decoder_.kernels().shortcuts;
  const int from = values.is_bfloat16 ? 1 : 0;
  std::uint8_t* const dst = AsBytes(tensor_.data) + BytesFor(begin, encode_->dst_bits);
  std::uint8_t* const codes = pack_ == nullptr ? dst : AsBytes(workspace.narrow);
  if (to_floats_ && !shortcuts.to_floats[from](*to_floats_, values.data, cells, count, codes))
    return false;
  if (to_integers_ && !shortcuts.to_integers[from](*to_integers_, values.data, cells, count, codes))
    return false;
  if (pack_ != nullptr) pack_({nullptr, codes, dst, count, nullptr});
  return true;
}

// Under a NaN scale the elements are zero. Any other NaN must stay one, or be allowed not to.
std::uint64_t Encoder::SettleNans(const Cells& cells, std::size_t count, float* scaled) const {
  const bool is_allowed =
      scheme_.ElementFormat().HasNan() || options_.overflow != Overflow::kDefault;
  for (std::size_t i = 0; i < count; ++i) {
    if (!std::isnan(scaled[i])) continue;
    if (std::isnan(cells.factors[i >> cells.shift])) {
      scaled[i] = 0;
    } else if (is_allowed) {
      scaled[i] = std::bit_cast<float>(block_scale::kNanBits);
    } else {
      return i;
    }
  }
  return kNoIndex;
}

std::uint64_t Encoder::EncodeInSteps(std::size_t begin, std::size_t count, Workspace& workspace,
                                     CastReport* report) const {
  const std::uint8_t* const values = source_.ReadFloat32(begin, count, workspace);
  const Cells cells = decoder_.LoadFactors(scheme_.params, begin, count, workspace);
  float* const scaled = workspace.values;
  if (decoder_.kernels().loops->scale(values, cells, count, scaled)) {
    if (const std::uint64_t lost = SettleNans(cells, count, scaled); lost != kNoIndex)
      return begin + lost;
  }
  narrower_.Apply(scaled, count, workspace);

  const std::uint64_t index = options_.first_index + begin;
  if (round_ == nullptr) {
    CastRun(*encode_, scaled, 0, tensor_.data, begin, count, options_.seed, index, report);
    return kNoIndex;
  }
  CastRun(*round_, scaled, 0, workspace.wide, 0, count, options_.seed, index);
  const std::int64_t* zero_points = decoder_.LoadWideZeroPoints(begin, count, workspace);
  for (std::size_t i = 0; i < count; ++i) {
    workspace.wide[i] = AddZeroPoint(workspace.wide[i], zero_points[i]);
  }
  CastRun(*encode_, workspace.wide, 0, tensor_.data, begin, count, 0, 0, report);
  return kNoIndex;
}

std::uint64_t Encoder::Encode(std::size_t begin, std::size_t count, Workspace& workspace,
                              QuantizeReport* report) const {
  if (report == nullptr) {
    const Values values = source_.Read(begin, count, workspace);
    const std::size_t whole = count / kMaxStep * kMaxStep;
    if (whole != 0 && (TryExponents(values, begin, whole, workspace) ||
                       TryOneKernel(values, begin, whole, workspace))) {
      begin += whole;
      count -= whole;
    }
    return count == 0 ? kNoIndex : EncodeInSteps(begin, count, workspace, nullptr);
  }
  CastReport events;
  if (const std::uint64_t lost = EncodeInSteps(begin, count, workspace, &events); lost != kNoIndex)
    return lost;
  report->num_clipped += events.num_clipped;
  decoder_.Decode(begin, count, AsBytes(workspace.restored), workspace);
  decoder_.kernels().loops->compare(source_.ReadFloat32(begin, count, workspace),
                                    workspace.restored, count, *report);
  return kNoIndex;
}

}  // namespace dtypekit::internal
