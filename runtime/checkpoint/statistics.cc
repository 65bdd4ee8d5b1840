#include "checkpoint/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "checkpoint/names.hpp"
#include "common/exception.hpp"
#include "dtypekit/compare.hpp"
#include "dtypekit/kernels/float_state.hpp"
#include "dtypekit/scalars/traits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "checkpoint/statistics.cc"
#include <hwy/foreach_target.h>  // IWYU pragma: keep
// After foreach_target.h.
#include <hwy/highway.h>

// Both kernels take whole vectors, and give up on what is rare, which scalar code then takes.
HWY_BEFORE_NAMESPACE();
namespace dtypekit::checkpoint::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

bool AddFiniteRange(const float* values, std::size_t count, Range& range) {
  const hn::ScalableTag<float> d;
  if (count % (2 * hn::Lanes(d)) != 0) return false;
  auto min = hn::Set(d, values[0]);
  auto max = min;
  auto poison = hn::Zero(d);  // x - x is NaN unless x is finite
  for (std::size_t i = 0; i < count; i += 2 * hn::Lanes(d)) {
    const auto a = hn::LoadU(d, values + i);
    const auto b = hn::LoadU(d, values + i + hn::Lanes(d));
    min = hn::Min(min, hn::Min(a, b));
    max = hn::Max(max, hn::Max(a, b));
    poison = hn::Or(poison, hn::Or(hn::Sub(a, a), hn::Sub(b, b)));
  }
  if (!hn::AllFalse(d, hn::IsNaN(poison))) return false;
  range += {hn::ReduceMin(d, min), hn::ReduceMax(d, max)};
  return true;
}

bool AddOrdinaryError(const float* source, const float* result, std::size_t count,
                      Difference& difference) {
  const hn::ScalableTag<float> d;
  const hn::RebindToSigned<decltype(d)> di;
  const std::size_t lanes = hn::Lanes(d);
  if (count % (2 * lanes) != 0) return false;
  const auto zero = hn::Zero(d);
  auto squares_0 = zero, squares_1 = zero, errors_0 = zero, errors_1 = zero, worst = zero;
  auto zeroed = hn::Zero(di), equal = hn::Zero(di);
  for (std::size_t i = 0; i < count; i += 2 * lanes) {
    const auto a = hn::LoadU(d, source + i), b = hn::LoadU(d, source + i + lanes);
    const auto new_a = hn::LoadU(d, result + i), new_b = hn::LoadU(d, result + i + lanes);
    const auto error_a = hn::AbsDiff(a, new_a), error_b = hn::AbsDiff(b, new_b);
    squares_0 = hn::MulAdd(a, a, squares_0);
    squares_1 = hn::MulAdd(b, b, squares_1);
    errors_0 = hn::MulAdd(error_a, error_a, errors_0);
    errors_1 = hn::MulAdd(error_b, error_b, errors_1);
    worst = hn::Max(worst, hn::Max(error_a, error_b));
    // A true mask is -1.
    const auto lost_a = hn::VecFromMask(d, hn::AndNot(hn::Eq(a, zero), hn::Eq(new_a, zero)));
    const auto lost_b = hn::VecFromMask(d, hn::AndNot(hn::Eq(b, zero), hn::Eq(new_b, zero)));
    zeroed = hn::Sub(zeroed, hn::Add(hn::BitCast(di, lost_a), hn::BitCast(di, lost_b)));
    equal = hn::Sub(equal, hn::Add(hn::BitCast(di, hn::VecFromMask(d, hn::Eq(a, new_a))),
                                   hn::BitCast(di, hn::VecFromMask(d, hn::Eq(b, new_b)))));
  }
  QuantizeReport part;
  part.num_values = count;
  part.num_zeroed = hn::ReduceSum(di, zeroed);
  part.sum_squares = hn::ReduceSum(d, hn::Add(squares_0, squares_1));
  part.sum_squared_errors = hn::ReduceSum(d, hn::Add(errors_0, errors_1));
  part.max_error = hn::ReduceMax(d, worst);
  // Squares leave float32's range long before the values do.
  constexpr double kTiny = 1e-15;
  if (!std::isfinite(part.sum_squares + part.sum_squared_errors) ||
      (part.max_error != 0 && part.max_error < kTiny)) {
    return false;
  }
  difference += {part, count - hn::ReduceSum(di, equal)};
  return true;
}

}  // namespace dtypekit::checkpoint::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::checkpoint {

