// The sizes of a tensor in a format with a layout.
//
// The values are a matrix whose rows are the last axis. A *line* is one stream of a stored tensor.
// Where nothing tells one row from the next, the whole matrix counts as one row.
#ifndef DTYPEKIT_QUANTIZE_LAYOUT_GEOMETRY_HPP_
#define DTYPEKIT_QUANTIZE_LAYOUT_GEOMETRY_HPP_

#include <array>
#include <cstddef>
#include <vector>

#include "dtypekit/quantize.hpp"
#include "quantize/buffers.hpp"

namespace dtypekit::internal {

inline bool HasLayout(const QuantizedTensor& tensor) {
  return tensor.format != nullptr && tensor.format->layout != nullptr;
}

// How one operand is stored.
struct OperandGeometry {
  std::uint8_t* bytes = nullptr;
  std::size_t size_bytes = 0;
  DType wide_dtype = DType::kUndefined;  // of a wide float
  std::size_t code_bits = 0;
  std::size_t word_bytes = 0;
  std::size_t per = 1;         // numbers of the served operand, where 0 is all of them
  std::size_t values_per = 1;  // the same in values
  std::size_t per_row = 0;     // how many of its numbers a row has
  std::size_t line_bytes = 0;
  bool is_along_columns = false;
  bool is_transposed = false;

  // Whether a row's codes lie together.
  bool IsInRows() const { return !is_along_columns && !is_transposed; }
  std::size_t CodeBytes() const { return (code_bits + 7) / 8; }
};

struct Geometry {
  const BlockFormatInfo* format = nullptr;
  const BlockLayout* layout = nullptr;
  std::size_t num_values = 0;
  std::size_t last_size = 0;  // of the last axis, also where `columns` is the whole tensor
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::array<OperandGeometry, kMaxOperands> operands;
  std::uint8_t* groups = nullptr;  // null if there is no group index
  QuantizedParts parts;

  // The elements' scale.
  const OperandGeometry& Scale() const { return operands[layout->operands[0].scale]; }
  bool HasPanels() const;
  std::array<Buffer, kMaxStoredTensors> Buffers(const QuantizedTensor& tensor) const;
};

// Checks the description. Buffers may be null.
Status Measure(const QuantizedTensor& tensor, Geometry* geometry);

// Gives the block of each column, or nothing if the columns are in order.
Status ReadGroups(const Geometry& geometry, std::vector<std::int32_t>* groups);

// The built-in dtype with this layout, or else uint8.
DType DTypeOfWord(const Format& word);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_LAYOUT_GEOMETRY_HPP_
