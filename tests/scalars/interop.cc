// The scalar classes in other people's code. test_compilers.py builds it with each compiler.
#include <hwy/base.h>

#include <cmath>
#include <complex>
#include <cstdio>

#include "dtypekit/scalars.hpp"

#ifdef WITH_EIGEN
#include "dtypekit/eigen.hpp"
#endif

namespace {

int num_wrong = 0;

#define EXPECT(condition) (num_wrong += (condition) ? 0 : (std::printf("line %d\n", __LINE__), 1))

template <class T>
void CheckFloat() {
  const T x(-1.5);
  float sum = 0;
  sum += x;
  sum *= x;
  sum -= x;
  sum /= x;
  EXPECT(sum == -2.5F);
  double wide = 1;
  wide += x;
  EXPECT(wide == -0.5);

  static_assert(std::is_same_v<decltype(std::abs(x)), T>);
  EXPECT(std::abs(x) == 1.5 && std::fabs(x) == 1.5F && std::exp(x) == std::exp(-1.5F));

  const volatile float shared = 0.75F;
  volatile int count = 3;
  EXPECT(T(shared) == 0.75 && T(count) == 3 && x * shared == -1.125F && x < shared);
  volatile float total = 1;
  total += x;
  long double longest = 1;
  longest += x;
  EXPECT(total == -0.5F && longest == -0.5L && (T(1) += shared) == 1.75);
  EXPECT(T(hwy::BF16FromF32(0.75F)) == 0.75 && T(hwy::F16FromF32(0.75F)) == 0.75);
#ifdef __FLT16_MAX__
  EXPECT(T(static_cast<_Float16>(0.75)) == 0.75);
#endif

  using Complex = std::complex<T>;
  Complex z(T(3), T(4));
  EXPECT(std::abs(z) == 5 && std::conj(z) == Complex(T(3), T(-4)));
  EXPECT(std::norm(Complex(T(1), T(2))) == 5 && std::arg(Complex(T(1), T(0))) == 0);
  z = (z - Complex(T(2), T(2))) * Complex(T(0), T(1)) / T(2);
  z += Complex(T(1), T(1));
  EXPECT(z.real() == 0 && z.imag() == 1.5 && z / z == T(1));
  EXPECT(std::exp(Complex()) == T(1) && std::sqrt(Complex(T(3), T(4))) == Complex(T(2), T(1)));

#ifdef DTYPEKIT_HAS_STD_FORMAT
  EXPECT(std::format("{} {:>6.2f} {}", x, x, dtypekit::int4(-3)) == "-1.5  -1.50 -3");
#endif

#ifdef WITH_EIGEN
  EXPECT(T(Eigen::half(0.75F)) == 0.75 && T(Eigen::bfloat16(0.75F)) == 0.75 &&
         Eigen::half(x) == Eigen::half(-1.5F));
  Eigen::Matrix<T, Eigen::Dynamic, 1> v(2);
  v << T(0), T(2);
  EXPECT(v.norm() == 2 && v.dot(v) == 4 && v.normalized()(1) == 1 && v.isApprox(v));
  using Pair = Eigen::Matrix<T, 2, 1>;
  EXPECT(!Pair(T(1), T(-1)).isZero() && !Pair(T(1), T(0)).isApprox(Pair(T(2), T(0))));
  EXPECT(v.array().exp()(0) == 1 && v.array().exp()(1) == T(std::exp(2.0)));
  EXPECT(v.template cast<float>().sum() == 2 && (v * v.transpose()).eval()(1, 1) == 4);
  EXPECT((-v).cwiseAbs().maxCoeff() == 2 && v.array().pow(T(2))(1) == 4);
#endif
}

}  // namespace

int main() {
  CheckFloat<dtypekit::float16>();
  CheckFloat<dtypekit::bfloat16>();
  CheckFloat<dtypekit::float8_e4m3fn>();
  int total = 1;
  total += dtypekit::int4(-3);
  EXPECT(total == -2 && std::abs(dtypekit::int4(-3)) == 3);
  std::printf("%d wrong\n", num_wrong);
}
