// Turns an operand's stored bits into one plain code after another, and back. A plain code is a
// byte, or a wide float's own bytes. The tables here drive the same loops for every format.
#ifndef DTYPEKIT_QUANTIZE_LAYOUT_CODEC_HPP_
#define DTYPEKIT_QUANTIZE_LAYOUT_CODEC_HPP_

#include <array>
#include <vector>

#include "dtypekit/block_layout.hpp"
#include "quantize/layout/kernels.hpp"
#include "quantize/search/levels.hpp"

namespace dtypekit::internal {

// It works in the units of block_packing.hpp.
class Codec {
 public:
  // How far past the codes asked for Unpack may write, and Pack may read.
  static constexpr std::size_t kSlack = 64;

  Codec() = default;
  Codec(const BlockLayout& layout, int operand);

  // If so, a stream is its plain codes, and nothing below applies.
  bool IsPlainStream() const { return is_plain_stream_; }
  std::size_t unit_codes() const { return unit_codes_; }
  std::size_t unit_bytes() const { return unit_bytes_; }
  // The bytes that Unpack may read and write for so many units.
  std::size_t ReadBytes(std::size_t num_units) const;
  std::size_t WrittenBytes(std::size_t num_units) const;

  // For LayoutKernels::apply_packed. It has no steps if the bits are too scattered.
  const RotationProgram& rotations() const { return rotations_; }
  std::size_t period_codes() const { return unpack_.period_codes; }

  void Unpack(const LayoutKernels& kernels, const std::uint8_t* stored, std::size_t num_units,
              std::uint8_t* codes) const;
  // Sets its own bits, which must be 0. It may touch kSlack bytes after the units.
  void Pack(const LayoutKernels& kernels, const std::uint8_t* codes, std::size_t num_units,
            std::uint8_t* stored) const;

 private:
  void PlanUnpacking();
  void PlanRotations();
  void PlanPacking();
  std::size_t NumPeriods(std::size_t num_units) const;

  BlockOperand operand_;  // without its table
  std::size_t unit_codes_ = 1;
  std::size_t unit_bytes_ = 0;
  bool is_plain_stream_ = false;
  // Not 0 if a record holds its plain codes in order, in this many bytes.
  std::size_t plain_bytes_ = 0;
  UnpackProgram unpack_;  // without steps if the bits are too scattered for vectors
  RotationProgram rotations_;
  std::vector<block_packing::Term> pack_;
  // For LayoutKernels::pack_bits: a bit of the codes, and the byte where its plane starts.
  std::vector<std::pair<int, int>> single_bits_;
};

// All that is worked out once for a layout.
struct CompiledLayout {
  std::array<Codec, kMaxOperands> codecs;
  std::array<CodeNumbers, kMaxOperands> numbers;  // of narrow operands, as `levels` are
  std::array<Levels, kMaxOperands> levels;
};

// The result lives as long as the process. Thread-safe.
const CompiledLayout& Compile(const BlockLayout& layout);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_LAYOUT_CODEC_HPP_
