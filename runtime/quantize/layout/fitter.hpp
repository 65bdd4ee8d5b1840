// Chooses the scales and offsets of a batch of blocks, by one of the rules that formats share.
// A block here is the values that share the elements' scale.
#ifndef DTYPEKIT_QUANTIZE_LAYOUT_FITTER_HPP_
#define DTYPEKIT_QUANTIZE_LAYOUT_FITTER_HPP_

#include <vector>

#include "quantize/layout/overflow_guard.hpp"
#include "quantize/layout/reader.hpp"
#include "quantize/search/batch.hpp"

namespace dtypekit::internal {

// The blocks of a batch. Each of its rows may end in some that are only padding.
struct BlockRows {
  std::size_t count = 0;
  std::size_t stride = 1;
  std::size_t filled = 0;  // of each row

  // How many of `length` blocks in one row are not padding.
  std::size_t FilledFrom(std::size_t first, std::size_t length) const {
    const std::size_t place = first < stride ? first : first % stride;
    return place < filled ? std::min(length, filled - place) : 0;
  }
};

// The scales of the scale and of the offset, where those have them.
struct OuterScales {
  explicit OuterScales(std::size_t max_blocks)
      : of_scale(max_blocks + kSheetLanes), of_offset(max_blocks + kSheetLanes) {}

  std::vector<float> of_scale;
  std::vector<float> of_offset;
};

// Immutable once it is made.
class Fitter {
 public:
  // Keeps the reference. What it chooses decodes to values that are finite in `source`, if that is
  // a float of 16 bits, and else in float32.
  Fitter(const LayoutContext& context, DType source);
  Fitter(const Fitter&) = delete;
  Fitter& operator=(const Fitter&) = delete;

  // Fails if the rule does not suit the layout.
  Status SetRule(ScaleRule rule);

  ScaleRule rule() const { return rule_; }
  const SearchKernels& kernels() const { return kernels_; }
  const Levels& LevelsOf(int operand) const { return *levels_[operand]; }
  // Operands, or kNoOperand. The offset is the zero, the bias or the min.
  int scale() const { return scale_; }
  int offset() const { return offset_; }
  // How many blocks share an outer scale, or 1.
  std::size_t BlocksPerOuterScale() const;

  // The scales that the rule starts from, for a batch that is spread.
  void Start(Batch& batch) const;
  // Fills `choices` and `outer`. `scale_bias` is the stored one, or 0. For min_error, or to have
  // the errors measured, the batch must be normalized and the choices forgotten. Returns a block
  // that no choice keeps finite, if there is one.
  std::optional<std::size_t> Choose(Batch& batch, const BlockRows& blocks, float scale_bias,
                                    bool measures, const Choices& choices,
                                    OuterScales& outer) const;

 private:
  void PlanSearch();
  void StartWithOffset(Batch& batch) const;
  // Gives each block the outer scale of `operand` as its unit, times `sign`.
  void ChooseOuter(int operand, const float* targets, float bias, float sign,
                   const BlockRows& blocks, float* outer, float* units) const;

  const Geometry& geometry_;
  const BlockLayout& layout_;
  const SearchKernels& kernels_;
  int scale_;
  int offset_;
  OffsetKind offset_kind_ = OffsetKind::kNone;
  ZeroRange zeros_;
  std::array<const Levels*, kMaxOperands> levels_{};
  std::vector<Levels> wide_levels_;
  OverflowGuard guard_;

  ScaleRule rule_ = ScaleRule::kMinError;
  bool starts_from_extreme_ = false;
  std::vector<Trial> trials_;
  int num_refits_ = 0;
  std::vector<Candidate> candidates_{{}};
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_LAYOUT_FITTER_HPP_
