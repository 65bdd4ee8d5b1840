#include "cuda/simulator/language.hpp"
// Only after the language.
#include "cuda/kernels/quantize_scalar.cu"

[[gnu::constructor]] static void RegisterKernels() {
  using namespace dtypekit::gpu;
  simulator::Register(ScalarExtentsKernel(), true);
  simulator::Register(ScalarEncodeKernel(), true);
  simulator::Register(ScalarDequantizeKernel(), true);
  simulator::Register(StoreScalesKernel());
  simulator::Register(TensorScaleKernel());
}
