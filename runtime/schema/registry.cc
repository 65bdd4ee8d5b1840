#include "dtypekit/registry.hpp"

#include <atomic>
#include <deque>
#include <memory>
#include <new>
#include <unordered_map>

#include "common/fail.hpp"
#include "dtypekit/block_formats.hpp"
#include "dtypekit/foreign_codes.hpp"
#include "schema/candidates.hpp"
#include "schema/load.hpp"
#include "schema/problems.hpp"

namespace dtypekit {

// The public tables of a loaded schema. Their text lies in the model.
class Registry::Tables {
 public:
  // Replaces `registry` by what `load` gives, if that is free of mistakes.
  template <typename Load>
  static Status Fill(Registry* registry, const Load& load) noexcept {
    try {
      schema::LoadResult result = load();
      if (result.errors.empty()) result.errors = FindConflicts(result.model);
      if (!result.errors.empty()) {
        return internal::Fail(result.is_io_error ? Status::kIoError : Status::kInvalidSchema, "{}",
                              result.errors);
      }
      const auto* tables = new Tables(std::move(result.model));
      Registry loaded({tables->dtypes_.data(), tables->dtypes_.size()},
                      {tables->ecosystems_.data(), tables->ecosystems_.size()},
                      {tables->block_formats_.data(), tables->block_formats_.size()});
      loaded.tables_ = tables;
      *registry = loaded;
      return Status::kSuccess;
    } catch (const std::bad_alloc&) {
      return internal::Fail(Status::kOutOfMemory, "out of memory while loading a schema");
    }
  }

  const DTypeInfo* Find(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : &dtypes_[found->second];
  }

  const schema::Model& model() const { return model_; }

  void Retain() const { ++num_owners_; }
  void Release() const {
    if (--num_owners_ == 0) delete this;
  }

 private:
  explicit Tables(schema::Model model) : model_(std::move(model)) {
    for (const schema::DTypeSpec& dtype : model_.dtypes) AddDType(dtype);
    for (const schema::EcosystemSpec& ecosystem : model_.ecosystems) AddEcosystem(ecosystem);
    for (const schema::BlockFormatSpec& format : model_.block_formats) {
      const auto id = [&](const std::string& name) {
        return name.empty() ? DType::kUndefined : Find(name)->dtype;
      };
      block_formats_.push_back(
          format.Info(id(format.element), id(format.scale), *ScaleRuleFromName(format.encoder)));
    }
  }

  // The casts know the built-in ids, so an edited copy of the built-in schema must agree on them.
  static std::string FindConflicts(const schema::Model& model) {
    schema::Problems problems;
    for (const schema::DTypeSpec& dtype : model.dtypes) {
      const DTypeInfo* builtin = InfoOf(static_cast<DType>(dtype.id));
      if (builtin != nullptr && !dtype.has_own_id && builtin->layout != dtype.layout) {
        problems.Add(dtype.location,
                     schema::Message("{}: id {} is this library's {}, whose layout differs; use an "
                                     "id of {} or more",
                                     dtype.name, dtype.id, builtin->name, schema::kFirstUserId));
      }
    }
    return problems.ToString();
  }

  void AddDType(const schema::DTypeSpec& dtype) {
    std::vector<const char*>& aliases = aliases_.emplace_back();
    by_name_.emplace(dtype.name, dtypes_.size());
    for (const std::string& alias : dtype.aliases) {
      aliases.push_back(alias.c_str());
      by_name_.emplace(alias, dtypes_.size());
    }
    dtypes_.push_back({static_cast<DType>(dtype.id),
                       dtype.name.c_str(),
                       *KindFromName(dtype.kind),
                       dtype.layout,
                       dtype.cpp_type.c_str(),
                       {aliases.data(), aliases.size()},
                       dtype.doc.c_str(),
                       dtype.has_own_id});
  }

  void AddEcosystem(const schema::EcosystemSpec& ecosystem) {
    std::vector<ForeignEntry>& entries = entries_.emplace_back();
    for (const schema::EntrySpec& spec : ecosystem.entries) {
      ForeignEntry entry{spec.name.c_str(), spec.code.value_or(0), 0, DType::kUndefined,
                         spec.role,         spec.note.c_str()};
      if (spec.dtypes.empty()) entries.push_back(entry);
      for (const std::string& name : spec.dtypes) {
        const DTypeInfo& info = *Find(name);
        entry.dtype = info.dtype;
        if (ecosystem.keyed_by == KeyedBy::kCodeAndBits) entry.bits = info.layout.WidthBits();
        entries.push_back(entry);
      }
    }
    ecosystems_.push_back({ecosystem.name.c_str(),
                           ecosystem.doc.c_str(),
                           ecosystem.keyed_by,
                           {entries.data(), entries.size()}});
  }

