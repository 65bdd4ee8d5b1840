// Kernels that look up sources of 8 bits or fewer. See TableParams.

#if defined(DTYPEKIT_KERNELS_LOOPS_TABLE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_LOOPS_TABLE_INL_H_
#undef DTYPEKIT_KERNELS_LOOPS_TABLE_INL_H_
#else
#define DTYPEKIT_KERNELS_LOOPS_TABLE_INL_H_
#endif

#include "dtypekit/kernels/lanes-inl.h"

#if HWY_TARGET != HWY_SCALAR && !DTK_HAS_BYTE_LANES
HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {

namespace shuffles {

using Bytes = Tag<std::uint8_t>;
using V = hn::Vec<Bytes>;

HWY_INLINE V Shuffle(const std::uint8_t (&table)[16], V index) {
  return hn::TableLookupBytesOr0(hn::LoadDup128(Bytes(), table), index);
}

// The column of the values in one row, and an index that looks up 0 for all others.
HWY_INLINE V ColumnInRow(V folded, std::uint8_t row) {
  const Bytes d;
  const V column = hn::Xor(folded, Splat(d, row));
#if HWY_ARCH_X86
  return hn::SaturatedAdd(column, Splat(d, 0x70));  // pshufb ignores bits 4 to 6
#else
  return hn::Or(column, hn::VecFromMask(d, hn::Gt(column, Splat(d, 15))));
#endif
}

template <TableShape kShape>
HWY_INLINE V LookUp(const TableParams::Core& core, [[maybe_unused]] const TableParams& p, int plane,
                    V x) {
  const Bytes d;
  const V column = hn::And(x, Splat(d, 15));
  if constexpr (kShape == TableShape::kNibble) return Shuffle(core.by_column[plane], column);
  V result = hn::Add(Shuffle(core.by_column[plane], column),
                     Shuffle(core.by_row[plane], hn::ShiftRight<4>(x)));
  const V folded = hn::And(x, Splat(d, core.fold));
  const auto patches = [&](const TableParams::Patch* two) DTK_LAMBDA {
    return hn::Add(Shuffle(two[0].by_column[plane], ColumnInRow(folded, two[0].row)),
                   Shuffle(two[1].by_column[plane], ColumnInRow(folded, two[1].row)));
  };
  result = hn::Add(result, patches(core.patches));
  if constexpr (kShape == TableShape::kAnyPatches) {
    for (int i = 0; i < p.num_patches - 2; i += 2)
      result = hn::Add(result, patches(&p.more_patches[i]));
  }
  return result;
}

template <class Dst, TableShape kShape>
std::size_t Table(const Args& args) {
  const Args a = args;
  const auto* p = static_cast<const TableParams*>(a.params);
  const TableParams::Core core = p->core;
  std::uint8_t* const dst = a.dst;
  if constexpr (HWY_TARGET == HWY_SSE2) {
    // With no byte shuffle, plain loads are fastest.
    for (std::size_t i = 0; i < a.count; ++i) {
      Dst value = p->whole[0][a.src[i]];
      if constexpr (sizeof(Dst) > 1) {
        value = static_cast<Dst>((value | (p->whole[1][a.src[i]] << 8)) << (kBitsOf<Dst> - 16));
      }
      hwy::CopyBytes<sizeof(Dst)>(&value, dst + (i * sizeof(Dst)));
    }
    return a.count;
  }
  const Bytes d;
  const std::size_t n = hn::Lanes(d);
  for (std::size_t i = 0; i < a.count; i += n) {
    const V x = Scramble<sizeof(Dst)>(LoadAt(d, a.src, i));
    StorePlanes<Dst>(LookUp<kShape>(core, *p, 0, x), LookUp<kShape>(core, *p, 1, x), dst, i);
  }
  return a.count;
}

}  // namespace shuffles

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kTable, kSrc, kDst, kVariant> {
  using Loop =
      KernelOver<shuffles::Table<Uint<kDst>, static_cast<TableShape>(kVariant)>, std::uint8_t>;
};

}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // HWY_TARGET != HWY_SCALAR && !DTK_HAS_BYTE_LANES

#endif
