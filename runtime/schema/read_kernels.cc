// The pairs and modes that get kernels of their own.
#include <algorithm>
#include <set>

#include "schema/reader.hpp"

namespace dtypekit::schema {
namespace {

// Members of the built-in enum of the list's name. Without a list, its first member.
Strings ReadModes(const Value& group, std::string_view key, const Model& builtin) {
  const auto modes = std::ranges::find(builtin.enums, key, &EnumSpec::name);
  if (modes == builtin.enums.end() || modes->members.empty()) return {};
  std::vector<std::string_view> names;
  for (const MemberSpec& member : modes->members) names.emplace_back(member.name);
  Strings chosen;
  for (const Value& item : group[key].Items()) {
    if (const auto index = item.Choice(names)) chosen.emplace_back(names[*index]);
  }
  return chosen.empty() ? Strings{std::string(names.front())} : chosen;
}

void CheckOverflow(const Value& where, const std::string& mode, const DTypeSpec& target) {
  const Format& format = target.layout.part;
  if (format.width_bits == 0 || format.IsBool()) return;
  const bool needs_nonfinite = mode == "nonfinite" || mode == "saturate_keep_inf";
  if ((mode == "wrap" && !format.CanWrap()) || (needs_nonfinite && !format.HasNonfinite())) {
    where.Error("overflow mode {} does not suit {}; give that a group of its own", mode,
                target.name);
  }
}

}  // namespace

void Reader::ReadKernels(const Value& section) {
  if (!section.Expect({}, {"fused"})) return;
  const auto read_side = [&](const Value& list) {
    std::vector<const DTypeSpec*> dtypes;
    for (const Value& item : list.Items()) {
      const DTypeSpec* dtype = ResolveDType(item);
      if (dtype == nullptr) continue;
      if (dtype->kind == "opaque")
        item.Error("{} is opaque and has no casts; remove it", dtype->name);
      dtypes.push_back(dtype);
    }
    return dtypes;
  };
  std::set seen(model_.kernels.begin(), model_.kernels.end());
  std::size_t num_listed = seen.size();
  for (const Value& group : section["fused"].Items()) {
    if (!group.Expect({"from", "to"}, {"rounding", "overflow", "storage"})) continue;
    const auto sources = read_side(group["from"]);
    const auto targets = read_side(group["to"]);
    const Strings roundings = ReadModes(group, "rounding", Builtin());
    const Strings overflows = ReadModes(group, "overflow", Builtin());
    const Strings storages = ReadModes(group, "storage", Builtin());
    const double count = 1.0 * sources.size() * targets.size() * roundings.size() *
                         overflows.size() * storages.size();
    if (count > static_cast<double>(kMaxFusedPairs - num_listed)) {
      group.Error("the groups are past the limit of {} pairs; list fewer", kMaxFusedPairs);
      return;
    }
    num_listed += static_cast<std::size_t>(count);
    for (const DTypeSpec* to : targets) {
      for (const std::string& mode : overflows) CheckOverflow(group["overflow"], mode, *to);
    }
    for (const DTypeSpec* from : sources) {
      for (const DTypeSpec* to : targets) {
        for (const std::string& rounding : roundings) {
          for (const std::string& overflow : overflows) {
            for (const std::string& storage : storages) {
              const KernelSpec kernel{from->name, to->name, rounding,
                                      overflow,   storage,  is_builtin_};
              // The library copies a dtype to itself without a kernel of the pair's own.
              if ((from != to || !is_builtin_) && seen.insert(kernel).second)
                model_.kernels.push_back(kernel);
            }
          }
        }
      }
    }
  }
}

}  // namespace dtypekit::schema
