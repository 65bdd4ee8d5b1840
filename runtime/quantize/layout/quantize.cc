// Encodes a batch of blocks at a time: read the values, choose the scales, round the elements with
// the scales as they are stored, and pack. Batches depend on the shape alone, never on the threads.
#include <cfloat>
#include <cmath>
#include <cstring>
#include <numeric>

#include "quantize/layout/calls.hpp"
#include "quantize/layout/fitter.hpp"
#include "quantize/layout/writer.hpp"

namespace dtypekit::internal {
namespace {

constexpr std::uint64_t kNoIndex = CastReport::kNoIndex;
constexpr std::size_t kBatchValues = 4096;

// What all threads of a call share.
struct Job {
  const Source& source;
  const LayoutContext& context;
  const Fitter& fitter;
  Importance importance = {};
  std::array<const Program*, kMaxOperands> narrow{};  // from float32 to each wide operand
  float scale_bias = 0;
  // A whole batch, at the start of the tensor.
  Stretch shape = {};

  std::size_t BlockLength() const { return context.geometry.Scale().per; }
  std::size_t BatchValues() const { return shape.num_rows * shape.num_columns; }

  void ChooseShape() {
    const Geometry& g = context.geometry;
    const std::size_t outer = BlockLength() * fitter.BlocksPerOuterScale();
    if (g.rows > 1 || g.HasPanels()) {
      const std::size_t stride = DivideUp(g.columns, outer) * outer;
      const std::size_t wanted = std::max(kBatchValues, kSheetLanes * BlockLength());
      shape = {0, std::min(std::bit_ceil(DivideUp(wanted, stride)), kPanelRows), 0, g.columns,
               stride};
      return;
    }
    std::size_t unit = kSheetLanes * BlockLength();
    for (int i = 0; i < g.layout->num_operands; ++i) {
      if (g.operands[i].values_per != 0)
        unit = std::lcm(unit, g.operands[i].values_per * context.compiled->codecs[i].unit_codes());
    }
    const std::size_t length = std::min(DivideUp(kBatchValues, unit) * unit, g.columns);
    shape = {0, 1, 0, length, DivideUp(length, outer) * outer};
  }

  // The batch that starts at the value `begin`.
  Stretch StretchAt(std::size_t begin) const {
    const Geometry& g = context.geometry;
    Stretch stretch = shape;
    stretch.first_row = begin / g.columns;
    stretch.first_column = begin % g.columns;
    stretch.num_rows = std::min(shape.num_rows, g.rows - stretch.first_row);
    stretch.num_columns = std::min(shape.num_columns, g.columns - stretch.first_column);
    if (stretch.num_rows == 1)
      stretch.stride = DivideUp(stretch.num_columns, BlockLength()) * BlockLength();
    return stretch;
  }
};

// One thread's part of a job. Where a function gives an index, it is that of a value that is not
// finite, or kNoIndex.
class BatchEncoder {
 public:
  BatchEncoder(const Job& job, Workspace& workspace)
      : job_(job),
        fitter_(job.fitter),
        workspace_(workspace),
        max_blocks_(job.shape.num_rows * job.shape.stride / job.BlockLength()),
        batch_(fitter_.kernels(), job.BlockLength(), max_blocks_, job.importance.IsGiven()),
        writer_(job.context, job.shape.num_rows * job.shape.stride),
        outer_scales_(max_blocks_ + kSheetLanes),
        outer_offsets_(max_blocks_ + kSheetLanes) {}

  // Adds the scales that the rule starts from.
  std::uint64_t AddUpScales(std::size_t begin, double& sum) {
    if (const std::uint64_t failed = Read(begin); failed != kNoIndex) return failed;
    fitter_.Start(batch_);
    sum = std::accumulate(batch_.fits.scales, batch_.fits.scales + num_blocks_, sum);
    return kNoIndex;
  }

  std::uint64_t Encode(std::size_t begin, QuantizeReport* report) {
    if (const std::uint64_t failed = Read(begin); failed != kNoIndex) return failed;
    fitter_.Choose(batch_, num_blocks_, job_.scale_bias, outer_scales_.data(),
                   outer_offsets_.data());
    const Choices& choices = batch_.choices;
    float* const reciprocals = choices.scales;
    float* const offsets = choices.offsets;
    for (std::size_t i = 0, count = num_blocks_; i < count; ++i) {
      const bool has_reciprocal = std::fabs(reciprocals[i]) >= FLT_MIN;
      reciprocals[i] = has_reciprocal ? 1 / reciprocals[i] : 0;
      offsets[i] = has_reciprocal ? offsets[i] : 0;
    }
    fitter_.kernels().encode(fitter_.LevelsOf(0), batch_.spread_from, job_.BlockLength(),
                             num_blocks_, reciprocals, choices.offsets, writer_.CodesOf(0));
    if (report != nullptr) report->num_clipped += CountClipped(reciprocals);
    SetCodes(fitter_.scale(), choices.scale_levels, outer_scales_.data());
    SetCodes(fitter_.offset(), choices.offset_levels, outer_offsets_.data());
    writer_.Store(stretch_);
    return kNoIndex;
  }

