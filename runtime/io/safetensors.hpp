// The header of a .safetensors file: its length in 8 little-endian bytes, then JSON.
#ifndef DTYPEKIT_IO_SAFETENSORS_HPP_
#define DTYPEKIT_IO_SAFETENSORS_HPP_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/tensor.hpp"

namespace dtypekit::io {

using Metadata = std::optional<std::map<std::string, std::string>>;

struct SafetensorsHeader {
  Metadata metadata;
  std::vector<Tensor> tensors;  // by offset
};

// Throws an Error unless the tensors have distinct names and cover the data exactly.
SafetensorsHeader ReadSafetensorsHeader(const InputFile& file);

// Sets the tensors' offsets and returns the bytes that come before them. The order and the
// spelling are those of the safetensors library, so equal tensors make equal files.
std::string LayOutSafetensors(std::vector<Tensor*> tensors, const Metadata& metadata);

}  // namespace dtypekit::io

#endif  // DTYPEKIT_IO_SAFETENSORS_HPP_
