// The numbers that an element, a scale or an offset can be stored as.
#ifndef DTYPEKIT_QUANTIZE_SEARCH_LEVELS_HPP_
#define DTYPEKIT_QUANTIZE_SEARCH_LEVELS_HPP_

#include <cstdint>
#include <span>

#include "dtypekit/layout.hpp"

namespace dtypekit::internal {

struct Levels {
  enum class Kind : std::uint8_t {
    kIntegers,
    kFloats,      // with subnormals, and far within float32's range
    kWideFloats,  // rounded as if all were normal
    kSixteen,     // a table of up to 16
    kTable,
  };

  // The number of each code. Codes whose numbers are not finite, or not new, are never chosen.
  static Levels OfCodes(std::span<const float> numbers);
  // Of an integer of up to 16 bits, or of a float. These have no codes.
  static Levels OfFormat(const Format& format);

  // The largest magnitude that both signs reach.
  float Reach() const { return lowest < 0 && -lowest < highest ? -lowest : highest; }
  // The end that lies further from 0, and the other one.
  float FarEnd() const { return -lowest >= highest ? lowest : highest; }
  float NearEnd() const { return -lowest >= highest ? highest : lowest; }

  Kind kind = Kind::kIntegers;
  float lowest = 0;
  float highest = 0;
  float smallest = 1;  // the least positive level

  // Integers: a level's code is the low bits of level + code_offset.
  std::int32_t code_offset = 0;

  int mantissa_bits = 0;
  float min_normal = 0;

  // Tables rise, and repeat their last entry. A number from thresholds[i] on is nearer to entry i
  // than to the one before.
  int size_bits = 0;
  alignas(64) float table[256] = {};
  alignas(64) float thresholds[256] = {};
  alignas(64) float codes[256] = {};
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_SEARCH_LEVELS_HPP_
