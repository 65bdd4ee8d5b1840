// Where the bits of a weight format lie, and how they make a value (docs/weight-formats.md).
// The schema's reader fills and checks these, so the rest can trust them. They depend on nothing
// generated, and are constants in generated code and plain data in a Registry.
#ifndef DTYPEKIT_BLOCK_LAYOUT_HPP_
#define DTYPEKIT_BLOCK_LAYOUT_HPP_

#include <cstdint>

#include "dtypekit/layout.hpp"

namespace dtypekit {

inline constexpr int kMaxBitSteps = 3;
inline constexpr int kMaxPlanes = 3;
inline constexpr int kMaxTritRuns = 4;
inline constexpr int kMaxOperands = 8;
inline constexpr int kMaxRecordFields = 12;
inline constexpr int kMaxStoredTensors = 8;
inline constexpr int kNoOperand = -1;

// `count` codes, each `stride_bits` after the one before.
struct BitStep {
  int count = 1;
  int stride_bits = 0;
};

// Some bits of each code. The steps nest like loops, the innermost first. When they run out the
// pattern repeats, after as many bits as it holds.
struct BitPlane {
  int bits = 0;
  int first_bit = 0;
  BitStep steps[kMaxBitSteps] = {};

  constexpr int Period() const { return steps[0].count * steps[1].count * steps[2].count; }

  // Of the lowest bit that code `index` has here, within its record or stream.
  constexpr std::int64_t BitOf(std::int64_t index) const {
    std::int64_t bit = first_bit;
    for (const BitStep& step : steps) {
      bit += index % step.count * step.stride_bits;
      index /= step.count;
    }
    return bit + (index * Period() * bits);
  }
};

// Bytes that each hold `per_byte` digits of base 3, as a fraction of 256 that is rounded up. The
// codes are the first digit of every byte, then the second, and so on.
struct TritRun {
  int first_byte = 0;
  int num_bytes = 0;
  int per_byte = 0;
};

// A stored number, and the arithmetic on it: (number - zero) * scale + bias, in float32.
struct BlockOperand {
  static constexpr int kPerBlock = -1;
  static constexpr int kPerTensor = 0;

  // How many numbers of the operand that it serves share one of these.
  int per = 1;
  int tensor = 0;
  // An integer or a float. A float of 16 bits or more is float16, bfloat16 or float32.
  Format number = {};
  int num_planes = 0;  // the lowest bits come first
  BitPlane planes[kMaxPlanes] = {};
  int num_trit_runs = 0;
  TritRun trit_runs[kMaxTritRuns] = {};
  // The number of each code, or null for a plain integer or a wide float.
  const float* table = nullptr;
  // Encoders write only codes below this.
  int num_written_codes = 0;

  float constant_zero = 0;
  int zero = kNoOperand;
  int scale = kNoOperand;
  int bias = kNoOperand;
  bool subtracts_bias = false;

  constexpr bool IsWide() const { return number.width_bits > 8; }
};

struct RecordField {
  const char* name = nullptr;
  int first_byte = 0;
  int size_bytes = 0;
};

// What a row of a stored tensor runs along. Weights are rows by columns, that is outputs by inputs.
enum class Along : std::uint8_t { kRow, kColumn, kAll };

// Each of its rows is a little-endian stream of codes, padded to whole words.
struct StoredTensor {
  const char* name = nullptr;
  Format word = {};
  Along along = Along::kRow;
  bool is_transposed = false;   // as a matrix of words
  bool pads_to_blocks = false;  // each row, and not only to words
  bool is_any_float = false;    // `word` is only the default among float16, bfloat16 and float32
};

struct BlockLayout {
  // Tells layouts apart. It covers all that decides what stored bytes mean.
  std::uint64_t fingerprint = 0;
  // With tensors, only the default.
  int block_size = 0;
  // Not 0 if each block is one record of all its operands. The one tensor then holds the records.
  int record_bytes = 0;
  int num_fields = 0;
  RecordField fields[kMaxRecordFields] = {};
  int num_tensors = 0;
  StoredTensor tensors[kMaxStoredTensors] = {};
  // The elements come first, and every operand comes after the one that it serves.
  int num_operands = 0;
  BlockOperand operands[kMaxOperands] = {};
  // An optional tensor that names each column's block, as GPTQ's g_idx does, or -1.
  int group_tensor = -1;
  // The elements' product and sum are each rounded to the dtype of the scales.
  bool rounds_to_scale = false;
  // The elements are number * scale - zero * scale, with both products rounded.
  bool scales_zero_apart = false;
  bool allows_negative_scales = false;

