#include "cuda/cast_kernels.hpp"
#include "cuda/kernels/fused.cuh"
#include "cuda/kernels/write.cuh"

namespace dtypekit::gpu {
namespace {

using Route = Conversion::Route;

DTK_DEVICE Position Locate(const Walk& walk, std::uint64_t iterations) {
  Position at = walk.start;
#pragma unroll 1
  for (int i = 0; i < walk.rank - 1; ++i) {
    const std::uint64_t outer = Divide(iterations, walk.sizes[i]);
    at = at.Plus(walk.steps[i], iterations - (outer * walk.sizes[i].value));
    iterations = outer;
  }
  return at.Plus(walk.steps[walk.rank - 1], iterations);
}

template <int kSrcBits, class Lane, int kValues>
DTK_DEVICE void Clamp(const Conversion& c, Lane (&codes)[kValues]) {
  const auto mask = static_cast<Lane>(LowBits(c.to.width_bits));
  WithInteger<kSrcBits>(c.reader.is_signed, [&](auto integer) {
    using T = decltype(integer);
    Map(codes, codes, [&](Lane code) {
      const T value =
          Min(Max(static_cast<T>(code), static_cast<T>(c.lowest)), static_cast<T>(c.highest));
      return static_cast<Lane>(value) & mask;
    });
  });
}

template <int kSrcBits, int kValues>
DTK_DEVICE void ThroughFloat64(const Conversion& c, std::uint64_t (&codes)[kValues]) {
  double values[kValues];
  if (c.reader.kind == Reader::Kind::kInt) {
    WithInteger<kSrcBits>(c.reader.is_signed, [&](auto integer) {
      using T = decltype(integer);
      Map(codes, values,
          [](std::uint64_t code) { return static_cast<double>(static_cast<T>(code)); });
    });
  } else if constexpr (kSrcBits == 64) {
    Map(codes, values, [](std::uint64_t code) { return SameBits<double>(code); });
  } else {
    float narrow[kValues];
    Read<kSrcBits>(c.reader, codes, narrow);
    Map(narrow, values, [](float value) { return value; });
  }
  if (c.to.IsFloat()) {
    Map(values, codes, [](double value) { return SameBits<std::uint64_t>(value); });
  } else {
    Map(values, codes, [&](double value) {
      return Min<std::int64_t>(Max(Convert<std::int64_t>(value), c.lowest), c.highest);
    });
  }
}

template <int kSrcBits, int kDstBits, class Lane, int kValues, class NoiseOf>
DTK_DEVICE void ConvertWide(const Conversion& c, const NoiseOf& noise_of, Lane (&codes)[kValues]) {
  if (c.route == Route::kClamp) return Clamp<kSrcBits>(c, codes);
  if constexpr (sizeof(Lane) == 8 && kDstBits >= 32) {
    if (kDstBits == 64 || c.route == Route::kFloat64) return ThroughFloat64<kSrcBits>(c, codes);
  }
  if constexpr (kDstBits < 64) {
    float values[kValues];
    std::uint32_t written[kValues];
    Read<kSrcBits>(c.reader, codes, values);
    Write<kDstBits>(c.writer, noise_of, values, written);
    Map(written, codes, [](std::uint32_t code) { return code; });
  }
}

template <int kSrcBits, int kDstBits, class Facts = NoFacts>
__global__ void __launch_bounds__(kThreads)
    VectorCast(const __grid_constant__ VectorCastArgs args) {
  constexpr int kGroup = CastShape(kSrcBits, kDstBits).group;
  constexpr int kNumGroups = CastShape(kSrcBits, kDstBits).num_groups;
  using Lane = UintFor<kSrcBits == 64 || kDstBits == 64 ? 64 : 32>;
  const VectorCastArgs& a = Knowing<Facts>(args);
  const Conversion& c = a.conversion;
  const UintFor<kDstBits>* table = nullptr;
  if constexpr (kSrcBits == 8) table = FillTable<UintFor<kDstBits>>(c.from, c.to, c.modes);

  NoiseSource noise(a.seed);

  ForEachTile<kNumGroups>(a.num_groups, [&](const Groups<kNumGroups>& groups) {
    const std::uint8_t* src[kNumGroups];
    std::uint8_t* dst[kNumGroups];
    const auto in_line = [&](int i) { return a.walk.start.Plus(a.walk.steps[0], groups[i]); };
    const auto in_nest = [&](int i) { return Locate(args.walk, groups[i]); };
    const auto point = [&](const auto& locate) {
#pragma unroll
      for (int i = 0; i < kNumGroups; ++i) {
        const Position at = locate(i);
        src[i] = a.walk.src + at.src;
        dst[i] = a.walk.dst + at.dst;
      }
    };
    a.walk.rank == 1 ? point(in_line) : point(in_nest);

    WithWidth<kSrcBits>(a.src_bits, [&](auto width) {
      Packet<decltype(width)::value, kGroup> packets[kNumGroups];
      if (width >= 8 && a.gathers) {
#pragma unroll
        for (int i = 0; i < kNumGroups; ++i) packets[i].Gather(src[i], a.gather_step);
      } else {
#pragma unroll
        for (int i = 0; i < kNumGroups; ++i) packets[i].Load(src[i]);
      }
#pragma unroll
      for (int i = 0; i < kNumGroups; ++i) {
        Lane codes[kGroup];
        packets[i].Unpack(codes);
        if constexpr (kSrcBits == 8) {
          Map(codes, codes, [&](std::uint32_t code) { return table[code]; });
        } else {
          ConvertWide<kSrcBits, kDstBits>(
              c, [&] { return noise.At((a.walk.rank == 1 ? in_line(i) : in_nest(i)).index); },
              codes);
        }
        if (groups.Has(i)) StoreGroup<kDstBits>(codes, a.dst_bits, dst[i]);
      }
    });
  });
}

// Adds the value's events to `report`.
DTK_DEVICE std::uint64_t ConvertValue(const ScalarCastArgs& a, const Position& at,
                                      CastReport& report) {
  using reference::Event;
  const reference::Modes modes = WithNoise(a.modes, a.seed, a.first_index + at.index);
  const auto read = [&](std::int64_t bit) { return ReadCode(a.walk.src, bit, a.from.width_bits); };
  const auto check = [&](const reference::Result& result, const reference::Modes& under) {
    if (under.overflow == Overflow::kError && IsError(result.event))
      report.error_index = Min<std::uint64_t>(report.error_index, at.index >> a.index_shift);
    return result.bits;
  };
  const reference::Result result = reference::Convert(read(at.src), a.from, a.to, modes);
  report.num_clipped += result.event == Event::kClipped ? 1 : 0;
  report.num_zeroed += result.event == Event::kZeroed ? 1 : 0;
  report.num_unrepresentable += result.event == Event::kUnrepresentable ? 1 : 0;
  std::uint64_t code = check(result, a.modes);
  if (a.tests_both_parts)
    code |= ByReference(read(at.src + a.from.width_bits), a.from, a.to, modes).bits;
  return a.goes_back ? check(ByReference(code, a.to, a.from, a.back_modes), a.back_modes) : code;
}

__global__ void __launch_bounds__(kThreads) ScalarCast(const __grid_constant__ ScalarCastArgs a) {
  const int share = ValuesPerThread(a.dst_bits);
  CastReport report;
  ForEachIndex(a.num_shares, [&](std::uint64_t i) {
    const std::uint64_t first = a.begin + (((i * a.stride) + a.phase) * share);
    CodeWriter writer(a.walk.dst, a.dst_bits);
#pragma unroll 1
    for (std::uint64_t k = first; k < Min(first + share, a.end); ++k) {
      const Position at = Locate(a.walk, k);
      const bool pads = a.pads && Divide(k + 1, a.padded_run) != Divide(k, a.padded_run);
      writer.Put(ConvertValue(a, at, report), at.dst, pads);
      if (a.adds_imaginary) writer.Put(0, at.dst + a.dst_bits, false);
    }
  });
  if (a.report == nullptr) return;
  AddUp(report.num_clipped, &a.report->num_clipped);
  AddUp(report.num_zeroed, &a.report->num_zeroed);
  AddUp(report.num_unrepresentable, &a.report->num_unrepresentable);
  LowerTo(report.error_index, &a.report->error_index);
}

template <Reader::Kind kReader, class WriterFacts, int kDstBits>
struct DenseFloats {
  static constexpr void Each(auto& a, const auto& is) {
    is(a.walk.rank, 1);
    is(a.gathers, false);
    is(a.src_bits, int{kBitsOf<kReader>});
    is(a.dst_bits, kDstBits);
    is(a.conversion.route, Route::kFloat32);
    is(a.conversion.reader.kind, kReader);
    WriterFacts::Each(a.conversion.writer, is);
    constexpr int kGroup = CastShape(kBitsOf<kReader>, LaneBits(kDstBits)).group;
    is(a.walk.steps[0].src, kGroup * kBitsOf<kReader> / 8);
    is(a.walk.steps[0].dst, kGroup * kDstBits / 8);
  }

