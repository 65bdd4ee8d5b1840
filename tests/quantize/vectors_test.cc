// <dtypekit/blocks-inl.h> gives what Dequantize gives, on every target.
#include "dtypekit/block_layouts.hpp"
#include "stored.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "quantize/vectors_test.cc"
#include <hwy/foreach_target.h>

#include "dtypekit/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::HWY_NAMESPACE {
namespace {

template <const BlockLayout& kLayout>
HWY_NOINLINE void Decode(const BlockTensors& tensors, std::size_t num_blocks, float* dst) {
  DecodeBlocks<kLayout>(tensors, 0, num_blocks, dst);
}

void Check(const BlockLayout& layout, decltype(&Decode<block_layouts::kQ40>) decode) {
  const auto* format = std::ranges::find(kBuiltinBlockFormats, &layout, &BlockFormatInfo::layout);
  INFO(std::string(format->name), " on ", std::string(hwy::TargetName(HWY_TARGET)));
  test::Stored stored(*format, 80, 256);
  std::mt19937 random(1);
  stored.FillAtRandom(random);
  BlockTensors tensors{};
  for (std::size_t i = 0; i < stored.buffers.size(); ++i)
    tensors.tensors[i] = stored.buffers[i].data();
  test::Floats values(stored.count);
  decode(tensors, stored.count / layout.block_size, values.data());
  CHECK(test::FirstDifference(values, stored.Values()) == -1);
}

template <const BlockLayout&... kLayouts>
void CheckEach() {
  (Check(kLayouts, Decode<kLayouts>), ...);
}

// Between them they have every kind of plane, number and operand.
void CheckLayouts() {
  using namespace block_layouts;
  CheckEach<kQ40, kQ51, kQ80, kQ4K, kQ6K, kTq10, kGgmlMxfp4, kGgmlNvfp4, kNf4Dq, kMlx3,
            kNbits4Zp>();
}

}  // namespace
}  // namespace dtypekit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cast/kernels/export.hpp"

namespace dtypekit {
HWY_EXPORT(CheckLayouts);

TEST_CASE("vector operations decode blocks as the library does") {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets())
    internal::ForTarget(HWY_DISPATCH_TABLE(CheckLayouts), target)();
}
}  // namespace dtypekit
#endif
