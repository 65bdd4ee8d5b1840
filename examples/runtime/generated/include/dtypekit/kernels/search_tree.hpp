// Makes SearchParams: asks the scalar reference where each of a codebook's values takes over.
#ifndef DTYPEKIT_KERNELS_SEARCH_TREE_HPP_
#define DTYPEKIT_KERNELS_SEARCH_TREE_HPP_

#include <cstdint>
#include <limits>
#include <type_traits>

#include "dtypekit/kernels/constants.hpp"

namespace dtypekit::internal {

template <class Float>
class SearchTree {
 public:
  using Key = std::conditional_t<sizeof(Float) == 4, std::int32_t, std::int64_t>;
  using Params = SearchParams<Float, Key>;

  // For stochastic rounding the tree finds the value below.
  static constexpr Params Make(const Format& to, const reference::Modes& modes) {
    const Codebook& codebook = *to.codebook;
    const int last = codebook.num_ranked - 1;
    Params p{};
    p.depth = BitWidth(static_cast<std::uint64_t>(last));
    for (int rank = 0; rank < Params::kRoom; ++rank) {
      p.codes[rank] = codebook.order[rank < last ? rank : last];
      p.values[rank] = rank <= last ? ValueOf(Ranked(codebook, rank)) : p.values[last];
    }
    const Rounding rounding =
        modes.rounding == Rounding::kStochastic ? Rounding::kDown : modes.rounding;
    for (int level = 0; level < p.depth; ++level) {
      for (int node = 0; node < 1 << level; ++node) {
        const int rank = (((2 * node) + 1) << (p.depth - level - 1)) - 1;
        p.tree[(1 << level) + node] = rank < last ? LastKeyAt(codebook, rank, rounding) : kMaxKey;
      }
    }
    using Limits = std::numeric_limits<Float>;
    const Float end =
        modes.overflow == Overflow::kSaturateKeepInf ? Limits::max() : Limits::infinity();
    p.lowest = modes.overflow == Overflow::kNonfinite ? p.values[0] : -end;
    p.highest = modes.overflow == Overflow::kNonfinite ? p.values[last] : end;
    p.other_code = static_cast<Key>(reference::Encode({Exact::Class::kNan}, to, modes).bits);
    return p;
  }

 private:
  static constexpr Format kFormat = sizeof(Float) == 4 ? kFloat32 : kFloat64;
  static constexpr Key kMaxKey = std::numeric_limits<Key>::max();

  // From bits to keys, and back.
  static constexpr Key Flipped(Key x) { return x < 0 ? x ^ kMaxKey : x; }
  static constexpr Key BitsOf(const Exact& value) {
    return static_cast<Key>(reference::Encode(value, kFormat).bits);
  }
  static constexpr Float ValueOf(const Exact& value) {
    return __builtin_bit_cast(Float, BitsOf(value));
  }
  static constexpr Exact Ranked(const Codebook& codebook, int rank) {
    return detail::DecodeFloat32(codebook.Ranked(rank));
  }

  // The change comes next to one of the two values, or to their midpoint.
  static constexpr Key LastKeyAt(const Codebook& codebook, int rank, Rounding rounding) {
    const Exact low = Ranked(codebook, rank);
    const Exact high = Ranked(codebook, rank + 1);
    const Key first = Flipped(BitsOf(low));
    const Key middle = Flipped(BitsOf(reference::Between(low, high, 0x8000)));
    const Key end = Flipped(BitsOf(high));
    const Key keys[] = {first + 1, first + 2, middle - 1, middle, middle + 1, end - 1};
    for (const Key key : keys) {
      if (key <= first || key >= end) continue;
      const Exact value = Decode(kFormat, static_cast<std::uint64_t>(Flipped(key)));
      // A zero whose sign the codebook lacks is its other zero.
      const bool is_up = value.IsZero() && (low.IsZero() || high.IsZero())
                             ? high.IsZero()
                             : reference::RoundsUp(value, codebook, rank, rounding, 0);
      if (is_up) return key - 1;
    }
    return end - 1;
  }
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_SEARCH_TREE_HPP_
