// The calls of CUDA's runtime and driver that the library and its tests make, for two GPUs.
// The second has no memory pools.
#include "cuda/simulator/simulator.hpp"
// Only after that, which makes CUDA's functions visible.
#include <cuda.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

using simulator::Work;

struct CUgraph_st {
  std::vector<Work> nodes;
  std::vector<std::shared_ptr<void>> scratch;
};

struct CUgraphExec_st : CUgraph_st {};

struct CUstream_st {
  int gpu = 0;
  CUgraph_st pending = {};
  std::unique_ptr<CUgraph_st> capture = {};
  bool is_spoiled = false;

  CUgraph_st& Target() { return capture != nullptr ? *capture : pending; }
};

struct CUctx_st {
  int gpu;
  CUstream_st default_stream;
};

namespace simulator {
namespace {

struct Kernel {
  KernelKind kind;
  std::function<Work(void*)> bind;
};

std::map<const void*, Kernel>& Kernels() {
  static std::map<const void*, Kernel> kernels;
  return kernels;
}

// Never destroyed, since their pending work may hold memory.
CUctx_st* const contexts = new CUctx_st[]{{0, {0}}, {1, {1}}};
CUctx_st* current = nullptr;
int calls_until_failure = 0;
std::map<KernelKind, int> num_launches;

bool Fails() {
  return std::exchange(calls_until_failure, std::max(calls_until_failure - 1, 0)) == 1;
}

CUctx_st& Current() { return *(current = current != nullptr ? current : contexts); }
CUstream_st& Of(cudaStream_t stream) {
  return stream != nullptr ? *stream : Current().default_stream;
}

cudaError_t Enqueue(cudaStream_t stream, Work work) {
  if (Fails()) return cudaErrorUnknown;
  Of(stream).Target().nodes.push_back(std::move(work));
  return cudaSuccess;
}

cudaError_t AllocateAs(void** address, std::size_t size_bytes, Allocation allocation) {
  if (Fails()) return cudaErrorMemoryAllocation;
  allocation.gpu = Current().gpu;
  *address = size_bytes == 0 ? nullptr : Allocate(size_bytes, allocation);
  return cudaSuccess;
}

CUresult GetContext(CUcontext* context) {
  *context = current;
  return Fails() ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
}

CUresult SetContext(CUcontext context) {
  current = context;
  return Fails() ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
}

CUresult GetPointerAttributes(unsigned count, CUpointer_attribute* names, void** values,
                              CUdeviceptr address) {
  if (Fails()) return CUDA_ERROR_UNKNOWN;
  const Allocation* found = Find(reinterpret_cast<void*>(address));
  for (unsigned i = 0; i < count; ++i) {
    if (names[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) {
      *static_cast<CUdeviceptr*>(values[i]) = found != nullptr ? address : 0;
      continue;
    }
    int& value = *static_cast<int*>(values[i]) = 0;
    if (found == nullptr) continue;
    if (names[i] == CU_POINTER_ATTRIBUTE_IS_MANAGED) value = found->is_managed ? 1 : 0;
    if (names[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) value = found->gpu;
    if (names[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
      value = found->is_pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  }
  return CUDA_SUCCESS;
}

}  // namespace

void FailCall(int count) { calls_until_failure = count; }
bool WillFail() { return calls_until_failure > 0; }
int NumLaunches(KernelKind kind) { return num_launches[kind]; }

void Register(const void* kernel, KernelKind kind, const std::function<Work(void*)>& bind) {
  Kernels()[kernel] = {kind, bind};
}

}  // namespace simulator

using namespace simulator;

const char* cudaGetErrorString(cudaError_t /*error*/) { return "a simulated failure"; }
const char* cudaGetErrorName(cudaError_t /*error*/) { return "cudaError"; }

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 2;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = current != nullptr ? current->gpu : 0;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  if (attr != cudaDevAttrMemoryPoolsSupported) Die("an attribute that is not simulated");
  *value = device == 0 ? 1 : 0;
  return Fails() ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (Fails() || device < 0 || device > 1) return cudaErrorInvalidDevice;
  current = &contexts[device];
  return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** funcPtr,
                                             unsigned /*cudaVersion*/, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*driverStatus*/) {
  const std::map<std::string_view, void*> functions = {
      {"cuCtxGetCurrent", reinterpret_cast<void*>(GetContext)},
      {"cuCtxSetCurrent", reinterpret_cast<void*>(SetContext)},
      {"cuPointerGetAttributes", reinterpret_cast<void*>(GetPointerAttributes)}};
  *funcPtr = functions.at(symbol);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** devPtr, size_t size) { return AllocateAs(devPtr, size, {}); }

cudaError_t cudaHostAlloc(void** pHost, size_t size, unsigned /*flags*/) {
  return AllocateAs(pHost, size, {.is_pinned = true});
}

cudaError_t cudaMallocManaged(void** devPtr, size_t size, unsigned /*flags*/) {
  return AllocateAs(devPtr, size, {.is_managed = true});
}

cudaError_t cudaMallocAsync(void** devPtr, size_t size, cudaStream_t hStream) {
  return Of(hStream).gpu == 0 ? cudaMalloc(devPtr, size) : cudaErrorNotSupported;
}

cudaError_t cudaMallocFromPoolAsync(void** ptr, size_t size, cudaMemPool_t /*memPool*/,
                                    cudaStream_t stream) {
  return cudaMallocAsync(ptr, size, stream);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* memPool, const cudaMemPoolProps* poolProps) {
  *memPool = nullptr;
  return poolProps->location.id == 0 ? cudaSuccess : cudaErrorNotSupported;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*memPool*/, cudaMemPoolAttr /*attr*/,
                                    void* /*value*/) {
  return cudaSuccess;
}

cudaError_t cudaFree(void* devPtr) {
  if (devPtr != nullptr) Free(devPtr);
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* ptr) { return cudaFree(ptr); }

cudaError_t cudaFreeAsync(void* devPtr, cudaStream_t hStream) {
  Of(hStream).Target().scratch.emplace_back(devPtr, Free);
  return Fails() ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t stream) {
  return Enqueue(stream, [=] { std::memset(devPtr, value, count); });
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return Enqueue(stream, [=] { std::memcpy(dst, src, count); });
}

cudaError_t cudaLaunchKernel(const void* func, dim3 grid, dim3 block, void** args,
                             size_t /*sharedMem*/, cudaStream_t stream) {
  if (Of(stream).gpu != Current().gpu) return cudaErrorInvalidResourceHandle;
  if (grid.x == 0 || block.x == 0 || block.x > 1024) return cudaErrorInvalidConfiguration;
  const Kernel& kernel = Kernels().at(func);
  ++num_launches[kernel.kind];
  return Enqueue(stream, [=, thread = kernel.bind(args[0])] { RunGrid(grid.x, block.x, thread); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned /*flags*/) {
  *pStream = new CUstream_st{Current().gpu};
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const cudaError_t result = cudaStreamSynchronize(stream);
  delete stream;
  return result;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return Of(stream).pending.nodes.empty() ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  CUstream_st& own = Of(stream);
  own.is_spoiled = own.capture != nullptr;
  if (own.is_spoiled) return cudaErrorStreamCaptureUnsupported;
  RunWithGpuMemory([&] {
    for (const Work& node : own.pending.nodes) node();
  });
  own.pending = {};
  return Fails() ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* pCaptureStatus) {
  *pCaptureStatus =
      Of(stream).capture != nullptr ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return Fails() ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  Of(stream).capture = std::make_unique<CUgraph_st>();
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* pGraph) {
  *pGraph = Of(stream).capture.release();
  return Of(stream).is_spoiled ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* /*nodes*/, size_t* numNodes) {
  *numNodes = graph->nodes.size() + (2 * graph->scratch.size());
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* pGraphExec, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  *pGraphExec = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
  return Enqueue(stream, [graph = *graphExec] {
    for (const Work& node : graph.nodes) node();
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
  delete graphExec;
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}
