// The loops between the cast engine's decoding and encoding. They work on one *run* at a time,
// which stays in the first-level cache, and need the default floating-point state.
#ifndef DTYPEKIT_QUANTIZE_KERNELS_HPP_
#define DTYPEKIT_QUANTIZE_KERNELS_HPP_

#include <cstddef>
#include <cstdint>

#include "cast/catalog.hpp"
#include "dtypekit/block_scale.hpp"
#include "dtypekit/kernels/lane_tables.hpp"
#include "dtypekit/quantize.hpp"

namespace dtypekit::internal {

inline constexpr std::size_t kRun = 4096;

// A run of float32 or bfloat16 values, at any alignment.
struct Values {
  const std::uint8_t* data;
  bool is_bfloat16;

  Values From(std::size_t index) const {
    return {data + (index * (is_bfloat16 ? 2 : 4)), is_bfloat16};
  }
};

// Bounds on some factors, as the bits of float32 values.
struct FactorRange {
  std::int32_t lowest = block_scale::kInfinityBits;  // negative if any factor is
  std::int32_t largest = 0;                          // magnitude, leaving out NaN
  bool has_nan = false;
};

// A run's scales, made ready for arithmetic. A *cell* is 2^shift values that share a scale, and so
// an entry of each array. The shift is 0, or at least kMinShift.
struct Cells {
  static constexpr int kMinShift = 4;

  const float* factors;
  // Set if Shortcuts may divide by way of them.
  const float* reciprocals;
  // Null for none. Within the elements' range, and so unsigned for uint32.
  const std::int32_t* zero_points;
  int shift;
  FactorRange range;

  // For the values from `index` on, which must start a cell or all lie in one.
  Cells From(std::size_t index) const {
    const auto skip = [&](const auto* entries) {
      return entries == nullptr ? nullptr : entries + (index >> shift);
    };
    return {skip(factors), skip(reciprocals), skip(zero_points), shift, range};
  }
};

// What a maximum is taken of. Results are the bits of a float32 that is not negative.
enum Measure : std::uint8_t { kMagnitude, kPositive, kNegated, kNumMeasures };

// Raises each of `num_blocks` maxima by a block of `length` values.
using MaximaFn = void (*)(const std::uint8_t* src, std::size_t length, std::size_t num_blocks,
                          std::int32_t* maxima);

// Plain C++ that the compiler vectorizes for each target. Any count and alignment works. Arrays of
// two are for float32 and, at index 1, bfloat16.
struct Loops {
  MaximaFn maxima[2][kNumMeasures];
  std::int32_t (*max_finite_magnitude[2])(const std::uint8_t* src, std::size_t count);

  // Each of these applies its namesake in block_scale.hpp.
  void (*power_of_two)(const block_scale::Params& p, const std::int32_t* amax, std::size_t count,
                       float* scales);
  void (*ratio)(const block_scale::Params& p, const std::int32_t* highs, const std::int32_t* lows,
                std::size_t count, float* ratios);
  void (*proportional)(const block_scale::Params& p, const std::int32_t* amax, std::size_t count,
                       float* ratios_to_scales);
  // Also widens `range`, and fills `reciprocals` unless that is null.
  void (*factor)(const block_scale::Params& p, std::size_t count, float* scales_to_factors,
                 float* reciprocals, FactorRange& range);
  void (*exponent_codes)(const float* scales, std::size_t count, std::uint8_t* codes);
  // MinMaxZeroPoint, for elements of up to 16 bits.
  void (*zero_points)(const block_scale::Params& p, const Format& element, const float* scales,
                      const std::int32_t* lows, std::size_t count, std::int32_t* zero_points);
  // Writes each 32-bit word `times` times, but for the first `skipped`, until there are `count`.
  // May write kMaxStep bytes more.
  void (*repeat)(const void* words, std::size_t times, std::size_t skipped, std::size_t count,
                 void* dst);

  // dst = block_scale::Quotient. Returns whether any of them is NaN.
  bool (*scale)(const block_scale::Params& p, const std::uint8_t* src, const Cells& cells,
                std::size_t count, float* dst);
  // For elements of up to 16 bits. Values far out of range stay so.
  void (*add_zero_points)(const Cells& cells, std::size_t count, std::int32_t* values);
  // dst = block_scale::Product of (src - zero point), all as float32.
  void (*rescale)(const block_scale::Params& p, const float* src, const Cells& cells,
                  std::size_t count, std::uint8_t* dst);

