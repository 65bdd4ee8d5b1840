// Reads any part of a weight, however it is stored.
#ifndef DTYPEKIT_CHECKPOINT_MODEL_READER_HPP_
#define DTYPEKIT_CHECKPOINT_MODEL_READER_HPP_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "checkpoint/buffer.hpp"
#include "checkpoint/model/weights.hpp"

namespace dtypekit::checkpoint {

// The values that are handled at a time, and the most that one piece may be forced to hold.
inline constexpr std::uint64_t kPieceElements = std::uint64_t{1} << 18;
inline constexpr std::uint64_t kMaxPieceElements = std::uint64_t{1} << 23;

// How many values of `weight` to read at a time, if that is to be a multiple of `rows` rows. With
// 0 rows, it may be any number. Throws an Error if that would be too many.
std::uint64_t PieceElements(const Weight& weight, std::uint64_t rows = 0);

// Holds the buffers of one thread. Values come as the weight's ValueDType, in row-major order.
class WeightReader {
 public:
  // Valid until the next call. Plain values under 8 bits must start on a whole byte.
  const std::byte* Read(const Weight& weight, std::uint64_t first, std::uint64_t count);

 private:
  void ReadWindow(const Weight& weight, const Window& window, std::byte* out);
  void Assemble(const Weight& weight, const Window& window, std::byte* out);
  // A window of one matrix.
  void DecodePlain(const Coding& coding, std::uint64_t matrix, const Window& window,
                   std::byte* out);
  void DecodeRows(const Coding& coding, const Window& window, std::byte* out);
  // Packs the runs' bytes.
  void ReadRuns(const Tensor& tensor, const Runs& runs, std::byte* out);

  Buffer values_;
  Buffer uncropped_;
  Buffer runs_;
  std::array<Buffer, kMaxStoredTensors> parts_;
  std::unique_ptr<WeightReader> of_slabs_;
};

// Number `matrix` of a coding's tensor scales.
float ReadTensorScale(const Coding& coding, std::uint64_t matrix);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_MODEL_READER_HPP_
