// What a call leaves of its caller's thread: the floating-point flags, and room on the stack.
#include <doctest/doctest.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>

#include "c/calls.hpp"

namespace dtypekit::test {
namespace {

TEST_CASE("no call raises a floating-point flag, or traps") {
  for (std::size_t i = 0; dtk_target_name(i + 1) != nullptr; ++i) {
    for (const Call& call : Calls(1, dtk_target_name(i))) {
      std::feclearexcept(FE_ALL_EXCEPT);
      feenableexcept(FE_ALL_EXCEPT);
      const dtk_status status = call.run();
      const int raised = std::fetestexcept(FE_ALL_EXCEPT);
      fedisableexcept(FE_ALL_EXCEPT);
      INFO(call.name, " on ", std::string(dtk_target_name(i)));
      CHECK((status == DTK_SUCCESS && raised == 0));
    }
  }
}

TEST_CASE("every call runs on a stack of 48 KiB") {
  pthread_attr_t attributes;
  REQUIRE(pthread_attr_init(&attributes) == 0);
  REQUIRE(pthread_attr_setstacksize(&attributes,
                                    std::max(48L << 10, sysconf(_SC_THREAD_STACK_MIN))) == 0);
  // A large frame must not step over it.
  REQUIRE(pthread_attr_setguardsize(&attributes, 1 << 20) == 0);
  for (std::size_t i = 0; dtk_target_name(i + 1) != nullptr; ++i) {
    for (Call& call : Calls(1, dtk_target_name(i))) {
      const auto run = [](void* given) {
        return static_cast<Call*>(given)->run() == DTK_SUCCESS ? given : nullptr;
      };
      pthread_t thread{};
      void* result = nullptr;
      REQUIRE(pthread_create(&thread, &attributes, run, &call) == 0);
      REQUIRE(pthread_join(thread, &result) == 0);
      CHECK_MESSAGE(result != nullptr, call.name);
    }
  }
  pthread_attr_destroy(&attributes);
}

}  // namespace
}  // namespace dtypekit::test
