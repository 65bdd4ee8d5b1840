// Dividing by scales of any value, alone or joined to rounding to an integer.

#if defined(DTYPEKIT_QUANTIZE_KERNELS_SCALE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_QUANTIZE_KERNELS_SCALE_INL_H_
#undef DTYPEKIT_QUANTIZE_KERNELS_SCALE_INL_H_
#else
#define DTYPEKIT_QUANTIZE_KERNELS_SCALE_INL_H_
#endif

#include <cmath>

#include "quantize/kernels/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

enum class Division : std::uint8_t { kMultiplies, kDivides, kByReciprocal };

// Gives the quotients of two vectors at a time, which pack into one vector of 16-bit lanes.
template <bool kFromBfloat16, bool kPerValue, Division kDivision>
struct Scaler {
  using Floats = hn::Vec<Tag<float>>;

  template <class D>
  HWY_INLINE hn::Vec<D> Entries(D d, const LaneOf<D>* entries, std::size_t i) const {
    if constexpr (kPerValue) return hn::LoadU(d, entries + i);
    return hn::Set(d, entries[i >> cells.shift]);
  }

  HWY_INLINE Floats Value(std::size_t i) const {
    const Tag<float> d;
    if constexpr (kFromBfloat16) {
      return WidenBfloat16(d, src, i);
    } else {
      return LoadAt(d, src, i);
    }
  }

  // For kByReciprocal, a first guess. Only floats keep the sign of a zero, and so need the addend.
  template <bool kAdds>
  HWY_INLINE Floats Guess(Floats x, std::size_t i) const {
    const Tag<float> d;
    if constexpr (kDivision == Division::kByReciprocal) {
      // With a positive factor, the addend may as well come last.
      const auto reciprocal = Entries(d, cells.reciprocals, i);
      return kAdds ? hn::MulAdd(x, reciprocal, hn::Set(d, addend)) : hn::Mul(x, reciprocal);
    }
    if constexpr (kAdds) x = hn::Add(x, hn::Set(d, addend));
    const auto factor = Entries(d, cells.factors, i);
    return kDivision == Division::kMultiplies ? hn::Mul(x, factor) : hn::Div(x, factor);
  }

  // One correction makes a product with the rounded reciprocal the rounded quotient: Brisebarre,
  // Muller and Raina, IEEE Transactions on Computers 53(8). A zero keeps its sign, and an infinite
  // guess becomes NaN.
  HWY_INLINE Floats Corrected(Floats guess, Floats x, std::size_t i) const {
    if constexpr (kDivision != Division::kByReciprocal) return guess;
    const Tag<float> d;
    const auto excess = hn::MulSub(guess, Entries(d, cells.factors, i), x);
    return hn::NegMulAdd(excess, Entries(d, cells.reciprocals, i), guess);
  }

  template <bool kAdds>
  HWY_INLINE void Quotients(std::size_t i, Floats& first, Floats& second) {
    const Tag<float> d;
    const std::size_t j = i + hn::Lanes(d);
    // Whether one broadcast serves both.
    constexpr bool kShareCell = !kPerValue && 2 * hn::MaxLanes(d) <= (1 << Cells::kMinShift);
    const std::size_t cell_of_second = kShareCell ? i : j;
    const auto first_guess = Guess<kAdds>(Value(i), i);
    const auto second_guess = Guess<kAdds>(Value(j), cell_of_second);
    first = Corrected(first_guess, Value(i), i);
    second = Corrected(second_guess, Value(j), cell_of_second);
    if (HWY_LIKELY(hn::AllFalse(d, hn::IsEitherNaN(first, second)))) return;

    const auto settle = [&](Floats quotient, Floats guess) DTK_LAMBDA {
      if constexpr (kDivision == Division::kByReciprocal)
        quotient = hn::IfThenElse(hn::IsNaN(quotient), guess, quotient);
      return hn::IfThenElse(hn::IsNaN(guess), hn::Set(d, for_nan), quotient);
    };
    has_nan |= !hn::AllFalse(d, hn::IsEitherNaN(first_guess, second_guess));
    first = settle(first, first_guess);
    second = settle(second, second_guess);
  }

  HWY_INLINE void Prefetch(std::size_t i, std::size_t count) const {
    PrefetchNextRun<kFromBfloat16 ? 2 : 4>(src, i, count);
  }

  const std::uint8_t* src;
  Cells cells;
  float addend;
  float for_nan;
  bool has_nan = false;
};

