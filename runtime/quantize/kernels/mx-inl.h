// Between bfloat16 and MX formats in byte lanes, with the scales applied in registers.

#if defined(DTYPEKIT_QUANTIZE_KERNELS_MX_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_QUANTIZE_KERNELS_MX_INL_H_
#undef DTYPEKIT_QUANTIZE_KERNELS_MX_INL_H_
#else
#define DTYPEKIT_QUANTIZE_KERNELS_MX_INL_H_
#endif

#include "cast/kernels/export.hpp"
#include "dtypekit/kernels/byte_lanes-inl.h"
#include "dtypekit/kernels/prefetcher.hpp"
#include "quantize/kernels/exponents-inl.h"
#include "quantize/kernels/maxima-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if DTK_HAS_BYTE_LANES

using Bfloat16Strips = Strips<std::int16_t>;

template <int kBinades, int kSteps, class Storage>
HWY_NOINLINE std::size_t QuantizeMxWith(const MxEncoding& mx, const Storage storage,
                                        const std::uint8_t* src, std::size_t count,
                                        std::uint8_t* codes, std::uint8_t* scales) {
  constexpr std::size_t kBlock = Bfloat16Strips::kLength;
  const LaneEncoder<LaneSource::kBfloat16, kBinades, kSteps> encode(*mx.tables);
  const block_scale::Params p = mx.params;
  const bool reads_far_ahead = mx.reads_far_ahead;
  const Tag<std::uint32_t> d32;
  std::size_t done = 0;
  for (; done + kRun <= count; done += kRun, src += 2 * kRun) {
    alignas(64) std::int32_t maxima[kRun / kBlock] = {};
    MaximaOfLength<std::int16_t, kMagnitude>(src, kBlock, kRun / kBlock, maxima);
    Exponents exponents = mx.exponents;
    std::uint8_t* HWY_RESTRICT own_scales = scales + (done / kBlock);
    for (std::size_t i = 0; i < kRun / kBlock; ++i)
      own_scales[i] = ExponentCode(block_scale::PowerOfTwo(p, maxima[i]));
    exponents.codes = own_scales;
    const Bfloat16Strips strips(exponents, -1, kRun);
    if (!strips.AreAllInRange()) break;

    for (std::size_t i = 0; i < kRun; i += 64) {
      if (reads_far_ahead && i % (kPrefetchPiece / 2) == 0)
        PrefetchNextPages(src + (2 * i), kPrefetchPiece);
      PrefetchNextRun<2>(src, i, 64);
      // No sum reaches the sign, so two values can share an addition.
      const auto scaled = [&](std::size_t j) DTK_LAMBDA {
        return hn::BitCast(ByteTag(),
                           hn::Add(LoadAt(d32, src, j / 2), hn::BitCast(d32, strips.DeltaAt(j))));
      };
      storage.Store(encode(SplitPlanes(scaled(i), scaled(i + kBlock))), codes, done + i);
    }
  }
  return done;
}

inline std::size_t QuantizeMx(const MxEncoding& mx, const std::uint8_t* src, std::size_t count,
                              std::uint8_t* codes, std::uint8_t* scales) {
  const auto with = [&](const auto& storage) DTK_LAMBDA -> std::size_t {
    // The shapes of the tables of the standard's elements.
    const LaneEncoding& shape = mx.shape;
    if (shape.num_binades == 128 && shape.num_steps == 64)
      return QuantizeMxWith<128, 64>(mx, storage, src, count, codes, scales);
    if (shape.num_binades != 64 || shape.num_steps > 128) return 0;
    return shape.num_steps == 64 ? QuantizeMxWith<64, 64>(mx, storage, src, count, codes, scales)
                                 : QuantizeMxWith<64, 128>(mx, storage, src, count, codes, scales);
  };
  if (mx.element_bits == 8) return with(WholeBytes());
  return mx.element_bits == 4 ? with(Nibbles()) : with(BitStream(BitStreamOrder(mx.element_bits)));
}

inline bool DequantizeMx(const Exponents& e, const TableParams& table, const std::uint8_t* src,
                         std::size_t count, std::uint8_t* dst) {
  const Bfloat16Strips strips(e, 1, count);
  if (!strips.AreAllInRange()) return false;
  const LaneDecoder<LaneDecoding::kSigned> decode(table);
  const ByteTag d;
  const Tag<std::int16_t> d16;
  for (std::size_t i = 0; i < count; i += 64) {
    const Planes elements = decode(Scramble<2>(LoadAt(d, src, i)));
    const auto store = [&](Bytes values, std::size_t j) DTK_LAMBDA {
      StoreAt(AddToExponents(hn::BitCast(d16, values), strips.DeltaAt(j)), d16, dst, j);
    };
    store(ZipFirst(d, elements.low, elements.high), i);
    store(ZipSecond(d, elements.low, elements.high), i + 32);
  }
  return true;
}

#endif  // DTK_HAS_BYTE_LANES
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
