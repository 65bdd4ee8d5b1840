// The further calls that PyTorch makes to allocate, copy, and use streams and graphs. Preloaded
// before the simulator, it lets real CUDA tensors live there. None of PyTorch's kernels can run.
#include "cuda/simulator/simulator.hpp"
// Only after that, which makes the runtime's functions visible.
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop
#include <dlfcn.h>

#include <vector>

namespace {

std::vector<cudaStream_t> streams = {nullptr};

}  // namespace

CUresult cuDevicePrimaryCtxGetState(CUdevice /*dev*/, unsigned* flags, int* active) {
  *flags = 0;
  *active = 1;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* pctx) {
  *pctx = reinterpret_cast<CUcontext>(&streams);
  return CUDA_SUCCESS;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** funcPtr,
                                             unsigned /*cudaVersion*/, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* driverStatus) {
  // PyTorch looks up many functions that it never calls.
  void* const own = dlsym(RTLD_DEFAULT, symbol);
  *funcPtr = own != nullptr ? own : reinterpret_cast<void*>(cudaGetLastError);
  if (driverStatus != nullptr) *driverStatus = cudaDriverEntryPointSuccess;
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaDriverGetVersion(int* driverVersion) {
  *driverVersion = CUDA_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int /*device*/) {
  *prop = {};
  prop->major = 9;
  prop->totalGlobalMem = std::size_t{1} << 33;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* /*ptr*/) {
  *attributes = {};
  return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* leastPriority, int* greatestPriority) {
  *leastPriority = 0;
  *greatestPriority = -1;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* pStream, unsigned flags, int /*priority*/) {
  const cudaError_t result = cudaStreamCreateWithFlags(pStream, flags);
  streams.push_back(*pStream);
  return result;
}

cudaError_t cudaDeviceSynchronize() {
  for (CUstream_st* const stream : streams) {
    if (cudaStreamQuery(stream) != cudaSuccess) cudaStreamSynchronize(stream);
  }
  return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* /*mode*/) {
  return cudaSuccess;
}

// Its parameters depend on CUDA's version, but begin with these.
extern "C" [[gnu::visibility("default")]] cudaError_t CaptureInfo(
    cudaStream_t stream, cudaStreamCaptureStatus* status,
    unsigned long long* id) __asm__("cudaStreamGetCaptureInfo");

cudaError_t CaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                        unsigned long long* id) {
  if (id != nullptr) *id = 1;
  return cudaStreamIsCapturing(stream, status);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* pGraphExec, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(pGraphExec, graph, flags);
}
