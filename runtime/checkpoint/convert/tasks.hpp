// The conversion of each weight.
#ifndef DTYPEKIT_CHECKPOINT_CONVERT_TASKS_HPP_
#define DTYPEKIT_CHECKPOINT_CONVERT_TASKS_HPP_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "checkpoint/convert/targets.hpp"
#include "checkpoint/job.hpp"
#include "checkpoint/model/architecture.hpp"

namespace dtypekit::checkpoint {

// A tensor to write.
struct Output {
  // Beside those of a QuantizedTensor. Plain values have slot 0.
  static constexpr int kTensorScale = -1;
  static constexpr int kShape = -2;

  int slot = 0;
  Tensor tensor;
};

// One weight's bytes are copied; or its values are cast to `dtype`, and then encoded if there is
// an `encoding`.
struct Task {
  const Weight* weight = nullptr;
  std::string format;
  bool is_copy = false;
  DType dtype = DType::kUndefined;
  std::optional<Encoding> encoding = {};
  const CheckpointLayout* layout = nullptr;
  ScaleRule scale_rule = ScaleRule::kDefault;
  std::vector<Output> outputs = {};
  Stretch stretch = {};           // in a copy, it counts the stored tensor's elements
  std::uint64_t first_index = 0;  // for stochastic rounding
  std::string fused_name = {};    // tasks that have the same one share their tensor scale

  bool HasTensorScale() const { return encoding && encoding->has_tensor_scale; }
  std::uint64_t OutputBytes() const;
};

// For a weight that is all in one tensor.
Task MakeCopy(const Weight& weight);
// The outputs have no offsets yet. An encoding takes its values as `model_dtype`. Without a
// layout it has outputs under the weight's own name, which suits a format of records.
Task MakeTask(const Weight& weight, const Target& target, DType model_dtype,
              const ConvertOptions& options);

// What the length of a row must be a multiple of, for loaders.
std::uint64_t ColumnMultiple(const Encoding& encoding);

// One for each weight of a safetensors model, in order.
std::vector<Task> MakeTasks(const Model& model, const Architecture& architecture,
                            const Weights& weights, const std::vector<Rule>& rules,
                            const ConvertOptions& options, std::vector<std::string>& notes);

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_CONVERT_TASKS_HPP_
