// RoundThrough for a block format. Each piece is a tensor of whole blocks, which is quantized into
// the cache and dequantized from there, so this knows no format and repeats no arithmetic.
#include <optional>
#include <utility>

#include "cast/seed.hpp"
#include "common/scratch.hpp"
#include "dtypekit/round_through.hpp"
#include "quantize/scheme.hpp"
#include "round/clipping.hpp"
#include "round/pieces.hpp"

namespace dtypekit {
namespace internal {
namespace {

// Returns from the caller unless `call` succeeds.
#define DTYPEKIT_TRY(call) \
  if (const Status status = call; status != Status::kSuccess) return status

// Merges the leading axes of a tensor with elements, as far as that leaves its blocks as they are.
// The first axis can then be cut at any multiple of its block.
QuantizedTensor WithLongFirstAxis(QuantizedTensor tensor) {
  while (tensor.rank > 1 && (tensor.block[0] == 1 || tensor.sizes[0] == 1)) {
    const std::int64_t block = tensor.block[1] == 0 ? tensor.sizes[1] : tensor.block[1];
    if (tensor.sizes[0] != 1 && tensor.sizes[1] % block != 0) break;
    tensor.sizes[1] *= tensor.sizes[0];
    tensor.block[1] = block;
    std::shift_left(tensor.sizes, tensor.sizes + tensor.rank, 1);
    std::shift_left(tensor.block, tensor.block + tensor.rank, 1);
    --tensor.rank;
  }
  return tensor;
}

bool HasLayout(const QuantizedTensor& tensor) {
  return tensor.format != nullptr && tensor.format->layout != nullptr;
}

// A tensor with the same blocks, whose first axis can be cut at any multiple of `step`.
struct Cuttable {
  QuantizedTensor tensor;
  std::int64_t step;  // 0 if it cannot be cut
};

Cuttable AsCuttable(const QuantizedTensor& tensor) {
  if (!HasLayout(tensor) || tensor.format->layout->IsRecord()) {
    const QuantizedTensor merged = WithLongFirstAxis(tensor);
    return {merged, std::min(merged.block[0], merged.sizes[0])};
  }
  // The rows of a matrix stand alone if no stored number serves more than a block.
  const BlockLayout& layout = *tensor.format->layout;
  const std::int64_t block = tensor.block[1] == 0 ? tensor.sizes[1] : tensor.block[1];
  bool stand_alone = tensor.rank == 2 && tensor.sizes[1] % block == 0;
  for (int i = 0; stand_alone && i < layout.num_operands; ++i) {
    const std::int64_t num_served = layout.ValuesPer(i, block);
    stand_alone = num_served != 0 && num_served <= block;
  }
  constexpr std::int64_t kRowsInWholeWords = 32;
  return {tensor, stand_alone ? kRowsInWholeWords : 0};
}

// One call's arguments, once they are checked.
struct Job {
  const std::uint8_t* src;
  std::uint8_t* dst;
  bool* clipped;
  const DTypeInfo& dtype;
  const DTypeInfo* element;  // null in a format with a layout
  QuantizedTensor grid;
  std::uint64_t row_length;  // the values for each index along the first axis
  QuantizeOptions options;
};

// Rounds one piece after another, in buffers that it keeps.
class PieceRounder {
 public:
  explicit PieceRounder(const Job& job) : job_(job) {
    const Rounding rounding = job.options.rounding;
    if (job.clipped != nullptr)
      range_.emplace(job.element->layout.part,
                     rounding == Rounding::kDefault ? Rounding::kNearestEven : rounding);
  }

  Status operator()(std::uint64_t begin, std::uint64_t end) {
    QuantizedTensor piece = job_.grid;
    piece.sizes[0] = static_cast<std::int64_t>((end - begin) / job_.row_length);
    return Round(piece, begin, ForPiece(job_.options, begin));
  }

  Status Round(QuantizedTensor piece, std::uint64_t begin, const QuantizeOptions& options) {
    QuantizedSizes sizes;
    DTYPEKIT_TRY(SizesOf(piece, &sizes, options.registry));
    QuantizedParts parts;
    DTYPEKIT_TRY(PartsOf(piece, &parts));
    const auto reserve = [&](int slot, std::uint64_t size_bytes) {
      buffers_[slot].Reserve(size_bytes);
      piece.Buffer(slot) = buffers_[slot].data();
    };
    for (int slot = 0; slot < kMaxStoredTensors; ++slot) piece.Buffer(slot) = nullptr;
    for (const QuantizedPart& part : parts) reserve(part.slot, part.size_bytes);
    if (!HasLayout(piece)) {
      reserve(0, sizes.data_bytes);
      reserve(1, sizes.scale_bytes);
      if (options.scale_rule == ScaleRule::kMinMax || !job_.element->layout.part.is_signed)
        reserve(2, sizes.zero_point_bytes);
    }

    const std::size_t offset = begin * (job_.dtype.layout.WidthBits() / 8);
    DTYPEKIT_TRY(Quantize(job_.src + offset, job_.dtype.dtype, &piece, options));
    const QuantizeOptions back{.num_threads = options.num_threads,
                               .parallel_for = options.parallel_for,
                               .registry = options.registry,
                               .target = options.target};
    if (range_) {
      DTYPEKIT_TRY(Mark(piece, job_.src + offset, sizes, back, job_.clipped + begin));
    }
    return Dequantize(piece, job_.dst + offset, job_.dtype.dtype, back);
  }

