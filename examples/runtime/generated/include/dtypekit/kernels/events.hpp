// Finds which source codes are zeroed, clipped or unrepresentable, so that a scan for them only
// has to compare integers.
#ifndef DTYPEKIT_KERNELS_EVENTS_HPP_
#define DTYPEKIT_KERNELS_EVENTS_HPP_

#include <cstdint>
#include <initializer_list>

#include "dtypekit/kernels/kernel.hpp"
#include "dtypekit/reference.hpp"

namespace dtypekit::internal {

struct CodeRanges {
  constexpr void Append(std::uint64_t first, std::uint64_t last) {
    if (size > 0 && ranges[size - 1].first + ranges[size - 1].width + 1 == first) {
      ranges[size - 1].width = last - ranges[size - 1].first;
    } else {
      ranges[size++] = {first, last - first};
    }
  }

  // Makes one range of two that differ only in sign, which halves the counting.
  constexpr void JoinSigns(const Format& from) {
    if (!from.IsFloat() || !from.is_signed || size != 2) return;
    const std::uint64_t sign = from.SignMask() << from.PaddingBits();
    if (ranges[1].first != ranges[0].first + sign || ranges[1].width != ranges[0].width) return;
    ranges[0].mask = sign - 1;
    size = 1;
  }

  std::size_t size = 0;
  CodeRange ranges[Codebook::kMaxSize / 2] = {};
};

// The members of EventRanges, with room for their contents.
struct FoundEvents {
  CodeRanges zeroed;
  CodeRanges clipped;
  CodeRanges unrepresentable;
  CodeRanges uncertain;
  CodeRanges suspect;
  Bits screen;
};

// The last code of the stretch that `first` lies in. Within a stretch an event, once it has ended,
// does not come back. Rounding is monotonic, so only special values, the change of sign and the
// ends of a codebook break that.
constexpr std::uint64_t EndOfStretch(const Format& from, const Format& to, std::uint64_t first) {
  if (from.IsCodebook()) return first;
  std::uint64_t last = LowBits(from.width_bits);
  const std::uint64_t unit = std::uint64_t{1} << from.PaddingBits();
  const auto stand_alone = [&](std::uint64_t code) {
    for (const std::uint64_t start : {code, code + unit}) {
      if (start > first && start - 1 < last) last = start - 1;
    }
  };
  stand_alone(0);
  if (from.IsFloat()) {
    stand_alone(from.SignMask() * unit);
    if (from.InfinityCode() <= from.MagnitudeMask()) {
      stand_alone(from.InfinityCode() * unit);
      stand_alone((from.SignMask() + from.InfinityCode()) * unit);
    }
  } else {
    stand_alone(from.MinMagnitude());
  }
  if (to.IsCodebook()) {
    for (const std::uint64_t end : {LowestBits(to), HighestBits(to)})
      stand_alone(
          reference::Convert(end, to, from, {Rounding::kTowardZero, Overflow::kSaturate}).bits);
  }
  return last;
}

// The top 16 bits of a float grow with its magnitude, and most data stays far below any suspect.
constexpr Bits FindScreen(const Format& from, const Format& to, const CodeRanges& suspects) {
  if (!from.IsFloat() || from.width_bits < 16) return {};
  const int shift = from.width_bits - 16;
  const std::uint64_t mask = from.is_signed && to.is_signed ? 0x7FFF : 0xFFFF;
  Bits screen{0, mask};
  for (std::size_t i = 0; i < suspects.size; ++i) {
    const CodeRange& range = suspects.ranges[i];
    const std::uint64_t first = range.first >> shift;
    if ((first ^ ((range.first + range.width) >> shift)) > mask) return {};
    if ((first & mask) < screen.second) screen.second = first & mask;
  }
  for (int bit = shift; bit < 64; bit += from.width_bits) screen.first |= mask << bit;
  return screen;
}

constexpr void FindEvents(const Format& from, const Format& to, const reference::Modes& modes,
                          FoundEvents& found) {
  using reference::Event;
  if (from.IsOpaque() || to.IsBool()) return;
  struct Outcome {
    Event low;  // with the lowest random bits
    Event high;
  };
  const auto outcome = [&](std::uint64_t code) {
    const Event low = reference::Convert(code, from, to, {modes.rounding, modes.overflow, 0}).event;
    if (modes.rounding != Rounding::kStochastic) return Outcome{low, low};
    return Outcome{
        low, reference::Convert(code, from, to, {modes.rounding, modes.overflow, 0xFFFF}).event};
  };
  for (std::uint64_t first = 0;;) {
    const Outcome here = outcome(first);
    const auto is_alike = [&](std::uint64_t code) {
      const Outcome there = outcome(code);
      return there.low == here.low && there.high == here.high;
    };
    std::uint64_t above = EndOfStretch(from, to, first);
    std::uint64_t last = above == first || is_alike(above) ? above : first;
    while (last < above) {
      const std::uint64_t middle = above - ((above - last) / 2);
      if (is_alike(middle)) {
        last = middle;
      } else {
        above = middle - 1;
      }
    }
    if (here.low != here.high) {
      found.uncertain.Append(first, last);
    } else if (here.low == Event::kZeroed) {
      found.zeroed.Append(first, last);
    } else if (here.low == Event::kClipped) {
      found.clipped.Append(first, last);
    } else if (here.low == Event::kUnrepresentable) {
      found.unrepresentable.Append(first, last);
    }
    if (IsError(here.low) || IsError(here.high)) found.suspect.Append(first, last);
    if (last == LowBits(from.width_bits)) break;
    first = last + 1;
  }
  found.screen = FindScreen(from, to, found.suspect);
  for (CodeRanges* some :
       {&found.zeroed, &found.clipped, &found.unrepresentable, &found.uncertain, &found.suspect})
    some->JoinSigns(from);
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_EVENTS_HPP_
