#include "io/console.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "common/exception.hpp"
#include "common/terminal_text.hpp"

namespace dtypekit::io {
namespace {

// In pieces, so that a long report is not held twice.
bool WriteEscaped(std::FILE* file, std::string_view text) {
  while (!text.empty()) {
    const std::size_t newline = text.find('\n');
    const std::size_t size = newline == std::string_view::npos ? text.size() : newline + 1;
    if (std::fputs(TerminalText(text.substr(0, size)).c_str(), file) < 0) return false;
    text.remove_prefix(size);
  }
  return std::fflush(file) == 0;
}

}  // namespace

void ReserveStandardDescriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // It gets the lowest free number. /dev/null would swallow values that are sent to /dev/stdout.
    if (fcntl(descriptor, F_GETFD) < 0) open("/", O_PATH | O_CLOEXEC);
  }
}

void Show(Console console, std::string_view text) {
  const auto old_handler = std::signal(SIGPIPE, SIG_IGN);
  const bool is_written = WriteEscaped(console == Console::kOutput ? stdout : stderr, text);
  std::signal(SIGPIPE, old_handler);
  if (!is_written && console == Console::kOutput && errno != EBADF && errno != EPIPE) {
    throw SystemError("standard output", "write");
  }
}

}  // namespace dtypekit::io
