#include "cuda/conversion.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "quantize/rules.hpp"

namespace dtypekit::gpu {
namespace {

using internal::kFormatOf;
using reference::Modes;
using Route = Conversion::Route;

constexpr Format kFloat32 = kFormatOf<DType::kFloat32>;
constexpr Format kFloat64 = kFormatOf<DType::kFloat64>;

float PowerOfTwo(int exponent) { return std::ldexp(1.0F, exponent); }

// What reference::RoundToUnits decides, as a carry out of the fraction.
void SetIncrements(Writer& w) {
  constexpr std::uint32_t kHalf = 1U << 31;
  constexpr std::uint32_t kAny = ~0U;
  const auto set = [&](std::uint32_t positive, std::uint32_t negative, std::uint32_t parity) {
    w.increment[0] = positive;
    w.increment[1] = negative;
    w.parity = parity;
  };
  if (w.rounding == Rounding::kNearestEven) set(kHalf - 1, kHalf - 1, 1);
  if (w.rounding == Rounding::kNearestAway) set(kHalf, kHalf, 0);
  if (w.rounding == Rounding::kUp) set(kAny, 0, 0);
  if (w.rounding == Rounding::kDown) set(0, kAny, 0);
  if (w.rounding == Rounding::kOdd) set(kAny, kAny, 1);  // which wraps to 0 for an odd one
}

// PTX's cvt.rn keeps subnormals and NaN. To FP8 it exists only with .satfinite, which also
// saturates infinity.
Writer::Hardware HardwareFor(const Format& to, const Modes& modes) {
  using Hardware = Writer::Hardware;
  if (modes.rounding != Rounding::kNearestEven) return Hardware::kNone;
  if (modes.overflow == Overflow::kNonfinite) {
    if (to == kFormatOf<DType::kBfloat16>) return Hardware::kBfloat16;
    if (to == kFormatOf<DType::kFloat16>) return Hardware::kFloat16;
  } else if (modes.overflow == Overflow::kSaturate) {
    if (to == kFormatOf<DType::kFloat8E4m3fn>) return Hardware::kE4M3;
    if (to == kFormatOf<DType::kFloat8E5m2>) return Hardware::kE5M2;
  }
  return Hardware::kNone;
}

std::optional<Writer> ForFloat(Writer w, const Format& to, const Modes& modes) {
  // With two bits to spare, a value that was rounded to odd in float32 still rounds right.
  if (!to.has_zero || (to.PaddingBits() != 0 && to.width_bits < 32) || to.mantissa_bits == 0 ||
      to.mantissa_bits > kFloat32.mantissa_bits - 2 || to.MinExponent() < kFloat32.MinExponent() ||
      to.MaxExponent() > kFloat32.MaxExponent()) {
    return std::nullopt;
  }
  w.kind = Writer::Kind::kAnyFloat;
  w.hardware = HardwareFor(to, modes);
  w.shift = kFloat32.mantissa_bits - to.mantissa_bits;
  w.min_field = to.MinExponent() + kFloat32.bias;
  w.sign = to.SignMask();
  w.has_negative_zero = to.HasNegativeZero();
  w.padding = to.PaddingBits();
  const auto code = [&](const Exact& value) {
    return static_cast<std::uint32_t>(reference::EncodeFloatCode(value, to, modes).bits);
  };
  w.nan = code({Exact::Class::kNan});
  for (const bool negative : {false, true}) {
    const std::uint32_t beyond = code({Exact::Class::kFinite, negative, 1, to.MaxExponent() + 1});
    w.limit[negative] = to.MaxFiniteCode() + (Decode(to, beyond << w.padding).IsFinite() ? 0 : 1);
    w.infinity[negative] = code({Exact::Class::kInfinity, negative});
  }

  if (!to.is_signed) {
    // A negative value that does not round to 0 gives one code: 0, or 1 with NaN as its "sign".
    w.sign = code({Exact::Class::kFinite, true, 1, to.MaxExponent() + 1});
    w.limit[1] = w.sign & 1;
    return w.sign == 0 || w.limit[1] == 1 ? std::optional(w) : std::nullopt;
  }

  // Without a negative zero, the code past the largest must not be taken for one.
  const bool is_stochastic = modes.rounding == Rounding::kStochastic;
  if ((is_stochastic || modes.rounding == Rounding::kNearestEven) && to.width_bits <= 16 &&
      w.limit[0] < w.sign && to.MinExponent() <= 0 &&
      to.MaxExponent() + w.shift + 1 < kFloat32.MaxExponent()) {
    w.kind = Writer::Kind::kAdderFloat;
    w.last_place = PowerOfTwo(-to.mantissa_bits);
    w.min_normal = PowerOfTwo(to.MinExponent());
    w.shifter = PowerOfTwo(w.shift);
    w.rebias = PowerOfTwo(kFloat32.MinExponent() - to.MinExponent());
    w.top = std::bit_cast<float>(w.limit[0] << w.shift) / w.rebias;
  }
  return w;
}

std::optional<Writer> ForInt(Writer w, const Format& to, const Modes& modes) {
  if (modes.overflow == Overflow::kWrap) return std::nullopt;
  const bool truncates = modes.rounding == Rounding::kTowardZero;
  if (to.width_bits > 16) {
    w.kind = Writer::Kind::kInt32;
    return to == kFormatOf<DType::kInt32> && truncates ? std::optional(w) : std::nullopt;
  }
  w.kind = truncates ? Writer::Kind::kTruncatedInt : Writer::Kind::kAnyInt;
  if (modes.rounding == Rounding::kNearestEven) w.kind = Writer::Kind::kNearestInt;
  // Integers are the subnormals of a format as precise as float32.
  w.min_field = kFloat32.bias + kFloat32.mantissa_bits;
  w.lowest = -static_cast<std::int32_t>(to.MinMagnitude());
  w.highest = static_cast<std::int32_t>(to.MaxInteger());
  w.mask = LowBits(to.width_bits);
  return w;
}

bool KeepsBits(const Format& from, const Format& to, const Modes& modes) {
  return from == to && !to.IsBool() &&
         (!to.IsFloat() ||
          (to.PaddingBits() == 0 && !(to.has_infinity && modes.overflow == Overflow::kSaturate)));
}

Conversion Clamping(Conversion c) {
  c.route = Route::kClamp;
  c.reader.is_signed = c.from.is_signed;
  const bool wraps = c.modes.overflow == Overflow::kWrap;
  const Format& bounds = wraps ? c.from : c.to;
  c.lowest = static_cast<std::int64_t>(0 - std::min(c.from.MinMagnitude(), bounds.MinMagnitude()));
  c.highest = std::min(c.from.MaxInteger(), bounds.MaxInteger());
  return c;
}

// Whether float32 in between changes nothing. It may set the reader to round to odd.
bool PassesThroughFloat32(Conversion& c) {
  if (IsLossless(c.from, kFloat32)) return true;
  if (c.writer.kind == Writer::Kind::kFloat32) return c.modes.rounding == Rounding::kNearestEven;
  c.reader.to_odd = true;
  return c.writer.kind != Writer::Kind::kInt32 && c.modes.rounding != Rounding::kStochastic;
}

bool PassesThroughFloat64(const Conversion& c) {
  if (c.to == kFloat64) {
    return (c.from.IsInt() || c.modes.overflow != Overflow::kSaturate) &&
           (IsLossless(c.from, kFloat64) || c.modes.rounding == Rounding::kNearestEven);
  }
  return std::max(c.from.width_bits, c.to.width_bits) == 64 && c.to.IsInt() &&
         c.to.width_bits >= 32 && c.to.MaxInteger() <= LowBits(63) &&
         c.modes.rounding == Rounding::kTowardZero && c.modes.overflow != Overflow::kWrap;
}

}  // namespace

std::optional<Reader> PlanReader(const Format& from) {
  using Kind = Reader::Kind;
  if (from.width_bits < 16) return std::nullopt;
  if (from.IsInt()) return Reader{.kind = Kind::kInt, .is_signed = from.is_signed};
  if (from == kFloat64) return Reader{.kind = Kind::kFloat64};
  if (from == kFormatOf<DType::kBfloat16>) return Reader{.kind = Kind::kBfloat16};
  if (from == kFormatOf<DType::kFloat16>) return Reader{.kind = Kind::kFloat16};
  if (!from.is_signed || !from.has_zero || !IsLossless(from, kFloat32)) return std::nullopt;
  if (from.width_bits == 32) {
    Format unpadded = from;
    unpadded.mantissa_bits += from.PaddingBits();
    if (unpadded != kFloat32) return std::nullopt;
    return Reader{.mask = static_cast<std::uint32_t>(~LowBits(from.PaddingBits()))};
  }
  const int rebias = kFloat32.bias - from.bias;
  if (from.PaddingBits() != 0 || std::abs(rebias) > kFloat32.MaxExponent() ||
      from.MaxExponent() - rebias > kFloat32.MaxExponent()) {
    return std::nullopt;
  }
  return Reader{
      .kind = Kind::kOther16,
      .shift = kFloat32.mantissa_bits - from.mantissa_bits,
      .rebias = PowerOfTwo(rebias),
      .max_code = static_cast<std::uint32_t>(from.MaxFiniteCode()),
      .infinity_code = static_cast<std::uint32_t>(from.has_infinity ? from.InfinityCode() : ~0U),
      .nan_code = static_cast<std::uint32_t>(from.HasNan() ? from.NanCode() : ~0U)};
}

std::optional<Writer> PlanWriter(const Format& to, const Modes& modes) {
  Writer w{.rounding = modes.rounding};
  if (to == kFloat32) {
    return modes.overflow == Overflow::kNonfinite ? std::optional(w) : std::nullopt;
  }
  if (to.IsBool()) return Writer{.kind = Writer::Kind::kBool};
  if (to.width_bits > 32) return std::nullopt;
  SetIncrements(w);
  return to.IsInt() ? ForInt(w, to, modes) : ForFloat(w, to, modes);
}

std::optional<Conversion> PlanConversion(const Format& from, const Format& to, const Modes& modes) {
  Conversion c{.from = from, .to = to, .modes = modes, .reader = {}, .writer = {}};
  if (from.width_bits <= 8) {
    const bool needs_noise = modes.rounding == Rounding::kStochastic && !to.IsBool() &&
                             !(from.IsInt() && to.IsInt()) && !IsLossless(from, to);
    return needs_noise ? std::nullopt : std::optional(c);
  }
  if (KeepsBits(from, to, modes)) c.from = c.to = {Encoding::kInt, from.width_bits};
  if (c.from.IsInt() && c.to.IsInt()) return Clamping(c);

  const std::optional<Reader> reader = PlanReader(from);
  if (!reader) return std::nullopt;
  c.reader = *reader;
  if (PassesThroughFloat64(c)) {
    c.route = Route::kFloat64;
    c.lowest = static_cast<std::int64_t>(0 - to.MinMagnitude());
    c.highest = to.MaxInteger();
    return c;
  }
  const std::optional<Writer> writer = PlanWriter(to, modes);
  if (!writer) return std::nullopt;
  c.route = Route::kFloat32;
  c.writer = *writer;
  return PassesThroughFloat32(c) ? std::optional(c) : std::nullopt;
}

}  // namespace dtypekit::gpu
