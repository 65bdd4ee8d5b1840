// How many threads can run at once.
#ifndef DTYPEKIT_COMMON_CORES_HPP_
#define DTYPEKIT_COMMON_CORES_HPP_

#ifdef __linux__
#include <sched.h>
#endif

#include <algorithm>
#include <thread>

namespace dtypekit::internal {

// Those that this thread may use, which in a container or under taskset are fewer than all.
inline unsigned AvailableCores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(std::thread::hardware_concurrency(), 1U);
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_COMMON_CORES_HPP_
