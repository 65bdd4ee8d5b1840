// A file that is read from start to end or at any offset, or a pipe.
#ifndef DTYPEKIT_IO_INPUT_FILE_HPP_
#define DTYPEKIT_IO_INPUT_FILE_HPP_

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dtypekit::io {

// Every failure throws an Error that names the file.
class InputFile {
 public:
  enum class Accept {
    kRegularFile,
    kAnyStream,  // pipes and devices too, and "-" for standard input
  };

  explicit InputFile(const std::string& path, Accept accept = Accept::kRegularFile);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const std::string& Name() const { return name_; }
  // As it was when it was opened.
  const struct stat& Stat() const { return stat_; }
  std::uint64_t SizeBytes() const { return stat_.st_size; }

  // Throws if a regular file was written to or replaced since it was opened. What was read may
  // then be a mix of two versions, so call this after the last read and before using the result.
  void CheckUnchanged() const;

  // For a regular file. Thread-safe.
  void ReadAt(std::uint64_t offset, void* buffer, std::size_t size_bytes) const;
  std::string ReadAt(std::uint64_t offset, std::size_t size_bytes) const;
  // Throws if this is what Git leaves in place of a large file that it has not fetched.
  void RefuseLfsPointer() const;

  // The bytes not yet read in order. A pipe cannot tell.
  std::optional<std::uint64_t> Remaining() const;
  // The next bytes, which stay unread. Fewer only at the end.
  std::string_view Peek(std::size_t size_bytes);
  // Returns how many bytes it read: fewer than asked only at the end.
  std::size_t Read(void* buffer, std::size_t size_bytes);
  // Reads the rest by mapping it for as long as this object lives. Needs a known, non-zero size.
  // Touching a part that the file has lost since raises SIGBUS.
  const std::byte* MapRemaining();

 private:
  std::size_t ReadDescriptor(char* buffer, std::size_t size_bytes);

  std::string name_;
  int descriptor_ = -1;
  struct stat stat_ = {};
  std::uint64_t position_ = 0;
  std::string peeked_;
  void* mapping_ = nullptr;
};

}  // namespace dtypekit::io

#endif  // DTYPEKIT_IO_INPUT_FILE_HPP_
