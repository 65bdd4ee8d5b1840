#include "checkpoint/gguf/plan.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>

#include "checkpoint/convert/selection.hpp"
#include "checkpoint/gguf/open.hpp"
#include "checkpoint/gguf/types.hpp"
#include "io/file_kind.hpp"

namespace dtypekit::checkpoint::gguf {
namespace {

constexpr std::string_view kFileTypeKey = "general.file_type";
constexpr std::string_view kQuantizationVersionKey = "general.quantization_version";

// Counts the tensors that one note is about.
struct Tally {
  std::size_t count = 0;
  std::string_view first;

  void Add(std::string_view name) {
    if (count++ == 0) first = name;
  }
  std::string Text() const {
    return count == 1 ? Quoted(first) : fmt::format("{} tensors such as {}", count, Quoted(first));
  }
};

// Makes each weight's task, and keeps what the metadata and the notes must say of them all.
class TaskMaker {
 public:
  TaskMaker(const Model& model, const LayoutTable& table, const ConvertOptions& options)
      : table_(table), options_(options), chooser_(model) {
    for (const auto& [pattern, format] : SplitRequests(options.to)) {
      if (!rules_.empty() && rules_.back().pattern.empty()) {
        throw Error("--to: both {} and {} are for all tensors; say which for, as in attn_v={}",
                    rules_.back().target.name, format, format);
      }
      const Choice& choice = choices_.emplace_back(FindChoice(format));
      rules_.push_back({pattern, {std::string(choice.name)}});
    }
    const auto has_scales = [](const Choice& each) { return each.mix || FormatOfType(each.name); };
    if (options.scale_rule != ScaleRule::kDefault && std::ranges::none_of(choices_, has_scales)) {
      throw Error("--scale-rule: {} has no scales", RulesText(rules_));
    }
  }

  const std::vector<Rule>& rules() const { return rules_; }

  Task Make(const Weight& weight) {
    Task task = Choose(weight);
    task.first_index = std::exchange(num_values_, num_values_ + weight.NumElements());
    has_blocks_ |= task.outputs.front().tensor.records != nullptr;
    if (!task.is_copy) written_.insert(task.format);
    if (task.encoding && weight.IsQuantized()) requantized_.Add(weight.name);
    return task;
  }

  // The label is that of the choice which covers most values, whatever their rows fell back to.
  void Update(io::GgufMetadata& metadata) const {
    const auto most =
        std::ranges::max_element(values_by_label_, {}, [](auto& e) { return e.second; });
    if (most != values_by_label_.end() && most->first)
      metadata.SetUint32(kFileTypeKey, *most->first);
    if (has_blocks_) metadata.SetUint32(kQuantizationVersionKey, Rules().quantization_version);
  }

  void AddNotes(std::vector<std::string>& notes) const {
    for (const auto& [types, tally] : fallen_back_) {
      notes.push_back(
          fmt::format("{} takes the place of {} in {}, whose rows are not whole blocks.",
                      types.second, types.first, tally.Text()));
    }
    if (held_back_.count != 0) {
      notes.push_back(fmt::format(
          "llama.cpp needs {} unchanged. --allow-unverified converts what a pattern names.",
          held_back_.Text()));
    }
    if (requantized_.count != 0) {
      notes.push_back(fmt::format(
          "Quantizing again adds to the error of {}. The model's F16 or BF16 file gives less.",
          requantized_.Text()));
    }
    for (const std::string& type : written_) {
      const std::string& needs = Rules().types.at(type).needs;
      if (!needs.empty()) notes.push_back(fmt::format("Of llama.cpp, {} needs {}.", type, needs));
    }
    if (written_.empty()) notes.emplace_back("No tensor changes its type.");
  }

 private:
  Task Choose(const Weight& weight) {
    const Rule* const rule = RuleFor(weight, rules_, options_);
    if (!chooser_.CanConvert(*weight.data)) {
      if (rule == nullptr || !weight.IsFloat() || weight.NumElements() == 0 ||
          weight.shape.empty() || !IsNamed(weight, *rule, options_)) {
        return MakeCopy(weight);
      }
      if (!options_.allow_unverified) {
        held_back_.Add(weight.name);
        return MakeCopy(weight);
      }
    }
    if (rule == nullptr) {
      values_by_label_[std::nullopt] += weight.NumElements();
      return MakeCopy(weight);
    }
    const Choice& choice = choices_[rule - rules_.data()];
    values_by_label_[choice.file_type] += weight.NumElements();
    const std::string_view wanted = chooser_.TypeFor(*weight.data, choice);
    const std::string_view type = FitToRows(wanted, weight.Columns());
    if (type != wanted) fallen_back_[{wanted, type}].Add(weight.name);
    if (type == weight.FormatName()) return MakeCopy(weight);
    // Encoders take these three as they are, and float32 holds all but float64 exactly.
    const DType source = weight.ValueDType();
    return MakeTask(weight, TargetOf(type, type != wanted),
                    WidthBits(source) == 16 ? source : DType::kFloat32, options_);
  }

