#include "checkpoint/inspect/candidates.hpp"

#include <algorithm>
#include <map>

#include "checkpoint/convert/selection.hpp"
#include "checkpoint/convert/worker.hpp"
#include "checkpoint/gguf/plan.hpp"
#include "checkpoint/gguf/types.hpp"

namespace dtypekit::checkpoint {
namespace {

// One item of --to.
struct Wish {
  Target target;
  const DTypeInfo* users_dtype = nullptr;
  bool is_of_gguf = false;  // a type or mix that `convert` gives a GGUF model

  bool HasScales() const { return target.dtype == DType::kUndefined; }
};

// The built-in dtype for which `convert` would choose the same tensors.
DType StandIn(const DTypeInfo& dtype) {
  const int bits = dtype.layout.WidthBits();
  return bits <= 8 ? DType::kFloat8E5m2 : bits <= 16 ? DType::kFloat16 : DType::kFloat32;
}

bool IsChoiceOfGguf(const std::string& format) {
  const schema::GgufRules& rules = gguf::Rules();
  return rules.mixes.contains(format) || std::ranges::any_of(rules.types, [&](const auto& type) {
           return type.first == format || std::ranges::count(type.second.aliases, format) != 0;
         });
}

Wish FindWish(const std::string& format, const Model& model, const LayoutTable& table) {
  if (model.IsGguf() && IsChoiceOfGguf(format)) {
    const gguf::Choice choice = gguf::FindChoice(format);
    const bool is_plain = choice.mix == nullptr && gguf::FormatOfType(choice.name) == nullptr;
    const DType dtype = is_plain ? gguf::DTypeOfType(choice.name) : DType::kUndefined;
    return {{std::string(choice.name), dtype}, nullptr, true};
  }
  if (gguf::Rules().mixes.contains(format)) {
    throw Error("--to: {} mixes types by the names in a GGUF file; here name one, such as q4_k",
                format);
  }
  const DTypeInfo* const dtype = table.registry().Find(format);
  const bool is_users = dtype != nullptr && InfoOf(dtype->dtype) == nullptr;
  const Wish wish =
      is_users ? Wish{{dtype->name, StandIn(*dtype)}, dtype} : Wish{FindTarget(format, table)};
  if (!wish.target.encoding &&
      (is_users ? dtype : InfoOf(wish.target.dtype))->kind != Kind::kFloat) {
    throw Error("--to: {} is no float and has no scales. Among the formats with scales are {}.",
                wish.target.name, table.WritableNames());
  }
  return wish;
}

std::vector<Wish> FindWishes(const SurveyOptions& options, const Model& model,
                             const LayoutTable& table) {
  std::vector<Wish> wishes;
  for (const auto& [pattern, format] : SplitRequests(options.to)) {
    if (!pattern.empty()) {
      throw Error("--to: a survey tries each format by itself; for {}, pass --include",
                  Quoted(pattern));
    }
    Wish wish = FindWish(format, model, table);
    const auto is_same = [&](const Wish& other) { return other.target.name == wish.target.name; };
    if (std::ranges::none_of(wishes, is_same)) wishes.push_back(std::move(wish));
  }
  return wishes;
}

// Says a note once, and names its formats unless it is true of all.
class Notes {
 public:
  void Add(const std::string& format, const std::string& note) {
    if (formats_[note].empty()) order_.push_back(note);
    formats_[note].push_back(format);
  }

  void MoveTo(std::vector<std::string>& notes, std::size_t num_formats) {
    for (const std::string& note : order_) {
      const std::vector<std::string>& formats = formats_[note];
      notes.push_back(formats.size() == num_formats
                          ? note
                          : fmt::format("{}: {}", fmt::join(formats, ", "), note));
    }
  }

