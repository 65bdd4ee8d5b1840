#include "schema/block_format_spec.hpp"

#include <bit>
#include <span>

namespace dtypekit::schema {
namespace {

// FNV-1a, over eight bytes for each number.
class Hash {
 public:
  template <class... Numbers>
  void Add(Numbers... numbers) {
    for (const std::uint64_t number : {static_cast<std::uint64_t>(numbers)...}) {
      for (int shift = 0; shift < 64; shift += 8) {
        value_ = (value_ ^ ((number >> shift) & 0xFF)) * 0x100000001B3;
      }
    }
  }
  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0xCBF29CE484222325;
};

void AddOperand(const BlockOperand& operand, Hash& hash) {
  hash.Add(operand.per, operand.tensor, operand.number.Key(), operand.num_written_codes,
           std::bit_cast<std::uint32_t>(operand.constant_zero), operand.zero, operand.scale,
           operand.bias, operand.subtracts_bias);
  for (const BitPlane& plane : operand.planes) {
    hash.Add(plane.bits, plane.first_bit);
    for (const BitStep& step : plane.steps) hash.Add(step.count, step.stride_bits);
  }
  for (const TritRun& run : operand.trit_runs)
    hash.Add(run.first_byte, run.num_bytes, run.per_byte);
  if (operand.table == nullptr) return;
  for (const float number : std::span(operand.table, 1U << operand.number.width_bits)) {
    hash.Add(std::bit_cast<std::uint32_t>(number));
  }
}

}  // namespace

std::uint64_t BlockFormatSpec::Fingerprint() const {
  const BlockLayout& layout = store->layout;
  Hash hash;
  hash.Add(block_size, fraction_bits, has_tensor_scale, scale_tiles.rows, scale_tiles.columns,
           scale_tiles.interleave, layout.record_bytes, layout.group_tensor, layout.rounds_to_scale,
           layout.scales_zero_apart);
  for (const StoredTensor& tensor : std::span(layout.tensors, layout.num_tensors)) {
    for (const char letter : std::string_view(tensor.name)) hash.Add(letter);
    hash.Add(tensor.word.Key(), tensor.along, tensor.is_transposed, tensor.pads_to_blocks,
             tensor.is_any_float);
  }
  for (const BlockOperand& operand : std::span(layout.operands, layout.num_operands)) {
    AddOperand(operand, hash);
  }
  return hash.value();
}

BlockFormatInfo BlockFormatSpec::Info(DType element_dtype, DType scale_dtype,
                                      ScaleRule rule) const {
  return {static_cast<BlockFormat>(id),
          name.c_str(),
          element_dtype,
          scale_dtype,
          block_size,
          fraction_bits,
          has_tensor_scale,
          scale_tiles,
          Layout(),
          rule,
          {store->foreign.data(), store->foreign.size()},
          doc.c_str()};
}

}  // namespace dtypekit::schema
