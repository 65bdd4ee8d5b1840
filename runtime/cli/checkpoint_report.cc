#include "cli/checkpoint_report.hpp"

#include <algorithm>
#include <cmath>

#include "cli/progress.hpp"

namespace dtypekit::cli {
namespace {

using checkpoint::Task;
using Row = std::vector<std::string>;

constexpr std::size_t kNumWorst = 5;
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

std::string SizesTable(const checkpoint::Plan& plan) {
  struct Sum {
    std::uint64_t count = 0;
    std::uint64_t before = 0;
    std::uint64_t after = 0;
  };
  std::map<std::pair<std::string, std::string>, Sum> sums;
  for (const checkpoint::OutputShard& shard : plan.shards) {
    for (const Task& task : shard.tasks) {
      Sum& sum = sums[{task.weight->FormatName(), task.IsCopy() ? "(kept)" : task.FormatName()}];
      sum = {sum.count + 1, sum.before + task.InputBytes(), sum.after + task.OutputBytes()};
    }
  }
  std::vector<Row> rows = {{"From", "To", "Tensors", "Before", "After"}};
  for (const auto& [formats, sum] : sums) {
    rows.push_back({formats.first, formats.second, fmt::to_string(sum.count), SizeText(sum.before),
                    SizeText(sum.after)});
  }
  rows.push_back({"All files", "", "", SizeText(plan.input_bytes), SizeText(plan.output_bytes)});
  return Table(rows, 2);
}

std::string ErrorsText(const Conversion& conversion) {
  std::vector<Row> rows = {{"Worst errors", "SNR", "RMS", "Largest", "Clipped", "Zeroed"}};
  for (const Task* task : conversion.Worst()) {
    const QuantizeReport& error = conversion.errors.at(task);
    rows.push_back({Printable(task->weight->name), fmt::format("{:.1f} dB", error.SnrDb()),
                    fmt::format("{:.3g}", error.RmsError()), fmt::format("{:.3g}", error.max_error),
                    fmt::to_string(error.num_clipped), fmt::to_string(error.num_zeroed)});
  }
  std::string text = rows.size() > 1 ? Table(rows, 1) : "No finite value was rounded.\n";
  if (const std::uint64_t count = conversion.Total().num_nonfinite; count > 0) {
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

std::vector<const Task*> Conversion::Worst() const {
  std::vector<const Task*> tasks;
  for (const auto& [task, error] : errors) {
    if (error.max_error > 0 || error.num_clipped > 0) tasks.push_back(task);
  }
  std::ranges::sort(tasks, {}, [&](const Task* task) {
    const double ratio = errors.at(task).SnrDb();
    return std::pair(std::isnan(ratio) ? -HUGE_VAL : ratio, std::string_view(task->weight->name));
  });
  tasks.resize(std::min(tasks.size(), kNumWorst));
  return tasks;
}

QuantizeReport Conversion::Total() const {
  QuantizeReport total;
  for (const auto& entry : errors) total += entry.second;
  return total;
}

std::string ConversionText(const Conversion& conversion) {
  const checkpoint::Plan& plan = conversion.plan;
  if (conversion.is_dry_run)
    return SizesTable(plan) + "\nThis was a dry run; nothing was written.\n";
  return fmt::format("{}\n{}\nWrote {} in {:.1f} s.\n", SizesTable(plan), ErrorsText(conversion),
                     SizeText(plan.output_bytes), conversion.seconds);
}

std::string ContentsText(const Contents& contents) {
  std::vector<Row> rows = {{"Name", "Dtype", "Shape", "Min", "Max", "NaN", "Inf"}};
  std::uint64_t size_bytes = 0;
  for (const auto& [tensor, range] : contents.tensors) {
    size_bytes += tensor->SizeBytes();
    rows.push_back({Printable(tensor->name), checkpoint::NameOf(tensor->dtype),
                    ShapeText(tensor->shape),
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