  // From the built-in names, since a user's schema may give one of them to a format of its own.
  Target TargetOf(std::string_view type, bool is_fallback) const {
    const BlockFormatInfo* const format = FormatOfType(type);
    if (format == nullptr) return Target::Of(DTypeOfType(type));
    Target target = Target::Of(*format, table_.registry());
    if (is_fallback && Rules().types.find(type)->second.searches) {
      target.scale_rule = ScaleRule::kMinError;
    }
    return target;
  }

  const LayoutTable& table_;
  const ConvertOptions& options_;
  const TypeChooser chooser_;
  std::vector<Rule> rules_;
  std::vector<Choice> choices_;  // one for each rule

  std::uint64_t num_values_ = 0;
  bool has_blocks_ = false;
  // Under no label: values that could be converted, but that no pattern chooses.
  std::map<std::optional<std::uint32_t>, std::uint64_t> values_by_label_;
  std::set<std::string> written_;
  std::map<std::pair<std::string_view, std::string_view>, Tally> fallen_back_;
  Tally held_back_;
  Tally requantized_;
};

void LayOut(OutputShard& shard, io::GgufMetadata metadata) {
  std::vector<Tensor*> tensors;
  tensors.reserve(shard.tasks.size());
  for (Task& task : shard.tasks) tensors.push_back(&task.outputs.front().tensor);
  io::GgufLayout layout = io::LayOutGguf(tensors, std::move(metadata));
  shard.header = std::move(layout.header);
  shard.size_bytes = layout.size_bytes;
}

}  // namespace

void RefuseCrossing(const Model& model, const std::string& out, const ConvertOptions& options) {
  const std::string extension = io::KnownExtension(out);
  if (model.IsGguf()) {
    if (!IsSafetensorsName(out)) return;
    throw Error(
        "{}: GGUF converts only to GGUF, since llama.cpp renames and rearranges a model's tensors. "
        "Name a .gguf file. For safetensors, load it in transformers with "
        "from_pretrained(FOLDER, gguf_file=NAME), and save that.",
        out);
  }
  const auto is_mix = [](const Request& request) { return Rules().mixes.contains(request.format); };
  if (extension != ".gguf" && std::ranges::none_of(SplitRequests(options.to), is_mix)) return;
  throw Error(
      "{}: only GGUF converts to GGUF, since llama.cpp renames and rearranges a model's tensors. "
      "Make a bfloat16 file with its `convert_hf_to_gguf.py --outtype bf16`, and convert that{}.",
      model.path.string(), extension == ".gguf" ? "; for safetensors, choose another name" : "");
}

bool KeepsParts(const Model& model, const std::string& out) {
  const bool names_part = StemOfPart(std::filesystem::path(out).filename()).has_value();
  if (model.shards.size() == 1) {
    if (!names_part || out.ends_with(PartSuffix(0, 1))) return false;
    throw Error(
        "{}: this is the name of a part, but the model is one file. Choose another name; "
        "llama-gguf-split makes parts.",
        out);
  }
  if (names_part) {
    throw Error("{}: name a folder to keep the parts, or a file such as model.gguf to merge them",
                out);
  }
  return io::KnownExtension(out) != ".gguf";
}

Plan MakePlan(const Model& model, const LayoutTable& table, const Weights& weights,
              bool keeps_parts, const ConvertOptions& options) {
  Plan plan;
  plan.scaled_formats = "q8_0, q4_k_m and the others of docs/gguf.md";
  TaskMaker maker(model, table, options);
  plan.format = RulesText(maker.rules());
  CheckPatterns(weights, maker.rules(), options, plan.notes);
  plan.shards.resize(keeps_parts ? model.shards.size() : 1);
  for (const Weight& weight : weights.all) {
    plan.shards[keeps_parts ? weight.shard : 0].tasks.push_back(maker.Make(weight));
  }
  maker.AddNotes(plan.notes);

  for (std::size_t i = 0; i < plan.shards.size(); ++i) {
    OutputShard& shard = plan.shards[i];
    shard.source = &model.shards[i];
    io::GgufMetadata metadata = *shard.source->gguf;
    if (i == 0) maker.Update(metadata);
    if (!keeps_parts) {
      for (const auto key : {kPartNumberKey, kPartCountKey, kTensorCountKey}) metadata.Erase(key);
    }
    LayOut(shard, std::move(metadata));
    plan.output_bytes += shard.size_bytes;
  }
  for (const Shard& shard : model.shards) plan.input_bytes += shard.file->SizeBytes();
  return plan;
}

}  // namespace dtypekit::checkpoint::gguf
