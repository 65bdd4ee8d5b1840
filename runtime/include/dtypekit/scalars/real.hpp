// The class behind every real dtype that C++ lacks, and its operators.
#ifndef DTYPEKIT_SCALARS_REAL_HPP_
#define DTYPEKIT_SCALARS_REAL_HPP_

#include <cstddef>
#include <string_view>  // the lightest header with std::hash
#include <type_traits>
#include <utility>

#include "dtypekit/scalars/arithmetic.hpp"
#include "dtypekit/scalars/convert.hpp"

namespace dtypekit {

// Argument-dependent lookup finds the operators here, and nothing else does.
namespace scalars {
template <class Spec>
class Real;
}

template <class Spec>
struct Traits<scalars::Real<Spec>> : detail::TraitsOfSpec<Spec> {
  using Bits = detail::UintFor<Spec::kInfo.layout.part.width_bits>;
  static DTYPEKIT_CONSTEXPR Bits ToBits(scalars::Real<Spec> value) { return value.bits(); }
  static DTYPEKIT_CONSTEXPR scalars::Real<Spec> FromBits(Bits bits) {
    return scalars::Real<Spec>::FromBits(bits);
  }
};

namespace detail {

// Losing the mark of a quantized integer, or gaining it, takes a cast as well.
template <class From, class To>
inline constexpr bool kIsImplicit =
    kIsLossless<From, To> && Traits<From>::kKind != Kind::kQuantized &&
    Traits<To>::kKind != Kind::kQuantized;

// The native type that a real type turns into in mixed expressions.
template <class T>
using Promoted =
    std::conditional_t<std::is_arithmetic_v<T>, T,
                       std::conditional_t<Traits<T>::kFormat.IsIntegral(), IntFor<T>, FloatFor<T>>>;

struct NoPromotion;

// Other people's floats of up to 16 bits, such as _Float16 and Eigen::half. float holds them all.
// Where the compiler lacks such types, Highway's have functions and no conversion.
template <class T, std::enable_if_t<std::is_constructible_v<float, const T&>, int> = 0>
DTYPEKIT_CONSTEXPR float ForeignToFloat(const T& value, int /*preferred*/) {
  return static_cast<float>(value);
}
template <class T, std::enable_if_t<std::is_class_v<T>, int> = 0>
auto ForeignToFloat(const T& value, long /*other*/) -> decltype(F32FromBF16(value)) {
  return F32FromBF16(value);
}
template <class T, std::enable_if_t<std::is_class_v<T>, long> = 0>
auto ForeignToFloat(const T& value, long /*other*/) -> decltype(F32FromF16(value)) {
  return F32FromF16(value);
}

template <class T, class = void>
inline constexpr bool kIsForeignFloat = false;
template <class T>
inline constexpr bool kIsForeignFloat<
    T, std::void_t<std::enable_if_t<!kHasDType<T> && !std::is_enum_v<T> && sizeof(T) <= 2>,
                   decltype(ForeignToFloat(std::declval<const T&>(), 0))>> = true;

// What the operators accept: native numbers, Real classes, and references into packed spans.
template <class T, class = void>
struct Operand {};
template <class T>
struct Operand<T, std::enable_if_t<kIsNativeReal<std::remove_volatile_t<T>>>> {
  using Type = std::remove_volatile_t<T>;
};
template <class Spec>
struct Operand<scalars::Real<Spec>> {
  using Type = scalars::Real<Spec>;
};
template <class T>
using ValueType = typename Operand<T>::Type;

template <class T>
DTYPEKIT_CONSTEXPR ValueType<T> ValueOf(const T& operand) {
  return operand;
}

template <class A, class B>
using IfComparable =
    std::enable_if_t<std::is_class_v<ValueType<A>> || std::is_class_v<ValueType<B>>, int>;

// Sums of quantized integers mean nothing without their scales.
template <class A, class B = A>
using IfArithmetic = std::enable_if_t<Traits<ValueType<A>>::kKind != Kind::kQuantized &&
                                          Traits<ValueType<B>>::kKind != Kind::kQuantized,
                                      IfComparable<A, B>>;

template <class A, class B>
using IfAssignable = std::enable_if_t<std::is_arithmetic_v<A>, IfArithmetic<A, B>>;
// GCC warns of a discarded reference to a volatile.
template <class A>
using AssignedTo = std::conditional_t<std::is_volatile_v<A>, std::remove_volatile_t<A>, A&>;

template <class A, class B = A>
using IfIntegers = std::enable_if_t<Traits<ValueType<A>>::kFormat.IsIntegral() &&
                                        Traits<ValueType<B>>::kFormat.IsIntegral(),
                                    IfArithmetic<A, B>>;

template <class T>
DTYPEKIT_CONSTEXPR auto AsPromoted(const T& operand) {
  return Convert<Promoted<ValueType<T>>>(ValueOf(operand));
}

// Equal types give that type. Different ones are promoted, and then follow the rules of C++.
template <Operation kOperation, class A, class B>
DTYPEKIT_INLINE auto Evaluate(const A& a, const B& b) {
  if constexpr (std::is_same_v<ValueType<A>, ValueType<B>>) {
    return Apply<kOperation>(ValueOf(a), ValueOf(b));
  } else {
    using Common = decltype(AsPromoted(a) + AsPromoted(b));
    return ApplyNatively<kOperation>(static_cast<Common>(AsPromoted(a)),
                                     static_cast<Common>(AsPromoted(b)));
  }
}

// The result of a native integer operation, wrapped if both operands have one type.
template <class A, class B, class Int>
DTYPEKIT_CONSTEXPR auto IntegerResult(Int result) {
  if constexpr (std::is_same_v<ValueType<A>, ValueType<B>>) {
    return FromInteger<ValueType<A>>(result);
  } else {
    return result;
  }
}

// What `+=` and its kin store. As with native types, integer results wrap.
template <class T, class Result>
DTYPEKIT_CONSTEXPR T Assigned(const Result& result) {
  constexpr bool kWraps = Traits<T>::kFormat.IsInt() && Traits<Result>::kFormat.IsIntegral();
  return Convert<T, kWraps ? Overflow::kWrap : Overflow::kDefault>(result);
}

}  // namespace detail

namespace scalars {

// What a value and a reference to a packed one have in common.
template <class Self, class Value>
class RealInterface {
 public:
  // These are not one template so that they outrank the deleted one in Real.
  DTYPEKIT_CONSTEXPR explicit operator bool() const { return Convert<bool>(Get()); }
  DTYPEKIT_CONSTEXPR explicit operator char() const { return Convert<char>(Get()); }
  DTYPEKIT_CONSTEXPR explicit operator signed char() const { return Convert<signed char>(Get()); }
  DTYPEKIT_CONSTEXPR explicit operator unsigned char() const {
    return Convert<unsigned char>(Get());
  }
  DTYPEKIT_CONSTEXPR explicit operator short() const { return Convert<short>(Get()); }
  DTYPEKIT_CONSTEXPR explicit operator unsigned short() const {
    return Convert<unsigned short>(Get());
  }
  DTYPEKIT_CONSTEXPR explicit operator int() const { return Convert<int>(Get()); }
  DTYPEKIT_CONSTEXPR explicit operator unsigned() const { return Convert<unsigned>(Get()); }
  DTYPEKIT_CONSTEXPR explicit operator long() const { return Convert<long>(Get()); }
  DTYPEKIT_CONSTEXPR explicit operator unsigned long() const {
    return Convert<unsigned long>(Get());
  }
  DTYPEKIT_CONSTEXPR explicit operator long long() const { return Convert<long long>(Get()); }
  DTYPEKIT_CONSTEXPR explicit operator unsigned long long() const {
    return Convert<unsigned long long>(Get());
  }
  DTYPEKIT_CONSTEXPR explicit operator float() const { return Convert<float>(Get()); }
  DTYPEKIT_CONSTEXPR explicit operator double() const { return Convert<double>(Get()); }

