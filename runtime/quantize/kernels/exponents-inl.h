// Scaling by powers of two, which only changes the exponent field of nearly every value.

#if defined(DTYPEKIT_QUANTIZE_KERNELS_EXPONENTS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_QUANTIZE_KERNELS_EXPONENTS_INL_H_
#undef DTYPEKIT_QUANTIZE_KERNELS_EXPONENTS_INL_H_
#else
#define DTYPEKIT_QUANTIZE_KERNELS_EXPONENTS_INL_H_
#endif

#include <algorithm>
#include <cstring>

#include "quantize/kernels/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

// Takes a run in *strips* of 32 values, each of which has one scale. T is std::int16_t for bfloat16
// and std::int32_t for float32.
template <class T>
class Strips {
 public:
  static constexpr std::size_t kLength = 32;
  static constexpr int kNanCode = 255;

  // With `sign` 1 to multiply, and -1 to divide.
  HWY_INLINE Strips(const Exponents& e, int sign, std::size_t count)
      : e_(e), size_(count / kLength) {
    std::uint8_t lowest = kNanCode;
    std::uint8_t highest = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      const std::uint8_t code = e_.shift == 5 ? e_.codes[i] : CodeOf(i);
      lowest = std::min(lowest, code);
      highest = std::max(highest, code);
      const auto high = static_cast<std::uint32_t>(sign * (code - e_.unit_code)) << 23;
      deltas_[i] = sizeof(T) == 2 ? high | (high >> 16) : high;
    }
    lowest_ = lowest;
    highest_ = highest;
  }

  // Whether adding the deltas is right for all of them.
  bool AreAllInRange() const { return lowest_ >= e_.lowest_code && highest_ <= e_.highest_code; }

  // What the scale adds to the bits of the value at `index`.
  HWY_INLINE auto DeltaAt(std::size_t index) const {
    return hn::BitCast(Tag<T>(), hn::Set(Tag<std::uint32_t>(), deltas_[index / kLength]));
  }

  // dst = change(bits, what the scale adds to them).
  template <bool kPrefetches, class Change>
  HWY_INLINE void ChangeAll(const std::uint8_t* src, std::uint8_t* dst,
                            const Change& change) const {
    const Tag<T> d;
    const std::size_t size = size_;
#pragma GCC unroll 2
    for (std::size_t strip = 0; strip < size; ++strip) {
      const auto delta = DeltaAt(strip * kLength);
      if constexpr (kPrefetches) PrefetchNextRun<sizeof(T)>(src, strip * kLength, kLength);
#pragma GCC unroll 4
      for (std::size_t j = 0; j < kLength; j += hn::Lanes(d)) {
        const std::size_t i = (strip * kLength) + j;
        StoreAt(change(LoadAt(d, src, i), delta), d, dst, i);
      }
    }
  }

  // Calls mend(index of the first value, code) for each strip on which ChangeAll is wrong, until
  // that returns false.
  template <class Mend>
  HWY_INLINE bool MendEach(const Mend& mend) const {
    if (AreAllInRange()) return true;
    for (std::size_t strip = 0; strip < size_; ++strip) {
      const int code = CodeOf(strip);
      if ((code < e_.lowest_code || code > e_.highest_code) && !mend(strip * kLength, code))
        return false;
    }
    return true;
  }

  HWY_INLINE static bool AreZeros(const std::uint8_t* src, std::size_t first) {
    const Tag<T> d;
    auto any = hn::Zero(d);
    for (std::size_t i = first; i < first + kLength; i += hn::Lanes(d))
      any = hn::Or(any, LoadAt(d, src, i));
    return hn::AllTrue(d, hn::Eq(hn::Add(any, any), hn::Zero(d)));
  }

  // Stores make(index) for one strip.
  template <class Make>
  HWY_INLINE static void Fill(std::uint8_t* dst, std::size_t first, const Make& make) {
    const Tag<T> d;
    for (std::size_t i = first; i < first + kLength; i += hn::Lanes(d)) StoreAt(make(i), d, dst, i);
  }

 private:
  std::uint8_t CodeOf(std::size_t strip) const { return e_.codes[strip >> (e_.shift - 5)]; }

  Exponents e_;
  std::size_t size_;
  int lowest_;
  int highest_;
  // For bfloat16 twice over, so that one load spreads it.
  std::uint32_t deltas_[kRun / kLength];
};