 private:
  std::uint64_t Read(std::size_t begin) {
    stretch_ = job_.StretchAt(begin);
    const std::size_t length = stretch_.num_columns;
    const std::size_t stride = stretch_.stride;
    num_blocks_ = stretch_.num_rows * stride / job_.BlockLength();
    // Whole groups of whole vectors need no padding, and so no copy.
    const bool is_whole =
        length == stride && num_blocks_ % kSheetLanes == 0 && job_.BlockLength() % kSheetLanes == 0;
    const float* const direct = is_whole ? job_.source.AsFloats() : nullptr;
    for (std::size_t row = 0; row < stretch_.num_rows; ++row) {
      if (direct == nullptr) {
        float* const values = batch_.values + (row * stride);
        job_.source.Copy(begin + (row * length), length, values, workspace_);
        std::fill(values + length, values + stride, 0);
      }
      if (batch_.weights == nullptr) continue;
      float* const weights = batch_.weights + (row * stride);
      job_.importance.Read(begin + (row * length), length, weights);
      std::fill(weights + length, weights + stride, 0);
    }
    if (batch_.Spread(direct != nullptr ? direct + begin : batch_.values, num_blocks_))
      return kNoIndex;
    std::size_t i = 0;
    while (std::isfinite(batch_.spread_from[i])) ++i;
    return begin + (i / stride * length) + (i % stride);
  }

  // Of the scale or the offset, and of its outer scale.
  void SetCodes(int operand, const float* levels, const float* outer) {
    if (operand == kNoOperand) return;
    const Geometry& geometry = job_.context.geometry;
    const auto set = [&](int index, const float* numbers, std::size_t count) {
      if (const Program* narrow = job_.narrow[index])
        return CastRun(*narrow, numbers, 0, writer_.CodesOf(index), 0, count);
      static constexpr float kOne = 1;
      static constexpr float kZero = 0;
      fitter_.kernels().encode(fitter_.LevelsOf(index), numbers, count, 1, &kOne, &kZero,
                               writer_.CodesOf(index));
    };
    set(operand, levels, num_blocks_);
    if (const int own = geometry.layout->operands[operand].scale; own != kNoOperand)
      set(own, outer, DivideUp(num_blocks_, geometry.operands[own].per));
  }

  // Values that lie further beyond the outermost levels than rounding would have moved them.
  std::uint64_t CountClipped(const float* reciprocals) const {
    const Levels& levels = fitter_.LevelsOf(0);
    const float* const top = std::ranges::find(levels.table, levels.highest);
    const float low = levels.lowest - ((levels.table[1] - levels.lowest) / 2);
    const float high = levels.highest + ((levels.highest - top[-1]) / 2);
    std::uint64_t count = 0;
    for (std::size_t row = 0; row < stretch_.num_rows; ++row) {
      for (std::size_t i = row * stretch_.stride, end = i + stretch_.num_columns; i < end;) {
        const std::size_t block = i / job_.BlockLength();
        for (const std::size_t stop = std::min(end, i + job_.BlockLength()); i < stop; ++i) {
          const float x =
              (batch_.spread_from[i] - batch_.choices.offsets[block]) * reciprocals[block];
          count += reciprocals[block] != 0 && (x < low || x > high) ? 1 : 0;
        }
      }
    }
    return count;
  }

