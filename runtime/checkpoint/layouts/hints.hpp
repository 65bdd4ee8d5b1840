// What a model's quantization config says about its weights, read by its method's entry.
#ifndef DTYPEKIT_CHECKPOINT_LAYOUTS_HINTS_HPP_
#define DTYPEKIT_CHECKPOINT_LAYOUTS_HINTS_HPP_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checkpoint/model/config.hpp"

namespace dtypekit::checkpoint {

// Null if the config is of no method of the table.
const Method* FindMethod(const Quantization& quantization, const LayoutTable& table);
// As the config names it, or else as the table does. May be empty.
std::string MethodName(const Quantization& quantization, const LayoutTable& table);

// For a message that says how to go on.
[[noreturn]] void RefuseLayout(const std::string& place, std::string_view layout);

class Hints {
 public:
  // Throws an Error if the config asks for what cannot be undone here.
  Hints(const Config& config, const LayoutTable& table);

  // Null if there is no config of the quantization.
  const Method* method() const { return method_; }
  // Whether the config meets the layout's `when`.
  bool Allows(const CheckpointLayout& layout) const;
  bool IsTransposed(std::string_view module) const;
  // Each is empty if the config does not say.
  std::vector<BlockShape> Blocks(std::string_view module) const;
  std::vector<std::int64_t> Bits(std::string_view module) const;

 private:
  // The numbers under the paths that name a module, or under the others if there is no `module`.
  std::vector<std::int64_t> Numbers(const std::vector<std::string>& paths,
                                    std::optional<std::string_view> module) const;
  void AddTiles(const std::string& path);

  const Quantization* quantization_ = nullptr;
  const Method* method_ = nullptr;
  std::vector<BlockShape> blocks_;
  std::vector<std::int64_t> bits_;
  std::vector<std::string> transposed_;
};

// None unless the whole text is an integer.
std::optional<std::int64_t> ParseInteger(std::string_view text);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_LAYOUTS_HINTS_HPP_
