// Strided casts, against the CPU's.
#include "dtypekit/tensor.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <span>

#include "cuda/support.hpp"

namespace dtypekit::test {
namespace {

using Random = std::mt19937_64;

// A view without data, as transposing, slicing and reversing make them. Gives its storage's bytes.
std::size_t Scatter(TensorView& view, Random& random, bool broadcasts) {
  const int width = InfoOf(view.dtype)->layout.WidthBits();
  view.storage = random() % 4 == 0 ? Storage::kPadded : Storage::kPacked;
  std::vector<int> order(view.rank);
  std::iota(order.rbegin(), order.rend(), 0);
  if (random() % 3 == 0) std::ranges::shuffle(order, random);
  std::int64_t span = 1;
  view.offset = random() % 3 == 0 ? static_cast<std::int64_t>(random() % 9) : 0;
  for (const int axis : order) {
    if (broadcasts && random() % 6 == 0) continue;
    view.strides[axis] = random() % 8 == 0 ? 2 * span : span;
    span = view.strides[axis] * (view.sizes[axis] + (random() % 3 == 0 ? 16 : 0));
    if (random() % 8 != 0) continue;
    view.offset += view.strides[axis] * (view.sizes[axis] - 1);
    view.strides[axis] = -view.strides[axis];
  }
  std::int64_t end = view.offset + 1;
  for (int i = 0; i < view.rank; ++i)
    end += std::max<std::int64_t>(view.strides[i], 0) * (view.sizes[i] - 1);
  return ((end * (view.storage == Storage::kPadded ? std::max(width, 8) : width)) + 7) / 8;
}

void CheckTensor(TensorView src, const Bytes& values, TensorView dst, Bytes expected,
                 const CastOptions& options, bool reports) {
  INFO(fmt::format("{} {} to {} {}, sizes {}, {}, {}", InfoOf(src.dtype)->name,
                   std::span(src.strides, src.rank), InfoOf(dst.dtype)->name,
                   std::span(dst.strides, dst.rank), std::span(dst.sizes, dst.rank),
                   Name(options.rounding), Name(options.overflow)));
  const GpuBuffer from(values);
  const GpuBuffer to(expected);
  CastReport cpu;
  CastReport gpu;
  src.data = const_cast<std::uint8_t*>(values.data());
  dst.data = expected.data();
  const Status status = Cast(src, dst, options, &cpu);
  REQUIRE((status == Status::kSuccess || status == Status::kOutOfRange));
  const std::string message = LastError();
  src.data = from.data();
  dst.data = to.data();
  CHECK(Cast(src, dst, OnGpu(options), reports ? &gpu : nullptr) == status);
  CHECK(LastError() == message);
  if (reports) CHECK(std::memcmp(&cpu, &gpu, sizeof cpu) == 0);
  if (status == Status::kSuccess)
    CHECK(Difference(*InfoOf(dst.dtype), dst.storage, expected, to.Read()) == "");
}

TEST_CASE("transposed, sliced, reversed and broadcast tensors") {
  Random random(6);
  const std::vector<DTypeInfo> dtypes = Castable();
  const std::int64_t sizes[] = {1, 2, 3, 5, 16, 32};
  for (int i = 0; i < (IsQuick() ? 300 : 3000); ++i) {
    TensorView src;
    src.rank = static_cast<int>(random() % 4);
    for (int axis = 0; axis < src.rank; ++axis)
      src.sizes[axis] = sizes[random() % std::size(sizes)];
    if (src.rank > 0 && i % 2 == 0) src.sizes[src.rank - 1] = 16;
    TensorView dst = src;
    src.dtype = i % 3 == 0 ? DType::kBfloat16 : dtypes[random() % dtypes.size()].dtype;
    dst.dtype = dtypes[random() % dtypes.size()].dtype;
    const Bytes values = RandomBytes(Scatter(src, random, true), i);
    const Bytes before = RandomBytes(Scatter(dst, random, false), ~i);
    const CastOptions options{.rounding = i % 5 < 2 ? Rounding::kStochastic : Rounding::kDefault,
                              .overflow = i % 7 == 0 ? Overflow::kError : Overflow::kDefault,
                              .discard_imaginary = true,
                              .seed = 11,
                              .first_index = 8 * (random() % 4)};
    CheckTensor(src, values, dst, before, options, i % 11 == 0);
  }
}

TEST_CASE("packed rows that start at a byte get their spare bits cleared") {
  for (const DType to : {DType::kInt1, DType::kFloat4E2m1fn, DType::kFloat6E3m2fn}) {
    for (const std::int64_t length : {1, 3, 13, 35}) {
      for (const RowStart start : {RowStart::kAnyBit, RowStart::kWholeByte}) {
        const std::int64_t sizes[] = {3, 7, length};
        TensorView src;
        TensorView dst;
        Succeeds(MakeTensorView(nullptr, DType::kInt8, 3, sizes, &src));
        Succeeds(MakeTensorView(nullptr, to, 3, sizes, &dst, start));
        CheckTensor(src, RandomBytes(21 * length, length), dst, Bytes(21 * length, 0xFF), {},
                    false);
      }
    }
  }
}

TEST_CASE("a tensor of the highest rank, and an empty one") {
  std::int64_t sizes[kMaxRank];
  std::ranges::fill(sizes, 2);
  TensorView src;
  TensorView dst;
  Succeeds(MakeTensorView(nullptr, DType::kComplex64, kMaxRank, sizes, &src));
  Succeeds(MakeTensorView(nullptr, DType::kComplex32, kMaxRank, sizes, &dst));
  std::ranges::reverse(src.strides);
  CheckTensor(src, RandomBytes(8 << kMaxRank, 7), dst, Bytes(4 << kMaxRank), {}, true);
  src.sizes[3] = dst.sizes[3] = 0;
  CheckTensor(src, {}, dst, {}, {}, true);
}

}  // namespace
}  // namespace dtypekit::test