  mutable std::atomic<std::size_t> num_owners_ = 1;
  const schema::Model model_;
  std::vector<DTypeInfo> dtypes_;
  std::vector<EcosystemInfo> ecosystems_;
  std::vector<BlockFormatInfo> block_formats_;
  std::deque<std::vector<const char*>> aliases_;
  std::deque<std::vector<ForeignEntry>> entries_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
};

const schema::Model* LoadedModel(const Registry& registry) noexcept {
  return registry.tables_ != nullptr ? &registry.tables_->model() : nullptr;
}

Registry::Registry() noexcept
    : Registry(kBuiltinDTypes, kBuiltinEcosystems, kBuiltinBlockFormats) {}

const Registry& Registry::Builtin() noexcept {
  static const Registry builtin;
  return builtin;
}

Registry::Registry(const Registry& other) noexcept { *this = other; }

Registry& Registry::operator=(const Registry& other) noexcept {
  if (this == &other) return *this;
  if (other.tables_ != nullptr) other.tables_->Retain();
  if (tables_ != nullptr) tables_->Release();
  dtypes_ = other.dtypes_;
  ecosystems_ = other.ecosystems_;
  block_formats_ = other.block_formats_;
  tables_ = other.tables_;
  return *this;
}

Registry::~Registry() {
  if (tables_ != nullptr) tables_->Release();
}

Status Registry::Load(const char* path, Registry* registry) noexcept {
  if (path == nullptr || registry == nullptr) {
    return internal::Fail(Status::kInvalidArgument, "the path or the registry is null");
  }
  return Tables::Fill(registry, [&] { return schema::LoadFile(path); });
}

Status Registry::Parse(std::string_view text, Registry* registry, const char* name) noexcept {
  if (name == nullptr || registry == nullptr) {
    return internal::Fail(Status::kInvalidArgument, "the name or the registry is null");
  }
  return Tables::Fill(registry, [&] { return schema::LoadText(text, name); });
}

const DTypeInfo* Registry::Find(std::string_view name_or_alias) const noexcept {
  if (tables_ != nullptr) return tables_->Find(name_or_alias);
  if (dtypes_.begin() == kBuiltinDTypes && dtypes_.size() == std::size(kBuiltinDTypes)) {
    return InfoOf(DTypeFromName(name_or_alias).value_or(DType::kUndefined));
  }
  for (const DTypeInfo& info : dtypes_) {
    if (info.name == name_or_alias) return &info;
    for (const char* alias : info.aliases) {
      if (alias == name_or_alias) return &info;
    }
  }
  return nullptr;
}

const EcosystemInfo* Registry::FindEcosystem(std::string_view name) const noexcept {
  for (const EcosystemInfo& ecosystem : ecosystems_) {
    if (ecosystem.name == name) return &ecosystem;
  }
  return nullptr;
}

const BlockFormatInfo* Registry::FindBlockFormat(std::string_view name) const noexcept {
  for (const BlockFormatInfo& format : block_formats_) {
    if (format.name == name) return &format;
  }
  return nullptr;
}

Status Registry::Lookup(std::string_view name_or_alias, DType* dtype) const noexcept {
  if (dtype == nullptr) return internal::Fail(Status::kInvalidArgument, "the dtype is null");
  if (const DTypeInfo* info = Find(name_or_alias)) {
    *dtype = info->dtype;
    return Status::kSuccess;
  }
  try {
    std::vector<std::string_view> names;
    for (const DTypeInfo& info : dtypes_) names.emplace_back(info.name);
    for (const DTypeInfo& info : dtypes_) {
      names.insert(names.end(), info.aliases.begin(), info.aliases.end());
    }
    std::string advice = schema::NameCandidates(name_or_alias, *this);
    if (advice.empty())
      advice = schema::Suggest(name_or_alias, names, "`dtypekit info` lists them");
    return internal::Fail(Status::kUnknownDtype, "unknown dtype '{}'; {}",
                          schema::Printable(name_or_alias), advice);
  } catch (const std::bad_alloc&) {
    return internal::Fail(Status::kUnknownDtype, "unknown dtype");
  }
}

}  // namespace dtypekit
