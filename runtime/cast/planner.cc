// Each route rounds once. Before that step, a value moves only to a format that holds it exactly,
// or is rounded to odd with bits to spare; after it, only to one that holds the result.
#include "cast/planner.hpp"

#include <cmath>

#include "cast/byte_lanes.hpp"
#include "cast/constants.hpp"

namespace dtypekit::internal {
namespace {

constexpr Format kFloat16 = InfoOf(DType::kFloat16)->layout.part;
constexpr Format kBfloat16 = InfoOf(DType::kBfloat16)->layout.part;
constexpr Format kFloat32 = InfoOf(DType::kFloat32)->layout.part;
constexpr Format kFloat64 = InfoOf(DType::kFloat64)->layout.part;

constexpr Format IntFormat(int bits, bool is_signed) {
  return {Encoding::kInt, static_cast<std::uint8_t>(bits), is_signed};
}

// The format with its padding read as mantissa, in `bits` bits.
Format Widened(Format format, int bits) {
  format.mantissa_bits += format.PaddingBits() + bits - format.width_bits;
  format.width_bits = static_cast<std::uint8_t>(bits);
  return format;
}

class Router {
 public:
  Router(const Format& source, const Format& to, const reference::Modes& modes, StageList& list)
      : source_(source), to_(to), modes_(modes), list_(list) {}

  void From(const Format& from) {
    if (!list_.complete) return;
    if (IsLossless(from, to_) || (!from.IsFloat() && !to_.IsFloat())) {
      modes_.rounding = Rounding::kNearestEven;  // any will do, and this has the most kernels
    }
    if (to_.IsBool() && from.has_zero) {
      list_.Add({Op::kToBool, LaneBits(from), 8}, Bits{NonzeroMask(from)});
    } else if (from == to_ && !SaturatesInfinity(from)) {
      ClearUnusedBits(from);
    } else if (from.IsFloat() ? from.width_bits <= 8 : from.width_bits < 8) {
      FromNarrow(from);
    } else if (to_.IsBool()) {
      list_.complete = false;
    } else if (from.IsFloat()) {
      to_.IsFloat() ? FloatToFloat(from) : FloatToInt(from);
    } else {
      to_.IsFloat() ? IntToFloat(from) : IntToInt(from);
    }
  }

 private:
  bool SaturatesInfinity(const Format& from) const {
    return source_.has_infinity && from.has_infinity && modes_.overflow == Overflow::kSaturate;
  }

  void ClearUnusedBits(const Format& format) {
    if (format.width_bits < 8) {
      list_.Add({Op::kMask, 8, 8}, Bits{LowBits(format.width_bits)});
    } else if (format.IsFloat() && format.PaddingBits() != 0) {
      list_.Add({Op::kMask, format.width_bits, format.width_bits},
                Bits{~LowBits(format.PaddingBits())});
    }
  }

  void AccelerateDecode(const Format& from, const Format& to) {
    if (to != kFloat32 || !from.IsFloat()) return;
    if (const auto params =
            MakeQuickDecodeParams(from, from.width_bits == 8 ? kFloat16 : kFloat32)) {
      list_.Accelerate({Op::kDecodeQuick, from.width_bits, to.width_bits}, *params);
    }
  }

  bool HasByteLanes() const { return list_.catalog->Find({Op::kDecodeLanes, 8, 8}) != nullptr; }

  bool TryByteLanes(const Format& from) {
    if (!HasByteLanes()) return false;
    const std::optional<LaneEncodeTables> tables = MakeLaneEncodeTables(from, to_, modes_);
    if (tables)
      list_.Add({Op::kEncodeLanes, from.width_bits, 8, tables->encoding.Variant()}, tables->params);
    return tables.has_value();
  }

