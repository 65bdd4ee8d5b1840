#include "quantize/search/levels.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <limits>
#include <map>

#include "dtypekit/block_format_info.hpp"
#include "dtypekit/value_limits.hpp"

namespace dtypekit::internal {

Levels Levels::OfCodes(std::span<const float> numbers) {
  std::map<float, int> codes;
  for (std::size_t code = 0; code < numbers.size(); ++code) {
    if (std::isfinite(numbers[code])) codes.emplace(numbers[code], code);
  }
  Levels levels;
  levels.lowest = codes.begin()->first;
  levels.highest = codes.rbegin()->first;
  if (levels.highest > 0) levels.smallest = codes.upper_bound(0)->first;
  levels.size_bits = static_cast<int>(std::bit_width(codes.size() - 1));
  const auto code_mask = static_cast<std::int32_t>(std::bit_ceil(numbers.size()) - 1);
  bool are_integers =
      std::fabs(levels.lowest) < 0x1p16F && levels.lowest == std::floor(levels.lowest);
  if (are_integers) levels.code_offset = codes.begin()->second - static_cast<int>(levels.lowest);

  int count = 0;
  for (const auto& [number, code] : codes) {
    are_integers = are_integers && number == levels.lowest + static_cast<float>(count) &&
                   ((static_cast<int>(number) + levels.code_offset) & code_mask) == code;
    levels.table[count] = number;
    levels.codes[count] = static_cast<float>(code);
    if (count > 0) levels.thresholds[count] = (number / 2) + (levels.table[count - 1] / 2);
    ++count;
  }
  std::fill(levels.table + count, std::end(levels.table), levels.highest);
  std::fill(levels.codes + count, std::end(levels.codes), levels.codes[count - 1]);
  std::fill(levels.thresholds + count, std::end(levels.thresholds),
            std::numeric_limits<float>::infinity());
  levels.kind = are_integers ? Kind::kIntegers : count <= 16 ? Kind::kSixteen : Kind::kTable;
  return levels;
}

Levels Levels::OfFormat(const Format& format) {
  const ValueLimits limits = LimitsOf(format);
  Levels levels;
  levels.lowest = static_cast<float>(std::max<double>(limits.lowest, -FLT_MAX));
  levels.highest = static_cast<float>(std::min<double>(limits.max, FLT_MAX));
  if (format.IsInt()) return levels;
  levels.smallest = static_cast<float>(std::max<double>(limits.min_positive, FLT_MIN));
  levels.min_normal = static_cast<float>(std::max<double>(limits.min_normal, levels.smallest));
  levels.mantissa_bits = std::min<int>(format.mantissa_bits, 23);
  const bool is_narrow = format.has_zero && format.mantissa_bits <= 16 &&
                         format.MaxExponent() <= kMaxElementExponent &&
                         format.MinExponent() >= -kMaxElementExponent;
  levels.kind = is_narrow ? Kind::kFloats : Kind::kWideFloats;
  return levels;
}

}  // namespace dtypekit::internal
