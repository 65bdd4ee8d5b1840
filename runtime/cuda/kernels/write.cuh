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

// False for any infinity or NaN, but also for some huge values. It costs half an instruction each.
template <int kValues>
DTK_DEVICE bool AreSurelyFinite(const float (&values)[kValues]) {
  float sum = 0;
#pragma unroll
  for (int i = 0; i < kValues; i += 2) sum = fmaf(values[i], values[i + 1], sum);
  return fabsf(sum) <= FLT_MAX;
}

DTK_DEVICE std::uint32_t BySign(float value, const std::uint32_t (&pair)[2]) {
  const auto is_negative = static_cast<std::uint32_t>(SameBits<int>(value) >> 31);
  return (pair[1] & is_negative) | (pair[0] & ~is_negative);  // a conditional would branch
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
  if (w.rounding == Rounding::kStochastic) return (fixed + (noise << 16)) >> 32;
  const std::uint32_t fraction = fixed == 0 ? Min(digits, 1U) : static_cast<std::uint32_t>(fixed);
  const std::uint32_t increment = BySign(value, w.increment) + (whole & w.parity);
  return whole + (fraction + increment < fraction ? 1 : 0);
}

DTK_DEVICE std::uint32_t SignOf(const Writer& w, float value) {
  return (SameBits<std::uint32_t>(value) >> 31) * w.sign;
}

DTK_DEVICE std::uint32_t WriteAnyFloat(const Writer& w, float value, std::uint32_t noise) {
  const std::uint32_t code = Min(RoundMagnitude(w, value, noise), BySign(value, w.limit));
  return w.has_negative_zero | (code != 0) ? code | SignOf(w, value) : 0;
}

// Adding 2^shift times its binade to a magnitude leaves the target's last place as the sum's, so
// that add(binade, magnitude) rounds. All else is exact.
template <class Add>
DTK_DEVICE std::uint32_t WriteByAdding(const Writer& w, float value, const Add& add) {
  const float magnitude = fminf(fabsf(value), w.top);
  const float binade =
      fmaxf(SameBits<float>(SameBits<int>(magnitude) & block_scale::kInfinityBits), w.min_normal);
  const float rounded = fmaf(binade, -w.shifter, add(binade, magnitude));
  return (SameBits<std::uint32_t>(rounded * w.rebias) >> w.shift) + SignOf(w, value);
}

DTK_DEVICE std::uint32_t WriteNearestFloat(const Writer& w, float value) {
  return WriteByAdding(
      w, value, [&](float binade, float magnitude) { return fmaf(binade, w.shifter, magnitude); });
}

// Adds noise / 2^16 of a last place and truncates. Truncating twice is the same as once.
DTK_DEVICE std::uint32_t WriteStochasticFloat(const Writer& w, float value, std::uint32_t noise) {
  constexpr float kBase = 128;  // whose last place is 2^-16
  const float share = fmaf(SameBits<float>(SameBits<std::uint32_t>(kBase) | noise), w.last_place,
                           -kBase * w.last_place);
  return WriteByAdding(w, value, [&](float binade, float magnitude) {
    return __fmaf_rz(binade, w.shifter, __fmaf_rz(binade, share, magnitude));
  });
}

// The random bits of a group of values, whose first index is a multiple of their number.
struct GroupNoise {
  std::uint64_t key;
  std::uint32_t counter;
};

// Keeps the last key, which takes longer to make than a group's bits.
class NoiseSource {
 public:
  DTK_DEVICE explicit NoiseSource(std::uint64_t seed) : seed_(seed) {}

  DTK_DEVICE GroupNoise At(std::uint64_t index) {
    if (index >> reference::kNoiseEpochBits != epoch_) key_ = reference::NoiseKey(seed_, index);
    epoch_ = index >> reference::kNoiseEpochBits;
    return {key_, reference::NoiseCounter(key_, index)};
  }

 private:
  std::uint64_t seed_;
  std::uint64_t epoch_ = kNoIndex;
  std::uint64_t key_ = 0;
};

