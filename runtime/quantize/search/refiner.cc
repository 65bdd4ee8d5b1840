#include "quantize/search/refiner.hpp"

#include <cmath>
#include <limits>
#include <numeric>

namespace dtypekit::internal {
namespace {

// A longer block is cut into segments of this length, and has a sheet to itself.
constexpr std::size_t kMaxLength = 1024;

}  // namespace

Refiner::Refiner(const Source& source, const Decoder& decoder, const Importance& importance,
                 Casts& casts)
    : source_(source),
      tensor_(decoder.tensor()),
      scheme_(decoder.scheme()),
      grid_(decoder.grid()),
      importance_(importance),
      elements_(Levels::OfFormat(scheme_.ElementFormat())),
      scales_(Levels::OfFormat(scheme_.ScaleFormat())),
      read_scales_(casts.Get(tensor_.scale_dtype, DType::kFloat32)),
      write_scales_(casts.Get(DType::kFloat32, tensor_.scale_dtype)) {
  if (read_scales_ != nullptr)
    kernels_ = &SearchKernelsFor(read_scales_->request.catalog->target());
  if (scheme_.zero_point != nullptr) {
    read_zero_points_ = casts.Get(scheme_.zero_point->dtype, DType::kFloat32, Storage::kPadded);
    write_zero_points_ = casts.Get(DType::kFloat32, scheme_.zero_point->dtype, Storage::kPadded);
  }
  for (int axis = 0; axis < grid_.Rank(); ++axis) block_values_ *= grid_.Extent(axis);
  scales_.lowest = scales_.smallest;
  candidates_ = RatiosToTry(elements_, scales_, block_values_);
}

std::unique_ptr<Batch> Refiner::MakeBatch() const {
  const std::size_t length = std::min(block_values_, kMaxLength);
  const std::size_t count = std::max(DivideUp(std::max(kRun, block_values_), length), kSheetLanes);
  return std::make_unique<Batch>(*kernels_, length, count, importance_.IsGiven());
}

void Refiner::Gather(std::size_t block, std::size_t at, std::size_t size, Batch& batch,
                     Workspace& workspace) const {
  // Where the block starts, how far it reaches along each axis, and the axes' strides.
  std::size_t first = 0;
  std::array<std::size_t, kMaxRank + 1> extents{};
  std::array<std::size_t, kMaxRank + 1> strides{};
  std::size_t num_rows = 1;
  std::size_t stride = 1;
  for (int axis = 0; axis < grid_.Rank(); stride *= grid_.Size(axis++)) {
    const std::size_t count = DivideUp(grid_.Size(axis), grid_.Extent(axis));
    const std::size_t start = block % count * grid_.Extent(axis);
    block /= count;
    first += start * stride;
    extents[axis] = std::min(grid_.Extent(axis), grid_.Size(axis) - start);
    strides[axis] = stride;
    if (axis > 0) num_rows *= extents[axis];
  }
  const std::size_t end = at + size;
  for (std::size_t row = 0; row < num_rows; ++row, at += extents[0]) {
    std::size_t index = first;
    std::size_t rest = row;
    for (int axis = 1; axis < grid_.Rank(); rest /= extents[axis++])
      index += rest % extents[axis] * strides[axis];
    source_.Copy(index, extents[0], batch.values + at, workspace);
    if (batch.weights != nullptr) importance_.Read(index, extents[0], batch.weights + at);
  }
  std::fill(batch.values + at, batch.values + end, 0);
  if (batch.weights != nullptr) std::fill(batch.weights + at, batch.weights + end, 0);
}

void Refiner::Start(std::size_t first, std::size_t count, Batch& batch,
                    Workspace& workspace) const {
  const Fits& fits = batch.fits;
  const float unit = block_scale::Step(scheme_.params, 1);
  std::fill_n(batch.scale_units, batch.sheet.num_blocks, unit);
  // Store looks at these again.
  CastRun(*read_scales_, tensor_.scales, first, workspace.restored, 0, count);
  for (std::size_t i = 0; i < count; ++i) fits.scales[i] = workspace.restored[i] * unit;
  if (read_zero_points_ == nullptr) return;
  CastRun(*read_zero_points_, tensor_.zero_points, first, fits.offsets, 0, count);
  for (std::size_t i = 0; i < count; ++i) fits.offsets[i] *= -fits.scales[i];
  std::fill_n(fits.centres, batch.sheet.num_blocks, (elements_.lowest + elements_.highest) / 2);
}

void Refiner::Choose(std::span<const Candidate> candidates, const Batch& batch) const {
  const OffsetKind offset = read_zero_points_ != nullptr ? OffsetKind::kZero : OffsetKind::kNone;
  kernels_->choose(batch.sheet, {&elements_, &scales_, batch.scale_units, 0, offset, &elements_},
                   batch.fits, candidates, batch.choices);
}

void Refiner::Store(std::size_t first, std::size_t count, const Batch& batch,
                    Workspace& workspace) const {
  const Choices& choices = batch.choices;
  // A block with an infinity or a NaN keeps its NaN scale, and its zero point of 0.
  for (std::size_t i = 0; i < count; ++i) {
    const bool is_nan = std::isnan(workspace.restored[i]);
    choices.scale_levels[i] = is_nan ? workspace.restored[i] : choices.scale_levels[i];
    choices.offset_levels[i] = is_nan ? 0 : choices.offset_levels[i];
  }
  CastRun(*write_scales_, choices.scale_levels, 0, tensor_.scales, first, count);
  if (write_zero_points_ != nullptr)
    CastRun(*write_zero_points_, choices.offset_levels, 0, tensor_.zero_points, first, count);
}

void Refiner::RefineLong(std::size_t block, Batch& batch, Workspace& workspace) const {
  const std::size_t num_segments = DivideUp(block_values_, kMaxLength);
  Gather(block, 0, num_segments * kMaxLength, batch, workspace);
  if (!batch.Spread(batch.values, num_segments)) return;
  batch.Normalize(true);
  Start(block, 1, batch, workspace);
  for (float* numbers : {batch.fits.scales, batch.fits.offsets})
    std::fill_n(numbers, batch.sheet.num_blocks, numbers[0]);
  const auto error_of = [&](const Candidate& candidate) {
    batch.ForgetChoices();
    Choose({&candidate, 1}, batch);
    return std::accumulate(batch.choices.errors, batch.choices.errors + num_segments, 0.0);
  };
  std::vector<double> errors(candidates_.size());
  std::ranges::transform(candidates_, errors.begin(), error_of);
  error_of(candidates_[std::ranges::min_element(errors) - errors.begin()]);
  Store(block, 1, batch, workspace);
}

void Refiner::Refine(std::size_t begin, std::size_t end, Batch& batch, Workspace& workspace) const {
  const std::size_t first_block = begin / grid_.BandLength() * grid_.ScalesPerBand();
  const std::size_t end_block = DivideUp(end, grid_.BandLength()) * grid_.ScalesPerBand();
  const std::size_t length = block_values_;
  if (length > kMaxLength) {
    for (std::size_t block = first_block; block < end_block; ++block)
      RefineLong(block, batch, workspace);
    return;
  }
  const auto refine = [&](std::size_t first, std::size_t count) {
    if (grid_.IsOneRow()) {
      const std::size_t size = std::min(count * length, grid_.NumElements() - (first * length));
      source_.Copy(first * length, size, batch.values, workspace);
      std::fill(batch.values + size, batch.values + (count * length), 0);
      if (batch.weights != nullptr) {
        importance_.Read(first * length, size, batch.weights);
        std::fill(batch.weights + size, batch.weights + (count * length), 0);
      }
    } else {
      for (std::size_t i = 0; i < count; ++i)
        Gather(first + i, i * length, length, batch, workspace);
    }
    batch.Spread(batch.values, count);
    batch.Normalize();
    Start(first, count, batch, workspace);
    Choose(candidates_, batch);
    Store(first, count, batch, workspace);
  };
  ForEachRun(first_block, end_block, refine, std::max(kRun / length, kSheetLanes));
}

}  // namespace dtypekit::internal
