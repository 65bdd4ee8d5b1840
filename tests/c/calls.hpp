// One call of each kind and shape, for the tests of what every call must withstand.
#ifndef DTYPEKIT_TESTS_C_CALLS_HPP_
#define DTYPEKIT_TESTS_C_CALLS_HPP_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "dtypekit/dtypekit.h"

namespace dtypekit::test {

struct Call {
  std::string name;
  // Allocates nothing itself. What it writes, but for reports, is in Results().
  std::function<dtk_status()> run;
};

// They are large enough to be shared among threads. Their input holds zeros, and values that
// overflow and underflow.
std::vector<Call> Calls(int num_threads, const char* target = nullptr);
std::vector<std::uint8_t>& Results();

}  // namespace dtypekit::test

#endif  // DTYPEKIT_TESTS_C_CALLS_HPP_
