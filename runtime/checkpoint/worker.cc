#include "checkpoint/worker.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "checkpoint/statistics.hpp"
#include "common/exception.hpp"
#include "dtypekit/scalars/traits.hpp"
#include "dtypekit/value_limits.hpp"

namespace dtypekit::checkpoint {
namespace {

// Values in memory, and where in their weight they belong.
struct Source {
  const Task& task;
  const std::byte* data;
  DType dtype;
  std::uint64_t count;
  std::uint64_t first_element;
  // If not 0, they are a matrix of this many columns that is yet to be transposed.
  std::uint64_t columns_to_transpose = 0;

  // A cast starts on a whole byte, and 8 values fill whole bytes.
  double At(std::uint64_t i) const {
    double group[8];
    Check(Cast(data + BytesOf(dtype, i - i % 8), dtype, group, DType::kFloat64, i % 8 + 1));
    return group[i % 8];
  }

  template <typename Predicate>
  std::uint64_t Find(const Predicate& predicate) const {
    std::uint64_t i = 0;
    while (i < count && !predicate(At(i))) ++i;
    return i;
  }

  [[noreturn]] void Refuse(std::uint64_t i, std::string_view problem) const {
    const Weight& weight = *task.weight;
    OutOfRange refusal{weight.name, Shape(weight.shape.size()), {}, {}};
    const std::uint64_t width = columns_to_transpose;
    std::uint64_t rest = first_element + (width == 0 ? i : i % width * task.columns + i / width);
    for (std::size_t axis = weight.shape.size(); axis-- > 0; rest /= weight.shape[axis]) {
      refusal.index[axis] = rest % weight.shape[axis];
    }
    refusal.value =
        WidthBits(dtype) > 32 ? fmt::to_string(At(i)) : fmt::to_string(static_cast<float>(At(i)));
    refusal.message =
        fmt::format("{}: tensor {}: the value at {} is {}, {}", weight.data->file->Name(),
                    Quoted(weight.name), ShapeText(refusal.index), refusal.value, problem);
    throw refusal;
  }
};

std::string RangeProblem(DType dtype) {
  const ValueLimits limits = LimitsOf(InfoOf(dtype)->layout.part);
  return fmt::format(
      "which {} cannot hold ({:g} to {:g}). --overflow saturate brings such values into the range.",
      NameOf(dtype), limits.lowest, limits.max);
}

void CastValues(const Source& source, const Options& options, std::byte* out,
                QuantizeReport* report) {
  const Task& task = source.task;
  const std::optional<Coding>& coding = task.weight->coding;
  CastOptions modes;
  // On the way to a preset, the user's rounding is for the last step.
  if (task.preset == nullptr) modes.rounding = options.rounding;
  modes.overflow = options.overflow;
  modes.seed = options.seed;
  modes.first_index = task.first_index + source.first_element;
  CastReport events;
  const auto cast = [&](CastReport* counts) {
    return Cast(source.data, source.dtype, out, task.dtype, source.count, modes, counts);
  };
  // Counting takes a pass of its own, and a cast that has not failed kError has clipped nothing.
  const Status status = cast(options.overflow == Overflow::kError ? nullptr : &events);
  if (status == Status::kOutOfRange && cast(&events) == status) {
    source.Refuse(events.error_index, RangeProblem(task.dtype));
  }
  Check(status);
  if (report == nullptr || (!coding && CanCastLosslessly(source.dtype, task.dtype))) return;

  QuantizeReport part = MeasureError(source.data, source.dtype, out, task.dtype, source.count);
  part.num_clipped = events.num_clipped + events.num_unrepresentable;
  *report += part;
  // These codes have no infinity, so this one is a product that float32 could not hold.
  if (coding && part.num_nonfinite > 0 && options.overflow == Overflow::kError &&
      !InfoOf(coding->element)->layout.part.has_infinity &&
      RangeOf(source.data, source.dtype, source.count).num_infinities > 0) {
    source.Refuse(source.Find([](double value) { return std::isinf(value); }),
                  "since its scale is too large for float32. --overflow nonfinite allows that.");
  }
}

// `rows` by `columns` values, into the first `rows` places of rows that are `stride` apart.
void Transpose(const std::byte* in, DType dtype, std::int64_t rows, std::int64_t columns,
               std::byte* out, std::int64_t stride) {
  const std::int64_t sizes[] = {columns, rows};
  TensorView from;
  TensorView to;
  Check(MakeTensorView(in, dtype, 2, sizes, &from));
  Check(MakeTensorView(out, dtype, 2, sizes, &to));
  from.strides[0] = 1;
  from.strides[1] = columns;
  to.strides[0] = stride;
  to.strides[1] = 1;
  Check(Cast(from, to));
}

// Whether a value rounded up past the largest float32. Our own report holds it there, but other
// libraries make it infinite.
bool OverflowsInLoaders(const QuantizedTensor& tensor, const QuantizeReport& report) {
  // Rounding less than doubles a block's largest value.
  if (report.sum_squares < 0x1p254) return false;
  std::vector<float> values(report.num_values);
  Check(Dequantize(tensor, values.data(), DType::kFloat32, {.overflow = Overflow::kNonfinite}));
  return std::ranges::any_of(values, [](float value) { return std::isinf(value); });
}

}  // namespace

void RefuseIfWipedOut(const Task& task, const Options& options, const QuantizeReport& so_far) {
  if (task.preset != nullptr || WidthBits(task.dtype) > 8 || options.overflow != Overflow::kError)
    return;
  const std::uint64_t count = task.weight->NumElements();
  // Zeroing does no harm to a tensor whose few large values carry it.
  if (so_far.num_values == count && so_far.num_zeroed > count / 2 && so_far.SnrDb() < 6) {
    throw Error(
        "{}: {} would turn {}% of the values into 0.\nThe formats with scales are {}. --overflow "
        "saturate casts without.",
        task.weight->data->Place(), NameOf(task.dtype), 100 * so_far.num_zeroed / count,
        PresetNames());
  }
}

Piece::Piece(const Task& of, std::uint64_t index)
    : task(of),
      matrix(index / of.PiecesPerMatrix()),
      first_row(index % of.PiecesPerMatrix() * of.piece_rows),
      rows(std::min(of.piece_rows, of.rows - first_row)) {}

std::uint64_t Worker::MemoryBytes(const Task& task) {
  // The source as up to 8 bytes, or as codes, scales and float32; the values; codes and scales.
  return task.PieceElements() * (8 + DivideUp(WidthBits(task.dtype), 8) + 2);
}

const std::byte* Worker::Load(const Piece& piece, const Options& options, QuantizeReport* report) {
  const Task& task = piece.task;
  const Weight& weight = *task.weight;
  Source source{task, nullptr, weight.data->dtype, piece.NumElements(), piece.FirstElement()};
  if (!weight.coding) {
    std::byte* const stored = stored_.Get(BytesOf(source.dtype, source.count));
    weight.data->Read(source.first_element, source.count, stored);
    if (source.dtype == task.dtype) return stored;
    source.data = stored;
  } else {
    // The coding of one scale to a tensor has rows of one value, and a preset has the real ones.
    const std::uint64_t columns = weight.coding->columns;
    const std::uint64_t ratio = task.columns / columns;
    source.dtype = DType::kFloat32;
    source.data = decoder_.Decode(
        weight, {piece.matrix, piece.first_row * ratio, piece.rows * ratio, 0, columns});
  }
  std::byte* const values = values_.Get(BytesOf(task.dtype, source.count));
  CastValues(source, options, values, report);
  return values;
}

const std::byte* Worker::LoadTransposed(const Piece& piece, const Options& options,
                                        QuantizeReport& report) {
  const Task& task = piece.task;
  std::byte* const values = values_.Get(BytesOf(task.dtype, piece.NumElements()));
  // The piece's rows are the stored columns. Whole cache lines go to each where they can.
  const std::uint64_t step =
      std::bit_floor(std::max<std::uint64_t>(kPieceElements / piece.rows, 1));
  for (std::uint64_t first = 0; first < task.columns; first += step) {
    const Window window = {piece.matrix, first, std::min(step, task.columns - first),
                           piece.first_row, piece.rows};
    const std::uint64_t count = window.rows * window.columns;
    std::byte* const tile = stored_.Get(BytesOf(task.dtype, count));
    CastValues({task, decoder_.Decode(*task.weight, window), DType::kFloat32, count,
                piece.FirstElement() + first, window.columns},
               options, tile, &report);
    Transpose(tile, task.dtype, window.rows, window.columns, values + BytesOf(task.dtype, first),
              task.columns);
  }
  return values;
}

QuantizeReport Worker::Encode(const Piece& piece, const Options& options, const std::byte* values,
                              float max_magnitude, const Sink& sink) {
  const Task& task = piece.task;
  const Preset& preset = *task.preset;
  QuantizedTensor tensor;
  tensor.dtype = preset.element;
  tensor.scale_dtype = preset.scale != DType::kUndefined ? preset.scale : task.dtype;
  tensor.recipe = Recipe::kCompressedTensors;
  tensor.has_tensor_scale = preset.has_tensor_scale;
  tensor.rank = 2;
  tensor.sizes[0] = piece.rows;
  tensor.sizes[1] = task.columns;
  tensor.block[0] = preset.weights.block.rows;
  tensor.block[1] = preset.weights.block.columns;
  QuantizedSizes sizes;
  Check(SizesOf(tensor, &sizes));
  tensor.data = codes_.Get(sizes.data_bytes);
  tensor.scales = scales_.Get(sizes.scale_bytes);

  QuantizeOptions modes;
  modes.rounding = options.rounding;
  modes.seed = options.seed;
  modes.first_index = task.first_index + piece.FirstElement();
  if (preset.has_tensor_scale)
    Check(TensorScaleFor(max_magnitude, task.dtype, tensor, &modes.tensor_scale));
  QuantizeReport report;
  Check(Quantize(values, task.dtype, &tensor, modes, &report));
  if (options.overflow == Overflow::kError &&
      (report.num_nonfinite > 0 || OverflowsInLoaders(tensor, report))) {
    const Source source{task, values, task.dtype, piece.NumElements(), piece.FirstElement()};
    std::uint64_t culprit = source.Find([](double value) { return !std::isfinite(value); });
    if (culprit == source.count) {
      // Rounding has taken the largest value past float32's range.
      const Range range = RangeOf(values, task.dtype, source.count);
      culprit =
          source.Find([&](double x) { return std::abs(x) == std::max(range.max, -range.min); });
    }
    source.Refuse(culprit, fmt::format("which {} cannot hold. --overflow nonfinite lets it spoil "
                                       "the values that share its scale.",
                                       preset.name));
  }

  const Tensor& scales = task.outputs[1];
  const std::uint64_t first_scale = piece.first_row / preset.weights.block.rows * scales.shape[1];
  sink(task.outputs[0].offset + BytesOf(preset.element, piece.FirstElement()), tensor.data,
       sizes.data_bytes);
  sink(scales.offset + BytesOf(scales.dtype, first_scale), tensor.scales, sizes.scale_bytes);
  if (preset.has_tensor_scale && piece.first_row == 0) {
    sink(task.outputs[2].offset, &modes.tensor_scale, sizeof(float));
  }
  return report;
}

float Worker::MaxMagnitude(const Piece& piece, const Options& options) {
  float magnitude = 0;
  Check(dtypekit::MaxMagnitude(Load(piece, options, nullptr), piece.task.dtype, piece.NumElements(),
                               &magnitude));
  return magnitude;
}

QuantizeReport Worker::Convert(const Piece& piece, const Options& options, float max_magnitude,
                               const Sink& sink) {
  const Task& task = piece.task;
  if (task.preset != nullptr) {
    return Encode(piece, options, Load(piece, options, nullptr), max_magnitude, sink);
  }
  QuantizeReport report;
  const bool transposed = task.weight->coding && task.weight->coding->transposed;
  sink(task.outputs[0].offset + BytesOf(task.dtype, piece.FirstElement()),
       transposed ? LoadTransposed(piece, options, report) : Load(piece, options, &report),
       BytesOf(task.dtype, piece.NumElements()));
  return report;
}

}  // namespace dtypekit::checkpoint
