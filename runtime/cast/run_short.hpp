// A small cast spends most of its time outside its kernels, so the usual ones get a short way.
#ifndef DTYPEKIT_CAST_RUN_SHORT_HPP_
#define DTYPEKIT_CAST_RUN_SHORT_HPP_

#include <cstring>

#include "cast/float_state.hpp"
#include "cast/run.hpp"
#include "engine/gpu.hpp"

namespace dtypekit::internal {

// At most kMaxStep values.
[[gnu::noinline]] inline void RunPadded(const Program& program, const std::uint8_t* src,
                                        std::uint8_t* dst, std::size_t count) {
  alignas(kMaxStep) std::uint8_t buffers[2][kMaxStep * kMaxValueBytes];
  const std::size_t padded = (count + program.step - 1) & ~(program.step - 1);
  const Bits size{((count * program.src_bits) + 7) / 8};
  program.pad({&size, src, buffers[0], padded * program.src_bits / 8, nullptr});
  std::size_t current = 0;
  for (const Stage& stage : program.stages) {
    RunStage(stage, buffers[current], buffers[current ^ 1], padded);
    current ^= 1;
  }
  ClearSpareBits(buffers[current], static_cast<std::int64_t>(count * program.dst_bits));
  std::memcpy(dst, buffers[current], ((count * program.dst_bits) + 7) / 8);
}

// Returns false, having done nothing, if the call needs the checks or the work of the long way.
[[gnu::always_inline]] inline bool TryRunShort(const Program& program, const void* src, void* dst,
                                               std::uint64_t num_elements) {
  constexpr std::uint64_t kShort = 4096;
  const std::size_t count = num_elements * program.values_per_element;
  const bool is_direct = program.stages.size() == 1 && (count & (program.step - 1)) == 0;
  if (num_elements > kShort || UsesGpus() || src == nullptr || dst == nullptr ||
      program.pad == nullptr || (!is_direct && count > kMaxStep) ||
      Overlap(src, ((count * program.src_bits) + 7) / 8, dst,
              ((count * program.dst_bits) + 7) / 8)) {
    return false;
  }
  const DefaultFloatState float_state(program.uses_float_state);
  const auto* from = static_cast<const std::uint8_t*>(src);
  auto* to = static_cast<std::uint8_t*>(dst);
  is_direct ? RunStage(program.stages.front(), from, to, count)
            : RunPadded(program, from, to, count);
  return true;
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_RUN_SHORT_HPP_
