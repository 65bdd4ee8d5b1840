#include "checkpoint/model/reader.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

namespace dtypekit::checkpoint {
namespace {

// Copying this much costs about as much as one more system call.
constexpr std::uint64_t kMaxSkippedBytes = 4096;
constexpr std::uint64_t kReadBytes = 1 << 18;

// Elements and scales in row-major order can be read in any window, and the rest in whole rows.
bool NeedsWholeRows(const Coding& coding) {
  return coding.encoding.Describe(0, 0).format != nullptr;
}

// Whether each row needs a little of many stored ones, so that pieces had better be few.
bool IsScattered(const Weight& weight) {
  if (weight.coding == nullptr) {
    return !weight.slabs.empty() &&
           (weight.slabs.front().is_transposed || IsScattered(*weight.slabs.front().source));
  }
  const Coding& coding = *weight.coding;
  return std::ranges::any_of(PartsOfMatrix(coding.encoding, coding.rows, coding.columns),
                             [](auto& part) { return part.growth == Part::Growth::kAcross; });
}

// Where a window lies among rows of `columns` numbers of `bits` each.
Runs RunsOf(const Window& window, std::uint64_t columns, std::uint64_t bits) {
  const std::uint64_t stride = columns * bits / 8;
  return {window.first_row * stride + window.first_column * bits / 8, window.columns * bits / 8,
          window.rows, stride};
}

void CopyRuns(const std::byte* in, const Runs& runs, std::byte* out) {
  for (std::uint64_t i = 0; i < runs.count; ++i) {
    std::memcpy(out + i * runs.size_bytes, in + runs.offset + i * runs.stride, runs.size_bytes);
  }
}

// `rows` by `columns` values, perhaps transposed, into rows that are `stride` values apart.
void Place(const std::byte* in, DType dtype, std::int64_t rows, std::int64_t columns,
           bool transposes, std::byte* out, std::int64_t stride) {
  const std::int64_t sizes[] = {transposes ? columns : rows, transposes ? rows : columns};
  TensorView from;
  TensorView to;
  Check(MakeTensorView(in, dtype, 2, sizes, &from));
  Check(MakeTensorView(out, dtype, 2, sizes, &to));
  from.strides[0] = transposes ? 1 : columns;
  from.strides[1] = transposes ? columns : 1;
  to.strides[0] = stride;
  to.strides[1] = 1;
  Check(Cast(from, to));
}

void Decode(const Coding& coding, const QuantizedTensor& part, std::byte* values) {
  QuantizeOptions options;
  options.overflow = Overflow::kNonfinite;  // it must show, since the run then stops
  options.registry = coding.encoding.registry;
  if (Dequantize(part, values, DType::kFloat32, options) != Status::kSuccess) {
    throw Error("{}: {}", coding.tensors.front()->Place(), LastError());
  }
}

}  // namespace

std::uint64_t PieceElements(const Weight& weight, std::uint64_t rows) {
  const std::uint64_t columns = std::max<std::uint64_t>(weight.Columns(), 1);
  if (const auto& coding = weight.coding; coding != nullptr && NeedsWholeRows(*coding)) {
    rows = std::lcm(std::max<std::uint64_t>(rows, 1), coding->encoding.RowMultiple(columns));
  }
  if (rows == 0 && (weight.IsVerbatim() || columns > kMaxPieceElements)) return kPieceElements;
  rows = std::clamp<std::uint64_t>(rows, 1, std::max<std::uint64_t>(weight.Rows(), 1));
  if (weight.NumElements() != 0 && rows * columns > kMaxPieceElements) {
    throw Error(
        "{}: its rows of {} values are too long for this layout; the limit is {}. --exclude leaves "
        "it as it is.",
        weight.data->Place(), columns, kMaxPieceElements / rows);
  }
  const std::uint64_t wanted = IsScattered(weight) ? kMaxPieceElements / 2 : kPieceElements;
  // Whole cache lines of a transposed weight's source then go to one piece.
  const std::uint64_t count = std::max<std::uint64_t>(wanted / columns / rows, 1);
  return (IsScattered(weight) ? std::bit_floor(count) : count) * rows * columns;
}

float ReadTensorScale(const Coding& coding, std::uint64_t matrix) {
  const Tensor& scales = *coding.tensor_scale;
  std::uint64_t stored = 0;
  scales.Read(scales.NumElements() == 1 ? 0 : matrix, 1, &stored);
  float scale = 0;
  Check(Cast(&stored, scales.dtype, &scale, DType::kFloat32, 1));
  return scale;
}

const std::byte* WeightReader::Read(const Weight& weight, std::uint64_t first,
                                    std::uint64_t count) {
  const DType dtype = weight.ValueDType();
  std::byte* const values = values_.Get(BytesOf(dtype, count));
  if (weight.IsVerbatim()) {
    weight.data->Read(first, count, values);
    return values;
  }
  const std::uint64_t columns = weight.Columns();
  for (std::uint64_t done = 0; done < count;) {
    const std::uint64_t column = (first + done) % columns;
    const std::uint64_t width = std::min(count - done, columns - column);
    const Window window = {(first + done) / columns,
                           width == columns ? (count - done) / columns : 1, column, width};
    ReadWindow(weight, window, values + BytesOf(dtype, done));
    done += window.rows * width;
  }
  return values;
}

void WeightReader::ReadWindow(const Weight& weight, const Window& window, std::byte* out) {
  if (!weight.slabs.empty()) return Assemble(weight, window, out);
  if (weight.coding == nullptr) {
    return ReadRuns(*weight.data, RunsOf(window, weight.Columns(), WidthBits(weight.data->dtype)),
                    out);
  }
  const Coding& coding = *weight.coding;
  if (NeedsWholeRows(coding)) {
    DecodeRows(coding, window, out);
  } else {
    const std::uint64_t end = window.first_row + window.rows;
    const std::uint64_t block_rows = coding.encoding.block.rows;
    for (std::uint64_t row = window.first_row, rows = 0; row < end; row += rows) {
      // A window that starts within a row of blocks takes that row by itself.
      const std::uint64_t own = row % coding.rows;
      const std::uint64_t most =
          own % block_rows != 0 ? block_rows - own % block_rows : coding.rows;
      rows = std::min({end - row, coding.rows - own, most});
      DecodePlain(coding, row / coding.rows, {own, rows, window.first_column, window.columns},
                  out + (row - window.first_row) * window.columns * sizeof(float));
    }
  }
  if (coding.factor == 1) return;
  auto* const values = reinterpret_cast<float*>(out);
  std::for_each_n(values, window.rows * window.columns, [&](float& x) { x *= coding.factor; });
}

void WeightReader::Assemble(const Weight& weight, const Window& window, std::byte* out) {
  const DType dtype = weight.ValueDType();
  if (of_slabs_ == nullptr) of_slabs_ = std::make_unique<WeightReader>();
  for (const Slab& slab : weight.slabs) {
    const bool swaps = slab.is_transposed;
    const std::uint64_t top = std::max(window.first_row, slab.first_row);
    const std::uint64_t left = std::max(window.first_column, slab.first_column);
    const std::uint64_t bottom =
        std::min(window.first_row + window.rows,
                 slab.first_row + (swaps ? slab.window.columns : slab.window.rows));
    const std::uint64_t right =
        std::min(window.first_column + window.columns,
                 slab.first_column + (swaps ? slab.window.rows : slab.window.columns));
    if (top >= bottom || left >= right) continue;
    Window from = {top - slab.first_row, bottom - top, left - slab.first_column, right - left};
    if (swaps) from = {from.first_column, from.columns, from.first_row, from.rows};
    std::byte* const corner = out + BytesOf(dtype, (top - window.first_row) * window.columns +
                                                       left - window.first_column);
    // In steps that stay in the cache.
    const std::uint64_t step = std::bit_floor(DivideUp(kPieceElements, from.columns));
    for (std::uint64_t row = 0; row < from.rows; row += step) {
      const Window part = {slab.window.first_row + from.first_row + row,
                           std::min(step, from.rows - row),
                           slab.window.first_column + from.first_column, from.columns};
      std::byte* const tile = uncropped_.Get(BytesOf(dtype, part.rows * part.columns));
      of_slabs_->ReadWindow(*slab.source, part, tile);
      Place(tile, dtype, part.rows, part.columns, swaps,
            corner + BytesOf(dtype, swaps ? row : row * window.columns), window.columns);
    }
  }
}

void WeightReader::DecodePlain(const Coding& coding, std::uint64_t matrix, const Window& window,
                               std::byte* out) {
  const Encoding& encoding = coding.encoding;
  const BlockShape block = encoding.block;
  // Widened to start on a block and to fill whole bytes.
  const std::uint64_t unit = std::lcm(block.columns < coding.columns ? block.columns : 1, 8);
  const std::uint64_t left = window.first_column / unit * unit;
  const std::uint64_t columns =
      std::min(DivideUp(window.first_column + window.columns, 8) * 8, coding.columns) - left;

  QuantizedTensor part = encoding.Describe(window.rows, columns);
  const auto read = [&](int slot, const Window& numbers, std::uint64_t per_row, int bits) {
    const Runs runs = RunsOf(numbers, per_row, bits);
    std::byte* const bytes = parts_[slot].Get(runs.count * runs.size_bytes);
    ReadRuns(*coding.parts[slot], runs, bytes);
    part.Buffer(slot) = bytes;
  };
  read(0, {matrix * coding.rows + window.first_row, window.rows, left, columns}, coding.columns,
       encoding.ElementBits());
  const Window of_scales = {
      matrix * DivideUp(coding.rows, block.rows) + window.first_row / block.rows,
      DivideUp(window.rows, block.rows), left / block.columns, DivideUp(columns, block.columns)};
  const std::uint64_t per_row = DivideUp(coding.columns, block.columns);
  read(1, of_scales, per_row, encoding.registry->Find(encoding.scale)->layout.WidthBits());
  if (coding.parts[2] != nullptr) read(2, of_scales, per_row, WidthBits(coding.parts[2]->dtype));
  if (coding.tensor_scale != nullptr) part.tensor_scale = ReadTensorScale(coding, matrix);

  const bool crops = columns != window.columns;
  std::byte* const values = crops ? uncropped_.Get(window.rows * columns * sizeof(float)) : out;
  Decode(coding, part, values);
  if (!crops) return;
  CopyRuns(values,
           RunsOf({0, window.rows, window.first_column - left, window.columns}, columns, 32), out);
}

void WeightReader::DecodeRows(const Coding& coding, const Window& window, std::byte* out) {
  const std::uint64_t multiple = coding.encoding.RowMultiple(coding.columns);
  const std::uint64_t top = window.first_row / multiple * multiple;
  const std::uint64_t rows =
      std::min(DivideUp(window.first_row + window.rows, multiple) * multiple, coding.rows) - top;

  QuantizedTensor part = coding.encoding.Describe(rows, coding.columns);
  auto constants = coding.constants;
  for (const auto& [slot, runs] :
       LocateRows(coding.encoding, coding.rows, coding.columns, top, rows)) {
    if (std::optional<float>& constant = constants[slot]) part.Buffer(slot) = &*constant;
    if (coding.parts[slot] == nullptr) continue;
    std::byte* const bytes = parts_[slot].Get(runs.count * runs.size_bytes);
    ReadRuns(*coding.parts[slot], runs, bytes);
    part.Buffer(slot) = bytes;
  }
  if (coding.tensor_scale != nullptr) part.tensor_scale = ReadTensorScale(coding, 0);

  const bool crops = rows != window.rows || window.columns != coding.columns;
  std::byte* const values = crops ? uncropped_.Get(rows * coding.columns * sizeof(float)) : out;
  Decode(coding, part, values);
  const Window inside = {window.first_row - top, window.rows, window.first_column, window.columns};
  if (crops) CopyRuns(values, RunsOf(inside, coding.columns, 32), out);
}

void WeightReader::ReadRuns(const Tensor& tensor, const Runs& runs, std::byte* out) {
  const auto [offset, size_bytes, count, stride] = runs;
  if (count == 1 || size_bytes == stride) {
    return tensor.file->ReadAt(tensor.offset + offset, out, count * size_bytes);
  }
  const std::uint64_t step =
      stride - size_bytes > kMaxSkippedBytes ? 1 : DivideUp(kReadBytes, stride);
  for (std::uint64_t first = 0; first < count; first += step) {
    const Runs some = {0, size_bytes, std::min(step, count - first), stride};
    const std::uint64_t span = (some.count - 1) * stride + size_bytes;
    std::byte* const bytes = some.count == 1 ? out + first * size_bytes : runs_.Get(span);
    tensor.file->ReadAt(tensor.offset + offset + first * stride, bytes, span);
    if (some.count > 1) CopyRuns(bytes, some, out + first * size_bytes);
  }
}

}  // namespace dtypekit::checkpoint
