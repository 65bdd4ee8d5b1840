// A GPU on the host. Work waits in its stream until somebody waits for it, the host cannot touch
// the GPU's memory, and threads meet at barriers and shuffles. It knows nothing of races or speed.
#ifndef DTYPEKIT_TESTS_CUDA_SIMULATOR_SIMULATOR_HPP_
#define DTYPEKIT_TESTS_CUDA_SIMULATOR_SIMULATOR_HPP_

#include <cstddef>
#include <cstdint>
#include <functional>

#pragma GCC visibility push(default)
#include <cuda_runtime.h>

namespace simulator {

// The count-th call from now of CUDA's runtime or driver fails. 0 disarms it.
void FailCall(int count);
// Whether that call has yet to come.
bool WillFail();
std::size_t NumAllocations();

enum class KernelKind { kGeneral, kFused, kScalar };
int NumLaunches(KernelKind kind);

}  // namespace simulator
#pragma GCC visibility pop

namespace simulator {

using Work = std::function<void()>;

[[noreturn]] void Die(const char* why);

// memory.cc
struct Allocation {
  int gpu = 0;
  bool is_pinned = false;
  bool is_managed = false;
};
void* Allocate(std::size_t size_bytes, const Allocation& allocation);
void Free(void* address);
// Null for the host's own memory.
const Allocation* Find(const void* address);
void RunWithGpuMemory(const Work& work);

// runtime.cc. `bind` copies a kernel's argument, and gives the work of one thread.
void Register(const void* kernel, KernelKind kind, const std::function<Work(void*)>& bind);

template <class Args>
void Register(void (*kernel)(Args), KernelKind kind = KernelKind::kGeneral) {
  Register(reinterpret_cast<const void*>(kernel), kind, [=](void* argument) -> Work {
    return [kernel, args = *static_cast<Args*>(argument)] { kernel(args); };
  });
}

// threads.cc
void RunGrid(unsigned num_blocks, unsigned num_threads, const Work& thread);
void SyncThreads();
std::uint64_t ShuffleXor(std::uint64_t value, int distance);

}  // namespace simulator

inline uint3 threadIdx;
inline uint3 blockIdx;
inline uint3 blockDim;
inline uint3 gridDim;

#endif  // DTYPEKIT_TESTS_CUDA_SIMULATOR_SIMULATOR_HPP_
