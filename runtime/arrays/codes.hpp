// A dtype's codes and their values, and what becomes of a number in it.
#ifndef DTYPEKIT_ARRAYS_CODES_HPP_
#define DTYPEKIT_ARRAYS_CODES_HPP_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dtypekit/dtype_info.hpp"
#include "dtypekit/reference.hpp"

namespace dtypekit::arrays {

struct Code {
  std::uint64_t bits;
  std::string picture;  // the bits, with a space between the fields
  long double value;    // which holds any 64-bit integer
  std::string value_text;
};

// Of one part, if the dtype is complex. Throws an Error if there are too many to list.
std::vector<Code> AllCodes(const DTypeInfo& dtype);

struct Fate {
  std::string text;
  long double number;
  reference::Modes modes;  // without defaults
  reference::Event event;
  Code result;
  // The finite values next to the result.
  std::optional<Code> below;
  std::optional<Code> above;
};

// Rounds the decimal number `text` once. Throws an Error if it is none, or the modes do not fit.
Fate FateOf(const std::string& text, const DTypeInfo& dtype, reference::Modes modes);

// "" for Event::kNone.
const char* EventName(reference::Event event);

}  // namespace dtypekit::arrays

#endif  // DTYPEKIT_ARRAYS_CODES_HPP_
