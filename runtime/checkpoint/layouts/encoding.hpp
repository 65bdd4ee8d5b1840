// A way to quantize a matrix, and the buffers that it makes.
#ifndef DTYPEKIT_CHECKPOINT_LAYOUTS_ENCODING_HPP_
#define DTYPEKIT_CHECKPOINT_LAYOUTS_ENCODING_HPP_

#include <cstdint>
#include <string>
#include <vector>

#include "checkpoint/names.hpp"
#include "dtypekit/quantize.hpp"
#include "dtypekit/registry.hpp"

namespace dtypekit::checkpoint {

struct Encoding {
  const Registry* registry = nullptr;
  const BlockFormatInfo* format = nullptr;  // null for elements in blocks of any shape
  DType element = DType::kUndefined;        // not with a BlockLayout
  DType scale = DType::kUndefined;          // kUndefined if the format has its own
  BlockShape block = {};
  Recipe recipe = Recipe::kDefault;
  bool has_tensor_scale = false;
  bool has_zero_points = false;

  // With the format's own block and scales.
  static Encoding Of(const BlockFormatInfo& format, const Registry& registry);

  const BlockLayout* Layout() const { return format != nullptr ? format->layout : nullptr; }
  // Whether each tensor chooses the dtype of its scales.
  bool HasFreeScale() const;
  int ElementBits() const;
  // Such as "nvfp4" or "float8_e4m3fn per row".
  std::string Name(std::uint64_t rows, std::uint64_t columns) const;

  // Without buffers.
  QuantizedTensor Describe(std::uint64_t rows, std::uint64_t columns) const;
  // Rows can be encoded or decoded apart from the others from any multiple of this on. 0 if all
  // rows share a scale.
  std::uint64_t RowMultiple(std::uint64_t columns) const;
};

// One buffer of a matrix.
struct Part {
  // How it grows with the matrix's rows.
  enum class Growth { kDown, kAcross, kNone };

  const char* name = nullptr;
  int slot = 0;  // for QuantizedTensor::Buffer
  // Bytes, for what does not fill whole ones or is no built-in dtype.
  DType dtype = DType::kUndefined;
  Shape shape;
  Growth growth = Growth::kDown;
  bool is_optional = false;

  std::uint64_t SizeBytes() const { return BytesOf(dtype, Product(shape)); }
};

// Empty, with a message in LastError(), if there can be no such matrix.
std::vector<Part> PartsOfMatrix(const Encoding& encoding, std::uint64_t rows,
                                std::uint64_t columns);

// `count` runs of bytes, each `stride` after the one before.
struct Runs {
  std::uint64_t offset = 0;
  std::uint64_t size_bytes = 0;
  std::uint64_t count = 1;
  std::uint64_t stride = 0;
};

// Where some rows of a matrix lie in one of its buffers.
struct PartOfRows {
  int slot = 0;
  Runs runs;
};

// `first_row` is a multiple of RowMultiple, and so is `num_rows` unless they are the last.
std::vector<PartOfRows> LocateRows(const Encoding& encoding, std::uint64_t rows,
                                   std::uint64_t columns, std::uint64_t first_row,
                                   std::uint64_t num_rows);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_LAYOUTS_ENCODING_HPP_
