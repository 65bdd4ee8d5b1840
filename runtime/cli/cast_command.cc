#include "arrays/file_cast.hpp"
#include "cli/commands.hpp"
#include "cli/error.hpp"
#include "cli/json.hpp"
#include "io/console.hpp"
#include "io/temporary.hpp"

namespace dtypekit::cli {

int RunCast(const CastArguments& arguments) {
  const Catalog catalog(arguments.schema);
  arrays::FileCastOptions options = arguments.options;
  options.count_events = arguments.json;
  options.before_mapping = [](const std::string& name) {
    io::ExitOnBusError(name + ": the file was cut short or failed while it was being read",
                       kExitUnusable);
  };
  const arrays::FileCastReport report = CastFile(options, catalog);

  const io::Console console =
      report.is_standard_output ? io::Console::kError : io::Console::kOutput;
  if (arguments.json) io::Show(console, CastJson(report));
  if (!report.refused) return kExitSuccess;
  if (!arguments.json || console != io::Console::kError) {
    io::PrintError("{}: {}\n{}\n", report.input_name, report.refused->message,
                   report.is_stream ? "The output is incomplete." : "Nothing was written.");
  }
  return kExitFinding;
}

}  // namespace dtypekit::cli
