#include "quantize/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace dtypekit::internal {
namespace {

constexpr std::uint64_t kNoIndex = CastReport::kNoIndex;

// A source this large is not in the caches.
constexpr std::size_t kPrefetchFromBytes = std::size_t{12} << 20;

bool RoundsTinyValuesToZero(Rounding rounding) {
  return rounding == Rounding::kNearestEven || rounding == Rounding::kNearestAway ||
         rounding == Rounding::kTowardZero;
}

// Whether a quotient may be a last place off if it is below 2^-40 or as large as a float32 can be.
bool AllowsReciprocals(const Scheme& scheme) {
  // Stochastic rounding looks 16 bits further down.
  return (RoundsTinyValuesToZero(scheme.rounding) || scheme.rounding == Rounding::kStochastic) &&
         SmallestExponent(scheme.ElementFormat()) >= -24 &&
         scheme.overflow != Overflow::kSaturateKeepInf;
}

}  // namespace

Encoder::Encoder(const Decoder& decoder, const QuantizeOptions& options, bool from_bfloat16,
                 Casts& casts)
    : decoder_(decoder),
      scheme_(decoder.scheme()),
      options_(options),
      factors_(decoder.tensor(), decoder.grid(), scheme_, scheme_.params,
               AllowsReciprocals(scheme_), casts),
      forbids_nan_(ForbidsNan(scheme_, options)) {
  const QuantizedTensor& tensor = decoder.tensor();
  if (from_bfloat16) widen_ = casts.Get(DType::kBfloat16, DType::kFloat32);
  DType last = scheme_.quotient_precision;
  if (last != DType::kFloat32) narrow_ = casts.Get(DType::kFloat32, last);
  if (scheme_.zero_point != nullptr) {
    const DType integer = scheme_.ElementFormat().width_bits > 16 ? DType::kInt64 : DType::kInt32;
    round_ = casts.Get(std::exchange(last, integer), integer, Storage::kPacked, scheme_.rounding);
  }
  encode_ = casts.Get(last, tensor.dtype, tensor.storage, scheme_.rounding, scheme_.overflow);
  if (casts.status() == Status::kSuccess) ChooseShortcuts(from_bfloat16);
}

void Encoder::PlanExponents(bool from_bfloat16) {
  // Quotients are read with a bias that puts the largest element's binade at the top of the range.
  // Dividing then only ever adds to an exponent, and cannot borrow from the sign.
  const Format& element = scheme_.ElementFormat();
  // A float32 is rounded by adding a larger one, which needs room above that.
  const int headroom = kFloat32.MaxExponent() - element.MaxExponent() -
                       (from_bfloat16 ? 0 : kFloat32.mantissa_bits + 2);
  Request request = encode_->request;
  request.from.part = from_bfloat16 ? kFormatOf<DType::kBfloat16> : kFloat32;
  request.from.part.bias = static_cast<std::int16_t>(kFloat32.bias + headroom);
  encode_values_ = &CachedProgram(request);

  Exponents& e = *exponents_;
  // A subnormal over the scale stays below half the smallest element.
  e.lowest_code = e.unit_code + kFloat32.MinExponent() - (SmallestExponent(element) - 1);
  e.unit_code += headroom;
  e.highest_code = std::min(e.highest_code, e.unit_code);
  e.drops_sign_of_zero = !std::signbit(scheme_.params.addend);
  if (headroom < 0 || e.unit_code > 2 * kFloat32.bias ||
      SmallestExponent(element) + headroom <= kFloat32.MinExponent())
    exponents_.reset();
}

std::optional<MxEncoding> Encoder::AsMx() const {
  if (!exponents_ || exponents_->shift != 5 || exponents_->drops_sign_of_zero ||
      encode_values_->src_bits != 16 || encode_values_->stages.size() != 1) {
    return std::nullopt;
  }
  const Stage& stage = encode_values_->stages.front();
  if (!stage.id || stage.id->op != Op::kEncodeLanes) return std::nullopt;
  return MxEncoding{scheme_.params,
                    *exponents_,
                    static_cast<const LaneEncodeParams*>(stage.kernel.params),
                    LaneEncoding::Of(stage.id->variant),
                    stage.id->dst_bits,
                    BytesFor(scheme_.sizes.num_elements, 16) >= kPrefetchFromBytes};
}

void Encoder::ChooseShortcuts(bool from_bfloat16) {
  const Format& element = scheme_.ElementFormat();
  if (factors_.kernels().shortcuts == nullptr || narrow_ != nullptr || element.width_bits > 8)
    return;

  // A search may choose a scale so low that the exponents overflow.
  if (scheme_.params.is_power_of_two && !scheme_.searches &&
      RoundsTinyValuesToZero(scheme_.rounding))
    exponents_ = factors_.AsExponents();
  if (exponents_) PlanExponents(from_bfloat16);

  if (!element.IsInt() || scheme_.rounding != Rounding::kNearestEven) return;
  if (encode_->dst_bits < 8) {
    const NamedKernel* pack = encode_->request.catalog->Find({Op::kPack, 8, element.width_bits});
    if (pack == nullptr) return;
    pack_ = pack->kernel.fn;
  }
  to_integers_ =
      ClampParams{-static_cast<int>(element.MinMagnitude()), static_cast<int>(element.MaxInteger()),
                  static_cast<std::uint8_t>(LowBits(element.width_bits))};
}

