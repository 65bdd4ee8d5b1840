// Loads, stores and changes of lane width that all kernels share.

#if defined(DTYPEKIT_KERNELS_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_LANES_INL_H_
#undef DTYPEKIT_KERNELS_LANES_INL_H_
#else
#define DTYPEKIT_KERNELS_LANES_INL_H_
#endif

#include <hwy/highway.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "dtypekit/kernels/kernel.hpp"
#include "dtypekit/kernels/kernel_list.hpp"

// Lambdas do not inherit the target's attributes.
#undef DTK_LAMBDA
#define DTK_LAMBDA HWY_ATTR __attribute__((always_inline))

// Whether byte_lanes-inl.h serves this target.
#undef DTK_HAS_BYTE_LANES
#define DTK_HAS_BYTE_LANES (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL)

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// The one-lane target lacks many operations. It gets no kernels, and so runs the reference.
#if HWY_TARGET == HWY_SCALAR
constexpr Features kFeatures;
#else

template <class T>
using Tag = hn::CappedTag<T, kMaxStep / sizeof(T)>;

// Highway's stand-ins for float16 instructions mishandle infinities and NaN.
constexpr bool kHasFloat16 =
    HWY_ARCH_ARM_A64 ? HWY_TARGET != HWY_EMU128 : HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;

constexpr Features kFeatures{true, kHasFloat16, DTK_HAS_BYTE_LANES};

constexpr bool kIsAvx512 = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;

template <class T>
constexpr int kBitsOf = 8 * sizeof(T);

template <class D>
using LaneOf = hn::TFromD<D>;

// Through bytes, since buffers need not be aligned to their elements.
template <class D>
HWY_INLINE hn::Vec<D> LoadAt(D d, const std::uint8_t* base, std::size_t index) {
  return hn::BitCast(
      d, hn::LoadU(hn::Repartition<std::uint8_t, D>(), base + (index * sizeof(LaneOf<D>))));
}

template <class D>
HWY_INLINE void StoreAt(hn::Vec<D> v, D /*d*/, std::uint8_t* base, std::size_t index) {
  const hn::Repartition<std::uint8_t, D> bytes;
  hn::StoreU(hn::BitCast(bytes, v), bytes, base + (index * sizeof(LaneOf<D>)));
}

// Asks for the memory that the step at `index` will use some steps later. A prefetch is no access,
// and never faults.
template <class T, std::size_t kStep>
HWY_INLINE void Prefetch(const std::uint8_t* base, std::size_t index) {
  constexpr std::size_t kDistance = 1024;
  const std::uintptr_t ahead =
      reinterpret_cast<std::uintptr_t>(base) + (index * sizeof(T)) + kDistance;
#pragma GCC unroll 8
  for (std::size_t line = 0; line < kStep * sizeof(T); line += 64) {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead + line));
  }
}

// Loops that read more than they write outrun the processor's own prefetching. With a load for
// each cache line, as in AVX-512, they do not, and only lose by this.
template <class Src, class D>
HWY_INLINE void ReadAhead(D /*d*/, const std::uint8_t* base, std::size_t index) {
  if constexpr (!kIsAvx512) Prefetch<Src, D().MaxLanes()>(base, index);
}

// With a store for each cache line, loops that write more than they read wait for those lines.
template <class Dst, class D>
HWY_INLINE void WriteAhead(D /*d*/, const std::uint8_t* base, std::size_t index) {
  if constexpr (kIsAvx512) Prefetch<Dst, D().MaxLanes()>(base, index);
}

// The low bits of `value` in every lane.
template <class D, class T>
HWY_INLINE hn::Vec<D> Splat(D d, T value) {
  return hn::Set(d, static_cast<LaneOf<D> >(value));
}

template <class V>
HWY_INLINE auto AsSigned(V v) {
  return hn::BitCast(hn::RebindToSigned<hn::DFromV<V> >(), v);
}

template <class V>
HWY_INLINE auto AsUnsigned(V v) {
  return hn::BitCast(hn::RebindToUnsigned<hn::DFromV<V> >(), v);
}

// All ones in lanes whose top bit is set.
template <class V>
HWY_INLINE V SpreadSign(V v) {
  return hn::BitCast(hn::DFromV<V>(), hn::BroadcastSignBit(AsSigned(v)));
}

