// What `convert`, `compare`, `survey` and `info FILE` print.
#ifndef DTYPEKIT_CLI_CHECKPOINT_REPORT_HPP_
#define DTYPEKIT_CLI_CHECKPOINT_REPORT_HPP_

#include <string>

#include "arrays/contents.hpp"
#include "dtypekit/compare.hpp"
#include "dtypekit/convert.hpp"
#include "dtypekit/survey.hpp"

namespace dtypekit::cli {

// Each ends in a newline.
std::string ConversionText(const ConvertReport& report);
// Without `all`, these two list only the worst tensors.
std::string ComparisonText(const CompareReport& report, bool all);
std::string SurveyText(const SurveyReport& report, bool all);
std::string ContentsText(const arrays::Contents& contents);

}  // namespace dtypekit::cli

#endif  // DTYPEKIT_CLI_CHECKPOINT_REPORT_HPP_
