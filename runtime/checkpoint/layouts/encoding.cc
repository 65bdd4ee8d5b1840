#include "checkpoint/layouts/encoding.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace dtypekit::checkpoint {
namespace {

// So many codes of any width fill whole words of any width.
constexpr std::uint64_t kWholeWords = 64;

Part::Growth GrowthOf(const BlockLayout& layout, int tensor) {
  using enum Part::Growth;
  if (tensor == layout.group_tensor) return kNone;
  for (const BlockOperand& operand : std::span(layout.operands, layout.num_operands)) {
    if (operand.tensor == tensor && operand.per == BlockOperand::kPerTensor) return kNone;
  }
  const StoredTensor& stored = layout.tensors[tensor];
  return (stored.along == Along::kColumn) != stored.is_transposed ? kAcross : kDown;
}

std::vector<Part> PlainParts(const Encoding& encoding, const QuantizedTensor& matrix) {
  QuantizedSizes sizes;
  if (SizesOf(matrix, &sizes, encoding.registry) != Status::kSuccess) return {};
  std::vector<Part> parts;
  const auto add = [&](DType dtype, std::uint64_t lines, std::uint64_t size_bytes) {
    if (InfoOf(dtype) == nullptr || WidthBits(dtype) % 8 != 0) dtype = DType::kUint8;
    const std::uint64_t count = size_bytes / BytesOf(dtype, 1);
    const int slot = static_cast<int>(parts.size());
    const bool is_matrix = lines != 0 && count % lines == 0;
    parts.push_back({schema::kPlainParts[slot], slot, dtype,
                     is_matrix ? Shape{lines, count / lines} : Shape{count}});
  };
  add(matrix.dtype, matrix.sizes[0], sizes.data_bytes);
  add(matrix.scale_dtype, sizes.scale_sizes[0], sizes.scale_bytes);
  if (encoding.has_zero_points) add(matrix.dtype, sizes.scale_sizes[0], sizes.zero_point_bytes);
  return parts;
}

}  // namespace

Encoding Encoding::Of(const BlockFormatInfo& format, const Registry& registry) {
  Encoding encoding{&registry, &format, format.element, format.scale};
  encoding.block = {1, static_cast<std::uint64_t>(format.block_size)};
  encoding.has_tensor_scale = format.has_tensor_scale;
  if (encoding.HasFreeScale()) encoding.scale = DType::kFloat16;
  return encoding;
}

bool Encoding::HasFreeScale() const {
  return Layout() != nullptr ? std::ranges::any_of(Layout()->tensors, &StoredTensor::is_any_float)
                             : scale == DType::kUndefined;
}

int Encoding::ElementBits() const {
  return Layout() != nullptr ? Layout()->operands[0].number.width_bits
                             : registry->Find(element)->layout.WidthBits();
}

std::string Encoding::Name(std::uint64_t rows, std::uint64_t columns) const {
  if (format != nullptr) return format->name;
  const bool spans_rows = block.rows == 0 || block.rows >= rows;
  const bool spans_columns = block.columns == 0 || block.columns >= columns;
  const char* share = block.rows == 1 ? "group" : "block";
  if (spans_rows && block.columns == 1) share = "column";
  if (spans_columns && block.rows == 1) share = "row";
  if (spans_columns && spans_rows) share = "tensor";
  return fmt::format("{} per {}", registry->Find(element)->name, share);
}

QuantizedTensor Encoding::Describe(std::uint64_t rows, std::uint64_t columns) const {
  QuantizedTensor matrix;
  if (format != nullptr) {
    const std::int64_t one_block[] = {1, format->block_size};
    Check(MakeQuantizedTensor(*format, 2, one_block, &matrix));
  }
  matrix.dtype = element;
  matrix.scale_dtype = scale;
  matrix.recipe = recipe;
  matrix.has_tensor_scale = has_tensor_scale;
  matrix.rank = 2;
  matrix.sizes[0] = static_cast<std::int64_t>(rows);
  matrix.sizes[1] = static_cast<std::int64_t>(columns);
  matrix.block[0] = static_cast<std::int64_t>(block.rows);
  matrix.block[1] = static_cast<std::int64_t>(block.columns);
  return matrix;
}

std::uint64_t Encoding::RowMultiple(std::uint64_t columns) const {
  const BlockLayout* const layout = Layout();
  if (layout == nullptr) {
    const bool has_tiles = format != nullptr && format->scale_tiles.rows != 0;
    const std::uint64_t to_bytes = 8 / std::gcd(8, columns * ElementBits());
    return std::lcm(has_tiles ? format->scale_tiles.rows : block.rows, to_bytes);
  }
  std::uint64_t multiple = 1;
  for (int i = 0; i < layout->num_operands; ++i) {
    const BlockOperand& operand = layout->operands[i];
    const Along along = layout->tensors[operand.tensor].along;
    if (along == Along::kColumn) multiple = std::lcm(multiple, kWholeWords);
    if (along != Along::kAll || operand.per == BlockOperand::kPerTensor) continue;
    const auto group = static_cast<std::int64_t>(block.columns != 0 ? block.columns : columns);
    const std::uint64_t span =
        layout->ValuesPer(i, group) * (operand.number.width_bits < 8 ? kWholeWords : 1);
    multiple = std::lcm(multiple, span / std::max<std::uint64_t>(std::gcd(span, columns), 1));
  }
  return multiple;
}

std::vector<Part> PartsOfMatrix(const Encoding& encoding, std::uint64_t rows,
                                std::uint64_t columns) {
  const QuantizedTensor matrix = encoding.Describe(rows, columns);
  if (encoding.Layout() == nullptr) return PlainParts(encoding, matrix);
  QuantizedParts described;
  if (PartsOf(matrix, &described) != Status::kSuccess) return {};
  std::vector<Part> parts;
  for (const QuantizedPart& part : described) {
    parts.push_back({part.name, part.slot, part.dtype, Shape(part.sizes, part.sizes + part.rank),
                     GrowthOf(*encoding.Layout(), static_cast<int>(parts.size())),
                     part.is_optional});
  }
  return parts;
}

std::vector<PartOfRows> LocateRows(const Encoding& encoding, std::uint64_t rows,
                                   std::uint64_t columns, std::uint64_t first_row,
                                   std::uint64_t num_rows) {
  // What comes before these rows is just what a matrix of the earlier ones would hold.
  const std::vector<Part> whole = PartsOfMatrix(encoding, rows, columns);
  const std::vector<Part> before = PartsOfMatrix(encoding, first_row, columns);
  const std::vector<Part> inside = PartsOfMatrix(encoding, num_rows, columns);
  std::vector<PartOfRows> located;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    const Part::Growth growth = whole[i].growth;
    const std::uint64_t count = growth == Part::Growth::kAcross ? whole[i].shape[0] : 1;
    const bool is_first = first_row == 0 || growth == Part::Growth::kNone;
    located.push_back({whole[i].slot,
                       {is_first ? 0 : before.at(i).SizeBytes() / count,
                        inside.at(i).SizeBytes() / count, count, whole[i].SizeBytes() / count}});
  }
  return located;
}

}  // namespace dtypekit::checkpoint
