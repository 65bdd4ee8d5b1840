// Names and docs from users' files must not steer the terminal that shows them.
#ifndef DTYPEKIT_COMMON_TERMINAL_TEXT_HPP_
#define DTYPEKIT_COMMON_TERMINAL_TEXT_HPP_

#include <fmt/format.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dtypekit {
namespace detail {

struct CodePoint {
  std::uint32_t value;
  std::size_t size_bytes;
};

// Nothing unless `text` starts with well-formed UTF-8.
inline std::optional<CodePoint> FirstCodePoint(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<std::uint8_t>(text[i]); };
  const std::size_t size = std::countl_one(byte(0));
  if (size == 0) return CodePoint{byte(0), 1};
  if (size == 1 || size > 4 || size > text.size()) return std::nullopt;
  std::uint32_t value = byte(0) & (0x7FU >> size);
  for (std::size_t i = 1; i < size; ++i) {
    if (std::countl_one(byte(i)) != 1) return std::nullopt;
    value = value << 6 | (byte(i) & 0x3FU);
  }
  const std::uint32_t least = size == 2 ? 0x80 : size == 3 ? 0x800 : 0x10000;
  const bool is_surrogate = value >= 0xD800 && value <= 0xDFFF;
  if (value < least || value > 0x10FFFF || is_surrogate) return std::nullopt;
  return CodePoint{value, size};
}

// Unicode's controls but for tab and newline, and those that change the direction of a line.
constexpr bool SteersTerminal(std::uint32_t c) {
  return (c < 0x20 && c != '\t' && c != '\n') || (c >= 0x7F && c <= 0x9F) ||
         (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}

}  // namespace detail

// Writes control characters as \u001b, which leaves JSON its meaning, and stray bytes as \x9b.
inline std::string TerminalText(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  while (!text.empty()) {
    const std::optional<detail::CodePoint> point = detail::FirstCodePoint(text);
    if (!point) {
      shown += fmt::format("\\x{:02x}", static_cast<std::uint8_t>(text[0]));
    } else if (detail::SteersTerminal(point->value)) {
      shown += fmt::format("\\u{:04x}", point->value);
    } else {
      shown += text.substr(0, point->size_bytes);
    }
    text.remove_prefix(point ? point->size_bytes : 1);
  }
  return shown;
}

}  // namespace dtypekit

#endif  // DTYPEKIT_COMMON_TERMINAL_TEXT_HPP_
