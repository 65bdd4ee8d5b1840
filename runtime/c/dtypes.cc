// Registries, dtype information and foreign codes for C.
#include "c/bridge.hpp"
#include "dtypekit/value_limits.hpp"

namespace dtypekit::c {
namespace {

static_assert(DTK_NAN_IEEE == static_cast<int>(NanEncoding::kIeee) &&
              DTK_NAN_ALL_ONES == static_cast<int>(NanEncoding::kAllOnes) &&
              DTK_NAN_NEGATIVE_ZERO == static_cast<int>(NanEncoding::kNegativeZero));

template <typename... Args>
dtk_status Unknown(fmt::format_string<const Args&...> format, const Args&... args) {
  return ToC(internal::Fail(Status::kUnknownDtype, format, args...));
}

dtk_status UnknownId(dtk_dtype dtype) { return Unknown("no dtype has the id {}", dtype); }

// Leaves a message if there is none.
const EcosystemInfo* FindEcosystem(const dtk_registry* registry, const char* name,
                                   bool needs_codes) {
  const EcosystemInfo* const found = RegistryOf(registry).FindEcosystem(name);
  if (found == nullptr) {
    Invalid("no ecosystem is named '{}'; dtk_registry_ecosystem lists them", name);
  } else if (needs_codes && found->keyed_by == KeyedBy::kName) {
    Invalid("the types of {} have names but no codes", name);
    return nullptr;
  }
  return found;
}

// As in the schema's generated header.
DType Undefined(const dtk_registry* registry) {
  return RegistryOf(registry).Find(DType::kUndefined) != nullptr ? DType{-1} : DType::kUndefined;
}

template <typename Key>
dtk_status DTypeOfEntry(const EcosystemInfo& ecosystem, const ForeignEntry* entry, const Key& key,
                        int32_t bits, dtk_dtype& dtype) {
  if (entry == nullptr) {
    return ecosystem.keyed_by == KeyedBy::kCodeAndBits
               ? Unknown("{} has no type {} of {} bits", ecosystem.name, key, bits)
               : Unknown("{} has no type {}", ecosystem.name, key);
  }
  if (!entry->HasDType()) {
    return Unknown("{} of {} has no counterpart among the dtypes", entry->name, ecosystem.name);
  }
  dtype = static_cast<dtk_dtype>(entry->dtype);
  return DTK_SUCCESS;
}

}  // namespace
}  // namespace dtypekit::c

using namespace dtypekit;
using namespace dtypekit::c;

dtk_status dtk_registry_load(const char* path, dtk_registry** registry) {
  DTK_REQUIRE(registry);
  *registry = nullptr;
  DTK_REQUIRE(path);
  dtk_registry loaded;
  const Status status = Registry::Load(path, &loaded.registry);
  return status == Status::kSuccess ? Create(loaded, registry) : ToC(status);
}

dtk_status dtk_registry_parse(const char* text, size_t size_bytes, dtk_registry** registry) {
  DTK_REQUIRE(registry);
  *registry = nullptr;
  DTK_REQUIRE(text);
  dtk_registry parsed;
  const Status status = Registry::Parse({text, size_bytes}, &parsed.registry);
  return status == Status::kSuccess ? Create(parsed, registry) : ToC(status);
}

void dtk_registry_destroy(dtk_registry* registry) { delete registry; }

size_t dtk_registry_num_dtypes(const dtk_registry* registry) {
  return RegistryOf(registry).dtypes().size();
}

dtk_dtype dtk_registry_dtype(const dtk_registry* registry, size_t index) {
  const List<DTypeInfo> dtypes = RegistryOf(registry).dtypes();
  return static_cast<dtk_dtype>(index < dtypes.size() ? dtypes[index].dtype : Undefined(registry));
}

const char* dtk_registry_ecosystem(const dtk_registry* registry, size_t index) {
  const List<EcosystemInfo> ecosystems = RegistryOf(registry).ecosystems();
  return index < ecosystems.size() ? ecosystems[index].name : nullptr;
}

dtk_status dtk_dtype_from_name(const char* name, dtk_dtype* dtype) {
  DTK_REQUIRE(name);
  DTK_REQUIRE(dtype);
  return dtk_registry_find(nullptr, name, dtype);
}

