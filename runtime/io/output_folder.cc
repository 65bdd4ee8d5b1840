#include "io/output_folder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "common/exception.hpp"
#include "io/output_file.hpp"

namespace dtypekit::io {
namespace {

namespace fs = std::filesystem;

// Inside a target that exists. The name is fixed, so that of two runs only one can make it.
constexpr const char* kClaim = ".dtypekit-output";

Error NotEmpty(const std::string& folder, const std::string& entry) {
  if (entry == kClaim) {
    return Error(
        "{}: the folder is not empty: another run is writing there, or one was killed "
        "and left {}; name a new or empty folder",
        folder, entry);
  }
  return Error("{}: the folder is not empty: it holds {}; name a new or empty folder", folder,
               entry);
}

}  // namespace

fs::path Resolved(const fs::path& path) {
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path));
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

OutputFolder::OutputFolder(std::string path)
    : name_(std::move(path)),
      target_(Resolved(name_)),
      exists_(fs::exists(fs::symlink_status(target_))) {
  if (exists_ && !fs::is_directory(target_)) {
    throw Error("{}: this is a file, and a folder converts to a folder", name_);
  }
  if (!fs::is_directory(target_.parent_path())) {
    throw Error("{}: there is no folder {}", name_, target_.parent_path().string());
  }
  if (exists_) CheckIsEmpty();
}

void OutputFolder::CheckIsEmpty() const {
  for (const fs::directory_entry& entry : fs::directory_iterator(target_)) {
    if (entry.path() != hidden_) throw NotEmpty(name_, entry.path().filename());
  }
}

void OutputFolder::Open(const fs::path& source) {
  const HeldSignals held;
  std::string hidden = exists_ ? target_ / kClaim : target_.parent_path() / ".dtypekit-XXXXXX";
  if (exists_ ? mkdir(hidden.c_str(), 0700) != 0 : mkdtemp(hidden.data()) == nullptr) {
    throw errno == EEXIST ? NotEmpty(name_, kClaim) : SystemError(name_, "create a folder");
  }
  hidden_ = hidden;
  temporaries_.Add(hidden);
  if (exists_) CheckIsEmpty();  // another run may have come and gone
  AddFolder("", source);
}

void OutputFolder::AddFolder(const std::string& name, const fs::path& source) {
  const auto mode = static_cast<mode_t>(fs::status(source).permissions());
  const std::string& path = folders_.emplace_back(AddFile(name));
  if (mkdir(path.c_str(), (mode & 0077) | 0700) != 0) {
    throw SystemError((fs::path(name_) / name).string(), "create");
  }
}

std::string OutputFolder::AddFile(const std::string& name) {
  if (!name.empty() && name.find('/') == std::string::npos) top_entries_.push_back(name);
  std::string path = Staged() / name;
  temporaries_.Add(path);
  return path;
}

void OutputFolder::Commit() {
  for (const std::string& folder : folders_) SyncFolder(folder, name_);
  const HeldSignals held;
  if (exists_) {
    MoveEntriesUp();
  } else if (std::rename(Staged().c_str(), target_.c_str()) != 0) {
    // Another run was first: a rename replaces no folder that holds anything.
    if (errno == ENOTEMPTY || errno == EEXIST) CheckIsEmpty();
    throw SystemError(name_, "create");
  }
  SyncFolder(hidden_.parent_path(), name_);
}

void OutputFolder::MoveEntriesUp() {
  CheckIsEmpty();
  const auto move = [](const fs::path& from, const fs::path& to, const std::string& name) {
    return std::rename((from / name).c_str(), (to / name).c_str()) == 0;
  };
  for (std::size_t done = 0; done < top_entries_.size(); ++done) {
    if (move(Staged(), target_, top_entries_[done])) continue;
    const int cause = errno;
    while (done-- > 0) move(target_, Staged(), top_entries_[done]);
    errno = cause;
    throw SystemError(name_, "write");
  }
}

}  // namespace dtypekit::io
