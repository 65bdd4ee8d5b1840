// A block's threads as fibers. They switch with longjmp, since swapcontext makes a system call.
#include <ucontext.h>

#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "cuda/simulator/simulator.hpp"

namespace simulator {
namespace {

constexpr unsigned kWarp = 32;
constexpr unsigned kMaxThreads = 1024;

struct Fiber {
  std::vector<char> stack;
  ucontext_t start;
  std::jmp_buf resume;
  bool is_done;
};

struct Barrier {
  unsigned num_waiting = 0;
  unsigned round = 0;
};

Fiber fibers[kMaxThreads];
std::jmp_buf scheduler;
const Work* thread_work = nullptr;
bool has_progress = false;
Barrier block_barrier;
Barrier warp_barriers[kMaxThreads / kWarp];

void Yield() {
  if (_setjmp(fibers[threadIdx.x].resume) == 0) _longjmp(scheduler, 1);
}

void RunThreadsForever() {
  for (;;) {
    (*thread_work)();
    has_progress = fibers[threadIdx.x].is_done = true;
    Yield();
  }
}

void Resume() {
  if (_setjmp(scheduler) != 0) return;
  Fiber& fiber = fibers[threadIdx.x];
  if (!fiber.stack.empty()) _longjmp(fiber.resume, 1);
  // The odd length spreads the stacks over the cache's sets.
  fiber.stack.resize((std::size_t{1} << 16) + 1088);
  getcontext(&fiber.start);
  fiber.start.uc_stack = {
      .ss_sp = fiber.stack.data(), .ss_flags = 0, .ss_size = fiber.stack.size()};
  makecontext(&fiber.start, RunThreadsForever, 0);
  setcontext(&fiber.start);
}

void Meet(Barrier& barrier, unsigned num_threads) {
  const unsigned round = barrier.round;
  has_progress = true;
  if (++barrier.num_waiting == num_threads) barrier = {0, round + 1};
  while (barrier.round == round) Yield();
}

}  // namespace

void Die(const char* why) {
  std::fprintf(stderr, "the GPU simulator stops: %s\n", why);
  std::abort();
}

void RunGrid(unsigned num_blocks, unsigned num_threads, const Work& thread) {
  // No result may depend on the order, so it changes with each launch.
  static unsigned num_launches = 0;
  const bool backwards = ++num_launches % 3 != 0;
  thread_work = &thread;
  gridDim.x = num_blocks;
  blockDim.x = num_threads;
  for (unsigned block = 0; block < num_blocks; ++block) {
    blockIdx.x = backwards ? num_blocks - 1 - block : block;
    for (unsigned i = 0; i < num_threads; ++i) fibers[i].is_done = false;
    for (unsigned num_left = num_threads; num_left > 0;) {
      has_progress = false;
      for (unsigned i = 0; i < num_threads; ++i) {
        threadIdx.x = backwards ? num_threads - 1 - i : i;
        if (fibers[threadIdx.x].is_done) continue;
        Resume();
        num_left -= fibers[threadIdx.x].is_done ? 1 : 0;
      }
      if (!has_progress) Die("some threads wait at a barrier or shuffle that others never reach");
    }
  }
}

void SyncThreads() { Meet(block_barrier, blockDim.x); }

std::uint64_t ShuffleXor(std::uint64_t value, int distance) {
  // A thread may be one shuffle ahead of another.
  static std::uint64_t offers[2][kMaxThreads];
  Barrier& barrier = warp_barriers[threadIdx.x / kWarp];
  std::uint64_t* const offer = offers[barrier.round % 2];
  offer[threadIdx.x] = value;
  Meet(barrier, kWarp);
  return offer[threadIdx.x ^ distance];
}

}  // namespace simulator
