// Runs a Writer on a thread's float32 values.
#ifndef DTYPEKIT_CUDA_KERNELS_WRITE_CUH_
#define DTYPEKIT_CUDA_KERNELS_WRITE_CUH_

#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include "cuda/kernels/read.cuh"
#include "dtypekit/scalars/convert.hpp"

namespace dtypekit::gpu {

// Older GPUs lack the instruction, and the writer's own arithmetic beats CUDA's stand-in for it.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 890
inline constexpr bool kHasFp8 = true;
#else
inline constexpr bool kHasFp8 = false;
#endif

inline constexpr int kMantissaBits = kFormatOf<DType::kFloat32>.mantissa_bits;

// Infinity and NaN times 0 are NaN. Multipliers are twice as many as the units that compare.
template <int kValues>
DTK_DEVICE bool AreFinite(const float (&values)[kValues]) {
  float sum = 0;
#pragma unroll
  for (int i = 0; i < kValues; ++i) sum = fmaf(values[i], 0, sum);
  return sum == 0;
}

// The magnitude code of a finite value, as if the exponent had no upper end.
DTK_DEVICE std::uint32_t RoundMagnitude(const Writer& w, float value, std::uint32_t noise) {
  const auto magnitude = SameBits<std::uint32_t>(fabsf(value));
  const std::uint32_t field = Min(Max(magnitude >> kMantissaBits, 1U), w.min_field);
  // Below min_field this is the significand, and from there on the code with more digits.
  const std::uint32_t digits = magnitude - ((field - 1) << kMantissaBits);
  const std::uint64_t fixed =
      std::uint64_t{digits} << 32 >> Min(w.shift + w.min_field - field, 63U);
  const auto whole = static_cast<std::uint32_t>(fixed >> 32);
  // Bits are lost only far below the 16 that stochastic rounding looks at.
  const std::uint32_t fraction = fixed == 0 ? Min(digits, 1U) : static_cast<std::uint32_t>(fixed);
  const std::uint32_t increment =
      (SameBits<int>(value) < 0 ? w.increment[1] : w.increment[0]) + (whole & w.parity) + noise;
  return whole + (fraction + increment < fraction ? 1 : 0);
}

DTK_DEVICE std::uint32_t WriteAnyFloat(const Writer& w, float value, std::uint32_t noise) {
  const bool negative = SameBits<int>(value) < 0;
  const std::uint32_t code =
      Min(RoundMagnitude(w, value, noise), negative ? w.limit[1] : w.limit[0]);
  return negative && (code != 0 || w.has_negative_zero) ? code | w.sign : code;
}

// For a finite value. Adding 2^shift times its binade leaves the target's last place as the sum's,
// so that the adder rounds. All else is exact.
DTK_DEVICE std::uint32_t WriteNearestFloat(const Writer& w, float value) {
  const float magnitude = fminf(fabsf(value), w.top);
  const float binade =
      fmaxf(SameBits<float>(SameBits<int>(magnitude) & block_scale::kInfinityBits), w.min_normal);
  const float rounded = fmaf(binade, -w.shifter, fmaf(binade, w.shifter, magnitude));
  return (SameBits<std::uint32_t>(rounded * w.rebias) >> w.shift) +
         ((SameBits<std::uint32_t>(value) >> 31) * w.sign);
}

// codes[i] = function(values[i], noise), with the random bits in the top half. index_of() is the
// index of the first value, a multiple of their number.
template <int kValues, class IndexOf, class Function>
DTK_DEVICE void MapWithNoise(const Writer& w, const IndexOf& index_of,
                             const float (&values)[kValues], std::uint32_t (&codes)[kValues],
                             const Function& function) {
  std::uint32_t pairs[kValues / 2] = {};
  if (w.rounding == Rounding::kStochastic) {
    const std::uint64_t index = index_of();
    const std::uint64_t key = reference::NoiseKey(w.seed, index);
#pragma unroll
    for (int i = 0; i < kValues / 2; ++i) {
      pairs[i] = reference::NoisePair(key, reference::NoiseCounter(key, index) + i);
    }
  }
#pragma unroll
  for (int i = 0; i < kValues; ++i) {
    codes[i] = function(values[i], i % 2 == 0 ? pairs[i / 2] << 16 : pairs[i / 2] & 0xFFFF0000);
  }
}

// Returns false, having done nothing, if no instruction does the writer's work.
template <int kBits, int kValues>
DTK_DEVICE bool WriteByHardware(const Writer& w, const float (&values)[kValues],
                                std::uint32_t (&codes)[kValues]) {
  using Hardware = Writer::Hardware;
  const auto in_pairs = [&](const auto& convert) {
#pragma unroll
    for (int i = 0; i < kValues; i += 2) {
      const std::uint32_t pair = convert(float2{values[i], values[i + 1]});
      codes[i] = pair & static_cast<std::uint32_t>(LowBits(kBits));
      codes[i + 1] = std::uint64_t{pair} >> kBits;
    }
    return true;
  };
  if constexpr (kBits == 16) {
    if (w.hardware == Hardware::kBfloat16)
      return in_pairs([](float2 x) { return SameBits<std::uint32_t>(__float22bfloat162_rn(x)); });
    if (w.hardware == Hardware::kFloat16)
      return in_pairs([](float2 x) { return SameBits<std::uint32_t>(__float22half2_rn(x)); });
  } else if constexpr (kBits == 8 && kHasFp8) {
    if (w.hardware == Hardware::kE4M3)
      return in_pairs(
          [](float2 x) { return __nv_cvt_float2_to_fp8x2(x, __NV_SATFINITE, __NV_E4M3); });
    if (w.hardware == Hardware::kE5M2)
      return in_pairs(
          [](float2 x) { return __nv_cvt_float2_to_fp8x2(x, __NV_SATFINITE, __NV_E5M2); });
  }
  return false;
}

template <int kBits, int kValues, class IndexOf>
DTK_DEVICE void WriteFloats(const Writer& w, const IndexOf& index_of,
                            const float (&values)[kValues], std::uint32_t (&codes)[kValues]) {
  const bool are_finite = AreFinite(values);
  if (kBits <= 16 && w.kind == Writer::Kind::kNearestFloat && are_finite) {
    Map(values, codes, [&](float value) { return WriteNearestFloat(w, value); });
    if (!w.has_negative_zero)
      Map(codes, codes, [&](std::uint32_t code) { return code == w.sign ? 0 : code; });
    return;
  }
  MapWithNoise(w, index_of, values, codes,
               [&](float value, std::uint32_t noise) { return WriteAnyFloat(w, value, noise); });
  if (!are_finite) {
#pragma unroll
    for (int i = 0; i < kValues; ++i) {
      if (std::isinf(values[i])) codes[i] = values[i] < 0 ? w.infinity[1] : w.infinity[0];
      if (std::isnan(values[i])) codes[i] = w.nan;
    }
  }
  if (w.padding != 0) Map(codes, codes, [&](std::uint32_t code) { return code << w.padding; });
}

template <int kValues, class IndexOf>
DTK_DEVICE void WriteInts(const Writer& w, const IndexOf& index_of, std::int32_t zero_point,
                          const float (&values)[kValues], std::uint32_t (&codes)[kValues]) {
  // The bounds are integers, so clamping may come before rounding.
  const auto lowest = static_cast<float>(w.lowest - zero_point);
  const auto highest = static_cast<float>(w.highest - zero_point);
  float clamped[kValues];
  Map(values, clamped,
      [&](float value) { return std::isnan(value) ? 0 : fminf(fmaxf(value, lowest), highest); });
  const auto code = [&](std::int32_t integer) { return (integer + zero_point) & w.mask; };
  if (w.kind == Writer::Kind::kNearestInt) {
    Map(clamped, codes, [&](float value) { return code(__float2int_rn(value)); });
  } else if (w.kind == Writer::Kind::kTruncatedInt) {
    Map(clamped, codes, [&](float value) { return code(static_cast<std::int32_t>(value)); });
  } else {
    MapWithNoise(w, index_of, clamped, codes, [&](float value, std::uint32_t noise) {
      const auto magnitude = static_cast<std::int32_t>(RoundMagnitude(w, value, noise));
      return code(value < 0 ? -magnitude : magnitude);
    });
  }
}

// `index_of` is as in MapWithNoise. A zero point is added to integers.
template <int kBits, int kValues, class IndexOf>
DTK_DEVICE void Write(const Writer& w, const IndexOf& index_of, const float (&values)[kValues],
                      std::uint32_t (&codes)[kValues], std::int32_t zero_point = 0) {
  using Kind = Writer::Kind;
  if (WriteByHardware<kBits>(w, values, codes)) return;
  if (w.kind == Kind::kNearestFloat || w.kind == Kind::kAnyFloat) {
    WriteFloats<kBits>(w, index_of, values, codes);
  } else if constexpr (kBits == 32) {
    if (w.kind == Kind::kFloat32) {
      Map(values, codes, [](float value) { return SameBits<std::uint32_t>(value); });
    } else {
      Map(values, codes, [](float value) { return Convert<std::int32_t>(value); });
    }
  } else if (kBits == 8 && w.kind == Kind::kBool) {
    Map(values, codes, [](float value) { return value != 0 ? 1 : 0; });
  } else {
    WriteInts(w, index_of, zero_point, values, codes);
  }
}

}  // namespace dtypekit::gpu

#endif  // DTYPEKIT_CUDA_KERNELS_WRITE_CUH_
