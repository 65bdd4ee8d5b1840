#include "schema/gguf_rules.hpp"

#include "schema/load.hpp"
#include "schema/value.hpp"

namespace dtypekit::schema {
namespace {

std::uint32_t Count(const Value& value) { return value.Integer(0).value_or(0); }

// The name of an entry of `section`, or "" if `value` is absent.
std::string NameIn(const Value& section, const Value& value) {
  const std::string name = value.Text().value_or("");
  if (value && !section[name]) value.Error("'{}' is not among the {}", name, section.key());
  return name;
}

void ReadRules(const Value& root, const Value& list, std::vector<GgufRules::Rule>& rules) {
  for (const Value& item : list.Items()) {
    item.Expect({"role", "type"}, {"model", "first", "first_part", "spread"});
    rules.push_back({NameIn(root["roles"], item["role"]), NameIn(root["models"], item["model"]),
                     Count(item["first"]), Count(item["first_part"]),
                     item["spread"].Bool().value_or(false), NameIn(root["types"], item["type"])});
  }
}

GgufRules::ModelTest ReadModelTest(const Value& item) {
  item.Expect({}, {"architectures", "keys"});
  GgufRules::ModelTest test{item["architectures"].Texts(), {}};
  for (const Value& key : item["keys"].Entries()) test.keys.emplace(key.key(), Count(key));
  return test;
}

GgufRules Read(const Value& root) {
  root.Expect({"quantization_version", "types", "models", "weights", "kernel_rows_under", "stay",
               "roles", "every_mix", "mixes", "not_offered"},
              {});
  GgufRules rules;
  rules.quantization_version = Count(root["quantization_version"]);
  for (const Value& entry : root["types"].Entries()) {
    entry.Expect({"file_type"}, {"fallback", "searches", "aliases", "needs"});
    rules.types[std::string(entry.key())] = {
        Count(entry["file_type"]), NameIn(root["types"], entry["fallback"]),
        entry["searches"].Bool().value_or(false), entry["aliases"].Texts(), entry["needs"].Prose()};
  }
  for (const Value& entry : root["models"].Entries()) {
    auto& tests = rules.models[std::string(entry.key())];
    for (const Value& item : entry.Items()) tests.push_back(ReadModelTest(item));
  }
  rules.weights = root["weights"].Texts();
  rules.kernel_rows_under = Count(root["kernel_rows_under"]);
  for (const Value& item : root["stay"].Items()) {
    item.Expect({"tensors"}, {"model"});
    rules.stay.push_back({NameIn(root["models"], item["model"]), item["tensors"].Texts()});
  }
  for (const Value& entry : root["roles"].Entries()) {
    constexpr std::string_view kDepths[] = {"tensors", "layers"};
    entry.Expect({"tensors"}, {"otherwise", "depth"});
    rules.roles[std::string(entry.key())] = {entry["tensors"].Texts(), entry["otherwise"].Texts(),
                                             entry["depth"].Choice(kDepths).value_or(0) == 1};
  }
  for (const Value& entry : root["mixes"].Entries()) {
    entry.Expect({"file_type", "type", "rules"}, {});
    GgufRules::Mix& mix = rules.mixes[std::string(entry.key())];
    mix.file_type = Count(entry["file_type"]);
    mix.type = NameIn(root["types"], entry["type"]);
    ReadRules(root, root["every_mix"], mix.rules);
    ReadRules(root, entry["rules"], mix.rules);
  }
  for (const Value& entry : root["not_offered"].Entries()) {
    rules.not_offered.emplace(entry.key(), entry.Text().value_or(""));
  }
  return rules;
}

}  // namespace

const GgufRules& BuiltinGgufRules() {
  static const GgufRules kRules = [] {
    Problems problems;
    const Document document("gguf.yaml", PartText("gguf"), problems);
    GgufRules rules = Read(Value(document));
    rules.errors = problems.ToString();
    return rules;
  }();
  return kRules;
}

}  // namespace dtypekit::schema
