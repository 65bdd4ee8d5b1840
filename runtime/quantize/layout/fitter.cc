// min_error works in two stages. Least squares finds each block's best scale and offset as if any
// could be stored. Then the neighbours that can be stored are measured against each other.
#include "quantize/layout/fitter.hpp"

#include <bit>
#include <cfloat>
#include <cmath>
#include <limits>
#include <numeric>

namespace dtypekit::internal {
namespace {

// By value, unlike those of <algorithm>, so that loops over them vectorize.
float Lower(float a, float b) { return a < b ? a : b; }
float Higher(float a, float b) { return a > b ? a : b; }
float Finite(float x) { return Lower(Higher(x, -FLT_MAX), FLT_MAX); }

// The scale that takes values from `low` to `high` into some levels, and clips none.
class Covering {
 public:
  // With `may_negate`, the value of largest magnitude goes to the level of largest magnitude.
  Covering(float lowest, float highest, bool may_negate)
      : far_end_(-lowest >= highest ? lowest : highest),
        lowest_(lowest < 0 ? lowest : -kInfinity),
        highest_(highest > 0 ? highest : kInfinity),
        may_negate_(may_negate) {}

  float operator()(float low, float high) const {
    const float extreme = -low > high ? low : high;
    const bool takes_high = high * -lowest_ >= -low * highest_ || lowest_ == -kInfinity;
    const float value = may_negate_ ? extreme : takes_high ? Higher(high, 0) : low;
    return Finite(value / (may_negate_ ? far_end_ : takes_high ? highest_ : lowest_));
  }

 private:
  static constexpr float kInfinity = std::numeric_limits<float>::infinity();

