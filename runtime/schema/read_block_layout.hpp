// The layout of a block format that has a record or tensors.
#ifndef DTYPEKIT_SCHEMA_READ_BLOCK_LAYOUT_HPP_
#define DTYPEKIT_SCHEMA_READ_BLOCK_LAYOUT_HPP_

#include <functional>
#include <vector>

#include "schema/model.hpp"
#include "schema/value.hpp"

namespace dtypekit::schema {

// Reports an unknown one, and gives null.
using DTypeResolver = std::function<const DTypeSpec*(const Value& name)>;

// Fills spec.store->layout. Needs spec.block_size.
void ReadBlockLayout(const Value& entry, const DTypeResolver& resolve, BlockFormatSpec& spec);

// Reports bits that are used twice, never, or out of bounds. `places` has each operand's entry.
void CheckBlockLayout(const BlockLayout& layout, const Value& entry,
                      const std::vector<Value>& places);

}  // namespace dtypekit::schema

#endif  // DTYPEKIT_SCHEMA_READ_BLOCK_LAYOUT_HPP_
