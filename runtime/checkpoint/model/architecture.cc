#include "checkpoint/model/architecture.hpp"

#include <algorithm>
#include <set>

namespace dtypekit::checkpoint {
namespace {

// Parts of the names of a multimodal model's modules for images and sound.
constexpr std::string_view kEncoderWords[] = {"vision", "visual", "audio", "multi_modal",
                                              "mm_projector"};

// Whether it lies in a list of layers, as "model.layers.3.mlp" does.
bool IsInLayer(std::string_view module) {
  for (; !module.empty(); module = Module(module)) {
    if (IsNumber(Leaf(module))) return true;
  }
  return false;
}

}  // namespace

Architecture::Architecture(const Model& model, const LayoutTable& /*table*/) : model_(model) {}

void Architecture::ArrangeExperts(Weights& /*weights*/, bool /*to_quantize*/) const {}

bool Architecture::NeedsFloat32(const Weight& /*weight*/) const { return false; }

void Architecture::CheckLoads(std::span<const Outcome> /*outcomes*/) const {}

ModuleNames Architecture::NameModules(std::span<const Outcome> outcomes) const {
  // A head that shares the embedding's matrix is not in the files.
  std::set<std::string> ignore = {"lm_head"};
  if (model_.Find("lm_head.weight") == nullptr) {
    ignore.emplace(R"(re:(.*\.)?(lm_head(\.decoder)?|predictions\.decoder|vocab_projector)$)");
    if (model_.config.model_type == "whisper") ignore.emplace("proj_out");
  }
  // Loaders rename these modules, so their stored names would not do.
  if (model_.config.is_multimodal) {
    ignore.insert(fmt::format("re:.*({}).*", fmt::join(kEncoderWords, "|")));
  }
  ModuleNames names;
  for (const auto& [weight, layout, dtype] : outcomes) {
    const Role role = RoleOf(*weight);
    const std::string_view module = Module(weight->name);
    if (layout != nullptr) {
      auto group = std::ranges::find(names.groups, layout, &ModuleGroup::layout);
      if (group == names.groups.end()) group = names.groups.insert(group, {layout, {}});
      group->targets.emplace_back(module);
    } else if ((role == Role::kLinear || role == Role::kSensitive) &&
               !IsOneOf(Leaf(module), {"embed_tokens", "word_embeddings"})) {
      ignore.emplace(module);
    }
  }
  if (names.groups.size() == 1) names.groups.front().targets = {"Linear"};
  names.ignore = {ignore.begin(), ignore.end()};
  return names;
}

Role Architecture::RoleOf(const Weight& weight) const {
  const Config& config = model_.config;
  if (Leaf(weight.name) != "weight" || weight.shape.size() != 2 || weight.NumElements() == 0 ||
      !weight.IsFloat()) {
    return Role::kOther;
  }
  const std::string_view module = Module(weight.name);
  const std::string_view leaf = Leaf(module);
  const bool in_layer = IsInLayer(module);
  if (ContainsOneOf(leaf, {"norm", "Norm"})) return Role::kOther;
  if (IsOneOf(leaf, {"gate", "router", "shared_expert_gate", "embed_out"}) ||
      ContainsOneOf(module, {"router", "lm_head"})) {
    return Role::kSensitive;
  }
  if (IsOneOf(leaf, {"wte", "wpe", "shared", "relative_attention_bias"})) return Role::kEmbedding;
  // The rest may be embeddings or not, and naming one in `ignore` does no harm.
  if (ContainsOneOf(module, {"emb", "Emb"})) return Role::kSensitive;
  if (config.is_multimodal &&
      std::ranges::any_of(kEncoderWords, [&](auto word) { return Contains(module, word); })) {
    return Role::kSensitive;
  }
  // Outside the layers a model has only its ways in and out. Without a config this may be no
  // such model, so there only the usual names of heads count.
  const bool is_head = ContainsOneOf(leaf, {"head", "classifier", "output", "score"}) ||
                       weight.shape[0] == config.vocab_size;
  if (!in_layer && (is_head || !config.model_type.empty())) return Role::kSensitive;
  // GPT-2's Conv1D modules store their matrices transposed, and compressed-tensors skips them.
  if (IsOneOf(config.model_type, {"gpt2", "openai-gpt", "imagegpt", "decision_transformer"})) {
    return Role::kOther;
  }
  return Role::kLinear;
}

std::string Architecture::FusedName(std::string_view weight_name) const {
  const std::string_view module = Module(weight_name);
  for (const Words group : {Words{"q_proj", "k_proj", "v_proj"},
                            {"gate_proj", "up_proj"},
                            {"q_a_proj", "kv_a_proj_with_mqa"},
                            {"wq", "wk", "wv"},
                            {"w1", "w3"},
                            {"query", "key", "value"},
                            {"to_q", "to_k", "to_v"},
                            {"in_proj_qkv", "in_proj_z"},
                            {"in_proj_b", "in_proj_a"}}) {
    if (IsOneOf(Leaf(module), group)) return fmt::format("{}{}", Prefix(module), *group.begin());
  }
  return std::string(module);
}

}  // namespace dtypekit::checkpoint
