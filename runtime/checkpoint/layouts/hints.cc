#include "checkpoint/layouts/hints.hpp"

#include <algorithm>
#include <charconv>
#include <set>

namespace dtypekit::checkpoint {
namespace {

constexpr std::string_view kModule = "{module}";
// Each is tried on every weight.
constexpr std::size_t kMaxSizes = 256;

std::string Setting(const Quantization& quantization, std::string_view path) {
  const auto found = quantization.settings.find(path);
  return found != quantization.settings.end() ? found->second : "";
}

// A size of -1 or 0 stands for a whole row.
std::vector<BlockShape> Groups(const std::vector<std::int64_t>& sizes) {
  std::vector<BlockShape> blocks;
  blocks.reserve(sizes.size());
  for (const std::int64_t size : sizes) blocks.emplace_back(1, std::max<std::int64_t>(size, 0));
  return blocks;
}

}  // namespace

std::optional<std::int64_t> ParseInteger(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

const Method* FindMethod(const Quantization& quantization, const LayoutTable& table) {
  const std::string name = Lower(Setting(quantization, "quant_method"));
  const auto is_alias = [&](const std::string& alias) { return MatchesWildcard(alias, name); };
  const auto is_set = [&](const std::string& path) { return quantization.settings.contains(path); };
  const auto found = std::ranges::find_if(table.methods(), [&](const Method& method) {
    return name.empty()
               ? std::ranges::any_of(method.marks, is_set)
               : Lower(method.name) == name || std::ranges::any_of(method.aliases, is_alias);
  });
  return found != table.methods().end() ? &*found : nullptr;
}

std::string MethodName(const Quantization& quantization, const LayoutTable& table) {
  const std::string name = Setting(quantization, "quant_method");
  const Method* const method = FindMethod(quantization, table);
  return name.empty() && method != nullptr ? method->name : name;
}

void RefuseLayout(const std::string& place, std::string_view layout) {
  throw Error(
      "{}: this quantized layout is not supported: {}. Dequantize it with the library that wrote "
      "it, or describe it in a schema (docs/checkpoint-layouts.md).",
      place, layout);
}

Hints::Hints(const Config& config, const LayoutTable& table) {
  const std::optional<Quantization>& quantization = config.quantization;
  if (!quantization) return;
  quantization_ = &*quantization;
  method_ = FindMethod(*quantization, table);
  if (method_ == nullptr) {
    const std::string name = MethodName(*quantization, table);
    RefuseLayout(quantization->path,
                 name.empty() ? "a method without a name" : "the method " + Quoted(name));
  }
  for (const auto& [pattern, values] : method_->known) {
    for (const auto& [path, value] : quantization->settings) {
      if (!MatchesWildcard(pattern, path) || std::ranges::count(values, Lower(value)) != 0) {
        continue;
      }
      RefuseLayout(quantization->path,
                   fmt::format("{} with {} set to {}", method_->name, Quoted(path), Quoted(value)));
    }
  }
  for (const auto& [model_type, modules] : method_->transposes) {
    if (model_type == config.model_type) transposed_ = modules;
  }
  blocks_ = Groups(Numbers(method_->group_size, std::nullopt));
  bits_ = Numbers(method_->bits, std::nullopt);
  for (const std::string& pattern : method_->tile_size) {
    for (const auto& [path, value] : quantization->settings) {
      if (MatchesWildcard(pattern, path)) AddTiles(path);
      if (MatchesWildcard(pattern + "/0", path)) AddTiles(path.substr(0, path.size() - 2));
    }
  }
  if (std::max(blocks_.size(), bits_.size()) > kMaxSizes) {
    throw Error("{}: it has more than {} different block sizes or widths", quantization->path,
                kMaxSizes);
  }
}

void Hints::AddTiles(const std::string& path) {
  const auto side = [&](const char* index) {
    return ParseInteger(Setting(*quantization_, path + index)).value_or(0);
  };
  if (side("/0") <= 0 || side("/1") <= 0 || quantization_->settings.contains(path + "/2")) {
    throw Error("{}: the block size {} is not two positive numbers", quantization_->path,
                Quoted(path));
  }
  const BlockShape tile(side("/0"), side("/1"));
  if (blocks_.size() <= kMaxSizes && std::ranges::count(blocks_, tile) == 0)
    blocks_.push_back(tile);
}

std::vector<std::int64_t> Hints::Numbers(const std::vector<std::string>& paths,
                                         std::optional<std::string_view> module) const {
  std::set<std::int64_t> numbers;
  const auto add = [&](const std::string& text) {
    if (const auto number = ParseInteger(text)) numbers.insert(*number);
  };
  for (const std::string& pattern : paths) {
    if (pattern.starts_with(kModule) != module.has_value()) continue;
    if (module) {
      add(Setting(*quantization_, std::string(*module) + pattern.substr(kModule.size())));
      continue;
    }
    for (const auto& [path, value] : quantization_->settings) {
      if (MatchesWildcard(pattern, path)) add(value);
    }
  }
  return {numbers.begin(), numbers.end()};
}

bool Hints::Allows(const CheckpointLayout& layout) const {
  return std::ranges::all_of(layout.spec->when, [&](const auto& condition) {
    const auto& [path, value] = condition;
    return method_ != nullptr &&
           Lower(path == "method" ? method_->name : Setting(*quantization_, path)) == Lower(value);
  });
}

bool Hints::IsTransposed(std::string_view module) const {
  return std::ranges::count(transposed_, Leaf(module)) != 0;
}

std::vector<BlockShape> Hints::Blocks(std::string_view module) const {
  if (method_ == nullptr) return {};
  const std::vector<std::int64_t> own = Numbers(method_->group_size, module);
  return own.empty() ? blocks_ : Groups(own);
}

std::vector<std::int64_t> Hints::Bits(std::string_view module) const {
  if (method_ == nullptr) return {};
  const std::vector<std::int64_t> own = Numbers(method_->bits, module);
  return own.empty() ? bits_ : own;
}

}  // namespace dtypekit::checkpoint
