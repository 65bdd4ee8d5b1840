// Hands `generate`, `check`, `scan` and `import` over to the Python package.
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/error.hpp"

namespace dtypekit::cli {
namespace {

namespace fs = std::filesystem;

// Like `python -m`, but our package's folder takes the place of the working directory in the
// module path, so that no file of the user's is imported by accident.
constexpr const char* kBootstrap = R"(
import sys
def refuse(problem):
    sys.stderr.write("dtypekit %s: %s %s, or set DTYPEKIT_PYTHON to another Python\n"
                     % (sys.argv[1], sys.executable, problem))
    sys.exit(2)
sys.path[:] = [sys.argv.pop(1)] + [folder for folder in sys.path if folder]
if sys.version_info < (3, 11):
    refuse("is older than Python 3.11; install a newer one")
import runpy
try:
    runpy.run_module("dtypekit_codegen", run_name="__main__")
except ModuleNotFoundError as error:
    refuse("lacks the package %s; install it with pip" % error.name)
)";

std::string FindPython(const fs::path& prefix) {
  const char* const chosen = std::getenv("DTYPEKIT_PYTHON");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  const fs::path own = prefix / "libexec/dtypekit/venv/bin/python";
  return fs::exists(own) ? own.string() : "python3";
}

}  // namespace

void RunInPython(std::span<char*> arguments) {
  const fs::path bin = fs::read_symlink("/proc/self/exe").parent_path();
  setenv("DTYPEKIT_SCHEMA_TOOL", (bin / "dtypekit-schema").c_str(), /*replace=*/0);

  std::string head[] = {FindPython(bin.parent_path()), "-c", kBootstrap,
                        bin.parent_path() / "share/dtypekit/python"};
  std::vector<char*> words;
  for (std::string& word : head) words.push_back(word.data());
  words.insert(words.end(), arguments.begin(), arguments.end());
  words.push_back(nullptr);
  execvp(words[0], words.data());
  throw Error(
      "{}; dtypekit {} needs Python 3.11 or later, as python3 on PATH or named by "
      "DTYPEKIT_PYTHON",
      SystemError(head[0], "run").what(), arguments[0]);
}

}  // namespace dtypekit::cli
