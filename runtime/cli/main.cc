// The command line. CLI11 is slow to compile, so only this file sees it.
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/commands.hpp"
#include "cli/error.hpp"
#include "dtypekit/dtypekit.h"
#include "io/console.hpp"
#include "io/temporary.hpp"

namespace dtypekit::cli {
namespace {

using arrays::FileFormat;

constexpr int kMaxThreads = 1024;
constexpr const char* kCheckpointHelp = "A .safetensors file, a model folder or a GGUF file";

constexpr std::pair<const char*, const char*> kPythonCommands[] = {
    {"generate", "Write enums and other code from a schema"},
    {"check", "Check that hand-written enums agree with a schema"},
    {"scan", "Find the dtype enums of a repository, and where they have drifted"},
    {"import", "Turn a hand-written enum into schema entries"},
};

const char* Name(FileFormat format) { return format == FileFormat::kNpy ? "npy" : "raw"; }

template <typename Target, typename Enum, std::size_t kCount>
void AddChoice(CLI::App& app, const char* flag, Target& target, const Enum (&choices)[kCount],
               const char* help) {
  std::vector<std::string> names;
  for (const Enum choice : choices) names.emplace_back(Name(choice));
  const auto assign = [&target, &choices](const std::string& name) {
    for (const Enum choice : choices) {
      if (name == Name(choice)) target = choice;
    }
  };
  app.add_option_function<std::string>(flag, assign, help)->check(CLI::IsMember(names));
}

// CLI11's own conversion reads 010 as eight.
template <typename Target>
void AddDecimal(CLI::App& app, const char* flag, Target& target, const char* help) {
  const auto assign = [&target, flag](const std::string& text) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) {
      throw Error("{}: '{}' is not a decimal number from 0 to 2^64 - 1", flag, text);
    }
    target = value;
  };
  app.add_option_function<std::string>(flag, assign, help)->type_name("N");
}

// Bound to the optional itself, an empty value, as from an unset variable, would count as none.
CLI::Option* AddText(CLI::App& app, const char* flag, std::optional<std::string>& target,
                     const char* type, const char* help) {
  const auto assign = [&target](const std::string& text) { target = text; };
  return app.add_option_function<std::string>(flag, assign, help)->type_name(type);
}

void AddSchema(CLI::App& app, std::optional<std::string>& schema) {
  AddText(app, "--schema", schema, "FILE", "Use this schema's dtypes");
}

void AddJson(CLI::App& app, bool& json) { app.add_flag("--json", json, "Report as JSON"); }

void AddThreads(CLI::App& app, int& num_threads) {
  app.add_option("--threads", num_threads, "Default: 0, for one per core")
      ->check(CLI::Range(0, kMaxThreads));
}

// Several of them make one list.
void AddFormats(CLI::App& app, std::string& to, const char* help) {
  const auto add = [&to](const std::string& format) { to += (to.empty() ? "" : ",") + format; };
  app.add_option_function<std::string>("--to", add, help)
      ->type_name("FORMAT")
      ->trigger_on_parse()
      ->required();
}

// CLI11 would split a value in brackets, such as the pattern [0-3], into a list.
void AddPatterns(CLI::App& app, std::vector<std::string>& include,
                 std::vector<std::string>& exclude) {
  const auto add_list = [&](const char* flag, std::vector<std::string>& list, const char* help) {
    const auto add = [&list](const std::string& pattern) { list.push_back(pattern); };
    app.add_option_function<std::string>(flag, add, help)->type_name("PATTERN")->trigger_on_parse();
  };
  add_list("--include", include, "Only such tensors, as in mlp or 'layers.*.q_proj'");
  add_list("--exclude", exclude, "Leave such tensors alone. Both may repeat");
}

void AddScaleRule(CLI::App& app, ScaleRule& rule) {
  AddChoice(app, "--scale-rule", rule, kAllScaleRules, "Default: the format's own");
}

void AddAll(CLI::App& app, bool& all) {
  app.add_flag("--all", all, "List every tensor, and not only the worst");
}

