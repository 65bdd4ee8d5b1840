// How plain codes, a byte each, become the bits of a layout. The library plans this when a format
// is first used, and <dtypekit/block_packing-inl.h> at compile time.
//
// A *unit* is a record, or some codes of a stream after which its pattern repeats.
#ifndef DTYPEKIT_BLOCK_PACKING_HPP_
#define DTYPEKIT_BLOCK_PACKING_HPP_

#include <cstddef>
#include <cstdint>
#include <numeric>

#include "dtypekit/block_layout.hpp"

namespace dtypekit::block_packing {

// Some bits of 16 stored bytes: 16 codes, shuffled, shifted left and masked.
struct Term {
  std::int32_t first_byte = 0;
  std::int32_t first_code = 0;
  int shift = 0;  // may be negative
  std::uint8_t shuffle[16] = {};
  std::uint8_t mask[16] = {};
};

// A stream's unit is whole pieces of 16 bytes, which is what a term writes.
constexpr std::size_t CodesOfUnit(const BlockLayout& layout, int operand) {
  if (layout.IsRecord()) return layout.block_size / layout.ValuesPer(operand, 0);
  return std::lcm<std::size_t>(layout.operands[operand].planes[0].Period(), 128);
}

// Writes the terms of a plane that holds the bits from `low_bit` on, and gives their number. There
// are at most two for each code.
constexpr std::size_t PlanPlane(const BitPlane& plane, int low_bit, std::size_t unit_codes,
                                Term* terms) {
  const std::int64_t origin = plane.first_bit / 8 % 16;
  std::size_t count = 0;
  std::size_t first_of_these = 0;  // of the terms that read the current 16 codes
  for (std::size_t code = 0; code < unit_codes; ++code) {
    if (code % 16 == 0) first_of_these = count;
    const std::int64_t first_bit = plane.BitOf(static_cast<std::int64_t>(code));
    const int shift = static_cast<int>(first_bit % 8);
    const unsigned mask = ((1U << plane.bits) - 1) << shift;
    for (int part = 0; mask >> (8 * part) != 0; ++part) {
      const std::int64_t byte = (first_bit / 8) + part;
      const Term wanted{
          static_cast<std::int32_t>(byte < origin ? 0 : byte - ((byte - origin) % 16)),
          static_cast<std::int32_t>(code / 16 * 16), shift - (8 * part) - low_bit};
      std::size_t i = first_of_these;
      while (i < count &&
             (terms[i].first_byte != wanted.first_byte || terms[i].shift != wanted.shift)) {
        ++i;
      }
      if (i == count) terms[count++] = wanted;
      terms[i].shuffle[byte - wanted.first_byte] = static_cast<std::uint8_t>(code % 16);
      terms[i].mask[byte - wanted.first_byte] = static_cast<std::uint8_t>(mask >> (8 * part));
    }
  }
  return count;
}

// For one record.
constexpr void PackTrits(const BlockOperand& operand, const std::uint8_t* codes,
                         std::uint8_t* record) {
  constexpr unsigned kAllDigits = 3 * 3 * 3 * 3 * 3;
  for (int r = 0; r < operand.num_trit_runs; ++r) {
    const TritRun run = operand.trit_runs[r];
    for (int i = 0; i < run.num_bytes; ++i) {
      unsigned digits = 0;
      for (int j = 0; j < 5; ++j)
        digits = (3 * digits) + (j < run.per_byte ? codes[(j * run.num_bytes) + i] & 3 : 0);
      record[run.first_byte + i] =
          static_cast<std::uint8_t>(((256 * digits) + kAllDigits - 1) / kAllDigits);
    }
    codes += static_cast<std::ptrdiff_t>(run.num_bytes) * run.per_byte;
  }
}

}  // namespace dtypekit::block_packing

#endif  // DTYPEKIT_BLOCK_PACKING_HPP_
