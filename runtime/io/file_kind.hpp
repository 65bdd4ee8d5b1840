// Tells the well-known kinds of file, so that none is read or written as another.
#ifndef DTYPEKIT_IO_FILE_KIND_HPP_
#define DTYPEKIT_IO_FILE_KIND_HPP_

#include <cstddef>
#include <string>
#include <string_view>

namespace dtypekit::io {

// The name's extension in lower case, such as ".onnx", if that promises a format. Otherwise empty:
// ".bin" is for anything, and "Llama-3.1-8B" has no extension at all.
std::string KnownExtension(const std::string& path);

// How much of a file KindByContent looks at.
inline constexpr std::size_t kSignatureBytes = 1024;
// Such as "a tar archive", for the file that begins with `start`. Empty if it is none that is
// known.
std::string_view KindByContent(std::string_view start);

}  // namespace dtypekit::io

#endif  // DTYPEKIT_IO_FILE_KIND_HPP_
