// Chooses the scales and offsets of a batch of blocks, by one of the rules that formats share.
// A block here is the values that share the elements' scale.
#ifndef DTYPEKIT_QUANTIZE_LAYOUT_FITTER_HPP_
#define DTYPEKIT_QUANTIZE_LAYOUT_FITTER_HPP_

#include <vector>

#include "quantize/layout/reader.hpp"
#include "quantize/search/batch.hpp"

namespace dtypekit::internal {

// Immutable once it is made.
class Fitter {
 public:
  // Keeps the reference.
  explicit Fitter(const LayoutContext& context);
  Fitter(const Fitter&) = delete;
  Fitter& operator=(const Fitter&) = delete;

  // Fails if the rule does not suit the layout.
  Status SetRule(ScaleRule rule);

  const SearchKernels& kernels() const { return kernels_; }
  const Levels& LevelsOf(int operand) const { return *levels_[operand]; }
  // Operands, or kNoOperand. The offset is the zero, the bias or the min.
  int scale() const { return scale_; }
  int offset() const { return offset_; }
  // How many blocks share an outer scale, or 1.
  std::size_t BlocksPerOuterScale() const;

  // The scales that the rule starts from, for a batch that is spread.
  void Start(Batch& batch) const;
  // Fills batch.choices for its first `num_blocks`, and the outer scales of the scale and of the
  // offset, where those have them. `scale_bias` is the stored one, or 0.
  void Choose(Batch& batch, std::size_t num_blocks, float scale_bias, float* outer_scales,
              float* outer_offsets) const;

 private:
  void PlanSearch();
  void StartWithOffset(Batch& batch) const;
  // Gives each block the outer scale of `operand` as its unit, times `sign`.
  void ChooseOuter(int operand, const float* targets, float bias, float sign,
                   std::size_t num_blocks, float* outer, float* units) const;

  const Geometry& geometry_;
  const BlockLayout& layout_;
  const SearchKernels& kernels_;
  int scale_;
  int offset_;
  OffsetKind offset_kind_ = OffsetKind::kNone;
  ZeroRange zeros_;
  std::array<const Levels*, kMaxOperands> levels_{};
  std::vector<Levels> wide_levels_;

  ScaleRule rule_ = ScaleRule::kMinError;
  bool starts_from_extreme_ = false;
  std::vector<Trial> trials_;
  int num_refits_ = 0;
  std::vector<Candidate> candidates_{{}};
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_LAYOUT_FITTER_HPP_