  template <class T>
  DTYPEKIT_CONSTEXPR Self& operator+=(const T& other) {
    return Set(Get() + other);
  }
  template <class T>
  DTYPEKIT_CONSTEXPR Self& operator-=(const T& other) {
    return Set(Get() - other);
  }
  template <class T>
  DTYPEKIT_CONSTEXPR Self& operator*=(const T& other) {
    return Set(Get() * other);
  }
  template <class T>
  DTYPEKIT_CONSTEXPR Self& operator/=(const T& other) {
    return Set(Get() / other);
  }
  DTYPEKIT_CONSTEXPR Self& operator++() { return *this += 1; }
  DTYPEKIT_CONSTEXPR Self& operator--() { return *this -= 1; }
  DTYPEKIT_CONSTEXPR Value operator++(int) {
    const Value old = Get();
    ++*this;
    return old;
  }
  DTYPEKIT_CONSTEXPR Value operator--(int) {
    const Value old = Get();
    --*this;
    return old;
  }

 private:
  friend Self;
  RealInterface() = default;

  DTYPEKIT_CONSTEXPR Value Get() const { return static_cast<const Self&>(*this); }
  template <class Result>
  DTYPEKIT_CONSTEXPR Self& Set(const Result& result) {
    static_cast<Self&>(*this) = detail::Assigned<Value>(result);
    return static_cast<Self&>(*this);
  }
};

// Trivial, and as wide as the dtype; a value of another width lies in the low bits of one or
// two bytes.
template <class Spec>
class Real : public RealInterface<Real<Spec>, Real<Spec>> {
  using Promoted = std::conditional_t<Traits<Real>::kKind == Kind::kQuantized, detail::NoPromotion,
                                      detail::Promoted<Real>>;

