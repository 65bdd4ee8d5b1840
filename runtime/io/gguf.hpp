// The header of a GGUF file: typed metadata, then each tensor's name, shape, type and offset.
// It accepts the versions and the order of data that ggml does (docs/gguf.md).
#ifndef DTYPEKIT_IO_GGUF_HPP_
#define DTYPEKIT_IO_GGUF_HPP_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/tensor.hpp"

namespace dtypekit::io {

// For one file, and for all parts of a split model together.
inline constexpr std::uint64_t kMaxGgufHeaderBytes = 100'000'000;
inline constexpr std::uint64_t kMaxGgufEntries = 1'000'000;  // keys and tensors

// Keys in the file's order. Values keep their bytes, so what is not set is written as it was read.
class GgufMetadata {
 public:
  struct Entry {
    std::string key;
    std::string value;  // as stored, starting with its type
    bool operator==(const Entry&) const = default;
  };

  // Nothing if the key is absent, or holds another kind of value. Of an array of numbers, such as
  // one for each layer, Count gives the first. A negative number is no count.
  std::optional<std::uint64_t> Count(std::string_view key) const;
  std::optional<std::string_view> Text(std::string_view key) const;

  // A key that exists keeps its place.
  void SetUint32(std::string_view key, std::uint32_t number);
  void Erase(std::string_view key);

  std::vector<Entry> entries;
};

struct GgufHeader {
  GgufMetadata metadata;
  std::vector<Tensor> tensors;  // by offset
  std::uint64_t size_bytes = 0;
};

// Whether the file starts as GGUF does.
bool IsGguf(const InputFile& file);

// Throws an Error unless the tensors have distinct names and known types, and follow each other
// within the file.
GgufHeader ReadGgufHeader(const InputFile& file);

// What a tensor of this dtype or format has in a header, if ggml has the type.
std::optional<std::uint32_t> GgufTypeCode(DType dtype);
std::optional<std::uint32_t> GgufTypeCode(const BlockFormatInfo& format);

// The shape in values, where the tensor's own counts the bytes of records.
Shape ShapeOfValues(const Tensor& tensor);

struct GgufLayout {
  std::string header;
  std::uint64_t size_bytes = 0;  // of the file; all that is not header or tensor must be zero
};

// Sets the tensors' offsets, in the order given. Each must have a GgufTypeCode. An alignment under
// 32 is raised to that, or llama.cpp would map the file only if the header's length happened to
// suit.
GgufLayout LayOutGguf(std::span<Tensor* const> tensors, GgufMetadata metadata);

}  // namespace dtypekit::io

#endif  // DTYPEKIT_IO_GGUF_HPP_