// Returns what run(scaler) does, which is whether that met a NaN.
template <class Run>
HWY_INLINE bool WithScaler(const block_scale::Params& p, const Values& src, const Cells& cells,
                           float for_nan, const Run& run) {
  const auto with_layout = [&]<bool kFromBfloat16, bool kPerValue>() DTK_LAMBDA {
    const auto with_division = [&]<Division kDivision>() DTK_LAMBDA {
      return run(Scaler<kFromBfloat16, kPerValue, kDivision>{src.data, cells, p.addend, for_nan});
    };
    if (block_scale::Multiplies(p))
      return with_division.template operator()<Division::kMultiplies>();
    if constexpr (HWY_NATIVE_FMA) {
      if (cells.reciprocals != nullptr)
        return with_division.template operator()<Division::kByReciprocal>();
    }
    return with_division.template operator()<Division::kDivides>();
  };
  if (src.is_bfloat16) {
    return cells.shift == 0 ? with_layout.template operator()<true, true>()
                            : with_layout.template operator()<true, false>();
  }
  return cells.shift == 0 ? with_layout.template operator()<false, true>()
                          : with_layout.template operator()<false, false>();
}

inline bool ScaleVectors(const block_scale::Params& p, const Values& src, const Cells& cells,
                         std::size_t count, float* dst) {
  const Tag<float> d;
  return WithScaler(p, src, cells, p.nan_quotient, [=](auto scaler) DTK_LAMBDA {
    for (std::size_t i = 0; i < count; i += 2 * hn::Lanes(d)) {
      auto first = hn::Zero(d);
      auto second = first;
      scaler.Prefetch(i, 2 * hn::MaxLanes(d));
      scaler.template Quotients<true>(i, first, second);
      hn::Store(first, d, dst + i);
      hn::Store(second, d, dst + i + hn::Lanes(d));
    }
    return scaler.has_nan;
  });
}

inline IntegerEvents ToIntegers(const block_scale::Params& p, const ClampParams& params,
                                const Values& src, const Cells& cells, std::size_t count,
                                bool counts, std::uint8_t* dst) {
  const ClampParams clamp = params;
  const Tag<std::uint8_t> d8;
  const Tag<std::int16_t> d16;
  const Tag<std::int32_t> d32;
  const Tag<float> df;
  IntegerEvents events;
  events.has_nan = WithScaler(p, src, cells, 0, [&, count, dst](auto scaler) DTK_LAMBDA {
    const auto round = [&](auto x) DTK_LAMBDA {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128
      // What is too low converts to INT32_MIN, so only the top needs a clamp.
      return hn::NearestIntInRange(d32, hn::Min(x, Splat(df, 1 << 15)));
#else
      return hn::NearestInt(x);
#endif
    };
    const auto round_pair = [&](std::size_t i) DTK_LAMBDA {
      auto first = hn::Zero(df);
      auto second = first;
      scaler.template Quotients<false>(i, first, second);
      return Pack(d16, round(first), round(second));
    };
    const auto store_all = [&](auto d, const auto& make_pair) DTK_LAMBDA {
      for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
        scaler.Prefetch(i, hn::MaxLanes(d));
        StoreAt(Unscramble<4>(PackAll<std::int16_t>(d, i, make_pair)), d, dst, i);
      }
    };
    const std::int32_t* const zero_points = scaler.cells.zero_points;
    if (zero_points == nullptr && clamp.lowest == hwy::LimitsMin<std::int8_t>() && !counts) {
      store_all(Tag<std::int8_t>(), round_pair);
      return scaler.has_nan;
    }
    std::size_t num_clipped = 0;
    store_all(d8, [&](std::size_t i) DTK_LAMBDA {
      auto q = round_pair(i);
      if (zero_points != nullptr) {
        q = hn::SaturatedAdd(q, Pack(d16, scaler.Entries(d32, zero_points, i),
                                     scaler.Entries(d32, zero_points, i + hn::Lanes(d32))));
      }
      const auto in_range = hn::Clamp(q, Splat(d16, clamp.lowest), Splat(d16, clamp.highest));
      if (counts) num_clipped += hn::CountTrue(d16, hn::Ne(q, in_range));
      return hn::And(in_range, Splat(d16, clamp.mask));
    });
    events.num_clipped = num_clipped;
    return scaler.has_nan;
  });
  return events;
}

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
