// Every target against the model, on values built to be hard.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <random>
#include <string>

#include "model.hpp"

namespace dtypekit::test {
namespace {

using enum DType;

enum class Data : std::uint8_t { kWeights, kWholeRange, kWithSpecials, kMasked };
constexpr Data kAllData[] = {Data::kWeights, Data::kWholeRange, Data::kWithSpecials, Data::kMasked};

// Stretches of 32 share a magnitude. Half of the values have few digits, and so make ties.
Floats MakeValues(std::size_t count, Data data) {
  std::mt19937 random(count);
  Floats values(count);
  int exponent = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (i % 32 == 0) {
      // Runs with and without scales above 1.
      const int top = i / 4096 % 2 == 0 ? -2 : 20;
      exponent = data == Data::kWholeRange ? static_cast<int>(random() % 290) - 162
                                           : top - static_cast<int>(random() % 12);
    }
    const unsigned digits = random() % 2 == 0 ? 5 : 24;
    const float significand =
        std::ldexp(static_cast<float>(random() % (1U << digits)), -static_cast<int>(digits));
    values[i] = std::ldexp(random() % 2 == 0 ? significand : -significand,
                           exponent - static_cast<int>(random() % 4 == 0 ? random() % 24 : 0));
    if (random() % 200 == 0) values[i] = 1e-39F;
  }
  if (data == Data::kWithSpecials && count > 500) {
    std::fill_n(values.begin() + 64, 64, -0.0F);
    values[200] = -NAN;
    values[300] = -INFINITY;
    values[400] = FLT_MAX;
    values.back() = NAN;
  }
  for (std::size_t i = 0; data == Data::kMasked && i < count; i += random() % 300) {
    constexpr float kFills[] = {0, -INFINITY, NAN, -3.3e38F};
    std::fill_n(&values[i], std::min<std::size_t>(random() % 150, count - i), kFills[random() % 4]);
  }
  return values;
}

void CheckDequantize(Owned& owned, std::initializer_list<DType> dtypes,
                     QuantizeOptions options = {}) {
  for (const DType to : dtypes) {
    const Floats exact = ModelDequantize(owned, to);
    const Bytes bytes = Store(exact, to);
    const Floats expected = Load(bytes, to, exact.size());
    Bytes previous;
    for (const char* target : AvailableTargets()) {
      INFO("to ", std::string(InfoOf(to)->name), " on ", std::string(target));
      options.target = target;
      Bytes actual(bytes.size(), 0xA5);
      REQUIRE(Dequantize(owned.View(), actual.data(), to, options) == Status::kSuccess);
      if (actual == bytes || actual == previous) continue;
      CHECK(FirstDifference(Load(actual, to, exact.size()), expected) == -1);
      previous = actual;
    }
  }
}

void CheckReport(const QuantizeReport& actual, const Floats& before, const Floats& after) {
  QuantizeReport expected;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const double error = std::abs(double{before[i]} - after[i]);
    if (!std::isfinite(error)) {
      ++expected.num_nonfinite;
      continue;
    }
    expected.num_zeroed += before[i] != 0 && after[i] == 0 ? 1 : 0;
    expected.sum_squares += double{before[i]} * before[i];
    expected.sum_squared_errors += error * error;
    expected.max_error = std::max(expected.max_error, error);
  }
  CHECK(actual.num_values == before.size());
  CHECK(actual.num_nonfinite == expected.num_nonfinite);
  CHECK(actual.num_zeroed == expected.num_zeroed);
  CHECK(std::abs(actual.max_error - expected.max_error) <= 1e-7 * expected.max_error);
  CHECK(std::abs(actual.sum_squares - expected.sum_squares) <= 1e-5 * expected.sum_squares);
  CHECK(std::abs(actual.sum_squared_errors - expected.sum_squared_errors) <=
        1e-5 * expected.sum_squared_errors);
}

std::int64_t FirstDifferentByte(const Bytes& a, const Bytes& b) {
  return a == b ? -1 : std::ranges::mismatch(a, b).in1 - a.begin();
}

// As values, since a NaN's payload is unspecified.
Floats ScalesOf(const Owned& owned) {
  return Load(owned.scales, owned.tensor.scale_dtype, owned.sizes.num_scales);
}

