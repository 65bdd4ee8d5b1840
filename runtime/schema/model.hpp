// A schema with its `extends` resolved and every rule checked.
#ifndef DTYPEKIT_SCHEMA_MODEL_HPP_
#define DTYPEKIT_SCHEMA_MODEL_HPP_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dtypekit/ecosystem_info.hpp"
#include "dtypekit/layout.hpp"
#include "schema/architecture_spec.hpp"
#include "schema/block_format_spec.hpp"
#include "schema/checkpoint_spec.hpp"
#include "schema/location.hpp"

namespace dtypekit::schema {

// In a schema that extends the built-in one.
inline constexpr std::int32_t kFirstUserId = 1000;
// Under this name, mirrors and checks refer to the schema's own names and ids.
inline constexpr std::string_view kOwnEcosystem = "dtypekit";

// The schema's spellings, in the order of the C++ enums.
inline constexpr std::string_view kEncodingNames[] = {"opaque", "bool",  "int",
                                                      "float",  "fixed", "codebook"};
inline constexpr std::string_view kNanNames[] = {"none", "ieee", "all_ones", "negative_zero"};
inline constexpr std::string_view kRoleNames[] = {"primary", "secondary", "reserved", "sentinel"};
inline constexpr std::string_view kKeyedByNames[] = {"code", "name", "code_and_bits"};

using Strings = std::vector<std::string>;
using StringPairs = std::vector<std::pair<std::string, std::string>>;

struct DTypeSpec {
  std::string name;
  std::int32_t id = 0;
  std::string kind;
  Layout layout;
  std::shared_ptr<const Codebook> codebook;  // what `layout` points to
  std::string like;                          // the built-in dtype that it takes after, if any
  std::string part;                          // of a complex dtype
  std::string cpp_type;
  bool is_native = false;
  bool is_builtin = false;
  bool has_own_id = false;  // see DTypeInfo
  Strings aliases;
  std::string doc;
  Location location;
};

struct MemberSpec {
  std::string name;
  std::int32_t value = 0;
  std::string doc;
  Strings allows;
  Location location;
  // Of a recipe: its facts, and those that differ beside a tensor scale.
  StringPairs arithmetic = {};
  StringPairs with_tensor_scale = {};
};

struct EnumSpec {
  std::string name;
  std::string doc;
  bool bare = false;
  bool is_builtin = false;
  std::vector<MemberSpec> members;
  Location location;
};

// A pair of dtypes with a kernel of its own. The modes are members of the built-in enums.
struct KernelSpec {
  std::string from;
  std::string to;
  std::string rounding;
  std::string overflow;
  std::string storage;
  bool is_builtin = false;

  friend auto operator<=>(const KernelSpec&, const KernelSpec&) = default;
};

struct EntrySpec {
  std::string name;
  std::optional<std::int32_t> code;
  Strings dtypes;
  ForeignRole role = ForeignRole::kPrimary;
  std::string note;
  Location location;
  bool is_unreleased = false;
};

struct EcosystemSpec {
  std::string name;
  std::string doc;
  std::string source;
  KeyedBy keyed_by = KeyedBy::kCode;
  std::vector<EntrySpec> entries;
  Location location;
};

struct MirrorSpec {
  std::string ecosystem;
  std::string lang;
  std::string output;
  std::string enum_name;
  std::optional<Strings> subset;  // entry names
  StringPairs names;              // entry name, own spelling
  StringPairs options;
  Location location;
};

struct CheckSpec {
  std::string ecosystem;
  std::string file;
  std::string enum_name;
  std::string lang;
  std::string field;
  bool subset = false;
  Strings include_dirs;
  Strings defines;
  Strings ignore;
  StringPairs names;  // name in the file, entry name
  Location location;
};

struct Model {
  Strings files;  // the schema first, then those that it extends
  bool is_builtin = false;
  bool extends_builtin = false;
  std::vector<DTypeSpec> dtypes;  // by rising id
  std::vector<EnumSpec> enums;
  std::vector<BlockFormatSpec> block_formats;
  std::vector<EcosystemSpec> ecosystems;
  std::vector<KernelSpec> kernels;
  std::vector<MirrorSpec> mirrors;
  std::vector<CheckSpec> checks;
  std::vector<CheckpointMethodSpec> checkpoint_methods;
  std::vector<CheckpointLayoutSpec> checkpoint_layouts;
  std::vector<ArchitectureSpec> architectures;
};

}  // namespace dtypekit::schema

#endif  // DTYPEKIT_SCHEMA_MODEL_HPP_
