// The vector operations on blocks give what Dequantize gives, on every target.
#include "dtypekit/block_layouts.hpp"
#include "matrices.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "quantize/vectors_test.cc"
#include <hwy/foreach_target.h>

#include "dtypekit/block_matrix-inl.h"
#include "dtypekit/block_packing-inl.h"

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

namespace hn = hwy::HWY_NAMESPACE;

template <const BlockLayout& kLayout, class D>
HWY_NOINLINE void ReadColumns(const BlockTensors& tensors, const MatrixShape& shape, size_t row,
                              size_t first, size_t count, float* dst) {
  DecodeColumns<kLayout>(D(), tensors, shape, row, first, count, [&](auto v, size_t at) HWY_ATTR {
    float lanes[hn::MaxLanes(D())];
    hn::StoreU(v, D(), lanes);
    for (size_t i = 0; i < hn::Lanes(D()); ++i) dst[((row + i) * shape.columns) + at] = lanes[i];
  });
}

template <const BlockLayout& kLayout>
void ByColumns(const void* const* pointers, const MatrixShape& shape, float* dst) {
  BlockTensors tensors;
  std::copy_n(pointers, kMaxStoredTensors, tensors.tensors);
  for (size_t row = 0; row < shape.rows;) {
    const bool is_whole = row + hn::Lanes(ColumnTag()) <= shape.rows;
    const auto read =
        is_whole ? ReadColumns<kLayout, ColumnTag> : ReadColumns<kLayout, hn::CappedTag<float, 1>>;
    read(tensors, shape, row, 0, 37, dst);
    read(tensors, shape, row, 37, shape.columns - 37, dst);
    row += is_whole ? hn::Lanes(ColumnTag()) : 1;
  }
}

template <const BlockLayout& kLayout>
void ByBlocks(const void* const* pointers, const MatrixShape& shape, float* dst) {
  BlockTensors tensors;
  std::copy_n(pointers, kMaxStoredTensors, tensors.tensors);
  const BlockTag<kLayout> d;
  for (size_t row = 0; row < shape.rows; ++row) {
    for (size_t i = 0; i < shape.columns / kLayout.block_size; ++i, dst += kLayout.block_size) {
      DecodeBlock<kLayout>(d, tensors, shape, row, i,
                           [&](auto v, size_t at) HWY_ATTR { hn::StoreU(v, d, dst + at); });
    }
  }
}

template <const BlockLayout& kLayout>
void Pack(const void* const* operands, const MatrixShape& shape, void* const* tensors) {
  BlockCodes codes;
  BlockBuffers buffers;
  std::copy_n(operands, kMaxOperands, codes.operands);
  std::copy_n(tensors, kMaxStoredTensors, buffers.tensors);
  PackBlocks<kLayout>(codes, shape, buffers);
}

void CheckMatrices() {
  using namespace block_layouts;
  INFO(std::string(hwy::TargetName(HWY_TARGET)));
  for (const MatrixShape& shape : {MatrixShape{35, 300}, MatrixShape{16, 100, 20}}) {
    test::CheckDecoder("gptq3", shape, ByColumns<kGptq3>);
    test::CheckDecoder("awq", shape, ByColumns<kAwq>);
    test::CheckDecoder("nf4_dq", shape, ByColumns<kNf4Dq>);
    test::CheckPacker("gptq3", shape, Pack<kGptq3>);
    test::CheckPacker("awq", shape, Pack<kAwq>);
    test::CheckPacker("nbits4_zp", shape, Pack<kNbits4Zp>);
    test::CheckPacker("nf4_dq", shape, Pack<kNf4Dq>);
  }
  test::CheckDecoder("ct_int3_zp", {35, 192, 64}, ByBlocks<test::kNarrowCtInt3Zp>,
                     DType::kBfloat16);
  test::CheckDecoder("nbits4_zp", {5, 96}, ByBlocks<kNbits4Zp>);
  test::CheckPacker("q5_k", {9, 512}, Pack<kQ5K>);
  test::CheckPacker("tq1_0", {9, 512}, Pack<kTq10>);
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
HWY_EXPORT(CheckMatrices);

TEST_CASE("vector operations decode and pack matrices as the library does") {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets())
    internal::ForTarget(HWY_DISPATCH_TABLE(CheckMatrices), target)();
}

TEST_CASE("vector operations decode blocks as the library does") {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets())
    internal::ForTarget(HWY_DISPATCH_TABLE(CheckLayouts), target)();
}
}  // namespace dtypekit
#endif
