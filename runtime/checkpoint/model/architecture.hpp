// What is known of a model's modules, and of the loaders that will read it.
#ifndef DTYPEKIT_CHECKPOINT_MODEL_ARCHITECTURE_HPP_
#define DTYPEKIT_CHECKPOINT_MODEL_ARCHITECTURE_HPP_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "checkpoint/model/weights.hpp"

namespace dtypekit::checkpoint {

enum class Role {
  kLinear,
  kEmbedding,
  kSensitive,  // a linear module that is better left alone: a head, a router, an image encoder
  kOther,
};

// How one weight is to be stored.
struct Outcome {
  const Weight* weight = nullptr;
  const CheckpointLayout* layout = nullptr;  // null for plain values
  DType dtype = DType::kUndefined;           // of those
};

// What a quantization config must tell a loader.
struct ModuleNames {
  std::vector<ModuleGroup> groups;  // one for each layout
  std::vector<std::string> ignore;
};

class Architecture {
 public:
  Architecture(const Model& model, const LayoutTable& table);

  // Splits or stacks the experts, as a loader wants them in a model that is quantized or not.
  void ArrangeExperts(Weights& weights, bool to_quantize) const;

  Role RoleOf(const Weight& weight) const;
  // Whether the model needs it in float32, whatever the rest is in.
  bool NeedsFloat32(const Weight& weight) const;
  // Equal for the projections that runtimes join into one matrix.
  std::string FusedName(std::string_view weight_name) const;

  // Throws an Error unless the result is known to load and compute what the input did.
  void CheckLoads(std::span<const Outcome> outcomes) const;
  ModuleNames NameModules(std::span<const Outcome> outcomes) const;

 private:
  const Model& model_;
};

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_MODEL_ARCHITECTURE_HPP_
