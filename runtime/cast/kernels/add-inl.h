// Compiles every kernel of some operations into a target's catalog.

#if defined(DTYPEKIT_CAST_KERNELS_ADD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_CAST_KERNELS_ADD_INL_H_
#undef DTYPEKIT_CAST_KERNELS_ADD_INL_H_
#else
#define DTYPEKIT_CAST_KERNELS_ADD_INL_H_
#endif

#include <utility>

#include "cast/catalog.hpp"
#include "cast/kernels/export.hpp"
#include "dtypekit/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

template <Op kOp, int kSrcBits, int kDstBits, int kVariant>
void AddKernel(Catalog& catalog) {
  using Loop = LoopFor<kOp, kSrcBits, kDstBits, kVariant>;
  catalog.Add({kOp, kSrcBits, kDstBits, kVariant}, Loop::kRun, Loop::kStep);
}

template <Op kOp>
constexpr KernelList kKernelsOf = ListKernels(kOp, kFeatures);

template <Op kOp, int... kIndices>
void AddListed([[maybe_unused]] Catalog& catalog,
               std::integer_sequence<int, kIndices...> /*indices*/) {
  (AddKernel<kOp, kKernelsOf<kOp>.ids[kIndices].src_bits, kKernelsOf<kOp>.ids[kIndices].dst_bits,
             kKernelsOf<kOp>.ids[kIndices].variant>(catalog),
   ...);
}

template <Op... kOps>
void AddKernels(Catalog& catalog) {
  catalog.SetFeatures(kFeatures);
  (AddListed<kOps>(catalog, std::make_integer_sequence<int, kKernelsOf<kOps>.size>()), ...);
}

#else

template <Op... kOps>
void AddKernels(Catalog& /*catalog*/) {}

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
