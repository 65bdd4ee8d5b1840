// Conversions of single values between any two C++ types that have a dtype. They round once and
// give the bits that Cast gives (docs/casts.md).
#ifndef DTYPEKIT_SCALARS_CONVERT_HPP_
#define DTYPEKIT_SCALARS_CONVERT_HPP_

#include <cstdint>
#include <type_traits>

#include "dtypekit/expected.hpp"
#include "dtypekit/fresh_seed.hpp"
#include "dtypekit/noise.hpp"
#include "dtypekit/reference.hpp"
#include "dtypekit/scalars/fast_convert.hpp"
#include "dtypekit/scalars/traits.hpp"

namespace dtypekit {

struct ConvertOptions {
  Rounding rounding = Rounding::kDefault;
  Overflow overflow = Overflow::kDefault;
  // Allows complex to real, which keeps the real part.
  bool discard_imaginary = false;
  // Stochastic rounding gives what Cast gives the element `index` under the same seed.
  std::uint64_t seed = kFreshSeed;
  std::uint64_t index = 0;
};

namespace detail {

constexpr Expected<Parts> ConvertParts(const Parts& parts, const DTypeInfo& from,
                                       const DTypeInfo& to, const ConvertOptions& options) {
  const Format source = from.layout.part;
  const Format target = to.layout.part;
  if (Name(options.rounding) == nullptr || Name(options.overflow) == nullptr) {
    return Failure{Status::kInvalidArgument, "unknown rounding or overflow mode for {} to {}",
                   from.name, to.name};
  }
  if (source.IsOpaque() || target.IsOpaque()) {
    if (from.UniqueId() == to.UniqueId()) return parts;
    return Failure{Status::kUnsupportedCast, "cannot cast {} to {}: opaque bits have no value",
                   from.name, to.name};
  }
  if (!reference::IsValid(options.overflow, target)) {
    return Failure{Status::kUnsupportedCast, "overflow mode {} is not valid for {}",
                   Name(options.overflow), to.name};
  }
  const Exact values[] = {Decode(source, parts.real),
                          from.layout.IsComplex() ? Decode(source, parts.imag) : Exact{}};
  if (from.layout.IsComplex() && target.IsBool()) {
    return Parts{values[0].IsZero() && values[1].IsZero() ? 0U : 1U, 0};
  }
  if (from.layout.num_parts > to.layout.num_parts && !options.discard_imaginary) {
    return Failure{Status::kUnsupportedCast,
                   "casting {} to {} drops the imaginary part; set discard_imaginary to allow it",
                   from.name, to.name};
  }
  std::uint64_t seed = options.seed;
  if (options.rounding == Rounding::kStochastic && seed == kFreshSeed) {
#ifndef __CUDA_ARCH__
    if (!__builtin_is_constant_evaluated()) seed = DrawSeed();
#endif
    if (seed == kFreshSeed) {
      return Failure{
          Status::kInvalidArgument,
          "stochastic rounding of {} to {} needs a seed in device code and constant expressions",
          from.name, to.name};
    }
  }
  const bool has_pairs = from.layout.IsComplex() && to.layout.IsComplex();
  std::uint64_t bits[2] = {};
  for (unsigned part = 0; part < to.layout.num_parts; ++part) {
    reference::Modes modes{options.rounding, options.overflow};
    if (options.rounding == Rounding::kStochastic) {
      modes.noise = reference::Noise(seed, has_pairs ? 2 * options.index + part : options.index);
    }
    const reference::Result result = reference::Encode(values[part], target, modes);
    if (options.overflow == Overflow::kError && reference::IsError(result.event)) {
      return Failure{Status::kOutOfRange, "the {} value does not fit {}", from.name, to.name};
    }
    bits[part] = result.bits;
  }
  return Parts{bits[0], bits[1]};
}

}  // namespace detail

// Converts with modes that are known at compile time, and cannot fail. Pairs and modes that a
// cast would refuse do not compile.
template <class To, Rounding kRounding = Rounding::kDefault,
          Overflow kOverflow = Overflow::kDefault, class From>
DTYPEKIT_INLINE To Convert(const From& value) {
  constexpr Format kTo = Traits<To>::kFormat;
  static_assert(kRounding != Rounding::kStochastic && kOverflow != Overflow::kError,
                "stochastic rounding and Overflow::kError need TryConvert");
  static_assert(reference::IsValid(kOverflow, kTo), "this overflow mode is not valid for To");
  if constexpr (kTo.IsOpaque() || Traits<From>::kFormat.IsOpaque()) {
    static_assert(std::is_same_v<To, From>, "opaque bits have no value to convert");
    return value;
  } else if constexpr (detail::kIsComplex<To>) {
    using Part = typename Traits<To>::Part;
    if constexpr (detail::kIsComplex<From>) {
      return To(Convert<Part, kRounding, kOverflow>(value.real()),
                Convert<Part, kRounding, kOverflow>(value.imag()));
    } else {
      return To(Convert<Part, kRounding, kOverflow>(value), Part{});
    }
  } else if constexpr (detail::kIsComplex<From>) {
    static_assert(kTo.IsBool(), "this would drop the imaginary part; convert value.real()");
    return detail::FromInteger<To>(Convert<bool>(value.real()) || Convert<bool>(value.imag()));
  } else if constexpr (reference::Resolve(kRounding, kTo) ==
                           reference::Resolve(Rounding::kDefault, kTo) &&
                       reference::Resolve(kOverflow, kTo) ==
                           reference::Resolve(Overflow::kDefault, kTo)) {
    return detail::ConvertReal<To>(value);
  } else {
    return detail::ConvertByReference<To>(value, {kRounding, kOverflow});
  }
}

template <class To, Overflow kOverflow, class From>
DTYPEKIT_INLINE To Convert(const From& value) {
  return Convert<To, Rounding::kDefault, kOverflow>(value);
}

// Converts with any modes. Compiles for every pair, and fails where Cast does, with its status.
template <class To, class From>
constexpr Expected<To> TryConvert(const From& value, const ConvertOptions& options = {}) {
  constexpr DTypeInfo kFrom = Traits<From>::kInfo;  // copies, which device code can read
  constexpr DTypeInfo kTo = Traits<To>::kInfo;
  const auto parts = detail::ConvertParts(detail::ToParts(value), kFrom, kTo, options);
  if (!parts) return parts.failure();
  return detail::FromParts<To>(*parts);
}

}  // namespace dtypekit

#endif  // DTYPEKIT_SCALARS_CONVERT_HPP_
