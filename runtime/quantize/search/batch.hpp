// Some blocks on a sheet, with the arrays that a search needs.
#ifndef DTYPEKIT_QUANTIZE_SEARCH_BATCH_HPP_
#define DTYPEKIT_QUANTIZE_SEARCH_BATCH_HPP_

#include <vector>

#include "common/scratch.hpp"
#include "dtypekit/quantize.hpp"
#include "quantize/search/kernels.hpp"

namespace dtypekit::internal {

// QuantizeOptions::importance, which repeats along the tensor.
class Importance {
 public:
  // Checks them, for a tensor with so many values and such rows.
  static Status Of(const QuantizeOptions& options, std::size_t num_values, std::size_t row_length,
                   Importance* importance);

  bool IsGiven() const { return weights_ != nullptr; }
  // Those of the values from `begin` on.
  void Read(std::size_t begin, std::size_t count, float* dst) const;

 private:
  const float* weights_ = nullptr;
  std::size_t size_ = 0;
};

class Batch {
 public:
  // For up to `max_blocks` blocks of `length` values.
  Batch(const SearchKernels& kernels, std::size_t length, std::size_t max_blocks, bool is_weighted);

  // Puts the first blocks of `src` on the sheet, and finds `lows` and `highs`. Unless their number
  // is a multiple of kSheetLanes, `src` must be `values`. Returns whether all values are finite.
  bool Spread(const float* src, std::size_t num_blocks);
  // Readies the sheet for measuring errors, with `weights` if it has them, and forgets all choices.
  // With `is_one_block`, errors can be added up across the sheet.
  void Normalize(bool is_one_block = false);
  void ForgetChoices();

  // Blocks one after the other, for the caller to fill.
  float* values;
  float* weights = nullptr;

  const float* spread_from = nullptr;
  Sheet sheet;
  float* lows;
  float* highs;
  float* weight_norms;  // what `weights` have been multiplied by
  Fits fits{};
  float* scale_units;
  float* offset_units;
  Choices choices{};

 private:
  // Brings the largest magnitude of each block to 1.
  void Rescale(float* numbers, const float* low, const float* high, bool is_one_block,
               float* factors) const;

  const SearchKernels& kernels_;
  std::size_t num_filled_ = 0;
  Scratch<float> memory_;
};

// Choices beside those of a batch.
class OtherChoices {
 public:
  explicit OtherChoices(std::size_t max_blocks);
  OtherChoices(const OtherChoices&) = delete;
  OtherChoices& operator=(const OtherChoices&) = delete;

  const Choices& choices() const { return choices_; }
  void Forget(std::size_t num_blocks) const;
  void CopyTo(const Choices& dst, std::size_t block) const {
    dst.errors[block] = choices_.errors[block];
    dst.scale_levels[block] = choices_.scale_levels[block];
    dst.offset_levels[block] = choices_.offset_levels[block];
    dst.scales[block] = choices_.scales[block];
    dst.offsets[block] = choices_.offsets[block];
  }

 private:
  std::vector<float> memory_;
  Choices choices_{};
};

// Scales to try around the one that clips nothing, which comes first, for such elements and scales.
std::vector<Candidate> RatiosToTry(const Levels& elements, const Levels& scales,
                                   std::size_t length);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_SEARCH_BATCH_HPP_
