#include "cuda/simulator/language.hpp"
// Only after the language.
#include "cuda/kernels/dequantize_vector.cu"

[[gnu::constructor]] static void RegisterKernels() {
  using namespace dtypekit::gpu;
  for (const int bits : {16, 32}) simulator::Register(VectorDequantizeKernel(bits));
  for (const auto& fused : FusedDequantizers())
    simulator::Register(fused.kernel, simulator::KernelKind::kFused);
}
