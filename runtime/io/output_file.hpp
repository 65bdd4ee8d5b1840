// A file that appears whole or not at all.
#ifndef DTYPEKIT_IO_OUTPUT_FILE_HPP_
#define DTYPEKIT_IO_OUTPUT_FILE_HPP_

#include <sys/stat.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "io/temporary.hpp"

namespace dtypekit::io {

// Whether `path` names the file that `file` describes.
bool IsSameFile(const std::string& path, const struct stat& file);

// Waits until the names in a folder are on the disk. An Error calls the folder `name`.
void SyncFolder(const std::string& path, const std::string& name);

// Writes a temporary file beside the target, which Commit renames. Destruction without Commit, or
// a signal that ends the program, removes it. A symbolic link is followed, and a replaced file's
// owner and permissions are kept. Pipes, devices and "-" cannot be replaced, so they are streams:
// written directly. Every failure throws an Error that names the file.
class OutputFile {
 public:
  // A new file is no more widely readable than `source`, the file that its data comes from.
  OutputFile(const std::string& path, const struct stat& source);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  const std::string& Name() const { return name_; }
  // What messages call it from now on.
  void SetName(std::string name) { name_ = std::move(name); }
  bool IsStream() const { return target_.empty(); }
  bool IsStandardOutput() const;

  void Write(const void* data, std::size_t size_bytes);
  // Thread-safe. Not for streams.
  void WriteAt(std::uint64_t offset, const void* data, std::size_t size_bytes);
  // Makes it so many zeros, and claims the space where the file system can, so that a full disk
  // shows early.
  void Resize(std::uint64_t size_bytes);
  // The data reach the disk before they take the name, and the name before this returns.
  void Commit();

 private:
  void OpenTemporary(const struct stat& source);
  void CountWritten(std::size_t size_bytes);

  std::string name_;
  std::string target_;
  std::string temporary_;
  int descriptor_ = -1;
  std::atomic<std::uint64_t> written_bytes_ = 0;
  Temporaries temporaries_;
};

}  // namespace dtypekit::io

#endif  // DTYPEKIT_IO_OUTPUT_FILE_HPP_
