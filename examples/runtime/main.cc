// One layer of a network: stores its weights as FP8, multiplies, and caches the result as FP12.
#include <cstdint>
#include <cstdio>
#include <rt/cast.hpp>
#include <vector>

#include "matvec.hpp"

using rt::DType;

int main() {
  constexpr std::size_t kRows = 4;
  constexpr std::size_t kColumns = 1000;
  std::vector<float> trained(kRows * kColumns);
  for (std::size_t i = 0; i < trained.size(); ++i)
    trained[i] = 0.1F * static_cast<float>(1 + i / kColumns + i % 3);
  const std::vector<float> x(kColumns, 0.5F);

  std::vector<std::uint8_t> weights(rt::SizeBytes(DType::kFp8, trained.size()));
  if (rt::Cast(trained.data(), DType::kF32, weights.data(), DType::kFp8, trained.size()) !=
      rt::Status::kSuccess)
    return 1;

  float y[kRows];
  rt::MatVec(weights.data(), kRows, kColumns, x.data(), y);

  std::vector<std::uint8_t> cache(rt::SizeBytes(DType::kFp12, kRows));
  float cached[kRows];
  if (rt::Cast(y, DType::kF32, cache.data(), DType::kFp12, kRows) != rt::Status::kSuccess ||
      rt::Cast(cache.data(), DType::kFp12, cached, DType::kF32, kRows) != rt::Status::kSuccess) {
    return 1;
  }
  std::printf("%zu bytes of weights, %zu of cache\n", weights.size(), cache.size());
  for (std::size_t row = 0; row < kRows; ++row)
    std::printf("y[%zu] = %.2f, cached as %g\n", row, y[row], cached[row]);
}