  const Job& job_;
  const Fitter& fitter_;
  Workspace& workspace_;
  std::size_t max_blocks_;
  Batch batch_;
  LayoutWriter writer_;
  std::vector<float> outer_scales_;
  std::vector<float> outer_offsets_;
  Stretch stretch_{};
  std::size_t num_blocks_ = 0;
};

// A scale's own bias is the mean of all scales, as in bitsandbytes' double quantization.
std::uint64_t StoreScaleBias(int operand, const Tasks& tasks, const CastOptions& threads,
                             Job& job) {
  const Geometry& geometry = job.context.geometry;
  std::vector<double> sums(tasks.size());
  const std::uint64_t failed = tasks.Run(
      threads, [&](std::size_t task, std::size_t begin, std::size_t end, Workspace& workspace) {
        BatchEncoder encoder(job, workspace);
        const auto add = [&](std::size_t first, std::size_t /*count*/) {
          return encoder.AddUpScales(first, sums[task]);
        };
        return ForEachRun(begin, end, add, job.BatchValues());
      });
  const auto count = static_cast<double>(geometry.rows * geometry.Scale().per_row);
  float mean[kSheetLanes] = {
      static_cast<float>(std::accumulate(sums.begin(), sums.end(), 0.0) / std::max(count, 1.0))};
  if (geometry.layout->operands[job.fitter.scale()].subtracts_bias) mean[0] = -mean[0];
  job.fitter.kernels().round(job.fitter.LevelsOf(operand), mean, 1);
  CastRun(*job.narrow[operand], mean, 0, geometry.operands[operand].bytes, 0, 1);
  job.scale_bias = mean[0];
  return failed;
}

void StoreGroupsInOrder(const Geometry& geometry) {
  for (std::size_t column = 0; geometry.groups != nullptr && column < geometry.columns; ++column) {
    const auto group = static_cast<std::int32_t>(column / geometry.Scale().per);
    std::memcpy(geometry.groups + (sizeof group * column), &group, sizeof group);
  }
}

// Reads the stored values back.
void AddErrors(const Job& job, std::size_t begin, std::size_t end, Workspace& workspace,
               QuantizeReport& report) {
  LayoutReader reader(job.context, workspace);
  const Loops& loops = *KernelsFor(*job.context.catalog).loops;
  ForEachRun(begin, end, [&](std::size_t first, std::size_t count) {
    job.source.Copy(first, count, workspace.restored, workspace);
    reader.Read(first, count, AsBytes(workspace.values));
    loops.compare({AsBytes(workspace.restored), false}, workspace.values, count, report);
  });
}

std::uint64_t Run(Job& job, const CastOptions& threads, QuantizeReport* report) {
  const Geometry& geometry = job.context.geometry;
  StoreGroupsInOrder(geometry);
  if (geometry.num_values != 0) job.ChooseShape();
  const std::size_t unit = geometry.HasPanels() ? kPanelRows * geometry.columns : job.BatchValues();
  const Tasks tasks(0, geometry.num_values, std::max<std::size_t>(unit, 1));
  if (const int bias = geometry.layout->operands[job.fitter.scale()].bias; bias != kNoOperand) {
    if (const std::uint64_t failed = StoreScaleBias(bias, tasks, threads, job); failed != kNoIndex)
      return failed;
  }
  std::vector<QuantizeReport> reports(report == nullptr ? 0 : tasks.size());
  std::uint64_t failed = tasks.Run(
      threads, [&](std::size_t task, std::size_t begin, std::size_t end, Workspace& workspace) {
        BatchEncoder encoder(job, workspace);
        const auto encode = [&](std::size_t first, std::size_t /*count*/) {
          return encoder.Encode(first, report == nullptr ? nullptr : &reports[task]);
        };
        return ForEachRun(begin, end, encode, job.BatchValues());
      });
  if (failed != kNoIndex || report == nullptr) return failed;
  // Only now, since a reader looks a little past its own task's bytes.
  tasks.Run(threads,
            [&](std::size_t task, std::size_t begin, std::size_t end, Workspace& workspace) {
              AddErrors(job, begin, end, workspace, reports[task]);
              return kNoIndex;
            });
  for (const QuantizeReport& part : reports) *report += part;
  return kNoIndex;
}

Status CheckModes(const char* name, const QuantizeOptions& options) {
  const bool is_nearest =
      options.rounding == Rounding::kDefault || options.rounding == Rounding::kNearestEven;
  const bool saturates =
      options.overflow == Overflow::kDefault || options.overflow == Overflow::kSaturate;
  if (is_nearest && saturates && options.tensor_scale == 0 && !options.multiply_by_reciprocal &&
      options.precision == DType::kUndefined) {
    return CheckOptions(options);
  }
  return Refuse(
      "{} rounds to nearest and saturates; leave rounding, overflow, precision, tensor_scale and "
      "multiply_by_reciprocal unset",
      name);
}

}  // namespace

Status QuantizeLayout(const Source& source, std::span<const Buffer> read,
                      const QuantizedTensor& dst, const QuantizeOptions& options, Casts& casts,
                      QuantizeReport* report) {
  LayoutContext context;
  const Geometry& geometry = context.geometry;
  const char* const name = dst.format->name;
  Status status = CheckModes(name, options);
  if (status == Status::kSuccess) status = Measure(dst, &context.geometry);
  if (status == Status::kSuccess) status = context.Prepare(casts);
  if (status == Status::kSuccess)
    status = CheckBuffers(read, geometry.Buffers(dst), options.stream);
  if (status != Status::kSuccess) return status;

  Fitter fitter(context);
  Job job{source, context, fitter};
  status = Importance::Of(options, geometry.num_values, geometry.last_size, &job.importance);
  if (status != Status::kSuccess) return status;
  const ScaleRule own_rule = job.importance.IsGiven() ? ScaleRule::kMinError : dst.format->encoder;
  status =
      fitter.SetRule(options.scale_rule == ScaleRule::kDefault ? own_rule : options.scale_rule);
  if (status != Status::kSuccess) return status;
  for (int i = 0; i < geometry.layout->num_operands; ++i) {
    const DType wide = geometry.operands[i].wide_dtype;
    if (wide != DType::kUndefined) job.narrow[i] = casts.Get(DType::kFloat32, wide);
  }
  if (casts.status() != Status::kSuccess) return casts.status();

  if (report != nullptr) *report = {};
  const std::uint64_t failed = Run(job, casts.options(), report);
  if (failed == kNoIndex) return Status::kSuccess;
  return Fail(Status::kOutOfRange,
              "cannot quantize to {}, which holds only finite values: the one at index {} is "
              "infinite or NaN as a float32",
              name, failed);
}

}  // namespace dtypekit::internal
