// Kernels from an IEEE float to a narrower float.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cast/kernels/encode.cc"
#include <hwy/foreach_target.h>

#include "cast/kernels/encode-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
namespace {
#if HWY_TARGET == HWY_SCALAR
void AddEncodeKernels(Catalog& /*catalog*/) {}
#else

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

template <class Src, class Lane, class Dst, Rounder kRounder>
void AddEncode(Catalog& catalog) {
  constexpr bool kTop = sizeof(Src) != sizeof(Lane);
  // A sticky bit cannot stand for 16 bits of odds.
  if constexpr (!kTop || kRounder != Rounder::kStochastic) {
    Add<Dst>(catalog,
             {kTop ? Op::kEncodeTop : Op::kEncode, kBitsOf<Src>, kBitsOf<Dst>,
              static_cast<int>(kRounder)},
             EncodeKernel<Src, Lane, Dst, kRounder>);
  }
}

void AddEncodeKernels(Catalog& catalog) {
  using U8 = std::uint8_t;
  using U16 = std::uint16_t;
  using U32 = std::uint32_t;
  using U64 = std::uint64_t;
  ForEachRounder([&]<Rounder kRounder>() HWY_ATTR {
    AddEncode<U16, U16, U8, kRounder>(catalog);
    AddEncode<U32, U16, U8, kRounder>(catalog);
    AddEncode<U32, U32, U8, kRounder>(catalog);
    AddEncode<U32, U32, U16, kRounder>(catalog);
    AddEncode<U32, U32, U32, kRounder>(catalog);
    AddEncode<U64, U32, U8, kRounder>(catalog);
    AddEncode<U64, U32, U16, kRounder>(catalog);
    AddEncode<U64, U32, U32, kRounder>(catalog);
    AddEncode<U64, U64, U32, kRounder>(catalog);
  });
}

#endif
}  // namespace
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::internal {
DTK_EXPORT_KERNELS(AddEncodeKernels)
}  // namespace dtypekit::internal
#endif
