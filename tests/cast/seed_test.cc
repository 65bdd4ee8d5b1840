// Stochastic rounding with a seed, and without one.
#include <doctest/doctest.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "cast/support.hpp"
#include "dtypekit/tensor.hpp"

namespace dtypekit::test {
namespace {

using enum DType;

constexpr CastOptions kUnseeded{.rounding = Rounding::kStochastic};

// Halves go to either side, so a cast of 64 to one bit each shows its noise.
template <class Call>
std::uint64_t NoiseOf(const Call& call) {
  const std::vector<float> halves(64, 0.5F);
  std::uint64_t bits = 0;
  REQUIRE(call(halves.data(), &bits) == Status::kSuccess);
  return bits;
}

std::uint64_t NoiseOfCast(const CastOptions& options) {
  return NoiseOf(
      [&](auto* src, auto* dst) { return Cast(src, kFloat32, dst, kUint1, 64, options); });
}

TEST_CASE("stochastic rounding without a seed has new noise in every call") {
  CastPlan plan;
  REQUIRE(plan.Configure(kFloat32, kUint1, kUnseeded) == Status::kSuccess);
  std::set<std::uint64_t> seen;
  for (int i = 0; i < 3; ++i) {
    seen.insert(NoiseOfCast(kUnseeded));
    seen.insert(NoiseOf([&](auto* src, auto* dst) { return plan.Run(src, dst, 64); }));
    seen.insert(NoiseOf([&](auto* src, auto* dst) { return plan.RunWindow(src, dst, 0, 64); }));
    seen.insert(NoiseOf([&](const float* src, auto* dst) {
      const TensorView from{.data = const_cast<float*>(src), .dtype = kFloat32};
      const std::int64_t size = 64;
      TensorView to;
      REQUIRE(MakeTensorView(dst, kUint1, 1, &size, &to) == Status::kSuccess);
      return Cast(from, to, kUnseeded);
    }));
    seen.insert(NoiseOf([&](auto* src, auto* dst) {
      std::vector<float> rounded(64);
      REQUIRE(RoundThrough(src, rounded.data(), kFloat32, kInt8, 64, kUnseeded) ==
              Status::kSuccess);
      return Cast(rounded.data(), kFloat32, dst, kUint1, 64);
    }));
  }
  CHECK(seen.size() == 15);
}

TEST_CASE("stochastic rounding with a seed keeps the bits of the first release") {
  CastPlan plan;
  REQUIRE(plan.Configure(kFloat32, kUint1, kUnseeded) == Status::kSuccess);
  for (const auto& [seed, bits] :
       {std::pair<std::uint64_t, std::uint64_t>{0, 0x84E11B29A8E4D57D}, {7, 0x2BA9D69DEA682BB3}}) {
    CHECK(NoiseOfCast({.rounding = Rounding::kStochastic, .seed = seed}) == bits);
    const CastPlan seeded = plan.WithSeed(seed);
    CHECK(NoiseOf([&](auto* src, auto* dst) { return seeded.Run(src, dst, 64); }) == bits);
  }
}

// qemu-user hangs in some forks of a process that has threads.
TEST_CASE("a forked child draws seeds of its own" * doctest::skip(IsQuick())) {
  void* const shared = mmap(nullptr, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  REQUIRE(shared != MAP_FAILED);
  auto& childs = *static_cast<std::uint64_t*>(shared);
  NoiseOfCast(kUnseeded);
  const pid_t child = fork();
  if (child == 0) {
    childs = NoiseOfCast(kUnseeded);
    _exit(0);
  }
  REQUIRE(waitpid(child, nullptr, 0) == child);
  CHECK((childs != 0 && childs != NoiseOfCast(kUnseeded)));
  munmap(shared, 8);
}

}  // namespace
}  // namespace dtypekit::test