  bool TryTable(const Format& from, const Format& to, const reference::Modes& modes,
                int max_patches = 16) {
    if (to.width_bits > 32) return false;
    const std::optional<Table> table = MakeTable(from, to, modes);
    if (!table) return false;
    if (HasByteLanes()) {
      const LaneDecoding decoding = ChooseLaneDecoding(table->params, from, to);
      list_.Add({Op::kDecodeLanes, 8, LaneBits(to), static_cast<int>(decoding)}, table->params);
      return true;
    }
    if (table->params.num_patches > max_patches) return false;
    list_.Add({Op::kTable, 8, LaneBits(to), static_cast<int>(table->shape)}, table->params);
    if (to.IsFloat() && IsLossless(from, to)) AccelerateDecode(from, Widened(to, to.width_bits));
    return true;
  }

  void FromNarrow(const Format& from) {
    // The top half of a float16 gets there faster than through any table.
    if (from.width_bits == 8 && Widened(from, 16) == kFloat16 && to_.width_bits > 8 &&
        (to_ == kFloat16 || to_.IsInt() || to_ == kFloat64)) {
      list_.Add({Op::kShiftUp, 8, 16});
      return From(kFloat16);
    }
    // With two bytes a result and many patches, two passes are faster.
    if (TryTable(from, to_, modes_, to_.width_bits <= 8 ? 16 : 4)) return;
    if (from.IsInt() && !from.is_signed) {
      ClearUnusedBits(from);
      return From(IntFormat(8, false));
    }
    for (const Format& hub : {IntFormat(8, true), kBfloat16, kFloat16}) {
      if (IsLossless(from, hub) && TryTable(from, hub, {})) return From(hub);
    }
    Widen(from);
  }

  // Goes on from the next wider of float32 and float64 that holds `from`.
  void Widen(const Format& from) {
    for (const Format& hub : {kFloat32, kFloat64}) {
      if (from != hub && TryExactly(from, hub)) return From(hub);
    }
    list_.complete = false;
  }

  bool TryExactly(const Format& from, const Format& hub) {
    if (!IsLossless(from, hub)) return false;
    if (from.width_bits == 16 && Widened(from, 32) == hub) {
      list_.Add({Op::kShiftUp, 16, 32});
    } else if (from.width_bits == hub.width_bits && Widened(from, hub.width_bits) == hub) {
      ClearUnusedBits(from);
    } else if (hub == kFloat64 && from != kFloat32 && !list_.HasFused(from, hub) &&
               TryExactly(from, kFloat32)) {
      list_.AddFused(kFloat32, hub);
    } else if (list_.HasFused(from, hub)) {
      list_.AddFused(from, hub);
    } else if (const std::optional<DecodeParams> params = MakeDecodeParams(from, hub)) {
      list_.Add({Op::kDecode, LaneBits(from), hub.width_bits}, *params);
      AccelerateDecode(from, hub);
    } else {
      return false;
    }
    return true;
  }

  // From any format of one byte but a float.
  void FinishSubByte(const Format& from) {
    if (to_.width_bits >= 8) return;
    if (modes_.overflow == Overflow::kWrap && !from.IsBool()) return ClearUnusedBits(to_);
    const int highest = static_cast<int>(to_.MaxInteger());
    const bool bool_wraps = from.IsBool() && modes_.overflow == Overflow::kWrap;
    list_.Add({Op::kClamp, 8, 8, from.is_signed ? 1 : 0},
              ClampParams{from.is_signed ? -static_cast<int>(to_.MinMagnitude()) : 0,
                          from.IsBool() && (highest > 0 || bool_wraps) ? 1 : highest,
                          static_cast<std::uint8_t>(LowBits(to_.width_bits))});
  }

  void IntToInt(const Format& from) {
    if (from.width_bits == 8 && to_.width_bits < 8) return FinishSubByte(from);
    const int bits = LaneBits(to_);
    // Values in range wrap to themselves.
    if (modes_.overflow == Overflow::kError) modes_.overflow = Overflow::kWrap;
    const bool wraps = modes_.overflow == Overflow::kWrap;
    const Format carrier = IntFormat(bits, wraps ? from.is_signed : to_.is_signed);
    if (wraps && bits < from.width_bits) {
      list_.Add({Op::kLowPart, from.width_bits, bits});
    } else {
      list_.AddFused(from, carrier);
    }
    FinishSubByte(carrier);
  }

