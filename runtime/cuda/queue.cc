#include "cuda/queue.hpp"

#include <exception>
#include <string>

#include "common/guarded.hpp"

namespace dtypekit::gpu {

Queue::Queue(const Stream& stream)
    : stream_(stream.cuda_stream()), num_exceptions_(std::uncaught_exceptions()) {
  Check(TheDriver().get_context(&callers_context_), "tell the current context");
  Check(cudaSetDevice(stream.engine().index()), "use the GPU");
}

Queue::~Queue() noexcept(false) {
  cudaError_t freed = cudaSuccess;
  for (void* memory : scratch_) {
    if (const cudaError_t result = cudaFreeAsync(memory, stream_); result != cudaSuccess)
      freed = result;
  }
  const CUresult restored = TheDriver().set_context(callers_context_);
  if (std::uncaught_exceptions() != num_exceptions_) return;
  Check(freed, "free scratch memory");
  Check(restored, "restore the current context");
}

void* Queue::Allocate(std::size_t size_bytes) {
  scratch_.reserve(scratch_.size() + 1);
  void* memory = nullptr;
  Check(cudaMallocAsync(&memory, size_bytes, stream_), "allocate scratch memory");
  return scratch_.emplace_back(memory);
}

void Queue::Fill(void* dst, std::uint8_t byte, std::size_t size_bytes) {
  Check(cudaMemsetAsync(dst, byte, size_bytes, stream_), "fill memory");
}

void Queue::Copy(const void* src, void* dst, std::size_t size_bytes) {
  Check(cudaMemcpyAsync(dst, src, size_bytes, cudaMemcpyDefault, stream_), "copy memory");
}

void Queue::RefuseCapture(const char* advice) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  Check(cudaStreamIsCapturing(stream_, &capture), "tell whether the stream is being captured");
  if (capture == cudaStreamCaptureStatusNone) return;
  throw internal::GpuError(
      Status::kInvalidArgument,
      std::string("the call would wait for a stream that is being captured; ") + advice);
}

void Queue::Wait() { Check(cudaStreamSynchronize(stream_), "finish the stream's work"); }

}  // namespace dtypekit::gpu
