// The last step of a fused kernel to a float: it rounds to nearest even, once.

#if defined(DTYPEKIT_KERNELS_TO_FLOAT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_TO_FLOAT_INL_H_
#undef DTYPEKIT_KERNELS_TO_FLOAT_INL_H_
#else
#define DTYPEKIT_KERNELS_TO_FLOAT_INL_H_
#endif

#include "dtypekit/kernels/elements-inl.h"
#include "dtypekit/kernels/rounding-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

// Rounds to odd: clears the bits of `low`, and sets the next one if any was set.
template <class V>
HWY_INLINE V Collapse(V v, V low) {
  return hn::AndNot(low, hn::Or(v, hn::Add(hn::And(v, low), low)));
}

// The nearby integer that Float holds exactly, and that rounds to far fewer bits as `v` does.
template <class Float, class V>
HWY_INLINE V CollapseIfLarge(V v) {
  const hn::DFromV<V> d;
  constexpr int kDigits = hwy::MantissaBits<Float>() + 1;
  const V magnitude =
      hn::BitCast(d, hwy::IsSigned<hn::TFromV<V> >() ? hn::BitCast(d, hn::Abs(AsSigned(v))) : v);
  const auto is_small = hn::Eq(hn::ShiftRight<kDigits>(magnitude), hn::Zero(d));
  return Collapse(v, hn::IfThenZeroElse(is_small, Splat(d, LowBits(kBitsOf<Float> - kDigits))));
}

template <class D, class V>
HWY_INLINE hn::Vec<D> DemoteSticky(D d, V x) {
  const auto bits = AsUnsigned(x);
  const auto low = Splat(hn::DFromV<decltype(bits)>(),
                         LowBits(hwy::MantissaBits<double>() - kStickyMantissaBits));
  return hn::DemoteTo(d, hn::BitCast(hn::DFromV<V>(), Collapse(bits, low)));
}

template <class To, class D, class V>
HWY_INLINE hn::Vec<D> FromInt32(D d, V v) {
  return hn::ConvertTo(d, std::is_same_v<To, Sticky32> ? CollapseIfLarge<float>(v) : v);
}

// To is float or Sticky32.
template <class From, class To, class D>
HWY_INLINE hn::Vec<D> ToFloat32(D d, const std::uint8_t* src, std::size_t i) {
  constexpr bool kSticky = std::is_same_v<To, Sticky32>;
  if constexpr (std::is_same_v<From, float>) {
    return LoadAt(d, src, i);
  } else if constexpr (std::is_same_v<From, Bfloat16>) {
    const auto top = SameCount<std::uint16_t, std::uint32_t>(d, src, i);
    return hn::BitCast(d, hn::ShiftLeft<16>(top));
  } else if constexpr (std::is_same_v<From, Float16>) {
    const auto bits = SameCount<From, From>(d, src, i);
    return hn::PromoteTo(d, hn::BitCast(hn::Rebind<hwy::float16_t, D>(), bits));
  } else if constexpr (std::is_same_v<From, double>) {
    return FromTwo<From, From>(d, src, i, [](auto half, auto x) DTK_LAMBDA {
      return kSticky ? DemoteSticky(half, x) : hn::DemoteTo(half, x);
    });
  } else if constexpr (sizeof(LaneFor<From>) < 4) {
    return hn::ConvertTo(d, SameCount<From, std::int32_t>(d, src, i));
  } else if constexpr (sizeof(From) == 4) {
    return FromInt32<To>(d, SameCount<From, From>(d, src, i));
  } else {
    if constexpr (kEmulatesInt64 || kSticky) {
      const hn::RebindToUnsigned<D> du;
      auto high = hn::Zero(du);
      auto low = high;
      if (HWY_LIKELY(hn::AllTrue(du, SplitInt64<From, std::int32_t>(du, src, i, high, low)))) {
        return Unscramble<kHalvesFold>(FromInt32<To>(d, AsSigned(low)));
      }
    }
    return FromTwo<From, From>(d, src, i, [](auto half, auto x) DTK_LAMBDA {
      if constexpr (!kSticky && HWY_ARCH_X86 && !kEmulatesInt64) return hn::DemoteTo(half, x);
      const auto wide =
          hn::ConvertTo(hn::Rebind<double, decltype(half)>(), CollapseIfLarge<double>(x));
      return kSticky ? DemoteSticky(half, wide) : hn::DemoteTo(half, wide);
    });
  }
}

