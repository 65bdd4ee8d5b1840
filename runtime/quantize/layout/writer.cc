#include "quantize/layout/writer.hpp"

#include <cstring>

namespace dtypekit::internal {

LayoutWriter::LayoutWriter(const LayoutContext& context, std::size_t max_values)
    : context_(context), geometry_(context.geometry) {
  panels_.reserve(geometry_.layout->num_operands);
  for (int i = 0; i < geometry_.layout->num_operands; ++i) {
    const OperandGeometry& operand = geometry_.operands[i];
    panels_.emplace_back(operand, context.compiled->codecs[i], *context.kernels, geometry_.rows);
    const std::size_t count =
        operand.values_per == 0 ? 1 : DivideUp(max_values, operand.values_per);
    codes_[i].Reserve((count * operand.CodeBytes()) + Codec::kSlack);
  }
}

void LayoutWriter::StoreRecords(const Stretch& stretch) {
  const BlockLayout& layout = *geometry_.layout;
  const std::size_t count = stretch.num_columns / layout.block_size;
  const std::size_t size = count * layout.record_bytes;
  packed_.Reserve(size + Codec::kSlack);
  std::memset(packed_.data(), 0, size + Codec::kSlack);
  for (int i = 0; i < layout.num_operands; ++i)
    context_.compiled->codecs[i].Pack(*context_.kernels, CodesOf(i), count, packed_.data());
  const std::size_t first = stretch.first_column / layout.block_size;
  std::memcpy(geometry_.operands[0].bytes + (first * layout.record_bytes), packed_.data(), size);
}

void LayoutWriter::StoreStream(int operand, const Stretch& stretch) {
  const OperandGeometry& o = geometry_.operands[operand];
  const Codec& codec = context_.compiled->codecs[operand];
  const std::size_t first = stretch.first_column / o.values_per;
  const std::size_t count = DivideUp(stretch.num_columns, o.values_per);
  const std::size_t row_bytes = DivideUp(stretch.stride, o.values_per) * o.CodeBytes();
  const bool ends_line = first + count == o.per_row;
  for (std::size_t row = 0; row < stretch.num_rows; ++row) {
    const Line line = panels_[operand].LineOf(stretch.first_row + row);
    const std::uint8_t* bytes = CodesOf(operand) + (row * row_bytes);
    std::size_t start = first * o.CodeBytes();
    std::size_t size = count * o.CodeBytes();
    if (!line.is_plain) {
      const std::size_t num_units = DivideUp(count, codec.unit_codes());
      if (count % codec.unit_codes() != 0) {
        whole_units_.Reserve(num_units * codec.unit_codes());
        std::fill_n(std::copy_n(bytes, count, whole_units_.data()),
                    (num_units * codec.unit_codes()) - count, 0);
        bytes = whole_units_.data();
      }
      start = first / codec.unit_codes() * codec.unit_bytes();
      size = num_units * codec.unit_bytes();
      packed_.Reserve(size + Codec::kSlack);
      std::memset(packed_.data(), 0, size + Codec::kSlack);
      codec.Pack(*context_.kernels, bytes, num_units, packed_.data());
      bytes = packed_.data();
      size = std::min(size, o.line_bytes - start);
    }
    std::memcpy(line.bytes + start, bytes, size);
    if (ends_line && !o.is_along_columns)
      std::memset(line.bytes + start + size, 0, o.line_bytes - start - size);
  }
}

void LayoutWriter::Store(const Stretch& stretch) {
  if (geometry_.layout->IsRecord()) return StoreRecords(stretch);
  const std::size_t end = stretch.first_row + stretch.num_rows;
  const bool ends_panel = (end % kPanelRows == 0 || end == geometry_.rows) &&
                          stretch.first_column + stretch.num_columns == geometry_.columns;
  for (int i = 0; i < geometry_.layout->num_operands; ++i) {
    if (geometry_.operands[i].values_per == 0) continue;
    StoreStream(i, stretch);
    if (ends_panel) panels_[i].Store((end - 1) / kPanelRows * kPanelRows);
  }
}

}  // namespace dtypekit::internal
