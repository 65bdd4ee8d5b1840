// The last step of a fused kernel to an integer: it truncates and saturates.

#if defined(DTYPEKIT_KERNELS_TO_INT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_TO_INT_INL_H_
#undef DTYPEKIT_KERNELS_TO_INT_INL_H_
#else
#define DTYPEKIT_KERNELS_TO_INT_INL_H_
#endif

#include "dtypekit/kernels/elements-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

template <class V>
HWY_INLINE V ZeroIfNan(V v) {
  return hn::IfThenElseZero(hn::Eq(v, v), v);
}

// On AVX2, Highway 1.4's ZeroIfNegative tests each byte of an integer on its own.
template <class V>
HWY_INLINE V AtLeastZero(V v) {
  if constexpr (sizeof(hn::TFromV<V>) == 8) return hn::AndNot(SpreadSign(v), v);
  return hn::Max(v, hn::Zero(hn::DFromV<V>()));
}

// Saturates the int32 values that `make(tag, index)` gives.
template <class D, class Make>
HWY_INLINE hn::Vec<D> FromInt32Lanes(D d, std::size_t i, const Make& make) {
  using To = LaneOf<D>;
  if constexpr (sizeof(To) < 4) {
    return Unscramble<4 / sizeof(To)>(PackAll<std::int32_t>(
        d, i, [&](std::size_t j) DTK_LAMBDA { return make(Tag<std::int32_t>(), j); }));
  } else {
    auto v = make(hn::Rebind<std::int32_t, D>(), i);
    if constexpr (std::is_unsigned_v<To>) v = AtLeastZero(v);
    if constexpr (sizeof(To) == 4) return hn::BitCast(d, v);
    if constexpr (sizeof(To) == 8) return hn::BitCast(d, hn::PromoteTo(hn::RebindToSigned<D>(), v));
  }
}

template <class From, class To, class D>
HWY_INLINE hn::Vec<D> IntToInt(D d, const std::uint8_t* src, std::size_t i) {
  using Lane = LaneFor<From>;
  if constexpr (sizeof(Lane) <= sizeof(To)) {
    const hn::Rebind<Lane, D> df;
    auto v = Convert<From, From>(df, src, i);
    if constexpr (std::is_signed_v<Lane> && std::is_unsigned_v<To>) v = AtLeastZero(v);
    if constexpr (sizeof(Lane) < sizeof(To)) {
      return hn::BitCast(d, hn::PromoteTo(hn::RebindToSigned<D>(), v));
    } else if constexpr (std::is_unsigned_v<Lane> && std::is_signed_v<To>) {
      return hn::BitCast(d, hn::Min(v, Splat(df, hwy::LimitsMax<To>())));
    } else {
      return hn::BitCast(d, v);
    }
  } else if constexpr (sizeof(To) == 4) {
    const hn::RebindToUnsigned<D> du;
    auto high = hn::Zero(du);
    auto low = high;
    const auto fits = SplitInt64<From, To>(du, src, i, high, low);
    auto limit = Splat(du, hwy::LimitsMax<To>());
    if constexpr (std::is_signed_v<From>) limit = hn::Xor(limit, SpreadSign(high));
    return hn::BitCast(d, Unscramble<kHalvesFold>(hn::IfThenElse(fits, low, limit)));
  } else {
    if constexpr (kEmulatesInt64 && sizeof(From) == 8) {
      // Nearly always the low halves say it all, and one test covers them.
      const Tag<std::uint32_t> d32;
      auto fit = hn::Eq(hn::Zero(d32), hn::Zero(d32));
      const auto result = FromInt32Lanes(d, i, [&](auto, std::size_t j) DTK_LAMBDA {
        auto high = hn::Zero(d32);
        auto low = high;
        fit = hn::And(fit, SplitInt64<From, std::int32_t>(d32, src, j, high, low));
        return AsSigned(Unscramble<kHalvesFold>(low));
      });
      if (HWY_LIKELY(hn::AllTrue(d32, fit))) return result;
    }
    using Wide = hwy::SignedFromSize<HWY_MIN(sizeof(From), 4)>;
    return Unscramble<sizeof(Wide) / sizeof(To)>(PackAll<Wide>(
        d, i, [&](std::size_t j) DTK_LAMBDA { return Convert<From, Wide>(Tag<Wide>(), src, j); }));
  }
}

