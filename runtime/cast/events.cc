#include "cast/events.hpp"

#include <algorithm>
#include <utility>

namespace dtypekit::internal {
namespace {

using reference::Event;

void Append(std::vector<CodeRange>& ranges, std::uint64_t first, std::uint64_t last) {
  if (!ranges.empty() && ranges.back().first + ranges.back().width + 1 == first) {
    ranges.back().width = last - ranges.back().first;
  } else {
    ranges.push_back({first, last - first});
  }
}

// The first codes of stretches within which an event, once it has ended, does not come back:
// rounding is monotonic, so only the special values and the change of sign break that.
std::vector<std::uint64_t> Stretches(const Format& from) {
  if (!from.IsFloat()) {
    if (from.MinMagnitude() <= 1) return {0, 1};
    return {0, 1, from.MinMagnitude()};
  }
  std::vector<std::uint64_t> starts;
  for (const std::uint64_t sign : {std::uint64_t{0}, from.SignMask()}) {
    for (const std::uint64_t code :
         {std::uint64_t{0}, std::uint64_t{1}, from.InfinityCode(), from.InfinityCode() + 1}) {
      if (code <= from.MagnitudeMask()) starts.push_back((sign | code) << from.PaddingBits());
    }
  }
  std::ranges::sort(starts);
  starts.erase(std::ranges::unique(starts).begin(), starts.end());
  return starts;
}

// Makes one range of two that differ only in sign, which halves the counting.
void JoinSigns(const Format& from, std::vector<CodeRange>& ranges) {
  if (!from.IsFloat() || !from.is_signed || ranges.size() != 2) return;
  const std::uint64_t sign = from.SignMask() << from.PaddingBits();
  if (ranges[1].first == ranges[0].first + sign && ranges[1].width == ranges[0].width)
    ranges = {{ranges[0].first, ranges[0].width, sign - 1}};
}

// The top 16 bits of a float grow with its magnitude, and most data stays far below any suspect.
std::optional<Bits> Screen(const Format& from, const Format& to,
                           const std::vector<CodeRange>& suspects) {
  if (!from.IsFloat() || from.width_bits < 16) return std::nullopt;
  const int shift = from.width_bits - 16;
  const std::uint64_t mask = from.is_signed && to.is_signed ? 0x7FFF : 0xFFFF;
  Bits screen{0, mask};
  for (const CodeRange& range : suspects) {
    const std::uint64_t first = range.first >> shift;
    if ((first ^ ((range.first + range.width) >> shift)) > mask) return std::nullopt;
    screen.second = std::min(screen.second, first & mask);
  }
  for (int bit = shift; bit < 64; bit += from.width_bits) screen.first |= mask << bit;
  return screen.second == 0 ? std::nullopt : std::optional(screen);
}

}  // namespace

EventRanges FindEventRanges(const Format& from, const Format& to, const reference::Modes& modes) {
  EventRanges ranges;
  if (from.IsOpaque() || to.IsBool()) return ranges;
  // With the lowest and the highest random bits.
  const auto events = [&](std::uint64_t code) {
    return std::pair(
        reference::Convert(code, from, to, {modes.rounding, modes.overflow, 0}).event,
        reference::Convert(code, from, to, {modes.rounding, modes.overflow, 0xFFFF}).event);
  };
  const std::vector<std::uint64_t> starts = Stretches(from);
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const std::uint64_t end = i + 1 < starts.size() ? starts[i + 1] - 1 : LowBits(from.width_bits);
    for (std::uint64_t first = starts[i];;) {
      const auto here = events(first);
      std::uint64_t last = first;
      for (std::uint64_t above = end; last < above;) {
        const std::uint64_t middle = above - ((above - last) / 2);
        if (events(middle) == here) {
          last = middle;
        } else {
          above = middle - 1;
        }
      }
      if (here.first != here.second) {
        Append(ranges.uncertain, first, last);
      } else if (here.first == Event::kZeroed) {
        Append(ranges.zeroed, first, last);
      } else if (here.first == Event::kClipped) {
        Append(ranges.clipped, first, last);
      } else if (here.first == Event::kUnrepresentable) {
        Append(ranges.unrepresentable, first, last);
      }
      if (IsError(here.first) || IsError(here.second)) Append(ranges.suspect, first, last);
      if (last == end) break;
      first = last + 1;
    }
  }
  ranges.screen = Screen(from, to, ranges.suspect);
  for (std::vector<CodeRange>* some : {&ranges.zeroed, &ranges.clipped, &ranges.unrepresentable,
                                       &ranges.uncertain, &ranges.suspect}) {
    JoinSigns(from, *some);
  }
  return ranges;
}

}  // namespace dtypekit::internal
