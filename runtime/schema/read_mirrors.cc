// The enums to generate for an ecosystem, and the hand-written ones to check against it.
#include <algorithm>
#include <filesystem>

#include "schema/reader.hpp"

namespace dtypekit::schema {
namespace {

namespace fs = std::filesystem;

std::string BesideSchema(const Value& where, const std::string& path) {
  return (fs::path(where.location().file).parent_path() / path).string();
}

std::string ReadOutput(const Value& value) {
  const auto text = value.Text();
  if (!text) return "";
  const fs::path path = fs::path(*text).lexically_normal();
  if (!path.has_filename() || path.has_root_path() || path == "." || *path.begin() == "..") {
    value.Error("output '{}' is not a file inside the output folder; write a relative path",
                Printable(*text));
    return "";
  }
  return path.generic_string();
}

}  // namespace

const EcosystemSpec* Reader::ResolveEcosystem(const Value& name) {
  const auto text = name.Text();
  if (!text) return nullptr;
  if (*text == kOwnEcosystem) {
    own_ecosystem_.name = *text;
    auto& entries = own_ecosystem_.entries;
    if (entries.empty()) entries.push_back({"UNDEFINED", 0, {}, ForeignRole::kSentinel, "", {}});
    while (entries.size() <= model_.dtypes.size()) {
      const DTypeSpec& dtype = model_.dtypes[entries.size() - 1];
      entries.push_back({Shout(dtype.name), dtype.id, {dtype.name}, ForeignRole::kPrimary, "", {}});
    }
    return &own_ecosystem_;
  }
  const EcosystemSpec* ecosystem = FindEcosystem(*text);
  if (ecosystem == nullptr) {
    name.Error("unknown ecosystem '{}'; {}", Printable(*text),
               Suggest(*text, EcosystemNames(), "define it under 'ecosystems'"));
  }
  return ecosystem;
}

const EntrySpec* Reader::ResolveEntry(const Value& where, const EcosystemSpec& ecosystem,
                                      std::string_view name) const {
  for (const EntrySpec& entry : ecosystem.entries) {
    if (entry.name == name) return &entry;
  }
  const DTypeSpec* dtype = FindDType(name);
  std::vector<std::string_view> names;
  for (const EntrySpec& entry : ecosystem.entries) {
    if (dtype != nullptr && entry.role == ForeignRole::kPrimary &&
        std::count(entry.dtypes.begin(), entry.dtypes.end(), dtype->name) > 0) {
      return &entry;
    }
    if (!problems_.IsFull()) names.emplace_back(entry.name);
  }
  where.Error("{} has no entry for '{}'; {}", ecosystem.name, Printable(name),
              Suggest(name, names, "add one under 'ecosystems', or remove it here"));
  return nullptr;
}

// The generator knows the languages and their options, and checks those.
void Reader::ReadMirror(const Value& item) {
  if (!item.Expect({"ecosystem", "lang", "output"}, {"enum", "subset", "names", "options"})) return;
  MirrorSpec mirror;
  mirror.location = item.location();
  mirror.lang = item["lang"].Text().value_or("");
  mirror.output = ReadOutput(item["output"]);
  if (!mirror.output.empty()) {
    scope_.Claim(item["output"], "the output " + mirror.output, "a mirror", "choose another path");
  }
  const auto check_spelling = [&](const Value& where, const std::string& name) {
    return CheckIdentifier(where, name) && CheckNotKeyword(where, name, mirror.lang);
  };
  if (const auto name = item["enum"].Text(); name && check_spelling(item["enum"], *name)) {
    mirror.enum_name = *name;
  }
  for (const Value& option : item["options"].Entries()) {
    mirror.options.emplace_back(option.key(), option.Text().value_or(""));
  }
  const EcosystemSpec* ecosystem = ResolveEcosystem(item["ecosystem"]);
  if (ecosystem == nullptr) return;
  mirror.ecosystem = ecosystem->name;

  Scope own;
  if (item["subset"]) mirror.subset.emplace();
  for (const Value& value : item["subset"].Items()) {
    const auto name = value.Text();
    const EntrySpec* entry = name ? ResolveEntry(value, *ecosystem, *name) : nullptr;
    if (entry != nullptr &&
        !std::count(mirror.subset->begin(), mirror.subset->end(), entry->name)) {
      mirror.subset->push_back(entry->name);
    }
  }
  for (const Value& value : item["names"].Entries()) {
    const EntrySpec* entry = ResolveEntry(value, *ecosystem, value.key());
    const auto spelling = value.Text();
    if (entry != nullptr && spelling && check_spelling(value, *spelling) &&
        own.Claim(value, "the entry " + entry->name, *spelling, "keep one spelling") &&
        own.Claim(value, "the spelling " + *spelling, entry->name, "choose another")) {
      mirror.names.emplace_back(entry->name, *spelling);
    }
  }
  model_.mirrors.push_back(std::move(mirror));
}

void Reader::ReadCheck(const Value& item) {
  if (!item.Expect({"file"}, {"ecosystem", "enum", "subset", "lang", "field", "include_dirs",
                              "defines", "ignore", "names"})) {
    return;
  }
  CheckSpec check;
  check.location = item.location();
  check.file = BesideSchema(item, item["file"].Text().value_or(""));
  check.enum_name = item["enum"].Text().value_or("");
  check.lang = item["lang"].Text().value_or("");
  check.field = item["field"].Text().value_or("");
  check.subset = item["subset"].Bool().value_or(false);
  check.defines = item["defines"].Texts();
  check.ignore = item["ignore"].Texts();
  for (const std::string& folder : item["include_dirs"].Texts()) {
    check.include_dirs.push_back(BesideSchema(item, folder));
  }
  if (!item["ecosystem"] && !item["enum"] && !item["names"]) {  // only the file's maps
    model_.checks.push_back(std::move(check));
    return;
  }
  for (const char* key : {"ecosystem", "enum"}) item.Require(key, "add it");
  const EcosystemSpec* ecosystem = ResolveEcosystem(item["ecosystem"]);
  if (ecosystem == nullptr) return;
  check.ecosystem = ecosystem->name;
  for (const Value& value : item["names"].Entries()) {
    const auto name = value.Text();
    if (const EntrySpec* entry = name ? ResolveEntry(value, *ecosystem, *name) : nullptr) {
      check.names.emplace_back(value.key(), entry->name);
    }
  }
  model_.checks.push_back(std::move(check));
}

}  // namespace dtypekit::schema
