#include "cast/tensor/pattern.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "cast/tensor/tile.hpp"
#include "common/divide_up.hpp"

namespace dtypekit::internal {
namespace {

using Offsets = std::vector<std::ptrdiff_t>;

// For each element of the repeats that are gathered at once.
constexpr std::int64_t kPlanningCycles = 64;

// The start of a window that holds the element at `sorted[index]` and as much after it as it can,
// but nothing beyond a gap as wide as itself: that memory may not be the caller's. Empty if the
// elements around it do not fill one.
std::optional<std::ptrdiff_t> WindowAt(const Offsets& sorted, std::size_t index,
                                       std::ptrdiff_t size, std::ptrdiff_t window) {
  std::size_t last = index;
  while (last + 1 < sorted.size() && sorted[last] + size < sorted[index] + window &&
         sorted[last + 1] - sorted[last] <= window) {
    ++last;
  }
  const std::ptrdiff_t start = std::min(sorted[index], sorted[last] + size - window);
  for (std::size_t first = index; sorted[first] > start; --first) {
    if (first == 0 || sorted[first] - sorted[first - 1] > window) return std::nullopt;
  }
  return start;
}

}  // namespace

Pattern::Pattern(std::span<const Loop> loops, const Loop& repeats, std::int64_t num_elements,
                 int bits, const Catalog& catalog, std::int64_t budget)
    : size_(bits / 8), stride_(repeats.step.src / 8), offsets_{0} {
  for (const Loop& loop : loops) {
    Offsets finer;
    finer.reserve(offsets_.size() * loop.size);
    for (const std::ptrdiff_t outer : offsets_) {
      for (std::int64_t i = 0; i < loop.size; ++i) finer.push_back(outer + (i * loop.step.src / 8));
    }
    offsets_ = std::move(finer);
  }
  cost_ = 110 + (200 / std::ssize(offsets_));  // one by one
  const NamedKernel* named = catalog.Find({Op::kWindows, 8, 8});
  if (named == nullptr) return;
  const auto window = static_cast<std::ptrdiff_t>(named->kernel.step);
  const std::ptrdiff_t bytes = std::ssize(offsets_) * size_;
  // Enough for whole vectors, and for several of them.
  repeats_at_once_ =
      std::min(window / std::gcd(window, bytes), kMaxElements / std::ssize(offsets_));
  repeats_at_once_ *= DivideUp(2 * window, repeats_at_once_ * bytes);
  // Beside the windows, a plan costs its making and the repeats that are left over.
  const std::int64_t overhead =
      (100 * kPlanningCycles * repeats_at_once_ * std::ssize(offsets_) / num_elements) +
      (cost_ * (repeats.size % repeats_at_once_) / repeats.size);
  const std::int64_t room = std::min(budget, cost_) - overhead;
  // A window takes about two cycles, and so does a vector's store.
  const std::int64_t per_vector = window / size_;
  const std::int64_t max_windows = (room * per_vector / 200) - 1;
  if (max_windows > 0 && PlanWindows(window, max_windows)) {
    cost_ = overhead + (200 * static_cast<std::int64_t>(windows_per_vector_ + 1) / per_vector);
    kernel_ = named->kernel.fn;
  } else {
    repeats_at_once_ = 1;
  }
}

bool Pattern::PlanWindows(std::ptrdiff_t window_bytes, std::size_t max_per_vector) {
  Offsets wanted;
  for (std::int64_t i = 0; i < repeats_at_once_; ++i) {
    for (const std::ptrdiff_t offset : offsets_) wanted.push_back((i * stride_) + offset);
  }
  Offsets sorted = wanted;
  std::ranges::sort(sorted);
  const auto per_vector = static_cast<std::size_t>(window_bytes / size_);
  const auto elements_of = [&](std::size_t vector) {
    const std::size_t first = vector * per_vector;
    return std::span(wanted).subspan(first, std::min(per_vector, wanted.size() - first));
  };
  std::vector<Offsets> starts(DivideUp(wanted.size(), per_vector));
  for (std::size_t vector = 0; vector < starts.size(); ++vector) {
    Offsets own(elements_of(vector).begin(), elements_of(vector).end());
    std::ranges::sort(own);
    for (const std::ptrdiff_t offset : own) {
      if (!starts[vector].empty() && offset + size_ <= starts[vector].back() + window_bytes)
        continue;
      const auto start = WindowAt(sorted, std::ranges::lower_bound(sorted, offset) - sorted.begin(),
                                  size_, window_bytes);
      if (!start) return false;
      starts[vector].push_back(*start);
    }
    windows_per_vector_ = std::max(windows_per_vector_, starts[vector].size());
    if (windows_per_vector_ > max_per_vector) return false;
  }

  window_indices_.Reserve(starts.size() * windows_per_vector_ * window_bytes);
  for (std::size_t vector = 0; vector < starts.size(); ++vector) {
    starts[vector].resize(windows_per_vector_, starts[vector].back());
    for (const std::ptrdiff_t start : starts[vector]) {
      std::uint8_t* index = window_indices_.data() + (window_starts_.size() * window_bytes);
      window_starts_.push_back(start);
      std::fill_n(index, window_bytes, WindowParams::kNone);
      for (const std::ptrdiff_t offset : elements_of(vector)) {
        if (offset >= start && offset + size_ <= start + window_bytes)
          std::iota(index, index + size_, offset - start);
        index += size_;
      }
    }
  }
  return true;
}

void Pattern::Gather(const std::uint8_t* first, std::int64_t num_repeats,
                     std::uint8_t* dense) const {
  const std::ptrdiff_t bytes = std::ssize(offsets_) * size_;
  std::int64_t done = 0;
  if (kernel_ != nullptr) {
    const WindowParams params{window_starts_.data(),      window_indices_.data(),
                              window_starts_.size(),      windows_per_vector_,
                              repeats_at_once_ * stride_, repeats_at_once_ * bytes};
    kernel_(
        {&params, first, dense, static_cast<std::size_t>(num_repeats / repeats_at_once_), nullptr});
    done = num_repeats / repeats_at_once_ * repeats_at_once_;
  }
  // Copies that the stores cannot change.
  const std::span offsets = offsets_;
  const std::ptrdiff_t stride = stride_;
  WithElementSize(size_, [=]<std::size_t kSize>() {
    std::uint8_t* to = dense + (done * bytes);
    for (std::int64_t i = done; i < num_repeats; ++i) {
#pragma GCC unroll 4
      for (const std::ptrdiff_t offset : offsets) {
        std::memcpy(to, first + (i * stride) + offset, kSize);
        to += kSize;
      }
    }
  });
}

}  // namespace dtypekit::internal
