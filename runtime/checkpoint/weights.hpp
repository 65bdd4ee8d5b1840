// Finds what a checkpoint's tensors stand for: plain values, or codes with their scales.
#ifndef DTYPEKIT_CHECKPOINT_WEIGHTS_HPP_
#define DTYPEKIT_CHECKPOINT_WEIGHTS_HPP_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "checkpoint/model.hpp"
#include "common/divide_up.hpp"
#include "dtypekit/enums.hpp"

namespace dtypekit::checkpoint {

// Codes and scales as a stack of matrices, whatever shapes the file gives them.
struct Coding {
  const char* layout = "";  // its name for people
  DType element = DType::kUndefined;
  DType scale = DType::kUndefined;
  Recipe recipe = Recipe::kDefault;
  const Tensor* scales = nullptr;
  const Tensor* tensor_scale = nullptr;

  std::uint64_t num_matrices = 1;
  std::uint64_t rows = 0;
  std::uint64_t columns = 0;
  BlockShape block;
  // The weight has each matrix's axes swapped.
  bool transposed = false;
};

struct Weight {
  std::string name;
  Shape shape;
  const Tensor* data = nullptr;  // the values or the codes
  std::size_t shard = 0;         // that of `data`
  std::optional<Coding> coding;

  std::uint64_t NumElements() const;
  const char* FormatName() const { return coding ? coding->layout : NameOf(data->dtype); }
};

struct Weights {
  std::vector<Weight> all;  // in the order of the files
  // The scales of activations and of the KV cache, which only serve the quantized model.
  std::vector<const Tensor*> run_time_scales;
  bool is_quantized = false;
};

// Throws an Error, which names the layout where it can, for any codes that it cannot decode.
Weights FindWeights(const Model& model);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_WEIGHTS_HPP_
