// Whichever allocation fails, a call says so or does without, and the next one works.
#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

#include "c/calls.hpp"

namespace {

// Allocations fail when this counts down to 0, in any thread.
std::atomic<std::int64_t> allocations_until_failure = -1;

void* Allocate(std::size_t size_bytes, std::size_t alignment) {
  void* memory = nullptr;
  if (--allocations_until_failure == 0 || posix_memalign(&memory, alignment, size_bytes) != 0)
    throw std::bad_alloc();
  return memory;
}

}  // namespace

// The library must see these, and the other forms of `new` and `delete` call them.
#pragma GCC visibility push(default)
void* operator new(std::size_t size) { return Allocate(size, alignof(std::max_align_t)); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return Allocate(size, std::max(static_cast<std::size_t>(alignment), sizeof(void*)));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
#pragma GCC visibility pop

namespace dtypekit::test {
namespace {

// A forked child starts a pool of its own.
TEST_CASE("each allocation of a new thread pool fails in turn") {
  const Call call = Calls(2).front();
  for (std::int64_t count = 1;; ++count) {
    constexpr int kPastTheLast = 2;
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      allocations_until_failure = count;
      const dtk_status status = call.run();
      if (status != DTK_SUCCESS && status != DTK_OUT_OF_MEMORY) _exit(1);
      _exit(allocations_until_failure > 0 ? kPastTheLast : 0);
    }
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == kPastTheLast) break;
    REQUIRE_MESSAGE(status == 0, "allocation ", count);
  }
}

TEST_CASE("each allocation fails in turn" * doctest::timeout(300)) {
  int num_failures = 0;
  for (const Call& call : Calls(2)) {
    // The first run meets what is allocated once and then kept.
    std::vector<std::vector<std::uint8_t>> results;
    for (std::int64_t count = 1;; ++count) {
      INFO(call.name, ", allocation ", count);
      std::ranges::fill(Results(), 0);
      allocations_until_failure = count;
      const dtk_status status = call.run();
      const bool has_failed = allocations_until_failure.exchange(-1) <= 0;
      REQUIRE((status == DTK_SUCCESS || (has_failed && status == DTK_OUT_OF_MEMORY)));
      if (status == DTK_SUCCESS && (results.empty() || results[0] != Results()))
        results.push_back(Results());
      if (!has_failed) break;
      ++num_failures;
    }
    std::ranges::fill(Results(), 0);
    REQUIRE(call.run() == DTK_SUCCESS);
    CHECK_MESSAGE((results.size() == 1 && results[0] == Results()), call.name);
  }
  CHECK(num_failures > 100);
}

}  // namespace
}  // namespace dtypekit::test
