// From plain codes to values: the loops behind LayoutKernels::apply.
#if defined(DTYPEKIT_QUANTIZE_LAYOUT_ARITHMETIC_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_QUANTIZE_LAYOUT_ARITHMETIC_INL_H_
#undef DTYPEKIT_QUANTIZE_LAYOUT_ARITHMETIC_INL_H_
#else
#define DTYPEKIT_QUANTIZE_LAYOUT_ARITHMETIC_INL_H_
#endif

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "dtypekit/blocks-inl.h"
#include "quantize/layout/kernels.hpp"
#include "quantize/layout/pieces-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {

namespace blocks = dtypekit::HWY_NAMESPACE::blocks;

enum class Reading : std::uint8_t { kInteger, kSixteen, kTable };
// The operands that a loop has beside the scale. kAny tests for each as it goes.
enum class Terms : std::uint8_t { kNone, kZero, kBias, kAny };

// Calls loop(convert). convert(cell, length, codes_at, to) then writes `length` values of one cell,
// or with kIsPerLane of a vector of cells. codes_at(i) gives the vector of codes from the i-th on.
template <Reading kReading, Terms kTerms, bool kIsPerLane, class D, class Loop>
HWY_INLINE void WithConverter(D d, const Arithmetic& arithmetic, const Loop& loop) {
  const hn::RebindToSigned<D> di;
  const Arithmetic a = arithmetic;
  // A copy, which no store can change, stays in registers.
  float sixteen[16];
  std::memcpy(sixteen, a.numbers->table, sizeof sixteen);
  const float* const table = kReading == Reading::kSixteen ? sixteen : a.numbers->table;
  const auto sign = hn::Set(di, a.numbers->sign);
  const auto zero = hn::Set(d, a.numbers->constant_zero + static_cast<float>(a.numbers->sign));
  const auto negation = hn::Set(d, a.subtracts_bias ? -0.0F : 0.0F);
  const bool has_zeros = kTerms == Terms::kZero || (kTerms == Terms::kAny && a.zeros != nullptr);
  const bool has_biases = kTerms == Terms::kBias || (kTerms == Terms::kAny && a.biases != nullptr);
  const bool is_apart = kTerms == Terms::kAny && a.scales_zero_apart;
  const bool rounds = kTerms == Terms::kAny && a.precision != nullptr;
  const blocks::Narrowing narrowing(rounds ? *a.precision : Format());

  const auto operand = [&](const float* entries, std::size_t cell) HWY_ATTR {
    return kIsPerLane ? hn::LoadU(d, entries + cell) : hn::Set(d, entries[cell]);
  };
  loop([&](std::size_t cell, std::size_t length, const auto& codes_at,
           std::uint8_t* to) HWY_ATTR __attribute__((always_inline)) {
    const auto scale = operand(a.scales, cell);
    const auto zero_point = has_zeros ? operand(a.zeros, cell) : zero;
    const auto bias = has_biases ? hn::Xor(operand(a.biases, cell), negation) : zero;
    HWY_UNROLL(2)
    for (std::size_t i = 0; i < length; i += hn::MaxLanes(D())) {
      hn::VFromD<D> value;
      if constexpr (kReading == Reading::kInteger) {
        value = hn::Sub(hn::ConvertTo(d, hn::Xor(codes_at(i), sign)), zero);
      } else {
        value = blocks::LookUp<kReading == Reading::kSixteen ? 16 : 256>(d, table, codes_at(i));
      }
      if (has_zeros && !is_apart) value = hn::Sub(value, zero_point);
      value = hn::Mul(value, scale);
      if (is_apart) value = hn::Sub(value, hn::Mul(zero_point, scale));
      if (rounds) value = narrowing(d, value);
      if (has_biases) value = hn::Add(value, bias);
      if (rounds) value = narrowing(d, value);
      hn::StoreU(value, d, reinterpret_cast<float*>(to + (i * sizeof(float))));
    }
  });
}

