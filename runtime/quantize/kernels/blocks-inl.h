// What the kernels for short blocks share.

#if defined(DTYPEKIT_QUANTIZE_KERNELS_BLOCKS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_QUANTIZE_KERNELS_BLOCKS_INL_H_
#undef DTYPEKIT_QUANTIZE_KERNELS_BLOCKS_INL_H_
#else
#define DTYPEKIT_QUANTIZE_KERNELS_BLOCKS_INL_H_
#endif

#include <hwy/cache_control.h>

#include <algorithm>

#include "cast/kernels/export.hpp"
#include "dtypekit/kernels/lanes-inl.h"
#include "quantize/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

// At most two 128-bit blocks, and a number known when compiling.
template <class T>
using ShortTag = hn::FixedTag<T, (HWY_ARCH_X86 && HWY_MAX_BYTES >= 32 ? 32 : 16) / sizeof(T)>;

// A run is read twice, and memory would idle during the second time. This asks for the next run.
template <std::size_t kValueBytes>
HWY_INLINE void PrefetchNextRun(const std::uint8_t* src, std::size_t index, std::size_t count) {
  for (std::size_t byte = 0; byte < count * kValueBytes; byte += 64) {
    // As an integer, since it may lie past the end.
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    hwy::Prefetch(reinterpret_cast<const std::uint8_t*>(reinterpret_cast<std::uintptr_t>(src) +
                                                        ((index + kRun) * kValueBytes) + byte));
  }
}

template <class D>
HWY_INLINE hn::Vec<D> WidenBfloat16(D d, const std::uint8_t* src, std::size_t index) {
  const auto top = LoadAt(hn::Rebind<std::uint16_t, D>(), src, index);
  return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<D>(), top)));
}

inline void CopyRows(const std::uint8_t* src, std::size_t src_stride, std::size_t num_rows,
                     std::uint8_t* dst, std::size_t dst_stride) {
  const Tag<std::uint8_t> d;
  const std::size_t n = hn::Lanes(d);
  const std::size_t length = std::min(src_stride, dst_stride);
  const std::size_t whole = length / n * n;
  // Until the last few rows, whole vectors may reach into the next row, which is written later.
  const std::size_t num_careful = std::min(num_rows, (n / length) + 1);
  const auto in_row = hn::FirstN(d, length - whole);
  for (std::size_t row = num_careful; row < num_rows; ++row, src += src_stride, dst += dst_stride) {
    for (std::size_t i = 0; i < whole; i += n) hn::StoreU(hn::LoadU(d, src + i), d, dst + i);
    if (whole == dst_stride) continue;
    hn::StoreU(hn::IfThenElseZero(in_row, hn::LoadU(d, src + whole)), d, dst + whole);
    for (std::size_t i = whole + n; i < dst_stride; i += n) hn::StoreU(hn::Zero(d), d, dst + i);
  }
  for (std::size_t row = 0; row < num_careful; ++row, src += src_stride, dst += dst_stride) {
    std::fill(std::copy_n(src, length, dst), dst + dst_stride, 0);
  }
}

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
