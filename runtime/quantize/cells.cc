#include "quantize/cells.hpp"

#include <bit>
#include <cstring>

namespace dtypekit::internal {
namespace {

// Shorter rows are too many to decode the scales of each on their own.
constexpr std::size_t kShortRow = 512;
// The cells of longer rows would not stay in the cache.
constexpr std::size_t kMaxKeptRow = 8 * kRun;

// Within these bounds, no step of dividing by way of a reciprocal overflows unless the quotient
// does, and only quotients below 2^-40 can lose bits to underflow.
constexpr std::int32_t kLowestDivisor = std::bit_cast<std::int32_t>(0x1p-60F);
constexpr std::int32_t kLargestDivisor = std::bit_cast<std::int32_t>(0x1p60F);

}  // namespace

CellReader::CellReader(const QuantizedTensor& tensor, const Grid& grid, const Scheme& scheme,
                       const block_scale::Params& params, bool wants_reciprocals, Casts& casts)
    : tensor_(tensor),
      grid_(grid),
      element_(scheme.ElementFormat()),
      scale_(scheme.ScaleFormat()),
      params_(params),
      scales_(casts.Get(tensor.scale_dtype, DType::kFloat32)) {
  if (scheme.zero_point != nullptr) {
    const bool is_uint32 = element_.width_bits == 32 && !element_.is_signed;
    zero_points_ = casts.Get(scheme.zero_point->dtype, is_uint32 ? DType::kUint32 : DType::kInt32,
                             Storage::kPadded);
  }
  if (scales_ == nullptr) return;
  kernels_ = KernelsFor(*scales_->request.catalog);
  // A reciprocal that serves one value saves no division.
  const bool is_for_one = grid.BlockLength() == 1 && grid.Size(0) > kMaxKeptRow;
  has_reciprocals_ = wants_reciprocals && !is_for_one && !block_scale::Multiplies(params) &&
                     kernels_.shortcuts != nullptr && kernels_.shortcuts->uses_reciprocals;
}

void CellReader::Resize(std::size_t size, CellArrays& arrays) const {
  arrays.factors.Reserve(size);
  if (has_reciprocals_) arrays.reciprocals.Reserve(size);
  if (zero_points_ != nullptr) arrays.zero_points.Reserve(size);
}

void CellReader::Reserve(CellBuffers& buffers) const {
  Resize(std::max(kMaxKeptRow, kRun + 1), buffers.decoded);
  Resize((2 * kMaxKeptRow) + kRun, buffers.spread);
}

Cells CellReader::CellsOf(const CellArrays& arrays, int shift, const FactorRange& range) const {
  const bool can_divide =
      has_reciprocals_ && range.lowest >= kLowestDivisor && range.largest <= kLargestDivisor;
  return {arrays.factors.data(), can_divide ? arrays.reciprocals.data() : nullptr,
          zero_points_ != nullptr ? arrays.zero_points.data() : nullptr, shift, range};
}

void CellReader::Decode(std::size_t first_scale, std::size_t count, CellBuffers& buffers) const {
  CellArrays& decoded = buffers.decoded;
  buffers.first_decoded = first_scale;
  buffers.num_decoded = count;
  Resize(count, decoded);
  CastRun(*scales_, tensor_.scales, first_scale, decoded.factors.data(), 0, count);
  kernels_.loops->factor(params_, count, decoded.factors.data(),
                         has_reciprocals_ ? decoded.reciprocals.data() : nullptr, buffers.range);
  if (zero_points_ == nullptr) return;
  std::int32_t* const zero_points = decoded.zero_points.data();
  CastRun(*zero_points_, tensor_.zero_points, first_scale, zero_points, 0, count);
  if (element_.width_bits == 32) return;
  const auto lowest = -static_cast<std::int32_t>(element_.MinMagnitude());
  const auto highest = static_cast<std::int32_t>(element_.MaxInteger());
  for (std::size_t i = 0; i < count; ++i)
    zero_points[i] = std::clamp(zero_points[i], lowest, highest);
}

// Scales from `end_scale` on may not be computed yet.
void CellReader::Spread(const Piece& piece, int shift, std::size_t end_scale,
                        CellBuffers& buffers) const {
  const std::size_t block = grid_.BlockLength();
  const std::size_t num_blocks =
      block == 1 ? piece.length : DivideUp(piece.phase + piece.length, block);
  if (piece.first_scale < buffers.first_decoded ||
      piece.first_scale + num_blocks > buffers.first_decoded + buffers.num_decoded) {
    const std::size_t ahead =
        grid_.Size(0) < kShortRow ? std::min(end_scale - piece.first_scale, kShortRow) : 0;
    Decode(piece.first_scale, std::max(num_blocks, ahead), buffers);
  }
  const std::size_t count = ((piece.length - 1) >> shift) + 1;
  const auto spread = [&]<class T>(Scratch<T> CellArrays::* array) {
    const T* from = (buffers.decoded.*array).data() + (piece.first_scale - buffers.first_decoded);
    T* const to = (buffers.spread.*array).data() + (piece.offset >> shift);
    if (block >> shift == 1) {
      std::memcpy(to, from, count * sizeof(T));
    } else {
      kernels_.loops->repeat(from, block >> shift, piece.phase >> shift, count, to);
    }
    for (std::size_t done = count, all = count * piece.num_rows; done < all; done *= 2)
      std::memcpy(to + done, to, std::min(done, all - done) * sizeof(T));
  };
  spread(&CellArrays::factors);
  if (has_reciprocals_) spread(&CellArrays::reciprocals);
  if (zero_points_ != nullptr) spread(&CellArrays::zero_points);
}

Cells CellReader::Read(std::size_t begin, std::size_t count, CellBuffers& buffers) const {
  constexpr int kWholeRun = std::countr_zero(kRun);
  const Piece first = grid_.PieceAt(begin, count);
  int shift = std::countr_zero(grid_.Granularity(begin) | kRun);
  if (shift < Cells::kMinShift) shift = 0;

  // Rows that share their scales can share their cells too, from one run to the next.
  const std::size_t row = grid_.Size(0);
  const bool keeps_cells = shift == 0 && !grid_.IsOneRow() && row <= kMaxKeptRow &&
                           grid_.Extent(1) * row >= 4 * (row + kRun) &&
                           grid_.RowsShareScales(begin, count);
  const std::size_t column = keeps_cells ? begin % row : 0;
  const std::size_t row_scale = first.first_scale - (column / grid_.BlockLength());
  if (keeps_cells && buffers.kept_row == row_scale)
    return CellsOf(buffers.spread, 0, buffers.range).From(column);
  buffers.kept_row.reset();
  buffers.range = {};
  buffers.num_decoded = 0;
  if (keeps_cells) {
    const std::size_t num_rows = DivideUp(row + kRun, row);
    Resize(num_rows * row, buffers.spread);
    Spread({0, row, row_scale, 0, num_rows}, 0, row_scale, buffers);
    buffers.kept_row = row_scale;
    return CellsOf(buffers.spread, 0, buffers.range).From(column);
  }

  if (first.length == count) {
    if (first.phase + count <= grid_.BlockLength()) shift = kWholeRun;
    if (shift == kWholeRun || grid_.BlockLength() >> shift == 1) {
      Decode(first.first_scale, ((count - 1) >> shift) + 1, buffers);
      return CellsOf(buffers.decoded, shift, buffers.range);
    }
  }
  Resize((count >> shift) + 1, buffers.spread);
  const std::size_t end_scale = DivideUp(begin + count, grid_.BandLength()) * grid_.ScalesPerBand();
  grid_.ForEachPiece(begin, count,
                     [&](const Piece& piece) { Spread(piece, shift, end_scale, buffers); });
  return CellsOf(buffers.spread, shift, buffers.range);
}

std::optional<int> CellReader::BlockShift() const {
  const std::size_t length = grid_.BlockLength();
  if (!grid_.IsOneRow() || !std::has_single_bit(length) || length > kRun) return std::nullopt;
  return std::countr_zero(length);
}

std::optional<Exponents> CellReader::AsExponents() const {
  const int shift = BlockShift().value_or(0);
  if (kernels_.shortcuts == nullptr || shift < 5 || scale_ != kFormatOf<DType::kFloat8E8m0fnu> ||
      !element_.IsFloat() || params_.step_multiplier != 1 || params_.step_divisor != 1) {
    return std::nullopt;
  }
  return Exponents{AsBytes(tensor_.scales), shift, scale_.bias, 0,
                   static_cast<int>(scale_.MaxFiniteCode())};
}

}  // namespace dtypekit::internal
