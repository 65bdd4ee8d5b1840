// Which weights a conversion touches: those that the patterns choose, less those it would damage.
#ifndef DTYPEKIT_CHECKPOINT_SELECTION_HPP_
#define DTYPEKIT_CHECKPOINT_SELECTION_HPP_

#include <string>
#include <vector>

#include "checkpoint/options.hpp"
#include "checkpoint/tasks.hpp"

namespace dtypekit::checkpoint {

// One flag for each of `weights.all`. Throws an Error if the conversion would ruin the model.
std::vector<bool> SelectWeights(const Model& model, const Weights& weights, const Target& target,
                                const Options& options, std::vector<std::string>& notes);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_SELECTION_HPP_