 private:
  std::vector<std::string> order_;
  std::map<std::string, std::vector<std::string>> formats_;
};

void CheckModes(const std::vector<Task>& tasks, const ConvertOptions& options) {
  const auto task = std::ranges::find_if(tasks, [](auto& t) { return t.encoding.has_value(); });
  if (task != tasks.end()) CheckEncodingModes(*task, options);
}

// For a format that GGUF has no type for: those that llama.cpp's own formats would take.
std::vector<const Target*> SelectInGguf(const Model& model, const Weights& weights,
                                        const std::vector<Rule>& rules,
                                        const ConvertOptions& options,
                                        std::vector<std::string>& notes) {
  CheckPatterns(weights, rules, options, notes);
  const gguf::TypeChooser chooser(model);
  const Target& target = rules.front().target;
  const std::uint64_t multiple = target.encoding ? ColumnMultiple(*target.encoding) : 1;
  std::vector<const Target*> targets;
  for (const Weight& weight : weights.all) {
    const bool is_chosen = RuleFor(weight, rules, options) != nullptr &&
                           chooser.CanConvert(*weight.data) && weight.Columns() % multiple == 0;
    targets.push_back(is_chosen ? &target : nullptr);
  }
  return targets;
}

std::vector<Task> PlanTasks(const Model& model, const LayoutTable& table,
                            const Architecture& architecture, const Weights& weights,
                            const Wish& wish, ConvertOptions options,
                            std::vector<std::string>& notes) {
  if (wish.is_of_gguf) {
    options.to = wish.target.name;
    Plan plan = gguf::MakePlan(model, table, weights, /*keeps_parts=*/false, options);
    notes = std::move(plan.notes);
    return std::move(plan.shards.front().tasks);
  }
  // Whether loaders can read the result is not the question here.
  options.allow_unverified = true;
  const std::vector<Rule> rules = {{"", wish.target}};
  if (!model.IsGguf() && wish.users_dtype == nullptr) {
    return MakeTasks(model, architecture, weights, rules, options, notes);
  }
  const std::vector<const Target*> targets =
      model.IsGguf() ? SelectInGguf(model, weights, rules, options, notes)
                     : SelectWeights(model, architecture, weights, rules, options, notes);
  std::vector<Task> tasks;
  for (const Weight& weight : weights.all) {
    const Target* const target = targets[tasks.size()];
    const DType source = weight.ValueDType();
    if (target == nullptr) {
      tasks.push_back({&weight, weight.FormatName(), /*is_copy=*/true});
    } else if (wish.users_dtype != nullptr) {
      tasks.push_back({&weight, target->name});
    } else {
      tasks.push_back(
          MakeTask(weight, *target, WidthBits(source) == 16 ? source : DType::kFloat32, options));
    }
  }
  return tasks;
}

}  // namespace

std::vector<Candidate> PlanCandidates(const Model& model, const LayoutTable& table,
                                      Weights& weights, const SurveyOptions& options,
                                      std::vector<std::string>& notes) {
  const std::vector<Wish> wishes = FindWishes(options, model, table);
  const bool quantizes = std::ranges::any_of(wishes, &Wish::HasScales);
  ConvertOptions settings;
  settings.include = options.include;
  settings.exclude = options.exclude;
  const Architecture architecture(model, table);
  architecture.ArrangeExperts(weights, quantizes, [&](const Weight& matrix) {
    return std::ranges::any_of(wishes, [&](const Wish& wish) {
      const std::optional<Encoding>& encoding = wish.target.encoding;
      return encoding && matrix.Columns() % ColumnMultiple(*encoding) == 0 &&
             RuleFor(matrix, {{"", wish.target}}, settings) != nullptr;
    });
  });

  std::vector<Candidate> candidates;
  Notes all_notes;
  std::vector<std::pair<std::string, Error>> refusals;
  for (const Wish& wish : wishes) {
    const Target& target = wish.target;
    settings.scale_rule = wish.HasScales() || !quantizes ? options.scale_rule : ScaleRule::kDefault;
    std::vector<std::string> own_notes;
    try {
      std::vector<Task> tasks =
          PlanTasks(model, table, architecture, weights, wish, settings, own_notes);
      CheckModes(tasks, settings);
      candidates.push_back({target.name, std::move(tasks), wish.users_dtype});
      for (const std::string& note : own_notes) all_notes.Add(target.name, note);
    } catch (const Error& error) {
      refusals.emplace_back(target.name, error);
    }
  }
  if (candidates.empty()) throw Error(refusals.front().second);
  all_notes.MoveTo(notes, candidates.size());
  for (const auto& [name, error] : refusals) {
    notes.push_back(fmt::format("{} is left out. {}", name, error.what()));
  }
  return candidates;
}

}  // namespace dtypekit::checkpoint
