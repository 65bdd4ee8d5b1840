// How a dtype's bits are laid out, and the facts that follow from that.
// Depends on nothing generated, so the schema library can use it too.
#ifndef DTYPEKIT_LAYOUT_HPP_
#define DTYPEKIT_LAYOUT_HPP_

#include <cstdint>

#include "dtypekit/codebook.hpp"

namespace dtypekit {

// What the bits of one number mean. Quantized dtypes are kInt: a cast sees their storage.
enum class Encoding : std::uint8_t { kOpaque, kBool, kInt, kFloat, kFixed, kCodebook };

enum class NanEncoding : std::uint8_t {
  kNone,
  kIeee,          // the top exponent is reserved
  kAllOnes,       // the top magnitude code
  kNegativeZero,  // the code of -0
};

// A mask of the lowest `count` bits, for 0 to 64.
DTYPEKIT_CONSTEXPR std::uint64_t LowBits(int count) {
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
  // These six describe floats.
  std::uint8_t exponent_bits = 0;
  std::uint8_t mantissa_bits = 0;
  std::int16_t bias = 0;
  NanEncoding nan = NanEncoding::kNone;
  bool has_infinity = false;
  bool has_zero = true;  // if not, exponent field 0 is an ordinary binade

  // Fixed point is an integer that counts units of 2^-fraction_bits.
  std::uint8_t fraction_bits = 0;
  const Codebook* codebook = nullptr;  // must outlive the format

  DTYPEKIT_CONSTEXPR bool IsFloat() const { return encoding == Encoding::kFloat; }
  DTYPEKIT_CONSTEXPR bool IsInt() const { return encoding == Encoding::kInt; }
  DTYPEKIT_CONSTEXPR bool IsBool() const { return encoding == Encoding::kBool; }
  DTYPEKIT_CONSTEXPR bool IsOpaque() const { return encoding == Encoding::kOpaque; }
  DTYPEKIT_CONSTEXPR bool IsFixed() const { return encoding == Encoding::kFixed; }
  DTYPEKIT_CONSTEXPR bool IsCodebook() const { return encoding == Encoding::kCodebook; }
  DTYPEKIT_CONSTEXPR bool IsIntegral() const { return IsBool() || IsInt(); }

  // What the overflow modes need of a target.
  DTYPEKIT_CONSTEXPR bool CanWrap() const { return IsInt() || IsFixed(); }
  DTYPEKIT_CONSTEXPR bool HasNonfinite() const { return has_infinity || HasNan(); }

  // Integers, and the units of fixed point: the range is -MinMagnitude() to MaxInteger().
  DTYPEKIT_CONSTEXPR std::uint64_t MaxInteger() const {
    return LowBits(width_bits - (is_signed ? 1 : 0));
  }
  DTYPEKIT_CONSTEXPR std::uint64_t MinMagnitude() const { return is_signed ? MaxInteger() + 1 : 0; }

  // Floats.
  DTYPEKIT_CONSTEXPR bool HasNan() const {
    return IsCodebook() ? codebook->nan_code >= 0 : nan != NanEncoding::kNone;
  }
  DTYPEKIT_CONSTEXPR bool HasNegativeZero() const {
    return is_signed && has_zero && nan != NanEncoding::kNegativeZero;
  }
  DTYPEKIT_CONSTEXPR bool IsIeee() const {
    return nan == NanEncoding::kIeee && has_infinity && HasNegativeZero();
  }
  DTYPEKIT_CONSTEXPR int MagnitudeBits() const { return exponent_bits + mantissa_bits; }
  DTYPEKIT_CONSTEXPR int PaddingBits() const {
    return IsFloat() ? width_bits - MagnitudeBits() - (is_signed ? 1 : 0) : 0;
  }
  DTYPEKIT_CONSTEXPR std::uint64_t MagnitudeMask() const { return LowBits(MagnitudeBits()); }
  DTYPEKIT_CONSTEXPR std::uint64_t SignMask() const { return is_signed ? MagnitudeMask() + 1 : 0; }

  // The code after it is infinity where there is one, and otherwise a NaN where there is one.
  DTYPEKIT_CONSTEXPR std::uint64_t MaxFiniteCode() const {
    if (nan == NanEncoding::kIeee) return MagnitudeMask() - LowBits(mantissa_bits) - 1;
    return MagnitudeMask() - (nan == NanEncoding::kAllOnes ? 1 : 0) - (has_infinity ? 1 : 0);
  }
  DTYPEKIT_CONSTEXPR std::uint64_t InfinityCode() const { return MaxFiniteCode() + 1; }
  // The quiet NaN.
  DTYPEKIT_CONSTEXPR std::uint64_t NanCode() const {
    if (IsCodebook()) return static_cast<std::uint64_t>(codebook->nan_code);
    if (nan == NanEncoding::kIeee) return MagnitudeMask() - (LowBits(mantissa_bits) >> 1);
    return nan == NanEncoding::kNegativeZero ? SignMask() : MagnitudeMask();
  }

  // Exponents of the lowest normal binade and of the largest finite value's binade.
  DTYPEKIT_CONSTEXPR int MinExponent() const { return (has_zero ? 1 : 0) - bias; }
  DTYPEKIT_CONSTEXPR int MaxExponent() const {
    const int field = static_cast<int>(MaxFiniteCode() >> mantissa_bits);
    return field - bias > MinExponent() ? field - bias : MinExponent();
  }

  // Equal for equal formats only, and for codebooks that differ in their values alone.
  DTYPEKIT_CONSTEXPR std::uint64_t Key() const {
    return static_cast<std::uint64_t>(encoding) << 56 | static_cast<std::uint64_t>(nan) << 2 |
           (is_signed ? 16U : 0U) | (has_infinity ? 32U : 0U) | (has_zero ? 64U : 0U) |
           std::uint64_t{width_bits} << 8 | std::uint64_t{exponent_bits} << 16 |
           std::uint64_t{mantissa_bits} << 24 |
           std::uint64_t{static_cast<std::uint16_t>(bias)} << 32 |
           std::uint64_t{fraction_bits} << 48;
  }
  friend DTYPEKIT_CONSTEXPR bool operator==(const Format& a, const Format& b) {
    return a.Key() == b.Key() && (!a.IsCodebook() || *a.codebook == *b.codebook);
  }
  friend DTYPEKIT_CONSTEXPR bool operator!=(const Format& a, const Format& b) { return !(a == b); }
};

// The IEEE 754 format with these fields.
DTYPEKIT_CONSTEXPR Format IeeeFormat(int exponent_bits, int mantissa_bits) {
  return {Encoding::kFloat,
          static_cast<std::uint8_t>(1 + exponent_bits + mantissa_bits),
          true,
          static_cast<std::uint8_t>(exponent_bits),
          static_cast<std::uint8_t>(mantissa_bits),
          static_cast<std::int16_t>(LowBits(exponent_bits - 1)),
          NanEncoding::kIeee,
          true};
}

DTYPEKIT_CONSTEXPR Format IntFormat(int width_bits, bool is_signed) {
  return {Encoding::kInt, static_cast<std::uint8_t>(width_bits), is_signed};
}

DTYPEKIT_CONSTEXPR Format FixedFormat(int width_bits, bool is_signed, int fraction_bits) {
  Format format = IntFormat(width_bits, is_signed);
  format.encoding = Encoding::kFixed;
  format.fraction_bits = static_cast<std::uint8_t>(fraction_bits);
  return format;
}

DTYPEKIT_CONSTEXPR Format CodebookFormat(int width_bits, const Codebook& codebook) {
  Format format{Encoding::kCodebook, static_cast<std::uint8_t>(width_bits),
                Codebook::OrderKey(codebook.Ranked(0)) < -1};
  format.has_zero = false;
  for (const std::uint32_t bits : codebook.values) format.has_zero |= bits << 1 == 0;
  format.codebook = &codebook;
  return format;
}

// The bits that a value takes unless it is packed: its width, rounded up to whole bytes.
DTYPEKIT_CONSTEXPR int PaddedBits(int width_bits) { return (width_bits + 7) / 8 * 8; }

// One element: a number, or two for a complex dtype, real part first.
struct Layout {
  Format part;
  std::uint8_t num_parts = 1;

  DTYPEKIT_CONSTEXPR bool IsComplex() const { return num_parts == 2; }
  DTYPEKIT_CONSTEXPR int WidthBits() const { return part.width_bits * num_parts; }

  friend DTYPEKIT_CONSTEXPR bool operator==(const Layout& a, const Layout& b) {
    return a.part == b.part && a.num_parts == b.num_parts;
  }
  friend DTYPEKIT_CONSTEXPR bool operator!=(const Layout& a, const Layout& b) { return !(a == b); }
};

}  // namespace dtypekit

#endif  // DTYPEKIT_LAYOUT_HPP_
