// Immediates: single values that carry their dtype.
#ifndef DTYPEKIT_SCALAR_HPP_
#define DTYPEKIT_SCALAR_HPP_

#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>

#include "dtypekit/expected.hpp"
#include "dtypekit/scalars.hpp"
#include "dtypekit/scalars/convert.hpp"
#include "dtypekit/scalars/decimal.hpp"

namespace dtypekit {
namespace detail {

// One bit pattern for each value, so that equality and hashing need no format.
constexpr std::uint64_t Canonical(const Format& format, std::uint64_t bits) {
  if (format.IsOpaque()) return bits & LowBits(format.width_bits);
  const Exact value = Decode(format, bits);
  return reference::Encode(value.IsNan() ? Exact{Exact::Class::kNan} : value, format).bits;
}

template <class T>
constexpr Parts CanonicalParts(const T& value) {
  constexpr Format kFormat = Traits<T>::kFormat;
  if constexpr (kIsComplex<T>) {
    return {CanonicalParts(value.real()).real, CanonicalParts(value.imag()).real};
  } else if constexpr (kFormat.IsCodebook()) {
    return {Canonical(kFormat, Traits<T>::ToBits(value)), 0};
  } else if constexpr (kFormat.HasNan()) {
    constexpr std::uint64_t kNan = kFormat.NanCode() << kFormat.PaddingBits();
    return {IsNan(value) ? kNan : Traits<T>::ToBits(value), 0};
  } else {
    return ToParts(value);
  }
}

}  // namespace detail

// One immutable value of any dtype. Trivially copyable, and three words long.
//
// Equality is identity, as a compiler needs for constants: the dtypes must be equal, 0 differs
// from -0, and every NaN of a dtype is the same value. A DTypeInfo must outlive its Scalars.
class Scalar {
 public:
  // An int64 zero.
  constexpr Scalar() : Scalar(std::int64_t{0}) {}

  template <class T, std::enable_if_t<kHasDType<T>, int> = 0>
  constexpr Scalar(const T& value)
      : info_(&Traits<T>::kInfo), parts_(detail::CanonicalParts(value)) {
    if constexpr (Traits<T>::kUniqueId == DType::kFloat32) {
      parts_.imag = Traits<double>::ToBits(Convert<double>(value));
    }
  }

  // The low bits of each argument, as an element of the dtype.
  static constexpr Scalar FromBits(const DTypeInfo& info, std::uint64_t bits,
                                   std::uint64_t imag_bits = 0) {
    const Format& format = info.layout.part;
    Scalar scalar(info, {detail::Canonical(format, bits), 0});
    if (info.layout.IsComplex()) scalar.parts_.imag = detail::Canonical(format, imag_bits);
    if (info.UniqueId() == DType::kFloat32) scalar = Scalar(scalar.Get<float>());
    return scalar;
  }

  // The float32 nearest to `source`, which it remembers.
  static constexpr Scalar Float32From(double source) {
    Scalar scalar(Convert<float>(source));
    scalar.parts_.imag = Traits<double>::ToBits(source);
    return scalar;
  }

  // Reads what DumpText writes. A dtype's name or alias may stand for its tag, and `dtypes` adds
  // those of a user's schema. Fails with kInvalidArgument, kUnknownDtype or kOutOfRange.
  static Expected<Scalar> Parse(std::string_view text, List<DTypeInfo> dtypes = {}) {
    text = Trimmed(text);
    const std::size_t open = text.find('(');
    if (open == std::string_view::npos || text.back() != ')') {
      return Failure{Status::kInvalidArgument, "expected a tag and a value, as in F32(1.5)"};
    }
    const DTypeInfo* info = FindTag(Trimmed(text.substr(0, open)), dtypes);
    if (info == nullptr) {
      return Failure{Status::kUnknownDtype, "the text before '(' is no dtype's tag or name"};
    }
    return Parse(*info, text.substr(open + 1, text.size() - open - 2));
  }

