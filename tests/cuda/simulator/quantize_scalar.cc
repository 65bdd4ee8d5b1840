#include "cuda/simulator/language.hpp"
// Only after the language.
#include "cuda/kernels/quantize_scalar.cu"

[[gnu::constructor]] static void RegisterKernels() {
  using namespace dtypekit::gpu;
  simulator::Register(ScalarExtentsKernel(), simulator::KernelKind::kScalar);
  simulator::Register(ScalarEncodeKernel(), simulator::KernelKind::kScalar);
  simulator::Register(ScalarDequantizeKernel(), simulator::KernelKind::kScalar);
  simulator::Register(StoreScalesKernel());
  simulator::Register(TensorScaleKernel());
  simulator::Register(UploadKernel());
}
