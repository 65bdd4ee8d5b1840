// What follows from a block format's description: its size, its tensors and the place of each bit.
#ifndef DTYPEKIT_ARRAYS_BLOCK_FACTS_HPP_
#define DTYPEKIT_ARRAYS_BLOCK_FACTS_HPP_

#include <cstdint>
#include <vector>

#include "dtypekit/quantize.hpp"
#include "dtypekit/registry.hpp"

namespace dtypekit::arrays {

// Without what a tensor has only once, or once for each column.
double BitsPerWeight(const BlockFormatInfo& format, const Registry& registry);

// A matrix of about 4096 by 4096, in whole blocks, and the tensors that would store it.
QuantizedTensor ExampleMatrix(const BlockFormatInfo& format);
QuantizedParts ExampleParts(const BlockFormatInfo& format);

// The layout of elements in one bit stream, for a format that has no layout of its own.
BlockLayout PackedLayout(const Format& element);

// Which code has a bit: an operand and an index, or for trits the first index of the byte.
struct Owner {
  int operand = kNoOperand;
  std::int64_t index = 0;
  int bit = 0;
};

// One for each bit, from the lowest of the first byte on.
std::vector<Owner> OwnersOfRecord(const BlockLayout& layout);
std::vector<Owner> OwnersOfFirstElements(const BlockLayout& layout, int num_bytes);

}  // namespace dtypekit::arrays

#endif  // DTYPEKIT_ARRAYS_BLOCK_FACTS_HPP_
