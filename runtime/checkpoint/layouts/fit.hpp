// Works out a weight's shape and blocks from the tensors that hold it.
#ifndef DTYPEKIT_CHECKPOINT_LAYOUTS_FIT_HPP_
#define DTYPEKIT_CHECKPOINT_LAYOUTS_FIT_HPP_

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "checkpoint/layouts/table.hpp"
#include "checkpoint/model/weights.hpp"

namespace dtypekit::checkpoint {

// The tensors that have a layout's names, and what else is known of their weight.
struct Evidence {
  const CheckpointLayout& layout;
  std::map<std::string_view, const Tensor*> tensors = {};  // by part
  std::map<std::string_view, float> constants = {};        // parts that a state holds
  std::optional<Shape> shape = {};
  std::vector<BlockShape> blocks = {};  // any of these, or any at all if there are none

  const Tensor* Find(std::string_view part) const {
    const auto found = tensors.find(part);
    return found != tensors.end() ? found->second : nullptr;
  }
};

struct Fit {
  Shape shape;
  Coding coding;
};

// Both need all parts of the encoding, but for optional ones. This is for elements with scales.
std::optional<Fit> FitPlain(const Encoding& encoding, const Evidence& evidence);
// And this for a format with a BlockLayout.
std::optional<Fit> FitLayout(const Encoding& encoding, const Evidence& evidence);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_LAYOUTS_FIT_HPP_
