// Where the codes of a whole matrix lie in a layout's tensors. A *line* is one stream of a tensor.
#ifndef DTYPEKIT_BLOCK_MATRIX_HPP_
#define DTYPEKIT_BLOCK_MATRIX_HPP_

#include <cstddef>

#include "dtypekit/block_layout.hpp"

namespace dtypekit {

// Of the weight, outputs by inputs, also where a library stores the transpose.
struct MatrixShape {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t group_size = 0;  // of tensors, if it is not the layout's block_size
};

// A layout of tensors with another block size, and another dtype for its `any_float` tensors.
constexpr BlockLayout Varied(BlockLayout layout, int block_size, const Format& floats) {
  layout.fingerprint = 0;
  layout.block_size = block_size;
  for (int i = 0; i < layout.num_operands; ++i) {
    BlockOperand& operand = layout.operands[i];
    if (!layout.tensors[operand.tensor].is_any_float) continue;
    layout.tensors[operand.tensor].word = operand.number = floats;
    operand.planes[0].bits = floats.width_bits;
  }
  return layout;
}

constexpr std::size_t WordsOfLine(const StoredTensor& tensor, std::size_t num_codes,
                                  std::size_t group_size, std::size_t code_bits,
                                  std::size_t word_bits) {
  if (tensor.pads_to_blocks) num_codes = (num_codes + group_size - 1) / group_size * group_size;
  return ((num_codes * code_bits) + word_bits - 1) / word_bits;
}

// The tensor of one operand. Not for records.
class OperandLines {
 public:
  constexpr OperandLines(const BlockLayout& layout, int operand, const MatrixShape& shape)
      : along_(layout.tensors[layout.operands[operand].tensor].along),
        is_transposed_(layout.tensors[layout.operands[operand].tensor].is_transposed),
        word_bytes_(layout.tensors[layout.operands[operand].tensor].word.width_bits / 8),
        columns_(shape.columns) {
    const BlockOperand& own = layout.operands[operand];
    const std::size_t group = shape.group_size != 0 ? shape.group_size : layout.block_size;
    values_per_ = layout.ValuesPer(operand, static_cast<std::int64_t>(group));
    const std::size_t length = along_ == Along::kAll ? shape.rows * shape.columns : shape.columns;
    const std::size_t per_row = values_per_ == 0 ? 1 : (length + values_per_ - 1) / values_per_;
    num_lines_ = along_ == Along::kAll ? 1 : along_ == Along::kColumn ? per_row : shape.rows;
    num_codes_ = along_ == Along::kColumn ? shape.rows : per_row;
    num_words_ = WordsOfLine(layout.tensors[own.tensor], num_codes_, group, own.number.width_bits,
                             8 * word_bytes_);
  }

  constexpr std::size_t num_lines() const { return num_lines_; }
  constexpr std::size_t num_codes() const { return num_codes_; }  // of a line
  constexpr std::size_t line_bytes() const { return num_words_ * word_bytes_; }

  // The line and the index in it of the code that serves a value.
  constexpr std::size_t LineOf(std::size_t row, std::size_t column) const {
    return along_ == Along::kAll ? 0 : along_ == Along::kColumn ? column / values_per_ : row;
  }
  constexpr std::size_t IndexOf(std::size_t row, std::size_t column) const {
    if (along_ == Along::kColumn) return row;
    if (values_per_ == 0) return 0;
    return ((along_ == Along::kAll ? row * columns_ : 0) + column) / values_per_;
  }

  // Where a byte of a line lies in the tensor.
  constexpr std::size_t OffsetOf(std::size_t line, std::size_t byte) const {
    if (!is_transposed_) return (line * line_bytes()) + byte;
    return (((byte / word_bytes_ * num_lines_) + line) * word_bytes_) + (byte % word_bytes_);
  }

 private:
  Along along_;
  bool is_transposed_;
  std::size_t word_bytes_;
  std::size_t columns_;
  std::size_t values_per_ = 0;
  std::size_t num_lines_ = 0;
  std::size_t num_codes_ = 0;
  std::size_t num_words_ = 0;
};

}  // namespace dtypekit

#endif  // DTYPEKIT_BLOCK_MATRIX_HPP_
