// What loaders make of the checkpoints of each model type. docs/architectures.md explains the keys.
#ifndef DTYPEKIT_SCHEMA_ARCHITECTURE_SPEC_HPP_
#define DTYPEKIT_SCHEMA_ARCHITECTURE_SPEC_HPP_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dtypekit::schema {

class Value;

// A module or tensor, without the base model's prefix. A part "#" stands for any number.
struct NameSpec {
  std::string stored;
  std::string loaded;
};

// One matrix of each expert, or several that lie one above the other, in three dimensions.
struct StackSpec {
  std::string name;                   // gate_up_proj
  std::vector<std::string> matrices;  // gate_proj, up_proj
};

struct ExpertsSpec {
  enum class Loading {
    kStacked,  // only from stacks, which it cannot dequantize
    kMerged,   // from stacks, or from matrices, which it dequantizes and stacks
    kSplit,    // from matrices if the model is quantized, and otherwise from stacks
  };

  std::vector<NameSpec> modules;  // empty if the model has no experts
  Loading loading = Loading::kStacked;
  std::vector<StackSpec> stacks;  // empty if they cannot be split
  bool is_transposed = false;     // each expert in a stack is [inputs, outputs]
};

struct FailureSpec {
  std::string cause;
  std::vector<std::string> runs;  // presets, or "exclude", "mix", "renamed" and "float32"
};

struct ArchitectureSpec {
  std::string name;  // the config's model_type
  std::string prefix;
  std::vector<std::string> parts;
  std::vector<NameSpec> linear;
  std::vector<NameSpec> plain;
  std::vector<NameSpec> tied;
  std::vector<NameSpec> float32;
  std::vector<NameSpec> not_float16;
  ExpertsSpec experts;
  std::vector<FailureSpec> failures;
  bool is_builtin = false;  // if not, its author vouches for every preset that does not fail
};

// What holds for all model types.
struct LoaderSpec {
  std::vector<std::string> presets;  // those that were tried on the built-in entries
  std::vector<std::string> plain;    // parts of the names of modules that are never quantized
  std::vector<std::vector<std::string>> fused;
};

// These parse only what they need of schema/architectures.yaml.
const LoaderSpec& BuiltinLoaderSpec();
std::optional<ArchitectureSpec> FindBuiltinArchitecture(std::string_view model_type);

// Adds a user's `architectures` section. An entry replaces an earlier one of its name.
void ReadArchitectures(const Value& section, std::vector<ArchitectureSpec>& architectures);

}  // namespace dtypekit::schema

#endif  // DTYPEKIT_SCHEMA_ARCHITECTURE_SPEC_HPP_
