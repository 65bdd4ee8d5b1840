// The sums of an error report.

#if defined(DTYPEKIT_QUANTIZE_KERNELS_COMPARE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_QUANTIZE_KERNELS_COMPARE_INL_H_
#undef DTYPEKIT_QUANTIZE_KERNELS_COMPARE_INL_H_
#else
#define DTYPEKIT_QUANTIZE_KERNELS_COMPARE_INL_H_
#endif

#include <algorithm>
#include <cmath>

#include "cast/kernels/export.hpp"
#include "dtypekit/kernels/lanes-inl.h"
#include "quantize/kernels.hpp"
#include "quantize/rules.hpp"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {

template <class T>
HWY_INLINE T Read(const std::uint8_t* base, std::size_t index) {
  T value;
  __builtin_memcpy(&value, base + (index * sizeof(T)), sizeof(T));
  return value;
}

// Each of this many columns has sums of its own, so that every target adds in the same order.
inline constexpr std::size_t kColumns = 16;

// In float32, on whole rows of kColumns values.
template <class Bits, bool kSkipsNonfinite>
HWY_INLINE QuantizeReport CompareRows(const std::uint8_t* before, const float* after,
                                      std::size_t count) {
  const hn::CappedTag<float, kColumns> d;
  const hn::RebindToUnsigned<decltype(d)> du;
  const auto one = hn::Set(du, 1);
  float all_squares[kColumns];
  float all_squared_errors[kColumns];
  auto max_error = hn::Zero(du);
  auto num_zeroed = hn::Zero(du);
  auto num_finite = hn::Zero(du);
  for (std::size_t column = 0; column < kColumns; column += hn::Lanes(d)) {
    auto squares = hn::Zero(d);
    auto squared_errors = hn::Zero(d);
    for (std::size_t i = column; i < count; i += kColumns) {
      const hn::Rebind<Bits, decltype(d)> from;
      HWY_ALIGN Bits bits[hn::MaxLanes(from)];
      hwy::CopyBytes(before + (i * sizeof(Bits)), bits, hn::Lanes(from) * sizeof(Bits));
      auto x = hn::Zero(d);
      if constexpr (sizeof(Bits) == 2) {
        x = hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(du, hn::Load(from, bits))));
      } else {
        x = hn::BitCast(d, hn::Load(from, bits));
      }
      auto y = hn::LoadU(d, after + i);
      if constexpr (kSkipsNonfinite) {
        const auto is_finite = hn::And(hn::IsFinite(x), hn::IsFinite(y));
        num_finite = hn::MaskedAddOr(num_finite, hn::RebindMask(du, is_finite), num_finite, one);
        x = hn::IfThenElseZero(is_finite, x);
        y = hn::IfThenElseZero(is_finite, y);
      }
      const auto error = hn::Abs(hn::Sub(x, y));
      squares = hn::Add(squares, hn::Mul(x, x));
      squared_errors = hn::Add(squared_errors, hn::Mul(error, error));
      max_error = hn::Max(max_error, hn::BitCast(du, error));
      // Where y is 0, the error is |x|.
      num_zeroed = hn::MaskedAddOr(num_zeroed, hn::RebindMask(du, hn::Eq(y, hn::Zero(d))),
                                   num_zeroed, hn::Min(hn::BitCast(du, error), one));
    }
    hn::StoreU(squares, d, all_squares + column);
    hn::StoreU(squared_errors, d, all_squared_errors + column);
  }
  QuantizeReport report{
      .num_values = count,
      .num_zeroed = hn::ReduceSum(du, num_zeroed),
      .num_nonfinite = kSkipsNonfinite ? count - hn::ReduceSum(du, num_finite) : 0,
      .max_error = block_scale::SameBits<float>(hn::ReduceMax(du, max_error))};
  for (std::size_t column = 0; column < kColumns; ++column) {
    report.sum_squares += all_squares[column];
    report.sum_squared_errors += all_squared_errors[column];
  }
  return report;
}

template <class Bits>
HWY_INLINE void CompareAs(const std::uint8_t* before, const float* after, std::size_t count,
                          QuantizeReport& report) {
  std::size_t done = count / kColumns * kColumns;
  const auto is_finite = [](const QuantizeReport& r) {
    return std::isfinite(r.sum_squares + r.sum_squared_errors);
  };
  // After one such value, more are likely. Both ways give the same sums.
  QuantizeReport rows{.sum_squares = HUGE_VAL};
  if (report.num_nonfinite == 0) rows = CompareRows<Bits, false>(before, after, done);
  if (!is_finite(rows)) rows = CompareRows<Bits, true>(before, after, done);
  // No square overflowed, and none that counts underflowed.
  constexpr double kTiny = 0x1p-80;
  const auto is_all_zero = [&] {
    std::uint32_t any = 0;
    for (std::size_t i = 0; i < done; ++i) any |= block_scale::SameBits<std::uint32_t>(after[i]);
    return any << 1 == 0;
  };
  if (is_finite(rows) &&
      (rows.max_error == 0 ? rows.sum_squares > kTiny || is_all_zero()
                           : rows.sum_squares > kTiny && rows.sum_squared_errors > kTiny)) {
    report += rows;
  } else {
    done = 0;
  }
  QuantizeReport rest{.num_values = count - done};
  for (std::size_t i = done; i < count; ++i) {
    const std::uint32_t bits = Read<Bits>(before, i);
    AddError(block_scale::SameBits<float>(bits << (32 - (8 * sizeof(Bits)))), after[i], rest);
  }
  report += rest;
}

inline void Compare(const Values& before, const float* after, std::size_t count,
                    QuantizeReport& report) {
  before.is_bfloat16 ? CompareAs<std::uint16_t>(before.data, after, count, report)
                     : CompareAs<std::uint32_t>(before.data, after, count, report);
}

}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
