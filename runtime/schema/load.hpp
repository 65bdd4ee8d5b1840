// The only way from YAML to a model. Depends on nothing generated.
#ifndef DTYPEKIT_SCHEMA_LOAD_HPP_
#define DTYPEKIT_SCHEMA_LOAD_HPP_

#include <string>
#include <string_view>

#include "schema/model.hpp"

namespace dtypekit::schema {

struct LoadResult {
  Model model;         // meaningful only if there are no errors
  std::string errors;  // a line of `file:line: what; remedy` for each mistake
  bool is_io_error = false;
};

// These throw only std::bad_alloc.
LoadResult LoadFile(const std::string& path);
// Text can extend only `builtin`. Messages call it `name`.
LoadResult LoadText(std::string_view text, const std::string& name);
LoadResult LoadBuiltin();

// What locations in the built-in files have as their file's name.
inline constexpr const char* kBuiltinName = "<builtin>";

// The text of schema/NAME.yaml, which CMake compiles in.
std::string_view PartText(std::string_view name);
// For built-in text that has no dtypes, and is only read when checkpoints are.
LoadResult LoadPart(std::string_view text);

}  // namespace dtypekit::schema

namespace dtypekit {

class Registry;
// What a registry was loaded from. Null for one of compiled tables.
const schema::Model* LoadedModel(const Registry& registry) noexcept;

}  // namespace dtypekit

#endif  // DTYPEKIT_SCHEMA_LOAD_HPP_
