// Kernels that move, mask or test bits and round nothing.

#if defined(DTYPEKIT_KERNELS_LOOPS_BITS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_LOOPS_BITS_INL_H_
#undef DTYPEKIT_KERNELS_LOOPS_BITS_INL_H_
#else
#define DTYPEKIT_KERNELS_LOOPS_BITS_INL_H_
#endif

#include <hwy/cache_control.h>

#include "dtypekit/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

namespace loops {

template <class T>
std::size_t Mask(const Args& args) {
  const Tag<T> d;
  const auto mask = Splat(d, args.Get<Bits>().first);
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    return hn::And(LoadAt(d, src, i), mask);
  });
}

template <class T>
std::size_t SignExtend(const Args& args) {
  const int unused_bits = kBitsOf<T> - static_cast<int>(args.Get<Bits>().first);
  const Tag<T> d;
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    return ShiftRightBy(ShiftLeftBy(LoadAt(d, src, i), unused_bits), unused_bits);
  });
}

template <class T>
std::size_t ReplaceInfinity(const Args& args) {
  const auto p = args.Get<Bits>();
  const Tag<T> d;
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    const auto x = LoadAt(d, src, i);
    const auto is_infinite = hn::Eq(hn::Add(x, x), Splat(d, p.first * 2));
    return hn::Sub(x, hn::IfThenElseZero(is_infinite, Splat(d, p.second)));
  });
}

template <class T>
std::size_t Clamp(const Args& args) {
  const auto p = args.Get<ClampParams>();
  const Tag<T> d;
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    return hn::And(hn::Clamp(LoadAt(d, src, i), Splat(d, p.lowest), Splat(d, p.highest)),
                   Splat(d, p.mask));
  });
}

// Lanes of at most 32 bits that are zero where the kBits-bit values have no bit of `mask`.
template <int kBits, class D>
HWY_INLINE hn::Vec<D> FoldMasked(D d, const std::uint8_t* src, std::size_t i, std::uint64_t mask) {
  if constexpr (kBits <= 32) {
    return hn::And(LoadAt(d, src, i), Splat(d, mask));
  } else {
    const auto half = [&](std::size_t j) DTK_LAMBDA {
      if constexpr (kBits == 128) return FoldMasked<64>(d, src, 2 * j, mask);
      if constexpr (kBits == 64) {
        const Tag<std::uint64_t> d64;
        return hn::BitCast(d, hn::And(LoadAt(d64, src, j), Splat(d64, mask)));
      }
    };
    const auto first = half(i);
    const auto second = half(i + (hn::Lanes(d) / 2));
    return Unscramble<kHalvesFold>(
        hn::Or(Halves<true>(d, first, second), Halves<false>(d, first, second)));
  }
}

// Saturation keeps a lane from becoming zero.
template <int kBits>
std::size_t ToBool(const Args& args) {
  using Lane = hwy::UnsignedFromSize<HWY_MIN(kBits, 32) / 8>;
  const std::uint64_t mask = args.Get<Bits>().first;
  const Tag<std::uint8_t> d;
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t first) DTK_LAMBDA {
    const auto bytes = PackAll<Lane>(Tag<std::int8_t>(), first, [&](std::size_t i) DTK_LAMBDA {
      return FoldMasked<kBits>(Tag<Lane>(), src, i, mask);
    });
    return Unscramble<sizeof(Lane)>(hn::Min(AsUnsigned(bytes), Splat(d, 1)));
  });
}

template <class Src, class Dst>
std::size_t LowPart(const Args& args) {
  const Tag<Dst> d;
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t first) DTK_LAMBDA {
    return TruncateAll<Src>(d, first,
                            [&](std::size_t i) DTK_LAMBDA { return LoadAt(Tag<Src>(), src, i); });
  });
}

inline std::size_t LowPartOf128(const Args& args) {
  const Tag<std::uint64_t> d;
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    return hn::ConcatEven(d, LoadAt(d, src, (2 * i) + hn::Lanes(d)), LoadAt(d, src, 2 * i));
  });
}