HWY_EXPORT(AddFiniteRange);
HWY_EXPORT(AddOrdinaryError);

namespace {

// Two tiles of float32 stay in the L1 cache.
constexpr std::size_t kTile = 2048;

using Parts = std::array<double, 2>;  // of a complex value

// Reads tiles of any dtype as `Wide`.
template <typename Wide>
class Tiles {
 public:
  Tiles(const std::byte* values, DType dtype, DType wide)
      : values_(values), dtype_(dtype), is_wide_(dtype == wide) {
    CastOptions options;
    options.discard_imaginary = true;
    Check(plan_.Configure(dtype, wide, options));
  }

  const Wide* Read(std::size_t first, std::size_t count) {
    const std::byte* const start = values_ + BytesOf(dtype_, first);
    if (is_wide_) return reinterpret_cast<const Wide*>(start);
    Check(plan_.Run(start, tile_, count));
    return tile_;
  }

 private:
  const std::byte* values_;
  DType dtype_;
  bool is_wide_;
  CastPlan plan_;
  alignas(64) Wide tile_[kTile];
};

template <typename Wide>
Range RangeAs(DType wide, const std::byte* values, DType dtype, std::size_t num_elements) {
  Tiles<Wide> tiles(values, dtype, wide);
  Range range;
  for (std::size_t first = 0; first < num_elements; first += kTile) {
    const std::size_t count = std::min(kTile, num_elements - first);
    const Wide* const tile = tiles.Read(first, count);
    if constexpr (std::is_same_v<Wide, float>) {
      if (HWY_DYNAMIC_DISPATCH(AddFiniteRange)(tile, count, range)) continue;
    }
    Wide min = std::numeric_limits<Wide>::max();
    Wide max = std::numeric_limits<Wide>::lowest();
    for (std::size_t i = 0; i < count; ++i) {
      if (!std::isfinite(tile[i])) {
        ++(std::isnan(tile[i]) ? range.num_nans : range.num_infinities);
        continue;
      }
      min = std::min(min, tile[i]);
      max = std::max(max, tile[i]);
    }
    if (min <= max) range += {static_cast<long double>(min), static_cast<long double>(max)};
  }
  return range;
}

// `Exact` holds the values of both sides.
template <typename Exact, typename A, typename B>
void AddDifference(const A* a, const B* b, std::size_t count, Difference& difference) {
  Difference part;
  QuantizeReport& report = part.error;
  report.num_values = count;
  for (std::size_t i = 0; i < count; ++i) {
    const Exact before = a[i];
    const Exact after = b[i];
    const bool differs = before != after && !(std::isnan(before) && std::isnan(after));
    part.num_different += differs;
    if (!std::isfinite(before) || !std::isfinite(after)) {
      ++report.num_nonfinite;
      part.num_different_nonfinite += differs;
      continue;
    }
    const auto error = static_cast<double>(std::abs(before - after));
    report.num_zeroed += before != 0 && after == 0;
    report.sum_squares += static_cast<double>(before * before);
    report.sum_squared_errors += error * error;
    report.max_error = std::max(report.max_error, error);
  }
  difference += part;
}

template <typename A, typename B>
Difference DifferenceOf(Tiles<A>& a, Tiles<B>& b, std::size_t num_elements) {
  Difference difference;
  for (std::size_t first = 0; first < num_elements; first += kTile) {
    const std::size_t count = std::min(kTile, num_elements - first);
    const A* const before = a.Read(first, count);
    const B* const after = b.Read(first, count);
    if constexpr (std::is_same_v<A, float>) {
      if (HWY_DYNAMIC_DISPATCH(AddOrdinaryError)(before, after, count, difference)) continue;
    }
    if constexpr (std::is_same_v<A, Parts>) {
      AddDifference<double>(before->data(), after->data(), 2 * count, difference);
    } else {
      constexpr bool kHasInteger = std::is_integral_v<A> || std::is_integral_v<B>;
      AddDifference<std::conditional_t<kHasInteger, long double, double>>(before, after, count,
                                                                          difference);
    }
  }
  return difference;
}

// Calls `use` with tiles of a type that holds all values of a real dtype.
template <typename Use>
Difference WithExactTiles(const std::byte* values, DType dtype, const Use& use) {
  if (dtype == DType::kInt64) return use(Tiles<std::int64_t>(values, dtype, dtype));
  if (dtype == DType::kUint64) return use(Tiles<std::uint64_t>(values, dtype, dtype));
  return use(Tiles<double>(values, dtype, DType::kFloat64));
}

}  // namespace

