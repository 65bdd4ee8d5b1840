#include "checkpoint/tasks.hpp"

#include <algorithm>

#include "checkpoint/selection.hpp"
#include "common/exception.hpp"
#include "dtypekit/cast.hpp"
#include "dtypekit/foreign_codes.hpp"
#include "dtypekit/registry.hpp"

namespace dtypekit::checkpoint {
namespace {

bool IsModelDType(DType dtype) {
  return dtype == DType::kFloat32 || dtype == DType::kFloat16 || dtype == DType::kBfloat16;
}

// The dtype in which a loaded model would hold this weight.
DType LoadedDType(const Weight& weight, const Config& config) {
  if (!weight.coding && IsModelDType(weight.data->dtype)) return weight.data->dtype;
  if (weight.data->dtype == DType::kFloat64) return DType::kFloat32;
  return config.dtype && IsModelDType(*config.dtype) ? *config.dtype : DType::kBfloat16;
}

void PlanCast(Task& task, DType dtype, const Options& options) {
  const Weight& weight = *task.weight;
  task.dtype = dtype;
  task.outputs = {{weight.name, dtype, weight.shape}};
  if (task.IsCopy()) return;
  if (weight.coding && WidthBits(dtype) < 8) {
    throw Error("{}: quantized weights cannot become plain {}; to keep scales, name a preset",
                weight.data->Place(), NameOf(dtype));
  }
  if (weight.NumElements() * WidthBits(dtype) % 8 != 0) {
    throw Error("{}: its {} values do not fill whole bytes as {}; --exclude leaves it as it is",
                weight.data->Place(), weight.NumElements(), NameOf(dtype));
  }
  CastOptions modes;
  modes.rounding = options.rounding;
  modes.overflow = options.overflow;
  Check(CastPlan::Validate(weight.coding ? DType::kFloat32 : weight.data->dtype, dtype, modes));
}

void PlanQuantization(Task& task, const Preset& preset, DType dtype) {
  const std::string& name = task.weight->name;
  const std::uint64_t rows = task.weight->shape[0];
  const std::uint64_t columns = task.weight->shape[1];
  const BlockShape block = preset.weights.block;
  task.preset = &preset;
  task.dtype = dtype;
  if (WidthBits(preset.element) < 8) {
    task.outputs = {{name + "_packed", DType::kUint8, {rows, BytesOf(preset.element, columns)}}};
  } else {
    task.outputs = {{name, preset.element, {rows, columns}}};
  }
  task.outputs.push_back({name + "_scale",
                          preset.stored_scale != DType::kUndefined ? preset.stored_scale : dtype,
                          {DivideUp(rows, block.rows),
                           block.columns == Granularity::kWholeRow ? 1 : columns / block.columns}});
  if (preset.has_tensor_scale)
    task.outputs.push_back({name + "_global_scale", DType::kFloat32, {1}});
}

void CutIntoPieces(Task& task) {
  const std::optional<Coding>& coding = task.weight->coding;
  std::uint64_t row_multiple = 1;
  std::uint64_t wanted = kPieceElements;
  if (task.preset != nullptr) {
    task.rows = task.weight->shape[0];
    task.columns = task.weight->shape[1];
    row_multiple = task.preset->weights.block.rows;
  } else if (coding) {
    task.num_matrices = coding->num_matrices;
    task.rows = coding->rows;
    task.columns = coding->columns;
    if (coding->transposed) {
      // Each piece reads through the whole matrix, so there had better be few.
      std::swap(task.rows, task.columns);
      row_multiple = coding->block.columns;
      wanted = kMaxPieceElements;
    }
  } else {
    task.rows = task.weight->NumElements();
    return;
  }
  const std::uint64_t columns = std::max<std::uint64_t>(task.columns, 1);
  if (task.weight->NumElements() != 0 &&
      std::min(row_multiple, task.rows) * columns > kMaxPieceElements) {
    throw Error("{}: its rows of {} values are too long for this layout; the limit is {}",
                task.weight->data->Place(), columns, kMaxPieceElements / row_multiple);
  }
  task.piece_rows = std::max<std::uint64_t>(wanted / columns / row_multiple, 1) * row_multiple;
}

}  // namespace

Target FindTarget(const std::string& format) {
  if (const Preset* preset = FindPreset(format)) return {.preset = preset};
  Target target;
  if (Registry::Builtin().Lookup(format, &target.dtype) != Status::kSuccess) {
    throw Error("--to: {}\nThe quantized formats are {}.", LastError(), PresetNames());
  }
  if (!ToForeignName(target.dtype, ecosystems::kSafetensors)) {
    throw Error("--to: safetensors cannot store {}", NameOf(target.dtype));
  }
  if (!InfoOf(target.dtype)->layout.part.IsFloat()) {
    throw Error(
        "--to: without scales, a cast to {} would wipe out the weights, most of which lie between "
        "-1 and 1.\nThe formats with scales are {}.",
        NameOf(target.dtype), PresetNames());
  }
  return target;
}

std::vector<Task> MakeTasks(const Model& model, const Weights& weights, const Target& target,
                            const Options& options, std::vector<std::string>& notes) {
  const std::vector<bool> selection = SelectWeights(model, weights, target, options, notes);
  const Preset* const preset = target.preset;
  if (preset != nullptr && options.overflow == Overflow::kWrap) {
    throw Error("--overflow wrap is for integers, not for {}", preset->name);
  }
  // Loaders need whole groups along a row, for the weights or for the activations.
  const std::uint64_t group =
      preset != nullptr ? std::max<std::uint64_t>(preset->weights.block.columns, 1) : 1;
  std::vector<Task> tasks;
  tasks.reserve(weights.all.size());
  std::vector<std::string_view> ragged;
  std::uint64_t num_values = 0;
  for (const Weight& weight : weights.all) {
    const bool selected = selection[tasks.size()];
    Task& task = tasks.emplace_back();
    task.weight = &weight;
    task.first_index = std::exchange(num_values, num_values + weight.NumElements());
    const bool linear =
        preset != nullptr && selected && RoleOf(weight, model.config) == Role::kLinear;
    if (linear && weight.shape[1] % group != 0) ragged.emplace_back(weight.name);

    if (linear && weight.shape[1] % group == 0) {
      PlanQuantization(task, *preset, LoadedDType(weight, model.config));
    } else if (weight.coding && preset == nullptr && !selected) {
      throw Error("{} is quantized and not selected, but a model is dequantized as a whole",
                  weight.data->Place());
    } else if (weight.coding && preset != nullptr) {
      // The new config cannot describe it in its old layout.
      PlanCast(task, LoadedDType(weight, model.config), options);
    } else {
      const bool casts =
          preset == nullptr && selected && (weight.coding || IsFloat(weight.data->dtype));
      PlanCast(task, casts ? target.dtype : weight.data->dtype, options);
    }
    CutIntoPieces(task);
  }

  if (!ragged.empty()) {
    notes.push_back(fmt::format(
        "{} weights, such as {}, are not quantized: loaders need rows that divide by {}.",
        ragged.size(), Quoted(ragged.front()), group));
  }
  if (preset != nullptr && std::ranges::none_of(tasks, [](auto& task) { return task.preset; })) {
    throw Error(
        "{}: nothing to quantize. {} is for the matrices of linear layers, named *.weight, whose "
        "rows divide by {}; not for embeddings, heads or GPT-2's Conv1D.",
        model.path.string(), preset->name, group);
  }
  return tasks;
}

}  // namespace dtypekit::checkpoint
