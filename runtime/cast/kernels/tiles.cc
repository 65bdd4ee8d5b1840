// Kernels that bring strided values together.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cast/kernels/tiles.cc"
#include <hwy/foreach_target.h>

#include <utility>

#include "cast/kernels/add-inl.h"
#include "dtypekit/kernels/byte_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
namespace {
#if HWY_TARGET == HWY_SCALAR
void AddTileKernels(Catalog& /*catalog*/) {}
#else

// Row kIndex of a square after kRounds rounds of interleaving its first half with its second.
// As many rounds as halve its size to 1 transpose it. The compiler shares the common steps, which
// spares us an array of vectors: SVE has none.
template <int kRounds, std::size_t kIndex, class D>
HWY_INLINE hn::Vec<D> Interleaved(D d, const std::uint8_t* src, std::ptrdiff_t stride) {
  if constexpr (kRounds == 0) {
    return LoadAt(d, src + (static_cast<std::ptrdiff_t>(kIndex) * stride), 0);
  } else {
    const auto a = Interleaved<kRounds - 1, kIndex / 2>(d, src, stride);
    const auto b = Interleaved<kRounds - 1, (kIndex + D().MaxLanes()) / 2>(d, src, stride);
    return kIndex % 2 == 0 ? hn::InterleaveLower(d, a, b) : hn::InterleaveUpper(d, a, b);
  }
}

// Bytes take half a block, since 16 rows of them would not fit the registers.
template <class T>
using Square = hn::FixedTag<T, HWY_MIN(16 / sizeof(T), 8)>;

template <class T>
std::size_t Transpose(const Args& args) {
  const auto p = args.Get<TransposeParams>();
  const Args a = args;
  constexpr Square<T> kD;
  constexpr std::size_t kSize = kD.MaxLanes();
  for (std::size_t row = 0; row < a.count; row += kSize) {
    for (std::size_t column = 0; column < p.columns; column += kSize) {
      const std::uint8_t* src =
          a.src + (static_cast<std::ptrdiff_t>(row) * p.src_row_stride) + (column * sizeof(T));
      // Through a local square, so that no store can change what a later row loads.
      HWY_ALIGN std::uint8_t square[kSize][kSize * sizeof(T)];
      [&]<std::size_t... kRows>(std::index_sequence<kRows...>) DTK_LAMBDA {
        (StoreAt(Interleaved<hwy::FloorLog2(kSize), kRows>(kD, src, p.src_row_stride), kD,
                 square[kRows], 0),
         ...);
        (StoreAt(LoadAt(kD, square[kRows], 0), kD,
                 a.dst + (static_cast<std::ptrdiff_t>(column + kRows) * p.dst_row_stride), row),
         ...);
      }(std::make_index_sequence<kSize>());
    }
  }
  return a.count;
}

template <class T>
std::size_t Strided(const Args& args) {
  const std::ptrdiff_t stride = args.Get<StridedParams>().stride;
  const Tag<T> d;
  const std::size_t n = hn::Lanes(d);
  Args whole = args;
  // The gap after the last value may not be readable.
  whole.count = (args.count - (stride > 1 ? 1 : 0)) / n * n;
  if (stride == 0) {
    T value = 0;
    hwy::CopyBytes<sizeof(T)>(args.src, &value);
    return StoreAll(d, whole,
                    [&](const std::uint8_t*, std::size_t) DTK_LAMBDA { return hn::Set(d, value); });
  }
  if (stride == -1) {
    return StoreAll(d, whole, [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
      return hn::Reverse(d, LoadAt(d, src - ((i + n - 1) * sizeof(T)), 0));
    });
  }
  if (stride == 3) {
    return StoreAll(d, whole, [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
      auto wanted = hn::Zero(d);
      auto second = wanted;
      auto third = wanted;
      hn::LoadInterleaved3(d, reinterpret_cast<const T*>(src + (3 * i * sizeof(T))), wanted, second,
                           third);
      return wanted;
    });
  }
  const auto every_other = [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    return hn::ConcatEven(d, LoadAt(d, src, (2 * i) + n), LoadAt(d, src, 2 * i));
  };
  if (stride == 2) return StoreAll(d, whole, every_other);
  if (stride != 4) return 0;
  return StoreAll(d, whole, [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    return hn::ConcatEven(d, every_other(src, (2 * i) + n), every_other(src, 2 * i));
  });
}

// As many bytes as one shuffle reaches.
using Window = hn::FixedTag<std::uint8_t, DTK_HAS_BYTE_LANES ? 64 : 16>;

template <class V>
HWY_INLINE V Shuffle(V window, V indices) {
#if DTK_HAS_BYTE_LANES
  return Permute(window, indices);
#else
  return hn::TableLookupBytesOr0(window, indices);
#endif
}

// Takes the bytes of `more` whose indices were not WindowParams::kNone.
template <class V>
HWY_INLINE V Merge(V so_far, V more, V indices) {
  if constexpr (DTK_HAS_BYTE_LANES) {
    return AsUnsigned(hn::IfNegativeThenElse(AsSigned(indices), AsSigned(so_far), AsSigned(more)));
  } else {
    return hn::Or(so_far, more);
  }
}

// kPerVector is 0 for any number.
template <std::size_t kPerVector>
HWY_INLINE void GatherWindows(const WindowParams p, const Args a) {
  const Window d;
  const std::size_t per_vector = kPerVector != 0 ? kPerVector : p.windows_per_vector;
  for (std::size_t i = 0; i < a.count; ++i) {
    const std::uint8_t* const src = a.src + (static_cast<std::ptrdiff_t>(i) * p.src_stride);
    std::uint8_t* dst = a.dst + (static_cast<std::ptrdiff_t>(i) * p.dst_stride);
    for (std::size_t first = 0; first < p.num_windows; first += per_vector, dst += d.MaxLanes()) {
      const auto window = [&](std::size_t j)
                              DTK_LAMBDA { return hn::LoadU(d, src + p.starts[first + j]); };
      const auto indices = [&](std::size_t j) DTK_LAMBDA {
        return LoadAt(d, p.indices, (first + j) * d.MaxLanes());
      };
      auto result = Shuffle(window(0), indices(0));
#pragma GCC unroll 4
      for (std::size_t j = 1; j < per_vector; ++j)
        result = Merge(result, Shuffle(window(j), indices(j)), indices(j));
      hn::StoreU(result, d, dst);
    }
  }
}

[[maybe_unused]] std::size_t Windows(const Args& args) {
  const auto p = args.Get<WindowParams>();
  switch (p.windows_per_vector) {
    case 1: GatherWindows<1>(p, args); break;
    case 2: GatherWindows<2>(p, args); break;
    case 3: GatherWindows<3>(p, args); break;
    case 4: GatherWindows<4>(p, args); break;
    default: GatherWindows<0>(p, args);
  }
  return args.count;
}

template <class... Ts>
void AddWidths(Catalog& catalog) {
  (catalog.Add({Op::kTranspose, kBitsOf<Ts>, kBitsOf<Ts>}, Transpose<Ts>, Square<Ts>().MaxLanes()),
   ...);
  (catalog.Add({Op::kStrided, kBitsOf<Ts>, kBitsOf<Ts>}, Strided<Ts>, 1), ...);
}

void AddTileKernels(Catalog& catalog) {
  AddWidths<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(catalog);
  // SSE2 has no byte shuffle.
  if constexpr (HWY_TARGET != HWY_SSE2)
    catalog.Add({Op::kWindows, 8, 8}, Windows, Window().MaxLanes());
}

#endif
}  // namespace
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::internal {
DTK_EXPORT_KERNELS(AddTileKernels)
}  // namespace dtypekit::internal
#endif
