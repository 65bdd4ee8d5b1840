// Which type each tensor of a GGUF model gets. The facts are those of schema/gguf.yaml.
#ifndef DTYPEKIT_CHECKPOINT_GGUF_TYPES_HPP_
#define DTYPEKIT_CHECKPOINT_GGUF_TYPES_HPP_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

#include "checkpoint/model/model.hpp"
#include "schema/gguf_rules.hpp"

namespace dtypekit::checkpoint::gguf {

const schema::GgufRules& Rules();

// What a user can ask for: one type, or one of llama.cpp's mixes. Names are keys of the rules.
struct Choice {
  std::string_view name;
  std::uint32_t file_type = 0;
  const schema::GgufRules::Mix* mix = nullptr;
};

// Takes llama.cpp's spellings too, in lower case. Throws an Error that says what to write instead.
Choice FindChoice(std::string_view name);

// The format of one of the rules' types, or null for a dtype.
const BlockFormatInfo* FormatOfType(std::string_view type);
// For a type without a format.
DType DTypeOfType(std::string_view type);

// `type`, or the first of its fallbacks of which a row of `row_size` values is whole blocks.
std::string_view FitToRows(std::string_view type, std::uint64_t row_size);

// Applies the rules to one model.
class TypeChooser {
 public:
  // The model must outlive this object.
  explicit TypeChooser(const Model& model);

  // Whether llama.cpp can run the tensor in another type.
  bool CanConvert(const Tensor& tensor) const;
  // Before any fallback.
  std::string_view TypeFor(const Tensor& tensor, const Choice& choice) const;

 private:
  // How deep in the model a tensor with some role lies.
  struct Depth {
    std::uint64_t index;
    std::uint64_t count;
  };

  bool IsModel(const std::string& kind) const { return kind.empty() || kinds_.contains(kind); }

  std::set<std::string_view> kinds_;
  std::map<std::string_view, std::unordered_map<const Tensor*, Depth>> roles_;
};

}  // namespace dtypekit::checkpoint::gguf

#endif  // DTYPEKIT_CHECKPOINT_GGUF_TYPES_HPP_
