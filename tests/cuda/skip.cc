// Without a GPU, the program ends with the status that CTest reports as skipped.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

#include "dtypekit/engine.hpp"
#include "dtypekit/error.hpp"

namespace {

const bool has_gpu = [] {
  using namespace dtypekit;
  Engine engine;
  if (Engine::Create(EngineKind::kGpu, 0, &engine) != Status::kSuccess) {
    std::printf("Skipped: %s\n", LastError());
    std::exit(77);
  }
  // Never freed, so that the driver does not map and unmap memory for each of many small cases.
  void* anchor = nullptr;
  return cudaMalloc(&anchor, 1) == cudaSuccess;
}();

}  // namespace
