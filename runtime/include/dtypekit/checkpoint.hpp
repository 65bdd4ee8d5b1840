// Reads single weights of a safetensors file, a model folder or a GGUF file, whatever their layout.
// docs/checkpoint-library.md has examples.
#ifndef DTYPEKIT_CHECKPOINT_HPP_
#define DTYPEKIT_CHECKPOINT_HPP_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dtypekit/quantize.hpp"
#include "dtypekit/registry.hpp"

namespace dtypekit {

struct WeightInfo {
  std::vector<std::uint64_t> shape;
  // Of its values: as they are stored, or float32 if they are quantized.
  DType dtype = DType::kUndefined;
  // The dtype or the block format, or else such as "int8 per row".
  std::string format;
  // With null buffers. Absent for plain values, and for the few layouts that it cannot describe.
  std::optional<QuantizedTensor> quantized;
  const BlockFormatInfo* block_format = nullptr;  // of that, if it has one
  // Of each of its buffers, by slot. 0 if it has none there.
  std::uint64_t buffer_bytes[kMaxStoredTensors] = {};
};

// Opening reads only the headers. Any number of threads may then read, and copies share the files.
class DTK_API Checkpoint {
 public:
  // `registry` may add layouts, and is copied.
  [[nodiscard]] static Status Open(const std::string& path, Checkpoint* checkpoint,
                                   const Registry* registry = nullptr) noexcept;

  // Of the weights, in the order of the files. Scales and the like are parts of those.
  const std::vector<std::string>& Names() const noexcept;

  [[nodiscard]] Status Describe(std::string_view name, WeightInfo* info) const noexcept;
  // All its values, dequantized if need be, and cast to `to` in the default modes.
  [[nodiscard]] Status Read(std::string_view name, void* dst, DType to) const noexcept;
  // `tensor` is WeightInfo::quantized, with buffers of the sizes given there. They get the stored
  // bytes. It refers to the registry of this checkpoint.
  [[nodiscard]] Status ReadQuantized(std::string_view name,
                                     const QuantizedTensor& tensor) const noexcept;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace dtypekit

#endif  // DTYPEKIT_CHECKPOINT_HPP_
