#include "dtypekit/engine.hpp"

#include <dlfcn.h>

#include <string>

#include "common/guarded.hpp"
#include "engine/gpu.hpp"

namespace dtypekit {
namespace {

using internal::Backend;
using internal::Fail;

struct Gpus {
  const Backend* backend = nullptr;
  std::size_t count = 0;
  std::string why_none;
};

Gpus FindGpus() {
  void* const library = dlopen(DTYPEKIT_CUDA_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  void* const entry = library == nullptr ? nullptr : dlsym(library, "dtk_cuda_backend");
  if (entry == nullptr) {
    return {nullptr, 0, std::string("dtypekit's CUDA component is missing (") + dlerror() + ")"};
  }
  const Backend* backend = reinterpret_cast<decltype(&dtk_cuda_backend)>(entry)();
  const char* why = "";
  const auto count = static_cast<std::size_t>(backend->NumGpus(&why));
  return {backend, count, why};
}

const Gpus& TheGpus() {
  static const Gpus* const gpus = new Gpus(FindGpus());
  return *gpus;
}

}  // namespace

std::size_t Engine::Count(EngineKind kind) noexcept {
  if (kind == EngineKind::kGpu) return TheGpus().count;
  if (kind == EngineKind::kAny) return 1 + TheGpus().count;
  return kind == EngineKind::kCpu ? 1 : 0;
}

Status Engine::Create(EngineKind kind, std::size_t index, Engine* engine) noexcept {
  if (engine == nullptr) return Fail(Status::kInvalidArgument, "engine is null");
  if (Name(kind) == nullptr) {
    return Fail(Status::kInvalidArgument, "{} is not a kind of engine", static_cast<int>(kind));
  }
  if (kind != EngineKind::kGpu && index == 0) {
    *engine = Engine();
    return Status::kSuccess;
  }
  const std::size_t count = Count(kind);
  if (count == 0) {
    return Fail(Status::kUnimplemented, "there is no GPU engine: {}", TheGpus().why_none);
  }
  if (index >= count) {
    return Fail(Status::kInvalidArgument, "there is no {} engine {}; the last is {}", Name(kind),
                index, count - 1);
  }
  internal::gpu_backend = TheGpus().backend;
  engine->is_gpu_ = true;
  engine->index_ = static_cast<int>(kind == EngineKind::kAny ? index - 1 : index);
  return Status::kSuccess;
}

Status Stream::Wait() const noexcept {
  return internal::Guarded([&] {
    if (IsGpu()) internal::Gpu().Wait(*this);
    return Status::kSuccess;
  });
}

Status internal::CheckSide(const Stream& stream, const char* name, const void* address) {
  if (!UsesGpus() || address == nullptr) return Status::kSuccess;
  const Memory memory = Gpu().Locate(address);
  const int gpu = stream.engine().index();
  // The CPU's calls go on where CUDA is out of use, as after a fork.
  if (memory.error != 0 && stream.IsGpu()) {
    return Fail(Status::kRuntimeError,
                "CUDA cannot tell where {} is: its driver gives the error {}", name, memory.error);
  }
  if (memory.side == Memory::Side::kHost && stream.IsGpu()) {
    return Fail(Status::kInvalidArgument, "{} is in host memory, but the stream is on GPU {}", name,
                gpu);
  }
  if (memory.side != Memory::Side::kGpu) return Status::kSuccess;
  if (!stream.IsGpu()) {
    return Fail(Status::kInvalidArgument,
                "{} is in the memory of GPU {}, but the call runs on the CPU; set the options' "
                "stream to one of that GPU",
                name, memory.gpu);
  }
  if (memory.gpu == gpu) return Status::kSuccess;
  return Fail(Status::kInvalidArgument,
              "{} is in the memory of GPU {}, but the stream is on GPU {}", name, memory.gpu, gpu);
}

}  // namespace dtypekit
