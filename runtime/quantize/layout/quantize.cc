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
  // Under min_error, the format's own rule if that is another. The better of the two counts.
  const Fitter* rival = nullptr;
  Importance importance = {};
  std::array<const Program*, kMaxOperands> narrow{};  // from float32 to each wide operand
  float scale_bias = 0;
  Ties ties = Ties::kEven;
  // A whole batch, at the start of the tensor.
  Stretch shape = {};

  std::size_t BlockLength() const { return context.geometry.Scale().per; }
  // A search must not count the padding of a short last block, which therefore weighs nothing.
  bool IsWeighted() const {
    const bool is_ragged = context.geometry.columns % BlockLength() != 0;
    return importance.IsGiven() || (is_ragged && fitter.rule() == ScaleRule::kMinError);
  }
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
// finite, or of a block that would not decode so, or kNoIndex.
class BatchEncoder {
 public:
  BatchEncoder(const Job& job, Workspace& workspace)
      : job_(job),
        fitter_(job.fitter),
        workspace_(workspace),
        max_blocks_(job.shape.num_rows * job.shape.stride / job.BlockLength()),
        batch_(fitter_.kernels(), job.BlockLength(), max_blocks_, job.IsWeighted()),
        writer_(job.context, job.shape.num_rows * job.shape.stride),
        outer_(max_blocks_) {
    if (job.rival != nullptr) rival_.emplace(max_blocks_);
  }

  // Adds the scales that the format's own rule starts from.
  std::uint64_t AddUpScales(std::size_t begin, double& sum) {
    if (const std::uint64_t failed = Read(begin); failed != kNoIndex) return failed;
    (rival_ ? *job_.rival : fitter_).Start(batch_);
    sum = std::accumulate(batch_.fits.scales, batch_.fits.scales + blocks_.count, sum);
    return kNoIndex;
  }

  std::uint64_t Encode(std::size_t begin, QuantizeReport* report) {
    if (const std::uint64_t failed = Read(begin); failed != kNoIndex) return failed;
    const Choices& choices = batch_.choices;
    if (fitter_.rule() == ScaleRule::kMinError) batch_.Normalize();
    if (const auto block =
            fitter_.Choose(batch_, blocks_, job_.scale_bias, rival_.has_value(), choices, outer_)) {
      return IndexOf(begin, *block * job_.BlockLength());
    }
    if (rival_) TakeWhereBetter(*rival_);
    float* const reciprocals = choices.scales;
    fitter_.kernels().invert(reciprocals, choices.offsets, blocks_.count);
    fitter_.kernels().encode(fitter_.LevelsOf(0), job_.ties, batch_.spread_from, job_.BlockLength(),
                             blocks_.count, reciprocals, choices.offsets, writer_.CodesOf(0));
    if (report != nullptr) report->num_clipped += CountClipped(reciprocals);
    SetCodes(fitter_.scale(), choices.scale_levels, outer_.of_scale.data());
    SetCodes(fitter_.offset(), choices.offset_levels, outer_.of_offset.data());
    writer_.Store(stretch_);
    return kNoIndex;
  }

 private:
  // What Job::rival chooses.
  struct Rival {
    explicit Rival(std::size_t max_blocks) : other(max_blocks), outer(max_blocks) {}
    OtherChoices other;
    OuterScales outer;
  };

  // In the tensor, of value `i` of the batch that starts at `begin`.
  std::uint64_t IndexOf(std::size_t begin, std::size_t i) const {
    const std::size_t column = std::min(i % stretch_.stride, stretch_.num_columns - 1);
    return begin + (i / stretch_.stride * stretch_.num_columns) + column;
  }

  std::uint64_t Read(std::size_t begin) {
    stretch_ = job_.StretchAt(begin);
    const std::size_t block = job_.BlockLength();
    const std::size_t length = stretch_.num_columns;
    const std::size_t stride = stretch_.stride;
    blocks_ = {stretch_.num_rows * stride / block, stride / block, DivideUp(length, block)};
    const std::size_t filled = blocks_.filled * block;
    // Whole groups of whole vectors need no padding, and so no copy.
    const bool is_whole =
        length == stride && blocks_.count % kSheetLanes == 0 && block % kSheetLanes == 0;
    const float* const direct = is_whole ? job_.source.AsFloats() : nullptr;
    for (std::size_t row = 0; row < stretch_.num_rows; ++row) {
      if (direct == nullptr) {
        float* const values = batch_.values + (row * stride);
        job_.source.Copy(begin + (row * length), length, values, workspace_);
        // Copies of a value leave the range of its block as it is.
        std::fill(values + length, values + filled, values[length - 1]);
        std::fill(values + filled, values + stride, 0);
      }
      if (batch_.weights == nullptr) continue;
      float* const weights = batch_.weights + (row * stride);
      if (job_.importance.IsGiven()) {
        job_.importance.Read(begin + (row * length), length, weights);
      } else {
        std::fill_n(weights, length, 1);
      }
      std::fill(weights + length, weights + stride, 0);
    }
    if (batch_.Spread(direct != nullptr ? direct + begin : batch_.values, blocks_.count))
      return kNoIndex;
    std::size_t i = 0;
    while (std::isfinite(batch_.spread_from[i])) ++i;
    return IndexOf(begin, i);
  }

