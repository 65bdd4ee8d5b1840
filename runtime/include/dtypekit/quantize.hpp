// Quantized and block-scaled tensors. docs/quantization.md defines every result.
#ifndef DTYPEKIT_QUANTIZE_HPP_
#define DTYPEKIT_QUANTIZE_HPP_

#include <cstdint>

#include "dtypekit/block_formats.hpp"
#include "dtypekit/cast.hpp"
#include "dtypekit/tensor.hpp"

namespace dtypekit {

// A row-major tensor whose values are (element - zero point) * scale, with one scale per block.
// It describes buffers and owns none. Any alignment works.
struct QuantizedTensor {
  // Elements under 8 bits are one bit stream, without padding between rows, unless kPadded.
  void* data = nullptr;
  // Row-major, with ceil(sizes[i] / block[i]) entries along axis i.
  void* scales = nullptr;
  // Laid out as the scales, and never packed. Optional, and for integer elements only.
  void* zero_points = nullptr;

  DType dtype = DType::kUndefined;
  DType scale_dtype = DType::kFloat32;
  DType zero_point_dtype = DType::kUndefined;  // kUndefined: `dtype`
  Storage storage = Storage::kPacked;

  int rank = 0;
  std::int64_t sizes[kMaxRank] = {};
  // A block's extent along each axis, where 0 is the whole axis. For a matrix, {0, 0} is per
  // tensor, {1, 0} per row, {1, 32} per group and {128, 128} per tile. Edges may be ragged.
  std::int64_t block[kMaxRank] = {};

  // An element counts in units of 2^-fraction_bits, as in MXINT8.
  int fraction_bits = 0;
  // A second scale, as in NVFP4. It multiplies, but under Recipe::kCompressedTensors it divides.
  bool has_tensor_scale = false;
  float tensor_scale = 1;
  // Whose order of operations to follow, so that the bytes equal that library's.
  Recipe recipe = Recipe::kDefault;
  // On a GPU, a float in its memory that takes the place of `tensor_scale`. Quantize then need not
  // wait to derive it, and only reads it if it is set already or the scales are given.
  float* gpu_tensor_scale = nullptr;
  bool gpu_tensor_scale_is_set = false;
};

// Dequantize reads only the fields from `rounding` on.
struct QuantizeOptions {
  ScaleRule scale_rule = ScaleRule::kDefault;
  // The tensor scale to use, in the recipe's convention. 0 derives it from the data, which takes
  // a pass of its own. ScaleRule::kGiven reads the tensor's instead.
  float tensor_scale = 0;
  // Multiplies by 1 / scale, as PyTorch does. ONNX divides.
  bool multiply_by_reciprocal = false;
  // The dtype that x / scale is rounded to first: float32, float16 or bfloat16. kUndefined is
  // float32, but under Recipe::kCompressedTensors the source's own dtype if that has 16 bits.
  DType precision = DType::kUndefined;

  // kDefault is kNearestEven, for integers too.
  Rounding rounding = Rounding::kDefault;
  // To quantize, kDefault saturates, and fails on a NaN that neither its element nor its scale can
  // show. To dequantize, it is a cast's default. kWrap and kError are refused.
  Overflow overflow = Overflow::kDefault;

  // As in CastOptions.
  std::uint64_t seed = kFreshSeed;
  std::uint64_t first_index = 0;
  int num_threads = 1;
  ParallelFor parallel_for = {};
  const Registry* registry = nullptr;
  const char* target = nullptr;
  Stream stream = {};
};

// How far the dequantized values, in float32, lie from the source. Reports of parts add up.
struct DTK_API QuantizeReport {
  std::uint64_t num_values = 0;
  std::uint64_t num_clipped = 0;    // beyond the elements' range after rounding
  std::uint64_t num_zeroed = 0;     // not zero, and now zero
  std::uint64_t num_nonfinite = 0;  // infinite or NaN, before or after; left out of the rest
  double sum_squares = 0;
  double sum_squared_errors = 0;
  double max_error = 0;

  double RmsError() const noexcept;
  // Signal to noise in decibels: infinite if there is no error.
  double SnrDb() const noexcept;
  QuantizeReport& operator+=(const QuantizeReport& other) noexcept;
};

// Describes a tensor in a block format, with blocks along the last axis and null buffers.
// `format` comes from InfoOf(BlockFormat) or a Registry.
[[nodiscard]] DTK_API Status MakeQuantizedTensor(const BlockFormatInfo& format, int rank,
                                                 const std::int64_t* sizes,
                                                 QuantizedTensor* tensor) noexcept;

struct QuantizedSizes {
  std::uint64_t num_elements = 0;
  std::uint64_t num_scales = 0;
  std::uint64_t data_bytes = 0;
  std::uint64_t scale_bytes = 0;
  std::uint64_t zero_point_bytes = 0;  // if it is to have them
  std::int64_t scale_sizes[kMaxRank] = {};
};

// Checks the description, and gives the sizes of its buffers, which may still be null.
[[nodiscard]] DTK_API Status SizesOf(const QuantizedTensor& tensor, QuantizedSizes* sizes,
                                     const Registry* registry = nullptr) noexcept;

// Fills dst's data from row-major values of a real dtype, which are read as float32. It also
// fills the scales, zero points and tensor scale, unless the rule is ScaleRule::kGiven. A block
// with an infinity or a NaN then gets a NaN scale. No two buffers may overlap. Thread-safe.
[[nodiscard]] DTK_API Status Quantize(const void* src, DType from, QuantizedTensor* dst,
                                      const QuantizeOptions& options = {},
                                      QuantizeReport* report = nullptr) noexcept;

// Computes each value in float32, and casts it to `to`.
[[nodiscard]] DTK_API Status Dequantize(const QuantizedTensor& src, void* dst, DType to,
                                        const QuantizeOptions& options = {}) noexcept;

// As Dequantize to float32 and then Quantize, without that buffer. Both have as many elements.
[[nodiscard]] DTK_API Status Requantize(const QuantizedTensor& src, QuantizedTensor* dst,
                                        const QuantizeOptions& options = {},
                                        QuantizeReport* report = nullptr) noexcept;

// The largest finite magnitude, or 0. With TensorScaleFor, it gives one tensor scale to a tensor
// that comes in pieces, or to several tensors.
[[nodiscard]] DTK_API Status MaxMagnitude(const void* src, DType from, std::uint64_t num_elements,
                                          float* max_magnitude,
                                          const QuantizeOptions& options = {}) noexcept;

// The tensor scale that Quantize would derive for `dst` from such values of dtype `from`.
[[nodiscard]] DTK_API Status TensorScaleFor(float max_magnitude, DType from,
                                            const QuantizedTensor& dst, float* tensor_scale,
                                            const QuantizeOptions& options = {}) noexcept;

}  // namespace dtypekit

#endif  // DTYPEKIT_QUANTIZE_HPP_
