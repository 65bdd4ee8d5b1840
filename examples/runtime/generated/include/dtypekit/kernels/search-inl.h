// Encodes float32 or float64 lanes as a codebook's codes. See SearchParams.

#if defined(DTYPEKIT_KERNELS_SEARCH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_SEARCH_INL_H_
#undef DTYPEKIT_KERNELS_SEARCH_INL_H_
#else
#define DTYPEKIT_KERNELS_SEARCH_INL_H_
#endif

#include "dtypekit/kernels/rounding-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

// Whether x reaches the point that lies `share` of the way from low to high, without rounding.
template <class V>
HWY_INLINE auto ReachesShare(V x, V low, V high, V share) {
  const hn::DFromV<V> d;
  // A float32 times 17 bits is exact, and Knuth's TwoSum gives what the sum loses.
  const V a = hn::Mul(low, hn::Sub(Splat(d, 1), share));
  const V b = hn::Mul(high, share);
  const V sum = hn::Add(a, b);
  const V of_b = hn::Sub(sum, a);
  const V lost = hn::Add(hn::Sub(a, hn::Sub(sum, of_b)), hn::Sub(b, of_b));
  return hn::Or(hn::Gt(x, sum), hn::And(hn::Eq(x, sum), hn::Le(lost, hn::Zero(d))));
}

// Stochastic rounding takes float64 lanes, and the random bits from `noise` + i on.
template <Rounder kRounder, class Float, class Key, class V>
HWY_INLINE auto Search(const SearchParams<Float, Key>& p, V x,
                       [[maybe_unused]] const std::uint16_t* noise,
                       [[maybe_unused]] std::size_t i) {
  const hn::DFromV<V> df;
  const hn::RebindToSigned<decltype(df)> d;
  const auto key =
      hn::Xor(AsSigned(x), hn::And(SpreadSign(AsSigned(x)), Splat(d, hwy::LimitsMax<Key>())));
  const std::size_t num_leaves = std::size_t{1} << p.depth;
  auto rank = hn::Zero(d);
  for (std::size_t size = 1; size < num_leaves; size *= 2) {
    const auto is_right = hn::Gt(key, LookUpLanes(d, p.tree + size, size, rank));
    rank = hn::Sub(hn::Add(rank, rank), hn::VecFromMask(d, is_right));
  }
  auto code = LookUpLanes(d, p.codes, num_leaves, rank);
  if constexpr (kRounder == Rounder::kStochastic) {
    const auto random =
        hn::PromoteTo(df, LoadNoise<kRounder>(hn::Rebind<std::int32_t, decltype(d)>(), noise, i));
    const V low = LookUpLanes(df, p.values, num_leaves, rank);
    const V high = LookUpLanes(df, p.values + 1, num_leaves, rank);
    const V share = hn::NegMulAdd(random, Splat(df, 0x1p-16), Splat(df, 1));
    const auto is_up = hn::And(hn::Gt(x, low), ReachesShare(x, low, high, share));
    code = hn::IfThenElse(hn::RebindMask(d, is_up), LookUpLanes(d, p.codes + 1, num_leaves, rank),
                          code);
  }
  const auto is_inside = hn::And(hn::Ge(x, Splat(df, p.lowest)), hn::Le(x, Splat(df, p.highest)));
  return AsUnsigned(hn::IfThenElse(hn::RebindMask(d, is_inside), code, Splat(d, p.other_code)));
}

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
