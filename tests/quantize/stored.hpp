// A tensor in any block format, with buffers of exactly the right size.
#ifndef DTYPEKIT_TESTS_QUANTIZE_STORED_HPP_
#define DTYPEKIT_TESTS_QUANTIZE_STORED_HPP_

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <string>

#include "model.hpp"

namespace dtypekit::test {

struct Stored {
  // A block of 0 keeps the format's own.
  Stored(const BlockFormatInfo& format, std::int64_t rows, std::int64_t columns,
         std::int64_t block = 0, DType scale_dtype = DType::kUndefined) {
    const std::int64_t shape[] = {rows, columns};
    REQUIRE(MakeQuantizedTensor(format, 2, shape, &tensor) == Status::kSuccess);
    if (block != 0) tensor.block[1] = block;
    if (scale_dtype != DType::kUndefined) tensor.scale_dtype = scale_dtype;
    QuantizedSizes sizes;
    REQUIRE(SizesOf(tensor, &sizes) == Status::kSuccess);
    REQUIRE(PartsOf(tensor, &parts) == Status::kSuccess);
    count = sizes.num_elements;
    if (parts.count == 0) {
      tensor.data = buffers.emplace_back(sizes.data_bytes).data();
      tensor.scales = buffers.emplace_back(sizes.scale_bytes).data();
    }
    for (const QuantizedPart& part : parts)
      tensor.Buffer(part.slot) = buffers.emplace_back(part.size_bytes, 0xA5).data();
  }
  Stored(const Stored&) = delete;
  Stored& operator=(const Stored&) = delete;

  // A group index gets valid groups in any order.
  void FillAtRandom(std::mt19937& random) {
    for (Bytes& buffer : buffers) {
      for (std::uint8_t& byte : buffer) byte = static_cast<std::uint8_t>(random());
    }
    const std::int64_t num_groups = ((tensor.sizes[1] - 1) / tensor.block[1]) + 1;
    for (const QuantizedPart& part : parts) {
      auto* groups = static_cast<std::int32_t*>(tensor.Buffer(part.slot));
      for (std::int64_t i = 0; part.is_optional && i < part.sizes[0]; ++i)
        groups[i] = static_cast<std::int32_t>(random() % num_groups);
    }
  }

  Floats Values(const QuantizeOptions& options = {}) const {
    Floats values(count);
    REQUIRE(Dequantize(tensor, values.data(), DType::kFloat32, options) == Status::kSuccess);
    return values;
  }

  QuantizedTensor tensor;
  QuantizedParts parts;
  std::size_t count = 0;
  std::vector<Bytes> buffers;
};

}  // namespace dtypekit::test

#endif  // DTYPEKIT_TESTS_QUANTIZE_STORED_HPP_