// On Intel processors a count for each lane takes one operation, and one for all lanes two.
template <class V>
HWY_INLINE V ShiftRightBy(V v, int bits) {
  if constexpr (kIsAvx512) return hn::Shr(v, Splat(hn::DFromV<V>(), bits));
  return hn::ShiftRightSame(v, bits);
}

template <class V>
HWY_INLINE V ShiftLeftBy(V v, int bits) {
  if constexpr (kIsAvx512) return hn::Shl(v, Splat(hn::DFromV<V>(), bits));
  return hn::ShiftLeftSame(v, bits);
}

// Compares as signed, which takes one instruction everywhere.
template <class V>
HWY_INLINE auto SignedGreater(V a, V b) {
  return hn::RebindMask(hn::DFromV<V>(), hn::Gt(AsSigned(a), AsSigned(b)));
}

// The whole loop of most kernels: `make(src, i)` gives the results from index i on.
template <class D, class Make>
HWY_INLINE std::size_t StoreAll(D d, const Args& args, const Make& make) {
  const std::uint8_t* const src = args.src;
  std::uint8_t* const dst = args.dst;
  const std::size_t count = args.count;
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) StoreAt(make(src, i), d, dst, i);
  return count;
}

// The step of a kernel that is built on ForEachStep. Masks make a partial step cheap,
// which spares a short call the way through padded buffers.
template <class D>
constexpr std::size_t StepWithTail(D d) {
  return kIsAvx512 ? 8 : d.MaxLanes();
}

// Calls step(src, dst, index) for as many values at a time as D has lanes, from `first` on. A
// partial step goes through local buffers, which the compiler turns into masked loads and stores.
template <class Src, class Dst, class D, class Step>
HWY_INLINE std::size_t ForEachStep(D d, const Args a, std::size_t first, const Step& step,
                                   std::size_t src_bits = kBitsOf<Src>,
                                   std::size_t dst_bits = kBitsOf<Dst>) {
  const std::size_t n = hn::Lanes(d);
  std::size_t i = first;
  for (; kIsAvx512 ? i + n <= a.count : i < a.count; i += n) step(a.src, a.dst, i);
  if constexpr (kIsAvx512) {
    if (i == a.count) return a.count;
    constexpr std::size_t kStep = D().MaxLanes();
    const hn::CappedTag<std::uint8_t, kStep * sizeof(Src)> from;
    const hn::CappedTag<std::uint8_t, kStep * sizeof(Dst)> to;
    alignas(64) std::uint8_t src[kStep * sizeof(Src)];
    alignas(64) std::uint8_t dst[kStep * sizeof(Dst)];
    const std::size_t src_bytes = (a.count - i) / 8 * src_bits;
    const std::size_t dst_bytes = (a.count - i) / 8 * dst_bits;
#pragma GCC unroll 8
    for (std::size_t j = 0; j < sizeof(src); j += from.MaxLanes()) {
      const std::uint8_t* part = a.src + (i / 8 * src_bits) + j;
      hn::Store(j == 0 || j < src_bytes ? hn::LoadN(from, part, src_bytes - j) : hn::Zero(from),
                from, src + j);
    }
    step(src, dst, 0);
#pragma GCC unroll 8
    for (std::size_t j = 0; j < sizeof(dst); j += to.MaxLanes()) {
      if (j != 0 && j >= dst_bytes) break;
      hn::StoreN(hn::Load(to, dst + j), to, a.dst + (i / 8 * dst_bits) + j, dst_bytes - j);
    }
  }
  return a.count;
}

// AVX2 and AVX-512 narrow and widen within each 128-bit block, and moving data between the blocks
// is slow. So there the functions below leave lanes in *pack order*, and one Unscramble at the end
// undoes all of it. On other targets, pack order is plain order.
constexpr bool kPacksByBlock = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;

// Reads the vector as kRows rows of lanes of type T, and transposes that.
template <class T, std::size_t kRows, class V>
HWY_INLINE V TransposeLanes(V v) {
  const Tag<T> d;
  constexpr std::size_t kLanes = d.MaxLanes();
  if constexpr (kLanes == 4) {
    return hn::BitCast(hn::DFromV<V>(), hn::Per4LaneBlockShuffle<3, 1, 2, 0>(hn::BitCast(d, v)));
  } else {
    static constexpr auto kOrder = [] {
      std::array<T, kLanes> order{};
      for (std::size_t i = 0; i < kLanes; ++i)
        order[i] = (i % kRows * (kLanes / kRows)) + (i / kRows);
      return order;
    }();
    return hn::BitCast(
        hn::DFromV<V>(),
        hn::TableLookupLanes(hn::BitCast(d, v), hn::SetTableIndices(d, kOrder.data())));
  }
}

