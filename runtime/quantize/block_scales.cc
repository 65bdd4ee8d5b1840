#include "quantize/block_scales.hpp"

#include <bit>
#include <utility>

namespace dtypekit::internal {
namespace {

void RaiseEach(std::int32_t* maxima, const std::int32_t* others, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) maxima[i] = std::max(maxima[i], others[i]);
}

}  // namespace

void Extents::Merge(const Extents& other) {
  RaiseEach(highs.data(), other.highs.data(), highs.size());
  RaiseEach(lows.data(), other.lows.data(), lows.size());
}

ScaleFinder::ScaleFinder(const Decoder& decoder, Casts& casts)
    : tensor_(decoder.tensor()),
      scheme_(decoder.scheme()),
      grid_(decoder.grid()),
      kernels_(decoder.kernels()) {
  if (scheme_.rule == ScaleRule::kGiven) return;
  if (scheme_.ScaleFormat() != kFormatOf<DType::kFloat8E8m0fnu>)
    encode_ = casts.Get(DType::kFloat32, tensor_.scale_dtype);
  if (scheme_.ratio_precision != DType::kFloat32) {
    narrow_ratios_ = casts.Get(DType::kFloat32, scheme_.ratio_precision);
    widen_ratios_ = casts.Get(scheme_.ratio_precision, DType::kFloat32);
  }
  if (scheme_.zero_point == nullptr) return;
  decode_ = casts.Get(tensor_.scale_dtype, DType::kFloat32);
  const DType integer = scheme_.ElementFormat().width_bits > 16 ? DType::kInt64 : DType::kInt32;
  encode_zero_points_ = casts.Get(integer, scheme_.zero_point->dtype, Storage::kPadded);
}

void ScaleFinder::Reset(std::size_t begin, std::size_t end, Extents& extents) const {
  extents.first_scale = begin / grid_.BandLength() * grid_.ScalesPerBand();
  const std::size_t count = DivideUp(end - begin, grid_.BandLength()) * grid_.ScalesPerBand();
  extents.highs.assign(count, 0);
  extents.lows.assign(scheme_.rule == ScaleRule::kMinMax ? count : 0, 0);
}

// The maxima of a piece's columns, as one row of float32 values.
Values ScaleFinder::FoldRows(Measure measure, const Values& values, const Piece& piece,
                             Workspace& workspace) const {
  // Short rows are first folded onto a stretch of several, so that each call has work to do.
  constexpr std::size_t kWorthACall = 256;
  std::size_t num_rows = std::min(piece.num_rows, DivideUp(kWorthACall, piece.length));
  std::int32_t* const columns = workspace.integers;
  std::fill_n(columns, num_rows * piece.length, 0);
  for (std::size_t row = 0; row < piece.num_rows; row += num_rows) {
    kernels_.loops->maxima[values.is_bfloat16 ? 1 : 0][measure](
        values.From(row * piece.length).data, 1,
        std::min(num_rows, piece.num_rows - row) * piece.length, columns);
  }
  while (num_rows > 1) {
    const std::size_t kept = DivideUp<std::size_t>(num_rows, 2);
    kernels_.loops->maxima[0][kPositive](AsBytes(columns + (kept * piece.length)), 1,
                                         (num_rows - kept) * piece.length, columns);
    num_rows = kept;
  }
  return {AsBytes(columns), false};
}

