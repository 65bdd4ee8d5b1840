// The lists by which a loader tells quantized modules from plain ones. It matches them against its
// own names for the modules, and reads garbage wherever it disagrees with the files.
#include <algorithm>
#include <map>
#include <set>

#include "checkpoint/model/architecture.hpp"

namespace dtypekit::checkpoint {
namespace {

// Every module that lies in no numbered layer, such as a tied head or one that a class adds.
constexpr const char* kOutsideLayers = R"(re:(?!(.*\.)?\d+\.))";
constexpr const char* kUsualHeads =
    R"(re:(.*\.)?(lm_head(\.decoder)?|predictions\.decoder|vocab_projector)$)";

// A linear module, or all the experts of one layer.
struct Unit {
  std::string_view stored;
  const CheckpointLayout* layout = nullptr;
  bool is_experts = false;
  bool is_unlisted = false;
  std::vector<std::string> names = {};  // without the prefix; the loader's come first
};

// Patterns for the units that are `chosen`, which match none that are `other`.
template <typename IsChosen, typename IsOther>
std::set<std::string> Patterns(const std::vector<Unit>& units, const std::string& prefix,
                               const IsChosen& is_chosen, const IsOther& is_other) {
  // Only modules that end alike can be mistaken for each other.
  const auto kind = [](std::string_view name) { return IsNumber(Leaf(name)) ? "#" : Leaf(name); };
  std::set<std::string_view> leaves;
  for (const Unit& unit : units) {
    if (!is_chosen(unit)) continue;
    for (const std::string& name : unit.names) leaves.insert(kind(name));
  }
  PatternWriter writer(prefix);
  for (const Unit& unit : units) {
    if (is_chosen(unit) || !is_other(unit)) continue;
    for (const std::string& name : unit.names) {
      if (leaves.contains(kind(name))) writer.Avoid(name);
    }
  }
  std::set<std::string> patterns;
  for (const Unit& unit : units) {
    if (!is_chosen(unit)) continue;
    for (const std::string& name : unit.names) {
      patterns.insert(writer.PatternFor(name, unit.is_experts));
    }
  }
  return patterns;
}

// vLLM goes by stored names, but not at the cost of one that transformers gives another module.
void AddStoredNames(std::vector<Unit>& units, const std::string& prefix) {
  std::set<std::string> loaded;
  for (const Unit& unit : units) loaded.insert(unit.names.begin(), unit.names.end());
  for (Unit& unit : units) {
    if (unit.stored.empty()) continue;
    std::string stored(WithoutPrefix(unit.stored, prefix));
    if (unit.names.empty() || !loaded.contains(stored)) {
      unit.names.push_back(std::move(stored));
    } else if (std::ranges::count(unit.names, stored) == 0) {
      unit.stored = {};
    }
  }
}

}  // namespace

ModuleNames Architecture::NameModules(std::span<const Outcome> outcomes) const {
  const std::string prefix = spec_ ? spec_->prefix : "";
  std::map<std::string_view, const CheckpointLayout*> experts;
  bool are_experts_alike = true;
  for (const auto& [weight, layout, dtype] : outcomes) {
    const bool is_stack = weight->shape.size() == 3 && experts_.Has(Module(weight->name));
    const std::string_view module = is_stack ? Module(weight->name) : ExpertsOf(*weight);
    if (module.empty()) continue;
    are_experts_alike &= experts.emplace(module, layout).first->second == layout;
  }

  // The experts come first: transformers decodes them by the first group that mentions any.
  std::vector<Unit> units;
  for (const auto& [module, layout] : experts) {
    // Some files keep the stacks beside other modules, which the pattern must not take in.
    const auto has_only_experts = [](std::string_view name) {
      return Leaf(name).ends_with("experts");
    };
    std::vector<std::string> loaded = experts_.Loaded(module);
    if (!are_experts_alike || !std::ranges::all_of(loaded, has_only_experts)) continue;
    units.push_back(
        {has_only_experts(module) ? module : "", layout, true, false, std::move(loaded)});
  }
  for (const auto& [weight, layout, dtype] : outcomes) {
    const Role role = RoleOf(*weight);
    const bool is_unlisted = layout == nullptr && IsUnlisted(*weight);
    const std::string_view module = Module(weight->name);
    // A guess from its name does not show that the loader has no linear module there.
    const bool is_listed = plain_.Has(module);
    if ((role == Role::kOther || role == Role::kEmbedding) && !is_unlisted && !is_listed) continue;
    const bool is_covered = are_experts_alike && Leaf(ExpertsOf(*weight)).ends_with("experts");
    if (weight->shape.size() != 2 || is_covered) continue;
    units.push_back(
        {module, layout, false, is_unlisted, (is_listed ? plain_ : linear_).Loaded(module)});
  }
  AddStoredNames(units, prefix);

  std::set<std::string> ignore = {"lm_head"};
  for (const Unit& unit : units) {
    // Loaders would take these for a pattern and a class. The patterns below cover them.
    const bool is_literal = !unit.stored.starts_with("re:") && unit.stored != "Linear";
    if (unit.layout == nullptr && !unit.is_experts && !unit.stored.empty() && is_literal) {
      ignore.emplace(unit.stored);
    }
  }
  for (const schema::NameSpec& tied : spec_ ? spec_->tied : std::vector<schema::NameSpec>()) {
    units.push_back({{}, nullptr, false, false, {tied.loaded}});
  }
  const auto is_quantized = [](const Unit& unit) { return unit.layout != nullptr; };
  const auto is_in_layer = [](const Unit& unit) {
    return std::ranges::any_of(unit.names, IsInLayer);
  };
  const bool only_layers = std::ranges::all_of(
      units, [&](const Unit& unit) { return !is_quantized(unit) || is_in_layer(unit); });
  ignore.emplace(only_layers ? kOutsideLayers : kUsualHeads);
  const auto needs_ignoring = [&](const Unit& unit) {
    return !is_quantized(unit) && (!only_layers || is_in_layer(unit));
  };
  ignore.merge(Patterns(units, prefix, needs_ignoring, is_quantized));

  ModuleNames names{{}, {ignore.begin(), ignore.end()}};
  for (const Unit& unit : units) {
    if (is_quantized(unit) &&
        std::ranges::count(names.groups, unit.layout, &ModuleGroup::layout) == 0) {
      names.groups.push_back({unit.layout, {"Linear"}});
    }
  }
  // The loader's name for an unlisted module is not known, so `ignore` may miss it.
  if (names.groups.size() == 1 && std::ranges::none_of(units, &Unit::is_unlisted)) return names;
  for (ModuleGroup& group : names.groups) {
    const std::set<std::string> targets = Patterns(
        units, prefix, [&](const Unit& unit) { return unit.layout == group.layout; },
        [&](const Unit& unit) { return is_quantized(unit) || unit.is_unlisted; });
    group.targets = {targets.begin(), targets.end()};
  }
  return names;
}

}  // namespace dtypekit::checkpoint
