// Dequantizes groups of values that share a scale.
#include "cuda/kernels/fused.cuh"
#include "cuda/kernels/scales.cuh"
#include "cuda/kernels/write.cuh"

namespace dtypekit::gpu {
namespace {

// Spares most recipes a division.
DTK_DEVICE float StepOf(Params p, float scale) {
  if (p.step_divisor != 1) return block_scale::Step(p, scale);
  p.step_divisor = 1;
  return block_scale::Step(p, scale);
}

template <int kDstBits, class Facts = NoFacts>
__global__ void __launch_bounds__(kThreads, kMinBlocks<Facts>)
    Dequantize(const __grid_constant__ DequantizeArgs args) {
  const DequantizeArgs& a = Knowing<Facts>(args);
  constexpr int kValues = CastShape(8, kDstBits).group;
  constexpr int kNumGroups = CastShape(8, kDstBits).num_groups;
  constexpr Format kFloat32 = kFormatOf<DType::kFloat32>;
  const Tensor& t = a.src;
  const Params p = ParamsOf(t);
  const auto* const table = FillTable<std::uint32_t>(t.element, kFloat32, {});

  ForEachTile<kNumGroups>(a.end / kValues, [&](const Groups<kNumGroups>& groups) {
    std::uint64_t indices[kNumGroups];
    float scales[kNumGroups];
    float elements[kNumGroups][kValues];
#pragma unroll
    for (int i = 0; i < kNumGroups; ++i) {
      const std::uint64_t first = groups[i] * kValues;
      indices[i] = t.grid.rank == 1 ? Divide(first, t.grid.axes[0].extent)
                                    : ScaleIndex(args.src.grid, first);
    }
    WithWidth<8>(t.element_bits, [&](auto width) {
      Packet<decltype(width)::value, kValues> packets[kNumGroups];
#pragma unroll
      for (int i = 0; i < kNumGroups; ++i)
        packets[i].Load(t.data + (groups[i] * (kValues * width / 8)));
#pragma unroll
      for (int i = 0; i < kNumGroups; ++i) {
        std::uint32_t codes[kValues];
        packets[i].Unpack(codes);
        Map(codes, elements[i], [&](std::uint32_t code) { return SameBits<float>(table[code]); });
      }
    });
    LoadScales(t, indices, scales);
#pragma unroll
    for (int i = 0; i < kNumGroups; ++i) {
      const float step = StepOf(p, scales[i]);
      const auto zero_point =
          static_cast<float>(static_cast<std::int32_t>(LoadZeroPoint(t, indices[i])));
      if (block_scale::MayOverflow(p, step)) {
        Map(elements[i], elements[i],
            [&](float element) { return block_scale::Product(p, element - zero_point, step); });
      } else {
        Map(elements[i], elements[i], [&](float element) { return (element - zero_point) * step; });
      }
      std::uint32_t codes[kValues];
      Write<kDstBits>(
          a.writer, [&] { return NoiseSource(a.seed).At(a.first_index + (groups[i] * kValues)); },
          elements[i], codes);
      if (groups.Has(i))
        StoreGroup<kDstBits>(codes, kDstBits, a.dst + (groups[i] * (kVectorBits / 8)));
    }
  });
}

template <BlockFormat kFormat, Writer::Hardware kHardware>
struct Dequantizes {
  static constexpr void Each(auto& a, const auto& is) {
    LaidOutAs<kFormat>::Each(a.src, is);
    WritesNearest<kHardware>::Each(a.writer, is);
  }

  static Fused<DequantizeArgs> Fuse() { return {Hold<Dequantizes>, Dequantize<16, Dequantizes>}; }
};

}  // namespace

std::span<const Fused<DequantizeArgs>> FusedDequantizers() {
  using enum BlockFormat;
  using enum Writer::Hardware;
  static const Fused<DequantizeArgs> fused[] = {
      Dequantizes<kMxfp8, kBfloat16>::Fuse(), Dequantizes<kMxfp8, kFloat16>::Fuse(),
      Dequantizes<kMxfp4, kBfloat16>::Fuse(), Dequantizes<kMxfp4, kFloat16>::Fuse(),
      Dequantizes<kNvfp4, kBfloat16>::Fuse(), Dequantizes<kNvfp4, kFloat16>::Fuse()};
  return fused;
}

Kernel<DequantizeArgs> VectorDequantizeKernel(int dst_bits) {
  return dst_bits == 16 ? Dequantize<16> : Dequantize<32>;
}

}  // namespace dtypekit::gpu
