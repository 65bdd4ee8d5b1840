// The kernels of byte_lanes-inl.h. Each reads or writes a bit stream in the same pass.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cast/kernels/byte_lanes.cc"
#include <hwy/foreach_target.h>

#include "cast/kernels/byte_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
namespace {
#if !DTK_HAS_BYTE_LANES
void AddByteLaneKernels(Catalog& /*catalog*/) {}
#else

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

template <class Kernel, int... kWidths>
void AddFrom(Catalog& catalog, Op op, int dst_bits, int variant = 0) {
  (catalog.Add({op, kWidths, dst_bits, variant}, OnWidth<Kernel, kWidths, false>,
               StepWithTail(ByteTag())),
   ...);
}

template <class Kernel, int... kWidths>
void AddTo(Catalog& catalog, Op op, int src_bits, int variant = 0) {
  (catalog.Add({op, src_bits, kWidths, variant}, OnWidth<Kernel, kWidths, true>,
               StepWithTail(ByteTag())),
   ...);
}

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
      const Planes result = decode(Scramble<sizeof(Dst)>(storage.Load(src, i)));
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

template <class Dst, LaneDecoding kDecoding, int... kWidths>
void AddDecoder(Catalog& catalog) {
  AddFrom<Decode<Dst, kDecoding>, kWidths..., 8>(catalog, Op::kDecodeLanes, kBitsOf<Dst>,
                                                 static_cast<int>(kDecoding));
}

template <class Dst>
void AddDecoders(Catalog& catalog) {
  using enum LaneDecoding;
  AddDecoder<Dst, kOf64, 1, 2, 3, 4, 5, 6>(catalog);
  AddDecoder<Dst, kOf128, 7>(catalog);
  AddDecoder<Dst, kOf256>(catalog);
  if constexpr (sizeof(Dst) > 1) {
    AddDecoder<Dst, kSigned>(catalog);
    AddDecoder<Dst, kSignedButZero>(catalog);
  }
}

template <LaneSource kSource, int kBinades, int... kSteps>
void AddEncoders(Catalog& catalog) {
  (AddTo<Encode<kSource, kBinades, kSteps>, 2, 3, 4, 5, 6, 7, 8>(
       catalog, Op::kEncodeLanes, kSource == LaneSource::kFloat32 ? 32 : 16,
       LaneEncoding{kSource, kBinades, kSteps}.Variant()),
   ...);
}

void AddByteLaneKernels(Catalog& catalog) {
  using enum LaneSource;
  AddFrom<Unpack, 1, 2, 3, 4, 5, 6, 7>(catalog, Op::kUnpack, 8);
  AddTo<PackBits, 1, 2, 3, 4, 5, 6, 7>(catalog, Op::kPack, 8);
  AddDecoders<std::uint8_t>(catalog);
  AddDecoders<std::uint16_t>(catalog);
  AddDecoders<std::uint32_t>(catalog);
  AddEncoders<kFloat16, 64, 64, 128, 256>(catalog);
  AddEncoders<kBfloat16, 64, 64, 128, 256>(catalog);
  AddEncoders<kBfloat16, 128, 64, 128, 256>(catalog);
  AddEncoders<kFloat32, 64, 64, 128, 256>(catalog);
  AddEncoders<kFloat32, 128, 64, 128, 256>(catalog);
}

#endif
}  // namespace
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::internal {
DTK_EXPORT_KERNELS(AddByteLaneKernels)
}  // namespace dtypekit::internal
#endif
