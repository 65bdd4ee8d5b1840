#include "checkpoint/convert/tasks.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "checkpoint/convert/selection.hpp"
#include "checkpoint/model/reader.hpp"
#include "dtypekit/cast.hpp"

namespace dtypekit::checkpoint {
namespace {

bool IsModelDType(DType dtype) {
  return dtype == DType::kFloat32 || dtype == DType::kFloat16 || dtype == DType::kBfloat16;
}

// The dtype in which a loaded model would hold this weight.
DType LoadedDType(const Weight& weight, const Config& config) {
  if (!weight.IsQuantized() && IsModelDType(weight.data->dtype)) return weight.data->dtype;
  if (weight.data->dtype == DType::kFloat64) return DType::kFloat32;
  return config.dtype && IsModelDType(*config.dtype) ? *config.dtype : DType::kBfloat16;
}

void PlanCast(Task& task, const ConvertOptions& options) {
  const Weight& weight = *task.weight;
  const char* const name = NameOf(task.dtype);
  if (weight.IsQuantized() && WidthBits(task.dtype) < 8) {
    throw Error("{}: quantized weights cannot become plain {}; to keep scales, name a preset",
                weight.data->Place(), name);
  }
  if (weight.NumElements() * WidthBits(task.dtype) % 8 != 0) {
    throw Error("{}: its {} values do not fill whole bytes as {}; --exclude leaves it as it is",
                weight.data->Place(), weight.NumElements(), name);
  }
  // PyTorch's loader packs each row by itself.
  if (weight.Columns() * WidthBits(task.dtype) % 8 != 0 && !options.allow_unverified) {
    throw Error(
        "{}: its rows of {} values do not fill whole bytes as {}, so PyTorch would not load it; "
        "--exclude leaves it as it is, and --allow-unverified writes it",
        weight.data->Place(), weight.Columns(), name);
  }
  CastOptions modes;
  modes.rounding = options.rounding;
  modes.overflow = options.overflow;
  if (weight.ValueDType() != task.dtype) {
    Check(CastPlan::Validate(weight.ValueDType(), task.dtype, modes));
  }
  task.outputs = {{0, {weight.name, task.dtype, weight.shape}}};
  task.stretch.piece_elements =
      PieceElements(weight, WidthBits(task.dtype) < 8 && !weight.slabs.empty() ? 8 : 0);
}

// One part, under the name and in the dtype that the layout gives it.
void AddOutput(Task& task, int slot, std::string_view part, DType dtype, Shape shape) {
  std::string name = task.weight->name;
  if (task.layout != nullptr) {
    const PartName* const stored = task.layout->Find(part);
    if (stored == nullptr) return;
    name = stored->Of(name).value();
    if (!stored->dtypes.empty()) {
      const std::uint64_t size_bytes = BytesOf(dtype, shape.back());
      dtype = stored->dtypes.front();
      shape.back() = size_bytes / BytesOf(dtype, 1);
      if (BytesOf(dtype, shape.back()) != size_bytes) {
        throw Error("{}: the rows of its {} do not fill whole {}; --exclude leaves it as it is",
                    task.weight->data->Place(), part, NameOf(dtype));
      }
    }
  }
  task.outputs.push_back({slot, {std::move(name), dtype, std::move(shape)}});
}

void PlanEncoding(Task& task, const ConvertOptions& options) {
  const Weight& weight = *task.weight;
  Encoding& encoding = *task.encoding;
  if (encoding.HasFreeScale()) encoding.scale = task.dtype;
  if (options.scale_rule != ScaleRule::kDefault) task.scale_rule = options.scale_rule;
  if (options.overflow == Overflow::kWrap) {
    throw Error("--overflow wrap is for integers, not for {}", task.format);
  }
  if (task.scale_rule == ScaleRule::kGiven) throw Error("--scale-rule: no scales can be given");
  const std::vector<Part> parts = PartsOfMatrix(encoding, weight.Rows(), weight.Columns());
  if (parts.empty()) throw Error("{}: {}", weight.data->Place(), LastError());

  std::uint64_t rows = encoding.RowMultiple(weight.Columns());
  for (const Part& part : parts) {
    AddOutput(task, part.slot, part.name, part.dtype, part.shape);
    // A number for the whole tensor, such as the mean of its scales, needs all of it at once.
    if (part.growth == Part::Growth::kNone && !part.is_optional && task.layout != nullptr) rows = 0;
  }
  if (encoding.has_tensor_scale) {
    AddOutput(task, Output::kTensorScale, schema::kTensorScalePart, DType::kFloat32, {1});
  }
  if (task.layout != nullptr) {
    AddOutput(task, Output::kShape, schema::kShapePart, DType::kInt64, {weight.shape.size()});
  } else if (encoding.Layout() != nullptr && encoding.Layout()->IsRecord()) {
    Tensor& records = task.outputs.front().tensor;
    records.records = encoding.format;
    records.shape.insert(records.shape.end() - 1, weight.shape.begin(), weight.shape.end() - 1);
    records.shape.erase(records.shape.begin());
  }
  task.stretch.piece_elements = PieceElements(weight, rows != 0 ? rows : weight.Rows());
}

// Its model_type is that of transformers, but its tensors need not be.
void RefuseMlxModel(const Model& model) {
  const io::Metadata& metadata = model.shards.front().metadata;
  if (!model.config_text || !metadata || !metadata->contains("format")) return;
  if (metadata->at("format") != "mlx") return;
  throw Error(
      "{}: MLX renames and alters tensors, so other loaders may misread this model once it is "
      "quantized. Convert the model that it was made from, or pass --allow-unverified.",
      model.path.string());
}

void NoteRagged(const std::map<std::uint64_t, std::vector<std::string_view>>& ragged,
                std::vector<std::string>& notes) {
  for (const auto& [multiple, names] : ragged) {
    notes.push_back(fmt::format(
        "{} weights, such as {}, are not quantized: loaders need rows that divide by {}.",
        names.size(), Quoted(names.front()), multiple));
  }
}

}  // namespace

std::uint64_t Task::OutputBytes() const {
  std::uint64_t size_bytes = 0;
  for (const Output& output : outputs) size_bytes += output.tensor.SizeBytes();
  return size_bytes;
}

Task MakeCopy(const Weight& weight) {
  Task task{&weight, weight.FormatName(), true, weight.data->dtype};
  task.outputs = {{0, *weight.data}};
  task.outputs.front().tensor.name = weight.name;
  task.stretch = {weight.data->NumElements(), kPieceElements};
  return task;
}

Task MakeTask(const Weight& weight, const Target& target, DType model_dtype,
              const ConvertOptions& options) {
  if (weight.IsVerbatim() && target.dtype == weight.data->dtype) return MakeCopy(weight);
  Task task{&weight,
            target.name,
            false,
            target.encoding ? model_dtype : target.dtype,
            target.encoding,
            target.layout,
            target.scale_rule};
  task.stretch.num_elements = weight.NumElements();
  target.encoding ? PlanEncoding(task, options) : PlanCast(task, options);
  return task;
}

std::uint64_t ColumnMultiple(const Encoding& encoding) {
  // Whole groups, for the weights or for the activations, in whole bytes.
  return std::lcm(std::max<std::uint64_t>(encoding.block.columns, 1),
                  8 / std::gcd(8, encoding.ElementBits()));
}

std::vector<Task> MakeTasks(const Model& model, const Architecture& architecture,
                            const Weights& weights, const std::vector<Rule>& rules,
                            const ConvertOptions& options, std::vector<std::string>& notes) {
  const std::vector<const Target*> targets =
      SelectWeights(model, architecture, weights, rules, options, notes);
  const auto quantizes = [](const Rule& rule) { return rule.target.encoding.has_value(); };
  const auto first_quantizing = std::ranges::find_if(rules, quantizes);
  if (first_quantizing != rules.end() && !options.allow_unverified) RefuseMlxModel(model);
  std::vector<Task> tasks;
  tasks.reserve(weights.all.size());
  std::map<std::uint64_t, std::vector<std::string_view>> ragged;
  std::uint64_t num_values = 0;
  for (const Weight& weight : weights.all) {
    const Target* target = targets[tasks.size()];
    if (target != nullptr && target->encoding) {
      const std::uint64_t multiple = ColumnMultiple(*target->encoding);
      const bool is_linear = architecture.RoleOf(weight) == Role::kLinear;
      if (is_linear && weight.Columns() % multiple != 0) ragged[multiple].emplace_back(weight.name);
      if (!is_linear || weight.Columns() % multiple != 0) target = nullptr;
    }
    if (target == nullptr && weight.IsQuantized() && first_quantizing == rules.end()) {
      throw Error("{} is quantized and not selected, but a model is dequantized as a whole",
                  weight.data->Place());
    }
    // The new config cannot describe a weight in its old layout.
    const DType loaded = LoadedDType(weight, model.config);
    const Target plain = Target::Of(weight.IsQuantized() ? loaded : weight.data->dtype);
    Task& task = tasks.emplace_back(MakeTask(weight, target ? *target : plain, loaded, options));
    task.first_index = std::exchange(num_values, num_values + weight.NumElements());
    if (task.HasTensorScale()) task.fused_name = architecture.FusedName(weight.name);
  }

  NoteRagged(ragged, notes);
  for (const Rule& rule : rules) {
    const auto follows = [&](const Task& task) {
      return task.format == rule.target.name && task.encoding;
    };
    const bool is_rest = rule.pattern.empty() && &rule != &*first_quantizing;
    if (!quantizes(rule) || is_rest || std::ranges::any_of(tasks, follows)) continue;
    throw Error(
        "{}: nothing to quantize. {} is for the matrices of linear layers, named *.weight, whose "
        "rows divide by {}; not for embeddings, heads or GPT-2's Conv1D. A plain float, such as "
        "bfloat16, takes any tensor.",
        model.path.string(), rule.target.name, ColumnMultiple(*rule.target.encoding));
  }
  if (first_quantizing == rules.end() && options.scale_rule != ScaleRule::kDefault) {
    throw Error("--scale-rule: {} has no scales", RulesText(rules));
  }
  return tasks;
}

}  // namespace dtypekit::checkpoint