dtk_status dtk_registry_find(const dtk_registry* registry, const char* name, dtk_dtype* dtype) {
  DTK_REQUIRE(name);
  DTK_REQUIRE(dtype);
  // A caller who skips this status has the next call fail too.
  DType found = Undefined(registry);
  const Status status = RegistryOf(registry).Lookup(name, &found);
  *dtype = static_cast<dtk_dtype>(found);
  return ToC(status);
}

dtk_status dtk_dtype_get_info(const dtk_registry* registry, dtk_dtype dtype, dtk_dtype_info* info) {
  DTK_REQUIRE(info);
  const DTypeInfo* const found = RegistryOf(registry).Find(DType{dtype});
  if (found == nullptr) return UnknownId(dtype);
  const Format& format = found->layout.part;
  const ValueLimits limits = LimitsOf(format);
  *info = {.name = found->name,
           .doc = found->doc,
           .aliases = found->aliases.begin(),
           .num_aliases = static_cast<int32_t>(found->aliases.size()),
           .kind = static_cast<dtk_kind>(found->kind),
           .width_bits = found->layout.WidthBits(),
           .num_parts = found->layout.num_parts,
           .is_signed = format.is_signed,
           .exponent_bits = format.exponent_bits,
           .mantissa_bits = format.mantissa_bits,
           .bias = format.bias,
           .nan_encoding = static_cast<int32_t>(format.nan),
           .has_infinity = format.has_infinity,
           .has_zero = format.has_zero,
           .lowest = limits.lowest,
           .max = limits.max,
           .min_normal = limits.min_normal,
           .min_positive = limits.min_positive,
           .epsilon = limits.epsilon,
           .fraction_bits = format.fraction_bits,
           .reserved = {}};
  return DTK_SUCCESS;
}

dtk_status dtk_size_bytes(const dtk_registry* registry, dtk_dtype dtype, uint64_t num_elements,
                          dtk_storage storage, uint64_t* size_bytes) {
  DTK_REQUIRE(size_bytes);
  return ToC(SizeBytes(DType{dtype}, num_elements, size_bytes, static_cast<Storage>(storage),
                       &RegistryOf(registry)));
}

dtk_status dtk_dtype_to_foreign(const dtk_registry* registry, const char* ecosystem,
                                dtk_dtype dtype, int32_t* code, const char** name) {
  DTK_REQUIRE(ecosystem);
  const EcosystemInfo* const found = FindEcosystem(registry, ecosystem, code != nullptr);
  if (found == nullptr) return DTK_INVALID_ARGUMENT;
  const DTypeInfo* const info = RegistryOf(registry).Find(DType{dtype});
  if (info == nullptr) return UnknownId(dtype);
  const ForeignEntry* const entry = found->Find(info->dtype);
  if (entry == nullptr) return Unknown("{} has no counterpart of {}", ecosystem, info->name);
  if (code != nullptr) *code = entry->code;
  if (name != nullptr) *name = entry->name;
  return DTK_SUCCESS;
}

dtk_status dtk_dtype_from_foreign_code(const dtk_registry* registry, const char* ecosystem,
                                       int32_t code, int32_t bits, dtk_dtype* dtype) {
  DTK_REQUIRE(ecosystem);
  DTK_REQUIRE(dtype);
  *dtype = static_cast<dtk_dtype>(Undefined(registry));
  const EcosystemInfo* const found = FindEcosystem(registry, ecosystem, /*needs_codes=*/true);
  if (found == nullptr) return DTK_INVALID_ARGUMENT;
  return DTypeOfEntry(*found, found->FindCode(code, bits), code, bits, *dtype);
}

dtk_status dtk_dtype_from_foreign_name(const dtk_registry* registry, const char* ecosystem,
                                       const char* name, int32_t bits, dtk_dtype* dtype) {
  DTK_REQUIRE(ecosystem);
  DTK_REQUIRE(name);
  DTK_REQUIRE(dtype);
  *dtype = static_cast<dtk_dtype>(Undefined(registry));
  const EcosystemInfo* const found = FindEcosystem(registry, ecosystem, /*needs_codes=*/false);
  if (found == nullptr) return DTK_INVALID_ARGUMENT;
  return DTypeOfEntry(*found, found->FindName(name, bits), name, bits, *dtype);
}
