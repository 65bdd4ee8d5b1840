// Tries the formats of a survey on pieces of weights, and keeps only the errors.
#ifndef DTYPEKIT_CHECKPOINT_INSPECT_TRIAL_HPP_
#define DTYPEKIT_CHECKPOINT_INSPECT_TRIAL_HPP_

#include <array>
#include <cstddef>

#include "checkpoint/convert/worker.hpp"
#include "checkpoint/inspect/candidates.hpp"

namespace dtypekit::checkpoint {

// How many values have each of float32's exponent fields.
using ExponentCounts = std::array<double, 256>;

// Holds the buffers of one thread. No value makes it fail.
class Trial {
 public:
  Trial();

  // The other calls take what this gave.
  const std::byte* Read(const Task& task, const Piece& piece) { return worker_.Read(task, piece); }

  float MaxMagnitude(const Task& task, const Piece& piece, const std::byte* values) {
    return worker_.MaxMagnitude(task, piece, values, saturating_);
  }
  // `max_magnitude` is as for Worker::Convert.
  QuantizeReport Convert(const Task& task, const Piece& piece, const std::byte* values,
                         float max_magnitude);
  QuantizeReport RoundThrough(const DTypeInfo& dtype, const Registry& registry,
                              const std::byte* values, DType from, std::size_t count);

 private:
  QuantizeReport ConvertTamed(const Task& task, const Piece& piece, const std::byte* values,
                              float max_magnitude);

  Worker worker_;
  const ConvertOptions strict_;
  ConvertOptions saturating_;
  Buffer narrow_;
  Buffer wide_;
};

// Of many values, it estimates them from a sample.
ExponentCounts CountExponents(const std::byte* values, DType dtype, std::size_t count);
Magnitudes MagnitudesOf(const ExponentCounts& counts);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_INSPECT_TRIAL_HPP_
