// Conversions by tables, 64 values at a time with one byte to a lane. They need a permute that
// looks up 64 or 128 entries in one instruction, which AVX-512 VBMI has. lane_tables.hpp
// describes the tables.

#if defined(DTYPEKIT_KERNELS_BYTE_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_BYTE_LANES_INL_H_
#undef DTYPEKIT_KERNELS_BYTE_LANES_INL_H_
#else
#define DTYPEKIT_KERNELS_BYTE_LANES_INL_H_
#endif

#include <array>

#include "dtypekit/kernels/lane_tables.hpp"
#include "dtypekit/kernels/lanes-inl.h"

#if DTK_HAS_BYTE_LANES
HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {

using ByteTag = Tag<std::uint8_t>;
using Bytes = hn::Vec<ByteTag>;
using ByteArray = std::array<std::uint8_t, 64>;

template <class Entry>
constexpr ByteArray MakeBytes(const Entry& entry) {
  ByteArray bytes{};
  for (int i = 0; i < 64; ++i) bytes[i] = static_cast<std::uint8_t>(entry(i));
  return bytes;
}

HWY_INLINE Bytes LoadBytes(const ByteArray& bytes) { return hn::LoadU(ByteTag(), bytes.data()); }

// The permutes ignore the high bits of an index, which IndicesFromVec would assert to be 0.
HWY_INLINE auto AsIndices(Bytes index) {
  return decltype(hn::IndicesFromVec(ByteTag(), index)){index.raw};
}

HWY_INLINE Bytes Permute(Bytes table, Bytes index) {
  return hn::TableLookupLanes(table, AsIndices(index));
}

HWY_INLINE Bytes Permute(Bytes first, Bytes second, Bytes index) {
  return hn::TwoTablesLookupLanes(ByteTag(), first, second, AsIndices(index));
}

// A table of 64, 128 or 256 bytes in registers. Indices wrap around.
template <int kEntries>
class ByteTable {
 public:
  HWY_INLINE explicit ByteTable(const std::uint8_t* entries) {
#pragma GCC unroll 4
    for (int i = 0; i < kEntries / 64; ++i) parts_[i] = hn::LoadU(ByteTag(), entries + (64 * i));
  }

  HWY_INLINE Bytes operator[](Bytes index) const {
    if constexpr (kEntries == 64) {
      return Permute(parts_[0], index);
    } else if constexpr (kEntries == 128) {
      return Permute(parts_[0], parts_[1], index);
    } else {
      return AsUnsigned(hn::IfNegativeThenElse(AsSigned(index),
                                               AsSigned(Permute(parts_[2], parts_[3], index)),
                                               AsSigned(Permute(parts_[0], parts_[1], index))));
    }
  }

 private:
  Bytes parts_[kEntries / 64];
};

// Shifts without the mask that would keep the neighbouring byte's bits out.
template <int kBits>
HWY_INLINE Bytes ShiftRightLoosely(Bytes v) {
  return hn::BitCast(ByteTag(), hn::ShiftRight<kBits>(hn::BitCast(Tag<std::uint16_t>(), v)));
}

// Eight values of under 8 bits fill whole bytes of a stream, and one 64-bit lane of a vector.
struct BitStreamOrder {
  constexpr explicit BitStreamOrder(int width)
      : width_bits(width),
        spread(MakeBytes([=](int i) { return (i / 8 * width) + (i % 8); })),
        offsets(MakeBytes([=](int i) { return i % 8 * width; })),
        gather(MakeBytes([=](int i) { return (i / width * 8) + (i % width); })) {}

  int width_bits;
  ByteArray spread;   // moves each such group to its lane
  ByteArray offsets;  // of the values in a lane
  ByteArray gather;   // the inverse of `spread`
};
template <int kWidth>
inline constexpr BitStreamOrder kBitStreamOrder(kWidth);

// Moves 64 values between byte lanes and memory, where they are bytes too.
struct WholeBytes {
  int width_bits() const { return 8; }
  HWY_INLINE Bytes Load(const std::uint8_t* src, std::size_t i) const {
    return LoadAt(ByteTag(), src, i);
  }
  HWY_INLINE void Store(Bytes codes, std::uint8_t* dst, std::size_t i) const {
    StoreAt(codes, ByteTag(), dst, i);
  }
};

// The same for a bit stream.
class BitStream {
 public:
  HWY_INLINE explicit BitStream(const BitStreamOrder& order)
      : width_(order.width_bits),
        in_stream_(hn::FirstN(ByteTag(), 8 * width_)),
        spread_(LoadBytes(order.spread)),
        offsets_(LoadBytes(order.offsets)),
        gather_(LoadBytes(order.gather)) {}

  int width_bits() const { return width_; }

  // Above each value come bits of the next ones.
  HWY_INLINE Bytes Load(const std::uint8_t* src, std::size_t i) const {
    const Bytes stream = hn::MaskedLoad(in_stream_, ByteTag(), src + (i / 8 * width_));
    // Highway has this as MultiRotateRight only from version 1.3 on.
    return Bytes{_mm512_multishift_epi64_epi8(offsets_.raw, Permute(stream, spread_).raw)};
  }

  // The unused bits of `codes` must be 0.
  HWY_INLINE void Store(Bytes codes, std::uint8_t* dst, std::size_t i) const {
    const Tag<std::int16_t> d16;
    const Tag<std::int32_t> d32;
    const Tag<std::uint64_t> d64;
    const auto twos = hn::SatWidenMulPairwiseAdd(
        d16, hn::BitCast(ByteTag(), Splat(d16, 1 + (0x100 << width_))), AsSigned(codes));
    const auto fours = hn::BitCast(
        d64, hn::WidenMulPairwiseAdd(d32, twos,
                                     hn::BitCast(d16, Splat(d32, 1 + (0x10000 << (2 * width_))))));
    const auto eights = hn::BitwiseIfThenElse(Splat(d64, LowBits(4 * width_)), fours,
                                              hn::Shr(fours, Splat(d64, 32 - (4 * width_))));
    hn::BlendedStore(Permute(hn::BitCast(ByteTag(), eights), gather_), in_stream_, ByteTag(),
                     dst + (i / 8 * width_));
  }

 private:
  int width_;
  hn::Mask<ByteTag> in_stream_;
  Bytes spread_;
  Bytes offsets_;
  Bytes gather_;
};

// Stores 4-bit values in half the instructions.
struct Nibbles {
  int width_bits() const { return 4; }
  HWY_INLINE void Store(Bytes codes, std::uint8_t* dst, std::size_t i) const {
    const Tag<std::int16_t> d16;
    const hn::Half<ByteTag> half;
    const auto pairs =
        hn::SatWidenMulPairwiseAdd(d16, codes, hn::BitCast(Tag<std::int8_t>(), Splat(d16, 0x1001)));
    StoreAt(hn::TruncateTo(half, AsUnsigned(pairs)), half, dst, i / 2);
  }
};

// The top two bytes of 64 values.
struct Planes {
  Bytes low;
  Bytes high;
};

template <LaneDecoding kDecoding>
class LaneDecoder {
 public:
  HWY_INLINE explicit LaneDecoder(const TableParams& p)
      : low_(p.whole[0]),
        high_(p.whole[1]),
        exception_{hn::Set(ByteTag(), p.whole[0][0x80]), hn::Set(ByteTag(), p.whole[1][0x80])} {}

  HWY_INLINE Planes operator()(Bytes codes) const {
    const Bytes sign = Splat(ByteTag(), 0x80);
    Planes result{low_[codes], high_[codes]};
    if constexpr (kDecoding == LaneDecoding::kSigned || kDecoding == LaneDecoding::kSignedButZero) {
      result.high = hn::OrAnd(result.high, codes, sign);
    }
    if constexpr (kDecoding == LaneDecoding::kSignedButZero) {
      const auto is_exception = hn::Eq(codes, sign);
      result = {hn::IfThenElse(is_exception, exception_.low, result.low),
                hn::IfThenElse(is_exception, exception_.high, result.high)};
    }
    return result;
  }

 private:
  static constexpr int kEntries = kDecoding == LaneDecoding::kOf64    ? 64
                                  : kDecoding == LaneDecoding::kOf256 ? 256
                                                                      : 128;

  ByteTable<kEntries> low_;
  ByteTable<kEntries> high_;
  Planes exception_;
};

// Of two vectors of 16-bit values.
HWY_INLINE Planes SplitPlanes(Bytes first, Bytes second) {
  return {hn::ConcatEven(ByteTag(), second, first), hn::ConcatOdd(ByteTag(), second, first)};
}

// Reads 64 floats. A float32's low half leaves a sticky bit.
template <LaneSource kSource>
HWY_INLINE Planes LoadPlanes(const std::uint8_t* src, std::size_t i) {
  const ByteTag d;
  if constexpr (kSource != LaneSource::kFloat32) {
    return SplitPlanes(LoadAt(d, src, 2 * i), LoadAt(d, src, (2 * i) + 64));
  } else {
    static constexpr ByteArray kTops = MakeBytes([](int j) { return (j % 32 * 4) + 2 + (j / 32); });
    const Tag<std::uint32_t> d32;
    // If the low half is not 0, then either the top half or the next one is odd.
    const auto to_odd = [&](std::size_t j) DTK_LAMBDA {
      const auto x = LoadAt(d32, src, j);
      return hn::BitCast(d, hn::OrAnd(x, hn::Add(x, Splat(d32, 0xFFFF)), Splat(d32, 0x10000)));
    };
    const Bytes first = Permute(to_odd(i), to_odd(i + 16), LoadBytes(kTops));
    const Bytes second = Permute(to_odd(i + 32), to_odd(i + 48), LoadBytes(kTops));
    return {hn::ConcatLowerLower(d, second, first), hn::ConcatUpperUpper(d, second, first)};
  }
}

template <LaneSource kSource, int kBinades, int kSteps>
class LaneEncoder {
 public:
  HWY_INLINE explicit LaneEncoder(const LaneEncodeParams& p)
      : binade_pairs_(p.binade_pairs),
        intervals_(p.intervals),
        rows_(p.rows),
        bases_(p.bases),
        steps_(p.steps) {}

  HWY_INLINE Bytes operator()(const Planes& x) const {
    const ByteTag d;
    Bytes binade = x.high;
    Bytes mantissa = x.low;
    if constexpr (kSource == LaneSource::kFloat16) {
      //   high    | s x x x x x a b |     low       | c d e f g h i j |
      //   binade  | . . s x x x x x |     mantissa  | . c d e f * a b |   * is any of g to j
      binade = ShiftRightLoosely<2>(x.high);
      const Bytes sticky = hn::Or(x.low, hn::Add(hn::And(x.low, Splat(d, 7)), Splat(d, 7)));
      mantissa = hn::BitwiseIfThenElse(Splat(d, 3), x.high, ShiftRightLoosely<1>(sticky));
    } else {
      // The exponent's lowest bit lies above the mantissa, where a look-up ignores it.
      binade = hn::OrAnd(binade_pairs_[x.high], ShiftRightLoosely<7>(x.low), Splat(d, 1));
      binade = hn::OrAnd(binade, ShiftRightLoosely<6>(x.high), Splat(d, 2));
    }
    return hn::Add(bases_[binade], steps_[hn::Add(rows_[binade], intervals_[mantissa])]);
  }

 private:
  ByteTable<128> binade_pairs_;
  ByteTable<128> intervals_;
  ByteTable<kBinades> rows_;
  ByteTable<kBinades> bases_;
  ByteTable<kSteps> steps_;
};

}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // DTK_HAS_BYTE_LANES

#endif
