// Seeds for stochastic rounding where the caller gives none. Needs no library.
#ifndef DTYPEKIT_FRESH_SEED_HPP_
#define DTYPEKIT_FRESH_SEED_HPP_

#include <pthread.h>
#include <sys/random.h>

#include <cstdint>

namespace dtypekit {

// In the place of a seed: each call draws a fresh one. Any other number, 0 included, is a seed.
inline constexpr std::uint64_t kFreshSeed = 0xF4E5'C0DE'5EED'A11D;

namespace detail {

// Another one at each call, in any thread or process. The noise is a hash of its seed, so it is
// enough to count from a random start. <random> and <atomic> would slow users' builds.
inline std::uint64_t DrawSeed() {
  static std::uint64_t next = 0;
  [[maybe_unused]] static const int started = [] {
    const auto start = [] { [[maybe_unused]] const auto size = getrandom(&next, sizeof next, 0); };
    start();
    // A forked child, such as a data loader's worker, must not repeat its parent.
    return pthread_atfork(nullptr, nullptr, start);
  }();
  return __atomic_fetch_add(&next, 1, __ATOMIC_RELAXED);
}

}  // namespace detail
}  // namespace dtypekit

#endif  // DTYPEKIT_FRESH_SEED_HPP_
