#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "standalone/race.hpp"

std::vector<double> Race(std::size_t num_values,
                         const std::vector<std::function<void()>>& contenders) {
  const std::size_t repeats =
      std::max<std::size_t>((1 << 20) / std::max<std::size_t>(num_values, 256), 1);
  std::vector<double> rates(contenders.size());
  for (int round = 0; round < (num_values > 1 << 22 ? 25 : 300); ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      const auto start = std::chrono::steady_clock::now();
      for (std::size_t j = 0; j < repeats; ++j) contenders[i]();
      const std::chrono::duration<double, std::nano> time =
          std::chrono::steady_clock::now() - start;
      rates[i] = std::max(rates[i], static_cast<double>(repeats * num_values) / time.count());
    }
  }
  return rates;
}

std::vector<float> NormalValues(std::size_t count, float deviation) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal(0, deviation);
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = i < 100'003 ? normal(random) : values[i - 100'003];
  return values;
}

int main() {
  bool agree = true;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (target == HWY_SSE2) continue;
    hwy::SetSupportedTargetsForTest(target);
    fmt::print("\n{}\n", hwy::TargetName(target));
    agree &= TimeCasts();
    agree &= TimeProducts();
  }
  if (!agree) fmt::print("the results differ\n");
  return agree ? 0 : 1;
}
