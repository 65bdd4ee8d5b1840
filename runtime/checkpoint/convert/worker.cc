#include "checkpoint/convert/worker.hpp"

#include <algorithm>
#include <cmath>

#include "checkpoint/statistics.hpp"
#include "dtypekit/scalars/traits.hpp"
#include "dtypekit/value_limits.hpp"

namespace dtypekit::checkpoint {
namespace {

// Values in memory, and where in their weight they belong.
struct Source {
  const Weight& weight;
  const Piece& piece;
  const std::byte* data;
  DType dtype;

  // A cast starts on a whole byte, and 8 values fill whole bytes.
  double At(std::uint64_t i) const {
    double group[8];
    Check(Cast(data + BytesOf(dtype, i - i % 8), dtype, group, DType::kFloat64, i % 8 + 1));
    return group[i % 8];
  }

  template <typename Predicate>
  std::uint64_t Find(const Predicate& predicate) const {
    std::uint64_t i = 0;
    while (i < piece.count && !predicate(At(i))) ++i;
    return i;
  }

  [[noreturn]] void Refuse(std::uint64_t i, std::string_view problem) const {
    RefusedValue refused{weight.name, Shape(weight.shape.size()), {}, {}};
    std::uint64_t rest = piece.first + i;
    for (std::size_t axis = weight.shape.size(); axis-- > 0; rest /= weight.shape[axis]) {
      refused.index[axis] = rest % weight.shape[axis];
    }
    refused.value =
        WidthBits(dtype) > 32 ? fmt::to_string(At(i)) : fmt::to_string(static_cast<float>(At(i)));
    refused.message =
        fmt::format("{}: tensor {}: the value at {} is {}, {}", weight.data->file->Name(),
                    Quoted(weight.name), ShapeText(refused.index), refused.value, problem);
    throw OutOfRange(std::move(refused));
  }

