// Adds the sections of one file after another to a model. Each read_*.cc has one section.
#ifndef DTYPEKIT_SCHEMA_READER_HPP_
#define DTYPEKIT_SCHEMA_READER_HPP_

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "schema/model.hpp"
#include "schema/names.hpp"
#include "schema/value.hpp"

namespace dtypekit::schema {

// Over all files of a schema. They keep the work that grows with pairs of things short, and a
// generated enum within the 64 KiB that Java allows a method.
inline constexpr std::size_t kMaxDTypes = 1024;
inline constexpr std::size_t kMaxAliases = 32;  // of one dtype
inline constexpr std::size_t kMaxEcosystems = 256;
inline constexpr std::size_t kMaxEntries = 2048;  // of one ecosystem
inline constexpr std::size_t kMaxFusedPairs = 4096;

class Reader {
 public:
  Reader(Model& model, Problems& problems);

  // A file must come after the one that it extends.
  void ReadFile(const Value& root, bool is_builtin);
  // After the last file. Nothing can be read afterwards.
  void Finish();

 private:
  void ReadDTypes(const Value& section);
  void ReadDType(const Value& entry);
  void ReadLike(const Value& name, DTypeSpec& dtype);
  void ReadId(const Value& value, DTypeSpec& dtype);
  void ReadAliases(const Value& list, std::size_t index);
  void ResolveComplex(const Value& entry, DTypeSpec& dtype);
  void ReadCppType(const Value& entry, DTypeSpec& dtype);

  void ReadEnums(const Value& section);
  void ReadKernels(const Value& section);

  void ReadBlockFormats(const Value& section);
  void ReadBlockFormat(const Value& entry);
  void ReadPlainFormat(const Value& entry, BlockFormatSpec& spec);
  void ReadForeignFormats(const Value& codes, BlockFormatSpec& spec);

  void ReadEcosystems(const Value& section);
  void TakeBuiltinCodes(const Value& section);
  void ReadCodes(const Value& codes, const DTypeSpec& dtype);
  EcosystemSpec* AddEcosystem(const Value& where);
  void CheckEntries(const EcosystemSpec& ecosystem);

  void ReadCheckpointMethods(const Value& section);
  void ReadCheckpointLayouts(const Value& section);
  void ReadCheckpointLayout(const Value& entry);

  void ReadMirror(const Value& item);
  void ReadCheck(const Value& item);

  // What `like` and the modes of `kernels` refer to.
  const Model& Builtin();

  // By name or alias, reporting an unknown one.
  const DTypeSpec* ResolveDType(const Value& name) const;
  const DTypeSpec* FindDType(std::string_view name) const;
  EcosystemSpec* FindEcosystem(std::string_view name) const;
  std::vector<std::string_view> EcosystemNames() const;
  // Reports an unknown one.
  const EcosystemSpec* ResolveEcosystem(const Value& name);
  // The entry called `name`, or the primary one of the dtype called so.
  const EntrySpec* ResolveEntry(const Value& where, const EcosystemSpec& ecosystem,
                                std::string_view name) const;

  Model& model_;
  Problems& problems_;
  bool is_builtin_ = false;
  std::optional<Model> builtin_;
  Scope scope_;
  std::unordered_map<std::string, std::size_t> dtype_index_;
  EcosystemSpec own_ecosystem_;
};

// Fills in the layout of a dtype that has its kind, and is not complex. Its width is 0 after a
// mistake.
void ReadFormat(const Value& entry, DTypeSpec& dtype);

}  // namespace dtypekit::schema

#endif  // DTYPEKIT_SCHEMA_READER_HPP_