  float far_end_;
  float lowest_;
  float highest_;
  bool may_negate_;
};

float Binade(float x) {
  return std::bit_cast<float>(std::bit_cast<std::int32_t>(x) & block_scale::kInfinityBits);
}

}  // namespace

Fitter::Fitter(const LayoutContext& context, DType source)
    : geometry_(context.geometry),
      layout_(*geometry_.layout),
      kernels_(SearchKernelsFor(context.catalog->target())),
      scale_(layout_.operands[0].scale),
      offset_(std::max(layout_.operands[0].zero, layout_.operands[0].bias)),
      guard_(geometry_, source) {
  wide_levels_.reserve(layout_.num_operands);
  for (int i = 0; i < layout_.num_operands; ++i) {
    const DType wide = geometry_.operands[i].wide_dtype;
    levels_[i] = wide == DType::kUndefined
                     ? &context.compiled->levels[i]
                     : &wide_levels_.emplace_back(Levels::OfFormat(InfoOf(wide)->layout.part));
  }
  if (offset_ == kNoOperand) return;
  const BlockOperand& element = layout_.operands[0];
  offset_kind_ = element.zero != kNoOperand ? OffsetKind::kZero : OffsetKind::kBias;
  const Levels& offsets = LevelsOf(offset_);
  if (offset_kind_ == OffsetKind::kZero) {
    zeros_ = {offsets.lowest, offsets.highest};
  } else if (offsets.lowest >= 0) {
    // A min can then only lower the values, and a bias only raise them.
    (element.subtracts_bias ? zeros_.lowest : zeros_.highest) = 0;
  }
}

std::size_t Fitter::BlocksPerOuterScale() const {
  std::size_t count = 1;
  for (const int operand : {scale_, offset_}) {
    if (operand != kNoOperand && layout_.operands[operand].scale != kNoOperand)
      count = std::lcm(count, geometry_.operands[layout_.operands[operand].scale].per);
  }
  return count;
}

Status Fitter::SetRule(ScaleRule rule) {
  const char* const name = geometry_.format->name;
  const BlockOperand& element = layout_.operands[0];
  const int scale_bias = layout_.operands[scale_].bias;
  const bool has_offset = offset_ != kNoOperand;
  if ((element.zero != kNoOperand && element.bias != kNoOperand) ||
      (has_offset && (geometry_.operands[offset_].per != geometry_.Scale().per ||
                      layout_.operands[offset_].bias != kNoOperand)) ||
      (element.zero != kNoOperand && layout_.operands[element.zero].scale != kNoOperand) ||
      (scale_bias != kNoOperand &&
       (geometry_.operands[scale_bias].per != 0 || !layout_.operands[scale_bias].IsWide())) ||
      BlocksPerOuterScale() == 0) {
    return Fail(Status::kUnimplemented,
                "{} can only be decoded: the encoders need a scale and at most one zero, bias or "
                "min, which the same values share",
                name);
  }
  rule_ = rule;
  const bool may_negate = layout_.allows_negative_scales && LevelsOf(scale_).lowest < 0;
  starts_from_extreme_ =
      may_negate && (rule == ScaleRule::kExtreme || rule == ScaleRule::kMinError);
  if (rule == ScaleRule::kMinError) {
    PlanSearch();
    return Status::kSuccess;
  }
  const bool suits = has_offset ? rule == ScaleRule::kMinMax
                                : rule == ScaleRule::kSymmetric || rule == ScaleRule::kFloor ||
                                      starts_from_extreme_;
  if (suits) return Status::kSuccess;
  return Refuse("the scale rule of {} cannot be {}; use {} or min_error", name, Name(rule),
                has_offset   ? "min_max"
                : may_negate ? "symmetric, extreme, floor"
                             : "symmetric, floor");
}

void Fitter::PlanSearch() {
  const Levels& elements = LevelsOf(0);
  const BlockOperand& scale = layout_.operands[scale_];
  const std::size_t length = geometry_.Scale().per;
  // Such scales are so coarse that there is nothing between them to fit.
  if (!scale.IsWide() && scale.scale == kNoOperand && offset_ == kNoOperand) {
    candidates_ = RatiosToTry(elements, LevelsOf(scale_), length);
    return;
  }

  // Trials move the extreme value by fractions of the gap between the outermost levels.
  const bool is_table = elements.kind != Levels::Kind::kIntegers;
  const float span = elements.highest - elements.lowest;
  const float reach = offset_ != kNoOperand ? span / 2 : std::fabs(elements.FarEnd());
  const float gap = (is_table ? elements.table[1] - elements.table[0] : 1) / reach;
  const bool may_flip = starts_from_extreme_ && elements.lowest < 0 && elements.highest > 0;
  const auto add = [&](float base, std::initializer_list<float> gaps, float shift = 0) {
    for (const float count : gaps)
      trials_.push_back({base * std::max(1 + (count * gap), 0.25F), shift});
  };
  if (offset_ != kNoOperand) {
    add(1, {0, -0.3F, -0.15F, 0.15F, 0.3F, 0.5F});
    for (const float shift : {-0.25F, 0.25F}) add(1, {-0.2F, 0.1F, 0.4F}, shift);
  } else if (is_table || (span < 8 && length <= 16)) {
    // More would gain little here, and each trial with a table costs twice as much.
    add(1, {0, -0.45F, 0.35F});
    if (may_flip) add(elements.NearEnd() / elements.FarEnd(), {0.15F, -0.3F});
    if (!may_flip) add(1, {-0.8F, -0.2F});
  } else {
    add(1, {0, -1, -0.75F, -0.5F, -0.25F, 0.25F, 0.5F, 0.8F});
    if (span > 16) add(1, {-1.4F, -1.8F, -2.3F, -2.9F});
    if (may_flip && span < 32) add(elements.NearEnd() / elements.FarEnd(), {0, -0.35F, 0.35F});
  }
  // Long blocks gain from clipping more.
  if (length > 32) add(1, {0.75F, 1, 1.5F});
  if (length > 256) add(1, {2, 3, 4, 6});
  num_refits_ = is_table && length <= 32 ? 0 : 1;

  const auto is_coarse = [&](int operand) {
    return operand != kNoOperand && LevelsOf(operand).kind == Levels::Kind::kIntegers;
  };
  if (is_coarse(scale_)) candidates_.insert(candidates_.end(), {{1, -1}, {1, 1}});
  if (offset_kind_ == OffsetKind::kZero && is_coarse(offset_)) {
    for (const float gaps : {-0.5F, -0.25F, 0.25F, 0.5F})
      candidates_.push_back({1 + (gaps * gap / 2)});
    // Values that are symmetric about 0 may do better without the odd level.
    if (span > 1 && span < 8) candidates_.push_back({span / (span - 1)});
  }
  if (is_coarse(offset_)) candidates_.insert(candidates_.end(), {{1, 0, -1}, {1, 0, 1}});
}

void Fitter::StartWithOffset(Batch& batch) const {
  const Levels& elements = LevelsOf(0);
  const float lowest = elements.lowest;
  const float half_span = (elements.highest - lowest) / 2;
  const bool has_zero = offset_kind_ == OffsetKind::kZero;
  const float highest_low = has_zero || zeros_.lowest == 0 ? 0 : FLT_MAX;
  const float lowest_high = has_zero ? 0 : -FLT_MAX;
  // Where the lowest levels cannot be the zero point, 0 must lie that far above the lowest value.
  const float unreachable = has_zero ? std::max(zeros_.lowest - lowest, 0.0F) : 0;
  const float low_per_high = -unreachable / std::max((2 * half_span) - unreachable, 1.0F);
  kernels_.fill_levels({lowest, half_span, lowest_high, low_per_high, highest_low}, batch.lows,
                       batch.highs, batch.sheet.num_blocks, batch.fits);
  // min_max keeps the lowest value where it is when the scale is rounded.
  std::fill_n(batch.fits.centres, batch.sheet.num_blocks,
              rule_ == ScaleRule::kMinMax ? lowest : lowest + half_span);
}

void Fitter::Start(Batch& batch) const {
  if (offset_ != kNoOperand) return StartWithOffset(batch);
  const Levels& elements = LevelsOf(0);
  const std::size_t count = batch.sheet.num_blocks;
  const float* const lows = batch.lows;
  const float* const highs = batch.highs;
  float* const scales = batch.fits.scales;
  if (rule_ == ScaleRule::kFloor) {
    const float top = Binade(elements.Reach());
    for (std::size_t i = 0; i < count; ++i) scales[i] = Binade(Higher(-lows[i], highs[i])) / top;
  } else if (rule_ == ScaleRule::kSymmetric) {
    const float reach = elements.Reach();
    for (std::size_t i = 0; i < count; ++i) scales[i] = Finite(Higher(-lows[i], highs[i]) / reach);
  } else {
    const Covering covering(elements.lowest, elements.highest, starts_from_extreme_);
    for (std::size_t i = 0; i < count; ++i) scales[i] = covering(lows[i], highs[i]);
    // Of two extremes the first one counts, as in ggml, whose scales these then are.
    for (std::size_t i = 0; i < count && rule_ == ScaleRule::kExtreme; ++i) {
      if (-lows[i] != highs[i] || highs[i] == 0) continue;
      const float* value = batch.spread_from + (i * batch.sheet.length);
      while (std::fabs(*value) != highs[i]) ++value;
      if (*value < 0) scales[i] = -scales[i];
    }
  }
}

void Fitter::ChooseOuter(int operand, const float* targets, float bias, float sign,
                         const BlockRows& blocks, float* outer, float* units) const {
  const std::size_t num_blocks = blocks.count;
  const int own = layout_.operands[operand].scale;
  if (own == kNoOperand) {
    std::fill_n(units, DivideUp(num_blocks, kSheetLanes) * kSheetLanes, sign);
    return;
  }
  const std::size_t per = geometry_.operands[own].per;
  const std::size_t count = DivideUp(num_blocks, per);
  const Levels& inner = LevelsOf(operand);
  const Levels& levels = LevelsOf(own);
  const bool may_negate = layout_.allows_negative_scales && inner.lowest < 0 && levels.lowest < 0;
  const Covering covering(inner.lowest, inner.highest, may_negate);
  for (std::size_t i = 0; i < count; ++i) {
    float low = targets[i * per];
    float high = low;
    for (const float target : std::span(targets + (i * per), blocks.FilledFrom(i * per, per))) {
      low = Lower(low, target);
      high = Higher(high, target);
    }
    outer[i] = sign > 0 ? covering(Finite(low - bias), Finite(high - bias)) : covering(-high, -low);
    // Subnormals are coarse, so they round up and clip nothing.
    if (outer[i] != 0 && std::fabs(outer[i]) < levels.min_normal)
      outer[i] += std::copysign(levels.smallest / 2, outer[i]);
  }
  kernels_.round(levels, outer, count);
  for (std::size_t i = 0; i < count; ++i)
    std::fill_n(units + (i * per), std::min(per, num_blocks - (i * per)), sign * outer[i]);
}

std::optional<std::size_t> Fitter::Choose(Batch& batch, const BlockRows& blocks, float scale_bias,
                                          bool measures, const Choices& choices,
                                          OuterScales& outer) const {
  Start(batch);
  Sheet sheet = batch.sheet;
  if (!trials_.empty()) {
    kernels_.fit(sheet, LevelsOf(0), trials_, num_refits_, offset_ != kNoOperand, zeros_,
                 batch.fits);
  }
  if (layout_.operands[scale_].subtracts_bias) scale_bias = -scale_bias;
  ChooseOuter(scale_, batch.fits.scales, scale_bias, 1, blocks, outer.of_scale.data(),
              batch.scale_units);
  if (offset_kind_ == OffsetKind::kBias) {
    ChooseOuter(offset_, batch.fits.offsets, 0, layout_.operands[0].subtracts_bias ? -1 : 1, blocks,
                outer.of_offset.data(), batch.offset_units);
  }
  if (candidates_.size() == 1 && !measures) sheet.values = nullptr;
  const Storable storable{&LevelsOf(0),      &LevelsOf(scale_),
                          batch.scale_units, scale_bias,
                          offset_kind_,      offset_ == kNoOperand ? nullptr : &LevelsOf(offset_),
                          batch.offset_units};
  if (guard_.IsSafe(kernels_.choose(sheet, storable, batch.fits, candidates_, choices))) return {};
  return guard_.Shrink(kernels_, sheet, storable, batch, blocks.count, choices);
}

}  // namespace dtypekit::internal
