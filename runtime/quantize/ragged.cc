#include "quantize/ragged.hpp"

#include <numeric>

namespace dtypekit::internal {

std::optional<RaggedRows> RaggedRows::Of(const QuantizedTensor& tensor, const Scheme& scheme,
                                         Casts& casts) {
  // The usual case is quick to tell.
  const int last = tensor.rank - 1;
  if (last < 1 || tensor.block[last] == 0 || tensor.sizes[last] % tensor.block[last] == 0)
    return std::nullopt;
  const Grid grid(tensor);
  if (grid.Rank() != 2 || grid.Extent(1) != 1 || grid.BlockLength() % 16 != 0) return std::nullopt;
  RaggedRows rows;
  rows.row_ = grid.Size(0);
  rows.padded_row_ = DivideUp(rows.row_, grid.BlockLength()) * grid.BlockLength();
  // Eight values of any source fill whole bytes.
  const std::size_t unit = 8 / std::gcd(rows.row_, std::size_t{8}) * rows.padded_row_;
  rows.run_length_ = kRun / unit * unit;
  const Program* any = casts.Get(DType::kFloat32, DType::kFloat32);
  if (any == nullptr || rows.RunLength() == 0) return std::nullopt;
  const Catalog* catalog = any->request.catalog;
  rows.shortcuts_ = KernelsFor(*catalog).shortcuts;
  if (rows.shortcuts_ == nullptr) return std::nullopt;

  const int bits = StorageBits(scheme.element->layout, tensor.storage);
  if (bits < 8) {
    rows.unpack_ = &RepackingProgram(bits, Storage::kPacked, Storage::kPadded, catalog);
    rows.pack_ = &RepackingProgram(bits, Storage::kPadded, Storage::kPacked, catalog);
  }
  rows.element_bytes_ = DivideUp(bits, 8);
  rows.data_ = AsBytes(tensor.data);
  QuantizedTensor& padded = rows.padded_ = tensor;
  padded.data = nullptr;
  padded.storage = Storage::kPadded;
  padded.rank = 1;
  padded.sizes[0] = static_cast<std::int64_t>(grid.Size(1) * rows.padded_row_);
  padded.block[0] = static_cast<std::int64_t>(grid.BlockLength());
  return rows;
}

void RaggedRows::Pad(const void* src, std::size_t size, std::size_t count, void* dst) const {
  shortcuts_->copy_rows(static_cast<const std::uint8_t*>(src), row_ * size, count / padded_row_,
                        static_cast<std::uint8_t*>(dst), padded_row_ * size);
}

void RaggedRows::Unpad(const void* src, std::size_t size, std::size_t count, void* dst) const {
  shortcuts_->copy_rows(static_cast<const std::uint8_t*>(src), padded_row_ * size,
                        count / padded_row_, static_cast<std::uint8_t*>(dst), row_ * size);
}

void RaggedRows::LoadCodes(std::size_t begin, std::size_t count, Workspace& workspace) const {
  if (unpack_ == nullptr) {
    return Pad(data_ + (Unpadded(begin) * element_bytes_), element_bytes_, count,
               workspace.padded_codes);
  }
  CastRun(*unpack_, data_, Unpadded(begin), workspace.narrow, 0, Unpadded(count));
  Pad(workspace.narrow, 1, count, workspace.padded_codes);
}

void RaggedRows::StoreCodes(std::size_t begin, std::size_t count, Workspace& workspace) const {
  if (pack_ == nullptr) {
    return Unpad(workspace.padded_codes, element_bytes_, count,
                 data_ + (Unpadded(begin) * element_bytes_));
  }
  Unpad(workspace.padded_codes, 1, count, workspace.narrow);
  CastRun(*pack_, workspace.narrow, 0, data_, Unpadded(begin), Unpadded(count));
}

}  // namespace dtypekit::internal
