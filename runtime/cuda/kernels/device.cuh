// What all kernels use: indices, warps and the scalar reference.
#ifndef DTYPEKIT_CUDA_KERNELS_DEVICE_CUH_
#define DTYPEKIT_CUDA_KERNELS_DEVICE_CUH_

#include <cstdint>
#include <type_traits>

#include "cuda/divisor.hpp"
#include "cuda/launch.hpp"
#include "dtypekit/noise.hpp"
#include "quantize/rules.hpp"

#define DTK_DEVICE __device__ __forceinline__

namespace dtypekit::gpu {

using block_scale::SameBits;
using internal::kFormatOf;

DTK_DEVICE std::uint64_t Divide(std::uint64_t n, const Divisor& divisor) {
  return __umul64hi(2 * n, divisor.multiplier) >> divisor.shift;
}

template <class T>
DTK_DEVICE T Min(T a, T b) {
  return a < b ? a : b;
}
template <class T>
DTK_DEVICE T Max(T a, T b) {
  return a > b ? a : b;
}

// Calls body(i) for this thread's share of the numbers below `count`.
template <class Body>
DTK_DEVICE void ForEachIndex(std::uint64_t count, const Body& body) {
  const std::uint64_t stride = std::uint64_t{gridDim.x} * kThreads;
  for (std::uint64_t i = (std::uint64_t{blockIdx.x} * kThreads) + threadIdx.x; i < count;
       i += stride) {
    body(i);
  }
}

// A thread's groups in one tile. Those past the end repeat the last, so that loads need no test.
template <int kNumGroups>
struct Groups {
  std::uint64_t tile;  // its first group
  std::uint32_t last;  // within the tile

  DTK_DEVICE bool Has(int i) const { return threadIdx.x + (i * kThreads) <= last; }
  DTK_DEVICE std::uint64_t operator[](int i) const {
    return tile + Min<std::uint32_t>(threadIdx.x + (i * kThreads), last);
  }
};

// Calls body(groups) for this block's tiles. All of its threads take part.
template <int kNumGroups, class Body>
DTK_DEVICE void ForEachTile(std::uint64_t num_groups, const Body& body) {
  constexpr std::uint64_t kTile = kThreads * kNumGroups;
#pragma unroll 1
  for (std::uint64_t tile = blockIdx.x * kTile; tile < num_groups; tile += gridDim.x * kTile) {
    body(Groups<kNumGroups>{tile, static_cast<std::uint32_t>(Min(num_groups - tile, kTile)) - 1});
  }
}

// Combines the values of each `lanes` neighbours, a power of two. The whole warp must call it.
template <class T, class Combine>
DTK_DEVICE T Reduce(T value, const Combine& combine, int lanes = kWarp) {
#pragma unroll 1
  for (int distance = 1; distance < lanes; distance *= 2) {
    value = combine(value, __shfl_xor_sync(~0U, value, distance));
  }
  return value;
}

// CUDA's atomic functions take no `unsigned long`.
DTK_DEVICE unsigned long long* ForAtomics(void* word) {
  return static_cast<unsigned long long*>(word);
}

// The whole warp must call it.
template <class T>
DTK_DEVICE void AddUp(T value, T* total) {
  value = Reduce(value, [](T a, T b) { return a + b; });
  if (threadIdx.x % kWarp != 0 || value == 0) return;
  if constexpr (std::is_integral_v<T>) {
    atomicAdd(ForAtomics(total), value);
  } else {
    atomicAdd(total, value);
  }
}

DTK_DEVICE void LowerTo(std::uint64_t index, std::uint64_t* lowest) {
  if (index != kNoIndex) atomicMin(ForAtomics(lowest), index);
}

// Out of line, since it is long and kernels call it from many places.
[[maybe_unused]] static __device__ __noinline__ reference::Result ByReference(
    std::uint64_t code, Format from, Format to, reference::Modes modes) {
  return reference::Convert(code, from, to, modes);
}

DTK_DEVICE reference::Modes WithNoise(reference::Modes modes, std::uint64_t seed,
                                      std::uint64_t index) {
  if (modes.rounding == Rounding::kStochastic) modes.noise = reference::Noise(seed, index);
  return modes;
}

DTK_DEVICE float ToFloat32(std::uint64_t code, const Format& from) {
  constexpr Format kFloat32 = kFormatOf<DType::kFloat32>;
  return SameBits<float>(static_cast<std::uint32_t>(ByReference(code, from, kFloat32, {}).bits));
}

DTK_DEVICE reference::Result FromFloat32(float value, const Format& to,
                                         const reference::Modes& modes = {}) {
  constexpr Format kFloat32 = kFormatOf<DType::kFloat32>;
  return ByReference(SameBits<std::uint32_t>(value), kFloat32, to, modes);
}

// The reference's result for every byte, in shared memory. The whole block must call it.
template <class Entry>
DTK_DEVICE const Entry* FillTable(const Format& from, const Format& to,
                                  const reference::Modes& modes) {
  static_assert(kThreads == 256);
  __shared__ Entry table[kThreads];
  table[threadIdx.x] = static_cast<Entry>(reference::Convert(threadIdx.x, from, to, modes).bits);
  __syncthreads();
  return table;
}

}  // namespace dtypekit::gpu

#endif  // DTYPEKIT_CUDA_KERNELS_DEVICE_CUH_
