// Checked quantizing work, as a GPU gets it.
#ifndef DTYPEKIT_QUANTIZE_GPU_HPP_
#define DTYPEKIT_QUANTIZE_GPU_HPP_

#include "cast/program.hpp"
#include "quantize/grid.hpp"
#include "quantize/scheme.hpp"

namespace dtypekit::internal {

struct GpuTensor {
  const QuantizedTensor* tensor = nullptr;
  const Scheme* scheme = nullptr;
  Grid grid;  // of one element if the tensor is empty

  GpuTensor() = default;
  GpuTensor(const QuantizedTensor& described, const Scheme& checked)
      : tensor(&described),
        scheme(&checked),
        grid(checked.sizes.num_elements == 0 ? Grid() : Grid(described)) {}
};

// Plain values, or else those of a quantized tensor.
struct GpuValues {
  const void* data = nullptr;
  Format format;
  GpuTensor quantized = {};
};

struct QuantizeJob {
  GpuValues src;
  GpuTensor dst;
  // Without a tensor scale of the options' or a place for it on the GPU, the job waits for it.
  const QuantizeOptions* options = nullptr;
  float* tensor_scale = nullptr;
  // Each of these makes it wait.
  bool forbids_lost_nan = false;
  QuantizeReport* report = nullptr;
};

struct DequantizeJob {
  GpuTensor src;
  void* dst = nullptr;
  const Request* encode = nullptr;  // from float32
  std::uint64_t seed = 0;
  std::uint64_t first_index = 0;
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_GPU_HPP_
