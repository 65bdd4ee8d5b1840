#include "checkpoint/model/model.hpp"

#include <algorithm>
#include <cstdio>
#include <set>

#include "checkpoint/gguf/open.hpp"
#include "checkpoint/layouts/hints.hpp"
#include "common/exception.hpp"

namespace dtypekit::checkpoint {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kShardSuffix = ".safetensors";
constexpr std::string_view kIndexSuffix = ".safetensors.index.json";
constexpr const char* kUsualShard = "model.safetensors";
constexpr const char* kUsualIndex = "model.safetensors.index.json";
constexpr std::size_t kMaxFolderEntries = 100'000;

// STEM-00001-of-00002.safetensors
struct ShardName {
  std::string stem;
  unsigned number = 0;
  unsigned count = 0;  // 0 if the name has no numbers
};

ShardName SplitShardName(const std::string& name) {
  const std::string stem = name.substr(0, name.rfind(kShardSuffix));
  const std::size_t of = stem.rfind("-of-");
  const std::size_t dash = of != std::string::npos && of > 0 ? stem.rfind('-', of - 1) : of;
  ShardName parts{stem.substr(0, dash)};
  char more = 0;
  const bool numbered =
      dash != std::string::npos &&
      // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): nine digits always fit
      std::sscanf(&stem[dash], "-%9u-of-%9u%c", &parts.number, &parts.count, &more) == 2;
  return numbered ? parts : ShardName{stem};
}

// A link that leads nowhere counts, so that opening it gives the reason.
bool IsPresent(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

std::set<std::string> NamesIn(const fs::path& folder, std::string_view suffix = "") {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) throw Error("{}: cannot list: {}", folder.string(), error.message());
  std::set<std::string> names;
  for (const fs::directory_entry& entry : entries) {
    std::string name = entry.path().filename();
    // macOS leaves a "._NAME" beside each file on other systems' disks.
    if (suffix.empty() || (name.ends_with(suffix) && !name.starts_with("._"))) {
      names.insert(std::move(name));
    }
  }
  return names;
}

void AddShard(Model& model, std::string name, const fs::path& path) {
  const io::InputFile& file = model.Open(path);
  io::SafetensorsHeader header = io::ReadSafetensorsHeader(file);
  model.Add({std::move(name), &file, std::move(header.tensors), std::move(header.metadata)});
}

// The name as ListFolder spells it. Links may still lead out, as those of a download cache do.
std::string CheckedShardName(const std::string& name, const Model& model) {
  const fs::path path(name);
  if (path.is_absolute() || std::find(path.begin(), path.end(), "..") != path.end()) {
    throw Error("{}: the shard path {} leaves the model's folder", model.index->path, Quoted(name));
  }
  if (Contains(name, {"\0", 1}) || !fs::exists(model.path / path)) {
    throw Error("{}: the shard {} is missing", model.index->path, Quoted(name));
  }
  return path.lexically_normal();
}

void OpenIndexed(Model& model, const std::string& index_name) {
  model.index = ReadJsonText(model.Open(model.path / index_name));
  const WeightMap weights = TakeWeightMap(*model.index);
  std::set<std::string> spellings;
  for (const auto& entry : weights) spellings.insert(entry.second);
  std::set<std::string> names;
  for (const std::string& spelling : spellings) names.insert(CheckedShardName(spelling, model));
  if (!names.contains(kUsualShard) && IsPresent(model.path / kUsualShard)) {
    throw Error("{}: both {} and the shards of {} are here, and loaders differ on which they take",
                model.path.string(), kUsualShard, index_name);
  }
  for (const std::string& name : names) AddShard(model, name, model.path / name);
  for (const auto& [tensor, shard] : weights) {
    if (model.Find(tensor) == nullptr) {
      throw Error("{}: tensor {} is missing from the shard {}", model.index->path, Quoted(tensor),
                  Quoted(shard));
    }
  }
}

void OpenUnindexed(Model& model) {
  std::set<std::string> names = NamesIn(model.path, kShardSuffix);
  if (names.contains(kUsualShard)) names = {kUsualShard};
  if (names.empty()) {
    throw Error(
        "{}: there is no .safetensors file here, and no .gguf file; if subfolders have them, name "
        "one",
        model.path.string());
  }
  std::map<std::string, unsigned> num_found;
  for (const std::string& name : names) ++num_found[SplitShardName(name).stem];
  for (const std::string& name : names) {
    const ShardName parts = SplitShardName(name);
    if (num_found[parts.stem] < parts.count) {
      throw Error("{}: a shard is missing; {} is one of {}, and there are {}", model.path.string(),
                  name, parts.count, num_found[parts.stem]);
    }
    AddShard(model, name, model.path / name);
  }
}

void ReadConfigs(Model& model, const fs::path& folder, const LayoutTable& table) {
  std::optional<Quantization>& quantization = model.config.quantization;
  if (IsPresent(folder / kConfigName)) {
    model.config_text = ReadJsonText(model.Open(folder / kConfigName));
    model.config = ParseConfig(*model.config_text);
  }
  // It describes only the shards of that name.
  if (CheckpointStem(model.shards.front().name) == "consolidated" &&
      IsPresent(folder / kParamsName)) {
    JsonText params = ReadJsonText(model.Open(folder / kParamsName));
    if (Config config = ParseConfig(params); config.quantization) {
      model.params_text = std::move(params);
      quantization = std::move(config.quantization);
    }
  }
  for (const Method& method : table.methods()) {
    for (const std::string& name : method.files) {
      if (quantization || !IsPresent(folder / name)) continue;
      const JsonText text = ReadJsonText(model.Open(folder / name));
      // Other programs write files of such names too.
      Quantization found = {text.path, ParseSettings(text)};
      if (!MethodName(found, table).empty()) quantization = std::move(found);
    }
  }
}

void OpenFolder(Model& model, const LayoutTable& table) {
  const std::set<std::string> indexes = NamesIn(model.path, kIndexSuffix);
  if (indexes.size() > 1 && !indexes.contains(kUsualIndex)) {
    throw Error("{}: there are several indexes, and none is {}", model.path.string(), kUsualIndex);
  }
  if (indexes.empty()) {
    OpenUnindexed(model);
  } else {
    OpenIndexed(model, indexes.contains(kUsualIndex) ? kUsualIndex : *indexes.begin());
  }
  ReadConfigs(model, model.path, table);
}

void OpenLoneFile(Model& model, const LayoutTable& table) {
  AddShard(model, model.path.filename(), model.path);
  // A config nearby may be another file's, so it is only asked about what could be codes.
  const auto may_be_codes = [](const auto& entry) {
    const DType dtype = entry.second->dtype;
    return WidthBits(dtype) <= 8 ? dtype != DType::kBool
                                 : dtype == DType::kInt32 || dtype == DType::kUint32;
  };
  if (std::ranges::any_of(model.tensors, may_be_codes))
    ReadConfigs(model, model.path.parent_path(), table);
  model.config_text.reset();
  model.params_text.reset();
}

void List(const fs::path& root, const fs::path& folder, std::vector<fs::path>& ancestors,
          std::vector<FolderEntry>& entries) {
  const fs::path real = fs::canonical(root / folder);
  if (std::ranges::find(ancestors, real) != ancestors.end()) {
    throw Error("{}: this link leads to a folder that contains it", (root / folder).string());
  }
  ancestors.push_back(real);
  for (const std::string& name : NamesIn(root / folder)) {
    if (IsOneOf(name, {".git", ".cache"})) continue;
    if (entries.size() == kMaxFolderEntries) {
      throw Error("{}: more than {} files", root.string(), kMaxFolderEntries);
    }
    if (fs::is_directory(root / folder / name)) {
      entries.push_back({folder / name, true, 0});
      List(root, folder / name, ancestors, entries);
    } else {
      entries.push_back({folder / name, false, io::InputFile(root / folder / name).SizeBytes()});
    }
  }
  ancestors.pop_back();
}

}  // namespace

