// The types that stand for dtypes in fused kernels, and the ways to ask Convert for them.

#if defined(DTYPEKIT_KERNELS_ELEMENTS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_ELEMENTS_INL_H_
#undef DTYPEKIT_KERNELS_ELEMENTS_INL_H_
#else
#define DTYPEKIT_KERNELS_ELEMENTS_INL_H_
#endif

#include <type_traits>

#include "dtypekit/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

// Highway's stand-ins for conversions of 64-bit integers are right but long.
constexpr bool kEmulatesInt64 = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3;

struct Bool {
  using Lane = std::uint8_t;
};
struct Float16 {
  using Lane = std::uint16_t;
};
struct Bfloat16 {
  using Lane = std::uint16_t;
};
// A float32 that rounds to nearest in a 16-bit float as the exact value does.
struct Sticky32 {
  using Lane = float;
};

template <class T, class = void>
struct LaneType {
  using Type = T;
};
template <class T>
struct LaneType<T, std::enable_if_t<std::is_class_v<T>>> {
  using Type = typename T::Lane;
};
template <class T>
using LaneFor = typename LaneType<T>::Type;

template <class T, class... Others>
constexpr bool kIsOneOf = (std::is_same_v<T, Others> || ...);
template <class T>
constexpr bool kIsInteger = std::is_integral_v<T> || std::is_same_v<T, Bool>;

template <class From, class To, class D>
HWY_INLINE hn::Vec<D> Convert(D d, const std::uint8_t* src, std::size_t i);

// As many values as D has lanes.
template <class From, class To, class D>
HWY_INLINE auto SameCount(D /*d*/, const std::uint8_t* src, std::size_t i) {
  return Convert<From, To>(hn::Rebind<LaneFor<To>, D>(), src, i);
}

// Joins what `narrow` makes of two vectors of Wide. If D is half a vector, one is enough.
template <class From, class Wide, class D, class Narrow>
HWY_INLINE hn::Vec<D> FromTwo(D d, const std::uint8_t* src, std::size_t i, const Narrow& narrow) {
  if constexpr (kIsAvx512 && D().MaxBytes() < Tag<std::uint8_t>().MaxBytes()) {
    return narrow(d, SameCount<From, Wide>(d, src, i));
  } else {
    const hn::Repartition<LaneFor<Wide>, D> dw;
    const hn::Half<D> half;
    const auto first = narrow(half, Convert<From, Wide>(dw, src, i));
    return hn::Combine(d, narrow(half, Convert<From, Wide>(dw, src, i + hn::Lanes(dw))), first);
  }
}

// Splits 64-bit integers, in the order of Halves, and tells which fit Narrow.
template <class From, class Narrow, class D>
HWY_INLINE auto SplitInt64(D d, const std::uint8_t* src, std::size_t i, hn::Vec<D>& high,
                           hn::Vec<D>& low) {
  const hn::Repartition<From, D> dw;
  const auto first = LoadAt(dw, src, i);
  const auto second = LoadAt(dw, src, i + hn::Lanes(dw));
  high = Halves<true>(d, first, second);
  low = Halves<false>(d, first, second);
  if constexpr (std::is_unsigned_v<Narrow>) return hn::Eq(high, hn::Zero(d));
  if constexpr (std::is_signed_v<From>) return hn::Eq(high, SpreadSign(low));
  return hn::Eq(hn::Or(high, SpreadSign(low)), hn::Zero(d));
}

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
