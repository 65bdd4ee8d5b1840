// The JSON files of a model folder: config.json and the index of its shards.
#ifndef DTYPEKIT_CHECKPOINT_CONFIG_HPP_
#define DTYPEKIT_CHECKPOINT_CONFIG_HPP_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dtypekit/dtype.hpp"
#include "io/input_file.hpp"

namespace dtypekit::checkpoint {

inline constexpr const char* kConfigName = "config.json";
// Where Model Optimizer describes its quantization.
inline constexpr const char* kModeloptConfigName = "hf_quant_config.json";
// A key of config.json, and of a lone file's metadata.
inline constexpr const char* kQuantizationKey = "quantization_config";

struct JsonText {
  std::string path;  // for messages
  std::string text;
};
JsonText ReadJsonText(const io::InputFile& file);

// The values that share one scale.
struct BlockShape {
  std::uint64_t rows = 1;
  std::uint64_t columns = 1;
};

struct QuantizationConfig {
  std::string path;
  std::string method;
  // What it asks for that cannot be undone here, by name. Empty if there is nothing.
  std::string unsupported;
  std::vector<BlockShape> block_shapes;
};

struct Config {
  std::string model_type;
  std::optional<DType> dtype;
  std::uint64_t vocab_size = 0;
  bool is_multimodal = false;
  std::optional<QuantizationConfig> quantization;
};

Config ParseConfig(const JsonText& source);
// For the value of kQuantizationKey, or the whole of kModeloptConfigName.
QuantizationConfig ParseQuantization(const JsonText& quantization);

struct ConfigChanges {
  std::optional<DType> dtype;
  // Replaces any that is there. Empty JSON text only removes.
  std::optional<std::string> quantization;
};
std::string ChangeConfig(const JsonText& config, const ConfigChanges& changes);

struct Preset;
// The value of kQuantizationKey for a model whose linear modules, but for `ignore`, follow
// `preset`.
std::string DescribePreset(const Preset& preset, const std::vector<std::string>& ignore);

// From each tensor's name to its shard's.
using WeightMap = std::map<std::string, std::string>;
// Leaves the rest of the index, which is small.
WeightMap TakeWeightMap(JsonText& index);
std::string ChangeIndex(const JsonText& index, WeightMap weights, std::uint64_t size_bytes);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_CONFIG_HPP_
