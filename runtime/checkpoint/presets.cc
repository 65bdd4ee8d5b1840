#include "checkpoint/presets.hpp"

#include <algorithm>
#include <cctype>

#include "checkpoint/options.hpp"
#include "dtypekit/block_formats.hpp"

namespace dtypekit::checkpoint {
namespace {

constexpr Preset Fp8(const char* name, const char* alias, Granularity weights,
                     Granularity activations) {
  return {
      name,  alias,   "float-quantized", DType::kFloat8E4m3fn, DType::kUndefined, DType::kUndefined,
      false, weights, activations};
}

enum class Activations { kPlain, kQuantized };

constexpr Preset Blocked(const char* name, const char* alias, const char* format_name,
                         BlockFormat block_format, Activations activations) {
  const BlockFormatInfo& format = *InfoOf(block_format);
  const Granularity groups = {format.has_tensor_scale ? "tensor_group" : "group",
                              {1, static_cast<std::uint64_t>(format.block_size)}};
  return {name,
          alias,
          format_name,
          format.element,
          format.scale,
          format.has_tensor_scale ? format.scale : DType::kUint8,
          format.has_tensor_scale,
          groups,
          activations == Activations::kQuantized ? std::optional(groups) : std::nullopt};
}

constexpr BlockShape kRow = {1, Granularity::kWholeRow};
constexpr Preset kPresets[] = {
    Fp8("fp8_dynamic", "fp8", {"channel", kRow}, {"token", kRow}),
    Fp8("fp8_block", nullptr, {"block", {128, 128}}, {"group", {1, 128}}),
    Blocked("nvfp4a16", "nvfp4", "nvfp4-pack-quantized", BlockFormat::kNvfp4, Activations::kPlain),
    Blocked("mxfp4a16", nullptr, "mxfp4-pack-quantized", BlockFormat::kMxfp4, Activations::kPlain),
    Blocked("mxfp4", nullptr, "mxfp4-pack-quantized", BlockFormat::kMxfp4, Activations::kQuantized),
    Blocked("mxfp8a16", nullptr, "mxfp8-quantized", BlockFormat::kMxfp8, Activations::kPlain),
    Blocked("mxfp8", nullptr, "mxfp8-quantized", BlockFormat::kMxfp8, Activations::kQuantized),
};

// Whether it lies in a list of layers, as "model.layers.3.mlp" does.
bool IsInLayer(std::string_view module) {
  for (; !module.empty(); module = Module(module)) {
    if (IsNumber(Leaf(module))) return true;
  }
  return false;
}

}  // namespace

std::string PresetNames() {
  std::vector<std::string_view> names;
  for (const Preset& preset : kPresets) names.emplace_back(preset.name);
  return fmt::to_string(fmt::join(names, ", "));
}

const Preset* FindPreset(std::string_view name) {
  std::string key(name);
  for (char& c : key) c = c == '-' ? '_' : std::tolower(static_cast<unsigned char>(c));
  for (const Preset& preset : kPresets) {
    if (key == preset.name || (preset.alias != nullptr && key == preset.alias)) return &preset;
  }
  return nullptr;
}

Role RoleOf(const Weight& weight, const Config& config) {
  if (Leaf(weight.name) != "weight" || weight.shape.size() != 2 || weight.NumElements() == 0 ||
      !(weight.coding || IsFloat(weight.data->dtype))) {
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

std::string FusedName(std::string_view weight_name) {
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
