#include "checkpoint/gguf/open.hpp"

#include <map>

#include "io/file_kind.hpp"

namespace dtypekit::checkpoint::gguf {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMaxParts = 0xFFFF;  // the keys are uint16

// A file of the folder's only model, or an empty path.
fs::path FindIn(const fs::path& folder) {
  std::map<std::string, std::string> by_model;
  std::error_code ignored;  // opening it as safetensors gives the reason
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (Contains(name, ".safetensors")) return {};
    // macOS leaves a "._NAME" beside each file on other systems' disks.
    if (io::KnownExtension(name) != ".gguf" || name.starts_with("._")) continue;
    const std::optional<std::string> stem = StemOfPart(name);
    // With the count, so that two sets of one stem are two models.
    std::string& first = by_model[stem ? *stem + name.substr(name.rfind("-of-")) : name];
    if (first.empty() || name < first) first = name;
  }
  if (by_model.size() > 1) {
    throw Error("{}: there are {} GGUF models here, such as {} and {}; name one", folder.string(),
                by_model.size(), Quoted(by_model.begin()->second),
                Quoted(by_model.rbegin()->second));
  }
  return by_model.empty() ? fs::path() : folder / by_model.begin()->second;
}

// Content decides for other names, since Ollama stores its models under their hashes.
bool IsMeantAsGguf(const fs::path& file) {
  return io::KnownExtension(file) == ".gguf" ||
         (!IsSafetensorsName(file) && io::IsGguf(io::InputFile(file)));
}

struct Place {
  std::uint64_t number = 0;
  std::uint64_t count = 1;
  bool operator==(const Place&) const = default;

  std::string Text() const {
    return count == 1 ? "a whole model" : fmt::format("part {} of {}", number + 1, count);
  }
};

// llama-gguf-split leaves a count of 0 in a file that it has merged.
Place PlaceOf(const io::GgufMetadata& metadata, const io::InputFile& file) {
  const Place place = {metadata.Count(kPartNumberKey).value_or(0),
                       metadata.Count(kPartCountKey).value_or(0)};
  if (place.count <= 1) return {};
  if (place.count > kMaxParts || place.number >= place.count) {
    throw Error("{}: it says that it is {}; the limit is {} parts, numbered from 1", file.Name(),
                place.Text(), kMaxParts);
  }
  return place;
}

void AddParts(Model& model, const fs::path& path, const io::InputFile& given,
              io::GgufHeader header) {
  const Place place = PlaceOf(header.metadata, given);
  const std::string name = path.filename();
  const std::string suffix = place.count == 1 ? "" : PartSuffix(place.number, place.count);
  if (!name.ends_with(suffix)) {
    throw Error(
        "{}: this is {}. Its name must end in {}, so that the others can be found beside it",
        given.Name(), place.Text(), suffix);
  }
  std::uint64_t header_bytes = 0;
  std::uint64_t num_entries = 0;
  for (std::uint64_t number = 0; number < place.count; ++number) {
    const bool is_given = number == place.number;
    const std::string part_name =
        is_given ? name
                 : name.substr(0, name.size() - suffix.size()) + PartSuffix(number, place.count);
    const fs::path part_path = path.parent_path() / part_name;
    if (!fs::exists(part_path)) {
      throw Error("{} is missing; put all {} parts of the model in one folder", part_path.string(),
                  place.count);
    }
    const io::InputFile& file = is_given ? given : model.Open(part_path);
    io::GgufHeader part = is_given ? std::exchange(header, {}) : io::ReadGgufHeader(file);
    if (const Place own = PlaceOf(part.metadata, file); own != Place{number, place.count}) {
      throw Error("{}: it says that it is {}, against its name; fetch the parts again", file.Name(),
                  own.Text());
    }
    header_bytes += part.size_bytes;
    num_entries += part.tensors.size() + part.metadata.entries.size();
    if (header_bytes > io::kMaxGgufHeaderBytes || num_entries > io::kMaxGgufEntries) {
      throw Error(
          "{}: the parts' headers are too large; the limit is {} bytes, and {} tensors and "
          "keys, in all",
          file.Name(), io::kMaxGgufHeaderBytes, io::kMaxGgufEntries);
    }
    model.Add({part_name, &file, std::move(part.tensors), {}, std::move(part.metadata)});
  }
}

}  // namespace

std::string PartSuffix(std::uint64_t number, std::uint64_t count) {
  return fmt::format("-{:05}-of-{:05}.gguf", number + 1, count);
}

bool IsSafetensorsName(const std::string& name) {
  return IsOneOf(io::KnownExtension(name), {".safetensors", ".sft"});
}

std::optional<std::string> StemOfPart(const std::string& file_name) {
  if (!MatchesWildcard(R"(*-?????-of-?????.gguf)", file_name)) return std::nullopt;
  return file_name.substr(0, file_name.size() - PartSuffix(0, 1).size());
}

std::optional<Model> Open(const fs::path& path) {
  std::error_code ignored;  // opening it as a file gives the reason
  Model model;
  model.path = fs::is_directory(path, ignored) ? FindIn(path) : path;
  if (model.path.empty() || !IsMeantAsGguf(model.path)) return std::nullopt;
  const io::InputFile& file = model.Open(model.path);
  AddParts(model, model.path, file, io::ReadGgufHeader(file));
  const Shard& first = model.shards.front();
  const std::optional<std::uint64_t> declared = first.gguf->Count(kTensorCountKey);
  if (model.shards.size() > 1 && declared && declared != model.tensors.size()) {
    throw Error("{}: the model has {} tensors, but its parts have {}; fetch the parts again",
                first.file->Name(), *declared, model.tensors.size());
  }
  return model;
}

}  // namespace dtypekit::checkpoint::gguf
