// The dtypes that a command works with, and their values as text.
#ifndef DTYPEKIT_ARRAYS_CATALOG_HPP_
#define DTYPEKIT_ARRAYS_CATALOG_HPP_

#include <optional>
#include <string>
#include <vector>

#include "dtypekit/registry.hpp"

namespace dtypekit::arrays {

class Catalog {
 public:
  // The built-in schema, or that of --schema. Throws an Error with each of its mistakes.
  explicit Catalog(const std::optional<std::string>& schema);

  const Registry& Dtypes() const { return registry_; }
  // Throws an Error that suggests the nearest name.
  const DTypeInfo& Get(const std::string& name) const;
  // Those of its dtypes that are laid out as one of NumPy's own. Of equal ones, the lowest id
  // first.
  const std::vector<const DTypeInfo*>& NumpyDTypes() const { return numpy_; }

 private:
  Registry registry_;
  std::vector<const DTypeInfo*> numpy_;
};

// The ends of the finite range of one part, exactly.
std::string LowestText(const Format& format);
std::string MaxText(const Format& format);

}  // namespace dtypekit::arrays

#endif  // DTYPEKIT_ARRAYS_CATALOG_HPP_
