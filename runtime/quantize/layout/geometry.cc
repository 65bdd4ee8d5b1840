#include "quantize/layout/geometry.hpp"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "common/divide_up.hpp"
#include "common/fail.hpp"
#include "dtypekit/block_matrix.hpp"
#include "quantize/scheme.hpp"

namespace dtypekit::internal {
namespace {

// The encoders hold 16 blocks at once.
constexpr std::int64_t kMaxBlock = 1 << 18;

bool HasAnyFloat(const BlockLayout& layout) {
  return std::ranges::any_of(layout.tensors, &StoredTensor::is_any_float);
}

Status CheckDescription(const QuantizedTensor& tensor, std::size_t* num_values) {
  const BlockLayout& layout = *tensor.format->layout;
  const char* const name = tensor.format->name;
  if (tensor.rank < 1 || tensor.rank > kMaxRank) {
    return Refuse("{} needs a rank from 1 to {}, not {}", name, kMaxRank, tensor.rank);
  }
  if (const Status status = CountElements(tensor, num_values); status != Status::kSuccess)
    return status;
  const int last = tensor.rank - 1;
  const std::int64_t block = tensor.block[last];
  if (std::any_of(tensor.block, tensor.block + last, [](std::int64_t n) { return n != 1; })) {
    return Refuse("the blocks of {} run along the last axis only", name);
  }
  if (layout.IsRecord() && block != layout.block_size) {
    return Refuse("{} has blocks of {} values, not {}", name, layout.block_size, block);
  }
  if (layout.IsRecord() && tensor.sizes[last] % block != 0) {
    return Refuse("{} needs rows of whole blocks, but {} values are not a multiple of {}", name,
                  tensor.sizes[last], block);
  }
  if (const std::int64_t length = block == 0 ? tensor.sizes[last] : block; length > kMaxBlock) {
    return Refuse("a block of {} has at most {} values, not {}", name, kMaxBlock, length);
  }
  const DType scale = tensor.scale_dtype;
  if (HasAnyFloat(layout) && scale != DType::kFloat16 && scale != DType::kBfloat16 &&
      scale != DType::kFloat32) {
    return Refuse("the scales of {} must be float16, bfloat16 or float32", name);
  }
  if (!HasAnyFloat(layout) && scale != DType::kUndefined) {
    return Refuse("{} has its own scale dtype", name);
  }
  if (tensor.has_tensor_scale || tensor.gpu_tensor_scale != nullptr ||
      tensor.recipe != Recipe::kDefault) {
    return Refuse("{} has no tensor scale and no recipes", name);
  }
  return Status::kSuccess;
}

// Names, dtypes and slots.
void ListParts(const QuantizedTensor& tensor, QuantizedParts& parts) {
  const BlockLayout& layout = *tensor.format->layout;
  const BlockOperand& element = layout.operands[0];
  const auto holds = [&](int index, int operand) {
    return operand != kNoOperand && layout.operands[operand].tensor == index;
  };
  int next_extra = 3;
  parts.count = layout.num_tensors;
  for (int i = 0; i < layout.num_tensors; ++i) {
    const StoredTensor& stored = layout.tensors[i];
    QuantizedPart& part = parts.parts[i];
    part.name = stored.name;
    part.slot = holds(i, 0)               ? 0
                : holds(i, element.scale) ? 1
                : holds(i, element.zero)  ? 2
                                          : next_extra++;
    part.dtype = stored.is_any_float ? tensor.scale_dtype : DTypeOfWord(stored.word);
    part.is_optional = i == layout.group_tensor;
  }
}

// Rows are the leading axes where they come first, and otherwise one axis.
void SetShape(QuantizedPart& part, std::span<const std::int64_t> leading,
              std::initializer_list<std::size_t> rest) {
  std::ranges::copy(rest, std::ranges::copy(leading, part.sizes).out);
  part.rank = static_cast<int>(leading.size() + rest.size());
  part.size_bytes = InfoOf(part.dtype)->layout.WidthBits() / 8;
  for (const std::int64_t size : std::span(part.sizes, part.rank)) part.size_bytes *= size;
}

void MeasureStream(const StoredTensor& stored, std::span<const std::int64_t> leading,
                   std::size_t block, Geometry& g, OperandGeometry& operand, QuantizedPart& part) {
  const std::size_t word_bits = 8 * operand.word_bytes;
  const std::size_t count = operand.is_along_columns ? g.rows : operand.per_row;
  const std::size_t words = WordsOfLine(stored, count, block, operand.code_bits, word_bits);
  const std::size_t lines = operand.is_along_columns ? operand.per_row : g.rows;
  operand.line_bytes = words * operand.word_bytes;
  if (stored.along == Along::kAll) {
    SetShape(part, {}, {words});
  } else if (operand.is_transposed) {
    SetShape(part, {}, {words, lines});
  } else if (operand.is_along_columns) {
    SetShape(part, {}, {lines, words});
  } else if (stored.pads_to_blocks && block * operand.code_bits % word_bits == 0) {
    SetShape(part, leading, {DivideUp(count, block), block * operand.code_bits / word_bits});
  } else {
    SetShape(part, leading, {words});
  }
}

// If every line holds whole blocks and ends where the next begins.
void MergeRows(Geometry& g) {
  const auto operands = std::span(g.operands).first(g.layout->num_operands);
  const auto is_seamless = [&](const OperandGeometry& o) {
    return o.values_per == 0 || (o.IsInRows() && g.columns % o.values_per == 0 &&
                                 8 * o.line_bytes == o.per_row * o.code_bits);
  };
  if (g.layout->group_tensor >= 0) return;
  if (!g.layout->IsRecord() && !std::ranges::all_of(operands, is_seamless)) return;
  for (OperandGeometry& operand : operands) {
    if (operand.values_per == 0) continue;
    operand.per_row *= g.rows;
    operand.line_bytes *= g.rows;
  }
  g.columns = g.num_values;
  g.rows = 1;
}

}  // namespace

DType DTypeOfWord(const Format& word) {
  using enum DType;
  if (word.width_bits == 8) return word.IsInt() && word.is_signed ? kInt8 : kUint8;
  const bool is_short = word.width_bits == 16;
  if (word.IsFloat()) return !is_short ? kFloat32 : word.exponent_bits == 5 ? kFloat16 : kBfloat16;
  return word.is_signed ? (is_short ? kInt16 : kInt32) : (is_short ? kUint16 : kUint32);
}

bool Geometry::HasPanels() const {
  return !std::ranges::all_of(operands, &OperandGeometry::IsInRows);
}

std::array<Buffer, kMaxStoredTensors> Geometry::Buffers(const QuantizedTensor& tensor) const {
  std::array<Buffer, kMaxStoredTensors> buffers{};
  std::ranges::transform(parts, buffers.begin(), [&](const QuantizedPart& part) {
    const void* data = tensor.Buffer(part.slot);
    return Buffer{part.name, data, part.is_optional && data == nullptr ? 0 : part.size_bytes};
  });
  return buffers;
}

Status Measure(const QuantizedTensor& tensor, Geometry* geometry) {
  Geometry& g = *geometry;
  if (const Status status = CheckDescription(tensor, &g.num_values); status != Status::kSuccess)
    return status;
  const BlockLayout& layout = *tensor.format->layout;
  const std::span<const std::int64_t> leading(tensor.sizes, tensor.rank - 1);
  const bool is_flat = layout.tensors[layout.operands[0].tensor].along == Along::kAll;
  g.format = tensor.format;
  g.layout = &layout;
  g.last_size = tensor.sizes[leading.size()];
  g.columns = is_flat ? g.num_values : g.last_size;
  g.rows = 1;
  for (const std::int64_t size : leading) g.rows *= is_flat ? 1 : size;
  std::size_t block = tensor.block[leading.size()];
  if (block == 0) block = std::max<std::size_t>(g.last_size, 1);

  ListParts(tensor, g.parts);
  for (int i = 0; i < layout.num_operands; ++i) {
    const BlockOperand& operand = layout.operands[i];
    const StoredTensor& stored = layout.tensors[operand.tensor];
    QuantizedPart& part = g.parts.parts[operand.tensor];
    OperandGeometry& o = g.operands[i];
    o.word_bytes = InfoOf(part.dtype)->layout.WidthBits() / 8;
    o.code_bits = stored.is_any_float ? 8 * o.word_bytes : operand.number.width_bits;
    if (operand.IsWide())
      o.wide_dtype = layout.IsRecord() ? DTypeOfWord(operand.number) : part.dtype;
    o.per = operand.per == BlockOperand::kPerBlock ? block : operand.per;
    o.values_per = layout.ValuesPer(i, static_cast<std::int64_t>(block));
    o.per_row = o.values_per == 0 ? 1 : DivideUp(g.columns, o.values_per);
    o.is_along_columns = stored.along == Along::kColumn;
    o.is_transposed = stored.is_transposed;
    if (layout.IsRecord()) {
      o.line_bytes = g.columns / block * layout.record_bytes;
      SetShape(part, leading, {o.line_bytes});
    } else {
      MeasureStream(stored, leading, block, g, o, part);
    }
    o.bytes = static_cast<std::uint8_t*>(tensor.Buffer(part.slot));
    o.size_bytes = part.size_bytes;
  }
  if (layout.group_tensor >= 0) {
    QuantizedPart& part = g.parts.parts[layout.group_tensor];
    SetShape(part, {}, {g.columns});
    g.groups = static_cast<std::uint8_t*>(tensor.Buffer(part.slot));
  }
  MergeRows(g);
  return Status::kSuccess;
}

Status ReadGroups(const Geometry& geometry, std::vector<std::int32_t>* groups) {
  groups->clear();
  if (geometry.groups == nullptr || geometry.columns == 0) return Status::kSuccess;
  groups->resize(geometry.columns);
  std::memcpy(groups->data(), geometry.groups, sizeof(std::int32_t) * geometry.columns);
  const OperandGeometry& scale = geometry.Scale();
  bool is_in_order = true;
  for (std::size_t column = 0, next = 0, expected = 0; column < geometry.columns; ++column) {
    const std::int32_t group = (*groups)[column];
    if (group < 0 || std::cmp_greater_equal(group, scale.per_row)) {
      return Refuse("{}[{}] is {}, but the groups are 0 to {}",
                    geometry.layout->tensors[geometry.layout->group_tensor].name, column, group,
                    scale.per_row - 1);
    }
    is_in_order &= std::cmp_equal(group, expected);
    if (++next == scale.per) next = 0, ++expected;
  }
  if (is_in_order) groups->clear();
  return Status::kSuccess;
}

}  // namespace dtypekit::internal
