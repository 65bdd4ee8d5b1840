#include <algorithm>
#include <cmath>

#include "checkpoint/report_json.hpp"
#include "dtypekit/convert.hpp"

namespace dtypekit {
namespace {

constexpr std::size_t kNumWorst = 5;

checkpoint::Json Describe(const ConvertedTensor& tensor, bool has_error) {
  checkpoint::Json json = {{"name", tensor.name},
                           {"shape", tensor.shape},
                           {"from", tensor.from},
                           {"to", tensor.to},
                           {"input_bytes", tensor.input_bytes},
                           {"output_bytes", tensor.output_bytes}};
  if (has_error) checkpoint::SetError(tensor.error, json);
  return json;
}

}  // namespace

QuantizeReport ConvertReport::Total() const {
  QuantizeReport total;
  for (const ConvertedTensor& tensor : tensors) total += tensor.error;
  return total;
}

std::vector<const ConvertedTensor*> ConvertReport::Worst() const {
  std::vector<const ConvertedTensor*> worst;
  for (const ConvertedTensor& tensor : tensors) {
    if (tensor.error.max_error > 0 || tensor.error.num_clipped > 0) worst.push_back(&tensor);
  }
  std::ranges::sort(worst, {}, [](const ConvertedTensor* tensor) {
    const double ratio = tensor->error.SnrDb();
    return std::pair(std::isnan(ratio) ? -HUGE_VAL : ratio, std::string_view(tensor->name));
  });
  worst.resize(std::min(worst.size(), kNumWorst));
  return worst;
}

std::string ConvertReport::Json() const {
  if (refused) {
    const checkpoint::Json value = {{"tensor", refused->tensor},
                                    {"index", refused->index},
                                    {"value", refused->value},
                                    {"message", refused->message}};
    return checkpoint::ReportText({{"refused", value}}) + '\n';
  }
  checkpoint::Json json = {{"format", format},
                           {"dry_run", is_dry_run},
                           {"input_bytes", input_bytes},
                           {"output_bytes", output_bytes},
                           {"notes", notes}};
  if (!is_dry_run) {
    json["seconds"] = seconds;
    checkpoint::SetError(Total(), json["total"]);
    checkpoint::Json& worst = json["worst"] = checkpoint::Json::array();
    for (const ConvertedTensor* tensor : Worst()) worst.push_back(Describe(*tensor, true));
  }
  checkpoint::TensorList list(json);
  for (const ConvertedTensor& tensor : tensors) list.Add(Describe(tensor, !is_dry_run));
  return list.Finish();
}

}  // namespace dtypekit
