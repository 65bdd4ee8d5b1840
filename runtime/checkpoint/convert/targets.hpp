// What `--to` asks for.
#ifndef DTYPEKIT_CHECKPOINT_CONVERT_TARGETS_HPP_
#define DTYPEKIT_CHECKPOINT_CONVERT_TARGETS_HPP_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checkpoint/layouts/table.hpp"

namespace dtypekit::checkpoint {

// A plain dtype, or else an encoding.
struct Target {
  std::string name;
  DType dtype = DType::kUndefined;
  std::optional<Encoding> encoding = {};
  const CheckpointLayout* layout = nullptr;  // how safetensors holds the encoding, if it can
  ScaleRule scale_rule = ScaleRule::kDefault;

  static Target Of(DType dtype) { return {NameOf(dtype), dtype}; }
  static Target Of(const CheckpointLayout& layout);
  static Target Of(const BlockFormatInfo& format, const Registry& registry);

  int Bits() const { return encoding ? encoding->ElementBits() : WidthBits(dtype); }
};

// One item of a list such as "mlp=nvfp4,fp8".
struct Request {
  std::string pattern;  // empty for the rest of the tensors
  std::string format;   // in lower case, with _ for -
};
// Those with a pattern come first, in the order given.
std::vector<Request> SplitRequests(std::string_view to);

// A layout that can be written, a block format or a built-in dtype. Throws an Error for any other.
Target FindTarget(const std::string& format, const LayoutTable& table);

struct Rule {
  std::string pattern;
  Target target;
};
// Throws an Error for a target that a safetensors file cannot have.
std::vector<Rule> FindSafetensorsRules(std::string_view to, const LayoutTable& table);
// As `--to` would spell them, but with no aliases.
std::string RulesText(const std::vector<Rule>& rules);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_CONVERT_TARGETS_HPP_
