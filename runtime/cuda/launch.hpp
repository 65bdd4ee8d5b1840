// What the host and the kernels agree on.
#ifndef DTYPEKIT_CUDA_LAUNCH_HPP_
#define DTYPEKIT_CUDA_LAUNCH_HPP_

#include <algorithm>
#include <cstdint>
#include <span>

#include "common/divide_up.hpp"
#include "dtypekit/cast.hpp"

namespace dtypekit::gpu {

// Every kernel takes one struct by value, which a captured graph therefore holds itself.
template <class Args>
using Kernel = void (*)(Args);

// A kernel that may run only if its facts hold.
template <class Args>
struct Fused {
  bool (*holds)(const Args&);
  Kernel<Args> kernel;
};

template <class Args>
Kernel<Args> Choose(std::span<const Fused<Args>> fused, Kernel<Args> general, const Args& args) {
  const auto found = std::ranges::find_if(fused, [&](const auto& one) { return one.holds(args); });
  return found != fused.end() ? found->kernel : general;
}

inline constexpr int kWarp = 32;
inline constexpr int kThreads = 256;
inline constexpr int kVectorBits = 128;
inline constexpr std::uint64_t kNoIndex = CastReport::kNoIndex;

// A vector kernel's thread takes *groups* of consecutive values. A warp's groups follow each other,
// so its accesses coalesce. A thread loads all its groups before it uses one, to hide the latency.
struct Shape {
  int group;
  int num_groups;

  // The groups that a block takes at once.
  constexpr int Tile() const { return kThreads * num_groups; }
};

// Vector kernels are compiled for 8, 16, 32 and 64 bits. The first also take packed even widths.
constexpr int LaneBits(int width_bits) { return width_bits < 8 ? 8 : width_bits; }

// A group fills one vector on the wider side, and whole bytes of any even width.
constexpr Shape CastShape(int src_lane_bits, int dst_lane_bits) {
  const int group = kVectorBits / (src_lane_bits > dst_lane_bits ? src_lane_bits : dst_lane_bits);
  if (group < 4 && (src_lane_bits == 8 || dst_lane_bits == 8)) return {4, 2};
  return {group, group < 16 ? 4 : 2};
}

// The widest access that a group's bytes divide into, and so the alignment that they need.
constexpr int AccessBytes(int width_bits, int group) {
  const int bytes = width_bits * group / 8;
  return bytes % (kVectorBits / 8) == 0 ? kVectorBits / 8 : bytes & -bytes;
}

inline bool IsVectorizable(const void* address, int width_bits, int group) {
  return width_bits % 2 == 0 &&
         reinterpret_cast<std::uintptr_t>(address) % AccessBytes(width_bits, group) == 0;
}

// A scalar kernel's thread takes one value, or eight where they are packed, which fill whole bytes.
constexpr int ValuesPerThread(int dst_bits) { return dst_bits < 8 ? 8 : 1; }

// Kernels loop over what is left for each block, so any number of blocks is right.
inline std::uint64_t BlocksFor(std::uint64_t count, int per_block) {
  return DivideUp(count, per_block);
}

// For kernels that pay once for each block, for a table or for atomic operations. A block gets
// more rounds as soon as there are enough blocks to fill a large GPU twice.
inline std::uint64_t FewBlocksFor(std::uint64_t count, int per_block) {
  constexpr int kEnough = 2048;
  const std::uint64_t most = BlocksFor(count, per_block);
  const std::uint64_t rounds = std::clamp<std::uint64_t>(most / kEnough, 1, 4);
  return std::min<std::uint64_t>(DivideUp(most, rounds), 4 * kEnough);
}

}  // namespace dtypekit::gpu

#endif  // DTYPEKIT_CUDA_LAUNCH_HPP_
