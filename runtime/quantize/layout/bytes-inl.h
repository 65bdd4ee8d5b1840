// The loops of kernels.hpp that only move bits.
#if defined(DTYPEKIT_QUANTIZE_LAYOUT_BYTES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_QUANTIZE_LAYOUT_BYTES_INL_H_
#undef DTYPEKIT_QUANTIZE_LAYOUT_BYTES_INL_H_
#else
#define DTYPEKIT_QUANTIZE_LAYOUT_BYTES_INL_H_
#endif

#include <algorithm>
#include <cstring>

#include "quantize/layout/kernels.hpp"
#include "quantize/layout/pieces-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR

// Whether one instruction shuffles all 64 bytes of a vector.
inline constexpr bool kShufflesWide = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL;

// One plane of a vector of codes, from `lane` of the step on.
template <bool kWide, class D>
HWY_INLINE hn::VFromD<D> ReadDigits(D d, const UnpackStep& step, std::size_t lane,
                                    std::uint16_t radix, const std::uint8_t* stored) {
  const hn::Repartition<std::uint8_t, D> d8;
  hn::VFromD<decltype(d8)> windows;
  if constexpr (kWide) {
    windows = hn::TableLookupLanes(hn::LoadU(d8, stored + step.wide_window),
                                   hn::IndicesFromVec(d8, hn::Load(d8, step.wide_shuffle)));
  } else {
    const auto address = [&](std::size_t i) HWY_ATTR { return stored + step.windows[i]; };
    windows = hn::TableLookupBytes(LoadPieces(d8, address, lane / 8),
                                   hn::Load(d8, step.shuffles + (2 * lane)));
  }
  return hn::MulHigh(hn::Mul(hn::BitCast(d, windows), hn::Load(d, step.multipliers + lane)),
                     hn::Set(d, radix));
}

// Takes one place in the period at a time, so that its constants stay in registers.
template <int kNumPlanes, bool kWide>
HWY_NOINLINE void UnpackPlanes(const UnpackProgram& program, const UnpackStep* HWY_RESTRICT steps,
                               const std::uint8_t* HWY_RESTRICT stored, std::size_t num_periods,
                               std::uint8_t* HWY_RESTRICT codes) {
  const KnownTag<std::uint16_t> d;
  const hn::Repartition<std::uint8_t, decltype(d)> d8;
  const hn::RebindToSigned<decltype(d)> di;
  constexpr std::size_t kLanes = hn::MaxLanes(decltype(d)());
  const std::size_t period_codes = program.period_codes;
  const std::size_t period_bytes = program.period_bytes;
  std::uint16_t radices[kNumPlanes];
  std::copy_n(program.radices, kNumPlanes, radices);
  const auto read = [&](std::size_t first, const std::uint8_t* period) HWY_ATTR {
    const UnpackStep* planes = steps + (first / UnpackStep::kNumCodes * kNumPlanes);
    const std::size_t lane = kLanes == UnpackStep::kNumCodes ? 0 : first % UnpackStep::kNumCodes;
    auto code = ReadDigits<kWide>(d, planes[kNumPlanes - 1], lane, radices[kNumPlanes - 1], period);
    HWY_UNROLL(2)
    for (int i = kNumPlanes - 2; i >= 0; --i) {
      code = hn::Add(hn::Mul(code, hn::Set(d, radices[i])),
                     ReadDigits<kWide>(d, planes[i], lane, radices[i], period));
    }
    return code;
  };
  for (std::size_t first = 0; first < period_codes; first += 2 * kLanes) {
    const std::uint8_t* period = stored;
    std::uint8_t* dst = codes + first;
    for (std::size_t i = 0; i < num_periods; ++i, period += period_bytes, dst += period_codes) {
      const auto low = read(first, period);
      const auto high = read(first + kLanes, period);
      if constexpr (kShufflesWide) {
        hn::StoreU(hn::OrderedTruncate2To(d8, low, high), d8, dst);
      } else {
        hn::StoreU(hn::OrderedDemote2To(d8, hn::BitCast(di, low), hn::BitCast(di, high)), d8, dst);
      }
    }
  }
}

inline void Unpack(const UnpackProgram& program, const std::uint8_t* stored,
                   std::size_t num_periods, std::uint8_t* codes) {
  static constexpr decltype(&UnpackPlanes<1, false>) kLoops[2][kMaxPlanes] = {
      {UnpackPlanes<1, false>, UnpackPlanes<2, false>, UnpackPlanes<3, false>},
      {UnpackPlanes<1, kShufflesWide>, UnpackPlanes<2, kShufflesWide>,
       UnpackPlanes<3, kShufflesWide>}};
  kLoops[program.has_wide_windows ? 1 : 0][program.num_planes - 1](program, program.steps.data(),
                                                                   stored, num_periods, codes);
}

#endif

