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
template <const BlockLayout& kLayout, int kOperand>
class OperandLines {
 public:
  constexpr explicit OperandLines(const MatrixShape& shape)
      : rows_(shape.rows),
        columns_(shape.columns),
        group_size_(shape.group_size != 0 ? shape.group_size : kLayout.block_size) {}

  constexpr std::size_t num_lines() const {
    return kAlong == Along::kAll ? 1 : kAlong == Along::kColumn ? PerRow() : rows_;
  }
  // These are of one line.
  constexpr std::size_t num_codes() const { return kAlong == Along::kColumn ? rows_ : PerRow(); }
  constexpr std::size_t line_bytes() const {
    return kWordBytes * WordsOfLine(kTensor, num_codes(), group_size_,
                                    kLayout.operands[kOperand].number.width_bits, 8 * kWordBytes);
  }

  // The line and the index in it of the code that serves a value.
  constexpr std::size_t LineOf(std::size_t row, std::size_t column) const {
    return kAlong == Along::kAll ? 0 : kAlong == Along::kColumn ? NumberAt(column) : row;
  }
  constexpr std::size_t IndexOf(std::size_t row, std::size_t column) const {
    if (kAlong == Along::kColumn) return row;
    return NumberAt((kAlong == Along::kAll ? row * columns_ : 0) + column);
  }

  // Where a byte of a line lies in the tensor.
  constexpr std::size_t OffsetOf(std::size_t line, std::size_t byte) const {
    if (!kTensor.is_transposed) return (line * line_bytes()) + byte;
    return (((byte / kWordBytes * num_lines()) + line) * kWordBytes) + (byte % kWordBytes);
  }

 private:
  static constexpr StoredTensor kTensor = kLayout.tensors[kLayout.operands[kOperand].tensor];
  static constexpr Along kAlong = kTensor.along;
  static constexpr std::size_t kWordBytes = kTensor.word.width_bits / 8;
  // How many groups share a number, but for the elements. 0 is all of them.
  static constexpr std::size_t kGroupsPer = kLayout.ValuesPer(kOperand, 1);

  // Which of a row's numbers serves its value `index`.
  constexpr std::size_t NumberAt(std::size_t index) const {
    if constexpr (kOperand == 0 || kGroupsPer == 0) {
      return index * kGroupsPer;
    } else {
      return index / (kGroupsPer * group_size_);
    }
  }
  constexpr std::size_t PerRow() const {
    const std::size_t length = kAlong == Along::kAll ? rows_ * columns_ : columns_;
    return length == 0 && kGroupsPer != 0 ? 0 : NumberAt(length - 1) + 1;
  }

  std::size_t rows_;
  std::size_t columns_;
  std::size_t group_size_;
};

}  // namespace dtypekit

#endif  // DTYPEKIT_BLOCK_MATRIX_HPP_
