#include "arrays/block_facts.hpp"

#include <algorithm>
#include <span>

#include "common/exception.hpp"

namespace dtypekit::arrays {
namespace {

void Claim(const BlockOperand& operand, int number, std::int64_t count,
           std::vector<Owner>& owners) {
  std::int64_t first = 0;
  for (const TritRun& run : std::span(operand.trit_runs, operand.num_trit_runs)) {
    for (int bit = 0; bit < 8 * run.num_bytes; ++bit)
      owners[(8 * run.first_byte) + bit] = {number, first + (bit / 8), bit % 8};
    first += std::int64_t{run.num_bytes} * run.per_byte;
  }
  int low = 0;
  for (const BitPlane& plane : std::span(operand.planes, first != 0 ? 0 : operand.num_planes)) {
    for (std::int64_t index = 0; index < count; ++index) {
      for (int bit = 0; bit < plane.bits; ++bit) {
        const std::size_t place = plane.BitOf(index) + bit;
        if (place < owners.size()) owners[place] = {number, index, low + bit};
      }
    }
    low += plane.bits;
  }
}

}  // namespace

double BitsPerWeight(const BlockFormatInfo& format, const Registry& registry) {
  if (format.layout == nullptr) {
    const auto bits = [&](DType dtype) { return registry.Find(dtype)->layout.WidthBits(); };
    return bits(format.element) + (static_cast<double>(bits(format.scale)) / format.block_size);
  }
  const BlockLayout& layout = *format.layout;
  if (layout.IsRecord()) return 8.0 * layout.record_bytes / layout.block_size;
  double bits = 0;
  for (int i = 0; i < layout.num_operands; ++i) {
    const auto per = static_cast<double>(layout.ValuesPer(i, layout.block_size));
    if (per != 0) bits += layout.operands[i].number.width_bits / per;
  }
  return bits;
}

QuantizedTensor ExampleMatrix(const BlockFormatInfo& format) {
  const std::int64_t sizes[] = {4096, std::max(4096 / format.block_size, 1) * format.block_size};
  QuantizedTensor tensor;
  Check(MakeQuantizedTensor(format, 2, sizes, &tensor));
  return tensor;
}

QuantizedParts ExampleParts(const BlockFormatInfo& format) {
  QuantizedParts parts;
  Check(PartsOf(ExampleMatrix(format), &parts));
  return parts;
}

BlockLayout PackedLayout(const Format& element) {
  BlockLayout layout;
  BlockOperand& operand = layout.operands[layout.num_operands++];
  operand.number = element;
  operand.planes[operand.num_planes++].bits = element.width_bits;
  return layout;
}

std::vector<Owner> OwnersOfRecord(const BlockLayout& layout) {
  std::vector<Owner> owners(std::size_t{8} * layout.record_bytes);
  for (int i = 0; i < layout.num_operands; ++i)
    Claim(layout.operands[i], i, layout.block_size / layout.ValuesPer(i, 0), owners);
  return owners;
}

std::vector<Owner> OwnersOfFirstElements(const BlockLayout& layout, int num_bytes) {
  std::vector<Owner> owners(std::size_t{8} * num_bytes);
  Claim(layout.operands[0], 0, std::ssize(owners), owners);
  return owners;
}

}  // namespace dtypekit::arrays