// codes[i] = function(values[i], 16 random bits), which noise_of() gives if they are needed.
template <int kValues, class NoiseOf, class Function>
DTK_DEVICE void MapWithNoise(const Writer& w, const NoiseOf& noise_of,
                             const float (&values)[kValues], std::uint32_t (&codes)[kValues],
                             const Function& function) {
  if (w.rounding != Rounding::kStochastic)
    return Map(values, codes, [&](float value) { return function(value, 0); });
  const GroupNoise noise = noise_of();
#pragma unroll
  for (int i = 0; i < kValues; i += 2) {
    const std::uint32_t pair = reference::NoisePair(noise.key, noise.counter + (i / 2));
    codes[i] = function(values[i], pair & 0xFFFF);
    codes[i + 1] = function(values[i + 1], pair >> 16);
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

template <int kBits, int kValues, class NoiseOf>
DTK_DEVICE void WriteFloats(const Writer& w, const NoiseOf& noise_of, bool are_finite,
                            const float (&values)[kValues], std::uint32_t (&codes)[kValues]) {
  if (kBits == 32 || w.kind == Writer::Kind::kAnyFloat) {
    MapWithNoise(w, noise_of, values, codes,
                 [&](float value, std::uint32_t noise) { return WriteAnyFloat(w, value, noise); });
  } else {
    if (w.rounding == Rounding::kStochastic) {
      MapWithNoise(w, noise_of, values, codes, [&](float value, std::uint32_t noise) {
        return WriteStochasticFloat(w, value, noise);
      });
    } else {
      Map(values, codes, [&](float value) { return WriteNearestFloat(w, value); });
    }
    if (!w.has_negative_zero)
      Map(codes, codes, [&](std::uint32_t code) { return code == w.sign ? 0 : code; });
  }
  if (!are_finite && !AreSurelyFinite(values)) {
#pragma unroll
    for (int i = 0; i < kValues; ++i) {
      if (std::isinf(values[i])) codes[i] = BySign(values[i], w.infinity);
      if (std::isnan(values[i])) codes[i] = w.nan;
    }
  }
  if (kBits == 32) Map(codes, codes, [&](std::uint32_t code) { return code << w.padding; });
}

template <int kValues, class NoiseOf>
DTK_DEVICE void WriteInts(const Writer& w, const NoiseOf& noise_of, std::int32_t zero_point,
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
    MapWithNoise(w, noise_of, clamped, codes, [&](float value, std::uint32_t noise) {
      const auto magnitude = static_cast<std::int32_t>(RoundMagnitude(w, value, noise));
      return code(value < 0 ? -magnitude : magnitude);
    });
  }
}

// `noise_of` is as in MapWithNoise. A zero point is added to integers. `are_finite` spares a test.
template <int kBits, int kValues, class NoiseOf>
DTK_DEVICE void Write(const Writer& w, const NoiseOf& noise_of, const float (&values)[kValues],
                      std::uint32_t (&codes)[kValues], std::int32_t zero_point = 0,
                      bool are_finite = false) {
  using Kind = Writer::Kind;
  if (WriteByHardware<kBits>(w, values, codes)) return;
  if (w.kind == Kind::kAdderFloat || w.kind == Kind::kAnyFloat) {
    WriteFloats<kBits>(w, noise_of, are_finite, values, codes);
  } else if constexpr (kBits == 32) {
    if (w.kind == Kind::kFloat32) {
      Map(values, codes, [](float value) { return SameBits<std::uint32_t>(value); });
    } else {
      Map(values, codes, [](float value) { return Convert<std::int32_t>(value); });
    }
  } else if (kBits == 8 && w.kind == Kind::kBool) {
    Map(values, codes, [](float value) { return value != 0 ? 1 : 0; });
  } else {
    WriteInts(w, noise_of, zero_point, values, codes);
  }
}

}  // namespace dtypekit::gpu

#endif  // DTYPEKIT_CUDA_KERNELS_WRITE_CUH_
