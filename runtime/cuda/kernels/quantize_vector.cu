// Quantizes groups of values that share a scale.
#include "cuda/kernels/fused.cuh"
#include "cuda/kernels/scales.cuh"
#include "cuda/kernels/write.cuh"

namespace dtypekit::gpu {
namespace {

constexpr int kGroup = kQuantizeGroup;
using Values = float[kGroup];

// Calls body(group, values, is_own) for each of a thread's groups, where is_own is groups.Has.
template <int kSrcBits, class AnyGroups, class Body>
DTK_DEVICE void ReadGroups(const QuantizeArgs& a, const AnyGroups& groups, const Body& body) {
  constexpr int kNumGroups = QuantizeShape(kSrcBits).num_groups;
  Packet<kSrcBits, kGroup> packets[kNumGroups];
#pragma unroll
  for (int i = 0; i < kNumGroups; ++i)
    packets[i].Load(a.src + (groups[i] * (kGroup * kSrcBits / 8)));
#pragma unroll
  for (int i = 0; i < kNumGroups; ++i) {
    std::uint32_t codes[kGroup];
    Values values;
    packets[i].Unpack(codes);
    Read<kSrcBits>(a.reader, codes, values);
    body(groups[i], values, groups.Has(i));
  }
}

template <int kSrcBits, class Body>
DTK_DEVICE void ForEachGroup(const QuantizeArgs& a, const Body& body) {
  ForEachTile<QuantizeShape(kSrcBits).num_groups>(
      a.end / kGroup, [&](const auto& groups) { ReadGroups<kSrcBits>(a, groups, body); });
}

DTK_DEVICE Extent ExtentOf(const QuantizeArgs& a, const Values& values) {
  if (!a.is_min_max && AreSurelyFinite(values)) {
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

// `magnitude` is no less than any of the values'. Returns true only if all quotients are finite.
DTK_DEVICE bool Scale(const QuantizeArgs& a, const Params& p, float scale, float magnitude,
                      Values& values) {
  const float factor = block_scale::Factor(p, scale);
  bool are_finite = true;
  // With a positive factor, the addend may as well come last.
  if (block_scale::Multiplies(p) && factor > 0 && magnitude * factor <= FLT_MAX) {
    Map(values, values, [&](float value) { return fmaf(value, factor, p.addend); });
  } else if (!block_scale::Multiplies(p) && factor > 0x1p-40F && factor < 0x1p40F &&
             magnitude < 0x1p80F && a.writer.rounding == Rounding::kNearestEven) {
    // One correction makes a product with the rounded reciprocal the rounded quotient, as in the
    // GPU's own division. Within these bounds nothing overflows, and only quotients that round to a
    // zero element can lose bits to underflow. The signs are placed so that a zero keeps its own.
    const float reciprocal = 1 / factor;
    Map(values, values, [&](float value) {
      const float guess = fmaf(value, reciprocal, p.addend);
      return fmaf(fmaf(guess, factor, -value), -reciprocal, guess);
    });
  } else {
    Map(values, values, [&](float value) { return Quotient(p, value, factor); });
    are_finite = false;
  }
  if (a.quotient_precision == DType::kFloat32) return are_finite;
  Map(values, values, [&](float value) { return Narrow(a.quotient_precision, value); });
  return false;
}

DTK_DEVICE void StoreElements(const QuantizeArgs& a, const Params& p, std::uint64_t group,
                              const Cell& cell, const Extent& extent, Values& values) {
  const bool are_finite = Scale(a, p, cell.scale, SameBits<float>(extent.Magnitude()), values);
  if (!are_finite && a.lost_nan != nullptr) {
    std::uint64_t first = kNoIndex;
#pragma unroll
    for (int i = kGroup - 1; i >= 0; --i)
      first = std::isnan(values[i]) ? (group * kGroup) + i : first;
    LowerTo(first, a.lost_nan);
  }
  std::uint32_t codes[kGroup];
  const auto noise_of = [&] { return NoiseSource(a.seed).At(a.first_index + (group * kGroup)); };
  Write<8>(a.writer, noise_of, values, codes, static_cast<std::int32_t>(cell.zero_point),
           are_finite);
  StoreGroup<8>(codes, a.dst.element_bits,
                a.dst.data + (group * (kGroup / 8 * a.dst.element_bits)));
}

template <int kSrcBits, class Facts = NoFacts>
__global__ void __launch_bounds__(kThreads, kMinBlocks<Facts>)
    SmallBlocks(const __grid_constant__ QuantizeArgs args) {
  const QuantizeArgs& a = Knowing<Facts>(args);
  const Params p = ParamsOf(a.dst);
  const int lanes = static_cast<int>(a.dst.grid.axes[0].extent.value / kGroup);
  const int shift = BitWidth(lanes) - 1;
  ForEachGroup<kSrcBits>(a, [&](std::uint64_t group, Values& values, bool is_own) {
    const Extent extent = WarpExtent(a, ExtentOf(a, values), lanes);
    if (!is_own) return;
    const Cell cell = StoreCell(a, p, extent, group >> shift, (threadIdx.x & (lanes - 1)) == 0);
    StoreElements(a, p, group, cell, extent, values);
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

// As Groups, within a large block.
struct BlockGroups {
  std::uint64_t first;       // the block's
  std::uint64_t row_length;  // the matrix's
  std::uint32_t width;
  std::uint32_t count;
  std::uint32_t own = threadIdx.x;

  DTK_DEVICE bool Has(int i) const { return own + (i * blockDim.x) < count; }
  DTK_DEVICE std::uint64_t operator[](int i) const {
    const std::uint32_t index = Min(own + (i * blockDim.x), count - 1);
    return first + (width == count ? index : (index / width * row_length) + (index % width));
  }
};

// For a grid of one row or a matrix, and any number of whole warps.
template <int kSrcBits, class Facts = NoFacts>
__global__ void __launch_bounds__(kThreads, kMinBlocks<Facts>)
    LargeBlocks(const __grid_constant__ QuantizeArgs args) {
  const QuantizeArgs& a = Knowing<Facts>(args);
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
      BlockGroups groups{((row * across.size.value) + column) / kGroup, across.size.value / kGroup,
                         width, width * height};
#pragma unroll 1
      for (; groups.Has(0); groups.own += QuantizeShape(kSrcBits).num_groups * blockDim.x) {
        ReadGroups<kSrcBits>(a, groups, body);
      }
    };
    Extent extent;
    for_each_group([&](std::uint64_t /*group*/, Values& values, bool /*is_own*/) {
      extent.Raise(ExtentOf(a, values));
    });
    extent = BlockExtent(a, extent);
    const Cell cell = StoreCell(a, p, extent, block, threadIdx.x == 0);
    for_each_group([&](std::uint64_t group, Values& values, bool is_own) {
      if (is_own) StoreElements(a, p, group, cell, extent, values);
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
__global__ void __launch_bounds__(kThreads, kMinBlocks<NoFacts>)
    Encode(const __grid_constant__ QuantizeArgs a) {
  const Params p = ParamsOf(a.dst);
  ForEachGroup<kSrcBits>(a, [&](std::uint64_t group, Values& values, bool is_own) {
    if (!is_own) return;
    StoreElements(a, p, group, LoadCell(a.dst, group * kGroup), ExtentOf(a, values), values);
  });
}

template <Reader::Kind kReader, class WriterFacts>
constexpr void QuantizesPlainly(auto& a, const auto& is) {
  WriterFacts::Each(a.writer, is);
  is(a.reader.kind, kReader);
  is(a.is_min_max, false);
  is(a.skips_nonfinite, false);
  is(a.quotient_precision, DType::kFloat32);
  is(a.lost_nan, nullptr);
}

template <Reader::Kind kReader, BlockFormat kFormat, class WriterFacts>
struct Quantizes {
  static constexpr void Each(auto& a, const auto& is) {
    constexpr bool kIsMx = !LaidOutAs<kFormat>::kHasTensorScale;
    QuantizesPlainly<kReader, WriterFacts>(a, is);
    LaidOutAs<kFormat>::Each(a.dst, is);
    is(a.dst.params.is_power_of_two, kIsMx);
    if constexpr (kIsMx) is(a.dst.params.reciprocal_of, 1.0F);
  }

  static Fused<QuantizeArgs> Fuse() {
    return {Hold<Quantizes>, SmallBlocks<kBitsOf<kReader>, Quantizes>};
  }
};

// Rows or tiles of FP8 under float32 scales.
template <Reader::Kind kReader>
struct QuantizesToFp8 {
  static constexpr void Each(auto& a, const auto& is) {
    QuantizesPlainly<kReader, WritesNearest<Writer::Hardware::kE4M3>>(a, is);
    is(a.dst.element_bits, 8);
    is(a.dst.scale_class, DType::kFloat32);
    is(a.dst.zero_points, nullptr);
    is(a.dst.tensor_scale, nullptr);
    is(a.dst.params.tensor_divisor, 1.0F);
    is(a.dst.params.step_divisor, 1.0F);
  }

  static Fused<QuantizeArgs> Fuse() {
    return {Hold<QuantizesToFp8>, LargeBlocks<kBitsOf<kReader>, QuantizesToFp8>};
  }
};

template <int kSrcBits>
QuantizeKernels KernelsFrom() {
  return {SmallBlocks<kSrcBits>, LargeBlocks<kSrcBits>, FindExtents<kSrcBits>, Encode<kSrcBits>};
}

}  // namespace

QuantizeKernels VectorQuantizeKernels(int src_bits) {
  return src_bits == 16 ? KernelsFrom<16>() : KernelsFrom<32>();
}

std::span<const Fused<QuantizeArgs>> FusedSmallBlocks() {
  using enum BlockFormat;
  using enum Reader::Kind;
  using Fp8 = WritesNearest<Writer::Hardware::kE4M3>;
  static const Fused<QuantizeArgs> fused[] = {Quantizes<kBfloat16, kMxfp8, Fp8>::Fuse(),
                                              Quantizes<kFloat16, kMxfp8, Fp8>::Fuse(),
                                              Quantizes<kBfloat16, kMxfp4, WritesNearest<>>::Fuse(),
                                              Quantizes<kFloat16, kMxfp4, WritesNearest<>>::Fuse(),
                                              Quantizes<kBfloat16, kNvfp4, WritesNearest<>>::Fuse(),
                                              Quantizes<kFloat16, kNvfp4, WritesNearest<>>::Fuse()};
  return fused;
}

std::span<const Fused<QuantizeArgs>> FusedLargeBlocks() {
  static const Fused<QuantizeArgs> fused[] = {QuantizesToFp8<Reader::Kind::kBfloat16>::Fuse(),
                                              QuantizesToFp8<Reader::Kind::kFloat16>::Fuse()};
  return fused;
}

}  // namespace dtypekit::gpu
