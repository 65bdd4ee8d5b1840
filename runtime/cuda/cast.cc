// Gives the dense, aligned part of a cast to a vector kernel, and the rest to the scalar one.
#include <algorithm>
#include <cstddef>
#include <span>

#include "cast/gpu.hpp"
#include "cuda/cast_kernels.hpp"
#include "cuda/jobs.hpp"

namespace dtypekit::gpu {
namespace {

using internal::CastJob;

// Opaque bits only copy, as unsigned integers do.
Format Readable(const Format& format) {
  return format.IsOpaque() ? Format{Encoding::kInt, format.width_bits} : format;
}

class Caster {
 public:
  Caster(Queue& queue, const CastJob& job, CastReport* report) : queue_(queue) {
    const internal::Request& request = *job.request;
    const internal::Nest& nest = job.nest;
    const Layout& result = job.back != nullptr ? job.back->to : request.to;
    // From complex to complex, the values are the parts.
    const int parts = request.from.IsComplex() && request.to.IsComplex() ? 2 : 1;
    ScalarCastArgs& a = scalar_;
    a.from = Readable(request.from.part);
    a.to = Readable(request.to.part);
    a.modes = {request.rounding, request.overflow};
    a.goes_back = job.back != nullptr;
    if (a.goes_back) a.back_modes = {job.back->rounding, job.back->overflow};
    a.seed = job.seed;
    a.first_index = job.first_index * parts;
    a.dst_bits = nest.dst_bits / result.num_parts;
    a.index_shift = parts - 1;
    a.tests_both_parts = request.from.IsComplex() && a.to.IsBool();
    a.adds_imaginary = result.num_parts > parts;
    a.pads = job.padded_run != 0;
    if (a.pads) a.padded_run = Divisor(job.padded_run);
    a.report = report;
    src_bits_ = nest.src_bits / request.from.num_parts;
    SetWalk(nest, parts);
    if (report == nullptr && !a.goes_back && !a.tests_both_parts && !a.adds_imaginary)
      conversion_ = PlanConversion(a.from, a.to, a.modes);
  }

  void Run(const internal::Nest& nest) {
    const std::uint64_t count = nest.num_elements << scalar_.index_shift;
    if (nest.in_place && nest.src_bits != nest.dst_bits) return NarrowInPlace(count);
    Convert(0, count);
  }

 private:
  void SetWalk(const internal::Nest& nest, int parts) {
    Walk& walk = scalar_.walk;
    walk.src = nest.src;
    walk.dst = nest.dst;
    walk.start = nest.start;
    walk.start.index *= parts;
    const auto add = [&](std::int64_t size, const Position& step) {
      walk.steps[walk.rank] = step;
      walk.sizes[walk.rank++] = Divisor(size);
    };
    int axis = nest.rank - 1;
    if (parts == 2) {
      // Indices that mean nothing have steps of 0.
      const internal::Loop inner = axis >= 0 ? nest.loops[axis] : internal::Loop{1, {0, 0, 1}};
      const bool is_dense = inner.step.src == nest.src_bits && inner.step.dst == nest.dst_bits &&
                            (inner.step.index == 0 || inner.step.index == 1);
      add(is_dense ? 2 * inner.size : 2, {src_bits_, scalar_.dst_bits, 1});
      if (is_dense) --axis;
    }
    for (; axis >= 0; --axis) {
      const Position& step = nest.loops[axis].step;
      add(nest.loops[axis].size, {step.src, step.dst, step.index * parts});
    }
    if (walk.rank == 0) add(1, {nest.src_bits, nest.dst_bits, 1});
  }

  // Threads would overwrite what others have yet to read. So the first piece is read from a copy,
  // and each further one is written below its own start.
  void NarrowInPlace(std::uint64_t count) {
    constexpr std::uint64_t kUnit = 1024;
    Walk& walk = scalar_.walk;
    const Position step = walk.steps[0];
    std::uint64_t end = std::min(count, kUnit * kUnit);
    const Walk original = walk;
    const std::size_t size_bytes = ((walk.start.src & 7) + (end * step.src) + 7) / 8;
    auto* const copy = queue_.Scratch<std::uint8_t>(size_bytes);
    queue_.Copy(walk.src + (walk.start.src >> 3), copy, size_bytes);
    walk.src = copy;
    walk.start.src &= 7;
    Convert(0, end);
    walk = original;
    while (end < count) {
      const std::uint64_t begin = end;
      end = std::min(count, ((begin * step.src / step.dst) - kUnit) / kUnit * kUnit);
      Convert(begin, end);
    }
  }

  // Only a walk of one loop may be converted in parts.
  void Convert(std::uint64_t begin, std::uint64_t end) {
    const Walk& walk = scalar_.walk;
    const int bits = scalar_.dst_bits;
    if (!conversion_ || walk.steps[0].dst != bits) return ByScalars(begin, end);
    const Shape shape = CastShape(LaneBits(src_bits_), LaneBits(bits));
    std::uint64_t first = begin;
    if (walk.rank == 1) {
      while (first < std::min(end, begin + kVectorBits) &&
             !IsAligned(walk.dst, walk.start.dst + (first * bits), &Position::dst, bits,
                        shape.group)) {
        ++first;
      }
    }
    const std::uint64_t num_groups = (end - first) / shape.group;
    if (num_groups == 0 || !ByVectors(first, num_groups, shape)) return ByScalars(begin, end);
    ByScalars(begin, first);
    ByScalars(first + (num_groups * shape.group), end);
  }

