#include "checkpoint/model/module_names.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "common/text.hpp"

namespace dtypekit::checkpoint {
namespace {

using Parts = std::vector<std::string_view>;

constexpr std::string_view kAnyNumber = "#";
// No module lies deeper, and the work below grows with the square of the depth.
constexpr std::size_t kMaxParts = 32;

// What lies past the limit stays together as the first part.
Parts Split(std::string_view name) {
  Parts parts;
  for (; parts.size() < kMaxParts && Contains(name, "."); name = Module(name)) {
    parts.push_back(Leaf(name));
  }
  parts.push_back(name);
  std::ranges::reverse(parts);
  return parts;
}

std::string Join(std::span<const std::string_view> parts) {
  return fmt::to_string(fmt::join(parts, "."));
}

std::size_t Hash(std::span<const std::string_view> parts) {
  return std::hash<std::string>()(Join(parts));
}

Parts WithAnyNumbers(Parts parts) {
  std::ranges::replace_if(parts, IsNumber, kAnyNumber);
  return parts;
}

std::string Regex(std::span<const std::string_view> parts) {
  std::string regex;
  for (const std::string_view& part : parts) {
    if (&part != parts.data()) regex += R"(\.)";
    if (part == kAnyNumber) {
      regex += R"(\d+)";
      continue;
    }
    for (const char c : part) {
      if (Contains(R"(\.^$*+?()[]{}|)", {&c, 1})) regex += '\\';
      regex += c;
    }
  }
  return regex;
}

}  // namespace

bool IsInLayer(std::string_view module) {
  for (module = Module(module); !module.empty(); module = Module(module)) {
    if (IsNumber(Leaf(module)) || Leaf(module) == kAnyNumber) return true;
  }
  return false;
}

bool HasParts(std::string_view name, std::string_view parts) {
  for (std::size_t at = name.find(parts); at != std::string_view::npos;
       at = name.find(parts, at + 1)) {
    const std::size_t end = at + parts.size();
    if ((at == 0 || name[at - 1] == '.') && (end == name.size() || name[end] == '.')) return true;
  }
  return false;
}

std::string_view WithoutPrefix(std::string_view name, std::string_view prefix) {
  const bool has_prefix = name.starts_with(prefix) && name.substr(prefix.size()).starts_with('.');
  return has_prefix ? name.substr(prefix.size() + 1) : name;
}

NameTable::NameTable(const std::vector<schema::NameSpec>& names, std::string prefix)
    : prefix_(std::move(prefix)) {
  for (const schema::NameSpec& name : names) loaded_.emplace(name.stored, name.loaded);
  for (const schema::NameSpec& name : names) {
    if (!loaded_.contains(name.loaded)) loaded_.emplace(name.loaded, name.loaded);
  }
}

std::vector<std::string> NameTable::Loaded(std::string_view name) const {
  std::vector<std::string> found;
  if (loaded_.empty()) return found;
  Parts parts = Split(WithoutPrefix(name, prefix_));

  // The first numbers count layers. Later ones may be part of a name, as in "layers.#.ffn.0".
  Parts numbers;
  for (auto next = parts.begin();; *next = kAnyNumber) {
    const auto [first, last] = loaded_.equal_range(Join(parts));
    for (auto entry = first; entry != last; ++entry) {
      Parts loaded = Split(entry->second);
      auto number = numbers.begin();
      for (std::string_view& part : loaded) {
        if (part == kAnyNumber && number != numbers.end()) part = *number++;
      }
      found.push_back(Join(loaded));
    }
    next = std::find_if(next, parts.end(), IsNumber);
    if (!found.empty() || next == parts.end()) return found;
    numbers.push_back(*next);
  }
}

void PatternWriter::Avoid(std::string_view module) {
  Parts exact = Split(module);
  whole_names_.insert({Hash(exact), Hash(WithAnyNumbers(exact))});
  exact.insert(exact.begin(), prefix_);
  for (const Parts& parts : {exact, WithAnyNumbers(exact)}) {
    for (std::size_t i = 0; i < parts.size(); ++i)
      endings_.insert(Hash(std::span(parts).subspan(i)));
  }
}

std::string PatternWriter::PatternFor(std::string_view module, bool and_within) const {
  const char* const end = and_within ? R"((\..*)?$)" : "$";
  const Parts exact = Split(module);
  const Parts general = WithAnyNumbers(exact);
  // The shortest ending starts at the list of layers.
  const auto number = std::ranges::find(general, kAnyNumber);
  const std::size_t num_starts =
      number == general.end() ? 1 : std::max(number - general.begin(), 1L);
  for (const Parts* parts : {&general, &exact}) {
    for (std::size_t start = num_starts; start-- > 0;) {
      const auto ending = std::span(*parts).subspan(start);
      if (!endings_.contains(Hash(ending)))
        return fmt::format(R"(re:(.*\.)?{}{})", Regex(ending), end);
    }
    if (!whole_names_.contains(Hash(*parts))) break;
  }
  // The whole name is the ending of another, so only the prefix may come before it.
  const Parts& whole = whole_names_.contains(Hash(general)) ? exact : general;
  return fmt::format(R"(re:({}\.)?{}{})", Regex(Parts{prefix_}), Regex(whole), end);
}

}  // namespace dtypekit::checkpoint
