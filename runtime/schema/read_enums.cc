// The small enums.
#include "schema/reader.hpp"

namespace dtypekit::schema {
namespace {

// Some fields of RecipeInfo, or all of them.
StringPairs ReadArithmetic(const Value& map, bool needs_all) {
  static constexpr std::string_view kTensorScales[] = {"in_range", "after_ratio", "inverse"};
  static constexpr std::string_view kSmallScales[] = {"subnormal", "normal", "epsilon"};
  static constexpr std::string_view kRules[] = {"rceil", "floor", "even", "ceil"};
  const std::initializer_list<std::string_view> keys = {
      "tensor_scale",        "small_scale",        "multiplies_by_reciprocal",
      "keeps_negative_zero", "rounds_to_source",   "halves_integer_span",
      "power_of_two_rule",   "even_mantissa_bits", "even_mantissa_bits_fp6"};
  if (!(needs_all ? map.Expect(keys, {}) : map.Expect({}, keys))) return {};
  StringPairs facts;
  for (const std::string_view key : keys) {
    const Value value = map[key];
    if (!value) continue;
    const auto one_of = [&](std::span<const std::string_view> names) {
      return std::string(names[value.Choice(names).value_or(0)]);
    };
    facts.emplace_back(key, key == "tensor_scale"        ? one_of(kTensorScales)
                            : key == "small_scale"       ? one_of(kSmallScales)
                            : key == "power_of_two_rule" ? one_of(kRules)
                            : key.starts_with("even_mantissa_bits")
                                ? Message("{}", value.Integer(0, 22).value_or(0))
                                : Message("{}", value.Bool().value_or(false)));
  }
  return facts;
}

}  // namespace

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
      if (!member.Expect({"value"}, {"doc", "allows", "arithmetic", "with_tensor_scale"})) continue;
      for (const char* facts : {"arithmetic", "with_tensor_scale"}) {
        if (member[facts] && !(is_builtin_ && name == "recipe"))
          member[facts].Error("only a built-in recipe has {}; remove it", facts);
      }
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
      spec.members.push_back({key, value.value_or(0), member["doc"].Prose(), std::move(allows),
                              member.location(), ReadArithmetic(member["arithmetic"], true),
                              ReadArithmetic(member["with_tensor_scale"], false)});
    }
    model_.enums.push_back(std::move(spec));
  }
}

}  // namespace dtypekit::schema
