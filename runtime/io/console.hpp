// All text for the user passes through here. Control characters are escaped, and text that nobody
// reads is dropped, since a closed descriptor or pipe says nothing about whether the work is good.
#ifndef DTYPEKIT_IO_CONSOLE_HPP_
#define DTYPEKIT_IO_CONSOLE_HPP_

#include <fmt/format.h>

#include <string_view>
#include <utility>

namespace dtypekit::io {

enum class Console { kOutput, kError };

// Call it first. A file opened later could otherwise get the number of a closed standard
// descriptor, and with it the messages. Reading and writing them still fails.
void ReserveStandardDescriptors();

// Throws an Error if standard output has a reader but cannot take the text, as on a full disk.
void Show(Console console, std::string_view text);

template <typename... Args>
void Print(fmt::format_string<Args...> format, Args&&... args) {
  Show(Console::kOutput, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void PrintError(fmt::format_string<Args...> format, Args&&... args) {
  Show(Console::kError, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace dtypekit::io

#endif  // DTYPEKIT_IO_CONSOLE_HPP_
