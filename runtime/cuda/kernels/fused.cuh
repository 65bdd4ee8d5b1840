// A fused kernel is a general one that is compiled with some fields of its arguments as constants,
// so that its branches on them go. Facts::Each(args, is) calls is(field, value) for those fields.
#ifndef DTYPEKIT_CUDA_KERNELS_FUSED_CUH_
#define DTYPEKIT_CUDA_KERNELS_FUSED_CUH_

#include "cuda/conversion.hpp"
#include "cuda/kernels/device.cuh"
#include "dtypekit/block_formats.hpp"

namespace dtypekit::gpu {

struct NoFacts {};

// For each multiprocessor. Rare paths would otherwise take registers that leave too few loads under
// way.
template <class Facts>
inline constexpr int kMinBlocks = std::is_same_v<Facts, NoFacts> ? 3 : 4;

template <class Facts, class Args>
bool Hold(const Args& args) {
  bool hold = true;
  Facts::Each(args, [&](const auto& field, const auto& value) { hold = hold && field == value; });
  return hold;
}

// The copy exists only for the compiler. Indexing its arrays at run time would put it in local
// memory, so do that in `args`.
template <class Facts, class Args>
DTK_DEVICE decltype(auto) Knowing(const Args& args) {
  if constexpr (std::is_same_v<Facts, NoFacts>) {
    return args;
  } else {
    Args copy = args;
    Facts::Each(copy, [](auto& field, const auto& value) { field = value; });
    return copy;
  }
}

template <Reader::Kind kKind>
inline constexpr int kBitsOf = kKind == Reader::Kind::kFloat32 ? 32 : 16;

template <Writer::Kind kKind, Rounding kRounding,
          Writer::Hardware kHardware = Writer::Hardware::kNone>
struct Writes {
  static constexpr void Each(auto& writer, const auto& is) {
    is(writer.kind, kKind);
    is(writer.rounding, kRounding);
    is(writer.hardware, kHardware);
    is(writer.has_negative_zero, true);
  }
};

template <Writer::Hardware kHardware = Writer::Hardware::kNone>
using WritesNearest = Writes<kHardware == Writer::Hardware::kBfloat16 ? Writer::Kind::kAnyFloat
                                                                      : Writer::Kind::kAdderFloat,
                             Rounding::kNearestEven, kHardware>;

// A tensor that is laid out as this block format, with whatever elements of that width.
template <BlockFormat kFormat>
struct LaidOutAs {
  static constexpr DType kScale = InfoOf(kFormat)->scale;
  static constexpr int kBlockSize = InfoOf(kFormat)->block_size;
  static constexpr int kElementBits = InfoOf(InfoOf(kFormat)->element)->layout.WidthBits();
  static constexpr bool kHasTensorScale = InfoOf(kFormat)->has_tensor_scale;

  static constexpr void Each(auto& t, const auto& is) {
    constexpr Divisor kExtent(kBlockSize);
    is(t.grid.rank, 1);
    is(t.grid.axes[0].extent, kExtent);
    is(t.scale_class, DType{kScale});
    is(t.element_bits, int{kElementBits});
    is(t.zero_points, nullptr);
    if constexpr (!kHasTensorScale) {
      is(t.tensor_scale, nullptr);
      is(t.params.step_divisor, 1.0F);
    }
  }
};

}  // namespace dtypekit::gpu

#endif  // DTYPEKIT_CUDA_KERNELS_FUSED_CUH_
