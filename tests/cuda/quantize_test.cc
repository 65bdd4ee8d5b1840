// Quantizing and dequantizing, against the model of the manual and against the CPU.
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <random>
#include <span>
#include <tuple>

#include "cuda/support.hpp"
#include "dtypekit/registry.hpp"
#include "quantize/model.hpp"

namespace dtypekit::test {
namespace {

using Random = std::mt19937_64;

template <class T, std::size_t kSize>
T Pick(Random& random, const T (&choices)[kSize]) {
  return choices[random() % kSize];
}

// A copy of a tensor on the GPU.
struct GpuTensor {
  explicit GpuTensor(const Owned& owned, std::size_t offset = 0)
      : data(owned.data, offset),
        scales(owned.scales, offset),
        zero_points(owned.zero_points, offset),
        tensor(owned.tensor) {
    tensor.data = data.data();
    tensor.scales = scales.data();
    tensor.zero_points = zero_points.data();
  }

  void CheckEquals(const Owned& expected, const Registry& registry = Registry::Builtin()) const {
    CHECK(Difference(*registry.Find(tensor.scale_dtype), Storage::kPacked, expected.scales,
                     scales.Read()) == "");
    CHECK(zero_points.Read() == expected.zero_points);
    CHECK(Difference(*registry.Find(tensor.dtype), tensor.storage, expected.data, data.Read()) ==
          "");
    CHECK(tensor.tensor_scale == expected.tensor.tensor_scale);
  }