  // Blocks that share an outer scale are taken together.
  void TakeWhereBetter(Rival& rival) {
    const Choices& theirs = rival.other.choices();
    rival.other.Forget(batch_.sheet.num_blocks);
    if (job_.rival->Choose(batch_, blocks_, job_.scale_bias, true, theirs, rival.outer)) return;
    const std::size_t length = fitter_.BlocksPerOuterScale();
    // Normalizing has rounded the values. Within what that adds to an error, the rival wins, so
    // that what it stores exactly stays exact.
    const double noise = 0x1p-44 * static_cast<double>(job_.BlockLength());
    for (std::size_t first = 0; first < blocks_.count; first += length) {
      const std::size_t end = first + blocks_.FilledFrom(first, length);
      double gain = 0;
      for (std::size_t i = first; i < end; ++i) {
        const double norm = batch_.sheet.norms[i];
        const double unit = norm * norm * (batch_.weights != nullptr ? batch_.weight_norms[i] : 1);
        gain += (noise + batch_.choices.errors[i] - theirs.errors[i]) / unit;
      }
      if (gain <= 0) continue;
      for (std::size_t i = first; i < end; ++i) rival.other.CopyTo(batch_.choices, i);
      const auto take = [&](int operand, std::vector<float> OuterScales::* scales) {
        const Geometry& g = job_.context.geometry;
        if (operand == kNoOperand || g.layout->operands[operand].scale == kNoOperand) return;
        const std::size_t per = g.operands[g.layout->operands[operand].scale].per;
        std::copy_n(&(rival.outer.*scales)[first / per], DivideUp(end - first, per),
                    &(outer_.*scales)[first / per]);
      };
      take(fitter_.scale(), &OuterScales::of_scale);
      take(fitter_.offset(), &OuterScales::of_offset);
    }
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
      fitter_.kernels().encode(fitter_.LevelsOf(index), Ties::kEven, numbers, count, 1, &kOne,
                               &kZero, writer_.CodesOf(index));
    };
    set(operand, levels, blocks_.count);
    if (const int own = geometry.layout->operands[operand].scale; own != kNoOperand)
      set(own, outer, DivideUp(blocks_.count, geometry.operands[own].per));
  }

  std::uint64_t CountClipped(const float* reciprocals) const {
    std::uint64_t count = 0;
    for (std::size_t row = 0; row < stretch_.num_rows; ++row) {
      const std::size_t block = row * blocks_.stride;
      count += fitter_.kernels().count_clipped(
          fitter_.LevelsOf(0), batch_.spread_from + (row * stretch_.stride), job_.BlockLength(),
          stretch_.num_columns, reciprocals + block, batch_.choices.offsets + block);
    }
    return count;
  }

  const Job& job_;
  const Fitter& fitter_;
  Workspace& workspace_;
  std::size_t max_blocks_;
  Batch batch_;
  LayoutWriter writer_;
  OuterScales outer_;
  std::optional<Rival> rival_;
  Stretch stretch_{};
  BlockRows blocks_;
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

  Fitter fitter(context, source.dtype());
  Job job{source, context, fitter};
  status = Importance::Of(options, geometry.num_values, geometry.last_size, &job.importance);
  if (status != Status::kSuccess) return status;
  const ScaleRule own_rule = job.importance.IsGiven() ? ScaleRule::kMinError : dst.format->encoder;
  status =
      fitter.SetRule(options.scale_rule == ScaleRule::kDefault ? own_rule : options.scale_rule);
  if (status != Status::kSuccess) return status;
  // As in ggml. A 16-bit source has many ties, and which way they go shows in a model's perplexity.
  if (fitter.rule() == ScaleRule::kExtreme && options.rounding == Rounding::kDefault)
    job.ties = Ties::kUp;
  std::optional<Fitter> rival;
  if (fitter.rule() == ScaleRule::kMinError && dst.format->encoder != ScaleRule::kMinError &&
      rival.emplace(context, source.dtype()).SetRule(dst.format->encoder) == Status::kSuccess) {
    job.rival = &*rival;
  }
  for (int i = 0; i < geometry.layout->num_operands; ++i) {
    const DType wide = geometry.operands[i].wide_dtype;
    if (wide != DType::kUndefined) job.narrow[i] = casts.Get(DType::kFloat32, wide);
  }
  if (casts.status() != Status::kSuccess) return casts.status();

  if (report != nullptr) *report = {};
  const std::uint64_t failed = Run(job, casts.options(), report);
  if (failed == kNoIndex) return Status::kSuccess;
  float value = 0;
  source.Copy(failed, 1, &value, *Workspace::Make());
  if (std::isfinite(value)) {
    return Fail(Status::kOutOfRange,
                "cannot quantize to {}: under each of its scales, the block at index {} would "
                "decode as infinite",
                name, failed);
  }
  return Fail(Status::kOutOfRange,
              "cannot quantize to {}, which holds only finite values: the one at index {} is "
              "infinite or NaN as a float32",
              name, failed);
}

}  // namespace dtypekit::internal
