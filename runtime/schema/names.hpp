// Which names are safe to write into generated code.
#ifndef DTYPEKIT_SCHEMA_NAMES_HPP_
#define DTYPEKIT_SCHEMA_NAMES_HPP_

#include <string>
#include <string_view>
#include <unordered_map>

#include "schema/value.hpp"

namespace dtypekit::schema {

inline constexpr std::size_t kMaxNameLength = 64;

// Each reports at `where` and returns false if `name` does not qualify.
// Lower-case words of letters and digits, joined by one of `separators`.
bool CheckName(const Value& where, std::string_view name, std::string_view separators = "_");
// An identifier of C, in any case.
bool CheckIdentifier(const Value& where, std::string_view name);
// Not a keyword of `lang`, or of any language that the generator writes if that is empty.
bool CheckNotKeyword(const Value& where, std::string_view name, std::string_view lang = "");
// Free to be the name of a class beside the generated and the library's own names.
bool CheckClassName(const Value& where, std::string_view name);

// The generator's spellings: float8_e4m3fn gives Float8E4m3fn and FLOAT8_E4M3FN.
std::string Camel(std::string_view name);
std::string Shout(std::string_view name);

// Names of which there can be only one, each with what holds it.
class Scope {
 public:
  // `what` completes "... is taken", as in "the id 7". Reports a clash at `where`.
  bool Claim(const Value& where, const std::string& what, std::string_view owner,
             std::string_view remedy);
  bool IsTaken(const std::string& what) const { return owners_.contains(what); }
  // For a name that generated code has in any case.
  void Reserve(const std::string& what) { owners_[what] = "the generated code"; }

 private:
  std::unordered_map<std::string, std::string> owners_;
};

}  // namespace dtypekit::schema

#endif  // DTYPEKIT_SCHEMA_NAMES_HPP_
