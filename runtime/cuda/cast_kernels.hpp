// The two kinds of cast kernel, and their arguments.
#ifndef DTYPEKIT_CUDA_CAST_KERNELS_HPP_
#define DTYPEKIT_CUDA_CAST_KERNELS_HPP_

#include "cast/tensor/position.hpp"
#include "cuda/conversion.hpp"
#include "cuda/divisor.hpp"
#include "cuda/launch.hpp"
#include "dtypekit/tensor.hpp"

namespace dtypekit::gpu {

using internal::Position;

// A nest of at least one loop, innermost first. A complex value's parts may add one.
struct Walk {
  const std::uint8_t* src = nullptr;
  std::uint8_t* dst = nullptr;
  Position start;
  int rank = 0;
  Position steps[kMaxRank + 1];
  Divisor sizes[kMaxRank + 1];
};

// Converts groups that are dense and aligned in the destination.
struct VectorCastArgs {
  Walk walk;  // over groups, in bytes, and with the indices of the random bits
  std::uint64_t num_groups = 0;
  int src_bits = 0;
  int dst_bits = 0;
  // If set, the source's values are read one by one, `gather_step` bytes apart.
  bool gathers = false;
  std::int64_t gather_step = 0;
  Conversion conversion;
  std::uint64_t seed = 0;
};

// Converts any values with the scalar reference.
struct ScalarCastArgs {
  Walk walk;  // over values, in bits
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  // A share is ValuesPerThread values. The kernel takes every `stride`-th, from `phase` on.
  std::uint64_t num_shares = 0;
  int phase = 0;
  int stride = 1;

  Format from;
  Format to;
  reference::Modes modes;
  bool goes_back = false;  // to `from`
  reference::Modes back_modes;
  std::uint64_t seed = 0;
  std::uint64_t first_index = 0;

  int dst_bits = 0;
  int index_shift = 0;            // from the index of a value to that of its element
  bool tests_both_parts = false;  // complex to bool
  bool adds_imaginary = false;    // real to complex
  bool pads = false;              // clears the rest of the byte after each run
  Divisor padded_run;
  CastReport* report = nullptr;
};

Kernel<VectorCastArgs> VectorCastKernel(int src_lane_bits, int dst_lane_bits);
std::span<const Fused<VectorCastArgs>> FusedCasts();
Kernel<ScalarCastArgs> ScalarCastKernel();

}  // namespace dtypekit::gpu

#endif  // DTYPEKIT_CUDA_CAST_KERNELS_HPP_
