// Makes the scalar classes usable as Eigen's scalars. Only this header needs Eigen, 3.4 or later.
#ifndef DTYPEKIT_EIGEN_HPP_
#define DTYPEKIT_EIGEN_HPP_

#include <Eigen/Core>
#include <cmath>
#include <limits>

#include "dtypekit/scalars.hpp"

namespace dtypekit::scalars {

// Eigen finds these by their arguments, and needs them to return the class itself. Each computes in
// double, and rounds to the class.
#define DTYPEKIT_IN_DOUBLE(name)                                                          \
  template <class Spec, class... Same>                                                    \
  auto name(Real<Spec> x, Same... others)                                                 \
      -> std::enable_if_t<(std::is_same_v<Same, Real<Spec>> && ...), Real<Spec>> {        \
    return Real<Spec>(std::name(static_cast<double>(x), static_cast<double>(others)...)); \
  }
DTYPEKIT_IN_DOUBLE(acos)
DTYPEKIT_IN_DOUBLE(acosh)
DTYPEKIT_IN_DOUBLE(asin)
DTYPEKIT_IN_DOUBLE(asinh)
DTYPEKIT_IN_DOUBLE(atan)
DTYPEKIT_IN_DOUBLE(atan2)
DTYPEKIT_IN_DOUBLE(atanh)
DTYPEKIT_IN_DOUBLE(cbrt)
DTYPEKIT_IN_DOUBLE(ceil)
DTYPEKIT_IN_DOUBLE(cos)
DTYPEKIT_IN_DOUBLE(cosh)
DTYPEKIT_IN_DOUBLE(erf)
DTYPEKIT_IN_DOUBLE(erfc)
DTYPEKIT_IN_DOUBLE(exp)
DTYPEKIT_IN_DOUBLE(exp2)
DTYPEKIT_IN_DOUBLE(expm1)
DTYPEKIT_IN_DOUBLE(floor)
DTYPEKIT_IN_DOUBLE(fmod)
DTYPEKIT_IN_DOUBLE(hypot)
DTYPEKIT_IN_DOUBLE(lgamma)
DTYPEKIT_IN_DOUBLE(log)
DTYPEKIT_IN_DOUBLE(log10)
DTYPEKIT_IN_DOUBLE(log1p)
DTYPEKIT_IN_DOUBLE(log2)
DTYPEKIT_IN_DOUBLE(pow)
DTYPEKIT_IN_DOUBLE(rint)
DTYPEKIT_IN_DOUBLE(round)
DTYPEKIT_IN_DOUBLE(sin)
DTYPEKIT_IN_DOUBLE(sinh)
DTYPEKIT_IN_DOUBLE(sqrt)
DTYPEKIT_IN_DOUBLE(tan)
DTYPEKIT_IN_DOUBLE(tanh)
DTYPEKIT_IN_DOUBLE(trunc)
#undef DTYPEKIT_IN_DOUBLE

}  // namespace dtypekit::scalars

// As for Eigen's own half. Eigen 5 takes nothing else as an exponent.
template <class Spec>
struct Eigen::internal::is_arithmetic<dtypekit::scalars::Real<Spec>> {
  enum { value = 1 };
};

template <class Spec>
struct Eigen::NumTraits<dtypekit::scalars::Real<Spec>>
    : Eigen::GenericNumTraits<dtypekit::scalars::Real<Spec>> {
  using Self = dtypekit::scalars::Real<Spec>;
  enum { RequireInitialization = 0 };

  // The tolerance of isApprox: a few units in the last place, unless all would then be equal.
  static Self dummy_precision() {
    constexpr double kLoosest = 0.125;
    return Self(std::fmin(8 * static_cast<double>(std::numeric_limits<Self>::epsilon()), kLoosest));
  }
};

#endif  // DTYPEKIT_EIGEN_HPP_
