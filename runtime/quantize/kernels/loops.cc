// The scalar definitions, compiled once for each target so that the compiler vectorizes them.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "quantize/kernels/loops.cc"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "quantize/kernels/compare-inl.h"
#include "quantize/rules.hpp"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
namespace {

using block_scale::kInfinityBits;
using block_scale::Params;
using block_scale::SameBits;

// T is a signed integer as wide as the values, whose bits then order as they do.
template <class T>
constexpr int kShiftToFloat32 = 32 - (8 * sizeof(T));

template <class T, Measure kMeasure>
void Maxima(const std::uint8_t* HWY_RESTRICT src, std::size_t length, std::size_t num_blocks,
            std::int32_t* HWY_RESTRICT maxima) {
  const auto key = [&](std::size_t i) DTK_LAMBDA -> T {
    const T bits = Read<T>(src, i);
    if constexpr (kMeasure == kPositive) return bits;
    return kMeasure == kNegated ? bits ^ hwy::LimitsMin<T>() : bits & hwy::LimitsMax<T>();
  };
  if (length == 1) {
    for (std::size_t i = 0; i < num_blocks; ++i)
      maxima[i] = std::max(maxima[i], key(i) << kShiftToFloat32<T>);
    return;
  }
  for (std::size_t block = 0; block < num_blocks; ++block) {
    T largest = 0;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < length; ++i) largest = std::max(largest, key((block * length) + i));
    maxima[block] = std::max(maxima[block], largest << kShiftToFloat32<T>);
  }
}

template <class T>
std::int32_t MaxFiniteMagnitude(const std::uint8_t* src, std::size_t count) {
  // One more in the exponent field turns an infinity or a NaN negative.
  constexpr T kOne = 0x800000 >> kShiftToFloat32<T>;
  T largest = kOne;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) {
    const auto magnitude = static_cast<hwy::MakeUnsigned<T>>(Read<T>(src, i) & hwy::LimitsMax<T>());
    largest = std::max(largest, static_cast<T>(magnitude + kOne));
  }
  return (largest - kOne) << kShiftToFloat32<T>;
}

void PowerOfTwo(const Params& params, const std::int32_t* amax, std::size_t count,
                float* HWY_RESTRICT scales) {
  const Params p = params;
  for (std::size_t i = 0; i < count; ++i) scales[i] = block_scale::PowerOfTwo(p, amax[i]);
}

void Ratio(const Params& params, const std::int32_t* highs, const std::int32_t* lows,
           std::size_t count, float* HWY_RESTRICT ratios) {
  const Params p = params;
  for (std::size_t i = 0; i < count; ++i) {
    ratios[i] = lows == nullptr
                    ? block_scale::Ratio(p, SameBits<float>(highs[i]))
                    : block_scale::Ratio(p, SameBits<float>(highs[i]), SameBits<float>(lows[i]));
  }
}

// Dividing is slow. Setting a divisor to the 1 that it is lets the compiler leave it out.
void Proportional(const Params& params, const std::int32_t* amax, std::size_t count,
                  float* HWY_RESTRICT scales) {
  const auto run = [&](const Params& p) DTK_LAMBDA {
    for (std::size_t i = 0; i < count; ++i)
      scales[i] = block_scale::Proportional(p, scales[i], amax[i]);
  };
  Params p = params;
  if (p.tensor_divisor != 1) return run(p);
  p.tensor_divisor = 1;
  run(p);
}

void Factor(const Params& params, std::size_t count, float* HWY_RESTRICT scales,
            float* HWY_RESTRICT reciprocals, FactorRange& range) {
  const auto run = [&](const Params& p) DTK_LAMBDA {
    std::int32_t lowest = range.lowest;
    std::int32_t largest = range.largest;
    std::int32_t largest_or_nan = 0;
    for (std::size_t i = 0; i < count; ++i) {
      scales[i] = block_scale::Factor(p, scales[i]);
      const auto bits = SameBits<std::int32_t>(scales[i]);
      const std::int32_t magnitude = bits & hwy::LimitsMax<std::int32_t>();
      lowest = std::min(lowest, bits);
      largest = std::max(largest, magnitude & (magnitude > kInfinityBits ? 0 : -1));
      largest_or_nan = std::max(largest_or_nan, magnitude);
    }
    range = {lowest, largest, range.has_nan || largest_or_nan > kInfinityBits};
  };
  // As in Proportional.
  Params p = params;
  if (block_scale::Multiplies(p)) {
    run(p);
  } else if (p.step_divisor != 1) {
    run(p);
  } else {
    p.step_divisor = 1;
    run(p);
  }
  for (std::size_t i = 0; reciprocals != nullptr && i < count; ++i) reciprocals[i] = 1 / scales[i];
}

void ExponentCodes(const float* HWY_RESTRICT scales, std::size_t count,
                   std::uint8_t* HWY_RESTRICT codes) {
  for (std::size_t i = 0; i < count; ++i) codes[i] = ExponentCode(scales[i]);
}

void ZeroPoints(const Params& params, const Format& format, const float* scales,
                const std::int32_t* lows, std::size_t count,
                std::int32_t* HWY_RESTRICT zero_points) {
  const Params p = params;
  const Format element = format;
  for (std::size_t i = 0; i < count; ++i) {
    zero_points[i] = MinMaxZeroPoint<std::int32_t>(element, block_scale::Step(p, scales[i]),
                                                   SameBits<float>(lows[i]));
  }
}

