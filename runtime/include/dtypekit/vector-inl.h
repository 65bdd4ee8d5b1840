// Loads any dtype into Highway vectors and stores it back, inside your own loops (docs/vectors.md).
// Include it after <hwy/foreach_target.h>, as any -inl.h. It needs C++17 and Highway, and no
// library.
//
// T is a real scalar class or a native number. `data` points to its stored bytes, packed and at any
// alignment, and `index` counts values. Lanes are floats or integers of any size. The results are
// those of a cast, if the thread rounds to nearest and keeps subnormals. Only bytes that hold bits
// of the Lanes(d) values are touched.

#if defined(DTYPEKIT_VECTOR_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_VECTOR_INL_H_
#undef DTYPEKIT_VECTOR_INL_H_
#else
#define DTYPEKIT_VECTOR_INL_H_
#endif

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "dtypekit/kernels/byte_lanes-inl.h"
#include "dtypekit/kernels/codes-inl.h"
#include "dtypekit/kernels/fused-inl.h"
#include "dtypekit/kernels/recode-inl.h"
#include "dtypekit/kernels/table.hpp"
#include "dtypekit/scalars.hpp"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::HWY_NAMESPACE {
namespace vectors {

using namespace internal;
using namespace internal::HWY_NAMESPACE;

template <class T>
constexpr Format FormatOf() {
  if constexpr (std::is_same_v<T, hwy::float16_t>) {
    return kFloat16;
  } else if constexpr (std::is_same_v<T, hwy::bfloat16_t>) {
    return kBfloat16;
  } else {
    static_assert(detail::kIsReal<T>, "T must be real; for a complex dtype, take its parts");
    return Traits<T>::kFormat;
  }
}

template <class From, class To, Rounding kRounding = Rounding::kDefault,
          Overflow kOverflow = Overflow::kDefault>
struct Conversion {
  static constexpr Format kFrom = FormatOf<From>();
  static constexpr Format kTo = FormatOf<To>();
  static constexpr reference::Modes kModes{reference::Resolve(kRounding, kTo),
                                           reference::Resolve(kOverflow, kTo)};
  static_assert(kRounding != Rounding::kStochastic && kOverflow != Overflow::kError,
                "stochastic rounding and Overflow::kError need Cast");
  static_assert(reference::IsValid(kOverflow, kTo), "this overflow mode is not valid for T");
};

// For the one-lane target, and for formats that no vector operation covers.
template <class C>
HWY_NOINLINE void ConvertOneByOne(const std::uint8_t* src, std::size_t src_index, std::uint8_t* dst,
                                  std::size_t dst_index, std::size_t count) {
  const int from_bits = C::kFrom.width_bits;
  const int to_bits = C::kTo.width_bits;
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t code =
        ReadBits(src, static_cast<std::int64_t>(src_index + i) * from_bits, from_bits);
    WriteBits(dst, static_cast<std::int64_t>(dst_index + i) * to_bits, to_bits,
              reference::Convert(code, C::kFrom, C::kTo, C::kModes).bits);
  }
}

#if HWY_TARGET == HWY_SCALAR
template <class C>
constexpr int kWorkBits = 0;
#else
template <class C>
constexpr int kWorkBits = WorkBits<C>();

// Whether one vector holds as many lanes of kBits as D has.
template <int kBits, class D>
constexpr bool CanWiden() {
  constexpr std::size_t kBytes = D().MaxLanes() * kBits / 8;
  if (kBytes <= 16) return true;
#if HWY_HAVE_SCALABLE || HWY_TARGET_IS_SVE
  return kBits >> (3 - D().Pow2()) <= static_cast<int>(sizeof(LaneOf<D>));
#else
  return kBytes <= HWY_MAX_BYTES;
#endif
}

template <class D>
constexpr bool kIsWhole = std::is_same_v<D, Tag<LaneOf<D>>>;

// Whether float32 lanes come by way of the instruction for float16.
template <class C>
constexpr bool kViaFloat16 =
    kHasFloat16 && C::kTo == kFloat32 && C::kFrom.IsFloat() && C::kFrom.width_bits == 8 &&
    MakeQuickDecodeParams(C::kFrom, kFloat16).has_value();

