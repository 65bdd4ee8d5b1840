// The shortcuts of kernels.hpp.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "quantize/kernels/vectors.cc"
#include <hwy/foreach_target.h>

#include "quantize/kernels/decode-inl.h"
#include "quantize/kernels/exponents-inl.h"
#include "quantize/kernels/maxima-inl.h"
#include "quantize/kernels/mx-inl.h"
#include "quantize/kernels/scale-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
namespace {

const Shortcuts* GetShortcuts() {
#if HWY_TARGET == HWY_SCALAR
  return nullptr;
#else
  using std::int16_t;
  using std::int32_t;
  static constexpr Shortcuts kShortcuts{
      .maxima = {{BlockMaxima<int32_t, kMagnitude>, BlockMaxima<int32_t, kPositive>,
                  BlockMaxima<int32_t, kNegated>},
                 {BlockMaxima<int16_t, kMagnitude>, BlockMaxima<int16_t, kPositive>,
                  BlockMaxima<int16_t, kNegated>}},
      .scale = ScaleVectors,
      .to_integers = ToIntegers,
      .rescale_bytes = {RescaleBytes<std::uint8_t>, RescaleBytes<std::int8_t>},
      .divide_exponents = DivideExponents,
      .multiply_exponents = MultiplyExponents,
#if DTK_HAS_BYTE_LANES
      .quantize_mx = QuantizeMx,
      .dequantize_mx = DequantizeMx,
#else
      .quantize_mx = nullptr,
      .dequantize_mx = nullptr,
#endif
      .fill_rows = {FillRows<2>, FillRows<4>},
      .look_up = {LookUp<2>, LookUp<4>},
      .copy_rows = CopyRows,
      .uses_reciprocals = HWY_NATIVE_FMA};
  return &kShortcuts;
#endif
}

}  // namespace
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::internal {
HWY_EXPORT(GetShortcuts);
const Shortcuts* ShortcutsFor(std::int64_t target) {
  return ForTarget(HWY_DISPATCH_TABLE(GetShortcuts), target)();
}
}  // namespace dtypekit::internal
#endif
