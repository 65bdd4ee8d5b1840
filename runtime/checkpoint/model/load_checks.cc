// Refuses a result that is not known to load, and tells the user what to expect of one that does.
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "checkpoint/model/architecture.hpp"

namespace dtypekit::checkpoint {
namespace {

constexpr std::string_view kPlainCast = "A cast to bfloat16 or float16 works.";
constexpr std::string_view kDescribeIt =
    "A cast to bfloat16 or float16 works. --schema can describe the model (docs/architectures.md).";

std::string_view FormatOf(const Outcome& outcome) {
  return outcome.layout != nullptr ? std::string_view(outcome.layout->Name()) : "unquantized";
}

// Each once, in the order of first use.
std::vector<const CheckpointLayout*> LayoutsOf(std::span<const Outcome> outcomes) {
  std::vector<const CheckpointLayout*> layouts;
  for (const Outcome& outcome : outcomes) {
    if (outcome.layout != nullptr && std::ranges::count(layouts, outcome.layout) == 0) {
      layouts.push_back(outcome.layout);
    }
  }
  return layouts;
}

// As transformers, timm and diffusers do. Any other config says no more than a lone file.
bool NamesArchitecture(const Model& model) {
  const auto is_set = [&](const char* path) { return model.config.settings.contains(path); };
  return std::ranges::any_of(std::array{"architectures/0", "architecture", "_class_name"}, is_set);
}

// Whether a quantized weight comes from a file that has it as the loaded model does.
bool HasLoadedNames(std::span<const Outcome> outcomes, const schema::ArchitectureSpec& spec) {
  std::vector<schema::NameSpec> names;
  for (const schema::NameSpec& name : spec.linear) {
    if (name.loaded != name.stored) names.push_back({name.loaded, name.loaded});
  }
  const NameTable renamed(names, spec.prefix);
  return std::ranges::any_of(outcomes, [&](const Outcome& outcome) {
    const Weight& weight = *outcome.weight;
    return outcome.layout != nullptr && (!weight.slabs.empty() || renamed.Has(Module(weight.name)));
  });
}

const std::string* CauseIn(const schema::ArchitectureSpec& spec, std::string_view run) {
  for (const schema::FailureSpec& failure : spec.failures) {
    if (std::ranges::count(failure.runs, run) != 0) return &failure.cause;
  }
  return nullptr;
}

// "self_attn.q_proj", which is the same whatever model holds the layer.
std::string_view Ending(std::string_view module) {
  return module.substr(Prefix(Module(module)).size());
}

bool IsPlainFloatBelow(const Outcome& outcome, int bits) {
  return outcome.layout == nullptr && IsFloat(outcome.dtype) && WidthBits(outcome.dtype) < bits;
}

bool HasFloat8Elements(const CheckpointLayout* layout) {
  const Encoding& encoding = layout->encodings.front();
  return encoding.Layout() == nullptr && WidthBits(encoding.element) == 8 &&
         IsFloat(encoding.element);
}

}  // namespace

void Architecture::Refuse(std::string_view what, std::string_view remedy) const {
  throw Error("{}: {}.\n{} --allow-unverified goes ahead, as for a runtime that you know loads it.",
              model_.path.string(), what, remedy);
}

std::optional<std::string> Architecture::CauseOfFailure(std::string_view run) const {
  if (const std::string* const cause = CauseIn(*spec_, run)) return *cause;
  for (const schema::ArchitectureSpec& part : other_parts_) {
    if (const std::string* const cause = CauseIn(part, run)) {
      return fmt::format("in its {}, {}", part.name, *cause);
    }
  }
  return std::nullopt;
}

std::string Architecture::FormatsThatLoad() const {
  std::vector<std::string_view> names;
  for (const std::string& preset : schema::BuiltinLoaderSpec().presets) {
    if (!CauseOfFailure(preset)) names.emplace_back(preset);
  }
  if (names.empty()) return fmt::format("No quantized format loads. {}", kPlainCast);
  return fmt::format("The formats that load are {}.", fmt::join(names, ", "));
}

void Architecture::CheckKnown(const Weights& weights) const {
  const auto is_linear = [&](const Weight& weight) { return RoleOf(weight) == Role::kLinear; };
  if (!spec_ || std::ranges::any_of(weights.all, is_linear)) return;
  for (const Weight& weight : weights.all) {
    if (!IsUnlisted(weight)) continue;
    Refuse(fmt::format("its linear modules are not known in {}, such as {}", spec_->name,
                       Quoted(Module(weight.name))),
           kDescribeIt);
  }
}

void Architecture::CheckPlainDTypes(std::span<const Outcome> outcomes) const {
  if (model_.config.model_type.empty() && !NamesArchitecture(model_)) return;
  for (const Outcome& outcome : outcomes) {
    if (!IsPlainFloatBelow(outcome, 8) || outcome.dtype == outcome.weight->data->dtype) continue;
    Refuse(fmt::format("a model cannot load {} without scales, as {} would be",
                       NameOf(outcome.dtype), Quoted(outcome.weight->name)),
           spec_ && !spec_->linear.empty() ? FormatsThatLoad() : std::string(kPlainCast));
  }
}

void Architecture::CheckVerified() const {
  if (CheckpointStem(model_.shards.front().name) == "consolidated") {
    Refuse(fmt::format("vLLM takes the scheme of Mistral's own files from {}, which cannot "
                       "describe these formats",
                       kParamsName),
           fmt::format("Convert the model's copy for transformers. {}", kPlainCast));
  }
  const std::string& type = spec_ ? unknown_backbone_ : model_.config.model_type;
  if (type.empty() && (spec_ || !NamesArchitecture(model_))) return;
  Refuse(type.empty()
             ? fmt::format("{} has no model_type, so no format is verified for it", kConfigName)
             : fmt::format("no quantized format is verified for the model type {}", Quoted(type)),
         kDescribeIt);
}

// The names and stacks that are written follow the model's entry, but the loader also applies the
// rules of each part.
void Architecture::CheckOtherParts(std::span<const Outcome> outcomes) const {
  for (const schema::ArchitectureSpec& part : other_parts_) {
    const auto refuse = [&](std::string_view why) {
      Refuse(fmt::format("{} with {} would not load correctly in transformers: {}", spec_->name,
                         part.name, why),
             kDescribeIt);
    };
    if (part.experts.loading == Loading::kSplit && spec_->experts.loading != Loading::kSplit) {
      refuse("it splits its experts in any quantized model");
    }
    std::map<std::string_view, std::set<std::string_view>> loaded_leaves;
    for (const schema::NameSpec& name : part.linear) {
      loaded_leaves[Ending(name.stored)].insert(Leaf(name.loaded));
    }
    for (const Outcome& outcome : outcomes) {
      const std::string_view module = Module(outcome.weight->name);
      const auto leaves = loaded_leaves.find(Ending(module));
      if (outcome.layout == nullptr || leaves == loaded_leaves.end()) continue;
      if (leaves->second.contains(Leaf(module))) continue;  // the config has stored names too
      for (const std::string& loaded : linear_.Loaded(module)) {
        if (leaves->second.contains(Leaf(loaded))) continue;
        refuse(fmt::format("it loads {} under another name", Quoted(outcome.weight->name)));
      }
    }
  }
}

void Architecture::CheckFailures(std::span<const Outcome> outcomes) const {
  const auto check = [&](std::string_view run, std::string_view how, std::string_view remedy) {
    if (const auto cause = CauseOfFailure(run)) {
      Refuse(fmt::format("{} {} would not load correctly in transformers: {}", spec_->name, how,
                         *cause),
             remedy);
    }
  };
  const std::vector<const CheckpointLayout*> layouts = LayoutsOf(outcomes);
  for (const CheckpointLayout* layout : layouts) {
    const std::string& name = layout->Name();
    check(name, "in " + name, FormatsThatLoad());
    if (spec_->is_builtin && std::ranges::count(schema::BuiltinLoaderSpec().presets, name) == 0) {
      Refuse(fmt::format("{} is not verified for {}", name, spec_->name), FormatsThatLoad());
    }
  }
  if (layouts.size() > 1) check("mix", "in several formats", "One format for all loads.");
  if (CauseOfFailure("renamed") && HasLoadedNames(outcomes, *spec_)) {
    check("renamed", "with the loaded model's names", "Save it with save_original_format=True.");
  }
  for (const auto& [weight, layout, dtype] : outcomes) {
    if (layout != nullptr && dtype == DType::kFloat32) {
      check("float32", "from float32", "Cast it to bfloat16 first, and quantize that.");
    } else if (layout == nullptr && RoleOf(*weight) == Role::kLinear) {
      check("exclude", fmt::format("with {} unquantized", Quoted(weight->name)),
            "Quantize all its linear modules, in a format whose groups divide their rows.");
    }
  }
}

// vLLM has one scheme for a layer's experts. Where transformers merges them, it has one for all
// layers, and only its decoder for float8 lets plain matrices through.
void Architecture::CheckExperts(std::span<const Outcome> outcomes) const {
  const auto merges = [](const schema::ArchitectureSpec& spec) {
    return !spec.experts.modules.empty() && spec.experts.loading == Loading::kMerged;
  };
  const bool other_part_merges = std::ranges::any_of(other_parts_, merges);
  const bool is_merged = merges(*spec_) || other_part_merges;
  const bool takes_plain =
      !is_merged || std::ranges::all_of(LayoutsOf(outcomes), HasFloat8Elements);
  const Outcome* first_quantized = nullptr;
  std::map<std::string_view, const Outcome*> first_of_module;
  for (const Outcome& outcome : outcomes) {
    const Weight& weight = *outcome.weight;
    const std::string_view module = ExpertsOf(weight);
    const bool is_unlisted =
        other_part_merges && HasParts(weight.name, "experts") && IsUnlisted(weight);
    if (module.empty() && !is_unlisted) continue;
    if (outcome.layout == nullptr && !takes_plain) {
      Refuse(fmt::format("{} would stay unquantized, and transformers drops such experts unless "
                         "the model is in float8",
                         Quoted(weight.name)),
             "Quantize every expert, in a format whose groups divide its rows, or use fp8.");
    }
    if (is_merged && IsPlainFloatBelow(outcome, 16)) {
      Refuse(fmt::format("{} would be {} without scales, which transformers cannot run as an "
                         "expert of a quantized model",
                         Quoted(weight.name), NameOf(outcome.dtype)),
             "Give the experts fp8, or a float of 16 bits.");
    }
    if (first_quantized == nullptr && outcome.layout != nullptr) first_quantized = &outcome;
    const Outcome* const sibling = first_of_module.emplace(module, &outcome).first->second;
    for (const Outcome* other :
         {sibling, is_merged && outcome.layout != nullptr ? first_quantized : sibling}) {
      if (other->layout == outcome.layout) continue;
      Refuse(fmt::format("{} would be {} and {} {}, but loaders decode experts by one scheme",
                         Quoted(other->weight->name), FormatOf(*other), Quoted(weight.name),
                         FormatOf(outcome)),
             "Give all experts one format.");
    }
  }
}

void Architecture::CheckFused(std::span<const Outcome> outcomes) const {
  std::map<std::string, const Outcome*> first_of_group;
  for (const Outcome& outcome : outcomes) {
    const Weight& weight = *outcome.weight;
    if (RoleOf(weight) != Role::kLinear) continue;
    const Outcome& first = *first_of_group.emplace(FusedName(weight.name), &outcome).first->second;
    // Cross-attention's keys may have other inputs than its queries, and then nothing joins them.
    if (first.layout == outcome.layout || first.weight->Columns() != weight.Columns()) continue;
    Refuse(fmt::format("{} would be {} and {} {}, but vLLM joins them into one matrix",
                       Quoted(first.weight->name), FormatOf(first), Quoted(weight.name),
                       FormatOf(outcome)),
           "Give both one format, or exclude both.");
  }
}

void Architecture::CheckLoads(std::span<const Outcome> outcomes) const {
  const bool quantizes = std::ranges::any_of(outcomes, &Outcome::layout);
  CheckPlainDTypes(outcomes);
  if (quantizes) CheckVerified();
  if (!spec_) return;
  const Loading loading = spec_->experts.loading;
  if (loading == Loading::kStacked || (loading == Loading::kSplit && !quantizes)) {
    for (const Outcome& outcome : outcomes) {
      const Weight& weight = *outcome.weight;
      if (!weight.IsQuantized() || ExpertsOf(weight).empty()) continue;
      Refuse(fmt::format("transformers loads the experts of {} only from stacks, and {} and its "
                         "siblings cannot be stacked",
                         spec_->name, Quoted(weight.name)),
             "Convert the model that this one was made from.");
    }
  }
  if (!quantizes) return;
  CheckOtherParts(outcomes);
  CheckFailures(outcomes);
  CheckExperts(outcomes);
  CheckFused(outcomes);
}

void Architecture::AddNotes(std::span<const Outcome> outcomes,
                            std::vector<std::string>& notes) const {
  if (!spec_) {
    if (model_.config_text) notes.emplace_back("The linear modules were guessed from their names.");
    return;
  }
  std::vector<std::string_view> unlisted;
  std::vector<std::string_view> stacks;
  for (const auto& [weight, layout, dtype] : outcomes) {
    if (layout != nullptr) continue;
    if (IsUnlisted(*weight)) unlisted.emplace_back(weight->name);
    const bool is_stack = weight->shape.size() == 3 && experts_.Has(Module(weight->name));
    if (is_stack && spec_->experts.loading == Loading::kStacked) stacks.emplace_back(weight->name);
  }
  if (!unlisted.empty()) {
    notes.push_back(
        fmt::format("{} matrices, such as {}, are not known in {} and stay unquantized.",
                    unlisted.size(), Quoted(unlisted.front()), spec_->name));
  }
  if (!stacks.empty()) {
    const bool can_split = !spec_->experts.stacks.empty() && unlisted_ != Unlisted::kGuessed;
    notes.push_back(fmt::format(
        "{} stacks of experts, such as {}, stay unquantized: transformers loads no others.{}",
        stacks.size(), Quoted(stacks.front()),
        can_split ? " --allow-unverified splits and quantizes them, as vLLM takes them." : ""));
  }
  const auto setting = model_.config.settings.find("is_encoder_decoder");
  if (setting != model_.config.settings.end() && setting->second == "true") {
    notes.emplace_back(
        "transformers decompresses on the first forward pass, which generate() on an encoder and "
        "a decoder skips. Run one first, or load with CompressedTensorsConfig(dequantize=True).");
  }
}

}  // namespace dtypekit::checkpoint