void ScaleFinder::Raise(Measure measure, Values values, std::size_t available, const Piece& piece,
                        std::int32_t* maxima, Workspace& workspace) const {
  if (piece.num_rows > 1) {
    values = FoldRows(std::exchange(measure, kPositive), values, piece, workspace);
    available = piece.length;
  }
  const int dtype = values.is_bfloat16 ? 1 : 0;
  const MaximaFn loop = kernels_.loops->maxima[dtype][measure];
  const std::size_t length = grid_.BlockLength();
  std::size_t done = 0;
  const auto take = [&](MaximaFn raise, std::size_t each, std::size_t num_blocks) {
    if (each == 0 || num_blocks == 0) return;
    raise(values.From(done).data, each, num_blocks, maxima);
    done += each * num_blocks;
    maxima += num_blocks;
  };
  if (piece.phase != 0) take(loop, std::min(length - piece.phase, piece.length), 1);
  if (kernels_.shortcuts != nullptr && length > 1) {
    const std::size_t margin = length % 16 == 0 ? 0 : 16;
    const std::size_t end = std::min(piece.length, std::max(available, done + margin) - margin);
    take(kernels_.shortcuts->maxima[dtype][measure], length, (end - done) / length / 8 * 8);
  }
  if (done == piece.length) return;
  take(loop, length, (piece.length - done) / length);
  take(loop, piece.length - done, 1);
}

void ScaleFinder::Scan(const Values& values, std::size_t begin, std::size_t count, Extents& extents,
                       Workspace& workspace) const {
  const bool by_sign = !extents.lows.empty();
  grid_.ForEachPiece(begin, count, [&](const Piece& piece) {
    const auto raise = [&](Measure measure, std::vector<std::int32_t>& maxima) {
      Raise(measure, values.From(piece.offset), count - piece.offset, piece,
            &maxima[piece.first_scale - extents.first_scale], workspace);
    };
    raise(by_sign ? kPositive : kMagnitude, extents.highs);
    if (by_sign) raise(kNegated, extents.lows);
  });
}

void ScaleFinder::Store(Extents& extents, Workspace& workspace) const {
  const Loops& loops = *kernels_.loops;
  const block_scale::Params& params = scheme_.params;
  float* const scales = workspace.values;
  ForEachRun(0, extents.highs.size(), [&](std::size_t first, std::size_t count) {
    std::int32_t* highs = &extents.highs[first];
    const std::int32_t* lows = extents.lows.empty() ? nullptr : &extents.lows[first];
    first += extents.first_scale;
    if (params.is_power_of_two) {
      loops.power_of_two(params, highs, count, scales);
    } else {
      loops.ratio(params, highs, lows, count, scales);
      if (narrow_ratios_ != nullptr) {
        CastRun(*narrow_ratios_, scales, 0, workspace.narrow, 0, count);
        CastRun(*widen_ratios_, workspace.narrow, 0, scales, 0, count);
      }
      if (lows != nullptr)
        loops.maxima[0][kPositive](reinterpret_cast<const std::uint8_t*>(lows), 1, count, highs);
      loops.proportional(params, highs, count, scales);
    }
    if (encode_ == nullptr) {
      loops.exponent_codes(scales, count, AsBytes(tensor_.scales) + first);
    } else {
      CastRun(*encode_, scales, 0, tensor_.scales, first, count);
    }
    if (scheme_.zero_point != nullptr) StoreZeroPoints(lows, first, count, workspace);
  });
}

void ScaleFinder::StoreZeroPoints(const std::int32_t* lows, std::size_t first, std::size_t count,
                                  Workspace& workspace) const {
  const Format& element = scheme_.ElementFormat();
  const bool is_wide = encode_zero_points_->src_bits == 64;
  float* const scales = workspace.values;
  if (lows != nullptr) CastRun(*decode_, tensor_.scales, first, scales, 0, count);
  if (is_wide) {
    for (std::size_t i = 0; i < count; ++i) {
      workspace.wide[i] =
          lows == nullptr
              ? MiddleZeroPoint(element)
              : MinMaxZeroPoint<std::int64_t>(element, block_scale::Step(scheme_.params, scales[i]),
                                              std::bit_cast<float>(lows[i]));
    }
  } else if (lows == nullptr) {
    std::fill_n(workspace.integers, count, MiddleZeroPoint(element));
  } else {
    kernels_.loops->zero_points(scheme_.params, element, scales, lows, count, workspace.integers);
  }
  CastRun(*encode_zero_points_, is_wide ? static_cast<void*>(workspace.wide) : workspace.integers,
          0, tensor_.zero_points, first, count);
}

}  // namespace dtypekit::internal
