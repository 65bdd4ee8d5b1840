// What every part of this component takes from the files' layer, and wildcards.
#ifndef DTYPEKIT_CHECKPOINT_NAMES_HPP_
#define DTYPEKIT_CHECKPOINT_NAMES_HPP_

#include <fnmatch.h>

#include <string>
#include <string_view>

#include "common/divide_up.hpp"
#include "common/exception.hpp"
#include "io/tensor.hpp"
#include "schema/checkpoint_spec.hpp"

namespace dtypekit::checkpoint {

using io::BytesOf, io::IsFloat, io::NameOf, io::Product, io::Tensor, io::WidthBits;
using schema::BlockShape;

// As in a shell, but * matches / too.
inline bool MatchesWildcard(const std::string& pattern, std::string_view text) {
  if (pattern.find_first_of("*?[\\") == std::string::npos) return pattern == text;
  return fnmatch(pattern.c_str(), std::string(text).c_str(), 0) == 0;
}

inline std::string Lower(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_NAMES_HPP_
