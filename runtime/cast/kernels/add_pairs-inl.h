// Compiles the pairs that the schema lists into a target's catalog.

#if defined(DTYPEKIT_CAST_KERNELS_ADD_PAIRS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_CAST_KERNELS_ADD_PAIRS_INL_H_
#undef DTYPEKIT_CAST_KERNELS_ADD_PAIRS_INL_H_
#else
#define DTYPEKIT_CAST_KERNELS_ADD_PAIRS_INL_H_
#endif

#include "cast/kernels/add-inl.h"
#include "dtypekit/kernels/fixed_program-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

// A pair that processors convert becomes a kernel that any route can use. Any other gets its whole
// route, with the constants in place.
template <const auto& kRequests, std::size_t kIndex>
void AddPair(Catalog& catalog) {
  constexpr Request kRequest = kRequests[kIndex];
  constexpr Format kFrom = kRequest.from.part;
  constexpr Format kTo = kRequest.to.part;
  constexpr bool kIsPlain = kRequest == MakeRequest({kFrom}, {kTo}, {}, {}, {}, {});
  if constexpr (kIsPlain && HasFused(kFrom, kTo, kFeatures)) {
    AddKernel<Op::kFused, kFrom.width_bits, kTo.width_bits, FusedVariant(kFrom, kTo)>(catalog);
  } else if constexpr (!kIsPlain || !HasFused(kFrom, kTo, {true, true})) {
    using Routes = FixedRouteHere<kRequests, kIndex>;
    catalog.AddFixed(kRequest, {FixedStages<Routes::kCast>::kStages, Routes::kCast.size});
  }
}

template <const auto& kRequests, std::size_t... kIndices>
void AddPairs([[maybe_unused]] Catalog& catalog, std::index_sequence<kIndices...> /*indices*/) {
  (AddPair<kRequests, kIndices>(catalog), ...);
}

#else

template <const auto& kRequests, class Indices>
void AddPairs(Catalog& /*catalog*/, Indices /*indices*/) {}

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
