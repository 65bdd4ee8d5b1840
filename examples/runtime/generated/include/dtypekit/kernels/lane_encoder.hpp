// Makes the tables of LaneEncodeParams. Compilers run this for generated kernels and limit its
// work, so it looks only at the places where the code changes.
#ifndef DTYPEKIT_KERNELS_LANE_ENCODER_HPP_
#define DTYPEKIT_KERNELS_LANE_ENCODER_HPP_

#include <cstdint>
#include <optional>

#include "dtypekit/kernels/lane_tables.hpp"

namespace dtypekit::internal {

// The codes of one sign, by *position*: the source's exponent and 7 bits of its mantissa. If there
// are more, the last of the 7 is a sticky bit.
class Staircase {
 public:
  static constexpr int kMantissaBits = 7;
  static constexpr int kMantissas = 1 << kMantissaBits;

  constexpr Staircase(const Format& from, const Format& to, const reference::Modes& modes,
                      bool negative)
      : from_(from), to_(to), modes_(modes), sign_(negative ? from.SignMask() : 0) {
    // Rounding is monotonic, but for zero, infinity and NaN.
    const int infinity = static_cast<int>(LowBits(from.exponent_bits)) << kMantissaBits;
    codes_[0] = Convert(0);
    Note(1, Convert(1));
    Bisect(1, infinity - 1, Convert(infinity - 1));
    is_exact_ &= Convert(infinity - 1, true) == codes_[size_ - 1];
    Note(infinity, Convert(infinity));
    Note(infinity + 1, Convert(infinity + 1));
  }

  // False if the bits behind a sticky one matter.
  constexpr bool is_exact() const { return is_exact_; }

  // Steps are numbered by rising position.
  constexpr int size() const { return size_; }
  constexpr int Start(int step) const { return step < size_ ? starts_[step] : 1 << 30; }
  constexpr std::uint8_t Code(int step) const { return codes_[step]; }
  constexpr int StepAt(int position) const {
    int step = 0;
    for (int stride = 256; stride > 0; stride /= 2) {
      if (step + stride < size_ && starts_[step + stride] <= position) step += stride;
    }
    return step;
  }

 private:
  // Of the least value at a position, or of the greatest.
  constexpr std::uint8_t Convert(int position, bool greatest = false) const {
    const int hidden_bits = from_.mantissa_bits - kMantissaBits;
    const std::uint64_t reach = position % 2 == 0 ? 0 : LowBits(hidden_bits);
    const std::uint64_t bits = sign_ | (static_cast<std::uint64_t>(position) << hidden_bits);
    return static_cast<std::uint8_t>(
        reference::Convert(greatest ? bits + reach : bits - reach, from_, to_, modes_).bits);
  }

  constexpr void Note(int position, std::uint8_t code) {
    if (code == codes_[size_ - 1]) return;
    if (position % 2 == 0 && from_.mantissa_bits > kMantissaBits)
      is_exact_ &= Convert(position - 1, true) == codes_[size_ - 1];
    starts_[size_] = position;
    codes_[size_++] = code;
  }

  // All up to `low` has been noted.
  constexpr void Bisect(int low, int high, std::uint8_t high_code) {
    if (high_code == codes_[size_ - 1] || !is_exact_) return;
    if (high == low + 1) return Note(high, high_code);
    const int middle = (low + high) / 2;
    Bisect(low, middle, Convert(middle));
    Bisect(middle, high, high_code);
  }

  Format from_;
  Format to_;
  reference::Modes modes_;
  std::uint64_t sign_;
  bool is_exact_ = true;
  int size_ = 1;
  int starts_[256 + 4] = {};
  std::uint8_t codes_[256 + 4] = {};
};

// The distinct rows, each as its rises from one interval to the next, laid over each other.
class RowOverlay {
 public:
  static constexpr int kMaxRows = 128;

  constexpr explicit RowOverlay(int length) : length_(length) {}

  constexpr bool HasRoom() const {
    return (num_rows_ + 1) * length_ <= static_cast<int>(sizeof(rises_));
  }
  // Where to write a row.
  constexpr std::uint8_t* NextRow() {
    std::uint8_t* row = rises_ + (num_rows_ * length_);
    for (int i = 0; i < length_; ++i) row[i] = 0;
    return row;
  }
  // Returns the number of that row, or of an equal one.
  constexpr int KeepRow() {
    int row = 0;
    while (Compare(row, num_rows_) != 0) ++row;
    if (row == num_rows_) ++num_rows_;
    return row;
  }

  // Each time takes the row that adds least. False if they do not fit.
  constexpr bool Lay() {
    bool is_laid[kMaxRows] = {};
    for (int count = 0; count < num_rows_; ++count) {
      int next = -1;
      for (int row = 0; row < num_rows_; ++row) {
        if (is_laid[row]) continue;
        while (!Agrees(row)) ++places_[row];
        if (next < 0 || places_[row] < places_[next] ||
            (places_[row] == places_[next] && Compare(row, next) > 0)) {
          next = row;
        }
      }
      is_laid[next] = true;
      if (places_[next] + length_ > static_cast<int>(sizeof(all_))) return false;
      for (; size_ < places_[next] + length_; ++size_)
        all_[size_] = rises_[(next * length_) + size_ - places_[next]];
    }
    return true;
  }

  constexpr int size() const { return size_; }
  constexpr std::uint8_t Rise(int index) const { return all_[index]; }
  constexpr int Place(int row) const { return places_[row]; }

