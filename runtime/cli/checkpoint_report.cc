#include "cli/checkpoint_report.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "cli/progress.hpp"
#include "cli/table.hpp"

namespace dtypekit::cli {
namespace {

constexpr std::size_t kNumListed = 10;  // without --all

// A name from a file must not steer the terminal.
std::string Printable(const std::string& name) {
  std::string quoted = fmt::format("{:?}", name);
  return quoted.size() == name.size() + 2 ? name : quoted;
}

std::string SnrText(const QuantizeReport& error) {
  if (error.max_error == 0) return "exact";
  // It is infinite or NaN if the squares of float64 values leave its range.
  return error.SnrDb() < HUGE_VAL ? fmt::format("{:.1f} dB", error.SnrDb()) : "unknown";
}

std::string ErrorText(double error) { return fmt::format("{:.3g}", error); }

std::string TensorsText(std::size_t count) {
  return fmt::format("{} tensor{}", count, count == 1 ? "" : "s");
}

template <typename Report>
auto Listed(const Report& report, bool all) {
  auto listed = report.Worst(all ? 0 : kNumListed);
  for (std::size_t i = 0; all && i < report.tensors.size(); ++i) {
    listed.push_back(&report.tensors[i]);
  }
  return listed;
}

Row DifferenceRow(Row row, const Difference& difference) {
  const QuantizeReport& error = difference.error;
  row.insert(row.end(),
             {difference.num_different_nonfinite != 0 ? "NaN/Inf" : SnrText(error),
              ErrorText(error.RmsError()), ErrorText(error.max_error),
              fmt::to_string(difference.num_different), fmt::to_string(error.num_values)});
  return row;
}

std::string UnmatchedTable(const CompareReport& report, bool all) {
  std::vector<Row> rows = {{"Not compared", "A", "B"}};
  const auto add = [&](const auto& list, const auto& row_of) {
    const std::size_t count = all ? list.size() : std::min(list.size(), kNumListed);
    for (std::size_t i = 0; i < count; ++i) rows.push_back(row_of(list[i]));
    if (count < list.size()) rows.push_back({fmt::format("and {} more", list.size() - count)});
  };
  add(report.only_in_a, [](auto& name) { return Row{Printable(name), "present", "missing"}; });
  add(report.only_in_b, [](auto& name) { return Row{Printable(name), "missing", "present"}; });
  add(report.shape_mismatches, [](const ShapeMismatch& each) {
    return Row{Printable(each.name), ShapeText(each.shape_a), ShapeText(each.shape_b)};
  });
  return rows.size() > 1 ? Table(rows, 1) + '\n' : "";
}

std::string FormatsTable(const SurveyReport& report) {
  std::vector<Row> rows = {
      {"Format", "Converted", "Size", "Bits", "SNR", "RMS", "Largest", "Clipped", "NaN/Inf"}};
  for (std::size_t i = 0; i < report.formats.size(); ++i) {
    const SurveyTotal total = report.Total(i);
    const QuantizeReport& error = total.error;
    rows.push_back({report.formats[i], fmt::to_string(total.num_converted),
                    SizeText(total.output_bytes), fmt::format("{:.2f}", total.bits_per_weight),
                    SnrText(error), ErrorText(error.RmsError()), ErrorText(error.max_error),
                    fmt::to_string(error.num_clipped), fmt::to_string(error.num_nonfinite)});
  }
  return Table(rows, 1);
}

std::string SizesTable(const ConvertReport& report) {
  struct Sum {
    std::uint64_t count = 0;
    std::uint64_t before = 0;
    std::uint64_t after = 0;
  };
  std::map<std::pair<std::string, std::string>, Sum> sums;
  for (const ConvertedTensor& tensor : report.tensors) {
    Sum& sum = sums[{tensor.from, tensor.is_kept ? "(kept)" : tensor.to}];
    sum = {sum.count + 1, sum.before + tensor.input_bytes, sum.after + tensor.output_bytes};
  }
  std::vector<Row> rows = {{"From", "To", "Tensors", "Before", "After"}};
  for (const auto& [formats, sum] : sums) {
    rows.push_back({formats.first, formats.second, fmt::to_string(sum.count), SizeText(sum.before),
                    SizeText(sum.after)});
  }
  rows.push_back(
      {"All files", "", "", SizeText(report.input_bytes), SizeText(report.output_bytes)});
  return Table(rows, 2);
}

std::string ErrorsText(const ConvertReport& report) {
  std::vector<Row> rows = {{"Worst errors", "SNR", "RMS", "Largest", "Clipped", "Zeroed"}};
  for (const ConvertedTensor* tensor : report.Worst()) {
    const QuantizeReport& error = tensor->error;
    rows.push_back({Printable(tensor->name), SnrText(error), ErrorText(error.RmsError()),
                    ErrorText(error.max_error), fmt::to_string(error.num_clipped),
                    fmt::to_string(error.num_zeroed)});
  }
  std::string text = rows.size() > 1 ? Table(rows, 1) : "No finite value was rounded.\n";
  if (const std::uint64_t count = report.Total().num_nonfinite; count > 0) {
    text += fmt::format("{} converted values are, or were, infinite or NaN.\n", count);
  }
  return text;
}

std::string BoundText(const arrays::TensorSummary& summary, long double bound) {
  if (summary.range.IsEmpty()) return "-";
  if (!summary.is_integer) return fmt::format("{:.6g}", static_cast<double>(bound));
  return bound < 0 ? fmt::to_string(static_cast<std::int64_t>(bound))
                   : fmt::to_string(static_cast<std::uint64_t>(bound));
}

}  // namespace

std::string ConversionText(const ConvertReport& report) {
  if (report.is_dry_run) return SizesTable(report) + "\nThis was a dry run; nothing was written.\n";
  return fmt::format("{}\n{}\nWrote {} in {:.1f} s.\n", SizesTable(report), ErrorsText(report),
                     SizeText(report.output_bytes), report.seconds);
}

std::string ComparisonText(const CompareReport& report, bool all) {
  std::vector<Row> rows = {{all ? "Tensor" : "Furthest apart", "A", "B", "SNR", "RMS", "Largest",
                            "Different", "Values"}};
  for (const ComparedTensor* tensor : Listed(report, all)) {
    rows.push_back(DifferenceRow({Printable(tensor->name), tensor->format_a, tensor->format_b},
                                 tensor->difference));
  }
  rows.push_back(DifferenceRow({"All tensors", "", ""}, report.Total()));
  std::string text = rows.size() > 2 ? Table(rows, 3) + '\n' : "";
  text += UnmatchedTable(report, all);
  const std::size_t num_different = report.Worst(report.tensors.size()).size();
  text += fmt::format("Compared {}: {} equal, {} different.\n", TensorsText(report.tensors.size()),
                      report.tensors.size() - num_different, num_different);
  for (const std::string& finding : report.findings) text += finding + '\n';
  return text;
}

std::string SurveyText(const SurveyReport& report, bool all) {
  std::vector<Row> rows = {{all ? "Tensor" : "Worst errors", "Size"}};
  for (const std::string& format : report.formats) rows[0].insert(rows[0].end(), {format, ""});
  for (const SurveyedTensor* tensor : Listed(report, all)) {
    Row& row = rows.emplace_back(Row{Printable(tensor->name), SizeText(tensor->input_bytes)});
    for (const SurveyResult& result : tensor->results) {
      row.push_back(SizeText(result.output_bytes));
      row.push_back(result.is_kept                    ? "(kept)"
                    : result.error.num_nonfinite != 0 ? "NaN/Inf"
                                                      : SnrText(result.error));
    }
  }
  return fmt::format("{}{}\nSurveyed {}, {}, in {:.1f} s.\n",
                     rows.size() > 1 ? Table(rows, 1) + '\n' : "", FormatsTable(report),
                     TensorsText(report.tensors.size()), SizeText(report.Total(0).input_bytes),
                     report.seconds);
}

std::string ContentsText(const arrays::Contents& contents) {
  std::vector<Row> rows = {{"Name", "Dtype", "Shape", "Min", "Max", "NaN", "Inf"}};
  std::uint64_t size_bytes = 0;
  for (const arrays::TensorSummary& tensor : contents.tensors) {
    const checkpoint::Range& range = tensor.range;
    size_bytes += tensor.size_bytes;
    rows.push_back({Printable(tensor.name), tensor.type, ShapeText(tensor.shape),
                    BoundText(tensor, range.min), BoundText(tensor, range.max),
                    fmt::to_string(range.num_nans), fmt::to_string(range.num_infinities)});
  }
  const std::string& method = contents.quantization;
  return fmt::format(
      "{}\n{}, {}{}\n", Table(rows, 3), TensorsText(contents.tensors.size()), SizeText(size_bytes),
      method.empty() ? "" : ", quantized by " + Printable(method) + ": codes are shown unscaled");
}

}  // namespace dtypekit::cli
