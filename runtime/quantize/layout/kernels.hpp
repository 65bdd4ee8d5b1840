// The loops that read and write every format with a layout. None knows a format.
#ifndef DTYPEKIT_QUANTIZE_LAYOUT_KERNELS_HPP_
#define DTYPEKIT_QUANTIZE_LAYOUT_KERNELS_HPP_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "dtypekit/block_packing.hpp"

namespace dtypekit::internal {

// How to read one plane of 32 codes: shuffle each CodeDigit's window into a 16-bit lane, and
// multiply. Each 8 codes come from 16 bytes, or all of them from 64 where a target can shuffle so.
struct alignas(64) UnpackStep {
  static constexpr std::size_t kNumCodes = 32;

  std::uint16_t multipliers[kNumCodes];
  std::uint8_t shuffles[2 * kNumCodes];
  std::uint8_t wide_shuffle[2 * kNumCodes];
  std::int32_t windows[4];
  std::int32_t wide_window;
};

// A *period* is whole units, and an even number of steps for each plane.
struct UnpackProgram {
  std::size_t period_codes = 1;
  std::size_t period_bytes = 0;
  int num_planes = 0;
  std::uint16_t radices[kMaxPlanes] = {};
  bool has_wide_windows = true;
  std::vector<UnpackStep> steps;  // each plane of the first 32 codes, then of the next
};

// How to read one plane of 64 codes into a byte each: shuffle 64 stored bytes, and rotate each 8 of
// them by a count for each byte. Code 16k + j lands in byte k of 32-bit lane j.
struct alignas(64) RotationStep {
  static constexpr std::size_t kNumCodes = 64;

  std::uint8_t shuffle[kNumCodes];
  std::uint8_t rotations[kNumCodes];
  std::int32_t window;
};

// Its period is that of the UnpackProgram.
struct RotationProgram {
  std::size_t period_bytes = 0;
  int num_planes = 0;
  std::uint8_t masks[kMaxPlanes] = {};  // of each plane's bits in a code
  std::vector<RotationStep> steps;      // each plane of the first 64 codes, then of the next
};

// What each code stands for, less the constant zero.
struct CodeNumbers {
  alignas(64) float table[256] = {};
  int num_codes = 0;
  // If so, the table holds ((code ^ sign) - sign) - constant_zero.
  bool is_integer = false;
  int sign = 0;
  float constant_zero = 0;
};

// (number - zero) * scale + bias. A *cell* is consecutive codes that share those three.
struct Arithmetic {
  const CodeNumbers* numbers = nullptr;
  std::size_t cell = 1;  // 1, 8, 16 or a multiple of 32
  // An entry for each cell, and a vector more. Only `scales` cannot be null.
  const float* zeros = nullptr;
  const float* scales = nullptr;
  const float* biases = nullptr;
  bool subtracts_bias = false;
  bool scales_zero_apart = false;
  // If set, the product and the sum are rounded to this float of 16 bits.
  const Format* precision = nullptr;

  Arithmetic From(std::size_t first_cell) const {
    Arithmetic rest = *this;
    for (const float** entries : {&rest.zeros, &rest.scales, &rest.biases}) {
      if (*entries != nullptr) *entries += first_cell;
    }
    return rest;
  }
};

struct LayoutKernels {
  // Null on a target without vectors. Reads up to 64 bytes past the last period.
  void (*unpack)(const UnpackProgram& program, const std::uint8_t* stored, std::size_t num_periods,
                 std::uint8_t* codes);
  // Applies the term to each unit.
  void (*pack)(const block_packing::Term& term, const std::uint8_t* codes, std::size_t unit_codes,
               std::size_t num_units, std::uint8_t* stored, std::size_t unit_bytes);
  // The same for a plane of single bits in order: bit `bit` of each code, of which a unit has a
  // multiple of 16.
  void (*pack_bits)(int bit, const std::uint8_t* codes, std::size_t unit_codes,
                    std::size_t num_units, std::uint8_t* stored, std::size_t unit_bytes);
  void (*copy_pieces)(const std::uint8_t* src, std::size_t src_stride, std::size_t piece_bytes,
                      std::size_t num_pieces, std::uint8_t* dst, std::size_t dst_stride);
  // Of a matrix of 1-, 2- or 4-byte items. Strides are in bytes.
  void (*transpose)(const std::uint8_t* src, std::size_t src_stride, std::size_t rows,
                    std::size_t columns, std::size_t item_bytes, std::uint8_t* dst,
                    std::size_t dst_stride);
  // Writes `count` float32 values, at any alignment. Reads no more codes than that.
  void (*apply)(const Arithmetic& arithmetic, const std::uint8_t* codes, std::size_t count,
                std::uint8_t* dst);
  // Unpacks and applies in one loop, which hides the former behind the stores. The cell is a power
  // of two from 16 on, and the first code is `phase` codes into one. The numbers are integers, or
  // at most 16. Reads as `unpack` does. Null on a target without a rotation for each byte.
  void (*apply_packed)(const Arithmetic& arithmetic, std::size_t phase,
                       const RotationProgram& program, const std::uint8_t* stored,
                       std::size_t num_periods, std::uint8_t* dst);
  // dst[i] = numbers[indices[i]]
  void (*gather)(const float* numbers, const std::int32_t* indices, std::size_t count, float* dst);
};

// `target` is that of a Catalog.
const LayoutKernels& LayoutKernelsFor(std::int64_t target);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_LAYOUT_KERNELS_HPP_
