// Kernels between a bit stream and one value per byte.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cast/kernels/packing.cc"
#include <hwy/foreach_target.h>

#include <array>
#include <utility>

#include "cast/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
namespace {
#if HWY_TARGET == HWY_SCALAR || DTK_HAS_BYTE_LANES
void AddPackingKernels(Catalog& /*catalog*/) {}
#else

// Each 64-bit lane holds 8 values, which in the stream take kWidth bytes. Three rounds move them
// between the two forms, in groups of 4, 2 and 1:
//
//   | . . . . h g f e d c b a |  <->  | . . h g f e | . . d c b a |  <->  ...
//
// The low kValues values of each field of 2 * kValues bytes.
template <int kWidth, int kValues>
constexpr std::uint64_t LowGroups() {
  std::uint64_t mask = 0;
  for (int bit = 0; bit < 64; bit += 16 * kValues) mask |= LowBits(kWidth * kValues) << bit;
  return mask;
}

template <int kWidth, int kValues, class V>
HWY_INLINE V Spread(V v) {
  const hn::DFromV<V> d;
  constexpr std::uint64_t kLow = LowGroups<kWidth, kValues>();
  return hn::OrAnd(hn::And(v, Splat(d, kLow)), hn::ShiftLeft<(8 - kWidth) * kValues>(v),
                   Splat(d, kLow << (8 * kValues)));
}

// Needs the unused bits to be 0.
template <int kWidth, int kValues, class V>
HWY_INLINE V Gather(V v) {
  const V low = hn::And(v, Splat(hn::DFromV<V>(), LowGroups<kWidth, kValues>()));
  return hn::Or(low, hn::ShiftRight<(8 - kWidth) * kValues>(hn::Xor(v, low)));
}

using Block = hn::FixedTag<std::uint8_t, 16>;

// Moves the second group of kWidth bytes to the upper lane of a block, or back.
template <int kWidth, bool kBack>
constexpr std::array<std::uint8_t, 16> kSplitOrder = [] {
  std::array<std::uint8_t, 16> order{};
  for (int i = 0; i < 2 * kWidth; ++i) {
    const int in_lanes = i < kWidth ? i : i - kWidth + 8;
    order[kBack ? i : in_lanes] = static_cast<std::uint8_t>(kBack ? in_lanes : i);
  }
  return order;
}();

// Blocks of 16 bytes that lie `stride` apart. Scalable vectors use only one.
#if HWY_HAVE_SCALABLE || HWY_TARGET_IS_SVE
using Blocks = Block;
#else
using Blocks = Tag<std::uint8_t>;
#endif

template <class D>
HWY_INLINE hn::Vec<D> LoadBlocks(D d, const std::uint8_t* from, std::size_t stride) {
  if constexpr (D().MaxBytes() == 16) {
    return hn::LoadU(d, from);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, LoadBlocks(half, from + (stride * half.MaxBlocks()), stride),
                       LoadBlocks(half, from, stride));
  }
}

template <class D>
HWY_INLINE void StoreBlocks(hn::Vec<D> v, D d, std::uint8_t* to, std::size_t stride) {
  if constexpr (D().MaxBytes() == 16) {
    hn::StoreU(v, d, to);
  } else {
    const hn::Half<D> half;
    StoreBlocks(hn::LowerHalf(half, v), half, to, stride);
    StoreBlocks(hn::UpperHalf(half, v), half, to + (stride * half.MaxBlocks()), stride);
  }
}

// A block is longer than its values in the stream. This many values, from the start, can be
// handled in place; the last few go through a buffer.
template <int kWidth>
HWY_INLINE std::size_t NumSafe(std::size_t count) {
  constexpr std::size_t kOverrun = (((16 - (2 * kWidth)) * 8) + kWidth - 1) / kWidth;
  const std::size_t step = hn::Lanes(Blocks());
  return count > kOverrun ? (count - kOverrun) / step * step : 0;
}

