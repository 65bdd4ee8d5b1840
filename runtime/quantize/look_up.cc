// Finds a format by its name. All else here links without the schema library.
#include <algorithm>
#include <string>
#include <vector>

#include "common/guarded.hpp"
#include "dtypekit/registry.hpp"
#include "quantize/scheme.hpp"
#include "schema/names.hpp"
#include "schema/problems.hpp"

namespace dtypekit {

using internal::Refuse;

namespace {

// An entry that is spelled after `name` as one of `known` is after its own: GGML_TYPE_IQ2_XS for
// iq2_xs, since q4_0 is GGML_TYPE_Q4_0. Null unless it is a type that the schema lacks.
const ForeignEntry* FindUndescribed(const Registry& registry, const BlockFormatInfo& known,
                                    std::string_view name) {
  const std::string ending = schema::Shout(known.name);
  for (const ForeignFormat& foreign : known.foreign) {
    std::string spelling = foreign.entry;
    const EcosystemInfo* ecosystem = registry.FindEcosystem(foreign.ecosystem);
    if (ecosystem == nullptr || !spelling.ends_with(ending)) continue;
    spelling.replace(spelling.size() - ending.size(), ending.size(), schema::Shout(name));
    const ForeignEntry* entry = ecosystem->FindName(spelling);
    const auto describes = [&](const BlockFormatInfo& format) {
      return std::ranges::any_of(format.foreign,
                                 [&](const auto& f) { return f.entry == spelling; });
    };
    if (entry != nullptr && entry->role == ForeignRole::kReserved &&
        std::ranges::none_of(registry.block_formats(), describes))
      return entry;
  }
  return nullptr;
}

}  // namespace

Status LookUpBlockFormat(const Registry& registry, const char* name,
                         const BlockFormatInfo** format) noexcept {
  if (name == nullptr || format == nullptr) return Refuse("the name or the format is null");
  *format = registry.FindBlockFormat(name);
  if (*format != nullptr) return Status::kSuccess;
  return internal::Guarded([&] {
    std::vector<std::string_view> names;
    for (const BlockFormatInfo& known : registry.block_formats()) {
      names.emplace_back(known.name);
      if (const ForeignEntry* entry = FindUndescribed(registry, known, name)) {
        return internal::Fail(Status::kUnimplemented, "{} is not supported: {} is {}", name,
                              entry->name, entry->note);
      }
    }
    return Refuse("unknown block format '{}'; {}", schema::Printable(name),
                  schema::Suggest(name, names, "`dtypekit info formats` lists them"));
  });
}

}  // namespace dtypekit
