// Compiles the kernels that decode or look up.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cast/kernels/decode.cc"
#include <hwy/foreach_target.h>

#include "cast/kernels/add-inl.h"
#include "dtypekit/kernels/loops/byte_lanes-inl.h"
#include "dtypekit/kernels/loops/codebook-inl.h"
#include "dtypekit/kernels/loops/decode-inl.h"
#include "dtypekit/kernels/loops/table-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {

void AddDecodeKernels(Catalog& catalog) {
  AddKernels<Op::kTable, Op::kLookUp, Op::kSearch, Op::kDecodeLanes, Op::kEncodeLanes, Op::kDecode,
             Op::kDecodeQuick>(catalog);
}

}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::internal {
DTK_EXPORT_KERNELS(AddDecodeKernels)
}  // namespace dtypekit::internal
#endif