// kStep values at a time share their operands, or each has its own if that is 1.
template <std::size_t kStep, class D, class Convert>
HWY_INLINE void ConvertInSteps(D /*tag*/, const Convert& convert_codes, std::size_t cell_size,
                               const std::uint8_t* HWY_RESTRICT codes, std::size_t count,
                               std::uint8_t* HWY_RESTRICT dst) {
  constexpr std::size_t kLanes = hn::MaxLanes(D());
  const auto convert = [&](std::size_t cell, std::size_t length, const std::uint8_t* from,
                           std::uint8_t* to) HWY_ATTR __attribute__((always_inline)) {
    const auto codes_at = [from](std::size_t i) HWY_ATTR {
      return hn::PromoteTo(hn::RebindToSigned<D>(),
                           hn::LoadU(hn::Rebind<std::uint8_t, D>(), from + i));
    };
    convert_codes(cell, length, codes_at, to);
  };
  constexpr std::size_t kLength = kStep == 1 ? kLanes : kStep;
  const std::size_t cell_length = kStep == 32 ? cell_size : kLength;
  constexpr std::size_t kCellsPerTurn = kStep == 1 ? kLanes : 1;
  std::size_t cell = 0;
  std::size_t done = 0;
  if (cell_length == kLength) {
    for (; done + kLength <= count; done += kLength, cell += kCellsPerTurn)
      convert(cell, kLength, codes + done, dst + (done * sizeof(float)));
  } else {
    for (std::size_t end = cell_length; done + kLength <= count; ++cell, end += cell_length) {
      for (const std::size_t stop = std::min(end, count); done + kLength <= stop; done += kLength)
        convert(cell, kLength, codes + done, dst + (done * sizeof(float)));
    }
    cell = done / cell_length;
  }
  if (done == count) return;
  std::uint8_t last_codes[kLength] = {};
  float last_values[kLength];
  std::memcpy(last_codes, codes + done, count - done);
  convert(cell, kLength, last_codes, reinterpret_cast<std::uint8_t*>(last_values));
  std::memcpy(dst + (done * sizeof(float)), last_values, (count - done) * sizeof(float));
}

template <Reading kReading, Terms kTerms, std::size_t kStep>
HWY_NOINLINE void ApplyInSteps(const Arithmetic& a, const std::uint8_t* HWY_RESTRICT codes,
                               std::size_t count, std::uint8_t* HWY_RESTRICT dst) {
  const hn::CappedTag<float, std::min(kStep == 1 ? 16 : kStep, hn::MaxLanes(KnownTag<float>()))> d;
  WithConverter<kReading, kTerms, kStep == 1>(
      d, a, [&](const auto& convert) HWY_ATTR __attribute__((always_inline)) {
        ConvertInSteps<kStep>(d, convert, a.cell, codes, count, dst);
      });
}

template <Reading kReading, Terms kTerms>
struct LoopsByCell {
  static auto For(std::size_t cell) {
    if (cell >= 32) return ApplyInSteps<kReading, kTerms, 32>;
    if (cell == 16) return ApplyInSteps<kReading, kTerms, 16>;
    return cell == 8 ? ApplyInSteps<kReading, kTerms, 8> : ApplyInSteps<kReading, kTerms, 1>;
  }
};

template <template <Reading, Terms> class Loops, Reading kReading>
HWY_INLINE auto LoopFor(const Arithmetic& a, std::size_t key) {
  const bool is_rare =
      a.precision != nullptr || a.scales_zero_apart || (a.zeros != nullptr && a.biases != nullptr);
  if constexpr (kReading != Reading::kTable) {
    if (!is_rare && a.zeros != nullptr) return Loops<kReading, Terms::kZero>::For(key);
    if (!is_rare && a.biases != nullptr) return Loops<kReading, Terms::kBias>::For(key);
    if (!is_rare) return Loops<kReading, Terms::kNone>::For(key);
  }
  return Loops<kReading, Terms::kAny>::For(key);
}

inline void Apply(const Arithmetic& a, const std::uint8_t* codes, std::size_t count,
                  std::uint8_t* dst) {
  constexpr std::size_t kLanes = hn::MaxLanes(KnownTag<float>());
  // With 16 lanes a look-up is one shuffle, which beats a conversion.
  if constexpr (kLanes >= 8) {
    if (a.numbers->num_codes <= 16 && (kLanes == 16 || !a.numbers->is_integer))
      return LoopFor<LoopsByCell, Reading::kSixteen>(a, a.cell)(a, codes, count, dst);
  }
  const auto loop = a.numbers->is_integer ? LoopFor<LoopsByCell, Reading::kInteger>(a, a.cell)
                                          : LoopFor<LoopsByCell, Reading::kTable>(a, a.cell);
  loop(a, codes, count, dst);
}

