// Finds a model's entry, and the role of each weight.
#include "checkpoint/model/architecture.hpp"

#include <algorithm>

#include "schema/model.hpp"

namespace dtypekit::checkpoint {
namespace {

// Gives presets their full names in a user's `fails`, where a mistake would refuse nothing.
schema::ArchitectureSpec WithFullNames(schema::ArchitectureSpec spec, const LayoutTable& table) {
  for (schema::FailureSpec& failure : spec.failures) {
    for (std::string& run : failure.runs) {
      if (const CheckpointLayout* const layout = table.FindWritable(run)) {
        run = layout->Name();
      } else if (!IsOneOf(run, {"exclude", "mix", "renamed", "float32"})) {
        throw Error(
            "--schema: the architecture {}: fails names {}. Choose from exclude, mix, renamed, "
            "float32, {}.",
            Quoted(spec.name), Quoted(run), table.WritableNames());
      }
    }
  }
  return spec;
}

std::optional<schema::ArchitectureSpec> FindSpec(const std::string& model_type,
                                                 const LayoutTable& table) {
  if (const schema::Model* const users = table.users_schema()) {
    const auto& specs = users->architectures;
    const auto found = std::ranges::find(specs, model_type, &schema::ArchitectureSpec::name);
    if (found != specs.end()) return WithFullNames(*found, table);
  }
  return schema::FindBuiltinArchitecture(model_type);
}

bool IsMatrix(const Weight& weight) {
  return Leaf(weight.name) == "weight" && weight.shape.size() == 2 && weight.NumElements() != 0 &&
         weight.IsFloat();
}

bool IsAlwaysPlain(std::string_view module) {
  return std::ranges::any_of(schema::BuiltinLoaderSpec().plain,
                             [&](const std::string& parts) { return HasParts(module, parts); });
}

// From a matrix's name and shape alone, which nothing verifies.
Role GuessRole(const Weight& weight, const Config& config) {
  const std::string_view module = Module(weight.name);
  const std::string_view leaf = Leaf(module);
  if (ContainsOneOf(leaf, {"norm", "Norm"})) return Role::kOther;
  if (IsOneOf(leaf, {"wte", "wpe", "shared", "relative_attention_bias", "embed_tokens",
                     "word_embeddings"})) {
    return Role::kEmbedding;
  }
  const bool is_router =
      IsOneOf(leaf, {"gate", "shared_expert_gate"}) || Contains(module, "router");
  const bool is_encoder =
      config.is_multimodal &&
      ContainsOneOf(module, {"vision", "visual", "audio", "multi_modal", "mm_projector"});
  // Outside the layers a model has only its ways in and out. Without a config this may be no
  // such model, so there only the usual names of heads count.
  const bool is_head = !IsInLayer(weight.name) &&
                       (ContainsOneOf(leaf, {"head", "classifier", "output", "score"}) ||
                        weight.shape[0] == config.vocab_size || !config.model_type.empty());
  const bool is_sensitive = is_router || is_encoder || is_head || IsAlwaysPlain(module) ||
                            ContainsOneOf(module, {"lm_head", "emb", "Emb"});
  return is_sensitive ? Role::kSensitive : Role::kLinear;
}

}  // namespace

Architecture::Architecture(const Model& model, const LayoutTable& table, Unlisted unlisted)
    : model_(model),
      table_(table),
      unlisted_(unlisted),
      spec_(FindSpec(model.config.model_type, table)) {
  if (!spec_) return;
  linear_ = {spec_->linear, spec_->prefix};
  plain_ = {spec_->plain, spec_->prefix};
  tied_ = {spec_->tied, spec_->prefix};
  experts_ = {spec_->experts.modules, spec_->prefix};
  float32_ = {spec_->float32, spec_->prefix};
  not_float16_ = {spec_->not_float16, spec_->prefix};

  for (const auto& [path, type] : model.config.settings) {
    if (!path.ends_with("/model_type") || type == spec_->name ||
        std::ranges::count(spec_->parts, type) != 0 ||
        std::ranges::count(other_parts_, type, &schema::ArchitectureSpec::name) != 0) {
      continue;
    }
    if (auto part = FindSpec(type, table)) {
      other_parts_.push_back(*std::move(part));
    } else if (IsOneOf(path.substr(0, path.rfind('/')), {"text_config", "encoder", "decoder"})) {
      unknown_backbone_ = type;  // other parts are not quantized
    }
  }
}

std::string_view Architecture::ExpertsOf(const Weight& weight) const {
  const std::string_view expert = Module(Module(weight.name));
  if (!spec_ || expert.empty() || !IsNumber(Leaf(expert))) return {};
  return experts_.Has(Module(expert)) ? Module(expert) : std::string_view();
}

const schema::StackSpec* Architecture::StackOf(const Weight& weight) const {
  if (!spec_ || weight.shape.size() != 3 || weight.NumElements() == 0 || !weight.IsFloat()) {
    return nullptr;
  }
  const auto& stacks = spec_->experts.stacks;
  const auto stack = std::ranges::find(stacks, Leaf(weight.name), &schema::StackSpec::name);
  return stack != stacks.end() && experts_.Has(Module(weight.name)) ? &*stack : nullptr;
}

bool Architecture::IsUnlisted(const Weight& weight) const {
  const std::string_view module = Module(weight.name);
  return spec_ && IsMatrix(weight) && IsInLayer(module) && ExpertsOf(weight).empty() &&
         !linear_.Has(module) && !plain_.Has(module) && !tied_.Has(module) &&
         !IsAlwaysPlain(module);
}

Role Architecture::RoleOf(const Weight& weight) const {
  if (!IsMatrix(weight)) return Role::kOther;
  const std::string_view module = Module(weight.name);
  const bool guesses = unlisted_ == Unlisted::kGuessed;
  if (spec_ && !IsAlwaysPlain(module)) {
    if (!ExpertsOf(weight).empty()) {
      const bool loads = spec_->experts.loading != Loading::kStacked;
      return loads || guesses ? Role::kLinear : Role::kSensitive;
    }
    if (linear_.Has(module)) return Role::kLinear;
  }
  const Role guess = GuessRole(weight, model_.config);
  const bool may_guess = !spec_ || (guesses && IsUnlisted(weight));
  return guess == Role::kLinear && !may_guess ? Role::kSensitive : guess;
}

bool Architecture::NeedsFloat32(const Weight& weight, DType rest) const {
  const std::string_view name = Leaf(weight.name) == "weight" ? Module(weight.name) : weight.name;
  return float32_.Has(name) || (rest == DType::kFloat16 && not_float16_.Has(name));
}

std::string Architecture::FusedName(std::string_view weight_name) const {
  const std::string_view module = Module(weight_name);
  for (const std::vector<std::string>& group : schema::BuiltinLoaderSpec().fused) {
    if (std::ranges::count(group, Leaf(module)) != 0) {
      return fmt::format("{}{}", Prefix(module), group.front());
    }
  }
  return std::string(module);
}

}  // namespace dtypekit::checkpoint
