// Compiles the kernels that round to integers, to float64, to odd or at random.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cast/kernels/round.cc"
#include <hwy/foreach_target.h>

#include "cast/kernels/add-inl.h"
#include "dtypekit/kernels/loops/dither-inl.h"
#include "dtypekit/kernels/loops/round-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {

void AddRoundKernels(Catalog& catalog) {
  AddKernels<Op::kScale, Op::kSticky, Op::kRoundInt64, Op::kRoundUint64, Op::kRoundToInteger,
             Op::kDitherToByte, Op::kDitherToFloat, Op::kNoise>(catalog);
}

}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::internal {
DTK_EXPORT_KERNELS(AddRoundKernels)
}  // namespace dtypekit::internal
#endif
