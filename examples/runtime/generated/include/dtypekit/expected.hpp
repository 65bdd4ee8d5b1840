// The result of a header-only call that can fail. It needs no library, exceptions or allocation.
#ifndef DTYPEKIT_EXPECTED_HPP_
#define DTYPEKIT_EXPECTED_HPP_

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "dtypekit/dtype.hpp"
#include "dtypekit/enums.hpp"

namespace dtypekit {

// Why a call failed. The text is only put together when someone asks for it.
struct Failure {
  // What takes the place of a "{}" in the pattern.
  struct Argument {
    constexpr Argument() = default;
    constexpr Argument(const char* name) : text(name) {}
    constexpr Argument(DType dtype)
        : text(InfoOf(dtype) != nullptr ? InfoOf(dtype)->name : nullptr),
          number(static_cast<std::int32_t>(dtype)) {}

    const char* text = nullptr;
    std::int32_t number = 0;                      // shown if there is no text
    std::string (*spell)(const char*) = nullptr;  // if set, makes the text readable
  };

  Status status = Status::kSuccess;
  const char* pattern = "";
  Argument first = {};
  Argument second = {};

  std::string Message() const {
    std::string message = pattern;
    std::size_t at = 0;
    for (const Argument& argument : {first, second}) {
      at = message.find("{}", at);
      if (at == std::string::npos) break;
      std::string text =
          argument.text != nullptr ? argument.text : "id " + std::to_string(argument.number);
      if (argument.spell != nullptr) text = argument.spell(argument.text);
      message.replace(at, 2, text);
      at += text.size();
    }
    return message;
  }
};

template <class T>
class Expected;

// Success, or a Failure.
template <>
class [[nodiscard]] Expected<void> {
 public:
  constexpr Expected() = default;
  constexpr Expected(const Failure& failure) : failure_(failure) {}

  constexpr bool ok() const { return failure_.status == Status::kSuccess; }
  constexpr explicit operator bool() const { return ok(); }
  constexpr Status status() const { return failure_.status; }
  constexpr const Failure& failure() const { return failure_; }
  // Empty on success.
  std::string message() const { return failure_.Message(); }

 private:
  Failure failure_;
};

// A value, or a Failure. Reading the value of a failure stops the program.
template <class T>
class [[nodiscard]] Expected : public Expected<void> {
 public:
  constexpr Expected(T value) : value_(std::move(value)) {}
  constexpr Expected(const Failure& failure) : Expected<void>(failure) {}

  constexpr const T& value() const& {
    Require();
    return *value_;
  }
  constexpr T value() && {
    Require();
    return *std::move(value_);
  }
  constexpr T value_or(T fallback) const { return ok() ? *value_ : fallback; }
  constexpr const T& operator*() const& { return value(); }
  constexpr T operator*() && { return std::move(*this).value(); }
  constexpr const T* operator->() const { return &value(); }

 private:
  constexpr void Require() const {
#ifdef __CUDA_ARCH__
    if (!value_.has_value()) __trap();
#else
    if (!value_.has_value()) std::abort();
#endif
  }

  std::optional<T> value_;
};

}  // namespace dtypekit

#endif  // DTYPEKIT_EXPECTED_HPP_