  constexpr bool IsRecord() const { return record_bytes != 0; }

  // The operand that `operand` serves.
  constexpr int ParentOf(int operand) const {
    for (int i = 0; i < operand; ++i) {
      const BlockOperand& parent = operands[i];
      if (parent.zero == operand || parent.scale == operand || parent.bias == operand) return i;
    }
    return kNoOperand;
  }

  // How many values share one number of `operand`, in blocks of `block`. 0 is the whole tensor.
  constexpr std::int64_t ValuesPer(int operand, std::int64_t block) const {
    std::int64_t count = 1;
    for (; operand > 0; operand = ParentOf(operand)) {
      count *= operands[operand].per == BlockOperand::kPerBlock ? block : operands[operand].per;
    }
    return count;
  }
};

// A digit of a code is ((window * multiplier) mod 2^16) * radix / 2^16, where `window` is the 16
// bits from `byte` on. That reads both bit fields and trits, by two multiplications.
struct CodeDigit {
  std::int64_t byte = 0;
  bool straddles = false;  // if not, the window's second byte does not count
  int multiplier = 0;
  int radix = 0;

  constexpr int Of(const std::uint8_t* bytes) const {
    const std::int64_t window = bytes[byte] | (straddles ? bytes[byte + 1] << 8 : 0);
    return static_cast<int>((((window * multiplier) & 0xFFFF) * radix) >> 16);
  }
};

// Where plane `plane` of code `index` lies in its record or stream. Not for wide operands.
constexpr CodeDigit DigitOf(const BlockOperand& operand, int plane, std::int64_t index) {
  for (int i = 0; i < operand.num_trit_runs; ++i) {
    const TritRun& run = operand.trit_runs[i];
    const int count = run.num_bytes * run.per_byte;
    if (index >= count) {
      index -= count;
      continue;
    }
    int multiplier = 256;
    for (std::int64_t digit = index / run.num_bytes; digit > 0; --digit) multiplier *= 3;
    return {run.first_byte + (index % run.num_bytes), false, multiplier, 3};
  }
  const int bits = operand.planes[plane].bits;
  const std::int64_t bit = operand.planes[plane].BitOf(index);
  const int end = static_cast<int>(bit % 8) + bits;
  return {bit / 8, end > 8, 1 << (16 - end), 1 << bits};
}

// Code `index` of a record or stream. Not for wide operands.
constexpr int CodeOf(const BlockOperand& operand, const std::uint8_t* bytes, std::int64_t index) {
  int code = 0;
  for (int plane = operand.num_planes - 1; plane >= 0; --plane) {
    const CodeDigit digit = DigitOf(operand, plane, index);
    code = (code * digit.radix) + digit.Of(bytes);
  }
  return code;
}

// What a code stands for, less the constant zero. Not for wide operands.
constexpr float NumberOf(const BlockOperand& operand, int code) {
  if (operand.table != nullptr) return operand.table[code] - operand.constant_zero;
  const int sign = operand.number.is_signed ? 1 << (operand.number.width_bits - 1) : 0;
  return static_cast<float>((code ^ sign) - sign) - operand.constant_zero;
}

// Scales stored in tiles, as cuBLAS wants them. The matrix of scales is padded with zeros to whole
// tiles, which follow each other row by row. Within one, rows that are `interleave` apart lie side
// by side.
struct ScaleTiles {
  int rows = 0;  // 0 for plain row-major scales
  int columns = 0;
  int interleave = 0;

  constexpr std::int64_t IndexOf(std::int64_t row, std::int64_t column,
                                 std::int64_t tiles_per_row) const {
    const std::int64_t tile = (row / rows * tiles_per_row) + (column / columns);
    const std::int64_t place = (row % interleave * (rows / interleave)) + (row % rows / interleave);
    return (((tile * rows) + place) * columns) + (column % columns);
  }
};

}  // namespace dtypekit

#endif  // DTYPEKIT_BLOCK_LAYOUT_HPP_