inline void PackBits(int bit, const std::uint8_t* codes, std::size_t unit_codes,
                     std::size_t num_units, std::uint8_t* stored, std::size_t unit_bytes) {
  const hn::CappedTag<std::uint8_t, 16> d;
  const auto mask = hn::Set(d, static_cast<std::uint8_t>(1 << bit));
  for (; num_units > 0; --num_units, stored += unit_bytes) {
    for (std::size_t byte = 0; byte < unit_codes / 8; byte += 2, codes += 16) {
      std::uint64_t bits = 0;
      for (std::size_t i = 0; i < 16; i += hn::Lanes(d)) {
        std::uint64_t piece = 0;
        hn::StoreMaskBits(d, hn::TestBit(hn::LoadU(d, codes + i), mask),
                          reinterpret_cast<std::uint8_t*>(&piece));
        bits |= piece << i;
      }
      stored[byte] = static_cast<std::uint8_t>(bits);
      stored[byte + 1] = static_cast<std::uint8_t>(bits >> 8);
    }
  }
}

// With a constant size, each copy is one load and one store.
template <std::size_t kBytes>
HWY_INLINE void CopyPiecesOf(const std::uint8_t* src, std::size_t src_stride, std::size_t count,
                             std::uint8_t* dst, std::size_t dst_stride) {
  HWY_UNROLL(8)
  for (std::size_t i = 0; i < count; ++i)
    std::memcpy(dst + (i * dst_stride), src + (i * src_stride), kBytes);
}

inline void CopyPieces(const std::uint8_t* src, std::size_t src_stride, std::size_t piece_bytes,
                       std::size_t count, std::uint8_t* dst, std::size_t dst_stride) {
  switch (piece_bytes) {
    case 1: return CopyPiecesOf<1>(src, src_stride, count, dst, dst_stride);
    case 2: return CopyPiecesOf<2>(src, src_stride, count, dst, dst_stride);
    case 4: return CopyPiecesOf<4>(src, src_stride, count, dst, dst_stride);
    case 16: return CopyPiecesOf<16>(src, src_stride, count, dst, dst_stride);
    case 32: return CopyPiecesOf<32>(src, src_stride, count, dst, dst_stride);
    default:
      for (std::size_t i = 0; i < count; ++i)
        std::memcpy(dst + (i * dst_stride), src + (i * src_stride), piece_bytes);
  }
}

template <class T>
HWY_NOINLINE void TransposeItems(const std::uint8_t* src, std::size_t src_stride, std::size_t rows,
                                 std::size_t columns, std::uint8_t* dst, std::size_t dst_stride) {
  const auto from = [&](std::size_t row, std::size_t column) {
    return src + (row * src_stride) + (column * sizeof(T));
  };
  const auto to = [&](std::size_t row, std::size_t column) {
    return dst + (column * dst_stride) + (row * sizeof(T));
  };
  std::size_t done_rows = 0;
  std::size_t done_columns = 0;
  // The other targets cannot keep vectors in an array.
#if HWY_TARGET != HWY_SCALAR && !HWY_HAVE_SCALABLE && !HWY_TARGET_IS_SVE
  constexpr std::size_t kSide = 16 / sizeof(T);
  const hn::Full128<T> d;
  const hn::Full128<std::uint8_t> d8;
  done_rows = rows / kSide * kSide;
  done_columns = columns / kSide * kSide;
  for (std::size_t row = 0; row < done_rows; row += kSide) {
    for (std::size_t column = 0; column < done_columns; column += kSide) {
      hn::Vec128<T> v[kSide];
      HWY_UNROLL(16)
      for (std::size_t i = 0; i < kSide; ++i)
        v[i] = hn::BitCast(d, hn::LoadU(d8, from(row + i, column)));
      // Each round rotates the bits of (row, column) by one place.
      HWY_UNROLL(4)
      for (std::size_t round = 1; round < kSide; round *= 2) {
        hn::Vec128<T> next[kSide];
        HWY_UNROLL(8)
        for (std::size_t i = 0; i < kSide / 2; ++i) {
          next[2 * i] = hn::InterleaveLower(d, v[i], v[i + (kSide / 2)]);
          next[(2 * i) + 1] = hn::InterleaveUpper(d, v[i], v[i + (kSide / 2)]);
        }
        HWY_UNROLL(16)
        for (std::size_t i = 0; i < kSide; ++i) v[i] = next[i];
      }
      HWY_UNROLL(16)
      for (std::size_t i = 0; i < kSide; ++i)
        hn::StoreU(hn::BitCast(d8, v[i]), d8, to(row, column + i));
    }
  }
#endif
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = row < done_rows ? done_columns : 0; column < columns; ++column)
      std::memcpy(to(row, column), from(row, column), sizeof(T));
  }
}

inline void Transpose(const std::uint8_t* src, std::size_t src_stride, std::size_t rows,
                      std::size_t columns, std::size_t item_bytes, std::uint8_t* dst,
                      std::size_t dst_stride) {
  const auto loop = item_bytes == 1   ? TransposeItems<std::uint8_t>
                    : item_bytes == 2 ? TransposeItems<std::uint16_t>
                                      : TransposeItems<std::uint32_t>;
  loop(src, src_stride, rows, columns, dst, dst_stride);
}

}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
