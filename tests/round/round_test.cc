// What only C++ can ask of RoundThrough. tests/frontends/test_round_through.py has the values.
#include <doctest/doctest.h>

#include <cmath>
#include <memory>
#include <string_view>
#include <vector>

#include "dtypekit/round_through.hpp"

namespace dtypekit {
namespace {

constexpr DType kFloat32 = DType::kFloat32;

QuantizedTensor Mxfp4(std::int64_t size) {
  QuantizedTensor grid;
  REQUIRE(MakeQuantizedTensor(*InfoOf(BlockFormat::kMxfp4), 1, &size, &grid) == Status::kSuccess);
  return grid;
}

// `round` gets the source, the destination, the marks and the number of threads.
template <class Round>
void CheckInPlaceAndOnThreads(std::size_t count, const Round& round) {
  std::vector<float> x(count);
  for (std::size_t i = 0; i < count; ++i) x[i] = 7.9F * std::sin(static_cast<float>(i));
  std::vector<float> y(count);
  const auto first = std::make_unique<bool[]>(count);
  const auto second = std::make_unique<bool[]>(count);
  REQUIRE(round(x.data(), y.data(), first.get(), 1) == Status::kSuccess);
  std::size_t num_wrong = 0;
  for (std::size_t i = 0; i < count; ++i) num_wrong += first[i] != (std::abs(x[i]) >= 7) ? 1 : 0;
  CHECK(num_wrong == 0);
  REQUIRE(round(x.data(), x.data(), second.get(), 2) == Status::kSuccess);
  CHECK(x == y);
  CHECK(std::equal(first.get(), first.get() + count, second.get()));
  CHECK(round(x.data(), x.data() + 1, first.get(), 1) == Status::kOverlap);
  CHECK(round(nullptr, y.data(), first.get(), 1) == Status::kInvalidArgument);
}

void CheckBothForms(std::int64_t count) {
  CheckInPlaceAndOnThreads(count, [&](const float* src, float* dst, bool* clipped, int threads) {
    return RoundThrough(src, dst, clipped, kFloat32, DType::kFloat4E2m1fn, count,
                        {.num_threads = threads});
  });
  CheckInPlaceAndOnThreads(count, [&](const float* src, float* dst, bool* clipped, int threads) {
    return RoundThrough(src, dst, clipped, kFloat32, Mxfp4(count),
                        {.scale_rule = ScaleRule::kFloor, .num_threads = threads});
  });
}

TEST_CASE("in place and on threads, the values and marks are the same") { CheckBothForms(600'011); }

TEST_CASE("the same with more pieces than tasks" * doctest::test_suite("long")) {
  CheckBothForms(40'000'011);
}

TEST_CASE("an error names the index in the whole array") {
  std::vector<float> x(200'000);
  x[150'000] = 1000;
  std::vector<float> y(x.size());
  const auto clipped = std::make_unique<bool[]>(x.size());
  CHECK(RoundThrough(x.data(), y.data(), clipped.get(), kFloat32, DType::kInt8, x.size(),
                     {.overflow = Overflow::kError, .num_threads = 2}) == Status::kOutOfRange);
  CHECK(std::string_view(LastError()).find("index 150000") != std::string_view::npos);
}

}  // namespace
}  // namespace dtypekit