CLI::App& AddInfo(CLI::App& app, InfoArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("info", "List the dtypes, or describe a dtype, a block format or a file");
  command.add_option("DTYPE", arguments.dtype,
                     "A dtype or block format, or 'formats' to list those; or a .safetensors "
                     "file, GGUF file, .npy file or model folder");
  command.add_option("NUMBER", arguments.numbers, "Show what becomes of these in DTYPE");
  AddChoice(command, "--rounding", arguments.rounding, kAllRoundings, "For NUMBER, as in cast");
  AddChoice(command, "--overflow", arguments.overflow, kAllOverflows,
            "For NUMBER. Default: nonfinite if DTYPE has an infinity, else saturate");
  command.add_flag("--codes", arguments.codes, "List every code of DTYPE with its value");
  AddSchema(command, arguments.schema);
  AddJson(command, arguments.json);
  return command;
}

CLI::App& AddCast(CLI::App& app, CastArguments& arguments) {
  static constexpr FileFormat kFormats[] = {FileFormat::kRaw, FileFormat::kNpy};
  CLI::App& command = *app.add_subcommand("cast", "Convert a raw or .npy file to another dtype");
  arrays::FileCastOptions& options = arguments.options;
  command.add_option("IN", options.in.path, "The input, or - for standard input")->required();
  command.add_option("OUT", options.out.path, "The output, or - for standard output")->required();
  AddText(command, "--from", options.in.dtype, "DTYPE", "IN's dtype, unless its header names it");
  AddText(command, "--to", options.out.dtype, "DTYPE", "OUT's dtype")->required();
  AddChoice(command, "--rounding", options.rounding, kAllRoundings,
            "Default: nearest_even to a float, toward_zero to an integer");
  AddChoice(command, "--overflow", options.overflow, kAllOverflows,
            "What becomes of a value out of range. Without this option: error");
  AddDecimal(command, "--count", options.count, "How many values of a raw IN to convert");
  AddDecimal(command, "--seed", options.seed, "For stochastic rounding. Default: 0");
  command.add_flag("--discard-imaginary", options.discard_imaginary, "Allow complex to real");
  AddChoice(command, "--in-format", options.in.format, kFormats, "Default: by content and name");
  AddChoice(command, "--out-format", options.out.format, kFormats,
            "Default: npy for a name that ends in .npy; as IN for - or IN itself; else raw");
  AddChoice(
      command, "--in-storage", options.in.storage, kAllStorages,
      "For values that do not fill whole bytes. Default: packed in raw files, padded in .npy");
  AddChoice(command, "--out-storage", options.out.storage, kAllStorages, "The same for OUT");
  AddThreads(command, options.num_threads);
  AddSchema(command, arguments.schema);
  AddJson(command, arguments.json);
  return command;
}

CLI::App& AddConvert(CLI::App& app, ConvertArguments& arguments) {
  CLI::App& command = *app.add_subcommand("convert", "Cast, dequantize or quantize a checkpoint");
  ConvertOptions& options = arguments.options;
  command.add_option("IN", arguments.in, kCheckpointHelp)->required();
  command.add_option("OUT", arguments.out, "The file to write, or a new or empty folder")
      ->required();
  AddFormats(command, options.to,
             "A float dtype, a preset such as fp8, nvfp4 or int4, or a type of GGUF. Several may "
             "each have a pattern: mlp=nvfp4,self_attn=fp8");
  AddPatterns(command, options.include, options.exclude);
  AddScaleRule(command, options.scale_rule);
  AddChoice(command, "--rounding", options.rounding, kAllRoundings, "Default: nearest_even");
  AddChoice(command, "--overflow", options.overflow, kAllOverflows,
            "What becomes of a value out of range. Without this option: error");
  AddDecimal(command, "--seed", options.seed, "For stochastic rounding. Default: 0");
  command.add_flag("--dry-run", options.dry_run, "Show the sizes and write nothing");
  command.add_flag("--allow-unverified", options.allow_unverified,
                   "Go ahead where loaders are not known to read the result correctly");
  AddThreads(command, options.num_threads);
  AddSchema(command, arguments.schema);
  AddJson(command, arguments.json);
  return command;
}

