#include "checkpoint/convert/plan.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "checkpoint/convert/selection.hpp"

namespace dtypekit::checkpoint {
namespace {

// Loaders build the whole model in the config's dtype, and cannot do so in one of 8 bits.
std::optional<DType> NewConfigDType(const std::vector<Rule>& rules,
                                    const std::vector<Task>& tasks) {
  std::map<DType, std::uint64_t> counts;
  std::uint64_t total = 0;
  for (const Task& task : tasks) {
    if (task.layout != nullptr && task.layout->model_dtype) return task.layout->model_dtype;
    if (task.encoding || !IsFloat(task.dtype)) continue;
    counts[task.dtype] += task.weight->NumElements();
    total += task.weight->NumElements();
  }
  for (const auto& [pattern, target] : rules) {
    if (!target.encoding && target.Bits() >= 16 && 2 * counts[target.dtype] >= total) {
      return target.dtype;
    }
  }
  return std::nullopt;
}

// Without a dtype in the config, transformers takes the first shard's, and fails if that has only
// floats of 8 bits. So the config gets the dtype that most values had.
std::optional<DType> MissingConfigDType(const Config& config, const std::vector<Task>& tasks) {
  if (config.model_type.empty() || config.settings.contains("dtype") ||
      config.settings.contains("torch_dtype")) {
    return std::nullopt;
  }
  std::map<DType, std::uint64_t> counts = {{DType::kBfloat16, 0}};
  bool has_narrow = false;
  for (const Task& task : tasks) {
    const DType before = task.weight->data->dtype;
    has_narrow |= !task.encoding && IsFloat(task.dtype) && WidthBits(task.dtype) <= 8;
    if (IsFloat(before) && WidthBits(before) >= 16) counts[before] += task.weight->NumElements();
  }
  if (!has_narrow) return std::nullopt;
  return std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; })->first;
}

ConfigChanges PlanConfig(const Config& config, const Architecture& architecture,
                         const Weights& weights, const std::vector<Rule>& rules,
                         const std::vector<Task>& tasks, const ConvertOptions& options,
                         std::vector<std::string>& notes) {
  std::vector<Outcome> outcomes;
  outcomes.reserve(tasks.size());
  for (const Task& task : tasks) outcomes.push_back({task.weight, task.layout, task.dtype});
  if (!options.allow_unverified) architecture.CheckLoads(outcomes);
  ConfigChanges changes;
  changes.dtype = NewConfigDType(rules, tasks);
  if (!changes.dtype) changes.dtype = MissingConfigDType(config, tasks);
  if (weights.is_quantized) changes.quantization = "";
  if (std::ranges::any_of(tasks, &Task::layout)) {
    architecture.AddNotes(outcomes, notes);
    const ModuleNames names = architecture.NameModules(outcomes);
    changes.quantization = DescribeQuantization(names.groups, names.ignore);
  }
  return changes;
}

void PlanShards(const Model& model, std::vector<Task> tasks, const ConfigChanges& changes,
                Plan& plan) {
  plan.shards.resize(model.shards.size());
  for (Task& task : tasks) plan.shards[task.weight->shard].tasks.push_back(std::move(task));
  std::set<std::string_view> names;
  for (std::size_t i = 0; i < model.shards.size(); ++i) {
    OutputShard& shard = plan.shards[i];
    shard.source = &model.shards[i];
    std::vector<Tensor*> tensors;
    for (Task& task : shard.tasks) {
      for (auto& [slot, tensor] : task.outputs) {
        tensors.push_back(&tensor);
        shard.size_bytes += tensor.SizeBytes();
        if (names.insert(tensor.name).second) continue;
        throw Error("{}: the output would have two tensors named {}", task.weight->data->Place(),
                    Quoted(tensor.name));
      }
    }
    io::Metadata metadata = shard.source->metadata;
    if (metadata && changes.quantization) metadata->erase(kQuantizationKey);
    if (!model.config_text && changes.quantization && !changes.quantization->empty()) {
      if (!metadata) metadata.emplace().emplace("format", "pt");
      metadata->emplace(kQuantizationKey, *changes.quantization);
    }
    shard.header = io::LayOutSafetensors(std::move(tensors), metadata);
    shard.size_bytes += shard.header.size();
  }
  // A shard that held only scales.
  if (model.index) std::erase_if(plan.shards, [](const auto& s) { return s.tasks.empty(); });
}

std::string NewIndex(const JsonText& index, const Plan& plan) {
  WeightMap weights;
  std::uint64_t size_bytes = 0;
  for (const OutputShard& shard : plan.shards) {
    size_bytes += shard.size_bytes - shard.header.size();
    for (const Task& task : shard.tasks) {
      for (const Output& output : task.outputs)
        weights.emplace(output.tensor.name, shard.source->name);
    }
  }
  return ChangeIndex(index, std::move(weights), size_bytes);
}

bool HoldsWeights(const std::string& name) {
  return IsOneOf(Leaf(name),
                 {"safetensors", "pt", "pth", "ckpt", "gguf", "onnx", "h5", "msgpack"}) ||
         (name.ends_with(".bin") && Contains(name, "model"));
}