// `start` holds the scales, if they are given.
void Check(const Owned& start, DType from, const Floats& given, QuantizeOptions options) {
  const std::size_t count = start.sizes.num_elements;
  const Bytes src = Store(given, from);
  const Floats values = Load(src, from, count);
  Owned expected = start;
  const std::uint64_t num_clipped = ModelQuantize(values, from, expected, options);
  const Floats restored = ModelDequantize(expected);
  INFO(std::string(InfoOf(from)->name), " to ", count, " of ",
       std::string(InfoOf(start.tensor.dtype)->name), ", rule ",
       std::string(Name(options.scale_rule)), ", recipe ", std::string(Name(start.tensor.recipe)),
       ", rounding ", std::string(Name(options.rounding)));
  for (const char* target : AvailableTargets()) {
    for (const bool reports : {false, true}) {
      INFO(std::string(target), " with report: ", reports);
      options.target = target;
      Owned actual = start;
      std::ranges::fill(actual.data, 0xA5);
      QuantizeReport report;
      REQUIRE(Quantize(src.data(), from, &actual.View(), options, reports ? &report : nullptr) ==
              Status::kSuccess);
      REQUIRE(actual.tensor.tensor_scale == expected.tensor.tensor_scale);
      REQUIRE(FirstDifference(ScalesOf(actual), ScalesOf(expected)) == -1);
      REQUIRE(FirstDifferentByte(actual.zero_points, expected.zero_points) == -1);
      REQUIRE(FirstDifferentByte(actual.data, expected.data) == -1);
      if (!reports) continue;
      CHECK(report.num_clipped == num_clipped);
      CheckReport(report, values, restored);
    }
  }
  CheckDequantize(expected, {from}, {.num_threads = options.num_threads});
}

void Check(const Owned& start, DType from, Data data, const QuantizeOptions& options = {}) {
  INFO("data ", static_cast<int>(data));
  Check(start, from, MakeValues(start.sizes.num_elements, data), options);
}

TEST_CASE("MX formats under each rule") {
  for (const BlockFormatInfo& format : PlainFormats()) {
    if (format.has_tensor_scale) continue;
    for (const Data data : kAllData) {
      for (const DType from : {kBfloat16, kFloat32}) {
        for (const ScaleRule rule :
             {ScaleRule::kDefault, ScaleRule::kFloor, ScaleRule::kEven, ScaleRule::kCeil}) {
          Check(Blocked(format.format, {87, 96}), from, data, {.scale_rule = rule});
        }
      }
      Check(Blocked(format.format, {45, 101}), kFloat16, data);
      Check(Blocked(format.format, {45, 96}, Recipe::kCompressedTensors), kBfloat16, data);
    }
  }
}

TEST_CASE("NVFP4 under each recipe") {
  for (const Recipe recipe : kAllRecipes) {
    for (const Data data : kAllData) {
      for (const DType from : {kBfloat16, kFloat16, kFloat32}) {
        Check(Blocked(BlockFormat::kNvfp4, {55, 80}, recipe), from, data);
        Check(Blocked(BlockFormat::kNvfp4, {55, 80}, recipe), from, data, {.tensor_scale = 0.003F});
      }
      Check(Blocked(BlockFormat::kNvfp4, {33, 37}, recipe), kBfloat16, data);
    }
  }
}

TEST_CASE("rounding modes") {
  for (const Rounding rounding : kAllRoundings) {
    const QuantizeOptions options{.rounding = rounding, .seed = 7, .first_index = 3};
    for (const BlockFormat format :
         {BlockFormat::kMxfp8, BlockFormat::kMxfp4, BlockFormat::kNvfp4}) {
      Check(Blocked(format, {261, 32}), kBfloat16, Data::kWeights, options);
    }
    Check({Affine(kUint4, {4500}, {64}), true}, kFloat32, Data::kWeights, options);
  }
}

TEST_CASE("computed scales for each kind of element") {
  for (const DType dtype :
       {kInt2, kQuint2x4, kInt4, kUint4, kInt8, kQuint8, kInt16, kUint16, kQint32, kUint32}) {
    for (const Data data : kAllData) {
      for (const ScaleRule rule : {ScaleRule::kSymmetric, ScaleRule::kMinMax}) {
        const bool has_zero_points =
            rule == ScaleRule::kMinMax || !InfoOf(dtype)->layout.part.is_signed;
        Check({Affine(dtype, {21, 64}, {1, 32}), has_zero_points}, kFloat32, data,
              {.scale_rule = rule});
        Check({Affine(dtype, {21, 70}, {1, 0}, kFloat16), has_zero_points}, kBfloat16, data,
              {.scale_rule = rule});
      }
    }
  }
  for (const DType dtype :
       {kFloat8E4m3fn, kFloat8E5m2, kFloat8E4m3fnuz, kFloat6E2m3fn, kFloat4E2m1fn, kInt8}) {
    for (const Data data : kAllData) {
      QuantizedTensor tensor = Affine(dtype, {40, 144}, {32, 32}, kBfloat16);
      Check(tensor, kFloat32, data, {.multiply_by_reciprocal = true});
      Check(tensor, kBfloat16, data, {.scale_rule = ScaleRule::kRceil});
      Check(tensor, kFloat32, data, {.precision = kFloat16});
      tensor.storage = Storage::kPadded;
      Check(tensor, kBfloat16, data);
      tensor.recipe = Recipe::kCompressedTensors;
      Check(tensor, kBfloat16, data);
    }
  }
}

