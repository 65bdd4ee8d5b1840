// Casts of whole buffers. docs/casts.md defines every result.
#ifndef DTYPEKIT_CAST_HPP_
#define DTYPEKIT_CAST_HPP_

#include <cstddef>
#include <cstdint>

#include "dtypekit/cast_report.hpp"
#include "dtypekit/dtype.hpp"
#include "dtypekit/engine.hpp"
#include "dtypekit/enums.hpp"
#include "dtypekit/error.hpp"
#include "dtypekit/export.h"
#include "dtypekit/fresh_seed.hpp"

namespace dtypekit {

class Registry;

// The host's own threads. `run` calls task(task_context, i) once for each i below num_tasks,
// on any threads and in any order, and returns when all have finished.
struct ParallelFor {
  using Task = void (*)(void* task_context, std::uint64_t index);
  void (*run)(void* context, std::uint64_t num_tasks, Task task, void* task_context) = nullptr;
  void* context = nullptr;
};

struct CastOptions {
  Rounding rounding = Rounding::kDefault;
  Overflow overflow = Overflow::kDefault;
  // How values lie in memory. Dtypes of whole bytes ignore these.
  Storage src_storage = Storage::kPacked;
  Storage dst_storage = Storage::kPacked;
  // Allows complex to real, which keeps the real part.
  bool discard_imaginary = false;

  // Stochastic rounding of element i depends only on `seed` and `first_index` + i.
  std::uint64_t seed = kFreshSeed;
  std::uint64_t first_index = 0;

  // At most this many threads; 0 means one per available core. Small casts use fewer.
  int num_threads = 1;
  // If set, it takes the place of the library's pool, and num_threads is ignored.
  ParallelFor parallel_for = {};

  // Where to find dtypes that are not built in.
  const Registry* registry = nullptr;
  // Caps the SIMD target by name, as DTYPEKIT_TARGET does for the whole process.
  const char* target = nullptr;

  // Where to run. A GPU's call only queues its work, unless Overflow::kError or a report make it
  // wait. It never waits if the report lies in the GPU's memory.
  Stream stream = {};
};

// The bytes that `num_elements` values occupy. Fails if that is more than memory can hold.
[[nodiscard]] DTK_API Status SizeBytes(DType dtype, std::uint64_t num_elements,
                                       std::uint64_t* size_bytes,
                                       Storage storage = Storage::kPacked,
                                       const Registry* registry = nullptr) noexcept;

// Converts `num_elements` values, each rounded once. Any alignment works. The buffers must not
// overlap, unless they start at one address, `to` is no wider than `from` and the mode is not
// Overflow::kError. After a value fails that mode, the contents of `dst` are unspecified.
// Thread-safe. Asking for a `report` costs a scan of the source.
[[nodiscard]] DTK_API Status Cast(const void* src, DType from, void* dst, DType to,
                                  std::uint64_t num_elements, const CastOptions& options = {},
                                  CastReport* report = nullptr) noexcept;

// Rounds values of `dtype` to the nearest, or otherwise chosen, values of `grid` and stores them
// as `dtype` again, in one pass. The modes and the report are those of the cast to `grid`.
[[nodiscard]] DTK_API Status RoundThrough(const void* src, void* dst, DType dtype, DType grid,
                                          std::uint64_t num_elements,
                                          const CastOptions& options = {},
                                          CastReport* report = nullptr) noexcept;

namespace internal {
struct Program;
}

// A cast that is checked and resolved once, then run many times. Trivially copyable. It keeps
// no reference to the options or their registry, except for the parallel_for's context and the
// CUDA stream.
class DTK_API CastPlan {
 public:
  // Whether Configure would succeed.
  [[nodiscard]] static Status Validate(DType from, DType to,
                                       const CastOptions& options = {}) noexcept;
  [[nodiscard]] Status Configure(DType from, DType to, const CastOptions& options = {}) noexcept;

  // The same plan with another seed, as for one run. With kFreshSeed, each run and each window
  // draws its own.
  [[nodiscard]] CastPlan WithSeed(std::uint64_t seed) const noexcept {
    CastPlan plan = *this;
    plan.options_.seed = seed;
    return plan;
  }

  // As Cast.
  [[nodiscard]] Status Run(const void* src, void* dst, std::uint64_t num_elements,
                           CastReport* report = nullptr) const noexcept;

  // Converts elements [begin, end) of the arrays that start at `src` and `dst`, on the calling
  // thread and without allocating. Windows may run at once. `begin` must be a multiple of
  // WindowAlignment(), and so must `end` unless it is the end of the array. In place, the two
  // dtypes must be equally wide.
  [[nodiscard]] Status RunWindow(const void* src, void* dst, std::uint64_t begin, std::uint64_t end,
                                 CastReport* report = nullptr) const noexcept;

  // The fewest elements that fill whole bytes on both sides: 1 unless a side is packed.
  std::uint64_t WindowAlignment() const noexcept;
  // The kernels that run, joined by '+', and their SIMD target. Empty before Configure.
  const char* KernelName() const noexcept;
  const char* TargetName() const noexcept;

 private:
  static constexpr std::size_t kMaxNameLength = 63;

  const internal::Program* program_ = nullptr;
  CastOptions options_;
  char from_name_[kMaxNameLength + 1] = {};
  char to_name_[kMaxNameLength + 1] = {};
};

// A list of names that lives as long as the process.
struct Names {
  const char* const* data = nullptr;
  std::size_t size = 0;

  const char* const* begin() const { return data; }
  const char* const* end() const { return data + size; }
};

// The targets that this build, this CPU and DTYPEKIT_TARGET allow, best first. The last is
// "REFERENCE", the scalar definition. Empty if DTYPEKIT_TARGET names no target.
DTK_API Names AvailableTargets() noexcept;
// The kernels of the best available target.
DTK_API Names AvailableKernels() noexcept;

}  // namespace dtypekit

#endif  // DTYPEKIT_CAST_HPP_
