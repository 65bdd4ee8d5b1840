// The kernels of quantizing and dequantizing, and their arguments.
#ifndef DTYPEKIT_CUDA_QUANTIZE_KERNELS_HPP_
#define DTYPEKIT_CUDA_QUANTIZE_KERNELS_HPP_

#include "cuda/conversion.hpp"
#include "cuda/divisor.hpp"
#include "cuda/launch.hpp"
#include "dtypekit/quantize.hpp"
#include "quantize/rules.hpp"

namespace dtypekit::gpu {

// As internal::Grid. By default all values share one scale.
struct ScaleGrid {
  struct Axis {
    Divisor size;
    Divisor extent{std::uint64_t{1} << 62};
    std::uint64_t scale_stride = 1;
  };

  int rank = 1;
  Axis axes[kMaxRank + 1];
};

// A quantized tensor.
struct Tensor {
  std::uint8_t* data = nullptr;
  std::uint8_t* scales = nullptr;
  std::uint8_t* zero_points = nullptr;
  float* tensor_scale = nullptr;  // if set, `params` still lack it

  Format element;
  Format scale;
  Format zero_point;
  int element_bits = 0;  // of their storage
  int zero_point_bits = 0;
  // The scale's dtype if the kernels have its class and it is aligned, and else kUndefined.
  DType scale_class = DType::kUndefined;

  block_scale::Params params;
  internal::TensorRule rule;
  ScaleGrid grid;
};

// How far a block's values reach from 0, as the bits of float32 magnitudes.
struct Extents {
  std::int32_t* highs = nullptr;
  std::int32_t* lows = nullptr;  // for ScaleRule::kMinMax; otherwise `highs` has both signs
};

// A vector kernel's thread takes this many values that share a scale.
inline constexpr int kQuantizeGroup = 16;

constexpr Shape QuantizeShape(int src_bits) { return {kQuantizeGroup, src_bits == 16 ? 2 : 1}; }

struct QuantizeArgs {
  const std::uint8_t* src = nullptr;
  Format from;
  Reader reader;
  // Values. The vector kernels begin at 0.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  Tensor dst;
  std::uint64_t num_scales = 0;
  bool is_min_max = false;
  DType ratio_precision = DType::kFloat32;
  DType quotient_precision = DType::kFloat32;
  reference::Modes modes;
  Writer writer;
  std::uint64_t seed = 0;
  std::uint64_t first_index = 0;

  Extents extents;
  bool skips_nonfinite = false;  // in `extents`
  Divisor blocks_per_row;        // of large blocks
  std::uint64_t* lost_nan = nullptr;
  QuantizeReport* report = nullptr;
};

// The scalar kernels can also read a quantized tensor, which then has data.
struct ScalarQuantizeArgs : QuantizeArgs {
  Tensor quantized;
};

struct QuantizeKernels {
  // These two find the scales and write the elements in one pass. A small block is a power of two
  // of groups, within a warp. A large one has a thread block, and is read again from the cache.
  Kernel<QuantizeArgs> small_blocks;
  Kernel<QuantizeArgs> large_blocks;
  Kernel<QuantizeArgs> find_extents;
  Kernel<QuantizeArgs> encode;  // under the stored scales
};

struct TensorScaleArgs {
  float* tensor_scale = nullptr;  // holds the largest magnitude at first
  float given = 0;
  internal::TensorRule rule;
};

// A few scales from the host. Unlike a copy from there, this can be captured.
struct UploadArgs {
  std::uint8_t* dst = nullptr;
  std::uint64_t size_bytes = 0;
  std::uint8_t bytes[2048] = {};
};

struct DequantizeArgs {
  Tensor src;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  std::uint8_t* dst = nullptr;
  Format to;
  int num_parts = 1;
  reference::Modes modes;
  Writer writer;
  std::uint64_t seed = 0;
  std::uint64_t first_index = 0;
};

// The vector kernels go between 16 or 32 bits and elements of up to 8.
QuantizeKernels VectorQuantizeKernels(int src_bits);
Kernel<DequantizeArgs> VectorDequantizeKernel(int dst_bits);
std::span<const Fused<QuantizeArgs>> FusedSmallBlocks();
std::span<const Fused<QuantizeArgs>> FusedLargeBlocks();
std::span<const Fused<DequantizeArgs>> FusedDequantizers();

Kernel<ScalarQuantizeArgs> ScalarExtentsKernel();
Kernel<QuantizeArgs> StoreScalesKernel();  // from the extents
Kernel<ScalarQuantizeArgs> ScalarEncodeKernel();
Kernel<DequantizeArgs> ScalarDequantizeKernel();
Kernel<TensorScaleArgs> TensorScaleKernel();  // for one thread
Kernel<UploadArgs> UploadKernel();

}  // namespace dtypekit::gpu

#endif  // DTYPEKIT_CUDA_QUANTIZE_KERNELS_HPP_
