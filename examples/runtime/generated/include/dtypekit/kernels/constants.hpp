// Derives the kernels' constants from formats. Whatever the cast contract decides, such as the
// code of an overflow, is asked of the scalar reference.
#ifndef DTYPEKIT_KERNELS_CONSTANTS_HPP_
#define DTYPEKIT_KERNELS_CONSTANTS_HPP_

#include <cstdint>
#include <optional>

#include "dtypekit/dtype.hpp"
#include "dtypekit/kernels/kernel.hpp"
#include "dtypekit/reference.hpp"

namespace dtypekit::internal {

inline constexpr Format kFloat16 = InfoOf(DType::kFloat16)->layout.part;
inline constexpr Format kBfloat16 = InfoOf(DType::kBfloat16)->layout.part;
inline constexpr Format kFloat32 = InfoOf(DType::kFloat32)->layout.part;
inline constexpr Format kFloat64 = InfoOf(DType::kFloat64)->layout.part;

template <class Float>
constexpr Float TwoTo(int exponent) {
  Float power = 1;
  for (; exponent > 0; --exponent) power *= 2;
  for (; exponent < 0; ++exponent) power /= 2;
  return power;
}

constexpr Rounder ChooseRounder(Rounding rounding, const Format& to) {
  if (rounding == Rounding::kStochastic) return Rounder::kStochastic;
  return rounding == Rounding::kNearestEven && to.mantissa_bits > 0 ? Rounder::kNearestEven
                                                                    : Rounder::kThreshold;
}

constexpr RounderParams MakeRounderParams(Rounding rounding, const Format& to) {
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

// `from` is an IEEE format, of which the kernel holds the top `lane_bits`. Empty if those bits, or
// its range, are too few for `to`.
constexpr std::optional<EncodeParams> MakeEncodeParams(const Format& from, int lane_bits,
                                                       const Format& to,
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
  for (int side = 0; side < 2; ++side) {
    const bool negative = side == 1;
    const std::uint64_t overflow = code(Exact::Class::kFinite, negative && to.is_signed, 1);
    const bool stays_finite = Decode(to, overflow << to.PaddingBits()).IsFinite();
    p.limits[side] = to.MaxFiniteCode() + (stays_finite ? 0 : 1);
    p.infinity_codes[side] = code(Exact::Class::kInfinity, negative, 0);
    p.zero_codes[side] = code(Exact::Class::kFinite, negative, 0);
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

// Empty unless Op::kEncodeByte suits the pair.
constexpr std::optional<EncodeByteParams> MakeEncodeByteParams(const Format& from, const Format& to,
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

// Empty unless Op::kDitherToFloat suits the pair and the modes.
constexpr std::optional<DitherParams> MakeDitherParams(const Format& from, const Format& to,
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

// Empty unless Op::kEncodePower suits the pair and the modes.
constexpr std::optional<EncodePowerParams> MakeEncodePowerParams(const Format& from,
                                                                 const Format& to,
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

// Empty unless Op::kEncodeNormal suits the pair.
constexpr std::optional<EncodeNormalParams> MakeEncodeNormalParams(const Format& from,
                                                                   const Format& to,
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

// `to` is float32 or float64. Empty unless its normals include those of `from`.
constexpr std::optional<DecodeParams> MakeDecodeParams(const Format& from, const Format& to) {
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

// For Op::kDecodeQuick, which moves the fields of `from` into those of `via` and then scales to
// float32. Empty unless every finite value stays finite on the way.
constexpr std::optional<DecodeParams> MakeQuickDecodeParams(const Format& from, const Format& via) {
  const bool nan_is_negative_zero = from.nan == NanEncoding::kNegativeZero;
  DecodeParams p{};
  p.mantissa_shift = via.mantissa_bits - from.mantissa_bits;
  const int scale_exponent = via.bias - from.bias;
  if (!from.is_signed || !from.has_zero || from.PaddingBits() != 0 ||
      from.exponent_bits > via.exponent_bits || p.mantissa_shift < 0 ||
      from.MaxFiniteCode() << p.mantissa_shift > via.MaxFiniteCode() ||
      scale_exponent >= kFloat32.bias || scale_exponent <= -kFloat32.bias ||
      (nan_is_negative_zero && from.width_bits != 8)) {
    return std::nullopt;
  }
  p.sign_shift = via.width_bits - from.width_bits;
  p.magnitude_mask = from.MagnitudeMask();
  p.max_finite = from.MaxFiniteCode();
  p.nan_is_negative_zero = nan_is_negative_zero;
  p.scale = TwoTo<float>(scale_exponent);
  return p;
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_CONSTANTS_HPP_
