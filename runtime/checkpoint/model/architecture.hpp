// What is known of a model's modules, and of the loaders that will read it. The facts come from
// schema/architectures.yaml, by the config's model_type.
#ifndef DTYPEKIT_CHECKPOINT_MODEL_ARCHITECTURE_HPP_
#define DTYPEKIT_CHECKPOINT_MODEL_ARCHITECTURE_HPP_

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "checkpoint/model/module_names.hpp"
#include "checkpoint/model/weights.hpp"

namespace dtypekit::checkpoint {

enum class Role {
  kLinear,
  kEmbedding,
  kSensitive,  // any other matrix: a head, a router, an image encoder's, one that is not known
  kOther,
};

// What becomes of the matrices that the data does not list.
enum class Unlisted { kStayPlain, kGuessed };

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
  // Without an entry for the model, roles are guessed from names whatever `unlisted` says.
  Architecture(const Model& model, const LayoutTable& table,
               Unlisted unlisted = Unlisted::kStayPlain);

  // Splits or stacks the experts, as a loader wants them in a model that is quantized or not.
  // `is_chosen` says whether one expert's matrix would be quantized.
  void ArrangeExperts(Weights& weights, bool to_quantize,
                      const std::function<bool(const Weight&)>& is_chosen) const;

  Role RoleOf(const Weight& weight) const;
  // Whether the model needs it in float32 if the rest is in that dtype.
  bool NeedsFloat32(const Weight& weight, DType rest) const;
  // Equal for the projections that runtimes join into one matrix.
  std::string FusedName(std::string_view weight_name) const;

  // Throws an Error if the model has matrices in its layers, but none that the data lists.
  void CheckKnown(const Weights& weights) const;
  // Throws an Error unless the result is known to load and compute what the input did.
  void CheckLoads(std::span<const Outcome> outcomes) const;
  // What the user should know of a quantized result.
  void AddNotes(std::span<const Outcome> outcomes, std::vector<std::string>& notes) const;
  ModuleNames NameModules(std::span<const Outcome> outcomes) const;

 private:
  using Loading = schema::ExpertsSpec::Loading;

  // "layers.0.mlp.experts" for "layers.0.mlp.experts.7.up_proj.weight". Empty for other weights.
  std::string_view ExpertsOf(const Weight& weight) const;
  // Null unless it holds a matrix, or several, of every expert.
  const schema::StackSpec* StackOf(const Weight& weight) const;
  // A matrix within the layers, of which the data says nothing.
  bool IsUnlisted(const Weight& weight) const;

  void SplitExperts(Weights& weights, const std::function<bool(const Weight&)>& is_chosen) const;
  void StackExperts(Weights& weights) const;

  // The steps of CheckLoads.
  void CheckPlainDTypes(std::span<const Outcome> outcomes) const;
  void CheckVerified() const;
  void CheckOtherParts(std::span<const Outcome> outcomes) const;
  void CheckFailures(std::span<const Outcome> outcomes) const;
  void CheckExperts(std::span<const Outcome> outcomes) const;
  void CheckFused(std::span<const Outcome> outcomes) const;
  // None if the run is not known to fail.
  std::optional<std::string> CauseOfFailure(std::string_view run) const;
  std::string FormatsThatLoad() const;
  [[noreturn]] void Refuse(std::string_view what, std::string_view remedy) const;

  const Model& model_;
  const LayoutTable& table_;
  Unlisted unlisted_;
  std::optional<schema::ArchitectureSpec> spec_;
  // The model's parts whose types are not those that its entry was verified with.
  std::vector<schema::ArchitectureSpec> other_parts_;
  std::string unknown_backbone_;
  NameTable linear_;
  NameTable plain_;
  NameTable tied_;
  NameTable experts_;
  NameTable float32_;
  NameTable not_float16_;
};

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_MODEL_ARCHITECTURE_HPP_
