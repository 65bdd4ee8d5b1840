#include "checkpoint/config.hpp"

#include <nlohmann/json.hpp>

#include "checkpoint/presets.hpp"
#include "common/exception.hpp"
#include "io/safetensors.hpp"

namespace dtypekit::checkpoint {
namespace {

// Its keys are sorted, as transformers writes them.
using Json = nlohmann::json;

constexpr std::uint64_t kMaxJsonBytes = 100'000'000;
constexpr std::size_t kMaxJsonValues = 2'000'000;
constexpr int kMaxJsonDepth = 64;
constexpr const char* kDTypeKeys[] = {"dtype", "torch_dtype"};
// The second is older compressed-tensors', and the third MLX's.
constexpr const char* kQuantizationKeys[] = {kQuantizationKey, "compression_config",
                                             "quantization"};

// Python writes these words, which JSON lacks, and Mamba's configs have them. They pass through
// the parser as marked strings.
constexpr std::string_view kNonFinite[] = {"-Infinity", "Infinity", "NaN"};
std::string Marked(std::string_view word) { return fmt::format(R"("\u0000{}")", word); }

std::string MarkNonFinite(std::string_view text) {
  std::string marked;
  bool in_string = false;
  while (!text.empty()) {
    const auto* const word =
        std::find_if(std::begin(kNonFinite), std::end(kNonFinite),
                     [&](auto w) { return !in_string && text.starts_with(w); });
    const bool found = word != std::end(kNonFinite);
    const std::string_view token = found ? *word : text.substr(0, text[0] == '\\' ? 2 : 1);
    marked += found ? std::string_view(Marked(token)) : token;
    if (token == "\"") in_string = !in_string;
    text.remove_prefix(token.size());
  }
  return marked;
}

Json Parse(const JsonText& source) {
  // The library copies and prints by recursion, and needs many times the text's size.
  struct Limits : Json::json_sax_t {
    bool Count() { return ++num_values <= kMaxJsonValues; }
    bool null() override { return Count(); }
    bool boolean(bool) override { return Count(); }
    bool number_integer(number_integer_t) override { return Count(); }
    bool number_unsigned(number_unsigned_t) override { return Count(); }
    bool number_float(number_float_t, const string_t&) override { return Count(); }
    bool string(string_t&) override { return Count(); }
    bool binary(binary_t&) override { return Count(); }
    bool key(string_t&) override { return true; }
    bool start_object(std::size_t) override { return ++depth <= kMaxJsonDepth && Count(); }
    bool start_array(std::size_t size) override { return start_object(size); }
    bool end_object() override { return --depth >= 0; }
    bool end_array() override { return end_object(); }
    bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
      const std::string_view what = error.what();
      problem = fmt::format("not valid JSON: {:.200}", what.substr(what.find(' ') + 1));
      return false;
    }

    std::size_t num_values = 0;
    int depth = 0;
    std::string problem = fmt::format("nested more than {} deep, or has more than {} values",
                                      kMaxJsonDepth, kMaxJsonValues);
  } limits;
  std::string marked;
  const std::string& text = ContainsOneOf(source.text, {kNonFinite[1], kNonFinite[2]})
                                ? marked = MarkNonFinite(source.text)
                                : source.text;
  if (!Json::sax_parse(text, static_cast<Json::json_sax_t*>(&limits))) {
    throw Error("{}: {}", source.path, limits.problem);
  }
  Json json = Json::parse(text);
  if (!json.is_object()) throw Error("{}: expected a JSON object", source.path);
  return json;
}

std::string Dump(const Json& json) {
  const std::string marked = json.dump(2);
  std::string text;
  text.reserve(marked.size() + 1);
  for (std::string_view rest = marked; !rest.empty();) {
    const std::size_t mark = std::min(rest.find(R"("\u0000)", 1), rest.size());
    std::string_view run = rest.substr(0, mark);
    rest.remove_prefix(mark);
    for (const std::string_view word : kNonFinite) {
      if (!run.starts_with(Marked(word))) continue;
      text += word;
      run.remove_prefix(Marked(word).size());
    }
    text += run;
  }
  text += '\n';
  return text;
}

// These give null, "" and 0 for what is absent or of another type.
const Json& Member(const Json& json, const char* key) {
  static const Json kNull;
  const auto found = json.find(key);
  return found != json.end() ? *found : kNull;
}
std::string Text(const Json& json) { return json.is_string() ? json.get<std::string>() : ""; }
std::uint64_t Count(const Json& json) {
  return json.is_number_unsigned() ? json.get<std::uint64_t>() : 0;
}

void AddBlockShape(const Json& sizes, QuantizationConfig& config) {
  if (sizes.is_null()) return;
  if (!sizes.is_array() || sizes.size() != 2 || Count(sizes[0]) == 0 || Count(sizes[1]) == 0) {
    throw Error("{}: the block size {:.80} is not two positive numbers", config.path, sizes.dump());
  }
  config.block_shapes.push_back({Count(sizes[0]), Count(sizes[1])});
}

void ReadCompressedTensors(const Json& json, QuantizationConfig& config) {
  const auto refuse = [&](const std::string& what) {
    if (config.unsupported.empty()) config.unsupported = "compressed-tensors with " + what;
  };
  const auto check_format = [&](const Json& owner) {
    const std::string format = Text(Member(owner, "format"));
    if (!IsOneOf(format, {"", "mixed-precision", "float-quantized", "naive-quantized",
                          "nvfp4-pack-quantized", "mxfp4-pack-quantized", "mxfp8-quantized"})) {
      refuse("the format " + Quoted(format));
    }
  };
  check_format(json);
  const std::string sparsity = Text(Member(Member(json, "sparsity_config"), "format"));
  if (!IsOneOf(sparsity, {"", "dense"})) refuse("the sparse format " + Quoted(sparsity));
  // Such weights are only right together with the transforms that the config asks for.
  if (!Member(json, "transform_config").empty()) refuse("a transform_config");
  for (const Json& group : Member(json, "config_groups")) {
    check_format(group);
    const Json& weights = Member(group, "weights");
    if (const std::string type = Text(Member(weights, "type")); !IsOneOf(type, {"", "float"})) {
      refuse("weights of the type " + Quoted(type));
    }
    AddBlockShape(Member(weights, "block_structure"), config);
    if (const std::uint64_t size = Count(Member(weights, "group_size"))) {
      config.block_shapes.push_back({1, size});
    }
  }
}

QuantizationConfig ReadQuantization(const Json& json, const std::string& path) {
  QuantizationConfig config;
  config.path = path;
  config.method = Text(Member(json, "quant_method"));
  const Json& details = json.contains("quantization") ? Member(json, "quantization") : json;
  if (details.contains("quant_algo") || config.method.starts_with("modelopt")) {
    config.method = "modelopt";
    const std::string algorithm = Text(Member(details, "quant_algo"));
    if (!IsOneOf(algorithm, {"", "NVFP4", "W4A16_NVFP4", "FP8", "FP8_PER_CHANNEL_PER_TOKEN",
                             "MXFP8", "MIXED_PRECISION"})) {
      config.unsupported = "Model Optimizer's " + Quoted(algorithm);
    }
  } else if (config.method == "compressed-tensors") {
    ReadCompressedTensors(json, config);
  } else if (IsOneOf(config.method, {"fp8", "fbgemm_fp8", "mxfp4"})) {
    AddBlockShape(Member(json, "weight_block_size"), config);
  } else if (config.method.empty()) {
    config.unsupported = json.contains("load_in_4bit") || json.contains("load_in_8bit")
                             ? "bitsandbytes"
                             : fmt::format("a method without a name, such as MLX's ({:.80})",
                                           json.dump(-1, ' ', /*ensure_ascii=*/true));
  } else {
    config.unsupported = "the method " + Quoted(config.method);
  }
  return config;
}

// A model's own settings and those of its parts, such as text_config.
template <typename Visit>
void ForEachSection(Json& json, const Visit& visit) {
  visit(json);
  for (auto member = json.begin(); member != json.end(); ++member) {
    const bool is_part = member->contains("model_type") ||
                         IsOneOf(member.key(), {"text_config", "vision_config", "audio_config"});
    if (member->is_object() && is_part) ForEachSection(*member, visit);
  }
}

Json Arguments(const Preset& preset, const Granularity& granularity, bool dynamic) {
  Json json = {{"num_bits", WidthBits(preset.element)},
               {"type", "float"},
               {"symmetric", true},
               {"dynamic", dynamic},
               {"strategy", granularity.strategy},
               {"group_size", nullptr}};
  if (granularity.block.rows > 1) {
    json["block_structure"] = {granularity.block.rows, granularity.block.columns};
  } else if (granularity.block.columns != Granularity::kWholeRow) {
    json["group_size"] = granularity.block.columns;
  }
  if (preset.stored_scale != DType::kUndefined) {
    json["scale_dtype"] = fmt::format("torch.{}", NameOf(preset.stored_scale));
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

Config ParseConfig(const JsonText& source) {
  Json json = Parse(source);
  Config config;
  config.model_type = Text(Member(json, "model_type"));
  config.is_multimodal = json.contains("vision_config") || json.contains("audio_config");
  ForEachSection(json, [&](const Json& section) {
    if (config.vocab_size == 0) config.vocab_size = Count(Member(section, "vocab_size"));
    for (const char* key : kDTypeKeys) {
      if (!config.dtype) config.dtype = DTypeFromName(Text(Member(section, key)));
    }
    for (const char* key : kQuantizationKeys) {
      const Json& value = Member(section, key);
      if (!config.quantization && value.is_object() && !value.empty()) {
        config.quantization = ReadQuantization(value, source.path);
      }
    }
  });
  return config;
}

QuantizationConfig ParseQuantization(const JsonText& quantization) {
  return ReadQuantization(Parse(quantization), quantization.path);
}

std::string ChangeConfig(const JsonText& config, const ConfigChanges& changes) {
  Json json = Parse(config);
  if (changes.dtype && !json.contains(kDTypeKeys[0]) && !json.contains(kDTypeKeys[1])) {
    for (const char* key : kDTypeKeys) json[key] = nullptr;
  }
  ForEachSection(json, [&](Json& section) {
    for (const char* key : kDTypeKeys) {
      if (changes.dtype && section.contains(key)) section[key] = NameOf(*changes.dtype);
    }
    for (const char* key : kQuantizationKeys) {
      if (changes.quantization && Member(section, key).is_object()) section.erase(key);
    }
  });
  if (changes.quantization && !changes.quantization->empty()) {
    json[kQuantizationKey] = Json::parse(*changes.quantization);
  }
  return Dump(json);
}

std::string DescribePreset(const Preset& preset, const std::vector<std::string>& ignore) {
  const Json group = {
      {"targets", Json::array({"Linear"})},
      {"format", preset.format},
      {"weights", Arguments(preset, preset.weights, /*dynamic=*/false)},
      {"input_activations",
       preset.activations ? Arguments(preset, *preset.activations, /*dynamic=*/true) : Json()},
      {"output_activations", nullptr}};
  return Json{{"quant_method", "compressed-tensors"},
              {"quantization_status", "compressed"},
              {"format", preset.format},
              {"config_groups", {{"group_0", group}}},
              {"ignore", ignore},
              {"kv_cache_scheme", nullptr}}
      .dump();
}

WeightMap TakeWeightMap(JsonText& index) {
  Json json = Parse(index);
  const Json& entries = Member(json, "weight_map");
  if (!entries.is_object() || entries.empty()) {
    throw Error("{}: there is no weight_map, or it is empty", index.path);
  }
  WeightMap weights;
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    if (!entry->is_string()) {
      throw Error("{}: the shard of {} is not a string", index.path, Quoted(entry.key()));
    }
    weights.emplace_hint(weights.end(), entry.key(), Text(*entry));
  }
  json.erase("weight_map");
  index.text = Dump(json);
  return weights;
}

std::string ChangeIndex(const JsonText& index, WeightMap weights, std::uint64_t size_bytes) {
  Json json = Parse(index);
  Json& entries = json["weight_map"] = Json::object();
  while (!weights.empty()) {
    const auto entry = weights.extract(weights.begin());
    entries[std::move(entry.key())] = std::move(entry.mapped());
  }
  if (!json["metadata"].is_object()) json["metadata"] = Json::object();
  json["metadata"]["total_size"] = size_bytes;
  return Dump(json);
}

}  // namespace dtypekit::checkpoint
