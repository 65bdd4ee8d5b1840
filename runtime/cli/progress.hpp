// A progress bar on standard error, if that is a terminal.
#ifndef DTYPEKIT_CLI_PROGRESS_HPP_
#define DTYPEKIT_CLI_PROGRESS_HPP_

#include <chrono>
#include <cstdint>
#include <string>

namespace dtypekit::cli {

// Such as "1.25 GB", in powers of 1000.
std::string SizeText(double size_bytes);

// For one thread at a time. Destruction erases the bar.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Suits CheckpointOptions::progress, and never cancels.
  bool operator()(std::uint64_t done_bytes, std::uint64_t total_bytes);

 private:
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  const bool is_shown_;
  double next_drawing_ = 0;  // in seconds
};

}  // namespace dtypekit::cli

#endif  // DTYPEKIT_CLI_PROGRESS_HPP_