template <class From>
using FloatFor = std::conditional_t<std::is_same_v<From, double>, double, float>;

template <class From, class To, class D>
HWY_INLINE hn::Vec<D> FloatToAnyInt(D d, const std::uint8_t* src, std::size_t i) {
  using Float = FloatFor<From>;
  if constexpr (sizeof(To) < 4) {
    return FromInt32Lanes(d, i, [&](auto d32, std::size_t j) DTK_LAMBDA {
      return FloatToAnyInt<From, std::int32_t>(d32, src, j);
    });
  } else if constexpr (sizeof(To) < sizeof(Float)) {
    return FromTwo<From, double>(
        d, src, i, [](auto half, auto x) DTK_LAMBDA { return hn::DemoteTo(half, ZeroIfNan(x)); });
  } else if constexpr (sizeof(To) == sizeof(Float)) {
    return hn::ConvertTo(d, ZeroIfNan(SameCount<From, Float>(d, src, i)));
  } else {
    return hn::PromoteTo(d, ZeroIfNan(SameCount<From, Float>(d, src, i)));
  }
}

template <class From, class To, class D>
HWY_INLINE hn::Vec<D> FloatToInt(D d, const std::uint8_t* src, std::size_t i) {
  // x86 does not saturate: it gives INT32_MIN for NaN and for all that is out of range. Looking for
  // that afterwards costs less than preventing it.
  if constexpr (HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128 && (kEmulatesInt64 || sizeof(To) < 8)) {
    const std::conditional_t<sizeof(To) == 8, hn::Rebind<std::int32_t, D>, Tag<std::int32_t> > d32;
    const auto invalid = Splat(d32, hwy::LimitsMin<std::int32_t>());
    auto lowest = hn::Zero(d32);
    const auto noted = [&](auto v) DTK_LAMBDA {
      lowest = hn::Min(lowest, v);
      return v;
    };
    auto result = hn::Zero(d);
    if constexpr (std::is_same_v<From, Bfloat16> && sizeof(To) < 4) {
      // Narrowing undoes the order in which the values widen.
      const Tag<std::uint16_t> d16;
      const auto convert = [&](auto bits) DTK_LAMBDA {
        return noted(hn::ConvertInRangeTo(d32, hn::BitCast(Tag<float>(), bits)));
      };
      const auto pair = [&](auto dn, std::size_t j) DTK_LAMBDA {
        const auto x = LoadAt(d16, src, j);
        return Pack(dn, convert(ZipFirst(d16, hn::Zero(d16), x)),
                    convert(ZipSecond(d16, hn::Zero(d16), x)));
      };
      if constexpr (sizeof(To) == 2) {
        result = pair(d, i);
      } else {
        const Tag<std::int16_t> dn;
        result = Unscramble<2>(Pack(d, pair(dn, i), pair(dn, i + hn::Lanes(dn))));
      }
    } else {
      result = FromInt32Lanes(d, i, [&](auto, std::size_t j) DTK_LAMBDA {
        const auto demote = [](auto dn, auto x) DTK_LAMBDA { return hn::DemoteInRangeTo(dn, x); };
        if constexpr (!std::is_same_v<From, double>) {
          return noted(hn::ConvertInRangeTo(d32, SameCount<From, float>(d32, src, j)));
        } else if constexpr (sizeof(To) == 8) {
          return noted(demote(d32, SameCount<From, From>(d32, src, j)));
        } else {
          return noted(FromTwo<From, From>(d32, src, j, demote));
        }
      });
    }
    if (HWY_LIKELY(hn::AllFalse(d32, hn::Eq(lowest, invalid)))) return result;
  }
  return FloatToAnyInt<From, To>(d, src, i);
}

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