// After lanes became kFold times narrower, each block has a part of each of kFold vectors.
template <std::size_t kFold, class V>
HWY_INLINE V Unscramble(V v) {
  static_assert(kFold <= 4);
  if constexpr (kPacksByBlock && kFold > 1) {
    return TransposeLanes<hwy::UnsignedFromSize<16 / kFold>, Tag<std::uint8_t>().MaxBlocks()>(v);
  } else {
    return v;
  }
}

// The inverse, before lanes become kFold times wider.
template <std::size_t kFold, class V>
HWY_INLINE V Scramble(V v) {
  if constexpr (kPacksByBlock && kFold > 1) {
    return TransposeLanes<hwy::UnsignedFromSize<16 / kFold>, kFold>(v);
  } else {
    return v;
  }
}

// The first and second half of a0 b0 a1 b1 ..., from lanes in pack order.
template <class D>
HWY_INLINE hn::Vec<D> ZipFirst(D d, hn::Vec<D> a, hn::Vec<D> b) {
  if constexpr (kPacksByBlock) return hn::InterleaveLower(d, a, b);
  return hn::InterleaveWholeLower(d, a, b);
}

template <class D>
HWY_INLINE hn::Vec<D> ZipSecond(D d, hn::Vec<D> a, hn::Vec<D> b) {
  if constexpr (kPacksByBlock) return hn::InterleaveUpper(d, a, b);
  return hn::InterleaveWholeUpper(d, a, b);
}

// Stores values whose top two bytes are `low` and `high`, and whose others are 0; or if they have
// one byte, `low`. The lanes have been through Scramble<sizeof(Dst)>.
template <class Dst, class V>
HWY_INLINE void StorePlanes(V low, V high, std::uint8_t* dst, std::size_t index) {
  const Tag<std::uint8_t> d;
  const Tag<std::uint16_t> d16;
  const auto store = [&](V pairs, std::size_t i) DTK_LAMBDA {
    const auto top = hn::BitCast(d16, pairs);
    if constexpr (sizeof(Dst) == 2) {
      StoreAt(top, d16, dst, i);
    } else {
      StoreAt(ZipFirst(d16, hn::Zero(d16), top), d16, dst, 2 * i);
      StoreAt(ZipSecond(d16, hn::Zero(d16), top), d16, dst, (2 * i) + hn::Lanes(d16));
    }
  };
  if constexpr (sizeof(Dst) > 1) WriteAhead<Dst>(d, dst, index);
  if constexpr (sizeof(Dst) == 1) {
    StoreAt(low, d, dst, index);
  } else {
    store(ZipFirst(d, low, high), index);
    store(ZipSecond(d, low, high), index + hn::Lanes(d16));
  }
}

// Saturates signed lanes to half their width.
template <class D, class V>
HWY_INLINE hn::Vec<D> Pack(D d, V first, V second) {
  if constexpr (kPacksByBlock) {
    return hn::ReorderDemote2To(d, first, second);
  } else {
    return hn::OrderedDemote2To(d, first, second);
  }
}

// The fold that Halves leaves to Unscramble. AVX-512 permutes two whole vectors at once.
constexpr std::size_t kHalvesFold = HWY_TARGET == HWY_AVX2 ? 2 : 1;

// The high or low halves of the lanes of two vectors. D is unsigned, of 16 or 32 bits.
template <bool kHigh, class D, class V>
HWY_INLINE hn::Vec<D> Halves(D d, V first, V second) {
#if HWY_TARGET == HWY_AVX2
  if constexpr (sizeof(LaneOf<D>) == 4) {
    // Highway's ConcatOdd and ConcatEven always add the slow permute.
    const Tag<float> df;
    return hn::BitCast(d, hn::Vec<Tag<float> >{_mm256_shuffle_ps(
                              hn::BitCast(df, first).raw, hn::BitCast(df, second).raw,
                              kHigh ? _MM_SHUFFLE(3, 1, 3, 1) : _MM_SHUFFLE(2, 0, 2, 0))});
  } else {
    // Each block becomes | low, high | in one vector and | high, low | in the other, so that a
    // blend and a shift finish the two results, and the compiler shares the rest between them.
    const Tag<std::uint8_t> d8;
    const auto low_first =
        hn::Dup128VecFromValues(d8, 0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15);
    const auto high_first =
        hn::Dup128VecFromValues(d8, 2, 3, 6, 7, 10, 11, 14, 15, 0, 1, 4, 5, 8, 9, 12, 13);
    const auto a = hn::TableLookupBytes(hn::BitCast(d8, first), high_first);
    const auto b = hn::TableLookupBytes(hn::BitCast(d8, second), low_first);
    const Tag<std::uint64_t> d64;
    if constexpr (kHigh)
      return hn::BitCast(d, hn::OddEven(hn::BitCast(d64, b), hn::BitCast(d64, a)));
    return hn::BitCast(d, hn::CombineShiftRightBytes<8>(d8, b, a));
  }
#else
  if constexpr (kHigh) return hn::ConcatOdd(d, hn::BitCast(d, second), hn::BitCast(d, first));
  return hn::ConcatEven(d, hn::BitCast(d, second), hn::BitCast(d, first));
#endif
}