 public:
  using Bits = typename Traits<Real>::Bits;

  // As with float, `T x;` is uninitialised and `T{}` has all bits clear.
  Real() = default;

  // From any real type, in the default modes. Implicit only if no value can change.
  template <class T, std::enable_if_t<detail::kIsReal<T>, int> = 0,
            std::enable_if_t<detail::kIsImplicit<T, Real>, int> = 0>
  DTYPEKIT_INLINE Real(const T& value) : bits_(Convert<Real>(value).bits_) {}
  template <class T, std::enable_if_t<detail::kIsReal<T>, int> = 0,
            std::enable_if_t<!detail::kIsImplicit<T, Real>, long> = 0>
  DTYPEKIT_INLINE explicit Real(const T& value) : bits_(Convert<Real>(value).bits_) {}
  template <class T, std::enable_if_t<std::is_volatile_v<T> && std::is_arithmetic_v<T>, int> = 0>
  DTYPEKIT_INLINE explicit Real(T& value) : Real(static_cast<std::remove_cv_t<T>>(value)) {}
  template <class T, std::enable_if_t<detail::kIsForeignFloat<T>, int> = 0>
  DTYPEKIT_INLINE explicit Real(const T& value) : Real(detail::ForeignToFloat(value, 0)) {}

  // Both clear the bits that are no part of the value.
  static DTYPEKIT_CONSTEXPR Real FromBits(Bits bits) {
    return Real(static_cast<Bits>(bits & kUsed), 0);
  }
  DTYPEKIT_CONSTEXPR Bits bits() const { return bits_ & kUsed; }

  // One implicit conversion, to float or int, lets std::exp(x) and the like pick an overload.
  DTYPEKIT_INLINE operator Promoted() const { return Convert<Promoted>(*this); }
  // This keeps C++ from going on implicitly from there to a type that loses values.
  template <class T, std::enable_if_t<detail::kIsNativeReal<T>, int> = 0,
            std::enable_if_t<!detail::kIsImplicit<Real, T>, int> = 0>
  operator T() const = delete;

