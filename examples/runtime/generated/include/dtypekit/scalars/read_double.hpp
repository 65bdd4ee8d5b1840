// std::from_chars for double, which libc++ has only from version 20 on.
#ifndef DTYPEKIT_SCALARS_READ_DOUBLE_HPP_
#define DTYPEKIT_SCALARS_READ_DOUBLE_HPP_

#include <charconv>

#if defined(_LIBCPP_VERSION) && _LIBCPP_VERSION < 200000
#include <cerrno>
#include <cfenv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <string>
#include <string_view>
#endif

namespace dtypekit::detail {

inline std::from_chars_result ReadDouble(const char* first, const char* last, double& value) {
#if defined(_LIBCPP_VERSION) && _LIBCPP_VERSION < 200000
  // strtod also takes spaces, a plus sign and hexadecimal, and follows the locale and the rounding
  // mode.
  std::string_view given(first, static_cast<std::size_t>(last - first));
  given = given.substr(0, given.find_first_not_of("0123456789.eE+-infatyINFATY"));
  if (given.empty() || given[0] == '+') return {first, std::errc::invalid_argument};
  std::string text(given);
  const std::string_view point = std::localeconv()->decimal_point;
  const std::size_t at = text.find('.');
  if (at != std::string::npos) text.replace(at, 1, point);
  const int rounding = std::fegetround();
  std::fesetround(FE_TONEAREST);
  errno = 0;
  char* end = nullptr;
  const double read = std::strtod(text.c_str(), &end);
  const bool is_out_of_range = errno == ERANGE && (read == 0 || std::isinf(read));
  std::fesetround(rounding);
  auto length = static_cast<std::size_t>(end - text.c_str());
  if (length == 0) return {first, std::errc::invalid_argument};
  if (length > at) length -= point.size() - 1;
  if (is_out_of_range) return {first + length, std::errc::result_out_of_range};
  value = read;
  return {first + length, std::errc{}};
#else
  return std::from_chars(first, last, value);
#endif
}

}  // namespace dtypekit::detail

#endif  // DTYPEKIT_SCALARS_READ_DOUBLE_HPP_
