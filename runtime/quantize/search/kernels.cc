// The loops of kernels.hpp, for each target.
#include "quantize/search/kernels.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "quantize/search/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cast/kernels/export.hpp"
#include "quantize/search/nearest-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
namespace {

// Where the values of `block` start in a sheet.
HWY_INLINE std::size_t StartOf(std::size_t block, std::size_t length) {
  return (block / kSheetLanes * kSheetLanes * length) + (block % kSheetLanes);
}

// 0 where that would overflow.
HWY_INLINE VF Reciprocal(VF x) {
  return hn::IfThenElseZero(hn::Ge(hn::Abs(x), Splat(FLT_MIN)), hn::Div(Splat(1), x));
}

HWY_INLINE VF Finite(VF x) { return hn::Min(hn::Max(x, Splat(-FLT_MAX)), Splat(FLT_MAX)); }

bool Spread(const float* src, std::size_t length, std::size_t num_blocks, float* HWY_RESTRICT sheet,
            float* HWY_RESTRICT lows, float* HWY_RESTRICT highs) {
  const DF d;
  const DI di;
  auto largest = hn::Zero(di);
  for (std::size_t block = 0; block < num_blocks; block += kLanes) {
    const auto at = [&](std::size_t lane, std::size_t i) {
      return src + ((block + lane) * length) + i;
    };
    float* const dst = sheet + StartOf(block, length);
    VF low = hn::Inf(d);
    VF high = hn::Neg(low);
    const auto put = [&](VF v, std::size_t i) HWY_ATTR __attribute__((always_inline)) {
      Put(v, dst + (i * kSheetLanes));
      low = hn::Min(low, v);
      high = hn::Max(high, v);
      largest = hn::Max(largest, hn::BitCast(di, hn::Abs(v)));
    };
    std::size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
    // Piece p of vector r has four values of block 4p + r, so four small transposes do it.
    for (; i + 4 <= length; i += 4) {
      const auto load = [&](std::size_t r) HWY_ATTR __attribute__((always_inline)) {
        return LoadPieces(d, [&](std::size_t p) { return at((4 * p) + r, i); });
      };
      const VF r0 = load(0);
      const VF r1 = load(1);
      const VF r2 = load(2);
      const VF r3 = load(3);
      const VF even_low = hn::InterleaveLower(d, r0, r2);
      const VF odd_low = hn::InterleaveLower(d, r1, r3);
      const VF even_high = hn::InterleaveUpper(d, r0, r2);
      const VF odd_high = hn::InterleaveUpper(d, r1, r3);
      put(hn::InterleaveLower(d, even_low, odd_low), i);
      put(hn::InterleaveUpper(d, even_low, odd_low), i + 1);
      put(hn::InterleaveLower(d, even_high, odd_high), i + 2);
      put(hn::InterleaveUpper(d, even_high, odd_high), i + 3);
    }
#endif
    for (; i < length; ++i) {
      float lanes[kLanes];
      for (std::size_t lane = 0; lane < kLanes; ++lane) lanes[lane] = *at(lane, i);
      put(Get(lanes), i);
    }
    // Targets differ in which zero is the lower.
    Put(hn::Add(low, hn::Zero(d)), lows + block);
    Put(hn::Add(high, hn::Zero(d)), highs + block);
  }
  return hn::AllTrue(di, hn::Lt(largest, hn::BitCast(di, hn::Inf(d))));
}

void Multiply(float* sheet, std::size_t length, std::size_t num_blocks, const float* factors) {
  for (std::size_t block = 0; block < num_blocks; block += kLanes) {
    const VF factor = Get(factors + block);
    float* values = sheet + StartOf(block, length);
    for (std::size_t i = 0; i < length; ++i, values += kSheetLanes)
      Put(hn::Mul(Get(values), factor), values);
  }
}

void FillLevels(const RangeRule& rule, const float* lows, const float* highs,
                std::size_t num_blocks, const Fits& fits) {
  const VF half = Splat(0.5F);
  for (std::size_t i = 0; i < num_blocks; i += kLanes) {
    // Min and Max would differ among targets in the sign of a zero.
    const VF own_high = Get(highs + i);
    const VF lowest_high = Splat(rule.lowest_high);
    const VF high = hn::IfThenElse(hn::Gt(own_high, lowest_high), own_high, lowest_high);
    const VF highest_low =
        hn::Add(hn::Mul(high, Splat(rule.low_per_high)), Splat(rule.highest_low));
    const VF low = hn::IfThenElse(hn::Lt(Get(lows + i), highest_low), Get(lows + i), highest_low);
    const VF scale =
        Finite(hn::Div(hn::Sub(hn::Mul(high, half), hn::Mul(low, half)), Splat(rule.half_span)));
    Put(scale, fits.scales + i);
    Put(Finite(hn::Sub(low, hn::Mul(Splat(rule.lowest_level), scale))), fits.offsets + i);
  }
}

template <bool kWeighted>
HWY_INLINE VF Weigh(VF x, const float* weights, std::size_t i) {
  return kWeighted ? hn::Mul(x, Get(weights + i)) : x;
}

// With x the values, l their levels and w the weights, a sum's name says what it adds up.
template <Kind kKind, bool kWeighted, bool kHasOffset>
HWY_NOINLINE void FitBlocks(const Sheet& sheet, const Levels& HWY_RESTRICT elements,
                            std::span<const Trial> trials, int num_refits, ZeroRange zeros,
                            const Fits& fits) {
  const VF zero = Splat(0);
  const std::size_t end = sheet.length * kSheetLanes;
  for (std::size_t block = 0; block < sheet.num_blocks; block += kLanes) {
    const float* const values = sheet.values + StartOf(block, sheet.length);
    const float* const weights = kWeighted ? sheet.weights + StartOf(block, sheet.length) : nullptr;
    VF sum_w = zero;
    VF sum_wx = zero;
    for (std::size_t i = 0; kHasOffset && i < end; i += kSheetLanes) {
      sum_w = hn::Add(sum_w, Weigh<kWeighted>(Splat(1), weights, i));
      sum_wx = hn::Add(sum_wx, Weigh<kWeighted>(Get(values + i), weights, i));
    }
    const VF norm = Get(sheet.norms + block);
    const VF first_scale = hn::Mul(Get(fits.scales + block), norm);
    const VF first_offset = hn::Mul(Get(fits.offsets + block), norm);
    const VF first_centre = Get(fits.centres + block);
    const VF first_reciprocal = Reciprocal(first_scale);
    const VF first_zero = hn::Neg(hn::Mul(first_offset, first_reciprocal));
    const VF middle = hn::Add(hn::Mul(first_centre, first_scale), first_offset);
    VF best_scale = first_scale;
    VF best_offset = first_offset;
    VF best_centre = first_centre;
    VF best_gain = zero;  // by how much the fit lowers the sum of wx^2

    for (std::size_t turn = 0; turn < trials.size() + num_refits; ++turn) {
      VF reciprocal;
      VF addend;
      if (turn < trials.size()) {
        reciprocal = hn::Mul(first_reciprocal, Splat(trials[turn].factor));
        addend =
            hn::Sub(hn::Add(first_centre, Splat(trials[turn].shift)), hn::Mul(middle, reciprocal));
      } else {
        reciprocal = Reciprocal(best_scale);
        addend = hn::Neg(hn::Mul(best_offset, reciprocal));
      }
      VF sum_wl = zero;
      VF sum_wll = zero;
      VF sum_wlx = zero;
      for (std::size_t i = 0; i < end; i += kSheetLanes) {
        const VF x = Get(values + i);
        const VF scaled = hn::Mul(x, reciprocal);
        const VF l = Nearest<kKind>(elements, kHasOffset ? hn::Add(scaled, addend) : scaled);
        const VF wl = Weigh<kWeighted>(l, weights, i);
        if (kHasOffset) sum_wl = hn::Add(sum_wl, wl);
        sum_wll = hn::Add(sum_wll, hn::Mul(wl, l));
        sum_wlx = hn::Add(sum_wlx, hn::Mul(wl, x));
      }
      VF scale = hn::Mul(sum_wlx, Reciprocal(sum_wll));
      VF offset = zero;
      VF centre = zero;
      if constexpr (kHasOffset) {
        const VF inverse_w = Reciprocal(sum_w);
        centre = hn::Mul(sum_wl, inverse_w);
        const VF variance = hn::Sub(sum_wll, hn::Mul(sum_wl, centre));
        const VF slope = hn::Mul(hn::Sub(sum_wlx, hn::Mul(sum_wx, centre)), Reciprocal(variance));
        const VF intercept = hn::Sub(hn::Mul(sum_wx, inverse_w), hn::Mul(slope, centre));
        // If the levels are all alike, or the offset cannot be stored, only the scale is fitted,
        // about the nearest level that 0 can have.
        const auto has_slope = hn::Gt(variance, hn::Mul(sum_wll, Splat(0x1p-16F)));
        const VF wanted =
            hn::IfThenElse(has_slope, hn::Neg(hn::Mul(intercept, Reciprocal(slope))), first_zero);
        const VF held = hn::Min(hn::Max(wanted, Splat(zeros.lowest)), Splat(zeros.highest));
        const auto is_free = hn::And(has_slope, hn::Eq(wanted, held));
        scale = slope;
        offset = intercept;
        if (!hn::AllTrue(DF(), is_free)) {
          const VF distance = hn::Sub(centre, held);
          const VF squares = hn::Add(variance, hn::Mul(sum_w, hn::Mul(distance, distance)));
          const VF alone = hn::Mul(hn::Sub(sum_wlx, hn::Mul(held, sum_wx)), Reciprocal(squares));
          scale = hn::IfThenElse(is_free, slope, alone);
          offset = hn::IfThenElse(is_free, intercept, hn::Neg(hn::Mul(held, alone)));
        }
      }
      const VF gain = hn::Add(hn::Mul(scale, sum_wlx), hn::Mul(offset, sum_wx));
      // A scale keeps the sign that its trial gave it, since not every format can store both.
      const auto is_better =
          hn::And(hn::Gt(gain, best_gain), hn::Gt(hn::Mul(scale, reciprocal), zero));
      best_gain = hn::IfThenElse(is_better, gain, best_gain);
      best_scale = hn::IfThenElse(is_better, scale, best_scale);
      best_offset = hn::IfThenElse(is_better, offset, best_offset);
      best_centre = hn::IfThenElse(is_better, centre, best_centre);
    }
    Put(Finite(hn::Div(best_scale, norm)), fits.scales + block);
    Put(Finite(hn::Div(best_offset, norm)), fits.offsets + block);
    Put(best_centre, fits.centres + block);
  }
}

template <Kind kKind>
auto FitLoop(bool is_weighted, bool has_offset) {
  if (is_weighted) return has_offset ? FitBlocks<kKind, true, true> : FitBlocks<kKind, true, false>;
  return has_offset ? FitBlocks<kKind, false, true> : FitBlocks<kKind, false, false>;
}

void Fit(const Sheet& sheet, const Levels& elements, std::span<const Trial> trials, int num_refits,
         bool has_offset, ZeroRange zeros, const Fits& fits) {
  const auto loop = elements.kind == Kind::kIntegers  ? FitLoop<Kind::kIntegers>
                    : elements.kind == Kind::kSixteen ? FitLoop<Kind::kSixteen>
                                                      : FitLoop<Kind::kTable>;
  loop(sheet.weights != nullptr, has_offset)(sheet, elements, trials, num_refits, zeros, fits);
}

// One candidate for some blocks. A candidate takes long to work out, so that is done for many
// blocks before any of them is measured.
struct Proposals {
  static constexpr std::size_t kMaxBlocks = 256;

