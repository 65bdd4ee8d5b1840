// The CUDA C++ that the kernels use, for a host compiler. The conversions to half, bfloat16 and FP8
// are not here: CUDA's own headers emulate those instructions.
#ifndef DTYPEKIT_TESTS_CUDA_SIMULATOR_LANGUAGE_HPP_
#define DTYPEKIT_TESTS_CUDA_SIMULATOR_LANGUAGE_HPP_

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "cuda/simulator/simulator.hpp"

#undef __shared__
#undef __grid_constant__
#undef __forceinline__
#define __shared__ static
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)

inline void __syncthreads() { simulator::SyncThreads(); }

template <class T>
T __shfl_xor_sync(unsigned /*whole_warp*/, T value, int distance) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = simulator::ShuffleXor(bits, distance);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// Threads take turns only at barriers.
template <class T>
void atomicAdd(T* at, std::type_identity_t<T> value) {
  *at += value;
}
template <class T>
void atomicMin(T* at, std::type_identity_t<T> value) {
  *at = std::min(*at, value);
}
template <class T>
void atomicMax(T* at, std::type_identity_t<T> value) {
  *at = std::max(*at, value);
}

inline std::uint64_t __umul64hi(std::uint64_t a, std::uint64_t b) {
  return (__uint128_t{a} * b) >> 64;
}

inline int __float2int_rn(float value) { return static_cast<int>(std::lrint(value)); }

// The product is exact in a double, and `error` is what the sum loses (Knuth's TwoSum).
inline float __fmaf_rz(float a, float b, float c) {
  const double product = double{a} * b;
  const double sum = product + c;
  const double error = (product - (sum - (sum - product))) + (c - (sum - product));
  const auto nearest = static_cast<float>(sum);
  const double excess = nearest == sum ? -error : nearest - sum;
  return excess * nearest > 0 ? std::nextafter(nearest, 0.0F) : nearest;
}

namespace simulator {

// A long double holds every double and every 64-bit integer.
inline float RoundToward(float direction, long double value) {
  const auto nearest = static_cast<float>(value);
  const bool falls_short = direction < 0 ? nearest > value : nearest < value;
  return falls_short ? std::nextafter(nearest, direction) : nearest;
}

}  // namespace simulator

inline float __double2float_rd(double x) { return simulator::RoundToward(-INFINITY, x); }
inline float __double2float_ru(double x) { return simulator::RoundToward(INFINITY, x); }
inline float __ll2float_rd(long long x) { return simulator::RoundToward(-INFINITY, x); }
inline float __ll2float_ru(long long x) { return simulator::RoundToward(INFINITY, x); }
inline float __ull2float_rd(unsigned long long x) { return simulator::RoundToward(-INFINITY, x); }
inline float __ull2float_ru(unsigned long long x) { return simulator::RoundToward(INFINITY, x); }

#endif  // DTYPEKIT_TESTS_CUDA_SIMULATOR_LANGUAGE_HPP_
