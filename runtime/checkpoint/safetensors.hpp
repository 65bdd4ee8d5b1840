// The header of a .safetensors file: its length in 8 little-endian bytes, then JSON.
#ifndef DTYPEKIT_CHECKPOINT_SAFETENSORS_HPP_
#define DTYPEKIT_CHECKPOINT_SAFETENSORS_HPP_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "checkpoint/text.hpp"
#include "dtypekit/dtype.hpp"
#include "io/input_file.hpp"

namespace dtypekit::checkpoint {

inline const char* NameOf(DType dtype) { return InfoOf(dtype)->name; }
inline int WidthBits(DType dtype) { return InfoOf(dtype)->layout.WidthBits(); }
inline bool IsFloat(DType dtype) { return InfoOf(dtype)->kind == Kind::kFloat; }
// Rounded down, which makes it the offset of element `num_elements` too.
inline std::uint64_t BytesOf(DType dtype, std::uint64_t num_elements) {
  return num_elements * WidthBits(dtype) / 8;
}

struct Tensor {
  std::string name;
  DType dtype = DType::kUndefined;
  Shape shape;
  const io::InputFile* file = nullptr;  // null if it is yet to be written
  std::uint64_t offset = 0;             // from the start of the file

  std::uint64_t NumElements() const;
  std::uint64_t SizeBytes() const { return BytesOf(dtype, NumElements()); }
  // `first` and `count` must fill whole bytes.
  void Read(std::uint64_t first, std::uint64_t count, void* values) const {
    file->ReadAt(offset + BytesOf(dtype, first), values, BytesOf(dtype, count));
  }
  // The file and the name, with which a message starts.
  std::string Place() const { return fmt::format("{}: tensor {}", file->Name(), Quoted(name)); }
};

using Metadata = std::optional<std::map<std::string, std::string>>;

struct Header {
  Metadata metadata;
  std::vector<Tensor> tensors;  // by offset
};

// Throws an Error unless the tensors have distinct names and cover the data exactly.
Header ReadHeader(const io::InputFile& file);

// Sets the tensors' offsets and returns the bytes that come before them. The order and the
// spelling are those of the safetensors library, so equal tensors make equal files.
std::string LayOut(std::vector<Tensor*> tensors, const Metadata& metadata);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_SAFETENSORS_HPP_
