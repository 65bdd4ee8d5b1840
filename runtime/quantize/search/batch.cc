#include "quantize/search/batch.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "quantize/scheme.hpp"

namespace dtypekit::internal {
namespace {

// The least magnitude that Batch::Rescale brings to 1.
constexpr float kLeastNormalized = 0x1p-120F;

std::size_t WholeGroups(std::size_t count) { return DivideUp(count, kSheetLanes) * kSheetLanes; }

}  // namespace

Status Importance::Of(const QuantizeOptions& options, std::size_t num_values,
                      std::size_t row_length, Importance* importance) {
  const std::size_t size = options.num_importances;
  if (options.importance == nullptr && size == 0) return Status::kSuccess;
  if (options.importance == nullptr) return Refuse("importance is null");
  if (options.scale_rule != ScaleRule::kDefault && options.scale_rule != ScaleRule::kMinError) {
    return Refuse("importance goes with the scale rule min_error, not {}",
                  Name(options.scale_rule));
  }
  if (size != row_length && size != num_values) {
    return Refuse("importance has {} entries; give one for each of a row's {} values, or of all {}",
                  size, row_length, num_values);
  }
  for (std::size_t i = 0; i < size; ++i) {
    const float weight = options.importance[i];
    if (!(weight >= 0 && weight <= FLT_MAX))
      return Refuse("importance[{}] is {}; it must be finite and not negative", i, weight);
  }
  importance->weights_ = options.importance;
  importance->size_ = size;
  return Status::kSuccess;
}

void Importance::Read(std::size_t begin, std::size_t count, float* dst) const {
  for (std::size_t first = begin % size_; count > 0; first = 0) {
    const std::size_t length = std::min(count, size_ - first);
    // Where nothing counts, all counts the same.
    dst = std::transform(weights_ + first, weights_ + first + length, dst,
                         [](float weight) { return std::max(weight, kLeastNormalized); });
    count -= length;
  }
}

Batch::Batch(const SearchKernels& kernels, std::size_t length, std::size_t max_blocks,
             bool is_weighted)
    : kernels_(kernels) {
  float** const arrays[] = {
      &sheet.norms,           &lows,           &highs,           &fits.scales,
      &fits.offsets,          &fits.centres,   &scale_units,     &offset_units,
      &choices.errors,        &choices.scales, &choices.offsets, &choices.scale_levels,
      &choices.offset_levels, &weight_norms};
  // Each has a vector to spare.
  const std::size_t array_size = WholeGroups(max_blocks) + kSheetLanes;
  const std::size_t sheet_size = (WholeGroups(max_blocks) * length) + kSheetLanes;
  memory_.Reserve((std::size(arrays) * array_size) + ((is_weighted ? 4 : 2) * sheet_size));
  float* next = memory_.data();
  for (float** array : arrays) *array = std::exchange(next, next + array_size);
  std::fill(memory_.data(), next, 0);
  values = std::exchange(next, next + sheet_size);
  sheet.values = std::exchange(next, next + sheet_size);
  sheet.length = length;
  if (!is_weighted) return;
  weights = next;
  sheet.weights = next + sheet_size;
}

bool Batch::Spread(const float* src, std::size_t num_blocks) {
  spread_from = src;
  num_filled_ = num_blocks;
  sheet.num_blocks = WholeGroups(num_blocks);
  std::fill(values + (num_blocks * sheet.length), values + (sheet.num_blocks * sheet.length), 0);
  return kernels_.spread(src, sheet.length, sheet.num_blocks, sheet.values, lows, highs);
}

void Batch::Rescale(float* numbers, const float* low, const float* high, bool is_one_block,
                    float* factors) const {
  const std::size_t count = sheet.num_blocks;
  for (std::size_t i = 0; i < count; ++i)
    factors[i] = 1 / std::min(std::max(std::max(-low[i], high[i]), kLeastNormalized), 0x1p120F);
  if (is_one_block) std::fill_n(factors, count, *std::min_element(factors, factors + count));
  kernels_.multiply(numbers, sheet.length, count, factors);
}

void Batch::Normalize(bool is_one_block) {
  if (weights != nullptr) {
    // The choices are not made yet, so their arrays are free.
    float* const low = choices.scales;
    float* const high = choices.offsets;
    const std::size_t length = sheet.length;
    std::fill(weights + (num_filled_ * length), weights + (sheet.num_blocks * length), 0);
    kernels_.spread(weights, length, sheet.num_blocks, sheet.weights, low, high);
    Rescale(sheet.weights, low, high, is_one_block, weight_norms);
    // Of scales that suit the important values alike, the other values decide.
    for (std::size_t i = 0; i < sheet.num_blocks * length; ++i) sheet.weights[i] += 0x1p-30F;
  }
  Rescale(sheet.values, lows, highs, is_one_block, sheet.norms);
  ForgetChoices();
}

// NOLINTNEXTLINE(readability-make-member-function-const): it writes the arrays.
void Batch::ForgetChoices() {
  std::fill_n(choices.errors, sheet.num_blocks, std::numeric_limits<float>::infinity());
}

OtherChoices::OtherChoices(std::size_t max_blocks) : memory_(5 * WholeGroups(max_blocks)) {
  float* next = memory_.data();
  for (float** array : {&choices_.errors, &choices_.scale_levels, &choices_.offset_levels,
                        &choices_.scales, &choices_.offsets}) {
    *array = std::exchange(next, next + WholeGroups(max_blocks));
  }
}

void OtherChoices::Forget(std::size_t num_blocks) const {
  std::fill_n(choices_.errors, num_blocks, std::numeric_limits<float>::infinity());
}

std::vector<Candidate> RatiosToTry(const Levels& elements, const Levels& scales,
                                   std::size_t length) {
  std::vector<Candidate> candidates{{1}};
  // No std::pow, whose last place differs among libraries.
  const auto add = [&](float factor, int count) {
    float ratio = 1;
    for (int i = 0; i < count; ++i) candidates.push_back({ratio *= factor});
  };
  const bool are_powers_of_two =
      scales.kind == Levels::Kind::kTable
          ? scales.table[2] == 2 * scales.table[1] && scales.table[4] == 2 * scales.table[3]
          : scales.mantissa_bits == 0;
  const bool is_long = length > 256;
  const float span = elements.highest - elements.lowest;
  if (are_powers_of_two) {
    add(0.5F, is_long ? 3 : 1);
    if (scales.kind == Levels::Kind::kTable) add(2, 1);
  } else if (elements.kind != Levels::Kind::kIntegers) {
    // The levels thin out, so the largest value may do better on any of the top binade's.
    add(1.085F, 6);
    add(0.92F, is_long ? 16 : 2);
  } else {
    // Clipping pays the more, the fewer levels there are and the more values share them.
    const float factor = span < 4 ? 0.9F : span < 8 ? 0.94F : span < 16 ? 0.965F : 0.985F;
    add(factor, is_long ? 32 : 11);
  }
  return candidates;
}

}  // namespace dtypekit::internal
