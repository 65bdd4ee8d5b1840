// Quantizes and dequantizes any tensor, a value at a time, with the scalar reference.
#include "cuda/kernels/scales.cuh"

namespace dtypekit::gpu {
namespace {

// Calls body(index, writer) for this thread's values, of which it gets whole bytes.
template <class Body>
DTK_DEVICE void ForEachValue(std::uint64_t begin, std::uint64_t end, std::uint8_t* dst, int width,
                             const Body& body) {
  const int share = ValuesPerThread(width);
  ForEachIndex(DivideUp(end - begin, share), [&](std::uint64_t i) {
    const std::uint64_t first = begin + (i * share);
    CodeWriter writer(dst, width);
#pragma unroll 1
    for (std::uint64_t k = first; k < Min(first + share, end); ++k) body(k, writer);
  });
}

DTK_DEVICE float Restore(const Tensor& t, const Params& p, const Cell& cell, std::uint64_t code) {
  const float element = t.element.IsInt()
                            ? static_cast<float>(IntegerOf(code, t.element) - cell.zero_point)
                            : ToFloat32(code, t.element);
  return block_scale::Product(p, element, block_scale::Step(p, cell.scale));
}

DTK_DEVICE float ValueAt(const Tensor& t, std::uint64_t index) {
  const std::uint64_t code = ReadCode(t.data, index * t.element_bits, t.element.width_bits);
  return Restore(t, ParamsOf(t), LoadCell(t, index), code);
}

DTK_DEVICE float ValueAt(const ScalarQuantizeArgs& a, std::uint64_t index) {
  if (a.quantized.data != nullptr) return ValueAt(a.quantized, index);
  return ToFloat32(ReadCode(a.src, index * a.from.width_bits, a.from.width_bits), a.from);
}

__global__ void __launch_bounds__(kThreads)
    FindExtents(const __grid_constant__ ScalarQuantizeArgs a) {
  ExtentCollector collector(a.extents);
  ForEachIndex(a.end - a.begin, [&](std::uint64_t i) {
    collector.Add(ScaleIndex(a.dst.grid, a.begin + i), ExtentOf(a, ValueAt(a, a.begin + i)));
  });
  collector.Finish();
}

__global__ void __launch_bounds__(kThreads) StoreScales(const __grid_constant__ QuantizeArgs a) {
  const Params p = ParamsOf(a.dst);
  ForEachIndex(a.num_scales, [&](std::uint64_t i) {
    StoreCell(a, p, {a.extents.highs[i], a.is_min_max ? a.extents.lows[i] : 0}, i, true);
  });
}

DTK_DEVICE reference::Result ElementOf(const QuantizeArgs& a, const Cell& cell, float quotient,
                                       std::uint64_t index) {
  const reference::Modes modes = WithNoise(a.modes, a.seed, a.first_index + index);
  if (a.dst.zero_points == nullptr) return FromFloat32(quotient, a.dst.element, modes);
  constexpr Format kInt64 = kFormatOf<DType::kInt64>;
  const auto rounded = static_cast<std::int64_t>(FromFloat32(quotient, kInt64, modes).bits);
  return ByReference(internal::AddZeroPoint(rounded, cell.zero_point), kInt64, a.dst.element,
                     modes);
}

// The whole warp must call it.
DTK_DEVICE void AddUp(const QuantizeReport& own, QuantizeReport& total) {
  gpu::AddUp(own.num_clipped, &total.num_clipped);
  gpu::AddUp(own.num_zeroed, &total.num_zeroed);
  gpu::AddUp(own.num_nonfinite, &total.num_nonfinite);
  gpu::AddUp(own.sum_squares, &total.sum_squares);
  gpu::AddUp(own.sum_squared_errors, &total.sum_squared_errors);
  const double max_error = Reduce(own.max_error, Max<double>);
  if (threadIdx.x % kWarp == 0)
    atomicMax(ForAtomics(&total.max_error), SameBits<unsigned long long>(max_error));
}

__global__ void __launch_bounds__(kThreads) Encode(const __grid_constant__ ScalarQuantizeArgs a) {
  const Tensor& t = a.dst;
  const Params p = ParamsOf(t);
  QuantizeReport report;
  std::uint64_t lost_nan = kNoIndex;
  ForEachValue(a.begin, a.end, t.data, t.element_bits, [&](std::uint64_t i, CodeWriter& writer) {
    const Cell cell = LoadCell(t, i);
    const float value = ValueAt(a, i);
    const float quotient =
        Narrow(a.quotient_precision, Quotient(p, value, block_scale::Factor(p, cell.scale)));
    if (std::isnan(quotient)) lost_nan = Min(lost_nan, i);
    const reference::Result element = ElementOf(a, cell, quotient, i);
    writer.Put(element.bits, i * t.element_bits, i + 1 == a.end);
    if (a.report == nullptr) return;
    report.num_clipped += element.event == reference::Event::kClipped ? 1 : 0;
    internal::AddError(value, Restore(t, p, cell, element.bits), report);
  });
  if (a.lost_nan != nullptr) LowerTo(lost_nan, a.lost_nan);
  if (a.report != nullptr) AddUp(report, *a.report);
}

__global__ void __launch_bounds__(kThreads) Dequantize(const __grid_constant__ DequantizeArgs a) {
  const int bits = a.to.width_bits;
  ForEachValue(a.begin, a.end, a.dst, bits, [&](std::uint64_t i, CodeWriter& writer) {
    const reference::Modes modes = WithNoise(a.modes, a.seed, a.first_index + i);
    const std::uint64_t bit = i * bits * a.num_parts;
    writer.Put(FromFloat32(ValueAt(a.src, i), a.to, modes).bits, bit, i + 1 == a.end);
    if (a.num_parts == 2) writer.Put(0, bit + bits, false);
  });
}

__global__ void SetTensorScale(const __grid_constant__ TensorScaleArgs a) {
  *a.tensor_scale = a.given != 0 ? a.given : internal::TensorScale(a.rule, *a.tensor_scale);
}

__global__ void __launch_bounds__(kThreads) Upload(const __grid_constant__ UploadArgs a) {
  ForEachIndex(a.size_bytes, [&](std::uint64_t i) { a.dst[i] = a.bytes[i]; });
}

}  // namespace

Kernel<ScalarQuantizeArgs> ScalarExtentsKernel() { return FindExtents; }
Kernel<QuantizeArgs> StoreScalesKernel() { return StoreScales; }
Kernel<ScalarQuantizeArgs> ScalarEncodeKernel() { return Encode; }
Kernel<DequantizeArgs> ScalarDequantizeKernel() { return Dequantize; }
Kernel<TensorScaleArgs> TensorScaleKernel() { return SetTensorScale; }
Kernel<UploadArgs> UploadKernel() { return Upload; }

}  // namespace dtypekit::gpu
