// Names and shapes, for matching and for messages.
#ifndef DTYPEKIT_COMMON_TEXT_HPP_
#define DTYPEKIT_COMMON_TEXT_HPP_

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace dtypekit {

using Shape = std::vector<std::uint64_t>;

inline std::string ShapeText(const Shape& shape) {
  return fmt::format("[{}]", fmt::join(shape, ", "));
}

// Text from a file, cut to a readable length and with control characters escaped.
inline std::string Quoted(std::string_view text) {
  constexpr std::size_t kMaxLength = 200;
  return fmt::format("{:?}{}", text.substr(0, kMaxLength), text.size() > kMaxLength ? "..." : "");
}

// "a.b.c" is the leaf "c" of the module "a.b", whose members start with the prefix "a.b.".
inline std::string_view Leaf(std::string_view name) { return name.substr(name.rfind('.') + 1); }
inline std::string_view Prefix(std::string_view name) {
  return name.substr(0, name.rfind('.') + 1);
}
inline std::string_view Module(std::string_view name) {
  return name.substr(0, std::max<std::size_t>(Prefix(name).size(), 1) - 1);
}

inline bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool IsNumber(std::string_view text) {
  return text.find_first_not_of("0123456789") == std::string_view::npos;
}

using Words = std::initializer_list<std::string_view>;

inline bool IsOneOf(std::string_view text, Words words) {
  return std::find(words.begin(), words.end(), text) != words.end();
}

inline bool ContainsOneOf(std::string_view text, Words words) {
  return std::any_of(words.begin(), words.end(), [&](auto word) { return Contains(text, word); });
}

}  // namespace dtypekit

#endif  // DTYPEKIT_COMMON_TEXT_HPP_
