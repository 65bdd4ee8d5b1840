// docs/quantization.md, restated one value at a time. Of the library it uses only the scalar
// reference of casts.
#ifndef DTYPEKIT_TESTS_QUANTIZE_MODEL_HPP_
#define DTYPEKIT_TESTS_QUANTIZE_MODEL_HPP_

#include <cstdint>
#include <vector>

#include "dtypekit/quantize.hpp"

namespace dtypekit::test {

using Bytes = std::vector<std::uint8_t>;
using Floats = std::vector<float>;
using Sizes = std::vector<std::int64_t>;

// A quantized tensor with buffers of exactly the right size.
struct Owned {
  Owned(const QuantizedTensor& description, bool has_zero_points = false,
        const Registry* registry = nullptr);
  // With its pointers at this object's buffers.
  QuantizedTensor& View();

  QuantizedTensor tensor;
  QuantizedSizes sizes;
  Bytes data;
  Bytes scales;
  Bytes zero_points;
};

QuantizedTensor Affine(DType dtype, const Sizes& sizes, const Sizes& block,
                       DType scale = DType::kFloat32);
QuantizedTensor Blocked(BlockFormat format, const Sizes& sizes, Recipe recipe = Recipe::kDefault);

// The built-in formats that have neither a layout nor scales in tiles.
std::vector<BlockFormatInfo> PlainFormats();

// Rounded to nearest, and packed.
Bytes Store(const Floats& values, DType dtype);
Floats Load(const Bytes& bytes, DType dtype, std::size_t count, Storage storage = Storage::kPacked);

// Fills `out` as Quantize should, and returns how many values were clipped.
std::uint64_t ModelQuantize(const Floats& values, DType from, Owned& out,
                            const QuantizeOptions& options);
// Still to be cast to `to`.
Floats ModelDequantize(const Owned& in, DType to = DType::kFloat32);

// The first index at which the bits differ, where NaNs count as equal, or -1.
std::int64_t FirstDifference(const Floats& a, const Floats& b);

}  // namespace dtypekit::test

#endif  // DTYPEKIT_TESTS_QUANTIZE_MODEL_HPP_
