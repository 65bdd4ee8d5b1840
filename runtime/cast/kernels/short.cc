// Runs a whole program on fewer values than its kernels take at a time.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cast/kernels/short.cc"
#include <hwy/foreach_target.h>

#include "cast/kernels/add-inl.h"
#include "cast/run.hpp"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
namespace {
#if HWY_TARGET == HWY_SCALAR
void AddShortKernels(Catalog& /*catalog*/) {}
#else

// The buffers are filled and emptied in whole vectors, so that each load comes straight from the
// store before it.
std::size_t RunPadded(const Args& args) {
  const auto& program = *static_cast<const Program*>(args.params);
  const Tag<std::uint8_t> d;
  const std::size_t n = hn::Lanes(d);
  alignas(kMaxStep) std::uint8_t buffers[2][kMaxStep * kMaxValueBytes];
  std::uint8_t* values = buffers[0];
  std::uint8_t* spare = buffers[1];

  const std::size_t padded = (args.count + program.step - 1) & ~(program.step - 1);
  const std::size_t src_bytes = BytesFor(args.count, program.src_bits);
  for (std::size_t i = 0; i < padded * program.src_bits / 8; i += n) {
    const std::size_t done = HWY_MIN(i, src_bytes);
    hn::Store(hn::LoadN(d, args.src + done, src_bytes - done), d, values + i);
  }
  for (const Stage& stage : program.stages) {
    RunStage(stage, values, spare, padded);
    std::swap(values, spare);
  }
  const std::size_t dst_bytes = BytesFor(args.count, program.dst_bits);
  for (std::size_t i = 0; i < dst_bytes; i += n)
    hn::StoreN(hn::Load(d, values + i), d, args.dst + i, dst_bytes - i);
  ClearSpareBits(args.dst, static_cast<std::int64_t>(args.count * program.dst_bits));
  return args.count;
}

void AddShortKernels(Catalog& catalog) { catalog.Add({Op::kRunPadded, 0, 0}, RunPadded, 1); }

#endif
}  // namespace
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::internal {
DTK_EXPORT_KERNELS(AddShortKernels)
}  // namespace dtypekit::internal
#endif
