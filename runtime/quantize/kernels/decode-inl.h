// Dequantizing in one step.

#if defined(DTYPEKIT_QUANTIZE_KERNELS_DECODE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_QUANTIZE_KERNELS_DECODE_INL_H_
#undef DTYPEKIT_QUANTIZE_KERNELS_DECODE_INL_H_
#else
#define DTYPEKIT_QUANTIZE_KERNELS_DECODE_INL_H_
#endif

#include "quantize/kernels/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

template <class T>
void RescaleBytes(const std::uint8_t* src, const Cells& cells, std::size_t count,
                  std::uint8_t* dst) {
  const Tag<float> d;
  const Tag<std::int32_t> d32;
  const Cells c = cells;
  const auto rescale = [&](std::size_t i, auto zero_point, auto factor) DTK_LAMBDA {
    const auto q = hn::PromoteTo(d32, LoadAt(hn::Rebind<T, decltype(d)>(), src, i));
    StoreAt(hn::Mul(hn::ConvertTo(d, hn::Sub(q, zero_point)), factor), d, dst, i);
  };
  if (c.shift == 0) {
    for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
      rescale(i, c.zero_points == nullptr ? hn::Zero(d32) : hn::LoadU(d32, c.zero_points + i),
              hn::LoadU(d, c.factors + i));
    }
    return;
  }
  const std::size_t length = std::size_t{1} << c.shift;
  for (std::size_t first = 0; first < count; first += length) {
    const auto factor = hn::Set(d, c.factors[first >> c.shift]);
    const auto zero_point =
        hn::Set(d32, c.zero_points == nullptr ? 0 : c.zero_points[first >> c.shift]);
    const std::size_t end = std::min(first + length, count);
#pragma GCC unroll 4
    for (std::size_t i = first; i < end; i += hn::Lanes(d)) rescale(i, zero_point, factor);
  }
}

// AVX-512 permutes a row of whole results. Other targets shuffle bytes, so their rows have the
// first byte of each result, then the second, and so on.
template <std::size_t kBytes>
void FillRows(const std::uint8_t* HWY_RESTRICT results, std::size_t num_rows,
              std::uint8_t* HWY_RESTRICT rows) {
  for (std::size_t row = 0; row < num_rows * kBytes * 16; row += kBytes * 16) {
#pragma GCC unroll 1
    for (std::size_t i = 0; i < 16; ++i) {
      for (std::size_t byte = 0; byte < kBytes; ++byte) {
        const std::size_t from = row + (kBytes * i) + byte;
        rows[kIsAvx512 ? from : row + (16 * byte) + i] = results[from];
      }
    }
  }
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
template <std::size_t kBytes>
void LookUp(const NibbleTable& table, const std::uint8_t* src, const std::uint8_t* scales,
            int shift, std::size_t count, std::uint8_t* dst) {
  using T = hwy::UnsignedFromSize<kBytes>;
  const Tag<T> d;
  const hn::RepartitionToWide<Tag<T>> wide;
  const hn::FixedTag<T, 16> one_row;
  const auto row = [&](std::size_t i)
                       DTK_LAMBDA { return LoadAt(one_row, table.bytes, 16 * scales[i >> shift]); };
  // A vector of 16-bit results has two rows.
  const auto second_row = hn::And(hn::Iota(d, 0), Splat(d, 16));
#pragma GCC unroll 2
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto pairs =
        hn::PromoteTo(wide, LoadAt(hn::Rebind<std::uint8_t, decltype(wide)>(), src, i / 2));
    const auto both = hn::BitCast(d, hn::Or(pairs, hn::ShiftLeft<kBitsOf<T> - 4>(pairs)));
    const auto indices = hn::IndicesFromVec(d, hn::OrAnd(second_row, both, Splat(d, 15)));
    if constexpr (kBytes == 2) {
      StoreAt(hn::TableLookupLanes(hn::Combine(d, row(i + 16), row(i)), indices), d, dst, i);
    } else {
      StoreAt(hn::TableLookupLanes(row(i), indices), d, dst, i);
    }
  }
}
#else
// Each 128-bit block holds 16 elements, and shuffles its own scale's row of the table.
template <std::size_t kBytes>
void LookUp(const NibbleTable& table, const std::uint8_t* src, const std::uint8_t* scales,
            int shift, std::size_t count, std::uint8_t* dst) {
  const ShortTag<std::uint8_t> d;
  const ShortTag<std::uint16_t> d16;
  const hn::Half<decltype(d)> half;
  const auto row = [&](std::size_t i)
                       DTK_LAMBDA { return table.bytes + (scales[i >> shift] * kBytes * 16); };
  const auto run = [&](auto shares_row) DTK_LAMBDA {
    for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
      const auto pairs = hn::PromoteTo(d16, hn::LoadU(half, src + (i / 2)));
      const auto elements =
          hn::BitCast(d, hn::And(hn::Or(pairs, hn::ShiftLeft<4>(pairs)), Splat(d16, 0x0F0F)));
      const auto plane = [&](std::size_t byte) DTK_LAMBDA {
        if constexpr (shares_row || d.MaxBlocks() == 1) {
          return hn::TableLookupBytes(hn::LoadDup128(d, row(i) + (16 * byte)), elements);
        } else {
          return hn::TableLookupBytes(hn::Combine(d, hn::Load(half, row(i + 16) + (16 * byte)),
                                                  hn::Load(half, row(i) + (16 * byte))),
                                      elements);
        }
      };
      if constexpr (kBytes == 2) hn::StoreInterleaved2(plane(0), plane(1), d, dst + (2 * i));
      if constexpr (kBytes == 4) {
        hn::StoreInterleaved4(plane(0), plane(1), plane(2), plane(3), d, dst + (4 * i));
      }
    }
  };
  shift == 4 ? run(std::false_type()) : run(std::true_type());
}
#endif

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
