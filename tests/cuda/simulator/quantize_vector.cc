#include "cuda/simulator/language.hpp"
// Only after the language.
#include "cuda/kernels/quantize_vector.cu"

[[gnu::constructor]] static void RegisterKernels() {
  using namespace dtypekit::gpu;
  for (const int bits : {16, 32}) {
    const QuantizeKernels all = VectorQuantizeKernels(bits);
    for (const auto kernel : {all.small_blocks, all.large_blocks, all.find_extents, all.encode})
      simulator::Register(kernel);
  }
  for (const auto& fused : FusedSmallBlocks())
    simulator::Register(fused.kernel, simulator::KernelKind::kFused);
  for (const auto& fused : FusedLargeBlocks())
    simulator::Register(fused.kernel, simulator::KernelKind::kFused);
}