// Calls `finish` with float16 lanes, and with what scales them once they are float32.
template <class C, class D16, class Finish>
HWY_INLINE auto WithFloat16(D16 d16, const std::uint8_t* data, std::size_t index,
                            const Finish& finish) {
  const auto codes = hn::PromoteTo(d16, LoadAt(hn::Rebind<std::int8_t, D16>(), data, index));
  return finish(hn::BitCast(hn::Rebind<hwy::float16_t, D16>(), ToScaledFloat16<C>(codes)),
                [](auto x) DTK_LAMBDA {
                  constexpr float kScale = MakeQuickDecodeParams(C::kFrom, kFloat16)->scale;
                  return kScale == 1 ? x : hn::Mul(x, hn::Set(hn::DFromV<decltype(x)>(), kScale));
                });
}

// The unsigned bits of the results.
template <class C, class D>
HWY_INLINE hn::Vec<D> LoadBits(D d, const std::uint8_t* data, std::size_t index) {
  constexpr Format kFrom = C::kFrom;
  constexpr Format kTo = C::kTo;
  if constexpr (kFrom == kTo) {
    return LoadAt(d, data, index);
  } else if constexpr (HasFused(kFrom, kTo, kFeatures) && kIsWhole<D>) {
    using To = ElementType<ElementOf(kTo), kTo.width_bits>;
    return hn::BitCast(
        d, internal::HWY_NAMESPACE::Convert<ElementType<ElementOf(kFrom), kFrom.width_bits>, To>(
               Tag<LaneFor<To>>(), data, index));
  } else if constexpr (kFrom == kFloat16 && kTo == kFloat32 && kHasFloat16) {
    return hn::BitCast(d, ToFloat32<Float16, float>(hn::RebindToFloat<D>(), data, index));
  } else if constexpr (kViaFloat16<C>) {
    return WithFloat16<C>(hn::Rebind<std::int16_t, D>(), data, index,
                          [](auto halves, auto scale) DTK_LAMBDA {
                            return AsUnsigned(scale(hn::PromoteTo(hn::RebindToFloat<D>(), halves)));
                          });
  } else if constexpr (CanWiden<kWorkBits<C>, D>()) {
    // A lone nibble shares its byte with none of its vector.
    constexpr int kBits =
        kFrom.width_bits == 4 && D().MaxLanes() == 1 ? HWY_MAX(kWorkBits<C>, 32) : kWorkBits<C>;
    return Resize(
        d, Recode<C>(LoadCodes<kFrom.width_bits>(hn::Rebind<Uint<kBits>, D>(), data, index)));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, LoadBits<C>(half, data, index + hn::Lanes(half)),
                       LoadBits<C>(half, data, index));
  }
}

template <class C, class D>
HWY_INLINE void StoreBits(hn::Vec<D> bits, D /*d*/, std::uint8_t* data, std::size_t index) {
  if constexpr (CanWiden<kWorkBits<C>, D>()) {
    const hn::Rebind<Uint<kWorkBits<C>>, D> dw;
    StoreCodes<C::kTo.width_bits>(Recode<C>(Resize(dw, bits)), dw, data, index);
  } else {
    const hn::Half<D> half;
    StoreBits<C>(hn::LowerHalf(half, bits), half, data, index);
    StoreBits<C>(hn::UpperHalf(half, bits), half, data, index + hn::Lanes(half));
  }
}
#endif  // HWY_TARGET != HWY_SCALAR

}  // namespace vectors

// The Lanes(d) values from `index` on, cast to the lanes' type in the default modes.
template <class T, class D>
HWY_INLINE hwy::HWY_NAMESPACE::Vec<D> LoadAs(D d, const void* data, std::size_t index) {
  namespace hn = hwy::HWY_NAMESPACE;
  using C = vectors::Conversion<T, hn::TFromD<D>>;
  const auto* bytes = static_cast<const std::uint8_t*>(data);
  if constexpr (vectors::kWorkBits<C> == 0) {
    hn::TFromD<D> lanes[d.MaxLanes()] = {};
    vectors::ConvertOneByOne<C>(bytes, index, reinterpret_cast<std::uint8_t*>(lanes), 0,
                                hn::Lanes(d));
    return hn::LoadU(d, lanes);
  } else {
#if HWY_TARGET != HWY_SCALAR
    return hn::BitCast(d, vectors::LoadBits<C>(hn::RebindToUnsigned<D>(), bytes, index));
#endif
  }
}

