// The loops that choose scales. A value is modelled as level * scale + offset.
//
// They work on a *sheet*, which has one block in each lane. No sum crosses lanes and no operation
// is fused, so the results are the same on every target.
#ifndef DTYPEKIT_QUANTIZE_SEARCH_KERNELS_HPP_
#define DTYPEKIT_QUANTIZE_SEARCH_KERNELS_HPP_

#include <cfloat>
#include <cstddef>
#include <cstdint>
#include <span>

#include "quantize/search/levels.hpp"

namespace dtypekit::internal {

inline constexpr std::size_t kSheetLanes = 16;

// Groups of 16 blocks: their first values side by side, then their second ones, and so on.
// Every array that goes with it has an entry for each block.
struct Sheet {
  float* values = nullptr;
  float* weights = nullptr;  // laid out alike, or null if all count the same
  std::size_t length = 0;
  std::size_t num_blocks = 0;  // a multiple of kSheetLanes
  // What the values have been multiplied by, so that their squares neither overflow nor vanish.
  float* norms = nullptr;
};

// A scale and an offset for each block.
struct Fits {
  float* scales;
  float* offsets;
  float* centres;  // the mean level, about which a change of scale should pivot
};

// One trial of least squares: the levels that the starting scale, over `factor`, would choose.
struct Trial {
  float factor;
  float shift = 0;  // of those levels
};

// The levels that the value 0 can be given, as far as the offset can be stored.
struct ZeroRange {
  float lowest = -FLT_MAX;
  float highest = FLT_MAX;
};

// How a block's range of values is laid over the levels.
struct RangeRule {
  float lowest_level;
  float half_span;    // of the levels
  float lowest_high;  // the range reaches at least up to this
  // And at least down to high * low_per_high + highest_low.
  float low_per_high;
  float highest_low;
};

enum class OffsetKind : std::uint8_t {
  kNone,
  kBias,  // level * unit
  kZero,  // -level * scale
};

// What can be stored: scale = level * unit + scale_bias, with a unit for each block.
struct Storable {
  const Levels* elements;
  const Levels* scale_levels;
  const float* scale_units;
  float scale_bias = 0;
  OffsetKind offset_kind = OffsetKind::kNone;
  const Levels* offset_levels = nullptr;
  const float* offset_units = nullptr;
};

// A storable neighbour of a fit. Steps count levels, and so suit integers.
struct Candidate {
  float ratio = 1;
  float scale_steps = 0;
  float offset_steps = 0;
};

// The best candidate of each block so far.
struct Choices {
  float* errors;
  float* scale_levels;
  float* offset_levels;
  float* scales;
  float* offsets;
};

enum class Ties : std::uint8_t { kEven, kUp };

struct SearchKernels {
  // From blocks one after the other, with a vector to spare after them. Also gives each block's
  // lowest and highest value, and returns whether all are finite.
  bool (*spread)(const float* src, std::size_t length, std::size_t num_blocks, float* sheet,
                 float* lows, float* highs);
  // Multiplies each block by its factor.
  void (*multiply)(float* sheet, std::size_t length, std::size_t num_blocks, const float* factors);
  // Sets the scales and offsets with which each range fills the levels.
  void (*fill_levels)(const RangeRule& rule, const float* lows, const float* highs,
                      std::size_t num_blocks, const Fits& fits);
  // Replaces each fit by the best of its trials, and then refits that `num_refits` times. Without
  // an offset, the offsets stay 0.
  void (*fit)(const Sheet& sheet, const Levels& elements, std::span<const Trial> trials,
              int num_refits, bool has_offset, ZeroRange zeros, const Fits& fits);
  // Keeps each candidate that has less error. Given no sheet's values, it takes the first one.
  // Returns a bound on every product and sum that decoding the choices forms.
  float (*choose)(const Sheet& sheet, const Storable& storable, const Fits& fits,
                  std::span<const Candidate> candidates, const Choices& choices);
  // Turns scales into reciprocals. Where there is none, both it and the offset become 0.
  void (*invert)(float* scales, float* offsets, std::size_t count);
  // The nearest levels, in place. `count` is rounded up to whole vectors.
  void (*round)(const Levels& levels, float* numbers, std::size_t count);
  // The code of each (value - offset) * reciprocal, for blocks one after the other. It reads and
  // writes up to a vector past them. Bits above a code's width may be set. An offset must be 0
  // where its reciprocal is. `ties` is for integers.
  void (*encode)(const Levels& levels, Ties ties, const float* src, std::size_t length,
                 std::size_t num_blocks, const float* reciprocals, const float* offsets,
                 std::uint8_t* codes);
  // How many of `count` such quotients lie further beyond the outermost levels than rounding would
  // move them. The last block may be short, and one with a reciprocal of 0 has none.
  std::size_t (*count_clipped)(const Levels& levels, const float* src, std::size_t length,
                               std::size_t count, const float* reciprocals, const float* offsets);
};

// `target` is that of a Catalog.
const SearchKernels& SearchKernelsFor(std::int64_t target);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_SEARCH_KERNELS_HPP_