// A zero or a subnormal comes out as some other tiny number, which the caller's lowest code keeps
// below all that rounds to an element.
template <class T>
HWY_INLINE void DivideExponentsOf(const Exponents& e, const std::uint8_t* src, std::size_t count,
                                  std::uint8_t* dst) {
  const Tag<T> d;
  const Strips<T> strips(e, -1, count);
  const auto negative_zero = Splat(d, hwy::LimitsMin<T>());
  const auto without_negative_zero = [&](auto x) DTK_LAMBDA {
    return hn::IfThenZeroElse(hn::Eq(x, negative_zero), x);
  };
  if (e.drops_sign_of_zero) {
    strips.template ChangeAll<true>(src, dst, [&](auto x, auto delta) DTK_LAMBDA {
      return hn::Add(without_negative_zero(x), delta);
    });
  } else {
    strips.template ChangeAll<true>(
        src, dst, [](auto x, auto delta) DTK_LAMBDA { return hn::Add(x, delta); });
  }
  strips.MendEach([&](std::size_t first, int code) DTK_LAMBDA {
    // In two steps, since one float32 cannot hold the factor.
    const Tag<float> df;
    const int exponent = e.unit_code - code;
    const auto power = [&](int part) DTK_LAMBDA {
      return hn::BitCast(df, Splat(Tag<std::uint32_t>(), (part + 127) << 23));
    };
    const auto exactly = [&](auto bits) DTK_LAMBDA {
      return hn::Mul(hn::Mul(hn::BitCast(df, bits), power(exponent / 2)),
                     power(exponent - (exponent / 2)));
    };
    strips.Fill(dst, first, [&](std::size_t i) DTK_LAMBDA {
      if (code == strips.kNanCode) return hn::Zero(d);
      auto x = LoadAt(d, src, i);
      if (e.drops_sign_of_zero) x = without_negative_zero(x);
      if constexpr (sizeof(T) == 4) {
        return hn::BitCast(d, exactly(x));
      } else {
        const auto pairs = hn::BitCast(Tag<std::uint32_t>(), x);
        const auto even = hn::ShiftRight<16>(AsUnsigned(exactly(hn::ShiftLeft<16>(pairs))));
        return hn::OddEven(hn::BitCast(d, exactly(hn::OddEven(x, hn::Zero(d)))),
                           hn::BitCast(d, even));
      }
    });
    return true;
  });
}

inline void DivideExponents(const Exponents& e, const Values& src, std::size_t count,
                            std::uint8_t* dst) {
  src.is_bfloat16 ? DivideExponentsOf<std::int16_t>(e, src.data, count, dst)
                  : DivideExponentsOf<std::int32_t>(e, src.data, count, dst);
}

// For bfloat16. Zero, infinity and NaN stay: one more in the exponent field makes theirs 1 or 0.
template <class V>
HWY_INLINE V AddToExponents(V x, V delta) {
  const hn::DFromV<V> d;
  const auto is_normal = hn::Ne(hn::And(hn::Add(x, Splat(d, 0x80)), Splat(d, 0x7F00)), hn::Zero(d));
  return hn::MaskedAddOr(x, is_normal, x, delta);
}

inline bool MultiplyExponents(const Exponents& e, const std::uint8_t* src, std::size_t count,
                              std::uint8_t* dst) {
  const Tag<std::int16_t> d;
  const Strips<std::int16_t> strips(e, 1, count);
  strips.ChangeAll<false>(src, dst,
                          [](auto x, auto delta) DTK_LAMBDA { return AddToExponents(x, delta); });
  // Blocks of zeros have the lowest scale, and are right already.
  return strips.MendEach([&](std::size_t first, int code) DTK_LAMBDA {
    if (code != strips.kNanCode) return strips.AreZeros(src, first);
    strips.Fill(dst, first,
                [&](std::size_t) DTK_LAMBDA { return Splat(d, block_scale::kNanBits >> 16); });
    return true;
  });
}

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
