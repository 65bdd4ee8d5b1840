// The library's side of the GPU engine.
#ifndef DTYPEKIT_ENGINE_GPU_HPP_
#define DTYPEKIT_ENGINE_GPU_HPP_

#include <atomic>

#include "engine/backend.hpp"

namespace dtypekit::internal {

// Null until the first GPU engine is created, so that other programs never touch CUDA.
inline std::atomic<const Backend*> gpu_backend{nullptr};

inline bool UsesGpus() { return gpu_backend.load(std::memory_order_relaxed) != nullptr; }
inline const Backend& Gpu() { return *gpu_backend.load(); }

// Whether only a GPU can reach `address`.
inline bool IsOnGpu(const void* address) {
  return UsesGpus() && address != nullptr && Gpu().Locate(address).side == Memory::Side::kGpu;
}

// Fails unless the stream's engine can reach `address`, which messages call `name`. Null passes.
Status CheckSide(const Stream& stream, const char* name, const void* address);

// A result, such as a report, may also lie on the host when a GPU makes it.
inline Status CheckResult(const Stream& stream, const char* name, const void* address) {
  return IsOnGpu(address) ? CheckSide(stream, name, address) : Status::kSuccess;
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_ENGINE_GPU_HPP_
