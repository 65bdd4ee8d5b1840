#include "quantize/decoder.hpp"

#include <bit>

namespace dtypekit::internal {
namespace {

block_scale::Params ForSteps(block_scale::Params params) {
  params.reciprocal_of = 0;
  return params;
}

}  // namespace

Decoder::Decoder(const QuantizedTensor& tensor, const Scheme& scheme, Casts& casts)
    : tensor_(tensor),
      scheme_(scheme),
      grid_(tensor),
      steps_(tensor, grid_, scheme, ForSteps(scheme.params), false, casts),
      elements_(casts.Get(tensor.dtype, DType::kFloat32, tensor.storage)) {
  if (scheme.zero_point != nullptr && scheme.ElementFormat().width_bits > 16)
    wide_elements_ = casts.Get(tensor.dtype, DType::kInt64);
}

void Decoder::Decode(const std::uint8_t* codes, std::size_t begin, std::size_t count,
                     std::uint8_t* dst, Workspace& workspace, CellBuffers& buffers) const {
  const Format& element = scheme_.ElementFormat();
  Cells cells = steps_.Read(begin, count, buffers);
  if (element.IsInt() && element.width_bits == 8 && kernels().shortcuts != nullptr &&
      !block_scale::MayOverflow(steps_.params(), std::bit_cast<float>(cells.range.largest))) {
    const std::size_t whole = count / kMaxStep * kMaxStep;
    kernels().shortcuts->rescale_bytes[element.is_signed ? 1 : 0](codes, cells, whole, dst);
    if (whole == count) return;
    codes += whole;
    dst += whole * sizeof(float);
    count -= whole;
    cells = cells.From(whole);
  }
  if (wide_elements_ != nullptr) {
    CastRun(*wide_elements_, codes, 0, workspace.wide, 0, count);
    for (std::size_t i = 0; i < count; ++i)
      workspace.values[i] =
          static_cast<float>(workspace.wide[i] - WideZeroPoint(element, cells, i));
    cells.zero_points = nullptr;
  } else {
    CastRun(*elements_, codes, 0, workspace.values, 0, count);
  }
  kernels().loops->rescale(steps_.params(), workspace.values, cells, count, dst);
}

}  // namespace dtypekit::internal
