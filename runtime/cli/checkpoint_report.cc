#include "cli/checkpoint_report.hpp"

#include <algorithm>
#include <map>

#include "cli/progress.hpp"

namespace dtypekit::cli {
namespace {

using Row = std::vector<std::string>;

constexpr std::size_t kMaxAlignedWidth = 100;

// A name from a file must not steer the terminal.
std::string Printable(const std::string& name) {
  std::string quoted = fmt::format("{:?}", name);
  return quoted.size() == name.size() + 2 ? name : quoted;
}

// The first `num_text_columns` are aligned left, and the numbers after them right.
std::string Table(const std::vector<Row>& rows, std::size_t num_text_columns) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(row[i].size(), kMaxAlignedWidth));
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += i < num_text_columns ? fmt::format("{:<{}}", row[i], widths[i])
                                   : fmt::format("{:>{}}", row[i], widths[i]);
      text += i + 1 < row.size() ? "  " : "\n";
    }
  }
  return text;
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
    rows.push_back({Printable(tensor->name), fmt::format("{:.1f} dB", error.SnrDb()),
                    fmt::format("{:.3g}", error.RmsError()), fmt::format("{:.3g}", error.max_error),
                    fmt::to_string(error.num_clipped), fmt::to_string(error.num_zeroed)});
  }
  std::string text = rows.size() > 1 ? Table(rows, 1) : "No finite value was rounded.\n";
  if (const std::uint64_t count = report.Total().num_nonfinite; count > 0) {
    text += fmt::format("{} converted values are, or were, infinite or NaN.\n", count);
  }
  return text;
}

std::string BoundText(long double bound, DType dtype) {
  const Format& format = InfoOf(dtype)->layout.part;
  if (format.IsFloat()) return fmt::format("{:.6g}", static_cast<double>(bound));
  return bound < 0 ? fmt::to_string(static_cast<std::int64_t>(bound))
                   : fmt::to_string(static_cast<std::uint64_t>(bound));
}

}  // namespace

std::string ConversionText(const ConvertReport& report) {
  if (report.is_dry_run) return SizesTable(report) + "\nThis was a dry run; nothing was written.\n";
  return fmt::format("{}\n{}\nWrote {} in {:.1f} s.\n", SizesTable(report), ErrorsText(report),
                     SizeText(report.output_bytes), report.seconds);
}

std::string ContentsText(const Contents& contents) {
  std::vector<Row> rows = {{"Name", "Dtype", "Shape", "Min", "Max", "NaN", "Inf"}};
  std::uint64_t size_bytes = 0;
  for (const auto& [tensor, range] : contents.tensors) {
    size_bytes += tensor->SizeBytes();
    rows.push_back({Printable(tensor->name), io::NameOf(tensor->dtype), ShapeText(tensor->shape),
                    range.IsEmpty() ? "-" : BoundText(range.min, tensor->dtype),
                    range.IsEmpty() ? "-" : BoundText(range.max, tensor->dtype),
                    fmt::to_string(range.num_nans), fmt::to_string(range.num_infinities)});
  }
  const std::string& method = contents.quantization;
  return fmt::format(
      "{}\n{} tensor{}, {}{}\n", Table(rows, 3), contents.tensors.size(),
      contents.tensors.size() == 1 ? "" : "s", SizeText(size_bytes),
      method.empty() ? "" : ", quantized by " + Printable(method) + ": codes are shown unscaled");
}

}  // namespace dtypekit::cli
