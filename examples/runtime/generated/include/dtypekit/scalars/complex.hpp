// The class behind every complex dtype that std::complex does not cover.
#ifndef DTYPEKIT_SCALARS_COMPLEX_HPP_
#define DTYPEKIT_SCALARS_COMPLEX_HPP_

#include <complex>
#include <cstddef>
#include <type_traits>

#include "dtypekit/scalars/real.hpp"

namespace dtypekit {
namespace scalars {
template <class Spec>
class Complex;
}

template <class Spec>
struct Traits<scalars::Complex<Spec>> : detail::TraitsOfSpec<Spec> {
  using Part = typename Spec::Part;
};

namespace scalars {

// Trivial: the real part, then the imaginary one.
template <class Spec>
class Complex {
  template <class T>
  using IfNumber = std::enable_if_t<detail::kIsReal<T> || detail::kIsComplex<T>, int>;

 public:
  using value_type = typename Spec::Part;

  Complex() = default;
  DTYPEKIT_CONSTEXPR Complex(value_type real, value_type imag) : real_(real), imag_(imag) {}

  // From any number, in the default modes. Implicit only if no value can change.
  template <class T, IfNumber<T> = 0, std::enable_if_t<detail::kIsImplicit<T, Complex>, int> = 0>
  DTYPEKIT_CONSTEXPR Complex(const T& value) : Complex(Convert<Complex>(value)) {}
  template <class T, IfNumber<T> = 0, std::enable_if_t<!detail::kIsImplicit<T, Complex>, long> = 0>
  DTYPEKIT_CONSTEXPR explicit Complex(const T& value) : Complex(Convert<Complex>(value)) {}
  template <class R, class I, std::enable_if_t<detail::kIsReal<R> && detail::kIsReal<I>, int> = 0>
  DTYPEKIT_CONSTEXPR explicit Complex(const R& real, const I& imag)
      : real_(Convert<value_type>(real)), imag_(Convert<value_type>(imag)) {}

  DTYPEKIT_CONSTEXPR value_type real() const { return real_; }
  DTYPEKIT_CONSTEXPR value_type imag() const { return imag_; }

  constexpr operator std::complex<detail::FloatFor<value_type>>() const {
    return Convert<std::complex<detail::FloatFor<value_type>>>(*this);
  }
  DTYPEKIT_CONSTEXPR explicit operator bool() const { return Convert<bool>(*this); }

  friend DTYPEKIT_CONSTEXPR bool operator==(const Complex& a, const Complex& b) {
    return a.real_ == b.real_ && a.imag_ == b.imag_;
  }
  friend DTYPEKIT_CONSTEXPR bool operator!=(const Complex& a, const Complex& b) {
    return !(a == b);
  }

  friend DTYPEKIT_CONSTEXPR Complex conj(const Complex& z) { return Complex(z.real_, -z.imag_); }
  friend DTYPEKIT_CONSTEXPR Complex operator+(const Complex& z) { return z; }
  friend DTYPEKIT_CONSTEXPR Complex operator-(const Complex& z) {
    return Complex(-z.real_, -z.imag_);
  }

  // Each part of a sum, difference or product is rounded once.
  friend DTYPEKIT_CONSTEXPR Complex operator+(const Complex& a, const Complex& b) {
    return Complex(a.real_ + b.real_, a.imag_ + b.imag_);
  }
  friend DTYPEKIT_CONSTEXPR Complex operator-(const Complex& a, const Complex& b) {
    return Complex(a.real_ - b.real_, a.imag_ - b.imag_);
  }
  friend DTYPEKIT_CONSTEXPR Complex operator*(const Complex& a, const Complex& b) {
    static_assert(Traits<Complex>::kFormat.mantissa_bits < 30, "multiply as std::complex<double>");
    const Exact real =
        detail::Sum(Times(a.real_, b.real_), detail::Negated(Times(a.imag_, b.imag_)));
    const Exact imag = detail::Sum(Times(a.real_, b.imag_), Times(a.imag_, b.real_));
    return Complex(detail::Rounded<value_type>(real), detail::Rounded<value_type>(imag));
  }
  // The quotient in std::complex<double>, rounded.
  friend Complex operator/(const Complex& a, const Complex& b) {
    return Complex(Convert<std::complex<double>>(a) / Convert<std::complex<double>>(b));
  }

  DTYPEKIT_CONSTEXPR Complex& operator+=(const Complex& other) { return *this = *this + other; }
  DTYPEKIT_CONSTEXPR Complex& operator-=(const Complex& other) { return *this = *this - other; }
  DTYPEKIT_CONSTEXPR Complex& operator*=(const Complex& other) { return *this = *this * other; }
  Complex& operator/=(const Complex& other) { return *this = *this / other; }

 private:
  static DTYPEKIT_CONSTEXPR Exact Times(value_type a, value_type b) {
    return detail::Product(detail::ExactOf(a), detail::ExactOf(b));
  }

  value_type real_;
  value_type imag_;
};

}  // namespace scalars
}  // namespace dtypekit

template <class Spec>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): a specialisation for our own type
struct std::hash<dtypekit::scalars::Complex<Spec>> {
  DTYPEKIT_CONSTEXPR std::size_t operator()(
      const dtypekit::scalars::Complex<Spec>& z) const noexcept {
    const std::hash<typename Spec::Part> part;
    return dtypekit::reference::Mix64(part(z.real())) ^ part(z.imag());
  }
};

#endif  // DTYPEKIT_SCALARS_COMPLEX_HPP_
