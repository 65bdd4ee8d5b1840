#include "checkpoint/inspect/trial.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "checkpoint/statistics.hpp"
#include "dtypekit/scalars/traits.hpp"

namespace dtypekit::checkpoint {
namespace {

void Discard(std::uint64_t /*offset*/, const void* /*data*/, std::size_t /*size_bytes*/) {}

}  // namespace

Trial::Trial() { saturating_.overflow = Overflow::kSaturate; }

QuantizeReport Trial::Convert(const Task& task, const Piece& piece, const std::byte* values,
                              float max_magnitude) {
  // A cast that may not clip need not count, which would take a pass of its own.
  try {
    return worker_.Convert(task, piece, values, task.encoding ? saturating_ : strict_,
                           max_magnitude, Discard);
  } catch (const OutOfRange&) {
    if (task.encoding) return ConvertTamed(task, piece, values, max_magnitude);
    return worker_.Convert(task, piece, values, saturating_, 0, Discard);
  }
}

// Some formats refuse NaNs, infinities and values whose scale would be infinite. Those count as not
// finite, and zeros take their place. What is too large depends on the format, so limits are tried.
QuantizeReport Trial::ConvertTamed(const Task& task, const Piece& piece, const std::byte* values,
                                   float max_magnitude) {
  const DType dtype = task.weight->ValueDType();
  auto* const wide = reinterpret_cast<double*>(wide_.Get(piece.count * sizeof(double)));
  Check(Cast(values, dtype, wide, DType::kFloat64, piece.count));
  std::byte* const tamed = narrow_.Get(BytesOf(dtype, piece.count));
  std::uint64_t num_replaced = 0;
  for (const double limit : {0x1p128, 0x1p32, 0x1p24, 0x1p20, 0x1p16, 0x1p8}) {
    const auto is_beyond = [&](double value) { return !(std::abs(value) < limit); };
    const std::uint64_t count = std::count_if(wide, wide + piece.count, is_beyond);
    if (count == 0) continue;
    num_replaced += count;
    std::replace_if(wide, wide + piece.count, is_beyond, 0);
    Check(Cast(wide, DType::kFloat64, tamed, dtype, piece.count));
    try {
      QuantizeReport report =
          worker_.Convert(task, piece, tamed, saturating_, max_magnitude, Discard);
      report.num_nonfinite += num_replaced;
      return report;
    } catch (const OutOfRange&) {
      continue;
    }
  }
  return {.num_values = piece.count, .num_nonfinite = piece.count};
}

QuantizeReport Trial::RoundThrough(const DTypeInfo& dtype, const Registry& registry,
                                   const std::byte* values, DType from, std::size_t count) {
  CastOptions options;
  options.overflow = Overflow::kSaturate;
  options.registry = &registry;
  CastReport events;
  std::byte* const narrow = narrow_.Get(DivideUp(count * dtype.layout.WidthBits(), 8));
  Check(Cast(values, from, narrow, dtype.dtype, count, options, &events));
  const DType to =
      CanCastLosslessly(dtype, *InfoOf(DType::kFloat32)) ? DType::kFloat32 : DType::kFloat64;
  std::byte* const wide = wide_.Get(BytesOf(to, count));
  Check(Cast(narrow, dtype.dtype, wide, to, count, options));
  QuantizeReport report = MeasureError(values, from, wide, to, count);
  report.num_clipped = events.num_clipped + events.num_unrepresentable;
  return report;
}

ExponentCounts CountExponents(const std::byte* values, DType dtype, std::size_t count) {
  constexpr std::size_t kRun = 128;
  constexpr std::size_t kMaxUnsampled = 1 << 14;
  // Whole bytes, times a prime, so that the runs fall on all columns.
  constexpr std::size_t kStride = std::size_t{8} * 509;
  const std::size_t stride = count <= kMaxUnsampled ? kRun : kStride;
  CastPlan plan;
  Check(plan.Configure(dtype, DType::kFloat32));
  std::array<std::uint32_t, ExponentCounts().size()> found = {};
  std::size_t num_sampled = 0;
  for (std::size_t first = 0; first < count; first += stride) {
    float run[kRun];
    const std::size_t length = std::min(kRun, count - first);
    Check(plan.Run(values + BytesOf(dtype, first), run, length));
    for (const float x : std::span(run, length))
      ++found[std::bit_cast<std::uint32_t>(x) << 1 >> 24];
    num_sampled += length;
  }
  const double weight = 1.0 * count / num_sampled;
  ExponentCounts counts;
  std::ranges::transform(found, counts.begin(), [&](std::uint32_t n) { return n * weight; });
  return counts;
}

Magnitudes MagnitudesOf(const ExponentCounts& counts) {
  constexpr int kBias = 127;
  // The lowest field is that of zeros, and the highest that of infinities and NaNs.
  int first = 1;
  int end = counts.size() - 1;
  while (first < end && counts[first] == 0) ++first;
  while (first < end && counts[end - 1] == 0) --end;
  Magnitudes magnitudes = {first < end ? first - kBias : 0, {}};
  for (int i = first; i < end; ++i) magnitudes.counts.push_back(std::llround(counts[i]));
  return magnitudes;
}

}  // namespace dtypekit::checkpoint