void CheckRandomShapes(int num_trials, unsigned seed) {
  std::mt19937 random(seed);
  constexpr std::int64_t kLengths[] = {1, 2, 3, 7, 16, 32, 48, 65, 128, 4100};
  constexpr DType kElements[] = {kInt4, kUint8, kInt8, kFloat8E4m3fn, kFloat6E3m2fn};
  for (int trial = 0; trial < num_trials; ++trial) {
    Sizes sizes;
    Sizes block;
    for (std::int64_t count = 1, rank = trial % 5; std::ssize(sizes) < rank;) {
      const std::int64_t size = kLengths[random() % 10];
      if (count * size > 20000) continue;
      count *= sizes.emplace_back(size);
      block.push_back(random() % 4 == 0 ? 0 : kLengths[random() % 10]);
    }
    INFO("trial ", trial);
    const DType dtype = kElements[random() % 5];
    const DType from = random() % 2 == 0 ? kFloat32 : kBfloat16;
    Owned owned(Affine(dtype, sizes, block), dtype == kUint8 || dtype == kInt4);
    Check(owned, from, Data::kWeights,
          {.scale_rule = dtype == kUint8 ? ScaleRule::kMinMax : ScaleRule::kDefault});

    Floats scales(owned.sizes.num_scales);
    for (float& scale : scales) scale = static_cast<float>(1 + (random() % 24)) / 4096;
    owned.scales = Store(scales, kFloat32);
    for (std::uint8_t& zero_point : owned.zero_points) zero_point = random();
    Check(owned, from, Data::kWeights, {.scale_rule = ScaleRule::kGiven});
  }
}

TEST_CASE("random shapes and blocks, with computed and given scales") { CheckRandomShapes(200, 1); }

TEST_CASE("many random shapes" * doctest::test_suite("long")) { CheckRandomShapes(10000, 2); }

void CheckShortRows(int num_trials, unsigned seed) {
  std::mt19937 random(seed);
  for (int trial = 0; trial < num_trials; ++trial) {
    const auto row = static_cast<std::int64_t>(1 + (random() % (trial % 2 == 0 ? 10 : 200)));
    const Sizes sizes = {static_cast<std::int64_t>(1 + (random() % 12000 / row)), row};
    const DType from = std::array{kFloat32, kBfloat16, kFloat16}[random() % 3];
    const Data data = kAllData[random() % std::size(kAllData)];
    INFO("trial ", trial, ", rows of ", row);
    Check(Blocked(PlainFormats()[random() % PlainFormats().size()].format, sizes), from, data);
    const Sizes block =
        std::array{Sizes{0, 1}, Sizes{1, 0}, Sizes{1, 32}, Sizes{16, 1}}[random() % 4];
    Check(Affine(std::array{kInt8, kInt4, kFloat8E4m3fn}[random() % 3], sizes, block), from, data);
    Owned owned(Affine(kUint8, sizes, block), true);
    Check(owned, from, data, {.scale_rule = ScaleRule::kMinMax});
    owned.scales = Store(Floats(owned.sizes.num_scales, 0.003F), kFloat32);
    Check(owned, from, data, {.scale_rule = ScaleRule::kGiven, .overflow = Overflow::kSaturate});
  }
}

TEST_CASE("few channels and ragged rows") { CheckShortRows(40, 1); }

TEST_CASE("many short rows" * doctest::test_suite("long")) { CheckShortRows(3000, 2); }

// Kernels multiply by a reciprocal and correct the product. A wrong last bit shows beside a tie.
void CheckQuotientsBesideTies(int num_scales, unsigned seed) {
  std::mt19937 random(seed);
  for (const auto& [dtype, num_steps] :
       {std::pair(kInt8, 127), {kInt16, 32767}, {kFloat8E4m3fn, 16}}) {
    Floats scales(num_scales);
    Floats values;
    for (float& scale : scales) {
      const unsigned mantissa = random() % 4 == 0 ? 0x7FFFFF - (random() % 4) : random() % 0x800000;
      const unsigned exponent =
          &scale - scales.data() < num_scales / 2 ? 117 : 1 + (random() % 235);
      scale = std::bit_cast<float>((exponent << 23) | mantissa);
      for (int i = 0; i < 64; ++i) {
        const float tie = (static_cast<float>(random() % num_steps) + 0.5F) * scale;
        values.push_back(std::bit_cast<float>(std::bit_cast<int>(tie) + (i % 3) - 1));
      }
    }
    Owned owned(Affine(dtype, {num_scales, 64}, {1, 0}));
    owned.scales = Store(scales, kFloat32);
    Check(owned, kFloat32, values, {.scale_rule = ScaleRule::kGiven});
  }
}

