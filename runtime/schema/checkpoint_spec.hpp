// The checkpoint methods and layouts of a schema. docs/checkpoint-layouts.md explains them.
#ifndef DTYPEKIT_SCHEMA_CHECKPOINT_SPEC_HPP_
#define DTYPEKIT_SCHEMA_CHECKPOINT_SPEC_HPP_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "schema/location.hpp"

namespace dtypekit::schema {

// What a layout may keep beside the tensors of its format.
inline constexpr std::string_view kShapePart = "shape";
inline constexpr std::string_view kStatePart = "state";
inline constexpr std::string_view kElementCodebookPart = "element_codebook";
inline constexpr std::string_view kScaleCodebookPart = "scale_codebook";
inline constexpr std::string_view kTensorScalePart = "tensor_scale";
// The parts of a plain format, by their slots in a QuantizedTensor.
inline constexpr const char* kPlainParts[] = {"data", "scales", "zero_points"};

// A piece of JSON to write. A scalar that starts with $ is filled in then.
struct ConfigSpec {
  enum class Type { kScalar, kList, kMap };

  Type type = Type::kScalar;
  std::string key;
  std::string text;
  std::vector<ConfigSpec> children;
};

// The values that share one scale. 0 is the whole axis.
struct BlockShape {
  std::uint64_t rows = 1;
  std::uint64_t columns = 1;

  bool operator==(const BlockShape&) const = default;
};

// A library that quantizes checkpoints. A setting is a path into its config, with / between keys.
struct CheckpointMethodSpec {
  using Strings = std::vector<std::string>;

  std::string name;
  Strings aliases;
  Strings marks;  // settings that give away a config without a method's name
  Strings files;
  std::vector<std::pair<std::string, Strings>> known;
  Strings group_size;
  Strings tile_size;
  Strings bits;
  // For each model type, the last parts of the modules that are transposed before quantization.
  std::vector<std::pair<std::string, Strings>> transposes;
  // The last parts of tensor names.
  Strings run_time;
  Strings all_zeros;
  std::vector<std::pair<std::string, std::string>> refused;
  std::optional<ConfigSpec> config;
  std::optional<ConfigSpec> mixed;
};

struct CheckpointPartSpec {
  std::string part;
  // "{module}.TEXT" if it lies beside the weight, and otherwise "{weight}TEXT".
  bool is_beside = false;
  std::string text;
  std::vector<std::string> dtypes;  // as which its bytes may be stored
};

struct CheckpointLayoutSpec {
  using Strings = std::vector<std::string>;

  std::string name;
  Strings aliases;
  std::string method;
  std::vector<std::pair<std::string, std::string>> when;
  // It has one of these two. The first of the list is written.
  Strings formats;
  Strings elements;
  std::string scale;
  std::optional<BlockShape> block;
  std::optional<BlockShape> read_block;
  std::string recipe;
  std::string scale_rule;
  std::string model_dtype;
  std::size_t rank = 0;  // 0 for any
  float factor = 1;
  bool has_block_axis = false;
  bool is_transposed = false;
  std::vector<CheckpointPartSpec> parts;
  std::vector<std::pair<std::string, std::string>> state;
  std::vector<std::pair<std::string, std::string>> refused_metadata;
  std::optional<ConfigSpec> config;  // without it, the layout is only read
  Location location;
};

}  // namespace dtypekit::schema

#endif  // DTYPEKIT_SCHEMA_CHECKPOINT_SPEC_HPP_
