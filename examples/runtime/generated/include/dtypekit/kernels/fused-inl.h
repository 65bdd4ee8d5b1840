// One-pass kernels between the formats that processors convert, in the default modes.
//
// Convert<From, To> fills one vector of To. It names the type that comes just before To and asks
// itself for that, so each step is written once. Float instructions must round to nearest even
// and keep subnormals: see float_state.hpp.

#if defined(DTYPEKIT_KERNELS_FUSED_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_FUSED_INL_H_
#undef DTYPEKIT_KERNELS_FUSED_INL_H_
#else
#define DTYPEKIT_KERNELS_FUSED_INL_H_
#endif

#include <type_traits>

#include "dtypekit/kernels/to_float-inl.h"
#include "dtypekit/kernels/to_int-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

template <class From, class To, class D>
HWY_INLINE hn::Vec<D> Convert(D d, const std::uint8_t* src, std::size_t i) {
  if constexpr (std::is_same_v<To, Bool>) {
    static_assert(std::is_same_v<From, Bool>, "every format reaches bool through Op::kToBool");
    return hn::Min(LoadAt(d, src, i), Splat(d, 1));
  } else if constexpr (std::is_same_v<From, To>) {
    return LoadAt(d, src, i);
  } else if constexpr (kIsInteger<To> && kIsInteger<From>) {
    return IntToInt<From, To>(d, src, i);
  } else if constexpr (kIsInteger<To>) {
    return FloatToInt<From, To>(d, src, i);
  } else if constexpr (kIsOneOf<To, float, Sticky32>) {
    return ToFloat32<From, To>(d, src, i);
  } else if constexpr (std::is_same_v<To, double>) {
    return ToFloat64<From>(d, src, i);
  } else if constexpr (std::is_same_v<To, Float16>) {
    return ToFloat16<From>(d, src, i);
  } else {
    return ToBfloat16<From>(d, src, i);
  }
}

// These conversions give half a vector, and on AVX-512 two stores cost less than joining two.
template <class From, class To>
using FusedTag =
    std::conditional_t<kIsAvx512 && (std::is_same_v<To, Float16> ||
                                     (std::is_same_v<To, float> && sizeof(LaneFor<From>) == 8)),
                       hn::Half<Tag<LaneFor<To>>>, Tag<LaneFor<To>>>;

template <class From, class To>
std::size_t Fused(const Args& args) {
  using Src = LaneFor<From>;
  using Dst = LaneFor<To>;
  const FusedTag<From, To> d;
  const Args a = args;
  const std::size_t n = hn::Lanes(d);
  const auto step = [&](const std::uint8_t* src, std::uint8_t* dst, std::size_t i) DTK_LAMBDA {
    // A bare narrowing of 32-bit integers keeps up without it, and out of cache is slower with it.
    if constexpr (sizeof(Src) >= 4 * sizeof(Dst) && !kIsOneOf<From, std::int32_t, std::uint32_t>)
      ReadAhead<Src>(d, src, i);
    if constexpr (sizeof(Dst) > sizeof(Src)) WriteAhead<Dst>(d, dst, i);
    StoreAt(Convert<From, To>(d, src, i), d, dst, i);
  };
  // So close to the speed of a copy, even the loop's own instructions show.
  constexpr bool kUnrolls = kIsAvx512 ? kIsOneOf<float, From, To>
                                      : std::is_same_v<From, float> && std::is_same_v<To, Bfloat16>;
  std::size_t i = 0;
  for (; kUnrolls && i + (4 * n) <= a.count; i += 4 * n) {
    if constexpr (kIsAvx512 && sizeof(Src) >= sizeof(Dst))
      Prefetch<Dst, 4 * d.MaxLanes()>(a.dst, i);
#pragma GCC unroll 4
    for (std::size_t j = 0; j < 4; ++j) step(a.src, a.dst, i + (j * n));
  }
  return ForEachStep<Src, Dst>(d, a, i, step);
}

// A value of the type that stands for a format above.
template <Element kElement, int kBits>
constexpr auto ValueOfElement() {
  if constexpr (kElement == Element::kBool) {
    return Bool();
  } else if constexpr (kElement == Element::kBfloat) {
    return Bfloat16();
  } else if constexpr (kElement != Element::kFloat) {
    return std::conditional_t<kElement == Element::kInt, Int<kBits>, Uint<kBits>>();
  } else if constexpr (kBits == 16) {
    return Float16();
  } else {
    return FloatOfBits<kBits>();
  }
}
template <Element kElement, int kBits>
using ElementType = decltype(ValueOfElement<kElement, kBits>());

template <class From, class To>
using FusedKernel = KernelIs<Fused<From, To>, StepWithTail(FusedTag<From, To>())>;

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kFused, kSrc, kDst, kVariant> {
  using Loop = FusedKernel<ElementType<static_cast<Element>(kVariant / 8), kSrc>,
                           ElementType<static_cast<Element>(kVariant % 8), kDst>>;
};

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
