// Chooses the kernels that quantize and dequantize a tensor.
#include <bit>

#include "cuda/jobs.hpp"
#include "cuda/quantize_kernels.hpp"
#include "cuda/scale_classes.hpp"
#include "quantize/gpu.hpp"

namespace dtypekit::gpu {
namespace {

using internal::GpuTensor;
using internal::GpuValues;
using internal::Scheme;

template <class... Classes>
DType FindClass(TypeList<Classes...> /*list*/, const Format& format) {
  DType found = DType::kUndefined;
  ((found = Traits<Classes>::kFormat == format ? kDTypeOf<Classes> : found), ...);
  return found;
}

Tensor Describe(const GpuTensor& described) {
  const QuantizedTensor& tensor = *described.tensor;
  const Scheme& scheme = *described.scheme;
  Tensor t;
  t.data = static_cast<std::uint8_t*>(tensor.data);
  t.scales = static_cast<std::uint8_t*>(tensor.scales);
  t.zero_points = static_cast<std::uint8_t*>(tensor.zero_points);
  t.tensor_scale = tensor.gpu_tensor_scale;
  t.element = scheme.ElementFormat();
  t.scale = scheme.ScaleFormat();
  t.element_bits = internal::StorageBits(scheme.element->layout, tensor.storage);
  if (scheme.zero_point != nullptr) {
    t.zero_point = scheme.zero_point->layout.part;
    t.zero_point_bits = internal::StorageBits(scheme.zero_point->layout, Storage::kPadded);
  }
  if (IsVectorizable(t.scales, t.scale.width_bits, 1))
    t.scale_class = FindClass(ScaleClasses(), t.scale);
  t.params = scheme.params;
  t.rule = scheme.tensor_rule;
  const internal::Grid& grid = described.grid;
  t.grid.rank = grid.Rank();
  t.grid.axes[1].extent = Divisor(1);
  for (int i = 0; i < grid.Rank(); ++i) {
    t.grid.axes[i] = {Divisor(grid.Size(i)), Divisor(grid.Extent(i)), grid.ScaleStride(i)};
  }
  return t;
}

// Whether the values of each whole group have one scale.
bool GroupsShareScales(const ScaleGrid& grid, int group) {
  const ScaleGrid::Axis& row = grid.axes[0];
  return row.extent.value % group == 0 && (grid.rank == 1 || row.size.value % group == 0);
}

bool StartsNoise(const reference::Modes& modes, std::uint64_t first_index, int group) {
  return modes.rounding != Rounding::kStochastic || first_index % group == 0;
}

// Each pass gives whole groups to a vector kernel, if one can take them, and the rest to a scalar
// one.
class Quantizer {
 public:
  Quantizer(Queue& queue, const GpuValues& src, std::uint64_t count) : queue_(queue) {
    a_.src = static_cast<const std::uint8_t*>(src.data);
    a_.from = src.format;
    a_.end = count;
    if (src.quantized.tensor != nullptr) a_.quantized = Describe(src.quantized);
    const int bits = a_.from.width_bits;
    if (bits != 16 && bits != 32) return;
    const std::optional<Reader> reader = PlanReader(a_.from);
    if (!reader || !IsVectorizable(a_.src, bits, kQuantizeGroup)) return;
    a_.reader = *reader;
    kernels_ = VectorQuantizeKernels(bits);
  }

  // Before Run.
  void FindMaxMagnitude(float* result) {
    ScalarQuantizeArgs a = a_;
    a.extents.highs = reinterpret_cast<std::int32_t*>(result);
    a.skips_nonfinite = true;
    queue_.Fill(result, 0, sizeof *result);
    FindExtents(a);
  }

