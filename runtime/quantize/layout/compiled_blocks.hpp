// <dtypekit/blocks-inl.h>, compiled for the built-in layouts whose blocks simply follow each other.
// Storing floats is the bottleneck of decoding, and only one loop can hide all else behind it.
#ifndef DTYPEKIT_QUANTIZE_LAYOUT_COMPILED_BLOCKS_HPP_
#define DTYPEKIT_QUANTIZE_LAYOUT_COMPILED_BLOCKS_HPP_

#include <cstddef>
#include <cstdint>

#include "dtypekit/block_layout.hpp"

namespace dtypekit::internal {

// As DecodeBlocks, for kMaxStoredTensors tensors, and a destination at any alignment.
using DecodeBlocksFn = void (*)(const void* const* tensors, std::size_t first_block,
                                std::size_t num_blocks, std::uint8_t* dst);

// Null if there is none. `target` is that of a Catalog.
DecodeBlocksFn CompiledDecoderFor(const BlockLayout& layout, std::int64_t target);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_LAYOUT_COMPILED_BLOCKS_HPP_
