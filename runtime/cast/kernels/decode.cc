// Kernels from any float to a float32 or float64 that holds it exactly.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cast/kernels/decode.cc"
#include <hwy/foreach_target.h>

#include "cast/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
namespace {
#if HWY_TARGET == HWY_SCALAR
void AddDecodeKernels(Catalog& /*catalog*/) {}
#else

template <class Src, class Float>
std::size_t Decode(const Args& args) {
  using Lane = hwy::MakeUnsigned<Float>;
  const auto p = args.Get<DecodeParams>();
  const Tag<Lane> d;
  const Tag<Float> df;
  constexpr Lane kImplicitBit = hwy::MantissaMask<Float>() + 1;
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    auto code = hn::Zero(d);
    if constexpr (sizeof(Src) == sizeof(Lane)) {
      code = LoadAt(d, src, i);
    } else {
      code = hn::PromoteTo(d, LoadAt(hn::Rebind<Src, Tag<Lane> >(), src, i));
    }
    code = hn::And(ShiftRightBy(code, p.padding_bits), Splat(d, p.sign_mask | p.magnitude_mask));
    const auto magnitude = hn::And(code, Splat(d, p.magnitude_mask));
    const auto normal = hn::Add(ShiftLeftBy(magnitude, p.mantissa_shift), Splat(d, p.rebias));
    // A subnormal is the lowest normal of the same mantissa, less its implicit bit.
    const auto subnormal = hn::Sub(hn::BitCast(df, hn::Add(normal, Splat(d, kImplicitBit))),
                                   hn::BitCast(df, Splat(d, p.rebias + kImplicitBit)));
    auto bits = hn::IfThenElse(SignedGreater(Splat(d, p.num_subnormals), magnitude),
                               hn::BitCast(d, subnormal), normal);

    auto is_nan = SignedGreater(magnitude, Splat(d, p.max_finite));
    if (p.nan_is_negative_zero) is_nan = hn::Or(is_nan, hn::Eq(code, Splat(d, p.sign_mask)));
    bits = hn::IfThenElse(is_nan, Splat(d, hwy::ExponentMask<Float>() | (kImplicitBit >> 1)), bits);
    bits = hn::IfThenElse(hn::Eq(magnitude, Splat(d, p.infinity)),
                          Splat(d, hwy::ExponentMask<Float>()), bits);
    return hn::Or(bits, ShiftLeftBy(hn::Xor(code, magnitude), p.sign_shift));
  });
}

// With its fields moved into a float32's, a finite signed 16-bit float, subnormal or not, is off
// by a power of two.
std::size_t DecodeFinite(const Args& args) {
  const auto p = args.Get<DecodeParams>();
  const Args a = args;
  const Tag<std::int16_t> d16;
  const hn::Half<decltype(d16)> half;
  const Tag<std::int32_t> d;
  const Tag<float> df;
  const auto fields = Splat(d, hwy::SignMask<float>() | (p.magnitude_mask << p.mantissa_shift));
  for (std::size_t i = 0; i < a.count; i += hn::Lanes(d16)) {
    const auto magnitude = hn::And(LoadAt(d16, a.src, i), Splat(d16, p.magnitude_mask));
    if (HWY_UNLIKELY(!hn::AllFalse(d16, hn::Gt(magnitude, Splat(d16, p.max_finite))))) return i;
    const auto store = [&](std::size_t j) DTK_LAMBDA {
      const auto moved = ShiftLeftBy(hn::PromoteTo(d, LoadAt(half, a.src, j)), p.mantissa_shift);
      StoreAt(hn::Mul(hn::BitCast(df, hn::And(moved, fields)), hn::Set(df, p.scale)), df, a.dst, j);
    };
    store(i);
    store(i + hn::Lanes(d));
  }
  return a.count;
}

// The same for bytes, by way of a float16. Their subnormals are common, and multiplying float32
// subnormals is slow on many processors.
[[maybe_unused]] std::size_t DecodeFiniteBytes(const Args& args) {
  const auto p = args.Get<DecodeParams>();
  const Args a = args;
  const Tag<std::int8_t> d8;
  const Tag<std::uint8_t> du8;
  const Tag<std::int16_t> d16;
  const Tag<float> df;
  const auto fields = Splat(d16, 0x8000 | (p.magnitude_mask << p.mantissa_shift));
  for (std::size_t i = 0; i < a.count; i += hn::Lanes(d8)) {
    const auto codes = LoadAt(d8, a.src, i);
    auto magnitude = AsUnsigned(hn::And(codes, Splat(d8, p.magnitude_mask)));
    // Only the code of -0 keeps its top bit through Abs.
    if (p.nan_is_negative_zero)
      magnitude = hn::OrAnd(magnitude, AsUnsigned(hn::Abs(codes)), Splat(du8, 0x80));
    const auto excess = hn::SaturatedSub(magnitude, Splat(du8, p.max_finite));
    if (HWY_UNLIKELY(!hn::AllTrue(du8, hn::Eq(excess, hn::Zero(du8))))) return i;
    const auto store = [&](std::size_t j) DTK_LAMBDA {
      const auto wide = hn::PromoteTo(d16, LoadAt(hn::Half<decltype(d8)>(), a.src, j));
      const auto half =
          hn::BitCast(Tag<hwy::float16_t>(), hn::And(ShiftLeftBy(wide, p.mantissa_shift), fields));
      StoreAt(hn::Mul(hn::PromoteLowerTo(df, half), hn::Set(df, p.scale)), df, a.dst, j);
      StoreAt(hn::Mul(hn::PromoteUpperTo(df, half), hn::Set(df, p.scale)), df, a.dst,
              j + hn::Lanes(df));
    };
    store(i);
    store(i + hn::Lanes(d16));
  }
  return a.count;
}

template <class Src>
void AddDecode(Catalog& catalog) {
  Add<float>(catalog, {Op::kDecode, kBitsOf<Src>, 32}, Decode<Src, float>);
  Add<double>(catalog, {Op::kDecode, kBitsOf<Src>, 64}, Decode<Src, double>);
}

void AddDecodeKernels(Catalog& catalog) {
  AddDecode<std::uint8_t>(catalog);
  AddDecode<std::uint16_t>(catalog);
  AddDecode<std::uint32_t>(catalog);
  Add<std::uint16_t>(catalog, {Op::kDecodeQuick, 16, 32}, DecodeFinite);
  // With a 128-entry permute, the table is as fast as memory already.
  if constexpr (kHasFloat16 && !DTK_HAS_BYTE_LANES) {
    Add<std::uint8_t>(catalog, {Op::kDecodeQuick, 8, 32}, DecodeFiniteBytes);
  }
}

#endif
}  // namespace
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::internal {
DTK_EXPORT_KERNELS(AddDecodeKernels)
}  // namespace dtypekit::internal
#endif
