// What the steps of one call share: casts, threads and buffers.
#ifndef DTYPEKIT_QUANTIZE_WORK_HPP_
#define DTYPEKIT_QUANTIZE_WORK_HPP_

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "cast/parallel.hpp"
#include "cast/resolve.hpp"
#include "cast/run.hpp"
#include "common/scratch.hpp"
#include "dtypekit/kernels/float_state.hpp"
#include "dtypekit/registry.hpp"
#include "quantize/grid.hpp"
#include "quantize/kernels.hpp"
#include "quantize/scheme.hpp"

namespace dtypekit::internal {

// Resolves casts for one call. After a failure it gives null, and status() tells.
class Casts {
 public:
  explicit Casts(const QuantizeOptions& options)
      : options_{.num_threads = options.num_threads,
                 .parallel_for = options.parallel_for,
                 .registry = options.registry,
                 .target = options.target},
        status_(CheckRegistry(options.registry)) {}

  // `storage` is that of either side.
  const Program* Get(DType from, DType to, Storage storage = Storage::kPacked,
                     Rounding rounding = Rounding::kDefault,
                     Overflow overflow = Overflow::kDefault) {
    CastOptions options = options_;
    options.src_storage = options.dst_storage = storage;
    options.rounding = rounding;
    options.overflow = overflow;
    if (options.registry == nullptr) return Find(from, to, options);
    const DTypeInfo* src = FindOwnOrBuiltin(from, options.registry);
    const DTypeInfo* dst = FindOwnOrBuiltin(to, options.registry);
    if (src == nullptr || dst == nullptr) return Find(from, to, options);
    const std::array pair = from < to ? std::array{*src, *dst} : std::array{*dst, *src};
    const Registry both({pair.data(), pair.size()}, {});
    options.registry = &both;
    return Find(from, to, options);
  }

  Status status() const { return status_; }
  const CastOptions& options() const { return options_; }

 private:
  const Program* Find(DType from, DType to, const CastOptions& options) {
    Resolved resolved;
    if (status_ == Status::kSuccess) status_ = Resolve(from, to, options, &resolved);
    return resolved.program;
  }

  CastOptions options_;
  Status status_;
};

// Casts `count` values, from index `src_index` to index `dst_index`. Both fall on a byte. Needs the
// default floating-point state.
inline void CastRun(const Program& program, const void* src, std::size_t src_index, void* dst,
                    std::size_t dst_index, std::size_t count, std::uint64_t seed = 0,
                    std::uint64_t first_index = 0) {
  const auto* from =
      static_cast<const std::uint8_t*>(src) + BytesFor(src_index, program.SrcElementBits());
  auto* to = static_cast<std::uint8_t*>(dst) + BytesFor(dst_index, program.DstElementBits());
  if (program.IsDirect(count)) {
    RunDirect(program, from, to, count);
  } else {
    Run(program, {from, to, count, seed, first_index}, nullptr);
  }
}

template <class T>
std::uint8_t* AsBytes(T* values) {
  return reinterpret_cast<std::uint8_t*>(values);
}

struct CellArrays {
  Scratch<float> factors;
  Scratch<float> reciprocals;
  Scratch<std::int32_t> zero_points;
};

// What a CellReader works in.
struct CellBuffers {
  CellArrays decoded;  // an entry for each scale
  std::size_t first_decoded = 0;
  std::size_t num_decoded = 0;
  CellArrays spread;  // an entry for each cell
  // If `spread` holds one row over and over, the index of its first scale.
  std::optional<std::size_t> kept_row;
  FactorRange range;
};

// One task's buffers, too large for a host's small stacks. A call touches only those it needs.
struct Workspace {
  // Each is a few cache lines longer than a run, so that they fall on different cache sets.
  template <class T>
  using Buffer = T[kRun + (320 / sizeof(T))];

  alignas(64) Buffer<float> source;
  alignas(64) Buffer<float> values;
  alignas(64) Buffer<float> restored;
  alignas(64) Buffer<std::int32_t> integers;
  alignas(64) Buffer<std::uint16_t> narrow;
  alignas(64) Buffer<std::int64_t> wide;
  // For RaggedRows, and for results on their way past the caches.
  alignas(64) Buffer<std::uint32_t> padded_codes;
  alignas(64) Buffer<std::uint32_t> staged;
  std::size_t source_begin;  // the run that `source` holds

  CellBuffers factors;       // to encode
  CellBuffers steps;         // to decode
  CellBuffers source_steps;  // to decode a source that is quantized too

  Scratch<std::uint8_t> layout_memory;

  void ForgetSource() { source_begin = ~std::size_t{0}; }

  // The process keeps one spare, since allocating takes as long as quantizing a run.
  struct Recycle {
    void operator()(Workspace* workspace) const { delete spare.exchange(workspace); }
  };
  static inline std::atomic<Workspace*> spare;

  static std::unique_ptr<Workspace, Recycle> Make() {
    std::unique_ptr<Workspace, Recycle> made(spare.exchange(nullptr));
    if (made == nullptr) made.reset(new Workspace);
    made->ForgetSource();
    for (CellBuffers* buffers : {&made->factors, &made->steps, &made->source_steps})
      buffers->kept_row.reset();
    return made;
  }
};

// Calls visit(begin, count) for each run of a stretch, until that gives an index.
template <class Visit>
std::uint64_t ForEachRun(std::size_t begin, std::size_t end, const Visit& visit,
                         std::size_t length = kRun) {
  for (; begin < end; begin += length) {
    const std::size_t count = std::min(length, end - begin);
    if constexpr (std::is_void_v<decltype(visit(begin, count))>) {
      visit(begin, count);
    } else if (const std::uint64_t failed = visit(begin, count); failed != CastReport::kNoIndex) {
      return failed;
    }
  }
  return CastReport::kNoIndex;
}

// Cuts a stretch at multiples of `unit`, in a way that does not depend on the threads.
class Tasks {
 public:
  static constexpr std::size_t kMinLength = std::size_t{1} << 18;

  Tasks(std::size_t begin, std::size_t end, std::size_t unit)
      : begin_(begin),
        end_(end),
        length_(DivideUp(std::max(kMinLength, (end - begin) / 64), unit) * unit) {}

  std::size_t size() const { return DivideUp(end_ - begin_, length_); }

  // Calls body(task, begin, end, workspace), and returns the lowest index that one gave.
  template <class Body>
  std::uint64_t Run(const CastOptions& options, const Body& body) const {
    const auto run = [&](std::size_t task, Workspace& workspace) {
      const DefaultFloatState float_state(true);
      const std::size_t begin = begin_ + (task * length_);
      return body(task, begin, std::min(begin + length_, end_), workspace);
    };
    if (size() > 1 && AllowsThreads(options)) {
      return RunTasks(options, size(),
                      [&](std::uint64_t task, CastReport& /*unused*/) {
                        return run(task, *Workspace::Make());
                      })
          .error_index;
    }
    const auto workspace = Workspace::Make();
    std::uint64_t failed = CastReport::kNoIndex;
    for (std::size_t task = 0; task < size() && failed == CastReport::kNoIndex; ++task) {
      failed = run(task, *workspace);
    }
    return failed;
  }

 private:
  std::size_t begin_;
  std::size_t end_;
  std::size_t length_;
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_WORK_HPP_
