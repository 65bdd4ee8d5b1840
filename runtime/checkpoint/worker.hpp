// Carries out a plan's tasks, a piece at a time.
#ifndef DTYPEKIT_CHECKPOINT_WORKER_HPP_
#define DTYPEKIT_CHECKPOINT_WORKER_HPP_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "checkpoint/buffer.hpp"
#include "checkpoint/decoder.hpp"
#include "checkpoint/plan.hpp"
#include "dtypekit/quantize.hpp"

namespace dtypekit::checkpoint {

// Whole rows of one of a task's matrices. Pieces may be converted in any order.
struct Piece {
  // `index` is below task.NumPieces().
  Piece(const Task& of, std::uint64_t index);

  std::uint64_t FirstElement() const { return (matrix * task.rows + first_row) * task.columns; }
  std::uint64_t NumElements() const { return rows * task.columns; }

  const Task& task;
  std::uint64_t matrix;
  std::uint64_t first_row;
  std::uint64_t rows;
};

// Thrown for a value that the target cannot hold, under Overflow::kError.
struct OutOfRange {
  std::string tensor;
  Shape index;
  std::string value;
  std::string message;
};

// Throws an Error if `so_far` covers all of a task, and a plain cast to a narrow float has turned
// most of it into zeros.
void RefuseIfWipedOut(const Task& task, const Options& options, const QuantizeReport& so_far);

// Puts bytes at an offset of the piece's shard.
using Sink = std::function<void(std::uint64_t offset, const void* data, std::size_t size_bytes)>;

// Holds the buffers of one thread.
class Worker {
 public:
  // An upper bound on those buffers, for this task.
  static std::uint64_t MemoryBytes(const Task& task);

  float MaxMagnitude(const Piece& piece, const Options& options);
  // A tensor scale comes from `max_magnitude`: the largest of all pieces that are to share it.
  QuantizeReport Convert(const Piece& piece, const Options& options, float max_magnitude,
                         const Sink& sink);

 private:
  // The piece as values of the task's dtype. Only with a report are they compared with the source.
  const std::byte* Load(const Piece& piece, const Options& options, QuantizeReport* report);
  const std::byte* LoadTransposed(const Piece& piece, const Options& options,
                                  QuantizeReport& report);
  QuantizeReport Encode(const Piece& piece, const Options& options, const std::byte* values,
                        float max_magnitude, const Sink& sink);

  Decoder decoder_;
  Buffer stored_;
  Buffer values_;
  Buffer codes_;
  Buffer scales_;
};

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_WORKER_HPP_
