// Kernels from and to a codebook's codes.

#if defined(DTYPEKIT_KERNELS_LOOPS_CODEBOOK_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_LOOPS_CODEBOOK_INL_H_
#undef DTYPEKIT_KERNELS_LOOPS_CODEBOOK_INL_H_
#else
#define DTYPEKIT_KERNELS_LOOPS_CODEBOOK_INL_H_
#endif

#include "dtypekit/kernels/search-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

namespace loops {

template <class D = Tag<std::uint32_t>>
std::size_t LookUpAll(const Args& args) {
  const auto& p = *static_cast<const LookUpParams*>(args.params);
  const std::size_t size = p.size;
  const D d;
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    const auto codes = hn::PromoteTo(d, LoadAt(hn::Rebind<std::uint8_t, D>(), src, i));
    return LookUpLanes(d, p.codebook.values, size, hn::And(codes, Splat(d, size - 1)));
  });
}

template <class Float, Rounder kRounder>
std::size_t SearchAll(const Args& args) {
  const auto& p = *static_cast<const SearchParams<Float, Int<kBitsOf<Float>>>*>(args.params);
  const std::uint16_t* const noise = args.noise;
  const Tag<std::uint8_t> d;
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t first) DTK_LAMBDA {
    return TruncateAll<Float>(d, first, [&](std::size_t i) DTK_LAMBDA {
      return Search<kRounder>(p, LoadAt(Tag<Float>(), src, i), noise, i);
    });
  });
}

}  // namespace loops

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kLookUp, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::LookUpAll<>, float>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kSearch, kSrc, kDst, kVariant> {
  using Loop =
      KernelOver<loops::SearchAll<FloatOfBits<kSrc>, static_cast<Rounder>(kVariant)>, std::uint8_t>;
};

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
