// A module has one name in the files and may have another in the loaded model. This finds the
// second from the first, and writes the patterns by which a config picks modules under both.
#ifndef DTYPEKIT_CHECKPOINT_MODEL_MODULE_NAMES_HPP_
#define DTYPEKIT_CHECKPOINT_MODEL_MODULE_NAMES_HPP_

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "schema/architecture_spec.hpp"

namespace dtypekit::checkpoint {

// Whether it lies in a list of layers, as "model.layers.3.mlp" does.
bool IsInLayer(std::string_view module);

// Whether `parts` are whole parts of the name, as "mlp.gate" is of "layers.0.mlp.gate.weight".
bool HasParts(std::string_view name, std::string_view parts);

std::string_view WithoutPrefix(std::string_view name, std::string_view prefix);

// One of an architecture's lists of names.
class NameTable {
 public:
  NameTable() = default;
  NameTable(const std::vector<schema::NameSpec>& names, std::string prefix);

  // What the loader calls it, without the prefix. Empty if the list lacks it, and several names if
  // the loader splits it. Files may have either name, with or without the prefix.
  std::vector<std::string> Loaded(std::string_view name) const;
  bool Has(std::string_view name) const { return !Loaded(name).empty(); }

 private:
  std::string prefix_;
  std::unordered_multimap<std::string, std::string> loaded_;
};

// Writes compressed-tensors' patterns, which are Python's regular expressions after "re:".
// Classes and runtimes put different things before a layer's name, so each pattern takes any
// beginning, and spells only as much of the end as tells its module from the others.
class PatternWriter {
 public:
  // The names below lack the prefix.
  explicit PatternWriter(std::string prefix) : prefix_(std::move(prefix)) {}

  // No pattern will match this module.
  void Avoid(std::string_view module);
  // With `and_within`, the pattern also matches all the modules that this one holds.
  std::string PatternFor(std::string_view module, bool and_within) const;

 private:
  std::string prefix_;
  // Hashes of what to avoid, as it is and with # for its numbers. A collision only makes a pattern
  // longer.
  std::unordered_set<std::size_t> endings_;
  std::unordered_set<std::size_t> whole_names_;
};

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_MODEL_MODULE_NAMES_HPP_
