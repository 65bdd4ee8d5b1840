// Which weights a conversion touches: those that the patterns choose, less those it would damage.
#ifndef DTYPEKIT_CHECKPOINT_CONVERT_SELECTION_HPP_
#define DTYPEKIT_CHECKPOINT_CONVERT_SELECTION_HPP_

#include <string>
#include <vector>

#include "checkpoint/convert/targets.hpp"
#include "checkpoint/model/architecture.hpp"
#include "dtypekit/convert.hpp"

namespace dtypekit::checkpoint {

// A pattern stands for one or more whole parts of a name, so "layers.1" leaves "layers.10" alone.
bool Matches(const std::string& pattern, const std::string& name);

// Throws an Error for a pattern of `include` or of a rule that matches nothing.
void CheckPatterns(const Weights& weights, const std::vector<Rule>& rules,
                   const ConvertOptions& options, std::vector<std::string>& notes);
// By the patterns alone. Null if they leave it as it is.
const Rule* RuleFor(const Weight& weight, const std::vector<Rule>& rules,
                    const ConvertOptions& options);
// Whether a pattern asks for this very weight, which then does not stay for its own good.
bool IsNamed(const Weight& weight, const Rule& rule, const ConvertOptions& options);

// A target or null for each of `weights.all`. Throws an Error if that would ruin the model.
std::vector<const Target*> SelectWeights(const Model& model, const Architecture& architecture,
                                         const Weights& weights, const std::vector<Rule>& rules,
                                         const ConvertOptions& options,
                                         std::vector<std::string>& notes);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_CONVERT_SELECTION_HPP_
