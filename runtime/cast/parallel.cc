#include "cast/parallel.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <taskflow/core/environment.hpp>
#include <thread>

#include "common/cores.hpp"

// An Executor copies this name once its threads run, and would abort if that allocation failed. An
// empty one needs none, and keeps Taskflow's profiler out of our pool.
#undef TF_ENABLE_PROFILER
#define TF_ENABLE_PROFILER ""
#include <taskflow/taskflow.hpp>

namespace dtypekit::internal {
namespace {

// Never destroyed: a forked child has none of its threads to join, and makes a pool of its own.
std::atomic<tf::Executor*> pool;
[[maybe_unused]] const int kForgetsPoolInChild =
    pthread_atfork(nullptr, nullptr, [] { pool = nullptr; });

tf::Executor& Pool() {
  tf::Executor* existing = pool.load();
  if (existing != nullptr) return *existing;
  // The caller works too.
  auto fresh = std::make_unique<tf::Executor>(std::max(AvailableCores(), 2U) - 1);
  return pool.compare_exchange_strong(existing, fresh.get()) ? *fresh.release() : *existing;
}

// The caller waits for the tasks and not for its helpers, which may be busy with other callers.
// One that comes late finds no task left, and so never touches `body`.
struct Job {
  const std::function<void(std::uint64_t)>* body;
  std::uint64_t num_tasks;
  std::atomic<std::uint64_t> next = 0;
  std::atomic<std::uint64_t> num_done = 0;

  void Work() {
    for (std::uint64_t i = next++; i < num_tasks; i = next++) {
      (*body)(i);
      if (++num_done == num_tasks) num_done.notify_one();
    }
  }
};

// `body` must not throw.
void ForEach(const CastOptions& options, std::uint64_t num_tasks,
             std::function<void(std::uint64_t)> body) {
  if (num_tasks <= 1 || !AllowsThreads(options)) {
    for (std::uint64_t i = 0; i < num_tasks; ++i) body(i);
    return;
  }
  if (const ParallelFor& host = options.parallel_for; host.run != nullptr) {
    const auto call = [](void* context, std::uint64_t i) {
      (*static_cast<decltype(body)*>(context))(i);
    };
    host.run(host.context, num_tasks, call, &body);
    return;
  }
  const auto job = std::make_shared<Job>(&body, num_tasks);
  try {
    const std::uint64_t wanted = options.num_threads == 0 ? AvailableCores() : options.num_threads;
    for (std::uint64_t i = 1; i < std::min(wanted, num_tasks) && i <= Pool().num_workers(); ++i) {
      Pool().silent_async([job] { job->Work(); });
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the caller does it all.
  }
  job->Work();
  for (std::uint64_t done = job->num_done; done != num_tasks; done = job->num_done) {
    job->num_done.wait(done);
  }
}

}  // namespace

CastReport RunTasks(const CastOptions& options, std::uint64_t num_tasks, const CastTask& task) {
  CastReport total;
  std::mutex mutex;
  std::atomic<std::uint64_t> failed_task = CastReport::kNoIndex;
  std::exception_ptr exception;
  ForEach(options, num_tasks, [&](std::uint64_t i) noexcept {
    if (i > failed_task) return;
    try {
      CastReport part;
      part.error_index = task(i, part);
      const std::scoped_lock lock(mutex);
      if (part.error_index < total.error_index && !exception) failed_task = i;
      Accumulate(part, total);
    } catch (...) {
      // It must cross neither a pool's thread nor the host's code, nor unwind the caller's stack
      // while other tasks use it.
      const std::scoped_lock lock(mutex);
      exception = std::current_exception();
      failed_task = 0;
    }
  });
  if (exception) std::rethrow_exception(exception);
  return total;
}

}  // namespace dtypekit::internal