 private:
  static constexpr Format kFormat = Traits<Real>::kFormat;
  static constexpr Bits kUsed = LowBits(kFormat.width_bits) & ~LowBits(kFormat.PaddingBits());

  DTYPEKIT_CONSTEXPR Real(Bits bits, int /*raw*/) : bits_(bits) {}

  Bits bits_;
};

// Comparisons are of exact values, whatever the two types. NaN is unordered.
template <class A, class B, detail::IfComparable<A, B> = 0>
DTYPEKIT_CONSTEXPR bool operator==(const A& a, const B& b) {
  return detail::Compare(detail::ValueOf(a), detail::ValueOf(b)) == detail::Order::kEqual;
}
template <class A, class B, detail::IfComparable<A, B> = 0>
DTYPEKIT_CONSTEXPR bool operator!=(const A& a, const B& b) {
  return detail::Compare(detail::ValueOf(a), detail::ValueOf(b)) != detail::Order::kEqual;
}
template <class A, class B, detail::IfComparable<A, B> = 0>
DTYPEKIT_CONSTEXPR bool operator<(const A& a, const B& b) {
  return detail::Compare(detail::ValueOf(a), detail::ValueOf(b)) == detail::Order::kLess;
}
template <class A, class B, detail::IfComparable<A, B> = 0>
DTYPEKIT_CONSTEXPR bool operator<=(const A& a, const B& b) {
  return detail::Compare(detail::ValueOf(a), detail::ValueOf(b)) <= detail::Order::kEqual;
}
template <class A, class B, detail::IfComparable<A, B> = 0>
DTYPEKIT_CONSTEXPR bool operator>(const A& a, const B& b) {
  return b < a;
}
template <class A, class B, detail::IfComparable<A, B> = 0>
DTYPEKIT_CONSTEXPR bool operator>=(const A& a, const B& b) {
  return b <= a;
}

template <class A, class B, detail::IfArithmetic<A, B> = 0>
DTYPEKIT_INLINE auto operator+(const A& a, const B& b) {
  return detail::Evaluate<detail::Operation::kAdd>(a, b);
}
template <class A, class B, detail::IfArithmetic<A, B> = 0>
DTYPEKIT_INLINE auto operator-(const A& a, const B& b) {
  return detail::Evaluate<detail::Operation::kSubtract>(a, b);
}
template <class A, class B, detail::IfArithmetic<A, B> = 0>
DTYPEKIT_INLINE auto operator*(const A& a, const B& b) {
  return detail::Evaluate<detail::Operation::kMultiply>(a, b);
}
template <class A, class B, detail::IfArithmetic<A, B> = 0>
DTYPEKIT_INLINE auto operator/(const A& a, const B& b) {
  return detail::Evaluate<detail::Operation::kDivide>(a, b);
}

// A native number on the left takes the result as it would from a float or an int.
template <class A, class B, detail::IfAssignable<A, B> = 0>
DTYPEKIT_INLINE detail::AssignedTo<A> operator+=(A& a, const B& b) {
  a = static_cast<detail::ValueType<A>>(a + b);
  return a;
}
template <class A, class B, detail::IfAssignable<A, B> = 0>
DTYPEKIT_INLINE detail::AssignedTo<A> operator-=(A& a, const B& b) {
  a = static_cast<detail::ValueType<A>>(a - b);
  return a;
}
template <class A, class B, detail::IfAssignable<A, B> = 0>
DTYPEKIT_INLINE detail::AssignedTo<A> operator*=(A& a, const B& b) {
  a = static_cast<detail::ValueType<A>>(a * b);
  return a;
}
template <class A, class B, detail::IfAssignable<A, B> = 0>
DTYPEKIT_INLINE detail::AssignedTo<A> operator/=(A& a, const B& b) {
  a = static_cast<detail::ValueType<A>>(a / b);
  return a;
}
// No dtype is long double, but people sum in it.
template <class B, detail::IfArithmetic<B> = 0>
long double& operator+=(long double& a, const B& b) {
  return a += detail::AsPromoted(b);
}

template <class A, detail::IfArithmetic<A> = 0>
DTYPEKIT_CONSTEXPR auto operator+(const A& a) {
  return detail::ValueOf(a);
}
template <class A, detail::IfArithmetic<A> = 0>
DTYPEKIT_CONSTEXPR auto operator-(const A& a) {
  using T = detail::ValueType<A>;
  constexpr Format kFormat = Traits<T>::kFormat;
  if constexpr (kFormat.IsInt()) {
    return T{} - a;
  } else if constexpr (kFormat.IsFloat() && kFormat.is_signed &&
                       kFormat.nan != NanEncoding::kNegativeZero) {
    constexpr auto kSign = kFormat.SignMask() << kFormat.PaddingBits();
    return detail::FromInteger<T>(detail::ValueOf(a).bits() ^ kSign);
  } else {
    return detail::Rounded<T>(detail::Negated(detail::ExactOf(detail::ValueOf(a))));
  }
}

// x % 0 is 0.
template <class A, class B, detail::IfIntegers<A, B> = 0>
DTYPEKIT_CONSTEXPR auto operator%(const A& a, const B& b) {
  return detail::IntegerResult<A, B>(b == 0 ? 0 : detail::AsPromoted(a) % detail::AsPromoted(b));
}
template <class A, class B, detail::IfIntegers<A, B> = 0>
DTYPEKIT_CONSTEXPR auto operator&(const A& a, const B& b) {
  return detail::IntegerResult<A, B>(detail::AsPromoted(a) & detail::AsPromoted(b));
}
template <class A, class B, detail::IfIntegers<A, B> = 0>
DTYPEKIT_CONSTEXPR auto operator|(const A& a, const B& b) {
  return detail::IntegerResult<A, B>(detail::AsPromoted(a) | detail::AsPromoted(b));
}
template <class A, class B, detail::IfIntegers<A, B> = 0>
DTYPEKIT_CONSTEXPR auto operator^(const A& a, const B& b) {
  return detail::IntegerResult<A, B>(detail::AsPromoted(a) ^ detail::AsPromoted(b));
}
template <class A, detail::IfIntegers<A> = 0>
DTYPEKIT_CONSTEXPR auto operator~(const A& a) {
  return detail::IntegerResult<A, A>(~detail::AsPromoted(a));
}
// Shifts give the promoted left operand, as they do for std::int8_t.
template <class A, class B, detail::IfIntegers<A, B> = 0>
DTYPEKIT_CONSTEXPR auto operator<<(const A& a, const B& b) {
  return detail::AsPromoted(a) << detail::AsPromoted(b);
}
template <class A, class B, detail::IfIntegers<A, B> = 0>
DTYPEKIT_CONSTEXPR auto operator>>(const A& a, const B& b) {
  return detail::AsPromoted(a) >> detail::AsPromoted(b);
}

}  // namespace scalars
}  // namespace dtypekit

template <class Spec>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): a specialisation for our own type
struct std::hash<dtypekit::scalars::Real<Spec>> {
  DTYPEKIT_CONSTEXPR std::size_t operator()(dtypekit::scalars::Real<Spec> value) const noexcept {
    if (!static_cast<bool>(value)) return 0;  // the two zeros are equal
    // So are the codes of a value that a codebook lists twice.
    if constexpr (Spec::kInfo.layout.part.IsCodebook())
      value = dtypekit::Convert<decltype(value)>(value);
    return value.bits();
  }
};

#endif  // DTYPEKIT_SCALARS_REAL_HPP_
