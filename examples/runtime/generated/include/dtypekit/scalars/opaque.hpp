// The class behind every opaque dtype.
#ifndef DTYPEKIT_SCALARS_OPAQUE_HPP_
#define DTYPEKIT_SCALARS_OPAQUE_HPP_

#include <cstddef>
#include <string_view>  // the lightest header with std::hash

#include "dtypekit/scalars/traits.hpp"

namespace dtypekit {
namespace scalars {

// Bits without a value: they can be stored, compared and hashed.
template <class Spec>
class Opaque {
 public:
  using Bits = detail::UintFor<Spec::kInfo.layout.part.width_bits>;

  Opaque() = default;
  static DTYPEKIT_CONSTEXPR Opaque FromBits(Bits bits) {
    return Opaque(static_cast<Bits>(bits & kUsed));
  }
  DTYPEKIT_CONSTEXPR Bits bits() const { return bits_ & kUsed; }

  friend DTYPEKIT_CONSTEXPR bool operator==(Opaque a, Opaque b) { return a.bits() == b.bits(); }
  friend DTYPEKIT_CONSTEXPR bool operator!=(Opaque a, Opaque b) { return !(a == b); }

 private:
  static constexpr Bits kUsed = LowBits(Spec::kInfo.layout.part.width_bits);

  DTYPEKIT_CONSTEXPR explicit Opaque(Bits bits) : bits_(bits) {}

  Bits bits_;
};

}  // namespace scalars

template <class Spec>
struct Traits<scalars::Opaque<Spec>> : detail::TraitsOfSpec<Spec> {
  using Bits = typename scalars::Opaque<Spec>::Bits;
  static DTYPEKIT_CONSTEXPR Bits ToBits(scalars::Opaque<Spec> value) { return value.bits(); }
  static DTYPEKIT_CONSTEXPR scalars::Opaque<Spec> FromBits(Bits bits) {
    return scalars::Opaque<Spec>::FromBits(bits);
  }
};

}  // namespace dtypekit

template <class Spec>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): a specialisation for our own type
struct std::hash<dtypekit::scalars::Opaque<Spec>> {
  DTYPEKIT_CONSTEXPR std::size_t operator()(dtypekit::scalars::Opaque<Spec> value) const noexcept {
    return value.bits();
  }
};

#endif  // DTYPEKIT_SCALARS_OPAQUE_HPP_
