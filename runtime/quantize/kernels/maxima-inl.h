// The maxima of many short blocks at once.

#if defined(DTYPEKIT_QUANTIZE_KERNELS_MAXIMA_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_QUANTIZE_KERNELS_MAXIMA_INL_H_
#undef DTYPEKIT_QUANTIZE_KERNELS_MAXIMA_INL_H_
#else
#define DTYPEKIT_QUANTIZE_KERNELS_MAXIMA_INL_H_
#endif

#include "quantize/kernels/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

// A vector's maxima, lane by lane, are merged with its neighbours' in a tree, which transposes as
// it goes. So a block costs three operations or so, and not a reduction of its own:
//
//   a0 a1 a2 a3, b0 b1 b2 b3  ->  a02 b02 a13 b13;   that and its like for c, d  ->  a b c d
//
// T is std::int16_t for bfloat16 and std::int32_t for float32.
template <class T, Measure kMeasure>
HWY_INLINE void MaximaOfLength(const std::uint8_t* src, std::size_t length, std::size_t num_blocks,
                               std::int32_t* maxima) {
  const ShortTag<T> d;
  const ShortTag<std::int32_t> d32;
  const auto key = [&](std::size_t i) DTK_LAMBDA {
    const auto bits = LoadAt(d, src, i);
    if constexpr (kMeasure == kPositive) return bits;
    if constexpr (kMeasure == kNegated) return hn::Xor(bits, Splat(d, hwy::LimitsMin<T>()));
    return hn::And(bits, Splat(d, hwy::LimitsMax<T>()));
  };
  const std::size_t last = (length - 1) / hn::Lanes(d) * hn::Lanes(d);
  const auto in_block = hn::FirstN(d, length - last);
  const auto of_one = [&](std::size_t block) DTK_LAMBDA {
    auto largest = key((block * length) + last);
    if (length % 16 != 0) largest = hn::IfThenElseZero(in_block, largest);
    for (std::size_t i = 0; i < last; i += hn::Lanes(d)) {
      largest = hn::Max(largest, key((block * length) + i));
    }
    return largest;
  };
  const auto merge = [&](auto dw, auto a, auto b) DTK_LAMBDA {
    return hn::Max(hn::BitCast(d, hn::InterleaveLower(dw, hn::BitCast(dw, a), hn::BitCast(dw, b))),
                   hn::BitCast(d, hn::InterleaveUpper(dw, hn::BitCast(dw, a), hn::BitCast(dw, b))));
  };
  const auto of_four = [&](std::size_t block) DTK_LAMBDA {
    return merge(ShortTag<std::int64_t>(), merge(d32, of_one(block), of_one(block + 1)),
                 merge(d32, of_one(block + 2), of_one(block + 3)));
  };
  for (std::size_t block = 0; block < num_blocks; block += hn::Lanes(d32)) {
    auto largest = of_four(block);
    if constexpr (d32.MaxBlocks() == 2) {
      const auto next = of_four(block + 4);
      largest =
          hn::Max(hn::ConcatUpperLower(d, next, largest), hn::ConcatLowerUpper(d, next, largest));
    }
    auto bits = hn::BitCast(d32, largest);
    if constexpr (sizeof(T) == 2) {
      bits = hn::Max(hn::ShiftLeft<16>(bits), hn::And(bits, Splat(d32, 0xFFFF0000)));
    }
    hn::StoreU(hn::Max(bits, hn::LoadU(d32, maxima + block)), d32, maxima + block);
  }
}

template <class T, Measure kMeasure>
void BlockMaxima(const std::uint8_t* src, std::size_t length, std::size_t num_blocks,
                 std::int32_t* maxima) {
  // The lengths of the block formats unroll.
  if (length == 32) return MaximaOfLength<T, kMeasure>(src, 32, num_blocks, maxima);
  if (kMeasure == kMagnitude && length == 16)
    return MaximaOfLength<T, kMeasure>(src, 16, num_blocks, maxima);
  MaximaOfLength<T, kMeasure>(src, length, num_blocks, maxima);
}

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
