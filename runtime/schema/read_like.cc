// The foreign codes that dtypes get through `like`.
#include <algorithm>

#include "schema/reader.hpp"

namespace dtypekit::schema {

// An ecosystem that knows one of the dtypes comes whole, with its other entries reserved, so that
// a check still recognises them. Under `extends: builtin` the built-in dtypes keep their codes.
void Reader::TakeBuiltinCodes(const Value& section) {
  if (model_.extends_builtin || !section.IsMap()) return;
  for (const Value& value : section.Entries()) {
    const DTypeSpec* dtype = FindDType(value.key());
    if (dtype == nullptr || !value["like"] ||
        std::ranges::find(model_.dtypes, dtype->like, &DTypeSpec::like)->name != dtype->name) {
      continue;
    }
    for (const EcosystemSpec& source : Builtin().ecosystems) {
      const auto names_it = [&](const EntrySpec& entry) {
        return std::ranges::count(entry.dtypes, dtype->like) != 0;
      };
      if (std::ranges::none_of(source.entries, names_it)) continue;
      EcosystemSpec* own = FindEcosystem(source.name);
      if (own == nullptr) {
        own = AddEcosystem(value["like"].Under(source.name));
        if (own == nullptr) continue;
        *own = source;
        for (EntrySpec& entry : own->entries) {
          if (!entry.dtypes.empty()) entry.role = ForeignRole::kReserved;
          entry.dtypes.clear();
        }
      }
      if (value["codes"][source.name]) continue;
      for (const EntrySpec& given : source.entries) {
        const auto entry = std::ranges::find(own->entries, given.name, &EntrySpec::name);
        if (!names_it(given) || entry == own->entries.end()) continue;
        entry->role = given.role;
        entry->dtypes.push_back(dtype->name);
        entry->location = value.location();
      }
    }
  }
}

}  // namespace dtypekit::schema
