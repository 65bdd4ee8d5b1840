#include "cuda/cast_kernels.hpp"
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

template <int kSrcBits, int kDstBits, class Lane, int kValues, class IndexOf>
DTK_DEVICE void ConvertWide(const Conversion& c, const IndexOf& index_of, Lane (&codes)[kValues]) {
  if (c.route == Route::kClamp) return Clamp<kSrcBits>(c, codes);
  if constexpr (sizeof(Lane) == 8 && kDstBits >= 32) {
    if (kDstBits == 64 || c.route == Route::kFloat64) return ThroughFloat64<kSrcBits>(c, codes);
  }
  if constexpr (kDstBits < 64) {
    float values[kValues];
    std::uint32_t written[kValues];
    Read<kSrcBits>(c.reader, codes, values);
    Write<kDstBits>(c.writer, index_of, values, written);
    Map(written, codes, [](std::uint32_t code) { return code; });
  }
}

template <int kSrcBits, int kDstBits>
__global__ void __launch_bounds__(kThreads) VectorCast(const __grid_constant__ VectorCastArgs a) {
  constexpr int kGroup = CastShape(kSrcBits, kDstBits).group;
  constexpr int kNumGroups = CastShape(kSrcBits, kDstBits).num_groups;
  using Lane = UintFor<kSrcBits == 64 || kDstBits == 64 ? 64 : 32>;
  const Conversion& c = a.conversion;
  const UintFor<kDstBits>* table = nullptr;
  if constexpr (kSrcBits == 8) table = FillTable<UintFor<kDstBits>>(c.from, c.to, c.modes);

  ForEachTile<kNumGroups>(a.num_groups, [&](const Groups<kNumGroups>& groups) {
    const std::uint8_t* src[kNumGroups];
    std::uint8_t* dst[kNumGroups];
    const auto point = [&](const auto& locate) {
#pragma unroll
      for (int i = 0; i < kNumGroups; ++i) {
        const Position at = locate(groups[i]);
        src[i] = a.walk.src + at.src;
        dst[i] = a.walk.dst + at.dst;
      }
    };
    if (a.walk.rank == 1) {
      point([&](std::uint64_t group) { return a.walk.start.Plus(a.walk.steps[0], group); });
    } else {
      point([&](std::uint64_t group) { return Locate(a.walk, group); });
    }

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
              c, [&] { return Locate(a.walk, groups[i]).index; }, codes);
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
  const auto convert = [&](std::int64_t bit) {
    return ByReference(ReadCode(a.walk.src, bit, a.from.width_bits), a.from, a.to, modes);
  };
  const auto check = [&](const reference::Result& result, const reference::Modes& under) {
    if (under.overflow == Overflow::kError && IsError(result.event))
      report.error_index = Min<std::uint64_t>(report.error_index, at.index >> a.index_shift);
    return result.bits;
  };
  const reference::Result result = convert(at.src);
  report.num_clipped += result.event == Event::kClipped ? 1 : 0;
  report.num_zeroed += result.event == Event::kZeroed ? 1 : 0;
  report.num_unrepresentable += result.event == Event::kUnrepresentable ? 1 : 0;
  std::uint64_t code = check(result, a.modes);
  if (a.tests_both_parts) code |= convert(at.src + a.from.width_bits).bits;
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

Kernel<ScalarCastArgs> ScalarCastKernel() { return ScalarCast; }

}  // namespace dtypekit::gpu