// Whole vectors, of which the next word's overwrite what reaches too far.
void Repeat(const void* words, std::size_t times, std::size_t skipped, std::size_t count,
            void* dst) {
  const hn::CappedTag<std::uint32_t, kMaxStep / 4> d;
  const auto* word = static_cast<const std::uint8_t*>(words);
  for (std::size_t i = 0, end = times - skipped; i < count; i = end, end += times, word += 4) {
    const auto same = hn::Set(d, Read<std::uint32_t>(word, 0));
    const std::size_t stop = std::min(end, count);
    for (; i < stop; i += hn::Lanes(d)) hn::StoreU(same, d, static_cast<std::uint32_t*>(dst) + i);
  }
}

// Calls body(value index, cell index), in loops whose shape vectorizes.
template <class Body>
HWY_INLINE void ForEachValue(int shift, std::size_t count, const Body& body) {
  constexpr std::size_t kChunk = std::size_t{1} << Cells::kMinShift;
  const std::size_t length = std::size_t{1} << shift;
  std::size_t i = 0;
  if (shift == 0) {
    for (; i < count; ++i) body(i, i);
  } else if (length < kMaxStep) {
    for (; i + kChunk <= count; i += kChunk) {
#pragma GCC unroll 1
      for (std::size_t j = 0; j < kChunk; ++j) body(i + j, i >> shift);
    }
  }
  for (; i < count; i += length) {
    const std::size_t cell = i >> shift;
    const std::size_t end = std::min(count, (cell + 1) << shift);
#pragma GCC unroll 4
    for (std::size_t j = i; j < end; ++j) body(j, cell);
  }
}

// Shortcuts::scale takes nearly all values, so this is not written for speed.
bool Scale(const Params& p, const std::uint8_t* src, const Cells& cells, std::size_t count,
           float* dst) {
  bool has_nan = false;
  for (std::size_t i = 0; i < count; ++i) {
    dst[i] = block_scale::Quotient(p, Read<float>(src, i), cells.factors[i >> cells.shift]);
    has_nan |= std::isnan(dst[i]);
  }
  return has_nan;
}

void AddZeroPoints(const Cells& cells, std::size_t count, std::int32_t* HWY_RESTRICT values) {
  const std::int32_t* HWY_RESTRICT zero_points = cells.zero_points;
  ForEachValue(cells.shift, count, [&](std::size_t i, std::size_t cell) DTK_LAMBDA {
    values[i] = AddZeroPoint(values[i], zero_points[cell]);
  });
}

void Rescale(const Params& params, const float* HWY_RESTRICT src, const Cells& cells,
             std::size_t count, std::uint8_t* HWY_RESTRICT dst) {
  const float* HWY_RESTRICT factors = cells.factors;
  const std::int32_t* HWY_RESTRICT zero_points = cells.zero_points;
  const auto run = [&](const auto& multiply) DTK_LAMBDA {
    const auto write = [&](std::size_t i, float element, std::size_t cell) DTK_LAMBDA {
      const float value = multiply(element, factors[cell]);
      __builtin_memcpy(dst + (i * sizeof value), &value, sizeof value);
    };
    if (zero_points == nullptr) {
      ForEachValue(cells.shift, count,
                   [&](std::size_t i, std::size_t cell) DTK_LAMBDA { write(i, src[i], cell); });
    } else {
      ForEachValue(cells.shift, count, [&](std::size_t i, std::size_t cell) DTK_LAMBDA {
        write(i, src[i] - static_cast<float>(zero_points[cell]), cell);
      });
    }
  };
  const Params p = params;
  if (block_scale::MayOverflow(p, SameBits<float>(cells.range.largest))) {
    run([&](float element, float step)
            DTK_LAMBDA { return block_scale::Product(p, element, step); });
  } else {
    run([](float element, float step) DTK_LAMBDA { return element * step; });
  }
}

const Loops* GetLoops() {
  using std::int16_t;
  using std::int32_t;
  static constexpr Loops kLoops{
      .maxima = {{Maxima<int32_t, kMagnitude>, Maxima<int32_t, kPositive>,
                  Maxima<int32_t, kNegated>},
                 {Maxima<int16_t, kMagnitude>, Maxima<int16_t, kPositive>,
                  Maxima<int16_t, kNegated>}},
      .max_finite_magnitude = {MaxFiniteMagnitude<int32_t>, MaxFiniteMagnitude<int16_t>},
      .power_of_two = PowerOfTwo,
      .ratio = Ratio,
      .proportional = Proportional,
      .factor = Factor,
      .exponent_codes = ExponentCodes,
      .zero_points = ZeroPoints,
      .repeat = Repeat,
      .scale = Scale,
      .add_zero_points = AddZeroPoints,
      .rescale = Rescale,
      .compare = Compare};
  return &kLoops;
}

}  // namespace
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::internal {
HWY_EXPORT(GetLoops);
const Loops* LoopsFor(std::int64_t target) {
  return ForTarget(HWY_DISPATCH_TABLE(GetLoops), target)();
}
}  // namespace dtypekit::internal
#endif
