// A tensor in a file of any kind.
#ifndef DTYPEKIT_IO_TENSOR_HPP_
#define DTYPEKIT_IO_TENSOR_HPP_

#include <cstdint>
#include <functional>
#include <numeric>
#include <string>

#include "common/text.hpp"
#include "dtypekit/block_format_info.hpp"
#include "dtypekit/dtype.hpp"
#include "io/input_file.hpp"

namespace dtypekit::io {

// Files hold only built-in dtypes.
inline const char* NameOf(DType dtype) { return InfoOf(dtype)->name; }
inline int WidthBits(DType dtype) { return InfoOf(dtype)->layout.WidthBits(); }
inline bool IsFloat(DType dtype) { return InfoOf(dtype)->kind == Kind::kFloat; }
// Rounded down, which makes it the offset of element `num_elements` too.
inline std::uint64_t BytesOf(DType dtype, std::uint64_t num_elements) {
  return num_elements * WidthBits(dtype) / 8;
}

inline std::uint64_t Product(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies());
}

struct Tensor {
  std::string name;
  DType dtype = DType::kUndefined;
  Shape shape;                      // the slowest axis first
  const InputFile* file = nullptr;  // null if it is yet to be written
  std::uint64_t offset = 0;         // from the start of the file
  // Set if the file says that it holds records of this format, as GGUF does. The dtype is then
  // uint8, and the shape counts bytes.
  const BlockFormatInfo* records = nullptr;

  std::uint64_t NumElements() const { return Product(shape); }
  std::uint64_t SizeBytes() const { return BytesOf(dtype, NumElements()); }
  // `first` and `count` must fill whole bytes.
  void Read(std::uint64_t first, std::uint64_t count, void* values) const {
    file->ReadAt(offset + BytesOf(dtype, first), values, BytesOf(dtype, count));
  }
  // The file and the name, with which a message starts.
  std::string Place() const { return fmt::format("{}: tensor {}", file->Name(), Quoted(name)); }
};

}  // namespace dtypekit::io

#endif  // DTYPEKIT_IO_TENSOR_HPP_
