// The sums, rankings and JSON of both reports, in one file since the JSON library is slow to
// compile.
#include <algorithm>
#include <cmath>
#include <limits>

#include "checkpoint/report_json.hpp"
#include "dtypekit/compare.hpp"
#include "dtypekit/survey.hpp"
#include "io/tensor.hpp"

namespace dtypekit {
namespace {

using checkpoint::ErrorJson;
using checkpoint::Json;

// The `count` tensors of the lowest ranks. A tensor whose rank is none is left out.
template <typename Tensor, typename Rank>
std::vector<const Tensor*> Lowest(const std::vector<Tensor>& tensors, std::size_t count,
                                  const Rank& rank_of) {
  std::vector<std::pair<double, const Tensor*>> ranked;
  for (const Tensor& tensor : tensors) {
    const std::optional<double> rank = rank_of(tensor);
    if (rank) ranked.emplace_back(std::isnan(*rank) ? -HUGE_VAL : *rank, &tensor);
  }
  std::ranges::sort(ranked);
  std::vector<const Tensor*> lowest(std::min(count, ranked.size()));
  for (std::size_t i = 0; i < lowest.size(); ++i) lowest[i] = ranked[i].second;
  return lowest;
}

Json With(Json json, const Json& more) {
  json.update(more);
  return json;
}

Json Describe(const Difference& difference) {
  Json json = With({{"num_values", difference.error.num_values},
                    {"num_different", difference.num_different},
                    {"num_different_nonfinite", difference.num_different_nonfinite}},
                   ErrorJson(difference.error));
  json.erase("num_clipped");
  return json;
}

Json Describe(const ComparedTensor& tensor) {
  return With({{"name", tensor.name},
               {"shape", tensor.shape},
               {"format_a", tensor.format_a},
               {"format_b", tensor.format_b}},
              Describe(tensor.difference));
}

Json Describe(const SurveyedTensor& tensor, const std::vector<std::string>& formats) {
  Json json = {{"name", tensor.name},
               {"shape", tensor.shape},
               {"from", tensor.from},
               {"input_bytes", tensor.input_bytes}};
  Json& results = json["results"];
  for (std::size_t i = 0; i < formats.size(); ++i) {
    const SurveyResult& result = tensor.results[i];
    results[formats[i]] =
        With({{"to", result.to}, {"kept", result.is_kept}, {"output_bytes", result.output_bytes}},
             ErrorJson(result.error));
  }
  return json;
}

}  // namespace

Difference& Difference::operator+=(const Difference& other) noexcept {
  error += other.error;
  num_different += other.num_different;
  num_different_nonfinite += other.num_different_nonfinite;
  return *this;
}

Difference CompareReport::Total() const {
  Difference total;
  for (const ComparedTensor& tensor : tensors) total += tensor.difference;
  return total;
}

std::vector<const ComparedTensor*> CompareReport::Worst(std::size_t count) const {
  return Lowest(tensors, count, [](const ComparedTensor& tensor) -> std::optional<double> {
    const Difference& difference = tensor.difference;
    if (difference.num_different == 0) return std::nullopt;
    if (difference.num_different_nonfinite != 0) return -HUGE_VAL;
    return std::max(difference.error.SnrDb(), std::numeric_limits<double>::lowest());
  });
}

std::string CompareReport::Json() const {
  checkpoint::Json json = {{"findings", findings},   {"notes", notes},
                           {"seconds", seconds},     {"total", Describe(Total())},
                           {"only_in_a", only_in_a}, {"only_in_b", only_in_b}};
  checkpoint::Json& mismatches = json["shape_mismatches"] = checkpoint::Json::array();
  for (const auto& [name, shape_a, shape_b] : shape_mismatches) {
    mismatches.push_back({{"name", name}, {"shape_a", shape_a}, {"shape_b", shape_b}});
  }
  checkpoint::Json& worst = json["worst"] = checkpoint::Json::array();
  for (const ComparedTensor* tensor : Worst()) worst.push_back(Describe(*tensor));
  checkpoint::TensorList list(json);
  for (const ComparedTensor& tensor : tensors) list.Add(Describe(tensor));
  return list.Finish();
}

SurveyTotal SurveyReport::Total(std::size_t format) const {
  SurveyTotal total;
  double num_values = 0;
  for (const SurveyedTensor& tensor : tensors) {
    const SurveyResult& result = tensor.results.at(format);
    total.num_converted += !result.is_kept;
    total.input_bytes += tensor.input_bytes;
    total.output_bytes += result.output_bytes;
    total.error += result.error;
    num_values += static_cast<double>(io::Product(tensor.shape));
  }
  if (num_values != 0) total.bits_per_weight = 8.0 * total.output_bytes / num_values;
  return total;
}

std::vector<const SurveyedTensor*> SurveyReport::Worst(std::size_t count) const {
  std::vector<double> overall(formats.size());
  for (std::size_t i = 0; i < formats.size(); ++i) overall[i] = Total(i).error.SnrDb();
  return Lowest(tensors, count, [&](const SurveyedTensor& tensor) {
    std::optional<double> lowest;
    for (std::size_t i = 0; i < formats.size(); ++i) {
      const QuantizeReport& error = tensor.results[i].error;
      if (error.num_nonfinite != 0) return std::optional(-HUGE_VAL);
      if (error.max_error == 0 && error.num_clipped == 0) continue;
      lowest = std::min(error.SnrDb() - overall[i], lowest.value_or(HUGE_VAL));
    }
    return lowest;
  });
}

std::string SurveyReport::Json() const {
  checkpoint::Json json = {
      {"source", source}, {"formats", formats}, {"notes", notes}, {"seconds", seconds}};
  checkpoint::Json& totals = json["total"] = checkpoint::Json::object();
  for (std::size_t i = 0; i < formats.size(); ++i) {
    const SurveyTotal total = Total(i);
    totals[formats[i]] = With({{"num_converted", total.num_converted},
                               {"input_bytes", total.input_bytes},
                               {"output_bytes", total.output_bytes},
                               {"bits_per_weight", total.bits_per_weight}},
                              ErrorJson(total.error));
  }
  checkpoint::Json& worst = json["worst"] = checkpoint::Json::array();
  for (const SurveyedTensor* tensor : Worst()) worst.push_back(Describe(*tensor, formats));
  checkpoint::TensorList list(json);
  for (const SurveyedTensor& tensor : tensors) list.Add(Describe(tensor, formats));
  return list.Finish();
}

}  // namespace dtypekit
