#include "quantize/scale_tiles.hpp"

#include <algorithm>
#include <cstring>

#include "common/divide_up.hpp"
#include "quantize/scheme.hpp"

namespace dtypekit::internal {
namespace {

// Four bytes are the common case, and worth a copy of constant size.
void CopyPiece(std::uint8_t* dst, const std::uint8_t* src, std::size_t size) {
  if (size == 4) {
    std::memcpy(dst, src, 4);
  } else {
    std::memcpy(dst, src, size);
  }
}

}  // namespace

Status TiledScales::Measure(const QuantizedTensor& tensor, const Registry* registry) {
  tensor_ = tensor;
  QuantizedTensor plain = tensor;
  plain.format = nullptr;
  if (const Status status = SizesOf(plain, &sizes_, registry); status != Status::kSuccess)
    return status;
  const auto is_one = [](std::int64_t extent) { return extent == 1; };
  if (tensor.rank < 1 || !std::all_of(tensor.block, tensor.block + tensor.rank - 1, is_one) ||
      sizes_.scale_bytes != sizes_.num_scales) {
    return Refuse("{} needs blocks along the last axis, and scales of 8 bits", tensor.format->name);
  }
  const ScaleTiles& tiles = tensor.format->scale_tiles;
  rows_ = 1;
  for (int axis = 0; axis + 1 < tensor.rank; ++axis) rows_ *= tensor.sizes[axis];
  columns_ = sizes_.scale_sizes[tensor.rank - 1];
  std::ranges::fill(sizes_.scale_sizes, 0);
  sizes_.scale_sizes[0] = DivideUp<std::int64_t>(rows_, tiles.rows) * tiles.rows;
  sizes_.scale_sizes[1] = DivideUp<std::int64_t>(columns_, tiles.columns) * tiles.columns;
  if (__builtin_mul_overflow(sizes_.scale_sizes[0], sizes_.scale_sizes[1], &sizes_.num_scales))
    return Refuse("the tensor has more scales than memory can hold");
  sizes_.scale_bytes = sizes_.num_scales;
  return Status::kSuccess;
}

Status TiledScales::MakePlain(std::span<const Buffer> others, QuantizedTensor* plain) {
  const Buffer own[] = {{"data", tensor_.data, sizes_.data_bytes},
                        {"scales", tensor_.scales, sizes_.scale_bytes}};
  if (const Status status = CheckBuffers(others, own, {}); status != Status::kSuccess)
    return status;
  plain_.resize(rows_ * columns_);
  *plain = tensor_;
  plain->format = nullptr;
  plain->scales = plain_.data();
  return Status::kSuccess;
}

template <class Copy>
void TiledScales::ForEachPiece(std::size_t first_row, std::size_t num_rows,
                               const Copy& copy) const {
  const ScaleTiles tiles = tensor_.format->scale_tiles;
  const std::size_t width = tiles.columns;
  for (std::size_t row = first_row; row < first_row + num_rows && columns_ != 0; ++row) {
    auto* stored =
        static_cast<std::uint8_t*>(tensor_.scales) +
        tiles.IndexOf(static_cast<std::int64_t>(row), 0, sizes_.scale_sizes[1] / tiles.columns);
    for (std::size_t column = 0; column < columns_; column += width, stored += tiles.rows * width)
      copy((row * columns_) + column, stored, std::min(width, columns_ - column));
  }
}

void TiledScales::Load(std::size_t first_row, std::size_t num_rows) {
  ForEachPiece(first_row, num_rows,
               [&](std::size_t index, const std::uint8_t* stored, std::size_t size) {
                 CopyPiece(&plain_[index], stored, size);
               });
}

void TiledScales::Store() const {
  if (sizes_.scale_bytes != plain_.size()) std::memset(tensor_.scales, 0, sizes_.scale_bytes);
  ForEachPiece(0, rows_, [&](std::size_t index, std::uint8_t* stored, std::size_t size) {
    CopyPiece(stored, &plain_[index], size);
  });
}

}  // namespace dtypekit::internal
