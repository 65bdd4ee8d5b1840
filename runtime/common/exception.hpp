// How work on files stops. No public function lets it out.
#ifndef DTYPEKIT_COMMON_EXCEPTION_HPP_
#define DTYPEKIT_COMMON_EXCEPTION_HPP_

#include <fmt/format.h>

#include <cerrno>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <utility>

#include "dtypekit/enums.hpp"
#include "dtypekit/error.hpp"

namespace dtypekit {

// The input or the usage is unusable.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}

  // What a public function returns for it.
  Status status() const { return status_; }
  Error With(Status status) && {
    status_ = status;
    return *this;
  }

 private:
  Status status_ = Status::kInvalidArgument;
};

// For a system call that has just failed.
inline Error SystemError(std::string_view name, std::string_view action) {
  return Error("{}: cannot {}: {}", name, action, std::generic_category().message(errno))
      .With(Status::kIoError);
}

// For a call into the library.
inline void Check(Status status) {
  if (status != Status::kSuccess) throw Error("{}", LastError()).With(status);
}

}  // namespace dtypekit

#endif  // DTYPEKIT_COMMON_EXCEPTION_HPP_
