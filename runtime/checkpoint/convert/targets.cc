#include "checkpoint/convert/targets.hpp"

#include <algorithm>

#include "dtypekit/foreign_codes.hpp"

namespace dtypekit::checkpoint {
namespace {

std::string_view Trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

void CheckFitsSafetensors(const Target& target, const LayoutTable& table) {
  if (target.layout != nullptr) return;
  if (target.encoding && target.encoding->Layout() != nullptr &&
      target.encoding->Layout()->IsRecord() && !target.encoding->format->foreign.empty()) {
    throw Error(
        "--to: {} is for GGUF files. Make a bfloat16 one with llama.cpp's convert_hf_to_gguf.py, "
        "and convert that. For safetensors there are {}.",
        target.name, table.WritableNames());
  }
  if (target.encoding) {
    throw Error(
        "--to: no layout writes {} to safetensors. Choose one of {}, or add a layout with --schema "
        "(docs/checkpoint-layouts.md).",
        target.name, table.WritableNames());
  }
  if (!ToForeignName(target.dtype, ecosystems::kSafetensors)) {
    throw Error("--to: safetensors cannot store {}.\nThe formats with scales are {}.", target.name,
                table.WritableNames());
  }
  if (!InfoOf(target.dtype)->layout.part.IsFloat()) {
    throw Error(
        "--to: without scales, a cast to {} would wipe out the weights, most of which lie between "
        "-1 and 1.\nThe formats with scales are {}.",
        target.name, table.WritableNames());
  }
}

}  // namespace

Target Target::Of(const CheckpointLayout& layout) {
  return {layout.Name(), DType::kUndefined, layout.encodings.front(), &layout, layout.scale_rule};
}

Target Target::Of(const BlockFormatInfo& format, const Registry& registry) {
  return {format.name, DType::kUndefined, Encoding::Of(format, registry)};
}

std::vector<Request> SplitRequests(std::string_view to) {
  std::vector<Request> requests;
  for (std::size_t start = 0, end = 0; start <= to.size(); start = end + 1) {
    end = std::min(to.find(',', start), to.size());
    const std::string_view item = to.substr(start, end - start);
    const std::size_t sign = item.rfind('=');
    Request& request = requests.emplace_back();
    if (sign != std::string_view::npos) request.pattern = Trimmed(item.substr(0, sign));
    request.format = Lower(std::string(Trimmed(item.substr(sign + 1))));
    std::ranges::replace(request.format, '-', '_');
    if (request.format.empty() || (sign != std::string_view::npos && request.pattern.empty())) {
      throw Error("--to: {} is neither FORMAT nor PATTERN=FORMAT", Quoted(item));
    }
  }
  std::ranges::stable_partition(requests, [](const Request& r) { return !r.pattern.empty(); });
  return requests;
}

Target FindTarget(const std::string& format, const LayoutTable& table) {
  if (const CheckpointLayout* layout = table.FindWritable(format)) return Target::Of(*layout);
  const BlockFormatInfo* block_format = nullptr;
  const Status status = LookUpBlockFormat(table.registry(), format.c_str(), &block_format);
  if (status == Status::kSuccess) return Target::Of(*block_format, table.registry());
  DType dtype = DType::kUndefined;
  if (status == Status::kUnimplemented ||
      table.registry().Lookup(format, &dtype) != Status::kSuccess) {
    throw Error("--to: {}\nThe quantized formats are {}.", LastError(), table.WritableNames());
  }
  if (InfoOf(dtype) == nullptr) {
    throw Error("--to: no file has a code for {}; store it through a layout", format);
  }
  return Target::Of(dtype);
}

std::vector<Rule> FindSafetensorsRules(std::string_view to, const LayoutTable& table) {
  std::vector<Rule> rules;
  for (const auto& [pattern, format] : SplitRequests(to)) {
    if (!rules.empty() && rules.back().pattern.empty()) {
      throw Error("--to: both {} and {} are for all tensors; say which for, as in mlp={}",
                  rules.back().target.name, format, format);
    }
    CheckFitsSafetensors(rules.emplace_back(pattern, FindTarget(format, table)).target, table);
  }
  return rules;
}

std::string RulesText(const std::vector<Rule>& rules) {
  std::vector<std::string> items;
  items.reserve(rules.size());
  for (const auto& [pattern, target] : rules) {
    items.push_back(pattern.empty() ? target.name : pattern + '=' + target.name);
  }
  return fmt::to_string(fmt::join(items, ","));
}

}  // namespace dtypekit::checkpoint
