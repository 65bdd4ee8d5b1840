// One call's work on the caller's stream. Only Wait blocks, so all else can be captured in a graph.
#ifndef DTYPEKIT_CUDA_QUEUE_HPP_
#define DTYPEKIT_CUDA_QUEUE_HPP_

#include <vector>

#include "cuda/driver.hpp"
#include "cuda/launch.hpp"

namespace dtypekit::gpu {

class Queue {
 public:
  // Makes the stream's GPU the thread's current one.
  explicit Queue(const Stream& stream);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  // Frees the scratch memory and restores the thread's context. If that fails, it throws, unless
  // an earlier failure is on its way.
  ~Queue() noexcept(false);

  // Does nothing for 0 blocks.
  template <class Args>
  void Launch(Kernel<Args> kernel, std::uint64_t num_blocks, Args args,
              int num_threads = kThreads) {
    static_assert(std::is_trivially_copyable_v<Args> && sizeof(Args) <= 4096);
    if (num_blocks == 0) return;
    const auto grid = static_cast<unsigned>(std::min(num_blocks, LowBits(31)));
    void* arguments[] = {&args};
    Check(cudaLaunchKernel(kernel, dim3(grid), dim3(num_threads), arguments, 0, stream_),
          "launch a kernel");
  }

  // Memory that lasts until the work queued here is done.
  template <class T>
  T* Scratch(std::size_t count = 1) {
    return static_cast<T*>(Allocate(count * sizeof(T)));
  }

  void Fill(void* dst, std::uint8_t byte, std::size_t size_bytes);
  void Copy(const void* src, void* dst, std::size_t size_bytes);

  bool IsCapturing() const;
  // Call it before queuing work that will be waited for, since waiting would spoil a capture.
  // `advice` ends the message.
  void RefuseCapture(const char* advice);
  void Wait();

  template <class T>
  T Fetch(const T* src) {
    T value;
    Copy(src, &value, sizeof value);
    Wait();
    return value;
  }

 private:
  void* Allocate(std::size_t size_bytes);

  int gpu_;
  cudaStream_t stream_;
  CUcontext callers_context_ = nullptr;
  int num_exceptions_;
  std::vector<void*> scratch_;
  bool is_pooled_ = true;
};

}  // namespace dtypekit::gpu

#endif  // DTYPEKIT_CUDA_QUEUE_HPP_
