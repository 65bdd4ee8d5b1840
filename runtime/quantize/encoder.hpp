// Writes the elements of a tensor whose scales are in place, a run at a time.
#ifndef DTYPEKIT_QUANTIZE_ENCODER_HPP_
#define DTYPEKIT_QUANTIZE_ENCODER_HPP_

#include <optional>

#include "quantize/decoder.hpp"

namespace dtypekit::internal {

class Encoder {
 public:
  // `decoder` is that of the tensor to write. Keeps all references but that to `casts`.
  Encoder(const Decoder& decoder, const QuantizeOptions& options, bool from_bfloat16, Casts& casts);

  // Writes the elements from `begin` on to `codes`. Returns the index of a NaN that would be lost,
  // or CastReport::kNoIndex.
  std::uint64_t Encode(const Values& values, std::size_t begin, std::size_t count,
                       std::uint8_t* codes, Workspace& workspace, QuantizeReport* report) const;

  // Set if Shortcuts::quantize_mx can take the place of this and of finding the scales.
  std::optional<MxEncoding> AsMx() const;

 private:
  // The arguments of Encode, or a part of that run.
  struct Part {
    Values values;
    std::size_t begin;
    std::size_t count;
    std::uint8_t* codes;
    Workspace& workspace;
    QuantizeReport* report;
  };

  void ChooseShortcuts(bool from_bfloat16);
  void PlanExponents(bool from_bfloat16);
  void ByExponents(const Part& part) const;
  // These two return false if they leave a NaN to Plainly.
  bool ToIntegers(const Part& part, const Cells& cells) const;
  bool ByVectors(const Part& part, const Cells& cells) const;
  std::uint64_t Plainly(const Part& part, const Cells& cells) const;
  // From the quotients in the workspace.
  void Round(const Part& part, const Cells& cells) const;
  void Write(const Program& program, const void* src, const Part& part) const;

  const Decoder& decoder_;
  const Scheme& scheme_;
  const QuantizeOptions& options_;
  CellReader factors_;
  bool forbids_nan_;
  const Program* widen_ = nullptr;   // bfloat16 values to float32
  const Program* narrow_ = nullptr;  // quotients to their precision, if that is lower
  const Program* round_ = nullptr;   // to integers, before zero points are added
  const Program* encode_ = nullptr;

  std::optional<Exponents> exponents_;
  const Program* encode_values_ = nullptr;  // from what the exponents' kernel gives
  std::optional<ClampParams> to_integers_;
  KernelFn pack_ = nullptr;
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_ENCODER_HPP_
