// Kernels from an IEEE float to a narrower float.

#if defined(DTYPEKIT_KERNELS_LOOPS_ENCODE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_LOOPS_ENCODE_INL_H_
#undef DTYPEKIT_KERNELS_LOOPS_ENCODE_INL_H_
#else
#define DTYPEKIT_KERNELS_LOOPS_ENCODE_INL_H_
#endif

#include "dtypekit/kernels/encode-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

namespace loops {

// Rounds in lanes of type `Lane`, which is `Src` or half of it.
template <class Src, class Lane, class Dst, Rounder kRounder, bool kIrregular>
HWY_INLINE std::size_t EncodeAll(const Args& args) {
  const auto p = args.Get<EncodeParams>();
  const std::uint16_t* const noise = args.noise;
  const Tag<Src> ds;
  const Tag<Lane> dl;
  const Tag<Dst> dd;
  // From 32 to 16 to 8 bits, lanes stay in pack order throughout.
  constexpr std::size_t kFold =
      (sizeof(Lane) == 2 && sizeof(Src) == 4 ? kHalvesFold : 1) * sizeof(Lane) / sizeof(Dst);

  return StoreAll(dd, args, [&](const std::uint8_t* src, std::size_t first) DTK_LAMBDA {
    const auto encode = [&](std::size_t i) DTK_LAMBDA {
      auto x = hn::Zero(dl);
      if constexpr (sizeof(Src) == sizeof(Lane)) {
        x = LoadAt(dl, src, i);
      } else {
        x = TopWithSticky(dl, LoadAt(ds, src, i), LoadAt(ds, src, i + hn::Lanes(ds)));
        if constexpr (sizeof(Lane) == 4) x = Unscramble<kHalvesFold>(x);
      }
      return Encode<kRounder, kIrregular>(p, x, LoadNoise<kRounder>(dl, noise, i));
    };
    if constexpr (sizeof(Dst) == 4) {
      return ShiftLeftBy(TruncateAll<Lane>(dd, first, encode), p.padding_bits);
    } else {
      return Unscramble<kFold>(PackAll<Lane>(dd, first, encode));
    }
  });
}

template <class Src, class Lane, class Dst, Rounder kRounder>
std::size_t EncodeKernel(const Args& args) {
  if (static_cast<const EncodeParams*>(args.params)->irregular) {
    return EncodeAll<Src, Lane, Dst, kRounder, true>(args);
  }
  return EncodeAll<Src, Lane, Dst, kRounder, false>(args);
}

}  // namespace loops

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kEncode, kSrc, kDst, kVariant> {
  using Loop = KernelOver<
      loops::EncodeKernel<Uint<kSrc>, Uint<kSrc>, Uint<kDst>, static_cast<Rounder>(kVariant)>,
      Uint<kDst>>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kEncodeTop, kSrc, kDst, kVariant> {
  using Loop = KernelOver<
      loops::EncodeKernel<Uint<kSrc>, Uint<kSrc / 2>, Uint<kDst>, static_cast<Rounder>(kVariant)>,
      Uint<kDst>>;
};

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
