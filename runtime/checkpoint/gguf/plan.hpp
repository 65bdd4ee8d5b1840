// Plans the conversion of a GGUF model into another (docs/gguf.md).
#ifndef DTYPEKIT_CHECKPOINT_GGUF_PLAN_HPP_
#define DTYPEKIT_CHECKPOINT_GGUF_PLAN_HPP_

#include <string>

#include "checkpoint/convert/plan.hpp"

namespace dtypekit::checkpoint::gguf {

// Throws an Error if the name of the output, or a format, asks to cross between GGUF and
// safetensors. It takes a model of either kind.
void RefuseCrossing(const Model& model, const std::string& out, const ConvertOptions& options);

// Whether a split model goes into the folder `out`. A name that ends in .gguf merges its parts.
bool KeepsParts(const Model& model, const std::string& out);

// Throws an Error if the options do not suit the model.
Plan MakePlan(const Model& model, const LayoutTable& table, const Weights& weights,
              bool keeps_parts, const ConvertOptions& options);

}  // namespace dtypekit::checkpoint::gguf

#endif  // DTYPEKIT_CHECKPOINT_GGUF_PLAN_HPP_