// Saturates the signed lanes that `make(index)` gives, as many as fill D, in pack order.
template <class Wide, class D, class Make>
HWY_INLINE hn::Vec<D> PackAll(D d, std::size_t index, const Make& make) {
  if constexpr (sizeof(LaneOf<D>) == sizeof(Wide)) {
    return hn::BitCast(d, make(index));
  } else {
    const hn::RepartitionToWide<hn::RebindToSigned<D> > dw;
    return Pack(d, PackAll<Wide>(dw, index, make), PackAll<Wide>(dw, index + hn::Lanes(dw), make));
  }
}

// The low bits of `Wide` values, in plain order. D is unsigned.
template <class Wide, class D, class Make>
HWY_INLINE hn::Vec<D> TruncateAll(D d, std::size_t index, const Make& make) {
  if constexpr (sizeof(LaneOf<D>) == sizeof(Wide)) {
    return make(index);
  } else if constexpr (sizeof(LaneOf<D>) == 4) {
    return Unscramble<kHalvesFold>(Halves<false>(d, make(index), make(index + (hn::Lanes(d) / 2))));
  } else {
    using Packed = hwy::UnsignedFromSize<HWY_MIN(sizeof(Wide), 4)>;
    const Tag<Packed> dp;
    return Unscramble<sizeof(Packed) / sizeof(LaneOf<D>)>(
        PackAll<Packed>(d, index, [&](std::size_t i) DTK_LAMBDA {
          return hn::And(TruncateAll<Wide>(dp, i, make), Splat(dp, hwy::LimitsMax<LaneOf<D> >()));
        }));
  }
}

// The entries of `table` at `index`, which lies below `size`. A whole vector of it can be read.
template <class D, class Index>
HWY_INLINE hn::Vec<D> LookUpLanes(D d, const LaneOf<D>* table, std::size_t size, Index index) {
  const std::size_t n = hn::Lanes(d);
  if (size == 1) return hn::Set(d, table[0]);
  if (size <= n) return hn::TableLookupLanes(hn::LoadU(d, table), hn::IndicesFromVec(d, index));
  if (size > 2 * n) return hn::GatherIndex(d, table, AsSigned(index));
  return hn::TwoTablesLookupLanes(d, hn::LoadU(d, table), hn::LoadU(d, table + n),
                                  hn::IndicesFromVec(d, index));
}

// The loop for a KernelId. Each file in loops/ specialises it for some operations, with a member
// Loop that is a KernelIs.
template <Op kOp, int kSrcBits, int kDstBits, int kVariant>
struct KernelFor;
template <Op kOp, int kSrcBits, int kDstBits, int kVariant>
using LoopFor = typename KernelFor<kOp, kSrcBits, kDstBits, kVariant>::Loop;

template <KernelFn kFn, std::size_t kValues>
struct KernelIs {
  static constexpr KernelFn kRun = kFn;
  static constexpr std::size_t kStep = kValues;
};

// One that stores a vector of `Step` at a time.
template <KernelFn kFn, class Step>
using KernelOver = KernelIs<kFn, Tag<Step>().MaxLanes()>;

template <int kBits>
using Uint = hwy::UnsignedFromSize<kBits / 8>;
template <int kBits>
using Int = hwy::SignedFromSize<kBits / 8>;
template <int kBits>
using FloatOfBits = hwy::FloatFromSize<kBits / 8>;

#endif  // HWY_TARGET != HWY_SCALAR

}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
