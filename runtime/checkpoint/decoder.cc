#include "checkpoint/decoder.hpp"

#include <algorithm>
#include <cstring>

#include "common/exception.hpp"
#include "dtypekit/quantize.hpp"

namespace dtypekit::checkpoint {
namespace {

// Copying this much costs about as much as one more system call.
constexpr std::uint64_t kMaxSkippedBytes = 4096;
constexpr std::uint64_t kReadBytes = 1 << 18;

float ReadTensorScale(const Tensor& scales, std::uint64_t matrix) {
  std::uint64_t stored = 0;
  scales.Read(scales.NumElements() == 1 ? 0 : matrix, 1, &stored);
  float scale = 0;
  Check(Cast(&stored, scales.dtype, &scale, DType::kFloat32, 1));
  return scale;
}

}  // namespace

void Decoder::ReadWindow(const Tensor& tensor, DType dtype, std::uint64_t row_length,
                         const Window& window, std::byte* out) {
  const std::uint64_t stride = BytesOf(dtype, row_length);
  const std::uint64_t width = BytesOf(dtype, window.columns);
  const std::uint64_t start =
      tensor.offset + window.first_row * stride + BytesOf(dtype, window.first_column);
  if (width == stride) {
    tensor.file->ReadAt(start, out, window.rows * width);
    return;
  }
  const std::uint64_t step = stride - width > kMaxSkippedBytes ? 1 : DivideUp(kReadBytes, stride);
  for (std::uint64_t row = 0; row < window.rows; row += step) {
    const std::uint64_t count = std::min(step, window.rows - row);
    const std::uint64_t size_bytes = (count - 1) * stride + width;
    std::byte* const rows = rows_.Get(size_bytes);
    tensor.file->ReadAt(start + row * stride, rows, size_bytes);
    for (std::uint64_t i = 0; i < count; ++i) {
      std::memcpy(out + (row + i) * width, rows + i * stride, width);
    }
  }
}

const std::byte* Decoder::Decode(const Weight& weight, const Window& window) {
  const Coding& coding = *weight.coding;
  const BlockShape block = coding.block;
  const std::uint64_t end_row = window.first_row + window.rows;

  Window of_codes = window;
  of_codes.first_row += window.matrix * coding.rows;
  std::byte* codes = codes_.Get(BytesOf(coding.element, window.rows * window.columns));
  ReadWindow(*weight.data, coding.element, coding.columns, of_codes, codes);

  const Window of_scales = {.first_row = window.matrix * DivideUp(coding.rows, block.rows) +
                                         window.first_row / block.rows,
                            .rows = DivideUp(end_row, block.rows) - window.first_row / block.rows,
                            .first_column = window.first_column / block.columns,
                            .columns = DivideUp(window.columns, block.columns)};
  std::byte* scales = scales_.Get(BytesOf(coding.scale, of_scales.rows * of_scales.columns));
  ReadWindow(*coding.scales, coding.scale, DivideUp(coding.columns, block.columns), of_scales,
             scales);

  QuantizedTensor part;
  part.dtype = coding.element;
  part.scale_dtype = coding.scale;
  part.recipe = coding.recipe;
  part.has_tensor_scale = coding.tensor_scale != nullptr;
  if (part.has_tensor_scale)
    part.tensor_scale = ReadTensorScale(*coding.tensor_scale, window.matrix);
  part.rank = 2;
  part.sizes[1] = window.columns;
  part.block[0] = block.rows;
  part.block[1] = block.columns;

  std::byte* const values = values_.Get(window.rows * window.columns * sizeof(float));
  // A window that starts within a row of blocks takes that row by itself.
  const std::uint64_t head =
      std::min(DivideUp(window.first_row, block.rows) * block.rows, end_row) - window.first_row;
  const auto decode = [&](std::uint64_t first, std::uint64_t rows, std::uint64_t scale_row) {
    part.sizes[0] = rows;
    part.data = codes + BytesOf(coding.element, first * window.columns);
    part.scales = scales + BytesOf(coding.scale, scale_row * of_scales.columns);
    // An overflow must show, since the run then stops.
    Check(Dequantize(part, values + first * window.columns * sizeof(float), DType::kFloat32,
                     {.overflow = Overflow::kNonfinite}));
  };
  if (head > 0) decode(0, head, 0);
  if (head < window.rows) decode(head, window.rows - head, head > 0 ? 1 : 0);
  return values;
}

}  // namespace dtypekit::checkpoint