 private:
  constexpr int Compare(int a, int b) const {
    for (int i = 0; i < length_; ++i) {
      if (const int order = rises_[(a * length_) + i] - rises_[(b * length_) + i]) return order;
    }
    return 0;
  }

  // With as much as it covers at its place.
  constexpr bool Agrees(int row) const {
    for (int i = 0; i < length_ && places_[row] + i < size_; ++i) {
      if (all_[places_[row] + i] != rises_[(row * length_) + i]) return false;
    }
    return true;
  }

  int length_;
  int num_rows_ = 0;
  int size_ = 0;
  int places_[kMaxRows] = {};
  std::uint8_t rises_[2048] = {};
  std::uint8_t all_[sizeof(LaneEncodeParams::steps) - 1] = {};
};

constexpr std::optional<LaneSource> LaneSourceOf(const Format& from) {
  if (!from.IsIeee() || from.PaddingBits() != 0) return std::nullopt;
  if (from.width_bits == 16 && from.exponent_bits == 5) return LaneSource::kFloat16;
  if (from.exponent_bits != 8 || from.width_bits < 16) return std::nullopt;
  return from.width_bits == 16 ? LaneSource::kBfloat16 : LaneSource::kFloat32;
}

// The binades that get an entry, each as twice its exponent field plus its sign.
struct Binades {
  int size = 0;
  int entries[512] = {};
};

// Neighbouring pairs of binades in which nothing changes share their entries.
constexpr Binades ChooseBinades(const Staircase (&stairs)[2], LaneSource source,
                                LaneEncodeParams& p) {
  Binades binades;
  if (source == LaneSource::kFloat16) {
    for (; binades.size < 64; ++binades.size)
      binades.entries[binades.size] = (2 * (binades.size % 32)) + (binades.size / 32);
    return binades;
  }
  constexpr int kPair = 2 * Staircase::kMantissas;
  for (int pair = 0; pair < 128; ++pair) {
    const auto is_level = [&](const Staircase& side) {
      return side.Start(side.StepAt((pair - 1) * kPair) + 1) >= (pair + 1) * kPair;
    };
    if (pair == 0 || !is_level(stairs[0]) || !is_level(stairs[1])) {
      for (int i = 0; i < 4; ++i)
        binades.entries[binades.size++] = (4 * pair) + (2 * (i % 2)) + (i / 2);
    }
    p.binade_pairs[pair] = static_cast<std::uint8_t>(binades.size - 4);
  }
  return binades;
}

// Empty if the tables would be too long, or the rounding needs more bits of the mantissa.
constexpr std::optional<LaneEncodeTables> MakeLaneEncodeTables(const Format& from, const Format& to,
                                                               const reference::Modes& modes) {
  constexpr int kMantissas = Staircase::kMantissas;
  const std::optional<LaneSource> source = LaneSourceOf(from);
  if (!source || to.width_bits > 8 || modes.rounding == Rounding::kStochastic ||
      modes.overflow == Overflow::kWrap) {
    return std::nullopt;
  }
  const Staircase stairs[2] = {{from, to, modes, false}, {from, to, modes, true}};
  if (!stairs[0].is_exact() || !stairs[1].is_exact()) return std::nullopt;
  LaneEncodeParams p{};
  const Binades binades = ChooseBinades(stairs, *source, p);
  if (binades.size > RowOverlay::kMaxRows) return std::nullopt;

  int interval_of[kMantissas] = {};
  for (const Staircase& side : stairs) {
    for (int step = 0; step < side.size(); ++step) interval_of[side.Start(step) % kMantissas] = 1;
  }
  interval_of[0] = 0;
  for (int i = 1; i < kMantissas; ++i) {
    interval_of[i] += interval_of[i - 1];
    // The kernel leaves a float16's top two bits of the mantissa at the bottom.
    const int index = source == LaneSource::kFloat16 ? (i % 32 * 4) + (i / 32) : i;
    p.intervals[index] = static_cast<std::uint8_t>(interval_of[i]);
  }

  RowOverlay overlay(interval_of[kMantissas - 1]);
  for (int j = 0; j < binades.size; ++j) {
    const Staircase& side = stairs[binades.entries[j] % 2];
    const int start = binades.entries[j] / 2 * kMantissas;
    if (!overlay.HasRoom()) return std::nullopt;
    std::uint8_t* row = overlay.NextRow();
    int step = side.StepAt(start);
    p.bases[j] = side.Code(step);
    for (++step; side.Start(step) < start + kMantissas; ++step) {
      row[interval_of[side.Start(step) - start] - 1] =
          static_cast<std::uint8_t>(side.Code(step) - side.Code(step - 1));
    }
    p.rows[j] = static_cast<std::uint8_t>(overlay.KeepRow());
  }
  if (!overlay.Lay()) return std::nullopt;
  for (int i = 0; i < overlay.size(); ++i)
    p.steps[i + 1] = static_cast<std::uint8_t>(p.steps[i] + overlay.Rise(i));
  for (int j = 0; j < binades.size; ++j) {
    p.rows[j] = static_cast<std::uint8_t>(overlay.Place(p.rows[j]));
    p.bases[j] = static_cast<std::uint8_t>(p.bases[j] - p.steps[p.rows[j]]);
  }
  const auto entries = [](int size) { return size <= 64 ? 64 : size <= 128 ? 128 : 256; };
  return LaneEncodeTables{p, {*source, entries(binades.size), entries(overlay.size() + 1)}};
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_LANE_ENCODER_HPP_
