#include "cast/seed.hpp"

#include <pthread.h>

#include <atomic>
#include <random>

#include "engine/gpu.hpp"

namespace dtypekit::internal {
namespace {

std::uint64_t RandomStart() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

// The noise is a hash of its seed, so counting is enough. A forked child, such as a data loader's
// worker, counts from a start of its own.
std::atomic<std::uint64_t> next_seed = RandomStart();
[[maybe_unused]] const int kRestartsInChild =
    pthread_atfork(nullptr, nullptr, [] { next_seed = RandomStart(); });

}  // namespace

std::uint64_t DrawSeed(const Stream& stream) {
  if (stream.IsGpu()) {
    Gpu().RefuseCapture(stream,
                        "stochastic rounding cannot draw a fresh seed for each launch of a graph; "
                        "give a seed, whose noise each launch then repeats");
  }
  return next_seed.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace dtypekit::internal
