// Generated kernels: the program that the library would build for a request, made by the compiler.
// Only its own loops are compiled, with their constants in place.

#if defined(DTYPEKIT_KERNELS_FIXED_PROGRAM_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_FIXED_PROGRAM_INL_H_
#undef DTYPEKIT_KERNELS_FIXED_PROGRAM_INL_H_
#else
#define DTYPEKIT_KERNELS_FIXED_PROGRAM_INL_H_
#endif

#include <algorithm>
#include <utility>

#include "dtypekit/kernels/fixed_route.hpp"
#include "dtypekit/kernels/loops/bits-inl.h"
#include "dtypekit/kernels/loops/byte_lanes-inl.h"
#include "dtypekit/kernels/loops/codebook-inl.h"
#include "dtypekit/kernels/loops/decode-inl.h"
#include "dtypekit/kernels/loops/dither-inl.h"
#include "dtypekit/kernels/loops/encode-inl.h"
#include "dtypekit/kernels/loops/encode_quick-inl.h"
#include "dtypekit/kernels/loops/packing-inl.h"
#include "dtypekit/kernels/loops/round-inl.h"
#include "dtypekit/kernels/loops/table-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

template <const Route& kRoute, std::size_t kStage, bool kIsQuick>
struct FixedKernel {
  using Fixed = FixedStep<kRoute, kStage, kIsQuick>;
  static constexpr KernelId kId = Fixed::kStep.id;
  using Loop = LoopFor<kId.op, kId.src_bits, kId.dst_bits, kId.variant>;

  HWY_FLATTEN static std::size_t RunInlined(const Args& args) {
    return Loop::kRun({&Fixed::kParams, args.src, args.dst, args.count, args.noise});
  }

  // Pairs share the loops that gain nothing from constants: fallbacks, and those with no arithmetic
  // on a format.
  static constexpr BoundKernel Bind() {
    constexpr bool kIsFallback = !kIsQuick && kRoute.stages[kStage].has_quick;
    if constexpr (!kIsFallback && kId.op >= Op::kDecode && kId.op <= Op::kEncodePower) {
      return {RunInlined, &Fixed::kParams};
    } else {
      return {Loop::kRun, &Fixed::kParams};
    }
  }
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kCopy, kSrc, kDst, kVariant> {
  using Loop = KernelIs<Copy, kSrc % 8 != 0 ? 8 : 1>;
};

template <const Route& kRoute, class Indices = std::make_index_sequence<kRoute.size>>
struct FixedStages;

template <const Route& kRoute, std::size_t... kIndices>
struct FixedStages<kRoute, std::index_sequence<kIndices...>> {
  template <std::size_t kIndex>
  using Main = FixedKernel<kRoute, kIndex, false>;
  template <std::size_t kIndex>
  using First = FixedKernel<kRoute, kIndex, kRoute.stages[kIndex].has_quick>;

  // One spare, since an array cannot be empty.
  static constexpr Stage kStages[] = {
      MakeStage(kRoute.stages[kIndices], Main<kIndices>::Bind(), First<kIndices>::Bind())...,
      Stage{}};
  static constexpr std::size_t kStep =
      std::max({std::size_t{1}, Main<kIndices>::Loop::kStep..., First<kIndices>::Loop::kStep...});
};

template <const auto& kRequests, std::size_t kIndex>
using FixedRouteHere =
    FixedRoute<kRequests, kIndex, kFeatures.has_float16, kFeatures.has_byte_lanes>;

template <const auto& kRequests, std::size_t kIndex>
constexpr Program MakeFixedProgram() {
  using Routes = FixedRouteHere<kRequests, kIndex>;
  using Stages = FixedStages<Routes::kCast>;
  constexpr Request kRequest = kRequests[kIndex];
  Program program(kRequest);
  KernelFn noise = nullptr;
  if constexpr (Routes::kCast.uses_noise) noise = LoopFor<Op::kNoise, 0, 16, 0>::kRun;
  SetStages(program, Routes::kCast, {Stages::kStages, Routes::kCast.size}, Stages::kStep, noise,
            LoopFor<Op::kStream, 8, 8, 0>::kRun);
  // In other modes only a report would need these, and it can do without.
  if constexpr (kRequest.overflow == Overflow::kError) {
    program.ranges = FixedEvents<kRequests, kIndex>::Get();
    program.checks_range = !program.ranges.suspect.empty();
    program.expose_codes = FixedStages<Routes::kScan>::kStages[0];
    program.reaches = LoopFor<Op::kReaches, 8, 0, 0>::kRun;
    program.count = LoopFor<Op::kCount, LaneBits(kRequest.from.part), 0, 0>::kRun;
  }
  return program;
}

template <const auto& kRequests, std::size_t... kIndices>
inline constexpr Program kFixedPrograms[] = {MakeFixedProgram<kRequests, kIndices>()...};

// One for each request. The one-lane target has none.
template <const auto& kRequests, std::size_t... kIndices>
List<Program> FixedPrograms(std::index_sequence<kIndices...> /*indices*/) {
  return kFixedPrograms<kRequests, kIndices...>;
}

#else

template <const auto& kRequests, class Indices>
List<Program> FixedPrograms(Indices /*indices*/) {
  return {};
}

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
