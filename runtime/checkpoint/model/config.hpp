// The JSON files of a model folder: config.json and the index of its shards.
#ifndef DTYPEKIT_CHECKPOINT_MODEL_CONFIG_HPP_
#define DTYPEKIT_CHECKPOINT_MODEL_CONFIG_HPP_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "checkpoint/layouts/table.hpp"
#include "io/input_file.hpp"

namespace dtypekit::checkpoint {

inline constexpr const char* kConfigName = "config.json";
// What Mistral's own checkpoints have in its place.
inline constexpr const char* kParamsName = "params.json";
// A key of config.json, and of a lone file's metadata.
inline constexpr const char* kQuantizationKey = "quantization_config";

struct JsonText {
  std::string path;  // for messages
  std::string text;
};
JsonText ReadJsonText(const io::InputFile& file);

// The scalars of a document but for its nulls, by paths such as "text_config/vocab_size".
using Settings = std::map<std::string, std::string, std::less<>>;
Settings ParseSettings(const JsonText& source);

// A description of how a model is quantized, in any library's words.
struct Quantization {
  std::string path;
  Settings settings;
};

struct Config {
  std::string model_type;
  std::optional<DType> dtype;
  std::uint64_t vocab_size = 0;
  bool is_multimodal = false;
  Settings settings;
  std::optional<Quantization> quantization;
};
Config ParseConfig(const JsonText& source);

struct ConfigChanges {
  std::optional<DType> dtype;
  // Replaces any that is there. Empty JSON text only removes.
  std::optional<std::string> quantization;
};
std::string ChangeConfig(const JsonText& config, const ConfigChanges& changes);

// The modules of a model that follow one layout, as a loader names them.
struct ModuleGroup {
  const CheckpointLayout* layout = nullptr;
  std::vector<std::string> targets;
};
// The value of kQuantizationKey. Throws an Error if no config can describe that mix.
std::string DescribeQuantization(const std::vector<ModuleGroup>& groups,
                                 const std::vector<std::string>& ignore);

// From each tensor's name to its shard's.
using WeightMap = std::map<std::string, std::string>;
// Leaves the rest of the index, which is small.
WeightMap TakeWeightMap(JsonText& index);
std::string ChangeIndex(const JsonText& index, WeightMap weights, std::uint64_t size_bytes);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_MODEL_CONFIG_HPP_