  static Fused<VectorCastArgs> Fuse() {
    return {Hold<DenseFloats>, VectorCast<kBitsOf<kReader>, LaneBits(kDstBits), DenseFloats>};
  }
};

template <int kSrcBits>
Kernel<VectorCastArgs> VectorCastTo(int dst_lane_bits) {
  if (dst_lane_bits == 8) return VectorCast<kSrcBits, 8>;
  if (dst_lane_bits == 16) return VectorCast<kSrcBits, 16>;
  return dst_lane_bits == 32 ? VectorCast<kSrcBits, 32> : VectorCast<kSrcBits, 64>;
}

}  // namespace

Kernel<VectorCastArgs> VectorCastKernel(int src_lane_bits, int dst_lane_bits) {
  if (src_lane_bits == 8) return VectorCastTo<8>(dst_lane_bits);
  if (src_lane_bits == 16) return VectorCastTo<16>(dst_lane_bits);
  return src_lane_bits == 32 ? VectorCastTo<32>(dst_lane_bits) : VectorCastTo<64>(dst_lane_bits);
}

// Those that do the most arithmetic for each byte.
std::span<const Fused<VectorCastArgs>> FusedCasts() {
  using enum Reader::Kind;
  using Stochastic = Writes<Writer::Kind::kAdderFloat, Rounding::kStochastic>;
  using WideStochastic = Writes<Writer::Kind::kAnyFloat, Rounding::kStochastic>;
  static const Fused<VectorCastArgs> fused[] = {DenseFloats<kBfloat16, WritesNearest<>, 4>::Fuse(),
                                                DenseFloats<kFloat16, WritesNearest<>, 4>::Fuse(),
                                                DenseFloats<kBfloat16, WritesNearest<>, 6>::Fuse(),
                                                DenseFloats<kFloat16, WritesNearest<>, 6>::Fuse(),
                                                DenseFloats<kBfloat16, WritesNearest<>, 8>::Fuse(),
                                                DenseFloats<kFloat16, WritesNearest<>, 8>::Fuse(),
                                                DenseFloats<kBfloat16, Stochastic, 4>::Fuse(),
                                                DenseFloats<kFloat32, Stochastic, 4>::Fuse(),
                                                DenseFloats<kBfloat16, Stochastic, 8>::Fuse(),
                                                DenseFloats<kFloat32, Stochastic, 8>::Fuse(),
                                                DenseFloats<kFloat32, WideStochastic, 16>::Fuse()};
  return fused;
}

Kernel<ScalarCastArgs> ScalarCastKernel() { return ScalarCast; }

}  // namespace dtypekit::gpu
