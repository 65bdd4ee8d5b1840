#include <algorithm>

#include "cli/commands.hpp"
#include "cli/error.hpp"
#include "cli/json.hpp"
#include "io/console.hpp"
#include "schema/diff.hpp"
#include "schema/load.hpp"

namespace dtypekit::cli {

int RunDiff(const DiffArguments& arguments) {
  const schema::LoadResult before = schema::LoadFile(arguments.old_schema);
  const schema::LoadResult after = schema::LoadFile(arguments.new_schema);
  if (!before.errors.empty() || !after.errors.empty()) {
    const bool both = !before.errors.empty() && !after.errors.empty();
    throw Error("{}{}{}", before.errors, both ? "\n" : "", after.errors);
  }

  const std::vector<schema::Change> changes = schema::Diff(before.model, after.model);
  const auto num_breaking = std::ranges::count(changes, true, &schema::Change::breaking);
  if (arguments.json) {
    io::Print("{}", DiffJson(changes, num_breaking > 0));
  } else {
    for (const schema::Change& change : changes) {
      io::Print("{}{}\n", ToString(change), change.breaking ? " [breaking]" : "");
    }
    io::Print("{} {}, {} breaking\n", changes.size(), changes.size() == 1 ? "change" : "changes",
              num_breaking);
  }
  return num_breaking > 0 ? kExitFinding : kExitSuccess;
}

}  // namespace dtypekit::cli
