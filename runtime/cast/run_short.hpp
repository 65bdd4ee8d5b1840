// A small cast spends most of its time outside its kernels, so the usual ones get a short way.
#ifndef DTYPEKIT_CAST_RUN_SHORT_HPP_
#define DTYPEKIT_CAST_RUN_SHORT_HPP_

#include "cast/run.hpp"
#include "dtypekit/kernels/float_state.hpp"
#include "engine/gpu.hpp"

namespace dtypekit::internal {

// The next two return false, having done nothing, if the call needs the checks or the work of the
// long way.
[[gnu::always_inline]] inline bool TryRunDirect(const Program& program, const void* src, void* dst,
                                                std::uint64_t num_elements) {
  return !UsesGpus() && TryRunOneKernel(program, src, dst, num_elements);
}

[[gnu::noinline]] inline bool TryRunPadded(const Program& program, const void* src, void* dst,
                                           std::uint64_t num_elements) {
  const std::size_t count = num_elements * program.values_per_element;
  if (num_elements > kMaxStep || count > kMaxStep || program.run_padded == nullptr || UsesGpus() ||
      !AreApart(program, src, dst, count)) {
    return false;
  }
  const DefaultFloatState float_state(program.uses_float_state);
  program.run_padded({&program, static_cast<const std::uint8_t*>(src),
                      static_cast<std::uint8_t*>(dst), count, nullptr});
  return true;
}

[[gnu::always_inline]] inline bool TryRunShort(const Program& program, const void* src, void* dst,
                                               std::uint64_t num_elements) {
  return TryRunDirect(program, src, dst, num_elements) ||
         TryRunPadded(program, src, dst, num_elements);
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_RUN_SHORT_HPP_
