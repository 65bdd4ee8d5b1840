// Matrix-vector products over narrow weights, decoded by LoadAs or by hand.
#include <fmt/format.h>

#include "dtypekit/cast.hpp"
#include "dtypekit/scalars.hpp"
#include "standalone/race.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "standalone/products.cc"
#include <hwy/foreach_target.h>

#include "dtypekit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace products::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
namespace dk = dtypekit::HWY_NAMESPACE;
using D = hn::ScalableTag<float>;
using V = hn::Vec<D>;
using Load4 = void (*)(const std::uint8_t*, std::size_t, V&, V&, V&, V&);

template <class T>
HWY_INLINE void Together(const std::uint8_t* data, std::size_t i, V& a, V& b, V& c, V& e) {
  dk::Load4As<T>(D(), data, i, a, b, c, e);
}

template <V (*kLoad)(const std::uint8_t*, std::size_t)>
HWY_INLINE void OneByOne(const std::uint8_t* data, std::size_t i, V& a, V& b, V& c, V& e) {
  const std::size_t n = hn::Lanes(D());
  a = kLoad(data, i);
  b = kLoad(data, i + n);
  c = kLoad(data, i + (2 * n));
  e = kLoad(data, i + (3 * n));
}

template <class T>
HWY_INLINE V Ours(const std::uint8_t* data, std::size_t i) {
  return dk::LoadAs<T>(D(), data, i);
}

// As kernels are usually written: moves the fields into a float16, and gets NaN wrong.
HWY_INLINE V E4m3ByHand(const std::uint8_t* data, std::size_t i) {
  const hn::Rebind<std::int16_t, D> d16;
  const auto codes = hn::PromoteTo(
      d16, hn::LoadU(hn::Rebind<std::int8_t, D>(), reinterpret_cast<const std::int8_t*>(data) + i));
  const auto half = hn::AndNot(hn::Set(d16, 0x4000), hn::ShiftLeft<7>(codes));
  return hn::Mul(hn::PromoteTo(D(), hn::BitCast(hn::Rebind<hwy::float16_t, D>(), half)),
                 hn::Set(D(), 256));
}

HWY_INLINE V E5m2ByHand(const std::uint8_t* data, std::size_t i) {
  const auto codes = hn::PromoteTo(hn::Rebind<std::uint16_t, D>(),
                                   hn::LoadU(hn::Rebind<std::uint8_t, D>(), data + i));
  return hn::PromoteTo(D(), hn::BitCast(hn::Rebind<hwy::float16_t, D>(), hn::ShiftLeft<8>(codes)));
}

HWY_INLINE V Int4ByHand(const std::uint8_t* data, std::size_t i) {
  const hn::Rebind<std::uint8_t, D> d8;
  const hn::RebindToSigned<D> d32;
  const auto pairs = hn::LoadN(d8, data + (i / 2), hn::Lanes(d8) / 2);
  const auto codes =
      hn::PromoteTo(d32, hn::InterleaveWholeLower(d8, pairs, hn::ShiftRight<4>(pairs)));
  return hn::ConvertTo(D(), hn::ShiftRight<28>(hn::ShiftLeft<28>(codes)));
}

template <Load4 kLoad>
HWY_NOINLINE void Multiply(const std::uint8_t* weights, std::size_t size, const float* x,
                           float* y) {
  const D d;
  const std::size_t n = hn::Lanes(d);
  for (std::size_t row = 0; row < size; ++row) {
    V s0 = hn::Zero(d), s1 = s0, s2 = s0, s3 = s0, w0, w1, w2, w3;
    for (std::size_t i = 0; i < size; i += 4 * n) {
      kLoad(weights, (row * size) + i, w0, w1, w2, w3);
      s0 = hn::MulAdd(w0, hn::LoadU(d, x + i), s0);
      s1 = hn::MulAdd(w1, hn::LoadU(d, x + i + n), s1);
      s2 = hn::MulAdd(w2, hn::LoadU(d, x + i + (2 * n)), s2);
      s3 = hn::MulAdd(w3, hn::LoadU(d, x + i + (3 * n)), s3);
    }
    y[row] = hn::ReduceSum(d, hn::Add(hn::Add(s0, s1), hn::Add(s2, s3)));
  }
}

template <class T, V (*kByHand)(const std::uint8_t*, std::size_t)>
bool Time(std::size_t size) {
  const std::vector<float> values = NormalValues(size * size, 2);
  std::vector<std::uint8_t> weights(values.size());
  const auto status = dtypekit::Cast(values.data(), dtypekit::DType::kFloat32, weights.data(),
                                     dtypekit::kDTypeOf<T>, values.size());
  std::vector<std::vector<float>> y(3, std::vector<float>(size));
  const auto run = [&](auto multiply, int i) -> std::function<void()> {
    return [&, multiply, i] { multiply(weights.data(), size, values.data(), y[i].data()); };
  };
  const std::vector<double> rates =
      Race(values.size(), {run(Multiply<Together<T>>, 0), run(Multiply<OneByOne<Ours<T>>>, 1),
                           run(Multiply<OneByOne<kByHand>>, 2)});
  fmt::print("{:<14}{:>10}{:>9.1f}{:>8.1f}{:>9.1f}{:>7.2f}{:>7.2f}\n",
             dtypekit::Traits<T>::kInfo.name, size, rates[0], rates[1], rates[2],
             rates[0] / rates[2], rates[1] / rates[2]);
  return status == dtypekit::Status::kSuccess && y[0] == y[2] && y[1] == y[2];
}

bool TimeAll() {
  fmt::print("{:<14}{:>10}{:>9}{:>8}{:>9}{:>14}  (target 0.9)\n", "weights", "rows", "Load4As",
             "LoadAs", "by hand", "ratios");
  bool agree = true;
  for (const std::size_t size : {512, 4096}) {
    agree &= Time<dtypekit::float8_e4m3fn, E4m3ByHand>(size);
    agree &= Time<dtypekit::float8_e5m2, E5m2ByHand>(size);
    agree &= Time<dtypekit::int4, Int4ByHand>(size);
  }
  return agree;
}

}  // namespace products::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace products {
HWY_EXPORT(TimeAll);
bool TimeBest() { return HWY_DYNAMIC_DISPATCH(TimeAll)(); }
}  // namespace products

bool TimeProducts() { return products::TimeBest(); }
#endif
