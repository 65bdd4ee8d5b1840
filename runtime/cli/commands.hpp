// The commands. Each returns its exit status or throws an Error.
#ifndef DTYPEKIT_CLI_COMMANDS_HPP_
#define DTYPEKIT_CLI_COMMANDS_HPP_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arrays/array_file.hpp"
#include "dtypekit/compare.hpp"
#include "dtypekit/convert.hpp"
#include "dtypekit/enums.hpp"
#include "dtypekit/survey.hpp"

namespace dtypekit::cli {

using arrays::Catalog;

struct InfoArguments {
  std::optional<std::string> schema;
  std::optional<std::string> dtype;
  std::vector<std::string> numbers;
  Rounding rounding = Rounding::kDefault;
  Overflow overflow = Overflow::kDefault;
  bool codes = false;
  bool json = false;
};
int RunInfo(const InfoArguments& arguments);
// What RunInfo does when it is given a file or a folder in place of a dtype.
int RunContents(const std::string& path, const Registry& registry, bool json);

struct CastArguments {
  std::optional<std::string> schema;
  arrays::FileCastOptions options;
  bool json = false;
};
int RunCast(const CastArguments& arguments);

struct ConvertArguments {
  std::string in;
  std::string out;
  std::optional<std::string> schema;
  ConvertOptions options;
  bool json = false;
};
int RunConvert(const ConvertArguments& arguments);

struct CompareArguments {
  std::string a;
  std::string b;
  std::optional<std::string> schema;
  CompareOptions options;
  bool all = false;
  bool json = false;
};
int RunCompare(const CompareArguments& arguments);

struct SurveyArguments {
  std::string in;
  std::optional<std::string> schema;
  SurveyOptions options;
  bool all = false;
  bool json = false;
};
int RunSurvey(const SurveyArguments& arguments);

struct DiffArguments {
  std::string old_schema;
  std::string new_schema;
  bool json = false;
};
int RunDiff(const DiffArguments& arguments);

// Replaces this process with the generator, which gets `arguments`: a command and what follows.
[[noreturn]] void RunInPython(std::span<char*> arguments);

}  // namespace dtypekit::cli

#endif  // DTYPEKIT_CLI_COMMANDS_HPP_
