#include "cuda/queue.hpp"

#include <exception>
#include <map>
#include <mutex>
#include <string>

#include "common/guarded.hpp"

namespace dtypekit::gpu {

namespace {

// Some virtual GPUs have none.
bool HasPools(int gpu) {
  int has_pools = 0;
  Check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, gpu),
        "tell whether the GPU has memory pools");
  return has_pools != 0;
}

// CUDA's default pool gives its memory back at every wait, and mapping it anew takes longer than
// most kernels. This one keeps a little.
cudaMemPool_t PoolOf(int gpu) {
  static std::mutex mutex;
  static auto& pools = *new std::map<int, cudaMemPool_t>;
  const std::scoped_lock lock(mutex);
  if (const auto found = pools.find(gpu); found != pools.end()) return found->second;
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = gpu;
  cudaMemPool_t pool = nullptr;
  Check(cudaMemPoolCreate(&pool, &properties), "make a pool for scratch memory");
  pools.emplace(gpu, pool);
  std::uint64_t kept_bytes = std::uint64_t{32} << 20;
  Check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
        "set up its pool");
  return pool;
}

}  // namespace

Queue::Queue(const Stream& stream)
    : gpu_(stream.engine().index()),
      stream_(stream.cuda_stream()),
      num_exceptions_(std::uncaught_exceptions()) {
  Check(TheDriver().get_context(&callers_context_), "tell the current context");
  Check(cudaSetDevice(gpu_), "use the GPU");
}

Queue::~Queue() noexcept(false) {
  // Memory from outside a pool cannot be freed in the stream's order.
  cudaError_t freed = is_pooled_ || scratch_.empty() ? cudaSuccess : cudaStreamSynchronize(stream_);
  for (void* memory : scratch_) {
    const cudaError_t result = is_pooled_ ? cudaFreeAsync(memory, stream_) : cudaFree(memory);
    if (result != cudaSuccess) freed = result;
  }
  const CUresult restored = TheDriver().set_context(callers_context_);
  if (std::uncaught_exceptions() != num_exceptions_) return;
  Check(freed, "free scratch memory");
  Check(restored, "restore the current context");
}

void* Queue::Allocate(std::size_t size_bytes) {
  scratch_.reserve(scratch_.size() + 1);
  void* memory = nullptr;
  is_pooled_ = HasPools(gpu_);
  cudaError_t result = cudaSuccess;
  if (!is_pooled_) {
    RefuseCapture("it needs scratch memory, and this GPU has no memory pools");
    result = cudaMalloc(&memory, size_bytes);
  } else if (IsCapturing()) {  // A graph has memory of its own.
    result = cudaMallocAsync(&memory, size_bytes, stream_);
  } else {
    result = cudaMallocFromPoolAsync(&memory, size_bytes, PoolOf(gpu_), stream_);
  }
  Check(result, "allocate scratch memory");
  return scratch_.emplace_back(memory);
}

void Queue::Fill(void* dst, std::uint8_t byte, std::size_t size_bytes) {
  Check(cudaMemsetAsync(dst, byte, size_bytes, stream_), "fill memory");
}

void Queue::Copy(const void* src, void* dst, std::size_t size_bytes) {
  Check(cudaMemcpyAsync(dst, src, size_bytes, cudaMemcpyDefault, stream_), "copy memory");
}

bool Queue::IsCapturing() const {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  Check(cudaStreamIsCapturing(stream_, &capture), "tell whether the stream is being captured");
  return capture != cudaStreamCaptureStatusNone;
}

void Queue::RefuseCapture(const char* advice) {
  if (!IsCapturing()) return;
  throw internal::GpuError(
      Status::kInvalidArgument,
      std::string("the call would wait for a stream that is being captured; ") + advice);
}

void Queue::Wait() { Check(cudaStreamSynchronize(stream_), "finish the stream's work"); }

}  // namespace dtypekit::gpu
