// What each format of a survey would do with each weight. The choices are those of `convert`.
#ifndef DTYPEKIT_CHECKPOINT_INSPECT_CANDIDATES_HPP_
#define DTYPEKIT_CHECKPOINT_INSPECT_CANDIDATES_HPP_

#include <string>
#include <vector>

#include "checkpoint/convert/tasks.hpp"
#include "dtypekit/survey.hpp"

namespace dtypekit::checkpoint {

struct Candidate {
  std::string name;
  std::vector<Task> tasks;  // one for each weight
  // A dtype of the user's schema, which no file can hold. Its tasks only say what is cast.
  const DTypeInfo* users_dtype = nullptr;
};

// Rearranges the experts among `weights`, to which the tasks point. A format that does not suit the
// model is left out with a note. Throws an Error for an unknown one, or if none is left.
std::vector<Candidate> PlanCandidates(const Model& model, const LayoutTable& table,
                                      Weights& weights, const SurveyOptions& options,
                                      std::vector<std::string>& notes);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_INSPECT_CANDIDATES_HPP_
