#include "checkpoint/layouts/fit.hpp"

#include <algorithm>
#include <bit>

namespace dtypekit::checkpoint {
namespace {

// `count` over `divisor`, if that leaves nothing.
std::optional<std::uint64_t> Exactly(std::uint64_t count, std::uint64_t divisor) {
  return divisor != 0 && count % divisor == 0 ? std::optional(count / divisor) : std::nullopt;
}

Shape WithoutOnes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

// The extent that cuts `size` into `count` blocks, or 0. At most one power of two does.
std::uint64_t GuessExtent(std::uint64_t size, std::uint64_t count) {
  if (size == 0 || count == 0) return size == 0 && count <= 1 ? 1 : 0;
  const std::uint64_t extent = count == 1 ? size : std::bit_ceil(DivideUp(size, count));
  return DivideUp(size, extent) == count ? extent : 0;
}

// With no side that is 0 or longer than the matrix's.
BlockShape Within(BlockShape block, const Coding& coding) {
  const auto side = [](std::uint64_t wanted, std::uint64_t size) {
    return std::max<std::uint64_t>(wanted == 0 ? size : std::min(wanted, size), 1);
  };
  return {side(block.rows, coding.rows), side(block.columns, coding.columns)};
}

// For scales whose block neither the layout nor its format fixes. Sets the matrices too.
std::optional<BlockShape> FindBlock(const Shape& shape, const Tensor& scales,
                                    const Evidence& evidence, Coding& coding) {
  const std::size_t num_outer = std::max<std::size_t>(shape.size(), 2) - 2;
  const bool is_stacked =
      scales.shape.size() >= num_outer &&
      std::equal(shape.begin(), shape.begin() + num_outer, scales.shape.begin());
  if (scales.NumElements() == 1) coding.rows *= std::exchange(coding.num_matrices, 1);
  if (scales.NumElements() == 1 || (is_stacked && scales.NumElements() == coding.num_matrices)) {
    return BlockShape{0, 0};
  }
  const std::size_t num_inner = scales.shape.size() - num_outer;
  if (!is_stacked || num_inner < 1 || num_inner > 2) return std::nullopt;
  const std::uint64_t rows = scales.shape[num_outer];
  const std::uint64_t columns = num_inner == 2 ? scales.shape.back() : 1;
  if (columns == 1 && rows == coding.rows) return BlockShape{1, 0};
  if (num_inner == 1) return std::nullopt;
  std::vector<BlockShape> blocks = evidence.blocks;
  if (blocks.empty()) {
    if (const auto& written = evidence.layout.spec->block) blocks.push_back(*written);
    const BlockShape guess = {GuessExtent(coding.rows, rows), GuessExtent(coding.columns, columns)};
    if (guess.rows != 0 && guess.columns != 0) blocks.push_back(guess);
  }
  for (const BlockShape& each : blocks) {
    const BlockShape block = Within(each, coding);
    if (DivideUp(coding.rows, block.rows) == rows &&
        DivideUp(coding.columns, block.columns) == columns) {
      return block;
    }
  }
  return std::nullopt;
}

// The shape of the values whose codes are the last axis of `data`, or its last two.
std::optional<Shape> PlainShape(const Encoding& encoding, const Evidence& evidence,
                                const Tensor& data) {
  Shape shape = data.shape;
  if (data.dtype == encoding.element) return shape;
  if (shape.size() < (evidence.layout.spec->has_block_axis ? 2 : 1)) return std::nullopt;
  std::uint64_t bits = shape.back() * WidthBits(data.dtype);
  if (evidence.layout.spec->has_block_axis) {
    shape.pop_back();
    bits *= shape.back();
  }
  const auto columns = Exactly(bits, encoding.ElementBits());
  if (!columns) return std::nullopt;
  shape.back() = *columns;
  return shape;
}

std::optional<Shape> LayoutShape(const Encoding& encoding, const Evidence& evidence) {
  if (evidence.shape) return evidence.shape;
  const BlockLayout& layout = *encoding.Layout();
  const StoredTensor& stored = layout.tensors[layout.operands[0].tensor];
  const Tensor& data = *evidence.Find(stored.name);
  if (data.shape.empty() || stored.along == Along::kAll) return std::nullopt;
  Shape shape = data.shape;
  if (layout.IsRecord()) {
    shape.back() = BytesOf(data.dtype, shape.back()) / layout.record_bytes * layout.block_size;
    return shape;
  }
  // The axes that the streams of codes do not run along.
  if (stored.is_transposed) shape.erase(shape.begin());
  if (!stored.is_transposed) shape.pop_back();
  if (stored.pads_to_blocks && shape.size() > 1) shape.pop_back();
  const auto length = Exactly(8 * data.SizeBytes(), Product(shape) * encoding.ElementBits());
  if (!length) return std::nullopt;
  shape.insert(stored.along == Along::kRow ? shape.end() : shape.begin(), *length);
  return shape;
}

bool Holds(const Tensor& tensor, const Part& part, const PartName& name) {
  const bool is_listed = std::ranges::count(name.dtypes, tensor.dtype) != 0;
  const bool is_alike = !IsFloat(tensor.dtype) && !IsFloat(part.dtype) &&
                        WidthBits(tensor.dtype) == WidthBits(part.dtype);
  if (tensor.SizeBytes() != part.SizeBytes()) return false;
  if (tensor.dtype != part.dtype && !is_alike) return is_listed;
  return part.shape.size() < 2 || tensor.shape.size() < 2 ||
         tensor.shape.back() == part.shape.back();
}

// Fills in the parts if the tensors are those of such a matrix.
bool TakeParts(const Evidence& evidence, Coding& coding) {
  const std::vector<Part> parts = PartsOfMatrix(coding.encoding, coding.rows, coding.columns);
  for (const Part& part : parts) {
    const Tensor* const tensor = coding.parts[part.slot] = evidence.Find(part.name);
    if (tensor != nullptr && !Holds(*tensor, part, *evidence.layout.Find(part.name))) return false;
    if (tensor != nullptr || part.is_optional) continue;
    const auto constant = evidence.constants.find(part.name);
    const bool is_one_float = part.dtype == DType::kFloat32 && part.SizeBytes() == sizeof(float);
    if (constant == evidence.constants.end() || !is_one_float) return false;
    coding.constants[part.slot] = constant->second;
  }
  return !parts.empty();
}

}  // namespace

std::optional<Fit> FitPlain(const Encoding& encoding, const Evidence& evidence) {
  const Tensor& data = *evidence.Find(schema::kPlainParts[0]);
  const Tensor& scales = *evidence.Find(schema::kPlainParts[1]);
  const std::optional<Shape> shape = PlainShape(encoding, evidence, data);
  if (!shape || (evidence.shape && evidence.shape != shape)) return std::nullopt;
  Coding coding{encoding};
  const std::size_t rank = shape->size();
  const Shape outer(shape->begin(), shape->end() - std::min<std::size_t>(rank, 2));
  coding.num_matrices = Product(outer);
  coding.rows = rank >= 2 ? (*shape)[rank - 2] : 1;
  coding.columns = rank >= 1 ? shape->back() : 1;
  if (coding.columns * encoding.ElementBits() % 8 != 0) return std::nullopt;
  if (encoding.format == nullptr && IsFloat(scales.dtype)) coding.encoding.scale = scales.dtype;

  coding.tensor_scale = evidence.Find(schema::kTensorScalePart);
  if (const Tensor* const scale = coding.tensor_scale) {
    const bool is_counted =
        scale->NumElements() == 1 || scale->NumElements() == coding.num_matrices;
    if (!IsFloat(scale->dtype) || WidthBits(scale->dtype) < 16 || !is_counted) return std::nullopt;
  }
  if (encoding.format != nullptr && encoding.format->scale_tiles.rows != 0) {
    if (rank != 2 || !TakeParts(evidence, coding)) return std::nullopt;
    return Fit{*shape, coding};
  }

  std::optional<BlockShape> fixed = evidence.layout.spec->read_block;
  if (encoding.format != nullptr) fixed = encoding.block;
  const int scale_bits = encoding.registry->Find(coding.encoding.scale)->layout.WidthBits();
  // Stored as words of another width, the scales have no shape that could tell the block.
  if (WidthBits(scales.dtype) != scale_bits && !fixed) fixed = encoding.block;
  const std::optional<BlockShape> found =
      fixed ? fixed : FindBlock(*shape, scales, evidence, coding);
  if (!found) return std::nullopt;
  const BlockShape block = coding.encoding.block = Within(*found, coding);
  Shape expected = outer;
  expected.push_back(DivideUp(coding.rows, block.rows));
  expected.push_back(DivideUp(coding.columns, block.columns));
  const auto words = Exactly(expected.back() * scale_bits, WidthBits(scales.dtype));
  if (!words) return std::nullopt;
  expected.back() = *words;
  if (fixed && WithoutOnes(scales.shape) != WithoutOnes(expected)) return std::nullopt;

  const Tensor* const zero_points = evidence.Find(schema::kPlainParts[2]);
  if (zero_points != nullptr && zero_points->NumElements() != scales.NumElements()) {
    return std::nullopt;
  }
  coding.parts = {&data, &scales, zero_points};
  return Fit{*shape, coding};
}

std::optional<Fit> FitLayout(const Encoding& encoding, const Evidence& evidence) {
  const BlockLayout& layout = *encoding.Layout();
  const std::optional<Shape> shape = LayoutShape(encoding, evidence);
  if (!shape || shape->empty() || Product(*shape) == 0) return std::nullopt;
  Coding coding{encoding};
  coding.columns = shape->back();
  coding.rows = Product(*shape) / coding.columns;
  std::vector<BlockShape> blocks = evidence.blocks;
  if (layout.IsRecord()) {
    blocks = {encoding.block};
  } else if (const Tensor* scales = evidence.Find(
                 layout.tensors[layout.operands[layout.operands[0].scale].tensor].name)) {
    if (encoding.HasFreeScale()) coding.encoding.scale = scales->dtype;
    // A group index makes the size of no account, and so does one scale to a row.
    const bool has_index =
        layout.group_tensor >= 0 && evidence.Find(layout.tensors[layout.group_tensor].name);
    if (scales->NumElements() == coding.rows) blocks.push_back({1, 0});
    if (blocks.empty()) blocks.push_back(encoding.block);
    if (has_index || evidence.blocks.empty()) {
      blocks.push_back({1, Exactly(Product(*shape), scales->NumElements()).value_or(0)});
    }
  }
  for (const BlockShape& block : blocks) {
    coding.encoding.block = block;
    if (TakeParts(evidence, coding)) return Fit{*shape, coding};
  }
  return std::nullopt;
}

}  // namespace dtypekit::checkpoint
