#include "cast/tensor/nest.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <span>

namespace dtypekit::internal {
namespace {

// Past any address space, and low enough that sums of a few such numbers cannot overflow.
constexpr std::int64_t kMaxBits = std::int64_t{1} << 60;

bool Multiply(std::int64_t a, std::int64_t b, std::int64_t* product) {
  return !__builtin_mul_overflow(a, b, product) && *product < kMaxBits && *product > -kMaxBits;
}

// A view in bits, with the stride of every dimension of one element as 0.
struct Side {
  std::int64_t offset = 0;
  std::int64_t strides[kMaxRank] = {};
  std::int64_t lowest = 0;
  std::int64_t end = 0;
};

const char* ShapeProblem(const TensorView& view) {
  if (view.rank < 0 || view.rank > kMaxRank) return "has a rank outside 0 to 12";
  if (view.unit != StrideUnit::kElements && view.unit != StrideUnit::kBits)
    return "has an unknown stride unit";
  const auto negative = [](std::int64_t size) { return size < 0; };
  return std::any_of(view.sizes, view.sizes + view.rank, negative) ? "has a negative size"
                                                                   : nullptr;
}

const char* Measure(const TensorView& view, int bits, Side& side) {
  constexpr const char* kTooLarge = "reaches further than memory does";
  if (view.data == nullptr) return "is null";
  const std::int64_t unit = view.unit == StrideUnit::kBits ? 1 : bits;
  if (!Multiply(view.offset, unit, &side.offset)) return kTooLarge;
  side.lowest = side.offset;
  side.end = side.offset + bits;
  std::int64_t all_bits = side.offset;
  for (int i = 0; i < view.rank; ++i) {
    if (view.sizes[i] == 1) continue;
    std::int64_t reach = 0;
    if (!Multiply(view.strides[i], unit, &side.strides[i]) ||
        !Multiply(side.strides[i], view.sizes[i] - 1, &reach)) {
      return kTooLarge;
    }
    (reach < 0 ? side.lowest : side.end) += reach;
    if (side.end - side.lowest >= kMaxBits) return kTooLarge;
    all_bits |= side.strides[i];
  }
  return bits % 8 == 0 && all_bits % 8 != 0 ? "has elements that start in mid-byte" : nullptr;
}

// Each loop must step past all that the loops inside it cover. That also refuses interleaved
// loops that happen to miss each other, which no slicing or transposing makes.
bool WritesTwice(Nest nest) {
  nest.Reorder();
  std::int64_t covered = nest.dst_bits;
  for (int i = nest.rank - 1; i >= 0; --i) {
    const Loop& loop = nest.loops[i];
    if (loop.size > 1 && loop.step.dst < covered) return true;
    covered += loop.step.dst * (loop.size - 1);
  }
  return false;
}

bool CanRunInPlace(Nest nest) {
  if (nest.src + (nest.start.src >> 3) != nest.dst + (nest.start.dst >> 3) ||
      ((nest.start.src ^ nest.start.dst) & 7) != 0) {
    return false;
  }
  nest.Merge();
  const std::span loops(nest.loops, nest.rank);
  if (nest.src_bits == nest.dst_bits) {
    return std::ranges::all_of(loops,
                               [](const Loop& loop) { return loop.step.src == loop.step.dst; });
  }
  return nest.dst_bits < nest.src_bits &&
         (loops.empty() || (nest.rank == 1 && loops[0].step.src == nest.src_bits &&
                            loops[0].step.dst == nest.dst_bits));
}

}  // namespace

void Nest::Reorder(bool keeps_indices) {
  for (Loop& loop : std::span(loops, rank)) {
    if (!keeps_indices) loop.step.index = 0;
    if (loop.step.dst >= 0) continue;
    start = start.Plus(loop.step, loop.size - 1);
    loop.step = Position().Plus(loop.step, -1);
  }
  std::ranges::sort(std::span(loops, rank), std::greater(),
                    [](const Loop& loop) { return loop.step.dst; });
}

void Nest::Merge() {
  int kept = 0;
  for (const Loop loop : std::span(loops, rank)) {
    if (loop.size == 1) continue;
    const Position whole = Position().Plus(loop.step, loop.size);
    Loop* outer = kept > 0 ? &loops[kept - 1] : nullptr;
    if (outer != nullptr && outer->step == whole) {
      *outer = {outer->size * loop.size, loop.step};
    } else {
      loops[kept++] = loop;
    }
  }
  rank = kept;
}

Position Nest::Locate(int count, std::int64_t iterations) const {
  Position position = start;
  for (int i = count - 1; i >= 0; --i) {
    position = position.Plus(loops[i].step, iterations % loops[i].size);
    iterations /= loops[i].size;
  }
  return position;
}

std::string Nest::Coordinates(std::int64_t index) const {
  std::int64_t coordinates[kMaxRank] = {};
  for (int i = 0; i < rank; ++i) coordinates[i] = index / loops[i].step.index % loops[i].size;
  return fmt::format("index {}", std::span(coordinates, rank));
}

std::optional<Nest> PaddedRuns(Nest nest, std::int64_t run) {
  if (nest.dst_bits % 8 == 0 || run <= 0 || run * nest.dst_bits % 8 == 0) return std::nullopt;
  for (Loop& loop : nest.loops) loop.step.src = 0;
  nest.Reorder();
  nest.Merge();
  if (run > 1) {
    if (nest.rank == 0) return std::nullopt;
    const Loop inner = nest.loops[--nest.rank];
    if (inner.size != run || inner.step.dst != nest.dst_bits) return std::nullopt;
  }
  const auto in_mid_byte = [](const Loop& loop) { return loop.step.dst % 8 != 0; };
  if (nest.start.dst % 8 != 0 || std::any_of(nest.loops, nest.loops + nest.rank, in_mid_byte))
    return std::nullopt;
  return nest;
}

Status MakeNest(const Resolved& cast, const TensorView& src, const TensorView& dst, Nest* nest) {
  const auto refuse = [&](Status status, const char* subject, std::string_view why) {
    return Fail(status, "cannot cast {} to {}: the {} {}", cast.from, cast.to, subject, why);
  };
  if (const char* why = ShapeProblem(src)) return refuse(Status::kInvalidArgument, "source", why);
  if (const char* why = ShapeProblem(dst))
    return refuse(Status::kInvalidArgument, "destination", why);
  const std::span src_sizes(src.sizes, src.rank);
  const std::span dst_sizes(dst.sizes, dst.rank);
  const int added = dst.rank - src.rank;
  for (int i = 0; i < src.rank; ++i) {
    if (added < 0 || (src.sizes[i] != 1 && src.sizes[i] != dst.sizes[added + i])) {
      return refuse(Status::kInvalidArgument, "source's shape",
                    fmt::format("{} does not broadcast to {}", src_sizes, dst_sizes));
    }
  }
  if (std::ranges::count(dst_sizes, 0) != 0) {
    nest->num_elements = 0;
    return Status::kSuccess;
  }

  nest->src = static_cast<const std::uint8_t*>(src.data);
  nest->dst = static_cast<std::uint8_t*>(dst.data);
  nest->src_bits = static_cast<int>(cast.program->SrcElementBits());
  nest->dst_bits = static_cast<int>(cast.program->DstElementBits());
  Side from;
  Side to;
  if (const char* why = Measure(src, nest->src_bits, from))
    return refuse(Status::kInvalidArgument, "source", why);
  if (const char* why = Measure(dst, nest->dst_bits, to))
    return refuse(Status::kInvalidArgument, "destination", why);
  nest->start = {from.offset, to.offset, 0};
  nest->rank = dst.rank;
  for (int i = dst.rank - 1; i >= 0; --i) {
    nest->loops[i] = {dst.sizes[i],
                      {i < added ? 0 : from.strides[i - added], to.strides[i], nest->num_elements}};
    if (!Multiply(nest->num_elements, dst.sizes[i], &nest->num_elements)) {
      return refuse(Status::kInvalidArgument, "destination",
                    "has more elements than memory can hold");
    }
  }
  if (WritesTwice(*nest)) {
    return refuse(Status::kOverlap, "destination", "has strides that let its elements overlap");
  }

  const auto address = [](const void* data, std::int64_t bit) {
    return reinterpret_cast<std::uintptr_t>(data) + static_cast<std::uintptr_t>(bit >> 3);
  };
  nest->in_place = address(src.data, from.lowest) < address(dst.data, to.end + 7) &&
                   address(dst.data, to.lowest) < address(src.data, from.end + 7);
  if (nest->in_place && !CanRunInPlace(*nest)) {
    return refuse(Status::kOverlap, "tensors", "overlap, and the cast is not in place");
  }
  if (nest->in_place && cast.program->request.overflow == Overflow::kError) {
    return refuse(Status::kOverlap, "overflow mode",
                  "error cannot run in place, since a failure would lose the source");
  }
  return Status::kSuccess;
}

}  // namespace dtypekit::internal
