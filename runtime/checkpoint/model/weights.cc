#include "checkpoint/model/weights.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include "checkpoint/layouts/recognize.hpp"

namespace dtypekit::checkpoint {
namespace {

bool IsAllZeros(const Tensor& tensor) {
  constexpr std::uint64_t kStepBytes = 1 << 20;
  for (std::uint64_t done = 0; done < tensor.SizeBytes(); done += kStepBytes) {
    const std::string bytes =
        tensor.file->ReadAt(tensor.offset + done, std::min(kStepBytes, tensor.SizeBytes() - done));
    if (bytes.find_first_not_of('\0') != std::string::npos) return false;
  }
  return true;
}

// The end of `name` that has as many parts as `like`.
std::string_view LastParts(std::string_view name, std::string_view like) {
  std::string_view rest = name;
  for (auto dots = std::ranges::count(like, '.'); dots > 0; --dots) rest = Module(rest);
  return name.substr(Prefix(rest).size());
}

bool IsNamedAs(const Tensor& tensor, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return MatchesWildcard(pattern, Leaf(tensor.name));
  });
}

// Sorts the tensors that no known layout has claimed, and refuses those that may be codes.
class Leftovers {
 public:
  Leftovers(const Model& model, const LayoutTable& table, const Hints& hints,
            const std::set<std::string_view>& coded_modules)
      : model_(model), table_(table), own_methods_(table.methods()), coded_modules_(coded_modules) {
    if (hints.method() != nullptr) own_methods_ = {hints.method(), 1};
    for (const auto& [name, tensor] : model.tensors) {
      if (Contains(Leaf(name), "scale")) scale_in_module_.emplace(Module(name), tensor);
    }
  }

  bool IsQuantized() const { return model_.config.quantization || !coded_modules_.empty(); }

  bool IsRunTimeScale(const Tensor& tensor) const {
    if (!IsQuantized()) return false;
    const auto must_be_zeros = [&](const Method& each) {
      return IsNamedAs(tensor, each.all_zeros);
    };
    if (std::ranges::any_of(table_.methods(), must_be_zeros) && InCodedModule(tensor)) {
      if (IsAllZeros(tensor)) return true;
      RefuseLayout(tensor.Place(), "a weight with this zero point or format, which is not 0");
    }
    const auto serves = [&](const Method& each) { return IsNamedAs(tensor, each.run_time); };
    if (!std::ranges::any_of(own_methods_, serves)) return false;
    // A model's own parameter may have such a name too, but is a longer vector.
    return InCodedModule(tensor) || tensor.shape.empty() || tensor.shape.back() <= 2;
  }

  void CheckIsNotForeign(const Tensor& tensor) const {
    for (const Method& method : table_.methods()) {
      for (const auto& [ending, layout] : method.refused) {
        if (MatchesWildcard(ending, LastParts(tensor.name, ending))) {
          RefuseLayout(tensor.Place(), layout);
        }
      }
    }
  }

  void CheckIsPlain(const Tensor& tensor) const {
    const std::string_view leaf = Leaf(tensor.name);
    if (InCodedModule(tensor) && ContainsOneOf(leaf, {"scale", "zero", "biases"})) {
      RefuseLayout(tensor.Place(), "a weight with this further scale or zero point");
    }
    if (Contains(leaf, "scale") &&
        (leaf.starts_with("weight_") || (IsQuantized() && leaf.ends_with("scale_weight")))) {
      CheckLoneScale(tensor);
    }

    const bool is_narrow = IsFloat(tensor.dtype) && WidthBits(tensor.dtype) <= 8;
    if (!is_narrow && InfoOf(tensor.dtype)->kind != Kind::kInt) return;
    const bool is_weight = Contains(leaf, "weight") || IsOneOf(leaf, {"codes", "_data"});
    if (const Tensor* scale = ScaleOf(tensor, is_weight)) {
      RefuseLayout(tensor.Place(), fmt::format("{} codes with the scales {}", NameOf(tensor.dtype),
                                               Quoted(scale->name)));
    }
    // Some tensor must hold the codes that the config speaks of.
    const bool is_suspect =
        model_.config.quantization && coded_modules_.empty() && WidthBits(tensor.dtype) <= 32;
    if ((is_narrow || is_weight || is_suspect) && tensor.shape.size() >= 2 &&
        (IsQuantized() || IsLoneShard())) {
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
    for (const char* suffix :
         {"_scale", "_scales", "_scale_inv", "_weight_scale", ".scale", ".scales", ".absmax"}) {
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
  const LayoutTable& table_;
  std::span<const Method> own_methods_;  // the config's, or without one all
  const std::set<std::string_view>& coded_modules_;
  std::map<std::string_view, const Tensor*> scale_in_module_;
};

}  // namespace

std::string Weight::FormatName() const {
  const auto& stored = Stored().coding;
  return stored ? stored->encoding.Name(stored->rows, stored->columns) : NameOf(data->dtype);
}

std::uint64_t Weight::StoredBytes() const {
  if (IsVerbatim()) return data->SizeBytes();
  double size_bytes = 0;
  for (const Slab& slab : slabs) {
    size_bytes += 1.0 * slab.source->StoredBytes() * slab.window.rows * slab.window.columns /
                  slab.source->NumElements();
  }
  if (coding != nullptr) {
    for (const Tensor* tensor : coding->tensors) size_bytes += tensor->SizeBytes();
  }
  return std::llround(size_bytes);
}

Weights FindWeights(const Model& model, const LayoutTable& table) {
  const Hints hints(model.config, table);
  std::vector<Weight> candidates;
  candidates.reserve(model.tensors.size());
  std::set<const Tensor*> claimed;
  std::set<std::string_view> coded_modules;
  for (std::size_t i = 0; i < model.shards.size(); ++i) {
    const Shard& shard = model.shards[i];
    // Its NVFP4 has Model Optimizer's names, but another order of nibbles and scales.
    if (shard.metadata && shard.metadata->contains("_quantization_metadata")) {
      RefuseLayout(shard.file->Name(), "ComfyUI's or Model Optimizer's _quantization_metadata");
    }
    for (const Tensor& tensor : shard.tensors) {
      Weight& weight = candidates.emplace_back(Recognize(model, tensor, table, hints));
      weight.shard = i;
      if (!weight.IsQuantized()) continue;
      const Coding& coding = *weight.Stored().coding;
      std::ranges::remove_copy(coding.tensors, std::inserter(claimed, claimed.end()), &tensor);
      coded_modules.insert(Module(tensor.name));
    }
  }
  if (model.IsGguf()) return {std::move(candidates), {}, !coded_modules.empty()};
  std::erase_if(candidates, [&](const Weight& weight) {
    if (!claimed.contains(weight.data)) return false;
    if (weight.IsQuantized()) RefuseLayout(weight.data->Place(), "scales that have scales");
    return true;
  });

  const Leftovers leftovers(model, table, hints, coded_modules);
  // A name that gives a library away explains more than what follows from it.
  for (const Weight& weight : candidates) {
    if (!weight.IsQuantized()) leftovers.CheckIsNotForeign(*weight.data);
  }
  Weights weights;
  weights.all.reserve(candidates.size());
  weights.is_quantized = leftovers.IsQuantized();
  for (Weight& weight : candidates) {
    if (!weight.IsQuantized() && leftovers.IsRunTimeScale(*weight.data)) {
      weights.run_time_scales.push_back(weight.data);
      continue;
    }
    if (!weight.IsQuantized()) leftovers.CheckIsPlain(*weight.data);
    weights.all.push_back(std::move(weight));
  }
  return weights;
}

}  // namespace dtypekit::checkpoint
