// One call's work on a checkpoint: its threads, its progress and its failure.
#ifndef DTYPEKIT_CHECKPOINT_JOB_HPP_
#define DTYPEKIT_CHECKPOINT_JOB_HPP_

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <span>
#include <type_traits>
#include <vector>

#include "common/cores.hpp"
#include "common/exception.hpp"
#include "common/guarded.hpp"
#include "dtypekit/convert.hpp"
#include "io/pipeline.hpp"

namespace dtypekit::checkpoint {

// Runs `body`, and turns what it throws into a status.
template <typename Body>
Status Reported(const Body& body) noexcept {
  return internal::Guarded([&] {
    try {
      body();
      return Status::kSuccess;
    } catch (const Error& error) {
      return internal::Fail(error.status(), "{}", error.what());
    } catch (const std::filesystem::filesystem_error& error) {
      return internal::Fail(Status::kIoError, "{}: {}", error.path1().string(),
                            error.code().message());
    } catch (const std::exception&) {
      throw;
    } catch (...) {
      return internal::Fail(Status::kRuntimeError, "a callback threw an exception");
    }
  });
}

// So many values, to be handled in pieces.
struct Stretch {
  std::uint64_t num_elements = 0;
  std::uint64_t piece_elements = 1;
};

struct Piece {
  std::size_t stretch = 0;  // its index
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

class Job {
 public:
  Job(const CheckpointOptions& options, std::uint64_t total_bytes)
      : options_(options), total_bytes_(total_bytes) {
    if (options.num_threads < 0) throw Error("num_threads is {}", options.num_threads);
  }

  // work(state, piece) runs on several threads, each with a State of its own whose buffers take
  // at most kBytesPerElement. finish(piece, result) gets the results in order, one at a time.
  template <typename State, typename Work, typename Finish>
  void ForEachPiece(std::span<const Stretch> stretches, const Work& work, const Finish& finish) {
    using Result = std::invoke_result_t<Work, State&, const Piece&>;
    struct Thread {
      State state;
      Piece piece;
      Result result;
    };
    std::vector<Thread> threads(NumThreads(stretches));
    Piece next;
    io::Pipeline pipeline;
    pipeline.read = [&](io::Chunk& chunk) {
      next.first += next.count;
      while (next.stretch < stretches.size() &&
             next.first >= stretches[next.stretch].num_elements) {
        next = {next.stretch + 1};
      }
      if (next.stretch == stretches.size()) return false;
      const Stretch& stretch = stretches[next.stretch];
      next.count = std::min(stretch.piece_elements, stretch.num_elements - next.first);
      threads[chunk.thread].piece = next;
      return true;
    };
    pipeline.transform = [&](io::Chunk& chunk) {
      Thread& thread = threads[chunk.thread];
      thread.result = work(thread.state, thread.piece);
    };
    pipeline.write = [&](const io::Chunk& chunk) {
      finish(threads[chunk.thread].piece, threads[chunk.thread].result);
    };
    io::Run(pipeline, static_cast<int>(threads.size()));
  }

  // Throws an Error if the caller cancels. One thread at a time.
  void Advance(double size_bytes) {
    done_bytes_ = std::min(done_bytes_ + size_bytes, static_cast<double>(total_bytes_));
    if (options_.progress &&
        !options_.progress(static_cast<std::uint64_t>(done_bytes_), total_bytes_)) {
      throw Error("cancelled").With(Status::kCancelled);
    }
  }
  // The last chance to cancel.
  void Complete() { Advance(static_cast<double>(total_bytes_)); }

 private:
  // The source as up to 8 bytes, or as codes and twice float32; the result; its codes and scales.
  static constexpr std::uint64_t kBytesPerElement = 20;
  static constexpr std::uint64_t kMemoryBytes = std::uint64_t{360} << 20;  // of all threads
  // Writes to one file take turns, so more threads would only wait.
  static constexpr unsigned kMaxDefaultThreads = 16;

  std::size_t NumThreads(std::span<const Stretch> stretches) const {
    std::uint64_t num_pieces = 0;
    std::uint64_t largest = 1;
    for (const auto& [num_elements, piece_elements] : stretches) {
      num_pieces += (num_elements + piece_elements - 1) / piece_elements;
      largest = std::max(largest, std::min(num_elements, piece_elements));
    }
    const std::uint64_t wanted = options_.num_threads != 0
                                     ? options_.num_threads
                                     : std::min(internal::AvailableCores(), kMaxDefaultThreads);
    return std::max<std::uint64_t>(
        std::min({wanted, num_pieces, kMemoryBytes / (largest * kBytesPerElement)}), 1);
  }

  const CheckpointOptions& options_;
  const std::uint64_t total_bytes_;
  double done_bytes_ = 0;
};

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_JOB_HPP_
