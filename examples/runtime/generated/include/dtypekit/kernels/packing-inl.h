// Moves values between a bit stream and padded lanes, within blocks of 16 bytes. A block holds 16
// values of under 8 bits, or 8 values of 9 to 15, and in the stream these start at its first byte.

#if defined(DTYPEKIT_KERNELS_PACKING_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_PACKING_INL_H_
#undef DTYPEKIT_KERNELS_PACKING_INL_H_
#else
#define DTYPEKIT_KERNELS_PACKING_INL_H_
#endif

#include <array>

#include "dtypekit/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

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
HWY_INLINE V SpreadGroups(V v) {
  const hn::DFromV<V> d;
  constexpr std::uint64_t kLow = LowGroups<kWidth, kValues>();
  return hn::OrAnd(hn::And(v, Splat(d, kLow)), hn::ShiftLeft<(8 - kWidth) * kValues>(v),
                   Splat(d, kLow << (8 * kValues)));
}

// Needs the unused bits to be 0.
template <int kWidth, int kValues, class V>
HWY_INLINE V GatherGroups(V v) {
  const V low = hn::And(v, Splat(hn::DFromV<V>(), LowGroups<kWidth, kValues>()));
  return hn::Or(low, hn::ShiftRight<(8 - kWidth) * kValues>(hn::Xor(v, low)));
}

// The bytes of the stream that a block's values take.
template <int kWidth>
constexpr std::size_t kStreamBytes = kWidth < 8 ? 2 * kWidth : kWidth;

// A shuffle of each block, where byte i comes from entry(i), or is 0 if that is negative.
template <class Entry>
constexpr std::array<std::uint8_t, 16> BlockOrder(const Entry& entry) {
  std::array<std::uint8_t, 16> order{};
  for (int i = 0; i < 16; ++i) order[i] = static_cast<std::uint8_t>(entry(i) < 0 ? 0x80 : entry(i));
  return order;
}

template <class V>
HWY_INLINE V ShuffleBlocks(V bytes, const std::array<std::uint8_t, 16>& order) {
  return hn::TableLookupBytesOr0(bytes, hn::LoadDup128(hn::DFromV<V>(), order.data()));
}

// From bytes to bytes.
template <int kWidth, class V>
HWY_INLINE V UnpackBlocks(V stream) {
  const hn::DFromV<V> d;
  if constexpr (kWidth < 8) {
    static constexpr auto kHalves =
        BlockOrder([](int i) { return i % 8 < kWidth ? (i / 8 * kWidth) + (i % 8) : -1; });
    const auto lanes =
        hn::BitCast(hn::Repartition<std::uint64_t, decltype(d)>(), ShuffleBlocks(stream, kHalves));
    return hn::BitCast(
        d, SpreadGroups<kWidth, 1>(SpreadGroups<kWidth, 2>(SpreadGroups<kWidth, 4>(lanes))));
  } else {
    // A value starts s bits into a byte and may reach into two more. Multiplying by 2^(8 - s)
    // moves those two up, and in the high half of the product the first one down.
    static constexpr auto kFirst =
        BlockOrder([](int i) { return i % 2 == 1 ? i / 2 * kWidth / 8 : -1; });
    static constexpr auto kNext =
        BlockOrder([](int i) { return (i / 2 * kWidth / 8) + 1 + (i % 2); });
    static constexpr auto kFactors =
        BlockOrder([](int i) { return (0x100 >> (i / 2 * kWidth % 8)) >> (8 * (i % 2)) & 0xFF; });
    const hn::Repartition<std::uint16_t, decltype(d)> d16;
    const auto factors = hn::BitCast(d16, hn::LoadDup128(d, kFactors.data()));
    const auto low = hn::MulHigh(hn::BitCast(d16, ShuffleBlocks(stream, kFirst)), factors);
    const auto high = hn::Mul(hn::BitCast(d16, ShuffleBlocks(stream, kNext)), factors);
    return hn::BitCast(d, hn::And(hn::Or(low, high), Splat(d16, LowBits(kWidth))));
  }
}

// Two neighbouring values of kBits bits, each in half a lane of T, become one.
template <class T, int kBits, class V>
HWY_INLINE auto JoinPairs(V v) {
  const hn::Repartition<T, hn::DFromV<V>> d;
  const auto pairs = hn::BitCast(d, v);
  return hn::BitwiseIfThenElse(Splat(d, LowBits(kBits)), pairs,
                               hn::ShiftRight<(kBitsOf<T> / 2) - kBits>(pairs));
}

// The inverse of UnpackBlocks. The unused bits must be 0.
template <int kWidth, class V>
HWY_INLINE V PackBlocks(V padded) {
  const hn::DFromV<V> d;
  const hn::Repartition<std::uint64_t, decltype(d)> d64;
  if constexpr (kWidth < 8) {
    static constexpr auto kJoined = BlockOrder([](int i) {
      return i < kWidth ? i : i < 2 * kWidth ? i - kWidth + 8 : -1;
    });
    const auto lanes = GatherGroups<kWidth, 4>(
        GatherGroups<kWidth, 2>(GatherGroups<kWidth, 1>(hn::BitCast(d64, padded))));
    return ShuffleBlocks(hn::BitCast(d, lanes), kJoined);
  } else {
    // With an odd width, the second four values start in the middle of a byte.
    static constexpr auto kFirst = BlockOrder([](int i) { return i < 8 ? i : -1; });
    static constexpr auto kSecond =
        BlockOrder([](int i) { return i >= kWidth / 2 && i < kWidth ? i - (kWidth / 2) + 8 : -1; });
    const auto fours =
        JoinPairs<std::uint64_t, 2 * kWidth>(JoinPairs<std::uint32_t, kWidth>(padded));
    return hn::Or(ShuffleBlocks(hn::BitCast(d, fours), kFirst),
                  ShuffleBlocks(hn::BitCast(d, hn::ShiftLeft<kWidth % 2 * 4>(fours)), kSecond));
  }
}

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
