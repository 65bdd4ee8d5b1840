// A survey as a web page: the files of page/, with the report as JSON for their script to draw.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "checkpoint_page.hpp"
#include "common/terminal_text.hpp"
#include "dtypekit/survey.hpp"

namespace dtypekit {
namespace {

// A JSON string that cannot end the element around it. Controls and stray bytes become visible.
std::string StringText(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : TerminalText(text)) {
    if (std::string_view("\"\\<\t\n").find(c) == std::string_view::npos) {
      quoted += c;
    } else {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(c));
    }
  }
  return quoted + '"';
}

std::string ListText(std::vector<std::string> texts) {
  for (std::string& text : texts) text = StringText(text);
  return fmt::format("[{}]", fmt::join(texts, ","));
}

// JSON has no infinity.
double Finite(double number) { return std::min(number, 1e308); }

// In the order in which model.js reads it. Keys would make the page several times as large.
void AddTensor(const SurveyedTensor& tensor, std::string& page) {
  const auto out = std::back_inserter(page);
  fmt::format_to(out, "[{},[{}],{},{},{},[{}]", StringText(tensor.name),
                 fmt::join(tensor.shape, ","), StringText(tensor.from), tensor.input_bytes,
                 tensor.magnitudes.first_exponent, fmt::join(tensor.magnitudes.counts, ","));
  for (const SurveyResult& result : tensor.results) {
    const QuantizeReport& error = result.error;
    if (result.is_kept) {
      fmt::format_to(out, ",[{}]", result.output_bytes);
    } else {
      fmt::format_to(out, ",[{},{:.6g},{:.6g},{:.4g},{},{}]", result.output_bytes,
                     Finite(error.sum_squares), Finite(error.sum_squared_errors),
                     Finite(error.max_error), error.num_clipped, error.num_nonfinite);
    }
  }
  page += ']';
}

}  // namespace

std::string SurveyReport::Html() const {
  std::string page(checkpoint::kPageBeforeData);
  page += fmt::format(R"({{"source":{},"formats":{},"notes":{},"tensors":[)", StringText(source),
                      ListText(formats), ListText(notes));
  for (const SurveyedTensor& tensor : tensors) {
    page += &tensor == tensors.data() ? "\n" : ",\n";
    AddTensor(tensor, page);
  }
  page += "]}";
  return page += checkpoint::kPageAfterData;
}

}  // namespace dtypekit
