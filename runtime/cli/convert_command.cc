#include "cli/catalog.hpp"
#include "cli/checkpoint_report.hpp"
#include "cli/commands.hpp"
#include "cli/error.hpp"
#include "cli/progress.hpp"
#include "io/console.hpp"

namespace dtypekit::cli {

int RunConvert(const ConvertArguments& arguments) {
  const Catalog catalog(arguments.schema);
  ConvertOptions options = arguments.options;
  options.registry = &catalog.Dtypes();
  options.note = [](const std::string& note) { io::PrintError("Note: {}\n", note); };
  ConvertReport report;
  Status status = Status::kSuccess;
  {
    Progress progress;
    options.progress = std::ref(progress);
    status = Convert(arguments.in, arguments.out, options, &report);
  }
  if (report.refused) {
    if (arguments.json) io::Print("{}", report.Json());
    io::PrintError("{}\nNothing was written.\n", report.refused->message);
    return kExitFinding;
  }
  Check(status);
  io::Print("{}", arguments.json ? report.Json() : ConversionText(report));
  return kExitSuccess;
}

}  // namespace dtypekit::cli
