// Checks a loop over the vector operations against the library. This part is the same for every
// target, and so is compiled once.
#ifndef DTYPEKIT_TESTS_QUANTIZE_MATRICES_HPP_
#define DTYPEKIT_TESTS_QUANTIZE_MATRICES_HPP_

#include "dtypekit/block_matrix.hpp"
#include "stored.hpp"

namespace dtypekit::test {

inline constexpr BlockLayout kNarrowCtInt3Zp =
    Varied(block_layouts::kCtInt3Zp, 32, InfoOf(DType::kBfloat16)->layout.part);

using Decoder = void (*)(const void* const* tensors, const MatrixShape& shape, float* dst);
using Packer = void (*)(const void* const* operands, const MatrixShape& shape,
                        void* const* tensors);

// On random bytes, with and without a group index.
void CheckDecoder(const char* name, const MatrixShape& shape, Decoder decode,
                  DType scale_dtype = DType::kUndefined);
// Random codes must dequantize to what the layout's arithmetic makes of them.
void CheckPacker(const char* name, const MatrixShape& shape, Packer pack);

}  // namespace dtypekit::test

#endif  // DTYPEKIT_TESTS_QUANTIZE_MATRICES_HPP_
