// Text to bits and back, for any layout. The standard library converts between decimal and
// double; this adds what it takes to round only once on the way to a narrower format.
#ifndef DTYPEKIT_SCALARS_DECIMAL_HPP_
#define DTYPEKIT_SCALARS_DECIMAL_HPP_

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <system_error>

#include "dtypekit/scalars/arithmetic.hpp"
#include "dtypekit/scalars/read_double.hpp"

namespace dtypekit::detail {

// Room for the text of any element.
class Text {
 public:
  std::string_view view() const { return {chars_, size_}; }

  Text& Add(std::string_view text) {
    size_ += text.copy(chars_ + size_, sizeof(chars_) - size_);
    return *this;
  }
  template <class... Arguments>
  Text& AddNumber(Arguments... arguments) {
    const char* end = std::to_chars(chars_ + size_, chars_ + sizeof(chars_), arguments...).ptr;
    size_ = static_cast<std::size_t>(end - chars_);
    return *this;
  }

 private:
  char chars_[64];
  std::size_t size_ = 0;
};

// The magnitude of a decimal number whose syntax std::from_chars has checked.
struct Decimal {
  explicit Decimal(std::string_view text) {
    const std::size_t e = text.find_first_of("eE");
    if (e != std::string_view::npos) {
      constexpr std::int64_t kHuge = std::int64_t{1} << 56;  // no text has this many digits
      for (const char c : text.substr(e + 1)) {
        if (c >= '0' && exponent < kHuge) exponent = exponent * 10 + (c - '0');
      }
      if (text[e + 1] == '-') exponent = -exponent;
      text = text.substr(0, e);
    }
    const std::size_t first = text.find_first_of("123456789");
    if (first == std::string_view::npos) return;
    digits = text.substr(first, text.find_last_of("123456789") + 1 - first);
    const std::size_t point = text.substr(0, text.find('.')).size();
    exponent += static_cast<std::int64_t>(point) - static_cast<std::int64_t>(first) -
                (first < point ? 1 : 0);
  }

