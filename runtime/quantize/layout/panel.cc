#include "quantize/layout/panel.hpp"

#include <algorithm>

#include "common/divide_up.hpp"

namespace dtypekit::internal {

Panel::Panel(const OperandGeometry& operand, const Codec& codec, const LayoutKernels& kernels,
             std::size_t num_rows)
    : operand_(operand), codec_(codec), kernels_(kernels), num_rows_(num_rows) {
  if (operand.IsInRows()) return;
  const std::size_t row_bytes =
      operand.is_along_columns ? operand.per_row * operand.CodeBytes() : operand.line_bytes;
  // An odd number of cache lines, so that the rows fall on different cache sets.
  stride_ = (DivideUp<std::size_t>(row_bytes, 64) | 1) * 64;
  rows_.resize(std::min(kPanelRows, num_rows) * stride_);
  if (!operand.is_along_columns) return;
  if (codec.IsPlainStream()) {
    pieces_.resize(operand.per_row * kPanelRows * operand.CodeBytes());
  } else {
    pieces_.resize(codec.ReadBytes(NumUnits()) + Codec::kSlack);
    codes_.resize(codec.WrittenBytes(NumUnits()) + Codec::kSlack);
  }
}

std::size_t Panel::NumUnits() const {
  return DivideUp(operand_.per_row * kPanelRows, codec_.unit_codes());
}

Line Panel::LineOf(std::size_t row) {
  if (operand_.IsInRows()) {
    const std::size_t start = operand_.values_per == 0 ? 0 : row * operand_.line_bytes;
    return {operand_.bytes + start, operand_.size_bytes - start, codec_.IsPlainStream()};
  }
  const std::size_t start = row % kPanelRows * stride_;
  return {rows_.data() + start, rows_.size() - start,
          operand_.is_along_columns || codec_.IsPlainStream()};
}

void Panel::Load(std::size_t first_row) {
  const OperandGeometry& o = operand_;
  if (o.IsInRows()) return;
  const std::size_t count = std::min(kPanelRows, num_rows_ - first_row);
  const std::size_t word = o.word_bytes;
  if (!o.is_along_columns) {
    return kernels_.transpose(o.bytes + (first_row * word), num_rows_ * word, o.line_bytes / word,
                              count, word, rows_.data(), stride_);
  }
  const std::size_t start = first_row * o.code_bits / 8;
  const std::size_t piece = kPanelRows * o.code_bits / 8;
  const std::size_t filled = std::min(piece, o.line_bytes - start);
  if (o.is_transposed) {
    kernels_.transpose(o.bytes + (start * o.per_row), o.per_row * word, filled / word, o.per_row,
                       word, pieces_.data(), piece);
  } else {
    kernels_.copy_pieces(o.bytes + start, o.line_bytes, filled, o.per_row, pieces_.data(), piece);
  }
  if (!codec_.IsPlainStream()) codec_.Unpack(kernels_, pieces_.data(), NumUnits(), codes_.data());
  kernels_.transpose((codec_.IsPlainStream() ? pieces_ : codes_).data(), kPanelRows * o.CodeBytes(),
                     o.per_row, count, o.CodeBytes(), rows_.data(), stride_);
}

void Panel::Store(std::size_t first_row) {
  const OperandGeometry& o = operand_;
  if (o.IsInRows()) return;
  const std::size_t count = std::min(kPanelRows, num_rows_ - first_row);
  const std::size_t word = o.word_bytes;
  if (!o.is_along_columns) {
    return kernels_.transpose(rows_.data(), stride_, count, o.line_bytes / word, word,
                              o.bytes + (first_row * word), num_rows_ * word);
  }
  std::ranges::fill(pieces_, 0);
  if (count < kPanelRows) std::ranges::fill(codes_, 0);
  kernels_.transpose(rows_.data(), stride_, count, o.per_row, o.CodeBytes(),
                     (codec_.IsPlainStream() ? pieces_ : codes_).data(),
                     kPanelRows * o.CodeBytes());
  if (!codec_.IsPlainStream()) codec_.Pack(kernels_, codes_.data(), NumUnits(), pieces_.data());
  const std::size_t start = first_row * o.code_bits / 8;
  const std::size_t piece = kPanelRows * o.code_bits / 8;
  const std::size_t filled = std::min(piece, o.line_bytes - start);
  if (o.is_transposed) {
    kernels_.transpose(pieces_.data(), piece, o.per_row, filled / word, word,
                       o.bytes + (start * o.per_row), o.per_row * word);
  } else {
    kernels_.copy_pieces(pieces_.data(), piece, filled, o.per_row, o.bytes + start, o.line_bytes);
  }
}

}  // namespace dtypekit::internal
