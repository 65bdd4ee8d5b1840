// Loops that run.py times, so that a call from Python is not part of each repeat.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <thread>

#include "dtypekit/cast.hpp"
#include "dtypekit/registry.hpp"
#include "dtypekit/tensor.hpp"

namespace dtk = dtypekit;

namespace {

dtk::Registry& TheRegistry() {
  static dtk::Registry registry;
  return registry;
}

// Mirrored in library.py.
struct Job {
  const void* src;
  void* dst;
  std::uint64_t count;
  dtk::DType from;
  dtk::DType to;
  dtk::Rounding rounding;
  dtk::Overflow overflow;
  dtk::Storage storage;
  int num_threads;
  const char* target;
  bool reports;
};

dtk::CastOptions OptionsOf(const Job& job) {
  dtk::CastOptions options;
  options.rounding = job.rounding;
  options.overflow = job.overflow;
  options.src_storage = options.dst_storage = job.storage;
  options.num_threads = job.num_threads;
  options.target = job.target;
  options.seed = 0;
  options.discard_imaginary = TheRegistry().Find(job.from)->layout.IsComplex();
  if (dtk::InfoOf(job.from) == nullptr || dtk::InfoOf(job.to) == nullptr)
    options.registry = &TheRegistry();
  return options;
}

}  // namespace

extern "C" {

DTK_API bool LoadSchema(const char* text) {
  return dtk::Registry::Parse(text, &TheRegistry()) == dtk::Status::kSuccess;
}

// The best comes first. Null after the last.
DTK_API const char* TargetName(std::size_t index) {
  const dtk::Names names = dtk::AvailableTargets();
  return index < names.size ? names.data[index] : nullptr;
}

DTK_API const char* KernelName(const Job* job) {
  dtk::CastPlan plan;
  return plan.Configure(job->from, job->to, OptionsOf(*job)) == dtk::Status::kSuccess
             ? plan.KernelName()
             : nullptr;
}

DTK_API bool RepeatCast(const Job* job, int repeats) {
  const dtk::CastOptions options = OptionsOf(*job);
  dtk::CastReport report;
  dtk::CastReport* const wanted = job->reports ? &report : nullptr;
  for (int i = 0; i < repeats; ++i) {
    if (dtk::Cast(job->src, job->from, job->dst, job->to, job->count, options, wanted) !=
        dtk::Status::kSuccess)
      return false;
  }
  return true;
}

// From a strided source to a row-major destination.
DTK_API bool CastStrided(const Job* job, int rank, const std::int64_t* sizes,
                         const std::int64_t* strides, int repeats) {
  dtk::TensorView src;
  dtk::TensorView dst;
  if (dtk::MakeTensorView(job->src, job->from, rank, sizes, &src) != dtk::Status::kSuccess ||
      dtk::MakeTensorView(job->dst, job->to, rank, sizes, &dst) != dtk::Status::kSuccess) {
    return false;
  }
  std::copy_n(strides, rank, src.strides);
  const dtk::CastOptions options = OptionsOf(*job);
  for (int i = 0; i < repeats; ++i) {
    if (dtk::Cast(src, dst, options) != dtk::Status::kSuccess) return false;
  }
  return true;
}

DTK_API void RepeatCopy(char* dst, const char* src, std::size_t size, int num_threads,
                        int repeats) {
  void* (*volatile copy)(void*, const void*, std::size_t) = std::memcpy;
  const std::size_t own = size / num_threads;
  const auto part = [&](std::size_t begin) {
    for (int i = 0; i < repeats; ++i) copy(dst + begin, src + begin, own);
  };
  const std::jthread other = num_threads == 2 ? std::jthread(part, own) : std::jthread();
  part(0);
}

// NumKong's nk_cast.
using PeerCast = void (*)(const void*, int, std::size_t, void*, int);
DTK_API void RepeatPeer(PeerCast cast, const void* src, int from, std::size_t count, void* dst,
                        int to, int repeats) {
  for (int i = 0; i < repeats; ++i) cast(src, from, count, dst, to);
}

}  // extern "C"
