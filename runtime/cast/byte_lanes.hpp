// The tables of kernels/byte_lanes-inl.h. The scalar reference fills them, so they hold for any
// format and any deterministic mode, infinities and NaN included.
#ifndef DTYPEKIT_CAST_BYTE_LANES_HPP_
#define DTYPEKIT_CAST_BYTE_LANES_HPP_

#include <cstdint>
#include <optional>
#include <string>

#include "cast/kernel.hpp"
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

LaneDecoding ChooseLaneDecoding(const TableParams& table, const Format& from, const Format& to);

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

  // As a KernelId's variant, and as the end of that kernel's name.
  constexpr int Variant() const {
    return static_cast<int>(source) + (4 * num_steps) + (4096 * num_binades);
  }
  static constexpr LaneEncoding Of(int variant) {
    return {static_cast<LaneSource>(variant % 4), variant / 4096, variant % 4096 / 4};
  }
  std::string Name() const;
};

struct LaneEncodeTables {
  LaneEncodeParams params;
  LaneEncoding encoding;
};

// Empty if the tables would be too long, or the rounding needs more bits of the mantissa.
std::optional<LaneEncodeTables> MakeLaneEncodeTables(const Format& from, const Format& to,
                                                     const reference::Modes& modes);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_BYTE_LANES_HPP_