  // Reads what ToString writes, rounding once.
  static Expected<Scalar> Parse(const DTypeInfo& info, std::string_view text) {
    text = Trimmed(text);
    if (info.kind == Kind::kBool && (text == "true" || text == "false")) {
      return FromBits(info, text == "true" ? 1 : 0);
    }
    detail::Parts parts;
    const char* begin = text.data();
    const char* end = begin + text.size();
    const auto result =
        detail::ParseParts(begin, end, info.layout, {Rounding::kDefault, Overflow::kError}, parts);
    if (result.ec == std::errc::result_out_of_range) {
      return Failure{Status::kOutOfRange, "the value does not fit {}", info.name};
    }
    if (result.ec != std::errc{} || result.ptr != end) {
      return Failure{Status::kInvalidArgument, "the text is not a value of {}", info.name};
    }
    return FromBits(info, parts.real, parts.imag);
  }

  constexpr DType dtype() const { return info_->dtype; }
  constexpr const DTypeInfo& info() const { return *info_; }
  constexpr std::uint64_t bits() const { return parts_.real; }
  constexpr std::uint64_t imag_bits() const { return info_->layout.IsComplex() ? parts_.imag : 0; }

  // Exactly one of these holds.
  constexpr bool IsBool() const { return info_->kind == Kind::kBool; }
  constexpr bool IsInteger() const { return info_->kind == Kind::kInt; }
  constexpr bool IsFloat() const { return info_->kind == Kind::kFloat; }
  constexpr bool IsComplex() const { return info_->kind == Kind::kComplex; }
  constexpr bool IsQuantized() const { return info_->kind == Kind::kQuantized; }
  constexpr bool IsOpaque() const { return info_->kind == Kind::kOpaque; }
  constexpr bool IsFixed() const { return info_->kind == Kind::kFixed; }
  constexpr bool IsCodebook() const { return info_->kind == Kind::kCodebook; }

  // Exact. -0 is zero. A quantized value counts as its storage integer; opaque bits are neither.
  constexpr bool IsZero() const { return Equals(0); }
  constexpr bool IsOne() const { return Equals(1); }

  // For a float32, the double given to Float32From or CastTo, and otherwise its own value.
  // It takes no part in equality, hashing, text or casts. Fails for other dtypes.
  constexpr Expected<double> SourceDouble() const {
    if (id() == DType::kFloat32) return Traits<double>::FromBits(parts_.imag);
    return Failure{Status::kInvalidArgument, "the scalar is {}, not float32", info_->name};
  }

  // The value, if its dtype is that of T.
  template <class T>
  constexpr Expected<T> As() const {
    if (id() == Traits<std::remove_cv_t<T>>::kUniqueId) return Get<T>();
    return Failure{Status::kInvalidArgument, "the scalar is {}, not {}", info_->name,
                   Traits<T>::kInfo.name};
  }

  // Each converts as Cast does, and fails where it does.
  constexpr Expected<Scalar> CastTo(const DTypeInfo& to, const ConvertOptions& options = {}) const {
    const auto parts = detail::ConvertParts(parts_, *info_, to, options);
    if (!parts) return parts.failure();
    Scalar result = FromBits(to, parts->real, parts->imag);
    if (result.id() == DType::kFloat32 && id() == DType::kFloat64) result.parts_.imag = parts_.real;
    if (result.id() == DType::kFloat32 && id() == DType::kFloat32) result.parts_.imag = parts_.imag;
    return result;
  }
  constexpr Expected<Scalar> CastTo(DType to, const ConvertOptions& options = {}) const {
    if (InfoOf(to) != nullptr) return CastTo(*InfoOf(to), options);
    return Failure{Status::kUnknownDtype, "dtype {} is not built in; pass its DTypeInfo", to};
  }
  template <class T>
  constexpr Expected<T> CastTo(const ConvertOptions& options = {}) const {
    const auto parts = detail::ConvertParts(parts_, *info_, Traits<T>::kInfo, options);
    if (!parts) return parts.failure();
    return detail::FromParts<T>(*parts);
  }

  // The shortest text that reads back: "true", "-3", "1.5", "(1,-2)", or "0x1f" for opaque bits.
  std::string ToString() const {
    if (IsBool()) return IsZero() ? "false" : "true";
    return std::string(detail::PrintParts(parts_, info_->layout).view());
  }

  // With the dtype: "Bool(1)", "I8(-3)", "F32(1.5)". A dtype that is not built in has its name.
  std::string DumpText() const {
    const DTypeInfo* builtin = InfoOf(id());
    std::string text = builtin != nullptr ? kDumpTags[builtin - kBuiltinDTypes] : info_->name;
    return text.append("(").append(detail::PrintParts(parts_, info_->layout).view()).append(")");
  }

