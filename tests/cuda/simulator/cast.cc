#include "cuda/simulator/language.hpp"
// Only after the language.
#include "cuda/kernels/cast.cu"

[[gnu::constructor]] static void RegisterKernels() {
  using namespace dtypekit::gpu;
  for (const int from : {8, 16, 32, 64}) {
    for (const int to : {8, 16, 32, 64}) simulator::Register(VectorCastKernel(from, to));
  }
  for (const auto& fused : FusedCasts())
    simulator::Register(fused.kernel, simulator::KernelKind::kFused);
  simulator::Register(ScalarCastKernel(), simulator::KernelKind::kScalar);
}