// Each value becomes the low half of a wider one, or with kUp the high half.
template <class Src, bool kUp>
std::size_t Extend(const Args& args) {
  const Tag<Src> d;
  const auto step = [&](const std::uint8_t* src, std::uint8_t* dst, std::size_t i) DTK_LAMBDA {
    const auto x = Scramble<2>(LoadAt(d, src, i));
    const auto low = kUp ? hn::Zero(d) : x;
    const auto high = kUp ? x : hn::Zero(d);
    StoreAt(ZipFirst(d, low, high), d, dst, 2 * i);
    StoreAt(ZipSecond(d, low, high), d, dst, (2 * i) + hn::Lanes(d));
  };
  return ForEachStep<Src, Src[2]>(d, args, 0, step);
}

// Reads whole vectors, but counts only args.count values.
template <class T>
std::size_t Count(const Args& args) {
  const auto p = args.Get<CodeRange>();
  const Args a = args;
  const Tag<T> d;
  constexpr T kSign = T{1} << (kBitsOf<T> - 1);
  const auto outside = [&](std::size_t i) DTK_LAMBDA {
    return SignedGreater(
        hn::Add(hn::And(LoadAt(d, a.src, i), Splat(d, p.mask)), Splat(d, kSign - p.first)),
        Splat(d, kSign + p.width));
  };
  const std::size_t n = hn::Lanes(d);
  const std::size_t whole = a.count / n * n;
  std::size_t inside = whole;
  HWY_UNROLL(4)
  for (std::size_t i = 0; i < whole; i += n) inside -= hn::CountTrue(d, outside(i));
  if (whole == a.count) return inside;
  return inside + hn::CountTrue(d, hn::AndNot(outside(whole), hn::FirstN(d, a.count - whole)));
}

// Args::count is in bytes. The mask repeats every 64 bits.
inline std::size_t Reaches(const Args& args) {
  const auto p = args.Get<Bits>();
  const Args a = args;
  const Tag<std::uint16_t> d;
  auto highest = hn::Zero(d);
  HWY_UNROLL(4)
  for (std::size_t i = 0; i < a.count / 2; i += hn::Lanes(d)) {
    highest = hn::Max(highest, hn::And(LoadAt(d, a.src, i),
                                       hn::BitCast(d, Splat(Tag<std::uint64_t>(), p.first))));
  }
  return hn::AllTrue(d, hn::Lt(highest, Splat(d, p.second))) ? 0 : 1;
}

inline std::size_t Stream(const Args& args) {
  const Args a = args;
  const Tag<std::uint8_t> d;
  for (std::size_t i = 0; i < a.count; i += hn::Lanes(d)) {
    hn::Stream(hn::LoadU(d, a.src + i), d, a.dst + i);
  }
  return a.count;
}

}  // namespace loops

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kMask, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::Mask<Uint<kSrc>>, Uint<kSrc>>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kSignExtend, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::SignExtend<Int<kSrc>>, Int<kSrc>>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kReplaceInfinity, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::ReplaceInfinity<Uint<kSrc>>, Uint<kSrc>>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kClamp, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::Clamp<std::conditional_t<kVariant == 1, Int<kSrc>, Uint<kSrc>>>,
                          Uint<kSrc>>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kToBool, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::ToBool<kSrc>, std::uint8_t>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kLowPart, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::LowPart<Uint<kSrc>, Uint<kDst>>, Uint<kDst>>;
};

template <>
struct KernelFor<Op::kLowPart, 128, 64, 0> {
  using Loop = KernelOver<loops::LowPartOf128, std::uint64_t>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kZeroExtend, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::Extend<Uint<kSrc>, false>, Uint<kSrc>>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kShiftUp, kSrc, kDst, kVariant> {
  using Loop = KernelIs<loops::Extend<Uint<kSrc>, true>, StepWithTail(Tag<Uint<kSrc>>())>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kCount, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::Count<Uint<kSrc>>, Uint<kSrc>>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kReaches, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::Reaches, std::uint8_t>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kStream, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::Stream, std::uint8_t>;
};

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