// Four vectors in a row. For floats of one byte it is faster than four calls of LoadAs.
template <class T, class D, class V>
HWY_INLINE void Load4As(D d, const void* data, std::size_t index, V& v0, V& v1, V& v2, V& v3) {
  namespace hn = hwy::HWY_NAMESPACE;
  const std::size_t n = hn::Lanes(d);
#if HWY_TARGET != HWY_SCALAR
  using namespace vectors;
  using C = Conversion<T, hn::TFromD<D>>;
  [[maybe_unused]] const auto* bytes = static_cast<const std::uint8_t*>(data);
#if DTK_HAS_BYTE_LANES
  // Integers, and the top half of a float16, are as fast without a table.
  if constexpr (kIsWhole<D> && C::kTo == kFloat32 && C::kFrom.width_bits == 8 &&
                !C::kFrom.CanWrap() && !detail::IsPrefixOf(C::kFrom, kFloat16)) {
    static constexpr auto kTable = MakeTable(C::kFrom, C::kTo, C::kModes);
    if constexpr (kTable.has_value()) {
      const LaneDecoder<ChooseLaneDecoding(*kTable, C::kFrom, C::kTo)> decode(*kTable);
      const ByteTag d8;
      const Tag<std::uint16_t> d16;
      const Planes planes = decode(Scramble<4>(LoadAt(d8, bytes, index)));
      const auto first = hn::BitCast(d16, ZipFirst(d8, planes.low, planes.high));
      const auto second = hn::BitCast(d16, ZipSecond(d8, planes.low, planes.high));
      v0 = hn::BitCast(d, ZipFirst(d16, hn::Zero(d16), first));
      v1 = hn::BitCast(d, ZipSecond(d16, hn::Zero(d16), first));
      v2 = hn::BitCast(d, ZipFirst(d16, hn::Zero(d16), second));
      v3 = hn::BitCast(d, ZipSecond(d16, hn::Zero(d16), second));
      return;
    }
  }
#endif
  if constexpr (kViaFloat16<C> && D().MaxLanes() > 1) {
    const auto load_two = [&](std::size_t i, V& a, V& b) DTK_LAMBDA {
      WithFloat16<C>(hn::Repartition<std::int16_t, D>(), bytes, i,
                     [&](auto halves, auto scale) DTK_LAMBDA {
                       a = scale(hn::PromoteLowerTo(d, halves));
                       b = scale(hn::PromoteUpperTo(d, halves));
                     });
    };
    load_two(index, v0, v1);
    return load_two(index + (2 * n), v2, v3);
  }
#endif
  v0 = LoadAs<T>(d, data, index);
  v1 = LoadAs<T>(d, data, index + n);
  v2 = LoadAs<T>(d, data, index + (2 * n));
  v3 = LoadAs<T>(d, data, index + (3 * n));
}

// Casts the lanes of `v` to T, and stores them from `index` on. Packed neighbours keep their bits,
// but two threads must not write values that share a byte.
template <class T, Rounding kRounding = Rounding::kDefault, Overflow kOverflow = Overflow::kDefault,
          class D>
HWY_INLINE void StoreAs(hwy::HWY_NAMESPACE::Vec<D> v, D d, void* data, std::size_t index) {
  namespace hn = hwy::HWY_NAMESPACE;
  using C = vectors::Conversion<hn::TFromD<D>, T, kRounding, kOverflow>;
  auto* bytes = static_cast<std::uint8_t*>(data);
  if constexpr (vectors::kWorkBits<C> == 0) {
    hn::TFromD<D> lanes[d.MaxLanes()];
    hn::StoreU(v, d, lanes);
    vectors::ConvertOneByOne<C>(reinterpret_cast<const std::uint8_t*>(lanes), 0, bytes, index,
                                hn::Lanes(d));
  } else {
#if HWY_TARGET != HWY_SCALAR
    const hn::RebindToUnsigned<D> du;
    vectors::StoreBits<C>(hn::BitCast(du, v), du, bytes, index);
#endif
  }
}

}  // namespace dtypekit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