Range& Range::operator+=(const Range& other) {
  min = std::min(min, other.min);
  max = std::max(max, other.max);
  num_nans += other.num_nans;
  num_infinities += other.num_infinities;
  return *this;
}

Range RangeOf(const std::byte* values, DType dtype, std::size_t num_elements) {
  const Layout& layout = InfoOf(dtype)->layout;
  if (layout.IsComplex()) {
    const auto is_part = [&](const DTypeInfo& info) { return info.layout == Layout{layout.part}; };
    return RangeOf(values, std::ranges::find_if(kBuiltinDTypes, is_part)->dtype, 2 * num_elements);
  }
  if (layout.WidthBits() <= (IsFloat(dtype) ? 32 : 16)) {
    return RangeAs<float>(DType::kFloat32, values, dtype, num_elements);
  }
  if (IsFloat(dtype)) return RangeAs<double>(DType::kFloat64, values, dtype, num_elements);
  if (layout.part.is_signed)
    return RangeAs<std::int64_t>(DType::kInt64, values, dtype, num_elements);
  return RangeAs<std::uint64_t>(DType::kUint64, values, dtype, num_elements);
}

QuantizeReport MeasureError(const std::byte* source, DType from, const std::byte* result, DType to,
                            std::size_t num_elements) {
  return MeasureDifference(source, from, result, to, num_elements).error;
}

Difference MeasureDifference(const std::byte* a, DType dtype_a, const std::byte* b, DType dtype_b,
                             std::size_t num_elements) {
  const auto both_as = [&]<typename Wide>(Wide /*type*/, DType wide) {
    Tiles<Wide> tiles_a(a, dtype_a, wide);
    Tiles<Wide> tiles_b(b, dtype_b, wide);
    return DifferenceOf(tiles_a, tiles_b, num_elements);
  };
  // A caller's flush to zero would make all subnormals equal.
  return internal::InDefaultFloatState([&] {
    if (InfoOf(dtype_a)->layout.IsComplex() || InfoOf(dtype_b)->layout.IsComplex()) {
      return both_as(Parts{}, DType::kComplex128);
    }
    if (CanCastLosslessly(dtype_a, DType::kFloat32) &&
        CanCastLosslessly(dtype_b, DType::kFloat32)) {
      return both_as(float{}, DType::kFloat32);
    }
    return WithExactTiles(a, dtype_a, [&](auto&& tiles_a) {
      return WithExactTiles(
          b, dtype_b, [&](auto&& tiles_b) { return DifferenceOf(tiles_a, tiles_b, num_elements); });
    });
  });
}

}  // namespace dtypekit::checkpoint
#endif  // HWY_ONCE
