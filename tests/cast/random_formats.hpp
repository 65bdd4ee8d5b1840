// Seeded random layouts, of every kind that a schema may declare.
#ifndef DTYPEKIT_TESTS_CAST_RANDOM_FORMATS_HPP_
#define DTYPEKIT_TESTS_CAST_RANDOM_FORMATS_HPP_

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <random>
#include <vector>

#include "dtypekit/dtype.hpp"
#include "dtypekit/exact.hpp"

namespace dtypekit::test {

// Owns the codebooks of the formats that it gives.
class RandomFormats {
 public:
  explicit RandomFormats(unsigned seed) : random_(seed) {}

  Format Next() {
    const bool is_signed = Below(4) != 0;
    switch (Below(8)) {
      case 0: return IntFormat(1 + Below(16), is_signed);
      case 1:
        return FixedFormat(Below(8) == 0 ? 32 : 2 + Below(15), is_signed,
                           1 + Below(Below(2) == 0 ? 8 : 32));
      case 2: return NextCodebook();
      default: return NextFloat();
    }
  }

 private:
  int Below(int end) { return static_cast<int>(random_() % end); }

  // Out of order, and with repeats, both zeros, NaN and very unequal neighbours.
  Format NextCodebook() {
    for (;;) {
      const int bits = 1 + Below(8);
      const int spread = Below(3) == 0 ? 180 : 6;
      const int lowest = Below(4) == 0 ? 1 : -100;
      std::vector<std::uint32_t> values(Below(2) == 0 ? 1 << bits : 1 + Below(1 << bits));
      for (std::uint32_t& value : values) {
        const auto digits =
            static_cast<float>(lowest + Below(101 - lowest)) / (Below(2) == 0 ? 1.0F : 7.0F);
        value = std::bit_cast<std::uint32_t>(std::ldexp(digits, (spread / 6) - Below(spread)));
        constexpr std::uint32_t kSpecial[] = {0, 0x80000000, Codebook::kNan};
        if (Below(static_cast<int>(values.size()) + 2) < 2) value = kSpecial[Below(3)];
      }
      const Codebook& codebook =
          codebooks_.emplace_back(values.data(), static_cast<int>(values.size()));
      if (codebook.num_ranked >= 2) return CodebookFormat(bits, codebook);
    }
  }

  // One in four has a bias far from the usual.
  Format NextFloat() {
    for (;;) {
      constexpr int kWidths[] = {8, 8, 8, 16, 16, 16, 32, 32};
      const int width = Below(5) < 3 ? 2 + Below(14) : kWidths[Below(std::size(kWidths))];
      Format format{Encoding::kFloat, static_cast<std::uint8_t>(width), Below(4) != 0};
      const int bits = format.width_bits - (format.is_signed ? 1 : 0);
      format.exponent_bits = random_() % (std::min(bits, 11) + 1);
      format.mantissa_bits = bits - format.exponent_bits;
      if (format.width_bits == 32 && random_() % 2 == 0) format.mantissa_bits -= random_() % 15;
      const int spread = random_() % 4 == 0 ? 200 : 2;
      format.bias = static_cast<std::int16_t>((1 << format.exponent_bits) / 2 - 1 +
                                              static_cast<int>(random_() % (2 * spread)) - spread);
      format.nan = static_cast<NanEncoding>(random_() % 4);
      format.has_infinity = random_() % 2 == 0;
      format.has_zero = random_() % 5 != 0;
      if (random_() % 3 == 0) {
        // Kernels read IEEE-style sources directly, so those need more than their share.
        format.nan = NanEncoding::kIeee;
        format.has_infinity = format.has_zero = true;
      }
      const bool is_senseless =
          (format.nan == NanEncoding::kIeee &&
           (format.exponent_bits == 0 || (format.has_infinity && format.mantissa_bits == 0))) ||
          (format.nan == NanEncoding::kNegativeZero && !(format.is_signed && format.has_zero)) ||
          format.MaxFiniteCode() == 0 || format.MaxFiniteCode() > format.MagnitudeMask();
      if (!is_senseless && IsLossless(format, InfoOf(DType::kFloat64)->layout.part)) return format;
    }
  }

  std::mt19937 random_;
  std::deque<Codebook> codebooks_;
};

}  // namespace dtypekit::test

#endif  // DTYPEKIT_TESTS_CAST_RANDOM_FORMATS_HPP_
