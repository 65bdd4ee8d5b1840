// Compiles the kernels that narrow floats.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cast/kernels/encode.cc"
#include <hwy/foreach_target.h>

#include "cast/kernels/add-inl.h"
#include "dtypekit/kernels/loops/encode-inl.h"
#include "dtypekit/kernels/loops/encode_quick-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {

void AddEncodeKernels(Catalog& catalog) {
  AddKernels<Op::kEncode, Op::kEncodeTop, Op::kEncodeNormal, Op::kEncodeByte, Op::kEncodePower>(
      catalog);
}

}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::internal {
DTK_EXPORT_KERNELS(AddEncodeKernels)
}  // namespace dtypekit::internal
#endif
