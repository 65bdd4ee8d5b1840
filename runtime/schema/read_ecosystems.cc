// Foreign names and codes, from an ecosystem's `entries` and from a dtype's `codes`.
#include <algorithm>
#include <map>

#include "schema/reader.hpp"

namespace dtypekit::schema {
namespace {

// Reads what both forms have in common, and adds the entry.
void AddEntry(const Value& where, EcosystemSpec& ecosystem, EntrySpec entry, bool has_dtype) {
  entry.location = where.location();
  entry.note = where["note"].Prose();
  entry.role = has_dtype ? ForeignRole::kPrimary : ForeignRole::kReserved;
  if (const auto role = where["role"].Choice(kRoleNames)) {
    entry.role = static_cast<ForeignRole>(*role);
    if (has_dtype != (entry.role <= ForeignRole::kSecondary)) {
      where["role"].Error("{} has role {} and {} dtype; change one of them", Printable(entry.name),
                          kRoleNames[*role], has_dtype ? "a" : "no");
    }
  }
  if (ecosystem.keyed_by != KeyedBy::kName) {
    where.Require("code", "add it, or give the ecosystem 'keyed_by: name'");
    entry.code = where["code"].Integer();
    if (!entry.code) return;
  } else if (where["code"]) {
    where["code"].Error("{} is keyed by name; remove the code", ecosystem.name);
  }
  if (!CheckIdentifier(where, entry.name)) return;

  const auto old = std::find_if(ecosystem.entries.begin(), ecosystem.entries.end(),
                                [&](const EntrySpec& other) { return other.name == entry.name; });
  if (old == ecosystem.entries.end()) {
    if (ecosystem.entries.size() < kMaxEntries) {
      ecosystem.entries.push_back(std::move(entry));
    } else {
      where.Error("{} is past the limit of {} entries; remove some", ecosystem.name, kMaxEntries);
    }
  } else if (old->role == ForeignRole::kSentinel ||
             (old->role == ForeignRole::kReserved && old->code == entry.code)) {
    *old = std::move(entry);  // A sentinel may move, and a reserved code may get its dtype.
  } else if (ecosystem.keyed_by == KeyedBy::kCodeAndBits && old->code == entry.code &&
             old->role == entry.role) {
    old->dtypes.insert(old->dtypes.end(), entry.dtypes.begin(), entry.dtypes.end());
    old->location = entry.location;
  } else {
    where.Error("{} already has an entry {} ({}); choose another name", ecosystem.name, entry.name,
                ToString(old->location));
  }
}

}  // namespace

EcosystemSpec* Reader::FindEcosystem(std::string_view name) const {
  for (EcosystemSpec& ecosystem : model_.ecosystems) {
    if (ecosystem.name == name) return &ecosystem;
  }
  return nullptr;
}

std::vector<std::string_view> Reader::EcosystemNames() const {
  std::vector<std::string_view> names;
  if (problems_.IsFull()) return names;
  for (const EcosystemSpec& ecosystem : model_.ecosystems) names.emplace_back(ecosystem.name);
  return names;
}

EcosystemSpec* Reader::AddEcosystem(const Value& where) {
  const std::string name(where.key());
  if (model_.ecosystems.size() == kMaxEcosystems) {
    where.Error("the schema is past the limit of {} ecosystems; remove some", kMaxEcosystems);
    return nullptr;
  }
  if (!CheckName(where, name, "_-") ||
      !scope_.Claim(where, "the ecosystem k" + Camel(name), name, "choose another name")) {
    return nullptr;
  }
  std::string words = name;
  std::replace(words.begin(), words.end(), '-', '_');
  for (const char* way : {"to", "from"}) {
    for (const char* key : {"code", "name"}) {
      scope_.Claim(where, Message("the C name {}_{}_{}", way, words, key), name,
                   "choose another name");
    }
  }
  EcosystemSpec& ecosystem = model_.ecosystems.emplace_back();
  ecosystem.name = name;
  ecosystem.location = where.location();
  return &ecosystem;
}

void Reader::ReadEcosystems(const Value& section) {
  for (const Value& unnamed : section.Entries()) {
    const Value value = unnamed.About(unnamed.key());
    if (!value.Expect({}, {"doc", "source", "keyed_by", "entries"})) continue;
    EcosystemSpec* ecosystem = FindEcosystem(value.key());
    const bool is_inherited = ecosystem != nullptr;
    if (!is_inherited) ecosystem = AddEcosystem(value);
    if (ecosystem == nullptr) continue;

    ecosystem->doc = value["doc"].Prose(ecosystem->doc);
    ecosystem->source = value["source"].Prose(ecosystem->source);
    if (const auto choice = value["keyed_by"].Choice(kKeyedByNames)) {
      if (!is_inherited) ecosystem->keyed_by = static_cast<KeyedBy>(*choice);
      if (ecosystem->keyed_by != static_cast<KeyedBy>(*choice)) {
        value["keyed_by"].Error("keyed_by differs from {}; remove it",
                                ToString(ecosystem->location));
      }
    }
    for (const Value& item : value["entries"].Entries()) {
      if (!item.Expect({}, {"code", "dtype", "role", "note", "unreleased"})) continue;
      EntrySpec entry;
      entry.name = item.key();
      entry.is_unreleased = item["unreleased"].Bool().value_or(false);
      const std::vector<Value> names = item["dtype"].Items();
      for (const Value& name : names) {
        if (const DTypeSpec* dtype = ResolveDType(name)) entry.dtypes.push_back(dtype->name);
      }
      if (names.size() > 1 && ecosystem->keyed_by != KeyedBy::kCodeAndBits) {
        item.Error("{} has several dtypes; keep one, or use 'keyed_by: code_and_bits'",
                   Printable(entry.name));
        entry.dtypes.clear();
      }
      AddEntry(item, *ecosystem, std::move(entry), !names.empty());
    }
  }
}

void Reader::ReadCodes(const Value& codes, const DTypeSpec& dtype) {
  for (const Value& item : codes.Entries()) {
    EcosystemSpec* ecosystem = FindEcosystem(item.key());
    if (ecosystem == nullptr) {
      // A new name starts an ecosystem, unless it looks like a slip.
      if (const auto nearest = Nearest(item.key(), EcosystemNames()); !nearest.empty()) {
        item.Error("unknown ecosystem '{}'; did you mean '{}'? If not, list it under 'ecosystems'",
                   Printable(item.key()), nearest);
        continue;
      }
      ecosystem = AddEcosystem(item);
    }
    if (ecosystem == nullptr || !item.Expect({"name"}, {"code", "role", "note"})) continue;
    const auto name = item["name"].Text();
    if (!name) continue;
    EntrySpec entry;
    entry.name = *name;
    entry.dtypes = {dtype.name};
    AddEntry(item, *ecosystem, std::move(entry), true);
  }
}

// Conversion must be a function in both directions.
void Reader::CheckEntries(const EcosystemSpec& ecosystem) {
  const auto report = [&](const EntrySpec& entry, const std::string& message) {
    problems_.Add(entry.location, Message("{}: {} {}", ecosystem.name, entry.name, message));
  };
  const auto cite = [](const EntrySpec& entry) {
    return Message("{} ({})", entry.name, ToString(entry.location));
  };
  std::map<std::string_view, const EntrySpec*> primaries;
  std::map<std::pair<std::int32_t, int>, std::pair<const EntrySpec*, std::string_view>> codes;
  const Strings no_dtype = {""};
  for (const EntrySpec& entry : ecosystem.entries) {
    if (entry.role == ForeignRole::kSentinel) continue;
    for (const std::string& dtype : entry.dtypes.empty() ? no_dtype : entry.dtypes) {
      if (entry.role == ForeignRole::kPrimary && !dtype.empty()) {
        if (const auto [first, is_new] = primaries.emplace(dtype, &entry); !is_new) {
          report(entry, Message("is {}, as is {}; give one of them 'role: secondary'",
                                Printable(dtype), cite(*first->second)));
        }
      }
      if (!entry.code) continue;
      const bool by_bits = ecosystem.keyed_by == KeyedBy::kCodeAndBits && !dtype.empty();
      const int bits = by_bits ? FindDType(dtype)->layout.WidthBits() : 0;
      const auto& first = codes.try_emplace({*entry.code, bits}, &entry, dtype).first->second;
      if (first.second != dtype) {
        report(entry, Message("has code {}{}, which {} has for another type; use another code",
                              *entry.code, by_bits ? Message(" and {} bits", bits) : "",
                              cite(*first.first)));
      }
    }
  }
  for (const EntrySpec& entry : ecosystem.entries) {
    for (const std::string& dtype : entry.dtypes) {
      if (entry.role == ForeignRole::kSecondary && !primaries.contains(dtype)) {
        report(entry, Message("is secondary, but {} has no primary entry; remove the role",
                              Printable(dtype)));
      }
    }
  }
}

}  // namespace dtypekit::schema