  void FloatToInt(const Format& from) {
    const Format carrier =
        IntFormat(LaneBits(to_), to_.is_signed || modes_.overflow == Overflow::kWrap);
    const bool wraps =
        modes_.overflow == Overflow::kWrap &&
        (source_.has_infinity || Largest(source_).Binade() >= carrier.width_bits - 2);
    const bool truncates = modes_.rounding == Rounding::kTowardZero && !wraps;
    // Only a bare conversion of float32 is faster.
    if (!(truncates && from == kFloat32) && to_.width_bits < 8 && TryByteLanes(from)) return;
    if (truncates ? !list_.HasFused(from, carrier) : from != kFloat32 && from != kFloat64) {
      return Widen(from);
    }
    list_.uses_noise |= modes_.rounding == Rounding::kStochastic;
    if (list_.uses_noise && from == kFloat32 && carrier.width_bits == 8 && !wraps) {
      list_.Add({Op::kDitherToByte, 32, 8, carrier.is_signed ? 1 : 0});
      return FinishSubByte(carrier);
    }
    if (!truncates) {
      list_.Add({Op::kRoundToInteger, from.width_bits, from.width_bits,
                 static_cast<int>(modes_.rounding)},
                WrapParams{wraps ? std::ldexp(1.0, carrier.width_bits) : 0});
    }
    list_.AddFused(from, carrier);
    FinishSubByte(carrier);
  }

  // Fused kernels round to nearest even and overflow to infinity.
  bool TryFused(const Format& from) {
    const bool lossless = IsLossless(from, to_);
    const bool in_range = MagnitudeLess(Largest(from), Largest(to_)) || lossless;
    const Format carrier = lossless ? Widened(to_, to_.width_bits) : to_;
    if (modes_.rounding != Rounding::kNearestEven || !to_.IsIeee() ||
        (modes_.overflow == Overflow::kSaturateKeepInf && from.has_infinity && !in_range)) {
      return false;
    }
    if (!lossless || !from.IsFloat() || (carrier != kFloat32 && carrier != kFloat64) ||
        !TryExactly(from, carrier)) {
      if (!list_.HasFused(from, carrier)) return false;
      list_.AddFused(from, carrier);
    }
    const bool saturates =
        modes_.overflow == Overflow::kSaturate || modes_.overflow == Overflow::kSaturateKeepInf;
    if (SaturatesInfinity(from) || (saturates && !in_range)) {
      list_.Add({Op::kReplaceInfinity, to_.width_bits, to_.width_bits},
                Bits{carrier.InfinityCode(), std::uint64_t{1} << to_.PaddingBits()});
    }
    return true;
  }

  // Goes on from a float32 that is rounded to odd.
  bool TrySticky(const Format& from) {
    if (modes_.rounding == Rounding::kStochastic || to_.mantissa_bits > kStickyMantissaBits - 2)
      return false;
    if (from.IsFloat()) {
      // What float32 loses at either end of its range must not matter.
      const bool is_nearest =
          modes_.rounding == Rounding::kNearestEven || modes_.rounding == Rounding::kNearestAway;
      if (!is_nearest || modes_.overflow == Overflow::kSaturateKeepInf || !to_.has_zero ||
          to_.MinExponent() - to_.mantissa_bits < kFloat32.MinExponent() ||
          to_.MaxExponent() > kFloat32.MaxExponent()) {
        return false;
      }
    }
    list_.Add({Op::kSticky, from.width_bits, 32,
               static_cast<int>(from.IsFloat()   ? StickySource::kFloat
                                : from.is_signed ? StickySource::kInt
                                                 : StickySource::kUint)});
    From(kFloat32);
    return true;
  }

