// The functions of <complex> for a std::complex of a scalar class. The standard libraries' own need
// implicit conversions that would lose values. These compute in double, and round the result.
#ifndef DTYPEKIT_SCALARS_STD_COMPLEX_HPP_
#define DTYPEKIT_SCALARS_STD_COMPLEX_HPP_

#include <complex>

#include "dtypekit/scalars/math.hpp"

namespace dtypekit::detail {

template <class Spec>
using StdComplex = std::complex<scalars::Real<Spec>>;

template <class Spec>
std::complex<double> InDouble(const StdComplex<Spec>& z) {
  return {static_cast<double>(z.real()), static_cast<double>(z.imag())};
}

template <class Spec>
scalars::Real<Spec> FromDouble(double x) {
  return scalars::Real<Spec>(x);
}

template <class Spec>
StdComplex<Spec> FromDouble(const std::complex<double>& z) {
  return {FromDouble<Spec>(z.real()), FromDouble<Spec>(z.imag())};
}

}  // namespace dtypekit::detail

namespace dtypekit::scalars {

template <class Spec>
auto operator*(const detail::StdComplex<Spec>& a, const detail::StdComplex<Spec>& b) {
  return detail::FromDouble<Spec>(detail::InDouble(a) * detail::InDouble(b));
}

template <class Spec>
auto operator/(const detail::StdComplex<Spec>& a, const detail::StdComplex<Spec>& b) {
  return detail::FromDouble<Spec>(detail::InDouble(a) / detail::InDouble(b));
}

}  // namespace dtypekit::scalars

// NOLINTBEGIN(bugprone-std-namespace-modification): they take only our own types
#define DTYPEKIT_OF_COMPLEX(name)                                    \
  namespace dtypekit::scalars {                                      \
  template <class Spec>                                              \
  auto name(const detail::StdComplex<Spec>& z) {                     \
    return detail::FromDouble<Spec>(std::name(detail::InDouble(z))); \
  }                                                                  \
  }                                                                  \
  namespace std {                                                    \
  using dtypekit::scalars::name;                                     \
  }
DTYPEKIT_OF_COMPLEX(abs)
DTYPEKIT_OF_COMPLEX(arg)
DTYPEKIT_OF_COMPLEX(norm)
DTYPEKIT_OF_COMPLEX(exp)
DTYPEKIT_OF_COMPLEX(log)
DTYPEKIT_OF_COMPLEX(log10)
DTYPEKIT_OF_COMPLEX(sqrt)
DTYPEKIT_OF_COMPLEX(sin)
DTYPEKIT_OF_COMPLEX(cos)
DTYPEKIT_OF_COMPLEX(tan)
DTYPEKIT_OF_COMPLEX(sinh)
DTYPEKIT_OF_COMPLEX(cosh)
DTYPEKIT_OF_COMPLEX(tanh)
#undef DTYPEKIT_OF_COMPLEX
// NOLINTEND(bugprone-std-namespace-modification)

#endif  // DTYPEKIT_SCALARS_STD_COMPLEX_HPP_
