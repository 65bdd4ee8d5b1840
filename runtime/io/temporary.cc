#include "io/temporary.hpp"

#include <unistd.h>

#include <atomic>
#include <forward_list>

#include "common/terminal_text.hpp"

namespace dtypekit::io {
namespace {

constexpr int kEndingSignals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

// The paths of each Temporaries, the newest first.
std::forward_list<const std::vector<std::string>*> all_paths;
bool handles_signals = false;

std::string bus_error_message;
int bus_error_status = 0;

// Safe in a signal handler, as std::remove need not be.
void Remove(const std::vector<std::string>& paths) {
  for (auto path = paths.rbegin(); path != paths.rend(); ++path) {
    if (unlink(path->c_str()) != 0) rmdir(path->c_str());
  }
}

void RemoveAllAndDie(int signal_number) {
  for (const auto* paths : all_paths) Remove(*paths);
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

void RemoveAllAndExit(int /*signal_number*/) {
  // Every thread that reads the mapping may come here, and one message is enough.
  static std::atomic_flag is_exiting;
  while (is_exiting.test_and_set()) pause();
  for (const auto* paths : all_paths) Remove(*paths);
  [[maybe_unused]] const ssize_t ignored =
      write(STDERR_FILENO, bus_error_message.data(), bus_error_message.size());
  _exit(bus_error_status);
}

}  // namespace

void RemoveTemporariesOnSignals() { handles_signals = true; }

HeldSignals::HeldSignals() {
  sigset_t held;
  sigemptyset(&held);
  for (const int number : kEndingSignals) sigaddset(&held, number);
  pthread_sigmask(SIG_BLOCK, &held, &old_);
}

HeldSignals::~HeldSignals() { pthread_sigmask(SIG_SETMASK, &old_, nullptr); }

Temporaries::Temporaries() {
  const HeldSignals held;
  if (handles_signals) all_paths.push_front(&paths_);
}

Temporaries::~Temporaries() {
  const HeldSignals held;
  Remove(paths_);
  if (handles_signals) all_paths.remove(&paths_);
}

void Temporaries::Add(const std::string& path) {
  const HeldSignals held;
  paths_.push_back(path);
  if (!handles_signals) return;
  for (const int number : kEndingSignals) {
    // What nohup ignores stays ignored.
    if (std::signal(number, RemoveAllAndDie) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // past the file size limit, write fails instead
}

void Temporaries::Forget() {
  const HeldSignals held;
  paths_.clear();
}

void ExitOnBusError(const std::string& message, int status) {
  bus_error_message = TerminalText(message) + '\n';
  bus_error_status = status;
  std::signal(SIGBUS, RemoveAllAndExit);
}

}  // namespace dtypekit::io
