// Strided casts against a loop over single elements.
#include "dtypekit/tensor.hpp"

#include <dlpack/dlpack.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include "cast/support.hpp"
#include "dtypekit/registry.hpp"

namespace dtypekit::test {
namespace {

using doctest::Contains;
using enum DType;
using Sizes = std::vector<std::int64_t>;

TensorView RowMajor(const void* data, DType dtype, const Sizes& sizes,
                    RowStart row_start = RowStart::kAnyBit) {
  TensorView view;
  REQUIRE(MakeTensorView(data, dtype, static_cast<int>(sizes.size()), sizes.data(), &view,
                         row_start) == Status::kSuccess);
  return view;
}

// A random transpose, slice and reversal of a buffer that has not a byte to spare.
struct RandomTensor {
  Bytes bytes;
  TensorView view;
  int part_bits;
  int parts;

  RandomTensor(const DTypeInfo& dtype, const Sizes& sizes, bool may_broadcast,
               std::mt19937& random) {
    view.dtype = dtype.dtype;
    view.storage = random() % 3 == 0 ? Storage::kPadded : Storage::kPacked;
    view.rank = static_cast<int>(sizes.size());
    part_bits = PartBits(dtype, view.storage);
    parts = dtype.layout.num_parts;
    std::vector<int> order(sizes.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (random() % 2 == 0) std::ranges::shuffle(order, random);
    const unsigned rarely = random() % 2 == 0 ? 3 : 1000;
    std::int64_t extent = 1;
    for (const int i : order) {
      view.sizes[i] = sizes[i];
      if (may_broadcast && random() % rarely == 0) continue;
      view.strides[i] = (extent * (random() % rarely == 0 ? 2 : 1)) +
                        (random() % rarely == 0 ? 8 - (extent % 8) : 0);
      extent += view.strides[i] * (sizes[i] - 1);
      if (random() % rarely != 0) continue;
      view.offset += view.strides[i] * (sizes[i] - 1);
      view.strides[i] = -view.strides[i];
    }
    const std::int64_t skipped = random() % rarely == 0 ? 3 : 0;
    view.offset += skipped;
    bytes.resize((((extent + skipped) * parts * part_bits) + 7) / 8);
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
    view.data = bytes.data();
  }

  // Calls visit(bit) for each part, in row-major order.
  template <class Visit>
  void ForEachPart(const Visit& visit, int dimension = 0, std::int64_t element = 0) const {
    if (dimension == view.rank) {
      for (int part = 0; part < parts; ++part)
        visit((((view.offset + element) * parts) + part) * part_bits);
      return;
    }
    for (std::int64_t i = 0; i < view.sizes[dimension]; ++i) {
      ForEachPart(visit, dimension + 1, element + (i * view.strides[dimension]));
    }
  }
};

void CheckRandomCast(const Sizes& sizes, std::mt19937& random, const DTypeInfo& from,
                     const DTypeInfo& to, const Registry* registry = nullptr) {
  const RandomTensor src(from, sizes, true, random);
  RandomTensor dst(to, sizes, false, random);
  CastOptions options;
  options.registry = registry;
  options.discard_imaginary = true;
  options.rounding = random() % 3 == 0 ? Rounding::kStochastic : Rounding::kDefault;
  options.overflow = random() % 6 == 0 ? Overflow::kError : Overflow::kDefault;
  options.seed = 0;
  options.first_index = random();
  options.num_threads = 1 + static_cast<int>(random() % 3);
  options.target = AvailableTargets().data[random() % AvailableTargets().size];
  Codes codes;
  src.ForEachPart(
      [&](std::int64_t bit) { codes.push_back(GetBits(src.bytes.data(), bit, src.part_bits)); });
  const Expected expected = Expect(from, to, codes, options);

  Bytes wanted = dst.bytes;
  CastReport report;
  INFO(std::string(from.name), " to ", std::string(to.name), ", ", codes.size(), " values");
  const bool fails = expected.report.error_index != CastReport::kNoIndex;
  // Without a report, short rows take another way.
  const bool reports = fails || random() % 2 == 0;
  REQUIRE(Cast(src.view, dst.view, options, reports ? &report : nullptr) ==
          (fails ? Status::kOutOfRange : Status::kSuccess));
  if (reports) CHECK(std::memcmp(&report, &expected.report, sizeof(report)) == 0);
  if (fails) return;
  const std::uint64_t* next = expected.codes.data();
  dst.ForEachPart([&](std::int64_t bit) {
    const std::uint64_t got = GetBits(dst.bytes.data(), bit, dst.part_bits);
    PutBits(wanted.data(), bit, dst.part_bits,
            SameResult(to.layout.part, got, *next) ? got : *next);
    ++next;
  });
  CHECK(dst.bytes == wanted);
}

void CheckRandomCast(const Sizes& sizes, std::mt19937& random) {
  static const std::vector<DTypeInfo> dtypes = Castable();
  const DTypeInfo& from = dtypes[random() % dtypes.size()];
  CheckRandomCast(sizes, random, from, dtypes[random() % dtypes.size()]);
}

TEST_CASE("random views of values that span three bytes") {
  std::vector<DTypeInfo> dtypes(3, *InfoOf(kFloat32));
  for (const int i : {1, 2}) {
    dtypes[i].dtype = static_cast<DType>(1000 + i);
    dtypes[i].layout = {IntFormat(7 + (4 * i), true)};
  }
  const Registry registry({dtypes.data(), dtypes.size()}, {});
  std::mt19937 random(6);
  for (int i = 0; i < 180; ++i) {
    Sizes sizes(1 + (random() % 3));
    for (std::int64_t& size : sizes) size = 1 + static_cast<std::int64_t>(random() % 30);
    CheckRandomCast(sizes, random, dtypes[i % 3], dtypes[i / 3 % 3], &registry);
  }
}

TEST_CASE("random views") {
  std::mt19937 random(5);
  for (int i = 0; i < (IsQuick() ? 300 : 3000); ++i) {
    CAPTURE(i);
    Sizes sizes(i % 50 == 0 ? kMaxRank : random() % 5);
    const unsigned limit =
        sizes.size() > 4 ? 2 : 8 + (600 / (1 + (sizes.size() * sizes.size() * sizes.size())));
    for (std::int64_t& size : sizes)
      size = 1 + static_cast<std::int64_t>(random() % (random() % 3 == 0 ? 2 : limit));
    CheckRandomCast(sizes, random);
  }
}

TEST_CASE("random views of many short rows") {
  std::mt19937 random(7);
  for (int i = 0; i < (IsQuick() ? 60 : 600); ++i) {
    CAPTURE(i);
    Sizes sizes(1 + (random() % 3));
    std::int64_t count = 1;
    for (std::int64_t& size : sizes) count *= size = 2 + static_cast<std::int64_t>(random() % 7);
    sizes.insert(sizes.begin(), (30000 + (random() % 1000)) / count);
    CheckRandomCast(sizes, random);
  }
}

TEST_CASE("threads: large random views") {
  std::mt19937 random(6);
  for (int i = 0; i < (IsQuick() ? 3 : 12); ++i) {
    for (const Sizes& sizes :
         {Sizes{601, 1003}, Sizes{3, 200001}, Sizes{5, 256, 264}, Sizes{70001, 3, 3}})
      CheckRandomCast(sizes, random);
  }
}

TEST_CASE("rows padded to whole bytes") {
  const float src[] = {1, 2, 3, 4, 5, 6};
  Bytes dst(4, 0xFF);
  TensorView rows = RowMajor(dst.data(), kUint4, {2, 3}, RowStart::kWholeByte);
  REQUIRE(Cast(RowMajor(src, kFloat32, {2, 3}), rows) == Status::kSuccess);
  CHECK(dst == Bytes{0x21, 0x03, 0x54, 0x06});
  // A slice leaves its neighbours alone.
  rows.sizes[1] = 1;
  REQUIRE(Cast(RowMajor(src + 4, kFloat32, {2, 1}), rows) == Status::kSuccess);
  CHECK(dst == Bytes{0x25, 0x03, 0x56, 0x06});

  dst.assign(2, 0xFF);
  REQUIRE(Cast(RowMajor(src, kFloat32, {2, 1}),
               RowMajor(dst.data(), kFloat6E2m3fn, {2, 1}, RowStart::kWholeByte)) ==
          Status::kSuccess);
  CHECK(dst == Bytes{0x08, 0x10});
  dst.assign(2, 0xFF);
  REQUIRE(Cast(RowMajor(src, kFloat32, {3, 1}), RowMajor(dst.data(), kUint4, {3, 1})) ==
          Status::kSuccess);
  CHECK(dst == Bytes{0x21, 0x03});
}

TEST_CASE("broadcast, empty and in-place tensors") {
  const std::int8_t row[] = {1, 2, 3};
  std::vector<std::int32_t> dst(6);
  TensorView matrix = RowMajor(dst.data(), kInt32, {2, 3});
  REQUIRE(Cast(RowMajor(row, kInt8, {3}), matrix) == Status::kSuccess);
  CHECK(dst == std::vector<std::int32_t>{1, 2, 3, 1, 2, 3});
  CHECK(Cast(RowMajor(nullptr, kInt8, {0, 3}), RowMajor(nullptr, kInt4, {0, 3})) ==
        Status::kSuccess);

  REQUIRE(Cast(matrix, RowMajor(dst.data(), kInt8, {2, 3})) == Status::kSuccess);
  CHECK(std::memcmp(dst.data(), "\1\2\3\1\2\3", 6) == 0);
  dst = {1, 2, 3, 4, 5, 6};
  matrix = RowMajor(dst.data(), kInt32, {2, 3});
  matrix.sizes[1] = 1;
  TensorView floats = matrix;
  floats.dtype = kFloat32;
  REQUIRE(Cast(matrix, floats) == Status::kSuccess);
  CHECK(dst == std::vector<std::int32_t>{0x3F800000, 2, 3, 0x40800000, 5, 6});
}

TEST_CASE("bad tensors") {
  float src[6] = {0, 0, 0, 0, 300, 0};
  std::int8_t dst[6] = {};
  const TensorView from = RowMajor(src, kFloat32, {2, 3});
  const auto changed = [&](const auto& change) {
    TensorView to = RowMajor(dst, kInt8, {2, 3});
    change(to);
    return Cast(from, to);
  };
  CHECK(changed([](TensorView& v) { v.sizes[1] = 2; }) == Status::kInvalidArgument);
  CHECK(doctest::String(LastError()) == Contains("[2, 3] does not broadcast to [2, 2]"));
  CHECK(changed([](TensorView& v) { v.rank = 13; }) == Status::kInvalidArgument);
  CHECK(changed([](TensorView& v) { v.sizes[0] = -1; }) == Status::kInvalidArgument);
  CHECK(changed([](TensorView& v) { v.data = nullptr; }) == Status::kInvalidArgument);
  CHECK(changed([](TensorView& v) { v.strides[0] = INT64_MIN; }) == Status::kInvalidArgument);
  CHECK(changed([](TensorView& v) { v.offset = INT64_MAX; }) == Status::kInvalidArgument);
  CHECK(changed([](TensorView& v) { v.unit = StrideUnit::kBits; }) == Status::kInvalidArgument);
  CHECK(changed([](TensorView& v) { v.strides[0] = 0; }) == Status::kOverlap);
  CHECK(changed([](TensorView& v) { v.strides[0] = 2; }) == Status::kOverlap);
  CHECK(changed([&](TensorView& v) { v.data = src + 1; }) == Status::kOverlap);

  TensorView huge;
  const std::int64_t sizes[] = {std::int64_t{1} << 40, std::int64_t{1} << 40};
  CHECK(MakeTensorView(src, kFloat32, 2, sizes, &huge) == Status::kInvalidArgument);

  CastOptions options;
  options.overflow = Overflow::kError;
  CHECK(Cast(from, RowMajor(dst, kInt8, {2, 3}), options) == Status::kOutOfRange);
  CHECK(doctest::String(LastError()) == Contains("300 at index [1, 1]"));
}

TEST_CASE("DLPack") {
  std::uint8_t data[] = {0xEE, 0x21, 0x43, 0x65, 0x07};
  std::int64_t shape[] = {2, 2};
  std::int64_t transposed[] = {1, 2};
  // As PyTorch exports float4_e2m1fn_x2.
  DLTensor tensor{data, {kDLCPU, 0}, 2, {kDLFloat4_e2m1fn, 4, 2}, shape, nullptr, 1};
  TensorView view;
  std::vector<float> dst(8);
  REQUIRE(MakeTensorView(tensor, &view) == Status::kSuccess);
  REQUIRE(Cast(view, RowMajor(dst.data(), kFloat32, {2, 4})) == Status::kSuccess);
  CHECK(dst == std::vector<float>{0.5F, 1, 1.5F, 2, 3, 4, 6, 0});
  tensor.strides = transposed;
  REQUIRE(MakeTensorView(tensor, &view) == Status::kSuccess);
  REQUIRE(Cast(view, RowMajor(dst.data(), kFloat32, {2, 2, 2})) == Status::kSuccess);
  CHECK(dst == std::vector<float>{0.5F, 1, 3, 4, 1.5F, 2, 6, 0});

  tensor.dtype = {kDLFloat, 24, 1};
  CHECK(MakeTensorView(tensor, &view) == Status::kUnknownDtype);
  tensor.device = {kDLCUDA, 1000};
  CHECK(MakeTensorView(tensor, &view) == Status::kInvalidArgument);
}

}  // namespace
}  // namespace dtypekit::test
