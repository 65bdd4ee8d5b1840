// What a name such as `fp8` or `e4m3`, which names a family of formats, may stand for.
#ifndef DTYPEKIT_SCHEMA_CANDIDATES_HPP_
#define DTYPEKIT_SCHEMA_CANDIDATES_HPP_

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "dtypekit/registry.hpp"
#include "schema/problems.hpp"

namespace dtypekit::schema {

// Whether a word of `name` starts with `part`, and does not go on with more digits.
inline bool HasPart(std::string_view name, std::string_view part) {
  for (std::size_t at = name.find(part); at != name.npos; at = name.find(part, at + 1)) {
    const std::size_t end = at + part.size();
    const bool ends_number = end == name.size() || name[end] < '0' || name[end] > '9';
    if ((at == 0 || name[at - 1] == '_') && ends_number) return true;
  }
  return false;
}

// Advice that names the dtypes and block formats which `text` is a part of, or else "".
inline std::string NameCandidates(std::string_view text, const Registry& registry) {
  // A part of a name says something about the format only if it has a number.
  if (text.size() < 2 || text.find_first_of("0123456789") == text.npos) return "";
  std::string part(text);
  for (char& c : part) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  const std::string spelt_out = part.starts_with("fp") ? "float" + part.substr(2) : part;

  std::vector<std::string_view> dtypes;
  for (const DTypeInfo& info : registry.dtypes()) {
    const auto has_part = [&](const char* alias) { return HasPart(alias, part); };
    if (HasPart(info.name, spelt_out) || std::ranges::any_of(info.aliases, has_part))
      dtypes.emplace_back(info.name);
  }
  std::vector<std::string_view> formats;
  for (const BlockFormatInfo& format : registry.block_formats()) {
    if (format.name == text) return "it is a block format, which only quantization takes";
    if (format.name == part) return Message("did you mean the block format '{}'?", part);
    if (std::string_view(format.name).find(part) != text.npos) formats.emplace_back(format.name);
  }
  if (dtypes.empty()) return "";
  std::string advice = dtypes.size() == 1 ? Message("did you mean '{}'?", dtypes.front())
                                          : Message("did you mean {}?", Alternatives(dtypes));
  if (formats.empty()) return advice;
  return Message("{} With block scales, there is {}", advice, Alternatives(formats));
}

}  // namespace dtypekit::schema

#endif  // DTYPEKIT_SCHEMA_CANDIDATES_HPP_
