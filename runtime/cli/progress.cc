#include "cli/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace dtypekit::cli {
namespace {

constexpr double kSecondsPerDrawing = 0.1;
constexpr int kBarWidth = 24;

int TerminalColumns() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

std::string SizeText(double size_bytes) {
  for (const char* unit : {"B", "kB", "MB", "GB"}) {
    if (size_bytes < 999.5) return fmt::format("{:.3g} {}", size_bytes, unit);
    size_bytes /= 1000;
  }
  return fmt::format("{:.2f} TB", size_bytes);
}

Progress::Progress() : is_shown_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (next_drawing_ > 0) std::fputs("\r\33[K", stderr);
}

bool Progress::operator()(std::uint64_t done_bytes, std::uint64_t total_bytes) {
  if (!is_shown_ || done_bytes == 0) return true;
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (seconds < next_drawing_) return true;
  next_drawing_ = seconds + kSecondsPerDrawing;
  const double share = std::min(1.0 * done_bytes / total_bytes, 1.0);
  const long left = std::lround(seconds / share - seconds);
  const std::string line =
      fmt::format("[{:<{}}] {:3.0f}%  {} of {}  {}/s  {}:{:02} left",
                  std::string(share * kBarWidth, '#'), kBarWidth, 100 * share, SizeText(done_bytes),
                  SizeText(total_bytes), SizeText(done_bytes / seconds), left / 60, left % 60);
  // A line that wraps could not be drawn over.
  std::fprintf(stderr, "\r%.*s\33[K", TerminalColumns() - 1, line.c_str());
  return true;
}

}  // namespace dtypekit::cli
