// Gathers the loops of kernels.hpp for each target.
#include "quantize/layout/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "quantize/layout/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cast/kernels/export.hpp"
#include "dtypekit/block_packing-inl.h"
#include "quantize/layout/arithmetic-inl.h"
#include "quantize/layout/bytes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
namespace {

const LayoutKernels* GetLayoutKernels() {
  static constexpr LayoutKernels kKernels{
#if HWY_TARGET == HWY_SCALAR
      .unpack = nullptr,
#else
      .unpack = Unpack,
#endif
      .pack = dtypekit::HWY_NAMESPACE::packing::ApplyTerm,
      .pack_bits = PackBits,
      .copy_pieces = CopyPieces,
      .transpose = Transpose,
      .apply = Apply,
#if DTK_ROTATES_BYTES
      .apply_packed = ApplyPacked,
#else
      .apply_packed = nullptr,
#endif
      .gather = Gather};
  return &kKernels;
}

}  // namespace
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::internal {
HWY_EXPORT(GetLayoutKernels);
const LayoutKernels& LayoutKernelsFor(std::int64_t target) {
  if (target != 0) return *ForTarget(HWY_DISPATCH_TABLE(GetLayoutKernels), target)();
  // The scalar target reads each code as block_layout.hpp defines it.
  static const LayoutKernels scalar = [] {
    LayoutKernels kernels = *HWY_STATIC_DISPATCH(GetLayoutKernels)();
    kernels.unpack = nullptr;
    kernels.apply_packed = nullptr;
    return kernels;
  }();
  return scalar;
}
}  // namespace dtypekit::internal
#endif
