// Where work runs: the CPU, or a CUDA stream of a GPU (docs/cuda.md).
#ifndef DTYPEKIT_ENGINE_HPP_
#define DTYPEKIT_ENGINE_HPP_

#include <cstddef>

#include "dtypekit/enums.hpp"
#include "dtypekit/export.h"

struct CUstream_st;  // what a cudaStream_t points to

namespace dtypekit {

// A device, by default the CPU. Trivially copyable.
class DTK_API Engine {
 public:
  // There is one CPU. GPUs are numbered as in CUDA, and under kAny they follow the CPU.
  static std::size_t Count(EngineKind kind) noexcept;
  // Fails with Status::kUnimplemented, and a message that says why, if there is no GPU at all.
  [[nodiscard]] static Status Create(EngineKind kind, std::size_t index, Engine* engine) noexcept;

  constexpr EngineKind kind() const { return is_gpu_ ? EngineKind::kGpu : EngineKind::kCpu; }
  // Among the engines of its kind.
  constexpr int index() const { return index_; }

 private:
  bool is_gpu_ = false;
  int index_ = 0;
};

// A queue of work on an engine. It owns nothing, and is trivially copyable.
class DTK_API Stream {
 public:
  constexpr Stream() = default;
  // `cuda_stream` is one of that GPU's, or null for its default stream. The CPU has none.
  constexpr explicit Stream(const Engine& engine, CUstream_st* cuda_stream = nullptr)
      : engine_(engine), cuda_stream_(cuda_stream) {}

  constexpr const Engine& engine() const { return engine_; }
  constexpr CUstream_st* cuda_stream() const { return cuda_stream_; }
  constexpr bool IsGpu() const { return engine_.kind() == EngineKind::kGpu; }

  // Returns when the stream's work is done. On the CPU each call finishes before it returns.
  [[nodiscard]] Status Wait() const noexcept;

 private:
  Engine engine_;
  CUstream_st* cuda_stream_ = nullptr;
};

}  // namespace dtypekit

#endif  // DTYPEKIT_ENGINE_HPP_
