#include "quantize/layout/overflow_guard.hpp"

#include <cmath>
#include <vector>

#include "dtypekit/value_limits.hpp"
#include "quantize/rules.hpp"

namespace dtypekit::internal {
namespace {

// Each round shrinks by at least twice as much as the one before, from float16's last place on.
constexpr float kFirstStep = 0x1p-11F;
constexpr int kMaxRounds = 24;

float LargestOf(const Format& format) { return static_cast<float>(LimitsOf(format).max); }

}  // namespace

OverflowGuard::OverflowGuard(const Geometry& geometry, DType source)
    : scales_zero_apart_(geometry.layout->scales_zero_apart) {
  if (geometry.layout->rounds_to_scale && geometry.Scale().code_bits == 16) {
    precision_ = &InfoOf(geometry.Scale().wide_dtype)->layout.part;
    max_product_ = max_value_ = LargestOf(*precision_);
  }
  if (source == DType::kFloat16 || source == DType::kBfloat16)
    max_value_ = std::min(max_value_, LargestOf(InfoOf(source)->layout.part));
}

bool OverflowGuard::Overflows(float level, const Storable& storable, const Choices& choices,
                              std::size_t block) const {
  const auto narrow = [&](float x) { return precision_ != nullptr ? RoundTo(*precision_, x) : x; };
  const float scale =
      (choices.scale_levels[block] * storable.scale_units[block]) + storable.scale_bias;
  const float offset_level = choices.offset_levels[block];
  const bool has_zero = storable.offset_kind == OffsetKind::kZero;
  const float offset = offset_level * (has_zero ? -scale : storable.offset_units[block]);
  const float product = narrow(level * scale);
  const float value =
      has_zero && !scales_zero_apart_ ? (level - offset_level) * scale : narrow(product + offset);
  // The encoder forms the product and the offset for every format.
  return !std::isfinite(product) || !std::isfinite(offset) || !(std::fabs(value) <= max_value_);
}

std::optional<std::size_t> OverflowGuard::Shrink(const SearchKernels& kernels, const Sheet& sheet,
                                                 const Storable& storable, const Batch& batch,
                                                 std::size_t num_blocks,
                                                 const Choices& choices) const {
  const std::size_t count = sheet.num_blocks;
  const Fits& fits = batch.fits;
  std::copy_n(choices.scales, count, fits.scales);
  std::copy_n(choices.offsets, count, fits.offsets);
  const OtherChoices retried(count);
  std::vector<std::size_t> overflowing;
  // Decoding is monotonic, so the levels of each block's lowest and highest value tell.
  std::vector<float> levels(2 * count);
  float step = kFirstStep;
  for (int round = 0; round < kMaxRounds; ++round, step = std::min(2 * step, 0.5F)) {
    std::vector<float> reciprocals(choices.scales, choices.scales + count);
    std::vector<float> offsets(choices.offsets, choices.offsets + count);
    kernels.invert(reciprocals.data(), offsets.data(), count);
    for (std::size_t i = 0; i < count; ++i) {
      levels[2 * i] = (batch.lows[i] - offsets[i]) * reciprocals[i];
      levels[(2 * i) + 1] = (batch.highs[i] - offsets[i]) * reciprocals[i];
    }
    // Without an offset, a tie may be rounded up, and the level of larger magnitude is the risk.
    if (storable.offset_kind == OffsetKind::kNone &&
        storable.elements->kind == Levels::Kind::kIntegers) {
      for (float& level : levels) level += std::copysign(0x1p-15F, level);
    }
    kernels.round(*storable.elements, levels.data(), levels.size());

    overflowing.clear();
    for (std::size_t i = 0; i < num_blocks; ++i) {
      double factor = 1;
      for (const float level : {levels[2 * i], levels[(2 * i) + 1]}) {
        if (!Overflows(level, storable, choices, i)) continue;
        const double product = static_cast<double>(level) * fits.scales[i];
        factor = std::min({factor, 1.0 - step, max_product_ / std::fabs(product),
                           max_value_ / std::fabs(product + fits.offsets[i])});
      }
      if (factor == 1) continue;
      fits.scales[i] = static_cast<float>(fits.scales[i] * factor);
      fits.offsets[i] = static_cast<float>(fits.offsets[i] * factor);
      overflowing.push_back(i);
    }
    if (overflowing.empty()) return {};
    const Candidate nearest;
    retried.Forget(count);
    kernels.choose(sheet, storable, fits, {&nearest, 1}, retried.choices());
    for (const std::size_t block : overflowing) retried.CopyTo(choices, block);
  }
  return overflowing.front();
}

}  // namespace dtypekit::internal
