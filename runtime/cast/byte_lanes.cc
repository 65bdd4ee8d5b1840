#include "cast/byte_lanes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

namespace dtypekit::internal {
namespace {

// The kernel sees 7 bits of a mantissa. If there are more, the last of the 7 is a sticky bit.
constexpr int kMantissaBits = 7;
constexpr int kMantissas = 1 << kMantissaBits;

// The codes of one binade and sign, by mantissa.
using Staircase = std::array<std::uint8_t, kMantissas>;
// The heights of a staircase's steps, from each interval to the next.
using Rises = std::vector<std::uint8_t>;

std::optional<LaneSource> SourceOf(const Format& from) {
  if (!from.IsIeee() || from.PaddingBits() != 0) return std::nullopt;
  if (from.width_bits == 16 && from.exponent_bits == 5) return LaneSource::kFloat16;
  if (from.exponent_bits != 8) return std::nullopt;
  return from.width_bits == 16 ? LaneSource::kBfloat16 : LaneSource::kFloat32;
}

// Empty if the bits behind a sticky one matter.
std::optional<Staircase> MakeStaircase(const Format& from, const Format& to,
                                       const reference::Modes& modes, bool negative, int field) {
  const auto code = [&](std::uint64_t mantissa) {
    const std::uint64_t bits = (negative ? from.SignMask() : 0) |
                               (static_cast<std::uint64_t>(field) << from.mantissa_bits) | mantissa;
    return static_cast<std::uint8_t>(reference::Convert(bits, from, to, modes).bits);
  };
  Staircase stairs;
  // Rounding is monotonic, so this spares most binades the work. Zero alone may be out of order,
  // as the NaN of a format that has no zero.
  if (code(0) == code(1) && code(1) == code(LowBits(from.mantissa_bits))) {
    stairs.fill(code(0));
    return stairs;
  }
  const int hidden_bits = from.mantissa_bits - kMantissaBits;
  for (std::uint64_t i = 0; i < kMantissas; ++i) {
    const std::uint64_t reach = i % 2 == 0 ? 0 : LowBits(hidden_bits);
    stairs[i] = code((i << hidden_bits) - reach);
    if (reach != 0 && code((i << hidden_bits) + reach) != stairs[i]) return std::nullopt;
  }
  return stairs;
}

// Lets equal pairs of binades share their entries. `binades` has the positive ones first.
std::vector<Staircase> SharePairs(const std::vector<Staircase>& binades, LaneEncodeParams& p) {
  const std::size_t negative = binades.size() / 2;
  std::vector<Staircase> shared;
  for (std::size_t field = 0; field < negative; field += 2) {
    const std::array four = {binades[field], binades[field + 1], binades[negative + field],
                             binades[negative + field + 1]};
    std::size_t index = 0;
    while (index < shared.size() && !std::equal(four.begin(), four.end(), &shared[index]))
      index += four.size();
    if (index == shared.size()) shared.insert(shared.end(), four.begin(), four.end());
    p.binade_pairs[field / 2] = static_cast<std::uint8_t>(index);
  }
  return shared;
}

// The lowest place at which `row` agrees with as much of `all` as it covers.
std::size_t Place(const Rises& all, const Rises& row) {
  std::size_t start = 0;
  while (!std::equal(all.begin() + start, all.begin() + std::min(start + row.size(), all.size()),
                     row.begin())) {
    ++start;
  }
  return start;
}

// Lays the rows over each other where they agree, each time taking the one that adds least.
Rises Overlay(std::vector<Rises> rows) {
  std::ranges::sort(rows, std::greater());
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  Rises all;
  while (!rows.empty()) {
    const auto next =
        std::ranges::min_element(rows, {}, [&](const Rises& row) { return Place(all, row); });
    const std::size_t covered = std::min(all.size() - Place(all, *next), next->size());
    all.insert(all.end(), next->begin() + covered, next->end());
    rows.erase(next);
  }
  return all;
}

}  // namespace

LaneDecoding ChooseLaneDecoding(const TableParams& table, const Format& from, const Format& to) {
  if (from.width_bits <= 6) return LaneDecoding::kOf64;
  if (from.width_bits == 7) return LaneDecoding::kOf128;
  const auto& [low, high] = table.whole;
  const auto only_gains_sign = [&](int code) {
    return low[code + 0x80] == low[code] && high[code + 0x80] == (high[code] | 0x80);
  };
  for (int code = 1; code < 0x80; ++code) {
    if (to.width_bits <= 8 || !only_gains_sign(code)) return LaneDecoding::kOf256;
  }
  return only_gains_sign(0) ? LaneDecoding::kSigned : LaneDecoding::kSignedButZero;
}

std::string LaneEncoding::Name() const {
  return fmt::format("_e{}_{}x{}", source == LaneSource::kFloat16 ? 5 : 8, num_binades, num_steps);
}

std::optional<LaneEncodeTables> MakeLaneEncodeTables(const Format& from, const Format& to,
                                                     const reference::Modes& modes) {
  const std::optional<LaneSource> source = SourceOf(from);
  if (!source || to.width_bits > 8 || modes.rounding == Rounding::kStochastic ||
      modes.overflow == Overflow::kWrap) {
    return std::nullopt;
  }
  std::vector<Staircase> binades;
  for (const bool negative : {false, true}) {
    for (int field = 0; field < 1 << from.exponent_bits; ++field) {
      const std::optional<Staircase> stairs = MakeStaircase(from, to, modes, negative, field);
      if (!stairs) return std::nullopt;
      binades.push_back(*stairs);
    }
  }
  LaneEncodeParams p{};
  if (source != LaneSource::kFloat16) binades = SharePairs(binades, p);
  if (binades.size() > std::size(p.rows)) return std::nullopt;

  std::vector<Rises> rows(binades.size());
  for (int i = 1; i < kMantissas; ++i) {
    const auto rises = [&](const Staircase& stairs) { return stairs[i] != stairs[i - 1]; };
    if (std::ranges::any_of(binades, rises)) {
      for (std::size_t j = 0; j < rows.size(); ++j)
        rows[j].push_back(static_cast<std::uint8_t>(binades[j][i] - binades[j][i - 1]));
    }
    // The kernel leaves a float16's top two bits of the mantissa at the bottom.
    const int index = source == LaneSource::kFloat16 ? (i % 32 * 4) + (i / 32) : i;
    p.intervals[index] = static_cast<std::uint8_t>(rows[0].size());
  }
  const Rises all = Overlay(rows);
  if (all.size() >= std::size(p.steps)) return std::nullopt;
  for (std::size_t i = 0; i < all.size(); ++i)
    p.steps[i + 1] = static_cast<std::uint8_t>(p.steps[i] + all[i]);
  for (std::size_t j = 0; j < rows.size(); ++j) {
    p.rows[j] = static_cast<std::uint8_t>(Place(all, rows[j]));
    p.bases[j] = static_cast<std::uint8_t>(binades[j][0] - p.steps[p.rows[j]]);
  }
  const auto entries = [](std::size_t size) {
    return static_cast<int>(std::bit_ceil(std::max<std::size_t>(size, 64)));
  };
  return LaneEncodeTables{p, {*source, entries(rows.size()), entries(all.size() + 1)}};
}

}  // namespace dtypekit::internal
