// Fills a table from the scalar reference and splits it as TableParams describes.
#ifndef DTYPEKIT_KERNELS_TABLE_HPP_
#define DTYPEKIT_KERNELS_TABLE_HPP_

#include <cstdint>
#include <optional>

#include "dtypekit/kernels/kernel.hpp"
#include "dtypekit/reference.hpp"

namespace dtypekit::internal {

// How an entry differs from the first of its row.
constexpr std::uint8_t RiseAt(const TableParams& table, int plane, int row, int column) {
  return static_cast<std::uint8_t>(table.whole[plane][(16 * row) + column] -
                                   table.whole[plane][16 * row]);
}

constexpr bool RiseAlike(const TableParams& table, int a, int b) {
  for (int plane = 0; plane < TableParams::kPlanes; ++plane) {
    for (int column = 0; column < 16; ++column) {
      if (RiseAt(table, plane, a, column) != RiseAt(table, plane, b, column)) return false;
    }
  }
  return true;
}

constexpr void SplitTable(TableParams& table) {
  int first_alike[16] = {};
  int num_alike[16] = {};
  for (int row = 0; row < 16; ++row) {
    while (!RiseAlike(table, first_alike[row], row)) ++first_alike[row];
    ++num_alike[first_alike[row]];
  }
  int common = 0;
  int period = 1;
  for (int row = 0; row < 16; ++row) {
    if (num_alike[row] > num_alike[common]) common = row;
    while (first_alike[row] != first_alike[row % period]) period *= 2;
  }
  table.core.fold = static_cast<std::uint8_t>((16 * period) - 1);

  for (int plane = 0; plane < TableParams::kPlanes; ++plane) {
    for (int i = 0; i < 16; ++i) {
      table.core.by_row[plane][i] = table.whole[plane][16 * i];
      table.core.by_column[plane][i] = RiseAt(table, plane, common, i);
    }
  }
  for (int row = 0; row < period; ++row) {
    if (first_alike[row] == common) continue;
    const int index = table.num_patches++;
    TableParams::Patch& patch =
        index < 2 ? table.core.patches[index] : table.more_patches[index - 2];
    patch.row = static_cast<std::uint8_t>(16 * row);
    for (int plane = 0; plane < TableParams::kPlanes; ++plane) {
      for (int column = 0; column < 16; ++column) {
        patch.by_column[plane][column] = static_cast<std::uint8_t>(
            RiseAt(table, plane, row, column) - RiseAt(table, plane, common, column));
      }
    }
  }
}

// `from` has at most 8 bits. Empty if a result depends on the random bits, or needs more than the
// top two bytes of `to`.
constexpr std::optional<TableParams> MakeTable(const Format& from, const Format& to,
                                               const reference::Modes& modes) {
  const int low_bits = to.width_bits > 16 ? to.width_bits - 16 : 0;
  TableParams table{};
  for (std::uint64_t code = 0; code <= LowBits(from.width_bits); ++code) {
    const auto convert = [&](std::uint16_t noise) {
      return reference::Convert(code, from, to, {modes.rounding, modes.overflow, noise}).bits;
    };
    const std::uint64_t bits = convert(0);
    if ((bits & LowBits(low_bits)) != 0) return std::nullopt;
    if (modes.rounding == Rounding::kStochastic && convert(0xFFFF) != bits) return std::nullopt;
    for (std::uint64_t padded = code; padded < 256; padded += LowBits(from.width_bits) + 1) {
      table.whole[0][padded] = static_cast<std::uint8_t>(bits >> low_bits);
      table.whole[1][padded] = static_cast<std::uint8_t>(bits >> (low_bits + 8));
    }
  }
  if (from.width_bits > 4) {
    SplitTable(table);
    return table;
  }
  for (int plane = 0; plane < TableParams::kPlanes; ++plane) {
    for (int i = 0; i < 16; ++i) table.core.by_column[plane][i] = table.whole[plane][i];
  }
  return table;
}

constexpr TableShape ShapeOf(const TableParams& table, const Format& from) {
  if (from.width_bits <= 4) return TableShape::kNibble;
  return table.num_patches <= 2 ? TableShape::kTwoPatches : TableShape::kAnyPatches;
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_TABLE_HPP_
