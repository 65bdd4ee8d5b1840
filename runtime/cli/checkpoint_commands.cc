// `convert`, `compare`, `survey` and `info FILE`: each is one call of the library.
#include "arrays/catalog.hpp"
#include "cli/checkpoint_report.hpp"
#include "cli/commands.hpp"
#include "cli/error.hpp"
#include "cli/json.hpp"
#include "cli/progress.hpp"
#include "io/console.hpp"

namespace dtypekit::cli {
namespace {

void PrintNote(const std::string& note) { io::PrintError("Note: {}\n", note); }

// Completes the options for `call`. The progress bar is gone when this returns.
template <typename Arguments, typename Call>
Status WithOptions(const Arguments& arguments, const Call& call) {
  const Catalog catalog(arguments.schema);
  Progress progress;
  auto options = arguments.options;
  options.registry = &catalog.Dtypes();
  options.progress = std::ref(progress);
  return call(options);
}

}  // namespace

int RunConvert(const ConvertArguments& arguments) {
  ConvertReport report;
  const Status status = WithOptions(arguments, [&](ConvertOptions& options) {
    options.note = PrintNote;
    return Convert(arguments.in, arguments.out, options, &report);
  });
  if (report.refused) {
    if (arguments.json) io::Print("{}", report.Json());
    io::PrintError("{}\nNothing was written.\n", report.refused->message);
    return kExitFinding;
  }
  Check(status);
  io::Print("{}", arguments.json ? report.Json() : ConversionText(report));
  return kExitSuccess;
}

int RunCompare(const CompareArguments& arguments) {
  CompareReport report;
  Check(WithOptions(arguments, [&](const CompareOptions& options) {
    return Compare(arguments.a, arguments.b, options, &report);
  }));
  for (const std::string& note : report.notes) PrintNote(note);
  io::Print("{}", arguments.json ? report.Json() : ComparisonText(report, arguments.all));
  return report.findings.empty() ? kExitSuccess : kExitFinding;
}

int RunSurvey(const SurveyArguments& arguments) {
  if (arguments.options.html == "-" && arguments.json) {
    throw Error("--html - and --json would both go to standard output");
  }
  SurveyReport report;
  Check(WithOptions(arguments, [&](SurveyOptions& options) {
    options.note = PrintNote;
    return Survey(arguments.in, options, &report);
  }));
  if (arguments.options.html == "-") return kExitSuccess;
  io::Print("{}", arguments.json ? report.Json() : SurveyText(report, arguments.all));
  return kExitSuccess;
}

int RunContents(const std::string& path, const Registry& registry, bool json) {
  arrays::Contents contents;
  {
    Progress progress;
    CheckpointOptions options;
    options.registry = &registry;
    options.progress = std::ref(progress);
    contents = arrays::ReadContents(path, options);
  }
  io::Print("{}", json ? ContentsJson(contents) : ContentsText(contents));
  return kExitSuccess;
}

}  // namespace dtypekit::cli
