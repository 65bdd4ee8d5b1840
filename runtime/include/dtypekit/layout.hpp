// How a dtype's bits are laid out, and the facts that follow from that.
// Depends on nothing generated, so the schema library can use it too.
#ifndef DTYPEKIT_LAYOUT_HPP_
#define DTYPEKIT_LAYOUT_HPP_

#include <cstdint>

namespace dtypekit {

// What the bits of one number mean. Quantized dtypes are kInt: a cast sees their storage.
enum class Encoding : std::uint8_t { kOpaque, kBool, kInt, kFloat };

enum class NanEncoding : std::uint8_t {
  kNone,
  kIeee,          // the top exponent is reserved
  kAllOnes,       // the top magnitude code
  kNegativeZero,  // the code of -0
};

// A mask of the lowest `count` bits, for 0 to 64.
constexpr std::uint64_t LowBits(int count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

// One real number. A float's *code* is its sign, exponent and mantissa without the padding:
//
//   | sign | exponent | mantissa | padding |   width_bits in all
//          |<--- magnitude code->|
struct Format {
  Encoding encoding = Encoding::kOpaque;
  std::uint8_t width_bits = 0;
  bool is_signed = false;
  // The rest describes floats.
  std::uint8_t exponent_bits = 0;
  std::uint8_t mantissa_bits = 0;
  std::int16_t bias = 0;
  NanEncoding nan = NanEncoding::kNone;
  bool has_infinity = false;
  bool has_zero = true;  // if not, exponent field 0 is an ordinary binade

  constexpr bool IsFloat() const { return encoding == Encoding::kFloat; }
  constexpr bool IsInt() const { return encoding == Encoding::kInt; }
  constexpr bool IsBool() const { return encoding == Encoding::kBool; }
  constexpr bool IsOpaque() const { return encoding == Encoding::kOpaque; }

  // Integers: the range is -MinMagnitude() to MaxInteger().
  constexpr std::uint64_t MaxInteger() const { return LowBits(width_bits - (is_signed ? 1 : 0)); }
  constexpr std::uint64_t MinMagnitude() const { return is_signed ? MaxInteger() + 1 : 0; }

  // Floats.
  constexpr bool HasNan() const { return nan != NanEncoding::kNone; }
  constexpr bool HasNegativeZero() const {
    return is_signed && has_zero && nan != NanEncoding::kNegativeZero;
  }
  constexpr bool IsIeee() const {
    return nan == NanEncoding::kIeee && has_infinity && HasNegativeZero();
  }
  constexpr int MagnitudeBits() const { return exponent_bits + mantissa_bits; }
  constexpr int PaddingBits() const { return width_bits - MagnitudeBits() - (is_signed ? 1 : 0); }
  constexpr std::uint64_t MagnitudeMask() const { return LowBits(MagnitudeBits()); }
  constexpr std::uint64_t SignMask() const { return is_signed ? MagnitudeMask() + 1 : 0; }

  // The code after it is infinity where there is one, and otherwise a NaN where there is one.
  constexpr std::uint64_t MaxFiniteCode() const {
    if (nan == NanEncoding::kIeee) return MagnitudeMask() - LowBits(mantissa_bits) - 1;
    return MagnitudeMask() - (nan == NanEncoding::kAllOnes ? 1 : 0) - (has_infinity ? 1 : 0);
  }
  constexpr std::uint64_t InfinityCode() const { return MaxFiniteCode() + 1; }
  // The quiet NaN.
  constexpr std::uint64_t NanCode() const {
    if (nan == NanEncoding::kIeee) return MagnitudeMask() - (LowBits(mantissa_bits) >> 1);
    return nan == NanEncoding::kNegativeZero ? SignMask() : MagnitudeMask();
  }

  // Exponents of the lowest normal binade and of the largest finite value's binade.
  constexpr int MinExponent() const { return (has_zero ? 1 : 0) - bias; }
  constexpr int MaxExponent() const {
    const int field = static_cast<int>(MaxFiniteCode() >> mantissa_bits);
    return field - bias > MinExponent() ? field - bias : MinExponent();
  }

  // Equal for equal formats only.
  constexpr std::uint64_t Key() const {
    return static_cast<std::uint64_t>(encoding) | static_cast<std::uint64_t>(nan) << 2 |
           (is_signed ? 16U : 0U) | (has_infinity ? 32U : 0U) | (has_zero ? 64U : 0U) |
           std::uint64_t{width_bits} << 8 | std::uint64_t{exponent_bits} << 16 |
           std::uint64_t{mantissa_bits} << 24 |
           std::uint64_t{static_cast<std::uint16_t>(bias)} << 32;
  }
  friend constexpr bool operator==(const Format& a, const Format& b) { return a.Key() == b.Key(); }
  friend constexpr bool operator!=(const Format& a, const Format& b) { return !(a == b); }
};

// One element: a number, or two for a complex dtype, real part first.
struct Layout {
  Format part;
  std::uint8_t num_parts = 1;

  constexpr bool IsComplex() const { return num_parts == 2; }
  constexpr int WidthBits() const { return part.width_bits * num_parts; }

  friend constexpr bool operator==(const Layout& a, const Layout& b) {
    return a.part == b.part && a.num_parts == b.num_parts;
  }
  friend constexpr bool operator!=(const Layout& a, const Layout& b) { return !(a == b); }
};

}  // namespace dtypekit

#endif  // DTYPEKIT_LAYOUT_HPP_
