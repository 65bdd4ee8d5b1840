// What `convert`, `compare`, `survey` and `info FILE` print.
#ifndef DTYPEKIT_CLI_CHECKPOINT_REPORT_HPP_
#define DTYPEKIT_CLI_CHECKPOINT_REPORT_HPP_

#include <string>
#include <vector>

#include "checkpoint/statistics.hpp"
#include "dtypekit/compare.hpp"
#include "dtypekit/convert.hpp"
#include "dtypekit/survey.hpp"
#include "io/tensor.hpp"

namespace dtypekit::cli {

struct TensorSummary {
  const io::Tensor* tensor;
  checkpoint::Range range;
};

struct Contents {
  std::string quantization;  // the method, if a config names one
  std::vector<TensorSummary> tensors;
};

// Each ends in a newline. The JSON ones are in json.cc.
std::string ConversionText(const ConvertReport& report);
// Without `all`, these two list only the worst tensors.
std::string ComparisonText(const CompareReport& report, bool all);
std::string SurveyText(const SurveyReport& report, bool all);
std::string ContentsText(const Contents& contents);
std::string ContentsJson(const Contents& contents);

}  // namespace dtypekit::cli

#endif  // DTYPEKIT_CLI_CHECKPOINT_REPORT_HPP_
