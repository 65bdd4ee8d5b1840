// Decodes any stretch of a tensor in a format with a layout.
#ifndef DTYPEKIT_QUANTIZE_LAYOUT_READER_HPP_
#define DTYPEKIT_QUANTIZE_LAYOUT_READER_HPP_

#include <optional>

#include "quantize/layout/compiled_blocks.hpp"
#include "quantize/layout/divisor.hpp"
#include "quantize/layout/panel.hpp"
#include "quantize/work.hpp"

namespace dtypekit::internal {

// What the readers and writers of one call share.
struct LayoutContext {
  Geometry geometry;
  const CompiledLayout* compiled = nullptr;
  const LayoutKernels* kernels = nullptr;
  const Catalog* catalog = nullptr;
  std::array<const Program*, kMaxOperands> widen{};  // each wide operand to float32
  std::vector<std::int32_t> groups;                  // as ReadGroups gives them
  DecodeBlocksFn decode_blocks = nullptr;            // if the layout and the target have one
  std::array<const void*, kMaxStoredTensors> tensors{};

  // These come after Measure has filled `geometry`, and leave `groups` alone. The first sets
  // `decode_blocks` and `tensors`, which readers can do without, and the second all else.
  void FindCompiledDecoder(const Catalog& of_target);
  Status Prepare(Casts& casts);
};

// For one thread. It allocates only when it is made, and needs the default floating-point state.
class LayoutReader {
 public:
  // Keeps the references, and uses the workspace's `layout_memory`. The tensor must not be empty.
  LayoutReader(const LayoutContext& context, Workspace& workspace);

  // Writes the float32 values from `begin` on, at any alignment.
  void Read(std::size_t begin, std::size_t count, std::uint8_t* dst);
  // For when the stored bytes may have changed.
  void Forget() { panel_row_ = row_ = kNoRow; }

 private:
  static constexpr std::size_t kNoRow = ~std::size_t{0};

  struct Stage {
    std::optional<Panel> panel;
    Line line{};
    std::size_t cell = 0;
    std::uint8_t* codes = nullptr;
    float* numbers = nullptr;  // what it evaluates to
    float* spread = nullptr;   // the same with an entry for each cell of the operand it serves
  };

  void ReadByTables(std::size_t begin, std::size_t count, std::uint8_t* dst);
  void MoveTo(std::size_t row);
  // These work on the numbers of `operand` from `first` on, in the current row.
  const std::uint8_t* Codes(int operand, std::size_t first, std::size_t count);
  void Evaluate(int operand, std::size_t first, std::size_t count, std::uint8_t* dst);
  // Gives how many it has written, which may be none.
  std::size_t ApplyPacked(const Arithmetic& arithmetic, std::size_t first, std::size_t count,
                          std::uint8_t* dst) const;
  // The numbers of `term` for each cell of those of the operand that it serves.
  const float* ForCells(int term, QuickDivisor cell, std::size_t first, std::size_t count);
  const float* ForColumns(int term, std::size_t first, std::size_t count);

  const LayoutContext& context_;
  const Geometry& geometry_;
  const BlockLayout& layout_;
  std::size_t chunk_;
  std::array<Stage, kMaxOperands> stages_;
  std::uint8_t* padded_ = nullptr;  // the end of a tensor, which the codecs would read past
  std::size_t row_ = kNoRow;
  std::size_t panel_row_ = kNoRow;
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_LAYOUT_READER_HPP_
