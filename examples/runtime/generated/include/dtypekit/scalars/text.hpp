// Printing and parsing of the scalar classes.
#ifndef DTYPEKIT_SCALARS_TEXT_HPP_
#define DTYPEKIT_SCALARS_TEXT_HPP_

#include <charconv>
#include <cstddef>
#include <istream>
#include <ostream>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>

#include "dtypekit/scalars/complex.hpp"
#include "dtypekit/scalars/decimal.hpp"
#include "dtypekit/scalars/opaque.hpp"
#include "dtypekit/scalars/real.hpp"

namespace dtypekit {
namespace detail {

template <class T>
inline constexpr bool kIsScalarClass = false;
template <class Spec>
inline constexpr bool kIsScalarClass<scalars::Real<Spec>> = true;
template <class Spec>
inline constexpr bool kIsScalarClass<scalars::Complex<Spec>> = true;
template <class Spec>
inline constexpr bool kIsScalarClass<scalars::Opaque<Spec>> = true;

template <class T>
using IfScalarClass = std::enable_if_t<kIsScalarClass<T>, int>;

template <class T>
Text Print(const T& value) {
  return PrintParts(ToParts(value), Traits<T>::kInfo.layout);
}

// Takes the characters of one element off a stream, and no more.
class Scanner {
 public:
  explicit Scanner(std::streambuf& buffer) : buffer_(buffer) {}

  std::string Scan(const Layout& layout) && {
    if (layout.IsComplex() && Take("(")) {
      TakeSpacedPart(layout.part);
      if (Take(",")) TakeSpacedPart(layout.part);
      Take(")");
    } else {
      TakePart(layout.part);
    }
    return std::move(token_);
  }

 private:
  bool Skip(std::string_view set) {
    const int next = buffer_.sgetc();
    if (next == std::char_traits<char>::eof()) return false;
    last_ = static_cast<char>(next);
    if (set.find(last_) == std::string_view::npos) return false;
    buffer_.sbumpc();
    return true;
  }
  bool Take(std::string_view set) {
    const bool found = Skip(set);
    if (found) token_ += last_;
    return found;
  }
  void TakeAll(std::string_view set) {
    while (Take(set)) continue;
  }
  // Takes as much of a lower-case word as there is, in either case.
  bool TakeWord(std::string_view word) {
    const std::size_t size = token_.size();
    for (const char c : word) {
      const char cases[] = {c, static_cast<char>(c - 'a' + 'A')};
      if (!Take({cases, 2})) break;
    }
    return token_.size() > size;
  }
  void TakePart(const Format& format) {
    constexpr std::string_view kDigits = "0123456789";
    if (format.IsOpaque()) return TakeAll("x0123456789abcdefABCDEF");
    if (!Skip("+")) Take("-");
    if (!format.IsIntegral() && (TakeWord("infinity") || TakeWord("nan"))) return;
    TakeAll(kDigits);
    if (format.IsIntegral()) return;
    if (Take(".")) TakeAll(kDigits);
    if (!Take("eE")) return;
    Take("+-");
    TakeAll(kDigits);
  }
  void TakeSpacedPart(const Format& format) {
    while (Skip(" \t\r\n")) continue;
    TakePart(format);
    while (Skip(" \t\r\n")) continue;
  }

  std::streambuf& buffer_;
  std::string token_;
  char last_ = 0;
};

}  // namespace detail

namespace scalars {

// Writes the shortest text that reads back as `value`. 64 characters are always enough.
template <class T, detail::IfScalarClass<T> = 0>
std::to_chars_result to_chars(char* first, char* last, const T& value) {
  const detail::Text text = detail::Print(value);
  const auto room = static_cast<std::size_t>(last - first);
  if (text.view().size() > room) return {last, std::errc::value_too_large};
  return {first + text.view().copy(first, room), std::errc{}};
}

template <class T, detail::IfScalarClass<T> = 0>
std::string to_string(const T& value) {
  return std::string(detail::Print(value).view());
}

// Reads what std::from_chars reads, and rounds once however many digits there are. By default
// a value that does not fit gives std::errc::result_out_of_range. Stochastic rounding and modes
// that are not valid for T give std::errc::invalid_argument. `value` changes only on success.
template <class T, detail::IfScalarClass<T> = 0>
std::from_chars_result from_chars(const char* first, const char* last, T& value,
                                  Rounding rounding = Rounding::kDefault,
                                  Overflow overflow = Overflow::kError) {
  detail::Parts parts;
  const std::from_chars_result result =
      detail::ParseParts(first, last, Traits<T>::kInfo.layout, {rounding, overflow}, parts);
  if (result.ec == std::errc{}) value = detail::FromParts<T>(parts);
  return result;
}

// As to_chars, unless the stream has a precision, a notation or a base of its own.
template <class T, detail::IfScalarClass<T> = 0>
std::ostream& operator<<(std::ostream& stream, const T& value) {
  constexpr std::streamsize kDefaultPrecision = 6;
  constexpr auto kStyles = std::ios::floatfield | std::ios::showpos | std::ios::showpoint;
  if constexpr (Traits<T>::kFormat.IsInt()) {
    return stream << detail::IntegerOf(value);
  } else if constexpr (!Traits<T>::kFormat.IsOpaque()) {
    if (stream.precision() != kDefaultPrecision || (stream.flags() & kStyles) != 0) {
      using Wide = std::conditional_t<detail::kIsComplex<T>, std::complex<double>, double>;
      return stream << Convert<Wide>(value);
    }
  }
  return stream << detail::Print(value).view();
}

// As from_chars, but skips leading space and a plus sign. On any error it sets failbit.
template <class T, detail::IfScalarClass<T> = 0>
std::istream& operator>>(std::istream& stream, T& value) {
  if (const std::istream::sentry sentry(stream); !sentry) return stream;
  const std::string token = detail::Scanner(*stream.rdbuf()).Scan(Traits<T>::kInfo.layout);
  const char* end = token.data() + token.size();
  T read{};
  const std::from_chars_result result = from_chars(token.data(), end, read);
  const bool ok = result.ec == std::errc{} && result.ptr == end;
  if (ok) value = read;
  // Looking past a closing bracket could wait for input that is not needed.
  const bool at_end = (token.empty() || token.back() != ')') &&
                      stream.rdbuf()->sgetc() == std::char_traits<char>::eof();
  stream.setstate((ok ? std::ios::goodbit : std::ios::failbit) |
                  (at_end ? std::ios::eofbit : std::ios::goodbit));
  return stream;
}

}  // namespace scalars

using scalars::from_chars;
using scalars::to_chars;
using scalars::to_string;

}  // namespace dtypekit

#endif  // DTYPEKIT_SCALARS_TEXT_HPP_
