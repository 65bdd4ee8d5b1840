#include "checkpoint/gguf/types.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <tuple>

#include "common/exception.hpp"
#include "dtypekit/block_formats.hpp"
#include "dtypekit/foreign_codes.hpp"

namespace dtypekit::checkpoint::gguf {
namespace {

using schema::GgufRules;

bool MatchesAny(const schema::Strings& patterns, const std::string& name) {
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return MatchesWildcard(pattern, name); });
}

// The N of "blk.N.", or -1.
std::int64_t LayerOf(std::string_view name) {
  constexpr std::string_view kPrefix = "blk.";
  std::int64_t layer = -1;
  if (name.starts_with(kPrefix)) {
    std::from_chars(name.data() + kPrefix.size(), name.data() + name.size(), layer);
  }
  return layer;
}

// In the order of their layers, whatever their order in the files.
std::vector<const Tensor*> Select(const Model& model, const schema::Strings& patterns) {
  std::vector<const Tensor*> selected;
  for (const auto& [name, tensor] : model.tensors) {
    if (MatchesAny(patterns, tensor->name)) selected.push_back(tensor);
  }
  std::ranges::sort(selected, {}, [](const Tensor* tensor) {
    return std::tuple(LayerOf(tensor->name), std::string_view(tensor->name));
  });
  return selected;
}

bool FitsDepth(const GgufRules::Rule& rule, std::uint64_t index, std::uint64_t count) {
  const std::uint64_t eighth = count / 8;
  return (rule.first == 0 || index < rule.first) &&
         (rule.first_part == 0 || index < count / rule.first_part) &&
         (!rule.spread || index < eighth || index >= 7 * count / 8 || (index - eighth) % 3 == 2);
}

}  // namespace

const GgufRules& Rules() {
  const GgufRules& rules = schema::BuiltinGgufRules();
  if (!rules.errors.empty()) throw Error("{}", rules.errors);
  return rules;
}

Choice FindChoice(std::string_view name) {
  const GgufRules& rules = Rules();
  for (const auto& [type_name, type] : rules.types) {
    if (type_name == name || std::ranges::count(type.aliases, name) != 0) {
      return {type_name, type.file_type};
    }
  }
  if (const auto mix = rules.mixes.find(name); mix != rules.mixes.end()) {
    return {mix->first, mix->second.file_type, &mix->second};
  }
  if (const auto other = rules.not_offered.find(name); other != rules.not_offered.end()) {
    throw Error(
        "--to: {} needs a grid type or an importance matrix, so only llama-quantize writes it. The "
        "nearest here is {}.",
        name, other->second);
  }
  throw Error(
      "--to: llama.cpp cannot run a GGUF file in {}. Choose a type:\n  {}\nor one of its mixes:\n  "
      "{}",
      Quoted(name), fmt::join(std::views::keys(rules.types), " "),
      fmt::join(std::views::keys(rules.mixes), " "));
}

const BlockFormatInfo* FormatOfType(std::string_view type) {
  for (const BlockFormatInfo& format : kBuiltinBlockFormats) {
    if (format.name == type) return InfoOf(format.format);
  }
  return nullptr;
}

DType DTypeOfType(std::string_view type) {
  for (const ForeignEntry& entry : ecosystems::kGgml.entries) {
    if (entry.HasDType() && NameOf(entry.dtype) == type) return entry.dtype;
  }
  throw Error("gguf.yaml: ggml has no type {}", type);
}

std::string_view FitToRows(std::string_view type, std::uint64_t row_size) {
  const BlockFormatInfo* format = FormatOfType(type);
  if (format == nullptr || row_size % format->block_size == 0) return type;
  return FitToRows(Rules().types.find(type)->second.fallback, row_size);
}

TypeChooser::TypeChooser(const Model& model) {
  const io::GgufMetadata& metadata = *model.shards.front().gguf;
  const std::string_view architecture = metadata.Text("general.architecture").value_or("");
  const auto number = [&](std::string_view key) {
    return metadata.Count(fmt::format("{}.{}", architecture, key));
  };
  const auto fits = [&](const GgufRules::ModelTest& test) {
    return (test.architectures.empty() ||
            std::ranges::count(test.architectures, architecture) != 0) &&
           std::ranges::all_of(test.keys,
                               [&](auto& key) { return number(key.first) == key.second; });
  };
  for (const auto& [kind, tests] : Rules().models) {
    if (std::ranges::any_of(tests, fits)) kinds_.insert(kind);
  }

  const auto num_layers = number("block_count");
  // A layer with experts may have several tensors of one role, so there the name tells the layer.
  const bool has_experts = number("expert_count") > 1U;
  for (const auto& [name, role] : Rules().roles) {
    std::vector<const Tensor*> members = Select(model, role.tensors);
    if (members.empty()) members = Select(model, role.otherwise);
    std::erase_if(members, [&](const Tensor* tensor) { return !CanConvert(*tensor); });
    auto& depths = roles_[name];
    for (const Tensor* tensor : members) {
      Depth depth{depths.size(), members.size()};
      if (role.counts_layers && num_layers) {
        depth.count = *num_layers;
        if (has_experts) depth.index = LayerOf(tensor->name);
      }
      depths.emplace(tensor, depth);
    }
  }
}

bool TypeChooser::CanConvert(const Tensor& tensor) const {
  if (tensor.NumElements() == 0) return false;
  // What serves in blocks serves in any type.
  if (tensor.records != nullptr) return true;
  // ggml counts no leading axes of size 1.
  const auto rank = std::ranges::distance(
      tensor.shape | std::views::drop_while([](std::uint64_t size) { return size == 1; }));
  const GgufRules& rules = Rules();
  if (!IsFloat(tensor.dtype) || rank < 2 || !MatchesAny(rules.weights, tensor.name) ||
      (rank > 2 && tensor.shape.back() < rules.kernel_rows_under)) {
    return false;
  }
  return std::ranges::none_of(rules.stay, [&](const GgufRules::Stay& stay) {
    return IsModel(stay.model) && MatchesAny(stay.tensors, tensor.name);
  });
}

std::string_view TypeChooser::TypeFor(const Tensor& tensor, const Choice& choice) const {
  if (choice.mix == nullptr) return choice.name;
  for (const GgufRules::Rule& rule : choice.mix->rules) {
    const auto& depths = roles_.at(rule.role);
    const auto found = depths.find(&tensor);
    if (found != depths.end() && IsModel(rule.model) &&
        FitsDepth(rule, found->second.index, found->second.count)) {
      return rule.type;
    }
  }
  return choice.mix->type;
}

}  // namespace dtypekit::checkpoint::gguf
