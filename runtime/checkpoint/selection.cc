#include "checkpoint/selection.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "common/exception.hpp"

namespace dtypekit::checkpoint {
namespace {

// A pattern stands for one or more whole parts of a name, so "layers.1" leaves "layers.10" alone.
bool Matches(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
         fnmatch(("*." + pattern + ".*").c_str(), ("." + name + ".").c_str(), 0) == 0;
}

bool IsChosen(const Weight& weight, const Options& options) {
  const auto matches = [&](const std::string& pattern) { return Matches(pattern, weight.name); };
  return (options.include.empty() || std::ranges::any_of(options.include, matches)) &&
         std::ranges::none_of(options.exclude, matches);
}

void CheckPatterns(const Weights& weights, const Options& options,
                   std::vector<std::string>& notes) {
  const auto is_idle = [&](const std::string& pattern) {
    return std::ranges::none_of(weights.all, [&](auto& w) { return Matches(pattern, w.name); });
  };
  const auto complaint = [](const char* option, const std::string& pattern) {
    return fmt::format(
        "{} {} matches no tensor. A pattern is whole parts of a name, with * for any text.", option,
        Quoted(pattern));
  };
  for (const std::string& pattern : options.include) {
    if (is_idle(pattern)) throw Error("{}", complaint("--include", pattern));
  }
  // One list of exclusions may serve several models.
  for (const std::string& pattern : options.exclude) {
    if (is_idle(pattern)) notes.push_back(complaint("--exclude", pattern));
  }
}

// Stricter than Matches: the pattern's last part spells some of the name's last part, or of the one
// before ".weight". So "mlp", "*mlp*" and "layers.*" choose matrices, and do not name the router's
// bias among them. A lone "*" names all.
bool IsNamed(const Weight& weight, const Options& options) {
  const auto spells = [](const std::string& pattern, std::string_view name) {
    const std::string last(Leaf(pattern));
    return last.find_first_not_of('*') != std::string::npos &&
           fnmatch(last.c_str(), std::string(Leaf(name)).c_str(), 0) == 0;
  };
  return std::ranges::any_of(options.include, [&](const std::string& pattern) {
    return pattern == "*" ||
           (Matches(pattern, weight.name) &&
            (spells(pattern, weight.name) ||
             (Leaf(weight.name) == "weight" && spells(pattern, Module(weight.name)))));
  });
}

bool IsPlainFloat(const Weight& weight) { return !weight.coding && IsFloat(weight.data->dtype); }
bool IsWide(const Weight& weight) {
  return IsPlainFloat(weight) && WidthBits(weight.data->dtype) > 16;
}

// In such a model, a float32 tensor is so on purpose: A_log, dt_bias, sinks, a router's bias.
bool IsMostlyNarrow(const Weights& weights) {
  std::uint64_t num_wide = 0;
  std::uint64_t num_narrow = 0;
  for (const Weight& weight : weights.all) {
    if (weight.coding || IsPlainFloat(weight)) {
      (IsWide(weight) ? num_wide : num_narrow) += weight.NumElements();
    }
  }
  return num_narrow > num_wide;
}

// Beside matrices, every vector counts, whatever its name. A file of vectors alone is no model.
bool IsNormOrBias(const Weight& weight, bool has_matrices) {
  const std::string_view name = weight.name;
  const std::string_view own = Leaf(name) == "weight" ? Leaf(Module(name)) : Leaf(name);
  return IsPlainFloat(weight) &&
         ((has_matrices && weight.shape.size() < 2) || Contains(own, "bias") ||
          ContainsOneOf(Leaf(Module(name)), {"norm", "Norm"}) || Contains(own, "norm"));
}

// No loader applies scales to an adapter, and without scales its small values become zeros.
void RefuseAdapter(const Model& model, const Weight& weight) {
  // As PEFT, MLX, kohya, diffusers and LyCORIS name them.
  const Words parts = {
      ".lora_A",    ".lora_B",  ".lora_embedding_", ".lora_a",  ".lora_b",
      ".lora_down", ".lora_up", "lora.down.",       "lora.up.", ".lora_linear_layer.",
      ".hada_w",    ".lokr_w"};
  if (ContainsOneOf("." + weight.name, parts) ||
      CheckpointStem(model.shards[weight.shard].name) == "adapter_model") {
    throw Error(
        "{} belongs to a LoRA or another adapter, which has no quantized form; merge the adapter "
        "into its model first, or cast it to 16 bits",
        weight.data->Place());
  }
}

void NoteKept(const std::vector<std::string_view>& names, std::string_view what,
              std::vector<std::string>& notes) {
  if (names.empty()) return;
  notes.push_back(fmt::format("{} {}, such as {}, stay as they are unless --include names them.",
                              names.size(), what, Quoted(names.front())));
}

}  // namespace

std::vector<bool> SelectWeights(const Model& model, const Weights& weights, const Target& target,
                                const Options& options, std::vector<std::string>& notes) {
  CheckPatterns(weights, options, notes);
  const bool is_cast = target.preset == nullptr;
  const int target_bits = WidthBits(is_cast ? target.dtype : target.preset->element);
  const bool keeps_wide = target_bits <= 16 && IsMostlyNarrow(weights);
  const bool keeps_norms = target_bits <= 8 && is_cast;  // a preset takes only linear layers
  const bool has_matrices = std::ranges::any_of(weights.all, [](const Weight& weight) {
    return weight.shape.size() >= 2 && (weight.coding || IsPlainFloat(weight));
  });

  std::vector<bool> selection;
  std::vector<std::string_view> wide;
  std::vector<std::string_view> norms;
  for (const Weight& weight : weights.all) {
    bool selected = IsChosen(weight, options);
    if (selected && target_bits <= 8) RefuseAdapter(model, weight);
    if (selected && !IsNamed(weight, options)) {
      if (keeps_norms && IsNormOrBias(weight, has_matrices)) {
        norms.emplace_back(weight.name);
        selected = false;
      } else if (keeps_wide && IsWide(weight)) {
        if (is_cast || RoleOf(weight, model.config) == Role::kLinear)
          wide.emplace_back(weight.name);
        selected = false;
      }
    }
    selection.push_back(selected);
  }
  NoteKept(norms, "norms and biases", notes);
  NoteKept(wide, "tensors that are wider than the rest of the model", notes);
  return selection;
}

}  // namespace dtypekit::checkpoint
