#include "checkpoint/plan.hpp"

#include <algorithm>
#include <set>

#include "checkpoint/tasks.hpp"
#include "common/exception.hpp"

namespace dtypekit::checkpoint {
namespace {

// The linear modules that loaders must not expect to be quantized.
std::vector<std::string> IgnoredModules(const Model& model, const std::vector<Task>& tasks) {
  // A head that shares the embedding's matrix is not in the files.
  std::set<std::string> names = {"lm_head"};
  if (model.Find("lm_head.weight") == nullptr) {
    names.emplace(R"(re:(.*\.)?(lm_head(\.decoder)?|predictions\.decoder|vocab_projector)$)");
    if (model.config.model_type == "whisper") names.emplace("proj_out");
  }
  // Loaders rename these modules, so their stored names would not do.
  if (model.config.is_multimodal) {
    names.insert(fmt::format("re:.*({}).*", fmt::join(kEncoderWords, "|")));
  }
  for (const Task& task : tasks) {
    const Role role = RoleOf(*task.weight, model.config);
    const std::string_view module = Module(task.weight->name);
    if (task.preset == nullptr && (role == Role::kLinear || role == Role::kSensitive) &&
        !IsOneOf(Leaf(module), {"embed_tokens", "word_embeddings"})) {
      names.emplace(module);
    }
  }
  return {names.begin(), names.end()};
}

// Loaders build the whole model in the config's dtype, and cannot do so in one of 8 bits.
std::optional<DType> NewConfigDType(const Target& target, const std::vector<Task>& tasks) {
  if (target.preset != nullptr || !IsFloat(target.dtype) || WidthBits(target.dtype) < 16) return {};
  std::uint64_t in_target = 0;
  std::uint64_t in_others = 0;
  for (const Task& task : tasks) {
    if (!IsFloat(task.dtype)) continue;
    (task.dtype == target.dtype ? in_target : in_others) += task.weight->NumElements();
  }
  return in_target >= in_others ? std::optional(target.dtype) : std::nullopt;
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
      for (Tensor& tensor : task.outputs) {
        tensors.push_back(&tensor);
        shard.size_bytes += tensor.SizeBytes();
        if (names.insert(tensor.name).second) continue;
        throw Error("{}: the output would have two tensors named {}", task.weight->data->Place(),
                    Quoted(tensor.name));
      }
    }
    Metadata metadata = shard.source->header.metadata;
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
      for (const Tensor& tensor : task.outputs) weights.emplace(tensor.name, shard.source->name);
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

void PlanOtherFiles(const Model& model, const ConfigChanges& changes, Plan& plan) {
  std::set<std::string_view> shards;
  for (const Shard& shard : model.shards) shards.insert(shard.name);
  std::vector<OtherFile> last;
  std::vector<std::string> unconverted;
  std::vector<std::string> left_out;
  for (FolderEntry& entry : ListFolder(model)) {
    if (shards.contains(entry.name)) continue;
    plan.input_bytes += entry.size_bytes;
    if (entry.name == kModeloptConfigName && changes.quantization) continue;
    if (model.index && model.path / entry.name == model.index->path) {
      last.push_back({std::move(entry), NewIndex(*model.index, plan)});
    } else if (entry.name == kConfigName) {
      last.push_back({std::move(entry), std::nullopt});
      if (changes.dtype || changes.quantization) {
        last.back().text = ChangeConfig(*model.config_text, changes);
      }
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

std::uint64_t Task::InputBytes() const {
  std::uint64_t size_bytes = weight->data->SizeBytes();
  if (const auto& coding = weight->coding) {
    size_bytes += coding->scales->SizeBytes();
    if (coding->tensor_scale != nullptr) size_bytes += coding->tensor_scale->SizeBytes();
  }
  return size_bytes;
}

std::uint64_t Task::OutputBytes() const {
  std::uint64_t size_bytes = 0;
  for (const Tensor& tensor : outputs) size_bytes += tensor.SizeBytes();
  return size_bytes;
}

Plan MakePlan(const Model& model, const Weights& weights, const Options& options) {
  const Target target = FindTarget(options.format);
  Plan plan;
  plan.options = options;
  plan.format = target.preset != nullptr ? target.preset->name : NameOf(target.dtype);
  std::vector<Task> tasks = MakeTasks(model, weights, target, options, plan.notes);

  ConfigChanges changes;
  changes.dtype = NewConfigDType(target, tasks);
  if (weights.is_quantized) changes.quantization = "";
  if (target.preset != nullptr) {
    changes.quantization = DescribePreset(*target.preset, IgnoredModules(model, tasks));
  }
  if (model.config_text && target.preset == nullptr && !changes.dtype) {
    plan.notes.push_back(fmt::format("The dtype in {} stays as it is.", kConfigName));
  }
  if (!weights.run_time_scales.empty()) {
    plan.notes.push_back(
        fmt::format("{} tensors, such as {}, only served the old quantization and are left out.",
                    weights.run_time_scales.size(), Quoted(weights.run_time_scales.front()->name)));
  }

  PlanShards(model, std::move(tasks), changes, plan);
  PlanOtherFiles(model, changes, plan);
  for (const Shard& shard : model.shards) plan.input_bytes += shard.file->SizeBytes();
  for (const OutputShard& shard : plan.shards) plan.output_bytes += shard.size_bytes;
  for (const OtherFile& file : plan.others) plan.output_bytes += file.OutputBytes();
  return plan;
}

}  // namespace dtypekit::checkpoint