  constexpr std::size_t Hash() const {
    const std::uint64_t imag = IsComplex() ? reference::Mix64(parts_.imag) : 0;
    constexpr std::uint64_t kGolden = 0x9E3779B97F4A7C15U;  // spreads the id over all bits
    return reference::Mix64(parts_.real + imag + static_cast<std::uint64_t>(dtype()) * kGolden);
  }

  friend constexpr bool operator==(const Scalar& a, const Scalar& b) {
    return a.id() == b.id() && a.bits() == b.bits() && a.imag_bits() == b.imag_bits();
  }
  friend constexpr bool operator!=(const Scalar& a, const Scalar& b) { return !(a == b); }
  // For std::map. It agrees with ==, and is not the order of the values.
  struct KeyLess {
    constexpr bool operator()(const Scalar& a, const Scalar& b) const {
      if (a.id() != b.id()) return a.id() < b.id();
      return a.bits() != b.bits() ? a.bits() < b.bits() : a.imag_bits() < b.imag_bits();
    }
  };

  friend std::ostream& operator<<(std::ostream& stream, const Scalar& scalar) {
    return stream << scalar.DumpText();
  }

 protected:
  template <class T>
  constexpr T Get() const {
    return detail::FromParts<T>(parts_);
  }

 private:
  constexpr Scalar(const DTypeInfo& info, detail::Parts parts) : info_(&info), parts_(parts) {}

  constexpr DType id() const { return info_->UniqueId(); }

  constexpr bool Equals(std::uint64_t integer) const {
    const Format& format = info_->layout.part;
    return !IsOpaque() && (!IsComplex() || Decode(format, parts_.imag).IsZero()) &&
           detail::OrderOf(Decode(format, parts_.real), {Exact::Class::kFinite, false, integer}) ==
               detail::Order::kEqual;
  }

  static std::string_view Trimmed(std::string_view text) {
    constexpr std::string_view kSpace = " \t\r\n";
    text = text.substr(0, text.find_last_not_of(kSpace) + 1);
    return text.empty() ? text : text.substr(text.find_first_not_of(kSpace));
  }

  static const DTypeInfo* FindTag(std::string_view tag, List<DTypeInfo> dtypes) {
    for (const DTypeInfo& info : dtypes) {
      if (tag == info.name) return &info;
      for (const char* alias : info.aliases) {
        if (tag == alias) return &info;
      }
    }
    for (const DTypeInfo& info : kBuiltinDTypes) {
      if (tag == kDumpTags[&info - kBuiltinDTypes]) return &info;
    }
    return InfoOf(DTypeFromName(tag).value_or(DType::kUndefined));
  }

  const DTypeInfo* info_;
  detail::Parts parts_;  // a float32 keeps its source double in `imag`
};

// A Scalar whose dtype is known at compile time. immediates.hpp names one for each dtype.
template <class T, class Spec = Traits<T>>
class Immediate : public Scalar {
 public:
  using value_type = T;

  constexpr Immediate() : Immediate(T{}) {}
  // Converts in the default modes. A float32 remembers a double.
  template <class From, std::enable_if_t<kHasDType<From>, int> = 0>
  constexpr explicit Immediate(const From& value) : Scalar(Make(value)) {}

  constexpr T value() const { return Get<T>(); }

 private:
  template <class From>
  static constexpr Scalar Make(const From& value) {
    if constexpr (!std::is_same_v<Spec, Traits<T>>) {  // a native type under a user's id
      const detail::Parts parts = detail::ToParts(Convert<T>(value));
      return FromBits(Spec::kInfo, parts.real, parts.imag);
    } else if constexpr (std::is_same_v<T, float> && std::is_same_v<From, double>) {
      return Float32From(value);
    } else {
      return Convert<T>(value);
    }
  }
};

}  // namespace dtypekit

template <>
struct std::hash<dtypekit::Scalar> {
  constexpr std::size_t operator()(const dtypekit::Scalar& scalar) const noexcept {
    return scalar.Hash();
  }
};
template <class T, class Spec>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): a specialisation for our own type
struct std::hash<dtypekit::Immediate<T, Spec>> : std::hash<dtypekit::Scalar> {};

#endif  // DTYPEKIT_SCALAR_HPP_
