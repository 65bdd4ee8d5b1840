// The dtype in which to combine two dtypes.
#ifndef DTYPEKIT_PROMOTE_HPP_
#define DTYPEKIT_PROMOTE_HPP_

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "dtypekit/dtype.hpp"
#include "dtypekit/expected.hpp"
#include "dtypekit/scalars/traits.hpp"

namespace dtypekit {

enum class Promotion : std::uint8_t {
  kExact,    // the smallest dtype that holds every value of both
  kPyTorch,  // torch.promote_types
  kNumPy,    // numpy.promote_types
};

namespace detail {

constexpr int CategoryOf(const DTypeInfo& info) {
  if (info.layout.IsComplex()) return 3;
  if (info.layout.part.IsBool()) return 0;
  return info.layout.part.IsInt() ? 1 : 2;
}

constexpr bool IsNumber(const DTypeInfo& info) {
  return info.kind != Kind::kQuantized && info.kind != Kind::kOpaque;
}

// NumPy's own: whole-byte integers, and the IEEE 754 binary formats from float16 up.
constexpr bool IsInNumPy(const DTypeInfo& info) {
  const Format& part = info.layout.part;
  if (!part.IsFloat()) return part.width_bits >= 8;
  return part == NativeFormat<float>() || part == NativeFormat<double>() ||
         info.dtype == DType::kFloat16;
}

// The dtypes for which PyTorch has a table. It calls the wider unsigned ones "barebones".
constexpr bool IsFullInPyTorch(const DTypeInfo& info) {
  const Format& part = info.layout.part;
  if (InfoOf(info.dtype) == nullptr) return false;
  if (part.IsFloat()) return part.width_bits >= 16 && part.PaddingBits() == 0;
  return part.width_bits == 8 || (part.width_bits > 8 && part.is_signed);
}

// Narrower first; then integers before floats, more digits, and the lower id.
constexpr bool IsPreferred(const DTypeInfo& a, const DTypeInfo& b) {
  if (a.layout.WidthBits() != b.layout.WidthBits()) {
    return a.layout.WidthBits() < b.layout.WidthBits();
  }
  if (CategoryOf(a) != CategoryOf(b)) return CategoryOf(a) < CategoryOf(b);
  if (a.layout.part.mantissa_bits != b.layout.part.mantissa_bits) {
    return a.layout.part.mantissa_bits > b.layout.part.mantissa_bits;
  }
  return a.dtype < b.dtype;
}

// The preferred one that holds both, among a, b and the eligible built-in dtypes. Where `a` or
// `b` is as narrow as that, it wins, so that no cast is needed on that side.
constexpr DType SmallestHolder(const DTypeInfo& a, const DTypeInfo& b,
                               bool (*is_eligible)(const DTypeInfo&)) {
  const DTypeInfo* best = nullptr;
  const auto consider = [&](const DTypeInfo& info) {
    if ((best == nullptr || IsPreferred(info, *best)) && CategoryOf(info) >= CategoryOf(a) &&
        CategoryOf(info) >= CategoryOf(b) && CanCastLosslessly(a, info) &&
        CanCastLosslessly(b, info)) {
      best = &info;
    }
  };
  consider(a);
  consider(b);
  const int limit = best != nullptr ? best->layout.WidthBits() : 1 << 16;
  for (const DTypeInfo& info : kBuiltinDTypes) {
    if (info.layout.WidthBits() < limit && IsNumber(info) && is_eligible(info)) consider(info);
  }
  return best != nullptr ? best->dtype : DType::kUndefined;
}

constexpr DType PromoteAsPyTorch(const DTypeInfo& a, const DTypeInfo& b) {
  const DTypeInfo& low = CategoryOf(a) < CategoryOf(b) ? a : b;
  const DTypeInfo& high = CategoryOf(a) < CategoryOf(b) ? b : a;
  if (IsFullInPyTorch(low) && IsFullInPyTorch(high)) {
    if (!low.layout.part.IsFloat() && high.layout.part.IsFloat()) return high.dtype;
    return SmallestHolder(a, b, IsFullInPyTorch);
  }
  // A barebones integer yields to a real float. PyTorch refuses FP8 first, but not FP4.
  const bool yields = low.kind == Kind::kInt && !low.layout.part.is_signed &&
                      !IsFullInPyTorch(low) && high.kind == Kind::kFloat &&
                      (IsFullInPyTorch(high) || high.dtype == DType::kFloat4E2m1fn);
  return yields ? high.dtype : DType::kUndefined;
}

// Where no dtype holds both, as with 64-bit integers, NumPy settles for doubles.
constexpr DType PromoteAsNumPy(const DTypeInfo& a, const DTypeInfo& b) {
  const DType holder = SmallestHolder(a, b, IsInNumPy);
  if (holder != DType::kUndefined) return holder;
  return a.layout.IsComplex() || b.layout.IsComplex() ? DType::kComplex128 : DType::kFloat64;
}

// kUndefined where the policy has no answer.
constexpr DType PromoteByRule(const DTypeInfo& a, const DTypeInfo& b, Promotion policy) {
  if (a.dtype == b.dtype) return a.dtype;
  if (!IsNumber(a) || !IsNumber(b)) return DType::kUndefined;
  if (policy == Promotion::kNumPy) return PromoteAsNumPy(a, b);
  if (policy == Promotion::kPyTorch) return PromoteAsPyTorch(a, b);
  return SmallestHolder(a, b, IsNumber);
}

// As PromoteByRule, for entries of kBuiltinDTypes. A runtime asks once per operation, so this keeps
// each answer. Threads that race store the same one.
inline DType PromoteCached(const DTypeInfo& a, const DTypeInfo& b, Promotion policy) {
  constexpr std::size_t kSize = sizeof(kBuiltinDTypes) / sizeof(DTypeInfo);
  static std::atomic<std::int32_t> answers[3][kSize][kSize];  // the complement of the id, or 0
  auto& answer = answers[static_cast<int>(policy)][&a - kBuiltinDTypes][&b - kBuiltinDTypes];
  std::int32_t known = answer.load(std::memory_order_relaxed);
  if (known == 0) {
    known = ~static_cast<std::int32_t>(PromoteByRule(a, b, policy));
    answer.store(known, std::memory_order_relaxed);
  }
  return static_cast<DType>(~known);
}

constexpr Expected<DType> Explained(DType result, const DTypeInfo& a, const DTypeInfo& b,
                                    Promotion policy) {
  if (result != DType::kUndefined) return result;
  const char* pattern = "no dtype holds every value of both {} and {}; cast one of them first";
  if (!IsNumber(a) || !IsNumber(b)) {
    pattern = "{} and {} do not promote; cast or dequantize one of them first";
  } else if (policy == Promotion::kPyTorch) {
    pattern = "PyTorch does not promote {} and {}; cast one of them first";
  }
  return Failure{Status::kUnsupportedCast, pattern, a.name, b.name};
}

}  // namespace detail

// Commutative. A quantized or opaque dtype combines only with itself. Fails with
// kUnsupportedCast where the policy has no answer. The result is `a`, `b` or a built-in dtype.
constexpr Expected<DType> Promote(const DTypeInfo& a, const DTypeInfo& b,
                                  Promotion policy = Promotion::kExact) {
  if (a.has_own_id || b.has_own_id) {
    return Failure{Status::kInvalidArgument,
                   "{} has an id below 1000, which the result could not be told from",
                   a.has_own_id ? a.name : b.name};
  }
  return detail::Explained(detail::PromoteByRule(a, b, policy), a, b, policy);
}

// For built-in dtypes. After the first time, a pair costs a table look-up.
constexpr Expected<DType> Promote(DType a, DType b, Promotion policy = Promotion::kExact) {
  if (InfoOf(a) == nullptr || InfoOf(b) == nullptr) {
    return Failure{Status::kUnknownDtype, "dtype {} is not built in; pass its DTypeInfo",
                   InfoOf(a) == nullptr ? a : b};
  }
  const DTypeInfo& x = *InfoOf(a);
  const DTypeInfo& y = *InfoOf(b);
  if (__builtin_is_constant_evaluated() || policy > Promotion::kNumPy) return Promote(x, y, policy);
  return detail::Explained(detail::PromoteCached(x, y, policy), x, y, policy);
}

}  // namespace dtypekit

#endif  // DTYPEKIT_PROMOTE_HPP_