  void Run(const Tensor& dst, const Scheme& scheme, const QuantizeOptions& options,
           std::uint64_t* lost_nan, QuantizeReport* report) {
    a_.dst = dst;
    a_.num_scales = scheme.sizes.num_scales;
    a_.is_min_max = scheme.rule == ScaleRule::kMinMax;
    a_.ratio_precision = scheme.ratio_precision;
    a_.quotient_precision = scheme.quotient_precision;
    a_.modes = {scheme.rounding, scheme.overflow};
    a_.seed = options.seed;
    a_.first_index = options.first_index;
    a_.lost_nan = lost_nan;
    a_.report = report;
    const std::optional<Writer> writer = PlanWriter(dst.element, a_.modes);
    const bool writes_groups = ReadsGroups(a_) && writer && report == nullptr &&
                               dst.element_bits <= 8 &&
                               IsVectorizable(dst.data, dst.element_bits, kQuantizeGroup) &&
                               StartsNoise(a_.modes, a_.first_index, kQuantizeGroup);
    if (writes_groups) a_.writer = *writer;
    if (scheme.rule != ScaleRule::kGiven) {
      if (writes_groups && TryOnePass()) return;
      StoreScales();
    }
    ScalarQuantizeArgs a = a_;
    if (writes_groups) a.begin = ByGroups(kernels_->encode, a, BlocksFor);
    queue_.Launch(ScalarEncodeKernel(),
                  FewBlocksFor(a.end - a.begin, kThreads * ValuesPerThread(dst.element_bits)), a);
  }

 private:
  bool ReadsGroups(const QuantizeArgs& a) const {
    return kernels_ && GroupsShareScales(a.dst.grid, kQuantizeGroup);
  }

  // Returns how many values the kernel takes.
  std::uint64_t ByGroups(Kernel<QuantizeArgs> kernel, const QuantizeArgs& a,
                         decltype(&BlocksFor) blocks_for) {
    const std::uint64_t num_groups = a.end / kQuantizeGroup;
    queue_.Launch(kernel, blocks_for(num_groups, QuantizeShape(a.from.width_bits).Tile()), a);
    return num_groups * kQuantizeGroup;
  }

  bool TryOnePass() {
    const ScaleGrid& grid = a_.dst.grid;
    const std::uint64_t length = grid.axes[0].extent.value;
    if (a_.end == 0 || a_.end % kQuantizeGroup != 0 || grid.rank > 2) return false;
    if (grid.rank == 1 && a_.end % length == 0 && std::has_single_bit(length) &&
        length <= kWarp * kQuantizeGroup) {
      ByGroups(Choose<QuantizeArgs>(FusedSmallBlocks(), kernels_->small_blocks, a_), a_, BlocksFor);
      return true;
    }
    // A block should keep a warp busy, and still be in the cache when it is read again.
    constexpr std::uint64_t kMaxGroups = 4096;
    const std::uint64_t num_groups = length / kQuantizeGroup * grid.axes[1].extent.value;
    if (num_groups < kWarp / 2 || num_groups > kMaxGroups) return false;
    a_.blocks_per_row = Divisor(DivideUp(grid.axes[0].size.value, length));
    const auto num_threads = std::min<int>(kThreads, DivideUp(num_groups, 2 * kWarp) * kWarp);
    queue_.Launch<QuantizeArgs>(
        Choose<QuantizeArgs>(FusedLargeBlocks(), kernels_->large_blocks, a_), a_.num_scales, a_,
        num_threads);
    return true;
  }

  void FindExtents(ScalarQuantizeArgs a) {
    if (ReadsGroups(a)) a.begin = ByGroups(kernels_->find_extents, a, FewBlocksFor);
    queue_.Launch(ScalarExtentsKernel(), FewBlocksFor(a.end - a.begin, kThreads), a);
  }

  void StoreScales() {
    if (a_.num_scales == 0) return;
    const auto zeros = [&](void* memory) {
      if (memory == nullptr) memory = queue_.Scratch<std::int32_t>(a_.num_scales);
      queue_.Fill(memory, 0, a_.num_scales * sizeof(std::int32_t));
      return static_cast<std::int32_t*>(memory);
    };
    // Scales that are as wide as extents can take their place.
    a_.extents.highs = zeros(a_.dst.scale_class == DType::kFloat32 ? a_.dst.scales : nullptr);
    if (a_.is_min_max) a_.extents.lows = zeros(nullptr);
    FindExtents(a_);
    queue_.Launch<QuantizeArgs>(StoreScalesKernel(), BlocksFor(a_.num_scales, kThreads), a_);
  }

