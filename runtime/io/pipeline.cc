#include "io/pipeline.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "common/cores.hpp"

namespace dtypekit::io {
namespace {

class Runner {
 public:
  explicit Runner(const Pipeline& pipeline) : pipeline_(pipeline) {}

  void Work(Chunk chunk) {
    while (true) {
      std::exception_ptr error;
      const std::optional<std::uint64_t> turn = Read(chunk, error);
      if (!turn) return;
      Attempt(error, [&] { pipeline_.transform(chunk); });
      Write(chunk, *turn, error);
    }
  }

  void RethrowFirstError() const {
    if (first_error_) std::rethrow_exception(first_error_);
  }

 private:
  template <typename Stage>
  void Attempt(std::exception_ptr& error, const Stage& stage) {
    if (error) return;
    try {
      stage();
    } catch (...) {
      error = std::current_exception();
      stopped_ = true;
    }
  }

  // A failed read takes a turn too, since an earlier chunk may yet fail first.
  std::optional<std::uint64_t> Read(Chunk& chunk, std::exception_ptr& error) {
    const std::lock_guard lock(read_mutex_);
    if (stopped_) return std::nullopt;
    bool at_end = false;
    Attempt(error, [&] { at_end = !pipeline_.read(chunk); });
    if (!at_end) return num_read_++;
    stopped_ = true;
    return std::nullopt;
  }

  void Write(const Chunk& chunk, std::uint64_t turn, std::exception_ptr& error) {
    std::unique_lock lock(write_mutex_);
    written_.wait(lock, [&] { return num_written_ == turn; });
    if (!first_error_) {
      Attempt(error, [&] { pipeline_.write(chunk); });
      first_error_ = error;
    }
    ++num_written_;
    lock.unlock();
    written_.notify_all();
  }

  const Pipeline& pipeline_;
  std::atomic<bool> stopped_ = false;

  std::mutex read_mutex_;
  std::uint64_t num_read_ = 0;

  std::mutex write_mutex_;
  std::condition_variable written_;
  std::uint64_t num_written_ = 0;
  std::exception_ptr first_error_;
};

struct alignas(64) CacheLine {
  std::byte bytes[64];
};

}  // namespace

void Run(const Pipeline& pipeline, int num_threads) {
  if (num_threads == 0) num_threads = static_cast<int>(internal::AvailableCores());

  const std::size_t input_lines = pipeline.input_bytes / sizeof(CacheLine) + 1;
  const std::size_t lines = input_lines + pipeline.output_bytes / sizeof(CacheLine) + 1;
  const auto memory = std::make_unique_for_overwrite<CacheLine[]>(lines * num_threads);
  Runner runner(pipeline);
  const auto work = [&](int thread) {
    CacheLine* const own = memory.get() + lines * thread;
    runner.Work({.input = own->bytes, .output = own[input_lines].bytes, .thread = thread});
  };
  {
    std::vector<std::jthread> threads;
    for (int thread = 1; thread < num_threads; ++thread) threads.emplace_back(work, thread);
    work(0);
  }
  runner.RethrowFirstError();
}

}  // namespace dtypekit::io
