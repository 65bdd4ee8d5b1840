// Worked cases from the formats' sources, and the refusals.
#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cfloat>
#include <cmath>
#include <string>
#include <tuple>

#include "dtypekit/registry.hpp"
#include "model.hpp"

namespace dtypekit::test {
namespace {

using enum DType;

Owned Quantized(const Floats& values, Owned owned, const QuantizeOptions& options = {}) {
  REQUIRE(Quantize(values.data(), kFloat32, &owned.View(), options) == Status::kSuccess);
  return owned;
}

Floats Restored(Owned owned, const QuantizeOptions& options = {}) {
  Floats values(owned.sizes.num_elements);
  REQUIRE(Dequantize(owned.View(), values.data(), kFloat32, options) == Status::kSuccess);
  return values;
}

Owned WithScale(DType dtype, std::int64_t count, float scale) {
  Owned owned(Affine(dtype, {count}, {0}));
  owned.scales = Store({scale}, kFloat32);
  return owned;
}

void CheckRefusal(Status status, const char* words, Status expected = Status::kInvalidArgument) {
  CHECK(status == expected);
  CHECK_MESSAGE(std::string(LastError()).find(words) != std::string::npos,
                std::string(LastError()));
}

constexpr QuantizeOptions kGiven{.scale_rule = ScaleRule::kGiven};

TEST_CASE("MXFP4 scale codes are torchao's") {
  const auto codes = [](ScaleRule rule) {
    return Quantized({4, 5, 6.5, 7}, Blocked(BlockFormat::kMxfp4, {4, 1}), {.scale_rule = rule})
        .scales;
  };
  CHECK(codes(ScaleRule::kFloor) == Bytes{127, 127, 127, 127});
  CHECK(codes(ScaleRule::kEven) == Bytes{127, 127, 127, 128});
  CHECK(codes(ScaleRule::kRceil) == Bytes{127, 127, 128, 128});
  CHECK(codes(ScaleRule::kDefault) == Bytes{127, 127, 128, 128});
  CHECK(codes(ScaleRule::kCeil) == Bytes{127, 128, 128, 128});
  CHECK(Quantized({448}, Blocked(BlockFormat::kMxfp8, {1}, Recipe::kCompressedTensors)).scales ==
        Bytes{128});
  CHECK(Quantized({1.5, -1}, Blocked(BlockFormat::kMxint8, {2})).data == Bytes{96, 0xC0});
}

TEST_CASE("ONNX divides and PyTorch multiplies") {
  const QuantizeOptions reciprocal{.scale_rule = ScaleRule::kGiven, .multiply_by_reciprocal = true};
  CHECK(Quantized({2.25}, WithScale(kInt8, 1, 0.3F), kGiven).data == Bytes{7});
  CHECK(Quantized({2.25}, WithScale(kInt8, 1, 0.3F), reciprocal).data == Bytes{8});
  const auto x = std::bit_cast<float>(0x3E6B851E);
  CHECK(Quantized({x}, WithScale(kInt8, 1, 0.02F), kGiven).data == Bytes{12});
  CHECK(Quantized({x}, WithScale(kInt8, 1, 0.02F), reciprocal).data == Bytes{11});
}

TEST_CASE("zero blocks have each recipe's scale") {
  const auto code = [](Recipe recipe) {
    return Quantized({0}, Blocked(BlockFormat::kNvfp4, {1}, recipe)).scales[0];
  };
  CHECK(code(Recipe::kModelOptimizer) == 0x38);
  CHECK(code(Recipe::kCompressedTensors) == 0x20);
  CHECK(code(Recipe::kTorchao) == 0x08);
  CHECK(Quantized({0}, Blocked(BlockFormat::kMxfp8, {1})).scales == Bytes{0});
  CHECK(Quantized({}, Affine(kInt8, {2, 0}, {1, 0})).scales == Store({1, 1}, kFloat32));
}

TEST_CASE("a NaN or an infinity spoils its own block and no other") {
  for (const BlockFormatInfo& format : PlainFormats()) {
    const Floats values =
        Restored(Quantized({1, NAN, 1, -INFINITY, 1.5, 3}, Blocked(format.format, {3, 2})));
    for (int i = 0; i < 4; ++i) CHECK(std::isnan(values[i]));
    CHECK(values[5] == doctest::Approx(3));
  }
}

TEST_CASE("under given scales, a NaN that the elements cannot hold is an error") {
  Floats values(200, 1);
  values[70] = NAN;
  for (const DType dtype : {kInt8, kFloat4E2m1fn}) {
    Owned owned = WithScale(dtype, 200, 1);
    CheckRefusal(Quantize(values.data(), kFloat32, &owned.View(), kGiven), "index 70",
                 Status::kOutOfRange);
  }
  const QuantizeOptions allowed{.scale_rule = ScaleRule::kGiven, .overflow = Overflow::kSaturate};
  CHECK(Quantized(values, WithScale(kInt8, 200, 1), allowed).data[70] == 0);
  CHECK(std::isnan(Restored(Quantized(values, WithScale(kFloat8E4m3fn, 200, 1), kGiven))[70]));
}

TEST_CASE("FP8 saturates unless asked not to") {
  const Floats values(64, 1e6);
  CHECK(Restored(Quantized(values, WithScale(kFloat8E5m2, 64, 1), kGiven))[0] == 57344);
  const QuantizeOptions options{.scale_rule = ScaleRule::kGiven, .overflow = Overflow::kNonfinite};
  CHECK(Restored(Quantized(values, WithScale(kFloat8E5m2, 64, 1), options))[0] == INFINITY);
}

TEST_CASE("finite codes dequantize to finite values unless asked not to") {
  for (const auto& [format, dtype, lowest] : {std::tuple(BlockFormat::kMxfp8, kFloat16, -65504.0F),
                                              {BlockFormat::kMxfp4, kFloat32, -FLT_MAX}}) {
    Owned owned = Quantized(Floats(64, lowest), Blocked(format, {64}));
    Bytes bytes = Store(Floats(64), dtype);
    REQUIRE(Dequantize(owned.View(), bytes.data(), dtype) == Status::kSuccess);
    CHECK(Load(bytes, dtype, 64) == Floats(64, lowest));
    REQUIRE(Dequantize(owned.View(), bytes.data(), dtype, {.overflow = Overflow::kNonfinite}) ==
            Status::kSuccess);
    CHECK(Load(bytes, dtype, 64) == Floats(64, -INFINITY));
  }
}

TEST_CASE("small float16 values survive every recipe of NVFP4") {
  Floats values(256);
  for (int i = 0; i < 256; ++i) values[i] = 0.001F * std::sin(static_cast<float>(i));
  const Bytes src = Store(values, kFloat16);
  for (const Recipe recipe : kAllRecipes) {
    Owned owned(Blocked(BlockFormat::kNvfp4, {256}, recipe));
    REQUIRE(Quantize(src.data(), kFloat16, &owned.View()) == Status::kSuccess);
    const Floats restored = Restored(owned);
    for (int i = 0; i < 256; ++i) CHECK(std::abs(restored[i] - values[i]) < 0.0002F);
  }
}

TEST_CASE("min_max spans a range that float32 cannot hold") {
  const Floats values = {-2e38F, 2e38F, 1e38F};
  const Floats restored = Restored(
      Quantized(values, {Affine(kUint8, {3}, {0}), true}, {.scale_rule = ScaleRule::kMinMax}));
  for (int i = 0; i < 3; ++i) CHECK(std::abs(restored[i] - values[i]) < 2e38F / 250);
}

TEST_CASE("stochastic rounding without a seed has new noise in every call") {
  const QuantizeOptions options{.scale_rule = ScaleRule::kGiven, .rounding = Rounding::kStochastic};
  const auto quantized = [&] {
    return Quantized(Floats(200, 0.5), WithScale(kInt8, 200, 1), options).data;
  };
  CHECK(quantized() != quantized());
  Owned halves = Quantized(Floats(200, 0.5), WithScale(kInt8, 200, 0.5), kGiven);
  const auto dequantized = [&] {
    Bytes bytes(200);
    REQUIRE(Dequantize(halves.View(), bytes.data(), kInt8, options) == Status::kSuccess);
    return bytes;
  };
  CHECK(dequantized() != dequantized());
}

TEST_CASE("the report") {
  Owned owned = WithScale(kInt4, 4, 1);
  QuantizeReport report;
  const Floats values = {10, 0.25, -2, 1.5};
  REQUIRE(Quantize(values.data(), kFloat32, &owned.View(), kGiven, &report) == Status::kSuccess);
  CHECK(report.num_clipped == 1);
  CHECK(report.num_zeroed == 1);
  CHECK(report.max_error == 3);
  CHECK(report.RmsError() == doctest::Approx(std::sqrt(9.3125 / 4)));
  CHECK(report.SnrDb() == doctest::Approx(10 * std::log10(106.3125 / 9.3125)));
}

TEST_CASE("pieces that share a tensor scale equal the whole") {
  Floats values(64);
  for (int i = 0; i < 64; ++i) values[i] = std::sin(static_cast<float>(i)) * static_cast<float>(i);
  for (const Recipe recipe : kAllRecipes) {
    const Owned whole = Quantized(values, Blocked(BlockFormat::kNvfp4, {64}, recipe));
    float amax = 0;
    QuantizeOptions options;
    REQUIRE(MaxMagnitude(values.data(), kFloat32, 64, &amax) == Status::kSuccess);
    REQUIRE(TensorScaleFor(amax, kFloat32, whole.tensor, &options.tensor_scale) ==
            Status::kSuccess);
    const Owned piece = Quantized(values, Blocked(BlockFormat::kNvfp4, {16}, recipe), options);
    CHECK(piece.scales[0] == whole.scales[0]);
    CHECK(piece.data == Bytes(whole.data.begin(), whole.data.begin() + 8));
  }
}

TEST_CASE("the caller's rounding mode changes nothing, and stays") {
  Floats values(300);
  for (int i = 0; i < 300; ++i) values[i] = std::sin(static_cast<float>(i));
  const Owned expected = Quantized(values, Blocked(BlockFormat::kNvfp4, {300}));
  const Floats restored = Restored(expected);
  std::fesetround(FE_UPWARD);
  const Floats actual = Restored(Quantized(values, Blocked(BlockFormat::kNvfp4, {300})));
  CHECK(std::fegetround() == FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  CHECK(actual == restored);
}

#ifndef DTYPEKIT_CAST_ONLY  // which reads no schema
TEST_CASE("a block format of the user's own") {
  Registry registry;
  REQUIRE(
      Registry::Parse("extends: builtin\n"
                      "dtypes: {int3: {id: 1000, kind: int, bits: 3}}\n"
                      "block_formats: {q3: {id: 1000, element: int3, scale: half, block_size: 4}}",
                      &registry) == Status::kSuccess);
  REQUIRE(registry.FindBlockFormat("q3") != nullptr);
  CHECK(registry.FindBlockFormat("mxfp4")->block_size == 32);
  const std::int64_t size = 8;
  QuantizedTensor tensor;
  REQUIRE(MakeQuantizedTensor(*registry.FindBlockFormat("q3"), 1, &size, &tensor) ==
          Status::kSuccess);
  const Owned owned = Quantized({3, -1.2F, 0.4F, 2, 0.75, 0.3F, -0.5, 0},
                                {tensor, false, &registry}, {.registry = &registry});
  CHECK(owned.data.size() == 3);
  CHECK(Restored(owned, {.registry = &registry}) == Floats{3, -1, 0, 2, 0.75, 0.25, -0.5, 0});

  CheckRefusal(Registry::Parse("extends: builtin\nblock_formats: {q: {id: 1000, element: int8, "
                               "scale: int8, block_size: 4}}",
                               &registry),
               "int8 cannot be the scale", Status::kInvalidSchema);
}
#endif

TEST_CASE("refusals name their cause") {
  Floats values(64);
  const auto quantize = [&](Owned owned, const QuantizeOptions& options = {}) {
    return Quantize(values.data(), kFloat32, &owned.View(), options);
  };
  QuantizedSizes sizes;
  CheckRefusal(SizesOf(Affine(kInt64, {4}, {0}), &sizes), "int64 cannot be a quantized element");
  CheckRefusal(SizesOf(Affine(kInt8, {4}, {0}, kInt8), &sizes), "int8 cannot be a scale");
  CheckRefusal(SizesOf(Affine(kInt8, {4, -1}, {0, 0}), &sizes), "axis 1");
  CheckRefusal(SizesOf(Affine(kInt8, {1LL << 40, 1LL << 40}, {0, 0}), &sizes), "more elements");
  CheckRefusal(quantize(Affine(kUint8, {4}, {0})), "needs zero points");
  CheckRefusal(quantize({Affine(kFloat8E5m2, {4}, {0}), true}), "zero points need integer");
  CheckRefusal(quantize(Blocked(BlockFormat::kMxfp4, {4}), {.scale_rule = ScaleRule::kSymmetric}),
               "only powers of two");
  CheckRefusal(quantize(Blocked(BlockFormat::kMxfp4, {4}), {.tensor_scale = 2}), "has none");
  CheckRefusal(quantize(Blocked(BlockFormat::kNvfp4, {4}), {.scale_rule = ScaleRule::kFloor}),
               "tensor scale");
  CheckRefusal(quantize(Blocked(BlockFormat::kNvfp4, {4}), {.tensor_scale = -1}),
               "positive and finite");
  CheckRefusal(quantize(Affine(kInt8, {4}, {0}), {.overflow = Overflow::kWrap}), "wrap");

  Owned owned(Affine(kInt8, {4}, {0}));
  CheckRefusal(Quantize(nullptr, kFloat32, &owned.View()), "src is null");
  CheckRefusal(Quantize(values.data(), kComplex64, &owned.View()), "imaginary",
               Status::kUnsupportedCast);
  CheckRefusal(Dequantize(owned.View(), owned.data.data(), kInt8), "overlap", Status::kOverlap);
  Owned longer(Affine(kInt8, {5}, {0}));
  CheckRefusal(Requantize(owned.View(), &longer.View()), "4 elements");
}

}  // namespace
}  // namespace dtypekit::test