  GpuBuffer data;
  GpuBuffer scales;
  GpuBuffer zero_points;
  QuantizedTensor tensor;
};

// Stretches of every size, of few digits so that quotients tie, and of zeros. With `is_wild`, some
// are subnormal, huge or not finite.
Floats Values(std::size_t count, Random& random, bool is_wild) {
  Floats values(count);
  std::normal_distribution<float> normal;
  for (std::size_t begin = 0; begin < count; begin += 32) {
    const std::uint64_t kind = random() % 8;
    const int spread = is_wild && kind >= 6 ? 270 : 12;
    const int exponent = std::min(static_cast<int>(random() % spread) - (spread * 5 / 9), 124);
    for (std::size_t i = begin; i < std::min(begin + 32, count); ++i) {
      const float value = kind < 3 ? std::round(8 * normal(random)) / 8 : normal(random);
      values[i] = std::ldexp(kind == 3 ? 0 * value : value, exponent);
    }
  }
  for (std::size_t i = 0; is_wild && i < count / 300; ++i)
    values[random() % count] = Pick(random, {NAN, -NAN, INFINITY, -INFINITY});
  return values;
}

TEST_CASE("block formats follow the model, under every rule and recipe") {
  Random random(1);
  for (const BlockFormatInfo& info : PlainFormats()) {
    const BlockFormat format = info.format;
    for (const Recipe recipe : kAllRecipes) {
      for (const ScaleRule rule :
           {ScaleRule::kDefault, ScaleRule::kFloor, ScaleRule::kEven, ScaleRule::kCeil}) {
        if (InfoOf(format)->has_tensor_scale && rule != ScaleRule::kDefault) continue;
        if (IsQuick() && random() % 4 != 0) continue;
        for (const DType from : {DType::kBfloat16, DType::kFloat16, DType::kFloat32}) {
          INFO(fmt::format("{} to {}, {}, {}", InfoOf(from)->name, InfoOf(format)->name,
                           Name(recipe), Name(rule)));
          Owned expected(Blocked(format, {9, 320}, recipe));
          const Bytes bytes =
              Store(Values(expected.sizes.num_elements, random, random() % 2 == 0), from);
          const GpuBuffer src(bytes);
          GpuTensor dst(expected);
          const QuantizeOptions options{.scale_rule = rule};
          Succeeds(Quantize(src.data(), from, &dst.tensor, OnGpu(options)));
          ModelQuantize(Load(bytes, from, expected.sizes.num_elements), from, expected, options);
          dst.CheckEquals(expected);

          Succeeds(Dequantize(dst.tensor, src.data(), from, OnGpu<QuantizeOptions>()));
          CHECK(Difference(*InfoOf(from), Storage::kPacked, Store(ModelDequantize(expected), from),
                           src.Read()) == "");
        }
      }
    }
  }
}

TEST_CASE("rows and tiles of FP8 follow the model") {
  Random random(5);
  for (const DType from : {DType::kBfloat16, DType::kFloat16}) {
    for (const Sizes& block : {Sizes{1, 0}, Sizes{128, 128}}) {
      for (const bool is_wild : {false, true}) {
        Owned expected(Affine(DType::kFloat8E4m3fn, {130, 784}, block));
        const Bytes bytes = Store(Values(expected.sizes.num_elements, random, is_wild), from);
        const GpuBuffer src(bytes);
        GpuTensor dst(expected);
        Succeeds(Quantize(src.data(), from, &dst.tensor, OnGpu<QuantizeOptions>()));
        ModelQuantize(Load(bytes, from, expected.sizes.num_elements), from, expected, {});
        dst.CheckEquals(expected);
      }
    }
  }
}

TEST_CASE("0 over a scale that is too small is 0, as on the CPU") {
  Floats values(64);
  values[1] = values[33] = 0x1p-140F;
  const Bytes bytes = Store(values, DType::kFloat32);
  const GpuBuffer src(bytes);
  for (const DType dtype : {DType::kInt8, DType::kFloat4E2m1fn, DType::kFloat8E4m3fn}) {
    Owned cpu(Affine(dtype, {64}, {32}));
    GpuTensor gpu(cpu);
    const QuantizeOptions options{.multiply_by_reciprocal = true};
    Succeeds(Quantize(values.data(), DType::kFloat32, &cpu.View(), options));
    Succeeds(Quantize(src.data(), DType::kFloat32, &gpu.tensor, OnGpu(options)));
    gpu.CheckEquals(cpu);
    CHECK(Load(cpu.data, dtype, 64)[0] == 0);
  }
}

TEST_CASE("finite codes dequantize to finite values") {
  for (const auto& [format, dtype, lowest] :
       {std::tuple(BlockFormat::kMxfp8, DType::kFloat16, -65504.0F),
        {BlockFormat::kMxfp4, DType::kFloat32, -FLT_MAX}}) {
    const Bytes bytes = Store(Floats(64, lowest), dtype);
    const GpuBuffer values(bytes);
    GpuTensor q(Owned(Blocked(format, {64})));
    Succeeds(Quantize(values.data(), dtype, &q.tensor, OnGpu<QuantizeOptions>()));
    Succeeds(Dequantize(q.tensor, values.data(), dtype, OnGpu<QuantizeOptions>()));
    CHECK(values.Read() == bytes);
  }
}

struct Case {
  QuantizedTensor tensor;
  bool has_zero_points = false;
  QuantizeOptions options;
};

Case RandomCase(Random& random) {
  const std::pair<Sizes, Sizes> layouts[] = {{{}, {}},
                                             {{1001}, {0}},
                                             {{40, 2064}, {0, 0}},
                                             {{5, 70}, {1, 32}},
                                             {{6, 256}, {1, 16}},
                                             {{6, 256}, {1, 128}},
                                             {{3, 1024}, {1, 512}},
                                             {{7, 768}, {1, 0}},
                                             {{2, 9008}, {1, 0}},
                                             {{5, 80}, {1, 32}},
                                             {{5, 96}, {1, 48}},
                                             {{1072}, {256}},
                                             {{37, 48}, {0, 1}},
                                             {{37, 21}, {8, 1}},
                                             {{70, 208}, {32, 64}},
                                             {{130, 144}, {128, 128}},
                                             {{3, 5, 64}, {2, 2, 32}},
                                             {{3, 5, 7}, {0, 1, 0}},
                                             {{4, 0}, {1, 0}},
                                             {{0, 32}, {0, 16}},
                                             {{33, 8}, {1, 4}}};
  const auto [sizes, block] = Pick(random, layouts);
  const DType element = Pick(
      random, {DType::kInt8, DType::kInt8, DType::kUint8, DType::kInt4, DType::kUint4,
               DType::kUint2, DType::kInt16, DType::kQint32, DType::kUint32, DType::kFloat8E4m3fn,
               DType::kFloat8E4m3fn, DType::kFloat8E5m2, DType::kFloat8E4m3fnuz,
               DType::kFloat6E3m2fn, DType::kFloat4E2m1fn, DType::kFloat16});
  const DType scale = Pick(
      random, {DType::kFloat32, DType::kFloat32, DType::kFloat16, DType::kBfloat16,
               DType::kFloat8E8m0fnu, DType::kFloat8E4m3fn, DType::kFloat8E5m2, DType::kFloat64});
  const Format& format = InfoOf(element)->layout.part;
  Case c{Affine(element, sizes, block, scale),
         format.IsInt() && (!format.is_signed || random() % 2 == 0),
         {}};
  c.tensor.storage = random() % 5 == 0 ? Storage::kPadded : Storage::kPacked;
  c.tensor.recipe = Pick(random, kAllRecipes);
  c.tensor.fraction_bits = random() % 8 == 0 ? 3 : 0;
  c.tensor.has_tensor_scale = InfoOf(scale)->layout.part.exponent_bits < 8 && random() % 2 == 0;
  if (c.has_zero_points && random() % 4 == 0) c.tensor.zero_point_dtype = DType::kInt64;
  if (c.has_zero_points && scale != DType::kFloat8E8m0fnu && random() % 2 == 0)
    c.options.scale_rule = ScaleRule::kMinMax;
  if (c.tensor.has_tensor_scale && random() % 2 == 0) c.options.tensor_scale = 0.0123F;
  c.options.multiply_by_reciprocal = random() % 4 == 0;
  if (random() % 6 == 0) c.options.precision = Pick(random, {DType::kFloat16, DType::kBfloat16});
  if (random() % 3 == 0) c.options.rounding = Pick(random, kAllRoundings);
  c.options.overflow =
      format.HasNan()
          ? Pick(random, {Overflow::kDefault, Overflow::kNonfinite, Overflow::kSaturateKeepInf})
          : Overflow::kSaturate;
  c.options.seed = random();
  c.options.first_index = Pick(random, {0, 0, 48, 5});
  return c;
}

std::string Describe(const Case& c) {
  const QuantizedTensor& t = c.tensor;
  return fmt::format("{} under {}, sizes {}, block {}, {}, {}, {}, {}", InfoOf(t.dtype)->name,
                     InfoOf(t.scale_dtype)->name, std::span(t.sizes, t.rank),
                     std::span(t.block, t.rank), Name(t.recipe), Name(c.options.scale_rule),
                     Name(c.options.rounding), Name(c.options.overflow));
}

void CheckReports(const QuantizeReport& cpu, const QuantizeReport& gpu) {
  CHECK(gpu.num_values == cpu.num_values);
  CHECK(gpu.num_clipped == cpu.num_clipped);
  CHECK(gpu.num_zeroed == cpu.num_zeroed);
  CHECK(gpu.num_nonfinite == cpu.num_nonfinite);
  // The CPU adds in float32.
  for (const auto sum : {&QuantizeReport::sum_squares, &QuantizeReport::sum_squared_errors,
                         &QuantizeReport::max_error})
    CHECK(std::abs(gpu.*sum - cpu.*sum) <= 1e-4 * cpu.*sum);
}

void CheckDequantize(Owned& cpu, const GpuTensor& gpu, Random& random) {
  const DTypeInfo& to =
      *InfoOf(Pick(random, {DType::kFloat32, DType::kFloat32, DType::kBfloat16, DType::kBfloat16,
                            DType::kFloat16, DType::kInt16, DType::kFloat64, DType::kFloat6E2m3fn,
                            DType::kComplex32}));
  const QuantizeOptions options{
      .rounding = random() % 3 == 0 ? Rounding::kStochastic : Rounding::kDefault,
      .overflow = random() % 4 == 0 ? Overflow::kSaturate : Overflow::kDefault,
      .seed = 3,
      .first_index = Pick<std::uint64_t>(random, {0, 8, 3})};
  Bytes expected(((cpu.sizes.num_elements * to.layout.WidthBits()) + 7) / 8, 0xFF);
  const GpuBuffer dst(expected);
  Succeeds(Dequantize(cpu.View(), expected.data(), to.dtype, options));
  Succeeds(Dequantize(gpu.tensor, dst.data(), to.dtype, OnGpu(options)));
  INFO(fmt::format("back to {}", to.name));
  CHECK(Difference(to, Storage::kPacked, expected, dst.Read()) == "");
}

void CheckRandomCases(int count) {
  Random random(count);
  for (int i = 0; i < count; ++i) {
    Case c = RandomCase(random);
    const DType from =
        Pick(random, {DType::kFloat32, DType::kFloat32, DType::kBfloat16, DType::kBfloat16,
                      DType::kFloat16, DType::kFloat64, DType::kInt32, DType::kUint32,
                      DType::kInt16, DType::kTfloat32, DType::kFloat8E5m2});
    INFO(fmt::format("case {}: {} to {}", i, InfoOf(from)->name, Describe(c)));
    Owned cpu(c.tensor, c.has_zero_points);
    const std::size_t offset = i % 9 == 0 ? 1 : 0;
    GpuTensor gpu(cpu, offset);
    // First with scales of its own, and then other values under those scales.
    for (const bool is_given : {false, true}) {
      const Bytes bytes = Store(Values(cpu.sizes.num_elements, random, i % 3 == 0), from);
      const GpuBuffer src(bytes, i % 10 == 0 ? 4 : 0);
      if (is_given) {
        c.options.scale_rule = ScaleRule::kGiven;
        c.options.tensor_scale = 0;
        if (i % 2 == 0) c.options.overflow = Overflow::kDefault;
      }
      QuantizeReport expected;
      QuantizeReport report;
      const bool reports = i % 7 == 0;
      const Status status = Quantize(bytes.data(), from, &cpu.View(), c.options, &expected);
      const std::string message = LastError();
      REQUIRE_MESSAGE((status == Status::kSuccess || (is_given && status == Status::kOutOfRange)),
                      message);
      CHECK(Quantize(src.data(), from, &gpu.tensor, OnGpu(c.options),
                     reports ? &report : nullptr) == status);
      CHECK(LastError() == message);
      if (status != Status::kSuccess) break;
      gpu.CheckEquals(cpu);
      if (reports) CheckReports(expected, report);
      CheckDequantize(cpu, gpu, random);
    }
  }
}

TEST_CASE("any layout, dtype and mode, as on the CPU") { CheckRandomCases(IsQuick() ? 100 : 700); }

TEST_CASE("many more layouts" * doctest::test_suite("long")) { CheckRandomCases(20000); }

// The kernels divide by multiplying and correcting, which must not move a value across a tie.
TEST_CASE("quotients beside a tie") {
  Random random(2);
  const std::int64_t num_rows = IsQuick() ? 64 : 2048;
  for (const DType element : {DType::kInt8, DType::kFloat8E4m3fn}) {
    Owned cpu(Affine(element, {num_rows, 256}, {1, 0}));
    Floats scales(num_rows);
    Floats values(cpu.sizes.num_elements);
    for (std::size_t i = 0; i < values.size(); ++i) {
      float& scale = scales[i / 256];
      if (scale == 0) {
        const std::uint32_t mantissa = i % 4096 == 0 ? 0x7FFFFF : random() & 0x7FFFFF;
        scale = std::ldexp(std::bit_cast<float>(0x3F800000 | mantissa),
                           static_cast<int>(random() % 100) - 50);
      }
      const float tie = element == DType::kInt8
                            ? static_cast<float>(random() % 127) + 0.5F
                            : std::ldexp(static_cast<float>(1 + (2 * (random() % 16))),
                                         static_cast<int>(random() % 14) - 10);
      const auto bits = std::bit_cast<std::uint32_t>(tie * scale) + (random() % 3) - 1;
      values[i] = std::bit_cast<float>(static_cast<std::uint32_t>(bits | random() << 31));
    }
    cpu.scales = Store(scales, DType::kFloat32);
    const GpuBuffer src(Store(values, DType::kFloat32));
    GpuTensor gpu(cpu);
    const QuantizeOptions options{.scale_rule = ScaleRule::kGiven};
    Succeeds(Quantize(src.data(), DType::kFloat32, &gpu.tensor, OnGpu(options)));
    ModelQuantize(values, DType::kFloat32, cpu, options);
    gpu.CheckEquals(cpu);
  }
}

TEST_CASE("requantizing into a format loaded at run time") {
  Registry registry;
  Succeeds(Registry::Parse(R"(
extends: builtin
dtypes:
  float5: {id: 1000, kind: float, exponent_bits: 2, mantissa_bits: 2, bias: 1, nan: none, infinity: false}
block_formats:
  mxfp5: {id: 1000, element: float5, scale: float8_e8m0fnu, block_size: 32}
)",
                           &registry));
  Random random(3);
  const std::int64_t sizes[] = {7, 96};
  Owned first(Blocked(BlockFormat::kNvfp4, {7, 96}));
  const Floats values = Values(first.sizes.num_elements, random, false);
  Succeeds(Quantize(values.data(), DType::kFloat32, &first.View()));
  QuantizedTensor description;
  Succeeds(MakeQuantizedTensor(*registry.FindBlockFormat("mxfp5"), 2, sizes, &description));
  Owned second(description, false, &registry);
  const GpuTensor src(first);
  GpuTensor dst(second);
  const QuantizeOptions options{.registry = &registry};
  Succeeds(Requantize(first.View(), &second.View(), options));
  Succeeds(Requantize(src.tensor, &dst.tensor, OnGpu(options)));
  dst.CheckEquals(second, registry);
}

TEST_CASE("a graph derives a tensor scale in the GPU's memory each time that it runs") {
  Random random(4);
  for (const Recipe recipe : kAllRecipes) {
    Owned cpu(Blocked(BlockFormat::kNvfp4, {40, 256}, recipe));
    Bytes values(2 * cpu.sizes.num_elements);
    const GpuBuffer src(values);
    const GpuBuffer back(values);
    const GpuBuffer tensor_scale{Bytes(sizeof(float))};
    const GpuBuffer magnitude{Bytes(sizeof(float))};
    GpuTensor gpu(cpu);
    gpu.tensor.gpu_tensor_scale = tensor_scale.data<float>();
    const auto options = OnGpu<QuantizeOptions>();
    const Graph graph([&] {
      CHECK(Quantize(src.data(), DType::kBfloat16, &gpu.tensor, options) == Status::kSuccess);
      CHECK(Dequantize(gpu.tensor, back.data(), DType::kBfloat16, options) == Status::kSuccess);
      CHECK(MaxMagnitude(src.data(), DType::kBfloat16, 1001, magnitude.data<float>(), options) ==
            Status::kSuccess);
    });
    for (const bool is_wild : {true, false}) {
      values = Store(Values(cpu.sizes.num_elements, random, is_wild), DType::kBfloat16);
      src.Write(values);
      graph.Launch();
      float expected = 0;
      float waited_for = 0;
      Succeeds(MaxMagnitude(values.data(), DType::kBfloat16, 1001, &expected));
      Succeeds(MaxMagnitude(src.data(), DType::kBfloat16, 1001, &waited_for, options));
      CHECK(magnitude.ReadAs<float>() == expected);
      CHECK(waited_for == expected);

      Succeeds(Quantize(values.data(), DType::kBfloat16, &cpu.View()));
      gpu.tensor.tensor_scale = tensor_scale.ReadAs<float>();
      gpu.CheckEquals(cpu);
      Succeeds(Dequantize(cpu.View(), values.data(), DType::kBfloat16));
      CHECK(Difference(*InfoOf(DType::kBfloat16), Storage::kPacked, values, back.Read()) == "");
    }
    Succeeds(Quantize(src.data(), DType::kBfloat16, &gpu.tensor,
                      OnGpu<QuantizeOptions>({.tensor_scale = 3})));
    CHECK(tensor_scale.ReadAs<float>() == 3);
  }
}

TEST_CASE("the usual layouts take one kernel") {
  const GpuBuffer src{Bytes(std::size_t{2} * 256 * 1024)};
  for (const QuantizedTensor& tensor :
       {Blocked(BlockFormat::kMxfp4, {256, 1024}), Blocked(BlockFormat::kMxfp8, {256, 1024}),
        Blocked(BlockFormat::kNvfp4, {256, 1024}), Affine(DType::kInt8, {256, 1024}, {1, 0}),
        Affine(DType::kInt4, {256, 1024}, {1, 128}),
        Affine(DType::kFloat8E4m3fn, {256, 1024}, {128, 128})}) {
    GpuTensor gpu{Owned(tensor)};
    const auto options =
        OnGpu<QuantizeOptions>({.tensor_scale = tensor.has_tensor_scale ? 1.0F : 0});
    const Graph graph([&] {
      CHECK(Quantize(src.data(), DType::kBfloat16, &gpu.tensor, options) == Status::kSuccess);
      CHECK(Dequantize(gpu.tensor, src.data(), DType::kBfloat16, options) == Status::kSuccess);
    });
    CHECK(graph.NumNodes() == 2);
  }
}

}  // namespace
}  // namespace dtypekit::test
