#include "cli/table.hpp"

#include <algorithm>

namespace dtypekit::cli {

std::string Table(const std::vector<Row>& rows, std::size_t num_text_columns,
                  std::string_view indent) {
  constexpr std::size_t kMaxAlignedWidth = 100;
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(row[i].size(), kMaxAlignedWidth));
    }
  }
  std::string text;
  for (const Row& row : rows) {
    text += indent;
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += i < num_text_columns ? fmt::format("{:<{}}", row[i], widths[i])
                                   : fmt::format("{:>{}}", row[i], widths[i]);
      text += "  ";
    }
    text.replace(text.find_last_not_of(' ') + 1, std::string::npos, "\n");
  }
  return text;
}

}  // namespace dtypekit::cli
