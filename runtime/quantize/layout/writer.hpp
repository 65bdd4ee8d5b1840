// Stores the plain codes of a batch in a tensor with a layout.
#ifndef DTYPEKIT_QUANTIZE_LAYOUT_WRITER_HPP_
#define DTYPEKIT_QUANTIZE_LAYOUT_WRITER_HPP_

#include <vector>

#include "quantize/layout/reader.hpp"

namespace dtypekit::internal {

// Some columns of some rows. It has whole rows, or is part of the only row.
struct Stretch {
  std::size_t first_row;
  std::size_t num_rows;
  std::size_t first_column;  // at a unit of every operand's Codec
  std::size_t num_columns;
  std::size_t stride;  // the values from one row to the next, with the padding to whole blocks
};

// For one thread.
class LayoutWriter {
 public:
  // Keeps the reference. No stretch has more than `max_values`, counting its padding.
  LayoutWriter(const LayoutContext& context, std::size_t max_values);

  // For the caller to fill, with an entry for each number of the padded stretch.
  std::uint8_t* CodesOf(int operand) { return codes_[operand].data(); }

  // Stretches must come in order. Those of one panel must come from one thread, and none may
  // reach into a second one.
  void Store(const Stretch& stretch);

 private:
  void StoreRecords(const Stretch& stretch);
  void StoreStream(int operand, const Stretch& stretch);

  const LayoutContext& context_;
  const Geometry& geometry_;
  std::vector<Panel> panels_;
  std::array<Scratch<std::uint8_t>, kMaxOperands> codes_;
  Scratch<std::uint8_t> whole_units_;
  Scratch<std::uint8_t> packed_;
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_LAYOUT_WRITER_HPP_
