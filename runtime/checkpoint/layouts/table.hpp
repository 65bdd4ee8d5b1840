// The checkpoint layouts and methods of the built-in schema and of a user's, with their names
// looked up.
#ifndef DTYPEKIT_CHECKPOINT_LAYOUTS_TABLE_HPP_
#define DTYPEKIT_CHECKPOINT_LAYOUTS_TABLE_HPP_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checkpoint/layouts/encoding.hpp"
#include "schema/model.hpp"

namespace dtypekit::checkpoint {

using Method = schema::CheckpointMethodSpec;

// The tensor that holds one part of a weight.
struct PartName {
  schema::CheckpointPartSpec spec;
  std::vector<DType> dtypes;  // as which its bytes may be stored; the first is written

  // None if the name goes by a module, and the weight is not a module's `weight`.
  std::optional<std::string> Of(std::string_view weight) const;
  // The inverse.
  std::optional<std::string> WeightOf(std::string_view tensor) const;
};

struct CheckpointLayout {
  const schema::CheckpointLayoutSpec* spec = nullptr;
  const Method* method = nullptr;        // whose config describes it, if it can be written
  std::vector<Encoding> encodings;       // the first is written
  std::vector<std::vector<Part>> parts;  // of one block in each encoding, by slot
  std::vector<PartName> names;           // the elements' first
  ScaleRule scale_rule = ScaleRule::kDefault;
  std::optional<DType> model_dtype;

  const std::string& Name() const { return spec->name; }
  const PartName* Find(std::string_view part) const;
};

class LayoutTable {
 public:
  // Null stands for the built-in schema. Throws an Error for a mistake in a layout.
  explicit LayoutTable(const Registry* registry);
  LayoutTable(const LayoutTable&) = delete;
  LayoutTable& operator=(const LayoutTable&) = delete;

  const Registry& registry() const { return registry_; }
  // Null if there is no user's schema.
  const schema::Model* users_schema() const { return users_schema_; }
  // The user's come first.
  const std::vector<CheckpointLayout>& layouts() const { return layouts_; }
  const std::vector<Method>& methods() const { return methods_; }

  // By name or alias. Null if there is none that can be written.
  const CheckpointLayout* FindWritable(std::string_view name) const;
  // As a list for people.
  std::string WritableNames() const;

 private:
  void Add(const schema::CheckpointLayoutSpec& spec);

  const Registry registry_;
  const schema::Model* users_schema_;
  std::vector<Method> methods_;
  std::vector<CheckpointLayout> layouts_;
};

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_LAYOUTS_TABLE_HPP_