const io::InputFile& Model::Open(const fs::path& file) {
  return *files.emplace_back(std::make_unique<io::InputFile>(file));
}

void Model::Add(Shard shard) {
  for (const Tensor& tensor : shards.emplace_back(std::move(shard)).tensors) {
    const auto [other, is_new] = tensors.emplace(tensor.name, &tensor);
    if (!is_new) {
      throw Error("{}: duplicate name; it is in {} too", tensor.Place(),
                  other->second->file->Name());
    }
  }
}

const Tensor* Model::Find(std::string_view name) const {
  const auto found = tensors.find(name);
  return found != tensors.end() ? found->second : nullptr;
}

void Model::CheckUnchanged() const {
  for (const auto& file : files) file->CheckUnchanged();
}

Model OpenModel(const fs::path& path, const LayoutTable& table) {
  if (std::optional<Model> model = gguf::Open(path)) return *std::move(model);
  Model model;
  model.path = path;
  std::error_code ignored;  // opening it as a file gives the reason
  model.is_folder = fs::is_directory(path, ignored);
  model.is_folder ? OpenFolder(model, table) : OpenLoneFile(model, table);
  // A file that was quantized without a config.json describes itself.
  const Shard& first = model.shards.front();
  if (!model.config_text && first.metadata && first.metadata->contains(kQuantizationKey)) {
    const JsonText text = {first.file->Name() + ": " + kQuantizationKey,
                           first.metadata->at(kQuantizationKey)};
    model.config.quantization = {text.path, ParseSettings(text)};
  }
  return model;
}

std::vector<FolderEntry> ListFolder(const Model& model) {
  std::vector<fs::path> ancestors;
  std::vector<FolderEntry> entries;
  if (model.is_folder) List(model.path, {}, ancestors, entries);
  return entries;
}

std::string CheckpointStem(const std::string& file_name) {
  const bool is_part = file_name.ends_with(kShardSuffix) || file_name.ends_with(kIndexSuffix);
  return is_part ? SplitShardName(file_name).stem : "";
}

}  // namespace dtypekit::checkpoint