  // Whether a group at `bit` of one side has its alignment, in every row.
  bool IsAligned(const std::uint8_t* base, std::int64_t bit, std::int64_t Position::* side,
                 int width, int group) const {
    const Walk& walk = scalar_.walk;
    const auto fits = [&](const Position& step) {
      return step.*side % (8 * AccessBytes(width, group)) == 0;
    };
    return bit % 8 == 0 && IsVectorizable(base + (bit / 8), width, group) &&
           std::all_of(walk.steps + 1, walk.steps + walk.rank, fits);
  }

  // Returns false, having done nothing, if no vector kernel can.
  bool ByVectors(std::uint64_t first, std::uint64_t num_groups, const Shape& shape) {
    const Walk& walk = scalar_.walk;
    const int group = shape.group;
    Position start = walk.start.Plus(walk.steps[0], static_cast<std::int64_t>(first));
    start.index = static_cast<std::int64_t>(scalar_.first_index + start.index);
    const bool loads = walk.steps[0].src == src_bits_ &&
                       IsAligned(walk.src, start.src, &Position::src, src_bits_, group);
    const bool gathers = src_bits_ >= 8 && walk.steps[0].src % src_bits_ == 0 &&
                         IsAligned(walk.src, start.src, &Position::src, src_bits_, 1);
    const auto starts_group = [&](const Position& at) { return at.index % group == 0; };
    const bool has_noise = conversion_->route == Conversion::Route::kFloat32 &&
                           scalar_.modes.rounding == Rounding::kStochastic;
    if (!(loads || gathers) || (walk.rank > 1 && walk.sizes[0].value % group != 0) ||
        !IsAligned(walk.dst, start.dst, &Position::dst, scalar_.dst_bits, group) ||
        (has_noise && (walk.steps[0].index != 1 || !starts_group(start) ||
                       !std::all_of(walk.steps + 1, walk.steps + walk.rank, starts_group)))) {
      return false;
    }

    VectorCastArgs a{
        walk,         num_groups,  src_bits_, scalar_.dst_bits, !loads, walk.steps[0].src / 8,
        *conversion_, scalar_.seed};
    a.walk.start = start;
    a.walk.steps[0] = Position().Plus(walk.steps[0], group);
    if (walk.rank > 1) a.walk.sizes[0] = Divisor(walk.sizes[0].value / group);
    const auto to_bytes = [](Position& at) { at = {at.src / 8, at.dst / 8, at.index}; };
    to_bytes(a.walk.start);
    std::ranges::for_each(std::span(a.walk.steps, walk.rank), to_bytes);
    const std::uint64_t num_blocks = conversion_->route == Conversion::Route::kTable
                                         ? FewBlocksFor(num_groups, shape.Tile())
                                         : BlocksFor(num_groups, shape.Tile());
    const auto general = VectorCastKernel(LaneBits(src_bits_), LaneBits(a.dst_bits));
    queue_.Launch(Choose(FusedCasts(), general, a), num_blocks, a);
    return true;
  }

  void ByScalars(std::uint64_t begin, std::uint64_t end) {
    if (begin == end) return;
    ScalarCastArgs a = scalar_;
    a.begin = begin;
    a.end = end;
    // Neighbouring shares of packed values may meet in a byte, and then take turns.
    const Walk& walk = a.walk;
    const bool are_apart = a.dst_bits >= 8 || (walk.rank == 1 && walk.steps[0].dst == a.dst_bits &&
                                               (walk.start.dst + (begin * a.dst_bits)) % 8 == 0);
    a.stride = are_apart ? 1 : 2;
    const std::uint64_t num_shares = DivideUp(end - begin, ValuesPerThread(a.dst_bits));
    for (; a.phase < a.stride; ++a.phase) {
      a.num_shares = DivideUp(num_shares - a.phase, a.stride);
      queue_.Launch(ScalarCastKernel(), FewBlocksFor(a.num_shares, kThreads), a);
    }
  }

  Queue& queue_;
  ScalarCastArgs scalar_;
  int src_bits_ = 0;  // of a value's storage
  std::optional<Conversion> conversion_;
};

}  // namespace

CastReport Cast(Queue& queue, const CastJob& job) {
  CastReport* report = job.gpu_report;
  if (job.waits) {
    queue.RefuseCapture(
        "use neither a report nor the overflow mode error, or put the report in the GPU's memory");
    report = queue.Scratch<CastReport>();
  }
  if (report != nullptr) {
    queue.Fill(report, 0, offsetof(CastReport, error_index));
    queue.Fill(&report->error_index, 0xFF, sizeof report->error_index);
  }
  if (job.nest.num_elements != 0) Caster(queue, job, report).Run(job.nest);
  return job.waits ? queue.Fetch(report) : CastReport();
}

}  // namespace dtypekit::gpu
