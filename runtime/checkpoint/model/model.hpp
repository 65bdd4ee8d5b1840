// A .safetensors file, a model folder or a GGUF model, opened and checked. No values are read.
#ifndef DTYPEKIT_CHECKPOINT_MODEL_MODEL_HPP_
#define DTYPEKIT_CHECKPOINT_MODEL_MODEL_HPP_

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checkpoint/model/config.hpp"
#include "io/gguf.hpp"
#include "io/safetensors.hpp"

namespace dtypekit::checkpoint {

struct Shard {
  std::string name;  // within the folder
  const io::InputFile* file = nullptr;
  std::vector<Tensor> tensors = {};  // by offset
  io::Metadata metadata = {};
  std::optional<io::GgufMetadata> gguf = {};  // in a GGUF file, which has no `metadata`
};

struct FolderEntry {
  std::string name;  // within the folder
  bool is_folder = false;
  std::uint64_t size_bytes = 0;
};

struct Model {
  std::filesystem::path path;
  bool is_folder = false;  // never for GGUF, where `path` is one of the files
  // All that was opened: the shards, the index and the configs.
  std::vector<std::unique_ptr<io::InputFile>> files;
  std::vector<Shard> shards;
  std::map<std::string_view, const Tensor*> tensors;
  std::optional<JsonText> index;  // without its weight_map
  std::optional<JsonText> config_text;
  std::optional<JsonText> params_text;  // only if it describes a quantization
  // For a lone file that may hold codes, what its metadata or its folder says of quantization.
  Config config;

  // Keeps it open, and in `files`.
  const io::InputFile& Open(const std::filesystem::path& file);
  // Throws an Error if another shard has one of its tensors' names.
  void Add(Shard shard);

  bool IsGguf() const { return !shards.empty() && shards.front().gguf; }
  const Tensor* Find(std::string_view name) const;
  // Throws an Error if one of its files has changed since it was opened.
  void CheckUnchanged() const;
};

// Follows symbolic links. Throws an Error for anything that is missing, damaged or ambiguous.
Model OpenModel(const std::filesystem::path& path, const LayoutTable& table);

// All that lies in and under the model's folder, each folder before its contents. The records of
// Git and of downloads are left out: they would describe the old weights.
std::vector<FolderEntry> ListFolder(const Model& model);

// "model" for model.safetensors, model-00001-of-00002.safetensors and model.safetensors.index.json.
// Empty for a file of any other kind.
std::string CheckpointStem(const std::string& file_name);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_MODEL_MODEL_HPP_
