// Unfinished output, which goes away whether the program ends by an exception or by a signal.
#ifndef DTYPEKIT_IO_TEMPORARY_HPP_
#define DTYPEKIT_IO_TEMPORARY_HPP_

#include <csignal>
#include <string>
#include <vector>

namespace dtypekit::io {

// For a program's main function; a library must leave signals alone. From now on, a signal that
// ends the program removes all temporaries, and only the program's sole thread may change those.
void RemoveTemporariesOnSignals();

// Holds back the signals that ask the program to end. One that comes takes effect on destruction.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

 private:
  sigset_t old_;
};

// Paths to remove, the newest first, so that a folder is empty when its turn comes. A path need
// not exist.
class Temporaries {
 public:
  Temporaries();
  Temporaries(const Temporaries&) = delete;
  Temporaries& operator=(const Temporaries&) = delete;
  ~Temporaries();

  void Add(const std::string& path);
  // Removes none of those added so far.
  void Forget();

 private:
  std::vector<std::string> paths_;
};

// From now on, SIGBUS removes all temporaries, prints `message` and exits with `status`.
void ExitOnBusError(const std::string& message, int status);

}  // namespace dtypekit::io

#endif  // DTYPEKIT_IO_TEMPORARY_HPP_
