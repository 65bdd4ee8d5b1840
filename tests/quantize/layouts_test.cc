// Formats with a layout give the same results on every target, thread count and window. What those
// results are is tested from Python, against decoders written by hand.
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <new>
#include <string>

#include "dtypekit/registry.hpp"
#include "stored.hpp"

namespace {
std::atomic<std::size_t> num_allocations = 0;
}  // namespace

// The other forms of `new` and `delete` call these, except under a sanitizer, which has its own.
#ifndef __SANITIZE_ADDRESS__
namespace {
void* Allocate(std::size_t size_bytes, std::size_t alignment) {
  ++num_allocations;
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max(alignment, alignof(std::max_align_t)), size_bytes) != 0)
    throw std::bad_alloc();
  return memory;
}
}  // namespace

void* operator new(std::size_t size) { return Allocate(size, 1); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return Allocate(size, static_cast<std::size_t>(alignment));
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}
#endif

namespace dtypekit::test {
namespace {

const Registry& WithInvented() {
  static const Registry registry = [] {
    Registry loaded;
    REQUIRE(Registry::Load(DTYPEKIT_SOURCE_DIR "/tests/quantize/invented.yaml", &loaded) ==
            Status::kSuccess);
    return loaded;
  }();
  return registry;
}

// Sums of integers, which are the same with every standard library.
Floats Weights(std::size_t count) {
  std::mt19937 random(1);
  Floats values(count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto sum = static_cast<float>((random() % 4096) + (random() % 4096) + (random() % 4096));
    values[i] = i / 512 % 7 == 3 ? 0 : (sum - 6142) / (i % 97 == 0 ? 2e4F : 1e5F);
  }
  return values;
}

// Calls test(format, rows, columns, block) for some shapes of each format that `wants`.
template <class Test>
void ForEachShape(bool wants_plain, const Test& test) {
  for (const BlockFormatInfo& format : WithInvented().block_formats()) {
    if (format.layout == nullptr && !wants_plain) continue;
    INFO(std::string(format.name));
    test(format, 7, 768, 0);
    if (format.layout == nullptr) test(format, 70, 75, 0);
    if (format.layout == nullptr || format.layout->IsRecord()) continue;
    test(format, 70, 75, 16);
    test(format, 3, 2100, 20);
  }
}

TEST_CASE("random bytes decode alike on every target") {
  std::mt19937 random(2);
  ForEachShape(false, [&](const auto&... description) {
    Stored stored(description...);
    stored.FillAtRandom(random);
    const Floats expected = stored.Values();
    for (const char* target : AvailableTargets()) {
      INFO(std::string(target));
      CHECK(FirstDifference(stored.Values({.target = target}), expected) == -1);
    }
  });
}

TEST_CASE("planes that are unpacked and scaled in one loop decode as the reference does") {
  Registry registry;
  REQUIRE(Registry::Parse(R"(
extends: builtin
block_formats:
  three: {id: 1000, block_size: 128, record: {a: 48, b: 32, c: 16, d: 8, m: 8},
          element: {dtype: int6, planes: [{in: a, bits: 3}, {in: b, bits: 2, run: 8}, {in: c, bits: 1}]},
          scale: {per: 32, in: d, dtype: float16}, min: {per: 32, in: m, dtype: bfloat16}}
  cell: {id: 1001, block_size: 768, record: {z: 3, d: 6, a: 288, b: 96},
         element: {planes: [{in: b, bits: 1, run: 32}, {in: a, bits: 3}]},
         zero: {per: 256, in: z, bits: 8}, scale: {per: 256, in: d, dtype: float16}}
dtypes: {int6: {id: 1000, kind: int, bits: 6, signed: true}}
)",
                          &registry) == Status::kSuccess);
  std::mt19937 random(5);
  for (const char* name : {"three", "cell"}) {
    Stored stored(*registry.FindBlockFormat(name), 50, 768);
    stored.FillAtRandom(random);
    CHECK(FirstDifference(stored.Values(), stored.Values({.target = "REFERENCE"})) == -1);
  }
}

TEST_CASE("encoders write the same bytes on every target, and all of them") {
  const Floats values = Weights(6300);
  Floats importance = values;
  for (float& weight : importance) weight = std::fabs(weight);
  std::mt19937 random(3);
  int turn = 0;
  ForEachShape(true, [&](const auto&... description) {
    Stored expected(description...);
    Stored actual(description...);
    QuantizeOptions weighted{.importance = importance.data(), .num_importances = actual.count};
    const QuantizeOptions all[] = {{}, {.scale_rule = ScaleRule::kMinError}, weighted};
    for (QuantizeOptions options : all) {
      // The formats of tensors are many, and take turns.
      if (expected.parts.count > 1 && ++turn % 4 != 0) continue;
      REQUIRE(Quantize(values.data(), DType::kFloat32, &expected.tensor, options) ==
              Status::kSuccess);
      for (const char* target : AvailableTargets()) {
        INFO(std::string(target));
        options.target = target;
        actual.FillAtRandom(random);
        REQUIRE(Quantize(values.data(), DType::kFloat32, &actual.tensor, options) ==
                Status::kSuccess);
        CHECK(actual.buffers == expected.buffers);
      }
    }
  });
}

TEST_CASE("threads change neither the bytes, the report nor the values") {
  const Floats values = Weights(std::size_t{600} * 1024);
  for (const char* name : {"q4_k", "nf4_dq", "gptq3", "awq", "ct_int4_zp", "nvfp4_cublas"}) {
    INFO(std::string(name));
    const BlockFormatInfo& format = *Registry::Builtin().FindBlockFormat(name);
    Stored one(format, 600, 1024);
    Stored many(format, 600, 1024);
    QuantizeReport reports[2];
    QuantizeOptions options{.scale_rule = ScaleRule::kMinError};
    REQUIRE(Quantize(values.data(), DType::kFloat32, &one.tensor, options, reports) ==
            Status::kSuccess);
    options.num_threads = 3;
    REQUIRE(Quantize(values.data(), DType::kFloat32, &many.tensor, options, reports + 1) ==
            Status::kSuccess);
    CHECK(one.buffers == many.buffers);
    CHECK(reports[0].sum_squared_errors == reports[1].sum_squared_errors);
    CHECK(reports[0].SnrDb() > 10);
    CHECK(FirstDifference(many.Values(options), one.Values()) == -1);
  }
}

TEST_CASE("a plan gives any window of rows, and does not allocate") {
  std::mt19937 random(4);
  ForEachShape(true, [&](const BlockFormatInfo& format, std::size_t rows, std::size_t columns,
                         std::int64_t block) {
    Stored stored(format, static_cast<std::int64_t>(rows), static_cast<std::int64_t>(columns),
                  block);
    stored.FillAtRandom(random);
    DequantizePlan plan;
    REQUIRE(DequantizePlan::Make(stored.tensor, DType::kBfloat16, &plan) == Status::kSuccess);
    for (int trial = 0; trial < 4; ++trial) {
      // It follows the buffers' contents.
      for (std::size_t i = 0; i < std::min<std::size_t>(stored.buffers.size(), 2); ++i)
        std::ranges::shuffle(stored.buffers[i], random);
      Bytes all(2 * stored.count);
      REQUIRE(Dequantize(stored.tensor, all.data(), DType::kBfloat16) == Status::kSuccess);
      const std::size_t first = random() % rows;
      const std::size_t count = 1 + (random() % (rows - first));
      Bytes window(2 * count * columns);
      const std::size_t before = num_allocations;
      const Status status = plan.Run(first, count, window.data());
      const std::size_t after = num_allocations;
      REQUIRE(status == Status::kSuccess);
      CHECK(after == before);
      all.erase(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(2 * first * columns));
      CHECK(FirstDifference(Load(window, DType::kBfloat16, count * columns),
                            Load(all, DType::kBfloat16, count * columns)) == -1);
    }
    CHECK(plan.Run(rows, 1, stored.buffers[0].data()) == Status::kInvalidArgument);
    CHECK(plan.Run(0, 1, stored.buffers[0].data()) == Status::kOverlap);
  });
}

TEST_CASE("a generated layout is the one that the schema gives at run time") {
  for (const BlockFormatInfo& format : kBuiltinBlockFormats) {
    if (format.layout == nullptr) continue;
    CHECK(format.layout->fingerprint ==
          WithInvented().FindBlockFormat(format.name)->layout->fingerprint);
  }
}

TEST_CASE("ids that a built-in dtype has too are refused, and so are odd widths") {
  Registry registry;
  REQUIRE(Registry::Parse("dtypes: {f32: {id: 0, like: float32}}", &registry) == Status::kSuccess);
  Floats values(32);
  for (const BlockFormat format : {BlockFormat::kQ40, BlockFormat::kMxfp4}) {
    const Stored stored(*InfoOf(format), 1, 32);
    CHECK(Dequantize(stored.tensor, values.data(), DType{0}, {.registry = &registry}) ==
          Status::kInvalidArgument);
    CHECK(std::string(LastError()).find("ids below 1000") != std::string::npos);
  }
  CHECK(Registry::Parse("{extends: builtin, dtypes: {i12: {id: 1000, kind: int, bits: 12}}, "
                        "block_formats: {b: {id: 1000, element: i12, scale: half, block_size: 4}}}",
                        &registry) == Status::kInvalidSchema);
  CHECK(std::string(LastError()).find("must be whole bytes") != std::string::npos);
}

TEST_CASE("a missing buffer is named") {
  Stored stored(*InfoOf(BlockFormat::kMlx4), 2, 64);
  stored.tensor.extras[0] = nullptr;
  Floats values(stored.count);
  CHECK(Dequantize(stored.tensor, values.data(), DType::kFloat32) == Status::kInvalidArgument);
  CHECK(std::string(LastError()) == "biases is null");
}

}  // namespace
}  // namespace dtypekit::test