// The same model in another form, which loaders would read under the same config.json.
bool IsSpareCopy(const FolderEntry& entry) {
  std::string name = entry.name;
  if (name.ends_with(".index.json")) name = std::string(Module(Module(name)));
  if (entry.is_folder || !IsOneOf(Leaf(name), {"safetensors", "bin", "h5", "msgpack"}))
    return false;
  // Only a shard's number and a variant may follow the stem: "model-mtp" is a part, not a copy.
  std::ranges::replace(name, '-', '.');
  std::string_view stem = Module(name);
  while (!stem.empty() &&
         (IsNumber(Leaf(stem)) || IsOneOf(Leaf(stem), {"of", "fp16", "bf16", "fp32"}))) {
    stem = Module(stem);
  }
  return IsOneOf(stem, {"model", "pytorch_model", "tf_model", "flax_model",
                        "diffusion_pytorch_model", "consolidated"});
}

bool DescribesQuantization(const FolderEntry& entry, const LayoutTable& table) {
  return std::ranges::any_of(table.methods(), [&](const Method& method) {
    return std::ranges::count(method.files, entry.name) != 0;
  });
}

void PlanOtherFiles(const Model& model, const LayoutTable& table, const ConfigChanges& changes,
                    Plan& plan) {
  std::set<std::string_view> shards;
  for (const Shard& shard : model.shards) shards.insert(shard.name);
  std::vector<OtherFile> last;
  std::vector<std::string> unconverted;
  std::vector<std::string> left_out;
  for (FolderEntry& entry : ListFolder(model)) {
    if (shards.contains(entry.name)) continue;
    plan.input_bytes += entry.size_bytes;
    if (changes.quantization && DescribesQuantization(entry, table)) continue;
    if (model.index && model.path / entry.name == model.index->path) {
      last.push_back({std::move(entry), NewIndex(*model.index, plan)});
    } else if (entry.name == kConfigName) {
      last.push_back({std::move(entry), std::nullopt});
      if (changes.dtype || changes.quantization) {
        last.back().text = ChangeConfig(*model.config_text, changes);
      }
    } else if (entry.name == kParamsName && model.params_text) {
      last.push_back({std::move(entry), ChangeConfig(*model.params_text, {std::nullopt, ""})});
    } else if (model.config_text && changes.quantization && IsSpareCopy(entry)) {
      left_out.push_back(entry.name);
    } else {
      if (!entry.is_folder && HoldsWeights(entry.name)) unconverted.push_back(entry.name);
      plan.others.push_back({std::move(entry), std::nullopt});
    }
  }
  std::ranges::move(last, std::back_inserter(plan.others));
  if (!left_out.empty()) {
    plan.notes.push_back(
        fmt::format("{} files with other copies of the model, such as {}, would not fit the new {} "
                    "and are left out.",
                    left_out.size(), Quoted(left_out.front()), kConfigName));
  }
  if (!unconverted.empty()) {
    plan.notes.push_back(
        fmt::format("{} other files of weights, such as {}, are copied unconverted.",
                    unconverted.size(), Quoted(unconverted.front())));
  }
}

}  // namespace

Plan PlanSafetensors(const Model& model, const LayoutTable& table, Weights& weights,
                     const ConvertOptions& options) {
  const std::vector<Rule> rules = FindSafetensorsRules(options.to, table);
  const bool quantizes = std::ranges::any_of(rules, [](auto& rule) { return rule.target.layout; });
  const Architecture architecture(
      model, table, options.allow_unverified ? Unlisted::kGuessed : Unlisted::kStayPlain);
  architecture.ArrangeExperts(weights, quantizes, [&](const Weight& matrix) {
    const Rule* const rule = RuleFor(matrix, rules, options);
    return rule != nullptr && rule->target.layout != nullptr &&
           matrix.Columns() % ColumnMultiple(*rule->target.encoding) == 0;
  });
  if (quantizes && !options.allow_unverified) architecture.CheckKnown(weights);
  Plan plan;
  plan.format = RulesText(rules);
  plan.scaled_formats = table.WritableNames();
  std::vector<Task> tasks = MakeTasks(model, architecture, weights, rules, options, plan.notes);
  const ConfigChanges changes =
      PlanConfig(model.config, architecture, weights, rules, tasks, options, plan.notes);
  if (model.config_text && !quantizes && !changes.dtype) {
    plan.notes.push_back(fmt::format("The dtype in {} stays as it is.", kConfigName));
  }
  if (!weights.run_time_scales.empty()) {
    plan.notes.push_back(
        fmt::format("{} tensors, such as {}, only served the old quantization and are left out.",
                    weights.run_time_scales.size(), Quoted(weights.run_time_scales.front()->name)));
  }

  PlanShards(model, std::move(tasks), changes, plan);
  PlanOtherFiles(model, table, changes, plan);
  for (const Shard& shard : model.shards) plan.input_bytes += shard.file->SizeBytes();
  for (const OutputShard& shard : plan.shards) plan.output_bytes += shard.size_bytes;
  for (const OtherFile& file : plan.others) plan.output_bytes += file.OutputBytes();
  return plan;
}

}  // namespace dtypekit::checkpoint
