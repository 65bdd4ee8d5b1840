// Turns exceptions into statuses at the library's boundary.
#ifndef DTYPEKIT_COMMON_GUARDED_HPP_
#define DTYPEKIT_COMMON_GUARDED_HPP_

#include <new>
#include <stdexcept>
#include <string>

#include "common/fail.hpp"

namespace dtypekit::internal {

// How the CUDA component fails, since it has no LastError() of its own.
struct GpuError : std::runtime_error {
  GpuError(Status why, const std::string& message) : std::runtime_error(message), status(why) {}

  Status status;
};

// No exception leaves the library, not even one from the host's parallel-for.
template <class Body>
Status Guarded(const Body& body) noexcept {
  try {
    return body();
  } catch (const GpuError& error) {
    return Fail(error.status, "{}", error.what());
  } catch (const std::bad_alloc&) {
    return Fail(Status::kOutOfMemory, "out of memory");
  } catch (const std::exception& error) {
    return Fail(Status::kRuntimeError, "{}", error.what());
  }
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_COMMON_GUARDED_HPP_
