#ifndef DTYPEKIT_BENCH_STANDALONE_RACE_HPP_
#define DTYPEKIT_BENCH_STANDALONE_RACE_HPP_

#include <cstddef>
#include <functional>
#include <vector>

// Billions of values a second for each contender. They take turns, and each keeps its best time.
std::vector<double> Race(std::size_t num_values,
                         const std::vector<std::function<void()>>& contenders);

std::vector<float> NormalValues(std::size_t count, float deviation);

// Each prints its rows for the best SIMD target that is enabled, and returns whether results agree.
bool TimeCasts();
bool TimeProducts();

#endif  // DTYPEKIT_BENCH_STANDALONE_RACE_HPP_