  Queue& queue_;
  ScalarQuantizeArgs a_;
  std::optional<QuantizeKernels> kernels_;  // if they can read the source
};

}  // namespace

std::uint64_t Quantize(Queue& queue, const internal::QuantizeJob& job) {
  const Scheme& scheme = *job.dst.scheme;
  const QuantizeOptions& options = *job.options;
  Tensor dst = Describe(job.dst);
  const bool is_set = dst.tensor_scale != nullptr && job.dst.tensor->gpu_tensor_scale_is_set;
  const bool sets_tensor_scale =
      scheme.has_tensor_scale && scheme.rule != ScaleRule::kGiven && !is_set;
  const bool fetches_tensor_scale =
      sets_tensor_scale && dst.tensor_scale == nullptr && options.tensor_scale == 0;
  if (fetches_tensor_scale) queue.RefuseCapture("set tensor_scale or gpu_tensor_scale");
  if (job.report != nullptr) queue.RefuseCapture("ask for no report");
  if (job.forbids_lost_nan)
    queue.RefuseCapture("it looks for a NaN unless the overflow mode is saturate");

  Quantizer quantizer(queue, job.src, scheme.sizes.num_elements);
  if (fetches_tensor_scale) dst.tensor_scale = queue.Scratch<float>();
  if (sets_tensor_scale && dst.tensor_scale == nullptr) {
    SetTensorScale(dst.rule, *job.tensor_scale = options.tensor_scale, dst.params);
  } else if (sets_tensor_scale) {
    if (options.tensor_scale == 0) quantizer.FindMaxMagnitude(dst.tensor_scale);
    queue.Launch(TensorScaleKernel(), 1, {dst.tensor_scale, options.tensor_scale, dst.rule}, 1);
  }

  auto* const lost_nan = job.forbids_lost_nan ? queue.Scratch<std::uint64_t>() : nullptr;
  auto* const report = job.report != nullptr ? queue.Scratch<QuantizeReport>() : nullptr;
  if (lost_nan != nullptr) queue.Fill(lost_nan, 0xFF, sizeof *lost_nan);
  if (report != nullptr) queue.Fill(report, 0, sizeof *report);
  quantizer.Run(dst, scheme, options, lost_nan, report);

  if (fetches_tensor_scale) *job.tensor_scale = queue.Fetch(dst.tensor_scale);
  if (report != nullptr) {
    *job.report = queue.Fetch(report);
    job.report->num_values = scheme.sizes.num_elements;
  }
  return lost_nan != nullptr ? queue.Fetch(lost_nan) : kNoIndex;
}

void MaxMagnitude(Queue& queue, const GpuValues& values, std::uint64_t count, float* result) {
  const bool waits = Locate(result).side != internal::Memory::Side::kGpu;
  if (waits) queue.RefuseCapture("put the result in the GPU's memory");
  float* const on_gpu = waits ? queue.Scratch<float>() : result;
  Quantizer(queue, values, count).FindMaxMagnitude(on_gpu);
  if (waits) *result = queue.Fetch(on_gpu);
}

void Dequantize(Queue& queue, const internal::DequantizeJob& job) {
  const internal::Request& encode = *job.encode;
  DequantizeArgs a{.src = Describe(job.src),
                   .end = job.src.scheme->sizes.num_elements,
                   .dst = static_cast<std::uint8_t*>(job.dst),
                   .to = encode.to.part,
                   .num_parts = encode.to.num_parts,
                   .modes = {encode.rounding, encode.overflow},
                   .writer = {},
                   .seed = job.seed,
                   .first_index = job.first_index};
  const int bits = a.to.width_bits;
  const std::optional<Writer> writer = PlanWriter(a.to, a.modes);
  if (writer && bits >= 16 && a.num_parts == 1 && a.src.element_bits <= 8) {
    const Shape shape = CastShape(8, bits);
    if (GroupsShareScales(a.src.grid, shape.group) && IsVectorizable(a.dst, bits, shape.group) &&
        IsVectorizable(a.src.data, a.src.element_bits, shape.group) &&
        StartsNoise(a.modes, a.first_index, shape.group)) {
      const std::uint64_t num_groups = a.end / shape.group;
      a.writer = *writer;
      queue.Launch(Choose(FusedDequantizers(), VectorDequantizeKernel(bits), a),
                   FewBlocksFor(num_groups, shape.Tile()), a);
      a.begin = num_groups * shape.group;
    }
  }
  queue.Launch(ScalarDequantizeKernel(),
               FewBlocksFor(a.end - a.begin, kThreads * ValuesPerThread(bits)), a);
}

}  // namespace dtypekit::gpu
