// Carries out tasks, a piece at a time. Pieces may be converted in any order.
#ifndef DTYPEKIT_CHECKPOINT_CONVERT_WORKER_HPP_
#define DTYPEKIT_CHECKPOINT_CONVERT_WORKER_HPP_

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "checkpoint/convert/tasks.hpp"
#include "checkpoint/model/reader.hpp"

namespace dtypekit::checkpoint {

// Thrown for a value that the target cannot hold, under Overflow::kError.
class OutOfRange : public Error {
 public:
  explicit OutOfRange(RefusedValue refused)
      : Error(Error("{}", refused.message).With(Status::kOutOfRange)),
        refused_(std::move(refused)) {}

  const RefusedValue& refused() const { return refused_; }

 private:
  RefusedValue refused_;
};

// Puts bytes at an offset of the task's shard.
using Sink = std::function<void(std::uint64_t offset, const void* data, std::size_t size_bytes)>;

// Holds the buffers of one thread.
class Worker {
 public:
  // The piece as the weight's ValueDType, until the next call of this.
  const std::byte* Read(const Task& task, const Piece& piece) {
    return reader_.Read(*task.weight, piece.first, piece.count);
  }

  // Both take what Read gave.
  float MaxMagnitude(const Task& task, const Piece& piece, const std::byte* values,
                     const ConvertOptions& options);
  // A tensor scale comes from `max_magnitude`: the largest of all pieces that are to share it.
  QuantizeReport Convert(const Task& task, const Piece& piece, const std::byte* values,
                         const ConvertOptions& options, float max_magnitude, const Sink& sink);

  void Copy(const Task& task, const Piece& piece, const Sink& sink);

 private:
  // As the task's dtype. Only with a report are they compared with the source.
  const std::byte* CastValues(const Task& task, const Piece& piece, const std::byte* values,
                              const ConvertOptions& options, QuantizeReport* report);
  QuantizeReport Encode(const Task& task, const Piece& piece, const std::byte* values,
                        const ConvertOptions& options, float max_magnitude, const Sink& sink);

  WeightReader reader_;
  Buffer values_;
  std::array<Buffer, kMaxStoredTensors> parts_;
};

// Throws an Error unless the options suit the task's encoding.
void CheckEncodingModes(const Task& task, const ConvertOptions& options);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_CONVERT_WORKER_HPP_