  std::string_view digits;    // without zeros at either end; may hold a point
  std::int64_t exponent = 0;  // of the first digit
};

// For numbers that are not zero.
inline Order OrderOf(const Decimal& a, const Decimal& b) {
  if (a.exponent != b.exponent) return OrderOf(a.exponent, b.exponent);
  std::size_t i = 0;
  std::size_t j = 0;
  for (; i < a.digits.size() && j < b.digits.size(); ++i, ++j) {
    if (a.digits[i] == '.') ++i;
    if (b.digits[j] == '.') ++j;
    if (a.digits[i] != b.digits[j]) return OrderOf(a.digits[i], b.digits[j]);
  }
  return OrderOf(i < a.digits.size(), j < b.digits.size());
}

// Reads a value that rounds to `format` as the text's true value does, in every mode.
inline std::from_chars_result ReadFloat(const char* first, const char* last, const Format& format,
                                        Exact& value) {
  double nearest = 0;
  const std::from_chars_result result = ReadDouble(first, last, nearest);
  if (result.ec == std::errc::invalid_argument) return result;
  const std::string_view text(first, static_cast<std::size_t>(result.ptr - first));
  if (result.ec == std::errc::result_out_of_range) {
    constexpr int kBeyondDouble = 4096;
    value = {Exact::Class::kFinite, *first == '-', 1,
             Decimal(text).exponent > 0 ? kBeyondDouble : -kBeyondDouble};
    return {result.ptr, std::errc{}};
  }
  value = ExactOf(nearest);
  if (!value.IsFinite() || value.IsZero()) return result;

  // Rounding twice goes wrong only if the double lands on a value of the format or on a tie.
  // Then its full decimal expansion tells on which side of it the text lies.
  value = Normalized(value, 62);
  if ((value.significand & LowBits(61 - format.mantissa_bits)) != 0) return result;
  const int lowest_bit = value.Binade() - format.mantissa_bits - 1;
  // A bit above the point adds under a third of a digit, and one below it at most one digit.
  const int precision = (value.Binade() > 0 ? value.Binade() / 3 : value.Binade() / 4) + 2 +
                        (lowest_bit < 0 ? -lowest_bit : 0);
  char expansion[1024];
  const char* end = std::to_chars(expansion, expansion + sizeof(expansion), nearest,
                                  std::chars_format::scientific, precision)
                        .ptr;
  const Order order =
      OrderOf(Decimal(text), Decimal({expansion, static_cast<std::size_t>(end - expansion)}));
  if (order == Order::kLess) --value.significand;
  if (order == Order::kGreater) ++value.significand;
  return result;
}

inline std::from_chars_result ReadInteger(const char* first, const char* last, Exact& value) {
  value = {Exact::Class::kFinite, first != last && *first == '-'};
  const auto result = std::from_chars(first + (value.negative ? 1 : 0), last, value.significand);
  return {result.ec == std::errc::invalid_argument ? first : result.ptr, result.ec};
}

// As std::from_chars, for one part. `bits` changes only on success.
inline std::from_chars_result ParsePart(const char* first, const char* last, const Format& format,
                                        const reference::Modes& modes, std::uint64_t& bits) {
  if (modes.rounding == Rounding::kStochastic || !reference::IsValid(modes.overflow, format)) {
    return {first, std::errc::invalid_argument};
  }
  Exact value;
  std::from_chars_result result{first, std::errc::invalid_argument};
  if (format.IsFloat()) {
    result = ReadFloat(first, last, format, value);
  } else if (format.IsFixed() || format.IsCodebook()) {
    result = ReadFloat(first, last, Traits<double>::kFormat, value);
    // The schema's text became a float32 too, which may lie just inside it.
    const Exact listed = ExactOf(Rounded<float>(value));
    if (format.IsCodebook() && Holds(format, listed)) value = listed;
  } else if (!format.IsOpaque()) {
    result = ReadInteger(first, last, value);
  } else if (last - first > 2 && first[0] == '0' && first[1] == 'x') {
    result = std::from_chars(first + 2, last, value.significand, 16);
    if (result.ec == std::errc::invalid_argument) result.ptr = first;
  }
  if (result.ec != std::errc{}) return result;

  // Bools and opaque bits are range-checked as the unsigned integers that they are written as.
  const Format as_written{Encoding::kInt, format.IsBool() ? std::uint8_t{1} : format.width_bits};
  const reference::Result encoded =
      reference::Encode(value, format.IsBool() || format.IsOpaque() ? as_written : format, modes);
  if (modes.overflow == Overflow::kError && reference::IsError(encoded.event)) {
    return {result.ptr, std::errc::result_out_of_range};
  }
  bits = encoded.bits;
  return result;
}

// A complex number is "(real,imag)", "(real)" or "real", with any spaces inside the brackets.
inline std::from_chars_result ParseParts(const char* first, const char* last, const Layout& layout,
                                         const reference::Modes& modes, Parts& parts) {
  std::from_chars_result result{first, std::errc{}};
  const auto skip = [&](char c) {
    const bool found = result.ec == std::errc{} && result.ptr != last && *result.ptr == c;
    if (found) ++result.ptr;
    return found;
  };
  const auto parse_spaced = [&](std::uint64_t& bits) {
    while (skip(' ')) continue;
    result = ParsePart(result.ptr, last, layout.part, modes, bits);
    while (skip(' ')) continue;
  };
  Parts read;
  if (layout.IsComplex() && skip('(')) {
    parse_spaced(read.real);
    if (skip(',')) parse_spaced(read.imag);
    if (!skip(')') && result.ec != std::errc::result_out_of_range) {
      return {first, std::errc::invalid_argument};
    }
  } else {
    result = ParsePart(first, last, layout.part, modes, read.real);
  }
  if (result.ec == std::errc{}) parts = read;
  return result;
}

// digits * 10^exponent, in fixed or scientific notation, whichever is shorter.
inline Text Spell(std::uint64_t digits, int exponent) {
  for (; digits % 10 == 0; digits /= 10) ++exponent;
  Text number;
  const std::string_view all = number.AddNumber(digits).view();
  const int whole = static_cast<int>(all.size()) + exponent;  // digits before the point

  Text scientific;
  scientific.Add(all.substr(0, 1)).Add(all.size() > 1 ? "." : "").Add(all.substr(1));
  const int power = whole > 0 ? whole - 1 : 1 - whole;
  scientific.Add(whole > 0 ? "e+" : "e-").Add(power < 10 ? "0" : "").AddNumber(power);

  // More zeros than these always make the fixed form the longer one.
  constexpr std::string_view kZeros = "00000000";
  Text fixed;
  if (exponent >= 0) {
    fixed.Add(all).Add(kZeros.substr(0, static_cast<std::size_t>(exponent)));
  } else if (whole > 0) {
    const auto point = static_cast<std::size_t>(whole);
    fixed.Add(all.substr(0, point)).Add(".").Add(all.substr(point));
  } else {
    fixed.Add("0.").Add(kZeros.substr(0, static_cast<std::size_t>(-whole))).Add(all);
  }
  return fixed.view().size() <= scientific.view().size() ? fixed : scientific;
}

// The fewest digits that read back as the positive `value`, and of those the nearest. The value
// comes from Decode, so that its significand counts the format's steps.
inline Text Shortest(const Exact& value, const Format& format) {
  const auto exact = Rounded<double>(value);
  Text text;
  if (format == Traits<double>::kFormat) return text.AddNumber(exact);

  constexpr int kNumDigits = 18;
  const Decimal decimal(
      text.AddNumber(exact, std::chars_format::scientific, kNumDigits - 1).view());
  std::uint64_t digits = 0;
  for (const char c : text.view().substr(0, kNumDigits + 1)) {
    if (c != '.') digits = digits * 10 + static_cast<unsigned>(c - '0');
  }
  auto exponent = static_cast<int>(decimal.exponent);
  const std::uint64_t bits = reference::Encode(value, format).bits;
  // Nothing beyond half a step reads back, but for what rounds up to a zeroless format's least.
  const bool is_least = !format.has_zero && bits == 0;
  const std::uint64_t reach = is_least ? digits : digits / value.significand / 2 + 2;
  // With kNumDigits, a unit of 1, the nearer candidate always reads back.
  for (std::uint64_t unit = 100'000'000'000'000'000;; unit /= 10, --exponent) {
    const std::uint64_t below = digits / unit;
    const bool up_is_nearer = digits % unit * 2 + below % 2 > unit;
    for (const bool up : {up_is_nearer, !up_is_nearer}) {
      if ((up ? unit - digits % unit : digits % unit) > reach) continue;
      text = Spell(below + (up ? 1 : 0), exponent);
      const std::string_view view = text.view();
      std::uint64_t read = ~bits;
      ParsePart(view.data(), view.data() + view.size(), format,
                {Rounding::kNearestEven, Overflow::kError}, read);
      if (read != bits) continue;
      // As std::to_chars does, write 448 and not 450, which is no shorter.
      const Format integer = Traits<std::uint64_t>::kFormat;
      if (!Holds(integer, value)) return text;
      Text whole;
      whole.AddNumber(reference::Encode(value, integer).bits);
      return whole.view().size() <= view.size() ? whole : text;
    }
  }
}

inline void PrintPart(std::uint64_t bits, const Format& format, Text& text) {
  if (format.IsOpaque()) {
    text.Add("0x").AddNumber(bits, 16);
    return;
  }
  Exact value = Decode(format, bits);
  if (value.negative && !value.IsNan()) text.Add("-");
  value.negative = false;
  if (!value.IsFinite()) {
    text.Add(value.IsNan() ? "nan" : "inf");
  } else if (format.IsIntegral() || value.IsZero()) {
    text.AddNumber(value.significand);
  } else if (format.IsFixed()) {
    text.AddNumber(Rounded<double>(value));
  } else {
    text.Add(Shortest(value, format.IsCodebook() ? Traits<float>::kFormat : format).view());
  }
}

inline Text PrintParts(const Parts& parts, const Layout& layout) {
  Text text;
  if (layout.IsComplex()) text.Add("(");
  PrintPart(parts.real, layout.part, text);
  if (layout.IsComplex()) {
    PrintPart(parts.imag, layout.part, text.Add(","));
    text.Add(")");
  }
  return text;
}

}  // namespace dtypekit::detail

#endif  // DTYPEKIT_SCALARS_DECIMAL_HPP_
