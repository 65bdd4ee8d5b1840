#include "checkpoint/convert/selection.hpp"

#include <algorithm>

namespace dtypekit::checkpoint {
namespace {

// Stricter than Matches: the pattern's last part spells some of the name's last part, or of the one
// before ".weight". So "mlp", "*mlp*" and "layers.*" choose matrices, and do not name the router's
// bias among them. A lone "*" names all.
bool Names(const std::string& pattern, const Weight& weight) {
  const std::string last(Leaf(pattern));
  const auto spells = [&](std::string_view name) {
    return last.find_first_not_of('*') != std::string::npos && MatchesWildcard(last, Leaf(name));
  };
  return pattern == "*" ||
         (Matches(pattern, weight.name) &&
          (spells(weight.name) || (Leaf(weight.name) == "weight" && spells(Module(weight.name)))));
}

bool IsPlainFloat(const Weight& weight) { return !weight.IsQuantized() && weight.IsFloat(); }
bool IsWide(const Weight& weight) {
  return IsPlainFloat(weight) && WidthBits(weight.data->dtype) > 16;
}

// In such a model, a float32 tensor is so on purpose: A_log, dt_bias, sinks, a router's bias.
bool IsMostlyNarrow(const Weights& weights) {
  std::uint64_t num_wide = 0;
  std::uint64_t num_narrow = 0;
  for (const Weight& weight : weights.all) {
    if (weight.IsFloat()) {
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

bool Matches(const std::string& pattern, const std::string& name) {
  return MatchesWildcard(pattern, name) || MatchesWildcard("*." + pattern + ".*", "." + name + ".");
}

void CheckPatterns(const Weights& weights, const std::vector<Rule>& rules,
                   const ConvertOptions& options, std::vector<std::string>& notes) {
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
  for (const auto& [pattern, target] : rules) {
    if (!pattern.empty() && is_idle(pattern)) throw Error("{}", complaint("--to", pattern));
  }
  // One list of exclusions may serve several models.
  for (const std::string& pattern : options.exclude) {
    if (is_idle(pattern)) notes.push_back(complaint("--exclude", pattern));
  }
}

const Rule* RuleFor(const Weight& weight, const std::vector<Rule>& rules,
                    const ConvertOptions& options) {
  const auto matches = [&](const std::string& pattern) { return Matches(pattern, weight.name); };
  const bool is_chosen =
      (options.include.empty() || std::ranges::any_of(options.include, matches)) &&
      std::ranges::none_of(options.exclude, matches);
  const auto rule = std::ranges::find_if(
      rules, [&](const Rule& each) { return each.pattern.empty() || matches(each.pattern); });
  return is_chosen && rule != rules.end() ? &*rule : nullptr;
}

bool IsNamed(const Weight& weight, const Rule& rule, const ConvertOptions& options) {
  const auto names = [&](const std::string& pattern) { return Names(pattern, weight); };
  return (!rule.pattern.empty() && names(rule.pattern)) ||
         std::ranges::any_of(options.include, names);
}

std::vector<const Target*> SelectWeights(const Model& model, const Architecture& architecture,
                                         const Weights& weights, const std::vector<Rule>& rules,
                                         const ConvertOptions& options,
                                         std::vector<std::string>& notes) {
  CheckPatterns(weights, rules, options, notes);
  const bool is_mostly_narrow = IsMostlyNarrow(weights);
  const bool has_matrices = std::ranges::any_of(weights.all, [](const Weight& weight) {
    return weight.shape.size() >= 2 && weight.IsFloat();
  });

  std::vector<const Target*> selection;
  std::vector<std::string_view> wide;
  std::vector<std::string_view> norms;
  for (const Weight& weight : weights.all) {
    const Rule* const rule = RuleFor(weight, rules, options);
    const Target*& target = selection.emplace_back();
    if (rule == nullptr || !weight.IsFloat()) continue;
    target = &rule->target;
    const bool is_cast = !target->encoding;  // an encoding takes only linear layers
    if (target->Bits() <= 8) RefuseAdapter(model, weight);
    if (IsNamed(weight, *rule, options)) continue;
    if (target->Bits() <= 8 && is_cast && IsNormOrBias(weight, has_matrices)) {
      norms.emplace_back(weight.name);
      target = nullptr;
    } else if (target->Bits() <= 16 && IsWide(weight) &&
               (is_mostly_narrow || architecture.NeedsFloat32(weight, target->dtype))) {
      if (is_cast || architecture.RoleOf(weight) == Role::kLinear) wide.emplace_back(weight.name);
      target = nullptr;
    }
  }
  NoteKept(norms, "norms and biases", notes);
  NoteKept(wide, "tensors that are wider than the rest of the model", notes);
  return selection;
}

}  // namespace dtypekit::checkpoint