  // The first value that is not finite, or else the largest.
  [[noreturn]] void RefuseExtreme(std::string_view problem) const {
    const std::uint64_t first = Find([](double value) { return !std::isfinite(value); });
    if (first != piece.count) Refuse(first, problem);
    const Range range = RangeOf(data, dtype, piece.count);
    Refuse(Find([&](double x) { return std::abs(x) == std::max(range.max, -range.min); }), problem);
  }
};

std::string RangeProblem(std::string_view name, double lowest, double largest) {
  return fmt::format(
      "which {} cannot hold ({:g} to {:g}). --overflow saturate brings such values into the range.",
      name, lowest, largest);
}

// Whether an infinite value must be a product that float32 could not hold.
bool HasOnlyFiniteCodes(const Weight& weight) {
  const auto& coding = weight.Stored().coding;
  if (coding == nullptr) return false;
  const Encoding& encoding = coding->encoding;
  return encoding.Layout() != nullptr ||
         !encoding.registry->Find(encoding.element)->layout.part.has_infinity;
}

// Whether a value rounded up past the largest float32. Our own report holds it there, but other
// libraries make it infinite.
bool OverflowsInLoaders(const QuantizedTensor& tensor, const QuantizeReport& report,
                        const Registry* registry) {
  // Rounding less than doubles a block's largest value.
  if (report.sum_squares < 0x1p254) return false;
  std::vector<float> values(report.num_values);
  Check(Dequantize(tensor, values.data(), DType::kFloat32,
                   {.overflow = Overflow::kNonfinite, .registry = registry}));
  return std::ranges::any_of(values, [](float value) { return std::isinf(value); });
}

// Throws if a value lies beyond what the largest scale of a format of records reaches.
void RefuseIfSaturated(const Task& task, const Source& source) {
  // A block with one huge value, of either sign, comes back as the end of the range.
  constexpr float kHuge = 0x1p40F;
  const Encoding& encoding = *task.encoding;
  const std::size_t block_size = encoding.Layout()->block_size;
  std::vector<float> probe(2 * block_size);
  probe[0] = -kHuge;
  probe[block_size] = kHuge;
  std::vector<std::byte> records(std::size_t{2} * encoding.Layout()->record_bytes);
  QuantizedTensor tensor = encoding.Describe(2, block_size);
  tensor.Buffer(0) = records.data();
  Check(Quantize(probe.data(), DType::kFloat32, &tensor, {.registry = encoding.registry}));
  Check(Dequantize(tensor, probe.data(), DType::kFloat32, {.registry = encoding.registry}));
  const double lowest = probe[0] < -kHuge / 2 ? -HUGE_VAL : probe[0];
  const double largest = probe[block_size] > kHuge / 2 ? HUGE_VAL : probe[block_size];

  const Range range = RangeOf(source.data, source.dtype, source.piece.count);
  if (range.min >= lowest && range.max <= largest) return;
  source.Refuse(source.Find([&](double value) { return value < lowest || value > largest; }),
                RangeProblem(task.format, lowest, largest));
}

QuantizeOptions EncodingModes(const Task& task, const ConvertOptions& options) {
  QuantizeOptions modes;
  modes.scale_rule = task.scale_rule;
  modes.rounding = options.rounding;
  modes.seed = options.seed;
  modes.registry = task.encoding->registry;
  return modes;
}

}  // namespace

void CheckEncodingModes(const Task& task, const ConvertOptions& options) {
  QuantizedTensor nothing = task.encoding->Describe(0, task.weight->Columns());
  std::byte unused{};
  for (const Part& part : PartsOfMatrix(*task.encoding, 0, task.weight->Columns())) {
    if (part.SizeBytes() == 0) nothing.Buffer(part.slot) = &unused;
  }
  // Other failures come from the buffers that are left out.
  const Status by_default =
      Quantize(&unused, task.dtype, &nothing, {.registry = task.encoding->registry});
  if (by_default == Status::kSuccess &&
      Quantize(&unused, task.dtype, &nothing, EncodingModes(task, options)) != Status::kSuccess) {
    throw Error("{}: {}", task.format, LastError());
  }
}

const std::byte* Worker::CastValues(const Task& task, const Piece& piece, const std::byte* values,
                                    const ConvertOptions& options, QuantizeReport* report) {
  const Weight& weight = *task.weight;
  const Source source{weight, piece, values, weight.ValueDType()};
  if (source.dtype == task.dtype && !weight.IsQuantized()) return values;
  CastOptions modes;
  // On the way to an encoding, the user's rounding is for the last step.
  if (!task.encoding) modes.rounding = options.rounding;
  modes.overflow = options.overflow;
  modes.seed = options.seed;
  modes.first_index = task.first_index + piece.first;
  CastReport events;
  std::byte* const out = values_.Get(BytesOf(task.dtype, piece.count));
  const auto cast = [&](CastReport* counts) {
    return Cast(values, source.dtype, out, task.dtype, piece.count, modes, counts);
  };
  // Counting takes a pass of its own, and a cast that has not failed kError has clipped nothing.
  const Status status = cast(options.overflow == Overflow::kError ? nullptr : &events);
  if (status == Status::kOutOfRange && cast(&events) == status) {
    const ValueLimits limits = LimitsOf(InfoOf(task.dtype)->layout.part);
    source.Refuse(events.error_index, RangeProblem(NameOf(task.dtype), limits.lowest, limits.max));
  }
  Check(status);
  if (report == nullptr || (!weight.IsQuantized() && CanCastLosslessly(source.dtype, task.dtype))) {
    return out;
  }
  // Beside an encoding's error, only that of clipping is worth a pass.
  if (task.encoding && events.num_clipped == 0) return out;

  *report = MeasureError(values, source.dtype, out, task.dtype, piece.count);
  report->num_clipped = events.num_clipped + events.num_unrepresentable;
  if (report->num_nonfinite > 0 && options.overflow == Overflow::kError &&
      HasOnlyFiniteCodes(weight) && RangeOf(values, source.dtype, piece.count).num_infinities > 0) {
    source.Refuse(source.Find([](double value) { return std::isinf(value); }),
                  "since its scale is too large for float32. --overflow nonfinite allows that.");
  }
  return out;
}

QuantizeReport Worker::Encode(const Task& task, const Piece& piece, const std::byte* values,
                              const ConvertOptions& options, float max_magnitude,
                              const Sink& sink) {
  const Weight& weight = *task.weight;
  const Encoding& encoding = *task.encoding;
  const std::uint64_t columns = weight.Columns();
  QuantizedTensor tensor = encoding.Describe(piece.count / columns, columns);
  const std::vector<PartOfRows> parts =
      LocateRows(encoding, weight.Rows(), columns, piece.first / columns, piece.count / columns);
  for (const auto& [slot, runs] : parts) {
    tensor.Buffer(slot) = parts_[slot].Get(runs.count * runs.size_bytes);
  }
  QuantizeOptions modes = EncodingModes(task, options);
  modes.first_index = task.first_index + piece.first;
  if (encoding.has_tensor_scale) {
    Check(TensorScaleFor(max_magnitude, task.dtype, tensor, &modes.tensor_scale,
                         {.registry = encoding.registry}));
  }

  QuantizeReport report;
  const Status status = Quantize(values, task.dtype, &tensor, modes, &report);
  const Source source{weight, piece, values, task.dtype};
  if (status != Status::kSuccess) {
    const Error error("{}: {}", weight.data->Place(), LastError());
    const Range range = RangeOf(values, task.dtype, piece.count);
    if (status != Status::kOutOfRange && range.num_nans + range.num_infinities == 0) throw error;
    source.RefuseExtreme(
        fmt::format("which {} cannot hold. --exclude leaves the tensor as it is.", task.format));
  }
  if (options.overflow == Overflow::kError &&
      (report.num_nonfinite > 0 || OverflowsInLoaders(tensor, report, encoding.registry))) {
    source.RefuseExtreme(fmt::format(
        "which {} cannot hold. --overflow nonfinite lets it spoil the values that share its scale.",
        task.format));
  }
  // Weights rarely err by 1, which spares nearly all pieces this pass.
  if (options.overflow == Overflow::kError && report.max_error > 1 &&
      encoding.Layout() != nullptr && encoding.Layout()->IsRecord()) {
    RefuseIfSaturated(task, source);
  }

  for (const auto& [slot, stored] : task.outputs) {
    if (slot >= 0) {
      const Runs& runs = std::ranges::find(parts, slot, &PartOfRows::slot)->runs;
      for (std::uint64_t i = 0; i < runs.count; ++i) {
        sink(stored.offset + runs.offset + i * runs.stride,
             static_cast<const std::byte*>(tensor.Buffer(slot)) + i * runs.size_bytes,
             runs.size_bytes);
      }
    } else if (piece.first == 0) {
      const void* const shape = weight.shape.data();
      sink(stored.offset, slot == Output::kShape ? shape : &modes.tensor_scale, stored.SizeBytes());
    }
  }
  return report;
}

float Worker::MaxMagnitude(const Task& task, const Piece& piece, const std::byte* values,
                           const ConvertOptions& options) {
  float magnitude = 0;
  Check(dtypekit::MaxMagnitude(CastValues(task, piece, values, options, nullptr), task.dtype,
                               piece.count, &magnitude));
  return magnitude;
}

QuantizeReport Worker::Convert(const Task& task, const Piece& piece, const std::byte* values,
                               const ConvertOptions& options, float max_magnitude,
                               const Sink& sink) {
  QuantizeReport report;
  values = CastValues(task, piece, values, options, &report);
  if (task.encoding) {
    QuantizeReport encoded = Encode(task, piece, values, options, max_magnitude, sink);
    encoded.num_clipped = std::max(encoded.num_clipped, report.num_clipped);
    encoded.sum_squares = std::max(encoded.sum_squares, report.sum_squares);
    encoded.sum_squared_errors += report.sum_squared_errors;
    encoded.max_error = std::max(encoded.max_error, report.max_error);
    return encoded;
  }
  sink(task.outputs.front().tensor.offset + BytesOf(task.dtype, piece.first), values,
       BytesOf(task.dtype, piece.count));
  return report;
}

void Worker::Copy(const Task& task, const Piece& piece, const Sink& sink) {
  std::byte* const bytes = values_.Get(BytesOf(task.dtype, piece.count));
  task.weight->data->Read(piece.first, piece.count, bytes);
  sink(task.outputs.front().tensor.offset + BytesOf(task.dtype, piece.first), bytes,
       BytesOf(task.dtype, piece.count));
}

}  // namespace dtypekit::checkpoint
