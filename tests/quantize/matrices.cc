#include "matrices.hpp"

#include <array>

#include "dtypekit/registry.hpp"

namespace dtypekit::test {
namespace {

Stored Make(const char* name, const MatrixShape& shape, DType scale_dtype = DType::kUndefined) {
  return {*Registry::Builtin().FindBlockFormat(name), static_cast<std::int64_t>(shape.rows),
          static_cast<std::int64_t>(shape.columns), static_cast<std::int64_t>(shape.group_size),
          scale_dtype};
}

std::array<void*, kMaxStoredTensors> TensorsOf(const Stored& stored) {
  std::array<void*, kMaxStoredTensors> tensors{};
  std::ranges::transform(stored.parts, tensors.begin(), [&](const QuantizedPart& part) {
    return stored.tensor.Buffer(part.slot);
  });
  return tensors;
}

void DropGroupIndex(Stored& stored) {
  for (const QuantizedPart& part : stored.parts) {
    if (part.is_optional) stored.tensor.Buffer(part.slot) = nullptr;
  }
}

}  // namespace

void CheckDecoder(const char* name, const MatrixShape& shape, Decoder decode, DType scale_dtype) {
  INFO(std::string(name));
  Stored stored = Make(name, shape, scale_dtype);
  std::mt19937 random(1);
  stored.FillAtRandom(random);
  for (int turn = 0; turn < 2; ++turn, DropGroupIndex(stored)) {
    Floats values(stored.count);
    decode(TensorsOf(stored).data(), shape, values.data());
    CHECK(FirstDifference(values, stored.Values()) == -1);
  }
}

void CheckPacker(const char* name, const MatrixShape& shape, Packer pack) {
  INFO(std::string(name));
  Stored stored = Make(name, shape);
  DropGroupIndex(stored);
  const BlockLayout& layout = *stored.tensor.format->layout;
  const bool is_flat = layout.tensors[0].along == Along::kAll;
  const std::size_t columns = is_flat ? stored.count : shape.columns;
  std::mt19937 random(2);
  std::array<Bytes, kMaxOperands> codes;
  std::array<const void*, kMaxOperands> operands{};
  std::array<Floats, kMaxOperands> values;  // what each operand is for each value
  for (int i = layout.num_operands - 1; i >= 0; --i) {
    const BlockOperand& own = layout.operands[i];
    std::size_t per = layout.ValuesPer(i, stored.tensor.block[1]);
    if (per == 0) per = columns;
    const std::size_t per_row = (columns + per - 1) / per;
    const std::size_t count = stored.count / columns * per_row;
    codes[i].resize(count * ((own.number.width_bits + 7) / 8));
    for (std::uint8_t& byte : codes[i]) byte = random() % (own.num_trit_runs != 0 ? 3 : 256);
    operands[i] = codes[i].data();
    const DType wide = own.number.width_bits == 16 ? DType::kFloat16 : DType::kFloat32;
    Floats numbers = own.IsWide() ? Load(codes[i], wide, count) : Floats(count);
    for (std::size_t j = 0; j < count && !own.IsWide(); ++j)
      numbers[j] = NumberOf(own, codes[i][j] % (1 << own.number.width_bits));
    for (std::size_t j = 0; j < stored.count; ++j) {
      float value = numbers[(j / columns * per_row) + (j % columns / per)];
      if (own.zero != kNoOperand) value -= values[own.zero][j];
      if (own.scale != kNoOperand) value *= values[own.scale][j];
      if (own.bias != kNoOperand)
        value += (own.subtracts_bias ? -1.0F : 1.0F) * values[own.bias][j];
      values[i].push_back(value);
    }
  }
  pack(operands.data(), shape, TensorsOf(stored).data());
  CHECK(FirstDifference(stored.Values(), values[0]) == -1);
  // It writes the padding too.
  const std::vector<Bytes> packed = stored.buffers;
  for (std::size_t i = 0; i < packed.size(); ++i) {
    if (!stored.parts.parts[i].is_optional) std::ranges::fill(stored.buffers[i], 0x5A);
  }
  pack(operands.data(), shape, TensorsOf(stored).data());
  CHECK(stored.buffers == packed);
}

}  // namespace dtypekit::test
