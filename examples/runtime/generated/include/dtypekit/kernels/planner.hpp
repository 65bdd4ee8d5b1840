// Routes one real format to another, at run time or at compile time.
//
// Each route rounds once. Before that step, a value moves only to a format that holds it exactly,
// or is rounded to odd with bits to spare; after it, only to one that holds the result.
#ifndef DTYPEKIT_KERNELS_PLANNER_HPP_
#define DTYPEKIT_KERNELS_PLANNER_HPP_

#include <cstdint>
#include <optional>

#include "dtypekit/kernels/route.hpp"

namespace dtypekit::internal {

// The bits of which any one makes a value of `format` true. It must have a zero.
constexpr std::uint64_t NonzeroMask(const Format& format) {
  if (!format.IsFloat()) return LowBits(format.width_bits);
  return (format.MagnitudeMask() | (format.HasNegativeZero() ? 0 : format.SignMask()))
         << format.PaddingBits();
}

// The format with its padding read as mantissa, in `bits` bits.
constexpr Format Widened(Format format, int bits) {
  format.mantissa_bits += format.PaddingBits() + bits - format.width_bits;
  format.width_bits = static_cast<std::uint8_t>(bits);
  return format;
}

class Router {
 public:
  constexpr Router(const Format& source, const Format& to, const reference::Modes& modes,
                   Route& route)
      : source_(source), to_(to), modes_(modes), route_(route) {}

  constexpr void From(const Format& from) {
    if (!route_.complete) return;
    if (from.IsCodebook() || from.IsFixed()) return FromScaledOrListed(from);
    if (IsLossless(from, to_) || (from.IsIntegral() && to_.IsIntegral())) {
      modes_.rounding = Rounding::kNearestEven;  // any will do, and this has the most kernels
    }
    if (to_.IsBool() && from.has_zero) {
      route_.Add({{Op::kToBool, LaneBits(from), 8}, {NonzeroMask(from)}});
    } else if (from == to_ && !SaturatesInfinity(from)) {
      ClearUnusedBits(from);
    } else if (from.IsFloat() ? from.width_bits <= 8 : from.width_bits < 8) {
      FromNarrow(from);
    } else if (to_.IsBool()) {
      route_.complete = false;
    } else if (!from.IsFloat() && from.width_bits % 8 != 0) {
      FromOddInt(from);
    } else if (to_.IsFixed()) {
      ToFixed(from);
    } else if (to_.IsCodebook()) {
      ToCodebook(from);
    } else if (from.IsFloat()) {
      to_.IsFloat() ? FloatToFloat(from) : FloatToInt(from);
    } else {
      to_.IsFloat() ? IntToFloat(from) : IntToInt(from);
    }
  }

 private:
  constexpr bool SaturatesInfinity(const Format& from) const {
    return source_.has_infinity && from.has_infinity && modes_.overflow == Overflow::kSaturate;
  }

  constexpr Step StepFrom(const Format& from, const KernelId& id) const {
    return {id, {}, from, to_, modes_};
  }

  constexpr void ClearUnusedBits(const Format& format) {
    const std::uint64_t used = LowBits(format.width_bits) & ~LowBits(format.PaddingBits());
    const int bits = LaneBits(format);
    if (used != LowBits(bits)) route_.Add({{Op::kMask, bits, bits}, {used}});
  }

  constexpr void AccelerateDecode(const Format& from, const Format& to) {
    if (to != kFloat32 || !from.IsFloat() || from.width_bits < 8) return;
    const Format via = from.width_bits == 8 ? kFloat16 : kFloat32;
    if (MakeQuickDecodeParams(from, via))
      route_.Accelerate({{Op::kDecodeQuick, LaneBits(from), to.width_bits}, {}, from, via});
  }

  constexpr bool TryByteLanes(const Format& from) {
    if (!route_.features.has_byte_lanes) return false;
    const std::optional<LaneEncodeTables> tables = MakeLaneEncodeTables(from, to_, modes_);
    if (tables)
      route_.Add(
          StepFrom(from, {Op::kEncodeLanes, from.width_bits, 8, tables->encoding.Variant()}));
    return tables.has_value();
  }

