#include "quantize/block_scales.hpp"

#include <bit>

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

ScaleFinder::ScaleFinder(const Source& source, const QuantizedTensor& tensor, const Scheme& scheme,
                         const Decoder& decoder, Casts& casts)
    : source_(source),
      tensor_(tensor),
      scheme_(scheme),
      grid_(decoder.grid()),
      kernels_(decoder.kernels()),
      narrower_(scheme.ratio_precision, casts),
      encode_(casts.Get(DType::kFloat32, tensor.scale_dtype)) {
  if (scheme.zero_point == nullptr) return;
  decode_ = casts.Get(tensor.scale_dtype, DType::kFloat32);
  encode_zero_points_ = casts.Get(DType::kInt64, scheme.zero_point->dtype, Storage::kPadded);
}

void ScaleFinder::Reset(std::size_t begin, std::size_t end, Extents& extents) const {
  extents.first_scale = begin / grid_.BandLength() * grid_.ScalesPerBand();
  const std::size_t count = DivideUp(end - begin, grid_.BandLength()) * grid_.ScalesPerBand();
  extents.highs.assign(count, 0);
  extents.lows.assign(scheme_.rule == ScaleRule::kMinMax ? count : 0, 0);
}

void ScaleFinder::Raise(Measure measure, const Values& values, const Piece& piece,
                        std::int32_t* maxima) const {
  const MaximaFn loop = kernels_.loops->maxima[measure];
  const std::size_t length = grid_.BlockLength();
  std::size_t done = 0;
  const auto take = [&](MaximaFn raise, std::size_t each, std::size_t num_blocks) {
    if (each == 0 || num_blocks == 0) return;
    raise(values.At(piece.offset + done), each, num_blocks, maxima);
    done += each * num_blocks;
    maxima += num_blocks;
  };
  if (piece.phase != 0) take(loop, std::min(length - piece.phase, piece.length), 1);
  std::size_t num_whole = (piece.length - done) / length;
  if (kernels_.shortcuts != nullptr && length % 16 == 0) {
    take(kernels_.shortcuts->maxima[measure], length, num_whole / 8 * 8);
    num_whole %= 8;
  }
  take(loop, length, num_whole);
  take(loop, piece.length - done, 1);
}

void ScaleFinder::Scan(std::size_t begin, std::size_t end, Extents& extents,
                       Workspace& workspace) const {
  const bool by_sign = !extents.lows.empty();
  ForEachRun(begin, end, [&](std::size_t first, std::size_t count) {
    const Values values = by_sign ? Values{source_.ReadFloat32(first, count, workspace), false}
                                  : source_.Read(first, count, workspace);
    grid_.ForEachPiece(first, count, [&](const Piece& piece) {
      const std::size_t index = piece.first_scale - extents.first_scale;
      Raise(by_sign ? kPositive : values.Magnitude(), values, piece, &extents.highs[index]);
      if (by_sign) Raise(kNegated, values, piece, &extents.lows[index]);
    });
  });
}

void ScaleFinder::Store(Extents& extents, Workspace& workspace) const {
  const Loops& loops = *kernels_.loops;
  const block_scale::Params& params = scheme_.params;
  float* const scales = workspace.factors;
  ForEachRun(0, extents.highs.size(), [&](std::size_t first, std::size_t count) {
    std::int32_t* highs = &extents.highs[first];
    const std::int32_t* lows = extents.lows.empty() ? nullptr : &extents.lows[first];
    if (params.is_power_of_two) {
      loops.power_of_two(params, highs, count, scales);
    } else {
      loops.ratio(params, highs, lows, count, scales);
      narrower_.Apply(scales, count, workspace);
      if (lows != nullptr) RaiseEach(highs, lows, count);
      loops.proportional(params, highs, count, scales);
    }
    CastRun(*encode_, scales, 0, tensor_.scales, extents.first_scale + first, count);
    if (scheme_.zero_point != nullptr)
      StoreZeroPoints(lows, extents.first_scale + first, count, workspace);
  });
}

void ScaleFinder::StoreZeroPoints(const std::int32_t* lows, std::size_t first, std::size_t count,
                                  Workspace& workspace) const {
  const Format& element = scheme_.ElementFormat();
  if (lows == nullptr) {
    std::fill_n(workspace.wide, count, MiddleZeroPoint(element));
  } else {
    CastRun(*decode_, tensor_.scales, first, workspace.factors, 0, count);
    for (std::size_t i = 0; i < count; ++i) {
      const float step = block_scale::Step(scheme_.params, workspace.factors[i]);
      workspace.wide[i] = MinMaxZeroPoint(element, step, std::bit_cast<float>(lows[i]));
    }
  }
  CastRun(*encode_zero_points_, workspace.wide, 0, tensor_.zero_points, first, count);
}

}  // namespace dtypekit::internal
