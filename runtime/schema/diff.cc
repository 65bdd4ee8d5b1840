#include "schema/diff.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "schema/problems.hpp"

namespace dtypekit::schema {
namespace {

using Changes = std::vector<Change>;

template <typename Spec>
std::map<std::string, const Spec*> ByName(const std::vector<Spec>& specs) {
  std::map<std::string, const Spec*> index;
  for (const Spec& spec : specs) index.emplace(spec.name, &spec);
  return index;
}

template <typename Map, typename Key>
typename Map::mapped_type Get(const Map& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : found->second;
}

// The keys that differ, as in "bias 7 -> 8".
std::string LayoutDifference(const DTypeSpec& was, const DTypeSpec& now) {
  if (was.kind != now.kind) return Message("kind {} -> {}", was.kind, now.kind);
  std::string text;
  const auto compare = [&](const char* key, const auto& before, const auto& after) {
    if (before != after)
      text += Message("{}{} {} -> {}", text.empty() ? "" : ", ", key, before, after);
  };
  const Format& a = was.layout.part;
  const Format& b = now.layout.part;
  compare("bits", was.layout.WidthBits(), now.layout.WidthBits());
  compare("signed", a.is_signed, b.is_signed);
  compare("exponent_bits", a.exponent_bits, b.exponent_bits);
  compare("mantissa_bits", a.mantissa_bits, b.mantissa_bits);
  compare("bias", a.bias, b.bias);
  compare("nan", kNanNames[static_cast<int>(a.nan)], kNanNames[static_cast<int>(b.nan)]);
  compare("infinity", a.has_infinity, b.has_infinity);
  compare("zero", a.has_zero, b.has_zero);
  compare("fraction_bits", a.fraction_bits, b.fraction_bits);
  // Stored codes keep their meaning if the list only grows.
  for (int code = 0; a.IsCodebook() && code < a.codebook->size; ++code) {
    if (code < b.codebook->size && a.codebook->values[code] == b.codebook->values[code]) continue;
    text += Message("{}the value of code {}", text.empty() ? "" : ", ", code);
    break;
  }
  return text;
}

void DiffDTypes(const Model& old_model, const Model& new_model, Changes& changes) {
  auto by_name = ByName(new_model.dtypes);
  std::map<std::int32_t, const DTypeSpec*> by_id;
  for (const DTypeSpec& dtype : new_model.dtypes) {
    by_id.emplace(dtype.id, &dtype);
    for (const std::string& alias : dtype.aliases) by_name.emplace(alias, &dtype);
  }
  std::set<const DTypeSpec*> known;
  for (const DTypeSpec& was : old_model.dtypes) {
    const auto add = [&](bool breaking, const char* kind, const DTypeSpec& at, std::string text) {
      changes.push_back({breaking, kind, was.name, std::move(text), at.location});
    };
    const DTypeSpec* now = Get(by_name, was.name);
    const DTypeSpec* holder = Get(by_id, was.id);
    known.insert({now, holder});
    if (holder != nullptr && holder != now) {
      add(true, "reused", *holder,
          Message("its id {} now means {}; give that a new id, or for a rename add the alias {}",
                  was.id, holder->name, was.name));
    }
    if (now == nullptr) {
      if (holder == nullptr)
        add(true, "removed", was, Message("id {} is removed; keep it", was.id));
      continue;
    }
    if (now->id != was.id) {
      add(true, "renumbered", *now, Message("id {} is now {}; restore it", was.id, now->id));
    } else if (now->name != was.name) {
      add(false, "renamed", *now, Message("is now called {}", now->name));
    }
    if (const std::string difference = LayoutDifference(was, *now); !difference.empty()) {
      add(true, "layout_changed", *now,
          Message("the layout changed ({}); restore it and add a new dtype", difference));
    }
    for (const std::string& alias : was.aliases) {
      const DTypeSpec* meaning = Get(by_name, alias);
      if (meaning == nullptr) {
        add(false, "alias_removed", *now, Message("the alias {} is removed", alias));
      } else if (meaning != now) {
        add(true, "reused", *meaning,
            Message("its alias {} now means {}; choose another name", alias, meaning->name));
      }
    }
  }
  for (const DTypeSpec& dtype : new_model.dtypes) {
    if (known.contains(&dtype)) continue;
    changes.push_back(
        {false, "added", dtype.name, Message("added as id {}", dtype.id), dtype.location});
  }
}

void DiffEnums(const Model& old_model, const Model& new_model, Changes& changes) {
  const auto enums = ByName(new_model.enums);
  for (const EnumSpec& old_enum : old_model.enums) {
    std::map<std::string, const MemberSpec*> members;
    if (const EnumSpec* new_enum = Get(enums, old_enum.name)) members = ByName(new_enum->members);
    for (const MemberSpec& was : old_enum.members) {
      const std::string subject = old_enum.name + "." + was.name;
      const MemberSpec* now = Get(members, was.name);
      if (now == nullptr) {
        changes.push_back({true, "removed", subject,
                           Message("value {} is removed; keep it", was.value), was.location});
      } else if (now->value != was.value) {
        changes.push_back({true, "renumbered", subject,
                           Message("value {} is now {}; restore it", was.value, now->value),
                           now->location});
      }
    }
  }
}

void DiffBlockFormats(const Model& old_model, const Model& new_model, Changes& changes) {
  // By the dtypes' ids, which a rename keeps.
  const auto facts = [](const Model& model, const BlockFormatSpec& format) {
    const auto dtypes = ByName(model.dtypes);
    const auto id = [&](const std::string& name) { return name.empty() ? 0 : dtypes.at(name)->id; };
    return std::tuple(format.id, id(format.element), id(format.scale), format.Fingerprint());
  };
  const auto formats = ByName(new_model.block_formats);
  for (const BlockFormatSpec& was : old_model.block_formats) {
    const BlockFormatSpec* now = Get(formats, was.name);
    if (now == nullptr) {
      changes.push_back(
          {true, "removed", was.name, "the block format is removed; keep it", was.location});
    } else if (facts(old_model, was) != facts(new_model, *now)) {
      changes.push_back({true, "layout_changed", was.name,
                         "the block format changed; restore it and add a new one", now->location});
    }
  }
}

// Foreign codes follow their owners, so a change is worth knowing of and breaks no stored id.
void DiffEcosystems(const Model& old_model, const Model& new_model, Changes& changes) {
  const auto ecosystems = ByName(new_model.ecosystems);
  for (const EcosystemSpec& old_ecosystem : old_model.ecosystems) {
    const EcosystemSpec* new_ecosystem = Get(ecosystems, old_ecosystem.name);
    std::map<std::string, const EntrySpec*> entries;
    if (new_ecosystem != nullptr) entries = ByName(new_ecosystem->entries);
    for (const EntrySpec& was : old_ecosystem.entries) {
      const EntrySpec* now = Get(entries, was.name);
      if (was.dtypes.empty() || (now && now->code == was.code && now->dtypes == was.dtypes))
        continue;
      std::string text = now == nullptr ? "the entry is removed" : "its dtype changed";
      if (now != nullptr && now->code && was.code && now->code != was.code) {
        text = Message("code {} is now {}", *was.code, *now->code);
      }
      changes.push_back({false, "code_changed", old_ecosystem.name + "." + was.name, text,
                         (now != nullptr ? *now : was).location});
    }
  }
}

}  // namespace

std::vector<Change> Diff(const Model& old_model, const Model& new_model) {
  Changes changes;
  DiffDTypes(old_model, new_model, changes);
  DiffEnums(old_model, new_model, changes);
  DiffBlockFormats(old_model, new_model, changes);
  DiffEcosystems(old_model, new_model, changes);
  std::stable_partition(changes.begin(), changes.end(), [](const Change& c) { return c.breaking; });
  return changes;
}

std::string ToString(const Change& change) {
  return Message("{}: {}: {}", ToString(change.location), change.subject, change.message);
}

}  // namespace dtypekit::schema