  std::size_t first = 0;
  std::size_t count = 0;
  alignas(64) float scale_levels[kMaxBlocks];
  alignas(64) float scales[kMaxBlocks];
  alignas(64) float offset_levels[kMaxBlocks];
  alignas(64) float offsets[kMaxBlocks];
  // These are in the units of the sheet.
  alignas(64) float steps[kMaxBlocks];
  alignas(64) float reciprocals[kMaxBlocks];
  alignas(64) float origins[kMaxBlocks];
  alignas(64) float errors[kMaxBlocks];
};

void Propose(const Sheet& sheet, const Storable& storable, const Fits& fits,
             const Candidate& candidate, Proposals& p) {
  for (std::size_t i = 0, block = p.first; i < p.count; i += kLanes, block += kLanes) {
    const VF unit = Get(storable.scale_units + block);
    const VF bias = Splat(storable.scale_bias);
    const VF wanted = Get(fits.scales + block);
    const VF moved = Finite(hn::Sub(hn::Mul(wanted, Splat(candidate.ratio)), bias));
    const VF scale_level =
        NearestOfAnyKind(*storable.scale_levels,
                         hn::Add(hn::Mul(moved, Reciprocal(unit)), Splat(candidate.scale_steps)));
    const VF scale = Finite(hn::Add(hn::Mul(scale_level, unit), bias));
    VF offset_level = Splat(0);
    VF offset = Splat(0);
    if (storable.offset_kind != OffsetKind::kNone) {
      const VF pivot = Finite(hn::Mul(Finite(hn::Sub(wanted, scale)), Get(fits.centres + block)));
      const VF target = Finite(hn::Add(Get(fits.offsets + block), pivot));
      const VF offset_unit = storable.offset_kind == OffsetKind::kZero
                                 ? hn::Neg(scale)
                                 : Get(storable.offset_units + block);
      offset_level = NearestOfAnyKind(
          *storable.offset_levels,
          hn::Add(hn::Mul(target, Reciprocal(offset_unit)), Splat(candidate.offset_steps)));
      offset = Finite(hn::Mul(offset_level, offset_unit));
    }
    Put(scale_level, p.scale_levels + i);
    Put(scale, p.scales + i);
    Put(offset_level, p.offset_levels + i);
    Put(offset, p.offsets + i);
  }
  for (std::size_t i = 0; i < p.count && sheet.values != nullptr; i += kLanes) {
    const VF norm = Get(sheet.norms + p.first + i);
    const VF scale = Get(p.scales + i);
    // Under a scale without a reciprocal, all that is left is the offset.
    const VF step =
        hn::IfThenElseZero(hn::Ge(hn::Abs(scale), Splat(FLT_MIN)), Finite(hn::Mul(scale, norm)));
    Put(step, p.steps + i);
    Put(Reciprocal(step), p.reciprocals + i);
    Put(Finite(hn::Mul(Get(p.offsets + i), norm)), p.origins + i);
  }
}

template <Kind kKind, bool kWeighted, bool kHasOffset>
HWY_NOINLINE void Measure(const Sheet& sheet, const Levels& HWY_RESTRICT elements,
                          Proposals& HWY_RESTRICT p) {
  for (std::size_t own = 0; own < p.count; own += kLanes) {
    const std::size_t start = StartOf(p.first + own, sheet.length);
    const float* const values = sheet.values + start;
    const float* const weights = kWeighted ? sheet.weights + start : nullptr;
    const VF step = Get(p.steps + own);
    const VF reciprocal = Get(p.reciprocals + own);
    const VF origin = Get(p.origins + own);
    VF sum = Splat(0);
    for (std::size_t i = 0; i < sheet.length * kSheetLanes; i += kSheetLanes) {
      const VF x = kHasOffset ? hn::Sub(Get(values + i), origin) : Get(values + i);
      const VF error = hn::Sub(x, hn::Mul(Nearest<kKind>(elements, hn::Mul(x, reciprocal)), step));
      sum = hn::Add(sum, Weigh<kWeighted>(hn::Mul(error, error), weights, i));
    }
    // An error that overflows or is NaN still beats having no choice.
    Put(hn::IfThenElse(hn::Le(sum, Splat(FLT_MAX)), sum, Splat(FLT_MAX)), p.errors + own);
  }
}

template <Kind kKind>
auto MeasuringLoop(bool is_weighted, bool has_offset) {
  if (is_weighted) return Measure<kKind, true, true>;
  return has_offset ? Measure<kKind, false, true> : Measure<kKind, false, false>;
}

void KeepBetter(const Proposals& p, bool is_measured, const Choices choices) {
  for (std::size_t i = 0, block = p.first; i < p.count; i += kLanes, block += kLanes) {
    auto is_better = hn::FirstN(DF(), kLanes);
    const auto keep = [&](const float* own, float* numbers) HWY_ATTR {
      Put(hn::IfThenElse(is_better, Get(own + i), Get(numbers + block)), numbers + block);
    };
    if (is_measured) {
      is_better = hn::Lt(Get(p.errors + i), Get(choices.errors + block));
      keep(p.errors, choices.errors);
    }
    keep(p.scale_levels, choices.scale_levels);
    keep(p.scales, choices.scales);
    keep(p.offset_levels, choices.offset_levels);
    keep(p.offsets, choices.offsets);
  }
}

float Choose(const Sheet& sheet, const Storable& storable, const Fits& fits,
             std::span<const Candidate> candidates, const Choices& choices) {
  const Kind kind = storable.elements->kind;
  const auto measure =
      (kind == Kind::kIntegers ? MeasuringLoop<Kind::kIntegers>
       : kind == Kind::kFloats ? MeasuringLoop<Kind::kFloats>
       : kind == Kind::kSixteen
           ? MeasuringLoop<Kind::kSixteen>
           : MeasuringLoop<Kind::kTable>)(sheet.weights != nullptr,
                                          storable.offset_kind != OffsetKind::kNone);
  Proposals proposals;
  for (; proposals.first < sheet.num_blocks; proposals.first += Proposals::kMaxBlocks) {
    proposals.count = std::min(Proposals::kMaxBlocks, sheet.num_blocks - proposals.first);
    for (const Candidate& candidate : candidates) {
      Propose(sheet, storable, fits, candidate, proposals);
      if (sheet.values != nullptr) measure(sheet, *storable.elements, proposals);
      KeepBetter(proposals, sheet.values != nullptr, choices);
    }
  }
  const VF reach = Splat(std::max(std::fabs(storable.elements->FarEnd()), 1.0F));
  VF bound = Splat(0);
  for (std::size_t block = 0; block < sheet.num_blocks; block += kLanes) {
    const VF product = hn::Mul(hn::Abs(Get(choices.scales + block)), reach);
    bound = hn::Max(bound, hn::Add(product, hn::Abs(Get(choices.offsets + block))));
  }
  return hn::ReduceMax(DF(), bound);
}

void Invert(float* scales, float* offsets, std::size_t count) {
  for (std::size_t i = 0; i < count; i += kLanes) {
    const VF reciprocal = Reciprocal(Get(scales + i));
    Put(reciprocal, scales + i);
    Put(hn::IfThenZeroElse(hn::Eq(reciprocal, Splat(0)), Get(offsets + i)), offsets + i);
  }
}

void Round(const Levels& levels, float* numbers, std::size_t count) {
  for (std::size_t i = 0; i < count; i += kLanes)
    Put(NearestOfAnyKind(levels, Get(numbers + i)), numbers + i);
}

template <Kind kKind, Ties kTies = Ties::kEven>
HWY_NOINLINE void EncodeBlocks(const Levels& HWY_RESTRICT levels, const float* src,
                               std::size_t length, std::size_t num_blocks, const float* reciprocals,
                               const float* offsets, std::uint8_t* HWY_RESTRICT codes) {
  const DI di;
  const hn::Rebind<std::uint8_t, DF> d8;
  const auto next_batch = reinterpret_cast<std::uintptr_t>(src + (num_blocks * length));
  for (std::size_t block = 0; block < num_blocks; ++block) {
    const VF reciprocal = Splat(reciprocals[block]);
    const VF offset = Splat(offsets[block]);
    for (std::size_t i = block * length; i < (block + 1) * length; i += kLanes) {
      // The next batch, which Spread reads in an order that no prefetcher follows.
      __builtin_prefetch(reinterpret_cast<const void*>(next_batch + (i * sizeof(float))));
      const VF x = hn::Mul(hn::Sub(Get(src + i), offset), reciprocal);
      hn::VFromD<DI> code;
      if constexpr (kTies == Ties::kUp) {
        const VF held = hn::Min(hn::Max(x, Splat(levels.lowest)), Splat(levels.highest));
        code = hn::Add(hn::ConvertInRangeTo(di, hn::Add(held, Splat(0.5F - levels.lowest))),
                       hn::Set(di, static_cast<int>(levels.lowest) + levels.code_offset));
      } else if constexpr (kKind == Kind::kIntegers) {
        // The sum's lowest bits are the rounded integer's.
        const VF held = hn::Min(hn::Max(x, Splat(levels.lowest)), Splat(levels.highest));
        code = hn::Add(hn::BitCast(di, hn::Add(held, Splat(0x1.8p23F))),
                       hn::Set(di, levels.code_offset));
      } else {
        code = hn::ConvertInRangeTo(di,
                                    FromTable<kKind>(levels.codes, NearestIndex<kKind>(levels, x)));
      }
      hn::StoreU(hn::TruncateTo(d8, hn::BitCast(hn::RebindToUnsigned<DF>(), code)), d8, codes + i);
    }
  }
}

void Encode(const Levels& levels, Ties ties, const float* src, std::size_t length,
            std::size_t num_blocks, const float* reciprocals, const float* offsets,
            std::uint8_t* codes) {
  const auto to_integers =
      ties == Ties::kUp ? EncodeBlocks<Kind::kIntegers, Ties::kUp> : EncodeBlocks<Kind::kIntegers>;
  const auto loop = levels.kind == Kind::kIntegers  ? to_integers
                    : levels.kind == Kind::kSixteen ? EncodeBlocks<Kind::kSixteen>
                                                    : EncodeBlocks<Kind::kTable>;
  loop(levels, src, length, num_blocks, reciprocals, offsets, codes);
}

std::size_t CountClipped(const Levels& levels, const float* src, std::size_t length,
                         std::size_t count, const float* reciprocals, const float* offsets) {
  const float* const top = std::ranges::find(levels.table, levels.highest);
  const VF low = Splat(levels.lowest - ((levels.table[1] - levels.lowest) / 2));
  const VF high = Splat(levels.highest + ((levels.highest - top[-1]) / 2));
  std::size_t num_clipped = 0;
  for (std::size_t first = 0; first < count; first += length, ++reciprocals, ++offsets) {
    if (*reciprocals == 0) continue;
    const auto is_clipped = [&](std::size_t i) HWY_ATTR {
      const VF x = hn::Mul(hn::Sub(Get(src + i), Splat(*offsets)), Splat(*reciprocals));
      return hn::Or(hn::Lt(x, low), hn::Gt(x, high));
    };
    const std::size_t end = std::min(count, first + length);
    std::size_t i = first;
    for (; i + kLanes <= end; i += kLanes) num_clipped += hn::CountTrue(DF(), is_clipped(i));
    if (i < end)
      num_clipped += hn::CountTrue(DF(), hn::And(is_clipped(i), hn::FirstN(DF(), end - i)));
  }
  return num_clipped;
}

const SearchKernels* GetSearchKernels() {
  static constexpr SearchKernels kKernels{Spread, Multiply, FillLevels, Fit,         Choose,
                                          Invert, Round,    Encode,     CountClipped};
  return &kKernels;
}

}  // namespace
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::internal {
HWY_EXPORT(GetSearchKernels);
const SearchKernels& SearchKernelsFor(std::int64_t target) {
  return *ForTarget(HWY_DISPATCH_TABLE(GetSearchKernels),
                    target == 0 ? HWY_STATIC_TARGET : target)();
}
}  // namespace dtypekit::internal
#endif