  void IntToFloat(const Format& from) {
    if (TryFused(from)) return;
    if (from.width_bits == 8 && to_.width_bits <= 8 && TryTable(from, to_, modes_)) return;
    // If float32 has to round a value, either way it is out of a small target's range.
    const bool fits_float32 =
        IsLossless(from, kFloat32) || to_.MaxExponent() <= kFloat32.mantissa_bits;
    if (!fits_float32 && TrySticky(from)) return;
    if (fits_float32 || IsLossless(from, kFloat64)) {
      const Format hub = fits_float32 ? kFloat32 : kFloat64;
      list_.AddFused(from, hub);
      return From(hub);
    }
    const Rounding rounding = to_ == kFloat64 ? modes_.rounding : Rounding::kOdd;
    list_.Add({from.is_signed ? Op::kRoundInt64 : Op::kRoundUint64, 64, 64,
               static_cast<int>(ChooseRounder(rounding, kFloat64))},
              MakeRounderParams(rounding, kFloat64));
    list_.uses_noise |= rounding == Rounding::kStochastic;
    if (to_ != kFloat64) From(kFloat64);
  }

  // In the narrowest lanes that give the exact result.
  bool TryEncode(const Format& from) {
    if (!from.IsIeee() || from.PaddingBits() != 0) return false;
    const int variant = static_cast<int>(ChooseRounder(modes_.rounding, to_));
    const std::optional<EncodeNormalParams> quick =
        MakeEncodeNormalParams(from, to_, modes_.rounding);
    for (const int lane_bits : {from.width_bits / 2, int{from.width_bits}}) {
      const int dst_bits = lane_bits == 64 ? 32 : LaneBits(to_);
      const KernelId id{lane_bits < from.width_bits ? Op::kEncodeTop : Op::kEncode, from.width_bits,
                        dst_bits, variant};
      if (list_.catalog->Find(id) == nullptr || dst_bits < to_.width_bits) continue;
      const std::optional<EncodeParams> params = MakeEncodeParams(from, lane_bits, to_, modes_);
      if (!params) continue;
      list_.Add(id, *params);
      if (quick) list_.Accelerate({Op::kEncodeNormal, from.width_bits, dst_bits, variant}, *quick);
      if (const auto bytes = MakeEncodeByteParams(from, to_, modes_)) {
        list_.Accelerate({Op::kEncodeByte, from.width_bits, dst_bits, variant}, *bytes);
      }
      if (const auto dither = MakeDitherParams(from, to_, modes_)) {
        list_.Accelerate({Op::kDitherToFloat, from.width_bits, dst_bits}, *dither);
      }
      if (const auto powers = MakeEncodePowerParams(from, to_, modes_)) {
        list_.Accelerate({Op::kEncodePower, from.width_bits, dst_bits}, *powers);
      }
      if (dst_bits > LaneBits(to_)) list_.Add({Op::kLowPart, dst_bits, LaneBits(to_)});
      list_.uses_noise |= modes_.rounding == Rounding::kStochastic;
      return true;
    }
    return false;
  }

  void FloatToFloat(const Format& from) {
    if (TryFused(from) || (from == kFloat64 && to_.width_bits <= 8 && TrySticky(from))) return;
    if (!TryByteLanes(from) && !TryEncode(from)) Widen(from);
  }

  Format source_;  // where the values started, before any hub
  Format to_;
  reference::Modes modes_;
  StageList& list_;
};

}  // namespace

std::uint64_t NonzeroMask(const Format& format) {
  if (!format.IsFloat()) return LowBits(format.width_bits);
  return (format.MagnitudeMask() | (format.HasNegativeZero() ? 0 : format.SignMask()))
         << format.PaddingBits();
}

void Route(const Format& from, const Format& to, reference::Modes modes, StageList& stages) {
  if (modes.overflow == Overflow::kError && to.IsFloat()) {
    modes.overflow = reference::Resolve(Overflow::kDefault, to);
  }
  Router(from, to, modes, stages).From(from);
}

}  // namespace dtypekit::internal
