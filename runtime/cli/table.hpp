// Text in columns.
#ifndef DTYPEKIT_CLI_TABLE_HPP_
#define DTYPEKIT_CLI_TABLE_HPP_

#include <string>
#include <string_view>
#include <vector>

#include "io/console.hpp"

namespace dtypekit::cli {

using Row = std::vector<std::string>;

// The first `num_text_columns` are aligned left, and the numbers after them right. No row is longer
// than the first.
std::string Table(const std::vector<Row>& rows, std::size_t num_text_columns,
                  std::string_view indent = "");

template <typename Value>
void PrintFact(std::string_view label, const Value& value) {
  io::Print("  {:<20}{}\n", label, value);
}

}  // namespace dtypekit::cli

#endif  // DTYPEKIT_CLI_TABLE_HPP_
