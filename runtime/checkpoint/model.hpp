// A .safetensors file or a model folder, opened and checked. No values are read.
#ifndef DTYPEKIT_CHECKPOINT_MODEL_HPP_
#define DTYPEKIT_CHECKPOINT_MODEL_HPP_

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checkpoint/config.hpp"
#include "io/safetensors.hpp"

namespace dtypekit::checkpoint {

using io::BytesOf, io::IsFloat, io::NameOf, io::WidthBits, io::Tensor, io::Metadata;

struct Shard {
  std::string name;  // within the folder
  const io::InputFile* file = nullptr;
  io::SafetensorsHeader header;
};

struct FolderEntry {
  std::string name;  // within the folder
  bool is_folder = false;
  std::uint64_t size_bytes = 0;
};

struct Model {
  std::filesystem::path path;
  bool is_folder = false;
  // All that was opened: the shards, the index and the configs.
  std::vector<std::unique_ptr<io::InputFile>> files;
  std::vector<Shard> shards;
  std::map<std::string_view, const Tensor*> tensors;
  std::optional<JsonText> index;  // without its weight_map
  std::optional<JsonText> config_text;
  // For a lone file that may hold codes, what its metadata or its folder says of quantization.
  Config config;

  const Tensor* Find(std::string_view name) const;
  // Throws an Error if one of its files has changed since it was opened.
  void CheckUnchanged() const;
};

// Follows symbolic links. Throws an Error for anything that is missing, damaged or ambiguous.
Model OpenModel(const std::filesystem::path& path);

// All that lies in and under the model's folder, each folder before its contents. The records of
// Git and of downloads are left out: they would describe the old weights.
std::vector<FolderEntry> ListFolder(const Model& model);

// "model" for model.safetensors, model-00001-of-00002.safetensors and model.safetensors.index.json.
// Empty for a file of any other kind.
std::string CheckpointStem(const std::string& file_name);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_MODEL_HPP_
