// A matrix-vector product that decodes its weights in registers, on the best SIMD target.
#include "matvec.hpp"

#include <rt/scalars.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "matvec.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <dtypekit/vector-inl.h>

HWY_BEFORE_NAMESPACE();
namespace rt::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
namespace dk = dtypekit::HWY_NAMESPACE;

float Dot(const void* weights, std::size_t first, std::size_t count, const float* x) {
  const hn::ScalableTag<float> d;
  const std::size_t n = hn::Lanes(d);
  auto sum0 = hn::Zero(d), sum1 = sum0, sum2 = sum0, sum3 = sum0;
  std::size_t i = 0;
  for (; i + 4 * n <= count; i += 4 * n) {
    hn::Vec<decltype(d)> w0, w1, w2, w3;
    dk::Load4As<fp8>(d, weights, first + i, w0, w1, w2, w3);
    sum0 = hn::MulAdd(w0, hn::LoadU(d, x + i), sum0);
    sum1 = hn::MulAdd(w1, hn::LoadU(d, x + i + n), sum1);
    sum2 = hn::MulAdd(w2, hn::LoadU(d, x + i + 2 * n), sum2);
    sum3 = hn::MulAdd(w3, hn::LoadU(d, x + i + 3 * n), sum3);
  }
  float sum = hn::ReduceSum(d, hn::Add(hn::Add(sum0, sum1), hn::Add(sum2, sum3)));
  for (; i < count; ++i) sum += static_cast<const fp8*>(weights)[first + i] * x[i];
  return sum;
}

}  // namespace rt::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rt {

HWY_EXPORT(Dot);

void MatVec(const void* weights, std::size_t rows, std::size_t columns, const float* x, float* y) {
  for (std::size_t row = 0; row < rows; ++row)
    y[row] = HWY_DYNAMIC_DISPATCH(Dot)(weights, row * columns, columns, x);
}

}  // namespace rt
#endif
