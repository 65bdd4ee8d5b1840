// Quantizes and dequantizes groups of values that share a scale.
#include "cuda/kernels/scales.cuh"
#include "cuda/kernels/write.cuh"

namespace dtypekit::gpu {
namespace {

constexpr int kGroup = kQuantizeGroup;
using Values = float[kGroup];

template <int kSrcBits>
class Source {
 public:
  DTK_DEVICE void Load(const QuantizeArgs& a, std::uint64_t group) {
    packet_.Load(a.src + (group * (kGroup * kSrcBits / 8)));
  }

  DTK_DEVICE void Get(const QuantizeArgs& a, Values& values) const {
    std::uint32_t codes[kGroup];
    packet_.Unpack(codes);
    Read<kSrcBits>(a.reader, codes, values);
  }

 private:
  Packet<kSrcBits, kGroup> packet_;
};

// Calls body(group, values, is_own) for this thread's groups, and for stand-ins past the end.
template <int kSrcBits, class Body>
DTK_DEVICE void ForEachGroup(const QuantizeArgs& a, const Body& body) {
  constexpr int kNumGroups = QuantizeShape(kSrcBits).num_groups;
  ForEachTile<kNumGroups>(a.end / kGroup, [&](const Groups<kNumGroups>& groups) {
    Source<kSrcBits> sources[kNumGroups];
#pragma unroll
    for (int i = 0; i < kNumGroups; ++i) sources[i].Load(a, groups[i]);
#pragma unroll
    for (int i = 0; i < kNumGroups; ++i) {
      Values values;
      sources[i].Get(a, values);
      body(groups[i], values, groups.Has(i));
    }
  });
}

DTK_DEVICE Extent ExtentOf(const QuantizeArgs& a, const Values& values) {
  if (!a.is_min_max && AreFinite(values)) {
    float magnitude = 0;
#pragma unroll
    for (const float value : values) magnitude = fmaxf(magnitude, fabsf(value));
    return {SameBits<std::int32_t>(magnitude), 0};
  }
  Extent extent;
#pragma unroll
  for (const float value : values) extent.Raise(gpu::ExtentOf(a, value));
  return extent;
}

DTK_DEVICE Extent WarpExtent(const QuantizeArgs& a, const Extent& own, int lanes) {
  return {Reduce(own.high, Max<std::int32_t>, lanes),
          a.is_min_max ? Reduce(own.low, Max<std::int32_t>, lanes) : 0};
}

// `magnitude` is no less than any of the values'.
DTK_DEVICE void Scale(const QuantizeArgs& a, const Params& p, float scale, float magnitude,
                      Values& values) {
  const float factor = block_scale::Factor(p, scale);
  if (block_scale::Multiplies(p) && !std::isnan(factor)) {
    Map(values, values, [&](float value) { return (value + p.addend) * factor; });
  } else if (factor > 0x1p-40F && factor < 0x1p40F && magnitude < 0x1p80F &&
             a.modes.rounding == Rounding::kNearestEven) {
    // One correction makes a product with the rounded reciprocal the rounded quotient: Brisebarre,
    // Muller and Raina, IEEE Transactions on Computers 53(8). Within these bounds nothing
    // overflows, and only quotients that round to a zero element can lose bits to underflow.
    const float reciprocal = 1 / factor;
    Map(values, values, [&](float value) {
      const float x = value + p.addend;
      const float guess = x * reciprocal;
      return copysignf(fmaf(fmaf(-guess, factor, x), reciprocal, guess), x);
    });
  } else {
    Map(values, values, [&](float value) { return Quotient(p, value, factor); });
  }
  if (a.quotient_precision != DType::kFloat32)
    Map(values, values, [&](float value) { return Narrow(a.quotient_precision, value); });
}

DTK_DEVICE void StoreElements(const QuantizeArgs& a, std::uint64_t group, const Cell& cell,
                              const Values& quotients) {
  std::uint32_t codes[kGroup];
  const auto index_of = [&] { return a.first_index + (group * kGroup); };
  Write<8>(a.writer, index_of, quotients, codes, static_cast<std::int32_t>(cell.zero_point));
  StoreGroup<8>(codes, a.dst.element_bits,
                a.dst.data + (group * (kGroup / 8 * a.dst.element_bits)));
}

template <int kSrcBits>
__global__ void __launch_bounds__(kThreads) SmallBlocks(const __grid_constant__ QuantizeArgs a) {
  const Params p = ParamsOf(a.dst);
  const int lanes = static_cast<int>(a.dst.grid.axes[0].extent.value / kGroup);
  const int shift = BitWidth(lanes) - 1;
  ForEachGroup<kSrcBits>(a, [&](std::uint64_t group, Values& values, bool is_own) {
    const Extent extent = WarpExtent(a, ExtentOf(a, values), lanes);
    if (!is_own) return;
    const Cell cell = StoreCell(a, p, extent, group >> shift, (threadIdx.x & (lanes - 1)) == 0);
    Scale(a, p, cell.scale, SameBits<float>(extent.Magnitude()), values);
    StoreElements(a, group, cell, values);
  });
}

// The whole thread block must call it.
DTK_DEVICE Extent BlockExtent(const QuantizeArgs& a, const Extent& own) {
  __shared__ std::int32_t highs[kThreads / kWarp];
  __shared__ std::int32_t lows[kThreads / kWarp];
  Extent extent = WarpExtent(a, own, kWarp);
  if (threadIdx.x % kWarp == 0) {
    highs[threadIdx.x / kWarp] = extent.high;
    lows[threadIdx.x / kWarp] = extent.low;
  }
  __syncthreads();
  for (unsigned i = 0; i < blockDim.x / kWarp; ++i) extent.Raise({highs[i], lows[i]});
  __syncthreads();
  return extent;
}

// For a grid of one row or a matrix, and any number of whole warps.
template <int kSrcBits>
__global__ void __launch_bounds__(kThreads) LargeBlocks(const __grid_constant__ QuantizeArgs a) {
  const Params p = ParamsOf(a.dst);
  const ScaleGrid::Axis& across = a.dst.grid.axes[0];
  const ScaleGrid::Axis& down = a.dst.grid.axes[1];
#pragma unroll 1
  for (std::uint64_t block = blockIdx.x; block < a.num_scales; block += gridDim.x) {
    const std::uint64_t band = Divide(block, a.blocks_per_row);
    const std::uint64_t row = band * down.extent.value;
    const std::uint64_t column = (block - (band * a.blocks_per_row.value)) * across.extent.value;
    const auto width =
        static_cast<std::uint32_t>(Min(across.extent.value, across.size.value - column) / kGroup);
    const auto height = static_cast<std::uint32_t>(Min(down.extent.value, down.size.value - row));
    const auto for_each_group = [&](const auto& body) {
#pragma unroll 1
      for (std::uint32_t i = threadIdx.x; i < width * height; i += blockDim.x) {
        const std::uint64_t group =
            ((((row + (i / width)) * across.size.value) + column) / kGroup) + (i % width);
        Source<kSrcBits> source;
        Values values;
        source.Load(a, group);
        source.Get(a, values);
        body(group, values);
      }
    };
    Extent extent;
    for_each_group(
        [&](std::uint64_t /*group*/, Values& values) { extent.Raise(ExtentOf(a, values)); });
    extent = BlockExtent(a, extent);
    const Cell cell = StoreCell(a, p, extent, block, threadIdx.x == 0);
    for_each_group([&](std::uint64_t group, Values& values) {
      Scale(a, p, cell.scale, SameBits<float>(extent.Magnitude()), values);
      StoreElements(a, group, cell, values);
    });
  }
}

template <int kSrcBits>
__global__ void __launch_bounds__(kThreads) FindExtents(const __grid_constant__ QuantizeArgs a) {
  ExtentCollector collector(a.extents);
  ForEachGroup<kSrcBits>(a, [&](std::uint64_t group, Values& values, bool /*is_own*/) {
    collector.Add(ScaleIndex(a.dst.grid, group * kGroup), ExtentOf(a, values));
  });
  collector.Finish();
}

template <int kSrcBits>
__global__ void __launch_bounds__(kThreads) Encode(const __grid_constant__ QuantizeArgs a) {
  const Params p = ParamsOf(a.dst);
  ForEachGroup<kSrcBits>(a, [&](std::uint64_t group, Values& values, bool is_own) {
    if (!is_own) return;
    const Cell cell = LoadCell(a.dst, group * kGroup);
    Scale(a, p, cell.scale, SameBits<float>(ExtentOf(a, values).Magnitude()), values);
    if (a.lost_nan != nullptr && !AreFinite(values)) {
#pragma unroll
      for (int i = 0; i < kGroup; ++i) {
        if (std::isnan(values[i])) LowerTo((group * kGroup) + i, a.lost_nan);
      }
    }
    StoreElements(a, group, cell, values);
  });
}

template <int kDstBits>
__global__ void __launch_bounds__(kThreads) Dequantize(const __grid_constant__ DequantizeArgs a) {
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
    for (int i = 0; i < kNumGroups; ++i) indices[i] = ScaleIndex(t.grid, groups[i] * kValues);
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
      const float step = block_scale::Step(p, scales[i]);
      const auto zero_point =
          static_cast<float>(static_cast<std::int32_t>(LoadZeroPoint(t, indices[i])));
      Map(elements[i], elements[i], [&](float element) { return (element - zero_point) * step; });
      std::uint32_t codes[kValues];
      Write<kDstBits>(
          a.writer, [&] { return a.first_index + (groups[i] * kValues); }, elements[i], codes);
      if (groups.Has(i))
        StoreGroup<kDstBits>(codes, kDstBits, a.dst + (groups[i] * (kVectorBits / 8)));
    }
  });
}

template <int kSrcBits>
QuantizeKernels KernelsFrom() {
  return {SmallBlocks<kSrcBits>, LargeBlocks<kSrcBits>, FindExtents<kSrcBits>, Encode<kSrcBits>};
}

}  // namespace

QuantizeKernels VectorQuantizeKernels(int src_bits) {
  return src_bits == 16 ? KernelsFrom<16>() : KernelsFrom<32>();
}

Kernel<DequantizeArgs> VectorDequantizeKernel(int dst_bits) {
  return dst_bits == 16 ? Dequantize<16> : Dequantize<32>;
}

}  // namespace dtypekit::gpu