template <int kWidth>
std::size_t Unpack(const Args& args) {
  const Args a = args;
  const Blocks d;
  const hn::Repartition<std::uint64_t, Blocks> d64;
  const auto order = hn::LoadDup128(d, kSplitOrder<kWidth, false>.data());
  const auto unpack = [&](const std::uint8_t* from, std::size_t begin, std::size_t end) DTK_LAMBDA {
    for (std::size_t i = begin; i < end; i += hn::Lanes(d), from += hn::Lanes(d) / 8 * kWidth) {
      const auto lanes = hn::TableLookupBytes(LoadBlocks(d, from, std::size_t{2} * kWidth), order);
      const auto spread =
          Spread<kWidth, 1>(Spread<kWidth, 2>(Spread<kWidth, 4>(hn::BitCast(d64, lanes))));
      StoreAt(hn::BitCast(d, spread), d, a.dst, i);
    }
  };
  const std::size_t safe = NumSafe<kWidth>(a.count);
  unpack(a.src, 0, safe);
  std::uint8_t rest[16 + kMaxStep + 16] = {};
  hwy::CopyBytes(a.src + (safe / 8 * kWidth), rest, (((a.count - safe) * kWidth) + 7) / 8);
  unpack(rest, safe, a.count);
  return a.count;
}

template <int kWidth>
std::size_t PackBits(const Args& args) {
  const Args a = args;
  const Blocks d;
  const hn::Repartition<std::uint64_t, Blocks> d64;
  const auto order = hn::LoadDup128(d, kSplitOrder<kWidth, true>.data());
  const auto pack = [&](std::uint8_t* to, std::size_t begin, std::size_t end) DTK_LAMBDA {
    for (std::size_t i = begin; i < end; i += hn::Lanes(d), to += hn::Lanes(d) / 8 * kWidth) {
      const auto lanes = Gather<kWidth, 4>(
          Gather<kWidth, 2>(Gather<kWidth, 1>(hn::BitCast(d64, LoadAt(d, a.src, i)))));
      StoreBlocks(hn::TableLookupBytes(hn::BitCast(d, lanes), order), d, to,
                  std::size_t{2} * kWidth);
    }
  };
  const std::size_t safe = NumSafe<kWidth>(a.count);
  pack(a.dst, 0, safe);
  std::uint8_t rest[16 + (2 * kMaxStep) + 16];
  pack(rest, safe, a.count);
  hwy::CopyBytes(rest, a.dst + (safe / 8 * kWidth), (((a.count - safe) * kWidth) + 7) / 8);
  return a.count;
}

// Nibbles are common enough for a shorter way.
std::size_t UnpackNibbles(const Args& args) {
  const Tag<std::uint8_t> d;
  const Tag<std::uint16_t> d16;
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    const auto pairs = hn::PromoteTo(d16, LoadAt(hn::Half<decltype(d)>(), src, i / 2));
    return hn::BitCast(d, hn::And(hn::Or(pairs, hn::ShiftLeft<4>(pairs)), Splat(d16, 0x0F0F)));
  });
}

std::size_t PackNibbles(const Args& args) {
  const Args a = args;
  const Tag<std::uint8_t> d;
  const Tag<std::int16_t> d16;
  const hn::Half<decltype(d)> half;
  const auto weights = hn::BitCast(Tag<std::int8_t>(), Splat(d16, 0x1001));
  const auto pairs = [&](std::size_t i) DTK_LAMBDA {
    return hn::SatWidenMulPairwiseAdd(d16, LoadAt(d, a.src, i), weights);
  };
  const std::size_t n = hn::Lanes(d);
  std::size_t i = 0;
  for (; i + n < a.count; i += 2 * n) {
    StoreAt(Unscramble<2>(Pack(d, pairs(i), pairs(i + n))), d, a.dst, i / 2);
  }
  if (i < a.count) StoreAt(hn::DemoteTo(half, pairs(i)), half, a.dst, i / 2);
  return a.count;
}

template <int... kWidths>
void AddWidths(Catalog& catalog) {
  (catalog.Add({Op::kUnpack, kWidths, 8}, Unpack<kWidths>, hn::Lanes(Blocks())), ...);
  (catalog.Add({Op::kPack, 8, kWidths}, PackBits<kWidths>, hn::Lanes(Blocks())), ...);
}

void AddPackingKernels(Catalog& catalog) {
  AddWidths<1, 2, 3, 5, 6, 7>(catalog);
  Add<std::uint8_t>(catalog, {Op::kUnpack, 4, 8}, UnpackNibbles);
  Add<std::uint8_t>(catalog, {Op::kPack, 8, 4}, PackNibbles);
}

#endif
}  // namespace
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::internal {
DTK_EXPORT_KERNELS(AddPackingKernels)
}  // namespace dtypekit::internal
#endif
