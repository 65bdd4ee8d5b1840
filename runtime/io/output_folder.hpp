// A folder that is filled out of sight. No file that was there before is ever touched.
#ifndef DTYPEKIT_IO_OUTPUT_FOLDER_HPP_
#define DTYPEKIT_IO_OUTPUT_FOLDER_HPP_

#include <filesystem>
#include <string>
#include <vector>

#include "io/temporary.hpp"

namespace dtypekit::io {

// Absolute, without links and without a slash at the end.
std::filesystem::path Resolved(const std::filesystem::path& path);

// The files are made in a hidden folder, which destruction or a signal removes. For a new target
// that folder lies beside it and is renamed. An empty target may be a mount point or a shell's
// working directory, and so must stay: there the hidden folder lies inside, and its entries move
// up. Every failure throws an Error that names the folder.
class OutputFolder {
 public:
  // Only checks that `path` is new or an empty folder.
  explicit OutputFolder(std::string path);

  // Makes the hidden folder. A new folder is no more widely readable than its `source`.
  void Open(const std::filesystem::path& source);
  void AddFolder(const std::string& name, const std::filesystem::path& source);
  // Returns where to write it, through an OutputFile.
  std::string AddFile(const std::string& name);
  // In a target that exists, the entries appear in the order in which they were added.
  void Commit();

 private:
  void CheckIsEmpty() const;
  void MoveEntriesUp();
  std::filesystem::path Staged() const { return hidden_ / "new"; }

  std::string name_;
  std::filesystem::path target_;
  bool exists_;
  std::filesystem::path hidden_;
  std::vector<std::string> folders_;
  std::vector<std::string> top_entries_;
  Temporaries temporaries_;
};

}  // namespace dtypekit::io

#endif  // DTYPEKIT_IO_OUTPUT_FOLDER_HPP_
