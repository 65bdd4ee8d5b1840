// Runs a Reader on a thread's codes.
#ifndef DTYPEKIT_CUDA_KERNELS_READ_CUH_
#define DTYPEKIT_CUDA_KERNELS_READ_CUH_

#include <cuda_fp16.h>

#include "cuda/conversion.hpp"
#include "cuda/kernels/memory.cuh"

namespace dtypekit::gpu {

// out[i] = function(in[i]). Unrolled, so that both arrays stay in registers.
template <class In, class Out, int kValues, class Function>
DTK_DEVICE void Map(const In (&in)[kValues], Out (&out)[kValues], const Function& function) {
#pragma unroll
  for (int i = 0; i < kValues; ++i) out[i] = function(in[i]);
}

// Calls body(integer) with a zero of the native type that has these codes.
template <int kBits, class Body>
DTK_DEVICE void WithInteger(bool is_signed, const Body& body) {
  is_signed ? body(std::make_signed_t<UintFor<kBits>>{}) : body(UintFor<kBits>{});
}

// Of a value's two neighbours, which are equal if it is a float32, at most one is odd.
template <class T>
DTK_DEVICE float ToOdd(T value) {
  const auto pick = [](float down, float up) { return SameBits<int>(down) & 1 ? down : up; };
  if constexpr (std::is_same_v<T, double>) {
    return pick(__double2float_rd(value), __double2float_ru(value));
  } else if constexpr (std::is_same_v<T, std::uint64_t>) {
    return pick(__ull2float_rd(value), __ull2float_ru(value));
  } else {
    return pick(__ll2float_rd(value), __ll2float_ru(value));
  }
}

template <class T, class Lane, int kValues>
DTK_DEVICE void ReadNative(const Reader& reader, const Lane (&codes)[kValues],
                           float (&values)[kValues]) {
  const auto native = [](Lane code) {
    return SameBits<T>(static_cast<UintFor<8 * sizeof(T)>>(code));
  };
  if (sizeof(T) >= sizeof(float) && reader.to_odd) {
    Map(codes, values, [&](Lane code) { return ToOdd(native(code)); });
  } else {
    Map(codes, values, [&](Lane code) { return static_cast<float>(native(code)); });
  }
}

DTK_DEVICE float ReadOther16(const Reader& reader, std::uint32_t code) {
  const std::uint32_t magnitude = code & 0x7FFF;
  auto bits = SameBits<std::uint32_t>(SameBits<float>(magnitude << reader.shift) * reader.rebias);
  if (magnitude > reader.max_code || code == reader.nan_code) bits = block_scale::kNanBits;
  if (magnitude == reader.infinity_code) bits = block_scale::kInfinityBits;
  return SameBits<float>(bits | ((code ^ magnitude) << 16));
}

template <int kBits, class Lane, int kValues>
DTK_DEVICE void Read(const Reader& reader, const Lane (&codes)[kValues], float (&values)[kValues]) {
  using Kind = Reader::Kind;
  if (reader.kind == Kind::kInt) {
    WithInteger<kBits>(reader.is_signed,
                       [&](auto integer) { ReadNative<decltype(integer)>(reader, codes, values); });
  } else if constexpr (kBits == 64) {
    ReadNative<double>(reader, codes, values);
  } else if constexpr (kBits == 32) {
    Map(codes, values, [&](std::uint32_t code) { return SameBits<float>(code & reader.mask); });
  } else if (reader.kind == Kind::kBfloat16) {
    Map(codes, values, [](std::uint32_t code) { return SameBits<float>(code << 16); });
  } else if (reader.kind == Kind::kFloat16) {
    Map(codes, values, [](std::uint16_t code) { return __half2float(__ushort_as_half(code)); });
  } else {
    Map(codes, values, [&](std::uint32_t code) { return ReadOther16(reader, code); });
  }
}

}  // namespace dtypekit::gpu

#endif  // DTYPEKIT_CUDA_KERNELS_READ_CUH_
