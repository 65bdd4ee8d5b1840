// An operand is evaluated as the elements are: unpack its codes, evaluate its own operands, and
// apply the arithmetic. All of that stays in the first-level cache.
#include "quantize/layout/reader.hpp"

#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

namespace dtypekit::internal {
namespace {

// The values whose scales are worked out at once.
constexpr std::size_t kChunk = 16384;
// The codes that are unpacked at once.
constexpr std::size_t kPiece = 4096;
// The cell of an operand whose own operands never change.
constexpr std::size_t kEndlessCell = std::size_t{1} << 60;
// Kernels read whole vectors of operands.
constexpr std::size_t kSpareNumbers = 18;

// The longest cell that Arithmetic allows, and within which none of its operands changes.
std::size_t CellOf(const BlockOperand& operand, const Geometry& geometry) {
  std::size_t common = 0;
  for (const int term : {operand.zero, operand.scale, operand.bias}) {
    if (term != kNoOperand) common = std::gcd(common, geometry.operands[term].per);
  }
  if (common == 0) return kEndlessCell;
  return common % 32 == 0 ? common : common % 16 == 0 ? 16 : common % 8 == 0 ? 8 : 1;
}

}  // namespace

Status LayoutContext::Prepare(Casts& casts) {
  compiled = &Compile(*geometry.layout);
  const Program* any = nullptr;
  DType last = DType::kUndefined;
  for (int i = 0; i < geometry.layout->num_operands; ++i) {
    const DType dtype = geometry.operands[i].wide_dtype;
    if (dtype == DType::kUndefined) continue;
    // Most formats have one such dtype, and a small call would notice a second look-up.
    if (std::exchange(last, dtype) != dtype) any = casts.Get(dtype, DType::kFloat32);
    widen[i] = any;
  }
  if (any == nullptr) any = casts.Get(DType::kFloat32, DType::kFloat32);
  if (casts.status() != Status::kSuccess) return casts.status();
  catalog = any->request.catalog;
  kernels = &LayoutKernelsFor(catalog->target());
  return Status::kSuccess;
}

void LayoutContext::FindCompiledDecoder(const Catalog& of_target) {
  const BlockLayout& layout = *geometry.layout;
  for (int i = 0; i < layout.num_operands; ++i)
    tensors[layout.operands[i].tensor] = geometry.operands[i].bytes;
  if (layout.IsRecord() || std::cmp_equal(geometry.Scale().per, layout.block_size))
    decode_blocks = CompiledDecoderFor(layout, of_target.target());
}

LayoutReader::LayoutReader(const LayoutContext& context, Workspace& workspace)
    : context_(context), geometry_(context.geometry), layout_(*geometry_.layout), chunk_(kChunk) {
  const bool has_groups = !context.groups.empty();
  stages_[0].cell = has_groups ? 1 : CellOf(layout_.operands[0], geometry_);
  if (stages_[0].cell == 1) chunk_ = kPiece;

  // Each buffer's offset in one allocation.
  std::size_t size = 0;
  const auto take = [&](std::size_t bytes) {
    return std::exchange(size, size + ((bytes | 63) + 1));
  };
  std::array<std::array<std::size_t, 3>, kMaxOperands> offsets{};
  std::array<std::size_t, kMaxOperands> counts{std::min(chunk_, geometry_.columns)};
  std::size_t padded_bytes = 0;
  for (int i = 0; i < layout_.num_operands; ++i) {
    const OperandGeometry& operand = geometry_.operands[i];
    const Codec& codec = context.compiled->codecs[i];
    stages_[i].panel.emplace(operand, codec, *context.kernels, geometry_.rows);
    if (i > 0) {
      const int parent = layout_.ParentOf(i);
      const std::size_t cell = stages_[parent].cell;
      stages_[i].cell = CellOf(layout_.operands[i], geometry_);
      counts[i] = has_groups && parent == 0 ? operand.per_row
                  : operand.per == 0        ? 1
                                            : (counts[parent] / operand.per) + 2;
      offsets[i][1] = take(sizeof(float) * (counts[i] + kSpareNumbers));
      if (operand.per != cell || has_groups)
        offsets[i][2] = take(sizeof(float) * ((counts[parent] / cell) + kSpareNumbers));
    }
    if (codec.IsPlainStream()) continue;
    const std::size_t at_once = operand.code_bits > 8 ? counts[i] : std::min(counts[i], kPiece);
    const std::size_t num_units = (at_once / codec.unit_codes()) + 2;
    offsets[i][0] = take(codec.WrittenBytes(num_units));
    padded_bytes = std::max(padded_bytes, codec.ReadBytes(num_units));
  }
  const std::size_t padded_offset = take(padded_bytes);
  workspace.layout_memory.Reserve(size);
  std::uint8_t* const memory = workspace.layout_memory.data();
  padded_ = memory + padded_offset;
  for (int i = 0; i < layout_.num_operands; ++i) {
    stages_[i].codes = memory + offsets[i][0];
    stages_[i].numbers = reinterpret_cast<float*>(memory + offsets[i][1]);
    stages_[i].spread = reinterpret_cast<float*>(memory + offsets[i][2]);
  }
}

void LayoutReader::MoveTo(std::size_t row) {
  if (row == row_) return;
  row_ = row;
  const std::size_t panel_row = row / kPanelRows * kPanelRows;
  const bool is_new_panel = std::exchange(panel_row_, panel_row) != panel_row;
  for (Stage& stage : std::span(stages_).first(layout_.num_operands)) {
    if (is_new_panel) stage.panel->Load(panel_row);
    stage.line = stage.panel->LineOf(row);
  }
  if (context_.groups.empty()) return;
  const BlockOperand& element = layout_.operands[0];
  for (const int term : {element.zero, element.scale, element.bias}) {
    if (term != kNoOperand)
      Evaluate(term, 0, geometry_.operands[term].per_row, AsBytes(stages_[term].numbers));
  }
}

void LayoutReader::Read(std::size_t begin, std::size_t count, std::uint8_t* dst) {
  const QuickDivisor block{static_cast<std::size_t>(layout_.block_size)};
  const std::size_t first = block.DivideUp(begin);
  const std::size_t end = (begin + count) / block;
  if (context_.decode_blocks == nullptr || first >= end) return ReadByTables(begin, count, dst);
  const std::size_t head = (first * block.value) - begin;
  const std::size_t tail = (end * block.value) - begin;
  ReadByTables(begin, head, dst);
  context_.decode_blocks(context_.tensors.data(), first, end - first, dst + (head * sizeof(float)));
  ReadByTables(begin + tail, count - tail, dst + (tail * sizeof(float)));
}

void LayoutReader::ReadByTables(std::size_t begin, std::size_t count, std::uint8_t* dst) {
  while (count > 0) {
    const std::size_t row = geometry_.rows == 1 ? 0 : begin / geometry_.columns;
    const std::size_t column = begin - (row * geometry_.columns);
    const std::size_t length = std::min({count, geometry_.columns - column, chunk_});
    MoveTo(row);
    Evaluate(0, column, length, dst);
    begin += length;
    count -= length;
    dst += length * sizeof(float);
  }
}

const std::uint8_t* LayoutReader::Codes(int operand, std::size_t first, std::size_t count) {
  const Stage& stage = stages_[operand];
  const std::size_t code_bytes = geometry_.operands[operand].CodeBytes();
  if (stage.line.is_plain) return stage.line.bytes + (first * code_bytes);
  const Codec& codec = context_.compiled->codecs[operand];
  const QuickDivisor unit_codes{codec.unit_codes()};
  const std::size_t unit = first / unit_codes;
  const std::size_t skipped = first % unit_codes;
  const std::size_t num_units = unit_codes.DivideUp(skipped + count);
  const std::uint8_t* stored = stage.line.bytes + (unit * codec.unit_bytes());
  const std::size_t readable = stage.line.readable_bytes - (unit * codec.unit_bytes());
  if (const std::size_t wanted = codec.ReadBytes(num_units); wanted > readable) {
    std::memcpy(padded_, stored, readable);
    std::memset(padded_ + readable, 0, wanted - readable);
    stored = padded_;
  }
  codec.Unpack(*context_.kernels, stored, num_units, stage.codes);
  return stage.codes + (skipped * code_bytes);
}

const float* LayoutReader::ForColumns(int term, std::size_t first, std::size_t count) {
  if (term == kNoOperand) return nullptr;
  const Stage& stage = stages_[term];
  context_.kernels->gather(stage.numbers, &context_.groups[first], count, stage.spread);
  return stage.spread;
}

const float* LayoutReader::ForCells(int term, QuickDivisor cell, std::size_t first,
                                    std::size_t count) {
  if (term == kNoOperand) return nullptr;
  const Stage& stage = stages_[term];
  const std::size_t own = geometry_.operands[term].per;
  const QuickDivisor per{own == 0 ? kEndlessCell : own};
  const std::size_t last = first + count - 1;
  Evaluate(term, first / per, (last / per) - (first / per) + 1, AsBytes(stage.numbers));
  if (own == cell.value) return stage.numbers;
  const float* number = stage.numbers;
  float* spread = stage.spread;
  std::size_t left = (last / cell) - (first / cell) + 1;
  const std::size_t whole_run = per.value / cell;
  for (std::size_t run = whole_run - (first % per / cell); left > 0; run = whole_run) {
    spread = std::fill_n(spread, std::min(run, left), *number++);
    left -= std::min(run, left);
  }
  return stage.spread;
}

std::size_t LayoutReader::ApplyPacked(const Arithmetic& arithmetic, std::size_t first,
                                      std::size_t count, std::uint8_t* dst) const {
  const Line& line = stages_[0].line;
  const Codec& codec = context_.compiled->codecs[0];
  const RotationProgram& program = codec.rotations();
  const QuickDivisor period{codec.period_codes()};
  const std::size_t cell = arithmetic.cell;
  if (context_.kernels->apply_packed == nullptr || line.is_plain || program.steps.empty() ||
      cell < 16 || !std::has_single_bit(cell) || first % period != 0 ||
      (arithmetic.numbers->num_codes > 16 && !arithmetic.numbers->is_integer)) {
    return 0;
  }
  const std::size_t start = first / period * program.period_bytes;
  std::size_t num_periods = count / period;
  while (num_periods > 0 &&
         start + (num_periods * program.period_bytes) + Codec::kSlack > line.readable_bytes) {
    --num_periods;
  }
  context_.kernels->apply_packed(arithmetic, first & (cell - 1), program, line.bytes + start,
                                 num_periods, dst);
  return num_periods * period.value;
}

void LayoutReader::Evaluate(int operand, std::size_t first, std::size_t count, std::uint8_t* dst) {
  if (const Program* widen = context_.widen[operand])
    return CastRun(*widen, Codes(operand, first, count), 0, dst, 0, count);

  static constexpr float kOne = 1;
  const BlockOperand& own = layout_.operands[operand];
  const QuickDivisor cell{stages_[operand].cell};
  const auto entries = [&](int term) {
    const bool has_groups = operand == 0 && !context_.groups.empty();
    return has_groups ? ForColumns(term, first, count) : ForCells(term, cell, first, count);
  };
  Arithmetic arithmetic{.numbers = &context_.compiled->numbers[operand],
                        .cell = cell.value,
                        .zeros = entries(own.zero),
                        .scales = own.scale == kNoOperand ? &kOne : entries(own.scale),
                        .biases = entries(own.bias),
                        .subtracts_bias = own.subtracts_bias,
                        .scales_zero_apart = operand == 0 && layout_.scales_zero_apart};
  if (operand == 0 && layout_.rounds_to_scale && geometry_.Scale().code_bits == 16)
    arithmetic.precision = &InfoOf(geometry_.Scale().wide_dtype)->layout.part;

  // A piece starts at the start of a cell, or lies within one.
  const std::size_t whole_cells = cell.value <= kPiece ? kPiece / cell * cell.value : kPiece;
  std::size_t done = operand == 0 ? ApplyPacked(arithmetic, first, count, dst) : 0;
  std::size_t cells_done = ((first % cell) + done) / cell;
  for (std::size_t phase = (first + done) % cell; done < count;) {
    std::size_t length = std::min(count - done, whole_cells);
    if (phase != 0) length = std::min(length, cell.value - phase);
    context_.kernels->apply(arithmetic.From(cells_done), Codes(operand, first + done, length),
                            length, dst + (done * sizeof(float)));
    done += length;
    cells_done += (phase + length) / cell;
    phase = (phase + length) % cell;
  }
}

}  // namespace dtypekit::internal
