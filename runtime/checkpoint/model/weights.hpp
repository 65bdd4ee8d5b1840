// Finds what a checkpoint's tensors stand for: plain values, or codes with their scales.
#ifndef DTYPEKIT_CHECKPOINT_MODEL_WEIGHTS_HPP_
#define DTYPEKIT_CHECKPOINT_MODEL_WEIGHTS_HPP_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "checkpoint/model/model.hpp"

namespace dtypekit::checkpoint {

// Codes and scales as a stack of matrices, whatever shapes the file gives them.
struct Coding {
  Encoding encoding;
  std::uint64_t num_matrices = 1;
  std::uint64_t rows = 0;
  std::uint64_t columns = 0;
  // By slot. A part without a tensor is absent, or is the one number that `constants` has.
  std::array<const Tensor*, kMaxStoredTensors> parts = {};
  std::array<std::optional<float>, kMaxStoredTensors> constants = {};
  const Tensor* tensor_scale = nullptr;     // one number, or one for each matrix
  float factor = 1;                         // multiplies the values last
  std::vector<const Tensor*> tensors = {};  // all that belong to it
};

// A rectangle of a weight, whose last axis is the columns and whose other axes together are the
// rows.
struct Window {
  std::uint64_t first_row = 0;
  std::uint64_t rows = 0;
  std::uint64_t first_column = 0;
  std::uint64_t columns = 0;
};

struct Weight;

// A rectangle of one weight that is a piece of another.
struct Slab {
  std::shared_ptr<const Weight> source;
  Window window;  // in the source
  bool is_transposed = false;
  // Of its corner in the other weight.
  std::uint64_t first_row = 0;
  std::uint64_t first_column = 0;
};

// It is stored as plain values, is stored with a `coding`, or is assembled from `slabs`.
struct Weight {
  std::string name;
  Shape shape;
  const Tensor* data = nullptr;  // the values or the codes; with slabs, the first one's
  std::size_t shard = 0;         // that of `data`
  std::shared_ptr<const Coding> coding = {};
  std::vector<Slab> slabs = {};  // they cover it, and their sources have one ValueDType

  std::uint64_t NumElements() const { return Product(shape); }
  std::uint64_t Columns() const { return shape.empty() ? 1 : shape.back(); }
  std::uint64_t Rows() const { return Columns() == 0 ? 0 : NumElements() / Columns(); }
  // The stored weight that it is, or that its first slab comes from.
  const Weight& Stored() const { return slabs.empty() ? *this : slabs.front().source->Stored(); }
  // Whether `data` holds its values just as they are.
  bool IsVerbatim() const { return coding == nullptr && slabs.empty(); }
  bool IsQuantized() const { return Stored().coding != nullptr; }
  bool IsFloat() const { return io::IsFloat(ValueDType()); }
  // What its values are read as.
  DType ValueDType() const { return IsQuantized() ? DType::kFloat32 : data->dtype; }
  std::string FormatName() const;
  // Of its tensors, or of its slabs' shares in theirs.
  std::uint64_t StoredBytes() const;
};

struct Weights {
  std::vector<Weight> all;  // in the order of the files
  // The scales of activations and of the KV cache, which only serve the quantized model.
  std::vector<const Tensor*> run_time_scales;
  // Whether it has codes or a config for them.
  bool is_quantized = false;
};

// Throws an Error, which names the layout where it can, for any codes that it cannot decode.
Weights FindWeights(const Model& model, const LayoutTable& table);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_MODEL_WEIGHTS_HPP_
