// Tells which layout a tensor belongs to.
#ifndef DTYPEKIT_CHECKPOINT_LAYOUTS_RECOGNIZE_HPP_
#define DTYPEKIT_CHECKPOINT_LAYOUTS_RECOGNIZE_HPP_

#include "checkpoint/layouts/hints.hpp"
#include "checkpoint/model/weights.hpp"

namespace dtypekit::checkpoint {

// The weight whose codes are `tensor`, or else `tensor` as plain values. Throws an Error if its
// name belongs to a layout whose other parts are missing or do not fit.
Weight Recognize(const Model& model, const Tensor& tensor, const LayoutTable& table,
                 const Hints& hints);

// How a message about a missing tensor ends.
inline const char* ShardAdvice(const Model& model) {
  return model.is_folder ? "" : "; if this file is one shard of a model, convert its folder";
}

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_LAYOUTS_RECOGNIZE_HPP_
