#include "cast/constants.hpp"

#include <cmath>
#include <limits>

#include "dtypekit/dtype.hpp"

namespace dtypekit::internal {
namespace {

constexpr Format kFloat32 = InfoOf(DType::kFloat32)->layout.part;

}  // namespace

Rounder ChooseRounder(Rounding rounding, const Format& to) {
  if (rounding == Rounding::kStochastic) return Rounder::kStochastic;
  return rounding == Rounding::kNearestEven && to.mantissa_bits > 0 ? Rounder::kNearestEven
                                                                    : Rounder::kThreshold;
}

RounderParams MakeRounderParams(Rounding rounding, const Format& to) {
  constexpr std::uint64_t kHalf = std::uint64_t{1} << 63;
  constexpr std::uint64_t kNever = ~std::uint64_t{0};
  // With no mantissa, every significand but that of zero is odd.
  const std::uint64_t odd = to.mantissa_bits > 0 ? 1 : kNever;
  switch (rounding) {
    case Rounding::kNearestEven: return {kHalf, odd, false};
    case Rounding::kNearestAway: return {kHalf - 1, 0, false};
    case Rounding::kUp: return {0, 0, true};
    case Rounding::kDown: return {kNever, 0, true};
    case Rounding::kOdd: return {0, odd, false};
    default: return {kNever, 0, false};
  }
}

std::optional<EncodeParams> MakeEncodeParams(const Format& from, int lane_bits, const Format& to,
                                             const reference::Modes& modes) {
  const int extra_binades = from.MinExponent() > to.MinExponent() ? 1 : 0;
  EncodeParams p{};
  p.rounder = MakeRounderParams(modes.rounding, to);
  p.source_mantissa_bits = from.mantissa_bits - (from.width_bits - lane_bits);
  p.dropped_bits = p.source_mantissa_bits - to.mantissa_bits;
  p.min_normal_field = to.MinExponent() + from.bias + extra_binades;
  // A sticky bit must lie below the rounding bit, in the extra binade too.
  const int fewest_dropped = lane_bits == from.width_bits ? 1 : 2 + extra_binades;
  if (p.dropped_bits < fewest_dropped || p.min_normal_field < 1) return std::nullopt;

  const auto code = [&](Exact::Class value_class, bool negative, std::uint64_t significand) {
    const Exact value{value_class, negative, significand, to.MaxExponent() + 1};
    return reference::EncodeFloatCode(value, to, modes).bits;
  };
  for (const bool negative : {false, true}) {
    const std::uint64_t overflow = code(Exact::Class::kFinite, negative && to.is_signed, 1);
    const bool stays_finite = Decode(to, overflow << to.PaddingBits()).IsFinite();
    p.limits[negative ? 1 : 0] = to.MaxFiniteCode() + (stays_finite ? 0 : 1);
    p.infinity_codes[negative ? 1 : 0] = code(Exact::Class::kInfinity, negative, 0);
    p.zero_codes[negative ? 1 : 0] = code(Exact::Class::kFinite, negative, 0);
  }
  p.nan_code = code(Exact::Class::kNan, false, 0);
  p.negative_code = code(Exact::Class::kFinite, true, 1);
  p.padding_bits = to.PaddingBits();
  p.source_infinity = from.InfinityCode() >> (from.width_bits - lane_bits);
  p.sign_mask = to.SignMask();
  p.drops_sign_of_zero = to.has_zero && !to.HasNegativeZero();
  p.has_zero = to.has_zero;
  p.irregular = !to.HasNegativeZero() || extra_binades != 0;
  p.doubling = static_cast<std::uint64_t>(extra_binades) << p.source_mantissa_bits;
  p.code_offset = to.has_zero ? 0 : std::uint64_t{1} << to.mantissa_bits;
  return p;
}

std::optional<EncodeByteParams> MakeEncodeByteParams(const Format& from, const Format& to,
                                                     const reference::Modes& modes) {
  const std::optional<EncodeParams> general = MakeEncodeParams(from, from.width_bits, to, modes);
  if (!general || to.width_bits > 8 || !to.is_signed || !to.has_zero || general->doubling != 0) {
    return std::nullopt;
  }
  EncodeByteParams p{};
  p.general = *general;
  if (from.width_bits != 32) return p;
  // The adder knows no other fields. It does not mind the bias.
  if (from.exponent_bits != kFloat32.exponent_bits) return std::nullopt;
  const int lowest_field = general->min_normal_field + general->dropped_bits;
  if (lowest_field > 2 * kFloat32.bias) return std::nullopt;
  p.lowest_normal = general->min_normal_field << from.mantissa_bits;
  p.magic_offset =
      (general->dropped_bits << from.mantissa_bits) + 0x10000 - (lowest_field << to.mantissa_bits);
  p.shift = from.mantissa_bits - 16 - to.mantissa_bits;
  p.weights = 0x10000 | (1 << p.shift);
  return p;
}

std::optional<DitherParams> MakeDitherParams(const Format& from, const Format& to,
                                             const reference::Modes& modes) {
  constexpr int kFractionBits = 16;
  const std::optional<EncodeByteParams> bytes = MakeEncodeByteParams(from, to, modes);
  const int unit_exponent = to.MinExponent() - to.mantissa_bits - kFractionBits;
  // The source's subnormals must vanish, and its normals reach past the target.
  if (!bytes || from != kFloat32 || modes.rounding != Rounding::kStochastic ||
      unit_exponent <= from.MinExponent() || unit_exponent > 0 ||
      to.MaxExponent() >= from.MaxExponent() || to.MaxFiniteCode() >> to.mantissa_bits == 0) {
    return std::nullopt;
  }
  const EncodeParams& general = bytes->general;
  const auto lowest_normal = static_cast<std::int32_t>(bytes->lowest_normal);
  const auto normal_codes = static_cast<std::int32_t>(general.limits[0]) - (1 << to.mantissa_bits);
  return DitherParams{lowest_normal,
                      lowest_normal + (normal_codes << general.dropped_bits),
                      -unit_exponent << from.mantissa_bits,
                      general.dropped_bits - kFractionBits,
                      static_cast<std::uint8_t>(general.sign_mask),
                      general.drops_sign_of_zero};
}

std::optional<EncodePowerParams> MakeEncodePowerParams(const Format& from, const Format& to,
                                                       const reference::Modes& modes) {
  if (to.width_bits > 8 || to.is_signed || to.has_zero || to.mantissa_bits != 0 ||
      from.width_bits > 32 || modes.rounding != Rounding::kNearestEven ||
      modes.overflow != Overflow::kSaturate) {
    return std::nullopt;
  }
  const int low_bits = from.width_bits - 16;
  const int mantissa_bits = from.mantissa_bits - low_bits;
  if (to.bias > from.bias) return std::nullopt;
  return EncodePowerParams{mantissa_bits, from.bias - to.bias, static_cast<int>(to.MaxFiniteCode()),
                           1 << mantissa_bits, static_cast<int>(from.InfinityCode() >> low_bits)};
}

std::optional<EncodeNormalParams> MakeEncodeNormalParams(const Format& from, const Format& to,
                                                         Rounding rounding) {
  const int high_mantissa_bits = from.mantissa_bits - to.width_bits;
  if (from.width_bits != 2 * to.width_bits || high_mantissa_bits < 0 || !to.HasNegativeZero() ||
      to.PaddingBits() != 0 || to.mantissa_bits < high_mantissa_bits || to.bias > from.bias ||
      to.MaxExponent() > from.MaxExponent() || to.MaxFiniteCode() >> to.mantissa_bits < 2) {
    return std::nullopt;
  }
  EncodeNormalParams p{};
  p.rounder = MakeRounderParams(rounding, to);
  p.low_bits_kept = to.mantissa_bits - high_mantissa_bits;
  p.rebias = static_cast<std::uint64_t>(from.bias - to.bias) << high_mantissa_bits;
  // With equal biases, subnormals line up too.
  p.first_normal = p.rebias == 0 ? 0 : p.rebias + (std::uint64_t{1} << high_mantissa_bits);
  p.num_normal = p.rebias + (to.MaxFiniteCode() >> p.low_bits_kept) - p.first_normal;
  return p;
}

std::optional<DecodeParams> MakeDecodeParams(const Format& from, const Format& to) {
  if (!IsLossless(from, to) || from.MinExponent() < to.MinExponent() ||
      from.MinExponent() > to.MaxExponent() || from.mantissa_bits > to.mantissa_bits) {
    return std::nullopt;
  }
  DecodeParams p{};
  p.padding_bits = from.PaddingBits();
  p.mantissa_shift = to.mantissa_bits - from.mantissa_bits;
  p.sign_shift = from.is_signed ? to.MagnitudeBits() - from.MagnitudeBits() : 0;
  if (p.sign_shift < 0 || from.MagnitudeBits() > to.MagnitudeBits()) return std::nullopt;
  p.magnitude_mask = from.MagnitudeMask();
  p.sign_mask = from.SignMask();
  p.rebias = static_cast<std::uint64_t>(to.bias - from.bias) << to.mantissa_bits;
  p.num_subnormals = from.has_zero ? std::uint64_t{1} << from.mantissa_bits : 0;
  p.max_finite = from.MaxFiniteCode();
  p.infinity = from.has_infinity ? from.InfinityCode() : ~std::uint64_t{0};
  p.nan_is_negative_zero = from.nan == NanEncoding::kNegativeZero;
  return p;
}

std::optional<DecodeParams> MakeQuickDecodeParams(const Format& from, const Format& via) {
  const bool nan_is_negative_zero = from.nan == NanEncoding::kNegativeZero;
  DecodeParams p{};
  p.mantissa_shift = via.mantissa_bits - from.mantissa_bits;
  const int scale_exponent = via.bias - from.bias;
  if (!from.is_signed || !from.has_zero || from.PaddingBits() != 0 ||
      from.exponent_bits > via.exponent_bits || p.mantissa_shift < 0 ||
      from.MaxFiniteCode() << p.mantissa_shift > via.MaxFiniteCode() ||
      std::abs(scale_exponent) >= std::numeric_limits<float>::max_exponent - 1 ||
      (nan_is_negative_zero && from.width_bits != 8)) {
    return std::nullopt;
  }
  p.magnitude_mask = from.MagnitudeMask();
  p.max_finite = from.MaxFiniteCode();
  p.nan_is_negative_zero = nan_is_negative_zero;
  p.scale = std::ldexp(1.0F, scale_exponent);
  return p;
}

}  // namespace dtypekit::internal
