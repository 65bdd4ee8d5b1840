// Compiles the kernels that move, mask or test bits.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cast/kernels/bits.cc"
#include <hwy/foreach_target.h>

#include "cast/kernels/add-inl.h"
#include "dtypekit/kernels/loops/bits-inl.h"
#include "dtypekit/kernels/loops/packing-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {

void AddBitKernels(Catalog& catalog) {
  AddKernels<Op::kUnpack, Op::kPack, Op::kMask, Op::kSignExtend, Op::kReplaceInfinity, Op::kClamp,
             Op::kToBool, Op::kLowPart, Op::kZeroExtend, Op::kShiftUp, Op::kCount, Op::kReaches,
             Op::kStream>(catalog);
}

}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::internal {
DTK_EXPORT_KERNELS(AddBitKernels)
}  // namespace dtypekit::internal
#endif
