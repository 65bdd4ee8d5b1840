#include "io/input_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <thread>
#include <tuple>
#include <utility>

#include "common/exception.hpp"

namespace dtypekit::io {
namespace {

// A file's times move in ticks of a few milliseconds, so a second write within the tick of the
// last one would not show. Once that tick is over, every write does.
void WaitOutTick(const struct stat& file) {
  const auto duration = [](const timespec& time) {
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  timespec tick = {};
  timespec now = {};
  clock_getres(CLOCK_REALTIME_COARSE, &tick);
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  if (std::chrono::abs(duration(now) - duration(file.st_ctim)) < duration(tick)) {
    std::this_thread::sleep_for(2 * duration(tick));
  }
}

}  // namespace

InputFile::InputFile(const std::string& path, Accept accept) : name_(path) {
  const bool only_regular = accept == Accept::kRegularFile;
  if (path == "-" && !only_regular) {
    name_ = "standard input";
    descriptor_ = dup(STDIN_FILENO);
  } else {
    // Without O_NONBLOCK, opening a pipe waits for a writer.
    descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC | (only_regular ? O_NONBLOCK : 0));
  }
  if (descriptor_ < 0 || fstat(descriptor_, &stat_) != 0) throw SystemError(name_, "open");
  if (only_regular && !S_ISREG(stat_.st_mode)) {
    close(descriptor_);
    throw Error("{}: not a regular file", name_);
  }
  // A file without a name, such as a fuzzer's, has no other writer to wait for.
  if (S_ISREG(stat_.st_mode) && stat_.st_nlink > 0) {
    // A store through a mapping moves the file's times only if its page is clean.
    fdatasync(descriptor_);
    WaitOutTick(stat_);
  }
  // Standard input may be a file that another program has begun to read.
  position_ = std::max<off_t>(0, lseek(descriptor_, 0, SEEK_CUR));
}

InputFile::~InputFile() {
  if (mapping_ != nullptr) munmap(mapping_, stat_.st_size);
  close(descriptor_);
}

void InputFile::CheckUnchanged() const {
  if (!S_ISREG(stat_.st_mode)) return;
  struct stat now = {};
  if (fstat(descriptor_, &now) != 0) throw SystemError(name_, "read");
  // A writer can set the modification time back, but not the time of the last change.
  const auto version = [](const struct stat& of) {
    return std::tuple(of.st_size, of.st_mtim.tv_sec, of.st_mtim.tv_nsec, of.st_ctim.tv_sec,
                      of.st_ctim.tv_nsec);
  };
  if (version(now) != version(stat_)) {
    throw Error("{}: the file changed while it was being read; try again when it is at rest",
                name_);
  }
}

void InputFile::ReadAt(std::uint64_t offset, void* buffer, std::size_t size_bytes) const {
  for (std::size_t done = 0; done < size_bytes;) {
    const ssize_t got =
        pread(descriptor_, static_cast<char*>(buffer) + done, size_bytes - done, offset + done);
    if (got == 0) throw Error("{}: the file was cut short while it was being read", name_);
    if (got < 0 && errno != EINTR) throw SystemError(name_, "read");
    done += std::max<ssize_t>(got, 0);
  }
}

std::string InputFile::ReadAt(std::uint64_t offset, std::size_t size_bytes) const {
  std::string bytes(size_bytes, '\0');
  ReadAt(offset, bytes.data(), size_bytes);
  return bytes;
}

void InputFile::RefuseLfsPointer() const {
  constexpr std::string_view kStart = "version https://git-lfs";
  if (SizeBytes() >= kStart.size() && ReadAt(0, kStart.size()) == kStart) {
    throw Error("{}: this is a Git LFS pointer, not the file itself; run `git lfs pull`", name_);
  }
}

std::optional<std::uint64_t> InputFile::Remaining() const {
  const std::uint64_t size = stat_.st_size;
  // Files such as those of /proc hold more than their size says.
  if (!S_ISREG(stat_.st_mode) || position_ + peeked_.size() > size) return std::nullopt;
  return size - position_;
}

std::string_view InputFile::Peek(std::size_t size_bytes) {
  if (const std::size_t had = peeked_.size(); had < size_bytes) {
    peeked_.resize(size_bytes);
    peeked_.resize(had + ReadDescriptor(peeked_.data() + had, size_bytes - had));
  }
  return std::string_view(peeked_).substr(0, size_bytes);
}

std::size_t InputFile::Read(void* buffer, std::size_t size_bytes) {
  char* const bytes = static_cast<char*>(buffer);
  std::size_t done = peeked_.copy(bytes, size_bytes);
  peeked_.erase(0, done);
  done += ReadDescriptor(bytes + done, size_bytes - done);
  position_ += done;
  return done;
}

const std::byte* InputFile::MapRemaining() {
  void* const mapping = mmap(nullptr, stat_.st_size, PROT_READ, MAP_PRIVATE, descriptor_, 0);
  if (mapping == MAP_FAILED) throw SystemError(name_, "map");
  mapping_ = mapping;
  peeked_.clear();
  lseek(descriptor_, stat_.st_size, SEEK_SET);
  return static_cast<const std::byte*>(mapping) + std::exchange(position_, stat_.st_size);
}

std::size_t InputFile::ReadDescriptor(char* buffer, std::size_t size_bytes) {
  std::size_t done = 0;
  while (done < size_bytes) {
    const ssize_t got = read(descriptor_, buffer + done, size_bytes - done);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw SystemError(name_, "read");
    done += std::max<ssize_t>(got, 0);
  }
  return done;
}

}  // namespace dtypekit::io
