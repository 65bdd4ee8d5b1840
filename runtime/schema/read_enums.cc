// The small enums.
#include "schema/reader.hpp"

namespace dtypekit::schema {

void Reader::ReadEnums(const Value& section) {
  constexpr std::string_view kRename = "choose another name";
  for (const Value& unnamed : section.Entries()) {
    const Value entry = unnamed.About(unnamed.key());
    const std::string name(entry.key());
    if (!entry.Expect({"members"}, {"doc", "bare"}) || !CheckName(entry, name) ||
        !CheckNotKeyword(entry, Camel(name)) ||
        !(is_builtin_ || CheckClassName(entry, Camel(name))) ||
        !scope_.Claim(entry, "the C++ type " + Camel(name), name, kRename)) {
      continue;
    }
    for (const char* suffix : {"", "_name", "_from_name"}) {
      if (!scope_.Claim(entry, Message("the C name {}{}", name, suffix), name, kRename)) break;
    }
    scope_.Claim(entry,
                 Message("the C++ name kAll{}{}", Camel(name), name.ends_with('s') ? "es" : "s"),
                 name, kRename);
    EnumSpec spec{name, entry["doc"].Prose(), entry["bare"].Bool().value_or(false), is_builtin_,
                  {},   entry.location()};
    const std::vector<Value> members = entry["members"].Entries();
    if (entry["members"] && members.empty()) entry.Error("it has no members; add one");
    Scope own;
    for (const Value& member : members) {
      if (!member.Expect({"value"}, {"doc", "allows"})) continue;
      const std::string key(member.key());
      const auto value = member["value"].Integer();
      if (value) own.Claim(member, Message("value {}", *value), key, "use another value");
      if (CheckName(member, key) &&
          own.Claim(member, "the constant k" + Camel(key), key, kRename)) {
        scope_.Claim(member, "the C name " + Shout(spec.bare ? key : Message("{}_{}", name, key)),
                     key, kRename);
      }
      Strings allows;
      for (const Value& item : member["allows"].Items()) {
        const DTypeSpec* dtype = ResolveDType(item);
        if (dtype == nullptr) continue;
        if (dtype->kind != "float") item.Error("{} is not a float; remove it", dtype->name);
        allows.push_back(dtype->name);
      }
      spec.members.push_back(
          {key, value.value_or(0), member["doc"].Prose(), std::move(allows), member.location()});
    }
    model_.enums.push_back(std::move(spec));
  }
}

}  // namespace dtypekit::schema
