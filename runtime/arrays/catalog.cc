#include "arrays/catalog.hpp"

#include "common/exception.hpp"
#include "dtypekit/value_limits.hpp"

namespace dtypekit::arrays {

Catalog::Catalog(const std::optional<std::string>& schema) {
  if (schema) Check(Registry::Load(schema->c_str(), &registry_));

  // A schema that stands alone has its own ids and names, so this goes by layout.
  const Registry& builtin = Registry::Builtin();
  for (const ForeignEntry& entry : builtin.FindEcosystem("numpy")->entries) {
    const DTypeInfo* const numpys = builtin.Find(entry.dtype);
    if (numpys == nullptr) continue;
    for (const DTypeInfo& dtype : registry_.dtypes()) {
      if (dtype.layout == numpys->layout) numpy_.push_back(&dtype);
    }
  }
}

const DTypeInfo& Catalog::Get(const std::string& name) const {
  DType dtype = DType::kUndefined;
  Check(registry_.Lookup(name, &dtype));
  return *registry_.Find(dtype);
}

std::string LowestText(const Format& format) {
  const double lowest = LimitsOf(format).lowest;
  return format.IsInt() ? fmt::to_string(static_cast<std::int64_t>(lowest))
                        : fmt::to_string(lowest);
}

std::string MaxText(const Format& format) {
  return format.IsInt() ? fmt::to_string(format.MaxInteger())
                        : fmt::to_string(LimitsOf(format).max);
}

}  // namespace dtypekit::arrays
