// Makes a tensor that runs along the columns, or is transposed, look as if it ran along the rows.
// It does so for a *panel* of rows at a time, which stays in the second-level cache.
#ifndef DTYPEKIT_QUANTIZE_LAYOUT_PANEL_HPP_
#define DTYPEKIT_QUANTIZE_LAYOUT_PANEL_HPP_

#include <vector>

#include "quantize/layout/codec.hpp"
#include "quantize/layout/geometry.hpp"

namespace dtypekit::internal {

// A line along the columns has whole words for each panel.
inline constexpr std::size_t kPanelRows = 64;

// One row's codes of an operand.
struct Line {
  std::uint8_t* bytes;
  std::size_t readable_bytes;
  bool is_plain;  // or else they are packed as in a stream or a record
};

class Panel {
 public:
  // Keeps all references. It allocates only here, and not for an operand that lies in rows.
  Panel(const OperandGeometry& operand, const Codec& codec, const LayoutKernels& kernels,
        std::size_t num_rows);

  // The row must be in the panel that is loaded, or is to be stored.
  Line LineOf(std::size_t row);

  // `first_row` is a multiple of kPanelRows.
  void Load(std::size_t first_row);
  void Store(std::size_t first_row);

 private:
  std::size_t NumUnits() const;

  const OperandGeometry& operand_;
  const Codec& codec_;
  const LayoutKernels& kernels_;
  std::size_t num_rows_;
  std::size_t stride_ = 0;
  std::vector<std::uint8_t> rows_;
  // Along the columns: each line's piece one after the other, as stored and as plain codes.
  std::vector<std::uint8_t> pieces_;
  std::vector<std::uint8_t> codes_;
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_LAYOUT_PANEL_HPP_
