// The nearest of some Levels, for a vector of numbers that are not NaN.
#if defined(DTYPEKIT_QUANTIZE_SEARCH_NEAREST_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_QUANTIZE_SEARCH_NEAREST_INL_H_
#undef DTYPEKIT_QUANTIZE_SEARCH_NEAREST_INL_H_
#else
#define DTYPEKIT_QUANTIZE_SEARCH_NEAREST_INL_H_
#endif

#include <type_traits>

#include "dtypekit/blocks-inl.h"
#include "quantize/layout/pieces-inl.h"
#include "quantize/search/levels.hpp"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {

using DF = KnownTag<float>;
using VF = hn::VFromD<DF>;
using DI = hn::RebindToSigned<DF>;
using Kind = Levels::Kind;
inline constexpr std::size_t kLanes = hn::MaxLanes(DF());

HWY_INLINE VF Splat(float number) { return hn::Set(DF(), number); }
HWY_INLINE VF Get(const float* numbers) { return hn::LoadU(DF(), numbers); }
HWY_INLINE void Put(VF v, float* numbers) { hn::StoreU(v, DF(), numbers); }

template <Kind kKind>
HWY_INLINE VF FromTable(const float* table, hn::VFromD<DI> index) {
  return dtypekit::HWY_NAMESPACE::blocks::LookUp<kKind == Kind::kSixteen ? 16 : 256>(DF(), table,
                                                                                     index);
}

// A binary search in each lane.
template <Kind kKind>
HWY_INLINE hn::VFromD<DI> NearestIndex(const Levels& levels, VF x) {
  const DI di;
  const int half = kKind == Kind::kSixteen ? 8 : 1 << (levels.size_bits - 1);
  auto index = hn::IfThenElseZero(hn::RebindMask(di, hn::Ge(x, Splat(levels.thresholds[half]))),
                                  hn::Set(di, half));
  HWY_UNROLL(3)
  for (int step = half / 2; step > 0; step /= 2) {
    const auto is_above = hn::Ge(x, FromTable<kKind>(levels.thresholds + step, index));
    index = hn::MaskedAddOr(index, hn::RebindMask(di, is_above), index, hn::Set(di, step));
  }
  return index;
}

template <Kind kKind>
HWY_INLINE VF Nearest(const Levels& levels, VF x) {
  if constexpr (kKind == Kind::kSixteen || kKind == Kind::kTable) {
    return FromTable<kKind>(levels.table, NearestIndex<kKind>(levels, x));
  } else {
    x = hn::Min(hn::Max(x, Splat(levels.lowest)), Splat(levels.highest));
    const int dropped_bits = 23 - levels.mantissa_bits;
    if constexpr (kKind == Kind::kWideFloats) {
      const DI di;
      const auto carried = hn::Add(hn::BitCast(di, x), hn::Set(di, (1 << dropped_bits) / 2));
      return hn::BitCast(DF(), hn::And(carried, hn::Set(di, -(1 << dropped_bits))));
    } else if constexpr (kKind == Kind::kIntegers) {
      return hn::Round(x);
    } else {
      // Adding a number whose last place is the spacing of the levels rounds to them. Its bits
      // come from integer operations, which do not wait for the units that add floats.
      const DI di;
      const auto binade = hn::Max(hn::BitCast(di, hn::And(x, hn::Inf(DF()))),
                                  hn::BitCast(di, Splat(levels.min_normal)));
      const VF adder =
          hn::BitCast(DF(), hn::Add(binade, hn::Set(di, (dropped_bits << 23) + (1 << 22))));
      return hn::Sub(hn::Add(x, adder), adder);
    }
  }
}

// Where the kind is not worth a loop of its own.
HWY_NOINLINE inline VF NearestOfAnyKind(const Levels& levels, VF x) {
  switch (levels.kind) {
    case Kind::kIntegers: return Nearest<Kind::kIntegers>(levels, x);
    case Kind::kFloats: return Nearest<Kind::kFloats>(levels, x);
    case Kind::kWideFloats: return Nearest<Kind::kWideFloats>(levels, x);
    default: return Nearest<Kind::kTable>(levels, x);
  }
}

}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