  // Adds to all of the report but num_clipped, with the same sums on every target.
  void (*compare)(const Values& before, const float* after, std::size_t count,
                  QuantizeReport& report);
};

// Scales are 2^(code - unit_code), one for each 2^shift values, where the shift is at least 5.
struct Exponents {
  const std::uint8_t* codes;
  int shift;
  int unit_code;
  int lowest_code;  // outside these, changing a value's exponent field is not enough
  int highest_code;
  bool drops_sign_of_zero = false;
};

// Of the element's smallest positive value.
constexpr int SmallestExponent(const Format& element) {
  return element.IsInt() ? 0 : element.MinExponent() - element.mantissa_bits;
}

// The code of float8_e8m0fnu for a scale that it holds. That is its exponent field, even for
// the subnormal 2^-127.
inline std::uint8_t ExponentCode(float scale) {
  return static_cast<std::uint8_t>(block_scale::SameBits<std::uint32_t>(scale) >> 23);
}

// For blocks of 32 bfloat16 values and scales of float8_e8m0fnu.
struct MxEncoding {
  block_scale::Params params;
  Exponents exponents;  // but for the codes
  const LaneEncodeParams* tables;
  LaneEncoding shape;
  int element_bits;
  bool reads_far_ahead;  // the source is far larger than the caches
};

// What each 4-bit element becomes under each 8-bit scale, in the order that a target likes.
struct NibbleTable {
  alignas(64) std::uint8_t bytes[256 * 16 * 4];
};

// What ToIntegers met.
struct IntegerEvents {
  bool has_nan = false;
  std::size_t num_clipped = 0;
};

// Shortcuts that give the same bits. The scalar reference has none. Counts are multiples of
// kMaxStep, and no result is packed.
struct Shortcuts {
  // For a multiple of 8 blocks. If their length is no multiple of 16, it reads 16 values more.
  MaximaFn maxima[2][kNumMeasures];
  // As Loops::scale, but a NaN factor too gives p.nan_quotient.
  bool (*scale)(const block_scale::Params& p, const Values& src, const Cells& cells,
                std::size_t count, float* dst);
  // The same, and rounds to nearest even. Counts clipped values only if asked to.
  IntegerEvents (*to_integers)(const block_scale::Params& p, const ClampParams& clamp,
                               const Values& src, const Cells& cells, std::size_t count,
                               bool counts, std::uint8_t* dst);
  // Loops::rescale from uint8 or, at index 1, int8, where no product overflows.
  void (*rescale_bytes[2])(const std::uint8_t* src, const Cells& cells, std::size_t count,
                           std::uint8_t* dst);
  // Divides by scales that were computed from the values, and keeps their dtype. Tiny results are
  // tiny but not exact.
  void (*divide_exponents)(const Exponents& e, const Values& src, std::size_t count,
                           std::uint8_t* dst);
  // Multiplies bfloat16 values. False if a normal one would not stay so.
  bool (*multiply_exponents)(const Exponents& e, const std::uint8_t* src, std::size_t count,
                             std::uint8_t* dst);
  // Null without byte lanes. Finds the scales of whole runs and writes their packed elements, until
  // a scale is out of range. Returns how many values it took.
  std::size_t (*quantize_mx)(const MxEncoding& mx, const std::uint8_t* src, std::size_t count,
                             std::uint8_t* codes, std::uint8_t* scales);
  // Null without byte lanes. Decodes by LaneDecoding::kSigned, and multiplies as above.
  bool (*dequantize_mx)(const Exponents& e, const TableParams& table, const std::uint8_t* src,
                        std::size_t count, std::uint8_t* dst);
  // These two are for results of 2 or, at index 1, 4 bytes. A row has the 16 results of one scale.
  void (*fill_rows[2])(const std::uint8_t* results, std::size_t num_rows, std::uint8_t* rows);
  // `src` is packed. One scale for each 2^shift values.
  void (*look_up[2])(const NibbleTable& table, const std::uint8_t* src, const std::uint8_t* scales,
                     int shift, std::size_t count, std::uint8_t* dst);
  // Copies rows to another stride, in bytes. If that is wider, the rest of each becomes 0.
  void (*copy_rows)(const std::uint8_t* src, std::size_t src_stride, std::size_t num_rows,
                    std::uint8_t* dst, std::size_t dst_stride);
  // Whether it has a fused multiply-add, which Cells::reciprocals need.
  bool uses_reciprocals;
};

struct Kernels {
  const Loops* loops = nullptr;
  const Shortcuts* shortcuts = nullptr;  // may be null
};

// For the same target as the casts of `catalog`.
Kernels KernelsFor(const Catalog& catalog);

const Loops* LoopsFor(std::int64_t target);
const Shortcuts* ShortcutsFor(std::int64_t target);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_KERNELS_HPP_