  constexpr bool TryTable(const Format& from, const Format& to, const reference::Modes& modes,
                          int max_patches = 16) {
    if (to.width_bits > 32) return false;
    const std::optional<TableParams> table = MakeTable(from, to, modes);
    if (!table) return false;
    if (route_.features.has_byte_lanes) {
      const LaneDecoding decoding = ChooseLaneDecoding(*table, from, to);
      route_.Add({{Op::kDecodeLanes, 8, LaneBits(to), Variant(decoding)}, {}, from, to, modes});
      return true;
    }
    if (table->num_patches > max_patches) return false;
    route_.Add(
        {{Op::kTable, 8, LaneBits(to), Variant(ShapeOf(*table, from))}, {}, from, to, modes});
    if (to.IsFloat() && IsLossless(from, to)) AccelerateDecode(from, Widened(to, to.width_bits));
    return true;
  }

  constexpr void FromNarrow(const Format& from) {
    // The top half of a float16 gets there faster than through any table.
    if (from.width_bits == 8 && Widened(from, 16) == kFloat16 && to_.width_bits > 8 &&
        (to_ == kFloat16 || to_.IsInt() || to_ == kFloat64)) {
      route_.Add({{Op::kShiftUp, 8, 16}});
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
  constexpr void Widen(const Format& from) {
    for (const Format& hub : {kFloat32, kFloat64}) {
      if (from != hub && TryExactly(from, hub)) return From(hub);
    }
    route_.complete = false;
  }

  constexpr bool TryExactly(const Format& from, const Format& hub) {
    if (!IsLossless(from, hub)) return false;
    if (from.width_bits == 16 && Widened(from, 32) == hub) {
      route_.Add({{Op::kShiftUp, 16, 32}});
    } else if (from.width_bits == hub.width_bits && Widened(from, hub.width_bits) == hub) {
      ClearUnusedBits(from);
    } else if (hub == kFloat64 && from != kFloat32 && !route_.HasFused(from, hub) &&
               TryExactly(from, kFloat32)) {
      route_.AddFused(kFloat32, hub);
    } else if (route_.HasFused(from, hub)) {
      route_.AddFused(from, hub);
    } else if (MakeDecodeParams(from, hub)) {
      route_.Add({{Op::kDecode, LaneBits(from), hub.width_bits}, {}, from, hub});
      AccelerateDecode(from, hub);
    } else {
      return false;
    }
    return true;
  }

  // To an integer that does not fill its lane, from one that does.
  constexpr void FinishInt(const Format& from) {
    if (to_.width_bits % 8 == 0) return;
    if (modes_.overflow == Overflow::kWrap && !from.IsBool()) return ClearUnusedBits(to_);
    const std::uint64_t highest = to_.MaxInteger();
    const bool bool_wraps = from.IsBool() && modes_.overflow == Overflow::kWrap;
    route_.Add({{Op::kClamp, from.width_bits, from.width_bits, from.is_signed ? 1 : 0},
                {from.is_signed ? 0 - to_.MinMagnitude() : 0,
                 from.IsBool() && (highest > 0 || bool_wraps) ? 1 : highest},
                from,
                to_});
  }

  constexpr void IntToInt(const Format& from) {
    if (from.width_bits == LaneBits(to_) && to_.width_bits % 8 != 0) return FinishInt(from);
    const int bits = LaneBits(to_);
    // Values in range wrap to themselves.
    if (modes_.overflow == Overflow::kError) modes_.overflow = Overflow::kWrap;
    const bool wraps = modes_.overflow == Overflow::kWrap;
    const Format carrier = IntFormat(bits, wraps ? from.is_signed : to_.is_signed);
    if (wraps && bits < from.width_bits) {
      route_.Add({{Op::kLowPart, from.width_bits, bits}});
    } else {
      route_.AddFused(from, carrier);
    }
    FinishInt(carrier);
  }

  constexpr void FloatToInt(const Format& from) {
    const Format carrier =
        IntFormat(LaneBits(to_), to_.is_signed || modes_.overflow == Overflow::kWrap);
    const bool wraps =
        modes_.overflow == Overflow::kWrap &&
        (source_.has_infinity || Largest(source_).Binade() >= carrier.width_bits - 2);
    const bool truncates = modes_.rounding == Rounding::kTowardZero && !wraps;
    // Only a bare conversion of float32 is faster.
    if (!(truncates && from == kFloat32) && to_.width_bits < 8 && TryByteLanes(from)) return;
    if (truncates ? !route_.HasFused(from, carrier) : from != kFloat32 && from != kFloat64) {
      return Widen(from);
    }
    route_.uses_noise |= modes_.rounding == Rounding::kStochastic;
    if (route_.uses_noise && from == kFloat32 && carrier.width_bits == 8 && !wraps) {
      route_.Add({{Op::kDitherToByte, 32, 8, carrier.is_signed ? 1 : 0}});
      return FinishInt(carrier);
    }
    if (!truncates) {
      route_.Add({{Op::kRoundToInteger, from.width_bits, from.width_bits, Variant(modes_.rounding)},
                  {wraps ? carrier.width_bits : 0U}});
    }
    route_.AddFused(from, carrier);
    FinishInt(carrier);
  }

  // Fused kernels round to nearest even and overflow to infinity.
  constexpr bool TryFused(const Format& from) {
    if (to_.width_bits % 8 != 0) return false;
    const bool lossless = IsLossless(from, to_);
    const bool in_range = MagnitudeLess(Largest(from), Largest(to_)) || lossless;
    const Format carrier = lossless ? Widened(to_, to_.width_bits) : to_;
    if (modes_.rounding != Rounding::kNearestEven || !to_.IsIeee() ||
        (modes_.overflow == Overflow::kSaturateKeepInf && from.has_infinity && !in_range)) {
      return false;
    }
    if (!lossless || !from.IsFloat() || (carrier != kFloat32 && carrier != kFloat64) ||
        !TryExactly(from, carrier)) {
      if (!route_.HasFused(from, carrier)) return false;
      route_.AddFused(from, carrier);
    }
    const bool saturates =
        modes_.overflow == Overflow::kSaturate || modes_.overflow == Overflow::kSaturateKeepInf;
    if (SaturatesInfinity(from) || (saturates && !in_range)) {
      route_.Add({{Op::kReplaceInfinity, to_.width_bits, to_.width_bits},
                  {carrier.InfinityCode(), std::uint64_t{1} << to_.PaddingBits()}});
    }
    return true;
  }

  // Goes on from a float32 that is rounded to odd.
  constexpr bool TrySticky(const Format& from) {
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
    route_.Add({{Op::kSticky, from.width_bits, 32,
                 Variant(from.IsFloat()   ? StickySource::kFloat
                         : from.is_signed ? StickySource::kInt
                                          : StickySource::kUint)}});
    From(kFloat32);
    return true;
  }

  constexpr void IntToFloat(const Format& from) {
    if (TryFused(from)) return;
    if (from.width_bits == 8 && to_.width_bits <= 8 && TryTable(from, to_, modes_)) return;
    // If float32 has to round a value, either way it is out of a small target's range.
    const bool fits_float32 =
        IsLossless(from, kFloat32) || to_.MaxExponent() <= kFloat32.mantissa_bits;
    if (!fits_float32 && TrySticky(from)) return;
    if (fits_float32 || IsLossless(from, kFloat64)) {
      const Format hub = fits_float32 ? kFloat32 : kFloat64;
      route_.AddFused(from, hub);
      return From(hub);
    }
    const Rounding rounding = to_ == kFloat64 ? modes_.rounding : Rounding::kOdd;
    route_.Add({{from.is_signed ? Op::kRoundInt64 : Op::kRoundUint64, 64, 64,
                 Variant(ChooseRounder(rounding, kFloat64))},
                {},
                from,
                kFloat64,
                {rounding}});
    route_.uses_noise |= rounding == Rounding::kStochastic;
    if (to_ != kFloat64) From(kFloat64);
  }

  // In the narrowest lanes that give the exact result.
  constexpr bool TryEncode(const Format& from) {
    if (!from.IsIeee() || from.PaddingBits() != 0 || from.width_bits % 8 != 0) return false;
    const int variant = Variant(ChooseRounder(modes_.rounding, to_));
    for (const int lane_bits : {from.width_bits / 2, int{from.width_bits}}) {
      const int dst_bits = lane_bits == 64 ? 32 : LaneBits(to_);
      const auto step = [&](Op op, int its_variant) {
        return StepFrom(from, {op, from.width_bits, dst_bits, its_variant});
      };
      const Step main = step(lane_bits < from.width_bits ? Op::kEncodeTop : Op::kEncode, variant);
      if (!route_.Has(main.id) || dst_bits < to_.width_bits ||
          !MakeEncodeParams(from, lane_bits, to_, modes_)) {
        continue;
      }
      route_.Add(main);
      if (MakeEncodeNormalParams(from, to_, modes_.rounding))
        route_.Accelerate(step(Op::kEncodeNormal, variant));
      if (MakeEncodeByteParams(from, to_, modes_))
        route_.Accelerate(step(Op::kEncodeByte, variant));
      if (MakeDitherParams(from, to_, modes_)) route_.Accelerate(step(Op::kDitherToFloat, 0));
      if (MakeEncodePowerParams(from, to_, modes_)) route_.Accelerate(step(Op::kEncodePower, 0));
      if (dst_bits > LaneBits(to_)) route_.Add({{Op::kLowPart, dst_bits, LaneBits(to_)}});
      route_.uses_noise |= modes_.rounding == Rounding::kStochastic;
      return true;
    }
    return false;
  }

  constexpr void FromOddInt(const Format& from) {
    if (from.is_signed) {
      route_.Add({{Op::kSignExtend, 16, 16}, {from.width_bits}});
    } else {
      ClearUnusedBits(from);
    }
    From(IntFormat(16, from.is_signed));
  }

  // Goes on from a float that holds every value.
  constexpr void FromScaledOrListed(const Format& from) {
    if (from.IsFixed() && from == to_) return ClearUnusedBits(from);
    if (from.width_bits <= 8 && TryTable(from, to_, modes_, to_.width_bits <= 8 ? 16 : 4)) return;
    source_ = from.width_bits <= 16 ? kFloat32 : kFloat64;
    if (from.IsCodebook()) {
      route_.Add({{Op::kLookUp, 8, 32}, {}, from});
    } else {
      const Format units = IntFormat(from.width_bits, from.is_signed);
      Router(units, source_, {Rounding::kNearestEven, Overflow::kNonfinite}, route_).From(units);
      Scale(source_, -from.fraction_bits);
    }
    From(source_);
  }

  constexpr void Scale(const Format& hub, int exponent) {
    route_.Add(
        {{Op::kScale, hub.width_bits, hub.width_bits}, {static_cast<std::uint64_t>(exponent)}});
  }

  // A value that scaling takes to infinity is out of range, and has no low bits to wrap to.
  constexpr void ToFixed(const Format& from) {
    if (to_.width_bits <= 8 && TryByteLanes(from)) return;
    if (from == kFloat32 || from == kFloat64) {
      Scale(from, to_.fraction_bits);
      return Router(from, IntFormat(to_.width_bits, to_.is_signed), modes_, route_).From(from);
    }
    if (from.IsFloat() || from.width_bits < 64) return Widen(from);
    // Either the low bits matter, or all that float64 rounds is out of range.
    const Format next = modes_.overflow == Overflow::kWrap ? IntFormat(32, true) : kFloat64;
    next.IsInt() ? route_.Add({{Op::kLowPart, 64, 32}}) : route_.AddFused(from, next);
    ToFixed(next);
  }

  constexpr void ToCodebook(const Format& from) {
    const bool is_stochastic = modes_.rounding == Rounding::kStochastic;
    if (from == kFloat64 || (from == kFloat32 && !is_stochastic)) {
      route_.uses_noise |= is_stochastic;
      return route_.Add(
          StepFrom(from, {Op::kSearch, from.width_bits, 8,
                          Variant(is_stochastic ? Rounder::kStochastic : Rounder::kThreshold)}));
    }
    if (from.IsFloat() || from.width_bits < 64) return Widen(from);
    // All that float64 rounds must be out of range.
    route_.complete &= Largest(to_).Binade() < kFloat64.mantissa_bits &&
                       Decode(to_, LowestBits(to_)).Binade() < kFloat64.mantissa_bits;
    route_.AddFused(from, kFloat64);
    ToCodebook(kFloat64);
  }

  constexpr void FloatToFloat(const Format& from) {
    if (TryFused(from) || (from == kFloat64 && to_.width_bits <= 8 && TrySticky(from))) return;
    if (!TryByteLanes(from) && !TryEncode(from)) Widen(from);
  }

  Format source_;  // where the values started, before any hub
  Format to_;
  reference::Modes modes_;
  Route& route_;
};

// Appends the stages between padded values. The modes must be resolved. What becomes of a value
// that fails Overflow::kError is unspecified. If no kernels fit, `route` is left incomplete.
constexpr void AddConversion(const Format& from, const Format& to, reference::Modes modes,
                             Route& route) {
  if (modes.overflow == Overflow::kError && !to.CanWrap()) {
    modes.overflow = reference::Resolve(Overflow::kDefault, to);
  }
  Router(from, to, modes, route).From(from);
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_PLANNER_HPP_
