// Applies the scalar reference to each line of its input, for test_exact.py to judge.
#include <cstdint>
#include <iostream>
#include <optional>

#include "dtypekit/reference.hpp"

namespace dtk = dtypekit;

namespace {

// The fields of a Format, and then the number of a codebook's values and their bits.
std::istream& Read(std::istream& in, dtk::Format& format, std::optional<dtk::Codebook>& codebook) {
  int fields[11] = {};
  for (int& field : fields) in >> field;
  const auto byte = [&](int i) { return static_cast<std::uint8_t>(fields[i]); };
  format = {static_cast<dtk::Encoding>(fields[0]),
            byte(1),
            fields[2] != 0,
            byte(3),
            byte(4),
            static_cast<std::int16_t>(fields[5]),
            static_cast<dtk::NanEncoding>(fields[6]),
            fields[7] != 0,
            fields[8] != 0,
            byte(9)};
  if (!in || !format.IsCodebook()) return in;
  std::uint32_t values[dtk::Codebook::kMaxSize] = {};
  for (int i = 0; i < fields[10]; ++i) in >> values[i];
  format = dtk::CodebookFormat(format.width_bits, codebook.emplace(values, fields[10]));
  return in;
}

}  // namespace

int main() {
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  dtk::Format from;
  dtk::Format to;
  std::optional<dtk::Codebook> codebooks[2];
  std::uint64_t bits = 0;
  int rounding = 0;
  int overflow = 0;
  std::uint16_t noise = 0;
  while (Read(Read(std::cin, from, codebooks[0]), to, codebooks[1]) >> bits >> rounding >>
         overflow >> noise) {
    const auto result = dtk::reference::Convert(
        bits, from, to,
        {static_cast<dtk::Rounding>(rounding), static_cast<dtk::Overflow>(overflow), noise});
    std::cout << result.bits << ' ' << IsError(result.event) << '\n';
  }
}
