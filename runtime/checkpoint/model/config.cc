#include "checkpoint/model/config.hpp"

#include <algorithm>

#include "checkpoint/model/json.hpp"

namespace dtypekit::checkpoint {
namespace {

constexpr std::uint64_t kMaxJsonBytes = 100'000'000;
// No setting that matters lies beyond these, and each one repeats the keys above it.
constexpr std::size_t kMaxPathLength = 256;
constexpr std::size_t kMaxListItems = 64;
constexpr const char* kDTypeKeys[] = {"dtype", "torch_dtype"};
// The second is older compressed-tensors', and the third MLX's and Mistral's.
constexpr const char* kQuantizationKeys[] = {kQuantizationKey, "compression_config",
                                             "quantization"};

void Flatten(const Json& json, const std::string& path, Settings& settings) {
  if (json.is_null() || path.size() > kMaxPathLength) return;
  if (!json.is_structured()) {
    settings[path] = Spelling(json);
    return;
  }
  std::size_t count = 0;
  for (const auto& item : json.items()) {
    if (json.is_array() && ++count > kMaxListItems) return;
    Flatten(item.value(), path.empty() ? item.key() : path + '/' + item.key(), settings);
  }
}

Settings Flatten(const Json& json) {
  Settings settings;
  Flatten(json, "", settings);
  return settings;
}

// A model's own settings and those of its parts, such as text_config.
template <typename Visit>
void ForEachSection(Json& json, const Visit& visit) {
  visit(json);
  for (auto& [key, member] : json.get_ref<Json::object_t&>()) {
    const bool is_part = member.contains("model_type") ||
                         IsOneOf(key, {"text_config", "vision_config", "audio_config"});
    if (member.is_object() && is_part) ForEachSection(member, visit);
  }
}

// In place, and under each of its keys if the file repeats it.
void Replace(Json& section, std::string_view key, const Json& value) {
  for (auto& [name, member] : section.get_ref<Json::object_t&>()) {
    if (name == key) member = value;
  }
}

// In one pass, since the file may repeat a key any number of times.
void RemoveQuantization(Json& section, std::string_view but_for) {
  Json kept = Json::object();
  kept.get_ref<Json::object_t&>().reserve(section.size());
  for (auto& [key, member] : section.get_ref<Json::object_t&>()) {
    const bool is_quantization = std::ranges::count(kQuantizationKeys, key) != 0;
    if (is_quantization && member.is_object() && key != but_for) continue;
    Append(kept, key) = std::move(member);
  }
  section = std::move(kept);
}

// A scalar that starts with $ becomes the member of `values` that it names.
Json Fill(const schema::ConfigSpec& spec, const Json& values) {
  using enum schema::ConfigSpec::Type;
  if (spec.type == kScalar) {
    if (spec.text.starts_with('$') && values.contains(spec.text.substr(1))) {
      return Member(values, spec.text.substr(1));
    }
    const Json literal = Json::parse(spec.text, nullptr, /*allow_exceptions=*/false);
    return literal.is_primitive() && !literal.is_string() ? literal : Json(spec.text);
  }
  Json json = spec.type == kMap ? Json::object() : Json::array();
  for (const schema::ConfigSpec& child : spec.children) {
    (spec.type == kMap ? json[child.key] : json.emplace_back()) = Fill(child, values);
  }
  return json;
}

}  // namespace

JsonText ReadJsonText(const io::InputFile& file) {
  file.RefuseLfsPointer();
  if (file.SizeBytes() > kMaxJsonBytes) {
    throw Error("{}: too large; the limit is {} bytes", file.Name(), kMaxJsonBytes);
  }
  return {file.Name(), file.ReadAt(0, file.SizeBytes())};
}

Settings ParseSettings(const JsonText& source) { return Flatten(Parse(source)); }

Config ParseConfig(const JsonText& source) {
  Json json = Parse(source);
  Config config;
  config.model_type = Text(Member(json, "model_type"));
  config.is_multimodal = json.contains("vision_config") || json.contains("audio_config");
  config.settings = Flatten(json);
  ForEachSection(json, [&](const Json& section) {
    if (config.vocab_size == 0) config.vocab_size = Count(Member(section, "vocab_size"));
    for (const char* key : kDTypeKeys) {
      if (!config.dtype) config.dtype = DTypeFromName(Text(Member(section, key)));
    }
    for (const char* key : kQuantizationKeys) {
      const Json& value = Member(section, key);
      if (!config.quantization && value.is_object() && !value.empty()) {
        config.quantization = {source.path, Flatten(value)};
      }
    }
  });
  return config;
}

std::string ChangeConfig(const JsonText& config, const ConfigChanges& changes) {
  Json json = Parse(config);
  if (changes.dtype && !json.contains(kDTypeKeys[0]) && !json.contains(kDTypeKeys[1])) {
    for (const char* key : kDTypeKeys) json[key] = nullptr;
  }
  const bool describes = changes.quantization && !changes.quantization->empty();
  ForEachSection(json, [&](Json& section) {
    for (const char* key : kDTypeKeys) {
      if (changes.dtype) Replace(section, key, NameOf(*changes.dtype));
    }
    if (!changes.quantization) return;
    RemoveQuantization(section, describes && &section == &json ? kQuantizationKey : "");
  });
  if (describes) {
    json[kQuantizationKey] = nullptr;
    Replace(json, kQuantizationKey, Parse({kQuantizationKey, *changes.quantization}));
  }
  return Dump(json);
}

std::string DescribeQuantization(const std::vector<ModuleGroup>& groups,
                                 const std::vector<std::string>& ignore) {
  const CheckpointLayout& first = *groups.front().layout;
  const Method& method = *first.method;
  Json described = Json::object();
  for (const ModuleGroup& group : groups) {
    if (&group != groups.data() && (group.layout->method != &method || !method.mixed)) {
      throw Error("--to: no config can describe both {} and {}; choose one", first.Name(),
                  group.layout->Name());
    }
    const std::string key = fmt::format("group_{}", described.size());
    described[key] =
        Fill(*group.layout->spec->config, {{"targets", group.targets}, {"ignore", ignore}});
  }
  Json json = {{"quant_method", method.name}};
  Json values = described.front();
  if (!method.config) {
    json.update(values);
    return json.dump();
  }
  if (groups.size() > 1) values.update(Fill(*method.mixed, {}));
  values.update({{"groups", described}, {"ignore", ignore}});
  json.update(Fill(*method.config, values));
  return json.dump();
}

WeightMap TakeWeightMap(JsonText& index) {
  Json json = Parse(index);
  const Json& entries = Member(json, "weight_map");
  if (!entries.is_object() || entries.empty()) {
    throw Error("{}: there is no weight_map, or it is empty", index.path);
  }
  WeightMap weights;
  for (const auto& [name, shard] : entries.get_ref<const Json::object_t&>()) {
    if (!shard.is_string()) {
      throw Error("{}: the shard of {} is not a string", index.path, Quoted(name));
    }
    weights.insert_or_assign(weights.end(), name, Text(shard));
  }
  Replace(json, "weight_map", nullptr);
  index.text = Dump(json);
  return weights;
}

std::string ChangeIndex(const JsonText& index, WeightMap weights, std::uint64_t size_bytes) {
  Json json = Parse(index);
  if (!json["metadata"].is_object()) json["metadata"] = Json::object();
  json["metadata"]["total_size"] = size_bytes;
  Json& entries = json["weight_map"] = Json::object();
  entries.get_ref<Json::object_t&>().reserve(weights.size());
  while (!weights.empty()) {
    const auto entry = weights.extract(weights.begin());
    Append(entries, std::move(entry.key())) = std::move(entry.mapped());
  }
  return Dump(json);
}

}  // namespace dtypekit::checkpoint
