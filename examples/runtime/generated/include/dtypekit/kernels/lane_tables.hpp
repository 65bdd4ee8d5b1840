// The tables of byte_lanes-inl.h. The scalar reference fills them, so they hold for any
// format and any deterministic mode, infinities and NaN included.
#ifndef DTYPEKIT_KERNELS_LANE_TABLES_HPP_
#define DTYPEKIT_KERNELS_LANE_TABLES_HPP_

#include <cstdint>
#include <optional>

#include "dtypekit/kernels/kernel.hpp"
#include "dtypekit/reference.hpp"

namespace dtypekit::internal {

// How many entries of TableParams::whole a decoder needs. Fewer take fewer instructions.
enum class LaneDecoding : std::uint8_t {
  kOf64,
  kOf128,
  kSigned,         // 128, and the code's top bit is the result's
  kSignedButZero,  // the same, but for the code of -0
  kOf256,
};

constexpr LaneDecoding ChooseLaneDecoding(const TableParams& table, const Format& from,
                                          const Format& to) {
  if (from.width_bits <= 6) return LaneDecoding::kOf64;
  if (from.width_bits == 7) return LaneDecoding::kOf128;
  const auto only_gains_sign = [&](int code) {
    return table.whole[0][code + 0x80] == table.whole[0][code] &&
           table.whole[1][code + 0x80] == (table.whole[1][code] | 0x80);
  };
  for (int code = 1; code < 0x80; ++code) {
    if (to.width_bits <= 8 || !only_gains_sign(code)) return LaneDecoding::kOf256;
  }
  return only_gains_sign(0) ? LaneDecoding::kSigned : LaneDecoding::kSignedButZero;
}

// Where the fields of a source lie. Its bias may be any.
enum class LaneSource : std::uint8_t { kFloat16, kBfloat16, kFloat32 };

// Encodes floats of 16 or 32 bits in up to 8. Within one binade of the source, the code is a
// staircase over the mantissa. All the steps of all binades cut the mantissas into a few
// *intervals*, and most binades have the same staircase, a *row*, at another height. So
//
//   code = bases[binade] + steps[rows[binade] + intervals[mantissa]]
//
// A `binade` here tells the sign too.
struct alignas(64) LaneEncodeParams {
  // For 8-bit exponents: their top 7 bits give all but the low two bits of `binade`, which are
  // the sign and the exponent's last. All that is too small or too large so shares a few entries.
  std::uint8_t binade_pairs[128];
  std::uint8_t intervals[128];
  std::uint8_t rows[128];
  std::uint8_t bases[128];
  std::uint8_t steps[256];
};

// Which kernel the tables need.
struct LaneEncoding {
  LaneSource source;
  int num_binades;  // 64 or 128
  int num_steps;    // 64, 128 or 256

  // As a KernelId's variant.
  constexpr int Variant() const {
    return static_cast<int>(source) + (4 * (num_steps / 64)) + (32 * (num_binades / 64));
  }
  static constexpr LaneEncoding Of(int variant) {
    return {static_cast<LaneSource>(variant % 4), variant / 32 * 64, variant % 32 / 4 * 64};
  }
};

struct LaneEncodeTables {
  LaneEncodeParams params;
  LaneEncoding encoding;
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_LANE_TABLES_HPP_