template <class From, class D>
HWY_INLINE hn::Vec<D> ToFloat64(D d, const std::uint8_t* src, std::size_t i) {
  if constexpr (!kIsInteger<From>) {
    return hn::PromoteTo(d, SameCount<From, float>(d, src, i));
  } else if constexpr (sizeof(LaneFor<From>) < 4) {
    return hn::PromoteTo(d, SameCount<From, std::int32_t>(d, src, i));
  } else if constexpr (sizeof(From) == 4) {
    return hn::PromoteTo(d, SameCount<From, From>(d, src, i));
  } else {
    return hn::ConvertTo(d, SameCount<From, From>(d, src, i));
  }
}

template <class From, class D>
HWY_INLINE hn::Vec<D> ToFloat16(D d, const std::uint8_t* src, std::size_t i) {
  // An integer that float32 has to round is out of range anyway.
  using Wide = std::conditional_t<kIsInteger<From>, float, Sticky32>;
  return FromTwo<From, Wide>(d, src, i, [](auto half, auto x) DTK_LAMBDA {
    return hn::BitCast(half, hn::DemoteTo(hn::Rebind<hwy::float16_t, decltype(half)>(), x));
  });
}

// In integers, since the instruction for it flushes subnormals.
template <class From, class D>
HWY_INLINE hn::Vec<D> ToBfloat16(D d, const std::uint8_t* src, std::size_t i) {
  const hn::Repartition<float, D> df;
  if constexpr (sizeof(LaneFor<From>) >= 4 && !std::is_same_v<From, float>) {
    // Rounding twice is safe if the first time is exact, or does not end on a tie.
    const auto first = Convert<From, float>(df, src, i);
    const auto second = Convert<From, float>(df, src, i + hn::Lanes(df));
    const auto high = Halves<true>(d, first, second);
    const auto low = Halves<false>(d, first, second);
    if constexpr (kIsInteger<From>) {
      const auto exact_below = static_cast<int>(hwy::BitCastScalar<std::uint32_t>(0x1p24F) >> 16);
      if (HWY_LIKELY(hn::AllFalse(
              d, SignedGreater(hn::And(high, Splat(d, 0x7FFF)), Splat(d, exact_below - 1))))) {
        return Unscramble<kHalvesFold>(RoundNearestEven(high, low));
      }
    } else if (HWY_LIKELY(hn::AllFalse(d, hn::Eq(low, Splat(d, 0x8000))) &&
                          hn::AllFalse(df, hn::IsEitherNaN(first, second)))) {
      return Unscramble<kHalvesFold>(hn::Sub(high, SpreadSign(low)));
    }
  }
  auto first = Convert<From, Sticky32>(df, src, i);
  auto second = Convert<From, Sticky32>(df, src, i + hn::Lanes(df));
  // A third load and two blends undo pack order for less than a permute does.
  constexpr bool kSwapsMiddle = HWY_TARGET == HWY_AVX2 && std::is_same_v<From, float>;
  if constexpr (kSwapsMiddle) {
    const auto middle = LoadAt(df, src, i + (hn::Lanes(df) / 2));
    first = hn::ConcatUpperLower(df, middle, first);
    second = hn::ConcatUpperLower(df, second, middle);
  }
  auto result = Halves<true>(d, first, second);
  if constexpr (sizeof(LaneFor<From>) > 1)
    result = RoundNearestEven(result, Halves<false>(d, first, second));
  if constexpr (!kIsInteger<From>) {
    // A NaN's payload might round away, or carry into the sign.
    if (HWY_UNLIKELY(!hn::AllFalse(df, hn::IsEitherNaN(first, second)))) {
      result = hn::Or(result, Halves<true>(d, hn::VecFromMask(df, hn::IsNaN(first)),
                                           hn::VecFromMask(df, hn::IsNaN(second))));
    }
  }
  return kSwapsMiddle ? result : Unscramble<kHalvesFold>(result);
}

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
