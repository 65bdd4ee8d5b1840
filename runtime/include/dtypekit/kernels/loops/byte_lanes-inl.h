// The kernels of ../byte_lanes-inl.h. Each reads or writes a bit stream in the same pass.

#if defined(DTYPEKIT_KERNELS_LOOPS_BYTE_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_LOOPS_BYTE_LANES_INL_H_
#undef DTYPEKIT_KERNELS_LOOPS_BYTE_LANES_INL_H_
#else
#define DTYPEKIT_KERNELS_LOOPS_BYTE_LANES_INL_H_
#endif

#include "dtypekit/kernels/byte_lanes-inl.h"

#if DTK_HAS_BYTE_LANES
HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {

namespace lanes {

// A kernel is a class whose Run takes the storage of its narrow side, such as a BitStream. The
// width of that is a run-time value, so that most widths share one loop.
template <class Kernel>
HWY_NOINLINE std::size_t OnStream(const Args& args, const BitStreamOrder& order) {
  return Kernel::Run(args, BitStream(order));
}

template <class Kernel, int kWidth, bool kStores>
std::size_t OnWidth(const Args& args) {
  if constexpr (kWidth == 8) {
    return Kernel::Run(args, WholeBytes());
  } else if constexpr (kWidth == 4 && kStores) {
    return Kernel::Run(args, Nibbles());
  } else {
    return OnStream<Kernel>(args, kBitStreamOrder<kWidth>);
  }
}

template <class Kernel, int kWidth, bool kStores>
using OnByteLanes = KernelIs<OnWidth<Kernel, kWidth, kStores>, StepWithTail(ByteTag())>;

struct Unpack {
  HWY_INLINE static std::size_t Run(const Args& args, const BitStream& stream) {
    const ByteTag d;
    const auto step = [&](const std::uint8_t* src, std::uint8_t* dst, std::size_t i) DTK_LAMBDA {
      StoreAt(hn::And(stream.Load(src, i), Splat(d, LowBits(stream.width_bits()))), d, dst, i);
    };
    return ForEachStep<std::uint8_t, std::uint8_t>(d, args, 0, step, stream.width_bits());
  }
};

struct PackBits {
  template <class Storage>
  HWY_INLINE static std::size_t Run(const Args& args, const Storage& storage) {
    const auto step = [&](const std::uint8_t* src, std::uint8_t* dst, std::size_t i)
                          DTK_LAMBDA { storage.Store(LoadAt(ByteTag(), src, i), dst, i); };
    return ForEachStep<std::uint8_t, std::uint8_t>(ByteTag(), args, 0, step, 8,
                                                   storage.width_bits());
  }
};

template <class Dst, LaneDecoding kDecoding>
struct Decode {
  template <class Storage>
  HWY_INLINE static std::size_t Run(const Args& args, const Storage& storage) {
    const LaneDecoder<kDecoding> decode(*static_cast<const TableParams*>(args.params));
    const auto step = [&](const std::uint8_t* src, std::uint8_t* dst, std::size_t i) DTK_LAMBDA {
      Bytes codes = storage.Load(src, i);
#if HWY_COMPILER_GCC_ACTUAL
      // GCC would load them again for each use, which halves the speed if they cross a cache line.
      if constexpr (sizeof(Dst) == 1) asm("" : "+v"(codes.raw));
#endif
      const Planes result = decode(Scramble<sizeof(Dst)>(codes));
      StorePlanes<Dst>(result.low, result.high, dst, i);
    };
    return ForEachStep<std::uint8_t, Dst>(ByteTag(), args, 0, step, storage.width_bits());
  }
};

template <LaneSource kSource, int kBinades, int kSteps>
struct Encode {
  template <class Storage>
  HWY_INLINE static std::size_t Run(const Args& args, const Storage& storage) {
    using Src = std::conditional_t<kSource == LaneSource::kFloat32, std::uint32_t, std::uint16_t>;
    const LaneEncoder<kSource, kBinades, kSteps> encode(
        *static_cast<const LaneEncodeParams*>(args.params));
    const auto step = [&](const std::uint8_t* src, std::uint8_t* dst, std::size_t i) DTK_LAMBDA {
      storage.Store(encode(LoadPlanes<kSource>(src, i)), dst, i);
    };
    return ForEachStep<Src, std::uint8_t>(ByteTag(), args, 0, step, kBitsOf<Src>,
                                          storage.width_bits());
  }
};

}  // namespace lanes

template <int kSrc>
struct KernelFor<Op::kUnpack, kSrc, 8, 0> {
  using Loop = lanes::OnByteLanes<lanes::Unpack, kSrc, false>;
};

template <int kDst>
struct KernelFor<Op::kPack, 8, kDst, 0> {
  using Loop = lanes::OnByteLanes<lanes::PackBits, kDst, true>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kDecodeLanes, kSrc, kDst, kVariant> {
  using Loop = lanes::OnByteLanes<lanes::Decode<Uint<kDst>, static_cast<LaneDecoding>(kVariant)>,
                                  kSrc, false>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kEncodeLanes, kSrc, kDst, kVariant> {
  using Loop = lanes::OnByteLanes<
      lanes::Encode<LaneEncoding::Of(kVariant).source, LaneEncoding::Of(kVariant).num_binades,
                    LaneEncoding::Of(kVariant).num_steps>,
      kDst, true>;
};

}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // DTK_HAS_BYTE_LANES

#endif