TEST_CASE("quotients beside ties") { CheckQuotientsBesideTies(600, 1); }

TEST_CASE("many quotients beside ties" * doctest::test_suite("long")) {
  CheckQuotientsBesideTies(300000, 2);
}

TEST_CASE("tensors that bypass the cache" * doctest::test_suite("long")) {
  for (const BlockFormat format : {BlockFormat::kMxfp8, BlockFormat::kMxfp4, BlockFormat::kNvfp4})
    Check(Blocked(format, {3301, 4128}), kBfloat16, Data::kWithSpecials, {.num_threads = 2});
  Check(Affine(kInt8, {3301, 4100}, {1, 0}), kFloat32, Data::kWeights);
}

TEST_CASE("threads") {
  for (const Sizes& block : {Sizes{0, 0}, Sizes{0, 1}, Sizes{1, 32}}) {
    Check({Affine(kUint4, {601, 1001}, block), true}, kBfloat16, Data::kWeights,
          {.scale_rule = ScaleRule::kMinMax, .num_threads = 3});
  }
  Check(Blocked(BlockFormat::kNvfp4, {300, 1024}), kBfloat16, Data::kWeights, {.num_threads = 0});
}

TEST_CASE("every element dequantizes under every scale") {
  for (const BlockFormatInfo& format : PlainFormats()) {
    Owned owned(Blocked(format.format, {256, 4096 / 16}));
    owned.tensor.tensor_scale = 0.37F;
    const std::size_t per_row = owned.scales.size() / 256;
    for (std::size_t i = 0; i < owned.data.size(); ++i) owned.data[i] = i;
    for (std::size_t i = 0; i < owned.scales.size(); ++i) owned.scales[i] = i / per_row;
    INFO(std::string(format.name));
    CheckDequantize(owned, {kBfloat16, kFloat16, kFloat32, kFloat64, kFloat8E5m2});
    // One code at a time, for the kernels that judge a whole run's scales.
    Owned row(Blocked(format.format, {256}));
    row.data.assign(owned.data.begin(), owned.data.begin() + std::ssize(row.data));
    for (int code = 0; code < 256; ++code) {
      std::ranges::fill(row.scales, code);
      CheckDequantize(row, {kBfloat16});
    }
  }
}

TEST_CASE("each magnitude of bfloat16 quantizes beside zeros and subnormals") {
  for (const BlockFormat format :
       {BlockFormat::kMxfp8, BlockFormat::kMxfp8E5m2, BlockFormat::kMxfp4}) {
    for (int exponent = -133; exponent < 128; ++exponent) {
      Floats values(64);
      for (int i = 0; i < 64; i += 2)
        values[i] = std::ldexp(i % 4 == 0 ? 1.75F : -1.25F, exponent - (i % 32));
      values[1] = -0x1.FCp-127F;
      const Bytes src = Store(values, kBfloat16);
      Owned expected(Blocked(format, {64}));
      Owned actual = expected;
      ModelQuantize(Load(src, kBfloat16, 64), kBfloat16, expected, {});
      REQUIRE(Quantize(src.data(), kBfloat16, &actual.View()) == Status::kSuccess);
      INFO(std::string(Name(format)), " at 2^", exponent);
      CHECK(actual.scales == expected.scales);
      CHECK(actual.data == expected.data);
    }
  }
}

TEST_CASE("requantizing equals quantizing the dequantized values") {
  Owned src(Affine(kUint8, {90, 96}, {0, 1}), true);
  ModelQuantize(MakeValues(src.sizes.num_elements, Data::kWeights), kFloat32, src,
                {.scale_rule = ScaleRule::kMinMax});
  for (const Owned& start : {Owned(Blocked(BlockFormat::kNvfp4, {90, 96})),
                             Owned(Blocked(BlockFormat::kMxfp6E3m2, {96, 90})),
                             Owned(Affine(kUint4, {90, 96}, {0, 0}), true)}) {
    Owned expected = start;
    ModelQuantize(ModelDequantize(src), kFloat32, expected, {});
    for (const char* target : AvailableTargets()) {
      Owned actual = start;
      QuantizeReport report;
      REQUIRE(Requantize(src.View(), &actual.View(), {.target = target}) == Status::kSuccess);
      CHECK(actual.scales == expected.scales);
      CHECK(actual.data == expected.data);
      REQUIRE(Requantize(src.View(), &actual.View(), {.target = target}, &report) ==
              Status::kSuccess);
      CheckReport(report, ModelDequantize(src), ModelDequantize(expected));
    }
  }
}

}  // namespace
}  // namespace dtypekit::test
