#include "checkpoint/weights.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "checkpoint/layouts.hpp"
#include "common/exception.hpp"

namespace dtypekit::checkpoint {
namespace {

// The last parts of tensor names that give another library's layout away.
constexpr std::pair<std::string_view, const char*> kForeignLeaves[] = {
    {"qweight", "GPTQ or AWQ"},
    {"qzeros", "GPTQ or AWQ"},
    {"bitsandbytes__nf4", "bitsandbytes NF4"},
    {"bitsandbytes__fp4", "bitsandbytes FP4"},
    {"quant_map", "bitsandbytes"},
    {"SCB", "bitsandbytes int8"},
    {"W_q", "HQQ"},
    {"q_weight", "EXL2"},
    {"trellis", "EXL3"},
    {"_weight_qdata", "torchao"},
    {"comfy_quant", "ComfyUI's"},
    {"scaled_fp8", "ComfyUI's scaled FP8"},
    {"pre_quant_scale", "Model Optimizer AWQ"},
    {"weight_g_idx", "compressed-tensors with reordered groups"},
};

[[noreturn]] void RefuseLayout(const std::string& place, std::string_view layout) {
  throw Error("{}: this quantized layout is not supported: {}", place, layout);
}

void RefuseForeignLayouts(const Model& model) {
  if (const auto& config = model.config.quantization; config && !config->unsupported.empty()) {
    RefuseLayout(config->path, config->unsupported);
  }
  for (const auto& [name, tensor] : model.tensors) {
    for (const auto& [leaf, layout] : kForeignLeaves) {
      if (Leaf(name) == leaf) RefuseLayout(tensor->Place(), layout);
    }
  }
  // Its NVFP4 has Model Optimizer's names, but another order of nibbles and scales.
  for (const Shard& shard : model.shards) {
    if (shard.header.metadata && shard.header.metadata->contains("_quantization_metadata")) {
      RefuseLayout(shard.file->Name(), "ComfyUI's or Model Optimizer's _quantization_metadata");
    }
  }
}

bool IsAllZeros(const Tensor& tensor) {
  constexpr std::uint64_t kStepBytes = 1 << 20;
  for (std::uint64_t done = 0; done < tensor.SizeBytes(); done += kStepBytes) {
    const std::string bytes =
        tensor.file->ReadAt(tensor.offset + done, std::min(kStepBytes, tensor.SizeBytes() - done));
    if (bytes.find_first_not_of('\0') != std::string::npos) return false;
  }
  return true;
}

// Sorts the tensors that no known layout has claimed, and refuses those that may be codes.
class Leftovers {
 public:
  Leftovers(const Model& model, const std::set<std::string_view>& coded_modules)
      : model_(model), coded_modules_(coded_modules) {
    for (const auto& [name, tensor] : model.tensors) {
      if (Contains(Leaf(name), "scale")) scale_in_module_.emplace(Module(name), tensor);
    }
  }

  bool IsQuantized() const { return model_.config.quantization || !coded_modules_.empty(); }

  bool IsRunTimeScale(const Tensor& tensor) const {
    const std::string_view leaf = Leaf(tensor.name);
    if (!IsQuantized()) return false;
    // Older compressed-tensors stores the zero points of symmetric weights.
    if (leaf == "weight_zero_point") return InCodedModule(tensor) && IsAllZeros(tensor);
    return IsOneOf(leaf, {"input_scale", "input_global_scale", "input_zero_point", "input_scale_ub",
                          "activation_scale", "output_scale", "output_zero_point", "q_scale",
                          "k_scale", "v_scale", "kv_scale", "prob_scale", "q_zero_point",
                          "k_zero_point", "v_zero_point"});
  }