void Encoder::Write(const Program& program, const void* src, const Part& part) const {
  if (part.report != nullptr) {
    part.report->num_clipped +=
        CountClipped(program, {static_cast<const std::uint8_t*>(src), nullptr, part.count,
                               options_.seed, options_.first_index + part.begin});
  }
  CastRun(program, src, 0, part.codes, 0, part.count, options_.seed,
          options_.first_index + part.begin);
}

void Encoder::ByExponents(const Part& part) const {
  Exponents exponents = *exponents_;
  exponents.codes += part.begin >> exponents.shift;
  factors_.kernels().shortcuts->divide_exponents(exponents, part.values, part.count,
                                                 AsBytes(part.workspace.values));
  Write(*encode_values_, part.workspace.values, part);
}

bool Encoder::ToIntegers(const Part& part, const Cells& cells) const {
  std::uint8_t* const bytes = pack_ == nullptr ? part.codes : AsBytes(part.workspace.narrow);
  const IntegerEvents events = factors_.kernels().shortcuts->to_integers(
      scheme_.params, *to_integers_, part.values, cells, part.count, part.report != nullptr, bytes);
  if (events.has_nan && forbids_nan_) return false;
  if (pack_ != nullptr) pack_({nullptr, bytes, part.codes, part.count, nullptr});
  if (part.report != nullptr) part.report->num_clipped += events.num_clipped;
  return true;
}

bool Encoder::ByVectors(const Part& part, const Cells& cells) const {
  // The kernel cannot tell a given scale's NaN from a value's.
  if (cells.range.has_nan && scheme_.rule == ScaleRule::kGiven) return false;
  const bool has_nan = factors_.kernels().shortcuts->scale(scheme_.params, part.values, cells,
                                                           part.count, part.workspace.values);
  if (has_nan && forbids_nan_) return false;
  Round(part, cells);
  return true;
}

std::uint64_t Encoder::Plainly(const Part& part, const Cells& cells) const {
  const std::uint8_t* values = part.values.data;
  float* const quotients = part.workspace.values;
  if (part.values.is_bfloat16) {
    CastRun(*widen_, values, 0, quotients, 0, part.count);
    values = AsBytes(quotients);
  }
  if (factors_.kernels().loops->scale(scheme_.params, values, cells, part.count, quotients) &&
      forbids_nan_) {
    const auto is_nan = [](float quotient) { return std::isnan(quotient); };
    return part.begin + (std::find_if(quotients, quotients + part.count, is_nan) - quotients);
  }
  Round(part, cells);
  return kNoIndex;
}

void Encoder::Round(const Part& part, const Cells& cells) const {
  Workspace& workspace = part.workspace;
  const void* quotients = workspace.values;
  if (narrow_ != nullptr) {
    CastRun(*narrow_, quotients, 0, workspace.narrow, 0, part.count);
    quotients = workspace.narrow;
  }
  if (round_ == nullptr) return Write(*encode_, quotients, part);

  const bool is_wide = round_->dst_bits == 64;
  void* const integers = is_wide ? static_cast<void*>(workspace.wide) : workspace.integers;
  CastRun(*round_, quotients, 0, integers, 0, part.count, options_.seed,
          options_.first_index + part.begin);
  if (is_wide) {
    for (std::size_t i = 0; i < part.count; ++i)
      workspace.wide[i] =
          AddZeroPoint(workspace.wide[i], WideZeroPoint(scheme_.ElementFormat(), cells, i));
  } else {
    factors_.kernels().loops->add_zero_points(cells, part.count, workspace.integers);
  }
  Write(*encode_, integers, part);
}

std::uint64_t Encoder::Encode(const Values& values, std::size_t begin, std::size_t count,
                              std::uint8_t* codes, Workspace& workspace,
                              QuantizeReport* report) const {
  std::size_t done = factors_.kernels().shortcuts == nullptr ? 0 : count / kMaxStep * kMaxStep;
  const Part whole{values, begin, done, codes, workspace, report};
  if (exponents_) ByExponents(whole);
  if (!exponents_ || done < count) {
    const Cells cells = factors_.Read(begin, count, workspace.factors);
    if (!exponents_ && done != 0 &&
        !(to_integers_ ? ToIntegers(whole, cells) : ByVectors(whole, cells)))
      done = 0;
    if (done < count) {
      const Part rest{values.From(done), begin + done,
                      count - done,      codes + BytesFor(done, encode_->dst_bits),
                      workspace,         report};
      if (const std::uint64_t lost = Plainly(rest, cells.From(done)); lost != kNoIndex) return lost;
    }
  }
  if (report != nullptr) {
    decoder_.Decode(codes, begin, count, AsBytes(workspace.restored), workspace, workspace.steps);
    factors_.kernels().loops->compare(values, workspace.restored, count, *report);
  }
  return kNoIndex;
}

}  // namespace dtypekit::internal
