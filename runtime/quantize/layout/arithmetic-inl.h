// From plain codes to values: the loops behind LayoutKernels::apply.
#if defined(DTYPEKIT_QUANTIZE_LAYOUT_ARITHMETIC_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_QUANTIZE_LAYOUT_ARITHMETIC_INL_H_
#undef DTYPEKIT_QUANTIZE_LAYOUT_ARITHMETIC_INL_H_
#else
#define DTYPEKIT_QUANTIZE_LAYOUT_ARITHMETIC_INL_H_
#endif

#include <algorithm>
#include <cstring>

#include "dtypekit/blocks-inl.h"
#include "quantize/layout/kernels.hpp"
#include "quantize/layout/pieces-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {

namespace blocks = dtypekit::HWY_NAMESPACE::blocks;

enum class Reading : std::uint8_t { kInteger, kSixteen, kTable };
// The operands that a loop has beside the scale. kAny tests for each as it goes.
enum class Terms : std::uint8_t { kNone, kZero, kBias, kAny };

// kStep values at a time share their operands, or each has its own if that is 1.
template <Reading kReading, Terms kTerms, std::size_t kStep>
HWY_NOINLINE void ApplyInSteps(const Arithmetic& arithmetic, const std::uint8_t* HWY_RESTRICT codes,
                               std::size_t count, std::uint8_t* HWY_RESTRICT dst) {
  using D =
      hn::CappedTag<float, std::min(kStep == 1 ? 16 : kStep, hn::MaxLanes(KnownTag<float>()))>;
  constexpr std::size_t kLanes = hn::MaxLanes(D());
  const D d;
  const hn::RebindToSigned<D> di;
  const hn::Rebind<std::uint8_t, D> d8;
  const Arithmetic a = arithmetic;
  const float* HWY_RESTRICT const table = a.numbers->table;
  const auto sign = hn::Set(di, a.numbers->sign);
  const auto zero = hn::Set(d, a.numbers->constant_zero + static_cast<float>(a.numbers->sign));
  const auto negation = hn::Set(d, a.subtracts_bias ? -0.0F : 0.0F);
  const bool has_zeros = kTerms == Terms::kZero || (kTerms == Terms::kAny && a.zeros != nullptr);
  const bool has_biases = kTerms == Terms::kBias || (kTerms == Terms::kAny && a.biases != nullptr);
  const bool is_apart = kTerms == Terms::kAny && a.scales_zero_apart;
  const bool rounds = kTerms == Terms::kAny && a.precision != nullptr;
  const blocks::Narrowing narrowing(rounds ? *a.precision : Format());

  const auto operand = [&](const float* entries, std::size_t cell) HWY_ATTR {
    return kStep == 1 ? hn::LoadU(d, entries + cell) : hn::Set(d, entries[cell]);
  };
  // Converts `length` values of one cell, or a vector of cells.
  const auto convert = [&](std::size_t cell, std::size_t length, const std::uint8_t* from,
                           std::uint8_t* to) HWY_ATTR __attribute__((always_inline)) {
    const auto scale = operand(a.scales, cell);
    const auto zero_point = has_zeros ? operand(a.zeros, cell) : zero;
    const auto bias = has_biases ? hn::Xor(operand(a.biases, cell), negation) : zero;
    HWY_UNROLL(2)
    for (std::size_t i = 0; i < length; i += kLanes) {
      const auto code = hn::PromoteTo(di, hn::LoadU(d8, from + i));
      hn::VFromD<D> value;
      if constexpr (kReading == Reading::kInteger) {
        value = hn::Sub(hn::ConvertTo(d, hn::Xor(code, sign)), zero);
      } else {
        value = blocks::LookUp<kReading == Reading::kSixteen ? 16 : 256>(d, table, code);
      }
      if (has_zeros && !is_apart) value = hn::Sub(value, zero_point);
      value = hn::Mul(value, scale);
      if (is_apart) value = hn::Sub(value, hn::Mul(zero_point, scale));
      if (rounds) value = narrowing(d, value);
      if (has_biases) value = hn::Add(value, bias);
      if (rounds) value = narrowing(d, value);
      hn::StoreU(value, d, reinterpret_cast<float*>(to + (i * sizeof(float))));
    }
  };

  constexpr std::size_t kLength = kStep == 1 ? kLanes : kStep;
  const std::size_t cell_length = kStep == 32 ? a.cell : kLength;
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

template <Reading kReading, Terms kTerms>
HWY_INLINE auto LoopForCell(std::size_t cell) {
  if (cell >= 32) return ApplyInSteps<kReading, kTerms, 32>;
  if (cell == 16) return ApplyInSteps<kReading, kTerms, 16>;
  return cell == 8 ? ApplyInSteps<kReading, kTerms, 8> : ApplyInSteps<kReading, kTerms, 1>;
}

template <Reading kReading>
HWY_INLINE auto LoopFor(const Arithmetic& a) {
  const bool is_rare =
      a.precision != nullptr || a.scales_zero_apart || (a.zeros != nullptr && a.biases != nullptr);
  if constexpr (kReading != Reading::kTable) {
    if (!is_rare && a.zeros != nullptr) return LoopForCell<kReading, Terms::kZero>(a.cell);
    if (!is_rare && a.biases != nullptr) return LoopForCell<kReading, Terms::kBias>(a.cell);
    if (!is_rare) return LoopForCell<kReading, Terms::kNone>(a.cell);
  }
  return LoopForCell<kReading, Terms::kAny>(a.cell);
}

inline void Apply(const Arithmetic& a, const std::uint8_t* codes, std::size_t count,
                  std::uint8_t* dst) {
  constexpr std::size_t kLanes = hn::MaxLanes(KnownTag<float>());
  // With 16 lanes a look-up is one shuffle, which beats a conversion.
  if constexpr (kLanes >= 8) {
    if (a.numbers->num_codes <= 16 && (kLanes == 16 || !a.numbers->is_integer))
      return LoopFor<Reading::kSixteen>(a)(a, codes, count, dst);
  }
  const auto loop =
      a.numbers->is_integer ? LoopFor<Reading::kInteger>(a) : LoopFor<Reading::kTable>(a);
  loop(a, codes, count, dst);
}

inline void Gather(const float* HWY_RESTRICT numbers, const std::int32_t* HWY_RESTRICT indices,
                   std::size_t count, float* HWY_RESTRICT dst) {
  HWY_UNROLL(8)
  for (std::size_t i = 0; i < count; ++i) dst[i] = numbers[indices[i]];
}

}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
