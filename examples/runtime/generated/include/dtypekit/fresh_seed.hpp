// Seeds for stochastic rounding where the caller gives none. Needs no library.
#ifndef DTYPEKIT_FRESH_SEED_HPP_
#define DTYPEKIT_FRESH_SEED_HPP_

#include <cstdint>

#ifdef _WIN32
extern "C" int __cdecl rand_s(unsigned* value);  // <stdlib.h> declares it only on request
#else
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#endif

namespace dtypekit {

// In the place of a seed: each call draws a fresh one. Any other number, 0 included, is a seed.
inline constexpr std::uint64_t kFreshSeed = 0xF4E5'C0DE'5EED'A11D;

namespace detail {

// Another one at each call, in any thread or process. The noise is a hash of its seed, so it is
// enough to count from a random start. <random> and <atomic> would slow users' builds.
inline std::uint64_t DrawSeed() {
  static std::uint64_t next = 0;
  [[maybe_unused]] static const int started = [] {
#ifdef _WIN32
    unsigned halves[2] = {};
    for (unsigned& half : halves) rand_s(&half);
    next = std::uint64_t{halves[1]} << 32 | halves[0];
    return 0;
#else
#if defined(__ANDROID__) || defined(__APPLE__)
    const auto start = [] { arc4random_buf(&next, sizeof next); };
#else
    const auto start = [] { [[maybe_unused]] const int failed = getentropy(&next, sizeof next); };
#endif
    start();
    // A forked child, such as a data loader's worker, must not repeat its parent.
    return pthread_atfork(nullptr, nullptr, start);
#endif
  }();
  return __atomic_fetch_add(&next, 1, __ATOMIC_RELAXED);
}

}  // namespace detail
}  // namespace dtypekit

#endif  // DTYPEKIT_FRESH_SEED_HPP_