 private:
  // With every element set to 1, the piece dequantizes to each value's step. That gives the
  // quotient which was rounded, whatever the format makes of its scales.
  Status Mark(QuantizedTensor piece, const void* src, const QuantizedSizes& sizes,
              const QuantizeOptions& options, bool* clipped) {
    const std::size_t count = sizes.num_elements;
    const DTypeInfo& float32 = *InfoOf(DType::kFloat32);
    values_.Reserve(count);
    steps_.Reserve(count);
    if (count > num_ones_) {
      ones_.Reserve(sizes.data_bytes);
      std::fill_n(values_.data(), count, 1.0F);
      DTYPEKIT_TRY(
          CastBetween(values_.data(), float32, ones_.data(), *job_.element, count, piece.storage));
      DTYPEKIT_TRY(CastBetween(ones_.data(), *job_.element, &one_, float32, 1, piece.storage));
      num_ones_ = count;
    }
    piece.data = ones_.data();
    void* const zero_points = std::exchange(piece.zero_points, nullptr);
    DTYPEKIT_TRY(Dequantize(piece, steps_.data(), DType::kFloat32, options));
    DTYPEKIT_TRY(CastBetween(src, job_.dtype, values_.data(), float32, count));
    DivideBySteps(values_.data(), steps_.data(), one_, count);
    if (zero_points != nullptr) {
      piece.zero_points = zero_points;
      shifted_.Reserve(count);
      DTYPEKIT_TRY(Dequantize(piece, shifted_.data(), DType::kFloat32, options));
      AddZeroPoints(values_.data(), steps_.data(), shifted_.data(), count);
    }
    range_->Mark(values_.data(), count, clipped);
    return Status::kSuccess;
  }

  const Job& job_;
  Scratch<std::uint8_t> buffers_[kMaxStoredTensors];

  // The rest serves Mark.
  std::optional<UnclippedRange<float>> range_;
  Scratch<std::uint8_t> ones_;
  std::size_t num_ones_ = 0;
  float one_ = 1;  // or the element nearest to it
  Scratch<float> values_;
  Scratch<float> steps_;
  Scratch<float> shifted_;
};

Status RoundBlocks(const void* src, void* dst, bool* clipped, DType dtype, QuantizedTensor grid,
                   const QuantizeOptions& options) {
  QuantizedSizes sizes;
  DTYPEKIT_TRY(SizesOf(grid, &sizes, options.registry));
  const bool has_layout = HasLayout(grid);
  // Where the scales lie changes no value.
  if (!has_layout) grid.format = nullptr;
  const DTypeInfo* const values = FindOwnOrBuiltin(dtype, options.registry);
  if (values == nullptr) return Status::kUnknownDtype;
  const std::uint64_t count = sizes.num_elements;
  DTYPEKIT_TRY(CheckValues(*values, src, dst, count, options.stream));
  if (options.scale_rule == ScaleRule::kGiven)
    return Fail(Status::kInvalidArgument, "rounding through a format computes its scales");
  if (has_layout && clipped != nullptr) {
    return Fail(Status::kUnimplemented,
                "cannot tell which values {} clips; only formats of elements and scales can",
                grid.format->name);
  }

  const bool is_cut = count > kPieceLength && options.importance == nullptr;
  const Cuttable cuttable = is_cut ? AsCuttable(grid) : Cuttable{grid, 0};
  Job job{.src = static_cast<const std::uint8_t*>(src),
          .dst = static_cast<std::uint8_t*>(dst),
          .clipped = count == 0 ? nullptr : clipped,
          .dtype = *values,
          .element = has_layout ? nullptr : FindOwnOrBuiltin(grid.dtype, options.registry),
          .grid = cuttable.tensor,
          .row_length = is_cut ? count / cuttable.tensor.sizes[0] : 0,
          .options = Seeded(options)};
  const auto round_whole = [&] { return PieceRounder(job).Round(grid, 0, job.options); };
  // A piece of over half would not stay in the cache, and Quantize can spread it over threads.
  const std::uint64_t band = cuttable.step * job.row_length;
  if (band == 0 || band > count / 2) return round_whole();
  if (grid.has_tensor_scale && options.tensor_scale == 0) {
    float max_magnitude = 0;
    DTYPEKIT_TRY(MaxMagnitude(src, dtype, count, &max_magnitude, options));
    DTYPEKIT_TRY(TensorScaleFor(max_magnitude, dtype, grid, &job.options.tensor_scale, options));
  }
  const std::uint64_t length = std::max<std::uint64_t>(kPieceLength / band, 1) * band;
  if (RoundPieces(count, length, options, [&] { return PieceRounder(job); }))
    return Status::kSuccess;
  // A piece's message has the wrong index, and may be another thread's.
  return round_whole();
}

}  // namespace
}  // namespace internal

Status RoundThrough(const void* src, void* dst, bool* clipped, DType dtype,
                    const QuantizedTensor& grid, const QuantizeOptions& options) noexcept {
  return internal::InDefaultFloatState([&] {
    return internal::Guarded(
        [&] { return internal::RoundBlocks(src, dst, clipped, dtype, grid, options); });
  });
}

}  // namespace dtypekit
