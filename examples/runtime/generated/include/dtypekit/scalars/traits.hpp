// From a C++ type to its dtype and its bits.
#ifndef DTYPEKIT_SCALARS_TRAITS_HPP_
#define DTYPEKIT_SCALARS_TRAITS_HPP_

#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "dtypekit/dtype.hpp"
#include "dtypekit/exact.hpp"
#include "dtypekit/layout.hpp"

namespace dtypekit {

// Specialised for each C++ type that has a dtype, with:
//   kInfo, kDType, kKind, kFormat   what it is; kFormat describes one part
//   Bits, ToBits(), FromBits()      unless complex: its bits, in an unsigned integer
//   Part                            if complex: the type of its parts
template <class T, class = void>
struct Traits {};

template <class T, class = void>
inline constexpr bool kHasDType = false;
template <class T>
inline constexpr bool kHasDType<T, std::void_t<decltype(Traits<std::remove_cv_t<T>>::kDType)>> =
    true;

// Whether `to` has every value of `from`, with its infinities, NaN and negative zero. As in a
// cast, a quantized dtype counts as its storage integer.
constexpr bool CanCastLosslessly(const DTypeInfo& from, const DTypeInfo& to) {
  if (from.layout.part.IsOpaque()) return from.UniqueId() == to.UniqueId();
  if (from.layout.num_parts > to.layout.num_parts) return false;
  // A real value needs a zero for its imaginary part.
  if (from.layout.num_parts < to.layout.num_parts && !to.layout.part.has_zero) return false;
  return IsLossless(from.layout.part, to.layout.part);
}

// False unless both are built in.
constexpr bool CanCastLosslessly(DType from, DType to) {
  return InfoOf(from) != nullptr && InfoOf(to) != nullptr &&
         CanCastLosslessly(*InfoOf(from), *InfoOf(to));
}

template <class From, class To>
inline constexpr bool kIsLossless = CanCastLosslessly(Traits<From>::kInfo, Traits<To>::kInfo);

namespace detail {

template <class To, class From>
DTYPEKIT_CONSTEXPR To BitCast(const From& from) {
  return __builtin_bit_cast(To, from);
}

template <int kWidthBits>
using UintFor = std::conditional_t<
    kWidthBits <= 8, std::uint8_t,
    std::conditional_t<kWidthBits <= 16, std::uint16_t,
                       std::conditional_t<kWidthBits <= 32, std::uint32_t, std::uint64_t>>>;

// A Spec is a type with a constant `kInfo`. The generator writes one for each scalar class.
// It is a copy, since nvcc 13.0 rejects a static constexpr reference in a class template.
template <class Spec>
struct TraitsOfSpec {
  static constexpr DTypeInfo kInfo = Spec::kInfo;
  static constexpr DType kDType = kInfo.dtype;
  static constexpr DType kUniqueId = kInfo.UniqueId();
  static constexpr Kind kKind = kInfo.kind;
  static constexpr Format kFormat = kInfo.layout.part;
};

template <class T>
inline constexpr bool kIsNativeReal =
    (std::is_integral_v<T> && !std::is_volatile_v<T> &&
     sizeof(std::conditional_t<std::is_integral_v<T>, T, char>) <= 8) ||
    std::is_same_v<T, float> || std::is_same_v<T, double>;

template <class T>
constexpr Format NativeFormat() {
  using Limits = std::numeric_limits<T>;
  constexpr int kBits = sizeof(T) * 8;
  if constexpr (std::is_floating_point_v<T>) {
    static_assert(Limits::is_iec559);
    return IeeeFormat(kBits - Limits::digits, Limits::digits - 1);
  } else {
    return {std::is_same_v<T, bool> ? Encoding::kBool : Encoding::kInt, kBits, Limits::is_signed};
  }
}

constexpr DType NativeDType(const Layout& layout) {
  for (const DTypeInfo& info : kBuiltinDTypes) {
    if (info.kind != Kind::kQuantized && info.layout == layout) return info.dtype;
  }
  return DType::kUndefined;
}

// Found by layout, so that `char`, `long` and `long long` get what they are on this platform.
template <class Part, int kNumParts>
struct NativeSpec {
  static constexpr DTypeInfo kInfo = *InfoOf(NativeDType({NativeFormat<Part>(), kNumParts}));
};

template <class T, class = void>
inline constexpr bool kIsComplex = false;
template <class T>
inline constexpr bool kIsComplex<T, std::void_t<typename Traits<T>::Part>> = true;

// Any one number: not complex, and not opaque.
template <class T, class = void>
inline constexpr bool kIsReal = false;
template <class T>
inline constexpr bool kIsReal<T, std::void_t<typename Traits<T>::Bits>> =
    Traits<T>::kKind != Kind::kOpaque;

// The bits of any element. A real one has only the first.
struct Parts {
  std::uint64_t real = 0;
  std::uint64_t imag = 0;
};

template <class T>
DTYPEKIT_CONSTEXPR Parts ToParts(const T& value) {
  if constexpr (kIsComplex<T>) {
    using Part = Traits<typename Traits<T>::Part>;
    return {Part::ToBits(value.real()), Part::ToBits(value.imag())};
  } else {
    return {Traits<T>::ToBits(value), 0};
  }
}

template <class T>
DTYPEKIT_CONSTEXPR T FromParts(const Parts& parts) {
  if constexpr (kIsComplex<T>) {
    using Part = typename Traits<T>::Part;
    return T(FromParts<Part>({parts.real, 0}), FromParts<Part>({parts.imag, 0}));
  } else {
    return Traits<T>::FromBits(static_cast<typename Traits<T>::Bits>(parts.real));
  }
}

template <class T>
DTYPEKIT_CONSTEXPR Exact ExactOf(const T& value) {
  constexpr Format kFormat = Traits<T>::kFormat;
  return Decode(kFormat, Traits<T>::ToBits(value));
}

}  // namespace detail

template <class T>
struct Traits<T, std::enable_if_t<detail::kIsNativeReal<T>>>
    : detail::TraitsOfSpec<detail::NativeSpec<T, 1>> {
  using Bits = detail::UintFor<sizeof(T) * 8>;

  static DTYPEKIT_CONSTEXPR Bits ToBits(T value) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<Bits>(value);
    } else {
      return detail::BitCast<Bits>(value);
    }
  }
  static DTYPEKIT_CONSTEXPR T FromBits(Bits bits) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(bits);
    } else {
      return detail::BitCast<T>(bits);
    }
  }
};

template <class T>
struct Traits<std::complex<T>,
              std::enable_if_t<std::is_floating_point_v<T> && detail::kIsNativeReal<T>>>
    : detail::TraitsOfSpec<detail::NativeSpec<T, 2>> {
  using Part = T;
};

}  // namespace dtypekit

#endif  // DTYPEKIT_SCALARS_TRAITS_HPP_
