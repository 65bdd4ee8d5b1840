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

using checkpoint::Json;
using checkpoint::SetError;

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

// These set members in place. One object then serves all tensors, and allocates next to nothing.
void Describe(const Difference& difference, Json& json) {
  json["num_values"] = difference.error.num_values;
  json["num_different"] = difference.num_different;
  json["num_different_nonfinite"] = difference.num_different_nonfinite;
  SetError(difference.error, json);
}

void Describe(const ComparedTensor& tensor, Json& json) {
  json["name"] = tensor.name;
  json["shape"] = tensor.shape;
  json["format_a"] = tensor.format_a;
  json["format_b"] = tensor.format_b;
  Describe(tensor.difference, json);
}

void Describe(const SurveyedTensor& tensor, const std::vector<std::string>& formats, Json& json) {
  json["name"] = tensor.name;
  json["shape"] = tensor.shape;
  json["from"] = tensor.from;
  json["input_bytes"] = tensor.input_bytes;
  for (std::size_t i = 0; i < formats.size(); ++i) {
    const SurveyResult& result = tensor.results[i];
    Json& own = json["results"][formats[i]];
    own["to"] = result.to;
    own["kept"] = result.is_kept;
    own["output_bytes"] = result.output_bytes;
    SetError(result.error, own);
  }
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
  checkpoint::Json json = {{"findings", findings}, {"notes", notes}, {"seconds", seconds}};
  Describe(Total(), json["total"]);
  json["only_in_a"] = only_in_a;
  json["only_in_b"] = only_in_b;
  checkpoint::Json& mismatches = json["shape_mismatches"] = checkpoint::Json::array();
  for (const auto& [name, shape_a, shape_b] : shape_mismatches) {
    mismatches.push_back({{"name", name}, {"shape_a", shape_a}, {"shape_b", shape_b}});
  }
  checkpoint::Json& worst = json["worst"] = checkpoint::Json::array();
  for (const ComparedTensor* tensor : Worst()) Describe(*tensor, worst.emplace_back());
  checkpoint::TensorList list(json);
  checkpoint::Json entry;
  for (const ComparedTensor& tensor : tensors) {
    Describe(tensor, entry);
    list.Add(entry);
  }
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
    totals[formats[i]] = {{"num_converted", total.num_converted},
                          {"input_bytes", total.input_bytes},
                          {"output_bytes", total.output_bytes},
                          {"bits_per_weight", total.bits_per_weight}};
    SetError(total.error, totals[formats[i]]);
  }
  checkpoint::Json& worst = json["worst"] = checkpoint::Json::array();
  for (const SurveyedTensor* tensor : Worst()) Describe(*tensor, formats, worst.emplace_back());
  checkpoint::TensorList list(json);
  checkpoint::Json entry;
  for (const SurveyedTensor& tensor : tensors) {
    Describe(tensor, formats, entry);
    list.Add(entry);
  }
  return list.Finish();
}

}  // namespace dtypekit
