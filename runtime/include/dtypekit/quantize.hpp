// Quantized and block-scaled tensors. docs/quantization.md defines every result.
#ifndef DTYPEKIT_QUANTIZE_HPP_
#define DTYPEKIT_QUANTIZE_HPP_

#include <cstdint>

#include "dtypekit/block_formats.hpp"
#include "dtypekit/cast.hpp"
#include "dtypekit/tensor.hpp"

namespace dtypekit {

inline constexpr int kMaxExtras = kMaxStoredTensors - 1;

// A row-major tensor whose values are (element - zero point) * scale, with one scale per block.
// It describes buffers and owns none. Any alignment works.
//
// In a format with a layout (docs/weight-formats.md), MakeQuantizedTensor describes it and PartsOf
// lists its buffers. Where the format allows, change `scale_dtype` and the last entry of `block`.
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

  // Set for a format with a layout or with scales in tiles. Its registry must stay alive.
  const BlockFormatInfo* format = nullptr;
  // A layout's buffers that are none of the first three, such as MLX's biases.
  void* extras[kMaxExtras] = {};

  // Buffer `slot`: `data`, `scales`, `zero_points` and then the extras.
  constexpr void*& Buffer(int slot) {
    return slot == 0 ? data : slot == 1 ? scales : slot == 2 ? zero_points : extras[slot - 3];
  }
  constexpr void* Buffer(int slot) const {
    return slot == 0 ? data : slot == 1 ? scales : slot == 2 ? zero_points : extras[slot - 3];
  }
};

// Dequantize reads only the fields from `rounding` to `stream`.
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

  // For ScaleRule::kMinError, which they make the default: what each value's squared error is
  // multiplied by. One for each value of a row, or of the tensor. Finite, and not negative.
  const float* importance = nullptr;
  std::uint64_t num_importances = 0;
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

// One buffer of a tensor in a format with a layout, as its own library stores it.
struct QuantizedPart {
  const char* name = nullptr;
  int slot = 0;  // for QuantizedTensor::Buffer
  DType dtype = DType::kUndefined;
  bool is_optional = false;  // then the buffer may be null
  int rank = 0;
  std::int64_t sizes[kMaxRank + 1] = {};
  std::uint64_t size_bytes = 0;
};

struct QuantizedParts {
  int count = 0;  // 0 for a format without a layout
  QuantizedPart parts[kMaxStoredTensors];

  const QuantizedPart* begin() const { return parts; }
  const QuantizedPart* end() const { return parts + count; }
};

// Checks the description as SizesOf does.
[[nodiscard]] DTK_API Status PartsOf(const QuantizedTensor& tensor, QuantizedParts* parts) noexcept;

// As Registry::FindBlockFormat, but fails with a message that says why there is none.
[[nodiscard]] DTK_API Status LookUpBlockFormat(const Registry& registry, const char* name,
                                               const BlockFormatInfo** format) noexcept;

// Fills dst's data from row-major values of a real dtype, which are read as float32. It also
// fills the scales, zero points and tensor scale, unless the rule is ScaleRule::kGiven. A block
// with an infinity or a NaN then gets a NaN scale. No two buffers may overlap. Thread-safe.
[[nodiscard]] DTK_API Status Quantize(const void* src, DType from, QuantizedTensor* dst,
                                      const QuantizeOptions& options = {},
                                      QuantizeReport* report = nullptr) noexcept;

// Computes each value in float32, and casts it to `to`.
[[nodiscard]] DTK_API Status Dequantize(const QuantizedTensor& src, void* dst, DType to,
                                        const QuantizeOptions& options = {}) noexcept;

// Dequantizes windows of rows, on the calling thread and without allocating. A row is the last
// axis. One thread may use a plan at a time.
class DTK_API DequantizePlan {
 public:
  DequantizePlan() noexcept = default;
  DequantizePlan(DequantizePlan&& other) noexcept : state_(other.state_) { other.state_ = nullptr; }
  DequantizePlan& operator=(DequantizePlan&& other) noexcept;
  ~DequantizePlan();

  // The buffers of `src` must stay alive. Their contents may change, but for the tensor scale and
  // a group index, which are read now.
  [[nodiscard]] static Status Make(const QuantizedTensor& src, DType to, DequantizePlan* plan,
                                   const QuantizeOptions& options = {}) noexcept;

  // Writes what Dequantize gives for these rows, from the start of `dst`.
  [[nodiscard]] Status Run(std::uint64_t first_row, std::uint64_t num_rows, void* dst) noexcept;

 private:
  class State;
  State* state_ = nullptr;
};

// As Dequantize to float32 and then Quantize. Both have as many elements. Only a source with a
// layout or with scales in tiles passes through such a buffer.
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