  void CheckIsPlain(const Tensor& tensor) const {
    const std::string_view leaf = Leaf(tensor.name);
    if (InCodedModule(tensor) && ContainsOneOf(leaf, {"scale", "zero_point"})) {
      RefuseLayout(tensor.Place(), "a weight with this further scale or zero point");
    }
    if (leaf.starts_with("weight_") && Contains(leaf, "scale")) CheckLoneScale(tensor);

    const bool is_narrow = IsFloat(tensor.dtype) && WidthBits(tensor.dtype) <= 8;
    if (!is_narrow && InfoOf(tensor.dtype)->kind != Kind::kInt) return;
    const bool is_weight = Contains(leaf, "weight") || IsOneOf(leaf, {"codes", "_data"});
    if (const Tensor* scale = ScaleOf(tensor, is_weight)) {
      RefuseLayout(tensor.Place(), fmt::format("{} codes with the scales {}", NameOf(tensor.dtype),
                                               Quoted(scale->name)));
    }
    if ((is_narrow || is_weight) && tensor.shape.size() >= 2 && (IsQuantized() || IsLoneShard())) {
      throw Error("{} holds {} codes, but its scales are missing{}", tensor.Place(),
                  NameOf(tensor.dtype), ShardAdvice(model_));
    }
  }

 private:
  bool InCodedModule(const Tensor& tensor) const {
    return coded_modules_.contains(Module(tensor.name));
  }

  bool IsLoneShard() const {
    const std::string& name = model_.shards.front().name;
    const std::string stem = CheckpointStem(name);
    return !model_.is_folder && !stem.empty() && name != stem + ".safetensors";
  }

  const Tensor* ScaleOf(const Tensor& tensor, bool is_weight) const {
    for (const char* suffix : {"_scale", "_scales", "_scale_inv", ".scale", ".scales", ".absmax"}) {
      if (const Tensor* scale = model_.Find(tensor.name + suffix)) return scale;
    }
    const auto found = scale_in_module_.find(Module(tensor.name));
    const bool is_other = found != scale_in_module_.end() && found->second != &tensor;
    return is_weight && is_other ? found->second : nullptr;
  }

  void CheckLoneScale(const Tensor& scale) const {
    const Tensor* const weight = model_.Find(std::string(Prefix(scale.name)) + "weight");
    if (weight == nullptr) {
      throw Error("{} holds scales, but their weight is missing{}", scale.Place(),
                  ShardAdvice(model_));
    }
    const bool is_wide = IsFloat(weight->dtype) && WidthBits(weight->dtype) > 8;
    if (!is_wide || IsQuantized()) {
      RefuseLayout(weight->Place(), fmt::format("{} codes with the scales {}",
                                                NameOf(weight->dtype), Quoted(scale.name)));
    }
  }

  const Model& model_;
  const std::set<std::string_view>& coded_modules_;
  std::map<std::string_view, const Tensor*> scale_in_module_;
};

}  // namespace

std::uint64_t Weight::NumElements() const {
  return coding ? coding->num_matrices * coding->rows * coding->columns : data->NumElements();
}

Weights FindWeights(const Model& model) {
  RefuseForeignLayouts(model);

  std::vector<Weight> candidates;
  candidates.reserve(model.tensors.size());
  std::set<const Tensor*> scales;
  std::set<std::string_view> coded_modules;
  for (std::size_t shard = 0; shard < model.shards.size(); ++shard) {
    for (const Tensor& tensor : model.shards[shard].header.tensors) {
      Weight& weight = candidates.emplace_back(Recognize(model, tensor));
      weight.shard = shard;
      if (!weight.coding) continue;
      scales.insert({weight.coding->scales, weight.coding->tensor_scale});
      coded_modules.insert(Module(tensor.name));
    }
  }

  const Leftovers leftovers(model, coded_modules);
  Weights weights;
  weights.all.reserve(candidates.size());
  weights.is_quantized = leftovers.IsQuantized();
  for (Weight& weight : candidates) {
    if (scales.contains(weight.data)) continue;
    if (!weight.coding && leftovers.IsRunTimeScale(*weight.data)) {
      weights.run_time_scales.push_back(weight.data);
      continue;
    }
    if (!weight.coding) leftovers.CheckIsPlain(*weight.data);
    weights.all.push_back(std::move(weight));
  }
  return weights;
}

}  // namespace dtypekit::checkpoint