CLI::App& AddCompare(CLI::App& app, CompareArguments& arguments) {
  CLI::App& command = *app.add_subcommand("compare", "Measure how far two checkpoints are apart");
  CompareOptions& options = arguments.options;
  command.add_option("A", arguments.a, kCheckpointHelp)->required();
  command.add_option("B", arguments.b, "Another, in any format and sharding")->required();
  AddPatterns(command, options.include, options.exclude);
  command
      .add_option_function<double>(
          "--min-snr", [&options](double decibels) { options.min_snr = decibels; },
          "Exit with 1 if a tensor's SNR is lower; inf asks for equal values")
      ->type_name("DB")
      ->check(CLI::Number);
  AddAll(command, arguments.all);
  AddThreads(command, options.num_threads);
  AddSchema(command, arguments.schema);
  AddJson(command, arguments.json);
  return command;
}

CLI::App& AddSurvey(CLI::App& app, SurveyArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("survey", "Measure a checkpoint's size and error in several formats");
  SurveyOptions& options = arguments.options;
  command.add_option("IN", arguments.in, kCheckpointHelp)->required();
  AddFormats(command, options.to, "Presets, block formats and float dtypes: fp8,nvfp4,q4_k");
  AddPatterns(command, options.include, options.exclude);
  AddScaleRule(command, options.scale_rule);
  command.add_option("--html", options.html, "Also write the report as one web page")
      ->type_name("FILE")
      ->check([](const std::string& name) { return name.empty() ? "the name is empty" : ""; });
  AddAll(command, arguments.all);
  AddThreads(command, options.num_threads);
  AddSchema(command, arguments.schema);
  AddJson(command, arguments.json);
  return command;
}

CLI::App& AddDiff(CLI::App& app, DiffArguments& arguments) {
  CLI::App& command = *app.add_subcommand("diff", "Compare two schemas and find breaking changes");
  command.add_option("OLD", arguments.old_schema, "The released schema")->required();
  command.add_option("NEW", arguments.new_schema, "The schema that follows it")->required();
  AddJson(command, arguments.json);
  return command;
}

// All shards of a checkpoint stay open.
void AllowManyOpenFiles() {
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::string VersionText() {
  const dtk_version_info& version = *dtk_version();
  return fmt::format("dtypekit {}.{}.{} (commit {})", version.major, version.minor, version.patch,
                     version.git_hash);
}

int Dispatch(std::span<char*> words) {
  CLI::App app("Dtypes and fast, exact casts. Exits with 1 for a finding, 2 for unusable input.",
               "dtypekit");
  app.set_version_flag("--version", VersionText);
  app.require_subcommand(0, 1);
  InfoArguments info;
  CastArguments cast;
  ConvertArguments convert;
  CompareArguments compare;
  SurveyArguments survey;
  DiffArguments diff;
  const CLI::App& info_command = AddInfo(app, info);
  const CLI::App& cast_command = AddCast(app, cast);
  const CLI::App& convert_command = AddConvert(app, convert);
  const CLI::App& compare_command = AddCompare(app, compare);
  const CLI::App& survey_command = AddSurvey(app, survey);
  const CLI::App& diff_command = AddDiff(app, diff);
  for (const auto& [name, help] : kPythonCommands) {
    if (words.size() > 1 && std::string_view(words[1]) == name) RunInPython(words.subspan(1));
    app.add_subcommand(name, help);
  }

  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::ParseError& error) {
    std::ostringstream text;
    const bool is_help = app.exit(error, text, text) == 0;
    io::Show(is_help ? io::Console::kOutput : io::Console::kError, text.str());
    return is_help ? kExitSuccess : kExitUnusable;
  }
  AllowManyOpenFiles();
  if (info_command) return RunInfo(info);
  if (cast_command) return RunCast(cast);
  if (convert_command) return RunConvert(convert);
  if (compare_command) return RunCompare(compare);
  if (survey_command) return RunSurvey(survey);
  if (diff_command) return RunDiff(diff);
  io::Show(io::Console::kError, app.help());
  return kExitUnusable;
}

}  // namespace
}  // namespace dtypekit::cli

int main(int argc, char** argv) {
  namespace cli = dtypekit::cli;
  dtypekit::io::ReserveStandardDescriptors();
  dtypekit::io::RemoveTemporariesOnSignals();
  try {
    return cli::Dispatch({argv, static_cast<std::size_t>(argc)});
  } catch (const std::exception& error) {
    dtypekit::io::PrintError("{}\n", error.what());
    return cli::kExitUnusable;
  }
}