// Whether one instruction rotates by a count for each byte.
#undef DTK_ROTATES_BYTES
#define DTK_ROTATES_BYTES (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL && HWY_VERSION_GE(1, 4))
#if DTK_ROTATES_BYTES

template <Reading kReading, Terms kTerms, int kNumPlanes>
HWY_NOINLINE void ApplyToPlanes(const Arithmetic& a, std::size_t phase,
                                const RotationProgram& program,
                                const std::uint8_t* HWY_RESTRICT stored, std::size_t num_periods,
                                std::uint8_t* HWY_RESTRICT dst) {
  const hn::FixedTag<float, 16> d;
  const hn::FixedTag<std::int32_t, 16> di;
  const hn::FixedTag<std::uint8_t, 64> d8;
  const hn::FixedTag<std::uint64_t, 8> d64;
  const std::span<const RotationStep> steps = program.steps;
  const std::size_t period_bytes = program.period_bytes;
  const int cell_bits = std::countr_zero(a.cell);
  const auto first_mask = hn::Set(d8, program.masks[0]);
  const auto last_mask = hn::Set(d8, program.masks[kNumPlanes - 1]);
  const auto code_mask = hn::Set(di, a.numbers->num_codes - 1);
  const std::size_t period_codes = steps.size() / kNumPlanes * RotationStep::kNumCodes;
  // Takes one place in the period at a time, so that its constants stay in registers.
  const auto loop = [&](const auto& convert) HWY_ATTR __attribute__((always_inline)) {
    for (std::size_t first = 0; first < period_codes; first += RotationStep::kNumCodes) {
      RotationStep own[kNumPlanes];
      std::copy_n(&steps[first / RotationStep::kNumCodes * kNumPlanes], kNumPlanes, own);
      const std::uint8_t* period = stored;
      const auto read = [&](const RotationStep& step) HWY_ATTR {
        const auto bytes = hn::TableLookupLanes(hn::LoadU(d8, period + step.window),
                                                hn::IndicesFromVec(d8, hn::Load(d8, step.shuffle)));
        return hn::BitCast(
            d8, hn::MultiRotateRight(hn::BitCast(d64, bytes), hn::Load(d8, step.rotations)));
      };
      for (std::size_t at = first; at < num_periods * period_codes; at += period_codes) {
        auto bytes = read(own[0]);
        if constexpr (kNumPlanes > 1)
          bytes = hn::BitwiseIfThenElse(first_mask, bytes, read(own[1]));
        if constexpr (kNumPlanes > 2) bytes = hn::BitwiseIfThenElse(last_mask, read(own[2]), bytes);
        period += period_bytes;
        auto codes = hn::BitCast(di, bytes);
        const auto codes_at = [&](std::size_t /*i*/) HWY_ATTR { return hn::And(codes, code_mask); };
        HWY_UNROLL(4)
        for (std::size_t i = 0; i < RotationStep::kNumCodes; i += 16) {
          convert((phase + at + i) >> cell_bits, 16, codes_at, dst + ((at + i) * sizeof(float)));
          codes = hn::ShiftRight<8>(codes);
        }
      }
    }
  };
  WithConverter<kReading, kTerms, false>(d, a, loop);
}

template <Reading kReading, Terms kTerms>
struct LoopsByPlanes {
  static auto For(std::size_t num_planes) {
    if (num_planes == 1) return ApplyToPlanes<kReading, kTerms, 1>;
    return num_planes == 2 ? ApplyToPlanes<kReading, kTerms, 2>
                           : ApplyToPlanes<kReading, kTerms, 3>;
  }
};

inline void ApplyPacked(const Arithmetic& a, std::size_t phase, const RotationProgram& program,
                        const std::uint8_t* stored, std::size_t num_periods, std::uint8_t* dst) {
  const auto loop = a.numbers->num_codes <= 16
                        ? LoopFor<LoopsByPlanes, Reading::kSixteen>(a, program.num_planes)
                        : LoopFor<LoopsByPlanes, Reading::kInteger>(a, program.num_planes);
  loop(a, phase, program, stored, num_periods, dst);
}

#endif

inline void Gather(const float* HWY_RESTRICT numbers, const std::int32_t* HWY_RESTRICT indices,
                   std::size_t count, float* HWY_RESTRICT dst) {
  HWY_UNROLL(8)
  for (std::size_t i = 0; i < count; ++i) dst[i] = numbers[indices[i]];
}

}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
