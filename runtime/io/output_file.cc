#include "io/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "common/exception.hpp"

namespace dtypekit::io {
namespace {

namespace fs = std::filesystem;

// The disk is set to work this often, so that little is left to wait for at the end.
constexpr std::uint64_t kWritebackBytes = std::uint64_t{32} << 20;

// Some file systems cannot do it, and say so with EINVAL.
bool Sync(int descriptor) { return fsync(descriptor) == 0 || errno == EINVAL; }

// The regular file, present or not, that `path` leads to. Empty if it leads to a stream.
std::string ReplaceableTarget(const std::string& name) {
  struct stat status = {};
  if (stat(name.c_str(), &status) == 0) {
    if (!S_ISREG(status.st_mode)) return {};
  } else if (errno != ENOENT || name.empty()) {
    throw SystemError(name, "write");
  }
  fs::path path = fs::absolute(name);
  while (fs::is_symlink(path)) {
    const fs::path folder = fs::canonical(path.parent_path());
    // /dev/stdout and /dev/fd/N stand for a descriptor, even one that the shell opened on a file.
    if (folder.string().starts_with("/proc/")) return {};
    path = folder / fs::read_symlink(path);
  }
  return path;
}

bool IsSameFile(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

}  // namespace

bool IsSameFile(const std::string& path, const struct stat& file) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && IsSameFile(status, file);
}

void SyncFolder(const std::string& path, const std::string& name) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0 && errno == EACCES) return;  // one may be allowed to write there, not to read
  const bool is_synced = descriptor >= 0 && Sync(descriptor);
  if (descriptor >= 0) close(descriptor);
  if (!is_synced) throw SystemError(name, "write");
}

OutputFile::OutputFile(const std::string& path, const struct stat& source)
    : name_(path == "-" ? "standard output" : path),
      target_(path == "-" ? "" : ReplaceableTarget(path)) {
  if (!IsStream()) {
    OpenTemporary(source);
    return;
  }
  descriptor_ =
      path == "-" ? dup(STDOUT_FILENO) : open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (descriptor_ < 0) throw SystemError(name_, "write");
  if (isatty(descriptor_) != 0) throw Error("{} is a terminal; name a file or use a pipe", name_);
}

void OutputFile::OpenTemporary(const struct stat& source) {
  struct stat old = {};
  const bool replaces = stat(target_.c_str(), &old) == 0;
  // A rename would get past a read-only file's protection.
  if (replaces && access(target_.c_str(), W_OK) != 0) throw SystemError(name_, "write");

  const HeldSignals held;
  const fs::path folder = fs::path(target_).parent_path();
  // mkostemp takes no mode, and reading the umask would change it for the other threads.
  std::random_device random;
  temporary_ = folder / fmt::format(".dtypekit-{:08x}{:08x}", random(), random());
  mode_t mode = S_ISREG(source.st_mode) ? (source.st_mode & 0066) | 0600 : 0666;
  descriptor_ =
      open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : mode);
  if (descriptor_ < 0) throw SystemError(name_, "create a file in " + folder.string());
  temporaries_.Add(temporary_);
  if (!replaces) return;

  mode = old.st_mode & 0777;
  // Only root can keep another's ownership. If the group changes too, it gains no rights.
  if (fchown(descriptor_, old.st_uid, old.st_gid) != 0 &&
      fchown(descriptor_, static_cast<uid_t>(-1), old.st_gid) != 0) {
    mode &= ~S_IRWXG;
  }
  fchmod(descriptor_, mode);  // fails where the file system has no permissions
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool OutputFile::IsStandardOutput() const {
  struct stat ours = {};
  struct stat standard = {};
  return fstat(descriptor_, &ours) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
         IsSameFile(ours, standard);
}

void OutputFile::Write(const void* data, std::size_t size_bytes) {
  for (std::size_t done = 0; done < size_bytes;) {
    const ssize_t put =
        write(descriptor_, static_cast<const char*>(data) + done, size_bytes - done);
    if (put < 0 && errno != EINTR) throw SystemError(name_, "write");
    done += std::max<ssize_t>(put, 0);
  }
  CountWritten(size_bytes);
}

void OutputFile::WriteAt(std::uint64_t offset, const void* data, std::size_t size_bytes) {
  for (std::size_t done = 0; done < size_bytes;) {
    const ssize_t put = pwrite(descriptor_, static_cast<const char*>(data) + done,
                               size_bytes - done, offset + done);
    if (put < 0 && errno != EINTR) throw SystemError(name_, "write");
    done += std::max<ssize_t>(put, 0);
  }
  CountWritten(size_bytes);
}

void OutputFile::CountWritten(std::size_t size_bytes) {
  const std::uint64_t before = written_bytes_.fetch_add(size_bytes);
  if (!IsStream() && before / kWritebackBytes != (before + size_bytes) / kWritebackBytes) {
    sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);  // Commit reports any failure
  }
}

void OutputFile::Resize(std::uint64_t size_bytes) {
  if (fallocate(descriptor_, 0, 0, size_bytes) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
    throw SystemError(name_, "write");
  }
  if (ftruncate(descriptor_, size_bytes) != 0) throw SystemError(name_, "write");
}

void OutputFile::Commit() {
  if (!IsStream() && !Sync(descriptor_)) throw SystemError(name_, "write");
  if (close(std::exchange(descriptor_, -1)) != 0) throw SystemError(name_, "write");
  if (IsStream()) return;
  if (rename(temporary_.c_str(), target_.c_str()) != 0) throw SystemError(name_, "replace");
  temporaries_.Forget();
  SyncFolder(fs::path(target_).parent_path(), name_);
}

}  // namespace dtypekit::io
